//! Applying an operation lane by lane.

use smallvec::{SmallVec, smallvec};

use super::{Instance, poison};
use crate::mir::Opcode::{self, *};
use crate::mir::{Flags, Traits, Type};
use crate::semantics::state::{Claim, Latitude, Pointee, State, Step, Value, only_moves};
use crate::semantics::terms::float::Format;
use crate::semantics::terms::{Op, Term};

/// One lane of an operation.
pub(super) struct Lane<'a, 't> {
    pub of: &'a Instance<'t>,
    pub opcode: Opcode,
    pub args: &'a [Term<'t>],
    /// The width of the first result.
    pub bits: u32,
}

/// One result of a lane. One bit in the place of more is a condition, which is widened as the target's are.
pub(super) struct Outcome<'t> {
    pub usual: Term<'t>,
    /// Each other value that the hardware may give under a condition. `None` stands for any.
    pub others: SmallVec<[(Term<'t>, Option<Term<'t>>); 2]>,
    /// The format in which any NaN stands for any other.
    pub format: Option<Format>,
}

pub(super) struct Computed<'t> {
    pub results: SmallVec<[Outcome<'t>; 2]>,
    pub is_poison: Term<'t>,
}

impl<'t> Computed<'t> {
    pub fn pair(first: Term<'t>, second: Term<'t>) -> Computed<'t> {
        let mut both = Computed::from(first);
        both.results.extend(Computed::from(second).results);
        both
    }

    pub fn poison_if(self, condition: Term<'t>) -> Computed<'t> {
        Computed { is_poison: self.is_poison | condition, ..self }
    }

    /// Poison where the lane has `flag` and the promise that it makes is broken.
    pub fn promise(self, lane: &Lane<'_, 't>, flag: Flags, holds: impl FnOnce() -> Term<'t>) -> Computed<'t> {
        if lane.of.flags.contains(flag) { self.poison_if(!holds()) } else { self }
    }

    /// Allows the last result another value.
    pub fn or(mut self, condition: Term<'t>, other: Option<Term<'t>>) -> Computed<'t> {
        self.results.iter_mut().rev().take(1).for_each(|last| last.others.push((condition, other)));
        self
    }
}

impl<'t> From<Term<'t>> for Computed<'t> {
    fn from(usual: Term<'t>) -> Computed<'t> {
        let results = smallvec![Outcome { usual, others: SmallVec::new(), format: None }];
        Computed { results, is_poison: usual.terms.truth(false) }
    }
}

