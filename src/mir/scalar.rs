//! What the scalars of a header mean, as `llc` reads YAML, and how one is written.

use std::borrow::Cow;

use super::outline::trim;

/// What a scalar says, without its quotes.
pub(super) fn text(value: &str) -> Cow<'_, str> {
    let value = trim(value);
    let between = |quote| value.strip_prefix(quote).and_then(|rest: &str| rest.strip_suffix(quote));
    match (between('\''), between('"')) {
        (Some(text), _) if text.contains('\'') => text.replace("''", "'").into(),
        (_, Some(text)) if text.contains('\\') => unescape(text).into(),
        (Some(text), _) | (_, Some(text)) => text.into(),
        _ => value.into(),
    }
}

pub(super) fn boolean(value: &str) -> Option<bool> {
    boolean_spelled(&text(value))
}

pub(super) fn integer<T: TryFrom<i128>>(value: &str) -> Option<T> {
    integer_spelled(&text(value))?.try_into().ok()
}

/// The same as [`text`], but a boolean is `true` or `false` and an integer is decimal.
pub(super) fn canonical(value: &str) -> Cow<'_, str> {
    let text = text(value);
    match boolean_spelled(&text) {
        Some(truth) => if truth { "true" } else { "false" }.into(),
        None if text == "0" || !text.trim_start_matches('-').starts_with('0') => text,
        None => integer_spelled(&text).map_or(text, |number| number.to_string().into()),
    }
}

fn boolean_spelled(text: &str) -> Option<bool> {
    match text {
        "true" | "True" | "TRUE" | "yes" | "Yes" | "YES" | "y" | "Y" | "on" | "On" | "ON" => Some(true),
        "false" | "False" | "FALSE" | "no" | "No" | "NO" | "n" | "N" | "off" | "Off" | "OFF" => Some(false),
        _ => None,
    }
}

fn integer_spelled(text: &str) -> Option<i128> {
    let (sign, magnitude) = text.strip_prefix('-').map_or((1, text), |magnitude| (-1, magnitude));
    let (radix, digits) = match magnitude.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &magnitude[2..]),
        [b'0', b'b' | b'B', ..] => (2, &magnitude[2..]),
        [b'0', b'o', ..] => (8, &magnitude[2..]),
        [b'0', ..] => (8, magnitude),
        _ => (10, magnitude),
    };
    Some(sign * i128::from(u64::from_str_radix(digits, radix).ok()?))
}

/// The escapes between double quotes.
fn unescape(text: &str) -> String {
    let (mut plain, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once('\\') {
        plain.push_str(before);
        let Some(letter) = after.chars().next() else { return plain };
        rest = &after[letter.len_utf8()..];
        let mut coded = |length| {
            let (digits, later) = rest.split_at_checked(length)?;
            char::from_u32(u32::from_str_radix(digits, 16).ok()?).inspect(|_| rest = later)
        };
        plain.push(match letter {
            'x' => coded(2).unwrap_or(letter),
            'u' => coded(4).unwrap_or(letter),
            'U' => coded(8).unwrap_or(letter),
            '0' => '\0',
            'a' => '\x07',
            'b' => '\x08',
            't' => '\t',
            'n' => '\n',
            'v' => '\x0B',
            'f' => '\x0C',
            'r' => '\r',
            'e' => '\x1B',
            'N' => '\u{85}',
            '_' => '\u{A0}',
            'L' => '\u{2028}',
            'P' => '\u{2029}',
            _ => letter,
        });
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
