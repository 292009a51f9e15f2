//! Asking a real `llc` about many functions at once.
//!
//! One function that makes `llc` crash or loop takes the whole run with it. So a failed run is repeated without the
//! function that its messages blame, or in halves if they blame none.

mod messages;
mod probe;
mod process;
mod translate;

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use hashbrown::HashMap;

use crate::mir::{MirFile, Release};
use crate::rules::TargetOptions;
pub use probe::{Baseline, Catalogue, Probe, Response, outline, read};
use process::{End, Transcript};
pub use translate::bodies;

/// How many functions go into one run. A crash costs a run on the others.
const BATCH: usize = 250;

/// A build of `llc`, with the flags that pick its subtarget.
#[derive(Clone, Debug)]
pub struct Llc {
    program: PathBuf,
    flags: Vec<String>,
    threads: usize,
}

/// What `llc` is to do with each function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// Parse and verify it, and print its MIR.
    Verify,
    /// Legalize it, and print its MIR.
    Legalize,
    /// Take it as legalized, and print its assembly.
    Finish,
}

/// Why `llc` gave nothing for a function.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Complaint {
    /// Its parser or verifier does not accept the function.
    #[error("{0}")]
    Invalid(String),
    /// A pass of GlobalISel gave up in good order.
    #[error("{0}")]
    Refused(String),
    /// It crashed, or stopped with an error.
    #[error("{0}")]
    Crashed(String),
    /// It looped until it was stopped, or until its memory ran out.
    #[error("llc does not come to an end")]
    Hung,
}

/// A function as a MIR document or as assembly, or why there is none.
pub type Reply = Result<String, Complaint>;

/// The program cannot be started, or fails whatever it is given.
#[derive(Clone, Debug, thiserror::Error)]
#[error("cannot run `{program}`: {cause}")]
pub struct LlcError {
    program: String,
    cause: String,
}

impl Stage {
    fn flags(self) -> &'static [&'static str] {
        match self {
            Stage::Verify => &["-run-pass=none", "-verify-machineinstrs", "-simplify-mir"],
            Stage::Legalize => &["-run-pass=legalizer", "-simplify-mir"],
            // Stack colouring crashes on MIR that has passed through a file.
            Stage::Finish => &["-start-after=legalizer", "-no-stack-coloring"],
        }
    }
}

impl Llc {
    /// The program, for a subtarget.
    pub fn new(program: impl AsRef<Path>, options: &TargetOptions) -> Llc {
        let named = [("mtriple", &options.triple), ("mcpu", &options.cpu), ("mattr", &options.features)];
        let named = named.into_iter().filter(|(_, value)| !value.is_empty());
        let others = options.options.iter().map(|(name, value)| (name.as_str(), value));
        let flag =
            |(name, value): (&str, &String)| format!("-{name}{}{value}", if value.is_empty() { "" } else { "=" });
        Llc { program: program.as_ref().to_owned(), flags: named.chain(others).map(flag).collect(), threads: 1 }
    }

    /// The same, with another flag such as `-O0`.
    pub fn with_flag(mut self, flag: &str) -> Llc {
        self.flags.push(flag.to_owned());
        self
    }

    /// The same, with more switches such as `+a,-b`.
    pub fn with_features(self, switches: &str) -> Llc {
        self.with_flag(&format!("-mattr={switches}"))
    }

    /// The same, with so many runs at a time in [`Llc::run_each`].
    pub fn with_threads(self, threads: usize) -> Llc {
        Llc { threads: threads.max(1), ..self }
    }

    /// The major number of its release.
    pub fn release(&self) -> Result<u32, LlcError> {
        let Transcript { output, .. } = self.call(&["--version"], String::new(), [Duration::from_secs(2); 2])?;
        let number = output.split_once("LLVM version ").and_then(|(_, rest)| rest.split('.').next()?.parse().ok());
        number.ok_or_else(|| self.error("its --version names no release of LLVM"))
    }

    /// The release whose MIR is nearest to its own.
    pub fn nearest_release(&self) -> Result<Release, LlcError> {
        Ok(if self.release()? >= Release::Llvm23.number().into() { Release::Llvm23 } else { Release::Llvm22 })
    }

