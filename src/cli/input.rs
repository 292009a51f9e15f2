//! Input files, and their functions one by one.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use hashbrown::HashMap;
use walkdir::WalkDir;

use super::contents::Contents;
use super::failure::{Failure, Message, Outcome, Place};
use super::flags;
use super::target::{Request, Targets};
use crate::inspect::Setup;
use crate::legalize::{Legalizer, Refusal};
use crate::mir::{Dialect, Document, Function, MirFile, ReadError, suggestion};
use crate::rules::Subtarget;

/// How the name of a test's expected output ends.
pub const EXPECTED_SUFFIX: &str = ".out.mir";

/// The text of a file.
pub struct Source {
    pub name: String,
    pub text: Contents,
}

impl Source {
    /// `-` is the standard input.
    pub fn read(path: &Path) -> Outcome<Source> {
        Source::load(path, |path| std::fs::read_to_string(path).map(Contents::from))
    }

    /// The same, but faster for a large file. The caller must end with [`Source::check_unchanged`].
    pub fn map(path: &Path) -> Outcome<Source> {
        Source::load(path, Contents::map)
    }

    fn load(path: &Path, contents_of: fn(&Path) -> std::io::Result<Contents>) -> Outcome<Source> {
        let (name, text) = match path.to_str() {
            Some("-") => ("<stdin>".to_owned(), std::io::read_to_string(std::io::stdin()).map(Contents::from)),
            _ => (path.display().to_string(), contents_of(path)),
        };
        Ok(Source { text: text.map_err(|error| Failure::io("read", &name, error))?, name })
    }

    pub fn check_unchanged(&self) -> Outcome {
        self.text.check_unchanged().map_err(|error| Failure::io("read", &self.name, error))
    }

    /// The files, and for a folder the `.mir` files below it, in the order of their names.
    /// Paths that lead to no function are an error, lest a command pass for having checked nothing.
    pub fn read_all(paths: &[PathBuf]) -> Outcome<Vec<Source>> {
        let mut sources = Vec::new();
        for path in paths {
            if !path.is_dir() {
                sources.push(Source::read(path)?);
                continue;
            }
            for entry in WalkDir::new(path).sort_by_file_name() {
                let entry = entry.map_err(|error| Failure::io("read", path.display(), error.into()))?;
                if Source::is_input(entry.path()) {
                    sources.push(Source::read(entry.path())?);
                }
            }
        }
        let is_empty = |source: &Source| MirFile::split(&source.text).is_ok_and(|file| file.documents.is_empty());
        match paths {
            [first, others @ ..] if sources.iter().all(is_empty) => {
                let others = if others.is_empty() { "" } else { " or the other paths" };
                let lack = if sources.is_empty() { ".mir file" } else { "function" };
                Err(Failure::usage(format!("nothing to check: there is no {lack} in {}{others}", first.display())))
            }
            _ => Ok(sources),
        }
    }

    /// Whether it is MIR, and not the expected output of a test.
    fn is_input(path: &Path) -> bool {
        path.extension().is_some_and(|extension| extension == "mir") && !is_expected_output(path) && path.is_file()
    }

    pub fn folder(&self) -> &Path {
        Path::new(&self.name).parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."))
    }

    /// Splits it into functions and chooses its target.
    pub fn open(&self, request: &Request) -> Outcome<Input<'_>> {
        let file = self.split()?;
        let run_line = configurations(&file).next();
        self.input(request, run_line, file)
    }

    /// The same under a given `RUN` line.
    pub fn open_under<'a>(&'a self, request: &Request, run_line: Option<Cow<'a, str>>) -> Outcome<Input<'a>> {
        self.input(request, run_line, self.split()?)
    }

    /// The same under each of its `RUN` lines, or once if it has none.
    pub fn open_each_run(&self, request: &Request) -> Outcome<Vec<Input<'_>>> {
        let file = self.split()?;
        let mut lines = configurations(&file);
        let first = self.input(request, lines.next(), file);
        [first].into_iter().chain(lines.map(|line| self.open_under(request, Some(line)))).collect()
    }

    fn input<'a>(&'a self, request: &Request, run_line: Option<Cow<'a, str>>, file: MirFile<'a>) -> Outcome<Input<'a>> {
        // `llc` does not read `RUN` lines, so a broken one must not stop it.
        if let Some(line) = run_line.as_ref().filter(|line| !request.as_llc && !flags::has_closed_quotes(line)) {
            return Err(Failure::refused(format!("{}: a quote is not closed in `RUN: {line}`", self.name)));
        }
        let targets = request.resolve(&file, run_line.as_deref(), self.folder())?;
        Ok(Input { source: self, targets, file, run_line, positions: OnceLock::new() })
    }

    pub fn split(&self) -> Outcome<MirFile<'_>> {
        let whole = Document { text: &self.text, line: 1 };
        let file = MirFile::split(&self.text).map_err(|error| self.refuse(&whole, vec![error]))?;
        let wrong_names = file.wrong_names();
        if !wrong_names.is_empty() {
            return Err(self.refuse(&whole, wrong_names));
        }
        Ok(file)
    }

    /// A place on a line of `document`; column 0 stands for the first word.
    fn place(&self, document: &Document<'_>, line: u32, column: u32) -> Option<Place> {
        let text = document.text.lines().nth(line.checked_sub(document.line)? as usize)?;
        let column = if column > 0 { column } else { (text.len() - text.trim_start().len() + 1) as u32 };
        Some(Place { path: self.name.clone(), line, column, text: text.to_owned() })
    }

    fn refuse(&self, document: &Document<'_>, errors: impl IntoIterator<Item = ReadError>) -> Failure {
        Failure::of(errors.into_iter().map(|ReadError { line, column, message, remedy }| Message {
            title: message,
            place: self.place(document, line, column),
            notes: Vec::new(),
            remedy,
        }))
    }
}

