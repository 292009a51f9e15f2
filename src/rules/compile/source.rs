//! Turns a rule file's YAML into flat entries. Nothing else in the rule language knows `serde_yaml`.

use std::fmt;

use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};

use super::super::program::{Place, TableError};
use super::scalar::{Scalar, Span};
use super::section::{Holds, Section};

/// The largest rule file that is read.
pub const MAX_FILE_BYTES: usize = 16 << 20;
/// How many brackets may be open at once. YAML's scanner takes time in the square of that.
const MAX_OPEN_BRACKETS: usize = 1000;

/// A key with its value or list of values.
#[derive(Clone, Debug)]
pub struct Entry {
    /// `None` if the key is an unknown section.
    pub section: Option<Section>,
    pub key: Scalar,
    pub items: Vec<Item>,
}

#[derive(Clone, Debug)]
pub struct Item {
    pub label: Option<Scalar>,
    pub value: Scalar,
}

/// One rule file.
#[derive(Clone, Debug)]
pub struct SourceFile {
    pub path: String,
    /// The text that the scalars point into.
    pub yaml: String,
    line_starts: Vec<u32>,
    pub entries: Vec<Entry>,
}

impl SourceFile {
    pub fn parse(path: &str, yaml: String) -> Result<SourceFile, TableError> {
        if yaml.len() > MAX_FILE_BYTES {
            return Err(TableError::new(path, (0, 0), format!("a rule file may have at most {MAX_FILE_BYTES} bytes")));
        }
        let line_starts = [0].into_iter().chain(yaml.match_indices('\n').map(|(at, _)| at as u32 + 1)).collect();
        let mut file = SourceFile { path: path.to_owned(), yaml, line_starts, entries: Vec::new() };
        if let Some(at) = too_deep_at(&file.yaml) {
            return Err(file.error(at as u32, format!("brackets nest more than {MAX_OPEN_BRACKETS} deep")));
        }
        // YAML has no `...` before its first document, but people write one.
        let documents = file.yaml.trim_start_matches('\u{feff}').trim_start_matches("...");
        let mut reader = Reader { yaml: &file.yaml, cursor: 0, bytes_read: 0, entries: Vec::new(), items: Vec::new() };
        for document in serde_yaml::Deserializer::from_str(documents) {
            Part { reader: &mut reader, level: Level::File }.deserialize(document).map_err(|error| {
                let at = error.location().map(|at| (at.line() as u32, at.column() as u32));
                TableError::new(path, at.unwrap_or_else(|| file.position(reader.cursor as u32)), error)
            })?;
        }
        file.entries = reader.entries;
        Ok(file)
    }

    /// The same entries, with the places that `origin` gives their bytes in another file.
    pub fn traced_back(mut self, other: &SourceFile, origin: &impl Fn(u32) -> u32) -> SourceFile {
        for Entry { key, items, .. } in &mut self.entries {
            let values = items.iter_mut().flat_map(|item| item.label.iter_mut().chain([&mut item.value]));
            values.chain([key]).for_each(|scalar| scalar.trace_back(origin));
        }
        SourceFile { yaml: other.yaml.clone(), line_starts: other.line_starts.clone(), ..self }
    }

    /// The line and column of a byte, counted from 1.
    pub fn position(&self, offset: u32) -> (u32, u32) {
        let line = self.line_starts.partition_point(|&start| start <= offset);
        let before = self.yaml.get(self.line_starts[line - 1] as usize..offset as usize).unwrap_or_default();
        (line as u32, before.trim_start_matches('\u{feff}').chars().count() as u32 + 1)
    }

    pub fn place(&self, span: Span) -> Place {
        let (line, column) = self.position(span.start);
        Place { file: span.file.into(), line: line.into(), column: column.into() }
    }

    pub fn error(&self, offset: u32, message: impl fmt::Display) -> TableError {
        TableError::new(&self.path, self.position(offset), message)
    }
}

fn too_deep_at(yaml: &str) -> Option<usize> {
    let mut open = 0usize;
    yaml.bytes().position(|byte| {
        open = (open + usize::from(matches!(byte, b'[' | b'{'))).saturating_sub(matches!(byte, b']' | b'}').into());
        open > MAX_OPEN_BRACKETS
    })
}

