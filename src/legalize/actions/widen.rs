//! `widenScalar`: computes in a wider scalar, or in wider lanes.

use smallvec::smallvec;

use super::extension::{ANY, Extension, SIGN, ZERO, extension, with_elements};
use super::shared::not_implemented;
use super::widen_float::widen_float;
use crate::legalize::op::{Op, Results, Rewritten};
use crate::legalize::pass::Emitter;
use crate::mir::Opcode::*;
use crate::mir::{Int, Predicate, Traits, Type, VReg, low_ones};
use crate::rules::Query;

pub(super) fn widen_scalar(emitter: &mut Emitter, op: &Op, index: usize, element: Type) -> Rewritten {
    let narrow = op.type_at(emitter.function(), index);
    let wide = narrow.with_element(element);
    let result = match (op.opcode, index) {
        (G_UADDO | G_SADDO | G_USUBO | G_SSUBO | G_UADDE | G_SADDE | G_USUBE | G_SSUBE | G_UMULO | G_SMULO, 0) => {
            return Ok(widen_overflowing(emitter, op, wide));
        }
        (
            G_EXTRACT_VECTOR_ELT | G_INSERT_VECTOR_ELT | G_SHUFFLE_VECTOR | G_EXTRACT_SUBVECTOR | G_INSERT_SUBVECTOR,
            0 | 1,
        ) => {
            return Ok(with_elements(emitter, op, &[0, 1], element, ANY));
        }
        (G_STORE, 0) if narrow == Type::S1 => return Ok(with_elements(emitter, op, &[0], element, ZERO)),
        (G_ICMP, 1) => {
            let extension = comparison_extension(emitter, op, wide);
            return Ok(with_elements(emitter, op, &[1], element, extension));
        }
        (G_UMULH | G_SMULH, 0) => widen_high_product(emitter, op, wide),
        (G_UADDSAT | G_SADDSAT | G_SSUBSAT | G_USHLSAT | G_SSHLSAT, 0) => widen_saturating(emitter, op, wide),
        (G_CTLZ | G_CTLZ_ZERO_UNDEF | G_CTTZ, 1) => widen_count(emitter, op, wide),
        // An expansion may read the new high bits twice, and see other ones each time.
        (G_CTTZ_ZERO_UNDEF, 1) if !counts_trailing_zeros(emitter, op.results[0], wide) => {
            widen_count(emitter, op, wide)
        }
        (G_FSHL | G_FSHR | G_ROTL | G_ROTR, 0) => widen_funnel_shift(emitter, op, wide),
        (G_BSWAP | G_BITREVERSE, 0) => {
            let value = emitter.trunc(op.reg(0), wide);
            let reversed = emitter.build(op.opcode, wide, &[value]);
            emitter.lshr(reversed, wide.element_bits() - narrow.element_bits())
        }
        _ if op.opcode.is(Traits::FLOAT) && !op.opcode.is(Traits::MEMORY) => {
            return widen_float(emitter, op, index, element);
        }
        (G_VSCALE, 0) => emitter.emit_one(Op { results: smallvec![wide], ..op.clone() }),
        _ => {
            let (indices, opcode): (&[usize], _) = match op.opcode.combining() {
                Some(combining) => (&[0, 1], combining),
                None => (&[index], op.opcode),
            };
            let extension = extension(opcode, indices[0]).ok_or_else(|| not_implemented(op, "widenScalar"))?;
            return Ok(with_elements(emitter, op, indices, element, extension));
        }
    };
    Ok(smallvec![emitter.zext(result, op.results[0])])
}

/// Both extensions keep equality and the unsigned order, so those take the one that costs less.
fn comparison_extension(emitter: &mut Emitter, op: &Op, wide: Type) -> Extension {
    let is_signed = op.predicate().is_some_and(Predicate::is_signed);
    let in_place = Query { immediate: emitter.bits(op.reg(1)).into(), ..Query::new(G_SEXT_INREG, &[wide]) };
    let is_cheaper = emitter.subtarget().settings().prefers_sign_extension && emitter.answers_legal(&in_place);
    if is_signed || is_cheaper { SIGN } else { ZERO }
}

