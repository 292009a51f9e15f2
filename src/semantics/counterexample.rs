//! What shows that a result is wrong.

use std::fmt;

use super::{Assignment, Observed};

/// An input on which the implementation does what the specification does not allow.
#[derive(Clone, Debug)]
pub struct Counterexample {
    /// The registers and memory that matter.
    pub inputs: Assignment,
    /// The register or memory that differs, or else what goes wrong.
    pub subject: String,
    /// What the specification and the implementation leave there.
    pub values: Option<[Observed; 2]>,
}

impl Counterexample {
    /// A fault that shows on every input.
    pub fn everywhere(fault: String) -> Box<Counterexample> {
        Box::new(Counterexample { inputs: Assignment::default(), subject: fault, values: None })
    }
}

impl fmt::Display for Counterexample {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.subject)?;
        self.values.iter().try_for_each(|[wanted, got]| write!(out, " should be {wanted}, but is {got}"))?;
        let circumstances = self.inputs.circumstances();
        if circumstances.is_empty() { Ok(()) } else { write!(out, ", where {}", circumstances.join(" and ")) }
    }
}
