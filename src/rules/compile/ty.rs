//! The types of the rule language. A type is the set of values that an expression may have.

use std::rc::Rc;

use bitflags::bitflags;

use super::super::program::RecordId;
use crate::mir::Opcode;

/// Lists that nest deeper are not followed, and longer ones have one type for all entries. That keeps types small.
const MAX_DEPTH: usize = 4;
const MAX_FIXED_ENTRIES: usize = 8;

bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Kinds: u16 {
        const BOOL = 1;
        const INT = 1 << 1;
        const FLOAT = 1 << 2;
        const TEXT = 1 << 3;
        const TYPE = 1 << 4;
        const REGISTER = 1 << 5;
        const PHYSICAL = 1 << 6;
        /// A generic opcode.
        const OPCODE = 1 << 7;
        /// A target's opcode or an intrinsic. It serves as text too.
        const NAME = 1 << 8;
        const PREDICATE = 1 << 9;
        /// A block, a symbol or a mask.
        const OPERAND = 1 << 10;
        const MEMORY = 1 << 11;
        const CHANGE = 1 << 12;
        const ACTION = 1 << 13;
        const LIST = 1 << 14;
        const NOTHING = 1 << 15;
    }
}

impl Kinds {
    pub const NUMBER: Kinds = Kinds::INT.union(Kinds::FLOAT);
    /// What can stand where a generic opcode takes a register.
    pub const VALUE: Kinds = Kinds::REGISTER.union(Kinds::NUMBER);
    pub const RULE: Kinds = Kinds::ACTION.union(Kinds::BOOL);
    const SHAPE: Kinds = Kinds::TYPE.union(Kinds::INT).union(Kinds::REGISTER);

    fn with_names_as_text(self) -> Kinds {
        if self.contains(Kinds::TEXT) { self | Kinds::NAME } else { self }
    }
}

/// An enumeration: a closed set of words.
#[derive(Debug, PartialEq)]
pub struct Words {
    pub name: String,
    pub words: Vec<String>,
}

#[derive(Debug, PartialEq)]
pub struct Record {
    pub id: RecordId,
    pub name: String,
    pub fields: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ty {
    /// Empty for an expression that never gives a value.
    pub kinds: Kinds,
    /// Whether an integer stands for a type index.
    pub is_index: bool,
    /// The words that a text may be, if it is not free.
    pub words: Option<Rc<Words>>,
    /// The generic opcodes that it may be; empty for any.
    pub opcodes: Vec<Opcode>,
    pub entries: Entries,
}

/// What is known of a list.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Entries {
    #[default]
    Unknown,
    Each(Rc<Ty>),
    Fixed(Option<Rc<Record>>, Rc<[Ty]>),
}

impl From<Kinds> for Ty {
    fn from(kinds: Kinds) -> Ty {
        Ty { kinds, ..Ty::default() }
    }
}

