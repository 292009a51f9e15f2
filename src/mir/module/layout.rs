//! The size and alignment of IR types, under the module's data layout.

use hashbrown::HashMap;

use super::Module;
use super::lexer::Items;
use crate::mir::float;

/// How deep types may nest. It also ends a type that contains itself.
const MAX_TYPE_DEPTH: u32 = 128;

/// The alignments of integers that hold unless the data layout says otherwise.
const DEFAULT_INTEGERS: &str = "i8:8-i16:16-i32:32-i64:32";
/// What stands in for a data layout where the module has none.
const ASSUMED_LAYOUT: &str = "i64:64";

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

    /// The same with the `N` of an `align N`, if there is one.
    pub(super) fn with_stated_alignment(self, stated: Option<&str>) -> Layout {
        let stated = stated.and_then(|digits| digits.parse::<u64>().ok()).filter(|bytes| bytes.is_power_of_two());
        Layout { align_bytes: stated.unwrap_or(self.align_bytes), ..self }
    }
}

/// An entry of a data layout, such as `i64:64`, `p3:32:32` or `a:8`.
struct Alignment {
    kind: char,
    /// The width in bits, or a pointer's address space.
    subject: u64,
    bytes: u64,
}

impl Alignment {
    fn parse(entry: &str) -> Option<Alignment> {
        let mut fields = entry.split(':');
        let head = fields.next()?;
        let kind = head.chars().next().filter(|kind| "ifvpa".contains(*kind))?;
        let subject = head.trim_start_matches(char::is_alphabetic).parse().unwrap_or(0);
        // A pointer's width comes before its alignment.
        let bits: u64 = fields.nth(usize::from(kind == 'p'))?.parse().ok()?;
        Some(Alignment { kind, subject, bytes: (bits / 8).max(1) })
    }
}

/// Reads IR types for their layout.
pub(super) struct Types<'m, 'a> {
    module: &'m Module<'a>,
    pointer_bits: &'m dyn Fn(u32) -> u32,
    /// A later entry replaces an earlier one.
    alignments: Vec<Alignment>,
    /// Without these, types that each use the one before twice would take exponential time.
    named: HashMap<&'a str, Layout>,
    depth: u32,
}

impl<'m, 'a> Types<'m, 'a> {
    pub fn new(module: &'m Module<'a>, pointer_bits: &'m dyn Fn(u32) -> u32) -> Types<'m, 'a> {
        let stated = Some(module.data_layout()).filter(|text| !text.is_empty()).unwrap_or(ASSUMED_LAYOUT);
        let alignments = DEFAULT_INTEGERS.split('-').chain(stated.split('-')).filter_map(Alignment::parse).collect();
        Types { module, pointer_bits, alignments, named: HashMap::new(), depth: 0 }
    }

    /// The layout of `ty`, if it has a fixed size.
    pub fn layout(&mut self, ty: &'a str) -> Option<Layout> {
        self.depth += 1;
        let layout =
            (self.depth <= MAX_TYPE_DEPTH).then(|| self.scalar(ty).map(|it| it.1).or_else(|| self.composite(ty)));
        self.depth -= 1;
        layout?
    }

    /// The width in bits and the layout of an integer, a float or a pointer.
    fn scalar(&self, ty: &str) -> Option<(u64, Layout)> {
        let items: Vec<_> = Items::of(ty).collect();
        let space = |group| Items::inside(group).peeked.parse().ok();
        let pointer = |space: u32| {
            let bits = (self.pointer_bits)(space).into();
            Some((bits, self.stated_or_natural('p', space.into(), bits)?))
        };
        match items[..] {
            ["ptr", "addrspace", group] | [.., "addrspace", group, "*"] => pointer(space(group)?),
            ["ptr"] | [.., "*"] => pointer(0),
            [name] if let Some(bits) = float::type_bits(name).map(u64::from) => {
                Some((bits, self.stated_or_natural('f', bits, bits)?))
            }
            [name] => name.strip_prefix('i')?.parse().ok().and_then(|bits| Some((bits, self.integer(bits)?))),
            _ => None,
        }
    }

    fn composite(&mut self, ty: &'a str) -> Option<Layout> {
        let mut inside = Items::inside(ty);
        match ty.bytes().next()? {
            b'%' => self.named(ty),
            b'{' => self.structure(ty, false),
            b'<' if let Some(fields) = inside.take_kind('{') => self.structure(fields, true),
            bracket @ (b'<' | b'[') => {
                let count: u64 = inside.advance().parse().ok().filter(|_| inside.eat("x"))?;
                let element = inside.take_type();
                if bracket == b'[' {
                    let each = self.layout(element)?;
                    return Layout::padded(count.checked_mul(each.size_bytes)?, each.align_bytes);
                }
                let bits = count.checked_mul(self.scalar(element)?.0)?;
                self.stated_or_natural('v', bits, bits)
            }
            _ => None,
        }
    }

    fn named(&mut self, name: &'a str) -> Option<Layout> {
        let layout = self.named.get(name).copied().or_else(|| self.layout(self.module.text_of(name)?))?;
        self.named.insert(name, layout);
        Some(layout)
    }

    fn structure(&mut self, fields: &'a str, is_packed: bool) -> Option<Layout> {
        let (mut size_bytes, mut align_bytes) = (0u64, 1);
        for field in Items::inside(fields).entries() {
            let field = self.layout(field)?;
            let field_align = if is_packed { 1 } else { field.align_bytes };
            size_bytes = size_bytes.checked_next_multiple_of(field_align)?.checked_add(field.size_bytes)?;
            align_bytes = align_bytes.max(field_align);
        }
        Layout::padded(size_bytes, align_bytes.max(self.stated('a', 0).filter(|_| !is_packed).unwrap_or(1)))
    }

    /// An integer is aligned like the narrowest listed one that holds it, or else like the widest.
    fn integer(&self, bits: u64) -> Option<Layout> {
        let listed = self.alignments.iter().filter(|each| each.kind == 'i').map(|each| each.subject);
        let like = listed.clone().filter(|&width| width >= bits).min().or(listed.max())?;
        Layout::padded(bits.div_ceil(8), self.stated('i', like)?)
    }

    fn stated(&self, kind: char, subject: u64) -> Option<u64> {
        self.alignments.iter().rfind(|each| (each.kind, each.subject) == (kind, subject)).map(|each| each.bytes)
    }

    fn stated_or_natural(&self, kind: char, subject: u64, bits: u64) -> Option<Layout> {
        let size_bytes = bits.div_ceil(8);
        Layout::padded(size_bytes, self.stated(kind, subject).or(size_bytes.checked_next_power_of_two())?)
    }
}
