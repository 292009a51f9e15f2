//! Builds a table's indexes from its files, each layer on top of those that it extends.

use hashbrown::HashMap;
use smallvec::SmallVec;
use strum::{VariantArray, VariantNames};

use super::folder::Layer;
use super::names::Names;
use super::source::Section;
use super::table::{Listing, Snippet, Unit};
use super::{RuleId, RuleSet, Table, TableError};
use crate::mir::{Flags, Opcode, Type, suggestion};

pub fn build(layers: Vec<Layer>) -> (Table, Vec<TableError>) {
    let mut table = Table { rule_sets: vec![SmallVec::new(); RuleSet::BFLOAT.0 as usize + 1], ..Table::default() };
    let mut errors = Vec::new();
    let files = || layers.iter().flat_map(|layer| &layer.files);
    let count = |section| files().flat_map(|file| &*file.entries).filter(|entry| entry.section == section).count();
    let (features, macros) = (count(Section::Features), count(Section::Define) + count(Section::Expansions));
    (table.feature_names, table.macro_names) = (Names::with_capacity(features), Names::with_capacity(macros));
    table.features.reserve(features);
    table.macros.reserve(macros);
    table.rules.reserve(files().map(|file| file.items.len()).sum());
    for layer in layers {
        let first_file = table.files.len() as u32;
        table.files.extend(layer.files);
        let mut indexer = Indexer { own_rules: vec![0; table.rule_sets.len()], table: &mut table, first_file };
        for file in first_file..indexer.table.files.len() as u32 {
            for position in 0..indexer.table.files[file as usize].entries.len() {
                let entry = indexer.table.files[file as usize].entries[position];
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
    first_file: u32,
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
            Section::Platforms => table.platforms.push(listing),
            Section::Attributes => table.attributes.push(listing),
            Section::Cpus => table.cpus.push(listing),
            Section::Options => table.options.push(listing),
            Section::Features => {
                table.feature_names.insert(&table.files, listing.key(), table.features.len() as u32);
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
    fn names(&self, listing: Listing) -> SmallVec<[Snippet; 16]> {
        let (mut names, mut start) = (SmallVec::new(), 0);
        for name in self.table.text(listing.key()).as_bytes().split(|&byte| byte == b',') {
            let (end, trimmed) = (start + name.trim_ascii_end().len(), name.trim_ascii().len());
            if trimmed > 0 {
                names.push(listing.key().part(end - trimmed..end));
            }
            start += name.len() + 1;
        }
        names
    }

    fn opcode(&self, written: Snippet) -> Result<Opcode, TableError> {
        let name = self.table.text(written);
        Opcode::from_name(name).ok_or_else(|| {
            let hint = suggestion(name, Opcode::VARIANTS.iter().map(|opcode| opcode.name()));
            self.table.error(written, format!("`{name}` is not a generic opcode{hint}"))
        })
    }

    fn add_pointer(&mut self, listing: Listing) -> Added {
        let space = self.table.text(listing.key()).strip_prefix('p').and_then(|digits| digits.parse().ok());
        let Some(space @ ..=Type::MAX_ADDRESS_SPACE) = space else {
            return Err(self.table.error(listing.key(), "expected a pointer type such as `p1`"));
        };
        let mut widths: Vec<_> = self.table.items(listing).map(|width| Unit::new(None, width, false)).collect();
        let index_bits = widths.pop_if(|_| listing.entry.item_count == 2);
        let bits = widths.pop().filter(|_| widths.is_empty());
        let bits =
            bits.ok_or_else(|| self.table.error(listing.key(), "expected a width, or `[width, index width]`"))?;
        self.table.index_widths.retain(|&(known, _)| known != space);
        self.table.index_widths.extend(index_bits.map(|bits| (space, bits)));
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
        for name in self.names(listing) {
            self.table.instructions.insert_pattern(&self.table.files, name, flags);
        }
        Ok(())
    }

    fn add_macro(&mut self, listing: Listing) -> Added {
        let unit =
            Unit::new(Some(listing.key()), self.only_value(listing)?, listing.entry.section == Section::Expansions);
        let table = &mut *self.table;
        let key = table.text(listing.key());
        let name = key[..key.bytes().position(|byte| byte == b'(').unwrap_or(key.len())].trim_end();
        match table.macro_named(name.trim_start()) {
            Some(id) if table.macros[id].body.file >= self.first_file => {
                let message = format!("`{name}` is already defined at {}", table.macro_location(id));
                return Err(table.error(listing.key(), message));
            }
            Some(id) => {
                table.macros[id] = unit;
                table.redefined.push(id);
            }
            None => {
                let name = listing.key().part(name.len() - name.trim_start().len()..name.len());
                table.macro_names.insert(&table.files, name, table.macros.push(unit));
            }
        }
        Ok(())
    }

    fn add_call(&mut self, listing: Listing, calls: fn(&mut Table) -> &mut HashMap<Opcode, RuleId>) -> Added {
        let call = self.only_value(listing).map(|call| self.add_rule(call))?;
        for name in self.names(listing) {
            let opcode = self.opcode(name)?;
            calls(self.table).insert(opcode, call);
        }
        Ok(())
    }

    fn add_meaning(&mut self, listing: Listing) -> Added {
        let call = self.only_value(listing).map(|call| self.add_rule(call))?;
        for name in self.names(listing) {
            self.table.meanings.insert_pattern(&self.table.files, name, call);
        }
        Ok(())
    }

    fn add_rule(&mut self, text: Snippet) -> RuleId {
        self.table.rules.push(Unit::new(None, text, false))
    }

    fn add_rules(&mut self, listing: Listing) -> Added {
        let mut sets = SmallVec::<[RuleSet; 16]>::new();
        for name in self.names(listing) {
            sets.push(match self.table.text(name) {
                _ if listing.entry.section == Section::Intrinsics => self.intrinsic_set(name)?,
                "bf16" => RuleSet::BFLOAT,
                _ => RuleSet::of(self.opcode(name)?),
            });
        }
        let mut own = SmallVec::<[RuleId; 16]>::new();
        for position in 0..listing.entry.item_count as usize {
            let item = self.table.files[listing.file as usize].items(&listing.entry)[position];
            let line = Snippet { file: listing.file, item };
            let text = self.table.text(line);
            if let Some(old) = text.strip_prefix("without ") {
                self.edit_inherited(&sets, line, &squeeze(old), None)?;
            } else if let Some((old, new)) = text.strip_prefix("replace ").and_then(|rest| rest.split_once(" with ")) {
                let (old, mut replacement) = (squeeze(old), line);
                replacement.item.start = line.item.end - new.len() as u32;
                let replacement = self.add_rule(replacement);
                self.edit_inherited(&sets, line, &old, Some(replacement))?;
            } else {
                own.push(self.add_rule(line));
            }
        }
        for set in sets.iter().map(|set| set.0 as usize) {
            self.table.rule_sets[set].insert_from_slice(self.own_rules[set], &own);
            self.own_rules[set] += own.len();
        }
        Ok(())
    }

    fn intrinsic_set(&mut self, written: Snippet) -> Result<RuleSet, TableError> {
        let Table { files, intrinsics, rule_sets, .. } = &mut *self.table;
        let (whole, text) = (written.text(files).len(), written.text(files).trim_start_matches('@'));
        let pattern = || intrinsics.wild.iter().find(|(pattern, _)| pattern.text(files) == text).map(|&(_, set)| set);
        if let Some(set) = intrinsics.get(files, text).or_else(pattern) {
            return Ok(set);
        }
        let Ok(set) = u16::try_from(rule_sets.len()).map(RuleSet) else {
            return Err(self.table.error(written, "this table has too many intrinsics"));
        };
        rule_sets.push(SmallVec::new());
        self.own_rules.push(0);
        intrinsics.insert_pattern(files, written.part(whole - text.len()..whole), set);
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
            self.table.rule_sets[set].remove(own + position);
            self.table.rule_sets[set].insert_from_slice(own + position, new.as_slice());
        }
        Ok(())
    }
}

fn squeeze(text: &str) -> String {
    text.split_whitespace().collect()
}
