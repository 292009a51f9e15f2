//! Extends and truncates scalars, and the lanes of vectors.

use super::Parts;
use crate::legalize::{Emitter, Op};
use crate::mir::Opcode::{self, *};
use crate::mir::{Inst, Type, VReg, wrap_unsigned};

impl Emitter<'_> {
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

    /// A value with lanes of another width: extended by `extension` (`G_ZEXT`, `G_SEXT` or else `G_ANYEXT`) if they are
    /// wider, and truncated if they are narrower. Pointers count as their bits.
    pub fn resize(&mut self, extension: Opcode, value: VReg, ty: Type) -> VReg {
        let source = self.ty(value);
        if source == ty {
            return value;
        } else if (source.address_space().is_some() || ty.address_space().is_some()) && !ty.is_scalable() {
            let integer = self.cast(value, source.to_integer());
            let resized = self.resize(extension, integer, ty.to_integer());
            return self.cast(resized, ty);
        }
        let opcode = match extension {
            _ if ty.element_bits() < source.element_bits() => G_TRUNC,
            G_ZEXT | G_SEXT => extension,
            _ => G_ANYEXT,
        };
        if ty.is_scalable() {
            self.commit(&Op::new(opcode, &[ty], [value]))[0]
        } else if !ty.is_vector() && matches!(opcode, G_TRUNC | G_ANYEXT) {
            self.cast(value, ty)
        } else {
            self.fold_resize(opcode, value, ty).unwrap_or_else(|| self.symbolic(&Op::new(opcode, &[ty], [value])))
        }
    }

    /// A concatenation of truncated vectors that no register holds, as one truncation of their concatenation.
    fn as_one_truncation(&mut self, pack: Inst) -> Option<VReg> {
        let ty = self.ty(self.result_of(pack));
        let source = |&part: &VReg| match self.glue(part)? {
            (def, G_TRUNC)
                if self.is_symbolic(part) && self.ty(part).is_vector() && self.ty(part).element() == ty.element() =>
            {
                Some(self.operand(def, 0))
            }
            _ => None,
        };
        let sources: Parts = self.parts_of(pack).iter().map(source).collect::<Option<_>>()?;
        let wide = ty.with_element(self.ty(sources[0]));
        if sources.iter().any(|&source| self.ty(source).element() != wide.element()) || self.is_register_type(ty) {
            return None;
        }
        let joined = self.pack(wide, &sources);
        Some(self.trunc(joined, ty))
    }

    /// Whether this extension would bring back the very bits that a truncation dropped.
    fn undoes_truncation(&self, extension: Opcode, truncation: Inst) -> bool {
        let (wide, narrow) = (self.operand(truncation, 0), self.result_of(truncation));
        let dropped = self.ty(wide).element_bits() - self.ty(narrow).element_bits();
        if extension == G_SEXT {
            self.facts().sign_bits(wide) > dropped
        } else {
            self.facts().leading_zeros(wide) >= dropped
        }
    }

    /// Starts on a vector conversion that is not legal with one step that is: it doubles or halves the lanes' width, on a
    /// vector padded to a register if need be. Gives the result of the whole conversion.
    pub(super) fn convert_in_steps(&mut self, opcode: Opcode, source: VReg, ty: Type) -> Option<VReg> {
        let from = self.ty(source);
        let step = |ty: Type, bits: u32| ty.with_element(Type::scalar(bits));
        let (step_from, step_to) = match opcode {
            G_TRUNC => (step(ty, 2 * ty.element_bits()), ty),
            _ => (from, step(from, 2 * from.element_bits())),
        };
        let fits = step_from.element_bits().max(step_to.element_bits()) <= from.element_bits().max(ty.element_bits());
        let is_scattered =
            self.glue(source).is_some_and(|(_, made_by)| made_by == PACK) && self.has_separate_lanes(source);
        if !fits || is_scattered {
            return None;
        }
        let mut padded_lanes = (0..4).map(|doublings| ty.lanes().next_power_of_two() << doublings);
        let lanes = padded_lanes
            .find(|&lanes| self.is_legal(opcode, &[step_to.with_lanes(lanes), step_from.with_lanes(lanes)]))?;
        let source = self.resize(opcode, source, step_from);
        let source = self.cast(source, step_from.with_lanes(lanes));
        let stepped = self.artifact(opcode, step_to.with_lanes(lanes), &[source]);
        // Or the step would be folded back into the conversion.
        self.state.regs[stepped].is_opaque = true;
        let stepped = self.cast(stepped, step_to);
        Some(self.resize(opcode, stepped, ty))
    }

    fn fold_resize(&mut self, opcode: Opcode, value: VReg, ty: Type) -> Option<VReg> {
        if let Some(constant) = self.constant_of(value) {
            let bits = self.ty(value).element_bits();
            return Some(self.constant(ty, if opcode == G_ZEXT { wrap_unsigned(&constant, bits) } else { constant }));
        }
        let (def, inner) = self.glue(value)?;
        let extension = match (opcode, inner) {
            (G_TRUNC | G_ANYEXT, G_IMPLICIT_DEF) => return Some(self.undefined(ty)),
            (_, G_IMPLICIT_DEF) => return Some(self.constant(ty, 0)),
            (_, PACK) if ty.is_vector() => {
                return self.as_one_truncation(def).map(|value| self.resize(opcode, value, ty));
            }
            (G_TRUNC | G_ANYEXT, G_TRUNC | G_ANYEXT) => G_ANYEXT,
            (G_SEXT | G_ZEXT, G_TRUNC) if ty.is_vector() && self.undoes_truncation(opcode, def) => opcode,
            (G_TRUNC | G_ANYEXT | G_SEXT, G_ZEXT | G_SEXT) | (G_ZEXT, G_ZEXT) => inner,
            _ => return None,
        };
        Some(self.resize(extension, self.operand(def, 0), ty))
    }
}
