//! What is known about a value, worked out on demand from the few instructions that lead to it.
//!
//! A fact about a vector holds for each of its lanes.

use dashu_int::ops::BitTest;

use super::Opcode::{self, *};
use super::{Flags, Function, Inst, Int, Operand, Traits, Type, VReg, wrap_signed, wrap_unsigned};

/// How many instructions back a question goes.
const DEPTH: u32 = 6;

/// The low `bits` bits, as far as there are any in a `u128`.
fn ones(bits: u32) -> u128 {
    u128::MAX.checked_shr(128u32.saturating_sub(bits)).unwrap_or(0)
}

/// The bits needed to write `mask`.
fn length(mask: u128) -> u32 {
    128 - mask.leading_zeros()
}

/// Answers questions about the values of a function. It stores nothing, so it is never out of date.
///
/// A scalar comparison is taken to give 0 or 1.
#[derive(Clone, Copy)]
pub struct Facts<'f, Trusts = fn(Inst) -> bool> {
    function: &'f Function,
    /// Whether an instruction may be looked at.
    trusts: Trusts,
    true_lanes_are_all_ones: bool,
}

impl<'f> Facts<'f> {
    /// The facts that follow from all of a function's instructions.
    pub fn of(function: &'f Function) -> Facts<'f> {
        Facts::trusting(function, |_| true)
    }
}

impl<'f, Trusts: Fn(Inst) -> bool> Facts<'f, Trusts> {
    /// The facts that follow from some instructions, for a pass that is still to visit the others.
    pub(crate) fn trusting(function: &'f Function, trusts: Trusts) -> Self {
        Facts { function, trusts, true_lanes_are_all_ones: false }
    }

    /// Says whether a comparison of vectors sets all bits of a lane for true.
    pub fn with_true_lanes_all_ones(self, true_lanes_are_all_ones: bool) -> Self {
        Facts { true_lanes_are_all_ones, ..self }
    }

    /// The type of a value.
    #[inline(always)]
    pub fn ty(&self, value: VReg) -> Type {
        self.function.ty(value)
    }

    /// The instruction that defines a value.
    #[inline(always)]
    pub fn definition(&self, value: VReg) -> Option<Inst> {
        self.function.def(value).filter(|&def| (self.trusts)(def))
    }

    /// The first operand of the instruction that defines `value`, if that has this opcode and a constant second
    /// operand.
    pub fn with_constant(&self, value: VReg, opcode: Opcode) -> Option<(VReg, Int)> {
        let (.., operands) = self.defined_as(value).filter(|&(_, own, _)| own == opcode)?;
        Some((operands.first()?.reg()?, self.constant_of(operands.get(1)?.reg()?)?))
    }

    #[inline(always)]
    fn defined_as(&self, value: VReg) -> Option<(Inst, Opcode, &[Operand])> {
        let def = self.definition(value)?;
        Some((def, self.function.insts[def].opcode, self.function.uses(def)))
    }

    /// The bits of an integer or float constant, or of each lane of a vector of equal constants, as a signed number.
    #[inline]
    pub fn constant_of(&self, value: VReg) -> Option<Int> {
        self.constant_within(value, DEPTH)
    }

    #[inline(always)]
    fn constant_within(&self, value: VReg, depth: u32) -> Option<Int> {
        let def = self.definition(value)?;
        match self.function.insts[def].opcode {
            G_CONSTANT | G_FCONSTANT => self.function.constant(self.function.uses(def)[0]),
            opcode if opcode.is(Traits::ARTIFACT) || matches!(opcode, COPY | G_SPLAT_VECTOR | G_INTTOPTR) => {
                self.moved_constant(value, opcode, self.function.uses(def), depth)
            }
            _ => None,
        }
    }

