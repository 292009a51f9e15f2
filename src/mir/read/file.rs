//! Splitting a file into its comments, its IR module and its functions.

use std::borrow::Cow;

use super::ReadError;
use crate::mir::outline::{self, dedent, offset_in, split_line};
use crate::mir::{Dialect, Errors, Function, Module, scalar};

/// A MIR file, split but not yet parsed.
#[derive(Debug, Default)]
pub struct MirFile<'a> {
    /// The comments at the top.
    pub comments: &'a str,
    /// The IR module; empty if there is none.
    pub module: Module<'a>,
    /// One document for each function.
    pub documents: Vec<Document<'a>>,
    /// The indicator of the module's block scalar, such as `|`, and its lines.
    module_text: Option<(&'a str, &'a str)>,
    text: &'a str,
}

/// The text of one function, between `---` and `...`.
#[derive(Clone, Copy, Debug)]
pub struct Document<'a> {
    /// The text.
    pub text: &'a str,
    /// The line on which it starts, counted from 1.
    pub line: u32,
}

pub(super) fn count_lines(text: &str) -> u32 {
    memchr::memchr_iter(b'\n', text.as_bytes()).count() as u32
}

/// What follows `marker` on a line that starts or ends a document.
fn after_marker<'a>(line: &'a str, marker: &str) -> Option<&'a str> {
    line.strip_prefix(marker).filter(|rest| rest.bytes().next().is_none_or(|byte| byte.is_ascii_whitespace()))
}

/// The start of each line that is a `---` or `...` marker.
fn marker_offsets(text: &str) -> Vec<usize> {
    let find = |needle: &'static str| {
        let starts = memchr::memmem::find_iter(text.as_bytes(), needle).map(|at| at + 1);
        std::iter::once(0).chain(starts).filter(move |&at| after_marker(&text[at..], &needle[1..]).is_some())
    };
    let mut offsets: Vec<usize> = find("\n---").chain(find("\n...")).collect();
    offsets.sort();
    offsets
}

/// `text` from its first line that is neither blank, nor a comment, nor a YAML directive.
fn skip_comments(mut text: &str) -> &str {
    loop {
        let (line, rest) = split_line(text);
        let content = line.trim_ascii_start();
        if line.is_empty() || !(content.is_empty() || content.starts_with('#') || line.starts_with("%YAML")) {
            return text;
        }
        text = rest;
    }
}

/// The indicator and the lines of a document that is a block scalar. The former is beside or below the marker.
fn block_scalar<'a>(beside_marker: &'a str, lines: &'a str) -> Option<(&'a str, &'a str)> {
    let (indicator, lines) =
        if beside_marker.is_empty() { split_line(skip_comments(lines)) } else { (beside_marker, lines) };
    indicator.trim_ascii_start().starts_with('|').then(|| (outline::trim(indicator), lines))
}

impl<'a> MirFile<'a> {
    /// Finds the documents of a file.
    pub fn split(text: &'a str) -> Result<MirFile<'a>, ReadError> {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        let error = |line, message: &str| ReadError { line, column: 1, message: message.into(), remedy: None };
        if u32::try_from(text.len()).is_err() {
            return Err(error(1, "the file is larger than 4 GiB"));
        }
        let mut file = MirFile { text, ..MirFile::default() };
        let (mut start, mut counted, mut line) = (0, 0, 1);
        for end in marker_offsets(text).into_iter().chain([text.len()]) {
            let piece = &text[std::mem::replace(&mut start, end)..end];
            let (first, rest) = split_line(piece);
            let marker_text = after_marker(first, "---").or(after_marker(first, "...")).map(outline::trim);
            let content = if marker_text.is_some() { rest } else { piece };
            let module_text = block_scalar(marker_text.unwrap_or_default(), content);
            let content = module_text.map_or_else(|| skip_comments(content), |(_, lines)| lines);
            let offset = offset_in(text, content);
            line += count_lines(&text[std::mem::replace(&mut counted, offset)..offset]);

            let is_first = file.documents.is_empty() && file.module_text.is_none();
            if marker_text.is_none() {
                file.comments = &text[..offset_in(text, skip_comments(piece))];
            }
            if module_text.is_some() && is_first {
                file.module = Module::parse(content).map_err(|error| error.counted_from(line))?;
                file.module_text = module_text;
            } else if module_text.is_some() || marker_text.is_some_and(|text| !text.is_empty()) {
                let message =
                    "only the IR module may start on the line of its marker: as `--- |`, before all functions";
                return Err(ReadError::at(text, first, message.into()));
            } else if !content.is_empty() {
                if let Some(index) = marker_text.is_none().then(|| first_line_of_ir(content)).flatten() {
                    let remedy = "turn it into MIR with `llc -global-isel -stop-before=legalizer FILE.ll -o FILE.mir`";
                    let error = error(line + index as u32, "this is LLVM IR, not MIR");
                    return Err(ReadError { remedy: Some(remedy.into()), ..error });
                }
                file.documents.push(Document { text: content, line });
            }
        }
        // Such a file would otherwise pass for one long comment.
        if let Some(index) = file.comments.lines().position(|line| line.trim_end().contains('\r')) {
            return Err(error(index as u32 + 1, "a line must end in LF or CRLF, and not in CR alone"));
        }
        Ok(file)
    }

    /// The release of LLVM that must have printed it, if it holds something that only one prints.
    pub fn release(&self) -> Option<crate::mir::Release> {
        crate::mir::Release::of_text(self.text)
    }

    /// Reads every function under one dialect.
    pub fn parse(&self, dialect: &dyn Dialect) -> Result<Vec<Function>, Errors<ReadError>> {
        self.documents.iter().map(|document| document.parse(dialect)).collect()
    }

    /// An error for each function that has the name of an earlier one, or that the module leaves out. A misspelt name
    /// would otherwise lose the function's attributes.
    pub fn wrong_names(&self) -> Vec<ReadError> {
        let mut seen = hashbrown::HashSet::with_capacity(self.documents.len());
        let error = |document: &Document<'a>| {
            let name = Some(document.name()).filter(|name| !name.is_empty())?;
            let fault = match seen.insert(name.clone()) {
                false => "is defined twice",
                true if self.module.lacks_function(&name) => "is not in the IR module",
                true => return None,
            };
            Some(document.error_at(document.text, format!("the function `{name}` {fault}"), None))
        };
        self.documents.iter().filter_map(error).collect()
    }

