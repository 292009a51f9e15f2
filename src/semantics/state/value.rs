//! What a register holds.

use crate::semantics::terms::Term;

/// Bits, and a mask of those that are poison.
#[derive(Clone, Copy)]
pub struct Value<'t> {
    pub bits: Term<'t>,
    pub poison: Term<'t>,
    /// Where it points, if that is into an object which no other pointer reaches.
    pub pointee: Option<Pointee<'t>>,
}

/// A place in a private object.
#[derive(Clone, Copy)]
pub struct Pointee<'t> {
    pub object: usize,
    pub offset: Term<'t>,
}

impl<'t> Value<'t> {
    pub fn new(bits: Term<'t>, poison: Term<'t>) -> Value<'t> {
        Value { bits, poison, pointee: None }
    }

    pub fn plain(bits: Term<'t>) -> Value<'t> {
        Value::new(bits, bits.like(0))
    }

    pub fn width(self) -> u32 {
        self.bits.bits()
    }

    /// Moves the bits and their poison alike.
    pub fn map(self, action: impl Fn(Term<'t>) -> Term<'t>) -> Value<'t> {
        Value::new(action(self.bits), action(self.poison))
    }

    pub fn extract(self, offset: u32, bits: u32) -> Value<'t> {
        if bits == self.width() { self } else { self.map(|term| term.extract(offset, bits)) }
    }

    pub fn split(self, part_bits: u32) -> Vec<Value<'t>> {
        (0..self.width() / part_bits).map(|index| self.extract(index * part_bits, part_bits)).collect()
    }

    /// Low part first. There must be at least one.
    pub fn concat(parts: &[Value<'t>]) -> Value<'t> {
        if let [whole] = *parts {
            return whole;
        }
        let terms = parts[0].bits.terms;
        Value::new(terms.concat(parts.iter().map(|part| part.bits)), terms.concat(parts.iter().map(|part| part.poison)))
    }

    pub fn select(condition: Term<'t>, yes: Value<'t>, no: Value<'t>) -> Value<'t> {
        let mask = |[yes, no]: [Term<'t>; 2]| match yes.as_spread().zip(no.as_spread()) {
            Some((first, second)) if yes.id != no.id => {
                (first.under(condition) | second.under(!condition)).spread(yes.bits())
            }
            _ => condition.select(yes, no),
        };
        let masks = yes.poison.align(no.poison).into_iter().map(mask);
        Value::new(condition.select(yes.bits, no.bits), condition.terms.concat(masks))
    }

    pub fn is_poison(self) -> Term<'t> {
        let is_set = |(_, mask): (u32, Term<'t>)| mask.as_spread().unwrap_or_else(|| mask.is_nonzero());
        self.bits.terms.any(self.poison.pieces().into_iter().map(is_set))
    }

    pub fn poison_if(self, condition: Term<'t>) -> Value<'t> {
        if condition.is(0) { self } else { Value { poison: self.poison | condition.spread(self.width()), ..self } }
    }

    /// Its runs other than the undefined ones, each with the same bits of `other`.
    pub fn defined_runs(self, other: Value<'t>) -> Vec<[Value<'t>; 2]> {
        let (mut runs, mut start) = (Vec::new(), 0);
        let gaps = self.bits.pieces().into_iter().filter(|(_, piece)| piece.is_unsettled());
        for (end, next) in gaps.map(|(at, piece)| (at, at + piece.bits())).chain([(self.width(), 0)]) {
            runs.extend((start < end).then(|| [self, other].map(|value| value.extract(start, end - start))));
            start = next;
        }
        runs
    }

    /// When `other` has poison in a bit where this has none. What `known` says does not hold is left out.
    pub fn poison_added_by(self, other: Value<'t>, known: Term<'t>) -> Term<'t> {
        if other.poison.is(0) || other.poison.id == self.poison.id {
            return known.terms.truth(false);
        }
        let added = |[old, new]: [Term<'t>; 2]| match old.as_spread().zip(new.as_spread()) {
            Some((old, new)) => new.unless(old).unless(known) & !old,
            None => (new & !old).is_nonzero(),
        };
        known.terms.any(self.poison.align(other.poison).into_iter().map(added))
    }

    /// Whether the terms alone show that `other` may stand for it.
    pub fn plainly_allows(self, other: Value<'t>, known: Term<'t>) -> bool {
        let is_same =
            |[old, new]: [Value<'t>; 2]| old.bits.is_same_as(new.bits) && old.poison_added_by(new, known).is(0);
        self.defined_runs(other).into_iter().all(is_same)
    }
}
