//! Finds the parts of a function's header without building anything: every answer is a slice of the text.
//!
//! A YAML parser reads headers some fifty times slower than this, and cannot say where a value stands, which editing
//! one in place needs. Block and flow collections, quoted scalars and comments are understood. Like `llc`, it ignores
//! the anchor or tag of a scalar and knows no aliases.

const QUOTES: [char; 2] = ['\'', '"'];

/// Where `part`, a slice of `whole`, starts in it.
pub(super) fn offset_in(whole: &str, part: &str) -> usize {
    part.as_ptr() as usize - whole.as_ptr() as usize
}

/// The first line, with its line break, and the rest.
pub(super) fn split_line(text: &str) -> (&str, &str) {
    text.split_at(memchr::memchr(b'\n', text.as_bytes()).map_or(text.len(), |end| end + 1))
}

/// The indentation of a line, unless it is blank or a comment.
pub(super) fn indentation(line: &str) -> Option<usize> {
    let content = line.trim_ascii_start();
    (!content.is_empty() && !content.starts_with('#')).then_some(line.len() - content.len())
}

/// `text` from the start of its first line that is neither blank nor a comment.
pub(super) fn skip_blank_lines(mut text: &str) -> &str {
    loop {
        let (line, rest) = split_line(text);
        if line.is_empty() || indentation(line).is_some() {
            return text;
        }
        text = rest;
    }
}

/// `text` without the space and the comments at its start.
fn skip_space(mut text: &str) -> &str {
    loop {
        text = text.trim_ascii_start();
        if !text.starts_with('#') {
            return text;
        }
        text = split_line(text).1;
    }
}

/// A line without up to `indent` spaces at its start.
pub(super) fn dedent(line: &str, indent: usize) -> &str {
    &line[line.bytes().take(indent).take_while(|&byte| byte == b' ').count()..]
}

/// The length of the quoted scalar that `bytes` starts with.
fn quoted_length(bytes: &[u8]) -> usize {
    let (quote, mut at) = (bytes[0], 1);
    loop {
        match (quote, &bytes[at..]) {
            (_, []) => return at,
            (b'\'', [b'\'', b'\'', ..]) | (b'"', [b'\\', _, ..]) => at += 2,
            (_, &[byte, ..]) if byte == quote => return at + 1,
            _ => at += 1,
        }
    }
}

/// The length of a member of a flow collection: up to a comma or a closing bracket that is not within it.
fn flow_member_length(text: &str) -> usize {
    static MATTERS: [bool; 256] = byte_set(b",{}[]'\"#", false);
    let (bytes, mut at, mut depth) = (text.as_bytes(), 0, 0u32);
    while let Some(plain) = bytes[at..].iter().position(|&byte| MATTERS[usize::from(byte)]) {
        at += plain;
        let starts_scalar = || {
            let before = bytes[..at].iter().rfind(|byte| !matches!(byte, b' ' | b'\t'));
            matches!(before, None | Some(b':' | b',' | b'{' | b'[' | b'\n'))
        };
        match bytes[at] {
            b',' | b'}' | b']' if depth == 0 => return at,
            b'{' | b'[' => depth += 1,
            b'}' | b']' => depth -= 1,
            b'\'' | b'"' if starts_scalar() => at += quoted_length(&bytes[at..]) - 1,
            b'#' if bytes[..at].last().is_none_or(u8::is_ascii_whitespace) => at += split_line(&text[at..]).0.len() - 1,
            _ => {}
        }
        at += 1;
    }
    text.len()
}

