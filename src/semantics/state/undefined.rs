//! Undefined bits.
//!
//! Those of `G_IMPLICIT_DEF` and `G_ANYEXT` are *unsettled*: no register need hold them, so each instruction that
//! computes with them sees other bits. Its result is settled. In a specification only `G_FREEZE` settles them, since
//! any other instruction may be folded away.
//!
//! A specification may choose what it sees. For a proof it commits to what the implementation's instruction of the same
//! name saw, and else to zeros, which are what the legalizer puts there before it rewrites an instruction.

use hashbrown::HashMap;

use super::program::Role;
use super::stage::{Aim, Precision, Stage};
use super::value::Value;
use crate::mir::{Opcode, Traits};
use crate::semantics::terms::{Contents, Input, Op, Settling, Term};

/// What an instruction does with the undefined bits of its operands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reading {
    /// They stay as they are.
    Moves,
    /// It puts them into a register or into memory, where a specification's are still undefined.
    Passes,
    Computes,
}

/// The source of one function's undefined bits.
pub struct Undefined<'t> {
    stage: &'t Stage<'t>,
    role: Role,
    count: u32,
    reading: Reading,
    /// The name of the current instruction's result, and whether anything depends on that.
    origin: u64,
    is_live: bool,
    /// How many reads each name has had.
    reads: HashMap<u64, u32>,
}

/// Whether an opcode passes unsettled bits on as they are.
pub fn only_moves(opcode: Opcode) -> bool {
    opcode.is(Traits::ARTIFACT) && opcode != Opcode::G_SEXT
        || matches!(opcode, Opcode::G_IMPLICIT_DEF | Opcode::IMPLICIT_DEF)
}

impl<'t> Undefined<'t> {
    pub fn new(stage: &'t Stage<'t>, role: Role) -> Undefined<'t> {
        Undefined { stage, role, count: 0, reading: Reading::Passes, origin: 0, is_live: true, reads: HashMap::new() }
    }

    pub fn restart(&mut self) {
        self.reads.clear();
    }

    pub fn begin(&mut self, reading: Reading, origin: u64, is_live: bool) {
        (self.reading, self.origin, self.is_live) = (reading, origin, is_live);
    }

    pub fn draw(&mut self, settling: Settling, bits: u32) -> Term<'t> {
        self.count += 1;
        let input = if self.role == Role::Specification { Input::Choice } else { Input::Garbage };
        self.stage.terms.input(input(settling, self.count), bits)
    }

    /// New bits, of the kind that the current instruction makes.
    pub fn bits(&mut self, bits: u32) -> Term<'t> {
        let is_unsettled = self.role == Role::Specification || self.reading == Reading::Moves;
        self.draw(if is_unsettled { Settling::Unsettled } else { Settling::Seen }, bits)
    }

    /// Bits that the definition of an opcode leaves to the hardware, which goes by `arguments`.
    pub fn arbitrary(&mut self, arguments: &[Term<'t>], bits: u32) -> Term<'t> {
        match self.stage.is_proving() {
            true => self.stage.terms.make(Op::Arbitrary, bits, arguments),
            false => self.draw(Settling::Seen, bits),
        }
    }

    /// Truncates, or extends with undefined bits.
    pub fn resize(&mut self, value: Value<'t>, bits: u32) -> Value<'t> {
        if bits == value.width() {
            return value;
        }
        Value::new(value.bits.resize(bits, |missing| self.bits(missing)), value.poison.zext(bits))
    }

    /// What the current instruction sees when it reads a register.
    pub fn read(&mut self, value: Value<'t>) -> Value<'t> {
        match (self.reading, self.role) {
            (Reading::Moves, _) | (Reading::Passes, Role::Specification) => value,
            _ => self.seen(value),
        }
    }

    /// What it sees when it computes with the value.
    pub fn seen(&mut self, value: Value<'t>) -> Value<'t> {
        if !value.bits.contains(Contents::UNSETTLED) {
            return value;
        }
        let bits =
            value.bits.map_pieces(|_, piece| if piece.is_unsettled() { self.sight(piece.bits()) } else { piece });
        Value { bits, ..value }
    }

    fn sight(&mut self, bits: u32) -> Term<'t> {
        let (stage, count) = (self.stage, self.reads.entry(self.origin).or_default());
        *count += 1;
        let key = (self.origin, *count);
        match (self.role, stage.aim) {
            (Role::Implementation, _) => {
                let garbage = self.draw(Settling::Seen, bits);
                stage.precedent.borrow_mut().garbage.insert(key, garbage.id);
                garbage
            }
            (_, Aim::Run | Aim::Test) => {
                stage.has_guessed.set(stage.has_guessed.get() || self.is_live);
                self.draw(Settling::Unsettled, bits)
            }
            (_, Aim::Prove(Precision::Free)) => self.draw(Settling::Seen, bits),
            _ => {
                let same = stage.precedent.borrow().garbage.get(&key).map(|&id| stage.terms.term(id));
                let same = same.filter(|same| same.bits() == bits);
                // Instructions without a result share one name.
                stage.has_guessed.set(stage.has_guessed.get() || self.is_live && (same.is_none() || self.origin == 0));
                same.unwrap_or_else(|| stage.terms.constant(0, bits))
            }
        }
    }

    /// A choice between two values. In a specification, bits that are unsettled in both stay so.
    pub fn unsettled_where_both(&mut self, chosen: Term<'t>, [yes, no]: [Term<'t>; 2]) -> Term<'t> {
        if self.role != Role::Specification || !yes.contains(Contents::UNSETTLED) || !no.contains(Contents::UNSETTLED) {
            return chosen;
        }
        let mut end = 0;
        let part = |[yes, no]: [Term<'t>; 2]| {
            end += yes.bits();
            let is_open = yes.is_unsettled() && no.is_unsettled();
            if is_open { self.bits(yes.bits()) } else { chosen.extract(end - yes.bits(), yes.bits()) }
        };
        chosen.terms.concat(yes.align(no).into_iter().map(part))
    }
}
