//! Telling findings apart.
//!
//! Reducing is dear, and one fault of a legalizer shows in many functions. What is left of a function after reduction
//! is what the fault needs. So a later function that fails alike and holds all of that is put down to the same cause.

use std::collections::BTreeMap;

use crate::inspect::judge::{Fault, Symptom, is_operation};
use crate::mir::{Function, Opcode, Operand, Type};

/// How unusual the types of an instruction are. A fault that shows on one shape is taken to show on those after it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Shape {
    Plain,
    Odd,
    Vector,
}

impl Shape {
    fn of(ty: Type) -> Shape {
        match ty.bits() {
            _ if ty.is_vector() => Shape::Vector,
            1 | 8 | 16 | 32 | 64 => Shape::Plain,
            _ => Shape::Odd,
        }
    }
}

/// The opcodes of a function, each with the most unusual shape that it has there.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Contents {
    operations: BTreeMap<Opcode, Shape>,
    others: BTreeMap<Opcode, Shape>,
}

impl Contents {
    pub fn of(function: &Function) -> Contents {
        let mut contents = Contents::default();
        for inst in function.instructions().filter(|&inst| function.opcode_name(inst).starts_with("G_")) {
            let shapes = function.operands(inst).iter().filter_map(Operand::reg).map(|reg| Shape::of(function.ty(reg)));
            let map = if is_operation(function, inst) { &mut contents.operations } else { &mut contents.others };
            let known = map.entry(function.insts[inst].opcode).or_insert(Shape::Plain);
            *known = shapes.fold(*known, Shape::max);
        }
        contents
    }

    /// The operations, or else the casts.
    pub fn opcodes(&self) -> impl Iterator<Item = Opcode> {
        if self.operations.is_empty() { &self.others } else { &self.operations }.keys().copied()
    }

    /// Nearly every function has casts, so what is nothing else must be matched exactly.
    pub fn is_part_of(&self, whole: &Contents) -> bool {
        if self.operations.is_empty() {
            return whole.operations.is_empty() && self.opcodes().eq(whole.opcodes());
        }
        self.operations.iter().all(|(opcode, shape)| whole.operations.get(opcode).is_some_and(|other| other >= shape))
    }
}

/// What a finding needs in order to show.
pub(super) struct Cause {
    pub symptom: Symptom,
    pub contents: Contents,
    /// The rule at fault, if it is known. Causes that share it share their finding.
    pub rule: Option<String>,
    /// The index of the finding.
    pub finding: usize,
}

impl Cause {
    pub fn explains(&self, symptom: &Symptom, contents: &Contents) -> bool {
        // These name the opcode on which they stop.
        let says_enough = matches!(symptom.fault, Fault::Refusal | Fault::Cycle) && symptom.key.contains("G_");
        self.symptom.is_like(symptom) && (says_enough || self.contents.is_part_of(contents))
    }
}
