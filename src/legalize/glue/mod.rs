//! Glue: the extensions, truncations, merges and constants that join legalized instructions.
//!
//! Most glue cancels, so it starts out *symbolic*: an instruction in no block that only says where a value's bits come
//! from. [`Emitter::slice`] and [`Emitter::pack`] look through it, and [`Emitter::realize`] turns it into legal
//! instructions once a real instruction needs the value. Besides constants, `G_IMPLICIT_DEF`, `G_ZEXT`, `G_SEXT` and
//! lane-wise conversions of vectors, there are two symbolic opcodes:
//!
//! - `SLICE source, offset, length`: those bits of the source. Any further bits of the result are undefined.
//! - `PACK parts...`: the bits of the parts, lowest first, which fill the result exactly.
//!
//! Vectors are laid out with lane 0 in the low bits. Scalable vectors have no known layout, so their glue is left to
//! the table's rules.

mod assemble;
mod describe;
mod extract;
mod pack;
mod realize;
mod resize;
mod slice;
mod undefined;

use smallvec::SmallVec;

use super::state::Status;
use super::{Emitter, Op};
use crate::mir::{Inst, Opcode, Operand, Traits, Type, VReg};

/// How many artifacts may be built on each other before tracing stops. It bounds the recursion over them.
const MAX_GLUE_DEPTH: u8 = 24;

pub(super) type Parts = SmallVec<[VReg; 16]>;

/// Whether the opcode's instructions start out symbolic.
pub(super) fn is_glue(opcode: Opcode) -> bool {
    opcode.is(Traits::ARTIFACT) || matches!(opcode, Opcode::G_CONSTANT | Opcode::G_IMPLICIT_DEF)
}

/// What lies behind an instruction, as far as that is glue.
#[derive(Clone, Copy, Default)]
pub(super) struct Lineage {
    /// How many artifacts, each built on the next, end in it.
    depth: u8,
    may_be_undefined: bool,
}

/// A run of a value's bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Span {
    of: VReg,
    offset: u32,
    length: u32,
}

impl Emitter<'_> {
    /// The instruction that defines a value, unless tracing stops there.
    #[inline(always)]
    fn glue(&self, value: VReg) -> Option<(Inst, Opcode)> {
        let def = self.definition(value)?;
        let is_traced = self.state.insts[def].lineage.depth <= 2 * MAX_GLUE_DEPTH
            && !self.state.regs[value].is_opaque
            && !self.ty(value).is_scalable();
        is_traced.then(|| (def, self.function.insts[def].opcode))
    }

    #[inline]
    pub(super) fn operand(&self, inst: Inst, position: usize) -> VReg {
        self.function.uses(inst)[position].reg().expect("glue has a register here")
    }

    #[inline]
    fn immediate(&self, inst: Inst, position: usize) -> u32 {
        self.function.uses(inst)[position].imm().unwrap_or(0) as u32
    }

    fn parts_of(&self, inst: Inst) -> Parts {
        let mut parts = Parts::with_capacity(self.function.uses(inst).len());
        self.function.uses(inst).iter().filter_map(Operand::reg).for_each(|part| parts.push(part));
        parts
    }

    fn is_symbolic(&self, value: VReg) -> bool {
        self.status(value) == Status::Symbolic
    }

    /// Whether the target has registers of this type.
    pub(super) fn is_register_type(&mut self, ty: Type) -> bool {
        ty == self.word() || self.is_legal(Opcode::G_IMPLICIT_DEF, &[ty])
    }

    /// Whether a vector is at hand as single lanes, rather than packed into words. A constant is as good either way.
    pub(super) fn has_separate_lanes(&self, value: VReg) -> bool {
        let element = self.ty(value).element();
        let is_lane =
            |&part: &VReg| self.ty(part) == element && self.constant_of(part).is_none() && !self.is_undefined(part);
        let has_lanes = |(def, opcode): (Inst, Opcode)| match opcode {
            Opcode::PACK => self.parts_of(def).iter().any(is_lane),
            _ => opcode.is(Traits::ARTIFACT) && opcode.is(Traits::LANEWISE),
        };
        self.ty(value).is_vector() && self.glue(value).is_some_and(has_lanes)
    }

    #[inline]
    pub(super) fn lineage(&self, inst: Inst, opcode: Opcode) -> Lineage {
        if opcode.is(Traits::ARTIFACT) {
            return self.lineage_of_artifact(inst, opcode);
        }
        Lineage { depth: 0, may_be_undefined: opcode == Opcode::G_IMPLICIT_DEF }
    }

    fn lineage_of_artifact(&self, inst: Inst, opcode: Opcode) -> Lineage {
        let (mut deepest, mut may_be_undefined) = (0, opcode == Opcode::G_ANYEXT);
        let operands = self.function.uses(inst);
        if let (Opcode::SLICE, &[_, _, Operand::Imm(length)]) = (opcode, operands) {
            may_be_undefined = length < self.bits(self.result_of(inst)).into();
        }
        for reg in operands.iter().filter_map(Operand::reg) {
            let source = self.function.def(reg).map(|def| self.state.insts[def].lineage).unwrap_or_default();
            may_be_undefined |= source.may_be_undefined;
            if source.depth > deepest && source.depth <= 2 * MAX_GLUE_DEPTH && !self.state.regs[reg].is_opaque {
                deepest = source.depth;
            }
        }
        Lineage { depth: deepest + 1, may_be_undefined }
    }

    /// Makes a symbolic value.
    #[inline]
    fn symbolic(&mut self, op: &Op) -> VReg {
        self.symbolic_of(op, &op.operands)
    }

    /// The same, with other operands.
    fn symbolic_of(&mut self, op: &Op, operands: &[Operand]) -> VReg {
        let inst = self.create_with_operands(op, operands);
        let value = self.result_of(inst);
        if self.state.insts[inst].lineage.depth == MAX_GLUE_DEPTH { self.flatten(value) } else { value }
    }

    /// The same value made of real words, behind which nothing is traced.
    fn flatten(&mut self, value: VReg) -> VReg {
        let (ty, word) = (self.ty(value), self.word());
        let mut words = Parts::new();
        for offset in (0..ty.bits()).step_by(word.bits() as usize) {
            let part = self.slice(value, offset, word);
            let real = self.realize(part);
            self.state.regs[real].is_opaque |= self.glue(real).is_some_and(|(_, opcode)| opcode.is(Traits::ARTIFACT));
            words.push(real);
        }
        self.pack(ty, &words)
    }
}
