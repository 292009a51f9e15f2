//! Tools that observe the legalizer and never change its result.

mod check;
mod coverage;
mod diff;
mod explain;
pub mod llc;
mod names;
mod sample;
mod space;
mod verify;

pub use check::{Evidence, Finding, Lint, Survey};
pub use coverage::{Cell, Entry, Exercised};
pub use diff::{Cause, Difference, Version, unified_diff};
pub use explain::{Answer, Citation, Explanation, Fate};
pub use names::{borrow_names, fix_names, forget_names};
pub use sample::{Sample, parse_query, type_count};
pub use space::{Family, families};
pub use verify::{Culprit, Setup};
