//! Strategies for a slice: they get bits out of a register.

use super::route::{Move, Plan, Planner, Start, Want, can_unmerge};
use crate::legalize::pass::glue::view::Span;
use crate::mir::Opcode::*;
use crate::mir::Type;

/// Gets the bits by one instruction, from the earliest value that allows it, so that chains collapse.
pub(in crate::legalize::pass::glue) fn by_one_move(planner: &mut Planner, span: Span, ty: Type) -> Option<Plan> {
    let view = planner.view;
    let earlier = view.in_only_source(span).filter(|earlier| earlier.length > 0);
    if let Some(plan) = earlier.and_then(|earlier| by_one_move(planner, earlier, ty)) {
        return Some(plan);
    }
    let source = view.ty(span.of);
    if view.is_symbolic(span.of) && !planner.is_register_type(source) {
        return None;
    }
    let plan = Plan::new(Start::Value(span.of), source);
    if (span.offset, source) == (0, ty) {
        Some(plan)
    } else {
        Some(plan.then(one_move(planner, source, span.offset, ty)?, ty))
    }
}

/// The one instruction that gets a `ty` from an offset in a `source`.
fn one_move(planner: &mut Planner, source: Type, offset: u32, ty: Type) -> Option<Move> {
    let unmerge = |planner: &mut Planner| {
        let fits = offset.is_multiple_of(ty.bits()) && can_unmerge(source, ty);
        (fits && planner.can_make(G_UNMERGE_VALUES, &[ty, source])).then_some(Move::Unmerge(offset, ty))
    };
    let convert =
        |planner: &mut Planner| Some(Move::Convert((offset == 0).then(|| planner.legal_conversion(source, ty))??, ty));
    // A pointer cannot come out of an unmerge, but it can out of `G_EXTRACT`.
    let extract = |planner: &mut Planner| {
        let fits =
            ty.is_pointer() && source.is_pointer() && ty.bits() < source.bits() && offset + ty.bits() <= source.bits();
        (fits && planner.is_legal_extract(source, offset, ty)).then_some(Move::Extract(offset, ty))
    };
    // One unmerge serves all the words of a value, so it beats a truncation that serves only the first.
    if ty.bits() >= planner.view.word().bits() || !source.is_scalar() {
        unmerge(planner).or_else(|| convert(planner)).or_else(|| extract(planner))
    } else {
        convert(planner).or_else(|| unmerge(planner))
    }
}

/// Gets a vector by casting all of the source to its lanes, so that one unmerge serves every such part.
pub(super) fn from_cast(planner: &mut Planner, Want { ty, def, opcode, .. }: Want) -> Option<Plan> {
    let span = (opcode == SLICE).then(|| planner.view.span_of(def))?;
    let source = planner.view.ty(span.of);
    let cast = ty.with_lanes(source.bits() / ty.element_bits());
    if !span.offset.is_multiple_of(ty.bits())
        || !can_unmerge(cast, ty)
        || !planner.is_legal(G_UNMERGE_VALUES, &[ty, cast])
    {
        return None;
    }
    Some(Plan::new(Start::Value(span.of), source).converted(planner, cast)?.then(Move::Unmerge(span.offset, ty), ty))
}

/// Gets half a lane as a lane of its own, which may well be a float that is best left among the vector registers.
pub(super) fn lane_from_cast(planner: &mut Planner, want: Want) -> Option<Plan> {
    let source =
        (want.opcode == SLICE && want.ty.bits() >= 32).then(|| planner.view.ty(planner.view.span_of(want.def).of))?;
    (source.element_bits() > want.ty.bits() && planner.computes_in(source)).then(|| from_cast(planner, want))?
}

