//! A layer's files, and the edits that are to be made to them.

use std::path::Path;

use super::super::compile::{Layer, SourceFile, Span};
use super::super::program::TableError;

/// Spans count the files from 1, as they do in a table of this layer alone.
pub struct Draft {
    layer: Layer,
    stored_files: usize,
    edits: Vec<(Span, String)>,
}

impl Draft {
    pub fn new(layer: Layer) -> Draft {
        Draft { stored_files: layer.files.len(), layer, edits: Vec::new() }
    }

    /// The layer without the edits.
    pub fn layer(&self) -> &Layer {
        &self.layer
    }

    /// Adds sections to a file of the migration's own, which is made if need be.
    pub fn add_to_own_file(&mut self, sections: &str) -> Result<(), TableError> {
        if sections.is_empty() {
            return Ok(());
        }
        let files = &mut self.layer.files;
        let (path, earlier) = match files.drain(self.stored_files..).next() {
            Some(own) => (own.path, own.yaml),
            None => (String::new(), String::new()),
        };
        let is_free = |path: &String| files.iter().all(|file| file.path != *path);
        let names = (0..).map(|count| format!("migrated{}.yaml", "_".repeat(count)));
        let mut paths = names.map(|name| Path::new(&files[0].path).with_file_name(name).display().to_string());
        let path = if path.is_empty() { paths.find(is_free).unwrap_or_default() } else { path };
        files.push(SourceFile::parse(&path, earlier + sections)?);
        Ok(())
    }

    pub fn replace(&mut self, span: Span, text: &str) {
        self.edits.push((span, text.to_owned()));
    }

    pub fn insert_before(&mut self, span: Span, text: &str) {
        self.replace(Span { end: span.start, ..span }, text);
    }

    /// Adds a statement before the one at `first`.
    pub fn add_line_before(&mut self, first: Span, statement: &str) {
        let line_break = self.line_break_at(first);
        self.insert_before(first, &format!("{statement}{line_break}"));
    }

    /// Adds a statement below the line where `last` ends, indented like `first`.
    pub fn add_line_after(&mut self, first: Span, last: Span, statement: &str) {
        let (line_break, rest) = (self.line_break_at(first), &self.yaml(last)[last.end as usize..]);
        let is_quoted = line_break.starts_with('\\');
        let end = last.end + if is_quoted { 0 } else { rest.find(['\r', '\n']).unwrap_or(rest.len()) as u32 };
        self.replace(Span { start: end, end, ..last }, &format!("{line_break}{statement}"));
    }

    /// What starts a new line that is indented like this statement. One that shares its line stands in quotes.
    fn line_break_at(&self, statement: Span) -> String {
        let yaml = self.yaml(statement);
        let before = yaml[..statement.start as usize].rsplit('\n').next().unwrap_or_default();
        match before.trim().is_empty() {
            true => format!("{}{before}", if yaml.contains("\r\n") { "\r\n" } else { "\n" }),
            false => "\\n".to_owned(),
        }
    }

    fn yaml(&self, span: Span) -> &str {
        &self.layer.files[span.file as usize - 1].yaml
    }

    /// The new text of a file, and for each stretch of it, where that starts and where it came from.
    fn edited(&self, position: usize) -> (String, Vec<(u32, Span)>) {
        let (yaml, file) = (&self.layer.files[position].yaml, position as u32 + 1);
        let mut edits: Vec<_> = self.edits.iter().filter(|(span, _)| span.file == file).collect();
        edits.sort_by_key(|(span, _)| *span);
        // An alias shows one stretch of text several times.
        edits.dedup();
        let (mut text, mut origins, mut done) = (String::new(), Vec::new(), 0);
        let end = (Span { file, start: yaml.len() as u32, end: yaml.len() as u32 }, String::new());
        for (span, new) in edits.into_iter().chain([&end]) {
            if let (Some(kept), true) = (yaml.get(done..span.start as usize), yaml.is_char_boundary(span.end as usize))
            {
                origins.push((text.len() as u32, Span { file, start: done as u32, end: span.start }));
                text.push_str(kept);
                origins.push((text.len() as u32, *span));
                text.push_str(new);
                done = span.end as usize;
            }
        }
        (text, origins)
    }

    /// The files with the edits made, but with their places as they were.
    pub fn files(&self) -> Result<Vec<SourceFile>, TableError> {
        let edit = |(position, stored): (usize, &SourceFile)| {
            let (text, origins) = self.edited(position);
            let origin = |offset: u32| {
                let (start, span) = origins[origins.partition_point(|origin| origin.0 <= offset) - 1];
                (span.start + (offset - start)).min(span.end)
            };
            Ok(SourceFile::parse(&stored.path, text)?.traced_back(stored, &origin))
        };
        self.layer.files.iter().enumerate().map(edit).collect()
    }

    /// The path and text of each file that is new or changed.
    #[cfg(feature = "cli")]
    pub fn changed_files(&self) -> Vec<(String, String)> {
        let all = self.layer.files.iter().enumerate().map(|(position, file)| (position, file, self.edited(position).0));
        let changed = all.filter(|(position, file, text)| *position >= self.stored_files || *text != file.yaml);
        changed.map(|(_, file, text)| (file.path.clone(), text)).collect()
    }
}