impl<'t> State<'t> {
    pub(super) fn lanewise(&mut self, each: &Instance<'t>) -> Option<Vec<Value<'t>>> {
        if let (G_PTR_ADD, Some(Pointee { object, offset })) = (each.opcode, each.args[0].pointee) {
            return Some(vec![self.move_within(each, object, offset)]);
        }
        let mut results = vec![Vec::new(); each.results.len()];
        for index in 0..each.results[0].lanes() {
            let lane_of = |(arg, ty): (&Value<'t>, &Type)| {
                if ty.is_vector() { arg.extract(index * ty.element_bits(), ty.element_bits()) } else { *arg }
            };
            let args: SmallVec<[Value<'t>; 3]> = each.args.iter().zip(&each.types).map(lane_of).collect();
            let lane = self.lane(each, each.opcode, &args, each.results[0].element_bits())?;
            results.iter_mut().zip(lane).for_each(|(lanes, lane)| lanes.push(lane));
        }
        Some(results.iter().map(|lanes| Value::concat(lanes)).collect())
    }

    /// Moves a pointer into a private object.
    fn move_within(&mut self, each: &Instance<'t>, object: usize, start: Term<'t>) -> Value<'t> {
        let (pointer, distance) = (each.args[0], each.args[1].bits.sext(each.args[0].width()));
        let (offset, size_bytes) = (start + distance, self.frame.objects[object].size_bytes);
        let moved = Value { bits: pointer.bits + distance, pointee: Some(Pointee { object, offset }), ..pointer };
        let leaves = each.flags.intersects(Flags::POISON).then(|| !offset.is_below(size_bytes + 1) | distance.sign());
        moved.poison_if(self.stage.terms.any(leaves) | each.args[1].is_poison())
    }

    pub(super) fn reduction(&mut self, each: &Instance<'t>) -> Option<Value<'t>> {
        // The result of these two depends on an order that is left open.
        let opcode = each.opcode.combining().filter(|_| !matches!(each.opcode, G_VECREDUCE_FADD | G_VECREDUCE_FMUL))?;
        let bits = each.types.last()?.element_bits();
        let mut lanes = Value::concat(&each.args).split(bits);
        // The least of one float is still the result of an operation.
        lanes.extend((lanes.len() == 1 && opcode.is(Traits::FLOAT)).then_some(lanes[0]));
        let mut lanes = lanes.into_iter();
        let first = lanes.next()?;
        let total = lanes.try_fold(first, |total, lane| Some(self.lane(each, opcode, &[total, lane], bits)?[0]))?;
        Some(self.undefined.resize(total, each.results[0].bits()))
    }

    /// One lane of `opcode`, under the flags and immediates of `each`.
    pub(super) fn lane(
        &mut self,
        each: &Instance<'t>,
        opcode: Opcode,
        args: &[Value<'t>],
        bits: u32,
    ) -> Option<SmallVec<[Value<'t>; 2]>> {
        let (in_vector, terms, hazards) = (each.results[0].is_vector(), self.stage.terms, self.stretch.hazards.len());
        let mut args = SmallVec::<[Value<'t>; 3]>::from_slice(args);
        match opcode {
            G_SELECT => return Some(smallvec![self.select(each, &args)]),
            G_FREEZE => return Some(smallvec![Value::plain(self.freeze(each.inst, args[0]))]),
            G_UADDE | G_SADDE | G_USUBE | G_SSUBE => args[2] = self.boolean(args[2], in_vector),
            G_SDIV | G_UDIV | G_SREM | G_UREM | G_SDIVREM | G_UDIVREM | G_SDIVFIX | G_UDIVFIX | G_SDIVFIXSAT
            | G_UDIVFIXSAT => self.add_hazard(each.inst, args[1].is_poison()),
            _ => {}
        }
        let operands: SmallVec<[Term<'t>; 3]> = args.iter().map(|arg| arg.bits).collect();
        let lane = Lane { of: each, opcode, args: &operands, bits };
        let any = || terms.any(args.iter().map(|it| it.is_poison()));
        let Computed { results, is_poison } =
            if opcode.is(Traits::FLOAT) { self.floating(&lane, any())? } else { self.integer(&lane)? };
        let excuse = is_poison | terms.any(self.stretch.hazards[hazards..].iter().map(|&(_, hazard)| hazard));
        let spread = (!self.is_specification())
            .then(|| poison::spread(&lane, &args, is_poison, self.stage.is_coarse()))
            .flatten();
        if opcode == G_PTR_ADD && !self.is_specification() {
            self.note_step(&lane, is_poison);
        }
        let finish = |(index, Outcome { usual, others, format })| {
            let usual = Value::new(usual, spread.unwrap_or_else(|| (any() | is_poison).spread(usual.bits())));
            let value = self.settle(opcode, index, Latitude { inst: each.inst, usual, excuse, format, others }, &args);
            self.note_claim(each, value, &args);
            let bits = if index == 0 { bits } else { each.results[index].element_bits() };
            match value.width() {
                width if width == bits => value,
                _ if self.is_specification() => {
                    Value::new(self.widened_condition(value.bits, bits, in_vector), value.poison.spread(bits))
                }
                _ => value.map(|term| self.widened_condition(term, bits, in_vector)),
            }
        };
        Some(results.into_iter().enumerate().map(finish).collect())
    }

    /// The value that a lane takes, of all that it may.
    pub(super) fn settle(&mut self, opcode: Opcode, index: usize, lane: Latitude<'t>, args: &[Value<'t>]) -> Value<'t> {
        let (stage, mut value) = (self.stage, lane.usual);
        for (number, &(condition, other)) in lane.others.iter().enumerate().filter(|(_, (when, _))| !when.is(0)) {
            let tag = stage.terms.constant((opcode as usize) << 16 | index << 8 | number, 32);
            let arguments: Vec<_> = args.iter().map(|arg| arg.bits).chain([tag]).collect();
            value.bits = match other {
                Some(other) => (condition & self.undefined.arbitrary(&arguments, 1)).select(other, value.bits),
                None => condition.select(self.undefined.arbitrary(&arguments, value.width()), value.bits),
            };
        }
        self.counterpart(opcode, &lane, value, args)
    }

    /// For a proof, the implementation's term for a lane of the specification if it has one, and else `own`.
    pub(super) fn counterpart(
        &self,
        opcode: Opcode,
        lane: &Latitude<'t>,
        own: Value<'t>,
        args: &[Value<'t>],
    ) -> Value<'t> {
        let is_sought = self.is_specification() && self.stage.commits() && !only_moves(opcode);
        let counterparts = self.stage.counterparts.filter(|_| is_sought && self.program.live.contains(lane.inst));
        counterparts.and_then(|it| it.for_lane(lane, own.bits, args)).unwrap_or(own)
    }

    fn select(&mut self, each: &Instance<'t>, args: &[Value<'t>]) -> Value<'t> {
        let seen = [0, 1, 2].map(|index| self.undefined.seen(args[index]));
        let (condition, yes, no) = (self.boolean(seen[0], each.types[0].is_vector()), seen[1], seen[2]);
        let mut chosen = Value::select(condition.bits, yes, no);
        if !self.is_specification() && !self.stage.is_coarse() && !condition.poison.is(0) {
            chosen.poison = condition.poison.select((yes.bits ^ no.bits) | yes.poison | no.poison, chosen.poison);
        } else {
            chosen = chosen.poison_if(condition.poison);
        }
        let open = [(condition.bits, args[1]), (!condition.bits, args[2])].into_iter();
        let others = open.filter(|(_, arm)| arm.bits.is_unsettled()).map(|(when, _)| (when, None)).collect();
        let lane = Latitude { inst: each.inst, usual: chosen, excuse: condition.bits.like(0), format: None, others };
        chosen = self.counterpart(G_SELECT, &lane, chosen, &seen);
        self.note_claim(each, chosen, &[condition]);
        Value { bits: self.undefined.unsettled_where_both(chosen.bits, [args[1].bits, args[2].bits]), ..chosen }
    }

    fn note_claim(&mut self, each: &Instance<'t>, result: Value<'t>, args: &[Value<'t>]) {
        let mut flags = each.flags & Flags::FAST_MATH;
        if !each.opcode.is(Traits::FLOAT) && each.opcode != G_SELECT {
            return;
        } else if !self.is_specification() {
            // Two of the flags are checked as poison, and a meaning uses another to mark an approximation.
            flags -= if each.opcode == G_SELECT { Flags::empty() } else { Flags::NNAN | Flags::NINF };
            flags -= if each.flags.contains(Flags::SPELLED_OUT) { Flags::AFN } else { Flags::empty() };
        }
        let operands = args.iter().map(|arg| arg.bits.id).collect();
        self.stretch.claims.push(Claim { inst: each.inst, flags, result: result.bits.id, operands });
    }

    /// When the flags of a `G_PTR_ADD` other than `nuw` and `nsw` make it poison. Only a proof asks where objects end.
    pub(super) fn leaves_object(&self, flags: Flags, pointer: Term<'t>, offset: Term<'t>) -> Term<'t> {
        let terms = self.stage.terms;
        if offset.is(0) {
            return terms.truth(false);
        }
        let wraps = || (pointer + offset).less(pointer, false) ^ offset.sign();
        let leaves = || terms.make(Op::Guess("leaves its object".into()), 1, &[pointer, offset]);
        let is_asked = flags.contains(Flags::INBOUNDS) && self.stage.is_proving();
        terms.any(
            [flags.intersects(Flags::NUSW | Flags::INBOUNDS).then(wraps), is_asked.then(leaves)].into_iter().flatten(),
        )
    }

    fn note_step(&mut self, lane: &Lane<'_, 't>, leaves: Term<'t>) {
        let bytes = lane.args[1].as_constant().and_then(|bytes| u32::try_from(bytes).ok());
        if let Some(bytes) = bytes.filter(|_| !leaves.is(0) && self.stage.is_proving() && !lane.args[1].sign().is(1)) {
            let from = self.place(lane.of.types[0].address_space().unwrap_or(0), lane.args[0]);
            self.stretch.steps.push(Step { from, bytes, leaves });
        }
    }
}
