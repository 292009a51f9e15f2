//! Where bytes meet bits.
//!
//! Glue counts a value's bits from the low end, and a vector's first lane is its lowest, on any machine. In big-endian
//! memory the first byte of a scalar is its highest, while the first lane of a vector still comes first. So the scalar
//! with the same bytes as a vector, which is what `G_BITCAST` gives, has its lanes in reverse.

use super::emit::Emit;
use super::symbolic::{cast, pack, split};
use crate::mir::{Type, VReg};

/// The value with its lanes where the scalar with the same bytes has them. A second call undoes the first.
pub(in crate::legalize::pass) fn in_memory_order<E: Emit>(emitter: &mut E, value: VReg) -> VReg {
    let ty = emitter.ty(value);
    if !emitter.view().draft.is_big_endian() || !ty.is_vector() {
        return value;
    }
    let mut lanes = split(emitter, value, ty.element());
    lanes.reverse();
    pack(emitter, ty, &lanes)
}

/// The `ty` with the same bytes in memory.
pub(in crate::legalize::pass) fn bitcast<E: Emit>(emitter: &mut E, value: VReg, ty: Type) -> VReg {
    if !emitter.view().reorders(emitter.ty(value), ty) {
        return cast(emitter, value, ty);
    }
    let image = in_memory_order(emitter, value);
    let image = cast(emitter, image, ty);
    in_memory_order(emitter, image)
}
