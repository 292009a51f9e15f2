//! The emitter, through which every new instruction passes: it is folded, then put to the table, and then either
//! appended or rewritten by an action whose instructions take the same way.
//!
//! Emitting never fails. What cannot be legalized is appended as it is, and becomes an error only if it stays alive.

use std::borrow::Cow;

use hashbrown::HashMap;
use smallvec::{SmallVec, smallvec};

use super::control::Control;
use super::draft::{Draft, Origin};
use super::fold::{Folded, fold};
use super::glue::{self, Emit, Glue, Planner, View, is_glue};
use super::input::Input;
use super::labels::Labels;
use super::trail::{Failure, Need, Trail};
use crate::legalize::notes::Notes;
use crate::legalize::op::{Op, Results, Rewritten};
use crate::legalize::oracle::{DecisionId, Oracle};
use crate::legalize::steps::{Obstacle, Step, StepId};
use crate::legalize::strategy::Strategy;
use crate::mir::{Function, Inst, InstData, MemOperand, Module, Operand, Traits, Type, VReg};
use crate::rules::{Action, Decision, Stop, Subtarget, Value};

/// How deep steps may nest. Real chains stay under 30.
const MAX_NESTING: u32 = 96;
/// How many instructions one input instruction may turn into, counting those on the way.
const MAX_EXPANSION: usize = 4_000_000;

/// Rust code that an expansion calls. It gets the instruction being rewritten and its arguments, and gives registers
/// as [`Value::of_results`] does.
pub type Hook = dyn Fn(&mut Emitter, &Op, &[Value]) -> Result<Value, Stop> + Send;

pub(in crate::legalize) type Hooks = HashMap<String, Box<Hook>>;

/// What stays the same while a function is rewritten.
#[derive(Clone, Copy)]
pub(in crate::legalize) struct Setting<'a> {
    pub module: &'a Module<'a>,
    pub subtarget: &'a Subtarget,
    pub hooks: &'a Hooks,
    /// Carries an action out. Actions are built on the emitter, so it is given them rather than naming them.
    pub actions: fn(&mut Emitter, &Op, &Action) -> Rewritten,
}

/// The parts of the pass. Their buffers serve one function after another.
#[derive(Default)]
pub(in crate::legalize) struct Parts {
    input: Input,
    draft: Draft,
    trail: Trail,
    glue: Glue,
    control: Control,
    labels: Labels,
    notes: Notes,
}

impl Parts {
    /// Gives `work` an emitter for a function.
    pub fn work_on<T>(
        &mut self,
        function: &mut Function,
        oracle: &mut Oracle,
        setting: Setting,
        work: impl FnOnce(&mut Emitter) -> T,
    ) -> T {
        let Parts { input, draft, trail, glue, control, labels, notes } = self;
        draft.open(function, setting.subtarget.settings());
        trail.clear();
        glue.clear(Type::scalar(setting.subtarget.settings().register_bits));
        control.clear();
        labels.clear();
        notes.clear();
        let visit = Visit::default();
        let outcome = work(&mut Emitter { setting, oracle, input, draft, trail, glue, control, labels, notes, visit });
        self.draft.close(function);
        outcome
    }

    pub fn limit_steps(&mut self, limit: Option<usize>) {
        self.trail.set_limit(limit);
    }

    pub fn forget_steps(&mut self) {
        self.trail.clear();
    }

    /// The steps taken for the last function, which `oracle` has served.
    pub fn steps<'o>(&self, oracle: &'o Oracle) -> impl Iterator<Item = (StepId, Step<'o>)> {
        self.trail.steps(oracle)
    }

    pub fn step_of(&self, inst: Inst) -> Option<StepId> {
        self.draft.step_of(inst)
    }
}

/// Makes legal instructions. It is all that actions, expansions and hooks see of the legalizer.
pub struct Emitter<'a> {
    pub(super) setting: Setting<'a>,
    pub(super) oracle: &'a mut Oracle,
    pub(super) input: &'a mut Input,
    pub(super) draft: &'a mut Draft,
    pub(super) trail: &'a mut Trail,
    pub(super) glue: &'a mut Glue,
    pub(super) control: &'a mut Control,
    pub(super) labels: &'a mut Labels,
    pub(super) notes: &'a mut Notes,
    visit: Visit,
}

/// How far the rewriting of one input instruction has come.
#[derive(Default)]
struct Visit {
    /// The number of instructions at which it is given up.
    inst_limit: usize,
    nesting: u32,
    /// Whether the input instruction computes with undefined bits.
    reads_undefined: bool,
    /// Who has asked for the glue that is being made real.
    need: Option<Need>,
}

