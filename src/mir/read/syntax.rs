//! The tokens of a function's body. Each parser takes the space after its token too.

use std::borrow::Cow;

use nom::branch::alt;
use nom::combinator::{opt, value};
use nom::error::{ErrorKind, ParseError};
use nom::sequence::terminated;
use nom::{IResult, Parser};

use crate::mir::outline::byte_set;
use crate::mir::{Dialect, Spelling, Type};

/// A mistake, and the text from where it starts.
#[derive(Debug)]
pub(super) struct Fault<'a> {
    pub at: &'a str,
    pub message: Cow<'static, str>,
    pub remedy: Option<Box<str>>,
}

/// `nom` gives up on an alternative far more often than on a line, so only the latter pays for a message.
#[derive(Debug)]
pub(super) enum Stop<'a> {
    Mismatch(&'a str),
    Fault(Box<Fault<'a>>),
}

pub(super) type Parsed<'a, T> = IResult<&'a str, T, Stop<'a>>;

impl<'a> Fault<'a> {
    pub fn new(at: &'a str, message: impl Into<Cow<'static, str>>) -> Fault<'a> {
        Fault { at, message: message.into(), remedy: None }
    }

    pub fn with_remedy(self, remedy: Option<String>) -> Fault<'a> {
        Fault { remedy: remedy.map(Into::into), ..self }
    }

    pub fn of(error: nom::Err<Stop<'a>>, line: &'a str) -> Fault<'a> {
        match error {
            nom::Err::Error(stop) | nom::Err::Failure(stop) => match stop {
                Stop::Fault(fault) => *fault,
                Stop::Mismatch(at) => Fault::new(at, "unexpected text"),
            },
            nom::Err::Incomplete(_) => Fault::new(line, "the line ends too soon"),
        }
    }
}

impl<'a> From<Fault<'a>> for nom::Err<Stop<'a>> {
    #[cold]
    fn from(fault: Fault<'a>) -> Self {
        nom::Err::Failure(Stop::Fault(Box::new(fault)))
    }
}

impl<'a> ParseError<&'a str> for Stop<'a> {
    fn from_error_kind(at: &'a str, _: ErrorKind) -> Self {
        Stop::Mismatch(at)
    }

    fn append(_: &'a str, _: ErrorKind, other: Self) -> Self {
        other
    }
}

pub(super) fn fail<'a, T>(at: &'a str, message: impl Into<Cow<'static, str>>) -> Parsed<'a, T> {
    Err(Fault::new(at, message).into())
}

fn mismatch<T>(at: &str) -> Parsed<'_, T> {
    Err(nom::Err::Error(Stop::Mismatch(at)))
}

/// `parser`, whose mismatch is now a mistake.
#[inline(always)]
pub(super) fn expect<'a, T>(
    what: &'static str,
    mut parser: impl Parser<&'a str, Output = T, Error = Stop<'a>>,
) -> impl FnMut(&'a str) -> Parsed<'a, T> {
    #[inline(always)]
    move |input| match parser.parse(input) {
        Err(nom::Err::Error(_)) => Err(expected(what, input)),
        other => other,
    }
}

#[cold]
fn expected<'a>(what: &str, at: &'a str) -> nom::Err<Stop<'a>> {
    Fault::new(at, format!("expected {what}")).into()
}

/// `input` after `text` and the space that follows, if it starts with that.
#[inline(always)]
pub(super) fn after<'a>(text: &'static str, input: &'a str) -> Option<&'a str> {
    input.strip_prefix(text).map(skip_space)
}

/// `input` without the space and the comments at its start.
#[inline]
pub(super) fn skip_space(input: &str) -> &str {
    let rest = input.trim_ascii_start();
    if let [b';' | b'/', ..] = rest.as_bytes() { skip_comments(rest) } else { rest }
}

#[cold]
fn skip_comments(mut input: &str) -> &str {
    while let Some((_, rest)) = input.strip_prefix("/*").and_then(|inside| inside.split_once("*/")) {
        input = rest.trim_ascii_start();
    }
    if input.starts_with(';') { &input[input.len()..] } else { input }
}

