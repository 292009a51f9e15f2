//! Undefined bits.
//!
//! Those of `G_IMPLICIT_DEF` and `G_ANYEXT` are *unsettled*: no register need hold them, so each instruction that
//! computes with them sees other bits. Its result is settled. In a specification only `G_FREEZE` settles them, since
//! any other instruction may be folded away.

use std::ops::Range;

use super::{Input, Machine, Role, Term, Value};
use crate::mir::{Opcode, Traits, VReg};

/// Whether an opcode passes unsettled bits on as they are.
pub(super) fn only_moves(opcode: Opcode) -> bool {
    opcode.is(Traits::ARTIFACT) && opcode != Opcode::G_SEXT || opcode == Opcode::G_IMPLICIT_DEF
}

impl<'t> Machine<'_, 't> {
    /// Whether the undefined bits that arise in an instruction are unsettled.
    pub(super) fn leaves_unsettled(&self, opcode: Opcode) -> bool {
        only_moves(opcode) || self.role == Role::Specification && opcode != Opcode::G_FREEZE
    }

    /// New undefined bits.
    pub(super) fn undefined(&mut self, bits: u32) -> Term<'t> {
        self.new_undefined(bits, self.makes_unsettled)
    }

    fn new_undefined(&mut self, bits: u32, is_unsettled: bool) -> Term<'t> {
        let origin = if self.role == Role::Specification { 0 } else { self.origin };
        let count = self.undefined_counts.entry(origin).or_default();
        *count += 1;
        let input = match self.role {
            Role::Specification if is_unsettled => Input::UnsettledChoice(*count),
            Role::Specification => Input::Choice(*count),
            _ => Input::Garbage(origin, *count),
        };
        let term = self.terms.input(input, bits);
        self.stage.has_unsettled_choices |= is_unsettled && self.role == Role::Specification;
        self.unsettled.extend(is_unsettled.then_some(term.id));
        term
    }

    /// `usual`, although a specification allows other bits where `is_open` holds.
    pub(super) fn loosely(&mut self, usual: Term<'t>, is_open: Term<'t>) -> Term<'t> {
        if self.role == Role::Specification {
            is_open.select(self.new_undefined(usual.bits(), false), usual)
        } else {
            usual
        }
    }

    pub(super) fn garbles_poison(&self) -> bool {
        self.role == Role::Implementation && self.stage.has_unsettled_choices
    }

    /// `bits` with garbage where an instruction itself makes poison. A result that the specification leaves partly
    /// undefined is compared by these bits, since the mask of poison spreads further than the garbage can.
    pub(super) fn garbled(&mut self, bits: Term<'t>, poison: Term<'t>) -> Term<'t> {
        if !self.garbles_poison() || poison.is(0) {
            return bits;
        }
        bits ^ (poison & self.new_undefined(bits.bits(), false))
    }

    /// The value, all poison under a condition.
    pub(super) fn spoiled_if(&mut self, value: Value<'t>, condition: Term<'t>) -> Value<'t> {
        Value { bits: self.garbled(value.bits, condition.spread(value.width())), ..value }.poison_if(condition)
    }

    /// A choice between two values. In a specification, bits that are unsettled in both stay so.
    pub(super) fn unsettled_where_both(&mut self, mut chosen: Term<'t>, sides: [Term<'t>; 2]) -> Term<'t> {
        if self.role != Role::Specification || self.unsettled.is_empty() {
            return chosen;
        }
        let [first, second] = sides.map(|side| self.unsettled_runs(side));
        let overlaps = first.iter().flat_map(|a| second.iter().map(|b| a.start.max(b.start)..a.end.min(b.end)));
        for Range { start, end } in overlaps.filter(|run| !run.is_empty()) {
            let kept = |from: u32, to: u32| (from < to).then(|| chosen.extract(from, to - from));
            let parts = [kept(0, start), Some(self.new_undefined(end - start, true)), kept(end, chosen.bits())];
            chosen = self.terms.concat(parts.into_iter().flatten());
        }
        chosen
    }

    fn unsettled_runs(&self, term: Term<'t>) -> Vec<Range<u32>> {
        let (graph, mut end) = (self.terms.graph.borrow(), 0);
        let run = |piece| {
            let start = end;
            end += graph.bits(piece);
            self.unsettled.contains(&graph.origin(piece).0).then_some(start..end)
        };
        graph.pieces(term.id).into_iter().filter_map(run).collect()
    }

    /// What one read of a register sees.
    pub(super) fn read_register(&mut self, reg: VReg) -> Value<'t> {
        let (value, terms) = (self.register(reg), self.terms);
        if self.unsettled.is_empty() {
            return value;
        }
        let is_unsettled = |machine: &Self, piece| machine.unsettled.contains(&terms.graph.borrow().origin(piece).0);
        let pieces = terms.graph.borrow().pieces(value.bits.id);
        if !pieces.iter().any(|&piece| is_unsettled(self, piece)) {
            return value;
        }
        let seen = |&piece| {
            if is_unsettled(self, piece) { self.undefined(terms.term(piece).bits()) } else { terms.term(piece) }
        };
        Value { bits: terms.concat(pieces.iter().map(seen)), ..value }
    }
}
