//! Turns a symbolic value into legal instructions, at the point where one is first needed.
//!
//! The table says which artifacts are legal. This module takes the one that says the most at once, and falls back on
//! shifts and masks in whole words.

use smallvec::smallvec;

use super::{Parts, Span};
use crate::legalize::state::Status;
use crate::legalize::{Emitter, Op};
use crate::mir::Opcode::{self, *};
use crate::mir::{Inst, Operand, Type, VReg, low_ones};
use crate::rules::{Action, Stop};

impl Emitter<'_> {
    /// A register that an instruction of the function defines, with the same value.
    #[inline]
    pub fn realize(&mut self, value: VReg) -> VReg {
        match self.function.def(value) {
            Some(def) if self.state.insts[def].status == Status::Symbolic => self.realize_symbolic(value, def),
            _ => value,
        }
    }

    pub(in crate::legalize) fn realize_all(&mut self, operands: &mut [Operand]) {
        for reg in operands.iter_mut().filter_map(Operand::reg_mut) {
            *reg = self.realize(*reg);
        }
    }

    fn realize_symbolic(&mut self, value: VReg, def: Inst) -> VReg {
        if let Some(real) = self.state.regs[value].stand_in.expand() {
            return real;
        }
        // The value is made in its own block, which dominates every use.
        let real = self.with_origin(self.origin_of(def), |emitter| emitter.materialize(value, def));
        if real != value {
            self.state.regs[value].stand_in = real.into();
            self.hand_on_name(value, real);
        }
        real
    }

    fn materialize(&mut self, value: VReg, def: Inst) -> VReg {
        let opcode = self.function.insts[def].opcode;
        if opcode == G_IMPLICIT_DEF && self.is_packed_by_shifts(self.ty(value)) {
            let zeros = self.constant(self.ty(value), 0);
            return self.realize(zeros);
        }
        let has_no_sources = matches!(opcode, G_CONSTANT | G_IMPLICIT_DEF);
        if has_no_sources && self.objection_to(def).is_none() {
            self.place(def);
            return value;
        }
        if let Some(masked) = self.extend_in_place(def) {
            return self.realize(masked);
        }
        if let Some(real) = self.make_directly(def) {
            return real;
        }
        // The table is asked about the plainest artifact, so that the step has a rule and a refusal names one.
        let (op, position) = self.plainest_form(def);
        let Some(decision) = self.objection(&op) else { return self.commit_legal(&op)[position] };
        let outcome = self.step(&op, decision, |emitter, action| {
            let built = emitter.build_by_rule(value, def, &op, action)?;
            Ok(smallvec![emitter.realize(built); op.results.len()])
        });
        match outcome {
            Ok(results) => results[position],
            Err(_) if has_no_sources => {
                self.place(def);
                value
            }
            Err(_) => self.commit_legal(&op)[position],
        }
    }

    fn build_by_rule(&mut self, value: VReg, def: Inst, op: &Op, action: &Action) -> Result<VReg, Stop> {
        let (opcode, ty) = (self.function.insts[def].opcode, self.ty(value));
        let is_lanewise = ty.is_vector() && matches!(opcode, G_TRUNC | G_ANYEXT | G_ZEXT | G_SEXT);
        if let Some(converted) = is_lanewise.then(|| self.convert_in_steps(opcode, op.reg(0), ty)).flatten() {
            return Ok(converted);
        }
        match *action {
            Action::Mistake(_) => return Err(self.objects(action)),
            Action::WidenScalar(change)
                if matches!(opcode, G_CONSTANT | G_IMPLICIT_DEF) && ty.is_scalar() && change.ty.bits() > ty.bits() =>
            {
                let wide = self.sext_or_undefined(value, change.ty);
                return self.convert(wide, ty).ok_or_else(|| self.objects(action));
            }
            Action::Expand(_) if op.results == [ty].into() => {}
            Action::FewerElements(_) | Action::MoreElements(_) if is_lanewise => {}
            _ if is_lanewise => return Ok(self.convert_lane_by_lane(op)),
            _ => {
                return self
                    .build_in_words(value, def)
                    .ok_or_else(|| Stop::refuse(format!("no legal instructions can make this {ty}")));
            }
        }
        match self.apply(op, action) {
            Err(Stop::Decline) if is_lanewise => Ok(self.convert_lane_by_lane(op)),
            Err(Stop::Decline) => self.build_by_rule(value, def, op, &Action::Lower),
            outcome => outcome.map(|results| results[0]),
        }
    }

    fn sext_or_undefined(&mut self, value: VReg, ty: Type) -> VReg {
        if self.is_undefined(value) { self.undefined(ty) } else { self.sext(value, ty) }
    }

    fn build_in_words(&mut self, value: VReg, def: Inst) -> Option<VReg> {
        let ty = self.ty(value);
        if !ty.is_scalar() || ty.bits() > self.word().bits() {
            return self.assemble(value, def);
        }
        let wide = match self.function.insts[def].opcode {
            SLICE => return self.extract_small(self.span_of(def), ty),
            PACK => self.join_small(def, ty),
            G_ZEXT | G_SEXT => self.extend_small(def, ty)?,
            _ if ty == self.word() => return None,
            _ => self.sext_or_undefined(value, self.word()),
        };
        self.convert(wide, ty)
    }

    pub(super) fn span_of(&self, slice: Inst) -> Span {
        Span { of: self.operand(slice, 0), offset: self.immediate(slice, 1), length: self.immediate(slice, 2) }
    }

    /// Appends a legal artifact with one result.
    pub(super) fn artifact(&mut self, opcode: Opcode, ty: Type, operands: &[VReg]) -> VReg {
        self.commit_legal(&Op::new(opcode, &[ty], operands.iter().copied()))[0]
    }

    /// The real value as a `ty`, by one legal truncation, extension or cast, if it takes any.
    pub(super) fn convert(&mut self, value: VReg, ty: Type) -> Option<VReg> {
        if self.ty(value) == ty {
            return Some(self.realize(value));
        }
        if self.glue(value).is_some_and(|(_, opcode)| opcode == G_CONSTANT)
            && ty.is_scalar()
            && self.is_legal(G_CONSTANT, &[ty])
        {
            let constant = self.cast(value, ty);
            return Some(self.realize(constant));
        }
        let opcode = conversion(self.ty(value), ty).filter(|&opcode| self.is_legal(opcode, &[ty, self.ty(value)]))?;
        Some(self.artifact(opcode, ty, &[value]))
    }

    /// Makes a symbolic value by one legal instruction, if there is one.
    fn make_directly(&mut self, def: Inst) -> Option<VReg> {
        if self.function.insts[def].opcode == SLICE {
            return self.extract_directly(self.span_of(def), self.ty(self.result_of(def)));
        }
        self.as_one_instruction(def).map(|op| self.commit_legal(&op)[0])
    }

    /// The legal instruction that makes a symbolic pack or extension from operands that registers can hold.
    pub(super) fn as_one_instruction(&mut self, def: Inst) -> Option<Op> {
        let data = self.function.insts[def];
        if data.opcode == SLICE || data.opcode == PACK && !data.flags.contains(super::pack::EQUAL_PARTS) {
            return None;
        }
        let (op, _) = self.plainest_form(def);
        let (ty, part) = (op.results[0], self.ty(op.regs().next()?));
        let fits = match op.opcode {
            G_BUILD_VECTOR | G_CONCAT_VECTORS => part.element() == ty.element(),
            G_MERGE_VALUES => part.is_scalar(),
            _ => true,
        };
        let is_at_hand = !op.regs().any(|reg| self.is_symbolic(reg)) || self.is_register_type(part);
        (fits && is_at_hand && self.objection(&op).is_none()).then_some(op)
    }

    /// The generic instruction that is closest to a symbolic one, and which of its results is meant.
    fn plainest_form(&self, def: Inst) -> (Op, usize) {
        let mut op = Op::of(&self.function, def);
        let ty = op.results[0];
        match op.opcode {
            PACK if op.flags.contains(super::pack::EQUAL_PARTS) && self.fits_merge(ty, self.ty(op.reg(0))) => {
                let vector_opcode = if self.ty(op.reg(0)).is_vector() { G_CONCAT_VECTORS } else { G_BUILD_VECTOR };
                (Op::new(if ty.is_vector() { vector_opcode } else { G_MERGE_VALUES }, &[ty], op.regs()), 0)
            }
            SLICE => {
                let (Span { of, offset, .. }, source) = (self.span_of(def), self.ty(op.reg(0)));
                match conversion(source, ty) {
                    Some(opcode) if offset == 0 => (Op::new(opcode, &[ty], [of]), 0),
                    _ if super::extract::can_unmerge(source, ty) && offset.is_multiple_of(ty.bits()) => {
                        let results = vec![ty; (source.bits() / ty.bits()) as usize];
                        (Op::new(G_UNMERGE_VALUES, &results, [of]), (offset / ty.bits()) as usize)
                    }
                    _ => (op, 0),
                }
            }
            _ => {
                op.flags = Default::default();
                (op, 0)
            }
        }
    }

    fn fits_merge(&self, whole: Type, part: Type) -> bool {
        if whole.is_vector() { part.element() == whole.element() } else { part.is_scalar() }
    }

    fn convert_lane_by_lane(&mut self, op: &Op) -> VReg {
        let ty = op.results[0];
        let convert = |index| {
            let lane = self.lane(op.reg(0), index);
            self.resize(op.opcode, lane, ty.element())
        };
        let lanes: Parts = (0..ty.lanes()).map(convert).collect();
        self.pack(ty, &lanes)
    }

    // Scalars of at most a word

    /// The type in which to compute a small scalar.
    pub(in crate::legalize) fn working_type(&self, ty: Type) -> Type {
        Type::scalar(ty.bits().next_power_of_two().max(32).min(self.word().bits()))
    }

    /// An extension of what is only the low end of a register, done by a mask or `G_SEXT_INREG` on that register.
    fn extend_in_place(&mut self, def: Inst) -> Option<VReg> {
        let opcode = Some(self.function.insts[def].opcode).filter(|opcode| matches!(opcode, G_ZEXT | G_SEXT))?;
        let (source, ty) = (self.operand(def, 0), self.ty(self.result_of(def)));
        let (source_def, made_by) = self.glue(source)?;
        let narrowed = self.function.uses(source_def).first().and_then(Operand::reg).map(|reg| self.ty(reg));
        let comes_from = |wide: Type| made_by != PACK && narrowed == Some(wide);
        let is_narrowed = matches!(made_by, SLICE | PACK | G_TRUNC)
            || matches!(made_by, G_ZEXT | G_SEXT)
                && self.is_symbolic(source)
                && self.bits(source) < self.working_type(ty).bits();
        let is_cheap = match ty.is_vector() {
            true => {
                made_by == G_TRUNC
                    && (comes_from(ty) || self.is_symbolic(source) && self.as_one_instruction(source_def).is_none())
                    && self.is_legal(if opcode == G_ZEXT { G_AND } else { G_SEXT_INREG }, &[ty])
            }
            false if !is_narrowed => false,
            false if ty.bits() <= self.word().bits() => ty == self.working_type(ty) || comes_from(ty),
            false => comes_from(ty) && self.root(source).offset == 0 && self.is_legal(G_AND, &[ty]),
        };
        is_cheap.then(|| self.mask_or_sign_extend(opcode, source, ty))
    }

    fn mask_or_sign_extend(&mut self, opcode: Opcode, source: VReg, ty: Type) -> VReg {
        let bits = self.ty(source).element_bits();
        if let (G_ZEXT, false, Some((def, PACK))) = (opcode, ty.is_vector(), self.glue(source)) {
            let joined = self.join_parts(&self.parts_of(def), ty, true);
            return self.trunc(joined, ty);
        }
        let root = self.root(source);
        let ends_a_word = ty.is_scalar() && root.length == bits && (root.offset + bits).is_multiple_of(ty.bits());
        if opcode == G_SEXT && ends_a_word && !self.is_legal(G_UNMERGE_VALUES, &[self.ty(source), self.ty(root.of)]) {
            let word = self.slice(root.of, root.offset + bits - ty.bits(), ty);
            return self.ashr(word, ty.bits() - bits);
        }
        let wide = self.trunc(source, ty);
        let wide = self.realize(wide);
        if opcode == G_ZEXT { self.and(wide, low_ones(bits)) } else { self.sign_extend_in_place(wide, bits) }
    }

    fn extend_small(&mut self, def: Inst, ty: Type) -> Option<VReg> {
        let (opcode, source, wide) = (self.function.insts[def].opcode, self.operand(def, 0), self.working_type(ty));
        if wide != ty {
            return Some(self.resize(opcode, source, wide));
        }
        let can_widen = self.is_symbolic(source) || self.is_legal(G_ANYEXT, &[ty, self.ty(source)]);
        can_widen.then(|| self.mask_or_sign_extend(opcode, source, ty))
    }

    fn join_small(&mut self, def: Inst, ty: Type) -> VReg {
        let parts = self.parts_of(def);
        let vector = Type::vector(parts.len() as u32, self.ty(parts[0]));
        let is_lane = |&part: &VReg| {
            self.ty(part) == vector.element() && !matches!(self.glue(part), Some((_, SLICE | PACK | G_TRUNC)))
        };
        if parts.iter().all(is_lane)
            && self.is_legal(G_BUILD_VECTOR, &[vector, vector.element()])
            && self.is_legal(G_BITCAST, &[ty, vector])
        {
            return self.artifact(G_BUILD_VECTOR, vector, &parts);
        }
        self.join_parts(&parts, self.working_type(ty), false)
    }

    /// Where to split many separate parts, so that both halves of a `ty` are joined with the same shift amounts.
    fn half_way(&self, parts: &[VReg], ty: Type) -> Option<usize> {
        let bits = |parts: &[VReg]| parts.iter().map(|&part| self.bits(part)).sum::<u32>();
        let half = (2..parts.len().saturating_sub(1)).find(|&count| 2 * bits(&parts[..count]) == ty.bits())?;
        parts[half..].iter().all(|&part| self.root(part).offset == 0).then_some(half)
    }

    /// Shifts parts into place in a `ty`. The bits above them are cleared, or else undefined.
    pub(super) fn join_parts(&mut self, parts: &[VReg], ty: Type, clears_rest: bool) -> VReg {
        let defined = parts.iter().rposition(|&part| !self.is_undefined(part)).map_or(0, |last| last + 1);
        if let Some(half) = self.half_way(&parts[..defined], ty) {
            let (low, high) =
                (self.join_parts(&parts[..half], ty, true), self.join_parts(&parts[half..], ty, clears_rest));
            let high = self.shl(high, ty.bits() / 2);
            return self.or(low, high);
        }
        let (mut rest, mut offset, mut joined) = (&parts[..defined], 0, self.constant(ty, 0));
        while !rest.is_empty() {
            let (run, count) = self.leading_run(rest);
            let bits: u32 = rest[..count].iter().map(|&part| self.bits(part)).sum();
            let piece = if count == 1 {
                self.cast(rest[0], Type::scalar(bits))
            } else {
                self.slice_span(run, Type::scalar(bits))
            };
            rest = &rest[count..];
            let must_be_clean = offset + bits < ty.bits() && (clears_rest || !rest.is_empty());
            let placed = if self.is_undefined(piece) {
                self.constant(ty, 0)
            } else if offset > 0 && run.offset % ty.bits() == offset && run.length == bits && !self.is_symbolic(run.of)
            {
                // The bits are already where they belong in their word.
                let word = self.slice(run.of, run.offset - offset, ty);
                let kept = if must_be_clean { low_ones(bits) } else { crate::mir::Int::NEG_ONE };
                self.and(word, kept << offset as usize)
            } else {
                let wide = self.resize(if must_be_clean { G_ZEXT } else { G_ANYEXT }, piece, ty);
                self.shl(wide, offset)
            };
            let placed = if self.constant_of(placed).is_some() { placed } else { self.realize(placed) };
            joined = self.or(joined, placed);
            offset += bits;
        }
        joined
    }
}

/// The instruction that gives the low bits of `from` as a `to`, if one does.
pub(super) fn conversion(from: Type, to: Type) -> Option<Opcode> {
    let is_integer_for =
        |integer: Type, pointers: Type| pointers.address_space().is_some() && pointers.to_integer() == integer;
    match () {
        _ if from.is_scalar() && to.is_scalar() => Some(if to.bits() < from.bits() { G_TRUNC } else { G_ANYEXT }),
        _ if from.bits() != to.bits() => None,
        _ if from.is_pointer() && to.is_pointer() => Some(G_BITCAST),
        _ if from.is_pointer() => is_integer_for(to, from).then_some(G_PTRTOINT),
        _ if to.is_pointer() => is_integer_for(from, to).then_some(G_INTTOPTR),
        _ => Some(G_BITCAST),
    }
}
