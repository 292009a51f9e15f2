//! Takes a run of bits out of a value, by tracing them back through glue to where they were made.

use super::{Parts, Span};
use crate::legalize::{Emitter, Op};
use crate::mir::Opcode::*;
use crate::mir::{Inst, Int, Opcode, Operand, Traits, Type, VReg};

/// One step of a trace.
enum Traced {
    /// The same bits in an operand that holds all of the defining instruction's.
    Through(Span),
    /// The same bits in one of several operands.
    Into(Span),
    /// The value asked for.
    Found(VReg),
    /// Nothing is to be gained by going on.
    End,
}

impl Emitter<'_> {
    /// The bits of `value` from `offset` on, as a `ty`. Bits past the end of `value` are undefined.
    pub fn slice(&mut self, value: VReg, offset: u32, ty: Type) -> VReg {
        self.whole_part(value, offset, ty)
            .unwrap_or_else(|| self.slice_span(Span { of: value, offset, length: ty.bits() }, ty))
    }

    /// The most common slice by far: exactly one of the equal parts that a value was put together from.
    #[inline]
    fn whole_part(&self, value: VReg, offset: u32, ty: Type) -> Option<VReg> {
        let parts = self.function.uses(self.joining(value, ty)?);
        parts.get(offset.is_multiple_of(ty.bits()).then(|| offset / ty.bits())? as usize)?.reg()
    }

    /// The instruction that puts a value together, if all of its parts are of this type.
    #[inline(always)]
    pub(in crate::legalize) fn joining(&self, value: VReg, ty: Type) -> Option<Inst> {
        let (def, opcode) = self.glue(value)?;
        let are_equal = matches!(opcode, G_BUILD_VECTOR | G_MERGE_VALUES)
            || opcode == PACK && self.function.insts[def].flags.contains(super::pack::EQUAL_PARTS);
        (are_equal && self.ty(self.operand(def, 0)) == ty).then_some(def)
    }

    /// The same bits as another type.
    pub fn cast(&mut self, value: VReg, ty: Type) -> VReg {
        self.slice(value, 0, ty)
    }

    /// All of `value` in parts of one type, lowest first.
    pub fn split(&mut self, value: VReg, part: Type) -> Vec<VReg> {
        (0..self.bits(value)).step_by(part.bits() as usize).map(|offset| self.slice(value, offset, part)).collect()
    }

    /// One lane of a vector, or a scalar itself.
    pub fn lane(&mut self, vector: VReg, index: u32) -> VReg {
        let element = self.ty(vector).element();
        self.slice(vector, index * element.bits(), element)
    }

    /// The bits of `span` in the low end of a `ty`.
    pub(super) fn slice_span(&mut self, mut span: Span, ty: Type) -> VReg {
        // The nearest register that holds the bits. Slicing from there finds the most to reuse later on.
        let mut holder = None;
        loop {
            let source = self.ty(span.of);
            span.length = span.length.min(source.bits().saturating_sub(span.offset));
            if span.length == 0 {
                return self.undefined(ty);
            } else if span.offset == 0 && source == ty {
                return span.of;
            }
            match self.trace(span, ty) {
                Traced::Through(next) => {
                    if holder.is_none() && !self.is_symbolic(span.of) && self.is_register_type(source) {
                        holder = Some(span);
                    }
                    span = next;
                }
                Traced::Into(next) => (holder, span) = (None, next),
                Traced::Found(value) => return value,
                Traced::End => {
                    return self.view(holder.map_or(span, |holder| Span { length: span.length, ..holder }), ty);
                }
            }
        }
    }

    fn view(&mut self, Span { of, offset, length }: Span, ty: Type) -> VReg {
        self.symbolic(&Op::new(SLICE, &[ty], [of.into(), Operand::Imm(offset.into()), Operand::Imm(length.into())]))
    }

    /// The same bits in the one operand that all of a value's bits come from.
    #[inline]
    pub(super) fn in_only_source(&self, span: Span) -> Option<Span> {
        self.in_operand(self.glue(span.of).filter(|(_, opcode)| opcode.is(Traits::ARTIFACT))?.0, span)
    }

    /// The same, given the value's definition.
    #[inline]
    pub(super) fn in_operand(&self, def: Inst, span: Span) -> Option<Span> {
        let ty = self.ty(span.of);
        let (offset, available) = match self.function.insts[def].opcode {
            SLICE => (self.immediate(def, 1), self.immediate(def, 2)),
            G_EXTRACT => (self.immediate(def, 1), ty.bits()),
            G_UNMERGE_VALUES => {
                // New results are numbered in order, which saves a search through a wide unmerge.
                let defs = self.function.defs(def);
                let guess = span.of.as_u32().wrapping_sub(defs[0].reg()?.as_u32()) as usize;
                let is_it = |def: &Operand| def.reg() == Some(span.of);
                let index = if defs.get(guess).is_some_and(is_it) { guess } else { defs.iter().position(is_it)? };
                (index as u32 * ty.bits(), ty.bits())
            }
            G_BITCAST => (0, ty.bits()),
            G_TRUNC | G_ANYEXT if !ty.is_vector() => (0, ty.bits().min(self.bits(self.operand(def, 0)))),
            _ => return None,
        };
        let (of, length) = (self.operand(def, 0), span.length.min(available.saturating_sub(span.offset)));
        (!self.ty(of).is_scalable()).then_some(Span { of, offset: span.offset + offset, length })
    }

    fn trace(&mut self, span: Span, ty: Type) -> Traced {
        let Some((def, opcode)) = self.glue(span.of).filter(|&(_, opcode)| super::is_glue(opcode)) else {
            return Traced::End;
        };
        if let Some(next) = self.in_operand(def, span) {
            return Traced::Through(next);
        }
        let source = self.ty(span.of);
        match opcode {
            G_IMPLICIT_DEF => Traced::Found(self.undefined(ty)),
            G_CONSTANT => match self.function.constant(self.function.uses(def)[0]) {
                Some(value) => Traced::Found(self.constant_with_bits(&(value >> span.offset as usize), ty)),
                None => Traced::End,
            },
            PACK | G_MERGE_VALUES | G_BUILD_VECTOR | G_CONCAT_VECTORS => self.trace_parts(def, span, ty),
            G_TRUNC | G_ANYEXT | G_ZEXT | G_SEXT | G_BUILD_VECTOR_TRUNC if source.is_vector() => {
                self.trace_lanes(def, opcode, span, ty)
            }
            G_ZEXT | G_SEXT => self.trace_extension(def, opcode, span, ty),
            _ => Traced::End,
        }
    }

    /// The `ty` whose bits are the low ones of `bits`.
    fn constant_with_bits(&mut self, bits: &Int, ty: Type) -> VReg {
        if !ty.is_vector() {
            return self.constant(ty, bits.clone());
        }
        let lane = |index| self.constant(ty.element(), bits >> (index * ty.element_bits()) as usize);
        let lanes: Parts = (0..ty.lanes()).map(lane).collect();
        self.pack(ty, &lanes)
    }

    /// Whether all of a value is wanted, and it is or can be in a register: then a cast beats taking it apart.
    fn is_best_whole(&mut self, def: Inst, span: Span, ty: Type) -> bool {
        let source = self.ty(span.of);
        if span.offset > 0 || span.length < source.bits() || !self.is_register_type(source) {
            return false;
        }
        if !self.is_symbolic(span.of) {
            return true;
        }
        // Lanes of a word or more are as easily put together in the other type.
        let is_packed = source.is_vector() && source.element_bits() < self.word().bits();
        is_packed
            && source.bits() == ty.bits()
            && self.is_legal(G_BITCAST, &[ty, source])
            && self.as_one_instruction(def).is_some()
    }

    fn trace_parts(&mut self, def: Inst, span: Span, ty: Type) -> Traced {
        let end = span.offset + span.length;
        let (mut position, mut start) = self.part_at(def, span.offset);
        let first = self.operand(def, position);
        if end <= start + self.bits(first) {
            return Traced::Into(Span { of: first, offset: span.offset - start, length: span.length });
        } else if self.is_best_whole(def, span, ty) {
            return Traced::End;
        }
        let mut pieces = Parts::new();
        while start < end {
            let part = self.operand(def, position);
            let (from, to) = (span.offset.max(start) - start, end.min(start + self.bits(part)) - start);
            pieces.push(self.slice(part, from, self.ty(part).part(from, to - from)));
            (position, start) = (position + 1, start + self.bits(part));
        }
        Traced::Found(self.pack(ty, &pieces))
    }

    /// The position and the offset of the part that holds a bit.
    fn part_at(&self, def: Inst, bit: u32) -> (usize, u32) {
        let first_bits = self.bits(self.operand(def, 0));
        let data = &self.function.insts[def];
        if data.opcode != PACK || data.flags.contains(super::pack::EQUAL_PARTS) {
            return ((bit / first_bits) as usize, bit / first_bits * first_bits);
        }
        let (mut position, mut start) = (0, 0);
        while start + self.bits(self.operand(def, position)) <= bit {
            (position, start) = (position + 1, start + self.bits(self.operand(def, position)));
        }
        (position, start)
    }

    fn trace_extension(&mut self, def: Inst, opcode: Opcode, span: Span, ty: Type) -> Traced {
        let source = self.operand(def, 0);
        let source_bits = self.bits(source);
        if span.offset + span.length <= source_bits {
            return Traced::Into(Span { of: source, ..span });
        }
        let rest = source_bits.saturating_sub(span.offset);
        if !ty.is_scalar() && span.offset == 0 && span.length == self.bits(span.of) {
            return Traced::End;
        }
        let scalar = if ty.is_scalar() { ty } else { Type::scalar(span.length) };
        let extended = match (rest, opcode) {
            (0, G_ZEXT) => self.constant(scalar, 0),
            (0, _) => self.sign_fill(source, scalar),
            _ => {
                let top = self.slice(source, span.offset, Type::scalar(rest));
                self.resize(opcode, top, scalar)
            }
        };
        Traced::Found(self.cast(extended, ty))
    }

    /// A `ty` with the sign of `value` in every bit.
    fn sign_fill(&mut self, value: VReg, ty: Type) -> VReg {
        if self.ty(value) == ty && self.is_legal(G_ASHR, &[ty, self.word()]) {
            return self.ashr(value, ty.bits() - 1);
        }
        let word = self.word();
        let top_offset = (self.bits(value) - 1) / word.bits() * word.bits();
        let top = self.slice(value, top_offset, Type::scalar(self.bits(value) - top_offset));
        let top = self.sext(top, word);
        let sign = self.ashr(top, word.bits() - 1);
        self.pack(ty, &Parts::from_elem(sign, ty.bits().div_ceil(word.bits()) as usize))
    }

    /// Traces through an instruction that changes the width of each lane.
    fn trace_lanes(&mut self, def: Inst, opcode: Opcode, span: Span, ty: Type) -> Traced {
        let vector = self.ty(span.of);
        let lane_bits = vector.element_bits();
        let (first, last) = (span.offset / lane_bits, (span.offset + span.length - 1) / lane_bits);
        let is_in_register = !self.is_symbolic(span.of) && self.is_register_type(vector);
        if is_in_register && (first != last || matches!(opcode, G_ZEXT | G_SEXT)) || self.is_best_whole(def, span, ty) {
            return Traced::End;
        }
        let lanes = |emitter: &mut Self, first: u32, count: u32| {
            if opcode == G_BUILD_VECTOR_TRUNC {
                return emitter.trunc(emitter.operand(def, first as usize), vector.element());
            }
            let source = emitter.operand(def, 0);
            let source_type = emitter.ty(source);
            let part = emitter.slice(source, first * source_type.element_bits(), source_type.with_lanes(count));
            emitter.resize(opcode, part, vector.with_lanes(count))
        };
        let count = last - first + 1;
        if opcode == G_TRUNC
            && count == vector.lanes()
            && self.is_symbolic(span.of)
            && !self.is_legal(G_TRUNC, &[vector, self.ty(self.operand(def, 0))])
            && let Some(converted) = self.convert_in_steps(opcode, self.operand(def, 0), vector)
        {
            return Traced::Into(Span { of: converted, ..span });
        }
        let covering = if count == 1 || count < vector.lanes() && opcode != G_BUILD_VECTOR_TRUNC {
            lanes(self, first, count)
        } else {
            let parts: Parts = (first..=last).map(|index| lanes(self, index, 1)).collect();
            self.pack(vector.with_lanes(count), &parts)
        };
        Traced::Into(Span { of: covering, offset: span.offset - first * lane_bits, length: span.length })
    }
}