impl Emitter<'_> {
    /// Makes an operation, and gives its results.
    #[inline]
    pub fn emit(&mut self, op: Op) -> Results {
        self.emit_like(&op)
    }

    /// The same, for an operation that is still needed.
    pub(in crate::legalize) fn emit_like(&mut self, op: &Op) -> Results {
        if is_glue(op.opcode)
            && let Some(results) = glue::describe(self, op)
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
        let uses = self.realized(uses);
        let inst = self.draft.create_exactly(data, defs, &uses, memory);
        self.glue.record(self.draft, inst);
        self.draft.place(inst);
        self.draft.note_effect(inst);
        inst
    }

    /// A register that an instruction of the function defines, with the same value.
    #[inline]
    pub fn realize(&mut self, value: VReg) -> VReg {
        if !self.draft.is_symbolic(value) {
            return value;
        }
        self.draft.stand_in(value).unwrap_or_else(|| self.realize_anew(value))
    }

    fn realize_anew(&mut self, value: VReg) -> VReg {
        let outer = self.visit.need;
        self.visit.need = outer.or_else(|| Some(Need { source: self.input.source()?, step: self.draft.origin().step }));
        let real = glue::realize(self, value);
        self.visit.need = outer;
        real
    }

    fn realized(&mut self, operands: &[Operand]) -> SmallVec<[Operand; 8]> {
        let mut realized = SmallVec::new();
        for &(mut operand) in operands {
            operand.reg_mut().into_iter().for_each(|reg| *reg = self.realize(*reg));
            realized.push(operand);
        }
        realized
    }

    /// Starts the work on an input instruction, with a fresh budget.
    pub(super) fn begin(&mut self, inst: Inst) {
        self.draft.take_after(inst);
        self.input.set_source(inst);
        self.labels.note(self.draft.function(), inst);
        self.visit = Visit { inst_limit: self.draft.function().insts.len() + MAX_EXPANSION, ..Visit::default() };
    }

    /// Whether glue is being made real, which happens where it was described.
    pub(super) fn is_realizing(&self) -> bool {
        self.visit.need.is_some()
    }

    /// Whether the input instruction has turned into too many, so that an expansion should give up.
    pub(in crate::legalize) fn is_over_budget(&self) -> bool {
        self.draft.function().insts.len() > self.visit.inst_limit
    }

    /// The input instruction, if `op` is that very one rather than a step on the way to its results.
    pub(in crate::legalize) fn source_if_same(&self, op: &Op) -> Option<Inst> {
        let is_first_step = self.draft.origin().step.expand().is_some_and(|step| self.trail.is_first(step));
        self.input.source().filter(|&source| is_first_step && self.draft.function()[source].opcode == op.opcode)
    }

    /// The results of `op`, if they can be had without it.
    #[inline]
    pub(super) fn fold(&mut self, op: &Op) -> Option<Results> {
        if op.opcode.is(Traits::FLOAT | Traits::MEMORY) {
            return None;
        }
        let folded = fold(&self.draft.facts(), op)?;
        Some(self.make_folded(op, folded))
    }

    fn make_folded(&mut self, op: &Op, folded: Folded) -> Results {
        match folded {
            Folded::Value(value) => smallvec![value],
            Folded::Constant(value) => smallvec![self.constant(op.results[0], value)],
            Folded::Masked(value, mask) => smallvec![self.and(value, mask)],
            Folded::NoCarry(value) => smallvec![value, self.constant(op.results[1], 0)],
            Folded::WithoutCarry(opcode) => self.emit(Op::new(opcode, &op.results, op.regs().take(2))),
        }
    }

    /// Carries out a decision, and those after it while they decline. `None` says that the operation is legal after
    /// all.
    pub(super) fn rewrite(&mut self, op: &Op, mut decision: DecisionId) -> Option<Results> {
        while !self.trail.is_at_limit() {
            match self.step(op, decision, |emitter, action| emitter.apply(op, action)) {
                Err(Stop::Decline) => decision = self.oracle.after(decision),
                other => return other.ok(),
            }
        }
        None
    }

    /// What comes of a step whose action gives no results.
    fn stop_step(&mut self, op: &Op, decided: &Decision, stop: Stop, is_cycle: bool) -> Rewritten {
        let located = match decided.rule {
            Some(rule) => stop.at(|| self.setting.subtarget.table().rule_location(rule)),
            None => stop,
        };
        match located {
            Stop::Refuse(reason) if is_cycle => Ok(self.fail(op, Obstacle::Cycle, reason)),
            Stop::Refuse(reason) => Ok(self.fail(op, self.obstacle_of(op, &decided.action), reason)),
            Stop::Mistake(error) => Ok(self.fail(op, Obstacle::Mistake, error.to_string())),
            other => Err(other),
        }
    }

    /// What it means that an action refuses an operation. Expansions refuse only on purpose.
    fn obstacle_of(&self, op: &Op, action: &Action) -> Obstacle {
        match action {
            _ if self.is_over_budget() => Obstacle::Stuck,
            Action::NoRule | Action::Unsupported(None) => Obstacle::Gap,
            Action::Unsupported(Some(_)) | Action::Expand(_) => Obstacle::Deliberate,
            Action::Lower if self.setting.subtarget.lowering(op.opcode).is_some() => Obstacle::Deliberate,
            Action::Libcall if self.setting.subtarget.libcall(op.opcode).is_some() => Obstacle::Deliberate,
            _ => Obstacle::Stuck,
        }
    }

    /// Appends an operation that cannot be legalized.
    pub(super) fn fail(&mut self, op: &Op, obstacle: Obstacle, reason: impl Into<Cow<'static, str>>) -> Results {
        let inst = self.draft.create(op, &op.operands);
        self.glue.record(self.draft, inst);
        self.draft.place_failed(inst);
        self.trail.add_failure(Failure { inst, obstacle, reason: reason.into(), need: self.visit.need });
        self.draft.results_of(inst)
    }

    /// Whether an action must not see undefined bits in the operands of `op`: that is the input instruction or a part
    /// of it, and the action does more than to deal out lanes.
    #[inline(always)]
    fn must_define_operands(&mut self, op: &Op, action: &Action) -> bool {
        if self.source_if_same(op).is_some() {
            self.visit.reads_undefined = glue::computes_with_undefined(self.view(), op);
        }
        let deals_out_lanes = || {
            matches!(action, Action::FewerElements(_) | Action::MoreElements(_))
                && glue::computing_registers(op).all(|reg| self.draft.ty(reg).is_vector())
        };
        let is_like = |source: Inst| self.draft.function()[source].opcode == op.opcode;
        self.visit.reads_undefined && self.input.source().is_some_and(is_like) && !deals_out_lanes()
    }
}

