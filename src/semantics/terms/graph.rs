//! The graph of terms, in which equal terms are one node.

use std::hash::BuildHasher;

use cranelift_entity::PrimaryMap;
use hashbrown::hash_table::Entry;
use hashbrown::{DefaultHashBuilder, HashMap, HashSet, HashTable};
use smallvec::SmallVec;

use super::node::{Contents, Id, Input, Node, Op};
use crate::mir::{Int, low_ones, wrap_unsigned};

#[derive(Default)]
pub struct Graph {
    pub nodes: PrimaryMap<Id, Node>,
    contents: PrimaryMap<Id, Contents>,
    /// Each node with its hash.
    ids: HashTable<(u64, Id)>,
    hasher: DefaultHashBuilder,
    /// The simplifier's results for runs of bits, by term, offset and width.
    pub(super) extracts: HashMap<(Id, u32, u32), Id>,
    /// For each term, the offsets and terms of those runs that do not show where they were cut from.
    pub(super) disguised: HashMap<Id, SmallVec<[(u32, Id); 2]>>,
    pub(super) disjunctions: Disjunctions,
    /// How many simplifications are under way.
    pub(super) depth: u32,
}

/// What is remembered of the tries that stand for disjunctions.
#[derive(Default)]
pub(super) struct Disjunctions {
    pub spans: HashMap<Id, Span>,
    pub unions: HashMap<[Id; 2], Id>,
    pub differences: HashMap<[Id; 2], Id>,
    /// For each guard, the conditions that have been put under it, each with the conjunction.
    pub guarded: HashMap<Id, Vec<[Id; 2]>>,
}

/// The numbers that agree with `first` in all but their `free_bits` low bits.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Span {
    pub first: u64,
    pub free_bits: u32,
}

impl Graph {
    pub fn bits(&self, id: Id) -> u32 {
        self.nodes[id].bits
    }

    pub fn contents(&self, id: Id) -> Contents {
        self.contents[id]
    }

    pub fn as_constant(&self, id: Id) -> Option<&Int> {
        if let Op::Const(value) = &self.nodes[id].op { Some(value) } else { None }
    }

    pub fn is_zero(&self, id: Id) -> bool {
        self.as_constant(id).is_some_and(Int::is_zero)
    }

    pub fn is_ones(&self, id: Id) -> bool {
        self.as_constant(id).is_some_and(|value| *value == low_ones(self.bits(id)))
    }

    /// The nodes that `roots` depend on, each after its arguments. It looks no further below those that `is_last`
    /// names.
    pub fn cone(&self, roots: impl IntoIterator<Item = Id>, mut is_last: impl FnMut(Id) -> bool) -> Vec<Id> {
        let (mut pending, mut seen) = (Vec::from_iter(roots), HashSet::new());
        while let Some(id) = pending.pop() {
            if seen.insert(id) && !is_last(id) {
                pending.extend(self.nodes[id].args.iter().copied());
            }
        }
        let mut cone = Vec::from_iter(seen);
        cone.sort_unstable();
        cone
    }

    /// The parts of a concatenation, or else the term itself.
    pub fn pieces(&self, id: Id) -> SmallVec<[Id; 4]> {
        if self.nodes[id].op == Op::Concat { self.nodes[id].args.clone() } else { SmallVec::from_slice(&[id]) }
    }

    /// The term that `id` is cut from, and the offset.
    pub fn origin(&self, id: Id) -> (Id, u32) {
        if let Op::Extract(at) = self.nodes[id].op { (self.nodes[id].args[0], at) } else { (id, 0) }
    }

    /// The input that `id` is cut from, if it is.
    pub fn input_of(&self, id: Id) -> Option<&Input> {
        if let Op::Input(input) = &self.nodes[self.origin(id).0].op { Some(input) } else { None }
    }

    /// A term as something else plus a constant.
    pub fn split_offset(&self, id: Id) -> (Option<Id>, Int) {
        match &self.nodes[id] {
            Node { op: Op::Const(value), .. } => (None, value.clone()),
            Node { op: Op::Add, args, .. } if let Some(offset) = self.as_constant(args[1]) => {
                (Some(args[0]), offset.clone())
            }
            _ => (Some(id), Int::ZERO),
        }
    }

    /// The node as it is given, with nothing simplified.
    pub(super) fn intern(&mut self, op: Op, bits: u32, args: &[Id]) -> Id {
        let own = op.contents();
        let sum =
            |sum: u64, arg: &Id| (sum ^ u64::from(arg.as_u32())).wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(29);
        let hash = self.hasher.hash_one((&op, args.iter().fold(u64::from(bits) << 32, sum)));
        let is_it = |node: &Node| node.bits == bits && node.op == op && node.args[..] == *args;
        match self.ids.entry(hash, |&(other, id)| other == hash && is_it(&self.nodes[id]), |&(hash, _)| hash) {
            Entry::Occupied(entry) => entry.get().1,
            Entry::Vacant(entry) => {
                self.contents.push(args.iter().fold(own, |all, &arg| all | self.contents[arg]));
                entry.insert((hash, self.nodes.push(Node { op, bits, args: SmallVec::from_slice(args) }))).get().1
            }
        }
    }

    pub fn constant(&mut self, value: &Int, bits: u32) -> Id {
        self.intern(Op::Const(wrap_unsigned(value, bits)), bits, &[])
    }
}
