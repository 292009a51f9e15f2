//! `gisel reduce`: shrink a function for as long as it fails in the same way.

use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use indicatif::ProgressBar;

use super::failure::{Failure, Outcome};
use super::input::{Input, Source};
use super::output::Output;
use super::peer::Peer;
use super::report::{Accused, heading};
use super::target::TargetArguments;
use crate::inspect::llc::{Complaint, Stage};
use crate::inspect::{Case, Fault, Judge, Ports, Reducer, Ruling, Symptom};
use crate::legalize::Legalizer;
use crate::mir::{Document, Function};
use crate::rules::{Subtarget, TargetOptions};
use crate::semantics::Effort;

/// Every edit is judged, and most wrong results show at once. Only if none does is the full effort taken.
const QUICK: Effort = Effort { trials: 300, solver_time: Duration::ZERO };

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  gisel reduce refused.mir -o small.mir\n  gisel reduce crash.mir --llc llc-22 -o small.mir"
)]
pub struct Arguments {
    /// A MIR file; - is the standard input
    file: PathBuf,
    /// Keep a failure of this llc's legalizer, instead of ours
    #[arg(long, value_name = "PROGRAM")]
    llc: Option<PathBuf>,
    /// The output file
    #[arg(short, long, value_name = "OUT", default_value = "-")]
    output: PathBuf,
    /// This function [default: the first that fails]
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    #[command(flatten)]
    target: TargetArguments,
}

/// A function that fails, and all that is needed to make it fail without its file.
struct Failing<'a> {
    input: &'a Input<'a>,
    function: Function,
    /// The module may go, so what its attributes choose is said here.
    options: TargetOptions,
    judge: Judge,
    case: Case,
    symptom: Symptom,
}

pub fn run(arguments: Arguments) -> Outcome {
    let (request, source) = (arguments.target.load()?, Source::read(&arguments.file)?);
    let (inputs, legalizer) = (source.open_each_run(&request)?, &mut Legalizer::new());
    let mut failing = arguments.first_failing(legalizer, &inputs)?;
    let left = failing.shrink_function(legalizer)?;
    arguments.shrink_features(legalizer, &mut failing);

    let Failing { input, function, options, judge, case, mut symptom } = failing;
    if matches!(symptom.fault, Fault::Wrong | Fault::Poison) {
        symptom.lines.extend(judge.blame(legalizer, &case).iter().map(ToString::to_string));
    }
    let table = arguments.target.target.clone().or_else(|| input.flags().table_in(source.folder()));
    let Peer { options, flags } =
        if arguments.llc.is_some() { Peer::of(input, &options) } else { Peer { options, flags: Vec::new() } };
    let accused = Accused { program: arguments.llc.as_deref(), table: table.as_deref(), options: &options, flags };
    let mut output = Output::create(&arguments.output)?;
    output.write(&accused.report(&judge, &case, &symptom))?;
    output.finish()?;
    let (name, heading, before) = (&function.name, heading(symptom.fault), function.instructions().count());
    _ = writeln!(std::io::stderr(), "{heading}: `{name}` went from {before} instructions to {left}");
    Ok(())
}

impl Failing<'_> {
    /// Gives the number of instructions that are left.
    fn shrink_function(&mut self, legalizer: &mut Legalizer) -> Outcome<usize> {
        let judge = &self.judge;
        let word_bits = judge.subtarget.as_ref().map_or(judge.plain.pointer_bits, |it| it.settings().register_bits);
        let asked =
            judge.llc.as_ref().map_or(Ok(None), |llc| Ports::of_llc(llc, word_bits)).map_err(Failure::refused)?;
        let ports = asked.unwrap_or_else(|| Ports::of(&self.function, word_bits));
        let before = self.function.instructions().count();
        let (progress, mut left) = (ProgressBar::new(before as u64), before);
        let reduced =
            Reducer { judge, ports: &ports }.reduce(legalizer, self.case.clone(), self.symptom.clone(), |count| {
                left = count;
                progress.set_position(before.saturating_sub(count) as u64);
            });
        progress.finish_and_clear();
        (self.case, self.symptom) = reduced.map_err(Failure::refused)?;
        Ok(left)
    }
}

