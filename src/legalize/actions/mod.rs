//! The actions whose shape depends on a type. Each rewrites an operation into others, through the emitter.

mod bitcast;
mod dispatch;
mod elements;
mod extension;
mod lanes;
mod lower;
mod memory;
mod multiply;
mod narrow;
mod reductions;
mod shared;
mod shifts;
mod widen;
mod widen_float;

pub(super) use dispatch::apply;
