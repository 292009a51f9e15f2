//! Interpreting a function on one input.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use super::inputs::Amended;
use super::state::{Aim, EffectKind, Guide, Halt, Program, Stage, State, Value, is_model_register};
use super::terms::{Contents, Evaluator, Graph, Id, Input, Op, Term, Terms, World};
use super::{Assignment, Conventions, Hardware, RegisterPart};
use crate::mir::{Function, Inst, Int, low_ones, wrap_unsigned};

/// The most blocks that a run enters.
const MAX_BLOCKS: usize = 100_000;

/// A value that a function produced.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Observed {
    /// The width.
    pub bits: u32,
    /// The bits that are defined; the others are zero.
    pub value: Int,
    /// The bits that are undefined.
    pub undefined: Int,
    /// The bits that are poison, or may be.
    pub poison: Int,
}

impl Observed {
    pub(super) fn of(evaluator: &mut Evaluator, graph: &Graph, world: &dyn World, [bits, poison]: [Id; 2]) -> Observed {
        let mask = evaluator.value(graph, world, poison);
        let poison = &mask.value | &mask.undefined;
        let found = evaluator.value(graph, world, bits);
        let (undefined, value) = (&found.undefined & !&poison, &found.value & !(&found.undefined | &poison));
        Observed { bits: found.width, value, undefined, poison }
    }
}

impl fmt::Display for Observed {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let masks = [("poison", &self.poison), ("undefined", &self.undefined)];
        if let Some((word, _)) = masks.iter().find(|(_, mask)| **mask == low_ones(self.bits)) {
            return out.write_str(word);
        }
        write!(out, "{:#x}", self.value)?;
        masks
            .iter()
            .filter(|(_, mask)| !mask.is_zero())
            .try_for_each(|(word, mask)| write!(out, " ({word} bits {mask:#x})"))
    }
}

/// What a function did.
#[derive(Clone, Debug, Default)]
pub struct Execution {
    /// Each write of a physical register, by its name with `$`, and each register operand of an opaque instruction.
    pub registers: Vec<(String, Observed)>,
    /// What each place that was stored to holds in the end, as `p1[0x1000]`.
    pub memory: Vec<(String, Observed)>,
    /// The first instruction that had undefined behaviour.
    pub undefined_behaviour: Option<Inst>,
    /// The instructions that have results but no known meaning.
    pub opaque: Vec<Inst>,
    /// The registers that it needed but that were not set.
    pub unset: Vec<String>,
}

/// Takes the path that one input takes.
pub(super) struct Follower<'a> {
    pub evaluator: &'a RefCell<Evaluator>,
    pub world: &'a dyn World,
    pub pins_addresses: bool,
}

impl Follower<'_> {
    fn value(&self, term: Term<'_>) -> Int {
        self.evaluator.borrow_mut().value(&term.terms.graph.borrow(), self.world, term.id).value.clone()
    }
}

impl Guide for Follower<'_> {
    fn decide(&self, condition: Term<'_>) -> Option<bool> {
        Some(!self.value(condition).is_zero())
    }

    fn pin(&self, address: Term<'_>) -> Option<Int> {
        self.pins_addresses.then(|| self.value(address))
    }
}

/// The registers that are set, by their roots, so that a register can be read under any of its names.
struct Roots<'a>(&'a Hardware, BTreeMap<String, Int>);

