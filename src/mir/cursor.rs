//! Editing a function: a cursor over its instructions that knows the users of each value.

use cranelift_entity::{EntitySet, SecondaryMap};
use smallvec::SmallVec;

use super::{Facts, Flags, Function, Inst, InstData, Int, MemOperand, Opcode, Operand, RegMarks, Traits, Type, VReg};

/// Walks through a function in the order of its listing, and edits it on the way. `examples/peephole.rs` shows a pass.
///
/// A block's list of instructions takes up the edits when the cursor leaves it or is dropped, so that many edits take
/// no longer than one walk. The cursor does not come to the instructions that it has inserted.
pub struct Cursor<'f> {
    function: &'f mut Function,
    users: SecondaryMap<VReg, SmallVec<[Inst; 2]>>,
    /// The current block's position in the layout, and how many of its instructions have been given out.
    block: usize,
    passed: usize,
    /// Where new instructions go in the block's list as it still is.
    insertion_point: usize,
    /// The new instructions of the block, each with its insertion point, in order.
    inserted: Vec<(usize, Inst)>,
    removed: EntitySet<Inst>,
}

impl<'f> Cursor<'f> {
    /// Starts before the first instruction of a valid function.
    pub fn new(function: &'f mut Function) -> Cursor<'f> {
        let insts: Vec<Inst> = function.instructions().collect();
        let (users, inserted, removed) = Default::default();
        let mut cursor = Cursor { function, users, block: 0, passed: 0, insertion_point: 0, inserted, removed };
        insts.into_iter().for_each(|inst| cursor.note_uses(inst));
        cursor
    }

    /// The function.
    pub fn function(&self) -> &Function {
        self.function
    }

    /// What is known of its values.
    pub fn facts(&self) -> Facts<'_> {
        Facts::of(self.function)
    }

    /// Goes on to the next instruction.
    pub fn next_inst(&mut self) -> Option<Inst> {
        loop {
            let function = &*self.function;
            let list = &function[*function.layout.get(self.block)?].insts;
            if let Some(&inst) = list.get(self.passed) {
                // Nothing may come between phis, between terminators, or into a bundle.
                let stays = function[inst].flags.contains(Flags::BUNDLED)
                    || list.get(self.insertion_point).is_some_and(|&at| function[at].is_terminator());
                if self.passed == 0 {
                    self.insertion_point = list.iter().take_while(|&&inst| function[inst].opcode.is_phi()).count();
                } else if !stays {
                    self.insertion_point = self.insertion_point.max(self.passed);
                }
                self.passed += 1;
                return Some(inst);
            }
            self.apply_edits();
            (self.block, self.passed, self.insertion_point) = (self.block + 1, 0, 0);
        }
    }

    /// The instructions that read a value, each once, debug values aside.
    pub fn users(&self, value: VReg) -> impl Iterator<Item = Inst> {
        let counts = |&inst: &Inst| !self.removed.contains(inst) && !self.function[inst].opcode.is(Traits::DEBUG);
        self.users[value].iter().copied().filter(counts)
    }

    /// Lets all that read `old` read `new`, whose definition must come before them. It does nothing, and says so, if
    /// the two differ in type or class, or if the header names `old`.
    pub fn replace_uses(&mut self, old: VReg, new: VReg) -> bool {
        if self.function.ty(old) != self.function.ty(new) || !self.function.can_stand_in(new, old) {
            return false;
        }
        for user in std::mem::take(&mut self.users[old]) {
            let operands = self.function.uses_mut(user);
            if old == new || operands.iter().all(|operand| operand.reg() != Some(new)) {
                self.users[new].push(user);
            }
            for operand in operands.iter_mut().filter(|operand| operand.reg() == Some(old)) {
                operand.reg_mut().into_iter().for_each(|reg| *reg = new);
                if let Operand::MarkedReg { marks, .. } = operand {
                    *marks -= RegMarks::KILLED;
                }
            }
        }
        true
    }

    /// Inserts an instruction before the current one, or as near as phis, bundles and terminators allow. It takes over
    /// that one's line.
    ///
    /// # Panics
    /// If there is no current instruction.
    pub fn insert(&mut self, data: InstData, results: &[Type], operands: &[Operand], memory: &[MemOperand]) -> Inst {
        let data = InstData { line: self.function[self.current()].line, ..data };
        let inst = self.function.create_inst_with_results(data, results, operands, memory);
        self.note_uses(inst);
        self.inserted.push((self.insertion_point, inst));
        inst
    }

    /// Inserts an instruction with one result, and gives that.
    pub fn value<T: Into<Operand>>(&mut self, opcode: Opcode, ty: Type, operands: impl IntoIterator<Item = T>) -> VReg {
        let operands: Vec<Operand> = operands.into_iter().map(Into::into).collect();
        let inst = self.insert(InstData::new(opcode), &[ty], &operands, &[]);
        self.function[inst].only_result().expect("it was made with one")
    }

    /// Inserts a scalar constant.
    pub fn constant(&mut self, ty: Type, value: impl Into<Int>) -> VReg {
        let bits = self.function.add_constant(&value.into(), ty.bits());
        self.value(Opcode::G_CONSTANT, ty, [bits])
    }

    /// Removes the current instruction. Nothing may read its results any more.
    ///
    /// # Panics
    /// If there is none.
    pub fn remove(&mut self) {
        self.removed.insert(self.current());
    }

    fn current(&self) -> Inst {
        let position = self.passed.checked_sub(1).expect("the cursor is at an instruction");
        self.function[self.function.layout[self.block]].insts[position]
    }

    fn note_uses(&mut self, inst: Inst) {
        let read = self.function.uses(inst).iter().filter(|operand| !operand.marks().contains(RegMarks::DEF));
        for reg in read.filter_map(Operand::reg) {
            if self.users[reg].last() != Some(&inst) {
                self.users[reg].push(inst);
            }
        }
    }

    fn apply_edits(&mut self) {
        let Some(&block) = self.function.layout.get(self.block) else { return };
        let (list, mut inserted) = (self.function.order_mut(block), self.inserted.drain(..).peekable());
        for (position, old) in std::mem::take(list).into_iter().enumerate() {
            list.extend(std::iter::from_fn(|| inserted.next_if(|&(at, _)| at == position)).map(|(_, inst)| inst));
            list.extend(Some(old).filter(|&old| !self.removed.contains(old)));
        }
        list.extend(inserted.map(|(_, inst)| inst));
    }
}

impl Drop for Cursor<'_> {
    fn drop(&mut self) {
        self.apply_edits();
    }
}
