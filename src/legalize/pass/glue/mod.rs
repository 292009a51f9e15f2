//! Glue: the extensions, truncations, merges and constants that join legalized instructions.
//!
//! Most glue cancels, so it starts out *symbolic*: an instruction in no block that only says where a value's bits come
//! from. Besides constants, `G_IMPLICIT_DEF`, `G_ZEXT`, `G_SEXT` and lane-wise conversions of vectors, there are two
//! symbolic opcodes:
//!
//! - `SLICE source, offset, length`: those bits of the source. Any further bits of the result are undefined.
//! - `PACK parts...`: the bits of the parts, lowest first, which fill the result exactly.
//!
//! Vectors are laid out with lane 0 in the low bits. Scalable vectors have no known layout, so their glue is left to
//! the table's rules.
//!
//! `view` and `undefined` trace bits, and `plan` chooses how to make a value real. None of them can change the
//! function.
//! `symbolic` and `describe` make symbolic values, and `realize` carries a plan out, all through the trait in `emit`.

mod byte_order;
mod describe;
mod emit;
mod plan;
mod realize;
mod shifts;
mod symbolic;
#[cfg(test)]
mod tests;
mod undefined;
mod view;

pub(super) use byte_order::{bitcast, in_memory_order};
pub(super) use describe::{describe, with_defined_operands};
pub(super) use emit::Emit;
pub(super) use plan::Planner;
pub(super) use realize::realize;
pub(super) use symbolic::{cast, constant, insert, lane, pack, resize, slice, splat, split, undefined};
pub(super) use undefined::{computes_with_undefined, computing_registers};
pub(super) use view::{Glue, View, is_glue};
