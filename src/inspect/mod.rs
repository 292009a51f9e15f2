//! Tools that observe the legalizer and never change its result.

mod verify;

pub use verify::{Culprit, Setup};
