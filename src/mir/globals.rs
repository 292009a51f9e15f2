//! What the IR module says about a global: its linkage, its size, its metadata and the arguments that it takes.

use nom::branch::alt;
use nom::bytes::complete::{is_not, tag, take_while1};
use nom::character::complete::{char, multispace0, u64 as number};
use nom::combinator::{opt, recognize};
use nom::multi::separated_list0;
use nom::sequence::{delimited, preceded};
use nom::{IResult, Parser};

use super::Module;
use super::module::words;

const LINKAGES: [&str; 10] = [
    "private",
    "internal",
    "available_externally",
    "linkonce",
    "linkonce_odr",
    "weak",
    "weak_odr",
    "common",
    "appending",
    "extern_weak",
];

/// How deep types may nest. It also ends a type that contains itself.
const MAX_TYPE_DEPTH: u32 = 16;

/// The room that a value takes in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    /// The size, with the padding at its end.
    pub size_bytes: u64,
    /// The alignment, a power of two.
    pub align_bytes: u64,
}

impl Layout {
    fn padded(size_bytes: u64, align_bytes: u64) -> Option<Layout> {
        Some(Layout { size_bytes: size_bytes.checked_next_multiple_of(align_bytes)?, align_bytes })
    }

    /// The same, with the `align N` that `text` has, if any.
    fn with_stated_alignment(self, text: &str) -> Layout {
        let stated = words(text).skip_while(|&word| word != "align").nth(1);
        let stated = stated.and_then(|word| word.trim_end_matches(',').parse().ok());
        Layout { align_bytes: stated.filter(|&bytes| bytes > 0).unwrap_or(self.align_bytes), ..self }
    }

    fn aligned_to_size(bits: u64) -> Option<Layout> {
        Layout::padded(bits.div_ceil(8), bits.div_ceil(8).checked_next_power_of_two()?)
    }
}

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
    module: &'m Module<'a>,
    line: &'a str,
}

impl<'a> Module<'a> {
    /// The global called `@name`.
    pub fn global(&self, name: &str) -> Option<Global<'_, 'a>> {
        Some(Global { module: self, line: self.definition(name)? })
    }

    /// The operands of the metadata node `!N`, each with its type.
    pub fn metadata(&self, node: &str) -> Option<impl Iterator<Item = &'a str> + use<'a>> {
        let (_, operands) = self.definition(node)?.split_once('{')?;
        Some(operands.trim_end_matches('}').split(',').map(str::trim_ascii))
    }
}

