//! Folds integer operations whose result is a constant or one of their operands.

use dashu_int::ops::BitTest;
use smallvec::smallvec;

use super::{Emitter, Op, Results};
use crate::mir::Opcode::*;
use crate::mir::{Int, Opcode, Predicate, Traits, Type, VReg, wrap_unsigned};

impl Emitter<'_> {
    /// The results of `op`, if they can be had without it.
    #[inline]
    pub(super) fn fold(&mut self, op: &Op) -> Option<Results> {
        if op.opcode.is(Traits::FLOAT | Traits::MEMORY) { None } else { self.fold_integers(op) }
    }

    fn fold_integers(&mut self, op: &Op) -> Option<Results> {
        let ty = *op.results.first()?;
        let folded = match op.opcode {
            G_ADD | G_SUB | G_MUL | G_UMULH | G_AND | G_OR | G_XOR | G_SHL | G_LSHR | G_ASHR | G_UDIV | G_UREM
            | G_UMIN | G_UMAX | G_PTR_ADD => self.fold_binary(op.opcode, ty, op.reg(0), op.reg(1))?,
            G_UADDO | G_USUBO | G_UADDE | G_USUBE | G_SADDE | G_SSUBE => return self.fold_carry(op),
            G_SEXT_INREG => self.fold_sign_extension(op.reg(0), op.count(1))?,
            G_ICMP if ty.is_scalar() => {
                let holds = self.known_comparison(op.predicate()?, op.reg(1), op.reg(2))?;
                self.constant(ty, u32::from(holds))
            }
            G_SELECT if op.reg(1) == op.reg(2) => op.reg(1),
            G_SELECT => op.reg(if self.constant_of(op.reg(0))?.bit(0) { 1 } else { 2 }),
            G_FREEZE if self.constant_of(op.reg(0)).is_some() && !ty.is_vector() => op.reg(0),
            _ => return None,
        };
        Some(smallvec![folded])
    }

    fn fold_binary(&mut self, opcode: Opcode, ty: Type, mut a: VReg, mut b: VReg) -> Option<VReg> {
        let (mut left, mut right) = (self.constant_of(a), self.constant_of(b));
        if let (Some(x), Some(y), None) = (&left, &right, ty.address_space()) {
            let value = evaluate(opcode, ty.element_bits(), x, &wrap_unsigned(y, self.ty(b).element_bits()))?;
            return Some(self.constant(ty, value));
        }
        if opcode.is(Traits::COMMUTATIVE) && left.is_some() {
            (a, b, left, right) = (b, a, right, left);
        }
        let small = |value: &Option<Int>| value.as_ref().and_then(|value| i64::try_from(value).ok());
        match (opcode, small(&left), small(&right)) {
            (G_ADD | G_SUB | G_OR | G_XOR | G_SHL | G_LSHR | G_ASHR | G_PTR_ADD | G_UMAX, _, Some(0))
            | (G_MUL | G_UDIV, _, Some(1))
            | (G_AND | G_UMIN, _, Some(-1))
            | (G_SHL | G_LSHR | G_ASHR, Some(0), _) => Some(a),
            (G_MUL | G_UMULH | G_AND | G_UMIN, _, Some(0)) | (G_OR | G_UMAX, _, Some(-1)) => Some(b),
            (G_UMULH, _, Some(1)) => Some(self.constant(ty, 0)),
            (G_AND | G_OR, ..) if a == b => Some(a),
            (G_AND, ..) => self.fold_mask(a, &right?),
            (G_LSHR, _, Some(amount @ 0..128))
                if ty.element_bits() <= 128 && self.facts().plainly_possible_ones(a) >> amount == 0 =>
            {
                Some(self.constant(ty, 0))
            }
            (G_ASHR, _, Some(_)) if self.facts().sign_bits(a) == ty.element_bits() => Some(a),
            (G_UMULH, ..) if self.facts().leading_zeros(a) + self.facts().leading_zeros(b) >= ty.element_bits() => {
                Some(self.constant(ty, 0))
            }
            _ => None,
        }
    }

    /// Drops a mask that clears only known zeros, or keeps only them, and joins two masks.
    fn fold_mask(&mut self, value: VReg, mask: &Int) -> Option<VReg> {
        let ty = self.ty(value);
        let kept = u128::try_from(wrap_unsigned(mask, ty.element_bits())).ok().filter(|_| ty.element_bits() <= 128)?;
        let may_be_set = self.facts().possible_ones(value);
        if may_be_set & !kept == 0 {
            return Some(value);
        } else if may_be_set & kept == 0 {
            return Some(self.constant(ty, 0));
        }
        let (inner, inner_mask) = self.facts().with_constant(value, G_AND)?;
        Some(self.and(inner, inner_mask & mask))
    }

    fn fold_sign_extension(&mut self, value: VReg, bits: u32) -> Option<VReg> {
        let ty = self.ty(value);
        if let Some(constant) = self.constant_of(value) {
            return Some(self.constant(ty, crate::mir::wrap_signed(&constant, bits)));
        }
        (self.facts().sign_bits(value) + bits > ty.element_bits()).then_some(value)
    }

    fn fold_carry(&mut self, op: &Op) -> Option<Results> {
        let is_zero = |position: usize| self.constant_of(op.reg(position)).is_some_and(|value| value.is_zero());
        let without_carry = match op.opcode {
            G_UADDO if is_zero(0) => return Some(smallvec![op.reg(1), self.constant(op.results[1], 0)]),
            G_UADDO | G_USUBO => return is_zero(1).then(|| smallvec![op.reg(0), self.constant(op.results[1], 0)]),
            G_UADDE => G_UADDO,
            G_USUBE => G_USUBO,
            G_SADDE => G_SADDO,
            _ => G_SSUBO,
        };
        is_zero(2).then(|| self.emit(Op::new(without_carry, &op.results, op.regs().take(2))))
    }

    fn known_comparison(&self, predicate: Predicate, a: VReg, b: VReg) -> Option<bool> {
        let bits = self.bits(a);
        let read = |value: Int| if predicate.is_signed() { value } else { wrap_unsigned(&value, bits) };
        let bound = read(self.constant_of(b)?);
        if let Some(value) = self.constant_of(a) {
            return Some(predicate.holds(read(value).cmp(&bound)));
        }
        let is_above_all = bound > Int::ZERO && bound.bit_len() > (bits - self.facts().leading_zeros(a)) as usize;
        is_above_all.then(|| predicate.holds(std::cmp::Ordering::Less))
    }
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
