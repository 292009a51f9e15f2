//! The graph of terms. Equal terms are one node, and a node is simplified as it is made.
//!
//! The simplifier aims at one thing: bits that were only moved get the same term, however they were moved. A term is
//! kept as a concatenation of pieces, and masks, constant shifts and extracts rearrange the pieces.

use std::hash::BuildHasher;

use bitflags::bitflags;
use cranelift_entity::{PrimaryMap, entity_impl};
use hashbrown::hash_table::Entry;
use hashbrown::{DefaultHashBuilder, HashMap, HashTable};
use smallvec::SmallVec;

use super::evaluate::{Bits, apply};
use super::float::FloatOp;
use crate::mir::{Int, low_ones, wrap_unsigned};

/// A node of a [`Graph`]. Its arguments have lower numbers.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Id(u32);
entity_impl!(Id, "t");

/// What a function's behaviour depends on.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Input {
    /// The bits of a physical register from an offset up, as the function finds it.
    Register(String, u32),
    /// The address of a global or of a stack object.
    Symbol(String),
    /// Undefined bits that the function may choose to its advantage: those of a specification.
    Choice(u32),
    /// The same, but each read may choose anew.
    UnsettledChoice(u32),
    /// Undefined bits that may be anything, told apart by where they arise and by a count.
    Garbage(u64, u32),
}

/// The operations that have a definition both on numbers and in SMT-LIB, where they mean the same.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Const(Int),
    Input(Input),
    /// The byte that an address of this address space holds at the start.
    Read(u32),
    /// A function of which only its name is known.
    Apply(String),
    /// Low part first.
    Concat,
    /// The bits from this offset up.
    Extract(u32),
    And,
    Or,
    Xor,
    Add,
    Sub,
    Mul,
    UDiv,
    URem,
    Shl,
    LShr,
    AShr,
    /// Ones from the highest set bit down.
    FillDown,
    Eq,
    Ult,
    Slt,
    Ite,
    Float(FloatOp),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Node {
    pub op: Op,
    pub bits: u32,
    pub args: SmallVec<[Id; 4]>,
}

bitflags! {
    /// What a term contains, at any depth.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Contents: u8 {
        const CHOICE = 1;
        const GUESS = 1 << 1;
        const APPROXIMATION = 1 << 2;
        const SETTLED_CHOICE = 1 << 3;
    }
}

/// How deep one simplification looks into its arguments.
const DEPTH: u32 = 12;

/// The most runs of ones and zeros in a mask that is turned into pieces.
const MAX_MASK_RUNS: usize = 8;

#[derive(Default)]
pub struct Graph {
    pub nodes: PrimaryMap<Id, Node>,
    contents: PrimaryMap<Id, Contents>,
    /// Each node with its hash.
    ids: HashTable<(u64, Id)>,
    hasher: DefaultHashBuilder,
    extracts: HashMap<(Id, u32, u32), Id>,
    depth: u32,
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

    /// The nodes that `roots` depend on, each after its arguments.
    pub fn cone(&self, roots: impl IntoIterator<Item = Id>) -> Vec<Id> {
        let mut live = cranelift_entity::EntitySet::new();
        live.extend(roots);
        for (id, node) in self.nodes.iter().rev() {
            if live.contains(id) {
                live.extend(node.args.iter().copied());
            }
        }
        self.nodes.keys().filter(|&id| live.contains(id)).collect()
    }

    /// The parts of a concatenation, or else the term itself.
    pub fn pieces(&self, id: Id) -> SmallVec<[Id; 4]> {
        if self.nodes[id].op == Op::Concat { self.nodes[id].args.clone() } else { SmallVec::from_slice(&[id]) }
    }

    /// The term that `id` is cut from, and the offset.
    pub fn origin(&self, id: Id) -> (Id, u32) {
        if let Op::Extract(at) = self.nodes[id].op { (self.nodes[id].args[0], at) } else { (id, 0) }
    }