struct Reader<'a> {
    yaml: &'a str,
    /// How far into `yaml` the scalars read so far reach.
    cursor: usize,
    bytes_read: usize,
    entries: Vec<Entry>,
    /// The scalars that belong to no entry yet.
    items: Vec<Item>,
}

#[derive(Clone, Copy, PartialEq)]
enum Level {
    File,
    Section(Section),
    Value(Holds),
    Rule,
    Text,
}

struct Part<'r, 'a> {
    reader: &'r mut Reader<'a>,
    level: Level,
}

impl<'de> DeserializeSeed<'de> for Part<'_, '_> {
    type Value = ();

    fn deserialize<D: de::Deserializer<'de>>(self, yaml: D) -> Result<(), D::Error> {
        if self.level == Level::Text { yaml.deserialize_str(self) } else { yaml.deserialize_any(self) }
    }
}

impl<'de> Visitor<'de> for Part<'_, '_> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self.level {
            Level::File => "sections such as `opcodes:`",
            Level::Section(_) => "`name: value` entries",
            Level::Value(_) => "a value or a list; quote text that holds `: `",
            Level::Rule | Level::Text => "a line of text; quote text that holds `: ` or starts with `[`",
        })
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<(), E> {
        if matches!(self.level, Level::File | Level::Section(_)) {
            return Err(E::invalid_type(de::Unexpected::Str(text), &self));
        }
        let Reader { yaml, cursor, bytes_read, items, .. } = self.reader;
        *bytes_read += text.len() + 1;
        if *bytes_read > MAX_FILE_BYTES {
            return Err(E::custom("the aliases of this file expand too far"));
        }
        items.push(Item { label: None, value: Scalar::locate(text, yaml, cursor) });
        Ok(())
    }

    fn visit_bool<E: de::Error>(self, value: bool) -> Result<(), E> {
        self.visit_str(&value.to_string())
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<(), E> {
        self.visit_str(&value.to_string())
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<(), E> {
        self.visit_str(&value.to_string())
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<(), E> {
        self.visit_str(&format!("{value:?}"))
    }

    fn visit_unit<E: de::Error>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_none<E: de::Error>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        let level = match self.level {
            Level::Value(Holds::Rules) => Level::Rule,
            Level::Value(_) => Level::Text,
            _ => return Err(de::Error::invalid_type(de::Unexpected::Seq, &self)),
        };
        while list.next_element_seed(Part { reader: self.reader, level })?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        if matches!(self.level, Level::Value(_) | Level::Text) {
            return Err(de::Error::invalid_type(de::Unexpected::Map, &self));
        }
        let reader = self.reader;
        while map.next_key_seed(Part { reader, level: Level::Text })?.is_some() {
            let Some(Item { value: key, .. }) = reader.items.pop() else { break };
            let section = match self.level {
                Level::Rule => {
                    map.next_value_seed(Part { reader, level: Level::Text })?;
                    reader.items.last_mut().into_iter().for_each(|rule| rule.label = Some(key.clone()));
                    continue;
                }
                Level::Section(section) => Some(section),
                _ => key.text.parse::<Section>().ok(),
            };
            match section {
                Some(section) if self.level == Level::File && section.has_keys() => {
                    map.next_value_seed(Part { reader, level: Level::Section(section) })?;
                    continue;
                }
                Some(section) => map.next_value_seed(Part { reader, level: Level::Value(section.holds()) })?,
                None => _ = map.next_value::<de::IgnoredAny>()?,
            }
            reader.entries.push(Entry { section, key, items: std::mem::take(&mut reader.items) });
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::super::scalar::Snippet;
    use super::*;

    #[test]
    fn a_word_knows_its_place_in_every_style_of_scalar() {
        for value in
            ["one two", "'one ''x'' two'", "\"one \\\"x\\\" two\"", ">-\n    [one\n    two", "|\n    one\n\n      two"]
        {
            let file = SourceFile::parse("f", format!("# one two\ndefine:\n  a: 0x10 # two\n  b: {value}\n")).unwrap();
            let snippet = Snippet::new(0, &file.entries[1].items[0].value);
            let span = snippet.part(&snippet.text[snippet.text.find("two").unwrap()..]).span();
            assert_eq!(span.start as usize, file.yaml.rfind("two").unwrap(), "{value}");
            assert_eq!(&file.yaml[span.range()], "two");
        }
    }
}
