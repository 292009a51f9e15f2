//! `gisel check`: lint a table.

use std::fmt::Write;
use std::path::PathBuf;
use std::time::Duration;

use indicatif::ProgressBar;
use serde_json::json;

use super::failure::{Failure, Outcome, catch_panic};
use super::output::{self, BAD, DIM};
use super::parallel::Jobs;
use super::target::load_table;
use crate::inspect::llc::Llc;
use crate::inspect::{Evidence, Finding, Proofs, Survey};
use crate::mir::Release;
use crate::rules::TargetOptions;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  gisel check --target rules/amdgpu")]
pub struct Arguments {
    /// A built-in table, or a folder of rules
    #[arg(long)]
    target: String,
    /// Only the family of this CPU, and no search for shadowed rules
    #[arg(long)]
    cpu: Option<String>,
    /// The release of LLVM [default: that of --llc, or else the table's first]
    #[arg(long, value_name = "RELEASE")]
    llvm: Option<Release>,
    /// Instead, hold the table against this llc: what is legal, and the final code
    #[arg(long, value_name = "PROGRAM")]
    llc: Option<PathBuf>,
    /// With --llc, try only one CPU, and single instructions on short vectors
    #[arg(long, requires = "llc")]
    quick: bool,
    /// Also prove the integer samples of up to 64 bits, with z3
    #[arg(long, conflicts_with = "llc")]
    prove: bool,
    /// The seconds that z3 has for one sample
    #[arg(long, value_name = "SECONDS", default_value = "2", value_parser = super::verify::seconds, requires = "prove")]
    solver_time: Duration,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    jobs: Jobs,
}

pub fn run(arguments: Arguments) -> Outcome {
    let of_llc = arguments.llc.as_ref().map(|program| Llc::new(program, &TargetOptions::default()).nearest_release());
    let release = arguments.llvm.or(of_llc.transpose().map_err(Failure::usage)?);
    let mut survey = Survey::new(load_table(&arguments.target)?, release)?;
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
    let mut proofs = Vec::new();
    let examine =
        |opcode| (survey.examine(opcode), arguments.prove.then(|| survey.prove(opcode, arguments.solver_time)));
    let commit = |more: Outcome<(Evidence, Option<Proofs>)>| {
        progress.inc(1);
        more.map(|(more, proved)| {
            evidence.absorb(more);
            proofs.extend(proved.filter(|it| it.samples > 0));
        })
    };
    let finished = arguments.jobs.in_order(&opcodes, || (), |(), &opcode| catch_panic(|| Ok(examine(opcode))), commit);
    progress.finish_and_clear();
    finished?;

    let (samples, families) = (evidence.samples, survey.families.len());
    let refusals = std::mem::take(&mut evidence.refusals);
    let mut findings = survey.conclude(evidence);
    findings.retain(|finding| arguments.cpu.is_none() || finding.lint != crate::inspect::Lint::Shadowed);
    findings.extend(proofs.iter().filter_map(|it| it.findings.first().cloned()));
    if arguments.json {
        let mut object =
            json!({ "samples": samples, "families": families, "findings": findings, "refused": refusals.by_reason() });
        if arguments.prove {
            object["proofs"] = json!(proofs);
        }
        output::print_json(&object)?;
    } else {
        let text: String = findings.iter().map(render).chain(arguments.prove.then(|| tally(&proofs))).collect();
        let refused: String = refusals.by_reason().iter().map(|it| format!("{DIM}refused: {it}{DIM:#}\n")).collect();
        output::print(&format!(
            "{refused}{text}{} findings in {samples} samples on {families} families of CPUs\n",
            findings.len()
        ))?;
    }
    if findings.is_empty() { Ok(()) } else { Err(Failure::finding()) }
}

/// The opcodes that have samples without a proof, and the share of all that have one.
fn tally(proofs: &[Proofs]) -> String {
    let open = |it: &Proofs| {
        Some(format!("{}: {} of {} proved; not {}\n", it.opcode, it.proved, it.samples, it.first_open.as_ref()?))
    };
    let (proved, samples) =
        proofs.iter().fold((0, 0), |(proved, samples), it| (proved + it.proved, samples + it.samples));
    let percent = (1000 * proved / samples.max(1)) as f64 / 10.0;
    proofs.iter().filter_map(open).collect::<String>()
        + &format!("{proved} of {samples} integer samples proved ({percent}%)\n")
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
