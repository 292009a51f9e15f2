//! Applying an operation lane by lane, and how poison spreads through it.

use smallvec::{SmallVec, smallvec};

use super::{Instance, Machine, Role, Term, Value};
use crate::mir::Opcode::{self, *};
use crate::mir::{Flags, Traits, low_ones};
use crate::semantics::terms::graph::Op;

/// One lane of an operation.
pub(super) struct Lane<'a, 'm, 't> {
    pub of: &'a Instance<'m, 't>,
    pub opcode: Opcode,
    pub args: &'a [Term<'t>],
    /// The width of the first result.
    pub bits: u32,
}

/// The results of one lane. A second result of one bit is a condition, which is widened as the target's are.
pub(super) struct Computed<'t> {
    pub results: SmallVec<[Term<'t>; 2]>,
    pub is_poison: Term<'t>,
}

impl<'t> Computed<'t> {
    pub fn pair(first: Term<'t>, second: Term<'t>) -> Computed<'t> {
        Computed { results: smallvec![first, second], ..first.into() }
    }

    pub fn poison_if(self, condition: Term<'t>) -> Computed<'t> {
        Computed { is_poison: self.is_poison | condition, ..self }
    }

    /// Poison where the lane has `flag` and the promise that it makes is broken.
    pub fn promise(self, lane: &Lane<'_, '_, 't>, flag: Flags, holds: impl FnOnce() -> Term<'t>) -> Computed<'t> {
        if lane.of.flags.contains(flag) { self.poison_if(!holds()) } else { self }
    }
}

impl<'t> From<Term<'t>> for Computed<'t> {
    fn from(result: Term<'t>) -> Computed<'t> {
        Computed { results: smallvec![result], is_poison: result.terms.truth(false) }
    }
}

