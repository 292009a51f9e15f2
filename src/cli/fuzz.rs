//! `gisel fuzz`: look for faults with random functions, and write a report of each.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use serde_json::json;

use super::failure::{Failure, Outcome, catch_panic};
use super::output::{self, BAD, DIM, NOTE, Output};
use super::parallel::Jobs;
use super::report::Accused;
use super::target::{Request, TargetArguments};
use crate::inspect::fuzz::{Campaign, Finding, Suspect};
use crate::inspect::llc::Llc;
use crate::inspect::{Case, Fault, families};
use crate::legalize::Legalizer;
use crate::mir::{MirFile, Opcode, Type};
use crate::rules::{Action, Query, Subtarget, TargetOptions};
use crate::semantics::Effort;

/// A batch has one subtarget and one run of `llc`. Those of a round learn nothing from each other.
const BATCH_FUNCTIONS: u64 = 32;
const ROUND_BATCHES: u64 = 16;
const DEFAULT_SECONDS: u64 = 100;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  gisel fuzz --target my-rules -o findings\n  gisel fuzz --target riscv --llc llc-22 -o findings"
)]
pub struct Arguments {
    /// Look for the faults of this llc's legalizer, instead of the table's
    #[arg(long, value_name = "PROGRAM")]
    llc: Option<PathBuf>,
    /// The folder for the reports
    #[arg(short, long, value_name = "FOLDER", default_value = "findings")]
    output: PathBuf,
    /// The same seed gives the same functions
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
    /// Stop after this many functions
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    functions: Option<u64>,
    /// Stop after this time [default: 100, unless --functions is given]
    #[arg(long, value_parser = clap::value_parser!(u64).range(1..))]
    seconds: Option<u64>,
    /// The inputs on which each result is tested
    #[arg(long, value_name = "N", default_value_t = 48, value_parser = clap::value_parser!(u64).range(1..))]
    trials: u64,
    /// Print one JSON object for each finding, and one for the totals
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    jobs: Jobs,
    #[command(flatten)]
    target: TargetArguments,
}

struct Search<'a> {
    arguments: &'a Arguments,
    campaign: Campaign,
    progress: ProgressBar,
    start: Instant,
    time: Option<Duration>,
    /// The file of each finding.
    paths: Vec<PathBuf>,
}

pub fn run(arguments: Arguments) -> Outcome {
    let mut request = arguments.target.load()?;
    if let Some(program) = &arguments.llc {
        let own = Llc::new(program, &TargetOptions::default()).nearest_release().map_err(Failure::usage)?;
        request.options.release.get_or_insert(own);
    }
    let machines = machines(&request)?;
    let effort = Effort { trials: arguments.trials, solver_time: Duration::ZERO };
    let campaign = Campaign::new(machines, arguments.llc.clone(), arguments.seed, effort);
    if !campaign.can_start().map_err(Failure::usage)? {
        return Err(Failure::usage("this llc translates no function for the target; check --triple and --cpu"));
    }
    let folder = &arguments.output;
    std::fs::create_dir_all(folder).map_err(|error| Failure::io("make the folder", folder.display(), error))?;

    let seconds = arguments.seconds.or(arguments.functions.is_none().then_some(DEFAULT_SECONDS));
    let style = ProgressStyle::with_template("{wide_bar} {msg}").unwrap_or_else(|_| ProgressStyle::default_bar());
    let progress = ProgressBar::new(arguments.functions.or(seconds).unwrap_or(0)).with_style(style);
    let (start, time) = (Instant::now(), seconds.map(Duration::from_secs));
    let mut search = Search { arguments: &arguments, campaign, progress, start, time, paths: Vec::new() };
    let searched = search.rounds();
    search.progress.finish_and_clear();
    searched.and_then(|()| search.summary())
}

