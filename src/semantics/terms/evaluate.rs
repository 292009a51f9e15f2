//! Terms on numbers.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::bits::Bits;
use super::compute::apply;
use super::graph::Graph;
use super::node::{Id, Input, Op, Source};
use crate::mir::{Int, low_ones, wrap_unsigned};

/// Gives values to what a graph leaves open. Bits above the width are ignored.
pub trait World {
    fn input(&self, input: &Input, bits: u32) -> Int;
    fn entry(&self, source: Source, address: &Int) -> u8;
    fn guess(&self, _name: &str, _arguments: &[&Bits], _bits: u32) -> Int {
        Int::ZERO
    }
}

/// Evaluates the terms of a graph, which may grow meanwhile, on demand.
#[derive(Default)]
pub struct Evaluator {
    values: Vec<(Id, Bits)>,
    /// Where each node's value is, unless that place holds another's.
    places: Vec<u32>,
    pending: Vec<Id>,
    /// The number of nodes computed so far, weighted by their size.
    pub work: u64,
}

impl Evaluator {
    /// Forgets all values, for another world or graph.
    pub fn reset(&mut self) {
        self.values.clear();
    }

    /// The value of `id`, if it has been needed.
    pub fn known(&self, id: Id) -> Option<&Bits> {
        let (owner, value) = self.values.get(*self.places.get(id.index())? as usize)?;
        (*owner == id).then_some(value)
    }

    pub fn value(&mut self, graph: &Graph, world: &dyn World, root: Id) -> &Bits {
        if self.places.len() < graph.nodes.len() {
            self.places.resize(graph.nodes.len(), 0);
        }
        self.pending.push(root);
        while let Some(&id) = self.pending.last() {
            if self.known(id).is_some() {
                self.pending.pop();
            } else if let Some(value) = self.step(graph, world, id) {
                self.work += 1 + u64::from(value.width / 128) + graph.nodes[id].args.len() as u64 / 2;
                self.places[id.index()] = self.values.len() as u32;
                self.values.push((id, value));
                self.pending.pop();
            }
        }
        &self.values[self.places[root.index()] as usize].1
    }

    /// The value of a node, or else nothing after asking for its missing arguments.
    fn step(&mut self, graph: &Graph, world: &dyn World, id: Id) -> Option<Bits> {
        let (node, waiting) = (&graph.nodes[id], self.pending.len());
        // A choice needs only the side that it takes.
        let needed = match (&node.op, node.args.first().and_then(|&first| self.known(first))) {
            (Op::Ite, None) => &node.args[..1],
            (Op::Ite, Some(condition)) if condition.is_certain() => &node.args[1..2],
            (Op::Ite, Some(condition)) if !condition.is_possible() => &node.args[2..],
            _ => &node.args[..],
        };
        for &arg in needed {
            if self.known(arg).is_none() {
                self.pending.push(arg);
            }
        }
        if self.pending.len() > waiting {
            return None;
        }
        let (args, width): (SmallVec<[&Bits; 4]>, _) =
            (needed.iter().filter_map(|&arg| self.known(arg)).collect(), node.bits);
        let open = |value: Int, is_undefined: bool| {
            let undefined = if is_undefined { low_ones(width) } else { Int::ZERO };
            Bits { value: wrap_unsigned(&value, width), undefined, width }
        };
        let has_undefined = || args.iter().any(|arg| !arg.undefined.is_zero());
        Some(match &node.op {
            Op::Const(value) => Bits::defined(value.clone(), width),
            Op::Input(input) => open(world.input(input, width), matches!(input, Input::Choice(..))),
            Op::Read(source) => open(world.entry(*source, &args[0].value).into(), has_undefined()),
            Op::Guess(name) => open(world.guess(name, &args, width), has_undefined()),
            Op::Arbitrary => open(world.guess("", &args, width), has_undefined()),
            Op::Openness => Bits::defined(args[0].undefined.clone(), width),
            Op::Coincide(..) => {
                let difference = wrap_unsigned(&(&args[0].value ^ &args[1].value), args[0].width.min(args[1].width));
                open(difference.is_zero().into(), has_undefined())
            }
            Op::Ite if args.len() == 1 => args[0].clone(),
            op => apply(op, width, &args),
        })
    }
}
