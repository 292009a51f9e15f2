//! Reading blocks, and working out what the text leaves implicit.

use nom::Parser;
use nom::combinator::opt;
use nom::sequence::{delimited, preceded};

use super::syntax::{
    Fault, Parsed, block_comment_start, expect, fail, index, opaque, plain_block, skip_space, token, without_comments,
    word,
};
use super::{MAX_ERRORS, Reader};
use crate::mir::outline::{self, offset_in};
use crate::mir::successors::{ImpliedSuccessors, normalize};
use crate::mir::{Block, Flags, Invalid, Opcode, Operand, Spelling, Traits};

/// About how many bytes of text an instruction takes.
const BYTES_PER_INSTRUCTION: usize = 48;

impl<'a> Reader<'a> {
    pub(super) fn body(&mut self, value: &'a str) {
        let mut indicator = outline::trim(value);
        while indicator.is_empty() && self.key_goes_on() {
            indicator = outline::trim(self.next_line().unwrap_or(indicator));
        }
        if !indicator.starts_with('|') && !matches!(indicator, "" | "''" | "\"\"") {
            self.report(indicator, "expected `|` after `body:`");
        }
        let may_have_block_comments = memchr::memchr(b'/', self.rest.as_bytes()).is_some();
        // Twice over, since legalizing adds about as many again, and room that is never touched costs nothing.
        self.function.reserve(2 * self.rest.len() / BYTES_PER_INSTRUCTION);
        while self.key_goes_on()
            && let Some(line) = self.next_line()
        {
            let line = skip_space(if may_have_block_comments { self.with_whole_comments(line) } else { line });
            if line.is_empty() || line.starts_with('#') || self.errors.len() >= MAX_ERRORS {
                continue;
            }
            match self.body_line(line) {
                Ok(("", ())) => {}
                Ok((rest, ())) => self.report(rest, "expected `,` or the end of the line"),
                Err(error) => self.report_fault(Fault::of(error, line)),
            }
        }
        if self.in_bundle {
            self.report(self.document.text.trim_ascii_end().lines().last().unwrap_or(indicator), "a bundle has no `}`");
        }
    }