    /// What it prints under these flags for one whole input: its output or else its complaint, and then its messages.
    pub fn ask(&self, flags: &[&str], input: &str) -> Result<(Reply, String), LlcError> {
        let transcript = self.call(flags, input.to_owned(), [Duration::from_secs(5); 2])?;
        let reply =
            if transcript.end == End::Success { Ok(transcript.output) } else { Err(messages::cause(&transcript)) };
        Ok((reply, transcript.errors))
    }

    /// A reply for each function of a file, in their order. A few hundred small functions are a good batch.
    pub fn run(&self, stage: Stage, file: &MirFile<'_>) -> Result<Vec<Reply>, LlcError> {
        self.run_first(stage, file, file.documents.len())
    }

    /// The same for only so many.
    pub fn run_first(&self, stage: Stage, file: &MirFile<'_>, count: usize) -> Result<Vec<Reply>, LlcError> {
        let names: Vec<String> = file.documents[..count].iter().map(|document| document.name().into_owned()).collect();
        let mut replies = vec![Err(Complaint::Hung); names.len()];
        let (mut pending, mut is_known_to_work) = (Vec::from([0..names.len(); 1]), false);
        let mut is_logged = false;
        while let Some(batch) = pending.pop() {
            if batch.is_empty() {
                continue;
            }
            let (transcript, first_lines) = self.attempt(stage, file, batch.clone(), is_logged)?;
            if transcript.end == End::Success {
                replies.splice(batch.clone(), sort_out(stage, &transcript, &names[batch]));
                is_known_to_work = true;
                continue;
            }
            // The log of passes shows that `llc` is alive, and names the function in which it stops being so. But it
            // doubles the time, so it waits for the first silence.
            if transcript.end == End::Hang && !std::mem::replace(&mut is_logged, true) {
                pending.push(batch);
                continue;
            }
            let blamed = messages::blamed(&transcript, &names[batch.clone()], &first_lines);
            if blamed.is_none() && !std::mem::replace(&mut is_known_to_work, true) {
                let (bare, _) = self.attempt(stage, file, 0..0, false)?;
                if bare.end != End::Success {
                    return Err(self.error(&messages::cause(&bare).to_string()));
                }
            }
            match blamed.or((batch.len() == 1).then_some(0)).map(|index| batch.start + index) {
                Some(index) => {
                    replies[index] = Err(messages::cause(&transcript));
                    pending.extend([batch.start..index, index + 1..batch.end]);
                }
                None => {
                    let middle = batch.start + batch.len() / 2;
                    pending.extend([batch.start..middle, middle..batch.end]);
                }
            }
        }
        Ok(replies)
    }

    /// A reply for each of any number of documents, which have different names and need no module.
    pub fn run_each(&self, stage: Stage, documents: &[&str]) -> Result<Vec<Reply>, LlcError> {
        let batches: Vec<&[&str]> = documents.chunks(BATCH).collect();
        let run = |batch: &[&str]| {
            let text = batch.concat();
            self.run(stage, &MirFile::split(&text).map_err(|error| self.error(&error.message))?)
        };
        let (taken, done) = (AtomicUsize::new(0), Vec::from_iter(batches.iter().map(|_| OnceLock::new())));
        let work = || {
            while let index = taken.fetch_add(1, Ordering::Relaxed)
                && index < batches.len()
            {
                done[index].get_or_init(|| run(batches[index]));
            }
        };
        std::thread::scope(|scope| {
            (1..self.threads.min(batches.len())).for_each(|_| _ = scope.spawn(work));
            work();
        });
        let replies: Result<Vec<_>, _> = done.into_iter().filter_map(OnceLock::into_inner).collect();
        Ok(replies?.into_iter().flatten().collect())
    }

    /// The document of a file's module as `llc` prints it. The metadata in its replies goes by the numbers there.
    pub fn printed_module(&self, file: &MirFile<'_>) -> Result<String, LlcError> {
        let own: String = file.printed_module().collect();
        if !own.contains('!') {
            return Ok(own);
        }
        let (Transcript { output, .. }, _) = self.attempt(Stage::Verify, file, 0..0, false)?;
        Ok(MirFile::split(&output).map_or(own, |printed| printed.printed_module().collect()))
    }

