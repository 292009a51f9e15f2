//! The tokens of LLVM IR.
//!
//! Most of a module decides nothing here, so all that stands between a pair of brackets is one *item*, like any single
//! token. Whoever needs the inside lexes it again. An item is a slice of the text, and its first byte tells its kind.

use std::borrow::Cow;

use memchr::{memchr, memchr3, memmem, memrchr};

use crate::mir::outline::{byte_set, offset_in};

/// What cannot be read, and the text from where it starts.
#[derive(Clone, Copy, Debug)]
pub(super) struct Fault<'a> {
    pub at: &'a str,
    pub message: &'static str,
}

/// The items of a text. They end early at a fault.
#[derive(Clone)]
pub(super) struct Items<'a> {
    /// The next item; empty at the end.
    pub peeked: &'a str,
    pub fault: Option<Fault<'a>>,
    /// The last item that was taken.
    taken: &'a str,
    /// The text from `peeked` on.
    pub unread: &'a str,
}

impl<'a> Items<'a> {
    pub fn of(text: &'a str) -> Items<'a> {
        let mut items = Items { peeked: &text[..0], fault: None, taken: text, unread: text };
        items.advance();
        items
    }

    /// The items between the brackets of a group, or of a node such as `!{i32 1}`.
    pub fn inside(group: &'a str) -> Items<'a> {
        let group = group.strip_prefix('!').map_or(group, skip_space);
        Items::of(group.get(1..group.len().saturating_sub(1)).unwrap_or_default())
    }

    /// Takes the next item, which is empty at the end.
    pub fn advance(&mut self) -> &'a str {
        let text = self.after_peeked();
        self.taken = self.peeked;
        (self.peeked, self.unread) = match item_length(text) {
            Ok(length) => (&text[..length], text),
            Err(fault) => {
                self.fault = Some(fault);
                (&text[text.len()..], &text[text.len()..])
            }
        };
        self.taken
    }

    /// Takes the next item if it is this one.
    #[inline]
    pub fn eat(&mut self, item: &str) -> bool {
        self.take_if(|next| next == item).is_some()
    }

    /// Takes the next item if it starts with `first`, such as a bracket or a quote.
    #[inline]
    pub fn take_kind(&mut self, first: char) -> Option<&'a str> {
        self.take_if(|next| next.starts_with(first))
    }

    #[inline]
    pub fn take_if(&mut self, fits: impl FnOnce(&str) -> bool) -> Option<&'a str> {
        fits(self.peeked).then(|| self.advance())
    }

    /// Whether a `=` follows the next item.
    pub fn is_at_definition(&self) -> bool {
        self.after_peeked().starts_with('=')
    }

    fn after_peeked(&self) -> &'a str {
        skip_space(&self.unread[self.peeked.len()..])
    }

    /// The text of all that `read` takes.
    pub fn span(&mut self, read: impl FnOnce(&mut Self)) -> &'a str {
        let whole = self.unread;
        read(self);
        self.taken_of(whole)
    }

    /// What has been taken since [`Items::unread`] was `unread`.
    pub fn taken_of(&self, unread: &'a str) -> &'a str {
        if self.taken.as_ptr() < unread.as_ptr() {
            ""
        } else {
            &unread[..offset_in(unread, self.taken) + self.taken.len()]
        }
    }

    /// The texts between commas.
    pub fn entries(mut self) -> impl Iterator<Item = &'a str> {
        std::iter::from_fn(move || {
            let entry = self.span(|items| while items.take_if(|item| !matches!(item, "" | ",")).is_some() {});
            self.advance();
            Some(entry).filter(|entry| !entry.is_empty())
        })
    }
}

impl<'a> Iterator for Items<'a> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        self.take_if(|item| !item.is_empty())
    }
}

/// The bytes of keywords, names and numbers. The name of metadata may have escapes.
static IN_WORD: [bool; 256] = byte_set(b"_.$-+\\", true);
static MATTERS_IN_GROUP: [bool; 256] = byte_set(b"()[]{}<>\";/\n", false);

/// Whether an item is a keyword or a number.
pub(super) fn is_word(item: &str) -> bool {
    item.bytes().next().is_some_and(|first| IN_WORD[usize::from(first)] && first != b'$')
}

/// The length of the comment that `bytes` starts with, if it does and the comment ends.
fn comment_length(bytes: &[u8]) -> Option<usize> {
    match bytes {
        [b'#', b'0'..=b'9', ..] | [b'#', b'd', b'b', b'g', b'_', ..] => None,
        // Comments of YAML may follow the module in its document.
        [b';' | b'#', ..] => Some(memchr(b'\n', bytes).unwrap_or(bytes.len())),
        [b'/', b'*', inside @ ..] => memmem::find(inside, b"*/").map(|length| length + "/**/".len()),
        _ => None,
    }
}

/// `text` without the space and the comments at its start.
#[inline(always)]
fn skip_space(text: &str) -> &str {
    let text = text.trim_ascii_start();
    if let [b';' | b'#' | b'/', ..] = text.as_bytes() { skip_comments(text) } else { text }
}

fn skip_comments(mut text: &str) -> &str {
    while let Some(length) = comment_length(text.as_bytes()) {
        text = text[length..].trim_ascii_start();
    }
    text
}

