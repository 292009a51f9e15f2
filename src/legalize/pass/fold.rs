//! Finds the integer operations whose result is a constant, one of their operands, or a simpler operation.

use dashu_int::ops::BitTest;

use crate::legalize::op::Op;
use crate::mir::Opcode::*;
use crate::mir::{Facts, Inst, Int, Opcode, Predicate, Traits, Type, VReg, wrap_signed, wrap_unsigned};

/// What an operation comes to.
#[derive(Debug, PartialEq)]
pub(super) enum Folded {
    Value(VReg),
    Constant(Int),
    /// `G_AND` of a value and a constant.
    Masked(VReg, Int),
    /// This value, and no carry out.
    NoCarry(VReg),
    /// This opcode on the first two operands, since no carry comes in.
    WithoutCarry(Opcode),
}

#[inline]
pub(super) fn fold(facts: &Facts<impl Fn(Inst) -> bool>, op: &Op) -> Option<Folded> {
    let ty = *op.results.first()?;
    match op.opcode {
        G_ADD | G_SUB | G_MUL | G_UMULH | G_AND | G_OR | G_XOR | G_SHL | G_LSHR | G_ASHR | G_UDIV | G_UREM | G_UMIN
        | G_UMAX | G_PTR_ADD => fold_binary(facts, op.opcode, ty, op.reg(0), op.reg(1)),
        G_UADDO | G_USUBO | G_UADDE | G_USUBE | G_SADDE | G_SSUBE => fold_carry(facts, op),
        G_SEXT_INREG => fold_sign_extension(facts, op.reg(0), op.count(1)),
        G_ICMP if ty.is_scalar() => {
            known_comparison(facts, op.predicate()?, op.reg(1), op.reg(2)).map(|holds| Folded::Constant(holds.into()))
        }
        G_SELECT if op.reg(1) == op.reg(2) => Some(Folded::Value(op.reg(1))),
        G_SELECT => Some(Folded::Value(op.reg(if facts.constant_of(op.reg(0))?.bit(0) { 1 } else { 2 }))),
        G_FREEZE if !ty.is_vector() => facts.constant_of(op.reg(0)).map(|_| Folded::Value(op.reg(0))),
        _ => None,
    }
}

fn fold_binary(
    facts: &Facts<impl Fn(Inst) -> bool>,
    opcode: Opcode,
    ty: Type,
    mut a: VReg,
    mut b: VReg,
) -> Option<Folded> {
    let (mut left, mut right) = (facts.constant_of(a), facts.constant_of(b));
    if let (Some(x), Some(y), None) = (&left, &right, ty.address_space()) {
        let value = evaluate(opcode, ty.element_bits(), x, &wrap_unsigned(y, facts.ty(b).element_bits()))?;
        return Some(Folded::Constant(value));
    }
    if opcode.is(Traits::COMMUTATIVE) && left.is_some() {
        (a, b, left, right) = (b, a, right, left);
    }
    let small = |value: &Option<Int>| value.as_ref().and_then(|value| i64::try_from(value).ok());
    match (opcode, small(&left), small(&right)) {
        (G_ADD | G_SUB | G_OR | G_XOR | G_SHL | G_LSHR | G_ASHR | G_PTR_ADD | G_UMAX, _, Some(0))
        | (G_MUL | G_UDIV, _, Some(1))
        | (G_AND | G_UMIN, _, Some(-1))
        | (G_SHL | G_LSHR | G_ASHR, Some(0), _) => Some(Folded::Value(a)),
        (G_MUL | G_UMULH | G_AND | G_UMIN, _, Some(0)) | (G_OR | G_UMAX, _, Some(-1)) => Some(Folded::Value(b)),
        (G_UMULH, _, Some(1)) => Some(Folded::Constant(Int::ZERO)),
        (G_AND | G_OR, ..) if a == b => Some(Folded::Value(a)),
        (G_AND, ..) => fold_mask(facts, a, &right?),
        (G_LSHR, _, Some(amount @ 0..128))
            if ty.element_bits() <= 128 && facts.plainly_possible_ones(a) >> amount == 0 =>
        {
            Some(Folded::Constant(Int::ZERO))
        }
        (G_ASHR, _, Some(_)) if facts.sign_bits(a) == ty.element_bits() => Some(Folded::Value(a)),
        (G_UMULH, ..) if facts.leading_zeros(a) + facts.leading_zeros(b) >= ty.element_bits() => {
            Some(Folded::Constant(Int::ZERO))
        }
        _ => None,
    }
}

