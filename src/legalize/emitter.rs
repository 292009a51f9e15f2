//! The emitter, through which every new instruction passes: it is folded, then put to the table, and then either
//! appended or rewritten by an action whose instructions take the same way.
//!
//! Building never fails. What cannot be legalized is appended as it is, and becomes an error only if it stays alive.

use std::borrow::Cow;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, PrimaryMap};
use hashbrown::HashMap;
use smallvec::SmallVec;

use super::decisions::{Brief, DecisionId, Decisions};
use super::glue::is_glue;
use super::op::Rewritten;
use super::state::{InstState, State, Status};
use super::steps::StepData;
use super::{Obstacle, Op, Results, StepId, labels};
use crate::mir::{Block, Function, Inst, InstData, MemOperand, Module, Opcode, Operand, Text, Traits, Type, VReg};
use crate::rules::{Action, Decision, Query, Stop, Subtarget, Value};

/// How deep steps may nest. Real chains stay under 30.
const MAX_NESTING: u32 = 96;
/// How many instructions one input instruction may turn into, counting those on the way.
const MAX_EXPANSION: usize = 4_000_000;

/// For how many new instructions room is made at once. The maps would grow by one entry at a time.
const GROWTH: usize = 256;

/// Rust code that an expansion calls. It gets the instruction being rewritten and its arguments, and gives registers
/// as [`Value::of_results`] does.
pub type Hook = dyn Fn(&mut Emitter, &Op, &[Value]) -> Result<Value, Stop> + Send;

/// What a new instruction takes over from the one that it replaces.
#[derive(Clone, Copy)]
pub(super) struct Origin {
    pub block: Block,
    pub line: u32,
    pub trailer: Text,
    pub step: PackedOption<StepId>,
}

/// Makes legal instructions. Actions, expansions and hooks all go through it.
pub struct Emitter<'a> {
    /// The function being rewritten.
    pub(super) function: Function,
    /// Its IR module.
    pub(super) module: &'a Module<'a>,
    /// The target.
    pub(super) subtarget: &'a Subtarget,
    pub(super) decisions: &'a mut Decisions,
    pub(super) hooks: &'a HashMap<String, Box<Hook>>,
    pub(super) state: State,
    pub(super) origin: Origin,
    /// The input instruction being visited.
    pub(super) source: PackedOption<Inst>,
    /// The number of instructions at which the visit of `source` is given up.
    inst_limit: usize,
    nesting: u32,
}

