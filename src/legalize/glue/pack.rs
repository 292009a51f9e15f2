//! Puts a value together from parts.

use smallvec::SmallVec;

use super::{Parts, Span, is_glue};
use crate::legalize::{Emitter, Op};
use crate::mir::Opcode::*;
use crate::mir::{Flags, Int, Operand, Type, VReg, wrap_unsigned};

/// Marks a `PACK` whose parts all have one type. No such flag means anything else on it.
pub(super) const EQUAL_PARTS: Flags = Flags::EXACT;

impl Emitter<'_> {
    /// The `ty` made of these parts, lowest first. Bits that do not fit are dropped, and missing ones are undefined.
    pub fn pack(&mut self, ty: Type, parts: &[VReg]) -> VReg {
        // By far the most common: computed values of one type that fill the whole.
        let is_plain = |&part: &VReg| {
            self.ty(part) == self.ty(parts[0])
                && self.function.def(part).is_none_or(|def| !is_glue(self.function.insts[def].opcode))
        };
        if parts.len() > 1
            && parts.iter().all(is_plain)
            && parts.len() as u64 * u64::from(self.bits(parts[0])) == u64::from(ty.bits())
        {
            return self.symbolic_pack(ty, parts, EQUAL_PARTS);
        }
        let mut flat = Parts::new();
        let mut missing = self.flatten_parts(ty, parts, &mut flat);
        while let Some(&last) = flat.last().filter(|&&last| self.is_undefined(last)) {
            missing += self.bits(last);
            flat.pop();
        }
        if let Some(value) = self.fold_parts(ty, &flat) {
            return value;
        }

        if missing > 0 {
            let like = self.ty(flat[0]);
            let filler = if missing.is_multiple_of(like.bits()) { like } else { ty.part(ty.bits() - missing, missing) };
            let undefined = self.undefined(filler);
            flat.extend(std::iter::repeat_n(undefined, (missing / filler.bits()) as usize));
        }
        let are_equal = flat.iter().all(|&part| self.ty(part) == self.ty(flat[0]));
        self.symbolic_pack(ty, &flat, if are_equal { EQUAL_PARTS } else { Flags::empty() })
    }

    fn symbolic_pack(&mut self, ty: Type, parts: &[VReg], flags: Flags) -> VReg {
        let mut operands = SmallVec::<[Operand; 16]>::new();
        parts.iter().for_each(|&part| operands.push(part.into()));
        let mut op = Op::new::<VReg>(PACK, &[ty], []);
        op.flags = flags;
        self.symbolic_of(&op, &operands)
    }

    /// `whole` with `part` in the place of its bits from `offset` on.
    pub fn insert(&mut self, whole: VReg, part: VReg, offset: u32) -> VReg {
        let (ty, end) = (self.ty(whole), offset + self.bits(part));
        let mut around = |from: u32, to: u32| (from < to).then(|| self.slice(whole, from, ty.part(from, to - from)));
        let parts: Parts = [around(0, offset), Some(part), around(end, ty.bits())].into_iter().flatten().collect();
        self.pack(ty, &parts)
    }

    /// Collects the parts as far as they fit in `ty`, with symbolic packs opened. Gives the bits left over.
    fn flatten_parts(&mut self, ty: Type, parts: &[VReg], flat: &mut Parts) -> u32 {
        let mut room = ty.bits();
        for &(mut part) in parts {
            if room == 0 {
                break;
            } else if self.bits(part) > room {
                part = self.slice(part, 0, self.ty(part).part(0, room));
            }
            room -= self.bits(part);
            match self.glue(part) {
                // A lane stays whole, since it is needed as one.
                Some((def, PACK)) if !(ty.is_vector() && self.ty(part) == ty.element()) => {
                    flat.extend(self.parts_of(def))
                }
                _ => flat.push(part),
            }
        }
        room
    }

    /// The value, if the parts are constants or all one run of some value's bits.
    fn fold_parts(&mut self, ty: Type, parts: &[VReg]) -> Option<VReg> {
        match *parts {
            [] => return Some(self.undefined(ty)),
            [only]
                if !ty.is_vector()
                    || self.glue(only).is_none_or(|(_, opcode)| opcode != G_CONSTANT && opcode != PACK) =>
            {
                return Some(self.cast(only, ty));
            }
            _ => {}
        }
        if let (false, Some(value)) = (ty.is_vector(), self.joined_constant(parts)) {
            return Some(self.constant(ty, value));
        }
        let (run, count) = self.leading_run(parts);
        (count == parts.len() && count > 1).then(|| self.slice_span(run, ty))
    }

    fn joined_constant(&self, parts: &[VReg]) -> Option<Int> {
        let is_constant = |&part: &VReg| matches!(self.glue(part), Some((_, G_CONSTANT | G_IMPLICIT_DEF)));
        let join = |high: Int, &part: &VReg| {
            high << self.bits(part) as usize
                | wrap_unsigned(&self.constant_of(part).unwrap_or_default(), self.bits(part))
        };
        parts.iter().all(is_constant).then(|| parts.iter().rev().fold(Int::ZERO, join))
    }

    /// The longest run of one value's bits that the first parts make up, and how many they are.
    pub(super) fn leading_run(&self, parts: &[VReg]) -> (Span, usize) {
        let (mut run, mut count) = (self.root(parts[0]), 1);
        let mut covered = self.bits(parts[0]);
        while let Some(next) = parts.get(count).map(|&part| self.root(part)) {
            if next.of != run.of || next.offset != run.offset + covered || run.length < covered {
                break;
            }
            (run.length, covered, count) = (covered + next.length, covered + self.bits(parts[count]), count + 1);
        }
        (run, count)
    }

    /// Where a value's bits come from, as far back as they all come from one value.
    pub(super) fn root(&self, value: VReg) -> Span {
        let mut span = Span { of: value, offset: 0, length: self.bits(value) };
        while let Some(next) = self.in_only_source(span) {
            span = next;
        }
        span
    }
}
