//! Turns a table's YAML into flat entries that know their lines. The build script uses this file too.
//!
//! `serde_yaml` has no spans, but it lends out most scalars as slices of the input, which says where they are.

use std::borrow::Cow;
use std::path::Path;
use std::{fmt, fs};

use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use strum::{EnumString, VariantNames};

/// The largest rule file that is read.
const MAX_FILE_BYTES: usize = 16 << 20;

/// A line of a rule file.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Location {
    /// The file's path. A built-in table's starts with `rules/`.
    pub file: String,
    /// The line, counted from 1; 0 for the file as a whole.
    pub line: u32,
}

impl fmt::Display for Location {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.line == 0 { out.write_str(&self.file) } else { write!(out, "{}:{}", self.file, self.line) }
    }
}

/// A mistake in a rule table.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TableError {
    /// Where it is.
    pub location: Location,
    /// What is wrong.
    pub message: String,
}

impl TableError {
    pub(crate) fn new(file: impl fmt::Display, line: u32, message: impl fmt::Display) -> TableError {
        TableError { location: Location { file: file.to_string(), line }, message: message.to_string() }
    }
}

impl fmt::Display for TableError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}: {}", self.location, self.message)
    }
}

impl std::error::Error for TableError {}

/// A top-level key of a rule file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, VariantNames)]
#[strum(serialize_all = "camelCase")]
pub enum Section {
    Format,
    Llvm,
    Target,
    Extends,
    Triples,
    Platforms,
    Attributes,
    Cpus,
    Features,
    Options,
    Pointers,
    Instructions,
    Define,
    Opcodes,
    Intrinsics,
    Expansions,
    Lowerings,
    Libcalls,
    Meanings,
    /// Any other key, which the table reports.
    #[strum(disabled)]
    Unknown,
}

impl Section {
    /// Whether it maps keys to values, rather than being one value or list.
    fn has_keys(self) -> bool {
        !matches!(self, Section::Format | Section::Llvm | Section::Target | Section::Extends | Section::Unknown)
    }
}

/// A YAML scalar: a range of [`SourceFile::text`], and the line where it starts.
#[derive(Clone, Copy, Debug)]
pub struct Item {
    pub start: u32,
    pub end: u32,
    pub line: u32,
}

/// A key with its value or list of values, which are a range of [`SourceFile::items`].
#[derive(Clone, Copy, Debug)]
pub struct Entry {
    pub section: Section,
    pub key: Item,
    pub first_item: u32,
    pub item_count: u32,
}

/// One rule file. It holds no pointers but these four, so a built-in one is plain static data.
#[derive(Clone, Debug)]
pub struct SourceFile {
    pub path: Cow<'static, str>,
    /// Every scalar of the file, one after the other.
    pub text: Cow<'static, str>,
    pub entries: Cow<'static, [Entry]>,
    pub items: Cow<'static, [Item]>,
}

impl SourceFile {
    pub fn text(&self, item: Item) -> &str {
        &self.text[item.start as usize..item.end as usize]
    }

    pub fn items(&self, entry: &Entry) -> &[Item] {
        &self.items[entry.first_item as usize..][..entry.item_count as usize]
    }

    pub fn parse(path: &str, yaml: &str) -> Result<SourceFile, TableError> {
        if yaml.len() > MAX_FILE_BYTES {
            return Err(TableError::new(path, 0, format!("a rule file may have at most {MAX_FILE_BYTES} bytes")));
        }
        // YAML has no `...` before its first document, but people write one.
        let yaml = yaml.trim_start_matches('\u{feff}').trim_start_matches("...");
        let (text, entries, items) = Default::default();
        let mut reader = Reader { yaml, offset: 0, line: 1, text, entries, items };
        for document in serde_yaml::Deserializer::from_str(yaml) {
            Node { reader: &mut reader, place: Place::File }.deserialize(document).map_err(|error| {
                TableError::new(path, error.location().map_or(reader.line, |at| at.line() as u32), error)
            })?;
        }
        let Reader { text, entries, items, .. } = reader;
        Ok(SourceFile { path: path.to_owned().into(), text: text.into(), entries: entries.into(), items: items.into() })
    }
}

