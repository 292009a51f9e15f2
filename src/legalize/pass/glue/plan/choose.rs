//! The order in which strategies are tried. The first that gives a plan wins.

use super::route::{Plan, Planner, Start, Want};
use super::{convert, cut, join};
use crate::legalize::op::Op;
use crate::legalize::strategy::Strategy::{self, *};
use crate::mir::Opcode::*;
use crate::rules::Action;

type Strategies = [(Strategy, fn(&mut Planner, Want) -> Option<Plan>)];

const LANEWISE: &Strategies = &[(LaneByLane, |_, want| Some(Plan::new(Start::LaneByLane, want.ty)))];

/// For scalars of at most a word.
const SMALL: &Strategies = &[
    (CutFromCast, cut::lane_from_cast),
    (CutByShifts, cut::by_shifts),
    (JoinedFromLanes, join::small_from_lanes),
    (JoinedByShifts, join::small_by_shifts),
    (ExtendedFromWord, convert::extend_in_working_type),
    (InPlace, convert::extend_in_place_anyway),
    (FromWider, convert::constant_from_word),
    (JoinedFromParts, join::small_from_halves),
];

const VECTOR: &Strategies = &[
    (CutFromCast, cut::from_cast),
    (JoinedFromParts, join::from_large_parts),
    (JoinedFromLanes, |planner, want| {
        join::has_whole_lanes(planner, want).then(|| join::from_lanes(planner, want.ty))?
    }),
    (JoinedFromWords, |planner, want| join::from_vector_of_words(planner, want.ty)),
    (FromScalar, |planner, want| join::from_scalar(planner, want, want.ty)),
    (JoinedFromLanes, |planner, want| join::from_lanes(planner, want.ty)),
    (FromWider, join::from_wider_lanes),
    (ByRule, join::from_lanes_by_rule),
    (CutFromLonger, join::from_longer_vector),
];

/// For pointers, and scalars of more than a word.
const WIDE: &Strategies = &[
    (JoinedFromParts, join::from_large_parts),
    (ExtendedFromWord, convert::extend_from_word),
    (FromScalar, |planner, want| (want.opcode == G_CONSTANT).then(|| join::pointer_from_scalar(planner, want))?),
    (JoinedFromWords, |planner, want| join::from_words(planner, want, want.ty)),
    (FromScalar, join::pointer_from_scalar),
    (FromWider, join::from_wider_scalar),
    (JoinedFromParts, join::from_half_words),
];

/// A plan that needs no rule, since the table calls all that it starts with legal.
#[inline]
pub(in crate::legalize::pass::glue) fn without_decision(planner: &mut Planner, want: Want) -> Option<Plan> {
    match want.opcode {
        G_CONSTANT | G_IMPLICIT_DEF => convert::constant_as_it_is(planner, want),
        SLICE => cut::by_one_move(planner, planner.view.span_of(want.def), want.ty),
        _ => convert::extend_in_place(planner, want).or_else(|| {
            join::as_one_instruction(planner, want.def).map(|opcode| Plan::new(Start::Instruction(opcode), want.ty))
        }),
    }
}

/// A plan for a value whose plainest form is `plain`, on which the table has decided `action`.
pub(in crate::legalize::pass::glue) fn with_decision(
    planner: &mut Planner,
    want: Want,
    plain: &Op,
    action: &Action,
) -> Option<(Strategy, Plan)> {
    let by_kind = match want.ty {
        _ if want.is_lanewise() => LANEWISE,
        ty if ty.is_vector() => VECTOR,
        ty if ty.is_scalar() && ty.bits() <= planner.view.word().bits() => SMALL,
        _ => WIDE,
    };
    let named = |strategy| move |plan| (strategy, plan);
    (convert::stepwise(planner, want).map(named(Stepwise)))
        .or_else(|| convert::constant_widened_by_rule(planner, want, action).map(named(FromWider)))
        .or_else(|| convert::by_rule(planner, want, plain, action).map(named(ByRule)))
        .or_else(|| by_kind.iter().find_map(|&(strategy, attempt)| attempt(planner, want).map(named(strategy))))
}
