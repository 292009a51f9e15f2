//! What an instruction allows later passes without changing its own value: fast-math flags, and not being strict.

use hashbrown::{HashMap, HashSet};

use super::Comparison;
use crate::mir::{Flags, Opcode, Traits};
use crate::semantics::state::{Claim, Float, State, Stretch, StrictOperation};
use crate::semantics::terms::float::Kind;
use crate::semantics::terms::{Id, Term};

/// The most terms that are taken for the steps of one instruction.
const MAX_STEPS: usize = 2000;

/// The most strict operations of one kind that are tried for one whose terms differ from all.
const MAX_CANDIDATES: usize = 64;

/// The opcode, operands and width of a claim's lane.
fn operation<'c>(side: &State<'_>, claim: &'c Claim) -> (Opcode, &'c [Id], u32) {
    let operands = if claim.operands.is_empty() { std::slice::from_ref(&claim.result) } else { &claim.operands };
    (side.function.insts[claim.inst].opcode, operands, side.stage.terms.term(claim.result).bits())
}

impl<'a, 't> Comparison<'a, 't> {
    /// A flag must be on the same operation in the input, or on one that this is a step of.
    pub(super) fn claims(&mut self, old: &'a Stretch<'t>, new: &'a Stretch<'t>) {
        let (wanted, got) = (self.wanted, self.got);
        let flagged = |stretch: &'a Stretch<'t>| stretch.claims.iter().filter(|claim| !claim.flags.is_empty());
        if flagged(new).next().is_none() {
            return;
        }
        let is_written = |claim: &&Claim| !got.function.insts[claim.inst].flags.contains(Flags::SPELLED_OUT);
        let kept: HashSet<_> = new.claims.iter().filter(is_written).map(|claim| operation(got, claim)).collect();
        let (mut by_operation, mut by_term, mut of_rewritten) = (HashMap::new(), HashMap::new(), Flags::empty());
        for claim in &old.claims {
            *by_operation.entry(operation(wanted, claim)).or_insert(Flags::empty()) |= claim.flags;
            let is_rewritten = !claim.flags.is_empty() && !kept.contains(&operation(wanted, claim));
            of_rewritten |= if is_rewritten { claim.flags } else { Flags::empty() };
            for step in if is_rewritten { self.steps(claim) } else { vec![claim.result] } {
                *by_term.entry(step).or_insert(Flags::empty()) |= claim.flags;
            }
        }
        let missing = |claim: &Claim| {
            let given = by_operation.get(&operation(got, claim)).into_iter().chain(by_term.get(&claim.result));
            given.fold(claim.flags, |missing, &given| missing - given)
        };
        // A lane that the input lacks only pads a vector, if another lane of its instruction has the right to the
        // flags.
        let entitled: HashSet<_> = flagged(new).filter(|it| missing(it).is_empty()).map(|it| it.inst).collect();
        let is_padding =
            |claim: &Claim| entitled.contains(&claim.inst) && !by_operation.contains_key(&operation(got, claim));
        for claim in flagged(new).filter(|claim| got.program.live.contains(claim.inst) && !is_padding(claim)) {
            let missing = missing(claim);
            let text = |flags: Flags| {
                let words = flags.words().collect::<Vec<_>>().join(" ");
                format!("`{}` has `{words}`, which the input", got.function.display_inst(claim.inst))
            };
            if !of_rewritten.contains(missing) {
                self.fail(format!("{} does not give it", text(missing - of_rewritten)));
            } else if !missing.is_empty() && self.caveat.is_none() && !self.is_folded(claim) {
                self.caveat = Some(format!("{} may not give it", text(missing)));
            }
        }
    }

