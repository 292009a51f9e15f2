//! Terms with their graph, so that formulas can be written with operators.

use std::cell::{OnceCell, RefCell};
use std::ops;

use smallvec::SmallVec;

use super::graph::Graph;
use super::node::{Contents, Id, Input, Node, Op, Settling};
use crate::mir::Int;

/// A graph that is being built.
#[derive(Default)]
pub struct Terms {
    pub graph: RefCell<Graph>,
    /// False and true, which are asked for all the time.
    truths: [OnceCell<Id>; 2],
}

/// A node with its graph.
#[derive(Clone, Copy)]
pub struct Term<'t> {
    pub terms: &'t Terms,
    pub id: Id,
}

impl Terms {
    pub fn term(&self, id: Id) -> Term<'_> {
        Term { terms: self, id }
    }

    pub fn make(&self, op: Op, bits: u32, args: &[Term<'_>]) -> Term<'_> {
        let args: SmallVec<[Id; 4]> = args.iter().map(|arg| arg.id).collect();
        self.term(self.graph.borrow_mut().make(op, bits, &args))
    }

    pub fn constant(&self, value: impl Into<Int>, bits: u32) -> Term<'_> {
        self.term(self.graph.borrow_mut().constant(&value.into(), bits))
    }

    pub fn truth(&self, holds: bool) -> Term<'_> {
        self.term(*self.truths[usize::from(holds)].get_or_init(|| self.constant(holds, 1).id))
    }

    pub fn input(&self, input: Input, bits: u32) -> Term<'_> {
        self.make(Op::Input(input), bits, &[])
    }

    /// Low part first. There must be at least one.
    pub fn concat<'t>(&'t self, parts: impl IntoIterator<Item = Term<'t>>) -> Term<'t> {
        let parts: SmallVec<[Term<'t>; 8]> = parts.into_iter().collect();
        if let [whole] = parts[..] {
            return whole;
        }
        self.make(Op::Concat, parts.iter().map(|part| part.bits()).sum(), &parts)
    }

    /// Whether one of the conditions holds. It stops at one that always does.
    pub fn any<'t>(&'t self, conditions: impl IntoIterator<Item = Term<'t>>) -> Term<'t> {
        let mut any = self.truth(false);
        for condition in conditions {
            if condition.is(0) {
                continue;
            }
            any = any | condition;
            if any.is(1) {
                break;
            }
        }
        any
    }
}

impl<'t> Term<'t> {
    pub fn bits(self) -> u32 {
        self.terms.graph.borrow().bits(self.id)
    }

    pub fn as_constant(self) -> Option<Int> {
        self.terms.graph.borrow().as_constant(self.id).cloned()
    }

    /// Whether it is this very constant.
    pub fn is(self, value: u32) -> bool {
        self.terms.graph.borrow().as_constant(self.id) == Some(&value.into())
    }

