//! A target's rules for all of its CPUs.
//!
//! Loading only indexes names. Each rule, definition and expansion is parsed when first needed, so a built-in table
//! costs next to nothing; any other table is parsed whole at once, to report its mistakes.

use std::ops::{Range, RangeInclusive};
use std::sync::{Arc, OnceLock};

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use hashbrown::HashMap;
use smallvec::SmallVec;

use super::folder::{BUILT_IN, Layers};
use super::names::{Names, matches};
use super::source::{Entry, Item, Section, SourceFile};
use super::syntax::{Code, Parser};
use super::{Location, RuleSet, TableError};
use crate::mir::{Flags, Opcode};

/// A rule of a [`Table`].
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RuleId(u32);
entity_impl!(RuleId, "rule");

/// A definition or expansion of a [`Table`].
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct MacroId(u32);
entity_impl!(MacroId, "macro");

/// A scalar of one of the table's files.
#[derive(Clone, Copy)]
pub(super) struct Snippet {
    pub file: u32,
    pub item: Item,
}

impl Snippet {
    /// Its bytes in a range.
    pub fn part(self, range: Range<usize>) -> Snippet {
        let Item { start, line, .. } = self.item;
        Snippet { item: Item { start: start + range.start as u32, end: start + range.end as u32, line }, ..self }
    }

    pub fn text(self, files: &[SourceFile]) -> &str {
        files[self.file as usize].text(self.item)
    }
}

/// An entry of one of the table's files.
#[derive(Clone, Copy)]
pub(super) struct Listing {
    pub file: u32,
    pub entry: Entry,
}

impl Listing {
    pub fn key(self) -> Snippet {
        Snippet { file: self.file, item: self.entry.key }
    }
}

/// Text in the rule language, parsed on first use.
pub(super) struct Unit {
    /// The name and parameters of a definition or expansion.
    pub key: Option<Snippet>,
    pub body: Snippet,
    pub is_expansion: bool,
    code: OnceLock<Box<Result<Code, TableError>>>,
}

impl Unit {
    pub fn new(key: Option<Snippet>, body: Snippet, is_expansion: bool) -> Unit {
        Unit { key, body, is_expansion, code: OnceLock::new() }
    }
}

/// The rules of one target.
#[derive(Default)]
pub struct Table {
    pub(super) name: String,
    pub(super) files: Vec<SourceFile>,
    pub(super) triples: Vec<Listing>,
    pub(super) platforms: Vec<Listing>,
    pub(super) attributes: Vec<Listing>,
    pub(super) cpus: Vec<Listing>,
    pub(super) options: Vec<Listing>,
    pub(super) features: Vec<Listing>,
    pub(super) feature_names: Names<u32>,
    pub(super) pointers: Vec<(u32, Unit)>,
    pub(super) index_widths: Vec<(u32, Unit)>,
    pub(super) instructions: Names<Flags>,
    pub(super) macros: PrimaryMap<MacroId, Unit>,
    pub(super) macro_names: Names<MacroId>,
    /// The definitions that replace inherited ones.
    pub(super) redefined: Vec<MacroId>,
    pub(super) rules: PrimaryMap<RuleId, Unit>,
    /// Indexed by [`RuleSet`].
    pub(super) rule_sets: Vec<SmallVec<[RuleId; 8]>>,
    pub(super) intrinsics: Names<RuleSet>,
    /// The call that `lower()` stands for, by opcode.
    pub(super) lowerings: HashMap<Opcode, RuleId>,
    /// The call that `libcall()` stands for, by opcode.
    pub(super) libcalls: HashMap<Opcode, RuleId>,
    /// The call that spells out a target opcode or an intrinsic, by name.
    pub(super) meanings: Names<RuleId>,
}

impl Table {
    /// The built-in table of that name, or else the table in that folder.
    pub fn load(name_or_folder: &str) -> Result<Arc<Table>, crate::mir::Errors<TableError>> {
        let mut layers = Layers::default();
        layers.add_named(name_or_folder)?;
        Ok(Table::of(layers)?)
    }

    /// A table that is one YAML text. It may extend built-in tables. Messages call it `file_name`.
    pub fn parse(file_name: &str, yaml: &str) -> Result<Arc<Table>, crate::mir::Errors<TableError>> {
        let mut layers = Layers::default();
        layers.add_text(file_name, yaml)?;
        Ok(Table::of(layers)?)
    }

