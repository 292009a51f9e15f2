//! The function while it is rebuilt: where instructions go, what has become of each, and which value stands for which.
//!
//! It knows nothing of what is legal.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};

use super::reuse::{Key, Reuse, Vacancy};
use super::side_table::SideTable;
use crate::legalize::op::{Op, Results};
use crate::legalize::steps::StepId;
use crate::mir::{
    Block, Facts, Function, Inst, InstData, Liveness, MemOperand, Opcode, Operand, RegMarks, Text, Traits, Type, VReg,
};
use crate::rules::Settings;

/// Where an instruction stands in the rebuilding.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Status {
    /// An input instruction that is still to be visited.
    #[default]
    Waiting,
    /// An input instruction that is dead or has been replaced.
    Dropped,
    /// In its block, and legal.
    Placed,
    /// In no block: it describes its result, and is made real only if a real instruction needs it.
    Symbolic,
    /// In its block, and not legal.
    Failed,
}

/// The part of a block from a `G_INVOKE_REGION_START` on. It is skipped when the call throws, so a value from before it
/// must be made before it. It therefore has a list of its own until the block is complete. So has each part of a loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Region(u32);
entity_impl!(Region);

/// A list of instructions that can be added to: a block up to its first region, or one of its regions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Place {
    pub block: Block,
    region: PackedOption<Region>,
}

impl From<Block> for Place {
    fn from(block: Block) -> Place {
        Place { block, region: None.into() }
    }
}

impl Default for Place {
    fn default() -> Place {
        Block::from_u32(0).into()
    }
}

/// What a new instruction takes over from the one that it replaces.
#[derive(Clone, Copy, Default)]
pub(super) struct Origin {
    pub place: Place,
    pub line: u32,
    pub trailer: Text,
    pub step: PackedOption<StepId>,
}

#[derive(Clone, Copy, Default)]
struct InstState {
    status: Status,
    /// Whether it is a branch after which its block goes on, until that is split.
    is_side_exit: bool,
    step: PackedOption<StepId>,
    /// Where it is or, if it is symbolic, would be put.
    place: Place,
}

pub(super) struct Draft {
    function: Function,
    origin: Origin,
    insts: SideTable<Inst, InstState>,
    /// For an input register that has been replaced, its value; for a symbolic one, the real register once there is
    /// one.
    stand_ins: SideTable<VReg, PackedOption<VReg>>,
    regions: PrimaryMap<Region, (Block, Vec<Inst>)>,
    reuse: Reuse,
    liveness: Liveness,
    /// Instructions with a lower index are input.
    first_new: usize,
    has_replaced: bool,
    true_lanes_are_all_ones: bool,
    is_big_endian: bool,
}

impl Default for Draft {
    fn default() -> Draft {
        let (origin, insts, stand_ins, regions, reuse, liveness) = Default::default();
        let function = Function::new("");
        Draft {
            function,
            origin,
            insts,
            stand_ins,
            regions,
            reuse,
            liveness,
            first_new: 0,
            has_replaced: false,
            true_lanes_are_all_ones: false,
            is_big_endian: false,
        }
    }
}

impl Draft {
    /// Takes a function in, until [`Draft::close`].
    pub fn open(&mut self, function: &mut Function, settings: &Settings) {
        std::mem::swap(&mut self.function, function);
        self.origin = Origin::default();
        (self.true_lanes_are_all_ones, self.is_big_endian) = (settings.vector_true_is_all_ones, settings.is_big_endian);
        self.insts.clear();
        self.regions.clear();
        self.liveness.clear();
        self.forget_values();
    }

    #[inline(always)]
    pub fn is_big_endian(&self) -> bool {
        self.is_big_endian
    }

    pub fn close(&mut self, function: &mut Function) {
        std::mem::swap(&mut self.function, function);
    }

    /// Makes every instruction of the function an input instruction again. Each keeps its step.
    pub fn start_again(&mut self) {
        self.function.instructions().for_each(|inst| self.insts[inst].status = Status::Waiting);
        self.forget_values();
    }

    fn forget_values(&mut self) {
        self.stand_ins.clear();
        self.reuse.clear();
        (self.first_new, self.has_replaced) = (self.function.insts.len(), false);
    }

    // Reading

    #[inline(always)]
    pub fn function(&self) -> &Function {
        &self.function
    }

    #[inline(always)]
    pub fn function_mut(&mut self) -> &mut Function {
        &mut self.function
    }

