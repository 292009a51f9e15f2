//! Makes symbolic values. Each function first looks through the glue behind its operands, which is how glue cancels.
//! The emitter's methods of the same names say what each gives.

use smallvec::SmallVec;

use super::emit::Emit;
use super::plan::{self, Stepwise};
use super::view::{Parts, Span, View, is_glue};
use crate::legalize::op::Op;
use crate::mir::Opcode::{self, *};
use crate::mir::{Inst, Int, Operand, Traits, Type, VReg, wrap_unsigned};

// Constants

pub(in crate::legalize::pass) fn constant<E: Emit>(emitter: &mut E, ty: Type, value: impl Into<Int>) -> VReg {
    let bits = emitter.parts().0.function_mut().add_constant(&value.into(), ty.element_bits());
    let lane = shared(emitter, &Op::new(G_CONSTANT, &[ty.element()], [bits]));
    splat(emitter, ty, lane)
}

pub(in crate::legalize::pass) fn undefined<E: Emit>(emitter: &mut E, ty: Type) -> VReg {
    let op = Op::new::<VReg>(G_IMPLICIT_DEF, &[ty], []);
    if ty.is_scalable() { emitter.commit(&op)[0] } else { shared(emitter, &op) }
}

pub(in crate::legalize::pass) fn splat<E: Emit>(emitter: &mut E, ty: Type, lane: VReg) -> VReg {
    match ty.lanes() {
        _ if ty.is_scalable() => emitter.make(Op::new(G_SPLAT_VECTOR, &[ty], [lane])),
        1 => lane,
        lanes => pack(emitter, ty, &Parts::from_elem(lane, lanes as usize)),
    }
}

/// A symbolic value without register operands, of which a block needs only one.
pub(super) fn shared<E: Emit>(emitter: &mut E, op: &Op) -> VReg {
    let (draft, glue) = emitter.parts();
    let inst = draft.find_or_create(op, &op.operands).unwrap_or_else(|new| {
        glue.record(draft, new);
        new
    });
    draft.result_of(inst)
}

/// An instruction on a value and a constant of its type.
pub(super) fn with_number<E: Emit>(emitter: &mut E, opcode: Opcode, value: VReg, number: impl Into<Int>) -> VReg {
    let ty = emitter.ty(value);
    let number = constant(emitter, ty, number);
    emitter.make(Op::new(opcode, &[ty], [value, number]))
}

/// The `ty` whose bits are the low ones of `bits`.
fn constant_with_bits<E: Emit>(emitter: &mut E, bits: &Int, ty: Type) -> VReg {
    if !ty.is_vector() {
        return constant(emitter, ty, bits.clone());
    }
    let one_lane = |index| constant(emitter, ty.element(), bits >> (index * ty.element_bits()) as usize);
    let lanes: Parts = (0..ty.lanes()).map(one_lane).collect();
    pack(emitter, ty, &lanes)
}

/// Makes another form of a constant: here, or where the original is if the table asks for that.
fn beside<E: Emit>(emitter: &mut E, original: VReg, make: impl FnOnce(&mut E) -> VReg) -> VReg {
    let def = emitter.view().function().def(original).filter(|_| emitter.planner().keeps_constants_in_place());
    let Some(def) = def else { return make(emitter) };
    let (draft, _) = emitter.parts();
    let outer = draft.set_origin(draft.origin_of(def));
    let made = make(emitter);
    emitter.parts().0.set_origin(outer);
    made
}

// Slices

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

pub(in crate::legalize::pass) fn slice<E: Emit>(emitter: &mut E, value: VReg, offset: u32, ty: Type) -> VReg {
    whole_part(emitter.view(), value, offset, ty)
        .unwrap_or_else(|| slice_span(emitter, Span { of: value, offset, length: ty.bits() }, ty))
}

/// The most common slice by far: exactly one of the equal parts that a value was put together from.
#[inline]
fn whole_part(view: View, value: VReg, offset: u32, ty: Type) -> Option<VReg> {
    let parts = view.function().uses(view.joining(value, ty)?);
    parts.get(offset.is_multiple_of(ty.bits()).then(|| offset / ty.bits())? as usize)?.reg()
}

pub(in crate::legalize::pass) fn cast<E: Emit>(emitter: &mut E, value: VReg, ty: Type) -> VReg {
    slice(emitter, value, 0, ty)
}

