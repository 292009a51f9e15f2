//! Builds a table's indexes from its files, each layer on top of those that it extends.

use hashbrown::HashMap;
use strum::{VariantArray, VariantNames};

use super::folder::Layer;
use super::source::Section;
use super::table::{Listing, Patterns, Snippet, Unit};
use super::{RuleId, RuleSet, Table, TableError};
use crate::mir::{Flags, Opcode, Type, suggestion};

pub fn build(layers: Vec<Layer>) -> (Table, Vec<TableError>) {
    let mut table = Table { rule_sets: vec![Vec::new(); RuleSet::BFLOAT.0 as usize + 1], ..Table::default() };
    let mut errors = Vec::new();
    let files = || layers.iter().flat_map(|layer| &layer.files);
    let count = |section| files().flat_map(|file| &*file.entries).filter(|entry| entry.section == section).count();
    table.feature_names.reserve(count(Section::Features));
    table.macro_names.reserve(count(Section::Define) + count(Section::Expansions));
    table.macros.reserve(table.macro_names.capacity());
    table.rules.reserve(files().map(|file| file.items.len()).sum());
    for layer in layers {
        let first_file = table.files.len();
        table.files.extend(layer.files);
        let mut indexer = Indexer { own_rules: vec![0; table.rule_sets.len()], table: &mut table, first_file };
        for file in first_file..indexer.table.files.len() {
            for position in 0..indexer.table.files[file].entries.len() {
                let entry = indexer.table.files[file].entries[position];
                errors.extend(indexer.add(Listing { file, entry }).err());
            }
        }
    }
    // Later entries take precedence.
    table.instructions.wild.reverse();
    (table, errors)
}

/// Adds one layer.
struct Indexer<'a> {
    table: &'a mut Table,
    first_file: usize,
    /// For each rule set, how many rules at its front are this layer's.
    own_rules: Vec<usize>,
}

type Added = Result<(), TableError>;

