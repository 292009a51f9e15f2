//! What an editor asks of a table: its mistakes, and what the names in it mean.

use std::ops::Range;
use std::path::{Path, PathBuf};

use strum::{EnumMessage, IntoEnumIterator, VariantArray};

use super::built_in::SOURCES;
use super::compile::{Compilation, Contents, Declaration, Heading, Layer, Layers, Span, Symbol, conditional_actions};
pub use super::compile::{FORMAT, Holds, Section};
use super::migrate;
use super::program::{Node, TableError};
use crate::mir::{Opcode, Traits};

/// The files of a table, and of those that it extends.
pub struct Workspace {
    layers: Vec<Layer>,
}

/// Bytes of a rule file.
pub struct Stretch<'a> {
    pub path: &'a str,
    pub yaml: &'a str,
    pub range: Range<usize>,
    pub is_built_in: bool,
}

/// A name, and what is known of it.
pub struct Meaning<'a> {
    pub name: String,
    /// Its signature or type.
    pub detail: String,
    pub comment: String,
    pub declared: Option<Stretch<'a>>,
}

pub struct Analysis<'a>(Compilation<'a>);

impl Workspace {
    /// `unsaved` holds texts that stand in for files, by their canonical paths.
    pub fn open(folder: &Path, unsaved: &[(PathBuf, String)]) -> Result<Workspace, Vec<TableError>> {
        let mut layers = Layers::new(SOURCES, unsaved).of_name(&folder.display().to_string())?;
        migrate::in_memory(&mut layers).map(|()| Workspace { layers })
    }

    pub fn analyse(&self) -> Analysis<'_> {
        Analysis(Compilation::of(&self.layers))
    }
}

impl<'a> Analysis<'a> {
    pub fn mistakes(&self) -> impl Iterator<Item = (Stretch<'a>, &str)> {
        self.0.findings.faults.iter().map(|fault| (self.stretch(fault.span), fault.message.as_str()))
    }

