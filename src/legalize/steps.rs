//! What was done and why, as the caller sees it: steps, and refusals.

use std::fmt;

use cranelift_entity::entity_impl;

use super::strategy::Strategy;
use crate::rules::{Action, Decision, Location, Query, Subtarget};

/// Why a function could not be legalized.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Refusal {
    /// The line of the input instruction; 0 if it is about the whole function.
    pub line: u32,
    /// What could not be done, and why.
    pub message: String,
    /// The steps that led there. The last is the one that failed.
    pub steps: Vec<StepRecord>,
    /// What kind of thing stands in the way.
    pub obstacle: Obstacle,
}

impl Refusal {
    /// One that is about the whole function.
    pub(super) fn new(obstacle: Obstacle, message: String) -> Refusal {
        Refusal { line: 0, message, steps: Vec::new(), obstacle }
    }
}

/// What stands in the way of legalizing an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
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

/// One application of a rule to an instruction that is not legal.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Step<'a> {
    /// The step that made the instruction; `None` if it is the input's.
    pub parent: Option<StepId>,
    /// The line of the input instruction that it all started from.
    pub line: u32,
    /// What the table was asked.
    pub query: &'a Query,
    /// What it answered.
    pub decision: &'a Decision,
    /// How the value was made, if the instruction is glue. The rule then only says that it is not legal as it stands.
    pub strategy: Option<Strategy>,
}

impl Step<'_> {
    /// The same, borrowing nothing.
    pub fn record(&self, subtarget: &Subtarget) -> StepRecord {
        let table = subtarget.table();
        let rule = self.decision.rule.map(|rule| (table.rule_text(rule).to_owned(), table.rule_location(rule)));
        StepRecord {
            line: self.line,
            query: *self.query,
            action: self.decision.action.clone(),
            rule,
            strategy: self.strategy,
        }
    }

    /// `G_ADD s24: widenScalar type 0 to s32, by minScalar(0, s32) at file.yaml:7`
    pub fn describe(&self, subtarget: &Subtarget) -> String {
        self.record(subtarget).to_string()
    }
}

/// A [`Step`] that outlives the legalizer's next function.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct StepRecord {
    /// The line of the input instruction that it all started from.
    pub line: u32,
    /// What the table was asked.
    pub query: Query,
    /// What it answered.
    pub action: Action,
    /// The text and the place of the rule that says so, if any matched.
    pub rule: Option<(String, Location)>,
    /// How the value was made, if the instruction is glue.
    pub strategy: Option<Strategy>,
}

/// The action follows from the query and the rule.
impl PartialEq for StepRecord {
    fn eq(&self, other: &StepRecord) -> bool {
        (self.line, self.query, &self.rule, self.strategy) == (other.line, other.query, &other.rule, other.strategy)
    }
}

impl Eq for StepRecord {}

impl fmt::Display for StepRecord {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}: {}", self.query, self.action)?;
        self.rule.iter().try_for_each(|(text, location)| write!(out, ", by `{text}` at {location}"))
    }
}
