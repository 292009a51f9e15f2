//! `gisel legalize`: read, legalize and print each function, in parallel and in order.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use super::failure::{Failure, MAX_MESSAGES, Outcome, catch_panic};
use super::heap;
use super::input::{Input, Source};
use super::output::Output;
use super::parallel::Jobs;
use super::settings::{OnFailure, Settings};
use super::target::{Request, TargetArguments};
use crate::legalize::Legalizer;
use crate::mir::{Document, Function};

/// How much text one thread takes at a time. A smaller file is not worth a second thread.
const BATCH_BYTES: usize = 96 << 10;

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

/// The text of some functions, and what went wrong with them.
type Printed = (String, Vec<Failure>);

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
        written.and_then(|output| self.timed(Phase::Print, || output.finish()))
    }

    fn write(&self, source: &Source, output: &Path) -> Outcome<Output> {
        let input = self.timed(Phase::Parse, || source.open(self.request))?;
        let mut bytes = 0;
        let batches = input.file.documents.split_inclusive(|document| {
            bytes = if bytes >= BATCH_BYTES { 0 } else { bytes } + document.text.len();
            bytes >= BATCH_BYTES
        });
        let pieces: Vec<Piece<'_>> = [Piece::Preamble].into_iter().chain(batches.map(Piece::Functions)).collect();
        let jobs = if pieces.len() > 2 { self.settings.jobs } else { Jobs::ONE };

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
        let commit = |printed: Option<Printed>| {
            let Some((text, failures)) = printed else {
                return self.timed(Phase::Print, || input.file.preamble().try_for_each(|text| output.write(&text)));
            };
            for failure in failures {
                match self.settings.on_failure {
                    _ if !failure.is_local() => return Err(failure),
                    OnFailure::Abort => failure.add_to(&mut outcome),
                    OnFailure::Warn => failure.warn(),
                    OnFailure::Mark => {}
                }
            }
            match &outcome {
                Ok(()) => self.timed(Phase::Print, || output.write(&text)).map(|()| written_texts().push(text)),
                Err(failure) if failure.messages.len() > MAX_MESSAGES => Err(failure.clone()),
                Err(_) => Ok(()),
            }
        };
        let new_worker = || {
            heap::prepare_for(source.text.len());
            Worker::default()
        };
        jobs.in_order(&pieces, new_worker, work, commit)?;
        outcome.map(|()| output)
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
                document.print_as_failed(&mut text);
                failures.push(failure);
            }
        }
        (text, failures)
    }

    fn function(&self, input: &Input<'_>, worker: &mut Worker, document: &Document<'_>, out: &mut String) -> Outcome {
        if document.has_failed() {
            document.print(out);
            return Ok(());
        }
        let (legalizer, spare) = (&mut worker.legalizer, worker.spare.take().unwrap_or_else(|| Function::new("")));
        let function = if self.settings.skips_legalizing && input.targets.table().is_err() {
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
        self.timed(Phase::Print, || function.print(out));
        worker.spare = Some(function);
        Ok(())
    }
}
