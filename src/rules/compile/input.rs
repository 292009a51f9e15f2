//! The files of all layers of a table, numbered as spans number them. The prelude comes first.

use std::sync::LazyLock;

use super::super::program::{Place, TableError};
use super::fault::{Checked, Fault};
use super::layers::{Layer, Origin};
use super::scalar::{Snippet, Span};
use super::section::Section;
use super::source::{Entry, SourceFile};

static PRELUDE_FILE: LazyLock<SourceFile> = LazyLock::new(|| {
    SourceFile::parse("prelude.yaml", include_str!("prelude.yaml").to_owned()).expect("every build reads the prelude")
});

pub struct Input<'a> {
    layers: &'a [Layer],
    pub files: Vec<&'a SourceFile>,
    /// The first file of each layer, and last the number of files.
    starts: Vec<usize>,
}

/// An entry of one of the files.
#[derive(Clone, Copy)]
pub struct Listed<'a> {
    file: u32,
    entry: &'a Entry,
}

impl<'a> Input<'a> {
    pub fn new(layers: &'a [Layer]) -> Input<'a> {
        let (mut files, mut starts) = (vec![&*PRELUDE_FILE], vec![0, 1]);
        for layer in layers {
            files.extend(&layer.files);
            starts.push(files.len());
        }
        Input { layers, files, starts }
    }

    /// The number of layers, with the prelude.
    pub fn layer_count(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn first_file(&self, layer: usize) -> usize {
        self.starts[layer]
    }

    pub fn layer_of(&self, file: u32) -> usize {
        self.starts.partition_point(|&start| start <= file as usize) - 1
    }

    pub fn is_built_in(&self, file: u32) -> bool {
        self.layer_of(file).checked_sub(1).is_none_or(|own| matches!(self.layers[own].origin, Origin::BuiltIn(_)))
    }

    pub fn ancestors(&self, layer: usize) -> Vec<usize> {
        layer.checked_sub(1).map_or(Vec::new(), |own| self.layers[own].ancestors.iter().map(|at| at + 1).collect())
    }

    pub fn all_entries(&self, layer: usize) -> impl Iterator<Item = Listed<'a>> {
        (self.starts[layer]..self.starts[layer + 1])
            .flat_map(|file| self.files[file].entries.iter().map(move |entry| Listed { file: file as u32, entry }))
    }

    pub fn entries(&self, layer: usize, section: Section) -> impl Iterator<Item = Listed<'a>> {
        self.all_entries(layer).filter(move |entry| entry.section() == Some(section))
    }

    /// The entries of a section in all layers, the table's own last.
    pub fn merged(&self, section: Section) -> impl Iterator<Item = Listed<'a>> {
        (0..self.layer_count()).flat_map(move |layer| self.entries(layer, section))
    }

    pub fn place(&self, span: Span) -> Place {
        self.files[span.file as usize].place(span)
    }

    pub fn error(&self, fault: Fault) -> TableError {
        self.files[fault.span.file as usize].error(fault.span.start, fault.message)
    }
}

impl<'a> Listed<'a> {
    pub fn section(self) -> Option<Section> {
        self.entry.section
    }

    pub fn key(self) -> Snippet<'a> {
        Snippet::new(self.file, &self.entry.key)
    }

    pub fn values(self) -> impl Iterator<Item = Snippet<'a>> {
        self.labelled_values().map(|(_, value)| value)
    }

    pub fn labelled_values(self) -> impl Iterator<Item = (Option<Snippet<'a>>, Snippet<'a>)> {
        let snippet = move |scalar| Snippet::new(self.file, scalar);
        self.entry.items.iter().map(move |item| (item.label.as_ref().map(snippet), snippet(&item.value)))
    }

    pub fn only_value(self) -> Checked<Snippet<'a>> {
        let value = self.values().next().filter(|_| self.entry.items.len() == 1);
        value.ok_or_else(|| self.key().span().fault("expected one value; quote a value that starts with `[`"))
    }
}
