//! Finding the implementation's term for each lane that the specification computes.
//!
//! Candidates are the implementation's lanes that have the same values in a few made-up worlds. A candidate is taken
//! only if a *lemma* shows that the specification allows it. So the two go on with the same terms, each question to the
//! solver is about one instruction, and most have been asked before.

use std::cell::{Cell, RefCell};
use std::cmp::Reverse;

use hashbrown::HashMap;

use super::judge::{Judge, Ruling};
use crate::mir::{Inst, Int, wrap_unsigned};
use crate::semantics::compare::Pair;
use crate::semantics::state::{Counterparts, Float, Latitude, Value, Witness};
use crate::semantics::terms::float::{FloatOp, Kind};
use crate::semantics::terms::{Contents, Cut, Evaluator, Excerpt, Id, Node, Op, Term, Terms};
use crate::semantics::trials::Trial;

const WORLDS: usize = 8;

/// How many lanes after the last counterpart, and how many before it, are looked at.
const AHEAD: usize = 2048;
const BEHIND: usize = 256;

/// How many candidates are compared as terms, how many get a lemma about the operands alone, and how many one that
/// looks into the operands too.
const MAX_COMPARED: usize = 64;
const MAX_TRIED: usize = 16;
const MAX_TRIED_DEEPLY: usize = 2;

/// The most terms in a lemma about the operands alone, and in any other.
const MAX_LEMMA_TERMS: usize = 20_000;
const MAX_DEEP_TERMS: usize = 400;

/// The low bits of a term in each world.
type Print = [u64; WORLDS];

#[derive(Default)]
struct Offers {
    /// The bits and poison of each lane, its line, and its print once that is needed.
    lanes: Vec<([Id; 2], u32, Option<Print>)>,
    /// The position and poison of each lane, and of its lowest piece.
    by_bits: HashMap<Id, (usize, Id)>,
    cursor: usize,
    /// The bits and poison of each frozen lane, and the result.
    freezes: Vec<[Id; 3]>,
    /// The lane and the bit after those that have been matched.
    freeze_cursor: (usize, u32),
    /// The number of terms when the last lane was noted.
    known_terms: usize,
}

pub struct Matcher<'a> {
    pair: &'a Pair<'a>,
    judge: &'a Judge,
    /// Whether a lemma that passes its tests is used without a proof.
    assumes: bool,
    /// Why the first such lemma has none.
    pub assumption: RefCell<Option<String>>,
    /// Whether an approximate result has no counterpart, so that what follows from it has none.
    is_adrift: Cell<bool>,
    offers: RefCell<Offers>,
    worlds: RefCell<[Evaluator; WORLDS]>,
}

impl<'a> Matcher<'a> {
    pub fn new(pair: &'a Pair<'a>, judge: &'a Judge, assumes: bool) -> Matcher<'a> {
        let (assumption, is_adrift, offers, worlds) = Default::default();
        Matcher { pair, judge, assumes, assumption, is_adrift, offers, worlds }
    }

    /// Forgets the lanes of the last block.
    pub fn restart(&self) {
        self.offers.take();
    }

    /// A term's value in each world, with the mask of its undefined bits. No input is poison there.
    fn simulate(&self, term: Term<'_>) -> [[Int; 2]; WORLDS] {
        let (graph, mut worlds) = (term.terms.graph.borrow(), self.worlds.borrow_mut());
        std::array::from_fn(|world| {
            let bits = worlds[world].value(&graph, &Trial::new(&self.pair.hints, 4 * world as u64, &[]), term.id);
            [bits.value.clone(), bits.undefined.clone()]
        })
    }

    fn print(&self, term: Term<'_>) -> Print {
        self.simulate(term).map(|[value, _]| u64::try_from(wrap_unsigned(&value, 64)).unwrap_or(0))
    }

    /// Whether `new` has the defined bits of `old` in every world.
    pub fn seems_allowed(&self, old: Value<'_>, new: Term<'_>) -> bool {
        let [old, poison, new] = [old.bits, old.poison, old.bits.terms.term(new.id)].map(|term| self.simulate(term));
        let differs = |world: usize| {
            (&old[world][0] ^ &new[world][0]) & !(&old[world][1] | &poison[world][0] | &poison[world][1])
        };
        (0..WORLDS).all(|world| differs(world).is_zero())
    }

    /// The lanes whose low bits equal `wanted` in the worlds where `is_free` does not hold, the likeliest first.
    fn candidates<'t>(&self, wanted: Term<'t>, is_free: Term<'t>, inst: Inst) -> Vec<(usize, Value<'t>)> {
        let (terms, bits, mut offers) = (wanted.terms, wanted.bits(), self.offers.borrow_mut());
        let (print, low_bits) = (self.print(wanted), u64::MAX >> 64u32.saturating_sub(bits));
        let masks = self.simulate(is_free).map(|[holds, may]| if (holds | may).is_zero() { low_bits } else { 0 });
        let (cursor, count) = (offers.cursor, offers.lanes.len());
        let positions = (cursor..count.min(cursor + AHEAD)).chain((cursor.saturating_sub(BEHIND)..cursor).rev());
        let agreeing = |position: usize| {
            let (ids, _, known) = &mut offers.lanes[position];
            let lane = Some(value_of(terms, *ids)).filter(|lane| lane.width() >= bits)?;
            let other = known.get_or_insert_with(|| self.print(lane.bits));
            (0..WORLDS).all(|world| (other[world] ^ print[world]) & masks[world] == 0).then_some((position, lane))
        };
        let all: Vec<_> = positions.filter_map(agreeing).take(MAX_COMPARED).collect();
        // Several steps of an expansion may be right already, but what follows uses the last.
        let line = self.pair.specification.function.insts[inst].line;
        let (mut steps, others): (Vec<_>, Vec<_>) = all.into_iter().partition(|&(at, _)| offers.lanes[at].1 == line);
        if steps.len() <= MAX_TRIED {
            steps.sort_by_key(|&(position, _)| Reverse(position));
        }
        [steps, others].concat()
    }

