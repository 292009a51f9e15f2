//! A GlobalISel-style machine legalizer whose rules are data.

#[cfg(feature = "cli")]
pub mod cli;
pub mod inspect;
pub mod legalize;
pub mod mir;
pub mod rules;
pub mod semantics;
