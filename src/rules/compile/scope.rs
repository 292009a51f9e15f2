//! What each name means in each layer of a table.
//!
//! A layer sees its own names, those that the layers it extends export, and last what is built in.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use super::super::program::{ActionName, DefinitionId, FeatureId, Function, HookId, Node, Primitive, RecordId};
use super::scalar::{Snippet, Span};
use super::ty::{Entries, Ty};

/// The layer that `prelude.yaml` is.
pub const PRELUDE: usize = 0;
/// Before a name, reaches a hook or built-in function that a definition hides.
pub const HOOK_PREFIX: &str = "hook.";

/// The word before a name where it is declared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Modifier {
    /// Tables that extend this one see it.
    Export,
    /// It stands in for an inherited name, in the inherited code too.
    Replace,
    /// It hides an inherited name from this table alone.
    Private,
}

/// A key such as `export name(parameters)`.
#[derive(Clone, Copy)]
pub struct Heading<'a> {
    pub modifier: Option<Modifier>,
    pub name: Snippet<'a>,
    /// What follows the name.
    pub parameters: Snippet<'a>,
}

impl<'a> Heading<'a> {
    pub fn of(key: Snippet<'a>) -> Heading<'a> {
        let (words, parameters) = key.text.split_at(key.text.find('(').unwrap_or(key.text.len()));
        let modified =
            words.trim().split_once(char::is_whitespace).and_then(|(word, it)| Some((word.parse().ok()?, it)));
        let name = modified.map_or(words, |(_, name)| name).trim();
        Heading { modifier: modified.map(|it| it.0), name: key.part(name), parameters: key.part(parameters) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Symbol {
    Definition(DefinitionId),
    /// A position in [`Scope::functions`].
    Function(usize),
    /// A record or an enumeration: a position in [`Scope::types`].
    Type(usize),
    Feature(FeatureId),
}

#[derive(Clone, Copy)]
pub struct Declaration {
    pub symbol: Symbol,
    pub is_exported: bool,
    pub span: Span,
}

/// Who implements a declared function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Callee {
    Action(ActionName),
    Function(Function),
    Primitive(Primitive),
    Hook(HookId),
}

#[derive(Clone)]
pub struct Parameter {
    pub name: String,
    pub ty: Ty,
    pub default: Option<Node>,
}

/// A built-in function or a hook.
pub struct Signature {
    pub callee: Callee,
    pub parameters: Vec<Parameter>,
    /// Whether the last parameter stands for any number of arguments.
    pub repeats: bool,
    pub result: Ty,
    pub has_effect: bool,
}

impl Signature {
    pub fn arity(&self) -> RangeInclusive<usize> {
        let needed = self.parameters.iter().filter(|parameter| parameter.default.is_none()).count();
        if self.repeats { needed.saturating_sub(1)..=usize::MAX } else { needed..=self.parameters.len() }
    }
}

type Declarations<'a> = BTreeMap<&'a str, Declaration>;

#[derive(Default)]
pub struct LayerNames<'a> {
    /// The layers that it extends, in rising order.
    pub ancestors: Vec<usize>,
    /// Its definitions, expansions, records and enumerations.
    pub own: Declarations<'a>,
    pub features: Declarations<'a>,
    pub hooks: Declarations<'a>,
    pub internals: BTreeSet<&'a str>,
}

#[derive(Default)]
pub struct Scope<'a> {
    pub layers: Vec<LayerNames<'a>>,
    pub functions: Vec<Signature>,
    pub types: Vec<Ty>,
}

impl<'a> Scope<'a> {
    /// The layer and then those that it extends, nearest first.
    fn lineage(&self, layer: usize) -> impl Iterator<Item = &LayerNames<'a>> {
        [layer].into_iter().chain(self.layers[layer].ancestors.iter().rev().copied()).map(|at| &self.layers[at])
    }

    fn sees(&self, layer: usize, owner: &LayerNames<'a>, name: &str, declaration: &Declaration) -> bool {
        let own = &self.layers[layer];
        declaration.is_exported || std::ptr::eq(own, owner) || own.internals.contains(name)
    }

    pub fn resolve(&self, layer: usize, name: &str) -> Option<Declaration> {
        let in_lineage = self.lineage(layer).find_map(|owner| {
            owner.own.get(name).filter(|it| self.sees(layer, owner, name, it)).or_else(|| owner.features.get(name))
        });
        let prelude = &self.layers[PRELUDE];
        let hook = |name: &str| self.layers.iter().rev().find_map(|owner| owner.hooks.get(name));
        // A table that is only there to be extended may leave a name to the others.
        let left_to_others = || {
            let others =
                self.layers.iter().enumerate().rev().filter(|(at, _)| !self.layers[layer].ancestors.contains(at));
            others.map(|(_, owner)| owner).find_map(|owner| owner.own.get(name).or_else(|| owner.features.get(name)))
        };
        let found = in_lineage.or_else(|| prelude.hooks.get(name)).or_else(|| prelude.own.get(name));
        found.or_else(|| hook(name.strip_prefix(HOOK_PREFIX).unwrap_or(name))).or_else(left_to_others).copied()
    }

    /// The declaration that a layer would replace or hide with one of this name, and whether it may see that.
    pub fn inherited(&self, layer: usize, name: &str) -> Option<(Declaration, bool)> {
        let ancestors = self.lineage(layer).skip(1);
        let found =
            ancestors.filter_map(|owner| owner.own.get(name).map(|it| (*it, self.sees(layer, owner, name, it))));
        found.reduce(|nearer, farther| if nearer.1 || !farther.1 { nearer } else { farther })
    }

    /// Every name that a layer can use.
    pub fn visible(&self, layer: usize) -> impl Iterator<Item = (&'a str, Declaration)> {
        let owners = self.lineage(layer).chain([&self.layers[PRELUDE]]);
        owners.flat_map(move |owner| {
            let own = owner.own.iter().filter(move |(name, it)| self.sees(layer, owner, name, it));
            own.chain(&owner.features).chain(&owner.hooks).map(|(&name, &declaration)| (name, declaration))
        })
    }

    /// The fields of the records that a layer can use, nearest first.
    pub fn fields(&self, layer: usize) -> impl Iterator<Item = (&str, usize, RecordId)> {
        let records = self.visible(layer).filter_map(|(_, declaration)| match declaration.symbol {
            Symbol::Type(at) if let Entries::Fixed(Some(record), _) = &self.types[at].entries => Some(record),
            _ => None,
        });
        records.flat_map(|record| record.fields.iter().enumerate().map(|(at, field)| (field.as_str(), at, record.id)))
    }
}
