//! The first pass: gives each layer's definitions, records, enumerations and hooks their names.

use std::rc::Rc;

use strum::VariantNames;

use super::super::program::{DefinitionId, Hook, HookId, RecordId};
use super::super::triple::{Environment, ObjectFormat, Os};
use super::fault::Checked;
use super::input::{Input, Listed};
use super::parse::{Kind, SignatureParser, Syntax, tokenize};
use super::scalar::{Snippet, Span};
use super::scope::{Callee, Declaration, Heading, LayerNames, Modifier, PRELUDE, Scope, Symbol};
use super::section::Section;
use super::ty::{Entries, Kinds, Record, Ty, Words};
use crate::mir::{Flags, suggestion};

/// How deep records may hold records, and how many fields each may have.
const MAX_RECORD_DEPTH: usize = 3;
const MAX_FIELDS: usize = 32;

/// A definition or an expansion, as it is written.
#[derive(Clone, Copy)]
pub struct Written<'a> {
    pub layer: usize,
    pub heading: Heading<'a>,
    pub body: Snippet<'a>,
    pub is_expansion: bool,
    /// The one that it replaces, which nothing calls any more.
    pub replaces: Option<DefinitionId>,
}

#[derive(Default)]
pub struct Declared<'a> {
    pub scope: Scope<'a>,
    pub definitions: Vec<Written<'a>>,
    pub hooks: Vec<Hook>,
}

impl<'a> Declared<'a> {
    pub fn add_layer(
        &mut self,
        input: &Input<'a>,
        layer: usize,
        syntax: &mut Syntax,
        report: &mut impl FnMut(Checked<()>),
    ) {
        self.scope.layers.push(LayerNames { ancestors: input.ancestors(layer), ..LayerNames::default() });
        if layer == PRELUDE {
            self.add_built_in_words();
        }
        for name in input.entries(layer, Section::Internals).flat_map(Listed::values) {
            report(self.add_internal(layer, name));
        }
        input.entries(layer, Section::Enums).for_each(|entry| report(self.add_enumeration(layer, entry)));
        input.entries(layer, Section::Records).for_each(|entry| report(self.add_record(layer, entry, syntax)));
        input.entries(layer, Section::Hooks).for_each(|entry| report(self.add_hook(layer, entry, syntax)));
        for entry in
            input.all_entries(layer).filter(|it| matches!(it.section(), Some(Section::Define | Section::Expansions)))
        {
            report(self.add_definition(input, layer, entry));
        }
    }

    /// The enumerations whose words Rust knows.
    fn add_built_in_words(&mut self) {
        let flags: Vec<&str> = Flags::all().words().collect();
        for (name, words) in [
            ("Flag", &flags[..]),
            ("Os", Os::VARIANTS),
            ("Environment", Environment::VARIANTS),
            ("ObjectFormat", ObjectFormat::VARIANTS),
        ] {
            let symbol = self.add_words(name, words.iter().copied());
            self.scope.layers[PRELUDE]
                .own
                .insert(name, Declaration { symbol, is_exported: true, span: Span::default() });
        }
    }