impl<'t> Machine<'_, 't> {
    pub(super) fn lanewise(&mut self, each: &Instance<'_, 't>) -> Option<Vec<Value<'t>>> {
        let mut results = vec![Vec::new(); each.results.len()];
        for index in 0..each.results[0].lanes() {
            let lane_of = |(arg, ty): (&Value<'t>, &crate::mir::Type)| {
                if ty.is_vector() { arg.extract(index * ty.element_bits(), ty.element_bits()) } else { *arg }
            };
            let args: SmallVec<[Value<'t>; 3]> = each.args.iter().zip(&each.types).map(lane_of).collect();
            for (lanes, lane) in
                results.iter_mut().zip(self.lane(each, each.opcode, &args, each.results[0].element_bits())?)
            {
                lanes.push(lane);
            }
        }
        let temporary = each.args[0].temporary.filter(|_| each.opcode == G_PTR_ADD);
        Some(results.iter().map(|lanes| Value { temporary, ..Value::concat(lanes) }).collect())
    }

    pub(super) fn reduction(&mut self, each: &Instance<'_, 't>) -> Option<Value<'t>> {
        // The result of these two depends on an order that is left open.
        let opcode = each.opcode.combining().filter(|_| !matches!(each.opcode, G_VECREDUCE_FADD | G_VECREDUCE_FMUL))?;
        let bits = each.types.last()?.element_bits();
        let mut lanes = Value::concat(&each.args).split(bits).into_iter();
        let first = lanes.next()?;
        let total = lanes.try_fold(first, |total, lane| Some(self.lane(each, opcode, &[total, lane], bits)?[0]))?;
        Some(self.resize(total, each.results[0].bits()))
    }

    /// One lane of `opcode`, under the flags and immediates of `each`.
    pub(super) fn lane(
        &mut self,
        each: &Instance<'_, 't>,
        opcode: Opcode,
        args: &[Value<'t>],
        bits: u32,
    ) -> Option<SmallVec<[Value<'t>; 2]>> {
        let in_vector = each.results[0].is_vector();
        let mut args = SmallVec::<[Value<'t>; 3]>::from_slice(args);
        match opcode {
            G_SELECT => {
                let condition = self.boolean(args[0], each.types[0].is_vector());
                let (yes, no) = (args[1], args[2]);
                let mut chosen = Value::select(condition.bits, yes, no);
                if self.role == Role::Implementation && !condition.poison.is(0) {
                    chosen.poison =
                        condition.poison.select((yes.bits ^ no.bits) | yes.poison | no.poison, chosen.poison);
                    return Some(smallvec![chosen]);
                }
                chosen.bits = self.unsettled_where_both(chosen.bits, [yes.bits, no.bits]);
                return Some(smallvec![chosen.poison_if(condition.poison)]);
            }
            G_FREEZE if self.garbles_poison() => return Some(smallvec![Value::plain(args[0].bits)]),
            G_FREEZE if !args[0].poison.is(0) => {
                let Value { bits: kept, poison, .. } = args[0];
                return Some(smallvec![Value::plain(kept & !poison | self.undefined(bits) & poison)]);
            }
            G_UADDE | G_SADDE | G_USUBE | G_SSUBE => args[2] = self.boolean(args[2], in_vector),
            G_SDIV | G_UDIV | G_SREM | G_UREM | G_SDIVREM | G_UDIVREM | G_SDIVFIX | G_UDIVFIX | G_SDIVFIXSAT
            | G_UDIVFIXSAT => self.hazard(each.inst, args[1].is_poison()),
            _ => {}
        }
        let terms: SmallVec<[Term<'t>; 3]> = args.iter().map(|arg| arg.bits).collect();
        let lane = Lane { of: each, opcode, args: &terms, bits };
        let Computed { results, is_poison } =
            if opcode.is(Traits::FLOAT) { self.floating(&lane)? } else { self.integer(&lane)? };

        let by_bit = (self.role == Role::Implementation).then(|| poison_by_bit(&lane, &args)).flatten();
        let any =
            if by_bit.is_some() { is_poison } else { is_poison | self.terms.any(args.iter().map(|it| it.is_poison())) };
        let finish = |(index, &result): (usize, &Term<'t>)| {
            let bits = if index == 0 { bits } else { each.results[index].element_bits() };
            let is_zero_or_one = result.bits() == 1 && !in_vector;
            let result = match result.bits() {
                1 if bits > 1 => result.select(self.true_value(bits, in_vector), self.terms.constant(0, bits)),
                _ => result,
            };
            let poison = by_bit.unwrap_or(result.like(0)) | any.spread(bits);
            let reachable = (self.role == Role::Implementation && !poison.is(0))
                .then(|| if is_zero_or_one { Some(result.like(1)) } else { reachable_bits(&lane, &args) });
            let bounded = |poison| reachable.flatten().map_or(poison, |reachable| poison & reachable);
            Value::new(self.garbled(result, bounded(is_poison.spread(bits))), bounded(poison))
        };
        Some(results.iter().enumerate().map(finish).collect())
    }
}

/// The poison of the operations with which an implementation packs and unpacks values.
fn poison_by_bit<'t>(lane: &Lane<'_, '_, 't>, args: &[Value<'t>]) -> Option<Term<'t>> {
    let (a, b, bits) = (args[0], args[args.len() - 1], lane.bits);
    if args.iter().all(|arg| arg.poison.is(0)) {
        return None;
    }
    Some(match lane.opcode {
        G_AND => a.poison & (b.poison | b.bits) | b.poison & a.bits,
        G_OR => a.poison & (b.poison | !b.bits) | b.poison & !a.bits,
        G_XOR => a.poison | b.poison,
        G_ADD | G_SUB | G_MUL => (a.poison | b.poison) | -(a.poison | b.poison),
        G_TRUNC | G_ZEXT | G_ANYEXT | G_PTRTOINT | G_INTTOPTR | G_ASSERT_ZEXT | G_ASSERT_SEXT => a.poison.zext(bits),
        G_SEXT => a.poison.sext(bits),
        G_SEXT_INREG => a.poison.extract(0, lane.of.immediate()).sext(bits),
        G_BSWAP | G_BITREVERSE => super::integer::reverse(a.poison, if lane.opcode == G_BSWAP { 8 } else { 1 }),
        G_SHL | G_LSHR | G_ASHR => super::integer::shift(lane.opcode, a.poison, b.bits) | b.is_poison().spread(bits),
        G_UBFX | G_SBFX => {
            let field = super::integer::field(lane.opcode == G_SBFX, a.poison, args[1].bits, b.bits);
            field | (args[1].is_poison() | b.is_poison()).spread(bits)
        }
        G_FSHL | G_FSHR => {
            super::integer::funnel(lane.opcode == G_FSHL, a.poison, args[1].poison, b.bits) | b.is_poison().spread(bits)
        }
        _ => return None,
    })
}

/// The bits that the result of an implementation can have set at all, whatever its poison operands hold. A legalizer
/// leaves out a mask that would clear only the others.
fn reachable_bits<'t>(lane: &Lane<'_, '_, 't>, args: &[Value<'t>]) -> Option<Term<'t>> {
    let [a, b] = [args[0], args[args.len() - 1]].map(|arg| move || arg.bits | arg.poison);
    let saturated = |exact: Term<'t>| exact.fits(lane.bits, false).select(exact.zext(lane.bits), a().like(-1));
    let is_fixed_amount = || b().as_constant().is_some() && b().is_below(lane.bits.into()).is(1);
    let most = match lane.opcode {
        G_OR => return Some(a() | b()),
        G_TRUNC | G_ZEXT => return Some(a().zext(lane.bits)),
        G_SHL | G_LSHR if is_fixed_amount() && args[1].poison.is(0) => {
            return Some(super::integer::shift(lane.opcode, a(), b()));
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
