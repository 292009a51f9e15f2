//! `gisel check`: lint a table.

use std::fmt::Write;
use std::path::PathBuf;

use indicatif::ProgressBar;
use serde_json::json;

use super::failure::{Failure, Outcome, catch_panic};
use super::output::{self, BAD, DIM};
use super::parallel::Jobs;
use super::target::load_table;
use crate::inspect::{Evidence, Finding, Survey};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  gisel check --target rules/amdgpu")]
pub struct Arguments {
    /// A built-in table, or a folder of rules
    #[arg(long)]
    target: String,
    /// Only the family of this CPU, and no search for shadowed rules
    #[arg(long)]
    cpu: Option<String>,
    /// Instead, hold the table against this llc: what is legal, and the final code
    #[arg(long, value_name = "PROGRAM")]
    llc: Option<PathBuf>,
    /// With --llc, try only one CPU, and single instructions on short vectors
    #[arg(long, requires = "llc")]
    quick: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    jobs: Jobs,
}

pub fn run(arguments: Arguments) -> Outcome {
    let mut survey = Survey::new(load_table(&arguments.target)?)?;
    if let Some(cpu) = &arguments.cpu {
        survey.families.iter_mut().for_each(|it| it.names.retain(|name| name.split(' ').next_back() == Some(cpu)));
        survey.families.retain(|family| !family.names.is_empty());
        if survey.families.is_empty() {
            return Err(Failure::usage(format!("`{}` has no CPU `{cpu}`", survey.table.name())));
        }
    }
    if let Some(program) = &arguments.llc {
        return super::audit::run(&survey, program, arguments.quick, arguments.json, arguments.jobs);
    }
    let (opcodes, mut evidence) = (survey.opcodes(), Evidence::default());
    let progress = ProgressBar::new(opcodes.len() as u64);
    let commit = |more: Outcome<Evidence>| {
        progress.inc(1);
        more.map(|more| evidence.absorb(more))
    };
    let finished =
        arguments.jobs.in_order(&opcodes, || (), |(), &opcode| catch_panic(|| Ok(survey.examine(opcode))), commit);
    progress.finish_and_clear();
    finished?;

    let (samples, families) = (evidence.samples, survey.families.len());
    let mut findings = survey.conclude(evidence);
    findings.retain(|finding| arguments.cpu.is_none() || finding.lint != crate::inspect::Lint::Shadowed);
    if arguments.json {
        output::print_json(&json!({ "samples": samples, "families": families, "findings": findings }))?;
    } else {
        let text: String = findings.iter().map(render).collect();
        output::print(&format!(
            "{text}{} findings in {samples} samples on {families} families of CPUs\n",
            findings.len()
        ))?;
    }
    if findings.is_empty() { Ok(()) } else { Err(Failure::finding()) }
}

fn render(finding: &Finding) -> String {
    let mut text = format!("{BAD}{}{BAD:#}: {}\n", finding.lint, finding.message);
    finding.steps.iter().for_each(|step| _ = writeln!(text, "  {step}"));
    if let (Some(cpu), Some(sample)) = (&finding.cpu, &finding.sample) {
        _ = writeln!(text, "  {} samples show it, such as this one on {cpu}:", finding.count);
        sample.lines().for_each(|line| _ = writeln!(text, "    {DIM}{line}{DIM:#}"));
    }
    text + "\n"
}