    /// The low bits of the first candidate that are the very same term.
    fn identical<'t>(wanted: Term<'t>, candidates: &[(usize, Value<'t>)]) -> Option<(usize, Value<'t>)> {
        let is_it = |(_, lane): &&(usize, Value<'t>)| lane.bits.extract(0, wanted.bits()).id == wanted.id;
        candidates.iter().find(is_it).map(|&(position, lane)| (position, lane.extract(0, wanted.bits())))
    }

    /// Whether the implementation has made this very term.
    fn is_shared(&self, term: Term<'_>) -> bool {
        (term.id.as_u32() as usize) < self.offers.borrow().known_terms && !matches!(term.node().op, Op::Float(_))
    }

    /// Whether the lane may have the value `other`. A deep lemma also sees how the operands were made.
    fn lemma(&self, lane: &Latitude<'_>, other: Term<'_>, operands: &Cut, is_deep: bool) -> bool {
        let (terms, usual) = (lane.excuse.terms, lane.usual.bits);
        let fails = is_forbidden(lane, terms.term(other.id));
        let excerpts = match is_deep {
            false => vec![Excerpt::of(&terms.graph.borrow(), fails.id, operands, MAX_LEMMA_TERMS, false)],
            true => {
                let in_context = fails & !lane.usual.is_poison();
                let graph = terms.graph.borrow();
                let cuts = [(fails, Cut::between(&graph, [usual.id, other.id])), (in_context, Cut::default())];
                cuts.iter().map(|(root, cut)| Excerpt::of(&graph, root.id, cut, MAX_DEEP_TERMS, false)).collect()
            }
        };
        for excerpt in excerpts {
            match self.judge.rule(&excerpt) {
                Ruling::Never => return true,
                Ruling::Holds(_) | Ruling::Unconfirmed(_) => {}
                Ruling::Open(_) if !self.assumes => return false,
                Ruling::Open(reason) => {
                    let function = self.pair.specification.function;
                    let (name, line) = (function.opcode_name(lane.inst), function.insts[lane.inst].line);
                    self.assumption
                        .borrow_mut()
                        .get_or_insert_with(|| format!("{reason}, for the {name} in line {line}"));
                    return true;
                }
            }
        }
        false
    }

    /// A counterpart made of several lanes of `part_bits` bits each.
    fn in_parts<'t>(
        &self,
        lane: &Latitude<'t>,
        part_bits: u32,
        is_free: Term<'t>,
        operands: &Cut,
    ) -> Option<(usize, Value<'t>)> {
        let (own, mut last) = (lane.usual.bits, self.offers.borrow().cursor);
        let part = |offset: u32| {
            let wanted = own.extract(offset, part_bits.min(own.bits() - offset));
            if wanted.as_constant().is_some() {
                return Some(Value::plain(wanted));
            }
            let candidates = self.candidates(wanted, is_free, lane.inst);
            let passes = |&(_, lane): &(usize, Value<'t>)| {
                let fails = lane.bits.differs(wanted) & !is_free;
                self.judge
                    .test(&Excerpt::of(&own.terms.graph.borrow(), fails.id, operands, MAX_LEMMA_TERMS, false))
                    .is_none()
            };
            let mut others = candidates.iter().take(MAX_TRIED).map(|&(at, lane)| (at, lane.extract(0, wanted.bits())));
            let shared = || self.is_shared(wanted).then_some((last, Value::plain(wanted)));
            let (position, lane) =
                Self::identical(wanted, &candidates).or_else(shared).or_else(|| others.find(passes))?;
            last = last.max(position);
            Some(lane)
        };
        let parts: Vec<_> = (0..own.bits()).step_by(part_bits as usize).map(part).collect::<Option<_>>()?;
        Some((last, Value::concat(&parts)))
    }

    fn search<'t>(&self, lane: &Latitude<'t>, own: Term<'t>, operands: &[Value<'t>]) -> Option<(usize, Value<'t>)> {
        let terms = own.terms;
        let is_nan = lane.format.map(|format| Float { bits: lane.usual.bits, format }.is_nan());
        let is_free = terms.any(lane.others.iter().map(|&(when, _)| when).chain(is_nan)) | lane.excuse;
        let candidates = self.candidates(lane.usual.bits, is_free | lane.usual.is_poison(), lane.inst);
        let identical = Self::identical(own, &candidates);
        let cut = || Cut::at(&terms.graph.borrow(), operands.iter().map(|operand| operand.bits.id));
        if let (Some((position, _)), Some(&(last, other))) = (identical, candidates.first())
            && lane.has_others()
            && last > position
            && self.offers.borrow().lanes[last].1 == self.pair.specification.function.insts[lane.inst].line
        {
            // The result goes on to settle what the hardware leaves open.
            let other = other.extract(0, own.bits());
            return if self.lemma(lane, other.bits, &cut(), false) { Some((last, other)) } else { identical };
        } else if identical.is_some() || self.is_shared(own) || self.judge.is_spent() {
            return identical;
        }
        let cursor = self.offers.borrow().cursor;
        let is_itself = |it: &&Value<'t>| it.width() == own.bits() && self.seems_allowed(lane.usual, it.bits);
        let whole = candidates.iter().take(MAX_TRIED).map(|&(at, lane)| (at, lane.extract(0, own.bits())));
        let whole: Vec<_> = whole.chain(operands.iter().filter(is_itself).map(|&it| (cursor, it))).collect();
        let holds = |other: Term<'t>, is_deep| self.lemma(lane, other, &cut(), is_deep);
        let split = |bits| self.in_parts(lane, bits, is_free, &cut()).filter(|(_, it)| holds(it.bits, false));
        (whole.iter().copied().find(|(_, it)| holds(it.bits, false)))
            .or_else(|| [64, 32, 16].into_iter().filter(|&bits| bits < own.bits()).find_map(split))
            .or_else(|| whole.iter().copied().take(MAX_TRIED_DEEPLY).find(|(_, it)| holds(it.bits, true)))
    }

    /// The lane's poison, with the counterpart's conditions among its members if they add nothing.
    fn poison_with<'t>(&self, lane: &Latitude<'t>, other: Value<'t>, operands: &[Value<'t>]) -> Value<'t> {
        let value = Value::new(other.bits, lane.usual.poison);
        let is_in_runs = || other.poison.pieces().iter().all(|(_, run)| run.as_spread().is_some());
        let Some(own) = lane.usual.poison.as_spread().filter(|_| is_in_runs()) else { return value };
        let rest = other.is_poison().unless(own);
        let never_holds = || {
            let fails = rest & !(lane.excuse & own);
            let excerpt = |graph: &_| {
                Excerpt::of(
                    graph,
                    fails.id,
                    &Cut::at(graph, operands.iter().map(|it| it.bits.id)),
                    MAX_LEMMA_TERMS,
                    false,
                )
            };
            let excerpt = excerpt(&own.terms.graph.borrow());
            !self.judge.is_spent() && matches!(self.judge.rule(&excerpt), Ruling::Never)
        };
        if rest.is(0) || never_holds() { value.poison_if(other.is_poison()) } else { value }
    }
}

