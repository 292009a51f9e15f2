//! Finds a table's files: its own, and those of the tables that it extends.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::super::program::TableError;
use super::scalar::Snippet;
use super::section::Section;
use super::source::{Entry, MAX_FILE_BYTES, SourceFile};
use crate::mir::suggestion;

/// How long a chain of tables that extend each other may be.
const MAX_CHAIN: usize = 64;

/// The name of each built-in table, with the path and text of each of its files.
pub type Library<'a> = &'a [(&'a str, &'a [(&'a str, &'a str)])];

/// The files of one folder.
#[derive(Clone)]
pub struct Layer {
    pub origin: Origin,
    pub files: Vec<SourceFile>,
    /// The positions of all layers that it extends, however indirectly, in rising order.
    pub ancestors: Vec<usize>,
}

#[derive(Clone, PartialEq)]
pub enum Origin {
    BuiltIn(String),
    Folder(PathBuf),
    Text,
}

impl Layer {
    /// The entries of a section, each with the position of its file.
    pub fn entries(&self, section: Section) -> impl Iterator<Item = (usize, &Entry)> {
        let all = self.files.iter().enumerate().flat_map(|(at, file)| file.entries.iter().map(move |it| (at, it)));
        all.filter(move |(_, entry)| entry.section == Some(section))
    }
}

/// Collects layers so that each comes after all that it extends.
pub struct Layers<'a> {
    library: Library<'a>,
    /// Texts that stand in for files on disk, as an editor has them.
    unsaved: &'a [(PathBuf, String)],
    done: Vec<Layer>,
    open: Vec<Origin>,
}

type Found<T> = Result<T, Vec<TableError>>;

impl<'a> Layers<'a> {
    pub fn new(library: Library<'a>, unsaved: &'a [(PathBuf, String)]) -> Layers<'a> {
        Layers { library, unsaved, done: Vec::new(), open: Vec::new() }
    }

    /// The layers of the table that the user names. A built-in name wins over a folder; `./name` says the folder.
    pub fn of_name(mut self, name: &str) -> Found<Vec<Layer>> {
        let folder = self.library.iter().all(|table| table.0 != name).then(|| PathBuf::from(name));
        self.add_named(name, folder, &|message| TableError::new(name, (0, 0), message)).map(|_| self.done)
    }

    /// The layers of a table that is one file.
    pub fn of_text(mut self, path: &str, yaml: &str) -> Found<Vec<Layer>> {
        let file = SourceFile::parse(path, yaml.to_owned()).map_err(|error| vec![error])?;
        self.add(Origin::Text, vec![file], None).map(|_| self.done)
    }

    /// Gives the position of the layer.
    fn add_named(&mut self, name: &str, folder: Option<PathBuf>, error: &dyn Fn(String) -> TableError) -> Found<usize> {
        let folder = folder.filter(|folder| folder.is_dir());
        let built_in = self.library.iter().find(|table| table.0 == name).map(|table| table.1);
        let origin = match (&folder, built_in) {
            (Some(folder), _) => Origin::Folder(folder.canonicalize().unwrap_or_else(|_| folder.clone())),
            (None, Some(_)) => Origin::BuiltIn(name.to_owned()),
            (None, None) => {
                let hint = suggestion(name, self.library.iter().map(|table| table.0));
                return Err(vec![error(format!("`{name}` is neither a built-in target nor a folder{hint}"))]);
            }
        };
        if self.open.contains(&origin) {
            return Err(vec![error(format!("`{name}` extends itself"))]);
        } else if self.open.len() == MAX_CHAIN {
            return Err(vec![error(format!("tables extend each other more than {MAX_CHAIN} deep"))]);
        } else if let Some(known) = self.done.iter().position(|done| done.origin == origin) {
            return Ok(known);
        }
        let files = match &folder {
            Some(folder) => self.read_folder(folder)?,
            None => all_of(built_in.into_iter().flatten().map(|&(path, yaml)| SourceFile::parse(path, yaml.into())))?,
        };
        self.add(origin, files, folder.as_deref())
    }

    fn add(&mut self, origin: Origin, files: Vec<SourceFile>, folder: Option<&Path>) -> Found<usize> {
        self.open.push(origin.clone());
        let (layer, mut ancestors) = (Layer { origin, files, ancestors: Vec::new() }, Vec::new());
        for (file, entry) in layer.entries(Section::Extends) {
            // Of two extended tables the first takes precedence, so it is added last.
            for name in entry.items.iter().rev().map(|item| Snippet::new(0, &item.value)) {
                let beside = folder.and_then(|folder| find_extended(folder, name.text));
                let parent = self.add_named(name.text, beside, &|it| layer.files[file].error(name.span().start, it))?;
                ancestors.extend(self.done[parent].ancestors.iter().copied().chain([parent]));
            }
        }
        ancestors.sort_unstable();
        ancestors.dedup();
        self.open.pop();
        self.done.push(Layer { ancestors, ..layer });
        Ok(self.done.len() - 1)
    }

    fn read_folder(&self, folder: &Path) -> Found<Vec<SourceFile>> {
        let paths = rule_files(folder).map_err(|error| vec![TableError::new(folder.display(), (0, 0), error)])?;
        all_of(paths.iter().map(|path| {
            let (name, real_path) = (path.display().to_string(), path.canonicalize().ok());
            let yaml = match self.unsaved.iter().find(|(unsaved, _)| Some(unsaved) == real_path.as_ref()) {
                Some((_, yaml)) => Ok(yaml.clone()),
                None => File::open(path).and_then(|file| io::read_to_string(file.take(MAX_FILE_BYTES as u64 + 1))),
            };
            SourceFile::parse(&name, yaml.map_err(|error| TableError::new(&name, (0, 0), error))?)
        }))
    }
}

/// The rule files of a folder, in the order of their names.
pub fn rule_files(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths: Vec<_> = fs::read_dir(folder)?.flatten().map(|entry| entry.path()).collect();
    paths.retain(|path| {
        let hidden = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        !hidden && path.extension().is_some_and(|extension| extension == "yaml" || extension == "yml")
    });
    paths.sort();
    if paths.is_empty() { Err(io::Error::other("this folder has no .yaml file")) } else { Ok(paths) }
}

fn all_of(outcomes: impl Iterator<Item = Result<SourceFile, TableError>>) -> Found<Vec<SourceFile>> {
    let mut errors = Vec::new();
    let files = outcomes.filter_map(|outcome| outcome.map_err(|error| errors.push(error)).ok()).collect();
    if errors.is_empty() { Ok(files) } else { Err(errors) }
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
