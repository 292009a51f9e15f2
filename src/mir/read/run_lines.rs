//! The `RUN` lines of a test, found as `lit` finds them.

use std::borrow::Cow;

use memchr::memmem;

use crate::mir::outline::split_line;

const KEYWORD: &str = "RUN:";

/// What follows `RUN:` on each line that has it in a comment.
pub fn run_line_pieces(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        loop {
            let (before, from_keyword) = rest.split_at(memmem::find(rest.as_bytes(), KEYWORD.as_bytes())?);
            let piece;
            (piece, rest) = split_line(&from_keyword[KEYWORD.len()..]);
            if opens_comment(before.rsplit('\n').next().unwrap_or_default()) {
                return Some(piece.trim_ascii());
            }
        }
    })
}

/// Whether a keyword after this start of a line is a word of a comment, and not of a program's strings or names.
fn opens_comment(start: &str) -> bool {
    start.contains(['#', ';']) && !start.contains('"') && !start.ends_with(char::is_alphanumeric)
}

/// The commands of a test. A line that ends in `\` goes on in the next `RUN` line.
pub(super) fn run_lines(text: &str) -> impl Iterator<Item = Cow<'_, str>> {
    let mut pieces = run_line_pieces(text);
    std::iter::from_fn(move || {
        let mut command = Cow::from(pieces.next()?);
        while let Some(length) = command.strip_suffix('\\').map(|start| start.trim_ascii_end().len()) {
            command.to_mut().truncate(length);
            let Some(piece) = pieces.next() else { break };
            command.to_mut().extend([" ", piece]);
        }
        Some(command)
    })
}