impl<'a> Global<'_, 'a> {
    /// The linkage, such as `internal` or `external`.
    pub fn linkage(self) -> &'a str {
        self.qualifiers().find(|word| LINKAGES.contains(word)).unwrap_or("external")
    }

    /// Whether a word such as `thread_local` stands before its type.
    pub fn is(self, qualifier: &str) -> bool {
        self.qualifiers().any(|word| word == qualifier || word.split('(').next() == Some(qualifier))
    }

    /// Whether it is sure to be in the same linked image as the code that names it.
    pub fn is_local(self) -> bool {
        let is_hidden = (self.is("hidden") || self.is("protected")) && self.linkage() != "extern_weak";
        is_hidden || self.is("dso_local") || matches!(self.linkage(), "private" | "internal")
    }

    /// The integers in the metadata that is attached as `!kind`.
    pub fn attached_numbers(self, kind: &str) -> Option<Vec<i64>> {
        let node = words(self.line).skip_while(|word| word.strip_prefix('!') != Some(kind)).nth(1)?;
        let operands = self.module.metadata(node.trim_end_matches(','))?;
        operands.map(|operand| operand.rsplit(' ').next()?.parse().ok()).collect()
    }

    /// A variable's size and alignment. `pointer_bits` gives the width of each address space.
    pub fn layout(self, pointer_bits: &dyn Fn(u32) -> u32) -> Option<Layout> {
        let kind = words(self.line).find(|&word| word == "global" || word == "constant")?;
        let rest = &self.line[super::outline::offset_in(self.line, kind) + kind.len()..];
        let (rest, natural) = Types { module: self.module, pointer_bits, depth: 0 }.layout(rest).ok()?;
        Some(natural.with_stated_alignment(rest))
    }

    /// The parameters before the `...` of a function that has one.
    pub fn named_parameters(self, pointer_bits: &dyn Fn(u32) -> u32) -> Option<Vec<Argument<'a>>> {
        let signature = words(self.line).find(|word| word.starts_with('@'))?;
        let after_name =
            signature[1..].strip_prefix('"').map_or(Some(signature), |quoted| Some(quoted.split_once('"')?.1));
        let (mut rest, mut parameters) = (after_name?.split_once('(')?.1.strip_suffix("...)")?, Vec::new());
        while !rest.trim_ascii().is_empty() {
            let parameter;
            (parameter, rest) = Types { module: self.module, pointer_bits, depth: 0 }.argument(rest)?;
            parameters.push(parameter);
        }
        Some(parameters)
    }

    /// What each `va_arg` of a function reads, in the order of its text.
    pub fn variable_arguments(self, pointer_bits: &dyn Fn(u32) -> u32) -> Option<Vec<Argument<'a>>> {
        let types = Types { module: self.module, pointer_bits, depth: 0 };
        let lines = self.module.text[super::outline::offset_in(self.module.text, self.line)..].lines();
        let body = lines.map(str::trim_ascii).take_while(|line| !line.ends_with('}') || line.contains('='));
        let operands = body.filter(|line| line.starts_with('%')).filter_map(|line| line.split_once(" = va_arg "));
        operands.map(|(_, operands)| Some(types.argument(types.argument(operands)?.1)?.0)).collect()
    }

    fn qualifiers(self) -> impl Iterator<Item = &'a str> {
        let is_last = |word: &&str| word.starts_with('@') || ["global", "constant", "alias"].contains(word);
        words(self.line).skip(1).take_while(move |word| !is_last(word))
    }
}

/// Reads IR types for their layout.
#[derive(Clone, Copy)]
struct Types<'m, 'a> {
    module: &'m Module<'a>,
    pointer_bits: &'m dyn Fn(u32) -> u32,
    depth: u32,
}

fn token<'t>(text: &'static str) -> impl Parser<&'t str, Output = &'t str, Error = nom::error::Error<&'t str>> {
    preceded(multispace0, tag(text))
}

impl Types<'_, '_> {
    fn layout(self, text: &str) -> IResult<&str, Layout> {
        if self.depth == MAX_TYPE_DEPTH {
            return nom::combinator::fail().parse(text);
        }
        let inner = Types { depth: self.depth + 1, ..self };
        let any = move |text| inner.layout(text);
        let fields = || delimited(token("{"), separated_list0(token(","), any), token("}"));
        let repeated = |open, close| delimited(token(open), (number, preceded(token("x"), any)), token(close));
        let total = |(count, each): (u64, Layout)| count.checked_mul(each.size_bytes);
        let word = || take_while1(|c: char| c.is_ascii_alphanumeric() || "._$-".contains(c));
        let name = recognize((char('%'), alt((delimited(char('"'), is_not("\""), char('"')), word()))));
        let address_space = opt(delimited(token("addrspace("), nom::character::complete::u32, token(")")));
        let forms = (
            delimited(token("<"), fields(), token(">")).map_opt(|fields| structure(&fields, true)),
            fields().map_opt(|fields| structure(&fields, false)),
            repeated("[", "]").map_opt(|array| Layout::padded(total(array)?, array.1.align_bytes)),
            repeated("<", ">").map_opt(|vector| Layout::aligned_to_size(total(vector)?.checked_mul(8)?)),
            name.map_opt(|name| Some(inner.layout(self.module.definition(name)?.split_once("= type")?.1).ok()?.1)),
            preceded(tag("ptr"), address_space)
                .map_opt(|space| Layout::aligned_to_size((self.pointer_bits)(space.unwrap_or(0)).into())),
            preceded(char('i'), number).map_opt(|bits| self.integer(bits)),
            word().map_opt(|name| Layout::aligned_to_size(super::float::type_bits(name)?.into())),
        );
        preceded(multispace0, alt(forms)).parse(text)
    }

