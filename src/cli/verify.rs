//! `gisel verify`: check that legalized functions refine their inputs.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::PathBuf;
use std::time::Duration;

use indicatif::ProgressBar;
use serde_json::json;

use super::failure::{Failure, Outcome, catch_panic};
use super::input::{Input, Source};
use super::output::{self, BAD, GOOD, NOTE};
use super::parallel::Jobs;
use super::peer::{Peer, Results};
use super::report::{Accused, shell_word};
use super::target::TargetArguments;
use crate::inspect::llc::{Complaint, Llc};
use crate::legalize::Legalizer;
use crate::mir::Document;
use crate::rules::TargetOptions;
use crate::semantics::{self, Conventions, Counterexample, Effort, Verdict};

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  gisel verify in.mir --cpu gfx900\n  gisel verify in.mir --against llc-output.mir")]
pub struct Arguments {
    /// MIR files, or folders of them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Check the functions of this file instead of our own results
    #[arg(long, value_name = "LEGALIZED")]
    against: Option<PathBuf>,
    /// Check the results of this llc instead of our own, under every RUN line
    #[arg(long, value_name = "PROGRAM", conflicts_with_all = ["against", "split_phis"])]
    llc: Option<PathBuf>,
    /// Only this function
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// Under every RUN line of each file, not only the first
    #[arg(long, conflicts_with = "against")]
    all_runs: bool,
    /// Check the result of --split-phis
    #[arg(long, conflicts_with = "against")]
    split_phis: bool,
    /// The most inputs to make up for one function
    #[arg(long, value_name = "N", default_value_t = Effort::default().trials)]
    trials: u64,
    /// The seconds that z3 has for one function; 0 only tests
    #[arg(long, value_name = "SECONDS", default_value = "2", value_parser = seconds)]
    solver_time: Duration,
    /// Exit with 1 if a function gets a lesser verdict
    #[arg(long, value_name = "VERDICT")]
    need: Option<Need>,
    /// Leave out the functions that are proved or tested
    #[arg(long, short)]
    quiet: bool,
    /// Print one JSON object for each function
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    jobs: Jobs,
    #[command(flatten)]
    target: TargetArguments,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Need {
    Proved,
    Tested,
}

pub(super) fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| (0.0..1e6).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("expected a number of seconds")
}

const VERDICTS: [&str; 5] = ["proved", "tested", "refuted", "unknown", "skipped"];

