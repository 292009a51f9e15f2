//! The tree of steps from each input instruction down to legal ones.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Setup, fix_names};
use crate::legalize::{Legalizer, Refusal, Step, query_of};
use crate::mir::{Function, Inst, Traits};
use crate::rules::{Query, RuleId, Subtarget};

/// A rule, as a reader finds it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[non_exhaustive]
pub struct Citation {
    /// Its text.
    pub text: String,
    /// `file.yaml:line`
    pub location: String,
}

impl Citation {
    /// Cites a rule of the subtarget's table.
    pub fn of(subtarget: &Subtarget, rule: RuleId) -> Citation {
        let words: Vec<&str> = subtarget.table().rule_text(rule).split_whitespace().collect();
        Citation { text: words.join(" "), location: subtarget.table().rule_location(rule).to_string() }
    }
}

impl std::fmt::Display for Citation {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "`{}` at {}", self.text, self.location)
    }
}

/// One answer of the table. A list of them is a tree, each after its parent.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Answer {
    /// The number of steps that led to it.
    pub depth: usize,
    /// What was asked.
    pub query: String,
    /// What is to be done.
    pub action: String,
    /// How the value was made in the end, if the instruction is glue.
    pub strategy: Option<String>,
    /// The rule that says so.
    pub rule: Option<Citation>,
    /// The earlier rules, each with why it did not match; only if that was asked for.
    pub passed_over: Vec<(Citation, String)>,
    /// The instructions of the output that this very step made.
    pub outputs: Vec<String>,
}

/// What became of one input instruction.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Fate {
    /// Its line.
    pub line: u32,
    /// The instruction.
    pub input: String,
    /// The steps taken for it. For a legal instruction, the one answer that says so.
    pub answers: Vec<Answer>,
    /// The instructions of the output that it became without any step.
    pub outputs: Vec<String>,
    /// Whether it is in the output as an instruction of its own, with no step taken.
    pub is_kept: bool,
}

/// How a function is legalized.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Explanation {
    /// One for each input instruction.
    pub fates: Vec<Fate>,
    /// Why it ends too soon, if it does.
    pub refusal: Option<Refusal>,
}

impl Setup<'_> {
    /// Legalizes a copy of a function and tells how. `why` asks for the rules that did not match, too.
    pub fn explain(&self, legalizer: &mut Legalizer, input: &Function, why: bool) -> Explanation {
        let mut output = input.clone();
        let refusal = legalizer.legalize_as_far_as_possible(&mut output, self.module, self.subtarget).err();
        fix_names(&mut output);
        let steps: Vec<Step<'_>> = legalizer.steps().map(|(_, step)| step).collect();
        let (mut children, mut made) = (vec![Vec::new(); steps.len()], vec![Vec::new(); steps.len()]);
        let (mut roots, mut unruled) = (BTreeMap::<u32, Vec<usize>>::new(), BTreeMap::<u32, Vec<Inst>>::new());
        for (index, step) in steps.iter().enumerate().rev() {
            step.parent
                .map_or_else(|| roots.entry(step.line).or_default(), |parent| &mut children[parent.as_u32() as usize])
                .push(index);
        }
        for inst in output.instructions() {
            match legalizer.step_of(inst) {
                Some(step) => made[step.as_u32() as usize].push(output.display_inst(inst)),
                None => unruled.entry(output.insts[inst].line).or_default().push(inst),
            }
        }

        let fate = |inst: Inst| {
            let line = input.insts[inst].line;
            let mut pending: Vec<_> = roots.remove(&line).into_iter().flatten().map(|root| (root, 0)).collect();
            let (unruled, mut answers) = (unruled.remove(&line).unwrap_or_default(), Vec::new());
            let is_kept = pending.is_empty() && unruled.contains(&inst);
            while let Some((index, depth)) = pending.pop() {
                let Step { query, decision, strategy, .. } = steps[index];
                answers.push(Answer {
                    depth,
                    strategy: strategy.map(|strategy| strategy.to_string()),
                    outputs: std::mem::take(&mut made[index]),
                    ..self.answer(query, decision, why)
                });
                pending.extend(children[index].iter().map(|&child| (child, depth + 1)));
            }
            if let Some(query) = query_of(input, self.subtarget.table(), inst).filter(|_| is_kept) {
                answers.push(self.answer(&query, &self.subtarget.decide(&query), why));
            }
            let outputs = unruled.into_iter().map(|inst| output.display_inst(inst)).collect();
            Fate { line, input: input.display_inst(inst), answers, outputs, is_kept }
        };
        Explanation { fates: input.instructions().map(fate).collect(), refusal }
    }

    fn answer(&self, query: &Query, decision: &crate::rules::Decision, why: bool) -> Answer {
        let subtarget = self.subtarget;
        let earlier =
            subtarget.table().rules(query.rules).iter().take_while(|&&rule| why && Some(rule) != decision.rule);
        let reason = |rule| {
            subtarget.try_rule(rule, query).map_or_else(|| subtarget.why_not(rule, query), |_| "it declined".into())
        };
        Answer {
            depth: 0,
            strategy: None,
            query: query.to_string(),
            action: if query.opcode.is(Traits::INTERNAL) {
                "no one instruction does this".into()
            } else {
                decision.action.to_string()
            },
            rule: decision.rule.map(|rule| Citation::of(subtarget, rule)),
            passed_over: earlier.map(|&rule| (Citation::of(subtarget, rule), reason(rule))).collect(),
            outputs: Vec::new(),
        }
    }
}
