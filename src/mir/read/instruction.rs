//! Reading one instruction.

use nom::Parser;
use nom::branch::alt;
use nom::combinator::{opt, value};
use nom::multi::separated_list0;
use nom::sequence::{delimited, preceded, terminated};

use super::Reader;
use super::syntax::{
    self, Fault, Parsed, RegName, after, closed_type, expect, fail, keyword, name_prefix, number, opaque, skip_space,
    token, without_comments, word,
};
use crate::mir::{Block, Flags, InstData, Int, Opcode, Operand, RegMarks, Slot, Spelling, Text, Type, VReg, float};

/// The words that start what follows the operands.
const TRAILER_WORDS: [&str; 9] = [
    "debug-location",
    "debug-instr-number",
    "pre-instr-symbol",
    "post-instr-symbol",
    "heap-alloc-marker",
    "pcsections",
    "mmra",
    "cfi-type",
    "deactivation-symbol",
];

/// Whether the memory operands or the brace of a bundle start here.
fn ends_operands(rest: &[u8]) -> bool {
    match rest {
        [] | [b':', b':', ..] => true,
        [b'{', after @ ..] => matches!(after.trim_ascii_start(), [] | [b';', ..] | [b'/', b'*', ..]),
        _ => false,
    }
}

/// The rest of an operand, as text.
fn operand_text(input: &str) -> Parsed<'_, &str> {
    expect("an operand", opaque(|rest| rest[0] == b',' || ends_operands(rest)))(input)
}

fn marks(mut input: &str) -> (&str, RegMarks) {
    let mark = keyword(|text| RegMarks::WORDS.iter().find(|&&(word, _)| word == text).map(|&(_, mark)| mark));
    let mut marks = RegMarks::empty();
    while !input.starts_with(['%', '$'])
        && let Ok((rest, mark)) = mark(input)
    {
        (input, marks) = (rest, marks | mark);
    }
    (input, marks)
}

fn tied_def(input: &str) -> Parsed<'_, u8> {
    let index = expect("the index of an operand", number.map_res(u8::try_from));
    delimited((token("("), token("tied-def")), index, expect("`)`", token(")"))).parse(input)
}

impl<'a, E> nom::error::FromExternalError<&'a str, E> for syntax::Stop<'a> {
    fn from_external_error(at: &'a str, _: nom::error::ErrorKind, _: E) -> Self {
        syntax::Stop::Mismatch(at)
    }
}

