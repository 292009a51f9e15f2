//! The syntax of rules, definitions and expansions, with every name resolved.

mod builtin;
mod expression;
mod statement;
mod token;

use std::sync::{Arc, OnceLock};

pub use builtin::{ActionName, Function, Primitive};
pub use expression::Parser;

use super::{MacroId, Value};
use crate::mir::{Flags, Opcode, Type};

/// An index into the parameters and variables of the running definition or expansion.
pub type Local = usize;

#[derive(Debug)]
pub enum Expr {
    Literal(Value),
    /// A pointer type, or a vector of them, whose width depends on the subtarget.
    Pointers {
        shape: Type,
        address_space: u32,
    },
    Local(Local),
    Feature(usize),
    List(Vec<Expr>),
    Not(Box<Expr>),
    And(Box<[Expr; 2]>),
    Or(Box<[Expr; 2]>),
    Binary(Operator, Box<[Expr; 2]>),
    /// The condition, then the value if it holds and the value if not.
    Conditional(Box<[Expr; 3]>),
    /// The list and the condition, which sees each entry in the local.
    AnyOf(Local, Box<[Expr; 2]>),
    Function(Function, Vec<Expr>),
    Primitive(Primitive, Vec<Expr>),
    Macro(MacroId, Vec<Expr>),
    /// Gives the action if the condition holds, and else `false`.
    Action {
        name: ActionName,
        condition: Option<Box<Expr>>,
        argument: Option<Arc<Expr>>,
    },
    /// An instruction inside an expression, with its result's type if that is stated.
    Instruction(Box<Instruction>, Option<Box<Expr>>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    In,
    BitOr,
    BitXor,
    BitAnd,
    ShiftLeft,
    ShiftRight,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Index,
}

#[derive(Debug)]
pub struct Instruction {
    pub flags: Flags,
    /// Whether it goes without the fast-math flags of the instruction being rewritten.
    pub strict: bool,
    pub opcode: Expr,
    pub operands: Vec<Expr>,
    pub memory: Vec<Expr>,
}

/// What stands left of `=`.
#[derive(Debug)]
pub struct Target {
    pub ty: Option<Expr>,
    pub destination: Destination,
}

/// The register that takes a result.
#[derive(Clone, Debug)]
pub struct Destination {
    pub place: Place,
    pub class: Option<Arc<str>>,
    pub is_early_clobber: bool,
}

#[derive(Clone, Debug)]
pub enum Place {
    Local(Local),
    Physical(Arc<str>),
}

#[derive(Debug)]
pub enum Statement {
    Instruction(Vec<Target>, Instruction),
    Bind(Vec<Target>, Expr),
    Let(Local, Expr),
    If(Expr, Vec<Line>, Vec<Line>),
    For(Local, Expr, Vec<Line>),
    Return(Vec<Expr>),
    Keep,
    Decline,
    Refuse(Expr),
}

#[derive(Debug)]
pub struct Line {
    pub statement: Statement,
    /// The line in the rule file.
    pub number: u32,
}

/// A name in a pattern.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binder {
    One(Local),
    Rest(Local),
}

/// The line above `=>`.
#[derive(Debug)]
pub struct Pattern {
    pub results: Vec<Binder>,
    /// Empty if any opcode matches.
    pub opcodes: Vec<Opcode>,
    pub operands: Vec<Binder>,
}

#[derive(Debug)]
pub enum Body {
    Expression(Expr),
    Expansion(Option<Pattern>, Vec<Line>),
}

/// A rule, definition or expansion, parsed.
#[derive(Debug)]
pub struct Code {
    /// The default of each parameter. Parameters are the first locals.
    pub parameters: Vec<Option<Expr>>,
    pub local_count: usize,
    pub body: Body,
    /// The definitions and expansions that it names.
    pub calls: Vec<MacroId>,
    /// Whether its own text may depend on the instruction or its function.
    pub reads_instruction: bool,
    pub callees_ignore_instruction: OnceLock<bool>,
}
