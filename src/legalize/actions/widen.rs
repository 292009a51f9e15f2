//! `widenScalar`: computes in a wider scalar, or in wider lanes.

use smallvec::smallvec;

use super::not_implemented;
use crate::legalize::op::Rewritten;
use crate::legalize::{Emitter, Op, Results};
use crate::mir::Opcode::{self, *};
use crate::mir::{Flags, Int, Predicate, Traits, Type, VReg, low_ones};
use crate::rules::Query;

/// How the operands of a type index get their new bits. Results are always truncated.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Extension {
    By(Opcode),
    /// As the target represents a truth value.
    Condition,
}

const ANY: Extension = Extension::By(G_ANYEXT);
const ZERO: Extension = Extension::By(G_ZEXT);
const SIGN: Extension = Extension::By(G_SEXT);

/// The extension under which the wider instruction gives the same low bits.
pub(super) fn extension(opcode: Opcode, index: usize) -> Option<Extension> {
    Some(match (opcode, index) {
        (G_ADD | G_SUB | G_MUL | G_AND | G_OR | G_XOR | G_SHL | G_SELECT | G_SEXT_INREG | G_SBFX | G_UBFX, 0)
        | (G_FREEZE | G_CONSTANT_FOLD_BARRIER | G_LOAD | G_SEXTLOAD | G_ZEXTLOAD | G_STORE | G_PTRTOINT, 0)
        | (G_ICMP | G_SCMP | G_UCMP | G_ANYEXT | G_ZEXT | G_SEXT | G_TRUNC, 0)
        | (G_CTLZ | G_CTLZ_ZERO_UNDEF | G_CTTZ | G_CTTZ_ZERO_UNDEF | G_CTPOP | G_GET_ROUNDING | G_STEP_VECTOR, 0)
        | (G_ATOMICRMW_XCHG | G_ATOMICRMW_ADD | G_ATOMICRMW_SUB | G_ATOMIC_CMPXCHG, 0)
        | (G_ATOMICRMW_AND | G_ATOMICRMW_NAND | G_ATOMICRMW_OR | G_ATOMICRMW_XOR, 0)
        | (G_ATOMICRMW_MIN | G_ATOMICRMW_MAX | G_ATOMICRMW_UMIN | G_ATOMICRMW_UMAX, 0)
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

impl Emitter<'_> {
    pub(super) fn widen(&mut self, op: &Op, index: usize, element: Type) -> Rewritten {
        let narrow = op.type_at(&self.function, index);
        let wide = narrow.with_element(element);
        let result = match (op.opcode, index) {
            (G_UADDO | G_SADDO | G_USUBO | G_SSUBO | G_UADDE | G_SADDE | G_USUBE | G_SSUBE | G_UMULO | G_SMULO, 0) => {
                return Ok(self.widen_overflowing(op, wide));
            }
            (
                G_EXTRACT_VECTOR_ELT | G_INSERT_VECTOR_ELT | G_SHUFFLE_VECTOR | G_EXTRACT_SUBVECTOR
                | G_INSERT_SUBVECTOR,
                0 | 1,
            ) => {
                return Ok(self.with_elements(op, &[0, 1], element, ANY));
            }
            (G_STORE, 0) if narrow == Type::S1 => return Ok(self.with_elements(op, &[0], element, ZERO)),
            (G_ICMP, 1) => {
                let extension = self.comparison_extension(op, wide);
                return Ok(self.with_elements(op, &[1], element, extension));
            }
            (G_UMULH | G_SMULH, 0) => self.widen_high_product(op, wide),
            (G_UADDSAT | G_SADDSAT | G_SSUBSAT | G_USHLSAT | G_SSHLSAT, 0) => self.widen_saturating(op, wide),
            (G_CTLZ | G_CTLZ_ZERO_UNDEF | G_CTTZ, 1) => self.widen_count(op, wide),
            (G_FSHL | G_FSHR | G_ROTL | G_ROTR, 0) => self.widen_funnel_shift(op, wide),
            (G_BSWAP | G_BITREVERSE, 0) => {
                let value = self.trunc(op.reg(0), wide);
                let reversed = self.build(op.opcode, wide, &[value]);
                self.lshr(reversed, wide.element_bits() - narrow.element_bits())
            }
            _ if op.opcode.is(Traits::FLOAT) && !op.opcode.is(Traits::MEMORY) => {
                return self.widen_float(op, index, element);
            }
            (G_VSCALE, 0) => self.emit_one(Op { results: smallvec![wide], ..op.clone() }),
            _ => {
                let (indices, opcode): (&[usize], _) = match op.opcode.combining() {
                    Some(combining) => (&[0, 1], combining),
                    None => (&[index], op.opcode),
                };
                let extension = extension(opcode, indices[0]).ok_or_else(|| not_implemented(op, "widenScalar"))?;
                return Ok(self.with_elements(op, indices, element, extension));
            }
        };
        Ok(smallvec![self.zext(result, op.results[0])])
    }

    /// The same operation with other elements at some type indices, and its results at their old types.
    pub(super) fn with_elements(&mut self, op: &Op, indices: &[usize], element: Type, extension: Extension) -> Results {
        let mut changed = op.without_promises();
        // Extending as the opcode reads its operands changes no value, so a division or shift stays exact. But lanes
        // may come to share a register again, where poison in one would spoil the others.
        if op.results.iter().all(|ty| !ty.is_vector()) {
            changed.flags |= op.flags & Flags::EXACT;
        }
        for &index in indices {
            for position in op.operands_at(index) {
                let (value, ty) = (op.reg(position), self.ty(op.reg(position)).with_element(element));
                changed.operands[position] = match extension {
                    Extension::By(opcode) => self.resize(opcode, value, ty).into(),
                    Extension::Condition => self.resize_condition(value, ty).into(),
                };
            }
            op.results_at(index)
                .for_each(|position| changed.results[position] = op.results[position].with_element(element));
        }
        for memory in &mut changed.memory {
            memory.range = crate::mir::Text::EMPTY;
        }
        let results = self.emit(changed);
        let restore = |(result, &ty): (VReg, &Type)| match extension {
            Extension::By(opcode) => self.resize(opcode, result, ty),
            Extension::Condition => self.resize_condition(result, ty),
        };
        results.into_iter().zip(&op.results).map(restore).collect()
    }

    /// Both extensions keep equality and the unsigned order, so those take the one that costs less.
    fn comparison_extension(&mut self, op: &Op, wide: Type) -> Extension {
        let is_signed = op.predicate().is_some_and(Predicate::is_signed);
        let in_place = Query { immediate: self.bits(op.reg(1)).into(), ..Query::new(G_SEXT_INREG, &[wide]) };
        let is_cheaper = self.subtarget.settings().prefers_sign_extension && self.answers_legal(&in_place);
        if is_signed || is_cheaper { SIGN } else { ZERO }
    }

    fn extended_pair(&mut self, op: &Op, is_signed: bool, wide: Type) -> [VReg; 2] {
        [0, 1].map(|position| self.resize(if is_signed { G_SEXT } else { G_ZEXT }, op.reg(position), wide))
    }

    /// The operation overflows if its exact result changes on a round trip through the narrow type.
    fn widen_overflowing(&mut self, op: &Op, wide: Type) -> Results {
        let (narrow, flag_type) = (op.results[0], op.results[1]);
        let is_signed = matches!(op.opcode, G_SADDO | G_SSUBO | G_SADDE | G_SSUBE | G_SMULO);
        let [a, b] = self.extended_pair(op, is_signed, wide);
        let condition_type = narrow.with_element(Type::S1);
        let mut wide_overflow = None;
        let exact = match op.opcode {
            G_UADDO | G_SADDO => self.add(a, b),
            G_USUBO | G_SSUBO => self.sub(a, b),
            G_UMULO | G_SMULO if wide.element_bits() >= 2 * narrow.element_bits() => self.mul(a, b),
            G_UMULO | G_SMULO => {
                let results = self.emit(Op::new(op.opcode, &[wide, condition_type], [a, b]));
                wide_overflow = Some(results[1]);
                results[0]
            }
            G_UADDE | G_SADDE => self.emit_one(Op::new(G_UADDE, &[wide, flag_type], [a, b, op.reg(2)])),
            _ => self.emit_one(Op::new(G_USUBE, &[wide, flag_type], [a, b, op.reg(2)])),
        };
        let result = self.trunc(exact, narrow);
        let round_trip = self.resize(if is_signed { G_SEXT } else { G_ZEXT }, result, wide);
        let mut overflow = self.compare(Predicate::Ne, exact, round_trip);
        if let Some(wide_overflow) = wide_overflow {
            overflow = self.or(overflow, wide_overflow);
        }
        smallvec![result, self.resize_condition(overflow, flag_type)]
    }

    fn widen_high_product(&mut self, op: &Op, wide: Type) -> VReg {
        let bits = op.results[0].element_bits();
        let [a, b] = self.extended_pair(op, op.opcode == G_SMULH, wide);
        if wide.element_bits() >= 2 * bits {
            let product = self.mul(a, b);
            return self.binary(if op.opcode == G_SMULH { G_ASHR } else { G_LSHR }, product, bits);
        }
        let a = self.at_the_top(op.reg(0), wide);
        self.binary(op.opcode, a, b)
    }

    /// A value in the high bits of a wider one, above zeros.
    fn at_the_top(&mut self, value: VReg, wide: Type) -> VReg {
        let extended = self.trunc(value, wide);
        self.shl(extended, wide.element_bits() - self.ty(value).element_bits())
    }

    fn widen_saturating(&mut self, op: &Op, wide: Type) -> VReg {
        let bits = op.results[0].element_bits();
        let is_signed = matches!(op.opcode, G_SADDSAT | G_SSUBSAT | G_SSHLSAT);
        let is_shift = matches!(op.opcode, G_USHLSAT | G_SSHLSAT);
        if is_shift || self.is_legal(op.opcode, &[wide]) {
            // At the top of the wide type, the value saturates where it would have.
            let a = self.at_the_top(op.reg(0), wide);
            let b = if is_shift { op.reg(1) } else { self.at_the_top(op.reg(1), wide) };
            let saturated = self.build(op.opcode, wide, &[a, b]);
            return self.binary(if is_signed { G_ASHR } else { G_LSHR }, saturated, wide.element_bits() - bits);
        }
        let [a, b] = self.extended_pair(op, is_signed, wide);
        let exact = if op.opcode == G_SSUBSAT { self.sub(a, b) } else { self.add(a, b) };
        if !is_signed {
            return self.binary(G_UMIN, exact, low_ones(bits));
        }
        let capped = self.binary(G_SMIN, exact, low_ones(bits - 1));
        self.binary(G_SMAX, capped, !low_ones(bits - 1))
    }

    fn widen_count(&mut self, op: &Op, wide: Type) -> VReg {
        let (source, bits) = (op.reg(0), self.ty(op.reg(0)).element_bits());
        let can_hold = op.results[0].element_bits() > wide.element_bits().ilog2();
        let count_type = if can_hold && op.results[0] != self.ty(source) { op.results[0] } else { wide };
        match op.opcode {
            G_CTLZ_ZERO_UNDEF => {
                let value = self.at_the_top(source, wide);
                self.build(op.opcode, count_type, &[value])
            }
            G_CTLZ => {
                let value = self.zext(source, wide);
                let count = self.build(G_CTLZ, count_type, &[value]);
                self.sub(count, wide.element_bits() - bits)
            }
            _ => {
                let value = self.trunc(source, wide);
                let stopped = self.or(value, Int::ONE << bits as usize);
                self.build(G_CTTZ_ZERO_UNDEF, count_type, &[stopped])
            }
        }
    }

    fn widen_funnel_shift(&mut self, op: &Op, wide: Type) -> VReg {
        let (bits, wide_bits) = (op.results[0].element_bits(), wide.element_bits());
        let is_left = matches!(op.opcode, G_FSHL | G_ROTL);
        let last = op.operands.len() - 1;
        let (high, low) = (self.trunc(op.reg(0), wide), op.reg(last - 1));
        let amount =
            self.amount_modulo(op.reg(last), bits, wide.with_element(Type::scalar(wide_bits.min(self.word().bits()))));
        if wide_bits >= 2 * bits {
            let (high, low) = (self.shl(high, bits), self.zext(low, wide));
            let both = self.or(high, low);
            let shifted = self.build(if is_left { G_SHL } else { G_LSHR }, wide, &[both, amount]);
            return self.lshr(shifted, if is_left { bits } else { 0 });
        }
        let low = self.at_the_top(low, wide);
        let amount = self.add(amount, if is_left { 0 } else { wide_bits - bits });
        self.build(if is_left { G_FSHL } else { G_FSHR }, wide, &[high, low, amount])
    }

    /// `amount % bits`, as a `ty`, which must be able to hold `bits`.
    pub(super) fn amount_modulo(&mut self, amount: VReg, bits: u32, ty: Type) -> VReg {
        let amount_bits = self.ty(amount).element_bits();
        if bits.is_power_of_two() {
            let amount = self.resize(if amount_bits < bits.ilog2() { G_ZEXT } else { G_ANYEXT }, amount, ty);
            return self.and(amount, bits - 1);
        }
        let amount = if amount_bits < ty.element_bits() { self.zext(amount, ty) } else { amount };
        let remainder = self.binary(G_UREM, amount, bits);
        self.trunc(remainder, ty)
    }
}
