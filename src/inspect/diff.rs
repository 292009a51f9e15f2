//! What differs between two legalizations of one function, register names aside.

use serde::Serialize;
use similar::{ChangeTag, TextDiff};

use super::{Citation, Setup, borrow_names, fix_names};
use crate::legalize::{Legalizer, query_of};
use crate::mir::Function;

/// One side of a comparison.
pub struct Version {
    /// The result, or why there is none.
    pub output: Result<Function, String>,
    /// The table's answers in order: the query, the action and the rule.
    answers: Vec<(String, String, Option<Citation>)>,
}

impl Version {
    /// A result of which nothing else is known.
    pub fn given(output: Result<Function, String>) -> Version {
        Version { output, answers: Vec::new() }
    }

    fn instruction_count(&self) -> usize {
        self.output.as_ref().map_or(0, |function| function.instructions().count())
    }

    fn body(&self) -> String {
        let mut text = String::new();
        match &self.output {
            Ok(function) => function.print_body(&mut text),
            Err(reason) => text = format!("  refused: {reason}\n"),
        }
        text
    }
}

impl Setup<'_> {
    /// Legalizes a copy of a function, for comparing.
    pub fn version(&self, legalizer: &mut Legalizer, input: &Function) -> Version {
        let output = self.legalized(legalizer, input).map_err(|refusal| refusal.message);
        let subtarget = self.subtarget;
        let steps = legalizer.steps().map(|(_, step)| (*step.query, step.decision.clone()));
        let asked = output
            .iter()
            .flat_map(|output| output.instructions().filter_map(|inst| query_of(output, subtarget.table(), inst)));
        let mut seen = hashbrown::HashSet::new();
        let answers =
            steps.chain(asked.filter(|query| seen.insert(*query)).map(|query| (query, subtarget.decide(&query))));
        let answers = answers.map(|(query, it)| {
            (query.to_string(), it.action.to_string(), it.rule.map(|rule| Citation::of(subtarget, rule)))
        });
        Version { answers: answers.collect(), output }
    }
}

/// Where two tables first part ways.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Cause {
    /// What both were asked.
    pub query: String,
    /// The action and rule of the old side, and of the new.
    pub answers: [(String, Option<Citation>); 2],
}

/// How two versions differ.
#[derive(Clone, Debug, Serialize)]
pub struct Difference {
    /// The lines of a unified diff; none if other rules have led to the same code.
    pub lines: Vec<String>,
    /// The number of instructions in the old version and in the new.
    pub instructions: [usize; 2],
    /// The first query that they answer differently. If there is none, they differ inside an action or expansion.
    pub cause: Option<Cause>,
}

impl Difference {
    /// `None` if they are the same but for names, and came about by the same actions.
    pub fn between(mut old: Version, mut new: Version) -> Option<Difference> {
        if let Ok(old) = &mut old.output {
            fix_names(old);
            new.output.iter_mut().for_each(|new| borrow_names(old, new));
        }
        let lines = unified_diff(&old.body(), &new.body());
        let cause = old.answers.iter().find_map(|(query, action, rule)| {
            let text =
                |rule: &Option<Citation>| rule.as_ref().filter(|_| action == "expand").map(|rule| rule.text.clone());
            // A query has several answers where an expansion declines some operands.
            let mut others = new.answers.iter().filter(|(other, ..)| other == query);
            let (_, other_action, other_rule) = others.clone().next()?;
            let answers = [(action.clone(), rule.clone()), (other_action.clone(), other_rule.clone())];
            let is_new =
                others.all(|(_, other_action, other_rule)| (action, text(rule)) != (other_action, text(other_rule)));
            is_new.then(|| Cause { query: query.clone(), answers })
        });
        let instructions = [old.instruction_count(), new.instruction_count()];
        (!lines.is_empty() || cause.is_some()).then_some(Difference { lines, instructions, cause })
    }

    /// The changed lines with their registers numbered afresh. Equal changes have equal shapes.
    pub fn shape(&self) -> String {
        let changed: String =
            self.lines.iter().filter(|line| line.starts_with(['+', '-'])).map(|line| format!("{line}\n")).collect();
        let mut numbers = hashbrown::HashMap::new();
        let renumber = |after_percent: &str| {
            let end =
                after_percent.find(|each: char| !each.is_alphanumeric() && each != '_').unwrap_or(after_percent.len());
            let next = numbers.len();
            format!("%{}{}", numbers.entry(after_percent[..end].to_owned()).or_insert(next), &after_percent[end..])
        };
        changed.split('%').map(renumber).collect::<String>() + changed.split('%').next().unwrap_or_default()
    }
}

/// The changed lines with two lines around them, each after `+`, `-` or a space. `@@` stands for what is left out.
pub fn unified_diff(old: &str, new: &str) -> Vec<String> {
    let (diff, mut lines) = (TextDiff::from_lines(old, new), Vec::new());
    for (index, group) in diff.grouped_ops(2).iter().enumerate() {
        lines.extend((index > 0).then(|| "@@".to_owned()));
        lines.extend(group.iter().flat_map(|operation| diff.iter_changes(operation)).map(|change| {
            let sign = match change.tag() {
                ChangeTag::Equal => ' ',
                ChangeTag::Delete => '-',
                ChangeTag::Insert => '+',
            };
            format!("{sign}{}", change.value().trim_end())
        }));
    }
    lines
}
