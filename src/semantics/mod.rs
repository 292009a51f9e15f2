//! What MIR means: an interpreter, and a checker that one function may stand in for another.
//!
//! Each opcode is defined once, in `opcodes`, as `terms` over bit vectors. The `machine` runs a function on them and
//! leaves a trace in its `state`, and `compare` turns two traces into conditions that must not hold. Those are
//! evaluated on numbers to `test` them, or shown to be false to `prove` them. `docs/verification.md` states the model.

mod compare;
mod conventions;
mod counterexample;
mod inputs;
mod machine;
mod opcodes;
mod prove;
mod run;
mod scalable;
mod state;
mod terms;
mod test;
mod trials;
mod verify;

pub use conventions::{Conventions, Denormals, Hardware, RegisterPart};
pub use counterexample::Counterexample;
pub use inputs::{Assignment, Setting};
pub use run::{Execution, Observed, run};
pub use scalable::fix_vector_lengths;
pub use state::{ByteOrder, Halt};
pub use verify::{Effort, Verdict, refute, verify};
