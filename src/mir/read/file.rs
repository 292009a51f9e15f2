//! Splitting a file into its comments, its IR module and its functions.

use std::borrow::Cow;

use super::ReadError;
use crate::mir::outline::{self, offset_in, split_line};
use crate::mir::{Dialect, Function, Module};

/// A MIR file, split but not yet parsed.
#[derive(Debug, Default)]
pub struct MirFile<'a> {
    /// The comments at the top.
    pub comments: &'a str,
    /// The IR module; empty if there is none.
    pub module: Module<'a>,
    /// One document for each function.
    pub documents: Vec<Document<'a>>,
    module_text: Option<&'a str>,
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

impl<'a> MirFile<'a> {
    /// Finds the documents of a file.
    pub fn split(text: &'a str) -> Result<MirFile<'a>, ReadError> {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        let error = |line, message: &str| ReadError { line, column: 1, message: message.into(), remedy: None };
        if u32::try_from(text.len()).is_err() {
            return Err(error(1, "the file is larger than 4 GiB"));
        }
        let mut file = MirFile::default();
        let (mut start, mut counted, mut line) = (0, 0, 1);
        for end in marker_offsets(text).into_iter().chain([text.len()]) {
            let piece = &text[std::mem::replace(&mut start, end)..end];
            let (first, rest) = split_line(piece);
            let marker_text = after_marker(first, "---").or(after_marker(first, "...")).map(outline::trim);
            let content = if marker_text.is_some() { rest } else { piece };
            let is_module = marker_text.is_some_and(|text| text.starts_with('|'));
            let content = if is_module { content } else { skip_comments(content) };
            let offset = offset_in(text, content);
            line += count_lines(&text[std::mem::replace(&mut counted, offset)..offset]);

            let is_first = file.documents.is_empty() && file.module_text.is_none();
            if marker_text.is_none() {
                file.comments = &text[..offset];
            }
            if is_module && is_first {
                (file.module, file.module_text) = (Module::new(content), Some(content));
            } else if marker_text.is_some_and(|text| !text.is_empty()) {
                let line = 1 + count_lines(&text[..offset_in(text, first)]);
                return Err(error(line, "only the first document, the IR module, may start on the line of its marker"));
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

    /// Reads every function under one dialect.
    pub fn parse(&self, dialect: &dyn Dialect) -> Result<Vec<Function>, Vec<ReadError>> {
        self.documents.iter().map(|document| document.parse(dialect)).collect()
    }

    /// An error for each function that has the name of an earlier one.
    pub fn repeated_names(&self) -> Vec<ReadError> {
        let mut seen = hashbrown::HashSet::with_capacity(self.documents.len());
        let repeats = self.documents.iter().filter(|each| !each.name().is_empty() && !seen.insert(each.name()));
        let error = |document: &Document| {
            document.error_at(document.text, format!("the function `{}` is defined twice", document.name()), None)
        };
        repeats.map(error).collect()
    }

    /// The words of each `# RUN:` line among the comments at the top.
    pub fn run_lines(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let command = |line: &'a str| line.trim_start_matches(['#', ' ', '\t']).strip_prefix("RUN:");
        self.comments.lines().filter_map(command).map(str::trim_ascii)
    }

    /// What stands before the functions in the output: the comments and the IR module, in pieces.
    pub fn preamble(&self) -> impl Iterator<Item = Cow<'a, str>> + use<'a> {
        whole_lines(self.comments).into_iter().chain(self.printed_module())
    }

    /// The document of the IR module, in pieces.
    pub fn printed_module(&self) -> impl Iterator<Item = Cow<'a, str>> + use<'a> {
        self.module_text.into_iter().flat_map(|text| ["--- |\n", text, "...\n"]).flat_map(whole_lines)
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
        outline::scalar(self.text.lines().find_map(|line| line.strip_prefix("name:")).unwrap_or_default())
    }

    /// Appends the text as it is, but with `failedISel: true`.
    pub fn print_as_failed(&self, out: &mut String) {
        out.push_str("---\n");
        for line in self.text.lines().filter(|line| !line.starts_with("failedISel:")) {
            out.push_str(line);
            out.push_str(if line.starts_with("name:") { "\nfailedISel:      true\n" } else { "\n" });
        }
        out.push_str("...\n");
    }
}
