//! `gisel legalize`: read, legalize and print each function, in parallel and in order.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use same_file::is_same_file;

use super::destination::Worth;
use super::failure::{Failure, MAX_MESSAGES, Outcome, catch_panic};
use super::heap;
use super::input::{Input, Source, Subject};
use super::output::Output;
use super::parallel::Jobs;
use super::settings::{OnFailure, Settings};
use super::target::{Request, TargetArguments};
use crate::legalize::Legalizer;
use crate::mir::{Document, Function, LlcStyle};

/// How much text one thread takes at a time.
const BATCH_BYTES: usize = 48 << 10;

/// Fewer batches are not worth a second thread.
const MIN_SHARED_BATCHES: usize = 3;

/// After a larger function, the legalizer's buffers make room for its text.
const MAX_KEPT_INSTRUCTIONS: usize = 1 << 18;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  gisel legalize in.mir --target amdgpu --cpu gfx900 -o out.mir")]
pub struct Arguments {
    /// MIR files; - is the standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The output file, or for several inputs a folder
    #[arg(short, long, value_name = "OUT", default_value = "-")]
    output: PathBuf,
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    target: TargetArguments,
}

pub fn run(arguments: Arguments) -> Outcome {
    let Arguments { files, output, settings, target } = arguments;
    legalize_files(&files, &output, target.load()?, settings)
}

pub fn legalize_files(files: &[PathBuf], output: &Path, request: Request, settings: Settings) -> Outcome {
    // The program ends after this, and taking its tables apart would be a tenth of a small run.
    let request = &*std::mem::ManuallyDrop::new(request);
    let clock = settings.time.then(Clock::default);
    let run = Run { request, settings, clock: clock.as_ref() };
    let mut outcome = Ok(());
    if files.len() == 1 || output == Path::new("-") {
        files.iter().filter_map(|file| run.file(file, output).err()).for_each(|failure| failure.add_to(&mut outcome));
    } else {
        let pairs = paths_in_folder(files, output)?;
        let run = Run { settings: Settings { jobs: Jobs::ONE, ..settings }, ..run };
        let work = |(): &mut (), (file, output): &(&Path, PathBuf)| run.file(file, output);
        let commit = |done: Outcome| {
            done.unwrap_or_else(|failure| failure.add_to(&mut outcome));
            Ok(())
        };
        settings.jobs.in_order(&pairs, || (), work, commit)?;
    }
    clock.iter().for_each(Clock::report);
    outcome
}

/// Each input, with the file of its name in `folder`.
fn paths_in_folder<'a>(files: &'a [PathBuf], folder: &Path) -> Outcome<Vec<(&'a Path, PathBuf)>> {
    let mut names = hashbrown::HashSet::new();
    let pair = |file: &'a PathBuf| match file.file_name().filter(|&name| names.insert(name)) {
        Some(name) => Ok((file.as_path(), folder.join(name))),
        None => Err(Failure::usage(format!("{} needs a name that no other input has", file.display()))),
    };
    let pairs = files.iter().map(pair).collect::<Outcome<_>>()?;
    std::fs::create_dir_all(folder).map_err(|error| Failure::io("make the folder", folder.display(), error))?;
    Ok(pairs)
}

#[derive(Clone, Copy)]
enum Phase {
    Parse,
    Legalize,
    Print,
}

/// The nanoseconds spent on each phase.
#[derive(Default)]
struct Clock([AtomicU64; 3]);

impl Clock {
    fn report(&self) {
        for (name, nanoseconds) in ["parse", "legalize", "print"].iter().zip(&self.0) {
            _ = writeln!(std::io::stderr(), "{name:<8} {:.6}", nanoseconds.load(Ordering::Relaxed) as f64 / 1e9);
        }
    }
}

#[derive(Clone, Copy)]
struct Run<'a> {
    request: &'a Request,
    settings: Settings,
    clock: Option<&'a Clock>,
}

/// A piece of the output.
enum Piece<'a> {
    Preamble,
    Functions(&'a [Document<'a>]),
}

/// What one thread keeps from function to function. Fresh memory is dear: the system hands it over page by page.
#[derive(Default)]
struct Worker {
    legalizer: Legalizer,
    spare: Option<Function>,
}

/// The text of some functions, and what went wrong with them. A failure may come with a remark to take its place.
type Printed = (String, Vec<(Failure, Option<String>)>);

/// A function or module without its lines of comments, among which a check line would match itself.
fn without_comments(text: &str, is_module: bool) -> String {
    let starts: &[char] = if is_module { &[';'] } else { &[';', '#'] };
    text.split_inclusive('\n').filter(|line| !line.trim_start().starts_with(starts)).collect()
}