pub(in crate::legalize::pass) fn split<E: Emit>(emitter: &mut E, value: VReg, part: Type) -> Vec<VReg> {
    let bits = emitter.bits(value);
    (0..bits).step_by(part.bits() as usize).map(|offset| slice(emitter, value, offset, part)).collect()
}

pub(in crate::legalize::pass) fn lane<E: Emit>(emitter: &mut E, vector: VReg, index: u32) -> VReg {
    let element = emitter.ty(vector).element();
    slice(emitter, vector, index * element.bits(), element)
}

/// The bits of `span` in the low end of a `ty`.
pub(super) fn slice_span<E: Emit>(emitter: &mut E, mut span: Span, ty: Type) -> VReg {
    // The nearest register that holds the bits. Slicing from there finds the most to reuse later on.
    let mut holder = None;
    loop {
        let source = emitter.ty(span.of);
        span.length = span.length.min(source.bits().saturating_sub(span.offset));
        if span.length == 0 {
            return undefined(emitter, ty);
        } else if span.offset == 0 && source == ty {
            return span.of;
        }
        match trace(emitter, span, ty) {
            Traced::Through(next) => {
                if holder.is_none()
                    && !emitter.view().is_symbolic(span.of)
                    && emitter.planner().is_register_type(source)
                {
                    holder = Some(span);
                }
                span = next;
            }
            Traced::Into(next) => (holder, span) = (None, next),
            Traced::Found(value) => return value,
            Traced::End => {
                let Span { of, offset, .. } = holder.unwrap_or(span);
                let operands = [of.into(), Operand::Imm(offset.into()), Operand::Imm(span.length.into())];
                return symbolic(emitter, SLICE, ty, &operands);
            }
        }
    }
}

fn trace<E: Emit>(emitter: &mut E, span: Span, ty: Type) -> Traced {
    let Some((def, opcode)) = emitter.view().glue(span.of).filter(|&(_, opcode)| is_glue(opcode)) else {
        return Traced::End;
    };
    if let Some(next) = emitter.view().in_operand(def, span) {
        return Traced::Through(next);
    }
    let source = emitter.ty(span.of);
    match opcode {
        G_IMPLICIT_DEF => Traced::Found(undefined(emitter, ty)),
        G_CONSTANT => match emitter.function().constant(emitter.function().uses(def)[0]) {
            Some(value) => Traced::Found(beside(emitter, span.of, |emitter| {
                constant_with_bits(emitter, &(value >> span.offset as usize), ty)
            })),
            None => Traced::End,
        },
        PACK | G_MERGE_VALUES | G_BUILD_VECTOR | G_CONCAT_VECTORS => trace_parts(emitter, def, span, ty),
        G_TRUNC | G_ANYEXT | G_ZEXT | G_SEXT | G_BUILD_VECTOR_TRUNC if source.is_vector() => {
            trace_lanes(emitter, def, opcode, span, ty)
        }
        G_ZEXT | G_SEXT => trace_extension(emitter, def, opcode, span, ty),
        _ => Traced::End,
    }
}

fn trace_parts<E: Emit>(emitter: &mut E, def: Inst, span: Span, ty: Type) -> Traced {
    let end = span.offset + span.length;
    let (mut position, mut start) = emitter.view().part_at(def, span.offset);
    let first = emitter.operand(def, position);
    if end <= start + emitter.bits(first) {
        return Traced::Into(Span { of: first, offset: span.offset - start, length: span.length });
    } else if plan::is_best_whole(&mut emitter.planner(), def, span, ty) {
        return Traced::End;
    }
    let mut pieces = Parts::new();
    while start < end {
        let part = emitter.operand(def, position);
        let (from, to) = (span.offset.max(start) - start, end.min(start + emitter.bits(part)) - start);
        pieces.push(slice(emitter, part, from, emitter.ty(part).part(from, to - from)));
        (position, start) = (position + 1, start + emitter.bits(part));
    }
    Traced::Found(pack(emitter, ty, &pieces))
}

