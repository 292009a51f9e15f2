//! When one value may stand for another.

use super::{Check, Comparison};
use crate::semantics::state::{Float, Value};
use crate::semantics::terms::float::{FloatOp, Format, Kind};
use crate::semantics::terms::{Contents, Node, Op, Term};

/// How many choices are looked through for the operation that made a float.
const MAX_CHOICES: u32 = 4;

pub fn differ<'t>(a: Term<'t>, b: Term<'t>) -> Term<'t> {
    if a.id == b.id { a.terms.truth(false) } else { a.terms.any(a.align(b).into_iter().map(|[a, b]| a.differs(b))) }
}

/// When a term is a NaN that an operation has made, and its format.
fn made_nan(bits: Term<'_>, choices: u32) -> Option<(Term<'_>, Format)> {
    let Node { op, args, .. } = bits.node();
    match op {
        Op::Float(float) => float.result().map(|format| (Float { bits, format }.is_nan(), format)),
        Op::Ite if choices > 0 => {
            let [yes, no] = [1, 2].map(|arm| made_nan(bits.terms.term(args[arm]), choices - 1));
            let when = |arm: Option<(_, Format)>| arm.map_or(bits.terms.truth(false), |(when, _)| when);
            Some((bits.terms.term(args[0]).select(when(yes), when(no)), no.or(yes)?.1))
        }
        _ => None,
    }
}

impl<'t> Comparison<'_, 't> {
    /// Requires that `got` has the bits of `wanted` wherever those are neither poison nor undefined.
    pub fn values(&mut self, wanted: Value<'t>, got: Value<'t>, subject: impl Fn() -> String) -> &mut [Check] {
        let (start, terms) = (self.checks.len(), self.stage.terms);
        if !self.stage.is_proving() {
            self.informative.push((!wanted.poison).is_nonzero());
        }
        for [old, new] in wanted.defined_runs(got) {
            let mut added_poison = old.poison_added_by(new, self.excuse);
            let mut doubt = None;
            if !old.bits.is_same_as(new.bits) {
                let pieces =
                    old.bits.pieces().into_iter().map(|(at, it)| [old, new].map(|value| value.extract(at, it.bits())));
                let (pieces, is_far) =
                    (Vec::from_iter(pieces), |[old, _]: &[Value<'t>; 2]| self.may_be_far_off(old.bits));
                let far = pieces
                    .iter()
                    .any(is_far)
                    .then_some("an approximate result is off by more than 2^-8, which may be allowed");
                let fails = terms.any(pieces.iter().map(|&[old, new]| self.has_other_bits(old, new)));
                if let Some(check) = self.forbid(fails, &subject) {
                    check.sides = Some([old.bits.id, new.bits.id]);
                    check.doubt = check.doubt.take().or(far.map(Into::into));
                }
            }
            let is_open = |contents| old.bits.contains(contents) || old.poison.contains(contents);
            if !self.stage.is_proving() && !added_poison.is(0) && is_open(Contents::UNSETTLED) {
                // Poison does no harm in bits that nothing may rely on. A padding lane may bring it there.
                doubt = Some(format!("{} is poison where the input computes with undefined bits", subject()));
                if !is_open(Contents::FROZEN) {
                    let open = terms.make(Op::Openness, old.width(), &[old.bits]);
                    added_poison = (new.poison & !old.poison & !open).is_nonzero();
                }
            } else if !self.stage.is_proving() && old.bits.contains(Contents::GUESS) {
                doubt = Some(format!("{} is poison where the input's depends on something unknown", subject()));
            } else if !self.stage.is_proving() && old.bits.contains(Contents::APPROXIMATION) {
                doubt = Some("an approximate result is poison where the exact one is not".into());
            }
            if let Some(check) = self.forbid(added_poison, &subject) {
                check.doubt = check.doubt.take().or(doubt);
            }
        }
        let ids = [wanted, got].map(|value| [value.bits.id, value.poison.id]);
        self.checks[start..].iter_mut().for_each(|check| check.values = Some(ids));
        &mut self.checks[start..]
    }

    /// When a piece of the implementation's value differs, in bits that neither side has as poison.
    fn has_other_bits(&self, wanted: Value<'t>, got: Value<'t>) -> Term<'t> {
        let (terms, differs) = (self.stage.terms, differ(wanted.bits, got.bits));
        if differs.is(0) {
            return differs;
        }
        let poison = if self.stage.is_proving() { wanted.poison } else { wanted.poison | got.poison };
        let Some((is_nan, format)) = made_nan(wanted.bits, MAX_CHOICES) else {
            return poison
                .as_spread()
                .map_or_else(|| ((wanted.bits ^ got.bits) & !poison).is_nonzero(), |it| differs & !it);
        };
        let [old, new] = [wanted, got].map(|value| Float { bits: value.bits, format });
        let mut is_allowed = is_nan & new.is_nan();
        if let Node { op: Op::Float(float), args, .. } = wanted.bits.node()
            && float.is_approximate
            && !self.stage.is_proving()
        {
            is_allowed = is_allowed | new.is_near(old);
            if let Kind::Library(function) = float.kind {
                let is_odd = |&arg| !Float { bits: terms.term(arg), format }.is_moderate_for(function);
                is_allowed = is_allowed | terms.any(args.iter().map(is_odd));
            }
        }
        // A NaN's own bits are open, so that they never certainly differ.
        (differs | is_nan) & !is_allowed & !Value::new(poison, poison).is_poison()
    }

    /// Hardware may be further off than the margin. The C library is not, if its arguments are exact.
    fn may_be_far_off(&self, wanted: Term<'t>) -> bool {
        let is_approximate = |&id: &_| wanted.terms.term(id).contains(Contents::APPROXIMATION);
        match wanted.node() {
            _ if self.stage.is_proving() => false,
            Node { op: Op::Float(FloatOp { kind: Kind::Library(_), .. }), args, .. }
                if self.got.trace.calls_routine =>
            {
                args.iter().any(is_approximate)
            }
            _ => is_approximate(&wanted.id),
        }
    }
}
