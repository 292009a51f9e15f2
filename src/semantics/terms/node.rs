//! What a term is made of.

use bitflags::bitflags;
use cranelift_entity::entity_impl;
use smallvec::SmallVec;

use super::float::FloatOp;
use crate::mir::Int;

/// A node of a graph. Its arguments have lower numbers.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Id(u32);
entity_impl!(Id, "t");

/// What a function's behaviour depends on.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Input {
    /// The bits of a physical register from an offset up, as the function finds it.
    Register(String, u32),
    /// The address of a global, a block or an object of the frame.
    Symbol(String),
    /// What comes from elsewhere: the result of a call, or a phi when its block is looked at alone.
    Outside(String),
    /// Whether another input is poison.
    Poison(Box<Input>),
    /// Whether a test gives the specification's frozen bits the implementation's values, or leaves them open.
    Witnessed,
    /// Undefined bits that a specification may choose to its advantage.
    Choice(Settling, u32),
    /// Undefined bits of an implementation, which may be anything.
    Garbage(Settling, u32),
}

/// How far undefined bits have come to be one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Settling {
    /// No register need hold them, so each read sees others.
    Unsettled,
    /// What one read saw, or one instruction made up.
    Seen,
    /// The result of a `G_FREEZE`.
    Frozen,
}

/// A point of a run that both functions pass.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Moment {
    /// The position of the block, if that is looked at alone.
    pub block: u32,
    /// The number of effects since the start.
    pub effects: u32,
    /// The number of bytes stored since the last of them.
    pub bytes: u32,
}

/// An array of which nothing is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Source {
    pub kind: SourceKind,
    pub address_space: u32,
    pub moment: Moment,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum SourceKind {
    /// The bytes of memory.
    Contents,
    /// Whether each is poison.
    Poison,
    /// The bits that a device or another thread flips before a volatile or atomic load.
    Interference,
    /// The bytes of a private object that nothing has been stored to. The address space is the object's number.
    Uninitialized,
}

/// The operations that have a definition both on numbers and in SMT-LIB, where they mean the same.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Const(Int),
    Input(Input),
    /// The entry of an array at an address.
    Read(Source),
    /// A function that stands for something whose meaning is not known.
    Guess(String),
    /// A function that the definition of an opcode leaves to the hardware.
    Arbitrary,
    /// The mask of the bits that a specification's choices could change. Only tests ask.
    Openness,
    /// Whether addresses of these two address spaces name one byte. Tests take it that they do if their low bits agree.
    Coincide(u32, u32),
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

impl Op {
    /// Whether nothing is known about its result but that equal arguments give the same.
    pub fn is_uninterpreted(&self) -> bool {
        matches!(self, Op::Input(_) | Op::Read(_) | Op::Guess(_) | Op::Arbitrary | Op::Openness | Op::Coincide(..))
    }

    pub fn is_commutative(&self) -> bool {
        matches!(self, Op::And | Op::Or | Op::Xor | Op::Add | Op::Mul | Op::Eq)
    }

    /// What a node of this operation adds to the contents of its arguments.
    pub fn contents(&self) -> Contents {
        match self {
            Op::Input(Input::Choice(Settling::Unsettled, _)) => Contents::CHOICE | Contents::UNSETTLED,
            Op::Input(Input::Choice(Settling::Seen, _)) => Contents::CHOICE,
            Op::Input(Input::Choice(Settling::Frozen, _)) => Contents::CHOICE | Contents::FROZEN,
            Op::Input(Input::Garbage(Settling::Unsettled, _)) => Contents::UNSETTLED,
            Op::Input(Input::Garbage(Settling::Seen, _)) => Contents::GARBAGE,
            Op::Input(Input::Garbage(Settling::Frozen, _)) => Contents::GARBAGE | Contents::FROZEN,
            Op::Guess(_) => Contents::GUESS,
            Op::Arbitrary => Contents::ARBITRARY,
            Op::Float(float) if float.is_approximate => Contents::FLOAT | Contents::APPROXIMATION,
            Op::Float(_) => Contents::FLOAT,
            _ => Contents::empty(),
        }
    }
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
        /// Undefined bits of either side that each read sees anew.
        const UNSETTLED = 1 << 1;
        /// What a `G_FREEZE` of either side has made up.
        const FROZEN = 1 << 2;
        const GUESS = 1 << 3;
        const FLOAT = 1 << 4;
        const APPROXIMATION = 1 << 5;
        const ARBITRARY = 1 << 6;
        /// Undefined bits that an implementation has computed with.
        const GARBAGE = 1 << 7;
    }
}
