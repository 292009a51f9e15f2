//! What actions are made of: constants, moves of bits, and shorthands for integer instructions.

use super::emitter::Emitter;
use super::glue::{self, Emit};
use crate::legalize::op::{Op, Results};
use crate::mir::Opcode::*;
use crate::mir::{Flags, Inst, Int, Opcode, Operand, Predicate, Type, VReg};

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

/// Glue. These only describe their results, so what cancels or goes unused costs nothing.
impl Emitter<'_> {
    /// An integer constant, or a vector of equal ones.
    pub fn constant(&mut self, ty: Type, value: impl Into<Int>) -> VReg {
        glue::constant(self, ty, value)
    }

    /// A value with no defined bit.
    pub fn undefined(&mut self, ty: Type) -> VReg {
        glue::undefined(self, ty)
    }

    /// A vector with `lane` in every lane, or `lane` itself if `ty` is no vector.
    pub fn splat(&mut self, ty: Type, lane: VReg) -> VReg {
        glue::splat(self, ty, lane)
    }

    /// The bits of `value` from `offset` on, as a `ty`. Bits past the end of `value` are undefined.
    pub fn slice(&mut self, value: VReg, offset: u32, ty: Type) -> VReg {
        glue::slice(self, value, offset, ty)
    }

    /// The same bits as another type.
    pub fn cast(&mut self, value: VReg, ty: Type) -> VReg {
        glue::cast(self, value, ty)
    }

    /// The `ty` that has the same bytes in memory, as `G_BITCAST` gives it. Unlike a cast, that depends on byte order.
    pub fn bitcast(&mut self, value: VReg, ty: Type) -> VReg {
        glue::bitcast(self, value, ty)
    }

    /// A vector with its lanes where the scalar with the same bytes has them, or the other way round.
    pub(in crate::legalize) fn in_memory_order(&mut self, value: VReg) -> VReg {
        glue::in_memory_order(self, value)
    }

    /// All of `value` in parts of one type, lowest first.
    pub fn split(&mut self, value: VReg, part: Type) -> Vec<VReg> {
        glue::split(self, value, part)
    }

    /// One lane of a vector, or a scalar itself.
    pub fn lane(&mut self, vector: VReg, index: u32) -> VReg {
        glue::lane(self, vector, index)
    }

    /// The `ty` made of these parts, lowest first. Bits that do not fit are dropped, and missing ones are undefined.
    pub fn pack(&mut self, ty: Type, parts: &[VReg]) -> VReg {
        glue::pack(self, ty, parts)
    }

    /// `whole` with `part` in the place of its bits from `offset` on.
    pub fn insert(&mut self, whole: VReg, part: VReg, offset: u32) -> VReg {
        glue::insert(self, whole, part, offset)
    }

    /// A value with lanes of another width: extended by `extension` (`G_ZEXT`, `G_SEXT` or else `G_ANYEXT`) if they are
    /// wider, and truncated if they are narrower. Pointers count as their bits.
    pub fn resize(&mut self, extension: Opcode, value: VReg, ty: Type) -> VReg {
        glue::resize(self, extension, value, ty)
    }

    /// A value zero-extended, or truncated, to `ty`.
    pub fn zext(&mut self, value: VReg, ty: Type) -> VReg {
        self.resize(G_ZEXT, value, ty)
    }

    /// A value sign-extended, or truncated, to `ty`.
    pub fn sext(&mut self, value: VReg, ty: Type) -> VReg {
        self.resize(G_SEXT, value, ty)
    }

    /// A value truncated to `ty`, or extended with undefined bits.
    pub fn trunc(&mut self, value: VReg, ty: Type) -> VReg {
        self.resize(G_ANYEXT, value, ty)
    }

    /// The results of an artifact, such as a merge, by the methods above. `None` for any other operation.
    pub(in crate::legalize) fn describe(&mut self, op: &Op) -> Option<Results> {
        glue::describe(self, op)
    }

    /// The instruction that puts a value together, if all of its operands are of this type.
    pub(in crate::legalize) fn joining(&self, value: VReg, part: Type) -> Option<Inst> {
        self.view().joining(value, part)
    }

    /// Whether a vector is at hand as single lanes, rather than packed into words.
    pub(in crate::legalize) fn has_separate_lanes(&self, value: VReg) -> bool {
        self.view().has_separate_lanes(value)
    }

    /// The type in which to compute a small scalar.
    pub(in crate::legalize) fn working_type(&self, ty: Type) -> Type {
        self.view().working_type(ty)
    }
}

/// Arithmetic.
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

    binary_shorthands!(add: G_ADD, sub: G_SUB, mul: G_MUL, and: G_AND, or: G_OR, xor: G_XOR);
    binary_shorthands!(shl: G_SHL, lshr: G_LSHR, ashr: G_ASHR);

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
        let all_ones = ty.is_vector() && self.subtarget().settings().vector_true_is_all_ones;
        self.resize(if all_ones { G_SEXT } else { G_ZEXT }, condition, ty)
    }
}
