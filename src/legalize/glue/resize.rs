//! Extends and truncates scalars, and the lanes of vectors.

use crate::legalize::{Builder, Op};
use crate::mir::Opcode::{self, *};
use crate::mir::{Type, VReg, wrap_unsigned};

impl Builder<'_> {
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
            self.commit(Op::new(opcode, &[ty], [value]))[0]
        } else if !ty.is_vector() && matches!(opcode, G_TRUNC | G_ANYEXT) {
            self.cast(value, ty)
        } else {
            self.fold_resize(opcode, value, ty).unwrap_or_else(|| self.symbolic(&Op::new(opcode, &[ty], [value])))
        }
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
            (G_TRUNC | G_ANYEXT, G_TRUNC | G_ANYEXT) => G_ANYEXT,
            (G_TRUNC | G_ANYEXT | G_SEXT, G_ZEXT | G_SEXT) | (G_ZEXT, G_ZEXT) => inner,
            _ => return None,
        };
        Some(self.resize(extension, self.operand(def, 0), ty))
    }
}