fn trace_extension<E: Emit>(emitter: &mut E, def: Inst, opcode: Opcode, span: Span, ty: Type) -> Traced {
    let source = emitter.operand(def, 0);
    let source_bits = emitter.bits(source);
    if span.offset + span.length <= source_bits {
        return Traced::Into(Span { of: source, ..span });
    }
    let rest = source_bits.saturating_sub(span.offset);
    if !ty.is_scalar() && span.offset == 0 && span.length == emitter.bits(span.of) {
        return Traced::End;
    }
    let scalar = if ty.is_scalar() { ty } else { Type::scalar(span.length) };
    let extended = match (rest, opcode) {
        (0, G_ZEXT) => constant(emitter, scalar, 0),
        (0, _) => sign_fill(emitter, source, scalar),
        _ => {
            let top = slice(emitter, source, span.offset, Type::scalar(rest));
            resize(emitter, opcode, top, scalar)
        }
    };
    Traced::Found(cast(emitter, extended, ty))
}

/// A `ty` with the sign of `value` in every bit.
fn sign_fill<E: Emit>(emitter: &mut E, value: VReg, ty: Type) -> VReg {
    let word = emitter.view().word();
    if emitter.ty(value) == ty && emitter.planner().is_legal(G_ASHR, &[ty, word]) {
        return with_number(emitter, G_ASHR, value, ty.bits() - 1);
    }
    let top_offset = (emitter.bits(value) - 1) / word.bits() * word.bits();
    let top = slice(emitter, value, top_offset, Type::scalar(emitter.bits(value) - top_offset));
    let top = resize(emitter, G_SEXT, top, word);
    let sign = with_number(emitter, G_ASHR, top, word.bits() - 1);
    pack(emitter, ty, &Parts::from_elem(sign, ty.bits().div_ceil(word.bits()) as usize))
}

/// Traces through an instruction that changes the width of each lane.
fn trace_lanes<E: Emit>(emitter: &mut E, def: Inst, opcode: Opcode, span: Span, ty: Type) -> Traced {
    let vector = emitter.ty(span.of);
    let lane_bits = vector.element_bits();
    let (first, last) = (span.offset / lane_bits, (span.offset + span.length - 1) / lane_bits);
    let is_in_register = !emitter.view().is_symbolic(span.of) && emitter.planner().is_register_type(vector);
    if is_in_register && (first != last || matches!(opcode, G_ZEXT | G_SEXT))
        || plan::is_best_whole(&mut emitter.planner(), def, span, ty)
        || is_cast_of_extension(emitter, def, span, ty)
    {
        return Traced::End;
    }
    let lanes = |emitter: &mut E, first: u32, count: u32| {
        if opcode == G_BUILD_VECTOR_TRUNC {
            return resize(emitter, G_ANYEXT, emitter.operand(def, first as usize), vector.element());
        }
        let source = emitter.operand(def, 0);
        let source_type = emitter.ty(source);
        let part = slice(emitter, source, first * source_type.element_bits(), source_type.with_lanes(count));
        resize(emitter, opcode, part, vector.with_lanes(count))
    };
    let count = last - first + 1;
    if opcode == G_TRUNC
        && count == vector.lanes()
        && emitter.view().is_symbolic(span.of)
        && let (source, mut planner) = (emitter.operand(def, 0), emitter.planner())
        && !planner.is_legal(G_TRUNC, &[vector, planner.view.ty(source)])
        && let Some(step) = Stepwise::find(&mut planner, opcode, source, vector)
    {
        let converted = convert_in_steps(emitter, step);
        return Traced::Into(Span { of: converted, ..span });
    }
    if let Some((start, step)) = step_around(emitter, def, first, count) {
        let extended = convert_in_steps(emitter, step);
        return Traced::Into(Span { of: extended, offset: span.offset - start * lane_bits, length: span.length });
    }
    let covering = if count == 1 || count < vector.lanes() && opcode != G_BUILD_VECTOR_TRUNC {
        lanes(emitter, first, count)
    } else {
        let parts: Parts = (first..=last).map(|index| lanes(emitter, index, 1)).collect();
        pack(emitter, vector.with_lanes(count), &parts)
    };
    Traced::Into(Span { of: covering, offset: span.offset - first * lane_bits, length: span.length })
}

