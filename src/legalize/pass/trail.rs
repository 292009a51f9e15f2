//! The steps taken for a function, and the instructions that could not be legalized.

use std::borrow::Cow;

use cranelift_entity::PrimaryMap;
use cranelift_entity::packed_option::PackedOption;

use super::draft::{Draft, Origin, Status};
use crate::legalize::oracle::{DecisionId, Oracle};
use crate::legalize::steps::{Obstacle, Refusal, Step, StepId, StepRecord};
use crate::legalize::strategy::Strategy;
use crate::mir::{Function, Inst};

#[derive(Default)]
pub(super) struct Trail {
    steps: PrimaryMap<StepId, StepData>,
    failures: Vec<Failure>,
    limit: Option<usize>,
}

struct StepData {
    parent: PackedOption<StepId>,
    decision: DecisionId,
    line: u32,
    strategy: Option<Strategy>,
}

/// An instruction that could not be legalized.
pub(super) struct Failure {
    pub inst: Inst,
    pub obstacle: Obstacle,
    pub reason: Cow<'static, str>,
    /// Who asked for the glue that it is part of, if it is.
    pub need: Option<Need>,
}

/// An input instruction, and the step in its rewriting, that needs a symbolic value in a register.
#[derive(Clone, Copy)]
pub(super) struct Need {
    pub source: Inst,
    pub step: PackedOption<StepId>,
}

impl Trail {
    /// Forgets the last function.
    pub fn clear(&mut self) {
        self.steps.clear();
        self.failures.clear();
    }

    pub fn set_limit(&mut self, limit: Option<usize>) {
        self.limit = limit;
    }

    /// Whether as many steps have been taken as were asked for.
    pub fn is_at_limit(&self) -> bool {
        self.limit.is_some_and(|limit| self.steps.len() >= limit)
    }

    pub fn add_step(&mut self, origin: Origin, decision: DecisionId) -> StepId {
        self.steps.push(StepData { parent: origin.step, decision, line: origin.line, strategy: None })
    }

    pub fn set_strategy(&mut self, step: StepId, strategy: Option<Strategy>) {
        self.steps[step].strategy = strategy;
    }

    pub fn add_failure(&mut self, failure: Failure) {
        self.failures.push(failure);
    }

    pub fn decision_of(&self, step: StepId) -> DecisionId {
        self.steps[step].decision
    }

    /// Whether a step works on an input instruction itself.
    pub fn is_first(&self, step: StepId) -> bool {
        self.steps[step].parent.is_none()
    }

    /// Whether taking this decision within a step would go round in a circle.
    ///
    /// One repeat is no cycle: an expansion may hand on the same query with operands that its guards treat otherwise.
    pub fn closes_cycle(&self, within: Option<StepId>, decision: DecisionId) -> bool {
        self.chain(within).filter(|step| step.decision == decision).nth(1).is_some()
    }

    pub fn steps<'o>(&self, oracle: &'o Oracle) -> impl Iterator<Item = (StepId, Step<'o>)> {
        self.steps.iter().map(|(id, step)| (id, step.resolve(oracle)))
    }

    /// The refusal for the first failure that is still in the function. Later ones often just lack its results.
    pub fn verdict(&self, draft: &Draft, oracle: &Oracle) -> Result<(), Refusal> {
        let alive = self.failures.iter().find(|failure| draft.status(failure.inst) == Status::Failed);
        alive.map_or(Ok(()), |failure| Err(self.refusal(failure, draft, oracle)))
    }

    fn refusal(
        &self,
        &Failure { inst, obstacle, ref reason, need }: &Failure,
        draft: &Draft,
        oracle: &Oracle,
    ) -> Refusal {
        let (function, steps) = (draft.function(), self.records(draft.step_of(inst), oracle));
        let (line, failed) = (function[inst].line, subject(function, inst, steps.last()));
        let Some(need) = need.filter(|need| function[need.source].line != line) else {
            return Refusal { line, message: format!("cannot legalize `{failed}`: {reason}"), steps, obstacle };
        };
        // Glue that cancels needs no register, so the blame is with the instruction that wants one.
        let asking = self.records(need.step.expand(), oracle);
        let asker = subject(function, need.source, asking.first());
        let message = format!(
            "cannot legalize `{asker}`: it needs the value of line {line} in a register, \
             which takes `{failed}`, and {reason}"
        );
        Refusal { line: function[need.source].line, message, steps: [asking, steps].concat(), obstacle }
    }

    /// A step and those that led to it, latest first.
    fn chain(&self, last: Option<StepId>) -> impl Iterator<Item = &StepData> {
        std::iter::successors(last.map(|id| &self.steps[id]), |step| step.parent.expand().map(|id| &self.steps[id]))
    }

    /// The same, earliest first.
    fn records(&self, last: Option<StepId>, oracle: &Oracle) -> Vec<StepRecord> {
        let mut records: Vec<_> =
            self.chain(last).map(|step| step.resolve(oracle).record(oracle.subtarget())).collect();
        records.reverse();
        records
    }
}

impl StepData {
    fn resolve<'o>(&self, oracle: &'o Oracle) -> Step<'o> {
        let (query, decision) = (oracle.query(self.decision), &**oracle.decision(self.decision));
        Step { parent: self.parent.expand(), line: self.line, query, decision, strategy: self.strategy }
    }
}

/// How a message names an instruction, given the step that works on it.
fn subject(function: &Function, inst: Inst, step: Option<&StepRecord>) -> String {
    match (function.intrinsic_name(inst), step) {
        (Some(name), _) => format!("@{name}"),
        (_, Some(step)) => step.query.to_string(),
        (_, None) => function.opcode_name(inst).to_owned(),
    }
}