pub fn is_expected_output(path: &Path) -> bool {
    path.as_os_str().as_encoded_bytes().ends_with(EXPECTED_SUFFIX.as_bytes())
}

/// The `RUN` lines that say how to legalize the file.
fn configurations<'a>(file: &MirFile<'a>) -> impl Iterator<Item = Cow<'a, str>> + use<'a> {
    file.run_lines().filter(|line| flags::is_configuration(line))
}

/// A MIR file and its target.
pub struct Input<'a> {
    pub source: &'a Source,
    pub file: MirFile<'a>,
    pub run_line: Option<Cow<'a, str>>,
    pub targets: Targets,
    /// The position of each function by its name, once one has been asked for.
    positions: OnceLock<HashMap<String, usize>>,
}

/// A function that has been read, and what it is for.
pub struct Subject<'a> {
    pub document: Document<'a>,
    pub function: Function,
    pub subtarget: Arc<Subtarget>,
}

impl Input<'_> {
    /// What its `RUN` line says.
    pub fn flags(&self) -> flags::Flags {
        self.run_line.as_deref().map(flags::flags_of_run_line).unwrap_or_default()
    }

    pub fn parse(&self, document: &Document<'_>, dialect: &dyn Dialect) -> Outcome<Function> {
        document.parse(dialect).map_err(|errors| self.source.refuse(document, errors))
    }

    pub fn read<'d>(&self, document: &Document<'d>) -> Outcome<Subject<'d>> {
        self.read_into(document, Function::new(""))
    }

    /// The same, in the memory of a function that is no longer needed.
    pub fn read_into<'d>(&self, document: &Document<'d>, spare: Function) -> Outcome<Subject<'d>> {
        let subtarget = self.targets.for_function(&self.file.module, &document.name())?;
        let function =
            document.parse_into(&*subtarget, spare).map_err(|errors| self.source.refuse(document, errors))?;
        Ok(Subject { document: *document, function, subtarget })
    }

    /// A failure leaves the function half done.
    pub fn legalize(&self, legalizer: &mut Legalizer, subject: &mut Subject<'_>) -> Outcome {
        let done = legalizer.legalize_as_far_as_possible(&mut subject.function, &self.file.module, &subject.subtarget);
        done.map_err(|refusal| self.refusal(subject, refusal))?;
        subject.function.header.set("legalized", true);
        Ok(())
    }

    pub fn verify_fixpoint(&self, legalizer: &mut Legalizer, legalized: &Subject<'_>) -> Outcome {
        let Some(change) = self.setup(legalized).first_unsettled(legalizer, &legalized.function) else { return Ok(()) };
        let title = format!("legalizing `{}` again changes it: {change}", legalized.function.name);
        Err(self.at_line(&legalized.document, legalized.document.line, title))
    }

    pub fn named(&self, name: &str) -> Option<&Document<'_>> {
        let documents = &self.file.documents;
        let positions = self.positions.get_or_init(|| documents.iter().map(|it| it.name().into()).zip(0..).collect());
        positions.get(name).map(|&position| &documents[position])
    }

    /// The function of this name, or else all.
    pub fn select(&self, name: Option<&str>) -> Outcome<Vec<&Document<'_>>> {
        let Some(name) = name else { return Ok(self.file.documents.iter().collect()) };
        if let Some(document) = self.named(name) {
            return Ok(vec![document]);
        }
        let names: Vec<_> = self.file.documents.iter().map(Document::name).collect();
        let hint = suggestion(name, names.iter().map(AsRef::as_ref));
        Err(Failure::usage(format!("{} has no function `{name}`{hint}", self.source.name)))
    }

    pub fn setup<'s>(&'s self, subject: &'s Subject<'_>) -> Setup<'s> {
        Setup { module: &self.file.module, subtarget: &subject.subtarget }
    }

    pub fn at_line(&self, document: &Document<'_>, line: u32, title: String) -> Failure {
        Failure::of([Message { title, place: self.source.place(document, line, 0), ..Message::default() }])
    }

    pub fn refusal(&self, subject: &Subject<'_>, Refusal { line, message, steps, .. }: Refusal) -> Failure {
        let title = format!("in `{}`: {message}", subject.function.name);
        Failure::of([Message {
            title,
            place: self.source.place(&subject.document, line, 0),
            notes: steps.iter().map(ToString::to_string).collect(),
            remedy: None,
        }])
    }
}