impl Emit for Emitter<'_> {
    #[inline(always)]
    fn view(&self) -> View<'_> {
        self.glue.view(self.draft)
    }

    #[inline(always)]
    fn planner(&mut self) -> Planner<'_> {
        Planner::new(self.glue.view(self.draft), self.oracle)
    }

    #[inline(always)]
    fn parts(&mut self) -> (&mut Draft, &mut Glue) {
        (self.draft, self.glue)
    }

    #[inline(always)]
    fn objection(&mut self, op: &Op) -> Option<DecisionId> {
        self.oracle.objection(self.draft.function(), op)
    }

    #[inline(always)]
    fn make(&mut self, op: Op) -> VReg {
        self.emit_one(op)
    }

    fn commit(&mut self, op: &Op) -> Results {
        self.objection(op).and_then(|decision| self.rewrite(op, decision)).unwrap_or_else(|| {
            let inst = self.commit_legal(op);
            self.draft.results_of(inst)
        })
    }

    fn commit_legal(&mut self, op: &Op) -> Inst {
        let (mut operands, realized);
        operands = &op.operands[..];
        if op.regs().any(|reg| self.draft.is_symbolic(reg)) {
            realized = self.realized(operands);
            operands = &realized;
        }
        self.draft.find_or_create(op, operands).unwrap_or_else(|new| {
            if is_glue(op.opcode) {
                self.glue.record(self.draft, new);
            }
            self.draft.place(new);
            new
        })
    }

    #[inline(always)]
    fn real(&mut self, value: VReg) -> VReg {
        self.realize(value)
    }

    fn step(&mut self, op: &Op, decision: DecisionId, act: impl FnOnce(&mut Self, &Action) -> Rewritten) -> Rewritten {
        let (outer, decided) = (self.draft.origin(), self.oracle.decision(decision).clone());
        let is_cycle = self.trail.closes_cycle(outer.step.expand(), decision);
        self.draft.set_origin(Origin { step: self.trail.add_step(outer, decision).into(), ..outer });
        self.visit.nesting += 1;
        let mut outcome = if is_cycle {
            Err(Stop::refuse("the rules go round in a cycle"))
        } else if self.visit.nesting > MAX_NESTING {
            Err(Stop::Refuse(format!("it takes more than {MAX_NESTING} steps, each within the last")))
        } else if self.is_over_budget() {
            Err(Stop::Refuse(format!("it expands to more than {MAX_EXPANSION} instructions")))
        } else {
            act(self, &decided.action)
        };
        if let Err(stop) = outcome {
            outcome = self.stop_step(op, &decided, stop, is_cycle);
        }
        self.visit.nesting -= 1;
        // A loop moves on within the block, while a side exit only leaves it for the rest of the step.
        let place =
            [self.draft.origin().place, self.control.left_at()].into_iter().find(|it| it.block == outer.place.block);
        self.draft.set_origin(Origin { place: place.unwrap_or(outer.place), ..outer });
        outcome
    }

    fn apply(&mut self, op: &Op, action: &Action) -> Rewritten {
        let defined = self.must_define_operands(op, action).then(|| glue::with_defined_operands(self, op));
        (self.setting.actions)(self, defined.as_deref().unwrap_or(op), action)
    }

    fn note_strategy(&mut self, strategy: Option<Strategy>) {
        self.draft.origin().step.expand().into_iter().for_each(|step| self.trail.set_strategy(step, strategy));
    }
}
