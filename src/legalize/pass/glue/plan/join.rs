//! Strategies that put a value together: from its own parts, from lanes, from words, or by way of another type.

use super::route::{Move, Plan, Planner, Start, Want, can_unmerge, conversion};
use crate::legalize::op::{Op, merge_opcode};
use crate::legalize::pass::glue::undefined::Undefined;
use crate::legalize::pass::glue::view::{Span, View};
use crate::mir::Opcode::{self, *};
use crate::mir::{Inst, Operand, Type, VReg};

/// The generic instruction that is closest to a symbolic one, and which of its results is meant.
pub(in crate::legalize::pass::glue) fn plainest_form(view: View, def: Inst) -> (Op, usize) {
    let mut op = Op::of(view.function(), def);
    let (ty, source) = (op.results[0], op.regs().next().map_or(Type::NONE, |reg| view.ty(reg)));
    op.flags = Default::default();
    match op.opcode {
        PACK if view.has_equal_parts(def) => op.opcode = merge_opcode(ty, source).unwrap_or(PACK),
        SLICE => {
            let Span { of, offset, .. } = view.span_of(def);
            if let Some(opcode) = conversion(source, ty).filter(|_| offset == 0 && !view.reorders(source, ty)) {
                return (Op::new(opcode, &[ty], [of]), 0);
            } else if can_unmerge(source, ty) && offset.is_multiple_of(ty.bits()) {
                let results = vec![ty; (source.bits() / ty.bits()) as usize];
                return (Op::new(G_UNMERGE_VALUES, &results, [of]), (offset / ty.bits()) as usize);
            }
        }
        _ => {}
    }
    (op, 0)
}

/// The opcode of the legal instruction that makes a symbolic pack or extension from operands that registers can hold.
pub(super) fn as_one_instruction(planner: &mut Planner, def: Inst) -> Option<Opcode> {
    let (view, operands) = (planner.view, planner.view.function().uses(def));
    let (ty, part) = (view.ty(view.draft.result_of(def)), view.ty(operands.first()?.reg()?));
    let opcode = match view.function()[def].opcode {
        SLICE => return None,
        PACK => merge_opcode(ty, part).filter(|_| view.has_equal_parts(def))?,
        own => own,
    };
    let is_at_hand =
        !operands.iter().filter_map(Operand::reg).any(|reg| view.is_symbolic(reg)) || planner.is_register_type(part);
    (is_at_hand && planner.is_legal(opcode, &[ty, part])).then_some(opcode)
}

/// Whether all of a value is wanted, and it is or can be in a register: then a cast beats taking it apart.
pub(in crate::legalize::pass::glue) fn is_best_whole(planner: &mut Planner, def: Inst, span: Span, ty: Type) -> bool {
    let (view, source) = (planner.view, planner.view.ty(span.of));
    if span.offset > 0 || span.length < source.bits() || !planner.is_register_type(source) {
        return false;
    }
    if !view.is_symbolic(span.of) {
        return true;
    }
    // Lanes of a word or more are as easily put together in the other type.
    let is_packed = source.is_vector() && source.element_bits() < view.word().bits();
    is_packed
        && source.bits() == ty.bits()
        && planner.is_legal(G_BITCAST, &[ty, source])
        && as_one_instruction(planner, def).is_some()
}

fn is_whole_number_of(ty: Type, part: Type) -> bool {
    ty.bits() > part.bits() && ty.bits().is_multiple_of(part.bits())
}

/// The value's bits as a `ty`, joined from parts by one instruction, if that is legal.
fn joined(planner: &mut Planner, opcode: Opcode, ty: Type, part: Type) -> Option<Plan> {
    (is_whole_number_of(ty, part) && planner.is_legal(opcode, &[ty, part]))
        .then(|| Plan::new(Start::Joined { opcode, ty, part }, ty))
}

/// Saves going through words where the value is made of equal parts that are larger.
pub(super) fn from_large_parts(planner: &mut Planner, Want { ty, def, opcode, .. }: Want) -> Option<Plan> {
    let (view, word_bits) = (planner.view, planner.view.word().bits());
    let parts = view.parts_of(def);
    let part = view.ty(*parts.first()?);
    // Symbolic lanes of a word or more are as easily put into the whole at once.
    let is_at_hand = |each: VReg| !view.is_symbolic(each) || !part.is_vector() || part.element_bits() < word_bits;
    let is_whole = |&each: &VReg| {
        view.ty(each) == part && is_at_hand(each) || view.is_undefined(each) || view.constant_of(each).is_some()
    };
    let is_whole = parts.iter().all(is_whole) && (opcode != SLICE || view.span_of(def).offset == 0);
    let is_large = part.bits() > word_bits || part.is_vector();
    if !is_whole || !is_large || !planner.is_register_type(part) {
        return None;
    }
    let (opcode, whole) = match part.is_vector() {
        true => (G_CONCAT_VECTORS, part.with_lanes((ty.bits() / part.element_bits()).max(1))),
        false if ty.is_vector() => (G_BUILD_VECTOR, Type::vector((ty.bits() / part.bits()).max(1), part)),
        false if part.is_scalar() => (G_MERGE_VALUES, ty),
        false => return None,
    };
    joined(planner, opcode, whole, part)?.converted(planner, ty)
}