/// The rule files of a folder, in the order of their names.
pub fn read_folder(folder: &Path) -> Result<Vec<SourceFile>, Vec<TableError>> {
    let listing = fs::read_dir(folder).map_err(|error| vec![TableError::new(folder.display(), 0, error)])?;
    let mut paths: Vec<_> = listing.flatten().map(|entry| entry.path()).collect();
    paths.retain(|path| {
        let hidden = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        !hidden && path.extension().is_some_and(|extension| extension == "yaml" || extension == "yml")
    });
    paths.sort();
    if paths.is_empty() {
        return Err(vec![TableError::new(folder.display(), 0, "this folder has no .yaml file")]);
    }
    let (mut files, mut errors) = (Vec::new(), Vec::new());
    for path in paths {
        let name = path.display().to_string();
        let yaml = fs::read_to_string(&path).map_err(|error| TableError::new(&name, 0, error));
        match yaml.and_then(|yaml| SourceFile::parse(&name, &yaml)) {
            Ok(file) => files.push(file),
            Err(error) => errors.push(error),
        }
    }
    if errors.is_empty() { Ok(files) } else { Err(errors) }
}

struct Reader<'a> {
    yaml: &'a str,
    /// How far into `yaml` the scalars read so far reach, and the line there.
    offset: usize,
    line: u32,
    text: String,
    entries: Vec<Entry>,
    items: Vec<Item>,
}

impl Reader<'_> {
    fn store(&mut self, scalar: &str) -> Result<Item, &'static str> {
        let rest = &self.yaml[self.offset..];
        let lent_at = (scalar.as_ptr() as usize).checked_sub(rest.as_ptr() as usize).filter(|&at| at < rest.len());
        let skipped = lent_at.or_else(|| find_outside_comments(rest, scalar.split_whitespace().next()?)).unwrap_or(0);
        self.line += rest[..skipped].matches('\n').count() as u32;
        let item =
            Item { start: self.text.len() as u32, end: (self.text.len() + scalar.len()) as u32, line: self.line };
        self.offset += skipped + if lent_at.is_some() { scalar.len() } else { 0 };
        self.text.push_str(scalar);
        if self.text.len() > MAX_FILE_BYTES { Err("the aliases of this file expand too far") } else { Ok(item) }
    }
}

/// Where a scalar that spans lines, and so is not lent out, starts.
fn find_outside_comments(yaml: &str, first_word: &str) -> Option<usize> {
    let in_comment = |at: usize| yaml[..at].rsplit('\n').next().is_some_and(|line| line.contains('#'));
    yaml.match_indices(first_word).map(|(at, _)| at).find(|&at| !in_comment(at))
}

#[derive(Clone, Copy)]
enum Place {
    File,
    Section(Section),
    Value,
    ListEntry,
}

struct Node<'r, 'a> {
    reader: &'r mut Reader<'a>,
    place: Place,
}

impl<'de> DeserializeSeed<'de> for Node<'_, '_> {
    type Value = ();

    fn deserialize<D: de::Deserializer<'de>>(self, yaml: D) -> Result<(), D::Error> {
        if matches!(self.place, Place::ListEntry) { yaml.deserialize_str(self) } else { yaml.deserialize_any(self) }
    }
}

impl<'de> Visitor<'de> for Node<'_, '_> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self.place {
            Place::File => "sections such as `opcodes:`",
            Place::Section(_) => "`name: value` entries",
            Place::Value => "a value or a list; quote text that holds `: `",
            Place::ListEntry => "a line of text; quote text that holds `: ` or starts with `[`",
        })
    }

    fn visit_str<E: de::Error>(self, scalar: &str) -> Result<(), E> {
        if matches!(self.place, Place::File | Place::Section(_)) {
            return Err(E::invalid_type(de::Unexpected::Str(scalar), &self));
        }
        let item = self.reader.store(scalar).map_err(E::custom)?;
        self.reader.items.push(item);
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
        if !matches!(self.place, Place::Value) {
            return Err(de::Error::invalid_type(de::Unexpected::Seq, &self));
        }
        while list.next_element_seed(Node { reader: self.reader, place: Place::ListEntry })?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        if matches!(self.place, Place::Value | Place::ListEntry) {
            return Err(de::Error::invalid_type(de::Unexpected::Map, &self));
        }
        let reader = self.reader;
        while map.next_key_seed(Node { reader, place: Place::ListEntry })?.is_some() {
            let Some(key) = reader.items.pop() else { break };
            let section = match self.place {
                Place::Section(section) => section,
                _ => reader.text[key.start as usize..].parse().unwrap_or(Section::Unknown),
            };
            if matches!(self.place, Place::File) && section.has_keys() {
                map.next_value_seed(Node { reader, place: Place::Section(section) })?;
                continue;
            }
            let first_item = reader.items.len() as u32;
            if section == Section::Unknown {
                map.next_value::<de::IgnoredAny>()?;
            } else {
                map.next_value_seed(Node { reader, place: Place::Value })?;
            }
            reader.entries.push(Entry { section, key, first_item, item_count: reader.items.len() as u32 - first_item });
        }
        Ok(())
    }
}
