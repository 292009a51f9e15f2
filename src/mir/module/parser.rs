//! The entities at the top level of a module. Every item there must fit the grammar, so that none is missed in silence.

use std::borrow::Cow;

use super::lexer::{Fault, Items, Name, after_sigil, is_word, string};
use super::{Content, Definition, GlobalData, Module, Property, convention};

type Parsed<'a, T = ()> = Result<T, Fault<'a>>;

/// About how much text a module with debug information has for each name that it defines.
const BYTES_PER_DEFINITION: usize = 256;

/// Reads `text` into a module.
pub(super) fn parse(text: &str) -> Parsed<'_, Module<'_>> {
    let mut parser = Parser { items: Items::of(text), module: Module::default(), flag_lists: Vec::new() };
    parser.module.definitions.reserve(text.len() / BYTES_PER_DEFINITION);
    let done = parser.entities();
    // What the lexer cannot read looks like the end to the parser.
    parser.items.fault.map_or(done, Err)?;
    parser.module_flags()?;
    Ok(parser.module)
}

struct Parser<'a> {
    items: Items<'a>,
    module: Module<'a>,
    /// The node of each `!llvm.module.flags`, which add up.
    flag_lists: Vec<&'a str>,
}

fn starts_entity(word: &str) -> bool {
    matches!(
        word,
        "define"
            | "declare"
            | "attributes"
            | "target"
            | "source_filename"
            | "module"
            | "uselistorder"
            | "uselistorder_bb"
    )
}

fn is_number(item: &str) -> bool {
    item.starts_with(|first: char| first.is_ascii_digit())
}

fn starts_type(item: &str) -> bool {
    match item.as_bytes() {
        [b'%' | b'{' | b'[' | b'<', ..] | [b'i' | b'b', b'0'..=b'9', ..] => true,
        _ => {
            matches!(item, "void" | "ptr" | "target" | "token" | "label" | "metadata" | "x86_amx" | "x86_mmx")
                || crate::mir::float::type_bits(item).is_some()
        }
    }
}

impl<'a> Items<'a> {
    /// Takes a type, and gives its text.
    pub(super) fn take_type(&mut self) -> &'a str {
        self.span(|items| {
            items.advance();
            while items.eat("*") || items.eat("addrspace") || items.take_kind('(').is_some() {}
        })
    }

    /// Takes a constant or a register, after its type.
    pub(super) fn skip_value(&mut self) {
        if matches!(self.advance(), "c" | "dso_local_equivalent" | "no_cfi") {
            self.advance();
            return;
        }
        let is_flag = |item: &str| matches!(item, "inbounds" | "inrange" | "nuw" | "nsw" | "nusw" | "exact");
        while self.take_if(is_flag).is_some() || self.take_kind('(').is_some() {}
    }

    /// Takes `name`, `name(value)`, `name 4`, `name "value"`, `name=4` or `"name"="value"`.
    pub(super) fn take_property(&mut self) -> Property<'a> {
        let name = self.advance();
        let value = match name {
            _ if self.eat("=") => string(self.advance()),
            "section" | "partition" | "gc" | "code_model" => string(self.take_kind('"').unwrap_or_default()),
            _ if let Some(group) = self.take_kind('(') => {
                Items::inside(group).span(|items| items.for_each(drop)).into()
            }
            _ => self.take_if(is_number).unwrap_or_default().into(),
        };
        Property { name: string(name), value }
    }

    fn is_at_property(&self) -> bool {
        self.peeked.starts_with('"') || (is_word(self.peeked) && !starts_entity(self.peeked))
    }

    fn expect(&mut self, message: &'static str, fits: impl FnOnce(&str) -> bool) -> Parsed<'a, &'a str> {
        self.take_if(fits).ok_or(Fault { at: self.unread, message })
    }

    fn expect_equals(&mut self) -> Parsed<'a> {
        self.expect("expected `=`", |item| item == "=").map(drop)
    }

    fn expect_string(&mut self) -> Parsed<'a, Cow<'a, str>> {
        self.expect("expected a string", |item| item.starts_with('"')).map(string)
    }

    fn expect_type(&mut self) -> Parsed<'a, &'a str> {
        if starts_type(self.peeked) {
            Ok(self.take_type())
        } else {
            Err(Fault { at: self.unread, message: "expected a type" })
        }
    }

    fn expect_value(&mut self) -> Parsed<'a> {
        if self.peeked.is_empty() || starts_entity(self.peeked) || self.is_at_definition() {
            return Err(Fault { at: self.unread, message: "expected a value before this" });
        }
        self.skip_value();
        Ok(())
    }

    /// `!0`, `!{...}` or `!DIFile(...)`.
    fn expect_node(&mut self) -> Parsed<'a, &'a str> {
        let start = self.unread;
        self.expect("expected metadata", |item| item.starts_with('!'))?;
        self.take_kind('(');
        Ok(self.taken_of(start))
    }
}

