//! Reading MIR.
//!
//! MIR is not quite YAML, and most of it need not be understood. So a file is split into documents and top-level keys
//! by line, and only `name`, `registers`, `liveins` and `body` are parsed, in place. Each function is read on its own.

mod body;
mod file;
mod header;
mod instruction;
mod memory;
mod run_lines;
mod syntax;

use std::borrow::Cow;

use cranelift_entity::packed_option::PackedOption;
use hashbrown::HashMap;
use smallvec::SmallVec;

pub use file::{Document, MirFile};
pub use run_lines::run_line_pieces;
pub use syntax::parse_type;

use super::outline::{dedent, offset_in, split_line};
use super::{Block, Dialect, Errors, Flags, Function, Inst, Invalid, MemOperand, Operand, Text, Type, VReg};
use syntax::{Fault, RegName};

/// Something wrong with MIR text.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{line}:{column}: {message}")]
#[non_exhaustive]
pub struct ReadError {
    /// The line, counted from 1.
    pub line: u32,
    /// The column in bytes, counted from 1.
    pub column: u32,
    /// The cause.
    pub message: String,
    /// What to do about it, where that is known.
    pub remedy: Option<String>,
}

impl ReadError {
    /// An error at `part`, a slice of `text`.
    pub(super) fn at(text: &str, part: &str, message: String) -> ReadError {
        let before = &text[..offset_in(text, part)];
        let column = before.len() - before.rfind('\n').map_or(0, |end| end + 1) + 1;
        ReadError { line: 1 + file::count_lines(before), column: column as u32, message, remedy: None }
    }

    /// The same for a text that starts on `line` of its file.
    fn counted_from(self, line: u32) -> ReadError {
        ReadError { line: self.line + line - 1, ..self }
    }
}

/// The most errors that are reported for one function.
const MAX_ERRORS: usize = 20;

