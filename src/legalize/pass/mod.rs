//! The pass over one function, and the parts that it is made of. Each keeps its state to itself.
//!
//! | Part | Owns |
//! |---|---|
//! | `input` | The input instructions, and which of them is being visited |
//! | `draft` | The function so far: where instructions go, and which value stands for which |
//! | `trail` | The steps taken and the failures met |
//! | `glue` | The values that are only described |
//! | `control`, `phis` | Edits of the control flow, which wait until all blocks are built |
//! | `emitter` | The way of each new instruction past the parts above |
//! | `driver`, `visit` | The order of work |
//!
//! From outside, only the [`Emitter`] can be seen.

mod control;
mod debug;
mod draft;
mod driver;
mod emitter;
mod fold;
mod glue;
mod input;
mod labels;
mod loops;
mod meanings;
mod phis;
mod reuse;
mod side_table;
mod surroundings;
#[cfg(test)]
mod tests;
mod trail;
mod values;
mod visit;

pub(super) use driver::legalize;
pub use emitter::{Emitter, Hook};
pub(super) use emitter::{Hooks, Parts, Setting};
pub(super) use loops::OpenLoop;
pub(super) use meanings::spell_out;
