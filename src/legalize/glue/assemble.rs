//! Realizes a vector, a pointer or a wide scalar that no one instruction makes: from lanes, from words, or by way of
//! another type.

use super::Parts;
use super::realize::conversion;
use crate::legalize::{Emitter, Op, Results};
use crate::mir::Opcode::{self, *};
use crate::mir::{Inst, Operand, Type, VReg};
use crate::rules::{Action, Query, Stop};

impl Emitter<'_> {
    pub(super) fn assemble(&mut self, value: VReg, def: Inst) -> Option<VReg> {
        let ty = self.ty(value);
        if let Some(real) = self.of_large_parts(value, def) {
            return Some(real);
        } else if ty.is_vector() {
            return self.assemble_vector(value, def);
        }
        let word = self.word();
        if let opcode @ (G_ZEXT | G_SEXT) = self.function.insts[def].opcode
            && self.bits(self.operand(def, 0)) < word.bits()
            && self.is_legal(opcode, &[ty, word])
        {
            let low = self.resize(opcode, self.operand(def, 0), word);
            return Some(self.artifact(opcode, ty, &[low]));
        }
        if ty.is_pointer() && self.function.insts[def].opcode == G_CONSTANT {
            return self.by_way_of(value, ty.to_scalar(), ty);
        }
        if let Some(real) = self.of_words(value, ty) {
            return Some(real);
        }
        let padded = [ty.bits().next_multiple_of(word.bits()), ty.bits().next_power_of_two()].map(Type::scalar);
        match ty.is_pointer() {
            true => self.by_way_of(value, ty.to_scalar(), ty),
            false => padded.into_iter().filter(|&wide| wide != ty).find_map(|wide| self.truncated_from(value, wide)),
        }
    }

    /// Saves going through words where the value is made of, or is one of, equal parts that are larger.
    fn of_large_parts(&mut self, value: VReg, def: Inst) -> Option<VReg> {
        let (ty, parts) = (self.ty(value), self.parts_of(def));
        let part = self.ty(*parts.first()?);
        if self.function.insts[def].opcode == SLICE && part.bits() > ty.bits() {
            return self.extract_from_cast(self.span_of(def), ty);
        }
        // Symbolic lanes of a word or more are as easily put into the whole at once.
        let is_at_hand =
            |each: VReg| !self.is_symbolic(each) || !part.is_vector() || part.element_bits() < self.word().bits();
        let is_whole = |&each: &VReg| {
            self.ty(each) == part && is_at_hand(each) || self.is_undefined(each) || self.constant_of(each).is_some()
        };
        let is_whole =
            parts.iter().all(is_whole) && (self.function.insts[def].opcode != SLICE || self.span_of(def).offset == 0);
        let is_large = part.bits() > self.word().bits() || part.is_vector();
        if !is_whole || !is_large || !self.is_register_type(part) {
            return None;
        }
        let (opcode, joined) = match part.is_vector() {
            true => (G_CONCAT_VECTORS, part.with_lanes((ty.bits() / part.element_bits()).max(1))),
            false if ty.is_vector() => (G_BUILD_VECTOR, Type::vector((ty.bits() / part.bits()).max(1), part)),
            false if part.is_scalar() => (G_MERGE_VALUES, ty),
            false => return None,
        };
        let can_cast = joined == ty || conversion(joined, ty).is_some_and(|cast| self.is_legal(cast, &[ty, joined]));
        let real = can_cast.then(|| self.of_parts(opcode, value, joined, part))??;
        self.convert(real, ty)
    }

    /// The bits of `value` as a `ty` that is no vector, from one or more words.
    fn of_words(&mut self, value: VReg, ty: Type) -> Option<VReg> {
        let word = self.word();
        if ty.bits() <= word.bits() {
            return None;
        }
        let rest = self.slice(value, word.bits(), Type::scalar(ty.bits() - word.bits()));
        if self.is_undefined(rest) && ty.is_scalar() && self.is_legal(G_ANYEXT, &[ty, word]) {
            let low = self.slice(value, 0, word);
            return Some(self.artifact(G_ANYEXT, ty, &[low]));
        }
        let words = Type::vector(ty.bits() / word.bits(), word);
        let merged = self.of_parts(G_MERGE_VALUES, value, ty, word);
        merged.or_else(|| self.merged_by_expansion(value, ty)).or_else(|| {
            let is_cast = ty.is_scalar() && words.bits() == ty.bits() && self.is_legal(G_BITCAST, &[ty, words]);
            let vector = is_cast.then(|| self.of_parts(G_BUILD_VECTOR, value, words, word))??;
            self.convert(vector, ty)
        })
    }

    fn truncated_from(&mut self, value: VReg, wide: Type) -> Option<VReg> {
        let ty = self.ty(value);
        let real = self.is_legal_or_expanded(G_TRUNC, &[ty, wide]).then(|| self.of_words(value, wide))??;
        self.convert(real, ty).or_else(|| Some(self.commit_artifact(&Op::new(G_TRUNC, &[ty], [real]))?[0]))
    }

    /// The bits of `value` as a `ty`, joined from parts by one instruction, if that is legal.
    fn of_parts(&mut self, opcode: Opcode, value: VReg, ty: Type, part: Type) -> Option<VReg> {
        if ty.bits() <= part.bits() || !ty.bits().is_multiple_of(part.bits()) || !self.is_legal(opcode, &[ty, part]) {
            return None;
        }
        let parts: Parts =
            (0..ty.bits()).step_by(part.bits() as usize).map(|offset| self.slice(value, offset, part)).collect();
        Some(self.artifact(opcode, ty, &parts))
    }

    /// The bits of `value` as a `ty`, made as the scalar `other` and then cast.
    fn by_way_of(&mut self, value: VReg, other: Type, ty: Type) -> Option<VReg> {
        conversion(other, ty).filter(|&opcode| self.is_legal(opcode, &[ty, other]))?;
        let real = if other.bits() > self.word().bits()
            && self.constant_of(value).is_none_or(|_| self.ty(value).is_vector())
        {
            let scalar = self.cast(value, other);
            if self.is_symbolic(scalar) && self.constant_of(scalar).is_none() {
                self.of_words(value, other)?
            } else {
                scalar
            }
        } else {
            let bits = self.defined_bits(value).min(other.bits());
            let defined = self.cast(value, Type::scalar(bits));
            self.zext(defined, other)
        };
        self.convert(real, ty)
    }

    /// Whether registers hold this vector, but its lanes get into their words only by shifts. LLVM clears the undefined
    /// lanes of such words, and so do we, so that our code can be compared with its code bit for bit.
    pub(super) fn is_packed_by_shifts(&mut self, ty: Type) -> bool {
        let in_a_word = ty.with_lanes((self.word().bits() / ty.element_bits()).max(1));
        ty.is_vector()
            && in_a_word.is_vector()
            && self.is_legal(G_BITCAST, &[in_a_word, self.word()])
            && !self.is_legal(G_BUILD_VECTOR, &[in_a_word, ty.element()])
    }

    /// The bits up to the last lane that is defined. The rest is cleared: see [`Emitter::is_packed_by_shifts`].
    fn defined_bits(&mut self, value: VReg) -> u32 {
        let ty = self.ty(value);
        let mut is_defined = |index: &u32| {
            let lane = self.lane(value, *index);
            !self.is_undefined(lane)
        };
        let last = if ty.is_vector() { (0..ty.lanes()).rev().find(&mut is_defined) } else { None };
        last.map_or(ty.bits(), |last| (last + 1) * ty.element_bits())
    }

    fn assemble_vector(&mut self, value: VReg, def: Inst) -> Option<VReg> {
        let ty = self.ty(value);
        self.vector_of(value, ty, self.has_whole_lanes(def, ty))
            .or_else(|| self.narrowed_vector(value))
            .or_else(|| self.vector_by_expansion(value))
            .or_else(|| self.shortened_vector(value))
    }

    /// The vector from its lanes, if the table has an expansion for that.
    fn vector_by_expansion(&mut self, value: VReg) -> Option<VReg> {
        let ty = self.ty(value);
        self.is_expanded(G_BUILD_VECTOR, &[ty, ty.element()]).then(|| {
            let lanes: Parts = (0..ty.lanes()).map(|index| self.lane(value, index)).collect();
            self.commit(&Op::new(G_BUILD_VECTOR, &[ty], lanes))[0]
        })
    }

    /// The bits of `value` as the scalar `ty`, if the table has an expansion that merges its words.
    fn merged_by_expansion(&mut self, value: VReg, ty: Type) -> Option<VReg> {
        let word = self.word();
        if !ty.is_scalar() || !ty.bits().is_multiple_of(word.bits()) || !self.is_expanded(G_MERGE_VALUES, &[ty, word]) {
            return None;
        }
        let whole = self.cast(value, ty);
        let words = self.split(whole, word);
        Some(self.commit_artifact(&Op::new(G_MERGE_VALUES, &[ty], words))?[0])
    }

    /// The real results of an artifact that is legal or has an expansion. If that declines, other glue must do.
    fn commit_artifact(&mut self, op: &Op) -> Option<Results> {
        match self.objection(op).map(|decision| self.step(op, decision, |emitter, action| emitter.apply(op, action))) {
            Some(Ok(results)) => Some(results.into_iter().map(|result| self.realize(result)).collect()),
            Some(Err(Stop::Decline)) => None,
            _ => Some(self.commit_legal(op)),
        }
    }

    pub(super) fn is_expanded(&mut self, opcode: Opcode, types: &[Type]) -> bool {
        let (decision, _) = self.decisions.ask(self.subtarget, &Query::new(opcode, types));
        matches!(self.decisions.all[decision].1.action, Action::Expand(_))
    }

    pub(super) fn is_legal_or_expanded(&mut self, opcode: Opcode, types: &[Type]) -> bool {
        self.is_legal(opcode, types) || self.is_expanded(opcode, types)
    }

    /// Whether the lanes are at hand, rather than packed in words or split.
    fn has_whole_lanes(&self, def: Inst, ty: Type) -> bool {
        let is_lanes = |part: VReg| self.ty(part).element() == ty.element();
        let operands = self.parts_of(def);
        ty.element() == self.word() || operands.iter().copied().all(is_lanes)
    }

    /// The bits of `value` as a vector of type `ty`.
    fn vector_of(&mut self, value: VReg, ty: Type, has_whole_lanes: bool) -> Option<VReg> {
        let word = self.word();
        let by_lanes = |emitter: &mut Self| {
            let in_a_word = ty.with_lanes((word.bits() / ty.element_bits()).max(1));
            let halves = ty.with_lanes(ty.lanes().div_ceil(2));
            let concatenated = |emitter: &mut Self, part: Type| {
                part.is_vector().then(|| emitter.of_parts(G_CONCAT_VECTORS, value, ty, part))?
            };
            (emitter.of_parts(G_BUILD_VECTOR, value, ty, ty.element()))
                .or_else(|| concatenated(emitter, in_a_word))
                .or_else(|| concatenated(emitter, halves))
        };
        let by_words = |emitter: &mut Self| {
            let words = Type::vector((ty.bits() / word.bits()).max(1), word);
            let is_cast = words != ty && words.bits() == ty.bits() && emitter.is_legal(G_BITCAST, &[ty, words]);
            let vector = is_cast.then(|| emitter.of_parts(G_BUILD_VECTOR, value, words, word)).flatten();
            vector
                .and_then(|vector| emitter.convert(vector, ty))
                .or_else(|| emitter.by_way_of(value, ty.to_scalar(), ty))
        };
        if has_whole_lanes {
            by_lanes(self).or_else(|| by_words(self))
        } else {
            by_words(self).or_else(|| by_lanes(self))
        }
    }

    /// The vector as the truncation of one with wider lanes.
    fn narrowed_vector(&mut self, value: VReg) -> Option<VReg> {
        let ty = self.ty(value);
        let widths = [32, 16, 64].into_iter().filter(|&bits| bits > ty.element_bits() && ty.address_space().is_none());
        let wide = widths.map(|bits| ty.with_element(Type::scalar(bits))).find(|&wide| {
            self.is_legal(G_TRUNC, &[ty, wide]) && self.is_legal(G_BUILD_VECTOR, &[wide, wide.element()])
        })?;
        let wide_value = if self.is_undefined(value) {
            self.undefined(wide)
        } else {
            let lane = |index: u32| {
                let lane = self.lane(value, index);
                self.trunc(lane, wide.element())
            };
            let lanes: Parts = (0..ty.lanes()).map(lane).collect();
            self.pack(wide, &lanes)
        };
        Some(self.artifact(G_TRUNC, ty, &[wide_value]))
    }

    /// The vector as the start of one with more lanes.
    fn shortened_vector(&mut self, value: VReg) -> Option<VReg> {
        let ty = self.ty(value);
        let candidates = [ty.lanes() + 1, ty.lanes().next_power_of_two(), 2 * ty.lanes(), 4 * ty.lanes()];
        candidates.into_iter().map(|lanes| ty.with_lanes(lanes)).filter(|&long| long != ty).find_map(|long| {
            let unmerges = super::extract::can_unmerge(long, ty) && self.is_legal(G_UNMERGE_VALUES, &[ty, long]);
            if !self.is_register_type(long) || !unmerges && !self.is_legal(G_EXTRACT, &[ty, long]) {
                return None;
            }
            let real = if self.is_undefined(value) { self.undefined(long) } else { self.vector_of(value, long, true)? };
            let op = match unmerges {
                true => Op::new(G_UNMERGE_VALUES, &vec![ty; (long.lanes() / ty.lanes()) as usize], [real]),
                false => Op::new(G_EXTRACT, &[ty], [real.into(), Operand::Imm(0)]),
            };
            Some(self.commit_legal(&op)[0])
        })
    }
}