/// The verdict on one function.
#[derive(Default)]
struct Report {
    verdict: &'static str,
    detail: String,
    /// For a refutation: labelled lines.
    evidence: Vec<(&'static str, String)>,
}

pub fn run(arguments: Arguments) -> Outcome {
    let (request, sources) = (arguments.target.load()?, Source::read_all(&arguments.paths)?);
    let against = arguments.against.as_deref().map(Source::read).transpose()?;
    if against.is_some() && sources.len() != 1 {
        return Err(Failure::usage("--against goes with one input file"));
    }
    let (mut inputs, mut outcome, all_runs) = (Vec::new(), Ok(()), arguments.all_runs || arguments.llc.is_some());
    for source in &sources {
        inputs.extend(if all_runs { source.open_each_run(&request)? } else { vec![source.open(&request)?] });
    }
    let results = arguments.results_of_llc(&inputs, &mut outcome)?;
    let mut work = Vec::new();
    let mut others = Vec::new();
    for (input, results) in inputs.iter().zip(&results) {
        let of_llc = results.as_ref().map(|it| it.source.open_under(&request, input.run_line.clone()));
        others.push(of_llc.or_else(|| against.as_ref().map(|source| source.open(&request))).transpose()?);
    }
    for (index, input) in
        inputs.iter().enumerate().filter(|&(index, _)| arguments.llc.is_none() || results[index].is_some())
    {
        let name = arguments.function.as_deref();
        let documents = if inputs.len() == 1 { input.select(name)? } else { input.select(name).unwrap_or_default() };
        work.extend(documents.into_iter().map(|document| (index, document)));
    }

    if work.is_empty() {
        outcome?;
        let wanted = arguments.function.as_ref().map_or(String::new(), |name| format!(" called `{name}`"));
        return Err(Failure::usage(format!("there is no function{wanted} to verify")));
    }

    let (progress, mut counts) = (ProgressBar::new(work.len() as u64), BTreeMap::new());
    let check = |legalizer: &mut Legalizer, &(index, document): &(usize, &Document<'_>)| {
        let input = &inputs[index];
        let report = match results[index].as_ref().and_then(|it| it.complaints.get(&*document.name())) {
            Some(Complaint::Refused(why)) => {
                Ok(Report { verdict: "skipped", detail: why.clone(), ..Report::default() })
            }
            Some(complaint) => {
                let title = format!("in `{}` on {}: {complaint}", document.name(), input.targets.label());
                Err(input.at_line(document, document.line, title))
            }
            None => catch_panic(|| arguments.check(legalizer, input, document, others[index].as_ref())),
        };
        report.map(|report| (report.verdict, arguments.render(input, document, &report, inputs.len() > 1)))
    };
    let commit = |done: Outcome<(&'static str, String)>| {
        progress.inc(1);
        match done {
            Ok((verdict, text)) => {
                *counts.entry(verdict).or_insert(0) += 1;
                progress.suspend(|| output::print(&text))
            }
            Err(failure) if failure.is_local() => {
                failure.add_to(&mut outcome);
                Ok(())
            }
            Err(failure) => Err(failure),
        }
    };
    let finished = arguments.jobs.in_order(&work, Legalizer::new, check, commit);
    progress.finish_and_clear();
    finished?;
    if !arguments.json {
        let counted = VERDICTS.map(|verdict| format!("{} {verdict}", counts.get(verdict).unwrap_or(&0)));
        output::print(&(counted.join(", ") + "\n"))?;
    }
    if counts.keys().any(|&verdict| !arguments.accepts(verdict)) {
        return outcome.and(Err(Failure::finding()));
    }
    let has_checked = counts.keys().any(|&verdict| verdict != "skipped");
    outcome.and(if has_checked {
        Ok(())
    } else {
        Err(Failure::refused("every function was skipped, so nothing is verified"))
    })
}

impl Arguments {
    fn accepts(&self, verdict: &str) -> bool {
        match self.need {
            Some(Need::Proved) => verdict == "proved",
            Some(Need::Tested) => matches!(verdict, "proved" | "tested"),
            None => verdict != "refuted",
        }
    }

