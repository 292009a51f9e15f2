//! The tokens of one statement, read from left to right.

use super::super::fault::{Checked, Fault};
use super::super::scalar::{Snippet, Span};
use super::token::{Kind, Token, tokenize};

#[derive(Default)]
pub struct Cursor<'a> {
    /// The tokens that are left, last first.
    rest: Vec<Token<'a>>,
    /// The token taken last.
    pub last: Span,
}

impl<'a> Cursor<'a> {
    pub fn over(text: Snippet<'a>) -> Checked<Cursor<'a>> {
        Ok(Cursor::new(tokenize(text)?, text.span()))
    }

    /// `whole` takes the blame if there is no token.
    pub fn new(mut tokens: Vec<Token<'a>>, whole: Span) -> Cursor<'a> {
        tokens.reverse();
        Cursor { rest: tokens, last: whole }
    }

    pub fn peek(&self, ahead: usize) -> Option<Token<'a>> {
        self.rest.get(self.rest.len().wrapping_sub(ahead + 1)).copied()
    }

    pub fn kind(&self) -> Option<Kind<'a>> {
        self.peek(0).map(|token| token.kind)
    }

    /// The next token's span, or at the end the last one's.
    pub fn here(&self) -> Span {
        self.peek(0).map_or(self.last, |token| token.span)
    }

    pub fn take(&mut self) -> Option<Token<'a>> {
        self.rest.pop().inspect(|token| self.last = token.span)
    }

    pub fn is_at_end(&self) -> bool {
        self.rest.is_empty()
    }

    pub fn sees(&self, text: &str) -> bool {
        self.peek(0).is_some_and(|token| token.text == text)
    }

    /// Whether the next token is this one, with no space before it.
    pub fn touches(&self, text: &str) -> bool {
        self.peek(0).is_some_and(|token| token.text == text && !token.spaced)
    }

    pub fn eat(&mut self, text: &str) -> bool {
        self.sees(text) && self.take().is_some()
    }

    pub fn expect(&mut self, text: &str) -> Checked<()> {
        if self.eat(text) { Ok(()) } else { Err(self.unexpected(&format!("`{text}`"))) }
    }

    pub fn end(&self) -> Checked<()> {
        if self.is_at_end() { Ok(()) } else { Err(self.unexpected("the end of the line")) }
    }

    pub fn unexpected(&self, wanted: &str) -> Fault {
        self.here().fault(match self.peek(0) {
            Some(token) => format!("expected {wanted}, found `{}`", token.text),
            None => format!("expected {wanted} before the end of the line"),
        })
    }

    /// Whether the token `ahead` is a parenthesis or type that sticks to the name before it.
    pub fn call_follows(&self, ahead: usize) -> bool {
        let is_type = |token: Token| {
            !token.spaced && matches!(token.kind, Kind::Type(_) | Kind::Name(_) | Kind::Punctuation("("))
        };
        self.peek(ahead).is_some_and(|token| {
            !token.spaced && (token.text == "(" || token.text == ":" && self.peek(ahead + 1).is_some_and(is_type))
        })
    }

    pub fn name(&mut self) -> Checked<&'a str> {
        match self.kind() {
            Some(Kind::Name(name)) => self.expect(name).map(|()| name),
            _ => Err(self.unexpected("a name")),
        }
    }

    pub fn variable_name(&mut self) -> Checked<&'a str> {
        match self.kind() {
            Some(Kind::Register(name)) => self.expect(name).map(|()| name),
            _ => self.name(),
        }
    }

    /// Takes what follows an entry of a list that `close` ends, up to the next entry or that end.
    pub fn end_entry(&mut self, close: &str) -> Checked<()> {
        if self.eat(",") || self.sees(close) { Ok(()) } else { Err(self.unexpected(&format!("`,` or `{close}`"))) }
    }
}