impl Ty {
    /// The words that name a type, besides those of the kinds.
    pub const ALIASES: [&'static str; 4] = ["any", "rule", "index", "shape"];

    pub fn any() -> Ty {
        Kinds::all().into()
    }

    /// A type, a type index, or a register that stands for its type.
    pub fn shape() -> Ty {
        Ty { is_index: true, ..Kinds::SHAPE.into() }
    }

    pub fn named(word: &str) -> Option<Ty> {
        Some(match word {
            "any" => Ty::any(),
            "rule" => Kinds::RULE.into(),
            "index" => Ty { is_index: true, ..Kinds::INT.into() },
            "shape" => Ty::shape(),
            _ => Kinds::all().iter_names().find(|(name, _)| name.to_lowercase() == word)?.1.into(),
        })
    }

    pub fn list_of(entry: Ty) -> Ty {
        let entries = if entry.depth() < MAX_DEPTH { Entries::Each(entry.into()) } else { Entries::Unknown };
        Ty { entries, ..Kinds::LIST.into() }
    }

    /// A list with just these entries.
    pub fn fixed(entries: Vec<Ty>) -> Ty {
        if entries.len() > MAX_FIXED_ENTRIES || entries.iter().any(|entry| entry.depth() >= MAX_DEPTH) {
            return Ty::list_of(Ty::union(entries.iter()));
        }
        Ty { entries: Entries::Fixed(None, entries.into()), ..Kinds::LIST.into() }
    }

    /// One value for any number of results: nothing, the only one, or a list.
    pub fn of_results(mut results: Vec<Ty>) -> Ty {
        if results.len() > 1 { Ty::fixed(results) } else { results.pop().unwrap_or(Kinds::NOTHING.into()) }
    }

    /// The words of an enumeration, or the fields of a record with their types.
    #[cfg(feature = "cli")]
    pub fn members(&self) -> Vec<String> {
        match (&self.words, &self.entries) {
            (Some(words), _) => words.words.iter().map(|word| format!("{word:?}")).collect(),
            (_, Entries::Fixed(Some(record), types)) => {
                record.fields.iter().zip(types.iter()).map(|(name, ty)| format!("{name} {ty}")).collect()
            }
            _ => Vec::new(),
        }
    }

    pub fn depth(&self) -> usize {
        match &self.entries {
            Entries::Unknown => 0,
            Entries::Each(entry) => 1 + entry.depth(),
            Entries::Fixed(_, entries) => 1 + entries.iter().map(Ty::depth).max().unwrap_or(0),
        }
    }

    pub fn may_be(&self, kinds: Kinds) -> bool {
        self.kinds.intersects(kinds)
    }

    /// The entry at a position of the list, or at any.
    pub fn entry(&self, position: Option<usize>) -> Ty {
        match (&self.entries, position) {
            (Entries::Each(entry), _) => Ty::clone(entry),
            (Entries::Fixed(_, entries), Some(position)) => entries.get(position).cloned().unwrap_or_else(Ty::any),
            (Entries::Fixed(_, entries), None) => Ty::union(entries.iter()),
            (Entries::Unknown, _) => Ty::any(),
        }
    }

    fn union<'t>(all: impl Iterator<Item = &'t Ty>) -> Ty {
        all.fold(Ty::default(), |union, each| union.or(each))
    }

    /// The values of either.
    pub fn or(&self, other: &Ty) -> Ty {
        // Each detail belongs to one kind, and is kept if only one side has that kind.
        let only = |kind| match (self.may_be(kind), other.may_be(kind)) {
            (true, true) => None,
            (true, false) => Some(self),
            (false, _) => Some(other),
        };
        let mut opcodes = [&self.opcodes[..], &other.opcodes].concat();
        opcodes.sort_unstable();
        opcodes.dedup();
        if [self, other].iter().any(|side| side.may_be(Kinds::OPCODE) && side.opcodes.is_empty()) {
            opcodes.clear();
        }
        Ty {
            kinds: self.kinds | other.kinds,
            is_index: only(Kinds::INT).map_or(self.is_index && other.is_index, |side| side.is_index),
            words: only(Kinds::TEXT)
                .or(Some(self).filter(|_| self.words == other.words))
                .and_then(|it| it.words.clone()),
            opcodes,
            entries: only(Kinds::LIST).map_or_else(|| self.either_entries(other), |side| side.entries.clone()),
        }
    }

    fn either_entries(&self, other: &Ty) -> Entries {
        match (&self.entries, &other.entries) {
            (Entries::Unknown, _) | (_, Entries::Unknown) => Entries::Unknown,
            (Entries::Fixed(first, a), Entries::Fixed(second, b)) if a.len() == b.len() => {
                let record = first.clone().filter(|_| first == second);
                Entries::Fixed(record, a.iter().zip(b.iter()).map(|(a, b)| a.or(b)).collect())
            }
            // An empty list stands for a record that is absent.
            (record @ Entries::Fixed(Some(_), _), Entries::Fixed(_, none))
            | (Entries::Fixed(_, none), record @ Entries::Fixed(Some(_), _))
                if none.is_empty() =>
            {
                record.clone()
            }
            _ => Entries::Each(self.entry(None).or(&other.entry(None)).into()),
        }
    }

