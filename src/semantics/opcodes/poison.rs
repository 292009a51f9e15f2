//! How the poison of its operands spreads through an operation of an implementation.
//!
//! One register may hold several of the specification's values, so poison spreads bit by bit. A coarse proof takes more
//! bits for poison than that, in runs that each have one condition.

use super::instance::Lane;
use super::integer::{field, funnel, reverse, shift};
use crate::mir::Opcode::*;
use crate::mir::low_ones;
use crate::semantics::state::Value;
use crate::semantics::terms::{Op, Term};

/// The poison of the first result, unless it is all or none. `own` is when the operation itself makes some.
pub(super) fn spread<'t>(lane: &Lane<'_, 't>, args: &[Value<'t>], own: Term<'t>, is_coarse: bool) -> Option<Term<'t>> {
    if own.is(0) && args.iter().all(|arg| arg.poison.is(0)) {
        return None;
    }
    let own = own.spread(lane.bits);
    if is_coarse {
        return Some(by_run(lane, args)? | own);
    }
    let any = || own.terms.any(args.iter().map(|arg| arg.is_poison())).spread(lane.bits);
    match (by_bit(lane, args), reachable_bits(lane, args)) {
        // An assertion that is false says nothing about the bits that can be set.
        (Some(poison), Some(reachable)) if lane.opcode == G_ASSERT_ZEXT => Some(poison & reachable | own),
        (poison, Some(reachable)) => Some((poison.unwrap_or_else(any) | own) & reachable),
        (poison, None) => Some(poison? | own),
    }
}

fn by_run<'t>(lane: &Lane<'_, 't>, args: &[Value<'t>]) -> Option<Term<'t>> {
    let (a, b) = (args[0], args[args.len() - 1]);
    let is_fixed = |value: Value<'t>| value.bits.as_constant().is_some() && value.poison.is(0);
    // The bits that may be set, in runs.
    let possible = |bits: Term<'t>| {
        let run = |[run, _]: [Term<'t>; 2]| if run.is(0) { run } else { run.like(-1) };
        bits.terms.concat(bits.align(bits).into_iter().map(run))
    };
    let upwards = |mask: Term<'t>| {
        let mut below = mask.terms.truth(false);
        mask.map_pieces(|_, run| {
            below = below | Value::new(run, run).is_poison();
            below.spread(run.bits())
        })
    };
    match lane.opcode {
        G_AND => Some(a.poison & (b.poison | possible(b.bits)) | b.poison & possible(a.bits)),
        G_OR | G_XOR => Some(a.poison | b.poison),
        G_ADD | G_SUB | G_MUL => Some(upwards(a.poison | b.poison)),
        G_SHL | G_LSHR | G_ASHR if is_fixed(b) => by_bit(lane, args),
        G_UBFX | G_SBFX if is_fixed(args[1]) && is_fixed(b) => by_bit(lane, args),
        G_SHL => Some(upwards(a.poison) | b.is_poison().spread(lane.bits)),
        G_LSHR | G_ASHR | G_UBFX | G_SBFX | G_FSHL | G_FSHR | G_BITREVERSE => None,
        _ => by_bit(lane, args),
    }
}

/// The poison of the operations with which an implementation packs and unpacks values.
fn by_bit<'t>(lane: &Lane<'_, 't>, args: &[Value<'t>]) -> Option<Term<'t>> {
    let (a, b, bits) = (args[0], args[args.len() - 1], lane.bits);
    Some(match lane.opcode {
        G_AND => a.poison & (b.poison | b.bits) | b.poison & a.bits,
        G_OR => a.poison & (b.poison | !b.bits) | b.poison & !a.bits,
        G_XOR => a.poison | b.poison,
        G_ADD | G_SUB | G_MUL => (a.poison | b.poison) | -(a.poison | b.poison),
        G_TRUNC | G_ZEXT | G_ANYEXT | G_PTRTOINT | G_INTTOPTR | G_ASSERT_ZEXT | G_ASSERT_SEXT => a.poison.zext(bits),
        G_SEXT => a.poison.sext(bits),
        G_SEXT_INREG => a.poison.extract(0, lane.of.immediate()).sext(bits),
        G_BSWAP | G_BITREVERSE => reverse(a.poison, if lane.opcode == G_BSWAP { 8 } else { 1 }),
        G_SHL | G_LSHR | G_ASHR => shift(lane.opcode, a.poison, b.bits) | b.is_poison().spread(bits),
        G_UBFX | G_SBFX => {
            let field = field(lane.opcode == G_SBFX, a.poison, args[1].bits, b.bits);
            field | (args[1].is_poison() | b.is_poison()).spread(bits)
        }
        G_FSHL | G_FSHR => funnel(lane.opcode == G_FSHL, a.poison, args[1].poison, b.bits) | b.is_poison().spread(bits),
        _ => return None,
    })
}

/// The bits that the result of an implementation can have set at all, whatever its poison operands hold. A legalizer
/// leaves out a mask that would clear only the others.
fn reachable_bits<'t>(lane: &Lane<'_, 't>, args: &[Value<'t>]) -> Option<Term<'t>> {
    let [a, b] = [args[0], args[args.len() - 1]].map(|arg| move || arg.bits | arg.poison);
    let saturated = |exact: Term<'t>| exact.fits(lane.bits, false).select(exact.zext(lane.bits), a().like(-1));
    let is_fixed_amount = || b().as_constant().is_some() && b().is_below(lane.bits.into()).is(1);
    let most = match lane.opcode {
        G_OR => return Some(a() | b()),
        G_TRUNC | G_ZEXT => return Some(a().zext(lane.bits)),
        G_SHL | G_LSHR if is_fixed_amount() && args[1].poison.is(0) => {
            return Some(shift(lane.opcode, a(), b()));
        }
        // A logical shift to the right brings in zeros, whatever amount the hardware takes.
        G_LSHR | G_UDIV => a(),
        G_UMIN | G_UREM => a().less(b(), false).select(a(), b()),
        G_UMAX => a() | b(),
        G_ASSERT_ZEXT => a().like(low_ones(lane.of.immediate())),
        G_ADD => saturated(a().zext(lane.bits + 1) + b().zext(lane.bits + 1)),
        G_MUL => saturated(a().zext(2 * lane.bits) * b().zext(2 * lane.bits)),
        G_CTPOP | G_CTLZ | G_CTTZ if args[0].width().ilog2() < lane.bits => {
            a().terms.constant(args[0].width(), lane.bits)
        }
        _ => return None,
    };
    Some(most.terms.make(Op::FillDown, lane.bits, &[most]))
}
