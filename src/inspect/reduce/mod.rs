//! Shrinking a function for as long as it fails in the same way.
//!
//! Each round tries edits from the coarsest to the finest, and takes the first that keeps the failure. An edit need not
//! be valid or preserve any meaning: what cannot be read is passed over, and the judge decides the rest. The loop ends
//! because every edit that is taken lowers the function's [`Size`].

mod body;
mod flow;
mod text;

use std::collections::BTreeSet;
use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashSet};

use super::forget_names;
use super::judge::{Case, Fault, Judge, Symptom, is_operation};
use super::llc::LlcError;
use super::ports::Ports;
use crate::legalize::Legalizer;
use crate::mir::{Function, Opcode, Operand, RegMarks, Type};

/// What counts as smaller, by the first field that differs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Size {
    blocks: usize,
    operations: usize,
    generic_instructions: usize,
    strangeness: u64,
    bytes: usize,
}

/// How much a type takes to understand. A word takes nothing.
fn strangeness(ty: Type, word: Type) -> u64 {
    let element = match ty.element_bits() {
        bits if bits == word.bits() || bits <= 1 => 0,
        bits if bits.is_power_of_two() && bits >= 8 => bits.ilog2(),
        bits => 16 + bits,
    };
    u64::from(element + 64 * ty.lanes().saturating_sub(1))
}

struct Candidate {
    case: Case,
    function: Function,
    size: Size,
}

/// Reduces functions for one judge.
pub struct Reducer<'a> {
    /// What decides whether a function still fails.
    pub judge: &'a Judge,
    /// The registers that stand in for what is cut away.
    pub ports: &'a Ports,
}

impl Reducer<'_> {
    /// The smallest case that was found to fail as `case` does, with its own symptom. `report` hears the number of
    /// instructions that are left after each step.
    pub fn reduce(
        &self,
        legalizer: &mut Legalizer,
        case: Case,
        mut symptom: Symptom,
        mut report: impl FnMut(usize),
    ) -> Result<(Case, Symptom), LlcError> {
        let Some(mut current) = self.candidate(case.clone()) else { return Ok((case, symptom)) };
        let (hasher, mut tried) = (DefaultHashBuilder::default(), HashSet::new());
        let compares = matches!(symptom.fault, Fault::Wrong | Fault::Poison);
        let exposed = exposed_registers(&current.function);
        loop {
            let edits = self.edits(&current).filter(|case| tried.insert(hasher.hash_one(case)));
            let candidates = edits.filter_map(|case| self.candidate(case)).filter(|it| it.size < current.size);
            let fair = candidates.filter(|it| !compares || exposed_registers(&it.function).is_subset(&exposed));
            let Some(best) = self.first_failing(legalizer, fair, &symptom, &current.case)? else {
                return Ok((current.case, symptom));
            };
            (current, symptom) = best;
            report(current.function.instructions().count());
        }
    }

    fn edits<'s>(&'s self, current: &'s Candidate) -> impl Iterator<Item = Case> + 's {
        let Candidate { case, function, .. } = current;
        let cutter = body::Cutter { function, ports: self.ports };
        let bodies = cutter.cuts().chain(flow::edits(cutter)).chain(cutter.simplifications());
        let bodies = bodies.map(|function| Case { module: case.module.clone(), function: printed(function) });
        text::coarse_edits(case).chain(bodies).chain(text::fine_edits(case))
    }

    fn candidate(&self, case: Case) -> Option<Candidate> {
        let function = self.judge.read(&case.function).ok().filter(|function| !function.layout.is_empty())?;
        let results = function.instructions().flat_map(|inst| function.defs(inst)).filter_map(Operand::reg);
        let size = Size {
            blocks: function.layout.len(),
            operations: function.instructions().filter(|&inst| is_operation(&function, inst)).count(),
            generic_instructions: function
                .instructions()
                .filter(|&inst| function.opcode_name(inst).starts_with("G_"))
                .count(),
            strangeness: results.map(|reg| strangeness(function.ty(reg), self.ports.word)).sum(),
            bytes: case.module.len() + case.function.len(),
        };
        Some(Candidate { case, function, size })
    }

    /// Starting `llc` costs as much as dozens of functions, but each that crashes or hangs it costs another start.
    fn batch_size(&self, fault: Fault, case: &Case) -> usize {
        match fault {
            _ if self.judge.llc.is_none() || !case.module.is_empty() => 1,
            Fault::Hang => 3,
            Fault::Crash => 8,
            _ => (100_000 / case.function.len().max(1)).clamp(1, 48),
        }
    }

    fn first_failing(
        &self,
        legalizer: &mut Legalizer,
        mut candidates: impl Iterator<Item = Candidate>,
        symptom: &Symptom,
        current: &Case,
    ) -> Result<Option<(Candidate, Symptom)>, LlcError> {
        loop {
            let batch: Vec<Candidate> = candidates.by_ref().take(self.batch_size(symptom.fault, current)).collect();
            if batch.is_empty() {
                return Ok(None);
            }
            let cases: Vec<Case> = batch.iter().map(|candidate| candidate.case.clone()).collect();
            let rulings = self.judge.examine(legalizer, &cases, Some(symptom.fault))?;
            let failing = batch.into_iter().zip(rulings).filter_map(|(it, ruling)| Some((it, ruling.like(symptom)?)));
            if let Some(best) = failing.min_by_key(|(candidate, _)| candidate.size) {
                return Ok(Some(best));
            }
        }
    }
}

/// With registers and blocks numbered in order, so that equal functions have equal text.
pub(super) fn printed(mut function: Function) -> String {
    forget_names(&mut function);
    let has_table = function
        .instructions()
        .any(|inst| matches!(function.insts[inst].opcode, Opcode::G_JUMP_TABLE | Opcode::G_BRJT));
    if !has_table {
        for position in 0..function.layout.len() {
            function.blocks[function.layout[position]].number = position as u32;
        }
    }
    let text = function.to_string();
    if has_table { text } else { text::without_key(&text, "jumpTable") }
}

/// The physical registers whose value must outlast an operation. Any operation may become a call, so a legalizer may
/// destroy them, and an edit that makes one more of them would only make up a wrong result.
fn exposed_registers(function: &Function) -> BTreeSet<String> {
    let mut exposed = BTreeSet::new();
    for (position, &block) in function.layout.iter().enumerate() {
        let (mut is_clobbered, mut fresh, mut unread) = (position > 0, HashSet::new(), HashSet::new());
        for &inst in &function.blocks[block].insts {
            if is_operation(function, inst) {
                is_clobbered = true;
                fresh.clear();
                exposed.extend(unread.drain());
            }
            let uses = function.uses(inst).iter().map(|operand| (operand, operand.marks().contains(RegMarks::DEF)));
            for (operand, is_written) in uses.chain(function.defs(inst).iter().map(|operand| (operand, true))) {
                let Operand::Physical { name, marks, .. } = *operand else { continue };
                let name = function.text(name);
                if is_written {
                    fresh.insert(name);
                    unread.extend(marks.is_empty().then_some(name));
                } else {
                    unread.remove(name);
                    exposed.extend((is_clobbered && !fresh.contains(name)).then_some(name));
                }
            }
        }
    }
    exposed.into_iter().map(str::to_owned).collect()
}
