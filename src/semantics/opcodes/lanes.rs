//! Applying an operation lane by lane.

use smallvec::{SmallVec, smallvec};

use super::floating::floating;
use super::freeze::freeze;
use super::instance::{Computed, Instance, Lane, Outcome};
use super::integer::integer;
use super::pointers::into_private_object;
use super::poison;
use crate::mir::Opcode::{self, *};
use crate::mir::{Flags, Traits, Type};
use crate::semantics::state::{Claim, Latitude, State, Step, Value, only_moves};
use crate::semantics::terms::Term;

pub(super) fn lanewise<'t>(state: &mut State<'t>, each: &Instance<'t>) -> Option<Vec<Value<'t>>> {
    if let Some(pointer) = into_private_object(state, each) {
        return Some(vec![pointer]);
    }
    let mut results = vec![Vec::new(); each.results.len()];
    for index in 0..each.results[0].lanes() {
        let lane_of = |(arg, ty): (&Value<'t>, &Type)| {
            if ty.is_vector() { arg.extract(index * ty.element_bits(), ty.element_bits()) } else { *arg }
        };
        let args: SmallVec<[Value<'t>; 3]> = each.args.iter().zip(&each.types).map(lane_of).collect();
        let lane = lane(state, each, each.opcode, &args, each.results[0].element_bits())?;
        results.iter_mut().zip(lane).for_each(|(lanes, lane)| lanes.push(lane));
    }
    Some(results.iter().map(|lanes| Value::concat(lanes)).collect())
}

pub(super) fn reduction<'t>(state: &mut State<'t>, each: &Instance<'t>) -> Option<Value<'t>> {
    // The result of these two depends on an order that is left open.
    let opcode = each.opcode.combining().filter(|_| !matches!(each.opcode, G_VECREDUCE_FADD | G_VECREDUCE_FMUL))?;
    let bits = each.types.last()?.element_bits();
    let mut lanes = Value::concat(&each.args).split(bits);
    // The least of one float is still the result of an operation.
    lanes.extend((lanes.len() == 1 && opcode.is(Traits::FLOAT)).then_some(lanes[0]));
    let mut lanes = lanes.into_iter();
    let first = lanes.next()?;
    let total = lanes.try_fold(first, |total, next| Some(lane(state, each, opcode, &[total, next], bits)?[0]))?;
    Some(state.undefined.resize(total, each.results[0].bits()))
}

/// One lane of `opcode`, under the flags and immediates of `each`.
pub(super) fn lane<'t>(
    state: &mut State<'t>,
    each: &Instance<'t>,
    opcode: Opcode,
    args: &[Value<'t>],
    bits: u32,
) -> Option<SmallVec<[Value<'t>; 2]>> {
    let (in_vector, terms, hazards) = (each.results[0].is_vector(), state.stage.terms, state.stretch.hazards.len());
    let mut args = SmallVec::<[Value<'t>; 3]>::from_slice(args);
    match opcode {
        G_SELECT => return Some(smallvec![select(state, each, &args)]),
        G_FREEZE => return Some(smallvec![Value::plain(freeze(state, each.inst, args[0]))]),
        G_UADDE | G_SADDE | G_USUBE | G_SSUBE => args[2] = state.boolean(args[2], in_vector),
        G_SDIV | G_UDIV | G_SREM | G_UREM | G_SDIVREM | G_UDIVREM | G_SDIVFIX | G_UDIVFIX | G_SDIVFIXSAT
        | G_UDIVFIXSAT => state.add_hazard(each.inst, args[1].is_poison()),
        _ => {}
    }
    let operands: SmallVec<[Term<'t>; 3]> = args.iter().map(|arg| arg.bits).collect();
    let lane = Lane { of: each, opcode, args: &operands, bits };
    let any = || terms.any(args.iter().map(|it| it.is_poison()));
    let Computed { results, is_poison } =
        if opcode.is(Traits::FLOAT) { floating(state, &lane, any())? } else { integer(state, &lane)? };
    let excuse = is_poison | terms.any(state.stretch.hazards[hazards..].iter().map(|&(_, hazard)| hazard));
    let spread =
        (!state.is_specification()).then(|| poison::spread(&lane, &args, is_poison, state.stage.is_coarse())).flatten();
    if opcode == G_PTR_ADD && !state.is_specification() {
        note_step(state, &lane, is_poison);
    }
    let finish = |(index, Outcome { usual, others, format })| {
        let usual = Value::new(usual, spread.unwrap_or_else(|| (any() | is_poison).spread(usual.bits())));
        let value = settle(state, opcode, index, Latitude { inst: each.inst, usual, excuse, format, others }, &args);
        note_claim(state, each, value, &args);
        let bits = if index == 0 { bits } else { each.results[index].element_bits() };
        match value.width() {
            width if width == bits => value,
            _ if state.is_specification() => {
                Value::new(state.widened_condition(value.bits, bits, in_vector), value.poison.spread(bits))
            }
            _ => value.map(|term| state.widened_condition(term, bits, in_vector)),
        }
    };
    Some(results.into_iter().enumerate().map(finish).collect())
}

/// The value that a lane takes, of all that it may.
pub(super) fn settle<'t>(
    state: &mut State<'t>,
    opcode: Opcode,
    index: usize,
    lane: Latitude<'t>,
    args: &[Value<'t>],
) -> Value<'t> {
    let (stage, mut value) = (state.stage, lane.usual);
    for (number, &(condition, other)) in lane.others.iter().enumerate().filter(|(_, (when, _))| !when.is(0)) {
        let tag = stage.terms.constant((opcode as usize) << 16 | index << 8 | number, 32);
        let arguments: Vec<_> = args.iter().map(|arg| arg.bits).chain([tag]).collect();
        value.bits = match other {
            Some(other) => (condition & state.undefined.arbitrary(&arguments, 1)).select(other, value.bits),
            None => condition.select(state.undefined.arbitrary(&arguments, value.width()), value.bits),
        };
    }
    counterpart(state, opcode, &lane, value, args)
}

/// For a proof, the implementation's term for a lane of the specification if it has one, and else `own`.
pub(super) fn counterpart<'t>(
    state: &State<'t>,
    opcode: Opcode,
    lane: &Latitude<'t>,
    own: Value<'t>,
    args: &[Value<'t>],
) -> Value<'t> {
    let is_sought = state.is_specification() && state.stage.commits() && !only_moves(opcode);
    let counterparts = state.stage.counterparts.filter(|_| is_sought && state.program.live.contains(lane.inst));
    counterparts.and_then(|it| it.for_lane(lane, own.bits, args)).unwrap_or(own)
}

fn select<'t>(state: &mut State<'t>, each: &Instance<'t>, args: &[Value<'t>]) -> Value<'t> {
    let seen = [0, 1, 2].map(|index| state.undefined.seen(args[index]));
    let (condition, yes, no) = (state.boolean(seen[0], each.types[0].is_vector()), seen[1], seen[2]);
    let mut chosen = Value::select(condition.bits, yes, no);
    if !state.is_specification() && !state.stage.is_coarse() && !condition.poison.is(0) {
        chosen.poison = condition.poison.select((yes.bits ^ no.bits) | yes.poison | no.poison, chosen.poison);
    } else {
        chosen = chosen.poison_if(condition.poison);
    }
    let open = [(condition.bits, args[1]), (!condition.bits, args[2])].into_iter();
    let others = open.filter(|(_, arm)| arm.bits.is_unsettled()).map(|(when, _)| (when, None)).collect();
    let lane = Latitude { inst: each.inst, usual: chosen, excuse: condition.bits.like(0), format: None, others };
    chosen = counterpart(state, G_SELECT, &lane, chosen, &seen);
    note_claim(state, each, chosen, &[condition]);
    Value { bits: state.undefined.unsettled_where_both(chosen.bits, [args[1].bits, args[2].bits]), ..chosen }
}