fn value_of(terms: &Terms, [bits, poison]: [Id; 2]) -> Value<'_> {
    Value::new(terms.term(bits), terms.term(poison))
}

/// When a lane may not have the value `other`.
fn is_forbidden<'t>(lane: &Latitude<'t>, other: Term<'t>) -> Term<'t> {
    let (terms, usual) = (other.terms, lane.usual.bits);
    let is_like = |bits: Term<'t>| match lane.format {
        Some(format) if bits.id != other.id => {
            other.equals(bits) | Float { bits, format }.is_nan() & Float { bits: other, format }.is_nan()
        }
        _ => !other.differs_in_pieces(bits),
    };
    // The exact result is as good as any approximation.
    let exact = match usual.node() {
        Node { op: Op::Float(float), args, bits }
            if float.is_approximate && !matches!(float.kind, Kind::Library(_)) =>
        {
            let args: Vec<_> = args.iter().map(|&arg| terms.term(arg)).collect();
            terms.make(Op::Float(FloatOp { is_approximate: false, ..float }), bits, &args)
        }
        _ => usual,
    };
    let others = lane.others.iter().map(|&(when, value)| value.map_or(when, |value| when & is_like(value)));
    !(terms.any([is_like(exact)].into_iter().chain(others)) | lane.excuse)
}

