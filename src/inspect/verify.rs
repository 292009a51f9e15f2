//! Running and verifying functions under a table, and finding the rule that is at fault.

use std::sync::Arc;

use super::judge::first_rewritten;
use super::{fix_names, forget_names, hardware};
use crate::legalize::{Legalizer, Refusal, StepRecord};
use crate::mir::{Function, MirFile, Module, ReadError};
use crate::rules::Subtarget;
use crate::semantics::{self, Conventions, Counterexample, Effort, Verdict};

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
    /// What the meaning of a function takes from the table and from the function's attributes.
    pub fn conventions(&self, function: &Function) -> Result<Conventions<'_>, String> {
        Ok(Conventions {
            dialect: &**self.subtarget,
            hardware: hardware::of(self.subtarget)?,
            vector_true_is_all_ones: self.subtarget.settings().vector_true_is_all_ones,
            denormals: hardware::denormals(self.subtarget, self.module, function)?,
            modules: None,
            first_temporary: Some(function.header.next_id("stack")),
        })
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

    /// Checks that `output`, as it is printed and read again, may stand in for `input`. What cannot be read is refuted.
    pub fn verify(&self, legalizer: &mut Legalizer, input: &Function, output: &Function, effort: Effort) -> Verdict {
        match self.read_again(output) {
            Ok(output) => self.verify_against(legalizer, input, &output, None, effort),
            Err(fault) => Verdict::Refuted(Counterexample::everywhere(format!("the result is not valid MIR: {fault}"))),
        }
    }

    /// Checks an `output` that has been read, perhaps with a module of its own.
    pub fn verify_against(
        &self,
        legalizer: &mut Legalizer,
        input: &Function,
        output: &Function,
        module: Option<&Module<'_>>,
        effort: Effort,
    ) -> Verdict {
        let verdict = self.prepared(legalizer, [input, output]).map(|([input, output], conventions)| {
            let modules = module.map(|module| [self.module, module]);
            semantics::verify(&input, &output, Conventions { modules, ..conventions }, effort)
        });
        verdict.unwrap_or_else(Verdict::Unknown)
    }

    /// Only looks for an input on which a valid `output` is wrong.
    pub fn refute(
        &self,
        legalizer: &mut Legalizer,
        input: &Function,
        output: &Function,
        trials: u64,
    ) -> Option<Box<Counterexample>> {
        let ([input, output], conventions) = self.prepared(legalizer, [input, output]).ok()?;
        semantics::refute(&input, &output, conventions, trials)
    }

    /// Both functions spelled out, and their conventions.
    fn prepared(
        &self,
        legalizer: &mut Legalizer,
        both: [&Function; 2],
    ) -> Result<([Function; 2], Conventions<'_>), String> {
        let conventions = self.conventions(both[0])?;
        if hardware::denormals(self.subtarget, self.module, both[1])? != conventions.denormals {
            return Err("the two start in different modes for denormals".into());
        }
        let [input, output] = both.map(|function| {
            let spelled =
                self.spelled_out(legalizer, function).map_err(|it| format!("a meaning fails: {}", it.message))?;
            match spelled.validate() {
                Ok(()) => Ok(spelled),
                Err(errors) => {
                    Err(format!("a meaning gives `{}`: {}", spelled.display_inst(errors[0].inst), errors[0]))
                }
            }
        });
        Ok(([input?, output?], conventions))
    }

    /// Each instruction keeps the line of the input that it came from.
    fn read_again(&self, function: &Function) -> Result<Function, String> {
        let mut text = String::new();
        function.print(&mut text);
        let quoted = |error: &ReadError| {
            let line = text.lines().nth((error.line as usize).saturating_sub(1)).unwrap_or_default();
            format!("`{}`: {}", line.trim(), error.message)
        };
        let file = MirFile::split(&text).map_err(|error| quoted(&error))?;
        let mut again =
            file.parse(&**self.subtarget).map_err(|errors| quoted(&errors[0]))?.pop().ok_or("it is empty")?;
        for (old, new) in function.instructions().zip(again.instructions().collect::<Vec<_>>()) {
            again.insts[new].line = function.insts[old].line;
        }
        Ok(again)
    }

    /// For an input whose legalization is refuted, bisects on the number of steps that the legalizer may take.
    /// `None` says that it is wrong before any rule is applied.
    pub fn culprit(&self, legalizer: &mut Legalizer, input: &Function, effort: Effort) -> Option<Culprit> {
        self.legalized(legalizer, input).ok()?;
        let limits: Vec<usize> = (0..legalizer.steps().count()).collect();
        let first_wrong = limits.partition_point(|&limit| {
            legalizer.limit_steps(Some(limit));
            let partial = self.legalized(legalizer, input);
            let verdict = partial.map(|partial| self.verify_against(legalizer, input, &partial, None, effort));
            !matches!(verdict, Ok(Verdict::Refuted(_)))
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
        // The casts between kinds are made after the pass, so a second one may merge them with their neighbours.
        if self.subtarget.operand_kinds().is_some() {
            return first_rewritten(output, &again).map(|inst| format!("`{}` is rewritten", output.display_inst(inst)));
        }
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
