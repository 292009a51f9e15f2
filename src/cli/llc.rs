//! `gisel llc`: the flags of `llc`, which also give `RUN` lines their meaning.

use std::ffi::OsString;
use std::path::PathBuf;

use super::failure::{Failure, Outcome};
use super::legalize::{OnFailure, Settings, legalize_files};
use super::output;
use super::target::Request;
use crate::rules::{Table, TargetOptions};

const HELP: &str = "\
Legalize MIR under the flags of llc

Usage: gisel llc [FLAGS] -run-pass=legalizer [FILE] [-o OUT]

  -mtriple=T, -march=A, -mcpu=C, -mattr=+a,-b   The target. A function's \"target-cpu\" wins over -mcpu
  -run-pass=legalizer|none                      Legalize, or only read and print
  -global-isel-abort=0|1|2                      On failure: mark the function, stop, or mark it and warn
  -o OUT                                        The output file [default: -]
  --target=TARGET                               A built-in table, or a folder of rules
  --time, --jobs=N, --split-phis,               As for gisel legalize
  --verify-fixpoint

These change nothing: -O0 to -O3, -global-isel, -verify-machineinstrs, -simplify-mir, -x=mir.
Any other flag must be among the options of the target's table.
";

/// The flags whose value may be the next word.
const TAKE_A_VALUE: [&str; 11] =
    ["o", "x", "mtriple", "march", "mcpu", "mattr", "run-pass", "global-isel-abort", "jobs", "target", "target-abi"];

/// An `llc` command line.
#[derive(Default)]
pub struct Flags {
    pub options: TargetOptions,
    pub settings: Settings,
    pub table: Option<String>,
    architecture: String,
    has_pass: bool,
    input: Option<PathBuf>,
    output: Option<PathBuf>,
}

pub fn run(words: &[OsString]) -> Outcome {
    if words.iter().any(|word| ["-h", "-help", "--help"].iter().any(|flag| word == flag)) {
        return output::print(HELP);
    }
    if words.iter().any(|word| word == "-version" || word == "--version") {
        return output::print(concat!("gisel ", env!("CARGO_PKG_VERSION"), "\n"));
    }
    let flags = Flags::parse(words.iter().cloned())?;
    if !flags.has_pass {
        return Err(Failure::usage("give -run-pass=legalizer or -run-pass=none: gisel runs no other part of llc"));
    }
    let [input, output] = [&flags.input, &flags.output].map(|path| path.clone().unwrap_or_else(|| "-".into()));
    legalize_files(&[input], &output, flags.request()?, flags.settings)
}

/// What a `RUN` line says, as far as gisel understands it.
pub fn flags_of_run_line(line: &str) -> Flags {
    let (mut flags, mut words) = (Flags::default(), words_of_run_line(line));
    while let Some(word) = words.next() {
        _ = flags.take(word, &mut words);
    }
    flags.finish()
}

/// The words from after the program's name to the first pipe.
fn words_of_run_line(line: &str) -> impl Iterator<Item = OsString> {
    let words = line.split_ascii_whitespace().take_while(|&word| word != "|").skip_while(|word| !word.starts_with('-'));
    words.filter(|word| !word.contains(['<', '>'])).map(|word| word.replace(['"', '\''], "").into())
}

impl Flags {
    fn parse(mut words: impl Iterator<Item = OsString>) -> Outcome<Flags> {
        let mut flags = Flags::default();
        while let Some(word) = words.next() {
            flags.take(word, &mut words)?;
        }
        Ok(flags.finish())
    }

    pub fn request(&self) -> Outcome<Request> {
        let table = self.table.as_deref().map(Table::load).transpose()?;
        Ok(Request { table, options: self.options.clone(), as_llc: true, ..Request::default() })
    }

    fn finish(mut self) -> Flags {
        if !self.architecture.is_empty() {
            let triple = &mut self.options.triple;
            triple.replace_range(..triple.find('-').unwrap_or(triple.len()), &self.architecture.replace('-', "_"));
        }
        self
    }

    fn take(&mut self, word: OsString, later: &mut impl Iterator<Item = OsString>) -> Outcome {
        let Some(flag) = word.to_str().filter(|word| word.len() > 1).and_then(|word| word.strip_prefix('-')) else {
            let earlier = self.input.replace(word.into());
            return earlier.map_or(Ok(()), |_| Err(Failure::usage("llc takes one input file")));
        };
        let flag = flag.strip_prefix('-').unwrap_or(flag);
        let (name, value) = match flag.split_once('=') {
            Some((name, value)) => (name, value.into()),
            None if TAKE_A_VALUE.contains(&flag) => {
                (flag, later.next().ok_or_else(|| Failure::usage(format!("-{flag} needs a value")))?)
            }
            None => (flag, OsString::from("true")),
        };
        let text = value.to_string_lossy().into_owned();
        let unsupported = |choices| Failure::usage(format!("-{name}={text} is not supported; give {choices}"));
        match (name, text.as_str()) {
            ("o", _) => self.output = Some(value.into()),
            ("mtriple", _) => self.options.triple = text,
            ("march", _) => self.architecture = text,
            ("mcpu", _) => self.options.cpu = text,
            ("mattr", _) if self.options.features.is_empty() => self.options.features = text,
            ("mattr", _) => self.options.features += &format!(",{text}"),
            ("target", _) => self.table = Some(text),
            ("run-pass", "legalizer" | "none") => {
                (self.has_pass, self.settings.skips_legalizing) = (true, text == "none")
            }
            ("run-pass", _) => return Err(unsupported("legalizer or none")),
            ("global-isel-abort", "0") => self.settings.on_failure = OnFailure::Mark,
            ("global-isel-abort", "1") => self.settings.on_failure = OnFailure::Abort,
            ("global-isel-abort", "2") => self.settings.on_failure = OnFailure::Warn,
            ("global-isel-abort", _) => return Err(unsupported("0, 1 or 2")),
            ("jobs", _) => self.settings.jobs.jobs = Some(text.parse().map_err(|_| unsupported("a number above 0"))?),
            ("split-phis", "true") => self.settings.split_phis = true,
            ("verify-fixpoint", "true") => self.settings.verify_fixpoint = true,
            ("time", "true") => self.settings.time = true,
            ("x", "mir") | ("O", "0" | "1" | "2" | "3") | ("O0" | "O1" | "O2" | "O3", "true") => {}
            ("global-isel" | "verify-machineinstrs" | "simplify-mir", _) => {}
            _ => self.options.options.push((name.to_owned(), text)),
        }
        Ok(())
    }
}