    fn add_words<'w>(&mut self, name: &str, words: impl Iterator<Item = &'w str>) -> Symbol {
        let words = Words { name: name.to_owned(), words: words.map(str::to_owned).collect() };
        self.scope.types.push(Ty { words: Some(Rc::new(words)), ..Kinds::TEXT.into() });
        Symbol::Type(self.scope.types.len() - 1)
    }

    fn add_internal(&mut self, layer: usize, name: Snippet<'a>) -> Checked<()> {
        self.scope.layers[layer].internals.insert(name.text);
        if self.scope.inherited(layer, name.text).is_some() {
            return Ok(());
        }
        let inherited = self.scope.layers[..layer].iter().flat_map(|names| names.own.keys().copied());
        Err(name.span().fault(format!("no extended table defines `{}`{}", name.text, suggestion(name.text, inherited))))
    }

    fn add_enumeration(&mut self, layer: usize, entry: Listed<'a>) -> Checked<()> {
        let heading = Heading::of(entry.key());
        let symbol = self.add_words(heading.name.text, entry.values().map(|word| word.text));
        self.add_name(layer, heading, symbol)
    }

    fn add_record(&mut self, layer: usize, entry: Listed<'a>, syntax: &mut Syntax) -> Checked<()> {
        let (heading, id) = (Heading::of(entry.key()), RecordId::at(self.scope.types.len()));
        let parser = SignatureParser { scope: &self.scope, layer, code: &mut syntax.code };
        let (mut fields, mut types) = (Vec::new(), Vec::new());
        for written in entry.values() {
            let field = parser.field(written)?;
            // A field is found by its name alone, so that values need not carry their record.
            let is_elsewhere = |(name, position, _): (&str, usize, _)| name == field.name && position != fields.len();
            if fields.contains(&field.name) || self.scope.fields(layer).any(is_elsewhere) {
                return Err(written.span().fault(format!("`{}` is already a field at another position", field.name)));
            } else if fields.len() == MAX_FIELDS || field.ty.depth() >= MAX_RECORD_DEPTH {
                let limits = format!("{MAX_FIELDS} fields, and nest {MAX_RECORD_DEPTH} deep");
                return Err(written.span().fault(format!("a record may have at most {limits}")));
            }
            fields.push(field.name);
            types.push(field.ty);
        }
        let record = Rc::new(Record { id, name: heading.name.text.to_owned(), fields });
        self.scope.types.push(Ty { entries: Entries::Fixed(Some(record), types.into()), ..Kinds::LIST.into() });
        self.add_name(layer, heading, Symbol::Type(id.index()))
    }

    fn add_hook(&mut self, layer: usize, entry: Listed<'a>, syntax: &mut Syntax) -> Checked<()> {
        let Heading { name, parameters, .. } = Heading::of(entry.key());
        check_name(name)?;
        let built_in = || {
            let action = name.text.parse().ok().map(Callee::Action);
            action.or(name.text.parse().ok().map(Callee::Function)).or(name.text.parse().ok().map(Callee::Primitive))
        };
        let callee = built_in().filter(|_| layer == PRELUDE).unwrap_or(Callee::Hook(HookId::at(self.hooks.len())));
        let mut parser = SignatureParser { scope: &self.scope, layer, code: &mut syntax.code };
        let signature = parser.signature(callee, parameters, entry.only_value()?)?;
        if let Callee::Hook(_) = callee {
            self.hooks.push(Hook {
                name: name.text.to_owned(),
                is_built_in: layer == PRELUDE,
                gives_plain_value: !signature.result.may_be(Kinds::REGISTER | Kinds::LIST),
                first_call: None,
            });
        }
        let symbol = Symbol::Function(self.scope.functions.len());
        self.scope.functions.push(signature);
        match self.scope.layers[layer]
            .hooks
            .insert(name.text, Declaration { symbol, is_exported: true, span: name.span() })
        {
            Some(_) => Err(name.span().fault(format!("`{}` is already declared", name.text))),
            None => Ok(()),
        }
    }

    fn add_definition(&mut self, input: &Input<'a>, layer: usize, entry: Listed<'a>) -> Checked<()> {
        let (heading, is_expansion) = (Heading::of(entry.key()), entry.section() == Some(Section::Expansions));
        let (name, own_id) = (heading.name, DefinitionId::at(self.definitions.len()));
        let mut written = Written { layer, heading, body: entry.only_value()?, is_expansion, replaces: None };
        if let Some(earlier) = self.scope.layers[layer].own.get(name.text) {
            let earlier = input.error(earlier.span.fault("")).location;
            return Err(name.span().fault(format!("`{}` is already defined at {earlier}", name.text)));
        } else if heading.modifier != Some(Modifier::Replace) {
            self.definitions.push(written);
            return self.add_name(layer, heading, Symbol::Definition(own_id));
        }
        let (id, is_exported) = self.replaced(layer, name)?;
        // The replacement takes over the id that all callers use.
        written.replaces = Some(own_id);
        let original = std::mem::replace(&mut self.definitions[id.index()], written);
        self.definitions.push(original);
        let declaration = Declaration { symbol: Symbol::Definition(id), is_exported, span: name.span() };
        self.scope.layers[layer].own.insert(name.text, declaration);
        Ok(())
    }

    /// What `replace name` replaces, and whether that is exported. A table may also replace a name of one that is
    /// extended beside it.
    fn replaced(&self, layer: usize, name: Snippet<'a>) -> Checked<(DefinitionId, bool)> {
        let beside =
            || self.scope.layers[..layer].iter().rev().find_map(|it| it.own.get(name.text)).map(|&it| (it, true));
        let message = match self.scope.inherited(layer, name.text).or_else(beside) {
            Some((Declaration { symbol: Symbol::Definition(id), is_exported, .. }, true)) => {
                return Ok((id, is_exported));
            }
            Some((_, true)) => "is no definition, and cannot be replaced".to_owned(),
            Some((_, false)) => "is private to an extended table; list it under `internals` to replace it".to_owned(),
            None => {
                let known = self.scope.visible(layer).filter(|(_, it)| matches!(it.symbol, Symbol::Definition(_)));
                format!("is not defined by an extended table{}", suggestion(name.text, known.map(|it| it.0)))
            }
        };
        Err(name.span().fault(format!("`{}` {message}", name.text)))
    }

    fn add_name(&mut self, layer: usize, Heading { modifier, name, .. }: Heading<'a>, symbol: Symbol) -> Checked<()> {
        check_name(name)?;
        let is_exported = modifier == Some(Modifier::Export) || layer == PRELUDE;
        let hides =
            modifier != Some(Modifier::Private) && self.scope.inherited(layer, name.text).is_some_and(|it| it.1);
        let earlier =
            self.scope.layers[layer].own.insert(name.text, Declaration { symbol, is_exported, span: name.span() });
        let (span, name) = (name.span(), name.text);
        match (earlier, modifier) {
            (Some(_), _) => Err(span.fault(format!("`{name}` is already defined"))),
            (_, Some(Modifier::Replace)) => Err(span.fault("only a definition or an expansion can be replaced")),
            _ if hides => Err(span.fault(format!(
                "an extended table has `{name}`; write `replace {name}` to change it there too, or else `private {name}`"
            ))),
            _ => Ok(()),
        }
    }
}

fn check_name(name: Snippet<'_>) -> Checked<()> {
    match tokenize(name)?[..] {
        [only] if matches!(only.kind, Kind::Name(_)) => Ok(()),
        _ => Err(name.span().fault("expected a name, which may have `export`, `replace` or `private` before it")),
    }
}