/// The table's families of CPUs under what the command line settles. Each has one subtarget for each architecture.
fn machines(request: &Request) -> Outcome<Vec<Vec<Arc<Subtarget>>>> {
    let table = request.resolve(&MirFile::default(), None, "".as_ref())?.table()?.clone();
    let (given, mut seen, mut machines) = (&request.options, Vec::new(), Vec::new());
    for family in families(&table, given.release)? {
        let mut choices: Vec<Arc<Subtarget>> = Vec::new();
        for name in &family.names {
            let (triple, cpu) = name.split_once(' ').unwrap_or((&family.subtarget.options().triple, name));
            let or = |own: &String, other: &str| if own.is_empty() { other.to_owned() } else { own.clone() };
            let options =
                TargetOptions { triple: or(&given.triple, triple), cpu: or(&given.cpu, cpu), ..given.clone() };
            if choices.iter().all(|other| other.options().triple != options.triple) && !seen.contains(&options) {
                choices.push(Arc::new(Subtarget::new(table.clone(), &options)?));
                seen.push(options);
            }
        }
        machines.extend((!choices.is_empty()).then_some(choices));
    }
    // Nothing is to be found on a CPU that the table turns down as a whole.
    let adds = |subtarget: &Arc<Subtarget>| {
        !matches!(subtarget.decide(&Query::new(Opcode::G_ADD, &[Type::S32])).action, Action::Unsupported(Some(_)))
    };
    if machines.iter().flatten().any(adds) {
        machines.iter_mut().for_each(|choices| choices.retain(adds));
        machines.retain(|choices| !choices.is_empty());
    }
    Ok(machines)
}

impl Search<'_> {
    fn is_out_of_time(&self) -> bool {
        self.time.is_some_and(|time| self.start.elapsed() >= time)
    }

    fn rounds(&mut self) -> Outcome {
        let limit = self.arguments.functions.unwrap_or(u64::MAX);
        for first in (0..limit.div_ceil(BATCH_FUNCTIONS)).step_by(ROUND_BATCHES as usize) {
            let numbers = |turn: u64| turn * BATCH_FUNCTIONS..limit.min((turn + 1) * BATCH_FUNCTIONS);
            let turns = (first..first + ROUND_BATCHES).map(|turn| (turn, numbers(turn)));
            self.examine(&turns.filter(|(_, numbers)| !numbers.is_empty()).collect::<Vec<_>>())?;
            while let suspects = self.campaign.suspects(self.is_out_of_time())
                && !suspects.is_empty()
            {
                self.reduce(&suspects)?;
            }
            if self.is_out_of_time() {
                break;
            }
        }
        Ok(())
    }

    fn show_progress(&self, functions: u64) {
        let position = if self.arguments.functions.is_some() { functions } else { self.start.elapsed().as_secs() };
        self.progress.set_position(position);
        self.progress.set_message(format!("{functions} functions, {} findings", self.paths.len()));
    }

    fn examine(&mut self, turns: &[(u64, Range<u64>)]) -> Outcome {
        let work = |legalizer: &mut Legalizer, (turn, numbers): &(u64, Range<u64>)| {
            let mut batch = || self.campaign.batch(legalizer, *turn, numbers.clone()).map_err(Failure::refused);
            (numbers.end, (*turn == 0 || !self.is_out_of_time()).then(|| catch_panic(&mut batch)))
        };
        let mut batches = Vec::new();
        self.arguments.jobs.in_order(turns, Legalizer::new, work, |(functions, batch)| {
            self.show_progress(functions);
            batch.transpose().map(|batch| batches.extend(batch))
        })?;
        batches.into_iter().for_each(|batch| self.campaign.absorb(batch));
        Ok(())
    }

    fn reduce(&mut self, suspects: &[Suspect]) -> Outcome {
        let work =
            |legalizer: &mut Legalizer, it: &Suspect| catch_panic(|| it.reduce(legalizer).map_err(Failure::refused));
        let Search { arguments, campaign, progress, paths, .. } = self;
        arguments.jobs.in_order(suspects, Legalizer::new, work, |finding| {
            let Some(finding) = finding?.and_then(|finding| campaign.record(finding)) else { return Ok(()) };
            let path = arguments.write(finding, paths)?;
            let text = arguments.render(finding, &path.display().to_string());
            paths.push(path);
            progress.suspend(|| output::print(&text))
        })
    }

    fn summary(&self) -> Outcome {
        let (tally, rules, findings) = (self.campaign.tally(), self.campaign.rules_fired(), self.campaign.findings());
        let (sound, failed, unknown) = (tally.sound, tally.failed, tally.unknown.values().sum::<u64>());
        if self.arguments.json {
            let counts: serde_json::Map<_, _> = self
                .paths
                .iter()
                .zip(findings)
                .map(|(path, it)| (path.display().to_string(), it.count.into()))
                .collect();
            let totals = json!({ "sound": sound, "failed": failed, "unknown": tally.unknown, "rules": rules, "findings": counts });
            output::print_json(&totals)?;
        } else {
            let mut by_fault = BTreeMap::<Fault, usize>::new();
            findings.iter().for_each(|finding| *by_fault.entry(finding.symptom.fault).or_default() += 1);
            let kinds: Vec<String> = by_fault.iter().map(|(fault, count)| format!("{count} {fault}")).collect();
            let (all, kinds) =
                (sound + failed + unknown, if kinds.is_empty() { "none".into() } else { kinds.join(", ") });
            let functions =
                format!("{all} functions took {rules} rules: {sound} sound, {unknown} unknown, {failed} failed");
            output::print(&format!("{functions}\nFindings: {kinds}\n"))?;
        }
        if findings.is_empty() { Ok(()) } else { Err(Failure::finding()) }
    }
}

