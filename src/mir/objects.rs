//! What a function's header lists and its operands name: objects of the frame, constants and jump tables.

use std::collections::BTreeMap;

use super::{Header, Int, Release, Type, float, outline, scalar, wrap_unsigned};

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

    /// Its bits and their number, if it is an integer, a float or a vector of those. The first lane is the lowest.
    pub fn pattern(&self) -> Option<(Int, u32)> {
        let Some((shape, literal)) = self.text.strip_prefix('<').and_then(|rest| rest.split_once("> ")) else {
            return scalar_pattern(&self.text);
        };
        let (count, element) = shape.split_once(" x ")?;
        let (count, lane_bits) = (count.parse::<u32>().ok()?, scalar_bits(element)?);
        let bits = count.checked_mul(lane_bits).filter(|bits| (1..=Type::MAX_BITS).contains(bits))?;
        let lanes: Vec<&str> = match literal.strip_prefix("splat (") {
            _ if literal == "zeroinitializer" => return Some((Int::ZERO, bits)),
            Some(lane) => vec![lane.strip_suffix(')')?; count as usize],
            None => literal.strip_prefix('<')?.strip_suffix('>')?.split(", ").collect(),
        };
        let join = |higher: Int, lane: &&str| {
            Some(higher << lane_bits as usize | wrap_unsigned(&scalar_pattern(lane)?.0, lane_bits))
        };
        (lanes.len() == count as usize).then(|| lanes.iter().rev().try_fold(Int::ZERO, join))?.map(|all| (all, bits))
    }
}

fn scalar_bits(ty: &str) -> Option<u32> {
    float::type_bits(ty)
        .or_else(|| ty.strip_prefix('i')?.parse().ok())
        .filter(|bits| (1..=Type::MAX_BITS).contains(bits))
}

/// The same for a constant such as `double 1.0`.
fn scalar_pattern(text: &str) -> Option<(Int, u32)> {
    let (ty, literal) = text.split_once(' ')?;
    let pattern = match float::type_bits(ty) {
        Some(_) => float::parse(ty, literal, Release::Llvm23)?.into(),
        None => literal.parse().ok()?,
    };
    Some((pattern, scalar_bits(ty)?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pooled_vector_has_its_first_lane_lowest() {
        let pattern = |text: &str| PoolEntry { text: text.into(), align_bytes: None }.pattern();
        assert_eq!(pattern("<2 x i8> <i8 -1, i8 2>"), Some((Int::from(0x02FF), 16)));
        assert_eq!(pattern("<2 x half> splat (half 0xH3C00)"), Some((Int::from(0x3C00_3C00), 32)));
        assert_eq!(pattern("<4 x i64> zeroinitializer"), Some((Int::ZERO, 256)));
        assert_eq!(pattern("<2 x i8> <i8 poison, i8 2>"), None);
    }
}