    #[inline(always)]
    pub fn ty(&self, reg: VReg) -> Type {
        self.function.ty(reg)
    }

    /// What follows from the instructions that have been visited and could be legalized.
    #[inline(always)]
    pub fn facts(&self) -> Facts<'_, impl Fn(Inst) -> bool + Copy> {
        let is_built = |inst: Inst| matches!(self.insts[inst].status, Status::Placed | Status::Symbolic);
        Facts::trusting(&self.function, is_built).with_true_lanes_all_ones(self.true_lanes_are_all_ones)
    }

    pub fn liveness(&self) -> &Liveness {
        &self.liveness
    }

    #[inline(always)]
    pub fn status(&self, inst: Inst) -> Status {
        self.insts[inst].status
    }

    /// The status of a register's definition.
    #[inline(always)]
    pub fn status_of(&self, reg: VReg) -> Status {
        self.function.def(reg).map_or(Status::Placed, |def| self.status(def))
    }

    #[inline(always)]
    pub fn is_symbolic(&self, reg: VReg) -> bool {
        self.status_of(reg) == Status::Symbolic
    }

    /// The number of input instructions, dead or not.
    pub fn input_count(&self) -> usize {
        self.first_new
    }

    /// Whether an input instruction has been replaced.
    pub fn has_replaced(&self) -> bool {
        self.has_replaced
    }

    /// Whether the blocks may hold anything but the input.
    pub fn is_changed(&self) -> bool {
        self.has_replaced
            || (self.first_new..self.function.insts.len())
                .any(|index| self.status(Inst::new(index)) != Status::Symbolic)
    }

    #[inline(always)]
    pub fn results_of(&self, inst: Inst) -> Results {
        match self.function[inst].only_result() {
            Some(only) => Results::from_buf_and_len([only; 4], 1),
            None => self.function.defs(inst).iter().filter_map(Operand::reg).collect(),
        }
    }

    /// The first result of an instruction that defines virtual registers.
    #[inline]
    pub fn result_of(&self, inst: Inst) -> VReg {
        let first = || self.function.defs(inst)[0].reg().expect("it defines a virtual register");
        self.function[inst].only_result().unwrap_or_else(first)
    }

    // Where instructions go

    #[inline(always)]
    pub fn origin(&self) -> Origin {
        self.origin
    }

    /// Gives the origin so far.
    #[inline(always)]
    pub fn set_origin(&mut self, origin: Origin) -> Origin {
        std::mem::replace(&mut self.origin, origin)
    }

    pub fn move_to(&mut self, place: impl Into<Place>) {
        self.origin.place = place.into();
    }

    /// From now on, new instructions take after this input instruction.
    pub fn take_after(&mut self, inst: Inst) {
        let data = &self.function[inst];
        self.origin = Origin { place: self.origin.place, line: data.line, trailer: data.trailer, step: None.into() };
    }

    /// The origin that an instruction was made with.
    pub fn origin_of(&self, inst: Inst) -> Origin {
        let (data, state) = (&self.function[inst], self.insts[inst]);
        Origin { place: state.place, line: data.line, trailer: data.trailer, step: state.step }
    }

    pub fn step_of(&self, inst: Inst) -> Option<StepId> {
        self.insts[inst].step.expand()
    }

    /// The earliest place in a block at whose end a value is at hand.
    pub fn earliest_place(&self, block: Block, value: VReg) -> Place {
        let home = self.function.def(value).map(|def| self.insts[def].place);
        home.filter(|home| home.block == block).unwrap_or(block.into())
    }

    /// Goes on in a new region of the current block.
    pub fn start_region(&mut self) {
        self.origin.place.region = self.regions.push((self.origin.place.block, Vec::new())).into();
    }

    /// Appends each region to its block.
    pub fn join_regions(&mut self) {
        self.regions.values_mut().for_each(|(block, insts)| self.function.order_mut(*block).append(insts));
        self.regions.clear();
    }

    #[inline(always)]
    fn list(&self) -> &[Inst] {
        let Place { block, region } = self.origin.place;
        region.expand().map_or_else(|| &self.function[block].insts, |region| &self.regions[region].1)
    }

    #[inline(always)]
    fn list_mut(&mut self) -> &mut Vec<Inst> {
        let Place { block, region } = self.origin.place;
        region.expand().map_or_else(|| self.function.order_mut(block), |region| &mut self.regions[region].1)
    }

    /// Puts an instruction at the end of the current place, as far as phis come first and terminators last.
    #[inline(always)]
    pub fn place(&mut self, inst: Inst) {
        let state = &mut self.insts[inst];
        (state.status, state.place) = (Status::Placed, self.origin.place);
        let Some(&last) = self.list().last() else { return self.list_mut().push(inst) };
        // Input instructions come in their proper order.
        if last.max(inst).index() >= self.first_new {
            let (last, is_phi) = (&self.function[last], self.function[inst].opcode.is_phi());
            if is_phi || last.is_terminator() || last.opcode.is(Traits::DEBUG) {
                return self.insert_in_order(inst);
            }
        }
        self.list_mut().push(inst)
    }

    /// Places an input instruction. Most follow another, which makes this shorter than [`Draft::place`].
    #[inline(always)]
    pub fn keep(&mut self, inst: Inst, opcode: Opcode) {
        self.reuse.note_effect(&self.function, opcode);
        let (first_new, place) = (self.first_new, self.origin.place);
        let list = self.list_mut();
        if list.last().is_some_and(|last| last.index() >= first_new) {
            return self.place_after_new(inst);
        }
        list.push(inst);
        let state = &mut self.insts[inst];
        (state.status, state.place) = (Status::Placed, place);
    }

    #[inline(never)]
    fn place_after_new(&mut self, inst: Inst) {
        self.place(inst)
    }

    fn insert_in_order(&mut self, inst: Inst) {
        let (function, list) = (&self.function, self.list());
        let ends_block = |inst: Inst| function[inst].is_terminator() && !self.insts[inst].is_side_exit;
        let is_debug = |inst: Inst| function[inst].opcode.is(Traits::DEBUG);
        let start_of_last =
            |passes: &dyn Fn(Inst) -> bool| list.len() - list.iter().rev().take_while(|&&other| passes(other)).count();
        let position = if function[inst].opcode.is_phi() {
            start_of_last(&|other| !function[other].opcode.is_phi())
        } else if ends_block(inst) || is_debug(inst) && !ends_block(list[list.len() - 1]) {
            list.len()
        } else {
            // Debug values may stand among the terminators.
            let tail = start_of_last(&|other| ends_block(other) || is_debug(other));
            (tail..list.len()).find(|&at| ends_block(list[at])).unwrap_or(list.len())
        };
        self.list_mut().insert(position, inst);
    }

    /// Puts an instruction before all others of the function.
    pub fn place_first(&mut self, inst: Inst) {
        let (entry, state) = (self.function.layout[0], &mut self.insts[inst]);
        (state.status, state.place) = (Status::Placed, entry.into());
        self.function.order_mut(entry).insert(0, inst);
    }

    /// Places an instruction that is not legal.
    pub fn place_failed(&mut self, inst: Inst) {
        self.place(inst);
        self.insts[inst].status = Status::Failed;
    }

    /// Lets the current block go on after its last instruction, a branch, and gives that.
    pub fn make_side_exit(&mut self) -> Option<Inst> {
        let branch = *self.list().last()?;
        self.insts[branch].is_side_exit = true;
        Some(branch)
    }

    /// Lets a side exit end its block again.
    pub fn end_side_exit(&mut self, branch: Inst) {
        self.insts[branch].is_side_exit = false;
    }

    // Making and dropping instructions

    /// Makes a symbolic instruction that does `op` with these operands.
    pub fn create(&mut self, op: &Op, operands: &[Operand]) -> Inst {
        let mut data = InstData::new(op.opcode);
        (data.name, data.flags, data.line, data.trailer) = (op.name, op.flags, self.origin.line, self.origin.trailer);
        let inst = self.function.create_inst_with_results(data, &op.results, operands, &op.memory);
        self.adopt(inst)
    }

    /// Makes a symbolic instruction with these very results.
    pub fn create_exactly(
        &mut self,
        mut data: InstData,
        defs: &[Operand],
        uses: &[Operand],
        memory: &[MemOperand],
    ) -> Inst {
        (data.line, data.trailer) = (self.origin.line, self.origin.trailer);
        let inst = self.function.create_inst(data, defs, uses, memory);
        self.adopt(inst)
    }

    #[inline(always)]
    fn adopt(&mut self, inst: Inst) -> Inst {
        let Origin { place, step, .. } = self.origin;
        self.insts[inst] = InstState { status: Status::Symbolic, is_side_exit: false, step, place };
        inst
    }

    /// An instruction of the current place that computes the same as `op`.
    pub fn find(&self, op: &Op) -> Option<Inst> {
        self.look_up(Key::of_op(op, &op.operands)).ok()
    }

    /// The same with other operands, or else a new symbolic one as the error.
    #[inline(always)]
    pub fn find_or_create(&mut self, op: &Op, operands: &[Operand]) -> Result<Inst, Inst> {
        self.look_up(Key::of_op(op, operands)).map_err(|vacancy| {
            let inst = self.create(op, operands);
            self.reuse.remember(&self.function, inst, vacancy);
            inst
        })
    }

    /// Offers an input instruction for reuse, unless the current place has the same already, which this then gives.
    pub fn offer(&mut self, inst: Inst) -> Option<Inst> {
        let found = self.look_up(Key::of_inst(&self.function, inst));
        found.map_err(|vacancy| self.reuse.remember(&self.function, inst, vacancy)).ok()
    }

    #[inline(always)]
    fn look_up(&self, key: Option<Key>) -> Result<Inst, Vacancy> {
        let here = self.origin.place;
        self.reuse
            .look_up(&self.function, &key.ok_or(Vacancy::None)?, here.block, |inst| self.insts[inst].place == here)
    }

    /// Notes an instruction that is not offered for reuse, since it may change what others compute.
    #[inline(always)]
    pub fn note_effect(&mut self, inst: Inst) {
        self.reuse.note_effect(&self.function, self.function[inst].opcode);
    }

    /// Leaves an input instruction out.
    pub fn drop_input(&mut self, inst: Inst) {
        self.insts[inst].status = Status::Dropped;
        self.has_replaced = true;
    }

    /// Removes dead code. `order` lists every block, definitions before uses as far as that is possible.
    pub fn sweep(&mut self, order: &[Block]) {
        self.liveness.sweep(&mut self.function, order, |dead| self.insts[dead].status = Status::Dropped);
    }

    // Values that stand for others

    #[inline(always)]
    pub fn stand_in(&self, reg: VReg) -> Option<VReg> {
        self.stand_ins[reg].expand()
    }

    /// The value of an input register, which may be symbolic.
    #[inline]
    pub fn value_of(&self, reg: VReg) -> VReg {
        self.stand_in(reg).unwrap_or(reg)
    }

    /// Puts each operand's value in its place, and shows each that changes to `renamed`, as (value, input register).
    pub fn substitute_operands(&mut self, inst: Inst, mut renamed: impl FnMut(VReg, VReg)) {
        for operand in self.function.uses_mut(inst) {
            let reg = match operand {
                Operand::Reg(reg) => reg,
                Operand::MarkedReg { reg, marks, .. } if !marks.contains(RegMarks::DEF) => {
                    // Values are shared and moved here, so a use may no longer be the last.
                    *marks -= RegMarks::KILLED;
                    reg
                }
                _ => continue,
            };
            if let Some(value) = self.stand_ins[*reg].expand() {
                renamed(value, std::mem::replace(reg, value));
            }
        }
    }

    pub fn can_stand_in(&self, value: VReg, reg: VReg) -> bool {
        self.function.can_stand_in(value, reg) && !self.liveness.is_used_early(reg)
    }

    /// The source of an instruction that is a `COPY` which changes neither type nor class.
    #[inline]
    pub fn copied_value(&self, inst: Inst) -> Option<VReg> {
        let copy = self.function[inst].only_result().filter(|_| self.function[inst].opcode == Opcode::COPY)?;
        let &[Operand::Reg(source)] = self.function.uses(inst) else { return None };
        (self.ty(copy) == self.ty(source) && !self.ty(copy).is_none() && self.can_stand_in(source, copy))
            .then_some(source)
    }

    /// Lets a value stand for an input register.
    pub fn replace_register(&mut self, reg: VReg, value: VReg) {
        self.has_replaced = true;
        self.set_stand_in(reg, value);
        self.hand_on_name(reg, value);
    }

    /// Records the real register of a symbolic value.
    pub fn set_stand_in(&mut self, symbolic: VReg, real: VReg) {
        self.stand_ins[symbolic] = real.into();
    }

    /// Gives a new register the name of the one that it stands for, so that the output reads like the input.
    pub fn hand_on_name(&mut self, from: VReg, to: VReg) {
        let (old, new) = (self.function[from], &self.function[to]);
        if new.name.is_empty() && new.number.is_none() {
            let new = &mut self.function[to];
            (new.name, new.number, new.spelling) = (old.name, old.number, old.spelling);
            let old = &mut self.function[from];
            (old.name, old.number) = (Text::EMPTY, None);
        }
    }
}
