//! `widenScalar` for floating-point operations.
//!
//! Each IEEE format has more than twice the digits of the one below it, so computing a sum, product, quotient or root
//! in a wider one and rounding again gives the same result.

use smallvec::smallvec;

use super::extension::{Extension, with_elements};
use super::lower::lower;
use super::shared::not_implemented;
use crate::legalize::op::{Op, Rewritten};
use crate::legalize::pass::Emitter;
use crate::mir::Opcode::*;
use crate::mir::{Traits, Type, VReg, low_ones};
use crate::rules::Stop;

pub(super) fn widen_float(emitter: &mut Emitter, op: &Op, index: usize, element: Type) -> Rewritten {
    let narrow_bits = op.type_at(emitter.function(), index).element_bits();
    let extension = match (op.opcode, index) {
        (G_FPTOSI_SAT | G_FPTOUI_SAT, 0) => return Ok(smallvec![widen_saturating_conversion(emitter, op, element)]),
        (G_FPTOSI | G_FPTOUI | G_LROUND | G_LLROUND | G_INTRINSIC_LRINT | G_INTRINSIC_LLRINT, 0)
        | (G_FCMP | G_STRICT_FCMP | G_STRICT_FCMPS | G_IS_FPCLASS, 0)
        | (G_FFREXP, 1) => G_ANYEXT,
        (G_SITOFP | G_FPOWI | G_FLDEXP | G_STRICT_FLDEXP, 1) => G_SEXT,
        (G_UITOFP, 1) => G_ZEXT,
        // A conversion would change a signalling NaN, and these only touch the sign.
        (G_FNEG | G_FABS | G_FCOPYSIGN | G_IS_FPCLASS, _) => return lower(emitter, op),
        // An exact product has twice the digits already, so the second rounding is harmless only two formats up.
        (G_FMA, 0) => return in_wider_floats(emitter, op, index, element.bits().max(4 * narrow_bits)),
        (G_SITOFP | G_UITOFP, 0) if narrow_bits > 16 && emitter.ty(op.reg(0)).element_bits() > narrow_bits => {
            return Err(Stop::refuse("converting through a wider float would round twice"));
        }
        (G_FMAD | G_VECREDUCE_SEQ_FADD | G_VECREDUCE_SEQ_FMUL | G_FPTRUNC | G_INTRINSIC_FPTRUNC_ROUND, _) => {
            return Err(not_implemented(op, "widenScalar"));
        }
        _ if op.opcode.is(Traits::EFFECT) => return Err(not_implemented(op, "widenScalar")),
        _ => return in_wider_floats(emitter, op, index, element.bits()),
    };
    Ok(with_elements(emitter, op, &[index], element, Extension::By(extension)))
}

fn in_wider_floats(emitter: &mut Emitter, op: &Op, index: usize, bits: u32) -> Rewritten {
    if ![32, 64, 80, 128].contains(&bits) {
        return Err(Stop::refuse(format!("there is no float of {bits} bits")));
    }
    let (element, mut widened) = (Type::scalar(bits), op.clone());
    // A reduction's lanes have the type of its result.
    let is_reduction = op.opcode.combining().is_some();
    let (index, source_index) = if is_reduction { (0, 1) } else { (index, index) };
    for position in op.operands_at(source_index) {
        let value = op.reg(position);
        widened.operands[position] = emitter.build(G_FPEXT, emitter.ty(value).with_element(element), &[value]).into();
    }
    for position in op.results_at(index) {
        widened.results[position] = op.results[position].with_element(element);
    }
    let mut results = emitter.emit(widened);
    for position in op.results_at(index) {
        results[position] = emitter.build(G_FPTRUNC, op.results[position], &[results[position]]);
    }
    Ok(results)
}

fn widen_saturating_conversion(emitter: &mut Emitter, op: &Op, element: Type) -> VReg {
    let (ty, bits) = (op.results[0], op.results[0].element_bits());
    let wide = emitter.emit_one(Op { results: smallvec![ty.with_element(element)], ..op.clone() });
    let clamped = if op.opcode == G_FPTOUI_SAT {
        emitter.binary(G_UMIN, wide, low_ones(bits))
    } else {
        let capped = emitter.binary(G_SMIN, wide, low_ones(bits - 1));
        emitter.binary(G_SMAX, capped, !low_ones(bits - 1))
    };
    emitter.trunc(clamped, ty)
}
