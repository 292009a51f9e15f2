//! `gisel diff` without files.

use std::fmt::Write;
use std::path::Path;

use serde_json::json;

use super::arguments::Arguments;
use crate::cli::failure::{Failure, Outcome};
use crate::cli::other::Comparison;
use crate::cli::output::{self, DIM, STRONG};
use crate::cli::target::Request;
use crate::inspect::llc::{Llc, Stage};
use crate::inspect::samples::{Harness, Space};
use crate::inspect::{Change, Citation, Difference, Pairing, Setup, Version, abridged};
use crate::legalize::Legalizer;
use crate::mir::Module;

/// The most lines of an example that are shown.
const MOST_LINES: usize = 24;

pub fn run(arguments: &Arguments, request: &Request) -> Outcome {
    let Comparison { pairings, mut changes, samples, lone_cpus } =
        arguments.other.compare(&arguments.target, request, arguments.jobs)?;
    if let Some(program) = &arguments.assembly {
        for (index, pairing) in pairings.iter().enumerate() {
            finish_examples(program, pairing, changes.iter_mut().filter(|change| change.pairing == index).collect())?;
        }
    }
    let [removed, added] = &lone_cpus;
    if arguments.json {
        let all = json!({ "samples": samples, "changes": changes, "removed_cpus": removed, "added_cpus": added });
        output::print_json(&all)?;
    } else {
        let cpu_count = pairings.iter().map(|pairing| pairing.names.len()).sum();
        let mut text: String = changes.iter().map(|change| render(change, cpu_count, arguments.brief)).collect();
        for (side, cpus) in ["old", "new"].iter().zip(&lone_cpus).filter(|(_, cpus)| !cpus.is_empty()) {
            _ = writeln!(text, "Only the {side} table has {}", abridged(cpus.iter(), 12));
        }
        let changed = changes.iter().flat_map(|change| &change.queries).collect::<hashbrown::HashSet<_>>().len();
        output::print(&format!("{text}{changed} queries change in {} ways, among {samples} samples\n", changes.len()))?;
    }
    if changes.is_empty() && removed.is_empty() && added.is_empty() { Ok(()) } else { Err(Failure::finding()) }
}

/// Puts the change of its assembly in the place of each example.
fn finish_examples(program: &Path, pairing: &Pairing, mut changes: Vec<&mut Change>) -> Outcome {
    let (module, mut legalizer, mut sides) = (Module::default(), Legalizer::new(), Vec::new());
    for subtarget in pairing.sides.iter().filter(|_| !changes.is_empty()) {
        let llc = Llc::new(program, subtarget.options());
        let no_frame =
            || Failure::refused(format!("{} takes no function to assembly for this target", program.display()));
        let frame = llc.frame(&Space::of(subtarget).pointers)?.ok_or_else(no_frame)?;
        let version = |(index, change): (usize, &&mut Change)| match change.cases[0].sample(
            Harness::Memory(&frame),
            &format!("sample{index}"),
            &**subtarget,
        ) {
            Ok(sample) => Setup { module: &module, subtarget }.version(&mut legalizer, &sample.function),
            Err(reason) => Version::given(Err(reason)),
        };
        let mut versions: Vec<Version> = changes.iter().enumerate().map(version).collect();
        let texts: Vec<String> = versions.iter().flat_map(|version| &version.output).map(ToString::to_string).collect();
        let replies = llc.run_each(Stage::Finish, &Vec::from_iter(texts.iter().map(String::as_str)))?;
        let legalized = versions.iter_mut().filter(|version| version.output.is_ok());
        legalized.zip(replies).for_each(|(version, reply)| version.assembly = Some(reply));
        sides.push(versions);
    }
    let (new, old) = (sides.pop().unwrap_or_default(), sides.pop().unwrap_or_default());
    for (change, (old, new)) in changes.iter_mut().zip(old.into_iter().zip(new)) {
        change.example = Difference::between(old, new).filter(|difference| !difference.lines.is_empty());
    }
    Ok(())
}

fn render(Change { answers, cpus, queries, cases, example, .. }: &Change, cpu_count: usize, is_brief: bool) -> String {
    let subjects: std::collections::BTreeSet<&str> = cases.iter().map(|case| case.subject()).collect();
    let cpus = if cpus.len() == cpu_count && cpu_count > 1 { "every CPU".to_owned() } else { abridged(cpus.iter(), 8) };
    let mut text = format!("{STRONG}{}{STRONG:#} on {cpus}\n{}", abridged(subjects.iter(), 12), answer_lines(answers));
    _ = writeln!(text, "  for {}", abridged(queries.iter().map(|query| format!("`{query}`")), 4));
    match example {
        None => _ = writeln!(text, "  {DIM}The code of the first stays the same{DIM:#}"),
        Some(Difference { lines, instructions: [old, new], .. }) => {
            _ = writeln!(text, "  The first goes from {old} instructions to {new}");
            if !is_brief {
                text += &output::coloured_diff(&lines[..lines.len().min(MOST_LINES)]);
                text.extend((lines.len() > MOST_LINES).then_some("@@\n"));
            }
        }
    }
    text + "\n"
}

pub fn answer_lines(answers: &[(String, Option<Citation>); 2]) -> String {
    let line = |(when, (action, rule)): (&str, &(String, Option<Citation>))| {
        let rule = rule.as_ref().map(|rule| format!(", by {rule}")).unwrap_or_default();
        format!("{DIM}    {when} {action}{rule}{DIM:#}\n")
    };
    ["was", "now"].into_iter().zip(answers).map(line).collect()
}
