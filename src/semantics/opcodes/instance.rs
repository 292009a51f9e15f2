//! An instruction on the values of its operands, one lane of that, and what a lane computes.

use smallvec::{SmallVec, smallvec};

use crate::mir::{Flags, Inst, Opcode, Operand, Predicate, Type};
use crate::semantics::state::Value;
use crate::semantics::terms::Term;
use crate::semantics::terms::float::Format;

/// A generic instruction with the values of its register operands.
#[derive(Clone)]
pub(super) struct Instance<'t> {
    pub inst: Inst,
    pub opcode: Opcode,
    pub flags: Flags,
    pub results: SmallVec<[Type; 2]>,
    pub types: SmallVec<[Type; 3]>,
    pub args: Vec<Value<'t>>,
    pub uses: &'t [Operand],
}

impl Instance<'_> {
    /// The first immediate.
    pub fn immediate(&self) -> u32 {
        self.uses.iter().find_map(Operand::imm).unwrap_or(0) as u32
    }

    pub fn predicate(&self) -> Option<Predicate> {
        if let Operand::Predicate(predicate) = self.uses[0] { Some(predicate) } else { None }
    }
}

/// One lane of an operation.
pub(super) struct Lane<'a, 't> {
    pub of: &'a Instance<'t>,
    pub opcode: Opcode,
    pub args: &'a [Term<'t>],
    /// The width of the first result.
    pub bits: u32,
}

/// One result of a lane. One bit in the place of more is a condition, which is widened as the target's are.
pub(super) struct Outcome<'t> {
    pub usual: Term<'t>,
    /// Each other value that the hardware may give under a condition. `None` stands for any.
    pub others: SmallVec<[(Term<'t>, Option<Term<'t>>); 2]>,
    /// The format in which any NaN stands for any other.
    pub format: Option<Format>,
}

pub(super) struct Computed<'t> {
    pub results: SmallVec<[Outcome<'t>; 2]>,
    pub is_poison: Term<'t>,
}

impl<'t> Computed<'t> {
    pub fn pair(first: Term<'t>, second: Term<'t>) -> Computed<'t> {
        let mut both = Computed::from(first);
        both.results.extend(Computed::from(second).results);
        both
    }

    pub fn poison_if(self, condition: Term<'t>) -> Computed<'t> {
        Computed { is_poison: self.is_poison | condition, ..self }
    }

    /// Poison where the lane has `flag` and the promise that it makes is broken.
    pub fn promise(self, lane: &Lane<'_, 't>, flag: Flags, holds: impl FnOnce() -> Term<'t>) -> Computed<'t> {
        if lane.of.flags.contains(flag) { self.poison_if(!holds()) } else { self }
    }

    /// Allows the last result another value.
    pub fn or(mut self, condition: Term<'t>, other: Option<Term<'t>>) -> Computed<'t> {
        self.results.iter_mut().rev().take(1).for_each(|last| last.others.push((condition, other)));
        self
    }
}

impl<'t> From<Term<'t>> for Computed<'t> {
    fn from(usual: Term<'t>) -> Computed<'t> {
        let results = smallvec![Outcome { usual, others: SmallVec::new(), format: None }];
        Computed { results, is_poison: usual.terms.truth(false) }
    }
}