// Scalars of at most a word

pub(super) fn small_from_lanes(planner: &mut Planner, want: Want) -> Option<Plan> {
    let view = planner.view;
    let parts = (want.opcode == PACK).then(|| view.parts_of(want.def))?;
    let vector = Type::vector(parts.len() as u32, view.ty(parts[0]));
    let is_lane =
        |&part: &VReg| view.ty(part) == vector.element() && !matches!(view.made_by(part), Some(SLICE | PACK | G_TRUNC));
    parts
        .iter()
        .all(is_lane)
        .then(|| joined(planner, G_BUILD_VECTOR, vector, vector.element()))??
        .converted(planner, want.ty)
}

pub(super) fn small_by_shifts(planner: &mut Planner, want: Want) -> Option<Plan> {
    let working = planner.view.working_type(want.ty);
    (want.opcode == PACK).then(|| Plan::new(Start::Shifted(working), working))?.converted(planner, want.ty)
}

/// For a vector's bits where no `G_BITCAST` leaves them in place.
pub(super) fn small_from_halves(planner: &mut Planner, want: Want) -> Option<Plan> {
    let source = (want.opcode == SLICE).then(|| planner.view.ty(planner.view.span_of(want.def).of))?;
    let half = Type::scalar(want.ty.bits().div_ceil(2));
    planner.view.reorders(source, want.ty).then(|| joined(planner, G_MERGE_VALUES, want.ty, half))?
}

// Wide scalars and pointers

/// For a scalar that is no whole number of words, if the table has an expansion that joins it.
pub(super) fn from_half_words(planner: &mut Planner, Want { ty, .. }: Want) -> Option<Plan> {
    let part = Type::scalar(planner.view.word().bits().div_ceil(2));
    (ty.is_scalar() && is_whole_number_of(ty, part) && planner.can_make(G_MERGE_VALUES, &[ty, part]))
        .then(|| Plan::new(Start::Joined { opcode: G_MERGE_VALUES, ty, part }, ty))
}

/// The value's bits as a `ty` that is no vector.
pub(super) fn from_words(planner: &mut Planner, want: Want, ty: Type) -> Option<Plan> {
    let word = planner.view.word();
    if ty.bits() <= word.bits() {
        return None;
    } else if ty.is_scalar()
        && defined_bits(planner.view, want) <= word.bits()
        && planner.is_legal(G_ANYEXT, &[ty, word])
    {
        return Some(Plan::new(Start::Bits(word), word).then(Move::Convert(G_ANYEXT, ty), ty));
    }
    let types = [ty, word];
    let merges = if ty.is_scalar() {
        planner.can_make(G_MERGE_VALUES, &types)
    } else {
        planner.is_legal(G_MERGE_VALUES, &types)
    };
    if merges && is_whole_number_of(ty, word) {
        return Some(Plan::new(Start::Joined { opcode: G_MERGE_VALUES, ty, part: word }, ty));
    }
    ty.is_scalar().then(|| from_vector_of_words(planner, ty))?
}

/// How many of the value's bits there are up to the last that is defined.
fn defined_bits(view: View, want: Want) -> u32 {
    let last = Undefined::of(view, want.value).runs.pop();
    last.filter(|run| run.end == want.ty.bits()).map_or(want.ty.bits(), |run| run.start)
}

pub(super) fn from_wider_scalar(planner: &mut Planner, want: Want) -> Option<Plan> {
    let (ty, word) = (want.ty, planner.view.word());
    let padded = [ty.bits().next_multiple_of(word.bits()), ty.bits().next_power_of_two()].map(Type::scalar);
    padded.into_iter().filter(|&wide| ty.is_scalar() && wide != ty).find_map(|wide| {
        let plan = planner.can_make(G_TRUNC, &[ty, wide]).then(|| from_words(planner, want, wide))??;
        Some(plan.then(Move::Convert(G_TRUNC, ty), ty))
    })
}

pub(super) fn pointer_from_scalar(planner: &mut Planner, want: Want) -> Option<Plan> {
    want.ty.is_pointer().then(|| from_scalar(planner, want, want.ty))?
}