/// A table of the bytes in `members`, and of letters and digits if `has_alphanumerics`.
pub(super) const fn byte_set(members: &[u8], has_alphanumerics: bool) -> [bool; 256] {
    let (mut set, mut index) = ([false; 256], 0);
    while index < set.len() {
        set[index] = has_alphanumerics && (index as u8).is_ascii_alphanumeric();
        index += 1;
    }
    index = 0;
    while index < members.len() {
        set[members[index] as usize] = true;
        index += 1;
    }
    set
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
        let (member, rest) = self.rest.split_at(flow_member_length(self.rest));
        self.rest = rest.strip_prefix(',').unwrap_or(&rest[..0]);
        Some(skip_space(member)).filter(|member| !member.is_empty())
    }

    fn next_in_block(&mut self) -> Option<&'a str> {
        let text = self.rest;
        let (first, mut rest) = split_line(text);
        // A mapping that starts on the line of an item's dash is indented as far as its first key.
        let content = first.trim_ascii_start();
        let (indent, is_item) = (indentation(first)?, content.starts_with('-'));
        let goes_on = |line: &str| line.starts_with(['{', '}', ']', ',']) || (!is_item && line.starts_with('-'));
        let mut end = first.len();
        while !rest.is_empty() {
            let (line, after) = split_line(rest);
            match indentation(line) {
                None => {}
                // A sequence may stand as far left as its key, and so may the brackets of a flow collection.
                Some(own) if own > indent || (own == indent && goes_on(&line[own..])) => {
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

/// The key of an entry, without quotes, and all the text after its colon.
pub(super) fn split_entry(entry: &str) -> Option<(&str, &str)> {
    let (key, value) = entry.split_at(entry.bytes().position(|byte| byte == b':')?);
    let key = key.trim_ascii();
    Some((if key.starts_with(QUOTES) { key.trim_matches(QUOTES) } else { key }, &value[1..]))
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
        let start = at - usize::from(text[..at].ends_with(QUOTES));
        let (before, line) = text.split_at_checked(start.checked_sub(indent)?)?;
        let is_key = (before.is_empty() || before.ends_with('\n')) && indentation(line) == Some(indent);
        let has_colon = text[at + key.len()..].trim_start_matches([' ', '\t', '\'', '"']).starts_with(':');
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
    let (first, mut rest) = if is_flow(item) { ("", item) } else { split_line(item) };
    if before_comment(first).trim_ascii_end().ends_with(':') {
        // The first value stands below its key, and ends where the lines go back to the left.
        let mut value = Members { rest: skip_blank_lines(rest), is_flow: false };
        let indent = indentation(split_line(value.rest).0);
        while indentation(split_line(value.rest).0) == indent && value.next().is_some() {}
        rest = value.rest;
    }
    split_entry(skip_space(&item[..item.len() - rest.len()])).into_iter().chain(entries(rest))
}

/// One field of a sequence's item.
pub(super) fn field<'a>(item: &'a str, key: &str) -> Option<&'a str> {
    fields(item).find(|&(each, _)| each == key).map(|(_, value)| value)
}

/// A value without the space and the comments around it. A block collection keeps those on its lines.
pub(super) fn trim(value: &str) -> &str {
    let mut value = skip_space(value);
    while value.starts_with('&') || value.starts_with("!!") {
        value = skip_space(value.trim_start_matches(|each: char| !each.is_ascii_whitespace()));
    }
    let length = match value.as_bytes().first() {
        Some(b'\'' | b'"') => quoted_length(value.as_bytes()),
        Some(b'{' | b'[') => {
            let mut members = Members::of(value);
            while members.next().is_some() {}
            value.len().min(offset_in(value, members.rest) + 1)
        }
        _ => {
            let (line, rest) = split_line(value);
            if skip_space(rest).is_empty() { before_comment(line).len() } else { value.len() }
        }
    };
    value[..length].trim_ascii_end()
}

/// A line up to its comment.
pub(super) fn before_comment(line: &str) -> &str {
    let (bytes, mut at) = (line.as_bytes(), 0);
    while at < bytes.len() {
        let starts_token = at == 0 || matches!(bytes[at - 1], b' ' | b'\t');
        at += match bytes[at] {
            b'#' if starts_token => return &line[..at],
            b'\'' | b'"' if starts_token => quoted_length(&bytes[at..]),
            _ => 1,
        };
    }
    line
}