    /// `line`, and the lines that a `/* */` comment on it reaches into.
    fn with_whole_comments(&mut self, line: &'a str) -> &'a str {
        if memchr::memchr(b'/', line.as_bytes()).is_none() || line.trim_ascii_start().starts_with('#') {
            return line;
        }
        let text = self.document.text;
        let (mut last, mut unseen) = (line, line);
        while let Some(start) = block_comment_start(unseen) {
            let (comment, mut inside) = (&unseen[start..], &unseen[start + "/*".len()..]);
            unseen = loop {
                if let Some((_, after)) = inside.split_once("*/") {
                    break after;
                }
                let Some(next) = self.key_goes_on().then(|| self.next_line()).flatten() else {
                    self.report(comment, "this comment is not closed");
                    return &line[..0];
                };
                (last, inside) = (next, next);
            };
        }
        &text[offset_in(text, line)..offset_in(text, last) + last.len()]
    }

    fn body_line(&mut self, line: &'a str) -> Parsed<'a, ()> {
        if let Some(rest) = line.strip_prefix("bb.") {
            let (rest, ()) = self.label(line, rest)?;
            return if rest.is_empty() { Ok((rest, ())) } else { self.block_line(rest) };
        }
        self.block_line(line)
    }

    #[inline(always)]
    fn block_line(&mut self, line: &'a str) -> Parsed<'a, ()> {
        let Some(&block) = self.function.layout.last() else {
            // Only the first such line is worth reporting.
            let block = self.function.create_block(0);
            self.function.layout.push(block);
            return fail(line, "expected the label of a block, such as `bb.0:`");
        };
        let list = |name| line.strip_prefix(name).and_then(|rest: &'a str| token(":")(skip_space(rest)).ok());
        match line.as_bytes()[0] {
            b's' if let Some((rest, ())) = list("successors") => {
                let data = &mut self.function.blocks[block];
                if std::mem::replace(&mut data.lists_successors, true) {
                    normalize(&mut data.probabilities, data.successors.len());
                }
                self.list(block, rest, Self::successor)
            }
            b'l' if let Some((rest, ())) = list("liveins") => self.list(block, rest, Self::block_live_in),
            b'}' if std::mem::take(&mut self.in_bundle) => token("}")(line),
            _ => self.instruction(block, line),
        }
    }

    fn label(&mut self, line: &'a str, after_prefix: &'a str) -> Parsed<'a, ()> {
        let (rest, number) = expect("the number of a block", index)(after_prefix)?;
        let block = self.block(number, line);
        if self.blocks.insert(number, (block, None)).is_some_and(|(_, mention)| mention.is_none()) {
            return fail(line, format!("bb.{number} is defined twice"));
        }
        self.function.layout.push(block);
        if std::mem::take(&mut self.in_bundle) {
            return fail(line, "the bundle before this block has no `}`");
        }
        let (rest, label) = opt(opaque(|rest| rest[0] == b':')).parse(rest)?;
        self.function.blocks[block].label = self.function.add_text(&without_comments(label.unwrap_or_default()));
        expect("`:` after the label", token(":"))(skip_space(rest))
    }

    fn list(
        &mut self,
        block: Block,
        mut input: &'a str,
        entry: fn(&mut Self, Block, &'a str) -> Parsed<'a, ()>,
    ) -> Parsed<'a, ()> {
        if !self.function.blocks[block].insts.is_empty() {
            return fail(input, "`successors` and `liveins` must come before the block's instructions");
        }
        while !input.is_empty() {
            let (rest, ()) = entry(self, block, input)?;
            let Ok((rest, ())) = token(",")(rest) else { return Ok((rest, ())) };
            input = rest;
        }
        Ok((input, ()))
    }

    /// A block, and the probability that may follow it.
    fn edge(&mut self, input: &'a str) -> Parsed<'a, (Block, Option<u32>)> {
        if let Some((rest, number, probability)) = plain_block(input) {
            return Ok((rest, (self.block(number, input), probability)));
        }
        let (rest, successor) = expect("a block such as `%bb.1`", |input| self.block_reference(input))(input)?;
        let weight = word.map_opt(|text| match text.strip_prefix("0x") {
            Some(digits) => u32::from_str_radix(digits, 16).ok(),
            None => text.parse().ok(),
        });
        let closed = delimited(token("("), expect("a probability", weight), expect("`)`", token(")")));
        opt(closed).map(|probability| (successor, probability)).parse(rest)
    }

    fn successor(&mut self, block: Block, input: &'a str) -> Parsed<'a, ()> {
        let (rest, (successor, probability)) = self.edge(input)?;
        let data = &mut self.function.blocks[block];
        data.successors.push(successor);
        // `llc` counts a missing probability as zero.
        if probability.is_some() || !data.probabilities.is_empty() {
            data.probabilities.resize(data.successors.len() - 1, 0);
            data.probabilities.push(probability.unwrap_or(0));
        }
        Ok((rest, ()))
    }

    fn block_live_in(&mut self, block: Block, input: &'a str) -> Parsed<'a, ()> {
        let lane_mask = opt(preceded(token(":"), word));
        let (rest, _) = expect("a physical register", (token("$"), word, lane_mask))(input)?;
        let text = input[..input.len() - rest.len()].split([';', '/']).next().unwrap_or_default().trim_ascii_end();
        let text = self.function.add_text(text);
        self.function.blocks[block].live_ins.push(text);
        Ok((rest, ()))
    }

    /// `%bb.N`, or `%bb.N.name`.
    pub(super) fn block_reference(&mut self, input: &'a str) -> Parsed<'a, Block> {
        if let Some((rest, number, None)) = plain_block(input) {
            return Ok((rest, self.block(number, input)));
        }
        let (rest, number) = preceded(token("%bb."), index).parse(input)?;
        let name = opaque(|rest| matches!(rest[0], b',' | b'(' | b' ' | b'\t' | b'/'));
        let (rest, _) = opt(preceded(token("."), name)).parse(rest)?;
        Ok((skip_space(rest), self.block(number, input)))
    }

    pub(super) fn finish_body(&mut self) {
        let mut missing: Vec<_> = self.blocks.iter().filter_map(|(&number, &(_, at))| Some((number, at?))).collect();
        missing.sort_unstable();
        missing.into_iter().for_each(|(number, at)| self.report(at, format!("there is no bb.{number}")));
        self.check_constants();
        self.add_implicit_successors();
        if self.has_bfloat {
            self.mark_bfloat_operations();
        }
    }

    fn check_constants(&mut self) {
        for &(inst, bits) in &self.constants {
            let result = self.function.defs(inst).first().and_then(Operand::reg);
            let Some(ty) = result.map(|reg| self.function.ty(reg)).filter(|ty| !ty.is_none()) else { continue };
            if ty.element_bits() != bits && self.errors.len() < MAX_ERRORS {
                let message = format!("the constant has {bits} bits, but the result is {ty}");
                self.errors.push(self.document.place(&self.function, Invalid { inst, culprit: None, message }));
            }
        }
    }

    fn add_implicit_successors(&mut self) {
        let (function, mut implied) = (&mut self.function, ImpliedSuccessors::default());
        for (position, &block) in function.layout.iter().enumerate() {
            if !function.blocks[block].lists_successors {
                function.blocks[block].successors = implied.of(function, position);
            }
        }
    }

    fn mark_bfloat_operations(&mut self) {
        let function = &mut self.function;
        for inst in function.insts.keys() {
            let opcode = function.insts[inst].opcode;
            let mut regs = function.operands(inst).iter().filter_map(Operand::reg);
            let is_bfloat = match opcode {
                Opcode::G_FPEXTLOAD | Opcode::G_FPTRUNCSTORE => {
                    function.memory(inst).iter().any(|access| access.spelling == Spelling::BFloat)
                }
                _ if opcode.is(Traits::FLOAT) || opcode == Opcode::G_FCONSTANT || opcode.is_intrinsic() => {
                    regs.any(|reg| function.vregs[reg].spelling == Spelling::BFloat)
                }
                _ => false,
            };
            if is_bfloat {
                function.insts[inst].flags |= Flags::BFLOAT;
            }
        }
    }
}