/// Whether all of an extension is wanted in other lanes, and vector registers can do both steps.
fn is_cast_of_extension<E: Emit>(emitter: &mut E, def: Inst, span: Span, ty: Type) -> bool {
    let (source, mut planner) = (emitter.view().operand(def, 0), emitter.planner());
    let (view, vector) = (planner.view, planner.view.ty(span.of));
    matches!(view.function()[def].opcode, G_ZEXT | G_SEXT)
        && (span.offset, span.length, ty.bits()) == (0, vector.bits(), vector.bits())
        && view.made_by(source) != Some(PACK)
        && planner.computes_in(vector)
        && planner.is_legal(G_BITCAST, &[ty, vector])
}

/// Where `count` lanes of an extension's source are too few for a register, the legal step that starts to extend the
/// register around them, and that register's first lane.
fn step_around<E: Emit>(emitter: &mut E, def: Inst, first: u32, count: u32) -> Option<(u32, Stepwise)> {
    let (opcode, source) = (emitter.view().function()[def].opcode, emitter.view().operand(def, 0));
    let (narrow, wide) = (emitter.view().ty(source), emitter.view().ty(emitter.view().draft.result_of(def)));
    if !matches!(opcode, G_ANYEXT | G_ZEXT | G_SEXT) || count < 2 || !first.is_multiple_of(count) {
        return None;
    }
    let doubled = narrow.with_element(Type::scalar(2 * narrow.element_bits()));
    let groups =
        [1, 2, 4].map(|factor| factor * count).into_iter().filter(|&lanes| narrow.lanes().is_multiple_of(lanes));
    let mut legal = groups
        .filter(|&lanes| emitter.planner().is_legal(opcode, &[doubled.with_lanes(lanes), narrow.with_lanes(lanes)]));
    let lanes = legal.next().filter(|&lanes| lanes > count)?;
    let start = first - first % lanes;
    let group = slice(emitter, source, start * narrow.element_bits(), narrow.with_lanes(lanes));
    Some((start, Stepwise::find(&mut emitter.planner(), opcode, group, wide.with_lanes(lanes))?))
}

// Packs

pub(in crate::legalize::pass) fn pack<E: Emit>(emitter: &mut E, ty: Type, parts: &[VReg]) -> VReg {
    // By far the most common: computed values of one type that fill the whole.
    let is_plain = |&part: &VReg| {
        emitter.ty(part) == emitter.ty(parts[0])
            && emitter.function().def(part).is_none_or(|def| !is_glue(emitter.function()[def].opcode))
    };
    if parts.len() > 1
        && parts.iter().all(is_plain)
        && parts.len() as u64 * u64::from(emitter.bits(parts[0])) == u64::from(ty.bits())
    {
        return symbolic_pack(emitter, ty, parts);
    }
    let mut flat = Parts::new();
    let mut missing = flatten_parts(emitter, ty, parts, &mut flat);
    while let Some(&last) = flat.last().filter(|&&last| emitter.view().is_undefined(last)) {
        missing += emitter.bits(last);
        flat.pop();
    }
    if let Some(value) = fold_parts(emitter, ty, &flat) {
        return value;
    }

    // A splat is made by one instruction, and a padded one lane by lane.
    let is_splat = flat.len() > 1 && flat.iter().all(|&part| part == flat[0]) && emitter.ty(flat[0]) == ty.element();
    if missing > 0 && is_splat && emitter.view().constant_of(flat[0]).is_some() && emitter.planner().computes_in(ty) {
        flat.resize(ty.lanes() as usize, flat[0]);
    } else if missing > 0 {
        let like = emitter.ty(flat[0]);
        let filler = if missing.is_multiple_of(like.bits()) { like } else { ty.part(ty.bits() - missing, missing) };
        let padding = undefined(emitter, filler);
        flat.extend(std::iter::repeat_n(padding, (missing / filler.bits()) as usize));
    }
    symbolic_pack(emitter, ty, &flat)
}

fn symbolic_pack<E: Emit>(emitter: &mut E, ty: Type, parts: &[VReg]) -> VReg {
    let mut operands = SmallVec::<[Operand; 16]>::new();
    parts.iter().for_each(|&part| operands.push(part.into()));
    symbolic(emitter, PACK, ty, &operands)
}

