//! `gisel check --llc`: hold a table against a real `llc`.

use std::fmt::Write;
use std::path::Path;

use indicatif::ProgressBar;
use serde_json::json;

use super::failure::{Failure, Outcome};
use super::output::{self, BAD, DIM};
use super::parallel::Jobs;
use crate::inspect::audit::{Audit, Topic, Verdicts, subjects};
use crate::inspect::llc::{Catalogue, Llc};
use crate::inspect::samples::Breadth;
use crate::inspect::{Survey, abridged};
use crate::rules::Subtarget;

/// How many samples of a finding are listed.
const MOST_CASES: usize = 6;

pub fn run(survey: &Survey, program: &Path, is_quick: bool, is_json: bool, jobs: Jobs) -> Outcome {
    let llc = |subtarget: &Subtarget| Llc::new(program, subtarget.options());
    // `llc` only warns of a CPU or a feature that it does not know, and goes on as another machine.
    let works = |subtarget: &Subtarget| {
        let (llc, options) = (llc(subtarget), subtarget.options());
        let knows = |Catalogue { cpus, features }| {
            let mut switched = options.features.split_terminator(',').map(|it| it.trim_start_matches(['+', '-']));
            (options.cpu == "generic" || cpus.contains(&options.cpu))
                && switched.all(|it| features.contains(&it.into()))
        };
        llc.insist_on_legalizer().is_ok() && llc.catalogue().is_ok_and(knows)
    };
    let subjects = subjects(&survey.families, is_quick, works);
    if subjects.is_empty() {
        survey.families.iter().try_for_each(|family| llc(&family.subtarget).insist_on_legalizer())?;
        return Err(Failure::usage(format!("{} takes none of these CPUs", program.display())));
    }
    let mut audit = Audit::new(program, jobs.threads(usize::MAX), if is_quick { Breadth::Core } else { Breadth::Wide });
    let progress = ProgressBar::new(subjects.len() as u64);
    let examined = progress.wrap_iter(subjects.iter()).try_for_each(|subject| audit.examine(subject));
    progress.finish_and_clear();
    examined?;

    let (samples, labels) = (audit.samples, Vec::from_iter(subjects.iter().map(|subject| &subject.label)));
    let Verdicts { findings, declared, stranded } = Verdicts::of(audit.disagreements, &survey.table);
    if is_json {
        let all = json!({ "samples": samples, "cpus": labels, "findings": findings, "declared": declared, "stranded": stranded });
        output::print_json(&all)?;
    } else {
        let mut text: String = findings.iter().map(render).collect();
        declared
            .iter()
            .for_each(|(reason, count)| _ = writeln!(text, "{DIM}declared, {count} samples: {reason}{DIM:#}"));
        if !stranded.is_empty() {
            let mut counts = Vec::from_iter(&stranded);
            counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
            let causes = abridged(counts.iter().map(|(opcode, count)| format!("{count} at {opcode}")), 12);
            _ = writeln!(text, "{DIM}stranded after either legalizer: {causes}{DIM:#}");
        }
        let cpus = abridged(labels.iter(), 8);
        output::print(&format!("{text}{} findings in {samples} samples on {cpus}\n", findings.len()))?;
    }
    if findings.is_empty() { Ok(()) } else { Err(Failure::finding()) }
}

fn render(Topic { kind, subject, sample, cases }: &Topic) -> String {
    let mut text = format!("{BAD}{kind}{BAD:#}: {subject}\n");
    cases.iter().take(MOST_CASES).for_each(|it| _ = writeln!(text, "  {} on {}: {}", it.case, it.cpu, it.detail));
    _ = writeln!(text, "  {} samples show it. The first is:", cases.len());
    sample
        .lines()
        .skip_while(|line| !line.starts_with("body:"))
        .for_each(|line| _ = writeln!(text, "    {DIM}{line}{DIM:#}"));
    text + "\n"
}
