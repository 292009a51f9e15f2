//! Runs compiled rules and expansions, and specializes expansions for their queries.

mod evaluator;
mod functions;
mod host;
mod mismatch;
mod operators;
mod plan;
mod rewrite;
mod statements;
mod template;
mod walk;

pub use evaluator::Evaluator;
pub use host::{Constraint, Evaluated, Host, Operands, Template};
pub use mismatch::why_not;
pub use rewrite::{Call, Rewriter};
