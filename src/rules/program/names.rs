//! Values by name, where a name may be a pattern.

use std::collections::BTreeMap;

use rkyv::{Archive, Serialize};

#[derive(Archive, Serialize)]
pub struct Names<T> {
    exact: BTreeMap<String, T>,
    /// The names with a `*`, in order of precedence.
    wild: Vec<(String, T)>,
}

impl<T> Default for Names<T> {
    fn default() -> Self {
        Names { exact: BTreeMap::new(), wild: Vec::new() }
    }
}

impl<T> Names<T> {
    /// Gives a name a value. A pattern goes before or after those that there are.
    pub fn insert(&mut self, name: &str, value: T, goes_first: bool) {
        match name.contains('*') {
            true => self.wild.insert(if goes_first { 0 } else { self.wild.len() }, (name.to_owned(), value)),
            false => _ = self.exact.insert(name.to_owned(), value),
        }
    }

    /// The value of this very name or pattern.
    pub fn get(&self, name: &str) -> Option<&T> {
        self.exact.get(name).or_else(|| Some(&self.wild.iter().find(|(pattern, _)| pattern == name)?.1))
    }

    /// The value of this name, or else of the first pattern that matches it.
    pub fn matching(&self, name: &str) -> Option<&T> {
        self.exact.get(name).or_else(|| Some(&self.wild.iter().find(|(pattern, _)| matches(pattern, name))?.1))
    }
}

impl<T: Archive> ArchivedNames<T> {
    /// The names that are no patterns.
    pub fn exact_names(&self) -> impl Iterator<Item = &str> {
        self.exact.keys().map(|name| name.as_str())
    }

    /// As [`Names::matching`].
    pub fn matching(&self, name: &str) -> Option<&T::Archived> {
        self.exact.get(name).or_else(|| Some(&self.wild.iter().find(|entry| matches(&entry.0, name))?.1))
    }
}

/// Whether `text` matches a pattern in which `*` stands for any text.
pub fn matches(pattern: &str, text: &str) -> bool {
    // Most attempts fail within a few bytes.
    let same =
        pattern.bytes().zip(text.bytes()).take_while(|&(wanted, found)| wanted == found && wanted != b'*').count();
    if pattern.as_bytes().get(same) != Some(&b'*') {
        return same == pattern.len() && same == text.len();
    }
    let (rest, text) = (&pattern[same + 1..], &text[same..]);
    if rest.is_empty() {
        return true;
    }
    let (middle, suffix) = rest.rsplit_once('*').unwrap_or(("", rest));
    let Some(text) = text.strip_suffix(suffix) else { return false };
    middle.split('*').try_fold(text, |text, part| Some(text.split_once(part)?.1)).is_some()
}

#[cfg(test)]
mod tests {
    use super::matches;

    #[test]
    fn a_star_stands_for_any_text() {
        for (pattern, text, expected) in [
            ("RET", "RET", true),
            ("RET", "RETQ", false),
            ("RETQ", "RET", false),
            ("é*", "è", false),
            ("RET*", "RET", true),
            ("*_term", "S_MOV_term", true),
            ("a*a", "a", false),
            ("a.*.b.*c", "a.x.b.c", true),
            ("a*b*c*d", "acbd", false),
        ] {
            assert_eq!(matches(pattern, text), expected, "{pattern} on {text}");
        }
    }
}
