//! Shorthands for the integer instructions that actions are made of.

use super::{Emitter, Op};
use crate::mir::Opcode::*;
use crate::mir::{Flags, Int, Opcode, Operand, Predicate, Type, VReg};

/// An operand of a shorthand: a register, or a number that becomes a constant of the other operand's type.
pub trait Argument {
    fn into_reg(self, emitter: &mut Emitter, ty: Type) -> VReg;
}

impl Argument for VReg {
    fn into_reg(self, _: &mut Emitter, _: Type) -> VReg {
        self
    }
}

macro_rules! numbers_are_arguments {
    ($($number:ty),*) => {$(
        impl Argument for $number {
            fn into_reg(self, emitter: &mut Emitter, ty: Type) -> VReg {
                emitter.constant(ty, self)
            }
        }
    )*};
}

numbers_are_arguments!(i32, u32, i64, Int);

macro_rules! binary_shorthands {
    ($($name:ident: $opcode:ident),*) => {$(
        #[doc = concat!("`", stringify!($opcode), "`")]
        pub fn $name(&mut self, a: VReg, b: impl Argument) -> VReg {
            self.binary($opcode, a, b)
        }
    )*};
}

impl Emitter<'_> {
    /// An instruction with one result, of the stated type, and register operands.
    pub fn build(&mut self, opcode: Opcode, ty: Type, operands: &[VReg]) -> VReg {
        self.emit_one(Op::new(opcode, &[ty], operands.iter().copied()))
    }

    /// An instruction whose result has the type of its first operand.
    pub fn binary(&mut self, opcode: Opcode, a: VReg, b: impl Argument) -> VReg {
        let ty = self.ty(a);
        let b = b.into_reg(self, ty);
        self.build(opcode, ty, &[a, b])
    }

    binary_shorthands!(add: G_ADD, sub: G_SUB, mul: G_MUL, and: G_AND, or: G_OR, xor: G_XOR, shl: G_SHL, lshr: G_LSHR, ashr: G_ASHR);

    /// `G_ICMP`, giving `s1` lanes.
    pub fn compare(&mut self, predicate: Predicate, a: VReg, b: impl Argument) -> VReg {
        let ty = self.ty(a);
        let b = b.into_reg(self, ty);
        self.emit_one(Op::new(
            G_ICMP,
            &[ty.with_element(Type::S1)],
            [Operand::Predicate(predicate), a.into(), b.into()],
        ))
    }

    /// `G_SELECT`
    pub fn select(&mut self, condition: VReg, if_true: VReg, if_false: VReg) -> VReg {
        self.build(G_SELECT, self.ty(if_true), &[condition, if_true, if_false])
    }

    /// `G_SEXT_INREG`, or the value itself if it has no more bits.
    pub fn sign_extend_in_place(&mut self, value: VReg, bits: u32) -> VReg {
        let ty = self.ty(value);
        if bits >= ty.element_bits() {
            value
        } else {
            self.emit_one(Op::new(G_SEXT_INREG, &[ty], [value.into(), Operand::Imm(bits.into())]))
        }
    }

    /// A pointer moved by some bytes within its object.
    pub fn offset_pointer(&mut self, pointer: VReg, bytes: u32) -> VReg {
        if bytes == 0 {
            return pointer;
        }
        let offset = self.constant(self.ty(pointer).to_scalar(), bytes);
        self.emit_one(
            Op::new(G_PTR_ADD, &[self.ty(pointer)], [pointer, offset]).with_flags(Flags::NUW | Flags::INBOUNDS),
        )
    }

    /// A condition as a value of another width: 0 or 1 in a scalar, and the target's choice in a vector.
    pub fn resize_condition(&mut self, condition: VReg, ty: Type) -> VReg {
        let all_ones = ty.is_vector() && self.subtarget.settings().vector_true_is_all_ones;
        self.resize(if all_ones { G_SEXT } else { G_ZEXT }, condition, ty)
    }
}
