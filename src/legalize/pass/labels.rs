//! Labels and instruction numbers, which name one instruction. New instructions inherit the whole trailer of the one
//! that they replace, and here all but one give up each such part.

use hashbrown::HashMap;

use crate::mir::{Function, Inst, Opcode, Text, Traits};

/// The trailers of rewritten instructions that may hold labels.
#[derive(Default)]
pub(super) struct Labels(Vec<Text>);

impl Labels {
    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// Notes an instruction whose trailer others may inherit.
    #[inline]
    pub fn note(&mut self, function: &Function, inst: Inst) {
        let trailer = function[inst].trailer;
        if !trailer.is_empty() && may_have_labels(function.text(trailer)) {
            self.0.push(trailer);
        }
    }

    /// Leaves each label on one instruction.
    pub fn settle(&self, function: &mut Function) {
        if !self.0.is_empty() {
            assign(function, &self.0);
        }
    }
}

/// Whether a trailer has more than the debug location, which is printed last.
fn may_have_labels(trailer: &str) -> bool {
    !trailer.starts_with("debug-location") || trailer.contains("-instr-")
}

fn assign(function: &mut Function, trailers: &[Text]) {
    let mut heirs: HashMap<Text, Vec<Inst>> = trailers.iter().map(|&trailer| (trailer, Vec::new())).collect();
    for inst in function.instructions() {
        heirs.get_mut(&function.insts[inst].trailer).into_iter().for_each(|heirs| heirs.push(inst));
    }
    for trailer in trailers {
        let heirs = heirs.remove(trailer).unwrap_or_default();
        // Selection may fold the others away.
        let has_effect = |inst: &&Inst| {
            let data = &function.insts[**inst];
            data.opcode.is(Traits::MEMORY) || data.has_memory() || data.opcode == Opcode::TARGET
        };
        let first = heirs.iter().find(has_effect).or(heirs.first()).copied();
        let last = heirs.iter().rfind(has_effect).or(heirs.last()).copied();
        // A number stands for the old result, so only a register that took over that one's name may have it.
        let is_old = |reg| function.vregs[reg].number.is_some() || !function.vregs[reg].name.is_empty();
        let defines_result = |inst: &&Inst| function.defs(**inst).first().and_then(|def| def.reg()).is_some_and(is_old);
        let without_result = last.filter(|&last| function.defs(last).is_empty());
        let numbered = heirs.iter().rfind(defines_result).copied().or(without_result);

        let whole = function.text(*trailer).to_owned();
        for inst in heirs {
            let is_kept = |part: &&str| match part.split(' ').next().unwrap_or_default() {
                "pre-instr-symbol" | "deactivation-symbol" => first == Some(inst),
                "post-instr-symbol" | "heap-alloc-marker" | "cfi-type" => last == Some(inst),
                "debug-instr-number" => numbered == Some(inst),
                _ => true,
            };
            function.insts[inst].trailer =
                function.add_text(&parts(&whole).filter(is_kept).collect::<Vec<_>>().join(", "));
        }
    }
}

/// Splits at the commas that are outside quotes and brackets.
fn parts(trailer: &str) -> impl Iterator<Item = &str> {
    let (mut depth, mut is_quoted) = (0, false);
    let separates = move |each: char| {
        is_quoted ^= each == '"';
        depth += if is_quoted { 0 } else { i32::from("(<{".contains(each)) - i32::from(")>}".contains(each)) };
        each == ',' && depth == 0 && !is_quoted
    };
    trailer.split(separates).map(str::trim)
}