impl<'a> Parser<'a> {
    fn entities(&mut self) -> Parsed<'a> {
        while !self.items.peeked.is_empty() {
            let start = self.items.unread;
            let Some((name, content)) = self.entity()? else { continue };
            let definition = Definition { text: self.items.taken_of(start), content };
            let is_repeated = self.module.definitions.insert(Name::of(name), definition).is_some();
            // A later group of attributes replaces an earlier one, and named metadata adds up.
            let may_repeat = || name.starts_with('#') || (name.starts_with('!') && !is_number(after_sigil(name)));
            if is_repeated && !may_repeat() {
                return Err(Fault { at: name, message: "this name is defined twice" });
            }
        }
        Ok(())
    }

    /// Reads one entity. If it has a name, gives that and what it stands for.
    fn entity(&mut self) -> Parsed<'a, Option<(&'a str, Content<'a>)>> {
        let items = &mut self.items;
        if items.peeked.starts_with(['@', '%', '!', '$', '^']) {
            let name = items.advance();
            items.expect_equals()?;
            return Ok(self.named_entity(name)?.map(|content| (name, content)));
        }
        match items.expect("expected a function, a global, a type, attributes or metadata", starts_entity)? {
            keyword @ ("define" | "declare") => return self.function(keyword).map(Some),
            "attributes" => return self.attribute_group().map(Some),
            "target" => {
                let key =
                    items.expect("expected `triple` or `datalayout`", |it| matches!(it, "triple" | "datalayout"))?;
                items.expect_equals()?;
                let field = if key == "triple" { &mut self.module.triple } else { &mut self.module.data_layout };
                *field = items.expect_string()?;
            }
            "source_filename" => _ = (items.expect_equals()?, items.expect_string()?),
            "module" => _ = (items.expect("expected `asm`", |item| item == "asm")?, items.expect_string()?),
            // An order of uses ends in `, { 1, 0 }`.
            _ => while items.next().is_some_and(|item| item != "," || items.take_kind('{').is_none()) {},
        }
        Ok(None)
    }

    /// What follows `name =`.
    fn named_entity(&mut self, name: &'a str) -> Parsed<'a, Option<Content<'a>>> {
        let items = &mut self.items;
        match name.as_bytes()[0] {
            b'@' => return self.variable().map(Some),
            b'%' => {
                items.expect("expected `type`", |item| item == "type")?;
                let ty = items.take_if(|item| item == "opaque").map_or_else(|| items.expect_type(), Ok)?;
                return Ok(Some(Content::Text(ty)));
            }
            b'!' => {
                items.eat("distinct");
                let node = items.expect_node()?;
                if !is_number(&name[1..]) && Name::of(name) == Name::of("!llvm.module.flags") {
                    self.flag_lists.push(node);
                }
                return Ok(Some(Content::Text(node)));
            }
            b'$' => _ = (items.expect("expected `comdat`", |item| item == "comdat")?, items.advance()),
            // An entry of a summary, such as `gv: (...)`.
            _ => _ = (items.advance(), items.expect("expected `:`", |item| item == ":")?, items.advance()),
        }
        Ok(None)
    }

    fn function(&mut self, keyword: &'a str) -> Parsed<'a, (&'a str, Content<'a>)> {
        let mut global = GlobalData { keyword, ..GlobalData::default() };
        let first = self.module.properties.len();
        while self.attachment()? {}
        while !starts_type(self.items.peeked) && self.items.is_at_property() {
            let (is_keyword, property) = (is_word(self.items.peeked), self.items.take_property());
            if global.convention.is_none() && is_keyword {
                global.convention = convention::named_by(&property);
            }
            self.module.properties.push(property);
        }
        global.qualifiers = first..self.module.properties.len();
        global.ty = self.items.expect_type()?;
        let name = self.items.expect("expected the name of a function", |item| item.starts_with('@'))?;
        global.parameters = self.items.expect("expected the parameters", |item| item.starts_with('('))?;
        self.attributes(&mut global)?;
        if keyword == "define" {
            global.body = self.items.expect("expected the body of a function", |item| item.starts_with('{'))?;
        }
        Ok((name, self.add_global(global)))
    }

    /// A variable, an alias or an indirect function.
    fn variable(&mut self) -> Parsed<'a, Content<'a>> {
        let is_keyword = |item: &str| matches!(item, "global" | "constant" | "alias" | "ifunc");
        let (items, first, mut is_declaration) = (&mut self.items, self.module.properties.len(), false);
        while !is_keyword(items.peeked) && !starts_type(items.peeked) && items.is_at_property() {
            is_declaration |= matches!(items.peeked, "external" | "extern_weak");
            self.module.properties.push(items.take_property());
        }
        let keyword = items.expect("expected `global`, `constant`, `alias` or `ifunc`", is_keyword)?;
        let (qualifiers, ty) = (first..self.module.properties.len(), items.expect_type()?);
        if matches!(keyword, "alias" | "ifunc") {
            items.expect("expected `,`", |item| item == ",")?;
            if starts_type(items.peeked) {
                items.take_type();
            }
            items.expect_value()?;
        } else if !is_declaration {
            items.expect_value()?;
        }
        let mut global = GlobalData { keyword, qualifiers, ty, ..GlobalData::default() };
        self.attributes(&mut global)?;
        Ok(self.add_global(global))
    }

    fn add_global(&mut self, global: GlobalData<'a>) -> Content<'a> {
        self.module.globals.push(global);
        Content::Global(self.module.globals.len() - 1)
    }

    /// All that follows the parameters of a function or the value of a variable.
    fn attributes(&mut self, global: &mut GlobalData<'a>) -> Parsed<'a> {
        let first = self.module.properties.len();
        loop {
            let items = &mut self.items;
            if let Some(name) = items.take_if(|item| matches!(item, "prefix" | "prologue" | "personality")) {
                let start = items.unread;
                items.expect_type()?;
                items.expect_value()?;
                self.module.properties.push(Property { name: name.into(), value: items.taken_of(start).into() });
            } else if items.is_at_property() {
                self.module.properties.push(items.take_property());
            } else if let Some(group) = items.take_kind('#') {
                global.groups.push(Name::of(group));
            } else if !items.eat(",") && !self.attachment()? {
                global.attributes = first..self.module.properties.len();
                return Ok(());
            }
        }
    }

    /// Reads `!kind !node`, if that comes next.
    fn attachment(&mut self) -> Parsed<'a, bool> {
        let is_attachment = self.items.peeked.starts_with('!') && !self.items.is_at_definition();
        if is_attachment {
            let (kind, node) = (self.items.advance(), self.items.expect_node()?);
            self.module.properties.push(Property { name: kind.into(), value: node.into() });
        }
        Ok(is_attachment)
    }

    fn attribute_group(&mut self) -> Parsed<'a, (&'a str, Content<'a>)> {
        let name = self.items.expect("expected a number such as `#0`", |item| item.starts_with('#'))?;
        self.items.expect_equals()?;
        let mut items = Items::inside(self.items.expect("expected `{`", |item| item.starts_with('{'))?);
        let first = self.module.properties.len();
        while items.is_at_property() {
            self.module.properties.push(items.take_property());
        }
        items.fault.map_or(Ok(()), Err)?;
        items.expect("expected an attribute", str::is_empty)?;
        Ok((name, Content::Attributes(first..self.module.properties.len())))
    }

    fn module_flags(&mut self) -> Parsed<'a> {
        /// The behaviour of an entry that only asks for another flag to have some value.
        const REQUIRE: &str = "3";
        for list in &self.flag_lists {
            for node in checked_operands(list)? {
                let fault = |message| Fault { at: node, message };
                let tuple = self.module.tuple(node).ok_or(fault("this module flag is not defined as a `!{...}`"))?;
                let [behaviour, name, value] = checked_operands(tuple)?[..] else {
                    return Err(fault("a module flag has a behaviour, a name and a value"));
                };
                if plain_operand(behaviour) != REQUIRE {
                    self.module.flags.push(Property { name: plain_operand(name), value: plain_operand(value) });
                }
            }
        }
        Ok(())
    }
}

fn checked_operands(tuple: &str) -> Parsed<'_, Vec<&str>> {
    let mut items = Items::inside(tuple);
    let operands = items.clone().entries().collect();
    items.by_ref().for_each(drop);
    items.fault.map_or(Ok(operands), Err)
}

/// An operand of metadata: an integer in decimal and without its type, a string without quotes, all else as it is.
pub(super) fn plain_operand(operand: &str) -> Cow<'_, str> {
    let mut items = Items::of(operand);
    let (first, value) = (items.advance(), items.advance());
    match (first.as_bytes(), value) {
        ([b'!', ..], "") if after_sigil(first).starts_with('"') => string(after_sigil(first)),
        ([b'i', ..], "true") => "1".into(),
        ([b'i', ..], "false") => "0".into(),
        ([b'i', ..], _) => {
            let hexadecimal = value.strip_prefix("u0x").and_then(|digits| u128::from_str_radix(digits, 16).ok());
            hexadecimal.map_or(value.into(), |number| number.to_string().into())
        }
        _ => operand.into(),
    }
}