pub(in crate::legalize::pass) fn insert<E: Emit>(emitter: &mut E, whole: VReg, part: VReg, offset: u32) -> VReg {
    let (ty, end) = (emitter.ty(whole), offset + emitter.bits(part));
    let mut around = |from: u32, to: u32| (from < to).then(|| slice(emitter, whole, from, ty.part(from, to - from)));
    let parts: Parts = [around(0, offset), Some(part), around(end, ty.bits())].into_iter().flatten().collect();
    pack(emitter, ty, &parts)
}

/// Collects the parts as far as they fit in `ty`, with symbolic packs opened. Gives the bits left over.
fn flatten_parts<E: Emit>(emitter: &mut E, ty: Type, parts: &[VReg], flat: &mut Parts) -> u32 {
    let mut room = ty.bits();
    for &(mut part) in parts {
        if room == 0 {
            break;
        } else if emitter.bits(part) > room {
            part = slice(emitter, part, 0, emitter.ty(part).part(0, room));
        }
        room -= emitter.bits(part);
        match emitter.view().glue(part) {
            // A lane stays whole, since it is needed as one.
            Some((def, PACK)) if !(ty.is_vector() && emitter.ty(part) == ty.element()) => {
                flat.extend(emitter.view().parts_of(def))
            }
            _ => flat.push(part),
        }
    }
    room
}

/// The value, if the parts are constants or all one run of some value's bits.
fn fold_parts<E: Emit>(emitter: &mut E, ty: Type, parts: &[VReg]) -> Option<VReg> {
    match *parts {
        [] => return Some(undefined(emitter, ty)),
        [only]
            if !ty.is_vector()
                || emitter.view().glue(only).is_none_or(|(_, opcode)| opcode != G_CONSTANT && opcode != PACK) =>
        {
            return Some(cast(emitter, only, ty));
        }
        _ => {}
    }
    if let (false, Some(value)) = (ty.is_vector(), joined_constant(emitter.view(), parts)) {
        return Some(constant(emitter, ty, value));
    }
    let (run, count) = emitter.view().leading_run(parts);
    (count == parts.len() && count > 1).then(|| slice_span(emitter, run, ty))
}

fn joined_constant(view: View, parts: &[VReg]) -> Option<Int> {
    let is_constant = |&part: &VReg| matches!(view.glue(part), Some((_, G_CONSTANT | G_IMPLICIT_DEF)));
    let join = |high: Int, &part: &VReg| {
        high << view.bits(part) as usize | wrap_unsigned(&view.constant_of(part).unwrap_or_default(), view.bits(part))
    };
    parts.iter().all(is_constant).then(|| parts.iter().rev().fold(Int::ZERO, join))
}

// Extensions and truncations

pub(in crate::legalize::pass) fn resize<E: Emit>(emitter: &mut E, extension: Opcode, value: VReg, ty: Type) -> VReg {
    let source = emitter.ty(value);
    if source == ty {
        return value;
    } else if (source.address_space().is_some() || ty.address_space().is_some()) && !ty.is_scalable() {
        let integer = cast(emitter, value, source.to_integer());
        let resized = resize(emitter, extension, integer, ty.to_integer());
        return cast(emitter, resized, ty);
    }
    let opcode = match extension {
        _ if ty.element_bits() < source.element_bits() => G_TRUNC,
        G_ZEXT | G_SEXT => extension,
        _ => G_ANYEXT,
    };
    if ty.is_scalable() {
        emitter.commit(&Op::new(opcode, &[ty], [value]))[0]
    } else if !ty.is_vector() && matches!(opcode, G_TRUNC | G_ANYEXT) {
        cast(emitter, value, ty)
    } else {
        fold_resize(emitter, opcode, value, ty).unwrap_or_else(|| symbolic(emitter, opcode, ty, &[value.into()]))
    }
}

