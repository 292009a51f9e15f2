//! Accesses to memory: what each may touch and claim, the order of volatile ones, and what memory holds afterwards.

use std::collections::BTreeMap;

use super::Comparison;
use crate::mir::{Flags, Int, MemFlags, MemOperand, Ordering, Traits};
use crate::semantics::state::{Access, Key, Memory, Place, Program, State, Stretch};
use crate::semantics::terms::Term;

/// How many accesses at lower addresses of the same base, and how many others, are tried for one of the result's.
const MAX_NEIGHBOURS: usize = 64;

/// The accesses of a stretch of the specification, by their places.
pub(super) struct Originals<'a, 't> {
    all: &'a [Access<'t>],
    by_place: BTreeMap<(Key, Int, usize), &'a Access<'t>>,
}

impl<'a, 't> Originals<'a, 't> {
    /// Those that start at `place` or a known distance below it, the nearest first.
    fn below(&self, place: Place<'t>) -> impl Iterator<Item = &'a Access<'t>> {
        let (key, offset) = place.split();
        let lower = self.by_place.range(..=(key, offset.clone(), usize::MAX)).rev();
        let mut count = 0;
        let is_near = move |((other, start, _), _): &(&(Key, Int, usize), _)| {
            count += usize::from(*start != offset);
            *other == key && count <= MAX_NEIGHBOURS
        };
        lower.take_while(is_near).map(|(_, &access)| access)
    }
}

pub(super) fn is_as_strong(old: Option<Ordering>, new: Option<Ordering>) -> bool {
    old.is_some() == new.is_some() && old <= new && (old, new) != (Some(Ordering::Acquire), Some(Ordering::Release))
}

/// Whether `new` is as strictly ordered as `old`, and claims nothing that `old` does not. `flags` are its
/// instruction's.
pub(super) fn permits(programs: [&Program<'_>; 2], old: &MemOperand, new: &MemOperand, flags: Flags) -> bool {
    let texts = |old, new| [programs[0].function.text(old), programs[1].function.text(new)];
    let is_kept = |old, new| {
        let [old, new] = texts(old, new);
        let known: Vec<_> = old.split(", ").map(|part| programs[0].portable(part)).collect();
        new.is_empty() || new.split(", ").all(|part| known.contains(&programs[1].portable(part)))
    };
    // A routine, or a target's own atomic instruction, is as good as volatile and has one ordering for every outcome.
    let is_machines = flags.contains(Flags::IN_CALLEE) || flags.contains(Flags::SPELLED_OUT) && new.ordering.is_some();
    let failure = |it: &MemOperand| it.failure_ordering.or(it.ordering);
    let is_ordered = is_as_strong(old.merged_ordering(), new.merged_ordering())
        && (is_machines || is_as_strong(old.ordering, new.ordering) && is_as_strong(failure(old), failure(new)))
        && (is_machines || (old.flags ^ new.flags) & MemFlags::VOLATILE == MemFlags::empty());
    is_ordered
        && old.flags.contains(new.flags & (MemFlags::DEREFERENCEABLE | MemFlags::INVARIANT | MemFlags::NON_TEMPORAL))
        && new.align_bytes() <= old.align_bytes()
        && [0, old.address_space].contains(&new.address_space)
        && (new.range.is_empty() || old.ty == new.ty)
        && [
            (old.scope, new.scope),
            (old.range, new.range),
            (old.aliasing, new.aliasing),
            (old.target_flags, new.target_flags),
        ]
        .into_iter()
        .all(|(old, new)| new.is_empty() || is_kept(old, new))
}

impl Access<'_> {
    /// How many bytes may be touched in its place. A plain load may go on to its alignment.
    fn extent(&self) -> u64 {
        let is_exact = self.stored.is_some() || self.operand.is_ordered();
        u64::from(self.bytes).next_multiple_of(if is_exact { 1 } else { self.operand.align_bytes() })
    }
}

