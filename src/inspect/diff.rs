//! What differs between two legalizations of one function, register names aside.

use hashbrown::{HashMap, HashSet};
use serde::Serialize;
use similar::{ChangeTag, TextDiff};

use super::llc::{Reply, machine_instructions};
use super::{Citation, Setup, borrow_names, fix_names};
use crate::legalize::{Legalizer, query_of};
use crate::mir::Function;

/// One side of a comparison.
pub struct Version {
    /// The result, or why there is none.
    pub output: Result<Function, String>,
    /// What `llc` makes of the result, if that is to be compared in its place.
    pub assembly: Option<Reply>,
    /// The table's answers in order, each once: the query, the action and the rule.
    answers: Vec<(String, String, Option<Citation>)>,
}

impl Version {
    /// A result of which nothing else is known.
    pub fn given(output: Result<Function, String>) -> Version {
        Version { output, assembly: None, answers: Vec::new() }
    }

    /// Whether it is refused, or does not reach assembly.
    pub fn has_failed(&self) -> bool {
        self.output.is_err() || matches!(self.assembly, Some(Err(_)))
    }

    fn instruction_count(&self) -> usize {
        match &self.assembly {
            Some(assembly) => assembly.as_ref().map_or(0, |assembly| machine_instructions(assembly).count()),
            None => self.output.as_ref().map_or(0, |function| function.instructions().count()),
        }
    }

    /// What is compared: the assembly if there is any, or else the body.
    pub fn text(&self) -> String {
        let mut text = String::new();
        match (&self.output, &self.assembly) {
            (Err(reason), _) => text = format!("  refused: {reason}\n"),
            (_, Some(Err(complaint))) => text = format!("  no assembly: {complaint}\n"),
            (_, Some(Ok(assembly))) => text.extend(machine_instructions(assembly).map(without_function_number)),
            (Ok(function), None) => function.print_body(&mut text),
        }
        text
    }
}

/// A line of assembly, without the function's place in its file that labels such as `.LBB3_1` hold.
fn without_function_number(line: &str) -> String {
    let strip = |piece: &str| {
        let label = piece.strip_suffix('_').map(|it| it.trim_end_matches(|each: char| each.is_ascii_digit()));
        let label = label.filter(|label| ["BB", "CPI", "JTI"].iter().any(|kind| label.ends_with(kind)));
        label.map_or(piece.to_owned(), |label| format!("{label}_"))
    };
    format!("    {}\n", line.replace('\t', " ").split_inclusive('_').map(strip).collect::<String>())
}

impl Setup<'_> {
    /// Legalizes a copy of a function, for comparing.
    pub fn version(&self, legalizer: &mut Legalizer, input: &Function) -> Version {
        let output = self.legalized(legalizer, input).map_err(|refusal| refusal.message);
        let subtarget = self.subtarget;
        let mut taken = HashSet::new();
        let steps = legalizer.steps().map(|(_, step)| step).filter(|it| taken.insert((*it.query, it.decision.tried)));
        let steps = steps.map(|step| (*step.query, step.decision.clone()));
        let asked = output
            .iter()
            .flat_map(|output| output.instructions().filter_map(|inst| query_of(output, subtarget.table(), inst)));
        let mut seen = HashSet::new();
        let answers =
            steps.chain(asked.filter(|query| seen.insert(*query)).map(|query| (query, subtarget.decide(&query))));
        let answers = answers.map(|(query, it)| {
            (query.to_string(), it.action.to_string(), it.rule.map(|rule| Citation::of(subtarget, rule)))
        });
        Version { answers: answers.collect(), output, assembly: None }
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
        let lines = unified_diff(&old.text(), &new.text());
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
        let mut numbers = HashMap::new();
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
