//! The ways in which evaluation ends without a value.

use super::program::{Location, TableError};

/// Why an expansion, a hook or an action gives no results.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Stop {
    /// The instruction is legal as it is.
    Keep,
    /// The rules that follow decide.
    Decline,
    /// The instruction cannot be legalized, for this reason.
    Refuse(String),
    /// The table is wrong. The location's file is empty until some caller knows it.
    Mistake(Box<TableError>),
}

impl Stop {
    /// A refusal.
    pub fn refuse(reason: impl Into<String>) -> Stop {
        Stop::Refuse(reason.into())
    }

    /// A mistake in the rule or statement that is running.
    pub fn mistake(message: impl Into<String>) -> Stop {
        Stop::Mistake(Box::new(TableError::new("", (0, 0), message.into())))
    }

    /// Gives a mistake its location, unless it has a more precise one.
    pub(crate) fn at(mut self, location: impl FnOnce() -> Location) -> Stop {
        if let Stop::Mistake(error) = &mut self
            && error.location.file.is_empty()
        {
            error.location = location();
        }
        self
    }
}

impl From<&TableError> for Stop {
    fn from(error: &TableError) -> Stop {
        Stop::Mistake(Box::new(error.clone()))
    }
}