impl Indexer<'_> {
    fn add(&mut self, listing: Listing) -> Added {
        let table = &mut *self.table;
        match listing.entry.section {
            Section::Format | Section::Llvm | Section::Extends => {}
            Section::Target => {
                self.table.name = self.only_value(listing).map(|name| self.table.text(name).to_owned())?
            }
            Section::Triples => table.triples.push(listing),
            Section::Cpus => table.cpus.push(listing),
            Section::Options => table.options.push(listing),
            Section::Features => {
                table.feature_names.insert(table.text(listing.key()).into(), table.features.len());
                table.features.push(listing);
            }
            Section::Pointers => self.add_pointer(listing)?,
            Section::Instructions => self.add_instructions(listing)?,
            Section::Define | Section::Expansions => self.add_macro(listing)?,
            Section::Opcodes | Section::Intrinsics => self.add_rules(listing)?,
            Section::Lowerings => self.add_call(listing, |table| &mut table.lowerings)?,
            Section::Libcalls => self.add_call(listing, |table| &mut table.libcalls)?,
            Section::Meanings => self.add_meaning(listing)?,
            Section::Unknown => {
                let name = table.text(listing.key());
                let hint = suggestion(name, Section::VARIANTS.iter().copied());
                return Err(table.error(listing.key(), format!("`{name}` is not a section{hint}")));
            }
        }
        Ok(())
    }

    fn only_value(&self, listing: Listing) -> Result<Snippet, TableError> {
        let value = self.table.items(listing).next().filter(|_| listing.entry.item_count == 1);
        value.ok_or_else(|| self.table.error(listing.key(), "expected one value; quote a value that starts with `[`"))
    }

    /// The names in a key, which are separated by commas.
    fn names(&self, listing: Listing) -> impl Iterator<Item = &str> {
        self.table.text(listing.key()).split(',').map(str::trim_ascii).filter(|name| !name.is_empty())
    }

    fn opcode(&self, listing: Listing, name: &str) -> Result<Opcode, TableError> {
        Opcode::from_name(name).ok_or_else(|| {
            let hint = suggestion(name, Opcode::VARIANTS.iter().map(|opcode| opcode.name()));
            self.table.error(listing.key(), format!("`{name}` is not a generic opcode{hint}"))
        })
    }

    fn add_pointer(&mut self, listing: Listing) -> Added {
        let space = self.table.text(listing.key()).strip_prefix('p').and_then(|digits| digits.parse().ok());
        let Some(space @ ..=Type::MAX_ADDRESS_SPACE) = space else {
            return Err(self.table.error(listing.key(), "expected a pointer type such as `p1`"));
        };
        let bits = Unit::new(None, self.only_value(listing)?, false);
        self.table.pointers.retain(|&(known, _)| known != space);
        self.table.pointers.push((space, bits));
        Ok(())
    }

    fn add_instructions(&mut self, listing: Listing) -> Added {
        let mut flags = Flags::empty();
        for property in self.table.items(listing) {
            flags |= match self.table.text(property) {
                "pure" => Flags::PURE,
                "terminator" => Flags::TERMINATOR,
                "barrier" => Flags::BARRIER,
                "zero-extends" => Flags::ZERO_EXTENDS,
                _ => {
                    return Err(self
                        .table
                        .error(property, "expected `pure`, `terminator`, `barrier` or `zero-extends`"));
                }
            };
        }
        for name in self.names(listing).map(Box::from).collect::<Vec<_>>() {
            insert(&mut self.table.instructions, name, flags);
        }
        Ok(())
    }

    fn add_macro(&mut self, listing: Listing) -> Added {
        let unit =
            Unit::new(Some(listing.key()), self.only_value(listing)?, listing.entry.section == Section::Expansions);
        let table = &mut *self.table;
        let name = table.text(listing.key()).split('(').next().unwrap_or_default().trim();
        match table.macro_named(name) {
            Some(id) if table.macros[id].body.file >= self.first_file => {
                let message = format!("`{name}` is already defined at {}", table.macro_location(id));
                return Err(table.error(listing.key(), message));
            }
            Some(id) => {
                table.macros[id] = unit;
                table.redefined.push(id);
            }
            None => {
                let name = name.into();
                table.macro_names.insert(name, table.macros.push(unit));
            }
        }
        Ok(())
    }

    fn add_call(&mut self, listing: Listing, calls: fn(&mut Table) -> &mut HashMap<Opcode, RuleId>) -> Added {
        let opcodes: Vec<Opcode> =
            self.names(listing).map(|name| self.opcode(listing, name)).collect::<Result<_, _>>()?;
        let call = self.only_value(listing).map(|call| self.add_rule(call))?;
        calls(self.table).extend(opcodes.into_iter().map(|opcode| (opcode, call)));
        Ok(())
    }

    fn add_meaning(&mut self, listing: Listing) -> Added {
        let call = self.only_value(listing).map(|call| self.add_rule(call))?;
        for name in self.names(listing).map(Box::from).collect::<Vec<_>>() {
            insert(&mut self.table.meanings, name, call);
        }
        Ok(())
    }

    fn add_rule(&mut self, text: Snippet) -> RuleId {
        self.table.rules.push(Unit::new(None, text, false))
    }

    fn add_rules(&mut self, listing: Listing) -> Added {
        let sets: Vec<RuleSet> = if listing.entry.section == Section::Intrinsics {
            let names: Vec<Box<str>> = self.names(listing).map(|name| name.trim_start_matches('@').into()).collect();
            names.into_iter().map(|name| self.intrinsic_set(listing, name)).collect::<Result<_, _>>()?
        } else {
            let set =
                |name| if name == "bf16" { Ok(RuleSet::BFLOAT) } else { self.opcode(listing, name).map(RuleSet::of) };
            self.names(listing).map(set).collect::<Result<_, _>>()?
        };
        for position in 0..listing.entry.item_count as usize {
            let Some(line) = self.table.items(listing).nth(position) else { break };
            let text = self.table.text(line);
            if let Some(old) = text.strip_prefix("without ") {
                self.edit_inherited(&sets, line, &squeeze(old), None)?;
            } else if let Some((old, new)) = text.strip_prefix("replace ").and_then(|rest| rest.split_once(" with ")) {
                let (old, mut replacement) = (squeeze(old), line);
                replacement.item.start = line.item.end - new.len() as u32;
                let replacement = self.add_rule(replacement);
                self.edit_inherited(&sets, line, &old, Some(replacement))?;
            } else {
                let rule = self.add_rule(line);
                for set in sets.iter().map(|set| set.0 as usize) {
                    self.table.rule_sets[set].insert(self.own_rules[set], rule);
                    self.own_rules[set] += 1;
                }
            }
        }
        Ok(())
    }

    fn intrinsic_set(&mut self, listing: Listing, name: Box<str>) -> Result<RuleSet, TableError> {
        let Patterns { exact, wild } = &self.table.intrinsics;
        let pattern = || wild.iter().find(|(pattern, _)| name.contains('*') && *pattern == name).map(|(_, set)| set);
        if let Some(&set) = exact.get(&name).or_else(pattern) {
            return Ok(set);
        }
        let set = u16::try_from(self.table.rule_sets.len()).map(RuleSet);
        let set = set.map_err(|_| self.table.error(listing.key(), "this table has too many intrinsics"))?;
        self.table.rule_sets.push(Vec::new());
        self.own_rules.push(0);
        insert(&mut self.table.intrinsics, name, set);
        Ok(set)
    }

    fn edit_inherited(&mut self, sets: &[RuleSet], line: Snippet, old: &str, new: Option<RuleId>) -> Added {
        for set in sets.iter().map(|set| set.0 as usize) {
            let own = self.own_rules[set];
            let inherited = self.table.rule_sets[set][own..].iter().map(|&rule| self.table.rule_text(rule));
            let Some(position) = inherited.clone().position(|text| squeeze(text) == old) else {
                return Err(self
                    .table
                    .error(line, format!("no inherited rule reads so{}", suggestion(old, inherited))));
            };
            self.table.rule_sets[set].splice(own + position..=own + position, new);
        }
        Ok(())
    }
}

fn insert<T>(patterns: &mut Patterns<T>, name: Box<str>, value: T) {
    if name.contains('*') {
        patterns.wild.push((name, value));
    } else {
        patterns.exact.insert(name, value);
    }
}

fn squeeze(text: &str) -> String {
    text.split_whitespace().collect()
}
