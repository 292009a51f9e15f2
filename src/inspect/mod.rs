//! Tools that observe the legalizer and never change its result.

pub mod audit;
mod check;
mod comparison;
mod coverage;
mod diff;
mod explain;
mod families;
pub mod fuzz;
mod hardware;
pub mod import;
mod judge;
pub mod llc;
mod names;
mod ports;
mod prove;
mod reduce;
mod refusals;
mod sample;
pub mod samples;
mod verify;

pub use check::{Evidence, Finding, Lint, Survey};
pub use comparison::{Change, Changes, Pairing};
pub use coverage::{Cell, Entry, Exercised};
pub use diff::{Cause, Difference, Version, unified_diff};
pub use explain::{Answer, Citation, Explanation, Fate};
pub use families::{Family, families};
pub use judge::{Case, Fault, Judge, Ruling, Symptom};
pub use names::{borrow_names, fix_names, forget_names};
pub use ports::Ports;
pub use prove::Proofs;
pub use reduce::Reducer;
pub use refusals::{Refusals, Refused, abridged};
pub use sample::{Sample, parse_query, type_count};
pub use verify::{Culprit, Setup};
