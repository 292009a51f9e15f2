//! Realizes a slice: gets bits out of a register.

use super::Span;
use super::realize::conversion;
use crate::legalize::{Emitter, Op};
use crate::mir::Opcode::*;
use crate::mir::{Operand, Type, VReg};
use crate::rules::Stop;

/// Whether `G_UNMERGE_VALUES` can be written with these types.
pub(super) fn can_unmerge(whole: Type, part: Type) -> bool {
    let kinds_agree = part.is_scalar() || whole.is_vector() && part.element() == whole.element();
    kinds_agree && whole.bits() > part.bits() && whole.bits().is_multiple_of(part.bits())
}

impl Emitter<'_> {
    /// Gets the bits by one legal instruction, from the earliest value that allows it, so that chains collapse.
    pub(super) fn extract_directly(&mut self, span: Span, ty: Type) -> Option<VReg> {
        if let Some(real) = self.in_only_source(span).and_then(|earlier| self.extract_directly(earlier, ty)) {
            return Some(real);
        }
        let source = self.ty(span.of);
        if self.is_symbolic(span.of) && !self.is_register_type(source) {
            return None;
        }
        // One unmerge serves all the words of a value, so it beats a truncation that serves only the first.
        let prefers_unmerge = ty.bits() >= self.word().bits() || !source.is_scalar();
        let by_unmerge = |emitter: &mut Self| {
            span.offset.is_multiple_of(ty.bits()).then(|| emitter.unmerged(span.of, span.offset, ty))?
        };
        let by_conversion = |emitter: &mut Self| (span.offset == 0).then(|| emitter.convert(span.of, ty))?;
        if prefers_unmerge {
            by_unmerge(self).or_else(|| by_conversion(self)).or_else(|| self.extract_pointer(span, ty))
        } else {
            by_conversion(self).or_else(|| by_unmerge(self))
        }
    }

    /// Gets a vector by casting all of the source to its lanes, so that one unmerge serves every such part.
    pub(super) fn extract_from_cast(&mut self, span: Span, ty: Type) -> Option<VReg> {
        let source = self.ty(span.of);
        let cast = ty.with_lanes(source.bits() / ty.element_bits());
        let is_part = ty.is_vector() && span.offset.is_multiple_of(ty.bits()) && can_unmerge(cast, ty);
        if !is_part || !self.is_legal(G_UNMERGE_VALUES, &[ty, cast]) {
            return None;
        }
        let whole = self.convert(span.of, cast)?;
        self.unmerged(whole, span.offset, ty)
    }

    /// A pointer cannot come out of an unmerge, but it can out of `G_EXTRACT`.
    fn extract_pointer(&mut self, span: Span, ty: Type) -> Option<VReg> {
        let source = self.ty(span.of);
        let fits = ty.is_pointer() && source.is_pointer() && span.offset + ty.bits() <= source.bits();
        let op = Op::new(G_EXTRACT, &[ty], [span.of.into(), Operand::Imm(span.offset.into())]);
        (fits && ty.bits() < source.bits() && self.objection(&op).is_none()).then(|| self.commit_legal(&op)[0])
    }

    /// The part at an offset, if one legal instruction or an expansion of it gives all such parts of the value.
    fn unmerged(&mut self, value: VReg, offset: u32, part: Type) -> Option<VReg> {
        let whole = self.ty(value);
        let is_legal = can_unmerge(whole, part).then(|| self.is_legal(G_UNMERGE_VALUES, &[part, whole]))?;
        if !is_legal && !self.is_expanded(G_UNMERGE_VALUES, &[part, whole]) {
            return None;
        }
        let mut op = Op::new(G_UNMERGE_VALUES, &[], [self.realize(value)]);
        (0..whole.bits() / part.bits()).for_each(|_| op.results.push(part));
        let unmerge = match if is_legal { None } else { self.objection(&op) } {
            None => self.commit_instruction(&op),
            Some(decision) => self.find_or_create(&op, &op.operands, |emitter, inst| {
                // A symbolic unmerge remembers the parts, so that one expansion serves them all.
                match emitter.step(&op, decision, |emitter, action| emitter.apply(&op, action)) {
                    Ok(parts) => (emitter.results_of(inst).into_iter().zip(parts))
                        .for_each(|(result, part)| emitter.state.regs[result].stand_in = emitter.realize(part).into()),
                    Err(Stop::Keep) => emitter.place(inst),
                    Err(_) => {}
                }
            }),
        };
        let result = self.function.defs(unmerge)[(offset / part.bits()) as usize].reg()?;
        if self.is_symbolic(result) { self.state.regs[result].stand_in.expand() } else { Some(result) }
    }

    /// Gets a scalar of at most a word that no one instruction gives.
    pub(super) fn extract_small(&mut self, span: Span, ty: Type) -> Option<VReg> {
        let real = self.realize(span.of);
        let (part, part_offset) = self.scalar_holding(real, span.offset, span.length)?;
        let (offset, part_bits) = (span.offset - part_offset, self.bits(part));
        if offset + span.length > part_bits {
            let rest = Span { offset: part_offset + part_bits, length: offset + span.length - part_bits, ..span };
            let joined = self.across_parts(part, offset, rest);
            return self.convert(joined, ty);
        }
        if (offset, self.ty(part)) == (0, ty) {
            return Some(part);
        } else if let Some(real) = self.extract_directly(Span { of: part, offset, length: span.length }, ty) {
            return Some(real);
        }
        let working = self.working_type(self.ty(part).max(ty));
        let wide = match self.extract_directly(Span { of: part, offset: 0, length: part_bits }, working) {
            Some(wide) => wide,
            None => self.convert(part, working)?,
        };
        let shifted = self.shift_down(wide, offset);
        self.convert(shifted, ty)
    }

    /// The bits of `low` from `offset` on, followed by those of `rest`, in a word.
    fn across_parts(&mut self, low: VReg, offset: u32, rest: Span) -> VReg {
        let (word, low_bits) = (self.word(), self.bits(low));
        let (low, high) = (self.zext(low, word), self.slice_span(rest, word));
        if low_bits == word.bits() && self.is_legal(G_FSHR, &[word; 2]) {
            let amount = self.constant(word, offset);
            return self.build(G_FSHR, word, &[high, low, amount]);
        }
        let (low, high) = (self.lshr(low, offset), self.shl(high, low_bits - offset));
        self.or(low, high)
    }

    /// `word >> bits`. Bytes are shifted out of the upper half, so that the four of a word need two constants.
    fn shift_down(&mut self, word: VReg, bits: u32) -> VReg {
        let ty = self.ty(word);
        let half = ty.bits() / 2;
        if bits > half {
            let amount = self.constant(ty, half);
            if !self.is_symbolic(amount)
                && let Some(upper) = self.find_available(&Op::new(G_LSHR, &[ty], [word, amount]))
            {
                return self.lshr(self.result_of(upper), bits - half);
            }
        }
        self.lshr(word, bits)
    }

    /// A real scalar of at most a word that holds this bit of a real value, and the offset at which it starts. It is a
    /// smaller lane only if that holds all `length` bits.
    fn scalar_holding(&mut self, mut value: VReg, bit: u32, length: u32) -> Option<(VReg, u32)> {
        let (word, mut start) = (self.word(), 0);
        // Each turn splits the value, or changes its type to one that the next turn splits.
        for _ in 0..32 {
            let ty = self.ty(value);
            if ty.is_scalar() && ty.bits() <= word.bits() {
                return Some((value, start));
            }
            let lane = ty.element().to_integer();
            let halves = if ty.is_vector() {
                ty.with_lanes(ty.lanes().div_ceil(2))
            } else {
                Type::scalar(ty.bits().div_ceil(2))
            };
            let smaller = [if lane.bits() < word.bits() { lane } else { word }, word, ty.element(), halves];
            let earliest = |emitter: &mut Self, part: Type| {
                let offset = (bit - start) / part.bits() * part.bits();
                let span = Span { of: value, offset, length: part.bits() };
                let is_enough = part.bits() >= word.bits() || bit - start - offset + length <= part.bits();
                let splits =
                    is_enough && can_unmerge(ty, part) && emitter.is_legal_or_expanded(G_UNMERGE_VALUES, &[part, ty]);
                Some((splits.then(|| emitter.extract_directly(span, part))??, offset))
            };
            if let Some((part, offset)) = smaller.into_iter().find_map(|part| earliest(self, part)) {
                (value, start) = (part, start + offset);
            } else {
                value = self.splittable(value)?;
            }
        }
        None
    }

    /// The same bits, and maybe undefined ones after them, in a type that is closer to words.
    fn splittable(&mut self, value: VReg) -> Option<VReg> {
        let (ty, word_bits) = (self.ty(value), self.word().bits());
        let padded_bits = ty.bits().next_multiple_of(word_bits);
        let words = Type::vector(padded_bits / word_bits, self.word());
        let candidates = match ty.is_scalar() {
            true => [Type::scalar(padded_bits), Type::scalar(ty.bits().next_power_of_two()), words],
            false if ty.bits() > word_bits => [words, ty.to_scalar(), ty.to_integer()],
            false => [ty.to_scalar(), words, ty.to_integer()],
        };
        let is_step = |&other: &Type| other != ty && conversion(ty, other).is_some();
        if let Some(converted) = candidates.into_iter().filter(is_step).find_map(|other| self.convert(value, other)) {
            return Some(converted);
        }
        let padded = ty.part(0, padded_bits);
        if padded_bits == ty.bits() || !self.is_legal(G_INSERT, &[padded, ty]) {
            return None;
        }
        let operands = [self.undefined(padded).into(), value.into(), Operand::Imm(0)];
        Some(self.commit_legal(&Op::new(G_INSERT, &[padded], operands))[0])
    }
}
