//! Why a command did not succeed, and how that is shown.

use std::cell::Cell;
use std::io::Write;
use std::panic::{self, AssertUnwindSafe};
use std::process::ExitCode;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use crate::inspect::llc::LlcError;
use crate::mir::Errors;
use crate::rules::{TableError, TargetError};

pub type Outcome<T = ()> = Result<T, Failure>;

/// The most messages that are shown.
pub const MAX_MESSAGES: usize = 20;

/// An exit status and what to say with it.
#[derive(Clone, Debug)]
pub struct Failure {
    status: u8,
    /// Whether it concerns all functions of a file alike.
    is_general: bool,
    pub messages: Vec<Message>,
}

#[derive(Clone, Debug, Default)]
pub struct Message {
    pub title: String,
    pub place: Option<Place>,
    pub notes: Vec<String>,
    pub remedy: Option<String>,
}

/// A place in a file, with the text of its line.
#[derive(Clone, Debug)]
pub struct Place {
    pub path: String,
    pub line: u32,
    /// In bytes, counted from 1.
    pub column: u32,
    pub text: String,
}

impl Failure {
    const REFUSED: u8 = 1;
    const USAGE: u8 = 2;

    /// Input that is refused, for these reasons.
    pub fn of(messages: impl IntoIterator<Item = Message>) -> Failure {
        Failure { status: Failure::REFUSED, is_general: false, messages: messages.into_iter().collect() }
    }

    pub fn refused(title: impl ToString) -> Failure {
        Failure::of([Message { title: title.to_string(), ..Message::default() }])
    }

    /// Something was found, and has been printed as the command's result.
    pub fn finding() -> Failure {
        Failure::of([])
    }

    pub fn usage(title: impl ToString) -> Failure {
        Failure { status: Failure::USAGE, is_general: true, ..Failure::refused(title) }
    }

    /// A file that cannot be read or written.
    pub fn io(verb: &str, path: impl std::fmt::Display, error: std::io::Error) -> Failure {
        Failure::refused(format!("cannot {verb} {path}: {error}"))
    }

    pub fn noting(mut self, note: String) -> Failure {
        self.messages.iter_mut().for_each(|message| message.notes.push(note.clone()));
        self
    }

    /// Whether it concerns one function's text only, so that the others may go on.
    pub fn is_local(&self) -> bool {
        !self.is_general
    }

    /// Adds to the failures of a run that goes on to find more.
    pub fn add_to(self, all: &mut Outcome) {
        match all {
            Ok(()) => *all = Err(self),
            Err(earlier) => {
                earlier.status = earlier.status.max(self.status);
                earlier.messages.extend(self.messages);
            }
        }
    }

    pub fn warn(&self) {
        self.show(Level::WARNING);
    }

    pub fn exit(self) -> ExitCode {
        self.show(Level::ERROR);
        self.status.into()
    }

    fn show(&self, level: Level<'_>) {
        let mut stderr = anstream::stderr().lock();
        // There is nowhere to report a failure to report.
        for message in self.messages.iter().take(MAX_MESSAGES) {
            _ = writeln!(stderr, "{}", Renderer::styled().render(&[message.group(level.clone())]));
        }
        if self.messages.len() > MAX_MESSAGES {
            _ = writeln!(stderr, "only the first {MAX_MESSAGES} errors are shown");
        }
    }
}

impl Message {
    fn group<'a>(&'a self, level: Level<'a>) -> Group<'a> {
        let snippet = self.place.as_ref().map(|Place { path, line, column, text }| {
            let start = text.floor_char_boundary(column.saturating_sub(1) as usize);
            let length = text[start..].find([' ', ',', '(', ')', ':']).unwrap_or(text.len() - start);
            let annotation = AnnotationKind::Primary.span(start..start + length);
            Snippet::source(text).path(path).line_start(*line as usize).annotation(annotation)
        });
        Group::with_title(level.primary_title(&self.title))
            .elements(snippet)
            .elements(self.notes.iter().map(|note| Level::NOTE.message(note)))
            .elements(self.remedy.iter().map(|remedy| Level::HELP.message(remedy)))
    }
}

impl From<Errors<TableError>> for Failure {
    fn from(errors: Errors<TableError>) -> Failure {
        Failure::of(errors.iter().map(|error| Message { title: error.to_string(), ..Message::default() }))
    }
}

impl From<TargetError> for Failure {
    fn from(error: TargetError) -> Failure {
        match error {
            TargetError::Table(error) => Errors::from(vec![error]).into(),
            TargetError::Layout { .. } => Failure { is_general: true, ..Failure::refused(error) },
            _ => Failure::usage(error),
        }
    }
}

impl From<LlcError> for Failure {
    fn from(error: LlcError) -> Failure {
        Failure { is_general: true, ..Failure::refused(error) }
    }
}

thread_local! {
    static LAST_PANIC: Cell<String> = const { Cell::new(String::new()) };
}

/// Keeps the text of a panic for [`catch_panic`] instead of printing it.
pub fn silence_panics() {
    if std::env::var_os("RUST_BACKTRACE").is_none() {
        panic::set_hook(Box::new(|panic| LAST_PANIC.set(panic.to_string().replace('\n', " "))));
    }
}

/// Turns a panic, which is a bug of ours, into an error like any other.
pub fn catch_panic<T>(work: impl FnOnce() -> Outcome<T>) -> Outcome<T> {
    panic::catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(Failure::refused(format!("internal error, please report it: {}", LAST_PANIC.take()))))
}