fn note_claim<'t>(state: &mut State<'t>, each: &Instance<'t>, result: Value<'t>, args: &[Value<'t>]) {
    let mut flags = each.flags & Flags::FAST_MATH;
    if !each.opcode.is(Traits::FLOAT) && each.opcode != G_SELECT {
        return;
    } else if !state.is_specification() {
        // Two of the flags are checked as poison, and a meaning uses another to mark an approximation.
        flags -= if each.opcode == G_SELECT { Flags::empty() } else { Flags::NNAN | Flags::NINF };
        flags -= if each.flags.contains(Flags::SPELLED_OUT) { Flags::AFN } else { Flags::empty() };
    }
    let operands = args.iter().map(|arg| arg.bits.id).collect();
    state.stretch.claims.push(Claim { inst: each.inst, flags, result: result.bits.id, operands });
}

fn note_step<'t>(state: &mut State<'t>, lane: &Lane<'_, 't>, leaves: Term<'t>) {
    let bytes = lane.args[1].as_constant().and_then(|bytes| u32::try_from(bytes).ok());
    if let Some(bytes) = bytes.filter(|_| !leaves.is(0) && state.stage.is_proving() && !lane.args[1].sign().is(1)) {
        let from = state.place(lane.of.types[0].address_space().unwrap_or(0), lane.args[0]);
        state.stretch.steps.push(Step { from, bytes, leaves });
    }
}