    /// The command of each `RUN` line, wherever it stands, joined with the lines that continue it.
    pub fn run_lines(&self) -> impl Iterator<Item = Cow<'a, str>> + use<'a> {
        super::run_lines::run_lines(self.text)
    }

    /// What stands before the functions in the output: the comments and the IR module, in pieces.
    pub fn preamble(&self) -> impl Iterator<Item = Cow<'a, str>> + use<'a> {
        whole_lines(self.comments).into_iter().chain(self.printed_module())
    }

    /// The document of the IR module, in pieces.
    pub fn printed_module(&self) -> impl Iterator<Item = Cow<'a, str>> + use<'a> {
        let document = |(indicator, lines)| {
            [format!("--- {indicator}\n").into()].into_iter().chain(whole_lines(lines)).chain(["...\n".into()])
        };
        self.module_text.into_iter().flat_map(document)
    }
}

/// `text` with plain line breaks, and the one that it lacks at its end.
fn whole_lines(text: &str) -> [Cow<'_, str>; 2] {
    let end = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
    let has_returns = memchr::memchr(b'\r', text.as_bytes()).is_some();
    [if has_returns { text.replace("\r\n", "\n").into() } else { text.into() }, end.into()]
}

/// The index of the first line that only LLVM IR would start with.
fn first_line_of_ir(text: &str) -> Option<usize> {
    const STARTS: [&str; 5] = ["define ", "declare ", "target ", "source_filename", "@"];
    text.lines().position(|line| STARTS.iter().any(|start| line.starts_with(start)))
}

impl<'a> Document<'a> {
    /// The function's name; empty if it has none.
    pub fn name(&self) -> Cow<'a, str> {
        scalar::text(outline::entry(self.text, "name").unwrap_or_default())
    }

    /// Whether an earlier pass has given up on it. Its body need not be valid then.
    pub fn has_failed(&self) -> bool {
        outline::entry(self.text, "failedISel").and_then(scalar::boolean) == Some(true)
    }

    /// Appends the text as it is.
    pub fn print(&self, out: &mut String) {
        out.push_str("---\n");
        out.extend(whole_lines(self.text));
        out.push_str("...\n");
    }

    /// Appends the text as it is, but with `failedISel: true` after the name.
    pub fn print_as_failed(&self, out: &mut String) {
        let place = |part: &str| offset_in(self.text, part)..offset_in(self.text, part) + part.len();
        let [name, old_mark] = ["name", "failedISel"].map(|key| outline::entry(self.text, key).map_or(0..0, place));
        let indent = self.indent();
        out.push_str("---\n");
        for (place, line) in self.text.split_inclusive('\n').map(|line| (place(line), line)) {
            if place.end < old_mark.start || place.start >= old_mark.end {
                out.extend(whole_lines(dedent(line, indent)));
            }
            if place.end == name.end {
                out.push_str("failedISel:      true\n");
            }
        }
        out.push_str("...\n");
    }

    /// How far its top-level keys are indented.
    pub(super) fn indent(&self) -> usize {
        self.text.bytes().take_while(|&byte| byte == b' ').count()
    }
}