/// Gets a scalar of at most a word: takes the source apart down to the word that holds it, and shifts that.
pub(super) fn by_shifts(planner: &mut Planner, Want { ty, def, opcode, .. }: Want) -> Option<Plan> {
    let span = (opcode == SLICE).then(|| planner.view.span_of(def))?;
    let (plan, start) = down_to_a_scalar(planner, span)?;
    let (offset, part, word) = (span.offset - start, plan.ty, planner.view.word());
    if offset + span.length > part.bits() {
        let rest = Span { offset: start + part.bits(), length: offset + span.length - part.bits(), ..span };
        return plan.then(Move::Straddle(offset, rest), word).converted(planner, ty);
    } else if (offset, part) == (0, ty) {
        return Some(plan);
    } else if one_move(planner, part, offset, ty).is_some() {
        return Some(plan.then(Move::Part { offset, length: span.length, ty }, ty));
    }
    let working = planner.view.working_type(part.max(ty));
    if part != working {
        one_move(planner, part, 0, working)?;
    }
    let widened = plan.then(Move::Part { offset: 0, length: part.bits(), ty: working }, working);
    widened.then(Move::ShiftDown(offset), working).converted(planner, ty)
}

/// The way to a scalar of at most a word that holds the first bit of a span, and the offset at which that starts. It is
/// a smaller lane only if that holds all of the span.
fn down_to_a_scalar(planner: &mut Planner, span: Span) -> Option<(Plan, u32)> {
    let word = planner.view.word();
    let (mut plan, mut start) = (Plan::new(Start::Value(span.of), planner.view.ty(span.of)), 0);
    // Each turn splits the value, or changes its type. Only a few types are in reach, and none is taken twice.
    let mut passed = Vec::new();
    while !plan.ty.is_scalar() || plan.ty.bits() > word.bits() {
        let (ty, bit) = (plan.ty, span.offset - start);
        if passed.contains(&ty) {
            return None;
        }
        passed.push(ty);
        let lane = ty.element().to_integer();
        let halves =
            if ty.is_vector() { ty.with_lanes(ty.lanes().div_ceil(2)) } else { Type::scalar(ty.bits().div_ceil(2)) };
        let splits = |&part: &Type| {
            let is_enough = part.bits() >= word.bits() || bit % part.bits() + span.length <= part.bits();
            is_enough && can_unmerge(ty, part) && planner.can_make(G_UNMERGE_VALUES, &[part, ty])
        };
        let smaller = [if lane.bits() < word.bits() { lane } else { word }, word, ty.element(), halves];
        plan = match smaller.into_iter().find(splits) {
            Some(part) => {
                let offset = bit - bit % part.bits();
                start += offset;
                plan.then(Move::Part { offset, length: part.bits(), ty: part }, part)
            }
            None => match closer_to_words(planner, plan.clone()) {
                Some(closer) => closer,
                // In big-endian memory no cast keeps the lanes in place, so they are taken one by one.
                None if ty.is_vector() && planner.can_make(G_UNMERGE_VALUES, &[ty.element(), ty]) => {
                    let offset = bit - bit % lane.bits();
                    start += offset;
                    plan.then(Move::Part { offset, length: lane.bits(), ty: ty.element() }, ty.element())
                }
                None => return None,
            },
        };
    }
    Some((plan, start))
}

/// The same bits, and maybe undefined ones after them, in a type that is more easily split into words.
fn closer_to_words(planner: &mut Planner, plan: Plan) -> Option<Plan> {
    let (ty, word) = (plan.ty, planner.view.word());
    let padded_bits = ty.bits().next_multiple_of(word.bits());
    let words = Type::vector(padded_bits / word.bits(), word);
    let candidates = match ty.is_scalar() {
        true => [Type::scalar(padded_bits), Type::scalar(ty.bits().next_power_of_two()), words],
        false if ty.bits() > word.bits() => [words, ty.to_scalar(), ty.to_integer()],
        false => [ty.to_scalar(), words, ty.to_integer()],
    };
    let is_step = |&other: &Type| other != ty && planner.legal_conversion(ty, other).is_some();
    if let Some(other) = candidates.into_iter().find(is_step) {
        return plan.converted(planner, other);
    }
    let padded = ty.part(0, padded_bits);
    (padded_bits != ty.bits() && planner.is_legal(G_INSERT, &[padded, ty]))
        .then(|| plan.then(Move::Pad(padded), padded))
}
