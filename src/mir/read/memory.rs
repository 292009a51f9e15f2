//! Reading a memory operand.

use nom::Parser;
use nom::branch::alt;
use nom::combinator::{opt, value, verify};
use nom::sequence::preceded;
use smallvec::SmallVec;

use super::Reader;
use super::syntax::{Parsed, closed_type, expect, fail, keyword, number, opaque, token, word};
use crate::mir::outline::offset_in;
use crate::mir::{MemFlags, MemOperand, Ordering, Spelling, Text, Type};

type Words<'a> = SmallVec<[&'a str; 4]>;

/// Text up to the next space or comma.
fn term(input: &str) -> Parsed<'_, &str> {
    opaque(|rest| matches!(rest[0], b' ' | b'\t' | b',' | b'+' | b'/'))(input)
}

fn ordering(input: &str) -> Parsed<'_, Option<Ordering>> {
    if input.starts_with('(') { Ok((input, None)) } else { opt(keyword(|word| word.parse().ok())).parse(input) }
}

/// `%ir.p`, `%stack.0`, `got`, `call-entry @f` and the like.
fn base(input: &str) -> Parsed<'_, &str> {
    let prefix = keyword(|word| matches!(word, "call-entry" | "custom").then_some(()));
    let (rest, (_, name)) = expect("the object that is accessed", (opt(prefix), term))(input)?;
    Ok((rest, &input[..offset_in(input, name) + name.len()]))
}

fn offset(input: &str) -> Parsed<'_, i64> {
    let sign = alt((value(1, token("+")), value(-1, token("-"))));
    let magnitude = expect("an offset", number);
    (sign, magnitude).map(|(sign, magnitude)| (magnitude as i64).wrapping_mul(sign)).parse(input)
}

impl<'a> Reader<'a> {
    pub(super) fn memory_operand(&mut self, start: &'a str) -> Parsed<'a, MemOperand> {
        let (mut input, ()) = expect("a memory operand such as `(load (s32))`", token("("))(start)?;
        let mut access = MemOperand::new(MemFlags::empty(), Type::NONE, 1, 0);
        let flag = keyword(|text| MemFlags::WORDS.iter().find(|&&(word, _)| word == text).map(|&(_, flag)| flag));
        let mut target_flags = Words::new();
        loop {
            if let Ok((rest, flag)) = flag(input) {
                (input, access.flags) = (rest, access.flags | flag);
            } else if input.starts_with('"') {
                let (rest, quoted) = term(input)?;
                target_flags.push(quoted);
                input = rest;
            } else {
                break;
            }
        }
        if !access.flags.intersects(MemFlags::LOAD | MemFlags::STORE) {
            return fail(input, "expected `load` or `store`");
        }
        access.target_flags = self.add_joined(&target_flags, " ");
        if input.starts_with("syncscope") {
            let (rest, scope) = term(input)?;
            (input, access.scope) = (rest, self.function.add_text(scope));
        }
        (input, (access.ordering, access.failure_ordering)) = (ordering, ordering).parse(input)?;
        (input, (access.ty, access.spelling)) = self.accessed_type(input)?;
        self.has_bfloat |= access.spelling == Spelling::BFloat;
        access.base_align = access.ty.bytes().next_power_of_two().into();

        let preposition = keyword(|word| matches!(word, "from" | "into" | "on").then_some(()));
        if let (rest, Some((base, offset))) = opt(preceded(preposition, (base, opt(offset)))).parse(input)? {
            access.base = self.function.add_text(if base == "unknown-address" { "" } else { base });
            (input, access.offset) = (rest, offset.unwrap_or(0));
        }
        let mut aliasing = Words::new();
        while let Ok((rest, ())) = token(",")(input) {
            (input, ()) = self.memory_attribute(rest, &mut access, &mut aliasing)?;
        }
        access.aliasing = self.add_joined(&aliasing, ", ");
        expect("`,` or `)`", value(access, token(")")))(input)
    }

    fn add_joined(&mut self, words: &[&str], separator: &str) -> Text {
        match words {
            [] => Text::EMPTY,
            [only] => self.function.add_text(only),
            _ => self.function.add_text(&words.join(separator)),
        }
    }

    fn accessed_type(&self, input: &'a str) -> Parsed<'a, (Type, Spelling)> {
        // Older LLVM gives a number of bytes.
        let bytes = verify(number, |bytes| (1..=u64::from(Type::MAX_BITS / 8)).contains(bytes));
        let choices = alt((
            preceded(token("("), |input| closed_type(input, self.dialect)),
            value((Type::NONE, Spelling::Scalar), token("unknown-size")),
            bytes.map(|bytes| (Type::scalar(8 * bytes as u32), Spelling::Scalar)),
        ));
        expect("the type that is accessed, such as `(s32)`, or `unknown-size`", choices)(input)
    }

    fn memory_attribute(
        &mut self,
        input: &'a str,
        access: &mut MemOperand,
        aliasing: &mut Words<'a>,
    ) -> Parsed<'a, ()> {
        if input.starts_with('!') {
            let (rest, metadata) = opaque(|rest| rest[0] == b',')(input)?;
            if metadata.starts_with("!range") {
                access.range = self.function.add_text(metadata);
            } else {
                aliasing.push(metadata);
            }
            return Ok((rest, ()));
        }
        let (rest, (name, amount)) = expect("`align`, `basealign`, `addrspace` or metadata", (word, number))(input)?;
        match name {
            "align" | "basealign" if !amount.is_power_of_two() => return fail(input, "an alignment is a power of two"),
            "align" if access.offset as u64 & (amount - 1) != 0 => {
                return fail(input, format!("an access at offset {} cannot have this alignment", access.offset));
            }
            "align" | "basealign" => access.base_align = amount,
            "addrspace" if amount <= Type::MAX_ADDRESS_SPACE.into() => access.address_space = amount as u32,
            "addrspace" => return fail(input, format!("the highest address space is {}", Type::MAX_ADDRESS_SPACE)),
            _ => return fail(input, "expected `align`, `basealign`, `addrspace` or metadata"),
        }
        Ok((rest, ()))
    }
}
