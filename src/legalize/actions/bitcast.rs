//! `bitcast`: computes in another type of the same size.

use super::elements::access_element_as;
use super::memory::access_exactly;
use super::shared::not_implemented;
use crate::legalize::op::{Op, Rewritten};
use crate::legalize::pass::Emitter;
use crate::mir::Opcode::*;
use crate::mir::{Flags, Type, VReg};

pub(super) fn bitcast(emitter: &mut Emitter, op: &Op, index: usize, ty: Type) -> Rewritten {
    let old = op.type_at(emitter.function(), index);
    let mut changed = op.without_promises();
    match (op.opcode, index) {
        (G_EXTRACT_VECTOR_ELT, 1) | (G_INSERT_VECTOR_ELT, 0) => return access_element_as(emitter, op, ty),
        (G_LOAD | G_STORE | G_SEXTLOAD | G_ZEXTLOAD, 0) if op.memory[0].ty.bits() < old.bits() => {
            return access_exactly(emitter, op);
        }
        (G_LOAD | G_STORE | G_ATOMICRMW_XCHG | G_ATOMIC_CMPXCHG | G_ATOMIC_CMPXCHG_WITH_SUCCESS, 0) => {
            changed.memory.iter_mut().for_each(|memory| *memory = memory.part(0, ty));
        }
        (G_AND | G_OR | G_XOR | G_FREEZE | G_CONSTANT_FOLD_BARRIER, 0) => {}
        (G_SELECT, 0) if !emitter.ty(op.reg(0)).is_vector() || old.lanes() == ty.lanes() => {
            changed.flags -= Flags::FAST_MATH
        }
        (G_ICMP, 1) | (G_SHUFFLE_VECTOR, 0 | 1) if old.to_integer() == ty.to_integer() => {}
        _ => return Err(not_implemented(op, "bitcast")),
    }
    // A shuffle's sources and result have the same elements.
    let indices = if op.opcode == G_SHUFFLE_VECTOR { 0..=1 } else { index..=index };
    let recast = |own: Type| if own == old { ty } else { own.with_element(ty) };
    for index in indices {
        for position in op.operands_at(index) {
            changed.operands[position] =
                recast_value(emitter, op, op.reg(position), recast(emitter.ty(op.reg(position)))).into();
        }
        op.results_at(index).for_each(|position| changed.results[position] = recast(op.results[position]));
    }
    let results = emitter.emit(changed);
    Ok(results.into_iter().zip(&op.results).map(|(result, &ty)| recast_value(emitter, op, result, ty)).collect())
}

/// Only memory can tell in which order the lanes lie.
fn recast_value(emitter: &mut Emitter, op: &Op, value: VReg, ty: Type) -> VReg {
    if ty.is_scalable() && ty != emitter.ty(value) {
        emitter.build(G_BITCAST, ty, &[value])
    } else if op.memory.is_empty() {
        emitter.cast(value, ty)
    } else {
        emitter.bitcast(value, ty)
    }
}
