//! Rule tables: loading them, and asking them what to do with an instruction.
//!
//! A [`Table`] is a target's rules for all CPUs. A [`Subtarget`] fixes the CPU and features, and answers a [`Query`]
//! with a [`Decision`]. `docs/rule-language.md` describes the language.

mod built_in;
mod compile;
mod data_layout;
#[cfg(feature = "cli")]
pub(crate) mod editor;
pub(crate) mod eval;
mod features;
mod kinds;
mod machine;
pub(crate) mod migrate;
mod program;
mod query;
mod stop;
mod subtarget;
mod table;
mod triple;
mod value;

pub(crate) use kinds::{KindRule, OperandKinds};
pub use machine::{TargetError, TargetOptions};
pub(crate) use program::{DefinitionId, Primitive};
pub use program::{Location, RuleId, TableError};
pub use query::{Access, Decision, Query, RuleSet};
pub use stop::Stop;
pub use subtarget::{Settings, Subtarget};
pub use table::Table;
pub use triple::{Environment, ObjectFormat, Os, Triple};
pub use value::{Action, Change, Deferred, Value};