impl Counterparts for Matcher<'_> {
    fn note_lane(&self, lane: Value<'_>, line: u32) {
        let offers = &mut *self.offers.borrow_mut();
        let lowest = lane.extract(0, lane.bits.pieces()[0].1.bits());
        if lane.bits.as_constant().is_none() && !offers.by_bits.contains_key(&lane.bits.id) {
            for part in [lane, lowest] {
                offers.by_bits.entry(part.bits.id).or_insert((offers.lanes.len(), part.poison.id));
            }
            offers.lanes.push(([lane.bits.id, lane.poison.id], line, None));
        }
        offers.known_terms = lane.bits.terms.graph.borrow().nodes.len();
    }

    fn note_freeze(&self, operand: Value<'_>, result: Term<'_>) {
        self.offers.borrow_mut().freezes.push([operand.bits.id, operand.poison.id, result.id]);
    }

    fn for_lane<'t>(&self, lane: &Latitude<'t>, own: Term<'t>, operands: &[Value<'t>]) -> Option<Value<'t>> {
        let is_approximate = own.contains(Contents::APPROXIMATION);
        let known = self.offers.borrow().by_bits.get(&own.id).copied();
        let found = match known {
            _ if own.as_constant().is_some() && !lane.has_others() => return None,
            Some(_)
                if lane.has_others()
                    && let Some(found) = self.search(lane, own, operands) =>
            {
                Some(found)
            }
            Some((position, poison)) => Some((position, value_of(own.terms, [own.id, poison]))),
            None if is_approximate && self.is_adrift.get() => return None,
            None => self.search(lane, own, operands),
        };
        let Some((position, other)) = found else {
            let is_own = (own.id.as_u32() as usize) >= self.offers.borrow().known_terms;
            self.is_adrift
                .set(self.is_adrift.get() || is_own && matches!(own.node().op, Op::Float(it) if it.is_approximate));
            return None;
        };
        let cursor = &mut self.offers.borrow_mut().cursor;
        *cursor = if position + BEHIND < *cursor { *cursor } else { position };
        Some(self.poison_with(lane, other, operands))
    }

    fn for_freeze<'t>(&self, operand: Value<'t>) -> Vec<Witness<'t>> {
        let (terms, mut offers, mut witnesses) = (operand.bits.terms, self.offers.borrow_mut(), Vec::new());
        let mut done = 0;
        while done < operand.width() {
            let (cursor, offset) = offers.freeze_cursor;
            let part = |(index, start): (usize, u32)| {
                let [bits, poison, result] = *offers.freezes.get(index)?;
                let lane = value_of(terms, [bits, poison]);
                let width = Some((lane.width() - start).min(operand.width() - done)).filter(|&width| width > 0)?;
                let (old, new) = (operand.extract(done, width), lane.extract(start, width));
                Some((old, new, terms.term(result).extract(start, width), (index, start + width)))
            };
            // The bits above a lane that was widened are undefined, unless they are the next lane's.
            let later = (cursor + 1..cursor + MAX_TRIED).chain((cursor.saturating_sub(MAX_TRIED)..=cursor).rev());
            let mut parts: Vec<_> =
                [(cursor, offset)].into_iter().chain(later.map(|index| (index, 0))).filter_map(part).collect();
            if offset > 0 && parts.len() > 1 && parts[0].3.0 == cursor && parts[0].1.bits.is_unsettled() {
                parts.swap(0, 1);
            }
            let plain = parts.iter().find(|(old, new, ..)| old.plainly_allows(*new, terms.truth(false)));
            let likely = || parts.iter().find(|(old, new, ..)| self.seems_allowed(*old, new.bits));
            let Some(&(old, _, bits, next)) = plain.or_else(likely) else { break };
            witnesses.push(Witness { bits, keeps_defined_bits: plain.is_some() });
            (offers.freeze_cursor, done) = (next, done + old.width());
        }
        witnesses
    }
}
