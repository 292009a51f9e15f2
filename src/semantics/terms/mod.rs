//! Terms over bit vectors: the one language in which opcodes are defined.
//!
//! A term can be [evaluated](evaluate) on numbers or handed to a [solver](smt). A condition is a term of one bit.

pub mod evaluate;
pub mod float;
pub mod graph;
pub mod smt;

use std::cell::{OnceCell, RefCell};
use std::ops;

use graph::{Graph, Id, Input, Op};

use crate::mir::Int;

/// A graph that is being built.
#[derive(Default)]
pub struct Terms {
    pub graph: RefCell<Graph>,
    /// False and true, which are asked for all the time.
    truths: [OnceCell<Id>; 2],
}

/// A node with its graph, so that formulas can be written with operators.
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
        let args: smallvec::SmallVec<[Id; 4]> = args.iter().map(|arg| arg.id).collect();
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
        let parts: smallvec::SmallVec<[Term<'t>; 8]> = parts.into_iter().collect();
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

    pub fn abs(self) -> Term<'t> {
        self.sign().select(-self, self)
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
