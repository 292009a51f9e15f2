//! Finds a table's files: its own, and those of the tables that it extends.

use std::borrow::Cow::Borrowed;
use std::path::{Path, PathBuf};

use super::source::Section::*;
use super::source::{Entry, Item, SourceFile, TableError, read_folder};
use crate::mir::suggestion;

/// The version of the rule language that this release reads.
const FORMAT: &str = "1";

/// The tables in `rules/`, by name.
pub static BUILT_IN: &[(&str, &[SourceFile])] = include!(concat!(env!("OUT_DIR"), "/built_in.rs"));

/// The files of one folder.
pub struct Layer {
    identity: Identity,
    pub files: Vec<SourceFile>,
}

#[derive(Clone, PartialEq)]
enum Identity {
    BuiltIn(&'static str),
    Folder(PathBuf),
    Text,
}

/// Collects layers so that each comes after all that it extends.
#[derive(Default)]
pub struct Layers {
    pub done: Vec<Layer>,
    open: Vec<Identity>,
}

impl Layers {
    /// Adds the table that the user names. A built-in name wins over a folder; `./name` says the folder.
    pub fn add_named(&mut self, name: &str) -> Result<(), Vec<TableError>> {
        let folder = built_in(name).is_none().then(|| PathBuf::from(name));
        self.add_folder_or_built_in(name, folder, &|message| TableError::new(name, 0, message))
    }

    /// Adds a table that is one file.
    pub fn add_text(&mut self, path: &str, yaml: &str) -> Result<(), Vec<TableError>> {
        let file = SourceFile::parse(path, yaml).map_err(|error| vec![error])?;
        self.add(Layer { identity: Identity::Text, files: vec![file] }, None)
    }

    /// Whether every layer was checked when this program was built.
    pub fn are_built_in(&self) -> bool {
        self.done.iter().all(|layer| matches!(layer.identity, Identity::BuiltIn(_)))
    }

    fn add_folder_or_built_in(
        &mut self,
        name: &str,
        folder: Option<PathBuf>,
        error: &dyn Fn(String) -> TableError,
    ) -> Result<(), Vec<TableError>> {
        let folder = folder.filter(|folder| folder.is_dir());
        let layer = match (&folder, built_in(name)) {
            (Some(folder), _) => {
                let identity = Identity::Folder(folder.canonicalize().unwrap_or_else(|_| folder.clone()));
                Layer { identity, files: read_folder(folder)? }
            }
            (None, Some(&(name, files))) => Layer { identity: Identity::BuiltIn(name), files: files.to_vec() },
            (None, None) => {
                let hint = suggestion(name, BUILT_IN.iter().map(|table| table.0));
                return Err(vec![error(format!("`{name}` is neither a built-in target nor a folder{hint}"))]);
            }
        };
        if self.open.contains(&layer.identity) {
            return Err(vec![error(format!("`{name}` extends itself"))]);
        }
        if self.done.iter().any(|done| done.identity == layer.identity) {
            return Ok(());
        }
        self.add(layer, folder.as_deref())
    }

    fn add(&mut self, layer: Layer, folder: Option<&Path>) -> Result<(), Vec<TableError>> {
        check_format(&layer).map_err(|error| vec![error])?;
        self.open.push(layer.identity.clone());
        for file in &layer.files {
            // Of two extended tables the first takes precedence, so it is added last.
            for &item in file.entries.iter().filter(|entry| entry.section == Extends).flat_map(|e| file.items(e)).rev()
            {
                let name = file.text(item);
                let beside = folder.and_then(|folder| find_extended(folder, name));
                self.add_folder_or_built_in(name, beside, &|message| TableError::new(&file.path, item.line, message))?;
            }
        }
        self.open.pop();
        self.done.push(layer);
        Ok(())
    }
}

/// A plain name is first looked for beside the extending folder, so that a copy of `rules/` is self-contained.
fn find_extended(folder: &Path, name: &str) -> Option<PathBuf> {
    if name.contains(['/', '.']) {
        return Some(folder.join(name));
    }
    let sibling = match folder.file_name() {
        Some(_) => folder.with_file_name(name),
        None => folder.join("..").join(name),
    };
    let is_itself = sibling.canonicalize().ok() == folder.canonicalize().ok();
    (!is_itself && sibling.join("target.yaml").is_file()).then_some(sibling)
}

fn built_in(name: &str) -> Option<&'static (&'static str, &'static [SourceFile])> {
    BUILT_IN.iter().find(|table| table.0 == name)
}

fn check_format(layer: &Layer) -> Result<(), TableError> {
    let mut stated = false;
    for file in &layer.files {
        for &item in file.entries.iter().filter(|entry| entry.section == Format).flat_map(|entry| file.items(entry)) {
            if file.text(item) != FORMAT {
                let message = format!("this release reads format {FORMAT}, not {}", file.text(item));
                return Err(TableError::new(&file.path, item.line, message));
            }
            stated = true;
        }
    }
    match layer.files.first() {
        Some(file) if !stated => Err(TableError::new(&file.path, 1, format!("a table must say `format: {FORMAT}`"))),
        _ => Ok(()),
    }
}