fn options(finding: &Finding) -> TargetOptions {
    finding.judge.subtarget.as_ref().map(|subtarget| subtarget.options().clone()).unwrap_or_default()
}

impl Arguments {
    /// Writes a report under a name that says what it is about. It replaces no other file.
    fn write(&self, finding: &Finding, written: &[PathBuf]) -> Outcome<PathBuf> {
        let opcodes =
            finding.opcodes.iter().take(3).map(|opcode| opcode.name().trim_start_matches("G_").to_lowercase());
        let stem = opcodes.fold(finding.symptom.fault.to_string(), |stem, opcode| format!("{stem}-{opcode}"));
        let accused = Accused {
            program: self.llc.as_deref(),
            table: self.target.target.as_deref(),
            options: &options(finding),
            flags: Vec::new(),
        };
        let body = finding.case.function.splitn(3, '\n').last().unwrap_or_default();
        let function = format!("---\nname:            {}\n{body}", stem.replace('-', "_"));
        let text = accused.report(&finding.judge, &Case { module: String::new(), function }, &finding.symptom);

        let names = [format!("{stem}.mir")].into_iter().chain((2..).map(|number| format!("{stem}-{number}.mir")));
        let is_free = |path: &PathBuf| {
            !written.contains(path) && (!path.exists() || std::fs::read(path).is_ok_and(|old| old == text.as_bytes()))
        };
        let path = names.map(|name| self.output.join(name)).find(is_free).unwrap_or_default();
        let mut output = Output::create(&path)?;
        output.write(&text)?;
        output.finish().map(|()| path)
    }

    fn render(&self, finding: &Finding, file: &str) -> String {
        let (TargetOptions { triple, cpu, .. }, fault) = (options(finding), finding.symptom.fault.to_string());
        let lines = &finding.symptom.lines;
        if self.json {
            let opcodes: Vec<&str> = finding.opcodes.iter().map(|opcode| opcode.name()).collect();
            let object = json!({ "file": file, "fault": fault, "triple": triple, "cpu": cpu, "opcodes": opcodes, "detail": lines });
            return format!("{object}\n");
        }
        let style = if finding.symptom.fault < Fault::Fixpoint { BAD } else { NOTE };
        let mut text = format!("{style}{fault:<9}{style:#}{file} {DIM}({}){DIM:#}\n", format!("{triple} {cpu}").trim());
        lines.iter().take(1).for_each(|line| _ = writeln!(text, "         {line}"));
        text
    }
}
