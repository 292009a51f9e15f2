//! What a table holds, for the tools that list, lint and edit it.

use std::path::Path;

use cranelift_entity::EntitySet;
use strum::VariantArray;

use super::{Location, MacroId, RuleId, RuleSet, Table};
use crate::mir::Opcode;

impl Table {
    /// The rules of opcodes and intrinsics, in the order of the files.
    pub fn all_rules(&self) -> Vec<RuleId> {
        let mut rules = self.rule_sets.concat();
        rules.sort_unstable();
        rules.dedup();
        rules
    }

    /// The opcodes that have rules.
    pub fn opcodes(&self) -> impl Iterator<Item = Opcode> {
        Opcode::VARIANTS.iter().copied().filter(|&opcode| !self.rules(RuleSet::of(opcode)).is_empty())
    }

    /// The address spaces that it gives a width.
    pub fn address_spaces(&self) -> impl Iterator<Item = u32> {
        self.pointers.iter().map(|&(space, _)| space)
    }

    /// The triples and patterns of triples that it serves.
    pub fn triples(&self) -> impl Iterator<Item = &str> {
        self.triples.iter().map(|triple| self.text(triple.key()))
    }

    /// The features that some rule, definition or expansion names.
    pub fn tested_features(&self) -> Vec<&str> {
        let units = self.macros.values().chain(self.rules.values()).chain(self.pointers.iter().map(|(_, unit)| unit));
        let is_separator = |each: char| !each.is_alphanumeric() && !"-._".contains(each);
        let words: hashbrown::HashSet<&str> = units.flat_map(|unit| self.text(unit.body).split(is_separator)).collect();
        self.features().filter(|feature| words.contains(feature)).collect()
    }

    /// Whether something is written in the table's own folder, and not in one that it extends.
    pub fn is_own(&self, location: &Location) -> bool {
        self.files.last().is_some_and(|last| Path::new(&*last.path).parent() == Path::new(&location.file).parent())
    }

    /// The name and place of each expansion that some rule can lead to.
    pub fn expansions(&self) -> Vec<(&str, Location)> {
        let calls = self.lowerings.values().chain(self.libcalls.values()).copied();
        let reached = self.reached(self.all_rules().into_iter().chain(calls), []);
        let expansions = self.macros.iter().filter(|&(id, unit)| unit.is_expansion && reached.contains(id));
        expansions.map(|(id, _)| (self.macro_name(id), self.macro_location(id))).collect()
    }

    /// The name and place of each definition and expansion of its own that nothing uses.
    /// One that replaces an inherited one, as a setting does, counts as used.
    pub fn unused_definitions(&self) -> Vec<(&str, Location)> {
        let widths =
            self.pointers.iter().filter_map(|(_, unit)| self.code(unit).ok()).flat_map(|code| code.calls.clone());
        let reached = self.reached(self.rules.keys(), widths.chain(self.redefined.iter().copied()));
        let unused = self.macros.keys().filter(|&id| !reached.contains(id));
        unused
            .map(|id| (self.macro_name(id), self.macro_location(id)))
            .filter(|(_, place)| self.is_own(place))
            .collect()
    }

    fn reached(
        &self,
        rules: impl Iterator<Item = RuleId>,
        others: impl IntoIterator<Item = MacroId>,
    ) -> EntitySet<MacroId> {
        let called = rules.filter_map(|rule| self.code(&self.rules[rule]).ok()).flat_map(|code| code.calls.clone());
        let (mut pending, mut reached) = (called.chain(others).collect::<Vec<_>>(), EntitySet::new());
        while let Some(id) = pending.pop() {
            if reached.insert(id) {
                pending.extend(self.macro_code(id).into_iter().flat_map(|code| &code.calls));
            }
        }
        reached
    }

    /// Leaves out the rules on one line of a file whose path ends in `file`. Says whether there were any.
    pub fn remove_rules_at(&mut self, file: &Path, line: u32) -> bool {
        let is_there = |&rule: &RuleId| {
            let location = self.rule_location(rule);
            location.line == line && (Path::new(&location.file).ends_with(file) || file.ends_with(&location.file))
        };
        let removed: Vec<RuleId> = self.all_rules().into_iter().filter(is_there).collect();
        self.rule_sets.iter_mut().for_each(|set| set.retain(|rule| !removed.contains(rule)));
        !removed.is_empty()
    }
}
