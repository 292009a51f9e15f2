//! Printing functions as MIR that `llc` reads.

mod buffer;
mod instruction;
mod llc;

use std::fmt::Write;

use cranelift_entity::EntityRef;
use hashbrown::HashMap;

use super::{Block, Flags, Function, Inst, Operand, Text, VReg, scalar};
use buffer::Buffer;
pub use llc::LlcStyle;

/// How much text is gathered before it is handed on.
const CHUNK_BYTES: usize = 8 << 10;

/// Makes text on behalf of one function. Writing to a [`Buffer`] cannot fail, so results are dropped.
struct Printer<'a> {
    function: &'a Function,
    out: Buffer,
    /// The number given to each register that has neither name nor number; empty in messages.
    new_numbers: Vec<u32>,
    next_number: u32,
    /// The text of each float so far, by its bits, its width and its flags. Finding its digits is slow.
    floats: HashMap<(Operand, u32, Flags), String>,
    is_like_llc: bool,
    always_says_class: bool,
    /// The `id` of each fixed object that has got another, by the one in the body.
    fixed_ids: HashMap<u32, u32>,
}

impl Function {
    /// Appends the function as one YAML document.
    pub fn print(&self, out: &mut String) {
        Printer::numbering(self).document(out);
    }

    /// Appends the blocks alone.
    pub fn print_body(&self, out: &mut String) {
        Printer::numbering(self).body(out);
    }

    /// One instruction, for a message. A register without a name or number is called `%vN`.
    pub fn display_inst(&self, inst: Inst) -> String {
        self.display(|printer| printer.instruction(inst))
    }

    /// One operand of an instruction, for a message.
    pub fn display_operand(&self, inst: Inst, operand: &Operand) -> String {
        self.display(|printer| printer.operand(inst, operand, instruction::Detail::Nothing))
    }

    /// One register, as [`Function::display_inst`] calls it.
    pub fn display_reg(&self, reg: VReg) -> String {
        self.display(|printer| printer.register(reg))
    }

    fn display(&self, print: impl FnOnce(&mut Printer)) -> String {
        let mut printer = Printer::new(self);
        print(&mut printer);
        printer.out.as_str().to_owned()
    }
}

impl std::fmt::Display for Function {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut text = String::new();
        self.print(&mut text);
        out.write_str(&text)
    }
}

impl<'a> Printer<'a> {
    const UNNUMBERED: u32 = u32::MAX;