impl Arguments {
    /// A refusal by `llc` is common and comes last, lest it hide the wrong result for which the file was kept.
    fn first_failing<'i>(&self, legalizer: &mut Legalizer, inputs: &'i [Input<'i>]) -> Outcome<Failing<'i>> {
        let (suspects, mut lesser) = (self.suspects(inputs)?, None);
        for effort in [QUICK, Effort::default()] {
            for &(input, document) in &suspects {
                match self.examine(legalizer, input, document, effort)? {
                    Some(it) if self.llc.is_some() && it.symptom.fault >= Fault::Fixpoint => {
                        _ = lesser.get_or_insert(it)
                    }
                    Some(failing) => return Ok(failing),
                    None => {}
                }
            }
            if let Some(failing) = lesser {
                return Ok(failing);
            }
        }
        Err(Failure::usage(format!("nothing to reduce: no function of {} fails", inputs[0].source.name)))
    }

    /// The functions under each `RUN` line. One run of `llc` on the whole file shows those that stop it, which go first.
    fn suspects<'i>(&self, inputs: &'i [Input<'i>]) -> Outcome<Vec<(&'i Input<'i>, &'i Document<'i>)>> {
        let (mut stopping, mut others) = (Vec::new(), Vec::new());
        for input in inputs {
            let llc = self.llc.as_ref().filter(|_| self.function.is_none() && input.file.documents.len() > 1);
            let llc = llc.map(|program| Peer::of(input, input.targets.options()).llc(program));
            let replies =
                llc.map_or(Ok(Vec::new()), |llc| llc.run(Stage::Legalize, &input.file)).map_err(Failure::usage)?;
            for (index, document) in input.select(self.function.as_deref())?.into_iter().enumerate() {
                let stops = matches!(replies.get(index), Some(Err(Complaint::Crashed(_) | Complaint::Hung)));
                if stops { &mut stopping } else { &mut others }
                    .extend((!document.has_failed()).then_some((input, document)));
            }
        }
        Ok([stopping, others].concat())
    }

    fn judge(
        &self,
        input: &Input<'_>,
        subtarget: Option<Arc<Subtarget>>,
        options: &TargetOptions,
        effort: Effort,
    ) -> Judge {
        let llc = self.llc.as_ref().map(|program| Peer::of(input, options).llc(program));
        let splits_phis = llc.is_none() && input.targets.settings.split_phis;
        Judge { subtarget, plain: input.targets.plain_dialect(), llc, splits_phis, effort }
    }

    fn examine<'i>(
        &self,
        legalizer: &mut Legalizer,
        input: &'i Input<'i>,
        document: &Document<'_>,
        effort: Effort,
    ) -> Outcome<Option<Failing<'i>>> {
        let (function, subtarget) = match input.targets.table() {
            Err(_) if self.llc.is_some() => (input.parse(document, &input.targets.plain_dialect())?, None),
            _ => input.read(document).map(|subject| (subject.function, Some(subject.subtarget)))?,
        };
        let options = subtarget.as_ref().map_or(input.targets.options(), |it| it.options()).clone();
        let judge = self.judge(input, subtarget, &options, effort);
        let case = Case::alone(&input.file.printed_module().collect::<String>(), &function);
        match judge.examine_one(legalizer, &case, None).map_err(Failure::usage)? {
            Ruling::Fails(symptom) => Ok(Some(Failing { input, function, options, judge, case, symptom })),
            Ruling::Unreadable(reason) => {
                Err(input.at_line(document, document.line, format!("`{}` cannot be read: {reason}", function.name)))
            }
            _ => Ok(None),
        }
    }

    /// A compiler lists hundreds of features. Leaves out ever shorter runs of those that do not matter.
    fn shrink_features(&self, legalizer: &mut Legalizer, failing: &mut Failing<'_>) {
        let all = failing.options.features.clone();
        let mut kept: Vec<&str> = all.split(',').filter(|switch| !switch.is_empty()).collect();
        for width in std::iter::successors(Some(kept.len().max(1)), |&width| (width > 1).then(|| width.div_ceil(2))) {
            for start in (0..kept.len()).step_by(width).rev() {
                let rest = [&kept[..start], &kept[kept.len().min(start + width)..]].concat();
                let options = TargetOptions { features: rest.join(","), ..failing.options.clone() };
                let subtarget =
                    failing.judge.subtarget.as_ref().map(|old| Subtarget::new(old.table().clone(), &options));
                let Ok(subtarget) = subtarget.transpose() else { continue };
                let judge = self.judge(failing.input, subtarget.map(Arc::new), &options, failing.judge.effort);
                if let Ok(Some(symptom)) = judge.fails_like(legalizer, &failing.case, &failing.symptom) {
                    (kept, failing.options, failing.judge, failing.symptom) = (rest, options, judge, symptom);
                }
            }
        }
    }
}
