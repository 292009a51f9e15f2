//! Places in rule files, and mistakes there.

use std::fmt;

/// A line of a rule file.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Location {
    /// The file's path. A built-in table's starts with `rules/`.
    pub file: String,
    /// The line, counted from 1; 0 for the file as a whole.
    pub line: u32,
}

impl fmt::Display for Location {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.line == 0 { out.write_str(&self.file) } else { write!(out, "{}:{}", self.file, self.line) }
    }
}

/// A mistake in a rule table.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct TableError {
    /// Where it is.
    pub location: Location,
    /// The character of that line where it starts, counted from 1; 0 for the line as a whole.
    pub column: u32,
    /// What is wrong.
    pub message: String,
}

impl TableError {
    pub(crate) fn new(file: impl fmt::Display, (line, column): (u32, u32), message: impl fmt::Display) -> TableError {
        TableError { location: Location { file: file.to_string(), line }, column, message: message.to_string() }
    }
}

impl fmt::Display for TableError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.column {
            0 => write!(out, "{}: {}", self.location, self.message),
            column => write!(out, "{}:{column}: {}", self.location, self.message),
        }
    }
}

impl std::error::Error for TableError {}
