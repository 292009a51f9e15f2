//! Splits a line of the rule language into tokens.

use nom::branch::alt;
use nom::bytes::complete::{tag, take_till, take_while1};
use nom::character::complete::{alpha1, char, digit1, hex_digit1, one_of, satisfy, space0, space1, u32 as number};
use nom::combinator::{map_opt, not, opt, recognize};
use nom::sequence::{delimited, preceded, terminated};
use nom::{IResult, Parser};

use super::super::fault::Checked;
use super::super::scalar::{Snippet, Span};
use crate::mir::{Predicate, Type};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind<'a> {
    Name(&'a str),
    /// `%name`, with its `%`.
    Register(&'a str),
    /// `$name`
    Physical(&'a str),
    /// `@name`
    Symbol(&'a str),
    Text(&'a str),
    /// The digits, and their radix.
    Int(&'a str, u8),
    Float(f64),
    /// The width of a pointer in it is not known yet.
    Type(Type),
    Predicate(Predicate),
    Punctuation(&'a str),
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: Kind<'a>,
    pub text: &'a str,
    pub span: Span,
    /// Whether space stands before it, which tells `G_ADD (a + b), c` from `G_ADD(a, b)`.
    pub spaced: bool,
}

/// The tokens of a line, up to a `;` comment.
pub fn tokenize(line: Snippet<'_>) -> Checked<Vec<Token<'_>>> {
    let (mut tokens, mut rest) = (Vec::new(), line.text);
    loop {
        let start = rest.trim_start();
        if start.is_empty() || start.starts_with(';') {
            return Ok(tokens);
        }
        let Ok((after, kind)) = token(start) else {
            let word = start.split_whitespace().next().unwrap_or(start);
            return Err(line.part(word).span().fault(format!("cannot read `{word}`")));
        };
        let text = &start[..start.len() - after.len()];
        let span = line.part(text).span();
        if matches!(kind, Kind::Type(ty) if ty.is_none()) {
            return Err(span.fault(format!("`{text}` is empty or past the limits on types")));
        }
        tokens.push(Token { kind, text, span, spaced: start.len() < rest.len() });
        rest = after;
    }
}

type Lexed<'a, T> = IResult<&'a str, T, ()>;

fn token(input: &str) -> Lexed<'_, Kind<'_>> {
    let word = || take_while1(|c: char| c.is_ascii_alphanumeric() || c == '_');
    match input.as_bytes() {
        [b'0'..=b'9', ..] => alt((terminated(numeral, not(word())), name.map(Kind::Name))).parse(input),
        [b'%', ..] => alt((recognize((char('%'), word())).map(Kind::Register), punctuation)).parse(input),
        [b'$', ..] => preceded(char('$'), word()).map(Kind::Physical).parse(input),
        [b'@', ..] => preceded(char('@'), name).map(Kind::Symbol).parse(input),
        [b'"', ..] => delimited(char('"'), take_till(|c| c == '"'), char('"')).map(Kind::Text).parse(input),
        [b'\'', ..] => delimited(char('\''), take_till(|c| c == '\''), char('\'')).map(Kind::Text).parse(input),
        [b'<', ..] => alt((vector_type.map(Kind::Type), punctuation)).parse(input),
        [b's' | b'p', b'0'..=b'9', ..] => {
            let ty = terminated(element_type, not(alt((word(), tag("-"))))).map(Kind::Type);
            alt((ty, name.map(Kind::Name))).parse(input)
        }
        [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => match name(input)? {
            plain @ (_, "intpred" | "floatpred") => {
                let predicate = recognize((name, char('('), alpha1, char(')')));
                let predicate = map_opt(predicate, |text: &str| text.parse().ok()).map(Kind::Predicate).parse(input);
                predicate.or(Ok((plain.0, Kind::Name(plain.1))))
            }
            (rest, name) => Ok((rest, Kind::Name(name))),
        },
        _ => punctuation(input),
    }
}

fn punctuation(input: &str) -> Lexed<'_, Kind<'_>> {
    let length = match input.as_bytes() {
        [b'.', b'.', b'.', ..] => 3,
        [b'=' | b'!' | b'<' | b'>', b'=', ..] | [b':', b':', ..] | [b'<', b'<', ..] | [b'>' | b'=', b'>', ..] => 2,
        [b'(' | b')' | b'[' | b']' | b',' | b':' | b'=' | b'<' | b'>', ..] => 1,
        [b'|' | b'^' | b'&' | b'+' | b'-' | b'*' | b'/' | b'%' | b'~' | b'.', ..] => 1,
        _ => return Err(nom::Err::Error(())),
    };
    Ok((&input[length..], Kind::Punctuation(&input[..length])))
}

/// A name may hold `-` and `.`, as features, intrinsics and fields do, but does not end in them.
fn name(input: &str) -> Lexed<'_, &str> {
    let is_inside = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'-');
    let run = &input.as_bytes()[..input.bytes().take_while(is_inside).count()];
    let last = run.iter().rposition(|byte| !matches!(byte, b'.' | b'-')).ok_or(nom::Err::Error(()))?;
    Ok((&input[last + 1..], &input[..=last]))
}

fn numeral(input: &str) -> Lexed<'_, Kind<'_>> {
    let exponent = |letter| (char(letter), opt(one_of("+-")), digit1);
    let hex_float = recognize((tag("0x"), hex_digit1, opt((char('.'), hex_digit1)), exponent('p')));
    let decimal_float = recognize((digit1, char('.'), digit1, opt(exponent('e'))));
    let feature_goes_on = (char('-'), satisfy(char::is_alphabetic));
    let (after_digits, digits) = digit1(input)?;
    if !after_digits.starts_with(['x', '.']) {
        return not(feature_goes_on).map(|()| Kind::Int(digits, 10)).parse(after_digits);
    }
    alt((
        map_opt(hex_float, |text| hexf_parse::parse_hexf64(text, false).ok()).map(Kind::Float),
        map_opt(decimal_float, |text: &str| text.parse().ok()).map(Kind::Float),
        preceded(tag("0x"), hex_digit1).map(|digits| Kind::Int(digits, 16)),
        digit1.map(|digits| Kind::Int(digits, 10)),
    ))
    .parse(input)
}

/// Gives [`Type::NONE`] for a type past the limits.
fn element_type(input: &str) -> Lexed<'_, Type> {
    let scalar = preceded(char('s'), number).map(|bits| (bits <= Type::MAX_BITS).then(|| Type::scalar(bits)));
    let pointer =
        preceded(char('p'), number).map(|space| (space <= Type::MAX_ADDRESS_SPACE).then(|| Type::pointer(space, 1)));
    alt((scalar, pointer)).map(Option::unwrap_or_default).parse(input)
}

fn vector_type(input: &str) -> Lexed<'_, Type> {
    let times = || (space1, char('x'), space1);
    let inner = (opt((tag("vscale"), times())), terminated(number, times()), element_type);
    let (rest, (scalable, lanes, element)) = delimited((char('<'), space0), inner, (space0, char('>'))).parse(input)?;
    let ty = if scalable.is_some() { Type::scalable(lanes, element) } else { Type::vector(lanes, element) };
    Ok((rest, if element.is_none() || !(1..=Type::MAX_LANES).contains(&lanes) { Type::NONE } else { ty }))
}
