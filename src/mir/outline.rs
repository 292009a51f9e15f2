//! Finds the parts of a function's header without building anything: every answer is a slice of the text.
//!
//! A YAML parser reads headers some fifty times slower than this, and cannot say where a value stands, which editing
//! one in place needs. Block and flow collections and quoted scalars are understood; anchors and tags are not.

use std::borrow::Cow;

/// Where `part`, a slice of `whole`, starts in it.
pub(super) fn offset_in(whole: &str, part: &str) -> usize {
    part.as_ptr() as usize - whole.as_ptr() as usize
}

/// The first line, with its line break, and the rest.
pub(super) fn split_line(text: &str) -> (&str, &str) {
    text.split_at(memchr::memchr(b'\n', text.as_bytes()).map_or(text.len(), |end| end + 1))
}

/// The indentation of a line, unless it is blank or a comment.
fn indentation(line: &str) -> Option<usize> {
    let content = line.trim_ascii_start();
    (!content.is_empty() && !content.starts_with('#')).then_some(line.len() - content.len())
}

/// `text` from the start of its first line that is neither blank nor a comment.
fn skip_blank_lines(mut text: &str) -> &str {
    loop {
        let (line, rest) = split_line(text);
        if line.is_empty() || indentation(line).is_some() {
            return text;
        }
        text = rest;
    }
}

/// The first byte that satisfies `stop` outside quotes and brackets, or else the length.
fn find_outside(text: &str, stop: impl Fn(u8) -> bool) -> usize {
    let (mut depth, mut quote, mut previous) = (0u32, None, b' ');
    for (index, byte) in text.bytes().enumerate() {
        match (quote, byte) {
            (Some(b'"'), b'"') if previous == b'\\' => {}
            (Some(open), _) if byte == open => quote = None,
            (Some(_), _) => {}
            _ if depth == 0 && stop(byte) => return index,
            (_, b'\'' | b'"') if !previous.is_ascii_alphanumeric() => quote = Some(byte),
            (_, b'{' | b'[') => depth += 1,
            (_, b'}' | b']') => depth = depth.saturating_sub(1),
            _ => {}
        }
        previous = byte;
    }
    text.len()
}

/// The members of a collection: what stands between commas, or each line with those that continue it.
struct Members<'a> {
    rest: &'a str,
    is_flow: bool,
}

impl<'a> Members<'a> {
    fn of(text: &'a str) -> Members<'a> {
        let rest = skip_blank_lines(text);
        match rest.trim_ascii_start().strip_prefix(['{', '[']) {
            Some(rest) => Members { rest, is_flow: true },
            None => Members { rest, is_flow: false },
        }
    }

    fn next_in_flow(&mut self) -> Option<&'a str> {
        let (member, rest) = self.rest.split_at(find_outside(self.rest, |byte| matches!(byte, b',' | b'}' | b']')));
        self.rest = rest.strip_prefix(',').unwrap_or(&rest[..0]);
        Some(member).filter(|member| !member.trim_ascii().is_empty())
    }

    fn next_in_block(&mut self) -> Option<&'a str> {
        let text = self.rest;
        let (first, mut rest) = split_line(text);
        // A mapping that starts on the line of an item's dash is indented as far as its first key.
        let content = first.trim_ascii_start();
        let (indent, is_item) = (indentation(first)?, content.starts_with('-'));
        let mut end = first.len();
        while !rest.is_empty() {
            let (line, after) = split_line(rest);
            match indentation(line) {
                None => {}
                // A sequence may stand as far left as its key.
                Some(own) if own > indent || (own == indent && !is_item && line[own..].starts_with("- ")) => {
                    end = text.len() - after.len();
                }
                Some(_) => break,
            }
            rest = after;
        }
        self.rest = rest;
        Some(&text[..end])
    }
}

impl<'a> Iterator for Members<'a> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        if self.is_flow { self.next_in_flow() } else { self.next_in_block() }
    }
}

/// Whether a collection is written between brackets.
pub(super) fn is_flow(text: &str) -> bool {
    Members::of(text).is_flow
}

