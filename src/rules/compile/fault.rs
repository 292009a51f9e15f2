//! A mistake as the front end finds it.

use super::scalar::Span;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fault {
    pub span: Span,
    pub message: String,
    /// Set if the table may be right for reasons that the compiler cannot see.
    pub remedy: Option<Remedy>,
}

/// A statement that would say what the author knows.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Remedy {
    /// `let NAME = nothing`, before this statement, which is the expansion's first.
    Bind { name: String, first: Span },
    /// `return nothing`, after the expansion's last statement.
    Return { first: Span, last: Span },
}

pub type Checked<T> = Result<T, Fault>;

impl Span {
    pub fn fault(self, message: impl Into<String>) -> Fault {
        Fault { span: self, message: message.into(), remedy: None }
    }
}