impl<'a> Emitter<'a> {
    pub(super) fn new(
        function: Function,
        module: &'a Module<'a>,
        subtarget: &'a Subtarget,
        decisions: &'a mut Decisions,
        hooks: &'a HashMap<String, Box<Hook>>,
        mut state: State,
    ) -> Emitter<'a> {
        state.start(&function);
        let origin = Origin { block: Block::from_u32(0), line: 0, trailer: Text::EMPTY, step: None.into() };
        Emitter {
            function,
            module,
            subtarget,
            decisions,
            hooks,
            state,
            origin,
            source: None.into(),
            inst_limit: 0,
            nesting: 0,
        }
    }

    /// The type of a register.
    pub fn ty(&self, reg: VReg) -> Type {
        self.function.ty(reg)
    }

    /// The width of a register.
    pub fn bits(&self, reg: VReg) -> u32 {
        self.ty(reg).bits()
    }

    /// The widest scalar that shifts and logic handle in one step.
    pub fn word(&self) -> Type {
        Type::scalar(self.subtarget.settings().register_bits)
    }

    /// Whether the table calls this opcode legal at these types.
    pub fn is_legal(&mut self, opcode: Opcode, types: &[Type]) -> bool {
        self.answers_legal(&Query::new(opcode, types))
    }

    /// Whether the table calls the query legal.
    pub fn answers_legal(&mut self, query: &Query) -> bool {
        self.decisions.ask(self.subtarget, query).1
    }

    /// Makes an operation, and gives its results.
    #[inline]
    pub fn emit(&mut self, op: Op) -> Results {
        self.emit_like(&op)
    }

    /// The same, for an operation that is still needed.
    pub(super) fn emit_like(&mut self, op: &Op) -> Results {
        if is_glue(op.opcode)
            && let Some(results) = self.describe_glue(op)
        {
            return results;
        }
        self.fold(op).unwrap_or_else(|| self.commit(op))
    }

    /// Makes an operation with one result.
    #[inline]
    pub fn emit_one(&mut self, op: Op) -> VReg {
        self.emit_like(&op)[0]
    }

    /// Appends an instruction as it is: with these very results, and without asking the table.
    pub fn append(&mut self, data: InstData, defs: &[Operand], uses: &[Operand], memory: &[MemOperand]) -> Inst {
        let mut uses = SmallVec::<[Operand; 8]>::from_slice(uses);
        self.realize_all(&mut uses);
        let inst = self.create(data, defs, &uses, memory);
        self.place(inst);
        self.note_effect(data.opcode);
        inst
    }

    /// Runs `build` so that its instructions go to the end of another block, before the terminators.
    pub fn in_block<T>(&mut self, block: Block, build: impl FnOnce(&mut Self) -> T) -> T {
        self.with_origin(Origin { block, ..self.origin }, build)
    }

    pub(super) fn with_origin<T>(&mut self, origin: Origin, build: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.origin, origin);
        let built = build(self);
        self.origin = outer;
        built
    }

    pub(super) fn origin_of(&self, inst: Inst) -> Origin {
        let (data, state) = (&self.function.insts[inst], self.state.insts[inst]);
        Origin { block: state.block.unwrap(), line: data.line, trailer: data.trailer, step: state.step }
    }

    /// Starts the work on an input instruction, with a fresh budget.
    pub(super) fn begin(&mut self, inst: Inst) {
        let data = &self.function.insts[inst];
        self.origin = Origin { block: self.origin.block, line: data.line, trailer: data.trailer, step: None.into() };
        if labels::may_have_labels(self.function.text(data.trailer)) {
            self.state.labelled.push(data.trailer);
        }
        self.source = inst.into();
        self.inst_limit = self.function.insts.len() + MAX_EXPANSION;
    }

    /// The input instruction, if `op` is that very one rather than a step on the way to its results.
    pub(super) fn source_if_same(&self, op: &Op) -> Option<Inst> {
        let is_first_step = self.origin.step.expand().is_some_and(|step| self.state.steps[step].parent.is_none());
        self.source.expand().filter(|&source| is_first_step && self.function.insts[source].opcode == op.opcode)
    }

    pub(super) fn is_over_budget(&self) -> bool {
        self.function.insts.len() > self.inst_limit
    }

    /// The decision on an operation, unless it is legal.
    #[inline(always)]
    pub(super) fn objection(&mut self, op: &Op) -> Option<DecisionId> {
        let ty = op.results.first().copied().unwrap_or_default();
        let brief = if op.memory.is_empty() {
            Brief::of(&self.function, (op.opcode, op.flags), ty, &op.operands)
        } else {
            None
        };
        if self.decisions.is_known_legal(op.opcode, brief) { None } else { self.ask_about(op, brief) }
    }

    #[inline(never)]
    fn ask_about(&mut self, op: &Op, brief: Option<Brief>) -> Option<DecisionId> {
        let query = op.query(&self.function, |name| self.decisions.intrinsic_rules(self.subtarget, name))?;
        self.decisions.objection(self.subtarget, &query, brief)
    }

    /// Makes an operation without folding it.
    pub(super) fn commit(&mut self, op: &Op) -> Results {
        match self.objection(op).and_then(|decision| self.rewrite(op, decision)) {
            Some(results) => results,
            None => self.commit_legal(op),
        }
    }

    /// Appends a legal operation, unless its block already has the same.
    #[inline(always)]
    pub(super) fn commit_legal(&mut self, op: &Op) -> Results {
        let inst = self.commit_instruction(op);
        self.results_of(inst)
    }

    /// The same, but gives the instruction.
    pub(super) fn commit_instruction(&mut self, op: &Op) -> Inst {
        let is_symbolic = |operand: &Operand| operand.reg().is_some_and(|reg| self.status(reg) == Status::Symbolic);
        let (mut operands, mut realized) = (&op.operands[..], SmallVec::<[Operand; 8]>::new());
        if operands.iter().any(is_symbolic) {
            operands.iter().for_each(|&operand| realized.push(operand));
            self.realize_all(&mut realized);
            operands = &realized;
        }
        self.find_or_create(op, operands, Self::place)
    }

    /// Carries out a decision, and those after it while they decline. `None` says that the operation is legal after all.
    pub(super) fn rewrite(&mut self, op: &Op, mut decision: DecisionId) -> Option<Results> {
        loop {
            if self.state.step_limit.is_some_and(|limit| self.state.steps.len() >= limit) {
                return None;
            }
            let outcome = self.step(op, decision, |emitter, action| emitter.apply(op, action));
            match outcome {
                Err(Stop::Decline) => decision = self.decisions.after(self.subtarget, decision),
                other => return other.ok(),
            }
        }
    }

    /// Records a step and runs `act` within it. An error that it gives back is [`Stop::Keep`] or [`Stop::Decline`].
    pub(super) fn step(
        &mut self,
        op: &Op,
        decision: DecisionId,
        act: impl FnOnce(&mut Self, &Action) -> Rewritten,
    ) -> Rewritten {
        let is_cycle = self.closes_cycle(decision);
        let step = self.state.steps.push(StepData { parent: self.origin.step, decision, line: self.origin.line });
        let (outer, decided) = (self.origin, self.decisions.all[decision].1.clone());
        self.origin.step = step.into();
        self.nesting += 1;
        let mut outcome = if is_cycle {
            Err(Stop::refuse("the rules go round in a cycle"))
        } else if self.nesting > MAX_NESTING {
            Err(Stop::Refuse(format!("it takes more than {MAX_NESTING} steps, each within the last")))
        } else if self.is_over_budget() {
            Err(Stop::Refuse(format!("it expands to more than {MAX_EXPANSION} instructions")))
        } else {
            act(self, &decided.action)
        };
        if let Err(stop) = outcome {
            outcome = self.stop_step(op, &decided, stop, is_cycle);
        }
        self.nesting -= 1;
        self.origin = outer;
        outcome
    }

    /// What comes of a step whose action gives no results.
    fn stop_step(&mut self, op: &Op, decided: &Decision, stop: Stop, is_cycle: bool) -> Rewritten {
        let located = match decided.rule {
            Some(rule) => stop.at(|| self.subtarget.table().rule_location(rule)),
            None => stop,
        };
        match located {
            Stop::Refuse(reason) if is_cycle => Ok(self.fail(op, Obstacle::Cycle, reason)),
            Stop::Refuse(reason) => Ok(self.fail(op, self.obstacle_of(op, &decided.action), reason)),
            Stop::Mistake(error) => Ok(self.fail(op, Obstacle::Mistake, error.to_string())),
            other => Err(other),
        }
    }

    /// Appends an operation that cannot be legalized.
    pub(super) fn fail(&mut self, op: &Op, obstacle: Obstacle, reason: impl Into<Cow<'static, str>>) -> Results {
        let inst = self.create_from(op);
        self.place(inst);
        self.state.insts[inst].status = Status::Failed;
        self.state.failures.push((inst, obstacle, reason.into()));
        self.results_of(inst)
    }

    #[inline(always)]
    pub(super) fn results_of(&self, inst: Inst) -> Results {
        match self.function.insts[inst].only_result() {
            Some(only) => Results::from_buf_and_len([only; 4], 1),
            None => self.function.defs(inst).iter().filter_map(Operand::reg).collect(),
        }
    }

    /// The first result of an instruction that the emitter has made.
    #[inline]
    pub(super) fn result_of(&self, inst: Inst) -> VReg {
        let first = || self.function.defs(inst)[0].reg().expect("the emitter's instructions define virtual registers");
        self.function.insts[inst].only_result().unwrap_or_else(first)
    }

    /// Makes a symbolic instruction with new result registers.
    #[inline]
    pub(super) fn create_from(&mut self, op: &Op) -> Inst {
        self.create_with_operands(op, &op.operands)
    }

    /// The same, with other operands.
    pub(super) fn create_with_operands(&mut self, op: &Op, operands: &[Operand]) -> Inst {
        let mut data = InstData::new(op.opcode);
        (data.name, data.flags, data.line, data.trailer) = (op.name, op.flags, self.origin.line, self.origin.trailer);
        let inst = self.function.create_inst_with_results(data, &op.results, operands, &op.memory);
        self.adopt(inst, op.opcode)
    }

    pub(super) fn create(
        &mut self,
        mut data: InstData,
        defs: &[Operand],
        uses: &[Operand],
        memory: &[MemOperand],
    ) -> Inst {
        (data.line, data.trailer) = (self.origin.line, self.origin.trailer);
        let inst = self.function.create_inst(data, defs, uses, memory);
        self.adopt(inst, data.opcode)
    }

    #[inline(always)]
    fn adopt(&mut self, inst: Inst, opcode: Opcode) -> Inst {
        let lineage = self.lineage(inst, opcode);
        let (step, block) = (self.origin.step, self.origin.block.into());
        if inst.index() >= self.state.insts.values().len() {
            self.state.make_room(&self.function, GROWTH);
        }
        self.state.insts[inst] = InstState { status: Status::Symbolic, lineage, step, block, ..Default::default() };
        inst
    }

    /// Puts an instruction at the end of the current block, as far as phis come first and terminators last.
    #[inline(always)]
    pub(super) fn place(&mut self, inst: Inst) {
        let state = &mut self.state.insts[inst];
        (state.status, state.block) = (Status::Placed, self.origin.block.into());
        let (insts, list) = (&self.function.insts, &mut self.function.blocks[self.origin.block].insts);
        // Input instructions come in their proper order.
        let is_in_order = |&last: &Inst| {
            last.max(inst).index() < self.state.input_count
                || !(insts[inst].opcode.is_phi() || insts[last].is_terminator() || insts[last].opcode.is(Traits::DEBUG))
        };
        if list.last().is_none_or(is_in_order) {
            list.push(inst)
        } else {
            insert_in_order(insts, list, inst, |inst| self.state.insts[inst].is_side_exit)
        }
    }

    #[inline]
    pub(super) fn status(&self, reg: VReg) -> Status {
        self.function.def(reg).map_or(Status::Placed, |def| self.state.insts[def].status)
    }

    /// The instruction that defines a register, if it has been visited and could be legalized.
    #[inline(always)]
    pub fn definition(&self, reg: VReg) -> Option<Inst> {
        self.function.def(reg).filter(|&def| matches!(self.state.insts[def].status, Status::Placed | Status::Symbolic))
    }
}

fn insert_in_order(
    insts: &PrimaryMap<Inst, InstData>,
    list: &mut Vec<Inst>,
    inst: Inst,
    is_side_exit: impl Fn(Inst) -> bool,
) {
    let ends_block = |inst: Inst| insts[inst].is_terminator() && !is_side_exit(inst);
    let start_of_last =
        |passes: &dyn Fn(Inst) -> bool| list.len() - list.iter().rev().take_while(|&&other| passes(other)).count();
    let position = if insts[inst].opcode.is_phi() {
        start_of_last(&|other| !insts[other].opcode.is_phi())
    } else if insts[inst].is_terminator() || insts[inst].opcode.is(Traits::DEBUG) && !ends_block(list[list.len() - 1]) {
        list.len()
    } else {
        // Debug values may stand among the terminators.
        let tail = start_of_last(&|other| ends_block(other) || insts[other].opcode.is(Traits::DEBUG));
        (tail..list.len()).find(|&at| ends_block(list[at])).unwrap_or(list.len())
    };
    list.insert(position, inst);
}