fn fold_resize<E: Emit>(emitter: &mut E, opcode: Opcode, value: VReg, ty: Type) -> Option<VReg> {
    if let Some(number) = emitter.view().constant_of(value) {
        let bits = emitter.ty(value).element_bits();
        let number = if opcode == G_ZEXT { wrap_unsigned(&number, bits) } else { number };
        return Some(beside(emitter, value, |emitter| constant(emitter, ty, number)));
    }
    let (def, inner) = emitter.view().glue(value)?;
    let extension = match (opcode, inner) {
        (G_TRUNC | G_ANYEXT, G_IMPLICIT_DEF) => return Some(undefined(emitter, ty)),
        (_, G_IMPLICIT_DEF) => return Some(constant(emitter, ty, 0)),
        (_, PACK) if ty.is_vector() => {
            return as_one_truncation(emitter, def).map(|value| resize(emitter, opcode, value, ty));
        }
        (G_TRUNC | G_ANYEXT, G_TRUNC | G_ANYEXT) => G_ANYEXT,
        (G_SEXT | G_ZEXT, G_TRUNC) if ty.is_vector() && undoes_truncation(emitter.view(), opcode, def) => opcode,
        (G_TRUNC | G_ANYEXT | G_SEXT, G_ZEXT | G_SEXT) | (G_ZEXT, G_ZEXT) => inner,
        _ => return None,
    };
    Some(resize(emitter, extension, emitter.operand(def, 0), ty))
}

/// A concatenation of truncated vectors that no register holds, as one truncation of their concatenation.
fn as_one_truncation<E: Emit>(emitter: &mut E, def: Inst) -> Option<VReg> {
    let ty = emitter.ty(emitter.view().draft.result_of(def));
    let source = |&part: &VReg| match emitter.view().glue(part)? {
        (def, G_TRUNC)
            if emitter.view().is_symbolic(part)
                && emitter.ty(part).is_vector()
                && emitter.ty(part).element() == ty.element() =>
        {
            Some(emitter.operand(def, 0))
        }
        _ => None,
    };
    let sources: Parts = emitter.view().parts_of(def).iter().map(source).collect::<Option<_>>()?;
    let wide = ty.with_element(emitter.ty(sources[0]));
    if sources.iter().any(|&source| emitter.ty(source).element() != wide.element())
        || emitter.planner().is_register_type(ty)
    {
        return None;
    }
    let joined = pack(emitter, wide, &sources);
    Some(resize(emitter, G_ANYEXT, joined, ty))
}

/// Whether this extension would bring back the very bits that a truncation dropped.
fn undoes_truncation(view: View, extension: Opcode, truncation: Inst) -> bool {
    let (wide, narrow) = (view.operand(truncation, 0), view.draft.result_of(truncation));
    let dropped = view.ty(wide).element_bits() - view.ty(narrow).element_bits();
    if extension == G_SEXT {
        view.draft.facts().sign_bits(wide) > dropped
    } else {
        view.draft.facts().leading_zeros(wide) >= dropped
    }
}

/// Makes the one legal step, and gives the result of the whole conversion.
pub(super) fn convert_in_steps<E: Emit>(
    emitter: &mut E,
    Stepwise { opcode, source, ty, from, to, lanes }: Stepwise,
) -> VReg {
    let source = resize(emitter, opcode, source, from);
    let source = cast(emitter, source, from.with_lanes(lanes));
    let step = emitter.commit_legal(&Op::new(opcode, &[to.with_lanes(lanes)], [source]));
    let stepped = emitter.view().draft.result_of(step);
    // Or the step would be folded back into the conversion.
    emitter.parts().1.stop_tracing_at(stepped);
    let stepped = cast(emitter, stepped, to);
    resize(emitter, opcode, stepped, ty)
}

// New values

fn symbolic<E: Emit>(emitter: &mut E, opcode: Opcode, ty: Type, operands: &[Operand]) -> VReg {
    let (draft, glue) = emitter.parts();
    let inst = draft.create(&Op::new::<VReg>(opcode, &[ty], []), operands);
    glue.record(draft, inst);
    let value = draft.result_of(inst);
    if emitter.view().is_at_max_depth(inst) { flatten(emitter, value) } else { value }
}

/// The same value made of real words, behind which nothing is traced.
fn flatten<E: Emit>(emitter: &mut E, value: VReg) -> VReg {
    let (ty, word) = (emitter.ty(value), emitter.view().word());
    let mut words = Parts::new();
    for offset in (0..ty.bits()).step_by(word.bits() as usize) {
        let part = slice(emitter, value, offset, word);
        let real = emitter.real(part);
        if emitter.view().made_by(real).is_some_and(|opcode| opcode.is(Traits::ARTIFACT)) {
            emitter.parts().1.stop_tracing_at(real);
        }
        words.push(real);
    }
    pack(emitter, ty, &words)
}
