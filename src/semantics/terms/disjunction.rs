//! Disjunctions as sets.
//!
//! A value is poison if one of many conditions holds, and a proof must see at once that one such condition implies
//! another. So a disjunction has one form: a binary trie over the numbers of its *members*. Equal sets are one node,
//! and sets that differ little share most of theirs.

use super::graph::{Graph, Span};
use super::node::{Id, Op};
use super::term::Term;

/// How many earlier conditions under one guard a new one is compared with.
const MAX_GUARDED: usize = 64;

/// How many members that are left over are looked into, and how deeply.
const MAX_LEFT_OVER: usize = 32;
const MAX_DEPTH: u32 = 4;

impl Span {
    /// The half that holds all of a smaller span, if one does.
    fn half_with(self, other: Span) -> Option<usize> {
        let is_inside = other.free_bits < self.free_bits && (self.first ^ other.first) >> self.free_bits == 0;
        is_inside.then(|| (other.first >> (self.free_bits - 1) & 1) as usize)
    }
}

impl Graph {
    fn span(&self, id: Id) -> Span {
        self.disjunctions.spans.get(&id).copied().unwrap_or(Span { first: id.as_u32().into(), free_bits: 0 })
    }

    fn halves(&self, id: Id) -> [Id; 2] {
        [self.nodes[id].args[0], self.nodes[id].args[1]]
    }

    /// The union of two sets whose spans are apart.
    fn fork(&mut self, mut sets: [Id; 2]) -> Id {
        if let Some(empty) = sets.iter().position(|&set| self.is_zero(set)) {
            return sets[1 - empty];
        }
        sets.sort_by_key(|&set| self.span(set).first);
        let [low, high] = sets.map(|set| self.span(set).first);
        let (id, free_bits) = (self.intern(Op::Or, 1, &sets), u64::BITS - (low ^ high).leading_zeros());
        self.disjunctions.spans.insert(id, Span { first: low >> free_bits << free_bits, free_bits });
        id
    }

    pub(super) fn union(&mut self, a: Id, b: Id) -> Id {
        if a == b || self.is_zero(b) || self.is_ones(a) {
            return a;
        } else if self.is_zero(a) || self.is_ones(b) {
            return b;
        }
        let [wide, narrow] = if self.span(a).free_bits < self.span(b).free_bits { [b, a] } else { [a, b] };
        let (span, other) = (self.span(wide), self.span(narrow));
        let halves = if span == other {
            if let Some(&known) = self.disjunctions.unions.get(&[a, b]) {
                return known;
            }
            [0, 1].map(|half| self.union(self.halves(a)[half], self.halves(b)[half]))
        } else if let Some(half) = span.half_with(other) {
            [self.union(self.halves(wide)[half], narrow), self.halves(wide)[1 - half]]
        } else {
            [a, b]
        };
        let union = self.fork(halves);
        self.disjunctions.unions.extend((span == other).then_some(([a, b], union)));
        union
    }

    /// The members of `a` that `b` lacks.
    fn difference(&mut self, a: Id, b: Id) -> Id {
        if a == b || self.is_ones(b) {
            return self.constant(&0.into(), 1);
        } else if let Some(&known) = self.disjunctions.differences.get(&[a, b]) {
            return known;
        }
        let (span, other) = (self.span(a), self.span(b));
        let halves = if span == other {
            [0, 1].map(|half| self.difference(self.halves(a)[half], self.halves(b)[half]))
        } else if let Some(half) = span.half_with(other) {
            [self.difference(self.halves(a)[half], b), self.halves(a)[1 - half]]
        } else {
            return other.half_with(span).map_or(a, |half| self.difference(a, self.halves(b)[half]));
        };
        let difference = self.fork(halves);
        self.disjunctions.differences.insert([a, b], difference);
        difference
    }

    /// A simpler condition that is the same as `condition` wherever `known` is false.
    fn residue(&mut self, condition: Id, known: Id, depth: u32) -> Id {
        let rest = self.difference(condition, known);
        let (mut pending, mut members) = (vec![rest], Vec::new());
        while let Some(id) = pending.pop() {
            if members.len() == MAX_LEFT_OVER || depth == MAX_DEPTH {
                return rest;
            }
            if self.span(id).free_bits > 0 { pending.extend(self.halves(id)) } else { members.push(id) }
        }
        let none = self.constant(&0.into(), 1);
        members.into_iter().fold(none, |all, mut member| {
            if self.nodes[member].op == Op::And {
                let parts = self.halves(member).map(|part| self.residue(part, known, depth + 1));
                member = self.make(Op::And, 1, &parts);
            }
            self.union(all, member)
        })
    }

    fn guarded(&mut self, condition: Id, guard: Id) -> Id {
        let both = self.make(Op::And, 1, &[condition, guard]);
        if self.as_constant(condition).or(self.as_constant(guard)).is_some() {
            return both;
        }
        let list = self.disjunctions.guarded.entry(guard).or_default();
        let earlier: Vec<_> = list.iter().rev().take(MAX_GUARDED).copied().collect();
        list.extend((!earlier.contains(&[condition, both])).then_some([condition, both]));
        earlier.into_iter().fold(both, |all, [stronger, member]| {
            let rest = self.difference(stronger, condition);
            if self.is_zero(rest) { self.union(all, member) } else { all }
        })
    }
}

impl<'t> Term<'t> {
    /// A simpler condition that is the same wherever `known` is false.
    pub fn unless(self, known: Term<'t>) -> Term<'t> {
        if self.is(0) { self } else { self.terms.term(self.terms.graph.borrow_mut().residue(self.id, known.id, 0)) }
    }

    /// Both conditions, as a set that has the earlier conjunctions with `guard` that imply it among its members.
    pub fn under(self, guard: Term<'t>) -> Term<'t> {
        self.terms.term(self.terms.graph.borrow_mut().guarded(self.id, guard.id))
    }
}
