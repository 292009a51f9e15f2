//! The record of what was done and why: the steps taken, and refusals.

use std::fmt;

use cranelift_entity::entity_impl;
use cranelift_entity::packed_option::PackedOption;

use super::Emitter;
use super::decisions::{DecisionId, Decisions};
use crate::mir::Inst;
use crate::rules::{Action, Decision, Query, Subtarget};

/// Why a function could not be legalized.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    /// The line of the input instruction.
    pub line: u32,
    /// What could not be done, and why.
    pub message: String,
    /// The steps that led there, each with its rule. The last is the one that failed.
    pub steps: Vec<String>,
    /// What kind of thing stands in the way.
    pub obstacle: Obstacle,
}

/// What stands in the way of legalizing an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// The table refuses it, and gives a reason.
    Deliberate,
    /// No rule matches it, or one refuses it without a reason.
    Gap,
    /// The rules lead back to where they started.
    Cycle,
    /// An action cannot be carried out, or a limit is reached.
    Stuck,
    /// A rule or an expansion cannot be evaluated.
    Mistake,
}

impl fmt::Display for Refusal {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "line {}: {}", self.line, self.message)?;
        self.steps.iter().try_for_each(|step| write!(out, "\n  {step}"))
    }
}

impl std::error::Error for Refusal {}

/// A [`Step`] taken for one function.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct StepId(u32);
entity_impl!(StepId, "step");

#[derive(Clone, Copy)]
pub(super) struct StepData {
    pub parent: PackedOption<StepId>,
    pub decision: DecisionId,
    pub line: u32,
}

impl StepData {
    pub fn resolve(self, decisions: &Decisions) -> Step<'_> {
        let (query, decision) = &decisions.all[self.decision];
        Step { parent: self.parent.expand(), line: self.line, query, decision }
    }
}

/// One application of a rule to an instruction that is not legal.
#[derive(Clone, Copy, Debug)]
pub struct Step<'a> {
    /// The step that made the instruction; `None` if it is the input's.
    pub parent: Option<StepId>,
    /// The line of the input instruction that it all started from.
    pub line: u32,
    /// What the table was asked.
    pub query: &'a Query,
    /// What it answered.
    pub decision: &'a Decision,
}

impl Step<'_> {
    /// `G_ADD s24: widenScalar type 0 to s32, by minScalar(0, s32) at file.yaml:7`
    pub fn describe(&self, subtarget: &Subtarget) -> String {
        let table = subtarget.table();
        let rule =
            self.decision.rule.map(|rule| format!(", by `{}` at {}", table.rule_text(rule), table.rule_location(rule)));
        format!("{}: {}{}", self.query, self.decision.action, rule.unwrap_or_default())
    }
}

impl Emitter<'_> {
    /// The current step and those that led to it, latest first.
    fn chain(&self, last: PackedOption<StepId>) -> impl Iterator<Item = &StepData> {
        let steps = &self.state.steps;
        std::iter::successors(last.expand().map(|id| &steps[id]), |step| step.parent.expand().map(|id| &steps[id]))
    }

    /// Whether taking this decision now would go round in a circle.
    ///
    /// One repeat is no cycle: an expansion may hand on the same query with operands that its guards treat otherwise.
    pub(super) fn closes_cycle(&self, decision: DecisionId) -> bool {
        self.chain(self.origin.step).filter(|step| step.decision == decision).nth(1).is_some()
    }

    /// What it means that an action refuses an operation. Expansions refuse only on purpose.
    pub(super) fn obstacle_of(&self, op: &super::Op, action: &Action) -> Obstacle {
        match action {
            _ if self.is_over_budget() => Obstacle::Stuck,
            Action::NoRule | Action::Unsupported(None) => Obstacle::Gap,
            Action::Unsupported(Some(_)) | Action::Expand(_) => Obstacle::Deliberate,
            Action::Lower if self.subtarget.lowering(op.opcode).is_some() => Obstacle::Deliberate,
            Action::Libcall if self.subtarget.libcall(op.opcode).is_some() => Obstacle::Deliberate,
            _ => Obstacle::Stuck,
        }
    }

    /// The refusal for an instruction that could not be legalized and is still needed.
    pub(super) fn refusal(&self, inst: Inst, obstacle: Obstacle, reason: &str) -> Refusal {
        let chain = self.chain(self.state.insts[inst].step).map(|step| step.resolve(self.decisions));
        let mut steps: Vec<Step> = chain.collect();
        steps.reverse();
        let subject = match (self.function.uses(inst).first(), steps.last()) {
            (Some(&crate::mir::Operand::Intrinsic(name)), _) => format!("@{}", self.function.text(name)),
            (_, Some(step)) => step.query.to_string(),
            (_, None) => self.function.opcode_name(inst).to_owned(),
        };
        Refusal {
            line: self.function.insts[inst].line,
            message: format!("cannot legalize `{subject}`: {reason}"),
            steps: steps.iter().map(|step| step.describe(self.subtarget)).collect(),
            obstacle,
        }
    }
}
