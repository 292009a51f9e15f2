//! Terms over bit vectors: the one language in which opcodes are defined.
//!
//! A term can be evaluated on numbers or handed to a solver. A condition is a term of one bit.

mod bits;
mod compute;
mod disjunction;
mod evaluate;
mod excerpt;
pub mod float;
mod graph;
mod node;
mod simplify;
mod smt;
pub mod solver;
mod term;

pub use bits::Bits;
pub use evaluate::{Evaluator, World};
pub use excerpt::{Cut, Excerpt};
pub use graph::Graph;
pub use node::{Contents, Id, Input, Moment, Node, Op, Settling, Source, SourceKind};
pub use term::{Term, Terms};
