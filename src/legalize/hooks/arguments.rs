//! The arguments of a hook.

use crate::rules::{Stop, Value};

pub(super) fn arguments<const N: usize>(values: &[Value]) -> Result<&[Value; N], Stop> {
    values.try_into().map_err(|_| Stop::mistake(format!("this hook takes {N} arguments, not {}", values.len())))
}