/// The value's bits as a `ty`, made as a scalar and then cast.
pub(super) fn from_scalar(planner: &mut Planner, want: Want, ty: Type) -> Option<Plan> {
    let (view, scalar) = (planner.view, ty.to_scalar());
    planner.legal_conversion(scalar, ty)?;
    let plan = if scalar.bits() <= view.word().bits() {
        let defined = defined_bits(view, want).next_multiple_of(want.ty.element_bits());
        let kept = if planner.clears_undefined_lanes() && defined > 0 { defined } else { want.ty.bits() };
        Plan::new(Start::Cleared(scalar, kept.min(scalar.bits())), scalar)
    } else if is_at_hand_as(view, want, scalar) {
        Plan::new(Start::Bits(scalar), scalar)
    } else {
        // Left to a plan of its own, the scalar might be made by way of this very type.
        from_words(planner, want, scalar)?
    };
    plan.converted(planner, ty)
}

/// Whether the value's bits, as this scalar, are a constant or in a register already.
fn is_at_hand_as(view: View, want: Want, scalar: Type) -> bool {
    let is_constant = |&part: &VReg| matches!(view.made_by(part), Some(G_CONSTANT | G_IMPLICIT_DEF));
    want.opcode == G_CONSTANT
        || want.opcode == PACK && view.parts_of(want.def).iter().all(is_constant)
        || view
            .sources(want.value)
            .any(|span| span.offset == 0 && view.ty(span.of) == scalar && !view.is_symbolic(span.of))
}

// Vectors

/// Whether the lanes are at hand, rather than packed in words or split.
pub(super) fn has_whole_lanes(planner: &Planner, Want { ty, def, .. }: Want) -> bool {
    let view = planner.view;
    ty.element() == view.word() || view.parts_of(def).iter().all(|&part| view.ty(part).element() == ty.element())
}

/// The value's bits as the vector `ty`: from single lanes, from those of each word, or from halves.
pub(super) fn from_lanes(planner: &mut Planner, ty: Type) -> Option<Plan> {
    let groups = [(planner.view.word().bits() / ty.element_bits()).max(1), ty.lanes().div_ceil(2)];
    joined(planner, G_BUILD_VECTOR, ty, ty.element()).or_else(|| {
        let mut parts = groups.into_iter().map(|lanes| ty.with_lanes(lanes)).filter(|part| part.is_vector());
        parts.find_map(|part| joined(planner, G_CONCAT_VECTORS, ty, part))
    })
}

/// The value's bits as a `ty`, cast from a vector of words.
pub(super) fn from_vector_of_words(planner: &mut Planner, ty: Type) -> Option<Plan> {
    let word = planner.view.word();
    let words = Type::vector((ty.bits() / word.bits()).max(1), word);
    (words != ty && words.bits() == ty.bits())
        .then(|| joined(planner, G_BUILD_VECTOR, words, word))??
        .converted(planner, ty)
}

/// The vector as the truncation of one with wider lanes.
pub(super) fn from_wider_lanes(planner: &mut Planner, Want { ty, .. }: Want) -> Option<Plan> {
    let widths = [32, 16, 64].into_iter().filter(|&bits| bits > ty.element_bits() && ty.address_space().is_none());
    let is_fit = |&wide: &Type| {
        planner.is_legal(G_TRUNC, &[ty, wide]) && planner.is_legal(G_BUILD_VECTOR, &[wide, wide.element()])
    };
    let wide = widths.map(|bits| ty.with_element(Type::scalar(bits))).find(is_fit)?;
    Some(Plan::new(Start::WideLanes(wide), wide).then(Move::Convert(G_TRUNC, ty), ty))
}

pub(super) fn from_lanes_by_rule(planner: &mut Planner, Want { ty, .. }: Want) -> Option<Plan> {
    planner.has_expansion(G_BUILD_VECTOR, &[ty, ty.element()]).then(|| Plan::new(Start::LanesByRule, ty))
}

/// The vector as the start of one with more lanes.
pub(super) fn from_longer_vector(planner: &mut Planner, want: Want) -> Option<Plan> {
    let ty = want.ty;
    let candidates = [ty.lanes() + 1, ty.lanes().next_power_of_two(), 2 * ty.lanes(), 4 * ty.lanes()];
    candidates.into_iter().map(|lanes| ty.with_lanes(lanes)).filter(|&long| long != ty).find_map(|long| {
        let unmerges = can_unmerge(long, ty) && planner.is_legal(G_UNMERGE_VALUES, &[ty, long]);
        if !planner.is_register_type(long) || !unmerges && !planner.is_legal_extract(long, 0, ty) {
            return None;
        }
        let undefined = (want.opcode == G_IMPLICIT_DEF).then(|| Plan::new(Start::Bits(long), long));
        let plan = (undefined.or_else(|| from_lanes(planner, long)))
            .or_else(|| from_vector_of_words(planner, long))
            .or_else(|| from_scalar(planner, want, long))?;
        Some(plan.then(if unmerges { Move::Unmerge(0, ty) } else { Move::Extract(0, ty) }, ty))
    })
}