    /// For each input, what `--llc` makes of it. Where it rejects the flags, that is added to the `outcome`.
    fn results_of_llc(&self, inputs: &[Input<'_>], outcome: &mut Outcome) -> Outcome<Vec<Option<Results>>> {
        let Some(program) = &self.llc else { return Ok(inputs.iter().map(|_| None).collect()) };
        Llc::new(program, &TargetOptions::default()).release().map_err(Failure::usage)?;
        let mut all = Vec::new();
        self.jobs.in_order(
            inputs,
            || (),
            |(), input| Results::of(input, program),
            |results| {
                all.push(results.map_err(|failure| failure.add_to(outcome)).ok());
                Ok(())
            },
        )?;
        Ok(all)
    }

    fn effort(&self) -> Effort {
        Effort { trials: self.trials, solver_time: self.solver_time }
    }

    fn check(
        &self,
        legalizer: &mut Legalizer,
        input: &Input<'_>,
        document: &Document<'_>,
        against: Option<&Input<'_>>,
    ) -> Outcome<Report> {
        let skipped = |detail: String| Ok(Report { verdict: "skipped", detail, ..Report::default() });
        let name = document.name();
        let missing = || Failure::refused(format!("the other file has no function `{name}`"));
        let given =
            against.map(|other| other.named(&name).map(|found| (other, found)).ok_or_else(missing)).transpose()?;
        if document.has_failed() || given.is_some_and(|(_, other)| other.has_failed()) {
            return skipped("it is marked failedISel".into());
        }

        if let (Some((other, other_document)), Err(_)) = (given, input.targets.table()) {
            let dialect = input.targets.plain_dialect();
            let (old, new) = (input.parse(document, &dialect)?, other.parse(other_document, &dialect)?);
            let modules = Some([&input.file.module, &other.file.module]);
            let conventions = Conventions { modules, ..Conventions::plain(&dialect) };
            return Ok(self.report(input, &name, semantics::verify(&old, &new, conventions, self.effort())));
        }
        let subject = input.read(document)?;
        let setup = input.setup(&subject);
        let mut output = match given {
            Some((other, other_document)) => other.parse(other_document, &*subject.subtarget)?,
            None => match setup.legalized(legalizer, &subject.function) {
                Ok(output) => output,
                Err(refusal) => return skipped(refusal.message),
            },
        };
        if self.split_phis {
            legalizer.split_phis(&mut output, &input.file.module, &subject.subtarget);
        }
        let verdict = match given {
            Some((other, _)) => {
                setup.verify_against(legalizer, &subject.function, &output, Some(&other.file.module), self.effort())
            }
            None => setup.verify(legalizer, &subject.function, &output, self.effort()),
        };
        let mut report = self.report(input, &name, verdict);
        if report.verdict == "refuted" && given.is_none() && !self.split_phis && output.validate().is_ok() {
            match setup.culprit(legalizer, &subject.function, self.effort()) {
                Some(culprit) => {
                    let label = |index| if index + 1 == culprit.steps.len() { "at fault" } else { "after" };
                    report.evidence.push(("from", format!("{}:{}", input.source.name, culprit.line)));
                    report
                        .evidence
                        .extend(culprit.steps.iter().enumerate().map(|(index, step)| (label(index), step.to_string())));
                }
                None => {
                    report.evidence.push(("at fault", "the folding of casts and constants, before any rule".into()))
                }
            }
        }
        Ok(report)
    }

    fn report(&self, input: &Input<'_>, name: &str, verdict: Verdict) -> Report {
        let (verdict, detail, evidence) = match verdict {
            Verdict::Proved => ("proved", String::new(), Vec::new()),
            Verdict::Tested { inputs, obstacle } => {
                ("tested", format!("on {inputs} inputs; not proved: {obstacle}"), Vec::new())
            }
            Verdict::Unknown(reason) => ("unknown", reason, Vec::new()),
            Verdict::Refuted(counterexample) => {
                ("refuted", counterexample.to_string(), self.evidence(input, name, &counterexample))
            }
        };
        Report { verdict, detail, evidence }
    }

    fn evidence(&self, input: &Input<'_>, name: &str, counterexample: &Counterexample) -> Vec<(&'static str, String)> {
        let settings: Vec<String> = counterexample.inputs.settings().iter().map(ToString::to_string).collect();
        let options = input.targets.options();
        let mut flags = vec![("function", name)];
        flags.extend(self.target.target.as_deref().map(|target| ("target", target)));
        flags.extend([("triple", &*options.triple), ("cpu", &options.cpu), ("features", &options.features)]);
        flags.extend(settings.iter().map(|setting| ("set", setting.as_str())));
        let flags = flags.iter().filter(|(_, value)| !value.is_empty());
        let flags: String = flags.map(|(flag, value)| format!(" --{flag} {}", shell_word(value))).collect();
        let own = shell_word(&input.source.name);
        let other =
            self.against.as_ref().map_or(format!("{own} --legalize"), |path| shell_word(&path.to_string_lossy()));
        let piped = self.llc.as_deref().map(|program| {
            let Peer { options, flags } = Peer::of(input, options);
            let flags = Accused { program: Some(program), table: None, options: &options, flags }.flags();
            format!("{} {flags}-run-pass=legalizer {own} -o - | gisel run -", shell_word(&program.to_string_lossy()))
        });
        vec![
            ("inputs", settings.join(" ")),
            ("before", format!("gisel run {own}{flags}")),
            ("result", format!("{}{flags}", piped.unwrap_or(format!("gisel run {other}")))),
        ]
    }

    fn render(&self, input: &Input<'_>, document: &Document<'_>, report: &Report, names_file: bool) -> String {
        let Report { verdict, detail, evidence } = report;
        let (name, file, configuration) = (document.name(), &input.source.name, input.targets.label());
        if self.quiet && matches!(*verdict, "proved" | "tested") && self.accepts(verdict) {
            return String::new();
        }
        if self.json {
            let object = json!({
                "file": file, "configuration": configuration, "function": name,
                "verdict": verdict, "detail": detail, "evidence": evidence,
            });
            return format!("{object}\n");
        }
        let style = match *verdict {
            "proved" | "tested" => GOOD,
            "refuted" => BAD,
            _ => NOTE,
        };
        let place = if names_file { format!(" ({file}, {configuration})") } else { String::new() };
        let mut text =
            format!("{style}{verdict:<8}{style:#}{name}{place}{}{detail}\n", if detail.is_empty() { "" } else { ": " });
        evidence.iter().for_each(|(label, line)| _ = writeln!(text, "  {label:<9}{line}"));
        text
    }
}