    fn moved_constant(&self, value: VReg, opcode: Opcode, operands: &[Operand], depth: u32) -> Option<Int> {
        let ty = self.ty(value);
        let of = |operand: &Operand| self.constant_within(operand.reg()?, depth.checked_sub(1)?);
        let width = |operand: &Operand| operand.reg().map_or(0, |reg| self.ty(reg).element_bits());
        match opcode {
            COPY if width(&operands[0]) == ty.element_bits() => of(&operands[0]),
            G_TRUNC | G_SEXT | G_SPLAT_VECTOR | G_INTTOPTR
                if opcode != G_INTTOPTR || width(&operands[0]) == ty.element_bits() =>
            {
                Some(wrap_signed(&of(&operands[0])?, ty.element_bits()))
            }
            PACK | G_BUILD_VECTOR | G_CONCAT_VECTORS if ty.is_vector() => {
                let lane = |operand: &Operand| of(operand).filter(|_| width(operand) == ty.element_bits());
                let first = lane(&operands[0])?;
                operands[1..]
                    .iter()
                    .all(|other| *other == operands[0] || lane(other).as_ref() == Some(&first))
                    .then_some(first)
            }
            G_MERGE_VALUES => operands.iter().rev().try_fold(Int::ZERO, |high, part| {
                let joined = high << width(part) as usize | wrap_unsigned(&of(part)?, width(part));
                Some(wrap_signed(&joined, ty.bits()))
            }),
            _ => None,
        }
    }

    /// Whether no bit of a value is defined.
    pub fn is_undefined(&self, value: VReg) -> bool {
        self.definition(value).is_some_and(|def| self.function.insts[def].opcode == G_IMPLICIT_DEF)
    }

    /// How many of the high bits are known to be zero.
    pub fn leading_zeros(&self, value: VReg) -> u32 {
        let bits = self.ty(value).element_bits();
        if bits <= 128 {
            return bits - length(self.possible_ones(value));
        }
        match self.defined_as(value) {
            Some((_, G_ZEXT, &[Operand::Reg(source)])) => bits - self.ty(source).element_bits(),
            _ => self.constant_of(value).map_or(0, |constant| bits - wrap_unsigned(&constant, bits).bit_len() as u32),
        }
    }

    /// How many of the low bits are known to be zero.
    pub fn trailing_zeros(&self, value: VReg) -> u32 {
        self.possible_ones(value).trailing_zeros().min(self.ty(value).element_bits())
    }

    /// The bits that are not known to be zero, among the low 128.
    pub fn possible_ones(&self, value: VReg) -> u128 {
        self.possible_ones_within(value, DEPTH)
    }

    /// The same, from the nearest definitions only, which is cheaper.
    pub(crate) fn plainly_possible_ones(&self, value: VReg) -> u128 {
        self.possible_ones_within(value, 3)
    }

    #[inline(never)]
    fn possible_ones_within(&self, value: VReg, depth: u32) -> u128 {
        let bits = self.ty(value).element_bits();
        let known =
            depth.checked_sub(1).filter(|_| bits <= 128).and_then(|depth| self.derive_possible_ones(value, depth));
        known.unwrap_or(u128::MAX) & ones(bits)
    }