    /// A constant of the same width.
    pub fn like(self, value: impl Into<Int>) -> Term<'t> {
        self.terms.constant(value, self.bits())
    }

    /// The constant of the same width that has only its sign bit set.
    pub fn sign_mask(self) -> Term<'t> {
        self.like(Int::ONE << (self.bits() - 1) as usize)
    }

    pub fn binary(self, op: Op, other: Term<'t>) -> Term<'t> {
        debug_assert_eq!(self.bits(), other.bits(), "{op:?}");
        let bits = if matches!(op, Op::Eq | Op::Ult | Op::Slt) { 1 } else { self.bits() };
        self.terms.make(op, bits, &[self, other])
    }

    pub fn extract(self, offset: u32, bits: u32) -> Term<'t> {
        debug_assert!(bits > 0 && offset + bits <= self.bits());
        if bits == self.bits() { self } else { self.terms.make(Op::Extract(offset), bits, &[self]) }
    }

    pub fn bit(self, index: u32) -> Term<'t> {
        self.extract(index, 1)
    }

    pub fn sign(self) -> Term<'t> {
        self.bit(self.bits() - 1)
    }

    /// Low part first.
    pub fn split(self, part_bits: u32) -> impl DoubleEndedIterator<Item = Term<'t>> {
        (0..self.bits() / part_bits).map(move |index| self.extract(index * part_bits, part_bits))
    }

    /// Cuts it to `bits`, or appends what `high` makes of the number of missing bits.
    pub fn resize(self, bits: u32, high: impl FnOnce(u32) -> Term<'t>) -> Term<'t> {
        if bits <= self.bits() { self.extract(0, bits) } else { self.terms.concat([self, high(bits - self.bits())]) }
    }

    pub fn zext(self, bits: u32) -> Term<'t> {
        self.resize(bits, |missing| self.terms.constant(0, missing))
    }

    pub fn sext(self, bits: u32) -> Term<'t> {
        self.resize(bits, |missing| self.sign().spread(missing))
    }

    pub fn extend(self, bits: u32, is_signed: bool) -> Term<'t> {
        if is_signed { self.sext(bits) } else { self.zext(bits) }
    }

    /// A condition as all ones or all zeros.
    pub fn spread(self, bits: u32) -> Term<'t> {
        if self.is(0) {
            return self.terms.constant(0, bits);
        }
        self.select(self.terms.constant(-1, bits), self.terms.constant(0, bits))
    }

    /// `yes` if this condition holds, and else `no`.
    pub fn select(self, yes: Term<'t>, no: Term<'t>) -> Term<'t> {
        debug_assert_eq!((self.bits(), yes.bits()), (1, no.bits()));
        self.terms.make(Op::Ite, yes.bits(), &[self, yes, no])
    }

    pub fn equals(self, other: Term<'t>) -> Term<'t> {
        self.binary(Op::Eq, other)
    }

    pub fn differs(self, other: Term<'t>) -> Term<'t> {
        !self.equals(other)
    }

    pub fn is_zero(self) -> Term<'t> {
        if self.is(0) { self.terms.truth(true) } else { self.equals(self.like(0)) }
    }

    pub fn is_nonzero(self) -> Term<'t> {
        if self.is(0) { self.terms.truth(false) } else { !self.is_zero() }
    }

    pub fn less(self, other: Term<'t>, is_signed: bool) -> Term<'t> {
        self.binary(if is_signed { Op::Slt } else { Op::Ult }, other)
    }

    /// Whether it is below `limit` as an unsigned number. The limit need not fit its width.
    pub fn is_below(self, limit: u64) -> Term<'t> {
        match self.bits() {
            bits @ ..64 if limit >> bits != 0 => self.terms.truth(true),
            _ if limit == 1 => self.is_zero(),
            _ => self.less(self.like(limit), false),
        }
    }

    /// Whether it is the extension of its low `bits` bits.
    pub fn fits(self, bits: u32, is_signed: bool) -> Term<'t> {
        self.equals(self.extract(0, bits.min(self.bits())).extend(self.bits(), is_signed))
    }

    /// The magnitude, computed at the width that the term is extended from.
    pub fn abs(self) -> Term<'t> {
        let bits = self.terms.graph.borrow_mut().significant_bits(self.id, true);
        let narrow = self.extract(0, bits.min(self.bits()));
        narrow.sign().select(-narrow, narrow).zext(self.bits())
    }

    /// The number of zeros above the highest one, or below the lowest.
    pub fn count_zeros(self, is_leading: bool, result_bits: u32) -> Term<'t> {
        let (bits, count) = (self.bits(), |number: u32| self.terms.constant(number, result_bits));
        let bit = |zeros| self.bit(if is_leading { bits - 1 - zeros } else { zeros });
        (0..bits).rev().fold(count(bits), |further, zeros| bit(zeros).select(count(zeros), further))
    }

    pub fn contains(self, contents: Contents) -> bool {
        self.terms.graph.borrow().contents(self.id).intersects(contents)
    }

    /// The operation and its arguments.
    pub fn node(self) -> Node {
        self.terms.graph.borrow().nodes[self.id].clone()
    }

    /// The input that it is cut from, if it is.
    pub fn as_input(self) -> Option<Input> {
        self.terms.graph.borrow().input_of(self.id).cloned()
    }

    /// Whether it is cut from undefined bits that each read sees anew.
    pub fn is_unsettled(self) -> bool {
        let graph = self.terms.graph.borrow();
        matches!(
            graph.input_of(self.id),
            Some(Input::Choice(Settling::Unsettled, _) | Input::Garbage(Settling::Unsettled, _))
        )
    }

    /// The condition that every bit is a copy of, if there is one.
    pub fn as_spread(self) -> Option<Term<'t>> {
        let condition = self.terms.graph.borrow_mut().as_spread(self.id);
        condition.map(|id| self.terms.term(id))
    }

    /// Replaces each of its pieces.
    pub fn map_pieces(self, mut action: impl FnMut(u32, Term<'t>) -> Term<'t>) -> Term<'t> {
        self.terms.concat(self.pieces().into_iter().map(|(offset, piece)| action(offset, piece)))
    }

    /// The parts that it is a concatenation of, each with its offset.
    pub fn pieces(self) -> SmallVec<[(u32, Term<'t>); 4]> {
        let (graph, mut end) = (self.terms.graph.borrow(), 0);
        let place = |piece| {
            end += graph.bits(piece);
            (end - graph.bits(piece), self.terms.term(piece))
        };
        graph.pieces(self.id).into_iter().map(place).collect()
    }

    /// Both terms, cut wherever either has a boundary.
    pub fn align(self, other: Term<'t>) -> Vec<[Term<'t>; 2]> {
        let pairs = self.terms.graph.borrow_mut().align(self.id, other.id);
        pairs.into_iter().map(|pair| pair.map(|id| self.terms.term(id))).collect()
    }

    /// When they differ, without the pieces that are the same.
    pub fn differs_in_pieces(self, other: Term<'t>) -> Term<'t> {
        let pairs = if self.id == other.id { Vec::new() } else { self.align(other) };
        self.terms.any(pairs.into_iter().map(|[own, other]| own.differs(other)))
    }

    /// Whether they are the same, piece by piece.
    pub fn is_same_as(self, other: Term<'t>) -> bool {
        self.id == other.id || self.align(other).iter().all(|[own, other]| own.id == other.id)
    }

    /// It as something else plus a constant.
    pub fn split_offset(self) -> (Option<Id>, Int) {
        self.terms.graph.borrow().split_offset(self.id)
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident $op:ident;)*) => {$(
        impl<'t> ops::$trait for Term<'t> {
            type Output = Term<'t>;

            fn $method(self, other: Term<'t>) -> Term<'t> {
                self.binary(Op::$op, other)
            }
        }
    )*};
}

// All are unsigned. A shift by the width or more gives zero.
operators! {
    BitAnd bitand And;
    BitOr bitor Or;
    BitXor bitxor Xor;
    Add add Add;
    Sub sub Sub;
    Mul mul Mul;
    Div div UDiv;
    Rem rem URem;
    Shl shl Shl;
    Shr shr LShr;
}

impl<'t> ops::Not for Term<'t> {
    type Output = Term<'t>;

    fn not(self) -> Term<'t> {
        self ^ self.like(-1)
    }
}

impl<'t> ops::Neg for Term<'t> {
    type Output = Term<'t>;

    fn neg(self) -> Term<'t> {
        self.like(0) - self
    }
}
