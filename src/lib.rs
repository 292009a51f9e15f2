//! A GlobalISel-style machine legalizer whose rules are data.

pub mod mir;
