//! What a layer that is being migrated inherits: today, and when it was written.

use std::collections::{BTreeMap, BTreeSet};

use super::super::compile::{Heading, Input, Kind, Layer, Listed, Modifier, Section, Snippet, Token, arity, tokenize};
use super::released;

pub struct Inherited<'a> {
    /// The layers before it, of which all have been migrated, and those among them that it extends.
    pub input: Input<'a>,
    ancestors: Vec<usize>,
    /// The released forms of the built-in tables among them.
    pub released: Vec<Input<'static>>,
    pub definitions: BTreeMap<&'a str, Definition<'a>>,
}

#[derive(Clone, Copy)]
pub struct Definition<'a> {
    pub entry: Listed<'a>,
    pub is_exported: bool,
    pub is_of_ancestor: bool,
    /// Whether a table of format 1 could know it, with this many parameters.
    pub is_old: bool,
}

pub fn definitions_of<'a>(input: &Input<'a>, layer: usize) -> impl Iterator<Item = (Heading<'a>, Listed<'a>)> {
    let all = input.entries(layer, Section::Define).chain(input.entries(layer, Section::Expansions));
    all.map(|entry| (Heading::of(entry.key()), entry))
}

/// The tokens of each piece of code in an entry.
pub fn code_of<'a>(entry: Listed<'a>) -> impl Iterator<Item = Vec<Token<'a>>> {
    use Section::*;
    let is_code = matches!(
        entry.section(),
        Some(Pointers | Define | Opcodes | Intrinsics | Expansions | Lowerings | Libcalls | Meanings)
    );
    let defaults = matches!(entry.section(), Some(Define | Expansions)).then(|| Heading::of(entry.key()).parameters);
    let tokens =
        |code: Snippet<'a>| code.text.lines().flat_map(|line| tokenize(code.part(line)).unwrap_or_default()).collect();
    entry.values().filter(move |_| is_code).chain(defaults).map(tokens)
}

pub fn names_in(entry: Listed<'_>) -> impl Iterator<Item = &str> {
    code_of(entry).flatten().filter_map(|token| if let Kind::Name(name) = token.kind { Some(name) } else { None })
}

impl<'a> Inherited<'a> {
    /// `layers` ends with the heir.
    pub fn new(layers: &'a [Layer], were_old: &[bool]) -> Inherited<'a> {
        let (input, ancestors) = (Input::new(&layers[..layers.len() - 1]), Input::new(layers).ancestors(layers.len()));
        let released_form = |layer: usize| {
            let name = input.entries(layer, Section::Target).flat_map(Listed::values).last()?;
            released::table(name.text).filter(|_| !were_old[layer - 1])
        };
        let released: Vec<_> = (1..input.layer_count()).filter_map(released_form).collect();
        let old_arities: BTreeMap<&str, _> = released
            .iter()
            .flat_map(|table| definitions_of(table, 1))
            .map(|(it, _)| (it.name.text, arity(it.parameters)))
            .collect();
        let mut definitions = BTreeMap::<&str, Definition>::new();
        for layer in 1..input.layer_count() {
            let is_built_in = released_form(layer).is_some();
            for (Heading { modifier, name, parameters }, entry) in definitions_of(&input, layer) {
                let takes_old_calls = |old: &std::ops::RangeInclusive<usize>| {
                    [old.start(), old.end()].iter().all(|it| arity(parameters).contains(it))
                };
                let was_exported =
                    modifier == Some(Modifier::Replace) && definitions.get(name.text).is_some_and(|it| it.is_exported);
                let definition = Definition {
                    entry,
                    is_exported: was_exported || modifier == Some(Modifier::Export),
                    is_of_ancestor: ancestors.contains(&layer),
                    is_old: !is_built_in || old_arities.get(name.text).is_some_and(takes_old_calls),
                };
                definitions.insert(name.text, definition);
            }
        }
        Inherited { input, ancestors, released, definitions }
    }

    pub fn entries(&self, section: Section) -> impl Iterator<Item = Listed<'a>> {
        self.ancestors.iter().flat_map(move |&layer| self.input.entries(layer, section))
    }

    pub fn lists_platforms(&self) -> bool {
        self.entries(Section::Platforms).next().is_some()
    }

    /// Sections with a copy of each released definition that the heir uses, and that is gone or takes other arguments.
    pub fn retired_definitions(&self, heir: &Input, also_used: &[&str]) -> String {
        let released = self
            .released
            .iter()
            .flat_map(|table| definitions_of(table, 1).map(move |(it, entry)| (it.name.text, (table, entry))));
        let mut retired: BTreeMap<_, _> =
            released.filter(|(name, _)| self.definitions.get(name).is_none_or(|it| !it.is_old)).collect();
        definitions_of(heir, 1).for_each(|(own, _)| _ = retired.remove(own.name.text));
        let mut pending: BTreeSet<&str> =
            heir.all_entries(1).flat_map(names_in).chain(also_used.iter().copied()).collect();
        let (mut defines, mut expansions) = (String::new(), String::new());
        while let Some(name) = pending.pop_first() {
            let Some((table, entry)) = retired.remove(name) else { continue };
            pending.extend(names_in(entry));
            let (key, end) = (entry.key().span(), entry.values().last().unwrap_or(entry.key()).span().end as usize);
            let yaml = &table.files[key.file as usize].yaml;
            let text = &yaml[key.start as usize..end + yaml[end..].find('\n').unwrap_or(yaml.len() - end)];
            *(if entry.section() == Some(Section::Define) { &mut defines } else { &mut expansions }) +=
                &format!("  {text}\n");
        }
        let sections =
            [("define", defines), ("expansions", expansions)].into_iter().filter(|(_, entries)| !entries.is_empty());
        sections
            .map(|(section, entries)| format!("# An extended table once had these.\n{section}:\n{entries}"))
            .collect()
    }
}