/// Where the first line's first `/*` starts, unless that is in a string or after a `;`.
pub(super) fn block_comment_start(text: &str) -> Option<usize> {
    let mut is_quoted = false;
    for (at, pair) in text.as_bytes().windows(2).enumerate() {
        match pair {
            [b'"', _] => is_quoted = !is_quoted,
            [b'/', b'*'] if !is_quoted => return Some(at),
            [b';', _] if !is_quoted => break,
            [b'\n', _] => break,
            _ => {}
        }
    }
    None
}

/// `text` without its `/* */` comments.
pub(super) fn without_comments(text: &str) -> Cow<'_, str> {
    if !text.as_bytes().contains(&b'/') {
        return text.into();
    }
    let (mut plain, mut rest) = (String::new(), text);
    while let Some(start) = block_comment_start(rest) {
        plain.extend([rest[..start].trim_ascii_end(), " "]);
        rest = rest[start + 2..].split_once("*/").map_or("", |(_, after)| after.trim_ascii_start());
    }
    (plain + rest).trim_ascii_end().to_owned().into()
}

#[inline]
pub(super) fn token<'a>(text: &'static str) -> impl Fn(&'a str) -> Parsed<'a, ()> + Copy {
    move |input| after(text, input).map_or_else(|| mismatch(input), |rest| Ok((rest, ())))
}

/// The bytes of names and keywords. A dot is not among them: it starts a sub-register.
static IS_NAME_BYTE: [bool; 256] = {
    let (mut table, mut byte) = (byte_set(b"_-$", true), 128);
    while byte < table.len() {
        table[byte] = true;
        byte += 1;
    }
    table
};

/// The name at the start of `input`, which may be empty.
#[inline]
pub(super) fn name_prefix(input: &str) -> &str {
    &input[..input.bytes().position(|byte| !IS_NAME_BYTE[byte as usize]).unwrap_or(input.len())]
}

#[inline]
pub(super) fn word(input: &str) -> Parsed<'_, &str> {
    let name = name_prefix(input);
    if name.is_empty() { mismatch(input) } else { Ok((skip_space(&input[name.len()..]), name)) }
}

/// A word that `lookup` knows.
#[inline]
pub(super) fn keyword<'a, T>(lookup: impl Fn(&str) -> Option<T>) -> impl Fn(&'a str) -> Parsed<'a, T> {
    move |input| word(input).and_then(|(rest, word)| lookup(word).map_or_else(|| mismatch(input), |it| Ok((rest, it))))
}

/// Decimal digits, and no space after them.
#[inline]
pub(super) fn digits(input: &str) -> Parsed<'_, u64> {
    let (mut number, mut length) = (0u64, 0);
    for byte in input.bytes().take_while(u8::is_ascii_digit) {
        let Some(next) = number.checked_mul(10).and_then(|tens| tens.checked_add((byte - b'0').into())) else {
            return fail(input, "the number is too large");
        };
        (number, length) = (next, length + 1);
    }
    if length == 0 { mismatch(input) } else { Ok((&input[length..], number)) }
}

#[inline]
pub(super) fn number(input: &str) -> Parsed<'_, u64> {
    digits(input).map(|(rest, number)| (skip_space(rest), number))
}

/// The number of a register or block. Half the range is left for those that are made later.
#[inline]
pub(super) fn index(input: &str) -> Parsed<'_, u32> {
    let (rest, number) = digits(input)?;
    if number > i32::MAX as u64 { fail(input, "the number is too large") } else { Ok((rest, number as u32)) }
}

/// A virtual register as it is written, without its `%`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum RegName<'a> {
    Number(u32),
    Name(&'a str),
}

/// What follows the `%` of a virtual register, and no space after it.
#[inline]
pub(super) fn register_name(input: &str) -> Parsed<'_, RegName<'_>> {
    let name = match input.as_bytes().first() {
        Some(b'0'..=b'9') => return index(input).map(|(rest, number)| (rest, RegName::Number(number))),
        Some(b'"') => input[1..].find('"').map_or("", |end| &input[..end + 2]),
        _ => name_prefix(input),
    };
    let rest = &input[name.len()..];
    const OTHERS: [&str; 8] = ["bb", "stack", "fixed-stack", "const", "jump-table", "ir", "ir-block", "subreg"];
    let is_other = name.is_empty() || (rest.starts_with('.') && OTHERS.contains(&name));
    if is_other { mismatch(input) } else { Ok((rest, RegName::Name(name))) }
}

