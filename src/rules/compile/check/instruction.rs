//! Holds instructions and patterns against the signatures of their opcodes.

use super::super::super::program::{Binder, Instruction, InstructionId, Node, NodeId, Pattern};
use super::super::ty::{Kinds, Ty};
use super::{Checker, counted};
use crate::mir::{Flags, Opcode, Slot, Traits};

/// What an expansion may write at a position of an instruction.
fn accepted(slot: Slot) -> Kinds {
    match slot {
        Slot::Reg(_) => Kinds::VALUE,
        Slot::Imm => Kinds::INT | Kinds::BOOL,
        Slot::Constant => Kinds::NUMBER,
        Slot::Predicate => Kinds::PREDICATE,
        Slot::Block | Slot::Mask => Kinds::OPERAND,
        Slot::Intrinsic => Kinds::TEXT,
        Slot::Symbol => Kinds::OPERAND | Kinds::TEXT,
        Slot::Any => Kinds::VALUE | Kinds::BOOL | Kinds::TEXT | Kinds::PHYSICAL | Kinds::PREDICATE | Kinds::OPERAND,
    }
}

/// What a pattern finds at a position of an instruction. An operand that is not there is `false`.
fn found(opcode: Opcode, position: usize) -> Kinds {
    let (signature, repeats) = (opcode.signature(), opcode.is(Traits::MANY_USES));
    let absent = if position < signature.uses.len() { Kinds::empty() } else { Kinds::BOOL };
    match signature.operand(position) {
        _ if opcode.is_intrinsic() => Kinds::all(),
        _ if !absent.is_empty() && !repeats => absent,
        Slot::Reg(_) => Kinds::REGISTER | absent,
        Slot::Imm | Slot::Constant => Kinds::INT,
        Slot::Predicate => Kinds::PREDICATE,
        Slot::Any => Kinds::all(),
        Slot::Block | Slot::Mask | Slot::Symbol | Slot::Intrinsic => Kinds::OPERAND,
    }
}

