//! Input files, and their functions one by one.

use std::path::Path;
use std::sync::Arc;

use super::failure::{Failure, Message, Outcome, Place};
use super::target::{Request, Targets};
use crate::legalize::{Legalizer, Refusal};
use crate::mir::{Dialect, Document, Function, MirFile, ReadError};
use crate::rules::Subtarget;

/// The text of a file.
pub struct Source {
    pub name: String,
    pub text: String,
}

impl Source {
    /// `-` is the standard input.
    pub fn read(path: &Path) -> Outcome<Source> {
        let (name, text) = match path.to_str() {
            Some("-") => ("<stdin>".to_owned(), std::io::read_to_string(std::io::stdin())),
            _ => (path.display().to_string(), std::fs::read_to_string(path)),
        };
        Ok(Source { text: text.map_err(|error| Failure::io("read", &name, error))?, name })
    }

    /// Splits it into functions and chooses its target.
    pub fn open(&self, request: &Request) -> Outcome<Input<'_>> {
        let whole = Document { text: &self.text, line: 1 };
        let file = MirFile::split(&self.text).map_err(|error| self.refuse(&whole, vec![error]))?;
        let repeats = file.repeated_names();
        if !repeats.is_empty() {
            return Err(self.refuse(&whole, repeats));
        }
        Ok(Input { source: self, targets: request.resolve(&file), file })
    }

    /// A place on a line of `document`; column 0 stands for the first word.
    fn place(&self, document: &Document<'_>, line: u32, column: u32) -> Option<Place> {
        let text = document.text.lines().nth(line.checked_sub(document.line)? as usize)?;
        let column = if column > 0 { column } else { (text.len() - text.trim_start().len() + 1) as u32 };
        Some(Place { path: self.name.clone(), line, column, text: text.to_owned() })
    }

    fn refuse(&self, document: &Document<'_>, errors: Vec<ReadError>) -> Failure {
        Failure::of(errors.into_iter().map(|ReadError { line, column, message, remedy }| Message {
            title: message,
            place: self.place(document, line, column),
            notes: Vec::new(),
            remedy,
        }))
    }
}

/// A MIR file and its target.
pub struct Input<'a> {
    pub source: &'a Source,
    pub file: MirFile<'a>,
    pub targets: Targets,
}

/// A function that has been read, and what it is for.
pub struct Subject<'a> {
    pub document: Document<'a>,
    pub function: Function,
    pub subtarget: Arc<Subtarget>,
}

impl Input<'_> {
    pub fn parse(&self, document: &Document<'_>, dialect: &dyn Dialect) -> Outcome<Function> {
        document.parse(dialect).map_err(|errors| self.source.refuse(document, errors))
    }

    pub fn read<'d>(&self, document: &Document<'d>) -> Outcome<Subject<'d>> {
        let subtarget = self.targets.for_function(&self.file.module, &document.name())?;
        Ok(Subject { document: *document, function: self.parse(document, &*subtarget)?, subtarget })
    }

    pub fn legalize(&self, legalizer: &mut Legalizer, subject: &mut Subject<'_>) -> Outcome {
        let done = legalizer.legalize(&mut subject.function, &self.file.module, &subject.subtarget);
        done.map_err(|refusal| self.refusal(subject, refusal))?;
        subject.function.header.set("legalized", true);
        Ok(())
    }

    pub fn refusal(&self, subject: &Subject<'_>, Refusal { line, message, steps }: Refusal) -> Failure {
        let title = format!("in `{}`: {message}", subject.function.name);
        Failure::of([Message {
            title,
            place: self.source.place(&subject.document, line, 0),
            notes: steps,
            remedy: None,
        }])
    }
}