fn extended_pair(emitter: &mut Emitter, op: &Op, is_signed: bool, wide: Type) -> [VReg; 2] {
    [0, 1].map(|position| emitter.resize(if is_signed { G_SEXT } else { G_ZEXT }, op.reg(position), wide))
}

/// The operation overflows if its exact result changes on a round trip through the narrow type.
fn widen_overflowing(emitter: &mut Emitter, op: &Op, wide: Type) -> Results {
    let (narrow, flag_type) = (op.results[0], op.results[1]);
    let is_signed = matches!(op.opcode, G_SADDO | G_SSUBO | G_SADDE | G_SSUBE | G_SMULO);
    let [a, b] = extended_pair(emitter, op, is_signed, wide);
    let condition_type = narrow.with_element(Type::S1);
    let mut wide_overflow = None;
    let exact = match op.opcode {
        G_UADDO | G_SADDO => emitter.add(a, b),
        G_USUBO | G_SSUBO => emitter.sub(a, b),
        G_UMULO | G_SMULO if wide.element_bits() >= 2 * narrow.element_bits() => emitter.mul(a, b),
        G_UMULO | G_SMULO => {
            let results = emitter.emit(Op::new(op.opcode, &[wide, condition_type], [a, b]));
            wide_overflow = Some(results[1]);
            results[0]
        }
        G_UADDE | G_SADDE => emitter.emit_one(Op::new(G_UADDE, &[wide, flag_type], [a, b, op.reg(2)])),
        _ => emitter.emit_one(Op::new(G_USUBE, &[wide, flag_type], [a, b, op.reg(2)])),
    };
    let result = emitter.trunc(exact, narrow);
    let round_trip = emitter.resize(if is_signed { G_SEXT } else { G_ZEXT }, result, wide);
    let mut overflow = emitter.compare(Predicate::Ne, exact, round_trip);
    if let Some(wide_overflow) = wide_overflow {
        overflow = emitter.or(overflow, wide_overflow);
    }
    smallvec![result, emitter.resize_condition(overflow, flag_type)]
}

fn widen_high_product(emitter: &mut Emitter, op: &Op, wide: Type) -> VReg {
    let bits = op.results[0].element_bits();
    let [a, b] = extended_pair(emitter, op, op.opcode == G_SMULH, wide);
    if wide.element_bits() >= 2 * bits {
        let product = emitter.mul(a, b);
        return emitter.binary(if op.opcode == G_SMULH { G_ASHR } else { G_LSHR }, product, bits);
    }
    let a = at_the_top(emitter, op.reg(0), wide);
    emitter.binary(op.opcode, a, b)
}

/// A value in the high bits of a wider one, above zeros.
fn at_the_top(emitter: &mut Emitter, value: VReg, wide: Type) -> VReg {
    let extended = emitter.trunc(value, wide);
    emitter.shl(extended, wide.element_bits() - emitter.ty(value).element_bits())
}

fn widen_saturating(emitter: &mut Emitter, op: &Op, wide: Type) -> VReg {
    let bits = op.results[0].element_bits();
    let is_signed = matches!(op.opcode, G_SADDSAT | G_SSUBSAT | G_SSHLSAT);
    let is_shift = matches!(op.opcode, G_USHLSAT | G_SSHLSAT);
    if is_shift || emitter.is_legal(op.opcode, &[wide]) {
        // At the top of the wide type, the value saturates where it would have.
        let a = at_the_top(emitter, op.reg(0), wide);
        let b = if is_shift { op.reg(1) } else { at_the_top(emitter, op.reg(1), wide) };
        let saturated = emitter.build(op.opcode, wide, &[a, b]);
        return emitter.binary(if is_signed { G_ASHR } else { G_LSHR }, saturated, wide.element_bits() - bits);
    }
    let [a, b] = extended_pair(emitter, op, is_signed, wide);
    let exact = if op.opcode == G_SSUBSAT { emitter.sub(a, b) } else { emitter.add(a, b) };
    if !is_signed {
        return emitter.binary(G_UMIN, exact, low_ones(bits));
    }
    let capped = emitter.binary(G_SMIN, exact, low_ones(bits - 1));
    emitter.binary(G_SMAX, capped, !low_ones(bits - 1))
}

