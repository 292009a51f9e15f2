//! Printing as `llc` would, for the check lines of LLVM's tests.
//!
//! `llc` forgets the numbers that it reads. It numbers blocks as they are listed and registers as they are first
//! mentioned, and spells out the edges.

use std::fmt::Write;

use hashbrown::HashMap;

use super::Printer;
use crate::mir::outline::{self, offset_in};
use crate::mir::successors::{ImpliedSuccessors, is_uniform, last_instruction, normalize};
use crate::mir::{Block, Function, Header, Inst, Opcode, Operand, RegMarks};

/// The way in which `llc` prints a function.
#[derive(Clone, Copy, Debug, Default)]
pub struct LlcStyle {
    /// Whether to leave out the edges that a reader can work out, as `-simplify-mir` does.
    pub simplifies: bool,
}

/// The new number of each block and register that has got another, by its old one.
#[derive(Default)]
struct Renumbering {
    blocks: HashMap<u32, u32>,
    registers: HashMap<u32, u32>,
}

impl LlcStyle {
    /// Renumbers a function that was read from text, and appends it as one YAML document.
    pub fn print(self, function: &mut Function, out: &mut String) {
        renumber(function);
        list_late_definitions(function);
        self.spell_out_edges(function);
        let fixed_ids = count_fixed_objects_down(&mut function.header);
        Printer { is_like_llc: true, fixed_ids, ..Printer::numbering(function) }.document(out);
    }

    /// An instruction as a remark quotes it: with the class of every register.
    pub fn quote(function: &Function, inst: Inst) -> String {
        function.display(|printer| {
            printer.always_says_class = true;
            printer.instruction(inst);
        })
    }

    fn spell_out_edges(self, function: &mut Function) {
        let mut implied = ImpliedSuccessors::default();
        for position in 0..function.layout.len() {
            let block = function.layout[position];
            let is_in_doubt = position + 1 < function.layout.len() && has_unknown_end(function, block);
            let data = &function.blocks[block];
            if is_in_doubt && !data.lists_successors {
                continue;
            }
            let count = data.successors.len();
            normalize(&mut function.blocks[block].probabilities, count);
            let data = &function.blocks[block];
            let is_plain = count == 0 || self.simplifies && is_uniform(&data.probabilities);
            let is_implied = is_plain && !is_in_doubt && implied.of(function, position) == data.successors;
            function.blocks[block].lists_successors = !is_implied;
        }
    }
}

/// Only `llc` knows whether control passes a target's instruction that is not listed as a barrier and ends no call.
fn has_unknown_end(function: &Function, block: Block) -> bool {
    last_instruction(function, block).is_some_and(|last| {
        last.opcode == Opcode::TARGET && !last.is_barrier() && !function.text(last.name).starts_with("ADJCALLSTACK")
    })
}

/// `llc` gives the class of a register that is defined after the opcode only in the header.
fn list_late_definitions(function: &mut Function) {
    let uses = function.instructions().filter(|&inst| function.insts[inst].opcode == Opcode::TARGET);
    let late = uses.flat_map(|inst| function.uses(inst)).filter(|operand| operand.marks().contains(RegMarks::DEF));
    for reg in late.filter_map(Operand::reg).collect::<Vec<_>>() {
        function.vregs[reg].pinned = true;
    }
}

/// `llc` numbers the fixed objects from the last that it has read. Gives the new `id` of each by its old one.
fn count_fixed_objects_down(header: &mut Header) -> HashMap<u32, u32> {
    if header.count("fixedStack") < 2 {
        return HashMap::new();
    }
    let merged = header.merged();
    let mut text = merged.text.clone();
    let objects: Vec<(u32, &str)> = merged.numbered("fixedStack").collect();
    let mut ids = HashMap::new();
    for (&(old, item), new) in objects.iter().rev().zip(0..) {
        let written = outline::trim(outline::field(item, "id").unwrap_or(item));
        let start = offset_in(&merged.text, written);
        text.replace_range(start..start + written.len(), &format!("{new}"));
        ids.insert(old, new);
    }
    header.set_text(text);
    ids
}

fn renumber(function: &mut Function) {
    let mut changes = Renumbering::default();
    let is_mentioned = function.header.text.contains('%') || !function.header.register_notes.is_empty();
    let change = |changes: &mut HashMap<u32, u32>, number: &mut u32, new: u32| {
        if is_mentioned && *number != new {
            changes.insert(*number, new);
        }
        *number = new;
    };
    for (&block, position) in function.layout.iter().zip(0..) {
        change(&mut changes.blocks, &mut function.blocks[block].number, position);
    }
    // Handles are in the order of first mention, but for the entries of `registers` that the reader has passed over.
    let in_order = function.header.registers_in_order;
    let others = function.vregs.values_mut().filter(|it| it.number.map_or(!it.name.is_empty(), |old| old >= in_order));
    for (data, new) in others.zip(in_order..) {
        data.number.iter_mut().for_each(|number| change(&mut changes.registers, number, new));
    }
    if !changes.blocks.is_empty() || !changes.registers.is_empty() {
        function.header.text = changes.applied_to(&function.header.text);
        for index in 0..function.header.register_notes.len() {
            let notes = changes.applied_to(function.text(function.header.register_notes[index].1));
            function.header.register_notes[index].1 = function.add_text(&notes);
        }
    }
}

impl Renumbering {
    /// A piece of a header, in which each mention of a block or register starts a quoted value.
    fn applied_to(&self, text: &str) -> String {
        let mut pieces = text.split('%');
        let mut result = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let (prefix, numbers) =
                if piece.starts_with("bb.") { ("bb.", &self.blocks) } else { ("", &self.registers) };
            let after = piece[prefix.len()..].trim_start_matches(|each: char| each.is_ascii_digit());
            let old = piece[prefix.len()..piece.len() - after.len()].parse::<u32>().ok();
            match old.filter(|_| result.ends_with(['\'', '"'])).and_then(|old| numbers.get(&old)) {
                Some(new) => _ = write!(result, "%{prefix}{new}{after}"),
                None => result.extend(["%", piece]),
            }
        }
        result
    }
}