    #[inline(always)]
    fn derive_possible_ones(&self, value: VReg, depth: u32) -> Option<u128> {
        let (def, opcode, operands) = self.defined_as(value)?;
        let (ty, bits) = (self.ty(value), self.ty(value).element_bits());
        let of =
            |position: usize| operands[position].reg().map_or(u128::MAX, |reg| self.possible_ones_within(reg, depth));
        let operand_type = |position: usize| operands[position].reg().map(|reg| self.ty(reg)).unwrap_or_default();
        let amount = || u32::try_from(self.constant_of(operands[1].reg()?)?).ok().filter(|&amount| amount < bits);
        let count = |position: usize| u32::try_from(operands[position].imm()?).ok();
        let above = |source_bits: u32| !ones(source_bits);
        Some(match opcode {
            G_CONSTANT if let Operand::Constant(small) = operands[0] => i128::from(small) as u128,
            G_CONSTANT => u128::try_from(wrap_unsigned(&self.function.constant(operands[0])?, bits)).ok()?,
            COPY if operand_type(0) == ty => of(0),
            G_TRUNC | G_ZEXT => of(0),
            G_ANYEXT => of(0) | above(operand_type(0).element_bits()),
            G_ASSERT_ZEXT => of(0) & ones(count(1)?),
            G_ZEXTLOAD if !ty.is_vector() => ones(self.function.memory(def).first()?.ty.bits()),
            TARGET if self.function.insts[def].flags.contains(Flags::ZERO_EXTENDS) => {
                ones(self.function.memory(def).first()?.ty.bits())
            }
            G_AND => of(0) & of(1),
            G_OR | G_XOR => of(0) | of(1),
            G_SELECT => of(1) | of(2),
            G_SHL => of(0) << amount()?,
            G_LSHR => amount().map_or_else(|| ones(length(of(0))), |amount| of(0) >> amount),
            G_UDIV => ones(length(of(0))),
            G_UREM | G_UMIN => ones(length(of(0)).min(length(of(1)))),
            G_UMAX => ones(length(of(0) | of(1))),
            G_ADD => ones(length(of(0) | of(1)) + 1),
            G_MUL => ones(length(of(0)) + length(of(1))),
            // Not the `_ZERO_UNDEF` counts: their garbage for zero must not reach other lanes of the same register.
            G_CTPOP | G_CTLZ | G_CTTZ => ones(length(operand_type(0).element_bits().into())),
            G_ICMP | G_FCMP if !ty.is_vector() => 1,
            G_UADDO | G_USUBO | G_SADDO | G_SSUBO | G_UADDE | G_USUBE | G_SADDE | G_SSUBE | G_UMULO | G_SMULO
                if !ty.is_vector() && self.function.defs(def)[1].reg() == Some(value) =>
            {
                1
            }
            SLICE if !ty.is_vector() && !operand_type(0).is_vector() && operand_type(0).bits() <= 128 => {
                of(0) >> count(1)? | above(count(2)?)
            }
            G_UNMERGE_VALUES | SLICE if self.keeps_lanes(value, opcode, operands) => of(0),
            G_UNMERGE_VALUES if !operand_type(0).is_vector() && operand_type(0).bits() <= 128 => {
                of(0) >> (self.function.defs(def).iter().position(|def| def.reg() == Some(value))? as u32 * bits)
            }
            PACK | G_MERGE_VALUES | G_BUILD_VECTOR | G_CONCAT_VECTORS if operands.len() <= 16 => {
                let (mut all, mut offset) = (0, 0);
                for (position, part) in (0..operands.len()).map(|position| (position, operand_type(position))) {
                    let fits = if ty.is_vector() { part.element_bits() == bits } else { !part.is_vector() };
                    all |= if fits { of(position) << offset } else { return None };
                    offset += if ty.is_vector() { 0 } else { part.bits() };
                }
                all
            }
            _ => return None,
        })
    }

    /// How many of the high bits are known to equal the sign bit, itself included.
    pub fn sign_bits(&self, value: VReg) -> u32 {
        self.sign_bits_within(value, DEPTH).max(self.leading_zeros(value))
    }

    fn sign_bits_within(&self, value: VReg, depth: u32) -> u32 {
        depth
            .checked_sub(1)
            .and_then(|depth| self.derive_sign_bits(value, depth))
            .unwrap_or(1)
            .clamp(1, self.ty(value).element_bits().max(1))
    }

