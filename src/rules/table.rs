//! A target's rules for all of its CPUs.

use std::path::Path;
use std::sync::Arc;

use cranelift_entity::EntityRef;
use rkyv::util::AlignedVec;
use strum::VariantArray;

use super::built_in::{COMPILED, SOURCES};
use super::compile::{Compilation, Layer, Layers};
use super::migrate;
use super::program::{
    ArchivedBody, ArchivedDefinition, ArchivedProgram, DefinitionId, Location, Place, RuleId, TableError, matches,
};
use super::query::RuleSet;
use crate::mir::{Errors, Flags, Opcode, suggestion};

/// The rules of one target.
pub struct Table {
    /// What `Program::archive` gave.
    archive: Archive,
    /// The rule sets, once any has been changed.
    edited_sets: Option<Vec<Vec<RuleId>>>,
}

enum Archive {
    BuiltIn(&'static [u8]),
    Loaded(AlignedVec),
}

impl Table {
    /// The built-in table of that name, or else the table in that folder.
    pub fn load(name_or_folder: &str) -> Result<Arc<Table>, Errors<TableError>> {
        match Table::built_in().find(|(name, _)| *name == name_or_folder) {
            Some((_, table)) => Ok(Arc::new(table)),
            None => Table::compile(Layers::new(SOURCES, &[]).of_name(name_or_folder)?),
        }
    }

    /// A table that is one YAML text. It may extend built-in tables. Messages call it `file_name`.
    pub fn parse(file_name: &str, yaml: &str) -> Result<Arc<Table>, Errors<TableError>> {
        Table::compile(Layers::new(SOURCES, &[]).of_text(file_name, yaml)?)
    }

    fn compile(mut layers: Vec<Layer>) -> Result<Arc<Table>, Errors<TableError>> {
        migrate::in_memory(&mut layers)?;
        let archive = Archive::Loaded(Compilation::of(&layers).finish()?.archive());
        Ok(Arc::new(Table { archive, edited_sets: None }))
    }

    fn built_in() -> impl Iterator<Item = (&'static str, Table)> {
        COMPILED.iter().map(|&(name, bytes)| (name, Table { archive: Archive::BuiltIn(&bytes.0), edited_sets: None }))
    }

    /// The built-in table for a triple such as `riscv64-linux-gnu`.
    pub fn for_triple(triple: &str) -> Option<Arc<Table>> {
        let architecture = triple.split('-').next()?;
        let serves = |table: &Table| table.triples().any(|pattern| matches(pattern, architecture));
        Table::built_in().map(|(_, table)| table).find(serves).map(Arc::new)
    }

    /// The names of the built-in tables that are targets.
    pub fn built_in_names() -> impl Iterator<Item = &'static str> {
        Table::built_in().filter(|(_, table)| table.triples().next().is_some()).map(|(name, _)| name)
    }

    #[inline]
    pub(super) fn program(&self) -> &ArchivedProgram {
        let bytes = match &self.archive {
            Archive::BuiltIn(bytes) => bytes,
            Archive::Loaded(bytes) => &bytes[..],
        };
        // SAFETY: the bytes are aligned and come from `Program::archive`, in this program or in its build script.
        unsafe { rkyv::access_unchecked(bytes) }
    }

    /// The name that the table gives itself.
    pub fn name(&self) -> &str {
        &self.program().name
    }

    /// Whether it honours the `llc` flag of this name.
    pub fn has_option(&self, name: &str) -> bool {
        self.program().variants.options.contains_key(name)
    }

    /// Whether it has a feature of this name.
    pub fn has_feature(&self, name: &str) -> bool {
        self.program().variants.feature_names.contains_key(name)
    }

    /// The names of its CPUs.
    pub fn cpus(&self) -> impl Iterator<Item = &str> {
        self.program().variants.cpus.iter().map(|cpu| cpu.name.as_str())
    }

    /// The names of its features.
    pub fn features(&self) -> impl Iterator<Item = &str> {
        self.program().variants.features.iter().map(|feature| feature.listing.name.as_str())
    }

    /// The features that some rule, definition or expansion names.
    pub fn tested_features(&self) -> Vec<&str> {
        let tested = self.program().variants.features.iter().filter(|feature| feature.is_tested);
        tested.map(|feature| feature.listing.name.as_str()).collect()
    }

    /// The triples and patterns of triples that it serves.
    pub fn triples(&self) -> impl Iterator<Item = &str> {
        self.program().variants.triples.iter().map(|triple| triple.name.as_str())
    }

    /// The intrinsics that have rules under their own names.
    pub fn intrinsics(&self) -> impl Iterator<Item = &str> {
        self.program().intrinsics.exact_names()
    }

    /// The reason that its `differences` give for a finding such as `longer G_FMA <8 x s16>`.
    pub fn reason_to_differ(&self, finding: &str) -> Option<&str> {
        let declared = self.program().differences.iter().find(|entry| matches(&entry.0, finding));
        declared.map(|entry| entry.1.as_str())
    }

    /// The address spaces that it gives a width.
    pub fn address_spaces(&self) -> impl Iterator<Item = u32> {
        self.program().pointers.iter().map(|pointer| pointer.address_space.into())
    }