/// Drops a mask that clears only known zeros, or keeps only them, and joins two masks.
fn fold_mask(facts: &Facts<impl Fn(Inst) -> bool>, value: VReg, mask: &Int) -> Option<Folded> {
    let ty = facts.ty(value);
    let kept = u128::try_from(wrap_unsigned(mask, ty.element_bits())).ok().filter(|_| ty.element_bits() <= 128)?;
    let may_be_set = facts.possible_ones(value);
    if may_be_set & !kept == 0 {
        return Some(Folded::Value(value));
    } else if may_be_set & kept == 0 {
        return Some(Folded::Constant(Int::ZERO));
    }
    let (inner, inner_mask) = facts.with_constant(value, G_AND)?;
    Some(Folded::Masked(inner, inner_mask & mask))
}

fn fold_sign_extension(facts: &Facts<impl Fn(Inst) -> bool>, value: VReg, bits: u32) -> Option<Folded> {
    let ty = facts.ty(value);
    if let Some(constant) = facts.constant_of(value) {
        return Some(Folded::Constant(wrap_signed(&constant, bits)));
    }
    (facts.sign_bits(value) + bits > ty.element_bits()).then_some(Folded::Value(value))
}

fn fold_carry(facts: &Facts<impl Fn(Inst) -> bool>, op: &Op) -> Option<Folded> {
    let is_zero = |position: usize| facts.constant_of(op.reg(position)).is_some_and(|value| value.is_zero());
    let without_carry = match op.opcode {
        G_UADDO if is_zero(0) => return Some(Folded::NoCarry(op.reg(1))),
        G_UADDO | G_USUBO => return is_zero(1).then(|| Folded::NoCarry(op.reg(0))),
        G_UADDE => G_UADDO,
        G_USUBE => G_USUBO,
        G_SADDE => G_SADDO,
        _ => G_SSUBO,
    };
    is_zero(2).then_some(Folded::WithoutCarry(without_carry))
}

fn known_comparison(facts: &Facts<impl Fn(Inst) -> bool>, predicate: Predicate, a: VReg, b: VReg) -> Option<bool> {
    let bits = facts.ty(a).bits();
    let read = |value: Int| if predicate.is_signed() { value } else { wrap_unsigned(&value, bits) };
    let bound = read(facts.constant_of(b)?);
    if let Some(value) = facts.constant_of(a) {
        return Some(predicate.holds(read(value).cmp(&bound)));
    }
    let is_above_all = bound > Int::ZERO && bound.bit_len() > (bits - facts.leading_zeros(a)) as usize;
    is_above_all.then(|| predicate.holds(std::cmp::Ordering::Less))
}

/// `a` is signed and `b` unsigned. Gives `None` where the result is poison or undefined.
fn evaluate(opcode: Opcode, bits: u32, a: &Int, b: &Int) -> Option<Int> {
    let amount = || usize::try_from(b).ok().filter(|&amount| amount < bits as usize);
    let unsigned = || wrap_unsigned(a, bits);
    Some(match opcode {
        G_ADD => a + b,
        G_SUB => a - b,
        G_MUL => a * b,
        G_UMULH => (unsigned() * b) >> bits as usize,
        G_AND => a & b,
        G_OR => a | b,
        G_XOR => a ^ b,
        G_SHL => a << amount()?,
        G_LSHR => unsigned() >> amount()?,
        G_ASHR => a >> amount()?,
        G_UDIV if !b.is_zero() => unsigned() / b,
        G_UREM if !b.is_zero() => unsigned() % b,
        G_UMIN => unsigned().min(b.clone()),
        G_UMAX => unsigned().max(b.clone()),
        _ => return None,
    })
}