impl Checker<'_> {
    /// The type of its results. `target_count` is given for a statement.
    pub(super) fn instruction(&mut self, id: InstructionId, target_count: Option<usize>) -> Ty {
        let instruction = self.known.syntax.code.instructions[id.index()];
        let written = self.of_kind(instruction.opcode, Kinds::OPCODE | Kinds::TEXT);
        let opcodes = if written.kinds == Kinds::OPCODE { &written.opcodes[..] } else { &[] };
        let counts = self.operands(&instruction, opcodes);
        let memory = Ty::list_of(Kinds::MEMORY.into()).or(&(Kinds::MEMORY | Kinds::NOTHING).into());
        instruction.memory.nodes().for_each(|entry| _ = self.expression(entry, &memory));

        let complaints: Option<Vec<String>> =
            opcodes.iter().map(|&it| complaint(it, &instruction, counts, target_count)).collect();
        if let Some(complaint) = complaints.into_iter().flatten().next() {
            self.report(self.span(instruction.opcode), complaint);
        }
        if opcodes.iter().any(|opcode| opcode.is(Traits::EFFECT)) || self.is_impure_target_opcode(instruction.opcode) {
            self.note_effect(self.span(instruction.opcode));
        }
        let results = |opcode: &Opcode| Ty::of_results(vec![Kinds::REGISTER.into(); opcode.signature().defs.len()]);
        let unknown = if written.may_be(Kinds::OPCODE) { Kinds::LIST | Kinds::NOTHING } else { Kinds::empty() };
        opcodes.iter().map(results).reduce(|all, one| all.or(&one)).unwrap_or((unknown | Kinds::REGISTER).into())
    }

    /// Gives the least number of operands, and whether there are just that many.
    fn operands(&mut self, instruction: &Instruction, opcodes: &[Opcode]) -> (usize, bool) {
        let (mut count, mut is_exact) = (0, true);
        for operand in instruction.operands.nodes() {
            let kinds: Kinds = opcodes.iter().map(|opcode| accepted(opcode.signature().operand(count))).collect();
            let is_placed = is_exact && opcodes.iter().any(|opcode| count < opcode.signature().uses.len());
            // A list stands for its entries.
            let ty = self.of_kind(operand, if is_placed { kinds } else { accepted(Slot::Any) } | Kinds::LIST);
            if ty.may_be(Kinds::LIST) && !self.is_register_parameter(operand) {
                is_exact = false;
            } else {
                count += 1;
            }
        }
        (count, is_exact)
    }

    /// A parameter's type is not known yet, but its `%` says that it is one register.
    fn is_register_parameter(&self, id: NodeId) -> bool {
        matches!(self.node(id), Node::Local(it) if self.flow.binding(it).is_open && self.name_of(it).starts_with('%'))
    }

    fn is_impure_target_opcode(&self, opcode: NodeId) -> bool {
        let Node::TargetOpcode(name) = self.node(opcode) else { return false };
        let flags = self.known.instructions.matching(name.within(&self.known.syntax.code.text));
        flags.is_none_or(|&bits| bits & Flags::PURE.bits() == 0)
    }

    /// Binds the operands that a pattern names, and any list of results.
    pub(super) fn pattern(&mut self, pattern: &Pattern) {
        let opcodes: Vec<Opcode> = pattern.opcodes.iter().map(|id| id.opcode()).collect();
        let single_operand = Kinds::all() - Kinds::LIST;
        for (position, &binder) in pattern.operands.iter().enumerate() {
            let kinds: Kinds = opcodes.iter().map(|&opcode| found(opcode, position)).collect();
            match binder {
                Binder::Rest(local) => self.flow.bind(local, Ty::list_of(single_operand.into())),
                Binder::One(local) if kinds == Kinds::BOOL => {
                    let count = counted(opcodes[0].signature().uses.len(), "operand");
                    self.report(self.contents.locals[local.index()].1, format!("{} has only {count}", opcodes[0]));
                    self.flow.bind(local, Ty::any());
                }
                Binder::One(local) if opcodes.is_empty() => self.flow.bind(local, single_operand.into()),
                Binder::One(local) => self.flow.bind(local, (kinds & single_operand).into()),
            }
        }
        let fits =
            |opcode: &Opcode| opcode.is(Traits::MANY_DEFS) || opcode.signature().defs.len() >= pattern.results.len();
        match pattern.results.last() {
            Some(&Binder::Rest(local)) => self.flow.bind(local, Ty::list_of(Kinds::TYPE.into())),
            _ if opcodes.is_empty() || opcodes.iter().any(fits) => {}
            _ => {
                let count = counted(opcodes[0].signature().defs.len(), "result");
                self.report(self.contents.pattern_span, format!("{} has only {count}", opcodes[0]));
            }
        }
        self.summary.opcodes = opcodes;
    }
}

/// Why an instruction with this many operands and results cannot have an opcode.
fn complaint(
    opcode: Opcode,
    instruction: &Instruction,
    (count, is_exact): (usize, bool),
    results: Option<usize>,
) -> Option<String> {
    let (signature, repeats) = (opcode.signature(), opcode.is(Traits::MANY_USES));
    let least = signature.uses.len() - usize::from(repeats && signature.uses.last() == Some(&Slot::Any));
    let needs_memory = opcode.is(Traits::MEMORY) && !matches!(opcode, Opcode::G_PREFETCH | Opcode::G_VASTART);
    if is_exact && count < least || count > least && !repeats {
        Some(format!(
            "{opcode} takes {}{}, not {count}",
            if repeats { "at least " } else { "" },
            counted(least, "operand")
        ))
    } else if let Some(results) =
        results.filter(|&results| results > signature.defs.len() && !opcode.is(Traits::MANY_DEFS))
    {
        Some(format!("{opcode} has {}, not {results}", counted(signature.defs.len(), "result")))
    } else {
        (needs_memory && instruction.memory.first().is_none())
            .then(|| format!("{opcode} needs a memory operand, as in `:: mem`"))
    }
}