    /// The built-in table for a triple such as `riscv64-linux-gnu`.
    pub fn for_triple(triple: &str) -> Option<Arc<Table>> {
        let architecture = triple.split('-').next()?;
        let serves = |file: &SourceFile| {
            file.entries
                .iter()
                .any(|entry| entry.section == Section::Triples && matches(file.text(entry.key), architecture))
        };
        Table::load(BUILT_IN.iter().find(|(_, files)| files.iter().any(serves))?.0).ok()
    }

    /// The names of the built-in tables that are targets.
    pub fn built_in_names() -> impl Iterator<Item = &'static str> {
        let has_triples = |file: &SourceFile| file.entries.iter().any(|entry| entry.section == Section::Triples);
        BUILT_IN.iter().filter(move |(_, files)| files.iter().any(has_triples)).map(|&(name, _)| name)
    }

    fn of(layers: Layers) -> Result<Arc<Table>, Vec<TableError>> {
        let is_checked = layers.are_built_in();
        let (table, mut errors) = super::index::build(layers.done);
        if !is_checked {
            errors.extend(table.mistakes());
            errors.sort_by(|a, b| a.location.cmp(&b.location));
        }
        if errors.is_empty() { Ok(Arc::new(table)) } else { Err(errors) }
    }

    /// The name that the table gives itself.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether it honours the `llc` flag of this name.
    pub fn has_option(&self, name: &str) -> bool {
        self.find(&self.options, name).is_some()
    }

    /// Whether it has a feature of this name.
    pub fn has_feature(&self, name: &str) -> bool {
        self.feature_named(name).is_some()
    }

    /// The names of its CPUs.
    pub fn cpus(&self) -> impl Iterator<Item = &str> {
        self.cpus.iter().map(|cpu| self.text(cpu.key()))
    }

    /// The names of its features.
    pub fn features(&self) -> impl Iterator<Item = &str> {
        self.features.iter().map(|feature| self.text(feature.key()))
    }

    /// The rules of a set, in the order in which they are tried.
    pub fn rules(&self, set: RuleSet) -> &[RuleId] {
        &self.rule_sets[set.0 as usize]
    }

    /// The rules of an intrinsic, if it has any.
    pub fn intrinsic_rules(&self, name: &str) -> Option<RuleSet> {
        self.intrinsics.matching(&self.files, name)
    }

    /// The call that spells out a target opcode or an intrinsic in generic instructions, if the table has one.
    pub fn meaning(&self, name: &str) -> Option<RuleId> {
        self.meanings.matching(&self.files, name)
    }

    /// A rule as it is written.
    pub fn rule_text(&self, rule: RuleId) -> &str {
        self.text(self.rules[rule].body)
    }

    /// Where a rule is written.
    pub fn rule_location(&self, rule: RuleId) -> Location {
        self.location(self.rules[rule].body)
    }

    /// What the table says of a target opcode: [`Flags::PURE`], [`Flags::TERMINATOR`] and [`Flags::BARRIER`].
    pub fn instruction_flags(&self, name: &str) -> Flags {
        self.instructions.matching(&self.files, name).unwrap_or_default()
    }

    /// Parses everything, and gives what is wrong. Only a built-in table can be loaded without this.
    pub fn mistakes(&self) -> Vec<TableError> {
        let units = self.macros.values().chain(self.rules.values()).chain(self.pointers.iter().map(|(_, unit)| unit));
        let mut errors: Vec<TableError> = units.filter_map(|unit| self.code(unit).err().cloned()).collect();
        errors.extend(self.recursion());
        for listing in self.triples.iter().chain(&self.attributes).chain(&self.cpus).chain(&self.features) {
            for member in self.items(*listing) {
                let name = self.text(member).trim_start_matches('-');
                if self.feature_named(name).is_none() && self.find(&self.cpus, name).is_none() {
                    let hint = crate::mir::suggestion(name, self.features().chain(self.cpus()));
                    errors.push(self.error(member, format!("`{name}` is neither a feature nor a CPU{hint}")));
                }
            }
        }
        errors
    }

    /// The first definition or expansion that calls itself, found by depth-first search.
    fn recursion(&self) -> Option<TableError> {
        let mut finished = SecondaryMap::<MacroId, bool>::new();
        for root in self.macros.keys() {
            let mut path = vec![root];
            while let Some(&caller) = path.last() {
                let calls = self.macro_code(caller).map_or(&[][..], |code| &code.calls);
                let Some(&callee) = calls.iter().find(|&&callee| !finished[callee]) else {
                    finished[caller] = true;
                    path.pop();
                    continue;
                };
                let start = path.iter().position(|&open| open == callee);
                path.push(callee);
                if let Some(start) = start {
                    let chain: Vec<&str> = path[start..].iter().map(|&id| self.macro_name(id)).collect();
                    let message = format!("`{}` is defined by itself: {}", chain[0], chain.join(" -> "));
                    return Some(self.error(self.macros[callee].body, message));
                }
            }
        }
        None
    }

    // Text

    pub(super) fn text(&self, snippet: Snippet) -> &str {
        snippet.text(&self.files)
    }

    pub(super) fn items(&self, listing: Listing) -> impl Iterator<Item = Snippet> {
        self.files[listing.file as usize]
            .items(&listing.entry)
            .iter()
            .map(move |&item| Snippet { file: listing.file, item })
    }

    /// The last entry with this key, since a table's entries come after those that it inherits.
    pub(super) fn find(&self, listings: &[Listing], key: &str) -> Option<Listing> {
        listings.iter().rev().copied().find(|listing| self.text(listing.key()) == key)
    }

    pub(super) fn location(&self, snippet: Snippet) -> Location {
        Location { file: self.files[snippet.file as usize].path.to_string(), line: snippet.item.line }
    }

    pub(super) fn error(&self, snippet: Snippet, message: impl Into<String>) -> TableError {
        TableError { location: self.location(snippet), message: message.into() }
    }

    // Code

    pub(super) fn code<'a>(&'a self, unit: &'a Unit) -> Result<&'a Code, &'a TableError> {
        (**unit.code.get_or_init(|| Box::new(self.parse_unit(unit)))).as_ref()
    }

    fn parse_unit(&self, unit: &Unit) -> Result<Code, TableError> {
        let mut parser = Parser::new(self, unit.key.unwrap_or(unit.body).item.line);
        let parameters = unit.key.map_or(Ok(Vec::new()), |key| parser.parameters(self.text(key)));
        let code = parameters.and_then(|parameters| {
            let text = self.text(unit.body);
            parser.line = unit.body.item.line;
            let body = if unit.is_expansion { parser.expansion(text) } else { parser.rule(text) }?;
            Ok(parser.finish(parameters, body))
        });
        code.map_err(|message| TableError::new(&self.files[unit.body.file as usize].path, parser.line, message))
    }

    /// Whether code that has run gives the same for every instruction of a subtarget.
    pub(super) fn ignores_instruction(&self, code: &Code) -> bool {
        let ignores = |&id: &MacroId| self.macro_code(id).is_ok_and(|callee| self.ignores_instruction(callee));
        !code.reads_instruction && *code.callees_ignore_instruction.get_or_init(|| code.calls.iter().all(ignores))
    }

    pub(crate) fn macro_code(&self, id: MacroId) -> Result<&Code, &TableError> {
        self.code(&self.macros[id])
    }

    pub(crate) fn macro_location(&self, id: MacroId) -> Location {
        self.location(self.macros[id].body)
    }

    pub(crate) fn macro_named(&self, name: &str) -> Option<MacroId> {
        self.macro_names.get(&self.files, name)
    }

    pub(crate) fn macro_name(&self, id: MacroId) -> &str {
        self.macro_key(id).split('(').next().unwrap_or_default().trim()
    }

    fn macro_key(&self, id: MacroId) -> &str {
        self.macros[id].key.map_or("", |key| self.text(key))
    }

    /// How many arguments it takes. This reads the key alone, so that parsing a caller never parses the callee.
    pub(super) fn macro_arity(&self, id: MacroId) -> RangeInclusive<usize> {
        let key = self.macro_key(id).as_bytes();
        let parameters = key.iter().position(|&byte| byte == b'(').map_or(&[][..], |open| &key[open + 1..]);
        let parameters = parameters.split(|&byte| byte == b',').filter(|it| !matches!(it.trim_ascii(), b"" | b")"));
        let (least, most) =
            parameters.fold((0, 0), |(least, most), it| (least + usize::from(!it.contains(&b'=')), most + 1));
        least..=most
    }

    pub(super) fn feature_named(&self, name: &str) -> Option<usize> {
        self.feature_names.get(&self.files, name).map(|feature| feature as usize)
    }

    pub(super) fn declares_instruction(&self, name: &str) -> bool {
        self.instructions.matching(&self.files, name).is_some()
    }

    /// The names that expressions can use, for suggestions.
    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.macros.keys().map(|id| self.macro_name(id)).chain(self.features())
    }
}
