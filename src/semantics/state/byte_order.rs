//! Where bytes meet bits. Memory deals in images: numbers whose lowest byte is the one at the lowest address.

use super::value::Value;
use crate::mir::Type;

/// The order of a scalar's bytes in memory. The first lane of a vector comes first in either.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ByteOrder {
    /// The lowest first.
    #[default]
    Little,
    /// The highest first.
    Big,
}

impl ByteOrder {
    /// The image of a scalar of whole bytes, or the scalar with that image.
    pub(in crate::semantics) fn swap_bytes(self, value: Value<'_>) -> Value<'_> {
        self.reverse(value, 8)
    }

    /// The scalar with the same bytes as a `ty`, or the `ty` with the same bytes as a scalar.
    pub(in crate::semantics) fn swap_lanes(self, value: Value<'_>, ty: Type) -> Value<'_> {
        if ty.is_vector() { self.reverse(value, ty.element_bits()) } else { value }
    }

    fn reverse(self, value: Value<'_>, part_bits: u32) -> Value<'_> {
        match self {
            ByteOrder::Little => value,
            ByteOrder::Big => Value::concat(&value.split(part_bits).into_iter().rev().collect::<Vec<_>>()),
        }
    }
}
