//! The LLVM IR module at the top of a MIR file. All of its top level is read; the bodies of functions are passed over.

mod convention;
mod declaration;
mod global;
mod layout;
mod lexer;
mod parser;
mod symbol;

use std::borrow::Cow;
use std::ops::Range;

use hashbrown::HashMap;

pub use declaration::{Declaration, Linkage};
pub use global::{Argument, Global};
pub use layout::Layout;
pub use symbol::Symbol;

use super::ReadError;
use lexer::{Items, Name, after_sigil};

/// An IR module. The default one is empty, and [`Module::declare`] adds to it.
#[derive(Debug, Default)]
pub struct Module<'a> {
    triple: Cow<'a, str>,
    data_layout: Cow<'a, str>,
    definitions: HashMap<Name<'a>, Definition<'a>>,
    globals: Vec<GlobalData<'a>>,
    /// Those of all globals and groups of attributes, each of which has a range here.
    properties: Vec<Property<'a>>,
    flags: Vec<Property<'a>>,
}

#[derive(Clone, Debug)]
struct Definition<'a> {
    text: &'a str,
    content: Content<'a>,
}

/// What a name stands for.
#[derive(Clone, Debug)]
enum Content<'a> {
    Global(usize),
    Attributes(Range<usize>),
    /// A type or a node of metadata.
    Text(&'a str),
}

/// A qualifier, an attribute, a module flag or an attachment such as `!dbg !0`, without quotes and escapes.
#[derive(Debug)]
struct Property<'a> {
    name: Cow<'a, str>,
    value: Cow<'a, str>,
}

#[derive(Debug, Default)]
struct GlobalData<'a> {
    /// `define`, `declare`, `global`, `constant`, `alias` or `ifunc`.
    keyword: &'a str,
    /// The properties before the type.
    qualifiers: Range<usize>,
    convention: Option<Cow<'a, str>>,
    /// The type of a variable, or of a function's result.
    ty: &'a str,
    /// That of a variable which was declared without a type.
    layout: Option<Layout>,
    parameters: &'a str,
    /// The properties after the parameters or the value.
    attributes: Range<usize>,
    groups: Vec<Name<'a>>,
    body: &'a str,
}

impl<'a> Module<'a> {
    /// The module that `text` spells.
    pub fn parse(text: &'a str) -> Result<Module<'a>, ReadError> {
        parser::parse(text).map_err(|fault| {
            // The end of the text is shown at its last line.
            let at = if fault.at.is_empty() { &text[text.trim_ascii_end().len()..] } else { fault.at };
            ReadError::at(text, at, format!("in the IR module: {}", fault.message))
        })
    }

    /// The target triple; empty if there is none.
    pub fn triple(&self) -> &str {
        &self.triple
    }

    /// The data layout; empty if there is none.
    pub fn data_layout(&self) -> &str {
        &self.data_layout
    }

    /// The text that defines or declares `@global`, `%type`, `!metadata` or `#attributes`, as IR spells those names.
    /// An offset may follow, as in `@table + 8`. A name without a sigil is that of a global, without quotes or escapes.
    pub fn definition(&self, name: &str) -> Option<&'a str> {
        let has_sigil = name.starts_with(['@', '%', '!', '#']);
        Some(self.find(if has_sigil { Name::of(Items::of(name).peeked) } else { Name::global(name) })?.text)
    }

    /// The global that an operand such as `@name` or `@"a b" + 8` names. Without its `@`, a name is taken as it is.
    pub fn global(&self, name: &str) -> Option<Global<'_, 'a>> {
        self.global_called(if name.starts_with('@') { Name::of(Items::of(name).peeked) } else { Name::global(name) })
    }

    /// The IR of the machine function called `name`.
    pub fn function(&self, name: &str) -> Option<Global<'_, 'a>> {
        self.global_called(Name::global(name))
    }

    /// Whether it defines functions, but has none called `name`.
    pub fn lacks_function(&self, name: &str) -> bool {
        self.function(name).is_none() && self.globals.iter().any(|global| global.keyword == "define")
    }

    /// The value of a function's attribute; empty for one that has no value.
    pub fn attribute(&self, function: &str, name: &str) -> Option<&str> {
        self.function(function)?.attribute(name)
    }

    /// The value of an entry of `!llvm.module.flags`, without its type or quotes.
    pub fn module_flag(&self, name: &str) -> Option<&str> {
        self.flags.iter().find(|flag| flag.name == name).map(|flag| &*flag.value)
    }

    /// A function's calling convention, such as `fastcc`; empty for the default one. One that is given by number comes
    /// by its name, or as `ccN` if it has none.
    pub fn calling_convention(&self, function: &str) -> &str {
        self.function(function).map_or("", Global::calling_convention)
    }

    /// The operands of the metadata `!N` or `!{...}`, each with its type.
    pub fn metadata<'n>(&'n self, node: &'n str) -> Option<impl Iterator<Item = &'n str>> {
        Some(Items::inside(self.tuple(node)?).entries())
    }

    fn find(&self, name: Name<'_>) -> Option<Definition<'a>> {
        let definitions: &HashMap<Name<'_>, Definition<'a>> = &self.definitions;
        definitions.get(&name).cloned()
    }

    fn global_called(&self, name: Name<'_>) -> Option<Global<'_, 'a>> {
        let Content::Global(index) = self.find(name)?.content else { return None };
        Some(Global { module: self, data: &self.globals[index] })
    }

    /// What the name of a type or of metadata stands for.
    fn text_of(&self, name: &str) -> Option<&'a str> {
        if let Content::Text(text) = self.find(Name::of(name))?.content { Some(text) } else { None }
    }

    /// The `!{...}` that `node` is or names.
    fn tuple<'n>(&self, node: &'n str) -> Option<&'n str>
    where
        'a: 'n,
    {
        Some(self.text_of(node).unwrap_or(node)).filter(|text| after_sigil(text).starts_with('{'))
    }
}