#[inline(always)]
fn small_number(mut bytes: &[u8]) -> Option<(&[u8], u32)> {
    let (mut number, length) = (0, bytes.len());
    while let [digit @ b'0'..=b'9', rest @ ..] = bytes {
        (bytes, number) = (rest, Some(number).filter(|&number| number < 1 << 24)? * 10 + u32::from(digit - b'0'));
    }
    (bytes.len() < length).then_some((bytes, number))
}

/// Nine in ten operands, read in one go: `%1`, `%1(p0)` or `%1:_(s32)`, before `,`, ` =`, ` ::` or the end of the line.
/// The type is [`Type::NONE`] where there is none.
#[inline(always)]
pub(super) fn plain_register<'a>(input: &'a str, dialect: &dyn Dialect) -> Option<(&'a str, u32, (Type, Spelling))> {
    let (rest, number) = small_number(input.as_bytes().strip_prefix(b"%")?)?;
    let (rest, ty) = match rest {
        [b':', b'_', b'(', rest @ ..] | [b'(', rest @ ..] => plain_closed_type(rest, dialect)?,
        _ => (rest, (Type::NONE, Spelling::Scalar)),
    };
    let rest = match rest {
        [] | [b',', ..] => rest,
        [b' ', b'=', ..] | [b' ', b':', b':', ..] => &rest[1..],
        _ => return None,
    };
    Some((&input[input.len() - rest.len()..], number, ty))
}

/// The commonest types, with the `)` after them.
#[inline(always)]
fn plain_closed_type<'a>(bytes: &'a [u8], dialect: &dyn Dialect) -> Option<(&'a [u8], (Type, Spelling))> {
    let (letter, digits) = bytes.split_first()?;
    let ([b')', rest @ ..], size) = small_number(digits)? else { return None };
    let ty = match (letter, size) {
        (b's', 1..=Type::MAX_SCALAR_BITS) => (Type::scalar(size), Spelling::Scalar),
        (b'p', ..=Type::MAX_ADDRESS_SPACE) => (Type::pointer(size, dialect.pointer_bits(size)), Spelling::Scalar),
        (b'i', 1..=Type::MAX_SCALAR_BITS) => (Type::scalar(size), Spelling::Integer),
        (b'f', 32 | 64) => (Type::scalar(size), Spelling::Float),
        _ => return None,
    };
    Some((rest, ty))
}

/// `%bb.1` or `%bb.1(0x40000000)` as `llc` prints them, before `,` or the end of the line.
#[inline]
pub(super) fn plain_block(input: &str) -> Option<(&str, u32, Option<u32>)> {
    let (rest, number) = small_number(input.as_bytes().strip_prefix(b"%bb.")?)?;
    let (rest, probability) = match rest.split_first_chunk::<12>() {
        Some(([b'(', b'0', b'x', digits @ .., b')'], rest)) => {
            (rest, Some(digits.iter().try_fold(0, |high, &digit| Some(high << 4 | char::from(digit).to_digit(16)?))?))
        }
        _ => (rest, None),
    };
    matches!(rest, [] | [b',', ..]).then(|| (&input[input.len() - rest.len()..], number, probability))
}

/// Text that is carried along, up to the first place outside quotes, brackets and comments where `ends` holds.
pub(super) fn opaque<'a>(ends: impl Fn(&[u8]) -> bool) -> impl Fn(&'a str) -> Parsed<'a, &'a str> {
    move |input| {
        let (bytes, mut end, mut depth) = (input.as_bytes(), 0, 0u32);
        while end < bytes.len() {
            // Most bytes are those of names, at which nothing ends.
            if IS_NAME_BYTE[usize::from(bytes[end])] {
                end += 1;
                continue;
            } else if depth == 0 && (bytes[end] == b';' || ends(&bytes[end..])) {
                break;
            }
            let closer = match bytes[end..] {
                [b'"', ..] => "\"",
                [b'`', ..] => "`",
                [b'/', b'*', ..] => "*/",
                [b'(' | b'<', ..] => {
                    depth += 1;
                    ""
                }
                [b')' | b'>', ..] if depth == 0 => break,
                [b')' | b'>', ..] => {
                    depth -= 1;
                    ""
                }
                _ => "",
            };
            if !closer.is_empty() {
                let Some(length) = input[end + closer.len()..].find(closer) else {
                    return fail(&input[end..], format!("no closing {closer} follows on this line"));
                };
                end += length + 2 * closer.len() - 1;
            }
            end += 1;
        }
        match input[..end].trim_ascii_end() {
            _ if depth > 0 => fail(input, "a bracket is not closed"),
            "" => mismatch(input),
            text => Ok((skip_space(&input[end..]), text)),
        }
    }
}