    /// The first entry of a list of typed values, and the entries after it.
    fn argument(self, list: &str) -> Option<(Argument<'_>, &str)> {
        let (rest, own) = self.layout(list).ok()?;
        let last = words(rest).find(|word| word.ends_with(','));
        let (text, later) =
            list.split_at(last.map_or(list.len(), |word| super::outline::offset_in(list, word) + word.len()));
        let layout = match words(text).find_map(|word| word.strip_prefix("byval(")) {
            Some(object) => self.layout(object).ok()?.1.with_stated_alignment(text),
            None => own,
        };
        Some((Argument { text: text.trim_ascii().trim_end_matches(','), layout }, later))
    }

    /// Integers are aligned to their size, up to the widest that the data layout names.
    fn integer(self, bits: u64) -> Option<Layout> {
        let widest_bytes = if self.module.data_layout().contains("i128:128") { 16 } else { 8 };
        Layout::padded(bits.div_ceil(8), Layout::aligned_to_size(bits)?.align_bytes.min(widest_bytes))
    }
}

fn structure(fields: &[Layout], is_packed: bool) -> Option<Layout> {
    let (mut size_bytes, mut align_bytes) = (0u64, 1);
    for field in fields {
        let field_align = if is_packed { 1 } else { field.align_bytes };
        size_bytes = size_bytes.checked_next_multiple_of(field_align)?.checked_add(field.size_bytes)?;
        align_bytes = align_bytes.max(field_align);
    }
    Layout::padded(size_bytes, align_bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = r#"
  %pair = type { i8, ptr addrspace(3), <3 x float> }
  %loop = type { %loop }
  @a = internal addrspace(3) global [2 x %pair] poison, !absolute_symbol !0
  @b = external hidden global <{ i8, double }>, align 4
  @c = extern_weak hidden constant i65
  @d = global %loop zeroinitializer
  define void @f() !size !0 {
  }
  define void @"g(h"(ptr byval({ i8, i64 }) align 16 %s, <2 x float> %v, ...) {
    %x = va_arg ptr %s, double, !dbg !0
    %y = va_arg ptr getelementptr (i8, ptr @a, i64 8), i16
  }
  !0 = !{i32 8, i32 9}
"#;

    #[test]
    fn lays_out_variables() {
        let module = Module::new(TEXT);
        let layout = |name| module.global(name)?.layout(&|_| 32).map(|each| (each.size_bytes, each.align_bytes));
        assert_eq!(["@a", "@b", "@c", "@d"].map(layout), [Some((64, 16)), Some((9, 4)), Some((16, 8)), None]);
    }

    #[test]
    fn reads_the_arguments_of_a_function() {
        let module = Module::new(TEXT);
        let [f, g] = ["f", "g(h"].map(|name| module.global(name).unwrap());
        let facts = |each: Argument<'static>| (each.text, each.layout.size_bytes, each.layout.align_bytes);
        let [named, read] = [g.named_parameters(&|_| 64), g.variable_arguments(&|_| 64)]
            .map(|arguments| arguments.unwrap().into_iter().map(facts).collect::<Vec<_>>());
        assert_eq!(named, [("ptr byval({ i8, i64 }) align 16 %s", 16, 16), ("<2 x float> %v", 8, 8)]);
        assert_eq!(read, [("double", 8, 8), ("i16", 2, 2)]);
        assert_eq!((f.named_parameters(&|_| 64), f.variable_arguments(&|_| 64)), (None, Some(vec![])));
    }

    #[test]
    fn reads_linkage_and_metadata() {
        let module = Module::new(TEXT);
        let [a, b, c, f] = ["@a", "@b", "@c", "@f"].map(|name| module.global(name).unwrap());
        assert_eq!([a, b, c, f].map(Global::linkage), ["internal", "external", "extern_weak", "external"]);
        assert_eq!([a, b, c, f].map(Global::is_local), [true, true, false, false]);
        assert_eq!(a.attached_numbers("absolute_symbol"), Some(vec![8, 9]));
        assert_eq!((f.attached_numbers("size"), b.attached_numbers("size")), (Some(vec![8, 9]), None));
    }
}
