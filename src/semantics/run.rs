//! Interpreting a function on one input.

use std::collections::BTreeSet;
use std::fmt;

use super::machine::{Guide, Halt, Role, Stage, Value};
use super::terms::evaluate::{Evaluator, World};
use super::terms::graph::{Contents, Graph, Id, Input, Op};
use super::terms::{Term, Terms};
use super::{Assignment, Conventions};
use crate::mir::{Function, Inst, Int, low_ones};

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
    pub evaluator: &'a mut Evaluator,
    pub world: &'a dyn World,
    pub pins_addresses: bool,
}

impl Guide for Follower<'_> {
    fn decide(&mut self, condition: Term<'_>) -> bool {
        !self.evaluator.value(&condition.terms.graph.borrow(), self.world, condition.id).value.is_zero()
    }

    fn pin(&mut self, address: Term<'_>) -> Option<Int> {
        let graph = address.terms.graph.borrow();
        self.pins_addresses.then(|| self.evaluator.value(&graph, self.world, address.id).value.clone())
    }
}

/// Runs a valid function.
pub fn run(function: &Function, conventions: Conventions<'_>, inputs: &Assignment) -> Result<Execution, Halt> {
    let (terms, mut on_the_way, mut evaluator) = (Terms::default(), Evaluator::default(), Evaluator::default());
    let mut execution = Execution::default();
    {
        let mut guide = Follower { evaluator: &mut on_the_way, world: inputs, pins_addresses: true };
        let trace = Stage::new(&terms, conventions, &mut guide).run(function, Role::Specification, MAX_BLOCKS)?;
        let is_met =
            |(_, hazard): &&(Inst, Term<'_>)| evaluator.value(&terms.graph.borrow(), inputs, hazard.id).is_possible();
        execution.undefined_behaviour = trace.hazards.iter().find(is_met).map(|&(inst, _)| inst);
        let mut observe = |value: Value<'_>| {
            let graph = terms.graph.borrow();
            let observed = Observed::of(&mut evaluator, &graph, inputs, [value.bits.id, value.poison.id]);
            let is_guessed = graph.contents(value.bits.id).contains(Contents::GUESS);
            if is_guessed {
                Observed { value: Int::ZERO, undefined: low_ones(observed.bits), ..observed }
            } else {
                observed
            }
        };
        let mut stored = BTreeSet::new();
        for stretch in &trace.stretches {
            for write in &stretch.writes {
                // What a callee leaves behind shows only in a tail call, where it is the function's result.
                let value = observe(write.value);
                let is_tail = stretch.effect.as_ref().is_some_and(|effect| effect.is_in_callee);
                if !write.is_in_callee || is_tail && value.undefined != low_ones(value.bits) {
                    execution.registers.push((format!("${}", write.name), value));
                }
            }
            if let Some(effect) = &stretch.effect {
                let name = |index: usize| format!("{} operand {}", function.opcode_name(effect.inst), index + 1);
                execution
                    .registers
                    .extend(effect.operands.iter().enumerate().map(|(index, &value)| (name(index), observe(value))));
            }
            for store in stretch.accesses.iter().filter(|access| access.is_store) {
                let (space, address) =
                    (store.place.address_space().unwrap_or(0), store.place.address.as_constant().unwrap_or_default());
                if stored.insert((space, address.clone(), store.bytes)) {
                    let value = trace.memory.read(store.place, store.bytes, trace.memory.time);
                    execution.memory.push((format!("p{space}[{address:#x}]"), observe(value)));
                }
            }
        }
        let has_results = |inst: &Inst| function.defs(*inst).iter().any(|def| def.reg().is_some());
        execution.opaque = trace.opaque.into_iter().filter(has_results).collect::<BTreeSet<_>>().into_iter().collect();
    }
    for (id, node) in terms.graph.borrow().nodes.iter() {
        if let (Op::Input(Input::Register(name, 0)), Some(_)) = (&node.op, evaluator.known(id).or(on_the_way.known(id)))
        {
            execution.unset.extend(Some(format!("${name}")).filter(|name| !inputs.mentions(name)));
        }
    }
    Ok(execution)
}
