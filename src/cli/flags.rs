//! The flags of `llc`, from a command line or from a `RUN` line.

use std::ffi::{OsStr, OsString};
use std::iter::Peekable;
use std::path::{Path, PathBuf};

use regex_lite::Regex;

use super::failure::{Failure, Outcome};
use super::settings::{OnFailure, Settings};
use crate::mir::{LlcStyle, Release};
use crate::rules::TargetOptions;

/// The flags whose value may be the next word.
const TAKE_A_VALUE: &[&str] = &[
    "o",
    "x",
    "mtriple",
    "march",
    "mcpu",
    "mattr",
    "run-pass",
    "global-isel-abort",
    "jobs",
    "llvm",
    "target",
    "target-abi",
    "code-model",
    "relocation-model",
    "frame-pointer",
    "pass-remarks",
    "pass-remarks-analysis",
    "pass-remarks-missed",
];

/// The flags that concern only other passes, `llc`'s checks of itself, or how it goes about legalizing.
pub const CHANGE_NOTHING: &[&str] = &[
    "global-isel",
    "verify-machineinstrs",
    "disable-gisel-legality-check",
    "debugify-and-strip-all-safe",
    "enable-cse-in-legalizer",
    "enable-cse-in-irtranslator",
    "emit-call-site-info",
    "frame-pointer",
    "function-sections",
    "data-sections",
    "no-stack-coloring",
    "pass-remarks",
    "pass-remarks-analysis",
];

/// The name under which `llc`'s legalizer makes remarks.
const REMARKING_PASS: &str = "gisel-legalize";

/// An `llc` command line.
#[derive(Default)]
pub struct Flags {
    pub options: TargetOptions,
    pub settings: Settings,
    pub table: Option<String>,
    architecture: String,
    pub has_pass: bool,
    /// The flags that change what `llc`'s legalizer does, but not ours.
    pub only_for_llc: Vec<String>,
    pub input: Option<PathBuf>,
    pub output: Option<PathBuf>,
}

/// What a `RUN` line says, as far as gisel understands it.
pub fn flags_of_run_line(line: &str) -> Flags {
    // A redirection may be joined to a word.
    let unredirected = |word: String| OsString::from(word.split(['<', '>']).next().unwrap_or_default());
    let words = shlex::Shlex::new(before_pipe(line)).skip_while(|word| !word.starts_with('-'));
    let (mut flags, mut words) = (Flags::default(), words.map(unredirected).peekable());
    while let Some(word) = words.next() {
        _ = flags.take(word, &mut words);
    }
    flags.finish()
}

/// The release that a `RUN` line names, by `--llvm` or else by its program.
pub fn release_of_run_line(line: &str) -> Option<Outcome<Release>> {
    let of_program = || before_pipe(line).split_ascii_whitespace().find_map(Release::of_program);
    let release = line.contains("-llvm").then(|| flags_of_run_line(line).options.release).flatten();
    release.map(Ok).or_else(of_program).map(|release| release.map_err(Failure::usage))
}

/// Whether a `RUN` line is a way to legalize its file, unlike `rm %t` or `FileCheck %s < %t`.
pub fn is_configuration(line: &str) -> bool {
    let is_legalizer = |word: &str| {
        let name = word.rsplit('/').next().unwrap_or_default().trim_start_matches('%');
        name.starts_with("llc") || name.starts_with("gisel")
    };
    before_pipe(line).split_ascii_whitespace().any(is_legalizer) || {
        let Flags { options, table, has_pass, .. } = flags_of_run_line(line);
        has_pass || table.is_some() || [options.triple, options.cpu, options.features].iter().any(|it| !it.is_empty())
    }
}

/// Whether a shell could split a `RUN` line's first command into words.
pub fn has_closed_quotes(line: &str) -> bool {
    shlex::split(before_pipe(line)).is_some()
}

/// A command up to its first `|` outside quotes.
fn before_pipe(line: &str) -> &str {
    let mut quote = None;
    let end = line.bytes().position(|byte| {
        match (quote, byte) {
            (None, b'\'' | b'"') => quote = Some(byte),
            _ if quote == Some(byte) => quote = None,
            _ => {}
        }
        byte == b'|' && quote.is_none()
    });
    &line[..end.unwrap_or(line.len())]
}

impl Flags {
    pub fn parse(words: impl Iterator<Item = OsString>) -> Outcome<Flags> {
        let (mut flags, mut words) = (Flags::default(), words.peekable());
        flags.settings.style = Some(LlcStyle::default());
        while let Some(word) = words.next() {
            flags.take(word, &mut words)?;
        }
        Ok(flags.finish())
    }

    /// The table that a `RUN` line names, where `%S` is the `folder` of its file.
    pub fn table_in(&self, folder: &Path) -> Option<String> {
        self.table.as_ref().map(|name| name.replace("%S", &folder.to_string_lossy()))
    }

    fn finish(mut self) -> Flags {
        if !self.architecture.is_empty() {
            let triple = &mut self.options.triple;
            triple.replace_range(..triple.find('-').unwrap_or(triple.len()), &self.architecture.replace('-', "_"));
        }
        self
    }

    fn take(&mut self, word: OsString, later: &mut Peekable<impl Iterator<Item = OsString>>) -> Outcome {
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
            ("llvm", _) => self.options.release = Some(text.parse().map_err(Failure::usage)?),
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
            ("x", "mir") => {}
            ("O", "0" | "1" | "2" | "3")
            | ("O0" | "O1" | "O2" | "O3", "true")
            | ("enable-cse-in-legalizer" | "emit-call-site-info", _) => self.only_for_llc.push(format!("-{flag}")),
            ("simplify-mir", _) => {
                self.settings.style = Some(LlcStyle { simplifies: !matches!(&*text, "0" | "false") })
            }
            ("pass-remarks-missed", pattern) => {
                let pattern = Regex::new(pattern).map_err(|_| unsupported("a regular expression"))?;
                self.settings.makes_remarks = pattern.is_match(REMARKING_PASS);
            }
            _ if CHANGE_NOTHING.contains(&name) => {}
            _ => {
                let spaced = later.next_if(|next| name == flag && is_value(next));
                self.options.options.push((name.to_owned(), spaced.map_or(text, |it| it.to_string_lossy().into())));
            }
        }
        Ok(())
    }
}

/// Whether the word after an option of a table is its value. The option may as well be a switch before the input.
fn is_value(word: &OsStr) -> bool {
    let is_input = Path::new(word).extension().is_some_and(|it| it == "mir") || Path::new(word).exists();
    !is_input && !matches!(word.as_encoded_bytes().first(), None | Some(b'-' | b'%'))
}