    fn derive_sign_bits(&self, value: VReg, depth: u32) -> Option<u32> {
        let (def, opcode, operands) = self.defined_as(value)?;
        let (ty, bits) = (self.ty(value), self.ty(value).element_bits());
        let of = |position: usize| operands[position].reg().map_or(1, |reg| self.sign_bits_within(reg, depth));
        let source = || operands[0].reg().map(|reg| self.ty(reg));
        let count = |position: usize| u32::try_from(operands[position].imm()?).ok();
        match opcode {
            G_CONSTANT => {
                let constant = self.function.constant(operands[0])?;
                bits.checked_sub(if constant < Int::ZERO { !constant } else { constant }.bit_len() as u32)
            }
            G_SEXT | G_TRUNC => (of(0) + bits).checked_sub(source()?.element_bits()),
            SLICE if ty.is_scalar() && source()?.is_scalar() && (count(1)?, count(2)?) == (0, bits) => {
                (of(0) + bits).checked_sub(source()?.bits())
            }
            G_SEXT_INREG | G_ASSERT_SEXT => (bits + 1).checked_sub(count(1)?),
            G_SEXTLOAD if !ty.is_vector() => (bits + 1).checked_sub(self.function.memory(def).first()?.ty.bits()),
            G_ASHR => {
                let amount = self.constant_of(operands[1].reg()?).and_then(|amount| u32::try_from(amount).ok());
                Some(of(0).saturating_add(amount.unwrap_or(0)))
            }
            G_AND | G_OR | G_XOR | G_SMIN | G_SMAX | G_UMIN | G_UMAX => Some(of(0).min(of(1))),
            G_SELECT => Some(of(1).min(of(2))),
            PACK | SLICE | G_UNMERGE_VALUES | G_BUILD_VECTOR | G_CONCAT_VECTORS
                if self.keeps_lanes(value, opcode, operands) =>
            {
                (0..operands.len()).filter(|&position| operands[position].reg().is_some()).map(of).min()
            }
            G_ADD | G_SUB => of(0).min(of(1)).checked_sub(1),
            G_ICMP | G_FCMP if ty.is_vector() && self.true_lanes_are_all_ones => Some(bits),
            _ => None,
        }
    }

    /// Whether each lane of a value that glue defines is a whole lane of one of a few operands.
    fn keeps_lanes(&self, value: VReg, opcode: Opcode, operands: &[Operand]) -> bool {
        let ty = self.ty(value);
        let is_lanes = |reg: VReg| self.ty(reg).element_bits() == ty.element_bits();
        let is_whole = || matches!(operands, &[_, Operand::Imm(offset), Operand::Imm(length)] if offset % i64::from(ty.element_bits()) == 0 && length == i64::from(ty.bits()));
        operands.len() <= 16
            && operands.iter().filter_map(Operand::reg).all(is_lanes)
            && (opcode != SLICE || is_whole())
    }

    /// Whether a float is known not to be a signalling NaN.
    pub fn is_never_signalling(&self, value: VReg) -> bool {
        self.is_never_signalling_within(value, DEPTH)
    }

    fn is_never_signalling_within(&self, value: VReg, depth: u32) -> bool {
        let (Some((def, opcode, operands)), Some(depth)) = (self.defined_as(value), depth.checked_sub(1)) else {
            return false;
        };
        let bits = self.ty(value).element_bits();
        let all = |operands: &[Operand]| {
            let is_quiet =
                |reg: VReg| self.ty(reg).element_bits() == bits && self.is_never_signalling_within(reg, depth);
            operands.iter().all(|operand| operand.reg().is_some_and(is_quiet))
        };
        match opcode {
            _ if self.function.insts[def].flags.contains(Flags::NNAN) => true,
            G_FCONSTANT | G_CONSTANT => {
                self.function.constant(operands[0]).is_some_and(|pattern| is_quiet_pattern(&pattern, bits))
            }
            PACK | G_BUILD_VECTOR | G_CONCAT_VECTORS | G_UNMERGE_VALUES => operands.len() <= 16 && all(operands),
            G_FMINNUM | G_FMAXNUM => all(operands),
            G_FADD | G_FSUB | G_FMUL | G_FDIV | G_FREM | G_FMA | G_FMAD | G_FPEXT | G_FPTRUNC | G_FCANONICALIZE
            | G_SITOFP | G_UITOFP | G_FMINNUM_IEEE | G_FMAXNUM_IEEE => true,
            _ => opcode.is(Traits::FLOAT) && opcode.is(Traits::EFFECT) && !opcode.is(Traits::MEMORY),
        }
    }
}

/// Whether these bits of an IEEE float are anything but a signalling NaN.
fn is_quiet_pattern(pattern: &Int, bits: u32) -> bool {
    let exponent_bits = match bits {
        16 => 5,
        32 => 8,
        64 => 11,
        128 => 15,
        _ => return false,
    };
    let fraction_bits = bits - 1 - exponent_bits;
    let is_special = (fraction_bits..bits - 1).all(|bit| pattern.bit(bit as usize));
    !is_special || pattern.bit(fraction_bits as usize - 1) || wrap_unsigned(pattern, fraction_bits).is_zero()
}