impl<'a> Roots<'a> {
    fn of(inputs: &Assignment, hardware: &'a Hardware) -> Roots<'a> {
        let mut roots = BTreeMap::<String, Int>::new();
        for (name, value) in inputs.registers() {
            let mut rest = value.clone();
            for RegisterPart { root, offset, bits } in hardware.register_parts(name) {
                *roots.entry(root).or_default() |= wrap_unsigned(&rest, bits) << offset as usize;
                rest >>= bits as usize;
            }
        }
        Roots(hardware, roots)
    }

    fn value(&self, name: &str) -> Option<Int> {
        let parts = self.0.register_parts(name);
        let add = |high: Int, part: &RegisterPart| {
            let root = self.1.get(&part.root).cloned().unwrap_or_default();
            high << part.bits as usize | wrap_unsigned(&(root >> part.offset as usize), part.bits)
        };
        let whole = || parts.iter().rev().fold(Int::ZERO, add);
        self.1.get(name).cloned().or_else(|| parts.iter().any(|it| self.1.contains_key(&it.root)).then(whole))
    }
}

/// Runs a valid function.
pub fn run(function: &Function, conventions: Conventions<'_>, inputs: &Assignment) -> Result<Execution, Halt> {
    let (terms, evaluator, roots) = (Terms::default(), RefCell::default(), Roots::of(inputs, &conventions.hardware));
    let world = &Amended(inputs, |input: &Input, _| match input {
        Input::Register(name, offset) => Some(roots.value(name)? >> *offset as usize),
        _ => None,
    });
    let (guide, program) = (
        Follower { evaluator: &evaluator, world, pins_addresses: true },
        Program::specification(function, &conventions),
    );
    let stage = Stage::new(&terms, &conventions, Aim::Run, &guide);
    let mut state = State::new(&stage, &program);
    state.run_path(MAX_BLOCKS)?;

    let observe = |value: Value<'_>| {
        let ids = [value.bits.id, value.poison.id];
        let observed = Observed::of(&mut evaluator.borrow_mut(), &terms.graph.borrow(), world, ids);
        let is_outside = matches!(value.bits.as_input(), Some(Input::Outside(_)));
        match is_outside || value.bits.contains(Contents::GUESS) {
            true => Observed { value: Int::ZERO, undefined: low_ones(observed.bits), ..observed },
            false => observed,
        }
    };
    let (mut execution, mut stored) = (Execution::default(), BTreeSet::new());
    for stretch in &state.trace.stretches {
        let is_met = |(_, hazard): &&(Inst, Term<'_>)| {
            evaluator.borrow_mut().value(&terms.graph.borrow(), world, hazard.id).is_possible()
        };
        execution.undefined_behaviour =
            execution.undefined_behaviour.or_else(|| Some(stretch.hazards.iter().find(is_met)?.0));
        // What a callee leaves behind shows only in a tail call, where it is the function's result.
        let is_tail = stretch.effect.as_ref().is_some_and(|effect| effect.kind == EffectKind::TailReturn);
        for write in stretch.last_writes().into_iter().filter(|write| !is_model_register(&write.name)) {
            let value = observe(write.value);
            if !write.is_in_callee || is_tail && value.undefined != low_ones(value.bits) {
                execution.registers.push((format!("${}", write.name), value));
            }
        }
        if let Some(effect) = &stretch.effect {
            let name = |index: usize| format!("{} operand {}", function.opcode_name(effect.inst), index + 1);
            let operands = effect.operands.iter().enumerate();
            execution.registers.extend(operands.map(|(index, &value)| (name(index), observe(value))));
        }
        for store in stretch.accesses.iter().filter(|access| access.stored.is_some()) {
            let (space, address) = (store.place.address_space, store.place.address.as_constant().unwrap_or_default());
            if stored.insert((space, address.clone(), store.bytes)) {
                let value = state.memory.read(&stage, store.place, store.bytes, state.view());
                execution.memory.push((format!("p{space}[{address:#x}]"), observe(value)));
            }
        }
    }
    let has_results = |inst: &Inst| function.defs(*inst).iter().any(|def| def.reg().is_some());
    let opaque: BTreeSet<Inst> = state.trace.opaque.iter().map(|&(inst, _)| inst).filter(has_results).collect();
    execution.opaque = opaque.into_iter().collect();
    for (id, node) in terms.graph.borrow().nodes.iter() {
        if let (Op::Input(Input::Register(name, 0)), Some(_)) = (&node.op, evaluator.borrow().known(id)) {
            let is_set = roots.value(name).is_some() || inputs.registers().any(|(set, _)| set == name);
            execution.unset.extend((!is_set).then(|| format!("${name}")));
        }
    }
    Ok(execution)
}