/// The state of reading one function.
struct Reader<'a> {
    document: Document<'a>,
    dialect: &'a dyn Dialect,
    function: Function,
    errors: Vec<ReadError>,
    /// The unread lines, and the number of the last one read.
    rest: &'a str,
    line: u32,
    /// How far the top-level keys are indented.
    indent: usize,
    /// Registers by number, for numbers that are small beside the length of the text.
    numbered: Vec<PackedOption<VReg>>,
    named: HashMap<RegName<'a>, VReg>,
    /// Each block, with its first mention for as long as it has no label.
    blocks: HashMap<u32, (Block, Option<&'a str>)>,
    /// Each constant with the width that it was written in, which the result's type may not yet be there to check.
    constants: Vec<(Inst, u32)>,
    /// The first few that were met, which are mostly all.
    target_opcodes: SmallVec<[(&'a str, (Text, Flags)); 8]>,
    has_bfloat: bool,
    in_bundle: bool,
    operands: Vec<Operand>,
    accesses: Vec<MemOperand>,
}

impl<'a> Document<'a> {
    /// Reads and validates the function.
    pub fn parse(&self, dialect: &dyn Dialect) -> Result<Function, Errors<ReadError>> {
        self.parse_into(dialect, Function::new(""))
    }

    /// The same, reusing the memory of a function that is no longer needed.
    pub fn parse_into(&self, dialect: &dyn Dialect, spare: Function) -> Result<Function, Errors<ReadError>> {
        let mut reader = Reader {
            document: *self,
            dialect,
            function: spare.emptied(),
            errors: Vec::new(),
            rest: self.text,
            line: self.line - 1,
            indent: self.indent(),
            numbered: Vec::new(),
            named: HashMap::new(),
            blocks: HashMap::with_capacity((self.text.len() / 1024).min(1024)),
            constants: Vec::new(),
            target_opcodes: SmallVec::new(),
            has_bfloat: false,
            in_bundle: false,
            operands: Vec::new(),
            accesses: Vec::new(),
        };
        reader.function.release = dialect.release();
        reader.keys();
        let Reader { function, mut errors, .. } = reader;
        if errors.is_empty() {
            let invalid = function.validate().err().into_iter().flatten().take(MAX_ERRORS);
            errors.extend(invalid.map(|invalid| self.place(&function, invalid)));
        }
        errors.sort_by_key(|error| error.line);
        if errors.is_empty() { Ok(function) } else { Err(errors.into()) }
    }

    /// An error at `at`, which is a slice of the document.
    fn error_at(&self, at: &str, message: String, remedy: Option<String>) -> ReadError {
        ReadError { remedy, ..ReadError::at(self.text, at, message).counted_from(self.line) }
    }

    /// Points at the register that is to blame, or else at the opcode.
    fn place(&self, function: &Function, invalid: Invalid) -> ReadError {
        let Invalid { inst, culprit, message } = invalid;
        let index = function.insts[inst].line.saturating_sub(self.line);
        let line = self.text.lines().nth(index as usize).unwrap_or(self.text);
        let word = culprit.map_or_else(|| function.opcode_name(inst).to_owned(), |reg| function.display_reg(reg));
        let is_whole = |&(at, _): &(usize, _)| syntax::name_prefix(&line[at + word.len()..]).is_empty();
        let start = line.rmatch_indices(&word).find(is_whole).map_or(0, |(at, _)| at);
        self.error_at(line[start..].trim_ascii_start(), message, None)
    }
}

impl<'a> Reader<'a> {
    /// The next line, without the space at its end.
    fn next_line(&mut self) -> Option<&'a str> {
        let (line, rest) = split_line(self.rest);
        (self.rest, self.line) = (rest, self.line + 1);
        (!line.is_empty()).then(|| line.trim_ascii_end())
    }

    /// Whether the next line belongs to the top-level key before it.
    fn key_goes_on(&self) -> bool {
        let line = if self.indent == 0 { self.rest } else { dedent(self.rest, self.indent) };
        matches!(line.as_bytes().first(), Some(b' ' | b'\t' | b'\r' | b'\n' | b'#' | b'-' | b'{' | b'}' | b']' | b','))
    }

    fn report(&mut self, at: &str, message: impl Into<Cow<'static, str>>) {
        self.report_fault(Fault::new(at, message));
    }

    fn report_fault(&mut self, fault: Fault<'_>) {
        if self.errors.len() < MAX_ERRORS {
            self.errors.push(self.document.error_at(fault.at, fault.message.into(), fault.remedy.map(Into::into)));
        }
    }

    /// The register called `name`, which is made at its first mention.
    #[inline(always)]
    fn register(&mut self, name: RegName<'a>) -> VReg {
        match name {
            RegName::Number(number)
                if let Some(reg) = self.numbered.get(number as usize).and_then(|it| it.expand()) =>
            {
                reg
            }
            _ => self.find_or_create_register(name),
        }
    }

    fn find_or_create_register(&mut self, name: RegName<'a>) -> VReg {
        let function = &mut self.function;
        let mut create = || {
            let reg = function.create_vreg(Type::NONE);
            match name {
                RegName::Number(number) => function.vregs[reg].number = Some(number),
                RegName::Name(name) => function.vregs[reg].name = function.add_text(name),
            }
            reg
        };
        match name {
            RegName::Number(number) if (number as usize) < self.document.text.len() => {
                if self.numbered.len() <= number as usize {
                    self.numbered.resize(2 * number as usize + 64, None.into());
                }
                let slot = &mut self.numbered[number as usize];
                let reg = slot.expand().unwrap_or_else(create);
                *slot = reg.into();
                reg
            }
            _ => *self.named.entry(name).or_insert_with(&mut create),
        }
    }

    /// Gives a register its class or bank, which every mention must agree on.
    fn set_class(&mut self, reg: VReg, class: &'a str) -> Result<(), Fault<'a>> {
        let known = self.function.vregs[reg].class;
        if known.is_empty() && class != "_" {
            self.function.vregs[reg].class = self.function.add_text(class);
        } else if !known.is_empty() && self.function.text(known) != class {
            let (reg, known) = (self.function.display_reg(reg), self.function.text(known));
            return Err(Fault::new(class, format!("{reg} already has the class or bank `{known}`")));
        }
        Ok(())
    }

    /// The block called `bb.number`, which is made at its first mention.
    fn block(&mut self, number: u32, mention: &'a str) -> Block {
        self.blocks.entry(number).or_insert_with(|| (self.function.create_block(number), Some(mention))).0
    }
}