    /// The terms between the operands of a lane and its result.
    fn steps(&self, claim: &Claim) -> Vec<Id> {
        let (graph, mut count) = (self.stage.terms.graph.borrow(), 0);
        let pieces = claim.operands.iter().flat_map(|&operand| graph.pieces(operand));
        let operands: Vec<Id> = pieces.map(|piece| graph.origin(piece).0).collect();
        let mut cone = graph.cone([claim.result], |id| {
            count += 1;
            count > MAX_STEPS || operands.contains(&id)
        });
        cone.retain(|id| *id == claim.result || !operands.contains(id));
        cone
    }

    /// Whether the result is only some bits of other terms, so that no search finds it among the steps of an
    /// instruction.
    fn is_folded(&self, claim: &Claim) -> bool {
        let result = self.stage.terms.term(claim.result);
        result.pieces().len() > 1 || result.as_constant().is_some() || claim.operands.contains(&claim.result)
    }

    /// Each strict operation must be done on the same operands, and no other may raise an exception.
    pub(super) fn strict_operations(&mut self, old: &'a Stretch<'t>, new: &'a Stretch<'t>) {
        let (wanted, got) = (self.wanted, self.got);
        let flags = |side: &State<'t>, it: &StrictOperation<'t>| side.function.insts[it.inst].flags;
        let is_strict =
            |side: &State<'t>, it: &StrictOperation<'t>| side.function.insts[it.inst].opcode.is(Traits::EFFECT);
        let may_raise = |side, it: &StrictOperation<'t>| !flags(side, it).contains(Flags::NOFPEXCEPT);
        let mut has_any = false;
        for each in old.strict.iter().filter(|it| is_strict(wanted, it)) {
            let candidates = new.strict.iter().filter(|it| may_raise(got, it) || !may_raise(wanted, each));
            let fails = !self.is_among(each, candidates) & !each.is_poison;
            self.forbid(fails, || format!("`{}` is no longer strict", wanted.function.display_inst(each.inst)));
            has_any = true;
        }
        let is_new = |it: &&StrictOperation<'t>| {
            is_strict(got, it) && may_raise(got, it) && !flags(got, it).contains(Flags::SPELLED_OUT)
        };
        for each in new.strict.iter().filter(|it| has_any && is_new(it)) {
            let fails = !self.is_among(each, old.strict.iter()) & !each.is_poison;
            self.forbid(fails, || {
                format!("`{}` may raise an exception that the input does not", got.function.display_inst(each.inst))
            });
        }
    }

    fn is_among(
        &mut self,
        one: &StrictOperation<'t>,
        all: impl Iterator<Item = &'a StrictOperation<'t>> + Clone,
    ) -> Term<'t> {
        let (terms, all) = (self.stage.terms, all.filter(|other| other.kind == one.kind));
        let commutes = matches!(one.kind, Kind::Add | Kind::Mul | Kind::Fma);
        let orders = |other: &'a StrictOperation<'t>| {
            let mut swapped = other.floats.clone();
            swapped.swap(0, usize::from(commutes));
            [other.floats.clone(), swapped]
        };
        let ids = |floats: &[Float<'t>]| floats.iter().map(|it| it.bits.id).collect::<Vec<_>>();
        if all.clone().flat_map(orders).any(|floats| ids(&floats) == ids(&one.floats)) {
            return terms.truth(true);
        }
        if self.stage.is_proving() && all.clone().any(|other| other.floats[0].format != one.floats[0].format) {
            self.doubt("a strict operation is done in another format, where other exceptions arise".into());
        }
        let differs = |(&a, &b): (&Float<'t>, &Float<'t>)| {
            let format = if a.format.bits() < b.format.bits() { b.format } else { a.format };
            let [a, b] = [a, b].map(|it| if it.format == format { it } else { it.convert(format) });
            a.bits.differs(b.bits) & !(a.is_nan() & b.is_nan())
        };
        if all.clone().nth(MAX_CANDIDATES).is_some() {
            self.caveat = Some("there are too many strict operations to tell which is which".into());
            return terms.truth(true);
        }
        terms.any(all.flat_map(orders).map(|floats| !terms.any(one.floats.iter().zip(&floats).map(differs))))
    }
}