impl Run<'_> {
    fn timed<T>(&self, phase: Phase, work: impl FnOnce() -> T) -> T {
        let Some(Clock(totals)) = self.clock else { return work() };
        let start = Instant::now();
        let result = work();
        totals[phase as usize].fetch_add(start.elapsed().as_nanos() as u64, Ordering::Relaxed);
        result
    }

    fn file(&self, path: &Path, output: &Path) -> Outcome {
        let source = self.timed(Phase::Parse, || Source::map(path))?;
        heap::prepare_for(source.text.len());
        let written = self.write(&source, output);
        // A change of the input is the cause of whatever else has gone wrong.
        source.check_unchanged()?;
        let may_be_input = || !output.is_file() || !path.is_file() || is_same_file(path, output).unwrap_or(true);
        let worth = if may_be_input() { Worth::Original } else { Worth::Derived };
        written.and_then(|output| self.timed(Phase::Print, || output.finish_as(worth)))
    }

    fn write(&self, source: &Source, output: &Path) -> Outcome<Output> {
        let input = self.timed(Phase::Parse, || source.open(self.request))?;
        let mut bytes = 0;
        let batches = input.file.documents.split_inclusive(|document| {
            bytes = if bytes >= BATCH_BYTES { 0 } else { bytes } + document.text.len();
            bytes >= BATCH_BYTES
        });
        let pieces: Vec<Piece<'_>> = [Piece::Preamble].into_iter().chain(batches.map(Piece::Functions)).collect();
        let jobs = if pieces.len() > MIN_SHARED_BATCHES { self.settings.jobs } else { Jobs::ONE };

        let (mut output, mut outcome) = (Output::create(output)?, Ok(()));
        let written_texts = Mutex::new(Vec::new());
        let written_texts = || written_texts.lock().unwrap_or_else(PoisonError::into_inner);
        let work = |worker: &mut Worker, piece: &Piece<'_>| match piece {
            Piece::Preamble => None,
            Piece::Functions(documents) => {
                let spare_text = written_texts().pop();
                Some(self.batch(&input, worker, documents, spare_text.unwrap_or_default()))
            }
        };
        let is_for_file_check = self.settings.style.is_some() && input.file.comments.contains("FileCheck");
        // Under `2>&1`, tests expect all remarks before the functions.
        let mut held_back = String::new();
        let mut write = |text: &str| match self.settings.makes_remarks {
            true => {
                held_back.push_str(text);
                Ok(())
            }
            false => self.timed(Phase::Print, || output.write(text)),
        };
        let commit = |printed: Option<Printed>| {
            let Some((text, failures)) = printed else {
                return match is_for_file_check {
                    true => input.file.printed_module().try_for_each(|text| write(&without_comments(&text, true))),
                    false => input.file.preamble().try_for_each(|text| write(&text)),
                };
            };
            for (failure, remark) in failures {
                match (self.settings.on_failure, remark) {
                    _ if !failure.is_local() => return Err(failure),
                    (OnFailure::Abort, _) => failure.add_to(&mut outcome),
                    (_, Some(remark)) => _ = writeln!(std::io::stderr(), "{remark}"),
                    (OnFailure::Warn, None) => failure.warn(),
                    (OnFailure::Mark, None) => {}
                }
            }
            match &outcome {
                Ok(()) if is_for_file_check => write(&without_comments(&text, false)),
                Ok(()) => write(&text).map(|()| written_texts().push(text)),
                Err(failure) if failure.messages.len() > MAX_MESSAGES => Err(failure.clone()),
                Err(_) => Ok(()),
            }
        };
        let new_worker = || {
            heap::prepare_for(source.text.len());
            Worker::default()
        };
        jobs.in_order(&pieces, new_worker, work, commit)?;
        outcome.and_then(|()| output.write(&held_back)).map(|()| output)
    }

    fn batch(&self, input: &Input<'_>, worker: &mut Worker, documents: &[Document<'_>], mut text: String) -> Printed {
        let bytes = documents.iter().map(|document| document.text.len()).sum();
        text.clear();
        if text.capacity() < bytes {
            text = String::with_capacity(bytes.max(2 * BATCH_BYTES) * 3 / 2);
        }
        let mut failures = Vec::new();
        for document in documents {
            let start = text.len();
            if let Err(failure) = catch_panic(|| self.function(input, worker, document, &mut text)) {
                // A panic may have left both half done.
                *worker = Worker::default();
                text.truncate(start);
                let remark = self.mark(input, document, &failure, &mut text);
                failures.push((failure, remark));
            }
        }
        (text, failures)
    }

    /// Prints a function as failed, and gives the remark on it if one is wanted.
    fn mark(&self, input: &Input<'_>, document: &Document<'_>, failure: &Failure, out: &mut String) -> Option<String> {
        let style = self.settings.style.filter(|_| self.settings.on_failure != OnFailure::Abort);
        let Some((style, Ok(Subject { mut function, .. }))) =
            style.map(|it| (it, catch_panic(|| input.read(document))))
        else {
            document.print_as_failed(out);
            return None;
        };
        function.header.set("failedISel", "     true");
        style.print(&mut function, out);
        let line = failure.messages.first().filter(|_| self.settings.makes_remarks)?.place.as_ref()?.line;
        let inst = function.instructions().find(|&inst| function.insts[inst].line == line)?;
        let (inst, name) = (LlcStyle::quote(&function, inst), &function.name);
        Some(format!("remark: <unknown>:0:0: unable to legalize instruction: {inst} (in function: {name})"))
    }

    fn function(&self, input: &Input<'_>, worker: &mut Worker, document: &Document<'_>, out: &mut String) -> Outcome {
        if document.has_failed() {
            document.print(out);
            return Ok(());
        }
        let (legalizer, spare) = (&mut worker.legalizer, worker.spare.take().unwrap_or_else(|| Function::new("")));
        let mut function = if self.settings.skips_legalizing && input.targets.table().is_err() {
            self.timed(Phase::Parse, || input.parse(document, &input.targets.plain_dialect()))?
        } else {
            let mut subject = self.timed(Phase::Parse, || input.read_into(document, spare))?;
            if !self.settings.skips_legalizing {
                self.timed(Phase::Legalize, || input.legalize(legalizer, &mut subject))?;
                if self.settings.split_phis {
                    legalizer.split_phis(&mut subject.function, &input.file.module, &subject.subtarget);
                }
                if self.settings.verify_fixpoint {
                    input.verify_fixpoint(legalizer, &subject)?;
                }
            }
            subject.function
        };
        if function.insts.len() > MAX_KEPT_INSTRUCTIONS {
            *legalizer = Legalizer::new();
        }
        self.timed(Phase::Print, || match self.settings.style {
            Some(style) => style.print(&mut function, out),
            None => function.print(out),
        });
        worker.spare = Some(function);
        Ok(())
    }
}