impl<'a, 't> Comparison<'a, 't> {
    /// A step from one part of an access to another stays in its object, whatever its flags say.
    pub(super) fn excuse_steps(&mut self, old: &'a Stretch<'t>, new: &Stretch<'t>) -> Originals<'a, 't> {
        let entry = |(index, access): (usize, &'a Access<'t>)| {
            let (key, offset) = access.place.split();
            ((key, offset, index), access)
        };
        let originals =
            Originals { all: &old.accesses, by_place: old.accesses.iter().enumerate().map(entry).collect() };
        for step in &new.steps {
            let spans = |old: &Access<'t>| {
                step.from
                    .distance_from(old.place)
                    .is_some_and(|at| at >= 0 && at as u64 + u64::from(step.bytes) < old.extent())
            };
            if originals.below(step.from).any(spans) {
                self.excuse = self.excuse | step.leaves;
            }
        }
        originals
    }

    /// When `new` does part of what `old` does, and claims no more.
    fn allows(&self, old: &Access<'t>, new: &Access<'t>) -> Term<'t> {
        let (terms, programs) = (self.stage.terms, [self.wanted.program, self.got.program]);
        let is_atomic = old.operand.ordering.is_some();
        // An exchange may do for an atomic store.
        let is_alike =
            old.stored.is_some() == new.stored.is_some() && (old.is_load == new.is_load || is_atomic && new.is_load);
        let fits = if is_atomic { new.bytes == old.bytes } else { u64::from(new.bytes) <= old.extent() };
        if !is_alike || !fits || !new.place.is_comparable_with(old.place) {
            return terms.truth(false);
        }
        let offset = new.place.address - old.place.address;
        let mut holds = offset.is_below(old.extent() - u64::from(new.bytes) + 1)
            & (offset & offset.like(new.operand.align_bytes() - 1)).is_zero();
        if holds.is(0) || !permits(programs, &old.operand, &new.operand, self.got.function.insts[new.inst].flags) {
            return terms.truth(false);
        }
        if !new.operand.base.is_empty() {
            let [before, after] = [(0, old), (1, new)].map(|(side, it)| programs[side].function.text(it.operand.base));
            let is_same = programs[0].portable(before) == programs[1].portable(after);
            holds = holds
                & terms.truth(is_same)
                & offset.equals(offset.like(new.operand.offset.wrapping_sub(old.operand.offset)));
        }
        holds
    }

    pub(super) fn accesses(&mut self, originals: &Originals<'a, 't>, got: &Stretch<'t>) {
        for (index, new) in got.accesses.iter().enumerate() {
            // The original is mostly as far through its stretch.
            let middle = index * originals.all.len() / got.accesses.len();
            let others = originals.all.iter().skip(middle.saturating_sub(MAX_NEIGHBOURS / 2)).take(MAX_NEIGHBOURS);
            let is_allowed =
                self.stage.terms.any(originals.below(new.place).chain(others).map(|old| self.allows(old, new)));
            let text = || self.got.function.display_inst(new.inst);
            let subject =
                (!is_allowed.is(1)).then(|| format!("`{}` touches or claims more than the input does", text()));
            let is_sure = originals.all.len() <= MAX_NEIGHBOURS / 2 || new.place.is_pinned;
            if let Some(check) = self.forbid(!is_allowed, || subject.unwrap_or_default()).filter(|_| !is_sure) {
                check.doubt = Some(check.subject.replace("touches or claims", "may touch or claim"));
            }
        }
    }

    /// Volatile and atomic accesses happen one by one, in order, and a large one in parts from its lowest address up.
    /// Gives a doubt if the parts come in another order, since each then meets another world.
    pub(super) fn ordered_accesses(&mut self, wanted: &'a Stretch<'t>, got: &'a Stretch<'t>) -> Option<String> {
        let ordered = |stretch: &'a Stretch<'t>| stretch.accesses.iter().filter(|access| access.operand.is_ordered());
        let text = |side: &State<'t>, access: &Access<'t>| side.function.display_inst(access.inst);
        let (mut parts, sides) = (ordered(got), [self.wanted, self.got]);
        for old in ordered(wanted) {
            let mut done = 0;
            while done < old.bytes {
                let Some(new) = parts.next() else {
                    self.fail(format!("`{}` is missing, or a part of it", text(sides[0], old)));
                    return None;
                };
                let is_next = self.allows(old, new)
                    & if new.place.is_comparable_with(old.place) {
                        new.place.address.equals(old.place.plus(done).address)
                    } else {
                        self.stage.terms.truth(false)
                    };
                let subject = || format!("`{}` is done in the place of `{}`", text(sides[1], new), text(sides[0], old));
                let is_bulk = sides[0].function.memory(old.inst).len() > 1
                    && sides[0].function.insts[old.inst].opcode.is(Traits::MEMORY);
                if is_next.is(0)
                    && (is_bulk
                        || self.allows(old, new).is(1) && new.place.distance_from(old.place) > Some(done.into()))
                {
                    self.doubt(subject());
                    return Some(format!("the parts of `{}` come in another order", text(sides[0], old)));
                }
                self.forbid(!is_next, subject);
                if is_next.is(0) || done + new.bytes > old.bytes {
                    self.forbid(is_next, subject);
                    return None;
                }
                if let (Some(before), Some(after)) = (old.stored, new.stored) {
                    self.values(Memory::part_of(before, done, new.bytes), after, || {
                        format!("what `{}` stores", text(sides[0], old))
                    });
                }
                done += new.bytes;
            }
        }
        parts.take(1).for_each(|new| self.fail(format!("`{}` is one access too many", text(sides[1], new))));
        None
    }

    /// Every store of the result lies within one of the input's, so only those places can differ.
    pub(super) fn stores(&mut self, old: &'a Stretch<'t>, new: &'a Stretch<'t>) {
        let (stage, start) = (self.stage, self.checks.len());
        // Where both have looked at memory as a whole, it must be the same after each store.
        let goes_by_store = stage.is_coarse() || stage.is_proving() && old.looks_at_memory && new.looks_at_memory;
        if goes_by_store && old.stores.len() != new.stores.len() {
            return self.doubt("the two store different numbers of bytes".into());
        } else if stage.is_proving() && old.stores.len() == new.stores.len() {
            self.stores_one_by_one(old, new);
            if goes_by_store || self.checks.len() == start {
                return;
            }
            self.checks.truncate(start);
        }
        for store in old.accesses.iter().filter(|access| access.stored.is_some() && stage.check_size().is_ok()) {
            let [wanted, got] = [(self.wanted, old), (self.got, new)]
                .map(|(side, it)| side.memory.read(stage, store.place, store.bytes, it.view));
            let checks = self.values(wanted, got, || format!("p{}", store.place.address_space));
            checks.iter_mut().for_each(|check| check.address = Some(store.place.address.id));
        }
    }

    fn stores_one_by_one(&mut self, old: &'a Stretch<'t>, new: &'a Stretch<'t>) {
        let mut rest = &self.got.memory.stores[new.stores.clone()];
        for (store, value) in old.accesses.iter().filter_map(|access| Some((access, access.stored?))) {
            let (mut bytes, function) = (rest[..store.bytes as usize].to_vec(), self.wanted.function);
            let subject = |what: &str| format!("{what} `{}` stores", function.display_inst(store.inst));
            rest = &rest[bytes.len()..];
            let first = bytes[0].0;
            bytes.sort_by_cached_key(|(place, _)| place.distance_from(first));
            let start = bytes[0].0;
            if !bytes.iter().all(|(place, _)| place.is_comparable_with(store.place)) {
                return self.doubt(subject("the result stores elsewhere what"));
            }
            for (offset, (place, _)) in (0..).zip(&bytes) {
                if offset == 0 || place.distance_from(start) != Some(offset.into()) {
                    self.same(store.place.plus(offset).address, place.address, || {
                        subject("the result may store elsewhere what")
                    });
                }
            }
            self.values(value, Memory::value_of(bytes.into_iter().map(|(_, byte)| byte)), || subject("what"));
        }
    }
}