fn split_entry(entry: &str) -> Option<(&str, &str)> {
    entry.split_once(':').map(|(key, value)| (key.trim_ascii(), value))
}

/// The keys of a mapping, each with all the text after its colon.
pub(super) fn entries(mapping: &str) -> impl Iterator<Item = (&str, &str)> {
    Members::of(mapping).filter_map(split_entry)
}

/// The text after the colon of `key`.
pub(super) fn entry<'a>(mapping: &'a str, key: &str) -> Option<&'a str> {
    let Members { rest: text, is_flow } = Members::of(mapping);
    let (false, Some(indent)) = (is_flow, indentation(split_line(text).0)) else {
        return entries(mapping).find(|&(each, _)| each == key).map(|(_, value)| value);
    };
    // Searching for the key is much faster than stepping over the entries before it.
    memchr::memmem::find_iter(text.as_bytes(), key).find_map(|at| {
        let (before, line) = text.split_at_checked(at.checked_sub(indent)?)?;
        let is_key = (before.is_empty() || before.ends_with('\n')) && indentation(line) == Some(indent);
        let has_colon = text[at + key.len()..].trim_start_matches([' ', '\t']).starts_with(':');
        (is_key && has_colon).then(|| split_entry(Members { rest: line, is_flow }.next()?))?.map(|(_, value)| value)
    })
}

/// The items of a sequence.
pub(super) fn items(sequence: &str) -> impl Iterator<Item = &str> {
    let members = Members::of(sequence);
    let is_flow = members.is_flow;
    members.filter_map(move |item| if is_flow { Some(item) } else { item.trim_ascii_start().strip_prefix('-') })
}

/// The fields of a sequence's item, a mapping of one level that may start on the line of its dash.
pub(super) fn fields(item: &str) -> impl Iterator<Item = (&str, &str)> {
    let (first, rest) = if is_flow(item) { (item, "") } else { split_line(item) };
    entries(first).chain(entries(rest))
}

/// One field of a sequence's item.
pub(super) fn field<'a>(item: &'a str, key: &str) -> Option<&'a str> {
    fields(item).find(|&(each, _)| each == key).map(|(_, value)| value)
}

/// A value without the space around it and, if it is a scalar, without a comment.
pub(super) fn trim(value: &str) -> &str {
    let value = value.trim_ascii();
    if value.contains('\n') { value } else { value[..find_outside(value, |byte| byte == b'#')].trim_ascii_end() }
}

/// What a scalar says, without its quotes.
pub(super) fn scalar(value: &str) -> Cow<'_, str> {
    let value = trim(value);
    let between = |quote| value.strip_prefix(quote).and_then(|rest: &str| rest.strip_suffix(quote));
    match (between('\''), between('"')) {
        (Some(text), _) if text.contains('\'') => text.replace("''", "'").into(),
        (_, Some(text)) if text.contains('\\') => unescape(text).into(),
        (Some(text), _) | (_, Some(text)) => text.into(),
        _ => value.into(),
    }
}

/// The escapes that `llc` writes between double quotes.
fn unescape(text: &str) -> String {
    let (mut plain, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once('\\') {
        plain.push_str(before);
        let code = after.strip_prefix('x').and_then(|digits| u8::from_str_radix(digits.get(..2)?, 16).ok());
        let Some(escaped) = code.map(char::from).or(after.chars().next()) else { return plain };
        plain.push(escaped);
        rest = &after[if code.is_some() { 3 } else { escaped.len_utf8() }..];
    }
    plain + rest
}

/// `text` as a scalar, in quotes if it needs them.
pub(super) fn quote(text: &str) -> Cow<'_, str> {
    if !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.".contains(&byte)) {
        return text.into();
    }
    if !text.contains(|character: char| character.is_ascii_control()) {
        return format!("'{}'", text.replace('\'', "''")).into();
    }
    let escape = |character: char| match character {
        '"' | '\\' => format!("\\{character}"),
        _ if character.is_ascii_control() => format!("\\x{:02X}", character as u32),
        _ => character.to_string(),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>()).into()
}