fn item_length(text: &str) -> Result<usize, Fault<'_>> {
    let Some(first) = text.bytes().next() else { return Ok(0) };
    let word_length = |text: &str| text.bytes().position(|byte| !IN_WORD[usize::from(byte)]).unwrap_or(text.len());
    match first {
        b'@' | b'%' | b'!' | b'#' | b'$' | b'^' => {
            let name = if first == b'!' { skip_space(&text[1..]) } else { &text[1..] };
            let length = match name.bytes().next() {
                Some(b'"') => string_length(name)?,
                Some(b'{') if first == b'!' => group_length(name, b'{', b'}')?,
                _ => word_length(name),
            };
            if length == 0 {
                Err(Fault { at: text, message: "expected a name" })
            } else {
                Ok(offset_in(text, name) + length)
            }
        }
        _ if IN_WORD[usize::from(first)] => Ok(word_length(text)),
        b'"' => string_length(text),
        b'(' => group_length(text, b'(', b')'),
        b'[' => group_length(text, b'[', b']'),
        b'{' => group_length(text, b'{', b'}'),
        b'<' => group_length(text, b'<', b'>'),
        b'=' | b',' | b'*' | b':' | b'|' => Ok(1),
        b')' | b']' | b'}' | b'>' => Err(Fault { at: text, message: "this bracket closes nothing" }),
        _ if text.starts_with("/*") => Err(open_comment(text)),
        _ => Err(Fault { at: text, message: "no token starts with this character" }),
    }
}

fn open_comment(at: &str) -> Fault<'_> {
    Fault { at, message: "this comment is not closed" }
}

/// A quote within a string is written `\22`, so the next one ends it.
fn string_length(text: &str) -> Result<usize, Fault<'_>> {
    let length = memchr(b'"', &text.as_bytes()[1..]);
    length.map(|length| length + 2).ok_or(Fault { at: text, message: "this string is not closed" })
}

/// The length up to the bracket that closes the one at the start.
fn group_length(text: &str, open: u8, close: u8) -> Result<usize, Fault<'_>> {
    let (bytes, mut at, mut depth) = (text.as_bytes(), 0, 0u32);
    while let Some(plain) = bytes[at..].iter().position(|&byte| MATTERS_IN_GROUP[usize::from(byte)]) {
        at += plain;
        at += match bytes[at] {
            byte if byte == close && depth == 1 => return Ok(at + 1),
            byte if byte == open || byte == close => {
                depth = if byte == open { depth + 1 } else { depth - 1 };
                1
            }
            b'"' => string_length(&text[at..])?,
            b'\n' => 1 + plain_lines_length(&bytes[at + 1..], open, close),
            b';' | b'/' => match comment_length(&bytes[at..]) {
                None if text[at..].starts_with("/*") => return Err(open_comment(&text[at..])),
                length => length.unwrap_or(1),
            },
            _ => 1,
        };
    }
    Err(Fault { at: text, message: "this bracket is not closed" })
}

/// The length of some lines at the start in which no string, no `/*` and neither bracket stands. Nearly all of a
/// function's body is passed over so.
fn plain_lines_length(bytes: &[u8], open: u8, close: u8) -> usize {
    // The first search may run past what the second finds. Without a bound, that would take quadratic time.
    const WINDOW_BYTES: usize = 2048;
    let window = &bytes[..bytes.len().min(WINDOW_BYTES)];
    let plain = &window[..memchr3(open, close, b'"', window).unwrap_or(window.len())];
    let plain = &plain[..memchr(b'/', plain).unwrap_or(plain.len())];
    memrchr(b'\n', plain).map_or(0, |end| end + 1)
}

/// What `text` stands for, without its quotes and its escapes `\\` and `\XX`.
fn unescaped(text: &str) -> Cow<'_, [u8]> {
    let mut rest = text.strip_prefix('"').and_then(|text| text.strip_suffix('"')).unwrap_or(text).as_bytes();
    if memchr(b'\\', rest).is_none() {
        return rest.into();
    }
    let (mut bytes, digit) = (Vec::new(), |byte: u8| char::from(byte).to_digit(16));
    loop {
        let (byte, length) = match *rest {
            [] => return bytes.into(),
            [b'\\', b'\\', ..] => (b'\\', 2),
            [b'\\', high, low, ..] if let Some((high, low)) = digit(high).zip(digit(low)) => {
                ((high * 16 + low) as u8, 3)
            }
            [byte, ..] => (byte, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
}

/// What a string says. Any other item stands for itself.
pub(super) fn string(item: &str) -> Cow<'_, str> {
    let Some(inside) = item.strip_prefix('"').and_then(|item| item.strip_suffix('"')) else { return item.into() };
    match unescaped(item) {
        Cow::Borrowed(_) => inside.into(),
        Cow::Owned(bytes) => String::from_utf8_lossy(&bytes).into_owned().into(),
    }
}

/// What an item such as `!0` or `!"text"` holds after its sigil.
pub(super) fn after_sigil(item: &str) -> &str {
    skip_space(item.get(1..).unwrap_or_default())
}

/// A name with its sigil, which is the same however it is spelled. `@0` and `@"0"` are two names.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Name<'a> {
    Numbered(u8, u32),
    Text(u8, Cow<'a, [u8]>),
}

impl<'a> Name<'a> {
    pub fn of(item: &'a str) -> Name<'a> {
        let (sigil, name) = (item.bytes().next().unwrap_or_default(), after_sigil(item));
        match name.parse() {
            Ok(number) => Name::Numbered(sigil, number),
            Err(_) => Name::Text(sigil, unescaped(name)),
        }
    }

    /// The global that a header calls `name`.
    pub fn global(name: &'a str) -> Name<'a> {
        Name::Text(b'@', name.as_bytes().into())
    }
}
