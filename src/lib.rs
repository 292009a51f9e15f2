//! A GlobalISel-style machine legalizer whose rules are data.

pub mod legalize;
pub mod mir;
pub mod rules;
