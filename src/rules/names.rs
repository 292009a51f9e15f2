//! Values by name. A name stays where it is in its file, so that loading a table copies no text.

use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashTable};
use wildmatch::WildMatch;

use super::source::SourceFile;
use super::table::Snippet;

pub(super) struct Names<T> {
    exact: HashTable<(Snippet, T)>,
    hasher: DefaultHashBuilder,
    /// The names with a `*`, in order of precedence.
    pub wild: Vec<(Snippet, T)>,
}

impl<T> Default for Names<T> {
    fn default() -> Self {
        Names::with_capacity(0)
    }
}

impl<T> Names<T> {
    pub fn with_capacity(count: usize) -> Self {
        Names { exact: HashTable::with_capacity(count), hasher: DefaultHashBuilder::default(), wild: Vec::new() }
    }
}

impl<T: Copy> Names<T> {
    /// Gives a name a value, in the place of any that it had.
    pub fn insert(&mut self, files: &[SourceFile], name: Snippet, value: T) {
        let hash = |name: Snippet| self.hasher.hash_one(name.text(files));
        let is_it = |(known, _): &(Snippet, T)| known.text(files) == name.text(files);
        self.exact.entry(hash(name), is_it, |&(known, _)| hash(known)).insert((name, value));
    }

    /// The same for a name in which `*` stands for any text.
    pub fn insert_pattern(&mut self, files: &[SourceFile], name: Snippet, value: T) {
        if name.text(files).as_bytes().contains(&b'*') {
            self.wild.push((name, value))
        } else {
            self.insert(files, name, value)
        }
    }

    /// The value of this very name, which is no pattern.
    pub fn get(&self, files: &[SourceFile], name: &str) -> Option<T> {
        self.exact.find(self.hasher.hash_one(name), |(known, _)| known.text(files) == name).map(|&(_, value)| value)
    }

    /// The value of this name, or else of the first pattern that matches it.
    pub fn matching(&self, files: &[SourceFile], name: &str) -> Option<T> {
        let by_pattern = || Some(self.wild.iter().find(|(pattern, _)| matches(pattern.text(files), name))?.1);
        self.get(files, name).or_else(by_pattern)
    }
}

/// Whether `text` matches a pattern in which `*` stands for any text.
pub(super) fn matches(pattern: &str, text: &str) -> bool {
    let Some((prefix, rest)) = pattern.split_once('*') else { return pattern == text };
    let Some(text) = text.strip_prefix(prefix) else { return false };
    if rest.contains('*') { WildMatch::new(&pattern[prefix.len()..]).matches(text) } else { text.ends_with(rest) }
}
