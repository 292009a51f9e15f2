//! How operands get the bits that a wider instruction reads.

use crate::legalize::op::{Op, Results};
use crate::legalize::pass::Emitter;
use crate::mir::Opcode::{self, *};
use crate::mir::{Flags, Text, Type, VReg};

/// How the operands of a type index get their new bits. Results are always truncated.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Extension {
    By(Opcode),
    /// As the target represents a truth value.
    Condition,
}

pub(super) const ANY: Extension = Extension::By(G_ANYEXT);
pub(super) const ZERO: Extension = Extension::By(G_ZEXT);
pub(super) const SIGN: Extension = Extension::By(G_SEXT);

/// The extension under which the wider instruction gives the same low bits.
pub(super) fn extension(opcode: Opcode, index: usize) -> Option<Extension> {
    Some(match (opcode, index) {
        (
            G_ADD | G_SUB | G_MUL | G_CLMUL | G_AND | G_OR | G_XOR | G_SHL | G_SELECT | G_SEXT_INREG | G_SBFX | G_UBFX,
            0,
        )
        | (G_FREEZE | G_CONSTANT_FOLD_BARRIER | G_LOAD | G_SEXTLOAD | G_ZEXTLOAD | G_STORE | G_PTRTOINT, 0)
        | (G_ICMP | G_SCMP | G_UCMP | G_ANYEXT | G_ZEXT | G_SEXT | G_TRUNC, 0)
        | (G_CTLZ | G_CTLZ_ZERO_UNDEF | G_CTTZ | G_CTTZ_ZERO_UNDEF | G_CTPOP | G_GET_ROUNDING | G_STEP_VECTOR, 0)
        | (G_ATOMICRMW_XCHG | G_ATOMICRMW_ADD | G_ATOMICRMW_SUB | G_ATOMIC_CMPXCHG, 0)
        | (G_ATOMICRMW_AND | G_ATOMICRMW_NAND | G_ATOMICRMW_OR | G_ATOMICRMW_XOR, 0)
        | (G_ATOMICRMW_MIN | G_ATOMICRMW_MAX | G_ATOMICRMW_UMIN | G_ATOMICRMW_UMAX, 0)
        | (G_CTLS, 0)
        | (G_SPLAT_VECTOR, _)
        | (G_CTTZ_ZERO_UNDEF | G_ANYEXT | G_TRUNC, 1) => ANY,
        (G_UDIV | G_UREM | G_UDIVREM | G_UMIN | G_UMAX | G_LSHR | G_USUBSAT | G_ABDU | G_UAVGFLOOR | G_UAVGCEIL, 0)
        | (G_SHL | G_LSHR | G_ASHR | G_ROTL | G_ROTR | G_FSHL | G_FSHR | G_USHLSAT | G_SSHLSAT | G_SBFX | G_UBFX, 1)
        | (G_CTPOP | G_UCMP | G_INTTOPTR | G_PTRMASK | G_BRJT | G_DYN_STACKALLOC | G_BZERO | G_ZEXT | G_MEMSET, 1)
        | (G_EXTRACT_VECTOR_ELT | G_INSERT_VECTOR_ELT | G_MEMCPY | G_MEMCPY_INLINE | G_MEMMOVE | G_MEMSET, 2) => ZERO,
        (G_SDIV | G_SREM | G_SDIVREM | G_SMIN | G_SMAX | G_ASHR | G_ABS | G_ABDS | G_SAVGFLOOR | G_SAVGCEIL, 0)
        | (G_SCMP | G_PTR_ADD | G_SEXT, 1) => SIGN,
        (G_BRCOND, 0)
        | (G_SELECT | G_UADDO | G_SADDO | G_USUBO | G_SSUBO | G_UMULO | G_SMULO, 1)
        | (G_UADDE | G_SADDE | G_USUBE | G_SSUBE | G_ATOMIC_CMPXCHG_WITH_SUCCESS, 1) => Extension::Condition,
        _ => return None,
    })
}

/// The same operation with other elements at some type indices, and its results at their old types.
pub(super) fn with_elements(
    emitter: &mut Emitter,
    op: &Op,
    indices: &[usize],
    element: Type,
    extension: Extension,
) -> Results {
    let mut changed = op.without_promises();
    // Extending as the opcode reads its operands changes no value, so a division or shift stays exact. But lanes
    // may come to share a register again, where poison in one would spoil the others.
    if op.results.iter().all(|ty| !ty.is_vector()) {
        changed.flags |= op.flags & Flags::EXACT;
    }
    for &index in indices {
        for position in op.operands_at(index) {
            let (value, ty) = (op.reg(position), emitter.ty(op.reg(position)).with_element(element));
            changed.operands[position] = match extension {
                Extension::By(opcode) => emitter.resize(opcode, value, ty).into(),
                Extension::Condition => emitter.resize_condition(value, ty).into(),
            };
        }
        op.results_at(index)
            .for_each(|position| changed.results[position] = op.results[position].with_element(element));
    }
    for memory in &mut changed.memory {
        memory.range = Text::EMPTY;
    }
    let results = emitter.emit(changed);
    let restore = |(result, &ty): (VReg, &Type)| match extension {
        Extension::By(opcode) => emitter.resize(opcode, result, ty),
        Extension::Condition => emitter.resize_condition(result, ty),
    };
    results.into_iter().zip(&op.results).map(restore).collect()
}