    /// What serves two uses. If nothing does, they are on paths that exclude each other.
    pub fn and(&self, other: &Ty) -> Ty {
        let kinds = self.kinds.with_names_as_text() & other.kinds.with_names_as_text();
        let detail = |ty: &&Ty| (matches!(ty.entries, Entries::Fixed(..)), ty.depth());
        let entries = std::cmp::max_by_key(other, self, detail).entries.clone();
        let words = self.words.clone().or_else(|| other.words.clone());
        let is_index = self.is_index || other.is_index;
        if kinds.is_empty() { self.or(other) } else { Ty { kinds, is_index, words, opcodes: Vec::new(), entries } }
    }

    /// Whether some value of this type is one of the other.
    pub fn fits(&self, expected: &Ty) -> bool {
        let mut shared = self.kinds & expected.kinds.with_names_as_text();
        if self.words.is_some() && expected.words.is_some() && self.words != expected.words {
            shared -= Kinds::TEXT;
        }
        if shared != Kinds::LIST {
            return !shared.is_empty() || self.kinds.is_empty() || expected.kinds.is_empty();
        }
        match (&self.entries, &expected.entries) {
            (Entries::Fixed(Some(own), _), Entries::Fixed(Some(wanted), _)) => own == wanted,
            (Entries::Fixed(_, own), Entries::Fixed(_, wanted)) => {
                own.is_empty() || own.len() == wanted.len() && own.iter().zip(wanted.iter()).all(|(a, b)| a.fits(b))
            }
            (Entries::Fixed(_, own), Entries::Each(wanted)) => own.iter().all(|entry| entry.fits(wanted)),
            (Entries::Each(own), _) => own.fits(&expected.entry(None)),
            _ => true,
        }
    }
}

/// As a signature writes it.
impl std::fmt::Display for Ty {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut kinds = self.kinds;
        if kinds.contains(Kinds::TEXT) {
            kinds -= Kinds::NAME;
        }
        if kinds.contains(Kinds::ACTION) {
            kinds -= Kinds::BOOL;
        }
        let spell = |(name, kind): (&str, Kinds)| match (kind, &self.words, &self.entries) {
            (Kinds::INT, ..) if self.is_index => "index".to_owned(),
            (Kinds::ACTION, ..) => "rule".to_owned(),
            (Kinds::TEXT, Some(words), _) => words.name.clone(),
            (Kinds::LIST, _, Entries::Fixed(Some(record), _)) => record.name.clone(),
            (Kinds::LIST, _, Entries::Fixed(None, entries)) => {
                format!("[{}]", entries.iter().map(Ty::to_string).collect::<Vec<_>>().join(", "))
            }
            (Kinds::LIST, _, Entries::Each(entry)) if entry.kinds != Kinds::all() => format!("[{entry}]"),
            _ => name.to_lowercase(),
        };
        match self.kinds {
            kinds if kinds == Kinds::all() || kinds.is_empty() => out.write_str("any"),
            _ => out.write_str(&kinds.iter_names().map(spell).collect::<Vec<_>>().join(" | ")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ty(word: &str) -> Ty {
        Ty::named(word).unwrap()
    }

    #[test]
    fn a_type_fits_where_some_of_its_values_do() {
        assert!(ty("int").or(&ty("text")).fits(&ty("shape")));
        assert!(ty("name").fits(&ty("text")));
        assert!(!ty("text").fits(&ty("shape")));
        assert!(Ty::fixed(vec![ty("type"), ty("type")]).fits(&Ty::list_of(ty("type"))));
        assert!(!Ty::fixed(vec![ty("type"), ty("int")]).fits(&Ty::list_of(ty("type"))));
    }

    #[test]
    fn two_uses_narrow_a_type() {
        assert_eq!(ty("shape").and(&ty("int")).to_string(), "index");
        assert_eq!(ty("register").and(&ty("int")).to_string(), "int | register");
    }

    #[test]
    fn a_list_that_doubles_keeps_a_small_type() {
        let doubled = (0..100).fold(ty("int"), |half, _| Ty::fixed(vec![half.clone(), half]));
        assert!(doubled.depth() <= MAX_DEPTH);
    }
}
