//! Removes the instructions that no effect depends on, dead cycles of phis included.
//!
//! One walk backwards sees each use before its definition. Only a phi, or code that cannot be reached, names a value
//! that the walk has passed already; that value and all that it needs are then brought back to life.

use cranelift_entity::EntityRef;

use super::{Block, Flags, Function, Inst, InstData, Operand, RegMarks, Traits, VReg, reverse_post_order};

/// Removes the instructions that no effect depends on. Debug values of what is removed become `$noreg`.
pub fn remove_dead_code(function: &mut Function) {
    let mut liveness = Liveness::default();
    liveness.sweep(function, &reverse_post_order(function), |_| {});
    let is_gone = |operand: &Operand| {
        operand.reg().and_then(|reg| function.def(reg)).is_some_and(|def| liveness.is_dead[def.index()])
    };
    let debug_values = function.instructions().filter(|&inst| function[inst].opcode.is(Traits::DEBUG));
    let places = debug_values.flat_map(|inst| (0..function.uses(inst).len()).map(move |position| (inst, position)));
    for (inst, position) in
        places.filter(|&(inst, position)| is_gone(&function.uses(inst)[position])).collect::<Vec<_>>()
    {
        function.uses_mut(inst)[position] = function.add_physical("noreg");
    }
}

/// What the last sweep of a function has found.
#[derive(Default)]
pub(crate) struct Liveness {
    regs: Vec<RegState>,
    is_dead: Vec<bool>,
    has_bundles: bool,
}

#[derive(Clone, Copy, Default)]
struct RegState {
    is_used: bool,
    /// Whether the running sweep has passed its definition.
    is_swept: bool,
    is_used_early: bool,
}

impl Liveness {
    /// Forgets the last function.
    pub fn clear(&mut self) {
        self.regs.clear();
        self.is_dead.clear();
    }

    /// Removes dead instructions, and shows each to `removed`. `order` lists every block, definitions before uses as
    /// far as that is possible.
    pub fn sweep(&mut self, function: &mut Function, order: &[Block], mut removed: impl FnMut(Inst)) {
        self.regs.resize(function.vregs.len(), RegState::default());
        self.is_dead.resize(function.insts.len(), false);
        let with_dead;
        (with_dead, self.has_bundles) = mark_dead(function, order, &mut self.is_dead, &mut self.regs);
        for block in with_dead {
            function.order_mut(block).extract_if(.., |inst| self.is_dead[inst.index()]).for_each(&mut removed);
        }
    }

    /// Whether a live instruction reads it.
    pub fn is_used(&self, reg: VReg) -> bool {
        self.regs.get(reg.index()).is_some_and(|known| known.is_used)
    }

    /// Whether it is read before its definition in the order of the sweep, which unreachable code can do.
    pub fn is_used_early(&self, reg: VReg) -> bool {
        self.regs.get(reg.index()).is_some_and(|known| known.is_used_early)
    }

    pub fn has_bundles(&self) -> bool {
        self.has_bundles
    }
}

/// Gives the blocks that may have dead instructions, and whether any instruction is in a bundle.
#[inline(never)]
fn mark_dead(function: &Function, order: &[Block], is_dead: &mut [bool], regs: &mut [RegState]) -> (Vec<Block>, bool) {
    for (reg, data) in regs.iter_mut().zip(function.vregs.values()) {
        (reg.is_used, reg.is_swept) = (data.pinned, false);
    }
    let mut marks = Marks { regs, revived: &mut Vec::new() };
    let (mut with_dead, mut all_flags) = (Vec::new(), Flags::empty());
    for &block in order.iter().rev() {
        let mut has_dead = false;
        for &inst in function.blocks[block].insts.iter().rev() {
            let data = &function.insts[inst];
            all_flags |= data.flags;
            let is_used = match data.only_result() {
                Some(only) => marks.pass(only),
                None => {
                    function.defs(inst).iter().filter_map(Operand::reg).fold(false, |any, reg| marks.pass(reg) | any)
                }
            };
            if is_used || is_root(function, inst) {
                marks.use_all(function.uses(inst), Some(data));
            } else if !data.opcode.is(Traits::DEBUG) {
                (is_dead[inst.index()], has_dead) = (true, true);
            }
        }
        with_dead.extend(has_dead.then_some(block));
    }
    while let Some(reg) = marks.revived.pop() {
        if let Some(def) = function.def(reg).filter(|def| std::mem::take(&mut is_dead[def.index()])) {
            marks.use_all(function.uses(def), None);
        }
    }
    (with_dead, all_flags.contains(Flags::BUNDLED))
}

/// Whether an instruction stays whatever becomes of its results. So does one that defines only part of a register, or
/// one of several definitions, since only the last is known as the register's definition.
#[inline]
fn is_root(function: &Function, inst: Inst) -> bool {
    let is_shared = |def: &Operand| def.reg().is_some_and(|reg| function.def(reg) != Some(inst));
    (function.has_effect(inst) || function.defs(inst).iter().any(is_shared))
        && !function.insts[inst].opcode.is(Traits::DEBUG)
}

struct Marks<'a> {
    regs: &'a mut [RegState],
    /// The registers that were found to be used after their definitions had been passed.
    revived: &'a mut Vec<VReg>,
}

impl Marks<'_> {
    /// Passes the definition of a register, and says whether that is used.
    #[inline(always)]
    fn pass(&mut self, reg: VReg) -> bool {
        let known = &mut self.regs[reg.index()];
        known.is_swept = true;
        known.is_used
    }

    /// `user` is the instruction that the walk has come to, if it is the one that reads them.
    #[inline(always)]
    fn use_all(&mut self, operands: &[Operand], user: Option<&InstData>) {
        for operand in operands {
            let reg = match *operand {
                Operand::Reg(reg) => reg,
                Operand::MarkedReg { reg, marks, .. } if !marks.contains(RegMarks::DEF) => reg,
                _ => continue,
            };
            let known = &mut self.regs[reg.index()];
            if known.is_swept {
                use_early(known, reg, user, self.revived);
            }
            known.is_used = true;
        }
    }
}

#[cold]
fn use_early(known: &mut RegState, reg: VReg, user: Option<&InstData>, revived: &mut Vec<VReg>) {
    known.is_used_early |= user.is_some_and(|user| !user.opcode.is_phi());
    revived.extend((!known.is_used).then_some(reg));
}
