//! Running and verifying functions under a table, and finding the rule that is at fault.

use std::sync::Arc;

use super::{fix_names, forget_names};
use crate::legalize::{Legalizer, Refusal, StepRecord};
use crate::mir::{Function, Module};
use crate::rules::Subtarget;
use crate::semantics::{self, Conventions, Effort, Verdict};

/// What a function is legalized in.
#[derive(Clone, Copy)]
pub struct Setup<'a> {
    /// The IR module.
    pub module: &'a Module<'a>,
    /// The target.
    pub subtarget: &'a Arc<Subtarget>,
}

/// The step after which a legalization is first wrong.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Culprit {
    /// The line of the input instruction.
    pub line: u32,
    /// The steps that led to it, each with its rule, and then the step itself.
    pub steps: Vec<StepRecord>,
}

impl Setup<'_> {
    /// What the meaning of generic opcodes takes from the table.
    pub fn conventions(&self) -> Conventions<'_> {
        Conventions {
            dialect: &**self.subtarget,
            vector_true_is_all_ones: self.subtarget.settings().vector_true_is_all_ones,
        }
    }

    /// A legalized copy of a function.
    pub fn legalized(&self, legalizer: &mut Legalizer, function: &Function) -> Result<Function, Refusal> {
        let mut copy = function.clone();
        legalizer.legalize(&mut copy, self.module, self.subtarget).map(|()| copy)
    }

    /// A copy of a function with the table's `meanings` in the place of target instructions, and with scalable
    /// vectors at one length.
    pub fn spelled_out(&self, legalizer: &mut Legalizer, function: &Function) -> Result<Function, Refusal> {
        let mut copy = function.clone();
        semantics::fix_vector_lengths(&mut copy);
        legalizer.spell_out(&mut copy, self.module, self.subtarget).map(|()| copy)
    }

    /// Checks that `output` may stand in for `input`.
    pub fn verify(&self, legalizer: &mut Legalizer, input: &Function, output: &Function, effort: Effort) -> Verdict {
        match [input, output].map(|function| self.spelled_out(legalizer, function)) {
            [Ok(input), Ok(output)] => match output.validate() {
                Ok(()) => semantics::verify(&input, &output, self.conventions(), effort),
                Err(errors) => {
                    Verdict::Unknown(format!("`{}` is invalid: {}", output.display_inst(errors[0].inst), errors[0]))
                }
            },
            [Err(refusal), _] | [_, Err(refusal)] => Verdict::Unknown(format!("a meaning fails: {}", refusal.message)),
        }
    }

    /// For an input whose legalization is refuted, bisects on the number of steps that the legalizer may take.
    /// `None` says that it is wrong before any rule is applied.
    pub fn culprit(&self, legalizer: &mut Legalizer, input: &Function, effort: Effort) -> Option<Culprit> {
        self.legalized(legalizer, input).ok()?;
        let limits: Vec<usize> = (0..legalizer.steps().count()).collect();
        let first_wrong = limits.partition_point(|&limit| {
            legalizer.limit_steps(Some(limit));
            let partial = self.legalized(legalizer, input);
            !partial.is_ok_and(|partial| matches!(self.verify(legalizer, input, &partial, effort), Verdict::Refuted(_)))
        });
        legalizer.limit_steps(None);
        self.legalized(legalizer, input).ok()?;
        let steps: Vec<_> = legalizer.steps().map(|(_, step)| step).collect();
        let last = steps[first_wrong.checked_sub(1)?];
        let chain = std::iter::successors(Some(last), |step| step.parent.map(|parent| steps[parent.as_u32() as usize]));
        let mut steps: Vec<_> = chain.map(|step| step.record(self.subtarget)).collect();
        steps.reverse();
        Some(Culprit { line: last.line, steps })
    }

    /// Legalizes a legalized function again. Gives the first instruction that changes, if any does.
    pub fn first_unsettled(&self, legalizer: &mut Legalizer, output: &Function) -> Option<String> {
        if self.module.attribute(&output.name, "legalizer-no-verify-fixpoint").is_some() {
            return None;
        }
        let again = match self.legalized(legalizer, output) {
            Ok(again) => again,
            Err(refusal) => return Some(refusal.message),
        };
        let lines = |mut function: Function| -> Vec<String> {
            forget_names(&mut function);
            fix_names(&mut function);
            function.instructions().map(|inst| function.display_inst(inst)).collect()
        };
        if again.instructions().eq(output.instructions()) {
            return None;
        }
        let (old, new) = (lines(output.clone()), lines(again));
        let position = (0..old.len().max(new.len())).find(|&position| old.get(position) != new.get(position))?;
        let quoted = |line: Option<&String>| line.map_or_else(|| "nothing".to_owned(), |line| format!("`{line}`"));
        Some(format!("{} gives way to {}", quoted(old.get(position)), quoted(new.get(position))))
    }
}
