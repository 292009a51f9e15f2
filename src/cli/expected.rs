//! The expected files of a test: which files they are, and which `RUN` lines each serves.
//!
//! `name.mir` has `name.out.mir` and any `name@LABEL.out.mir`, unless that is the one of a test `name@LABEL.mir`.

use std::collections::BTreeSet;
use std::fs::DirEntry;
use std::path::{Path, PathBuf};

use hashbrown::HashMap;
use hashbrown::hash_map::Entry;

use super::failure::{Failure, Outcome};
use super::input::{EXPECTED_SUFFIX, Source};
use crate::mir::{MirFile, run_line_pieces};

pub struct Expected {
    /// The test's path without `.mir`.
    stem: String,
    pub sources: Vec<Source>,
}

/// The names of the expected files in the folders of some tests, without their suffix.
pub struct Listing<'a>(HashMap<&'a Path, BTreeSet<String>>);

impl<'a> Listing<'a> {
    pub fn beside(tests: &'a [Source]) -> Outcome<Listing<'a>> {
        let mut folders = HashMap::new();
        for folder in tests.iter().map(Source::folder) {
            let Entry::Vacant(vacant) = folders.entry(folder) else { continue };
            let entries = std::fs::read_dir(folder).map_err(|error| Failure::io("read", folder.display(), error))?;
            let name = |entry: DirEntry| Some(entry.file_name().to_str()?.strip_suffix(EXPECTED_SUFFIX)?.to_owned());
            vacant.insert(entries.flatten().filter_map(name).collect());
        }
        Ok(Listing(folders))
    }

    /// What follows `stem` in each name that is just that, or goes on with `@`.
    fn labels(&self, folder: &Path, stem: &str) -> Vec<&str> {
        let (names, labelled) = (&self.0[folder], format!("{stem}@"));
        let others = names.range(labelled.clone()..).take_while(|name| name.starts_with(&labelled));
        names.get(stem).into_iter().chain(others).map(|name| &name[stem.len()..]).collect()
    }
}

impl Expected {
    pub fn of(test: &Source, listing: &Listing<'_>) -> Outcome<Expected> {
        let stem = test.name.strip_suffix(".mir").unwrap_or(&test.name);
        let own = Path::new(stem).file_name().unwrap_or_default().to_string_lossy();
        let mut expected = Expected { stem: stem.to_owned(), sources: Vec::new() };
        for label in listing.labels(test.folder(), &own) {
            let Some(path) = expected.path(label) else { continue };
            let source = Source::read(&path)?;
            // A label tells `RUN` lines apart, so a labelled file without any is someone else's.
            if label.is_empty() || run_line_pieces(&source.text).next().is_some() {
                expected.sources.push(source);
            }
        }
        Ok(expected)
    }

    /// The path for a label, which is empty or starts with `@`, unless that is another test's.
    fn path(&self, label: &str) -> Option<PathBuf> {
        let base = format!("{}{label}", self.stem);
        let is_free = || label.rfind('@') == Some(0) && !Path::new(&format!("{base}.mir")).exists();
        (label.is_empty() || is_free()).then(|| (base + EXPECTED_SUFFIX).into())
    }

    /// Where to write the results of the configuration with this index and name, beside the files `written` so far.
    pub fn next_path(&self, written: &[PathBuf], index: usize, configuration: &str) -> PathBuf {
        let name = configuration.replace(|each: char| !each.is_ascii_alphanumeric() && !"+-".contains(each), "");
        let numbered = (index + 1..).map(|number| format!("@{name}-{number}"));
        let paths =
            [String::new(), format!("@{name}")].into_iter().chain(numbered).filter_map(|label| self.path(&label));
        let is_own = |path: &PathBuf| self.sources.iter().any(|source| Path::new(&source.name) == path);
        paths.filter(|path| is_own(path) || !path.exists()).find(|path| !written.contains(path)).unwrap_or_default()
    }

    /// Removes those of its files that have not been `written` anew.
    pub fn remove_others(&self, written: &[PathBuf]) -> Outcome {
        let mut stale = self.sources.iter().filter(|old| written.iter().all(|new| new != Path::new(&old.name)));
        stale.try_for_each(|old| {
            std::fs::remove_file(&old.name).map_err(|error| Failure::io("remove", &old.name, error))
        })
    }
}

/// The `RUN` lines that an expected file serves. Any below its top were only copied from the test.
pub fn served_lines<'a>(file: &MirFile<'a>) -> impl Iterator<Item = &'a str> + use<'a> {
    run_line_pieces(file.comments)
}

/// The file with the results under `command`. One that names no `RUN` line serves all, and one that names only the
/// first part of a continued line serves that line.
pub fn serving<'f, 'a>(files: &'f [MirFile<'a>], command: Option<&str>) -> Option<&'f MirFile<'a>> {
    let Some(command) = command else { return files.first() };
    let starts = |line: &str| {
        let start = line.strip_suffix('\\').map(str::trim_ascii_end);
        start.and_then(|start| command.strip_prefix(start)).is_some_and(|rest| rest.starts_with(' '))
    };
    let exact = files.iter().find(|file| served_lines(file).any(|line| line == command));
    exact.or_else(|| files.iter().find(|file| served_lines(file).next().is_none() || served_lines(file).any(starts)))
}
