//! What the IR module says about a global: its linkage, its size, its metadata and the arguments that it takes.

use super::layout::{Layout, Types};
use super::lexer::Items;
use super::parser::plain_operand;
use super::{Content, GlobalData, Linkage, Module, Property};

/// A value that a function takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Argument<'a> {
    /// Its IR type, and any attributes and name that follow.
    pub text: &'a str,
    /// That of its type, or of the object that a `byval` pointer stands for.
    pub layout: Layout,
}

/// A global variable, function or alias.
#[derive(Clone, Copy, Debug)]
pub struct Global<'m, 'a> {
    pub(super) module: &'m Module<'a>,
    pub(super) data: &'m GlobalData<'a>,
}

impl<'m, 'a> Global<'m, 'a> {
    /// The linkage, such as `internal` or `external`.
    pub fn linkage(self) -> &'m str {
        self.qualifiers().map(|each| &*each.name).find(|word| word.parse::<Linkage>().is_ok()).unwrap_or("external")
    }

    /// Whether it has a keyword, a qualifier or an attribute, such as `declare`, `thread_local` or `sanitize_memtag`.
    /// A value must match if one is given, as in `thread_local(localexec)` or `code_model "large"`.
    /// A function without a result is `void`.
    pub fn is(self, qualifier: &str) -> bool {
        if qualifier == self.data.keyword || (qualifier == "void" && self.data.ty == "void") {
            return true;
        }
        let Property { name, value } = Items::of(qualifier).take_property();
        self.value_of(&name).is_some_and(|own| value.is_empty() || own == value)
    }

    /// The value of a qualifier or an attribute, such as `section` or `addrspace`; empty for one that has no value.
    pub fn value_of(self, name: &str) -> Option<&'m str> {
        self.qualifiers().find(|each| each.name == name).map(|each| &*each.value).or_else(|| self.attribute(name))
    }

    /// Whether it is sure to be in the same linked image as the code that names it.
    pub fn is_local(self) -> bool {
        let has = |word| self.qualifiers().any(|each| each.name == word);
        let is_hidden = (has("hidden") || has("protected")) && self.linkage() != "extern_weak";
        is_hidden || has("dso_local") || matches!(self.linkage(), "private" | "internal")
    }

    /// The integers in the metadata that is attached as `!kind`.
    pub fn attached_numbers(self, kind: &str) -> Option<Vec<i64>> {
        let operands = self.module.metadata(self.value_of(&format!("!{kind}"))?)?;
        operands.map(|operand| plain_operand(operand).parse().ok()).collect()
    }

    /// A variable's size and alignment. `pointer_bits` gives the width of each address space.
    pub fn layout(self, pointer_bits: &dyn Fn(u32) -> u32) -> Option<Layout> {
        let ty = Some(self.data.ty).filter(|_| matches!(self.data.keyword, "global" | "constant"))?;
        let layout = self.data.layout.or_else(|| Types::new(self.module, pointer_bits).layout(ty))?;
        Some(layout.with_stated_alignment(self.attribute("align")))
    }

    /// The parameters before the `...` of a function that has one.
    pub fn named_parameters(self, pointer_bits: &dyn Fn(u32) -> u32) -> Option<Vec<Argument<'a>>> {
        let mut parameters: Vec<_> = Items::inside(self.data.parameters).entries().collect();
        parameters.pop_if(|last| *last == "...")?;
        let mut types = Types::new(self.module, pointer_bits);
        parameters.into_iter().map(|text| argument(&mut types, text)).collect()
    }

    /// What each `va_arg` of a function reads, in the order of its text.
    pub fn variable_arguments(self, pointer_bits: &dyn Fn(u32) -> u32) -> Option<Vec<Argument<'a>>> {
        let (mut items, mut arguments) = (Items::inside(self.data.body), Vec::new());
        let mut types = Types::new(self.module, pointer_bits);
        while let Some(item) = items.next() {
            // With a colon, it is the label of a block.
            if item == "va_arg" && items.peeked != ":" {
                items.find(|&item| item == ",");
                arguments.push(argument(&mut types, items.take_type())?);
            }
        }
        items.fault.is_none().then_some(arguments)
    }

    pub(super) fn calling_convention(self) -> &'m str {
        self.data.convention.as_deref().unwrap_or_default()
    }

    /// Of several with one name, the last counts, and those of groups come after its own.
    pub(super) fn attribute(self, name: &str) -> Option<&'m str> {
        let groups = self.data.groups.iter().filter_map(|group| match self.module.find(group.clone())?.content {
            Content::Attributes(range) => Some(range),
            _ => None,
        });
        let ranges = std::iter::once(self.data.attributes.clone()).chain(groups);
        ranges.flat_map(|range| &self.module.properties[range]).rfind(|each| each.name == name).map(|each| &*each.value)
    }

    fn qualifiers(self) -> impl Iterator<Item = &'m Property<'a>> {
        self.module.properties[self.data.qualifiers.clone()].iter()
    }
}

fn argument<'a>(types: &mut Types<'_, 'a>, text: &'a str) -> Option<Argument<'a>> {
    let value_after = |word| Items::of(text).skip_while(|&item| item != word).nth(1);
    let layout = match value_after("byval") {
        Some(object) => {
            let stated = value_after("align").map(|it| if it.starts_with('(') { Items::inside(it).peeked } else { it });
            types.layout(Items::inside(object).take_type())?.with_stated_alignment(stated)
        }
        None => types.layout(Items::of(text).take_type())?,
    };
    Some(Argument { text, layout })
}
