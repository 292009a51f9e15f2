//! The legalizer: rewrites a function until a [`Subtarget`](crate::rules::Subtarget) calls every instruction legal.
//!
//! It rebuilds the function in one forward pass. `docs/architecture.md` explains how.

mod actions;
mod expand;
mod hooks;
mod kinds;
mod legalizer;
mod notes;
mod op;
mod oracle;
mod pass;
mod split_phis;
mod steps;
mod strategy;
#[cfg(test)]
mod testing;

pub(crate) use kinds::give_kinds;
pub use legalizer::Legalizer;
pub use op::{Op, Results, query_of};
pub use pass::{Emitter, Emitter as Builder, Hook};
pub use steps::{Obstacle, Refusal, Step, StepId, StepRecord};
pub use strategy::Strategy;
