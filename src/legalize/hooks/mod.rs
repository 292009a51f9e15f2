//! Hooks: the few rewrites that neither an action nor an expansion can say. `docs/hooks.md` lists them.

use super::{Builder, Op};
use crate::rules::{Stop, Value};

/// A rewrite written in Rust. It gets the instruction being rewritten and the arguments of `hook("name", ...)`, and gives
/// registers as [`Value::of_results`] does.
pub type Hook = fn(&mut Builder, &Op, &[Value]) -> Result<Value, Stop>;

/// The built-in hooks, by name.
pub(super) const BUILT_IN: &[(&str, Hook)] = &[];
