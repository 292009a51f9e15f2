//! When one value may stand for another.

use super::{Check, Comparison};
use crate::semantics::state::{Float, Value};
use crate::semantics::terms::float::{FloatOp, Format, Kind};
use crate::semantics::terms::{Contents, Node, Op, Term};

/// How many choices are looked through for the operation that made a float.
const MAX_CHOICES: u32 = 4;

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
        let start = self.checks.len();
        if !self.stage.is_proving() {
            self.informative.push((!wanted.poison).is_nonzero());
        }
        for [old, new] in wanted.defined_runs(got) {
            if !old.bits.is_same_as(new.bits) {
                self.same_bits(old, new, &subject);
            }
            self.no_more_poison(old, new, &subject);
        }
        let ids = [wanted, got].map(|value| [value.bits.id, value.poison.id]);
        self.checks[start..].iter_mut().for_each(|check| check.values = Some(ids));
        &mut self.checks[start..]
    }

    fn same_bits(&mut self, old: Value<'t>, new: Value<'t>, subject: &impl Fn() -> String) {
        let pair = |(at, piece): (u32, Term<'t>)| [old, new].map(|value| value.extract(at, piece.bits()));
        let pieces: Vec<_> = old.bits.pieces().into_iter().map(pair).collect();
        let fails = self.stage.terms.any(pieces.iter().map(|&[old, new]| self.has_other_bits(old, new)));
        let doubt = if self.stage.is_proving() {
            None
        } else if pieces.iter().any(|[old, _]| self.may_be_far_off(old.bits)) {
            Some("an approximate result is off by more than 2^-8, which may be allowed")
        } else {
            // A padding lane may bring poison to bits that are undefined in the input.
            let is_padded = self.stage.has_guessed.get() && new.bits.contains(Contents::FROZEN);
            is_padded.then_some("the result may freeze poison where the input computes with undefined bits")
        };
        if let Some(check) = self.forbid(fails, subject) {
            check.sides = Some([old.bits.id, new.bits.id]);
            check.doubt = check.doubt.take().or(doubt.map(Into::into));
        }
    }

    fn no_more_poison(&mut self, old: Value<'t>, new: Value<'t>, subject: &impl Fn() -> String) {
        let (mut fails, mut cause) = (old.poison_added_by(new, self.excuse), None);
        if !self.stage.is_proving() && !fails.is(0) {
            let has = |contents| old.bits.contains(contents) || old.poison.contains(contents);
            if has(Contents::UNSETTLED) && !has(Contents::FROZEN) {
                // Poison does no harm in bits that nothing may rely on.
                let open = self.stage.terms.make(Op::Openness, old.width(), &[old.bits]);
                fails = (new.poison & !old.poison & !open).is_nonzero();
            }
            let is_padded = self.stage.has_guessed.get() && new.poison.contains(Contents::GARBAGE);
            let causes = [
                (has(Contents::UNSETTLED) || is_padded, "computes with undefined bits"),
                (has(Contents::GUESS), "depends on something unknown"),
                (has(Contents::APPROXIMATION), "has an approximate result"),
            ];
            cause = causes.into_iter().find_map(|(holds, cause)| holds.then_some(cause));
        }
        if let Some(check) = self.forbid(fails, subject) {
            let doubt = cause.map(|cause| format!("{} is poison where the input {cause}", check.subject));
            check.doubt = check.doubt.take().or(doubt);
        }
    }

    /// When a piece of the implementation's value differs, in bits that neither side has as poison.
    fn has_other_bits(&self, wanted: Value<'t>, got: Value<'t>) -> Term<'t> {
        let (terms, differs) = (self.stage.terms, wanted.bits.differs_in_pieces(got.bits));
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
            Node { op: Op::Float(FloatOp { kind: Kind::Library(_), .. }), args, .. }
                if self.got.trace.calls_routine =>
            {
                args.iter().any(is_approximate)
            }
            _ => is_approximate(&wanted.id),
        }
    }
}
