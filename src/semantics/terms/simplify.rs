//! Simplifying a node as it is made.
//!
//! The aim is that a value gets the same term however it was moved or widened. A term is kept as a concatenation of
//! pieces, which masks, constant shifts and extracts rearrange, and an operation on extended values is made narrow.

use dashu_int::ops::BitTest;
use smallvec::SmallVec;

use super::bits::Bits;
use super::compute::apply;
use super::graph::Graph;
use super::node::{Id, Node, Op};
use crate::mir::{Int, low_ones, wrap_signed};

/// How deep one simplification looks into its arguments.
const DEPTH: u32 = 12;

/// The most runs of ones and zeros in a mask that is turned into pieces.
const MAX_MASK_RUNS: usize = 8;

/// Whether the low bits of the result depend only on the low bits of the values that go in.
fn keeps_low_bits(op: &Op) -> bool {
    matches!(op, Op::And | Op::Or | Op::Xor | Op::Add | Op::Sub | Op::Mul | Op::Ite)
}

impl Graph {
    pub fn make(&mut self, op: Op, bits: u32, args: &[Id]) -> Id {
        // Most poison masks are zero, and are only moved about and combined.
        let keeps_zeros = matches!(op, Op::Concat | Op::Extract(_) | Op::And | Op::Or);
        if keeps_zeros && args.iter().all(|&arg| self.is_zero(arg)) {
            return if bits == self.bits(args[0]) { args[0] } else { self.constant(&Int::ZERO, bits) };
        }
        let is_computed = !op.is_uninterpreted() && !matches!(op, Op::Const(_));
        if is_computed && args.iter().all(|&arg| self.as_constant(arg).is_some()) {
            let known = |&arg: &Id| Bits::defined(self.as_constant(arg).cloned().unwrap_or_default(), self.bits(arg));
            let values: SmallVec<[Bits; 3]> = args.iter().map(known).collect();
            let result = apply(&op, bits, &values.iter().collect::<SmallVec<[_; 3]>>());
            if result.undefined.is_zero() && !matches!(op, Op::Float(float) if float.is_approximate) {
                return self.constant(&result.value, bits);
            }
        }
        if op == Op::Or && bits == 1 {
            return self.union(args[0], args[1]);
        }
        let mut args = SmallVec::<[Id; 4]>::from_slice(args);
        if op.is_commutative() {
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
            Op::UDiv | Op::URem => self.simplify_division(&op, args[0], args[1]),
            Op::Eq => self.simplify_equality(args[0], args[1]),
            Op::Ult | Op::Slt => self.simplify_order(&op, args[0], args[1]),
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

    fn spread(&mut self, condition: Id, bits: u32) -> Id {
        let args = [condition, self.constant(&Int::NEG_ONE, bits), self.constant(&Int::ZERO, bits)];
        self.make(Op::Ite, bits, &args)
    }

    fn is_uniform(&self, id: Id) -> bool {
        let Node { op, args, bits } = &self.nodes[id];
        let is_solid = |id| self.is_zero(id) || self.is_ones(id);
        *bits == 1 || is_solid(id) || *op == Op::Ite && is_solid(args[1]) && is_solid(args[2])
    }

    /// The condition that every bit of the term is a copy of, if there is one.
    pub fn as_spread(&mut self, id: Id) -> Option<Id> {
        self.is_uniform(id).then(|| self.cut(id, 0, 1))
    }

    /// The fewest low bits of which the term is plainly the extension.
    pub fn significant_bits(&mut self, id: Id, is_signed: bool) -> u32 {
        if let Some(value) = self.as_constant(id) {
            let value = if is_signed { wrap_signed(value, self.bits(id)) } else { value.clone() };
            let magnitude = if value < Int::ZERO { !value } else { value };
            return (magnitude.bit_len() as u32 + u32::from(is_signed)).max(1);
        }
        let [.., below, top] = self.pieces(id)[..] else { return self.bits(id) };
        let rest = self.bits(id) - self.bits(top);
        if self.is_zero(top) {
            return rest + u32::from(is_signed);
        }
        let fill = self.as_spread(top).filter(|_| is_signed);
        if fill.is_some_and(|fill| fill == self.cut(below, self.bits(below) - 1, 1)) { rest } else { self.bits(id) }
    }

    /// Both terms without the high bits that only extend them, if there are any.
    fn narrowed(&mut self, a: Id, b: Id, is_signed: bool) -> Option<[Id; 2]> {
        let bits = self.significant_bits(a, is_signed).max(self.significant_bits(b, is_signed));
        (bits < self.bits(a)).then(|| [a, b].map(|term| self.cut(term, 0, bits)))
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
        // The low bits of a sum are a sum of their own, which does not show where it was cut from.
        if next.1 == self.bits(low) && self.extracts.get(&(next.0, 0, next.1)) == Some(&low) {
            let whole = if bits == self.bits(next.0) { Some(next.0) } else { None };
            return whole.or_else(|| self.extracts.get(&(next.0, 0, bits)).copied());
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
        if at > 0 {
            return self.extract_anew(id, at, bits);
        }
        // Low bits are followed to any depth, so that a chain of widened operations gives the terms of the narrow one.
        let is_done =
            |id| self.bits(id) <= bits || self.as_constant(id).is_some() || self.extracts.contains_key(&(id, 0, bits));
        let mut chain = self.cone([id], |id| is_done(id) || !keeps_low_bits(&self.nodes[id].op));
        chain.retain(|&id| !is_done(id));
        chain.into_iter().fold(id, |_, link| self.extract_anew(link, 0, bits))
    }

    fn extract_anew(&mut self, id: Id, at: u32, bits: u32) -> Id {
        let Node { op, args, .. } = self.nodes[id].clone();
        let is_computed = !matches!(op, Op::Extract(_) | Op::Concat);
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
            _ if self.depth > DEPTH && at > 0 || self.depth > 4 * DEPTH => {
                return self.intern(Op::Extract(at), bits, &[id]);
            }
            Op::Ite => {
                let args = [args[0], self.cut(args[1], at, bits), self.cut(args[2], at, bits)];
                self.make(Op::Ite, bits, &args)
            }
            _ if matches!(op, Op::And | Op::Or | Op::Xor) || at == 0 && keeps_low_bits(&op) => {
                let args = [self.cut(args[0], at, bits), self.cut(args[1], at, bits)];
                self.make(op, bits, &args)
            }
            Op::Shl if at == 0 && self.significant_bits(args[1], false) <= bits => {
                let args = [self.cut(args[0], 0, bits), self.cut(args[1], 0, bits)];
                self.make(op, bits, &args)
            }
            _ => self.intern(Op::Extract(at), bits, &[id]),
        };
        self.extracts.insert((id, at, bits), result);
        if is_computed && self.origin(result).0 != id && self.as_constant(result).is_none() {
            self.disguised.entry(id).or_default().push((at, result));
        }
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
        let (is_zero, is_ones) = (self.is_zero(b), self.is_ones(b));
        match op {
            Op::And if is_ones || a == b => return Some(a),
            Op::Or if is_zero || a == b => return Some(a),
            Op::Xor if is_zero => return Some(a),
            Op::And | Op::Or if is_zero || is_ones => return Some(b),
            Op::Xor if a == b => return Some(self.constant(&Int::ZERO, bits)),
            Op::Xor if self.nodes[a].op == Op::Xor && self.nodes[a].args[1] == b => return Some(self.nodes[a].args[0]),
            Op::And if self.is_inverse(a, b) || self.is_inverse(b, a) => return Some(self.constant(&Int::ZERO, bits)),
            Op::Or if self.nodes[b].op == Op::Or && self.nodes[b].args.contains(&a) => return Some(b),
            _ => {}
        }
        if bits > 1 && self.is_uniform(a) && self.is_uniform(b) {
            let conditions = [self.cut(a, 0, 1), self.cut(b, 0, 1)];
            let condition = self.make(op.clone(), 1, &conditions);
            return Some(self.spread(condition, bits));
        }
        let is_mask = |id| self.pieces(id).iter().any(|&it| self.as_constant(it).is_some() || self.is_uniform(it));
        if bits == 1 || !is_mask(a) && !is_mask(b) {
            return None;
        }
        let pairs = Some(self.align(a, b)).filter(|pairs| pairs.len() > 1)?;
        let parts: Vec<Id> = pairs.iter().map(|pair| self.make(op.clone(), self.bits(pair[0]), pair)).collect();
        Some(self.join(&parts))
    }

    fn is_inverse(&self, a: Id, b: Id) -> bool {
        let Node { op, args, .. } = &self.nodes[a];
        *op == Op::Xor && args[0] == b && self.is_ones(args[1])
    }

    fn simplify_arithmetic(&mut self, op: &Op, a: Id, b: Id) -> Option<Id> {
        let bits = self.bits(a);
        let ((base_a, offset_a), (base_b, offset_b)) = (self.split_offset(a), self.split_offset(b));
        let (base, offset) = match (op, base_a, base_b) {
            (Op::Mul, _, None) if offset_b.is_zero() => return Some(b),
            (Op::Mul, _, None) if offset_b.is_one() => return Some(a),
            (Op::Sub, ..) if base_a == base_b => return Some(self.constant(&(offset_a - offset_b), bits)),
            (Op::Add, Some(_), Some(_)) if let Some(whole) = self.undone_difference(a, b) => return Some(whole),
            (Op::Add, Some(_), Some(_)) if self.are_disjoint(a, b) => return Some(self.make(Op::Or, bits, &[a, b])),
            (Op::Add, Some(base), None) => (base, offset_a + offset_b),
            (Op::Sub, Some(base), None) => (base, offset_a - offset_b),
            (Op::Add, Some(x), Some(y)) if (x, y) != (a, b) => (self.make(Op::Add, bits, &[x, y]), offset_a + offset_b),
            _ => return None,
        };
        let offset = self.constant(&offset, bits);
        Some(if self.is_zero(offset) { base } else { self.intern(Op::Add, bits, &[base, offset]) })
    }

    /// `x`, if one term is `x` minus the other.
    fn undone_difference(&self, a: Id, b: Id) -> Option<Id> {
        [(a, b), (b, a)].into_iter().find_map(|(difference, other)| {
            let Node { op, args, .. } = &self.nodes[difference];
            (*op == Op::Sub && args[1] == other).then(|| args[0])
        })
    }

    /// Whether each bit is plainly zero in one of the two.
    fn are_disjoint(&self, a: Id, b: Id) -> bool {
        let possible = |id| {
            let add = |high: Int, &piece: &Id| {
                let bits = self.bits(piece);
                high << bits as usize | self.as_constant(piece).cloned().unwrap_or_else(|| low_ones(bits))
            };
            self.pieces(id).iter().rev().fold(Int::ZERO, add)
        };
        self.nodes[a].op == Op::Concat && self.nodes[b].op == Op::Concat && (possible(a) & possible(b)).is_zero()
    }

    fn simplify_division(&mut self, op: &Op, a: Id, b: Id) -> Option<Id> {
        let narrow = self.narrowed(a, b, false)?;
        let bits = self.bits(narrow[0]);
        let (zero, missing) = (self.constant(&Int::ZERO, bits), self.bits(a) - bits);
        // Division by zero gives all ones.
        let fill =
            if *op == Op::UDiv { self.make(Op::Eq, 1, &[narrow[1], zero]) } else { self.constant(&Int::ZERO, 1) };
        let parts = [self.make(op.clone(), bits, &narrow), self.spread(fill, missing)];
        Some(self.join(&parts))
    }

    fn simplify_order(&mut self, op: &Op, a: Id, b: Id) -> Option<Id> {
        if a == b || *op == Op::Ult && self.is_zero(b) {
            return Some(self.constant(&Int::ZERO, 1));
        }
        let bits = self.bits(a);
        if *op == Op::Slt && self.is_zero(b) {
            return Some(self.cut(a, bits - 1, 1));
        }
        let most = self.significant_bits(a, false) as usize;
        if *op == Op::Ult && self.as_constant(b).is_some_and(|limit| limit.bit_len() > most) {
            return Some(self.constant(&Int::ONE, 1));
        }
        if let Some(narrow) = self.narrowed(a, b, false) {
            return Some(self.make(Op::Ult, 1, &narrow));
        }
        let narrow = self.narrowed(a, b, true)?;
        Some(self.make(op.clone(), 1, &narrow))
    }

    fn simplify_shift(&mut self, op: &Op, a: Id, amount: Id) -> Option<Id> {
        let bits = self.bits(a);
        if self.is_zero(a) || self.is_zero(amount) {
            return Some(a);
        }
        if self.as_constant(amount).is_none() {
            let is_signed = *op == Op::AShr;
            let narrow = self.significant_bits(a, is_signed).max(self.significant_bits(amount, false));
            if *op == Op::Shl || narrow >= bits {
                return None;
            }
            let args = [a, amount].map(|term| self.cut(term, 0, narrow));
            let fill = if is_signed { self.cut(a, bits - 1, 1) } else { self.constant(&Int::ZERO, 1) };
            let parts = [self.make(op.clone(), narrow, &args), self.spread(fill, bits - narrow)];
            return Some(self.join(&parts));
        }
        let amount = u32::try_from(self.as_constant(amount)?).map_or(bits, |amount| amount.min(bits));
        let mut fill = self.constant(&Int::ZERO, amount);
        if *op == Op::AShr {
            let sign = self.cut(a, bits - 1, 1);
            fill = self.spread(sign, amount);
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
        if let Some(narrow) = self.narrowed(a, b, true) {
            return Some(self.make(Op::Eq, 1, &narrow));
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
            Node { op: Op::Xor, args, .. } if self.is_ones(args[1]) => {
                Some(self.make(Op::Ite, self.bits(yes), &[args[0], no, yes]))
            }
            _ if self.bits(yes) == 1 && self.as_constant(yes).and(self.as_constant(no)).is_some() => {
                Some(self.make(Op::Xor, 1, &[condition, no]))
            }
            _ if self.as_constant(yes).and(self.as_constant(no)).is_some() => None,
            _ if self.bits(yes) > 1 && self.is_uniform(yes) && self.is_uniform(no) => {
                let args = [condition, self.cut(yes, 0, 1), self.cut(no, 0, 1)];
                let chosen = self.make(Op::Ite, 1, &args);
                Some(self.spread(chosen, self.bits(yes)))
            }
            _ => None,
        }
    }
}
