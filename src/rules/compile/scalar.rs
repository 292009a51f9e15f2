//! YAML scalars that know where each of their bytes stands in the file.
//!
//! `serde_yaml` has no spans. It lends out most scalars as slices of the input, which says where they are. The others
//! differ from the input only by white space, quotes and escapes, and are laid over it character by character.

/// Bytes of one of a table's files.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span {
    pub file: u32,
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn to(self, last: Span) -> Span {
        Span { end: last.end, ..self }
    }

    #[cfg(any(feature = "cli", test))]
    pub fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }
}

#[derive(Clone, Debug)]
pub struct Scalar {
    pub text: String,
    /// Pairs of an offset in `text` and that in the file, wherever the two get out of step.
    steps: Vec<(u32, u32)>,
}

impl Scalar {
    /// Finds `text` in `yaml`, as the next scalar from `cursor` on, and moves the cursor past it.
    pub fn locate(text: &str, yaml: &str, cursor: &mut usize) -> Scalar {
        let lent_at = (text.as_ptr() as usize).checked_sub(yaml.as_ptr() as usize).filter(|&at| at < yaml.len());
        let (steps, end) = match lent_at {
            Some(at) => (vec![(0, at as u32)], at + text.len()),
            None => search(text, yaml, *cursor),
        };
        *cursor = end.max(*cursor);
        Scalar { text: text.to_owned(), steps }
    }

    fn offset_in_file(&self, offset: u32) -> u32 {
        let (own, in_file) = self.steps[self.steps.partition_point(|&(own, _)| own <= offset).saturating_sub(1)];
        in_file + offset.saturating_sub(own)
    }

    /// Makes it point to where `origin` says that each byte of its file came from.
    pub fn trace_back(&mut self, origin: &impl Fn(u32) -> u32) {
        let mut steps = Vec::new();
        for offset in 0..=self.text.len() as u32 {
            step_to(&mut steps, offset as usize, origin(self.offset_in_file(offset)) as usize);
        }
        self.steps = steps;
    }
}

fn step_to(steps: &mut Vec<(u32, u32)>, own: usize, in_file: usize) {
    let (own, in_file) = (own as u32, in_file as u32);
    if steps.last().is_none_or(|&(last_own, last_in_file)| last_in_file + (own - last_own) != in_file) {
        steps.push((own, in_file));
    }
}

/// Only YAML's own syntax stands between two scalars. What is written otherwise than it reads, such as an alias or
/// `0x10`, is taken to be the next word.
fn search(text: &str, yaml: &str, from: usize) -> (Vec<(u32, u32)>, usize) {
    let mut at = from;
    while let Some(next) = yaml[at..].chars().next() {
        let rest = &yaml[at..];
        let word = || rest.find(|each: char| each.is_whitespace() || ",]}".contains(each)).unwrap_or(rest.len());
        let is_block_header = matches!(next, '|' | '>') && rest[1..word()].trim_matches(['-', '+']).len() <= 1;
        at += match next {
            '#' => rest.find('\n').unwrap_or(rest.len()),
            '&' | '!' => word(),
            _ if is_block_header => word(),
            _ if next.is_whitespace() => next.len_utf8(),
            _ if let Some(found) = overlay(text, yaml, at) => return found,
            ':' | '-' | '?' | ',' | '.' | '[' | ']' | '{' | '}' | '"' | '\'' | '\u{feff}' => next.len_utf8(),
            _ => return (vec![(0, at as u32)], at + word()),
        };
    }
    (vec![(0, from as u32)], from)
}

/// The steps and the end of `text`, if it is written from `at` on.
fn overlay(text: &str, yaml: &str, mut at: usize) -> Option<(Vec<(u32, u32)>, usize)> {
    let mut steps = Vec::new();
    for (offset, wanted) in text.char_indices().filter(|(_, each)| !each.is_whitespace()) {
        while !yaml[at..].starts_with(wanted) {
            at += match yaml.as_bytes()[at..] {
                _ if steps.is_empty() && !yaml[at..].starts_with('\\') => return None,
                [b'\\', b'n' | b't' | b'r', ..] => 2,
                [b'\\' | b'\'', ..] => 1,
                _ => yaml[at..].chars().next().filter(|each| each.is_whitespace())?.len_utf8(),
            };
        }
        step_to(&mut steps, offset, at);
        at += wanted.len_utf8();
    }
    if steps.is_empty() {
        steps.push((0, at as u32));
    }
    Some((steps, at))
}

/// A part of a scalar of one of a table's files.
#[derive(Clone, Copy)]
pub struct Snippet<'a> {
    file: u32,
    scalar: &'a Scalar,
    pub text: &'a str,
}

impl<'a> Snippet<'a> {
    pub fn new(file: u32, scalar: &'a Scalar) -> Snippet<'a> {
        Snippet { file, scalar, text: &scalar.text }
    }

    /// The snippet for a slice of the same scalar.
    pub fn part(self, text: &'a str) -> Snippet<'a> {
        Snippet { text, ..self }
    }

    pub fn span(self) -> Span {
        let text = if self.text.trim().is_empty() { &self.text[..0] } else { self.text.trim() };
        let offset = (text.as_ptr() as usize - self.scalar.text.as_ptr() as usize) as u32;
        let start = self.scalar.offset_in_file(offset);
        let last = (text.len() as u32).checked_sub(1).map(|last| self.scalar.offset_in_file(offset + last));
        Span { file: self.file, start, end: last.map_or(start, |last| start.max(last + 1)) }
    }

    /// The names in it, which are separated by commas.
    pub fn names(self) -> impl Iterator<Item = Snippet<'a>> {
        self.text.split(',').map(str::trim).filter(|name| !name.is_empty()).map(move |name| self.part(name))
    }
}