    /// One run on some functions of a file. Also gives the line on which each starts, and the line after the last.
    fn attempt(
        &self,
        stage: Stage,
        file: &MirFile<'_>,
        batch: Range<usize>,
        is_logged: bool,
    ) -> Result<(Transcript, Vec<usize>), LlcError> {
        let mut input: String = file.printed_module().collect();
        let mut first_lines = vec![input.lines().count() + 1];
        for document in &file.documents[batch.clone()] {
            let start = input.len();
            document.print(&mut input);
            first_lines.push(first_lines[first_lines.len() - 1] + input[start..].lines().count());
        }
        // `llc` crashes on a function of the module that has no machine function, so the others stay as empty ones.
        for document in file.documents[..batch.start].iter().chain(&file.documents[batch.end..]) {
            if file.module.function(&document.name()).is_some() {
                let name = document.name().replace('\'', "''");
                input +=
                    &format!("---\nname: '{name}'\nlegalized: true\ntracksRegLiveness: true\nbody: |\n  bb.0:\n...\n");
            }
        }
        let flags = ["-global-isel", "-global-isel-abort=2", "-pass-remarks-missed=gisel", "-x=mir", "-", "-o", "-"];
        let bytes_per_millisecond = if stage == Stage::Finish { 20 } else { 500 };
        let patience = |least, bytes: usize| Duration::from_millis(least + bytes as u64 / bytes_per_millisecond);
        // Between two lines of the log lies the work on one function.
        let longest = file.documents[batch].iter().map(|document| document.text.len()).max().unwrap_or(0);
        let (whole, each) = (patience(300, input.len()), patience(60, 20 * longest));
        let (log, patiences): (&[&str], _) =
            if is_logged { (&["-debug-pass=Executions"], [whole, each]) } else { (&[], [whole; 2]) };
        Ok((self.call(&[stage.flags(), log, &flags].concat(), input, patiences)?, first_lines))
    }

    fn call(&self, flags: &[&str], input: String, patiences: [Duration; 2]) -> Result<Transcript, LlcError> {
        let mut command = Command::new(&self.program);
        command.args(&self.flags).args(flags);
        // Naming the frames of a crash takes seconds.
        command.env("LLVM_DISABLE_SYMBOLIZATION", "1").env("LLVM_DISABLE_CRASH_REPORT", "1");
        process::run(command, input, patiences).map_err(|error| self.error(&error.to_string()))
    }

    pub(super) fn error(&self, cause: &str) -> LlcError {
        LlcError { program: self.program.display().to_string(), cause: cause.to_owned() }
    }
}

/// The replies in a run that came to its end.
fn sort_out(stage: Stage, transcript: &Transcript, names: &[String]) -> Vec<Reply> {
    let mut replies: HashMap<String, Reply> = HashMap::new();
    if stage == Stage::Finish {
        for text in transcript.output.split("-- Begin function ").skip(1) {
            let (name, text) = text.split_once('\n').unwrap_or_default();
            let code = text.lines().take_while(|line| !line.contains("-- End function") && !line.contains("func_end"));
            replies.insert(name.trim().to_owned(), Ok(code.flat_map(|line| [line, "\n"]).collect()));
        }
    } else {
        for document in MirFile::split(&transcript.output).map(|file| file.documents).unwrap_or_default() {
            let mut text = String::new();
            document.print(&mut text);
            let reply = if document.has_failed() { Err(Complaint::Refused("llc gives up".into())) } else { Ok(text) };
            replies.insert(document.name().into_owned(), reply);
        }
    }
    replies.extend(messages::refusals(&transcript.errors).map(|(name, why)| (name.to_owned(), Err(why))));
    let missing = || Err(Complaint::Refused("llc prints nothing for it".into()));
    names.iter().map(|name| replies.remove(name).unwrap_or_else(missing)).collect()
}

/// The machine instructions of some assembly, without its labels, directives and comments.
pub fn machine_instructions(assembly: &str) -> impl Iterator<Item = &str> {
    assembly.lines().filter_map(|line| line.strip_prefix('\t')).filter(|line| line.starts_with(char::is_alphabetic))
}
