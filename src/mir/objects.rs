//! What a function's header lists and its operands name: objects of the frame, constants and jump tables.

use std::collections::BTreeMap;

use super::{Header, Int, Release, Type, float, outline, scalar};

/// An entry of `stack` or `fixedStack`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FrameObject {
    /// Where a fixed object lies, from the stack pointer on entry.
    pub offset_bytes: i64,
    pub size_bytes: u64,
    pub align_bytes: u64,
    pub is_immutable: bool,
}

/// An entry of `constants`.
#[derive(Clone, Debug)]
pub struct PoolEntry {
    /// The IR constant, with its type.
    pub text: String,
    pub align_bytes: Option<u64>,
}

/// All of them, by number.
pub struct Objects {
    pub stack: BTreeMap<u32, FrameObject>,
    pub fixed: BTreeMap<u32, FrameObject>,
    pub pool: BTreeMap<u32, PoolEntry>,
    /// The numbers of the blocks in each jump table.
    pub tables: BTreeMap<u32, Vec<u32>>,
}

impl Objects {
    pub fn of(header: &Header) -> Objects {
        let object = |(id, item)| (id, FrameObject::read(item));
        let constant = |(id, item)| Some((id, PoolEntry::read(item)?));
        let table = |(id, item): (u32, &str)| {
            let leading_number = |text: &str| text.split(|each: char| !each.is_ascii_digit()).next()?.parse().ok();
            (id, item.split("%bb.").skip(1).filter_map(leading_number).collect())
        };
        Objects {
            stack: header.numbered("stack").map(object).collect(),
            fixed: header.numbered("fixedStack").map(object).collect(),
            pool: header.numbered("constants").filter_map(constant).collect(),
            tables: header.numbered("jumpTable.entries").map(table).collect(),
        }
    }
}

fn number(item: &str, key: &str) -> Option<u64> {
    outline::field(item, key).and_then(scalar::integer)
}

impl FrameObject {
    pub(super) fn read(item: &str) -> FrameObject {
        FrameObject {
            offset_bytes: outline::field(item, "offset").and_then(scalar::integer).unwrap_or(0),
            size_bytes: number(item, "size").unwrap_or(0),
            align_bytes: number(item, "alignment").unwrap_or(1),
            is_immutable: outline::field(item, "isImmutable").is_some_and(|it| scalar::canonical(it) == "true"),
        }
    }
}

impl PoolEntry {
    pub(super) fn read(item: &str) -> Option<PoolEntry> {
        let text = scalar::text(outline::field(item, "value")?).into_owned();
        Some(PoolEntry { text, align_bytes: number(item, "alignment") })
    }

    /// Its bits and their number, if it is one integer or float.
    pub fn pattern(&self) -> Option<(Int, u32)> {
        let (ty, literal) = self.text.split_once(' ')?;
        let (pattern, bits) = match float::type_bits(ty) {
            Some(bits) => (float::parse(ty, literal, Release::Llvm23)?.into(), bits),
            None => (literal.parse().ok()?, ty.strip_prefix('i')?.parse().ok()?),
        };
        (1..=Type::MAX_BITS).contains(&bits).then_some((pattern, bits))
    }
}