    /// The hooks that it calls and that the embedding program must provide, each with an error at its first call.
    pub fn foreign_hooks(&self) -> impl Iterator<Item = (&str, TableError)> {
        let hooks = &self.program().hooks;
        let built_in = || hooks.iter().filter(|hook| hook.is_built_in).map(|hook| hook.name.as_str());
        hooks.iter().filter(move |hook| !built_in().any(|name| hook.name == name)).filter_map(move |hook| {
            let message = format!("there is no hook `{}`{}", hook.name, suggestion(&hook.name, built_in()));
            Some((hook.name.as_str(), self.error(*hook.first_call.as_ref()?, message)))
        })
    }

    /// The rules of a set, in the order in which they are tried.
    #[inline]
    pub fn rules(&self, set: RuleSet) -> &[RuleId] {
        let set = usize::from(set.0);
        self.edited_sets.as_ref().map_or_else(|| &self.program().rule_sets[set][..], |sets| &sets[set])
    }

    fn rule_sets(&self) -> impl Iterator<Item = &[RuleId]> {
        (0..self.program().rule_sets.len()).map(|set| self.rules(RuleSet(set as u16)))
    }

    /// The rules of opcodes and intrinsics, in the order of the files.
    pub fn all_rules(&self) -> Vec<RuleId> {
        let mut rules: Vec<RuleId> = self.rule_sets().flatten().copied().collect();
        rules.sort_unstable();
        rules.dedup();
        rules
    }

    /// The opcodes that have rules.
    pub fn opcodes(&self) -> impl Iterator<Item = Opcode> {
        Opcode::VARIANTS.iter().copied().filter(|&opcode| !self.rules(RuleSet::of(opcode)).is_empty())
    }

    /// The rules of an intrinsic, if it has any.
    pub fn intrinsic_rules(&self, name: &str) -> Option<RuleSet> {
        self.program().intrinsics.matching(name).map(|set| RuleSet(set.into()))
    }

    /// The call that spells out a target opcode or an intrinsic in generic instructions, if the table has one.
    pub fn meaning(&self, name: &str) -> Option<RuleId> {
        self.program().meanings.matching(name).copied()
    }

    /// What the table says of a target opcode: [`Flags::PURE`], [`Flags::TERMINATOR`] and [`Flags::BARRIER`].
    pub fn instruction_flags(&self, name: &str) -> Flags {
        self.program().instructions.matching(name).map_or(Flags::empty(), |bits| Flags::from_bits_retain(bits.into()))
    }

    /// A rule as it is written.
    pub fn rule_text(&self, rule: RuleId) -> &str {
        self.program().rules[rule.index()].text.within(&self.program().code.text)
    }

    /// Where a rule is written.
    pub fn rule_location(&self, rule: RuleId) -> Location {
        self.error(self.program().rules[rule.index()].place, "").location
    }

    /// Leaves out the rules on one line of a file whose path ends in `file`. Says whether there were any.
    pub fn remove_rules_at(&mut self, file: &Path, line: u32) -> bool {
        let is_there = |&rule: &RuleId| {
            let location = self.rule_location(rule);
            location.line == line && (Path::new(&location.file).ends_with(file) || file.ends_with(&location.file))
        };
        let removed: Vec<RuleId> = self.all_rules().into_iter().filter(is_there).collect();
        let kept = |set: &[RuleId]| set.iter().copied().filter(|rule| !removed.contains(rule)).collect();
        self.edited_sets = Some(self.rule_sets().map(kept).collect());
        !removed.is_empty()
    }

    /// Whether something is written in the table's own folder, and not in one that it extends.
    pub fn is_own(&self, location: &Location) -> bool {
        let program = self.program();
        program.files[program.first_own_file.to_native() as usize..].iter().any(|file| *file == location.file)
    }

    /// The name and place of each expansion that some rule can lead to.
    pub fn expansions(&self) -> Vec<(&str, Location)> {
        self.definitions(|it| it.serves_rules && matches!(it.body, ArchivedBody::Expansion(..))).collect()
    }

    /// The name and place of each definition and expansion of its own that nothing uses.
    /// One that is exported, or replaces an inherited one, counts as used.
    pub fn unused_definitions(&self) -> Vec<(&str, Location)> {
        self.definitions(|definition| !definition.is_used).filter(|(_, place)| self.is_own(place)).collect()
    }

    fn definitions(&self, is_wanted: fn(&ArchivedDefinition) -> bool) -> impl Iterator<Item = (&str, Location)> {
        let wanted = self.program().definitions.iter().enumerate().filter(move |(_, definition)| is_wanted(definition));
        wanted.map(|(at, _)| DefinitionId::at(at)).map(|id| (self.definition_name(id), self.definition_location(id)))
    }

    pub(crate) fn definition_name(&self, id: DefinitionId) -> &str {
        self.program().definitions[id.index()].name.within(&self.program().code.text)
    }

    pub(crate) fn definition_location(&self, id: DefinitionId) -> Location {
        self.error(self.program().definitions[id.index()].place, "").location
    }

    pub(super) fn error(&self, place: Place, message: impl std::fmt::Display) -> TableError {
        let file = &self.program().files[place.file.to_native() as usize];
        TableError::new(file, (place.line.into(), place.column.into()), message)
    }
}

macro_rules! entities {
    ($($id:ty),*) => {$(
        impl EntityRef for $id {
            fn new(index: usize) -> $id {
                <$id>::at(index)
            }

            fn index(self) -> usize {
                <$id>::index(self)
            }
        }
    )*};
}

entities!(RuleId, DefinitionId);
