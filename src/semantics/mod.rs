//! What MIR means: an interpreter, and a checker that one function may stand in for another.
//!
//! Each opcode is defined once, in `machine`, as `terms` over bit vectors. Terms are evaluated on numbers for [`run`]
//! and for testing, and are given to an SMT solver for proofs. `docs/verification.md` states the model and its limits.

mod inputs;
mod machine;
mod obligations;
mod run;
mod scalable;
mod terms;
mod verify;

pub use inputs::{Assignment, Setting};
pub use machine::Halt;
pub use run::{Execution, Observed, run};
pub use scalable::fix_vector_lengths;
pub use verify::{Counterexample, Effort, Verdict, verify};

use crate::mir::Dialect;

/// What the meaning of generic opcodes takes from a target.
#[derive(Clone, Copy)]
pub struct Conventions<'a> {
    /// The widths of pointers.
    pub dialect: &'a dyn Dialect,
    /// Whether a true lane of a wide vector condition is -1 rather than 1.
    pub vector_true_is_all_ones: bool,
}

impl<'a> Conventions<'a> {
    /// Those of most targets.
    pub fn plain(dialect: &'a dyn Dialect) -> Conventions<'a> {
        Conventions { dialect, vector_true_is_all_ones: true }
    }
}