/// `s32`, `p1`, or the spelling of a newer LLVM.
#[inline]
fn element<'a>(input: &'a str, dialect: &dyn Dialect) -> Parsed<'a, (Type, Spelling)> {
    let (after_letters, spelling) = match input.as_bytes() {
        [b's' | b'p', ..] => (&input[1..], Spelling::Scalar),
        [b'i', ..] => (&input[1..], Spelling::Integer),
        [b'f', ..] => (&input[1..], Spelling::Float),
        [b'b', b'f', ..] => (&input[2..], Spelling::BFloat),
        _ => return mismatch(input),
    };
    let (rest, size) = number(after_letters)?;
    let ty = if input.starts_with('p') {
        if size > Type::MAX_ADDRESS_SPACE.into() {
            return fail(input, format!("the highest address space is {}", Type::MAX_ADDRESS_SPACE));
        }
        Type::pointer(size as u32, dialect.pointer_bits(size as u32))
    } else if size == 0 {
        return fail(input, "a scalar has at least one bit");
    } else if size > Type::MAX_SCALAR_BITS.into() {
        return fail(input, format!("the scalar is past the limit of {} bits", Type::MAX_SCALAR_BITS));
    } else {
        Type::scalar(size as u32)
    };
    match (spelling, size) {
        (Spelling::Float, 16 | 32 | 64 | 80 | 128) | (Spelling::BFloat, 16) => Ok((rest, (ty, spelling))),
        (Spelling::Float | Spelling::BFloat, _) => fail(input, "no floating-point type has this width"),
        _ => Ok((rest, (ty, spelling))),
    }
}

fn vector<'a>(input: &'a str, dialect: &dyn Dialect) -> Parsed<'a, (Type, Spelling)> {
    let times = || expect("`x`", token("x"));
    let (rest, ((), is_scalable, lanes, (element, spelling), ())) = (
        token("<"),
        opt(value((), (token("vscale"), times()))).map(|prefix| prefix.is_some()),
        terminated(expect("a number of lanes", number), times()),
        expect("a scalar or pointer type", |input| element(input, dialect)),
        expect("`>`", token(">")),
    )
        .parse(input)?;
    if lanes == 0 || (lanes == 1 && !is_scalable) {
        return fail(input, "a vector has at least two lanes, or one if it is scalable");
    }
    if lanes > Type::MAX_LANES.into() || lanes * u64::from(element.bits()) > Type::MAX_BITS.into() {
        return fail(
            input,
            format!("the vector is past the limit of {} lanes or {} bits", Type::MAX_LANES, Type::MAX_BITS),
        );
    }
    let make = if is_scalable { Type::scalable } else { Type::vector };
    Ok((rest, (make(lanes as u32, element), spelling)))
}

/// A type, and the `)` after it.
#[inline]
pub(super) fn closed_type<'a>(input: &'a str, dialect: &dyn Dialect) -> Parsed<'a, (Type, Spelling)> {
    if let Some((rest, ty)) = plain_closed_type(input.as_bytes(), dialect) {
        return Ok((skip_space(&input[input.len() - rest.len()..]), ty));
    }
    terminated(|input| any_type(input, dialect), expect("`)`", token(")"))).parse(input)
}

#[inline]
fn any_type<'a>(input: &'a str, dialect: &dyn Dialect) -> Parsed<'a, (Type, Spelling)> {
    let either = alt((|input| element(input, dialect), |input| vector(input, dialect)));
    expect("a type such as `s32`, `p1` or `<2 x s16>`", either)(input)
}

/// The type that `text` spells, or why it spells none.
pub fn parse_type(text: &str, dialect: &dyn Dialect) -> Result<Type, String> {
    match any_type(text.trim_ascii(), dialect) {
        Ok(("", (ty, _))) => Ok(ty),
        Ok((rest, _)) => Err(format!("unexpected `{rest}` after the type")),
        Err(error) => Err(Fault::of(error, text).message.into()),
    }
}
