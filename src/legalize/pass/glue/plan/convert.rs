//! Strategies for constants, extensions and conversions of lanes.

use super::join::as_one_instruction;
use super::route::{Move, Plan, Planner, Start, Stepwise, Want};
use crate::legalize::op::Op;
use crate::mir::Opcode::{self, *};
use crate::mir::{Operand, Type, VReg};
use crate::rules::Action;

pub(super) fn constant_as_it_is(planner: &mut Planner, want: Want) -> Option<Plan> {
    if want.opcode == G_IMPLICIT_DEF && planner.clears_undefined_lanes() && is_packed_as_a_word(planner, want.ty) {
        return Some(Plan::new(Start::Cleared(want.ty, 0), want.ty));
    }
    planner.accepts_as_it_is(want.def).then(|| Plan::new(Start::Itself, want.ty))
}

/// Whether the lanes of this vector get into their words only by way of a scalar.
fn is_packed_as_a_word(planner: &mut Planner, ty: Type) -> bool {
    let word = planner.view.word();
    let in_a_word = ty.with_lanes((word.bits() / ty.element_bits()).max(1));
    ty.is_vector()
        && in_a_word.is_vector()
        && planner.is_legal(G_BITCAST, &[in_a_word, word])
        && !planner.is_legal(G_BUILD_VECTOR, &[in_a_word, ty.element()])
}

pub(super) fn constant_widened_by_rule(planner: &mut Planner, want: Want, action: &Action) -> Option<Plan> {
    let Action::WidenScalar(change) = action else { return None };
    constant_from(planner, want, change.ty)
}

pub(super) fn constant_from_word(planner: &mut Planner, want: Want) -> Option<Plan> {
    constant_from(planner, want, planner.view.word())
}

fn constant_from(planner: &mut Planner, want: Want, wide: Type) -> Option<Plan> {
    let applies = want.has_no_sources() && want.ty.is_scalar() && wide.bits() > want.ty.bits();
    applies.then(|| Plan::new(Start::Wider(wide), wide))?.converted(planner, want.ty)
}

/// The table's own way, where that gives just this value. Any other action only says that the artifact is not legal.
pub(super) fn by_rule(planner: &mut Planner, want: Want, plain: &Op, action: &Action) -> Option<Plan> {
    let applies = match action {
        Action::Expand(_) => plain.results[..] == [want.ty],
        Action::FewerElements(_) | Action::MoreElements(_) => want.is_lanewise(),
        _ => false,
    };
    let has_declined = || planner.has_declined(&plain.artifact_query(planner.view.function()));
    (applies && !has_declined()).then(|| Plan::new(Start::Rule, want.ty))
}

/// The source of a `G_ZEXT` or a `G_SEXT`.
fn extended(planner: &Planner, want: Want) -> Option<VReg> {
    matches!(want.opcode, G_ZEXT | G_SEXT).then(|| planner.view.operand(want.def, 0))
}

/// An extension of what is only the low end of a register is best done on that register.
pub(super) fn extend_in_place(planner: &mut Planner, want: Want) -> Option<Plan> {
    let (view, source, Want { ty, opcode, .. }) = (planner.view, extended(planner, want)?, want);
    let (source_def, made_by) = view.glue(source)?;
    let narrowed = view.function().uses(source_def).first().and_then(Operand::reg).map(|reg| view.ty(reg));
    let comes_from = |wide: Type| made_by != PACK && narrowed == Some(wide);
    let is_narrowed = matches!(made_by, SLICE | PACK | G_TRUNC)
        || matches!(made_by, G_ZEXT | G_SEXT)
            && view.is_symbolic(source)
            && view.bits(source) < view.working_type(ty).bits();
    let is_cheap = match ty.is_vector() {
        true => {
            made_by == G_TRUNC
                && (comes_from(ty) || view.is_symbolic(source) && as_one_instruction(planner, source_def).is_none())
                && planner.is_legal(if opcode == G_ZEXT { G_AND } else { G_SEXT_INREG }, &[ty])
        }
        false if !is_narrowed => false,
        false if ty.bits() <= view.word().bits() => ty == view.working_type(ty) || comes_from(ty),
        false => comes_from(ty) && view.root(source).offset == 0 && planner.is_legal(G_AND, &[ty]),
    };
    is_cheap.then(|| Plan::new(Start::InPlace, ty))
}

pub(super) fn extend_in_place_anyway(planner: &mut Planner, want: Want) -> Option<Plan> {
    let (view, source) = (planner.view, extended(planner, want)?);
    let can_widen = view.is_symbolic(source) || planner.is_legal(G_ANYEXT, &[want.ty, view.ty(source)]);
    (can_widen && view.working_type(want.ty) == want.ty).then(|| Plan::new(Start::InPlace, want.ty))
}

/// Extends further, to the type in which small scalars are computed, and truncates.
pub(super) fn extend_in_working_type(planner: &mut Planner, want: Want) -> Option<Plan> {
    let working = planner.view.working_type(want.ty);
    extended(planner, want).filter(|_| working != want.ty)?;
    Plan::new(Start::Extended(working), working).converted(planner, want.ty)
}

/// Extends to a word, and from there by one instruction.
pub(super) fn extend_from_word(planner: &mut Planner, want: Want) -> Option<Plan> {
    let (word, source) = (planner.view.word(), extended(planner, want)?);
    let applies = planner.view.bits(source) < word.bits() && planner.is_legal(want.opcode, &[want.ty, word]);
    applies.then(|| Plan::new(Start::Extended(word), word).then(Move::Convert(want.opcode, want.ty), want.ty))
}

pub(super) fn stepwise(planner: &mut Planner, want: Want) -> Option<Plan> {
    let source = want.is_lanewise().then(|| planner.view.operand(want.def, 0))?;
    Stepwise::find(planner, want.opcode, source, want.ty).map(|step| Plan::new(Start::Stepwise(step), want.ty))
}

impl Stepwise {
    /// The step that starts the conversion of `source` to a `ty`, if one is legal.
    pub fn find(planner: &mut Planner, opcode: Opcode, source: VReg, ty: Type) -> Option<Stepwise> {
        let (view, own) = (planner.view, planner.view.ty(source));
        let doubled = |ty: Type| ty.with_element(Type::scalar(2 * ty.element_bits()));
        let (from, to) = if opcode == G_TRUNC { (doubled(ty), ty) } else { (own, doubled(own)) };
        let fits = from.element_bits().max(to.element_bits()) <= own.element_bits().max(ty.element_bits());
        if !fits || view.made_by(source) == Some(PACK) && view.has_separate_lanes(source) {
            return None;
        }
        let mut padded = (0..4).map(|doublings| ty.lanes().next_power_of_two() << doublings);
        let lanes = padded.find(|&lanes| planner.is_legal(opcode, &[to.with_lanes(lanes), from.with_lanes(lanes)]))?;
        Some(Stepwise { opcode, source, ty, from, to, lanes })
    }
}