    /// What the name at a byte of a file means.
    pub fn meaning_at(&self, path: &Path, offset: usize) -> Option<Meaning<'a>> {
        let Compilation { syntax, declared, findings, .. } = &self.0;
        let is_there = self.covers(path, offset)?;
        let local = findings.locals.iter().find(|(node, _)| is_there(syntax.node_spans[node.index()]));
        if let Some((node, ty)) = local
            && let Node::Local(local) = syntax.code.nodes[node.index()]
        {
            let (owner, contents) =
                self.units().find(|(_, contents)| contents.nodes.range().contains(&node.index()))?;
            let (name, span) = contents.locals[local.index()];
            let as_parameter = owner.and_then(|at| self.0.summaries[at].parameters.get(local.index()));
            let ty = as_parameter.filter(|_| ty.to_string() == "any").unwrap_or(ty);
            let declared = Some(self.stretch(span));
            return Some(Meaning {
                name: name.to_owned(),
                detail: format!("{name} {ty}"),
                comment: String::new(),
                declared,
            });
        }
        let layers = declared.scope.layers.iter().flat_map(|layer| layer.own.values().chain(layer.hooks.values()));
        let mut all = syntax.references.iter().copied().chain(layers.map(|&it| (it.span, it)));
        let (span, declaration) = all.find(|(span, _)| is_there(*span))?;
        let named = if declaration.span.range().is_empty() { span } else { declaration.span };
        Some(self.meaning(&self.stretch(named).yaml[named.range()], declaration))
    }

    /// The names that can stand at a byte of a file.
    pub fn completions(&self, path: &Path, offset: usize) -> Vec<Meaning<'a>> {
        let (Compilation { input, declared, .. }, Some(file)) = (&self.0, self.file(path)) else { return Vec::new() };
        let word = |name: &str, detail: &str| Meaning {
            name: name.into(),
            detail: detail.into(),
            comment: String::new(),
            declared: None,
        };
        let line =
            input.files[file as usize].yaml.get(..offset).unwrap_or_default().rsplit('\n').next().unwrap_or_default();
        if line.chars().all(char::is_alphabetic) {
            return Section::iter().map(|it| word(it.into(), it.get_documentation().unwrap_or_default())).collect();
        }
        let layer = input.layer_of(file);
        if line.trim_end_matches(char::is_alphanumeric).ends_with('.') {
            return declared.scope.fields(layer).map(|(name, ..)| word(name, "field")).collect();
        }
        let is_inside = |at: usize| {
            let (Heading { name, .. }, body) = (declared.definitions[at].heading, declared.definitions[at].body.span());
            body.file == file && (name.span().start as usize..=body.end as usize + line.len()).contains(&offset)
        };
        let own =
            self.units().filter(|(owner, _)| owner.is_some_and(is_inside)).flat_map(|(_, contents)| &contents.locals);
        let opcodes =
            Opcode::VARIANTS.iter().filter(|opcode| opcode.name().starts_with("G_") && !opcode.is(Traits::INTERNAL));
        own.filter(|(name, _)| *name != "_")
            .map(|(name, _)| word(name, "local"))
            .chain(declared.scope.visible(layer).map(|(name, declaration)| self.meaning(name, declaration)))
            .chain(
                conditional_actions().map(|(action, name)| word(&name, &format!("`{action}` where a condition holds"))),
            )
            .chain(opcodes.map(|opcode| word(opcode.name(), "opcode")))
            .collect()
    }

    /// The contents of each definition, with its position, and of each rule.
    fn units(&self) -> impl Iterator<Item = (Option<usize>, &Contents<'a>)> {
        let definitions = self.0.contents.iter().enumerate().map(|(at, contents)| (Some(at), contents));
        definitions.chain(self.0.rules.iter().map(|rule| (None, &rule.1)))
    }

    fn meaning(&self, name: &str, Declaration { symbol, span, .. }: Declaration) -> Meaning<'a> {
        let scope = &self.0.declared.scope;
        let signature = |parameters: Vec<String>, result: String| match parameters.is_empty() {
            true => format!("{name}: {result}"),
            false => format!("{name}({}): {result}", parameters.join(", ")),
        };
        let detail = match symbol {
            Symbol::Definition(id) => {
                let (summary, names) = (&self.0.summaries[id.index()], &self.0.contents[id.index()].locals);
                let parameters = names.iter().zip(&summary.parameters).map(|((name, _), ty)| format!("{name} {ty}"));
                signature(parameters.collect(), summary.result.to_string())
            }
            Symbol::Function(at) => {
                let parameters = scope.functions[at].parameters.iter().map(|it| format!("{} {}", it.name, it.ty));
                signature(parameters.collect(), scope.functions[at].result.to_string())
            }
            Symbol::Type(at) => format!("{name}: {}", scope.types[at].members().join(", ")),
            Symbol::Feature(_) => format!("{name}: feature"),
        };
        let declared = self.stretch(span);
        let above =
            declared.yaml[..declared.range.start].lines().rev().skip(1).map_while(|line| line.trim().strip_prefix('#'));
        let mut comment: Vec<&str> = above.map(str::trim).collect();
        comment.reverse();
        Meaning { name: name.to_owned(), detail, comment: comment.join(" "), declared: Some(declared) }
    }

    fn file(&self, path: &Path) -> Option<u32> {
        self.0.input.files.iter().rposition(|file| Path::new(&file.path) == path).map(|file| file as u32)
    }

    fn covers(&self, path: &Path, offset: usize) -> Option<impl Fn(Span) -> bool> {
        let file = self.file(path)?;
        Some(move |span: Span| span.file == file && (span.start as usize..=span.end as usize).contains(&offset))
    }

    fn stretch(&self, span: Span) -> Stretch<'a> {
        let file = self.0.input.files[span.file as usize];
        let within = |offset: u32| file.yaml.floor_char_boundary(offset as usize);
        let range = within(span.start)..within(span.end.max(span.start));
        Stretch { path: &file.path, yaml: &file.yaml, range, is_built_in: self.0.input.is_built_in(span.file) }
    }
}