    fn intern(&mut self, op: Op, bits: u32, args: &[Id]) -> Id {
        let own = match op {
            Op::Input(Input::Choice(_)) => Contents::CHOICE | Contents::SETTLED_CHOICE,
            Op::Input(Input::UnsettledChoice(_)) => Contents::CHOICE,
            Op::Apply(_) => Contents::GUESS,
            Op::Float(float) if float.is_approximate => Contents::APPROXIMATION,
            _ => Contents::empty(),
        };
        let sum = |sum: u64, arg: &Id| (sum ^ u64::from(arg.0)).wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(29);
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

    pub fn make(&mut self, op: Op, bits: u32, args: &[Id]) -> Id {
        // Most poison masks are zero, and are only moved about and combined.
        let keeps_zeros = matches!(op, Op::Concat | Op::Extract(_) | Op::And | Op::Or);
        if keeps_zeros && args.iter().all(|&arg| self.is(arg, &Int::ZERO)) {
            return if bits == self.bits(args[0]) { args[0] } else { self.constant(&Int::ZERO, bits) };
        }
        let is_computed = !matches!(op, Op::Const(_) | Op::Input(_) | Op::Read(_) | Op::Apply(_));
        if is_computed && args.iter().all(|&arg| self.as_constant(arg).is_some()) {
            let known = |&arg: &Id| Bits::defined(self.as_constant(arg).cloned().unwrap_or_default(), self.bits(arg));
            let values: SmallVec<[Bits; 3]> = args.iter().map(known).collect();
            let result = apply(&op, bits, &values.iter().collect::<SmallVec<[_; 3]>>());
            if result.undefined.is_zero() && !matches!(op, Op::Float(float) if float.is_approximate) {
                return self.constant(&result.value, bits);
            }
        }
        let mut args = SmallVec::<[Id; 4]>::from_slice(args);
        if matches!(op, Op::And | Op::Or | Op::Xor | Op::Add | Op::Mul | Op::Eq) {
            args.sort_by_key(|&arg| (self.as_constant(arg).is_some(), arg));
        }
        self.depth += 1;
        let simpler = match op {
            Op::Concat => Some(self.concat(&args, bits)),
            Op::Extract(at) => Some(self.extract(args[0], at, bits)),
            _ if self.depth > 2 * DEPTH => None,
            Op::And | Op::Or | Op::Xor => self.simplify_bitwise(&op, args[0], args[1]),
            Op::Add | Op::Sub | Op::Mul => self.simplify_arithmetic(&op, args[0], args[1]),
            Op::Shl | Op::LShr | Op::AShr => self.simplify_shift(&op, args[0], args[1]),
            Op::Eq => self.simplify_equality(args[0], args[1]),
            Op::Ite => self.simplify_choice(args[0], args[1], args[2]),
            _ => None,
        };
        self.depth -= 1;
        simpler.unwrap_or_else(|| self.intern(op, bits, &args))
    }

    fn cut(&mut self, id: Id, at: u32, bits: u32) -> Id {
        self.make(Op::Extract(at), bits, &[id])
    }

    fn join(&mut self, parts: &[Id]) -> Id {
        self.make(Op::Concat, parts.iter().map(|&part| self.bits(part)).sum(), parts)
    }

    fn is(&self, id: Id, value: &Int) -> bool {
        self.as_constant(id) == Some(value)
    }

    fn concat(&mut self, parts: &[Id], bits: u32) -> Id {
        let mut merged: SmallVec<[Id; 4]> = SmallVec::new();
        for piece in parts.iter().flat_map(|&part| self.pieces(part)).collect::<Vec<_>>() {
            let both = merged.last().and_then(|&last| self.merge(last, piece));
            merged.truncate(merged.len() - usize::from(both.is_some()));
            merged.push(both.unwrap_or(piece));
        }
        if let [whole] = merged[..] { whole } else { self.intern(Op::Concat, bits, &merged) }
    }

    /// One piece for two neighbours.
    fn merge(&mut self, low: Id, high: Id) -> Option<Id> {
        let bits = self.bits(low) + self.bits(high);
        let ((whole, at), next) = (self.origin(low), self.origin(high));
        if next == (whole, at + self.bits(low)) {
            return Some(if bits == self.bits(whole) { whole } else { self.intern(Op::Extract(at), bits, &[whole]) });
        }
        let is_constant = |id| self.as_constant(id).is_some();
        match (&self.nodes[low], &self.nodes[high]) {
            _ if is_constant(low) && is_constant(high) => Some(self.join(&[low, high])),
            (Node { op: Op::Ite, args: a, .. }, Node { op: Op::Ite, args: b, .. })
                if a[0] == b[0] && [a[1], a[2], b[1], b[2]].into_iter().all(is_constant) =>
            {
                let (condition, yes, no) = (a[0], [a[1], b[1]], [a[2], b[2]]);
                let args = [condition, self.join(&yes), self.join(&no)];
                Some(self.intern(Op::Ite, bits, &args))
            }
            _ => None,
        }
    }

    fn extract(&mut self, id: Id, at: u32, bits: u32) -> Id {
        if bits == self.bits(id) {
            return id;
        }
        if let Some(&known) = self.extracts.get(&(id, at, bits)) {
            return known;
        }
        let Node { op, args, .. } = self.nodes[id].clone();
        let result = match op {
            Op::Extract(inner) => self.cut(args[0], inner + at, bits),
            Op::Concat => {
                let (mut parts, mut start) = (Vec::new(), 0);
                for piece in args {
                    let end = start + self.bits(piece);
                    let (from, to) = (start.max(at), end.min(at + bits));
                    if from < to {
                        parts.push(self.cut(piece, from - start, to - from));
                    }
                    start = end;
                }
                self.join(&parts)
            }
            _ if self.depth > DEPTH => return self.intern(Op::Extract(at), bits, &[id]),
            Op::Ite => {
                let args = [args[0], self.cut(args[1], at, bits), self.cut(args[2], at, bits)];
                self.make(Op::Ite, bits, &args)
            }
            // The low bits of a sum or product depend only on the low bits of its operands.
            Op::And | Op::Or | Op::Xor | Op::Add | Op::Sub | Op::Mul
                if at == 0 || matches!(op, Op::And | Op::Or | Op::Xor) =>
            {
                let args = [self.cut(args[0], at, bits), self.cut(args[1], at, bits)];
                self.make(op, bits, &args)
            }
            Op::Add | Op::Sub | Op::Mul if at + bits < self.bits(id) => {
                let low = self.cut(id, 0, at + bits);
                self.cut(low, at, bits)
            }
            _ => self.intern(Op::Extract(at), bits, &[id]),
        };
        self.extracts.insert((id, at, bits), result);
        result
    }

    /// The offsets at which the pieces of a term, or the runs of a simple mask, end.
    fn boundaries(&self, id: Id) -> Vec<u32> {
        let Some(mask) = self.as_constant(id) else {
            let ends = self.pieces(id).into_iter().scan(0, |end, piece| {
                *end += self.bits(piece);
                Some(*end)
            });
            return ends.collect();
        };
        let (mut changes, mut ends) = (mask ^ (mask >> 1), Vec::new());
        while let Some(at) = changes.trailing_zeros().filter(|_| ends.len() < MAX_MASK_RUNS) {
            ends.push(at as u32 + 1);
            changes ^= Int::ONE << at;
        }
        if !changes.is_zero() {
            ends.clear();
        }
        ends.extend((ends.last() != Some(&self.bits(id))).then_some(self.bits(id)));
        ends
    }

    /// Cuts two terms wherever either has a boundary.
    pub fn align(&mut self, a: Id, b: Id) -> Vec<[Id; 2]> {
        let mut ends = [self.boundaries(a), self.boundaries(b)].concat();
        ends.sort_unstable();
        ends.dedup();
        let starts = [0].into_iter().chain(ends.iter().copied());
        starts.zip(&ends).map(|(start, end)| [a, b].map(|term| self.cut(term, start, end - start))).collect()
    }

    fn simplify_bitwise(&mut self, op: &Op, a: Id, b: Id) -> Option<Id> {
        let bits = self.bits(a);
        let (is_zero, is_ones) = (self.is(b, &Int::ZERO), self.is(b, &low_ones(bits)));
        match op {
            Op::And if is_ones || a == b => return Some(a),
            Op::Or if is_zero || a == b => return Some(a),
            Op::Xor if is_zero => return Some(a),
            Op::And | Op::Or if is_zero || is_ones => return Some(b),
            Op::Xor if a == b => return Some(self.constant(&Int::ZERO, bits)),
            Op::Xor if self.nodes[a].op == Op::Xor && self.nodes[a].args[1] == b => return Some(self.nodes[a].args[0]),
            Op::And if self.is_inverse(a, b) || self.is_inverse(b, a) => return Some(self.constant(&Int::ZERO, bits)),
            _ => {}
        }
        let has_constant = |id| self.pieces(id).iter().any(|&piece| self.as_constant(piece).is_some());
        if !has_constant(a) && !has_constant(b) {
            return None;
        }
        let pairs = Some(self.align(a, b)).filter(|pairs| pairs.len() > 1)?;
        let parts: Vec<Id> = pairs.iter().map(|pair| self.make(op.clone(), self.bits(pair[0]), pair)).collect();
        Some(self.join(&parts))
    }

    fn is_inverse(&self, a: Id, b: Id) -> bool {
        let Node { op, args, bits } = &self.nodes[a];
        *op == Op::Xor && args[0] == b && self.is(args[1], &low_ones(*bits))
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

    fn simplify_arithmetic(&mut self, op: &Op, a: Id, b: Id) -> Option<Id> {
        let bits = self.bits(a);
        let ((base_a, offset_a), (base_b, offset_b)) = (self.split_offset(a), self.split_offset(b));
        let (base, offset) = match (op, base_a, base_b) {
            (Op::Mul, _, None) if offset_b.is_zero() => return Some(b),
            (Op::Mul, _, None) if offset_b.is_one() => return Some(a),
            (Op::Sub, ..) if base_a == base_b => return Some(self.constant(&(offset_a - offset_b), bits)),
            (Op::Add, Some(base), None) => (base, offset_a + offset_b),
            (Op::Sub, Some(base), None) => (base, offset_a - offset_b),
            (Op::Add, Some(x), Some(y)) if (x, y) != (a, b) => (self.make(Op::Add, bits, &[x, y]), offset_a + offset_b),
            _ => return None,
        };
        let offset = self.constant(&offset, bits);
        Some(if self.is(offset, &Int::ZERO) { base } else { self.intern(Op::Add, bits, &[base, offset]) })
    }

    fn simplify_shift(&mut self, op: &Op, a: Id, amount: Id) -> Option<Id> {
        let bits = self.bits(a);
        if self.is(a, &Int::ZERO) || self.is(amount, &Int::ZERO) {
            return Some(a);
        }
        let amount = u32::try_from(self.as_constant(amount)?).map_or(bits, |amount| amount.min(bits));
        let mut fill = self.constant(&Int::ZERO, amount);
        if *op == Op::AShr {
            let args = [self.cut(a, bits - 1, 1), self.constant(&Int::NEG_ONE, amount), fill];
            fill = self.make(Op::Ite, amount, &args);
        }
        if amount == bits {
            return Some(fill);
        }
        let kept = self.cut(a, if *op == Op::Shl { 0 } else { amount }, bits - amount);
        Some(self.join(&if *op == Op::Shl { [fill, kept] } else { [kept, fill] }))
    }

    fn simplify_equality(&mut self, a: Id, b: Id) -> Option<Id> {
        let ((base_a, offset_a), (base_b, offset_b)) = (self.split_offset(a), self.split_offset(b));
        if base_a == base_b {
            return Some(self.constant(&(offset_a == offset_b).into(), 1));
        }
        let Node { op, args, bits } = self.nodes[a].clone();
        let is_constant = |id| self.as_constant(id).is_some();
        if op == Op::Ite && [args[1], args[2], b].into_iter().all(is_constant) {
            let args = [args[0], self.make(Op::Eq, 1, &[args[1], b]), self.make(Op::Eq, 1, &[args[2], b])];
            return Some(self.make(Op::Ite, 1, &args));
        }
        let one = self.constant(&Int::ONE, 1);
        if bits == 1 && base_b.is_none() {
            return Some(if b == one { a } else { self.make(Op::Xor, 1, &[a, one]) });
        }
        if op != Op::Concat || (base_b.is_some() && self.nodes[b].op != Op::Concat) {
            return None;
        }
        Some(self.align(a, b).iter().fold(one, |all, pair| {
            let same = self.make(Op::Eq, 1, pair);
            self.make(Op::And, 1, &[all, same])
        }))
    }

    fn simplify_choice(&mut self, condition: Id, yes: Id, no: Id) -> Option<Id> {
        match &self.nodes[condition] {
            _ if yes == no => Some(yes),
            Node { op: Op::Const(value), .. } => Some(if value.is_zero() { no } else { yes }),
            Node { op: Op::Xor, args, .. } if self.is(args[1], &Int::ONE) => {
                Some(self.make(Op::Ite, self.bits(yes), &[args[0], no, yes]))
            }
            _ if self.bits(yes) == 1 && self.as_constant(yes).and(self.as_constant(no)).is_some() => {
                Some(self.make(Op::Xor, 1, &[condition, no]))
            }
            _ => None,
        }
    }
}