impl<'a> Reader<'a> {
    pub(super) fn instruction(&mut self, block: Block, line: &'a str) -> Parsed<'a, ()> {
        self.operands.clear();
        self.accesses.clear();
        let (input, ()) = self.results(line)?;
        let def_count = self.operands.len();
        if def_count > u16::MAX.into() {
            return fail(line, format!("an instruction has at most {} results", u16::MAX));
        }
        let (mut input, mut data) = self.opcode(input)?;

        let (signature, mut constant_bits) = (data.opcode.signature(), None);
        while !ends_operands(input.as_bytes()) {
            let wants_constant = signature.operand(self.operands.len() - def_count) == Slot::Constant;
            let rest = if !wants_constant && let Some(rest) = self.plain_register(input) {
                rest
            } else if input.starts_with(['d', 'p', 'h', 'm', 'c']) && TRAILER_WORDS.contains(&name_prefix(input)) {
                let (rest, trailer) = opaque(ends_operands)(input)?;
                (input, data.trailer) =
                    (rest, self.function.add_text(without_comments(trailer).trim_end_matches([',', ' '])));
                break;
            } else if wants_constant {
                let (rest, (operand, bits)) = self.constant(input, &mut data)?;
                self.operands.push(operand);
                constant_bits = Some(bits);
                rest
            } else {
                let (rest, operand) = self.operand(input, data.opcode)?;
                if matches!(operand, Operand::Block(_)) && !data.opcode.is_phi() && !data.is_terminator() {
                    data.flags |= Flags::TERMINATOR;
                }
                self.operands.push(operand);
                rest
            };
            // As in `llc`, a comma may follow the last operand.
            let Some(next) = after(",", rest) else {
                input = rest;
                break;
            };
            input = next;
        }
        let mut next_access = after("::", input);
        while let Some(start) = next_access {
            let (rest, access) = self.memory_operand(start)?;
            self.accesses.push(access);
            (input, next_access) = (rest, after(",", rest));
        }

        data.flags.set(Flags::BUNDLED, self.in_bundle);
        let (defs, uses) = self.operands.split_at(def_count);
        let inst = self.function.create_inst(data, defs, uses, &self.accesses);
        self.function.blocks[block].insts.push(inst);
        self.constants.extend(constant_bits.map(|bits| (inst, bits)));
        if !self.in_bundle
            && let Some(opened) = after("{", input)
        {
            self.in_bundle = true;
            return Ok((opened, ()));
        }
        Ok((input, ()))
    }

    /// The registers before `=`, if there are any.
    fn results(&mut self, mut input: &'a str) -> Parsed<'a, ()> {
        loop {
            let rest = if let Some(rest) = self.plain_register(input) {
                rest
            } else if let (rest, Some(result)) = self.register_operand(input)? {
                self.operands.push(result);
                rest
            } else {
                return if self.operands.is_empty() { Ok((input, ())) } else { fail(input, "expected a register") };
            };
            match after(",", rest) {
                Some(rest) => input = rest,
                None => return expect("`=` after the results", token("="))(rest),
            }
        }
    }

    /// The flags and the opcode.
    fn opcode(&mut self, mut input: &'a str) -> Parsed<'a, InstData> {
        let mut flags = Flags::empty();
        let (rest, name) = loop {
            let (rest, name) = expect("an opcode", word)(input)?;
            let may_be_flag = name.as_bytes()[0].is_ascii_lowercase();
            match may_be_flag.then(|| Flags::from_word(name)).flatten() {
                Some(flag) => (input, flags) = (rest, flags | flag),
                None => break (rest, name),
            }
        };
        let mut data = InstData::new(Opcode::from_name(name).unwrap_or(Opcode::TARGET));
        if data.opcode == Opcode::TARGET {
            let (name, own_flags) = self.target_opcode(name)?;
            (data.name, flags) = (name, flags | own_flags);
        }
        (data.flags, data.line) = (flags, self.line);
        Ok((rest, data))
    }

    /// Its stored name, and the flags that the dialect gives it.
    fn target_opcode(&mut self, name: &'a str) -> Result<(Text, Flags), Fault<'a>> {
        if let Some(&(_, known)) = self.target_opcodes.iter().find(|(known, _)| *known == name) {
            return Ok(known);
        }
        if !name.contains(|letter: char| letter.is_ascii_uppercase()) {
            return Err(Fault::new(name, format!("`{name}` is neither a flag nor an opcode")));
        }
        if name.starts_with("G_") && !self.dialect.has_generic_opcode(name) {
            let remedy = Opcode::closest_to(name).map(|opcode| format!("did you mean {opcode}?"));
            return Err(Fault::new(name, format!("there is no opcode {name}")).with_remedy(remedy));
        }
        let found = (self.function.add_text(name), self.dialect.target_flags(name));
        if self.target_opcodes.len() < self.target_opcodes.inline_size() {
            self.target_opcodes.push((name, found));
        }
        Ok(found)
    }

    fn operand(&mut self, input: &'a str, opcode: Opcode) -> Parsed<'a, Operand> {
        if input.starts_with(['i', 'f'])
            && let Some(comma) = input.bytes().position(|byte| byte == b',')
            && let Ok(predicate) = input[..comma].parse()
        {
            return Ok((&input[comma..], Operand::Predicate(predicate)));
        }
        if let (rest, Some(register)) = self.register_operand(input)? {
            return Ok((rest, register));
        }
        if input.starts_with("%bb.") {
            return self.block_reference(input).map(|(rest, block)| (rest, Operand::Block(block)));
        }
        if let Some(rest) = after("shufflemask", input) {
            let lane =
                alt((value(None, token("undef")), value(None, token("-1")), number.map_res(u32::try_from).map(Some)));
            let lanes = delimited(token("("), separated_list0(token(","), lane), token(")"));
            let (rest, lanes) = expect("a list of lanes such as `(0, undef)`", lanes)(rest)?;
            return Ok((rest, Operand::Mask(self.function.add_mask(lanes))));
        }
        let (rest, written) = operand_text(input)?;
        // `llc` explains the numbers of inline assembly in comments, which are worth keeping.
        let text = &*if opcode == Opcode::TARGET { written.into() } else { without_comments(written) };
        let argument =
            |name| Some(text.strip_prefix(name)?.trim_ascii().strip_prefix('(')?.strip_suffix(')')?.trim_ascii());
        let operand = if let Ok(value) = text.parse() {
            Operand::Imm(value)
        } else if let Some(name) = argument("intrinsic") {
            let Some(name) = name.strip_prefix('@') else {
                return fail(input, "expected `@` and the intrinsic's name");
            };
            Operand::Intrinsic(self.function.add_text(name))
        } else if argument("intpred").or(argument("floatpred")).is_some() {
            match text.parse().or_else(|_| text.replace([' ', '\t'], "").parse()) {
                Ok(predicate) => Operand::Predicate(predicate),
                Err(_) => return fail(input, format!("there is no predicate `{text}`")),
            }
        } else {
            Operand::Other(self.function.add_text(text))
        };
        Ok((rest, operand))
    }

    /// Takes a register of the most common form as the next operand, if one stands here.
    #[inline(always)]
    fn plain_register(&mut self, input: &'a str) -> Option<&'a str> {
        let (rest, number, (ty, spelling)) = syntax::plain_register(input, self.dialect)?;
        let reg = self.register(RegName::Number(number));
        let data = &mut self.function.vregs[reg];
        (data.class.is_empty() && (ty.is_none() || data.ty.is_none() || data.ty == ty)).then(|| {
            data.ty = data.ty.max(ty);
            if spelling != Spelling::Scalar {
                data.spelling = spelling;
            }
            self.operands.push(reg.into());
            rest
        })
    }

    /// A virtual or physical register with the words before it, if one stands here.
    #[inline(always)]
    fn register_operand(&mut self, start: &'a str) -> Parsed<'a, Option<Operand>> {
        match start.as_bytes() {
            [b'A'..=b'Z' | b'0'..=b'9' | b'@', ..] | [b'%', b'b', b'b', b'.', ..] => Ok((start, None)),
            _ => self.any_register_operand(start),
        }
    }

    #[inline(never)]
    fn any_register_operand(&mut self, start: &'a str) -> Parsed<'a, Option<Operand>> {
        let (input, marks) = marks(start);
        let physical = match input.as_bytes() {
            [b'%', ..] => match syntax::register_name(&input[1..]) {
                Ok((rest, name)) => {
                    let reg = self.register(name);
                    return self.virtual_register(rest, reg, marks).map(|(rest, operand)| (rest, Some(operand)));
                }
                Err(nom::Err::Error(_)) => None,
                Err(error) => return Err(error),
            },
            [b'$', ..] => Some(expect("the name of a register", word)(&input[1..])?),
            [b'_', ..] if name_prefix(input) == "_" => Some((skip_space(&input[1..]), "noreg")),
            _ => None,
        };
        let Some((rest, name)) = physical else {
            return if marks.is_empty() { Ok((start, None)) } else { fail(input, "expected a register") };
        };
        let (rest, tied_def) = if rest.starts_with('(') { opt(tied_def).parse(rest)? } else { (rest, None) };
        if rest.starts_with('(') {
            return fail(rest, "a physical register has no type");
        }
        Ok((rest, Some(Operand::Physical { name: self.function.add_text(name), marks, tied_def })))
    }

    /// What may follow the name of a virtual register: `.sub0`, `:class`, `(tied-def 1)` and `(s32)`.
    #[inline]
    fn virtual_register(&mut self, input: &'a str, reg: VReg, marks: RegMarks) -> Parsed<'a, Operand> {
        let (mut input, mut sub_register, mut tie) = (skip_space(input), Text::EMPTY, None);
        if input.starts_with('.') {
            let (rest, name) = preceded(token("."), expect("the name of a sub-register", word)).parse(input)?;
            (input, sub_register) = (rest, self.function.add_text(name));
        }
        if input.starts_with(':') && !input.starts_with("::") {
            let (rest, class) = preceded(token(":"), expect("a class, a bank or `_`", word)).parse(input)?;
            self.set_class(reg, class)?;
            input = rest;
        }
        if input.starts_with("(t") {
            (input, tie) = opt(tied_def).parse(input)?;
        }
        if let Some(at) = after("(", input) {
            let (rest, (ty, spelling)) = match after("s0", at).and_then(|rest| after(")", rest)) {
                Some(rest) => (rest, (Type::TOKEN, Spelling::Scalar)),
                None => closed_type(at, self.dialect)?,
            };
            self.set_type(at, reg, ty, spelling)?;
            input = rest;
        }
        let is_plain = marks.is_empty() && sub_register.is_empty() && tie.is_none();
        Ok((input, if is_plain { reg.into() } else { Operand::MarkedReg { reg, marks, sub_register, tied_def: tie } }))
    }

    #[inline]
    fn set_type(&mut self, at: &'a str, reg: VReg, ty: Type, spelling: Spelling) -> Result<(), Fault<'a>> {
        let data = &mut self.function.vregs[reg];
        let known = data.ty;
        if !known.is_none() && known != ty {
            return Err(Fault::new(at, format!("{} already has the type {known}", self.function.display_reg(reg))));
        }
        data.ty = ty;
        if spelling != Spelling::Scalar {
            data.spelling = spelling;
            self.has_bfloat |= spelling == Spelling::BFloat;
        }
        Ok(())
    }

    /// `i32 5` or `float 1.0`, and its width.
    fn constant(&mut self, input: &'a str, data: &mut InstData) -> Parsed<'a, (Operand, u32)> {
        if data.opcode == Opcode::G_FCONSTANT {
            let float_type = word.map_opt(|name| Some((name, float::type_bits(name)?)));
            let (at, (name, bits)) = expect("a constant such as `float 1.0`", float_type)(input)?;
            let (rest, literal) = operand_text(at)?;
            let Some(pattern) = float::parse(name, &without_comments(literal), self.function.release) else {
                return fail(at, format!("`{literal}` is not exactly a value of the type `{name}`"));
            };
            data.flags.set(Flags::BFLOAT, name == "bfloat");
            data.flags.set(Flags::DOUBLE_DOUBLE, name == "ppc_fp128");
            return Ok((rest, (self.function.add_constant(&pattern.into(), bits), bits)));
        }
        let width = terminated(preceded(token("i"), syntax::index), token(""));
        let (at, bits) = expect("a constant such as `i32 1`", width)(input)?;
        if !(1..=Type::MAX_SCALAR_BITS).contains(&bits) {
            return fail(input, format!("a constant has from 1 to {} bits", Type::MAX_SCALAR_BITS));
        }
        let integer = word.map_opt(|literal| match literal {
            "true" | "false" if bits == 1 => Some(Int::from(literal == "true")),
            _ if literal.len() > Type::MAX_SCALAR_BITS as usize => None,
            _ => literal.parse::<i64>().map(Int::from).ok().or_else(|| literal.parse().ok()),
        });
        let (rest, value) = expect("a decimal integer", integer)(at)?;
        Ok((rest, (self.function.add_constant(&value, bits), bits)))
    }
}
