//! Rule tables: loading them, and asking them what to do with an instruction.
//!
//! A [`Table`] is a target's rules for all CPUs. A [`Subtarget`] fixes the CPU and features, and answers a [`Query`]
//! with a [`Decision`]. `docs/rule-language.md` describes the language.

mod contents;
mod data_layout;
mod eval;
mod folder;
mod functions;
mod index;
mod mismatch;
mod names;
mod query;
mod source;
mod subtarget;
pub(crate) mod syntax;
mod table;
mod triple;
mod value;

pub use eval::Stop;
pub(crate) use eval::{Context, Host};
pub use query::{Access, Action, Change, Decision, Deferred, Query, RuleSet};
pub use source::{Location, TableError};
pub use subtarget::{Settings, Subtarget, TargetError, TargetOptions};
pub(crate) use table::MacroId;
pub use table::{RuleId, Table};
pub use triple::{Environment, ObjectFormat, Os, Triple};
pub use value::Value;
