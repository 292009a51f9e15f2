//! Which definitions a table uses, and the mistakes that show only in that.

use super::super::program::{DefinitionId, Function, Node};
use super::fault::Fault;
use super::parse::Contents;
use super::scope::{Modifier, Symbol};
use super::{Compilation, SETTINGS};
use crate::mir::suggestion;

/// Shorter names lie too close together to tell a misspelling.
const MIN_SETTING_LENGTH: usize = 8;

impl Compilation<'_> {
    /// For each definition, whether some rule, lowering or library call leads to it.
    pub(super) fn serving_rules(&self) -> Vec<bool> {
        let calls = self.program.lowerings.iter().chain(&self.program.libcalls).flatten();
        let rules = self.program.rule_sets.iter().flatten().chain(calls);
        self.calls().reached(rules.flat_map(|rule| self.rules[rule.index()].1.calls.iter().copied()))
    }

    /// For each definition, whether anything leads to it, or it is there for others.
    pub(super) fn used(&self) -> Vec<bool> {
        let definitions = self.declared.definitions.iter().enumerate();
        let for_others = definitions.filter(|(_, written)| {
            matches!(written.heading.modifier, Some(Modifier::Export | Modifier::Replace))
                || SETTINGS.iter().any(|setting| setting.0 == written.heading.name.text)
        });
        let roots = self.rules.iter().flat_map(|rule| rule.1.calls.iter().copied());
        self.calls().reached(roots.chain(for_others.map(|(at, _)| DefinitionId::at(at))))
    }

    /// A definition that nothing uses, and that is one slip away from an inherited one, was meant to replace it.
    pub(super) fn misspelt_settings(&self) -> Vec<Fault> {
        let (own_layer, is_used) = (self.input.layer_count() - 1, self.used());
        let is_setting = |symbol| matches!(symbol, Symbol::Definition(id) if self.declared.definitions[id.index()].layer != own_layer);
        let inherited = self.declared.scope.visible(own_layer).filter(|(_, it)| is_setting(it.symbol)).map(|it| it.0);
        let settings: Vec<&str> = inherited.chain(SETTINGS.map(|setting| setting.0)).collect();
        let unused =
            self.declared.definitions.iter().zip(is_used).filter(|(it, is_used)| it.layer == own_layer && !is_used);
        let misspelt = unused.filter_map(|(written, _)| {
            let name = written.heading.name;
            let is_near =
                |setting: &&&str| setting.len() >= MIN_SETTING_LENGTH && strsim::osa_distance(name.text, setting) == 1;
            let meant = settings.iter().find(is_near)?;
            Some(name.span().fault(format!("nothing uses `{}`; did you mean `replace {meant}`?", name.text)))
        });
        misspelt.collect()
    }

    /// An extended table may ask for options that only some of its heirs list, so only what is reached counts.
    pub(super) fn unknown_options(&self) -> Vec<Fault> {
        let (code, options, own_layer) =
            (&self.syntax.code, &self.program.variants.options, self.input.layer_count() - 1);
        let is_abstract = self.program.variants.triples.is_empty() && options.is_empty();
        let definitions = self.declared.definitions.iter().zip(&self.contents).zip(self.serving_rules());
        let definitions =
            definitions.filter(|((it, _), is_reached)| *is_reached || it.layer == own_layer && !is_abstract);
        let all = definitions.map(|((_, contents), _)| contents).chain(self.rules.iter().map(|rule| &rule.1));
        let unknown = all.flat_map(|Contents { nodes, .. }| nodes.range()).filter_map(|at| {
            let Node::Function(Function::Option, arguments) = code.nodes[at] else { return None };
            let Node::Text(name) = code.nodes[arguments.range().start] else { return None };
            let name = Some(name.within(&code.text)).filter(|name| !options.contains_key(*name))?;
            let hint = suggestion(name, options.keys().map(String::as_str));
            Some(
                self.syntax.node_spans[arguments.range().start]
                    .fault(format!("`{name}` is not listed under `options`{hint}")),
            )
        });
        unknown.collect()
    }
}