/// Whether one instruction counts the trailing zeros of a `wide`.
fn counts_trailing_zeros(emitter: &mut Emitter, count: Type, wide: Type) -> bool {
    let types = [[count, wide], [wide, wide]];
    [G_CTTZ_ZERO_UNDEF, G_CTTZ].into_iter().any(|opcode| types.iter().any(|types| emitter.is_legal(opcode, types)))
}

fn widen_count(emitter: &mut Emitter, op: &Op, wide: Type) -> VReg {
    let (source, bits) = (op.reg(0), emitter.ty(op.reg(0)).element_bits());
    let can_hold = op.results[0].element_bits() > wide.element_bits().ilog2();
    let count_type = if can_hold && op.results[0] != emitter.ty(source) { op.results[0] } else { wide };
    match op.opcode {
        G_CTLZ_ZERO_UNDEF => {
            let value = at_the_top(emitter, source, wide);
            emitter.build(op.opcode, count_type, &[value])
        }
        G_CTLZ => {
            let value = emitter.zext(source, wide);
            let count = emitter.build(G_CTLZ, count_type, &[value]);
            emitter.sub(count, wide.element_bits() - bits)
        }
        _ => {
            let value = emitter.trunc(source, wide);
            let stopped = emitter.or(value, Int::ONE << bits as usize);
            emitter.build(G_CTTZ_ZERO_UNDEF, count_type, &[stopped])
        }
    }
}

fn widen_funnel_shift(emitter: &mut Emitter, op: &Op, wide: Type) -> VReg {
    let (bits, wide_bits) = (op.results[0].element_bits(), wide.element_bits());
    let is_left = matches!(op.opcode, G_FSHL | G_ROTL);
    let last = op.operands.len() - 1;
    let (high, low) = (emitter.trunc(op.reg(0), wide), op.reg(last - 1));
    let amount = amount_modulo(
        emitter,
        op.reg(last),
        bits,
        wide.with_element(Type::scalar(wide_bits.min(emitter.word().bits()))),
    );
    if wide_bits >= 2 * bits {
        let (high, low) = (emitter.shl(high, bits), emitter.zext(low, wide));
        let both = emitter.or(high, low);
        let shifted = emitter.build(if is_left { G_SHL } else { G_LSHR }, wide, &[both, amount]);
        return emitter.lshr(shifted, if is_left { bits } else { 0 });
    }
    let low = at_the_top(emitter, low, wide);
    let amount = emitter.add(amount, if is_left { 0 } else { wide_bits - bits });
    emitter.build(if is_left { G_FSHL } else { G_FSHR }, wide, &[high, low, amount])
}

/// `amount % bits`, as a `ty`, which must be able to hold `bits`.
pub(super) fn amount_modulo(emitter: &mut Emitter, amount: VReg, bits: u32, ty: Type) -> VReg {
    let amount_bits = emitter.ty(amount).element_bits();
    if bits.is_power_of_two() {
        let amount = emitter.resize(if amount_bits < bits.ilog2() { G_ZEXT } else { G_ANYEXT }, amount, ty);
        return emitter.and(amount, bits - 1);
    }
    let amount = if amount_bits < ty.element_bits() { emitter.zext(amount, ty) } else { amount };
    let remainder = emitter.binary(G_UREM, amount, bits);
    emitter.trunc(remainder, ty)
}