    fn new(function: &'a Function) -> Printer<'a> {
        Printer {
            function,
            out: Buffer::default(),
            new_numbers: Vec::new(),
            next_number: 0,
            floats: HashMap::new(),
            is_like_llc: false,
            always_says_class: false,
            fixed_ids: HashMap::new(),
        }
    }

    fn numbering(function: &'a Function) -> Printer<'a> {
        let next_number = function.vregs.values().filter_map(|data| data.number).max().map_or(0, |last| last + 1);
        let (out, new_numbers) = (Buffer::with_capacity(2 * CHUNK_BYTES), vec![Self::UNNUMBERED; function.vregs.len()]);
        Printer { out, new_numbers, next_number, ..Printer::new(function) }
    }

    #[inline(always)]
    fn push(&mut self, text: &str) {
        self.out.push_str(text);
    }

    fn text(&mut self, text: Text) {
        self.out.push_str(self.function.text(text));
    }

    /// Text that may name a fixed object.
    fn symbol(&mut self, text: Text) {
        let text = self.function.text(text);
        let old = text.strip_prefix("%fixed-stack.").and_then(|id| id.parse::<u32>().ok());
        match old.and_then(|old| self.fixed_ids.get(&old)) {
            Some(new) => _ = write!(self.out, "%fixed-stack.{new}"),
            None => self.push(text),
        }
    }

    #[inline(always)]
    fn number(&mut self, number: u32) {
        self.out.push_number(number);
    }

    fn wide_number(&mut self, number: impl itoa::Integer) {
        self.push(itoa::Buffer::new().format(number));
    }

    /// The space before the first entry of a list, or the comma before any other.
    #[inline]
    fn separator(&mut self, index: usize) {
        if index > 0 { self.push(", ") } else { self.push(" ") }
    }

    #[inline(always)]
    fn register(&mut self, reg: VReg) {
        self.push("%");
        self.register_name(reg);
    }

    #[inline(always)]
    fn register_name(&mut self, reg: VReg) {
        let data = &self.function.vregs[reg];
        let number = match (data.number, self.new_numbers.get_mut(reg.index())) {
            _ if !data.name.is_empty() => return self.text(data.name),
            (Some(number), _) => number,
            (None, Some(number)) => {
                if *number == Self::UNNUMBERED {
                    *number = self.next_number;
                    self.next_number += 1;
                }
                *number
            }
            (None, None) => return self.push(&reg.to_string()),
        };
        self.number(number);
    }

    #[inline(always)]
    fn class(&mut self, reg: VReg) {
        let class = self.function.vregs[reg].class;
        if class.is_empty() { self.push("_") } else { self.text(class) }
    }

    fn block_reference(&mut self, block: Block) {
        self.push("%bb.");
        self.number(self.function.blocks[block].number);
    }

    fn document(&mut self, out: &mut String) {
        self.header();
        self.push("body:             |\n");
        self.body(out);
        out.push_str("...\n");
    }

    fn header(&mut self) {
        let function = self.function;
        self.push("---\nname:            ");
        self.push(&scalar::quote(&function.name));
        self.push("\n");
        self.push(&function.header.merged().text);
        self.registers();
        if !function.live_ins.is_empty() {
            self.push("liveins:\n");
        }
        for &(physical, virtual_reg) in &function.live_ins {
            self.push("  - { reg: '$");
            self.text(physical);
            if let Some(reg) = virtual_reg {
                self.push("', virtual-reg: '");
                self.register(reg);
            }
            self.push("' }\n");
        }
        self.anchors();
    }

    /// The body gives every class, so only the registers that the header names need an entry.
    fn registers(&mut self) {
        let function = self.function;
        let notes = &function.header.register_notes;
        let listed = function.vregs.iter().filter(|(_, data)| data.pinned && data.name.is_empty());
        let mut entries: Vec<VReg> =
            listed.map(|(reg, _)| reg).chain(function.live_ins.iter().filter_map(|&(_, reg)| reg)).collect();
        entries.retain(|&reg| function.vregs[reg].name.is_empty());
        entries.sort_unstable();
        entries.dedup();
        if !entries.is_empty() {
            self.push("registers:\n");
        }
        for reg in entries {
            self.push("  - { id: ");
            self.register_name(reg);
            self.push(", class: ");
            self.class(reg);
            if let Ok(index) = notes.binary_search_by_key(&reg, |&(reg, _)| reg) {
                self.text(notes[index].1);
            }
            self.push(" }\n");
        }
    }

    fn anchors(&mut self) {
        let function = self.function;
        if function.header.anchors.is_empty() {
            return;
        }
        let mut places = hashbrown::HashMap::new();
        for (position, &block) in function.layout.iter().enumerate() {
            for (offset, &inst) in function.blocks[block].insts.iter().enumerate() {
                places.insert((function.insts[inst].line, function.insts[inst].opcode), (position, offset));
            }
        }
        let mut open_key = "";
        for anchor in &function.header.anchors {
            let Some((position, offset)) = places.get(&(anchor.line, anchor.opcode)) else { continue };
            if std::mem::replace(&mut open_key, anchor.key) != anchor.key {
                _ = writeln!(self.out, "{open_key}:");
            }
            _ = writeln!(self.out, "  - {{ bb: {position}, offset: {offset}{} }}", anchor.fields);
        }
    }

    fn body(&mut self, out: &mut String) {
        for (position, &block) in self.function.layout.iter().enumerate() {
            if position > 0 {
                self.blank_line();
            }
            self.block_heading(block);
            self.instructions(&self.function.blocks[block].insts, out);
        }
        self.out.move_to(out);
    }

    fn blank_line(&mut self) {
        self.push(if self.is_like_llc { "  \n" } else { "\n" });
    }

    fn block_heading(&mut self, block: Block) {
        let data = &self.function.blocks[block];
        self.push("  bb.");
        self.number(data.number);
        self.text(data.label);
        self.push(":\n");
        if data.lists_successors {
            self.push("    successors:");
            for (index, &successor) in data.successors.iter().enumerate() {
                self.separator(index);
                self.block_reference(successor);
                if let Some(probability) = data.probabilities.get(index) {
                    self.push("(0x");
                    self.out.push_hexadecimal(*probability);
                    self.push(")");
                }
            }
            self.push("\n");
        }
        for (index, &live_in) in data.live_ins.iter().enumerate() {
            self.push(if index == 0 { "    liveins: " } else { ", " });
            self.text(live_in);
        }
        if !data.live_ins.is_empty() {
            self.push("\n");
        }
        if (data.lists_successors || !data.live_ins.is_empty()) && !data.insts.is_empty() {
            self.blank_line();
        }
    }

    fn instructions(&mut self, insts: &[Inst], out: &mut String) {
        let function = self.function;
        let mut is_bundled = false;
        for (index, &inst) in insts.iter().enumerate() {
            if is_bundled {
                self.push("      ")
            } else {
                self.push("    ")
            }
            self.instruction(inst);
            let goes_on = insts.get(index + 1).is_some_and(|&next| function.insts[next].flags.contains(Flags::BUNDLED));
            match (is_bundled, goes_on) {
                (false, true) => self.push(" {\n"),
                (true, false) => self.push("\n    }\n"),
                _ => self.push("\n"),
            }
            is_bundled = goes_on;
            if self.out.len() > CHUNK_BYTES {
                self.out.move_to(out);
            }
        }
    }

    /// The type that a constant operand of `inst` has.
    fn result_bits(&self, inst: Inst) -> u32 {
        let result = self.function.defs(inst).first().and_then(Operand::reg);
        result.map_or(64, |reg| self.function.ty(reg).element_bits())
    }
}
