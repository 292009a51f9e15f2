//! Terms on numbers. Beside each value goes a mask of the bits that undefined bits could have changed.
//!
//! The mask may be too large but never too small, so a condition that holds with an empty mask holds for every choice.

use cranelift_entity::EntityRef;
use dashu_int::ops::BitTest;
use smallvec::SmallVec;

use super::graph::{Graph, Id, Input, Op};
use crate::mir::{Int, low_ones, wrap_signed, wrap_unsigned};

/// The value of a term.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Bits {
    pub value: Int,
    pub undefined: Int,
    pub width: u32,
}

impl Bits {
    pub fn defined(value: Int, width: u32) -> Bits {
        Bits { value, undefined: Int::ZERO, width }
    }

    /// Whether a condition holds whatever the undefined bits are.
    pub fn is_certain(&self) -> bool {
        !self.value.is_zero() && self.undefined.is_zero()
    }

    /// Whether a condition holds for some choice of the undefined bits.
    pub fn is_possible(&self) -> bool {
        !self.value.is_zero() || !self.undefined.is_zero()
    }
}

/// Gives values to what a graph leaves open. Bits above the width are ignored.
pub trait World {
    fn input(&self, input: &Input, bits: u32) -> Int;
    fn byte(&self, address_space: u32, address: &Int) -> u8;
    fn guess(&self, name: &str, arguments: &[&Bits], bits: u32) -> Int;
}

/// The result of an operation on values that fit their widths.
pub fn apply(op: &Op, width: u32, args: &[&Bits]) -> Bits {
    if let Op::Float(float) = op {
        return float.apply(width, args);
    }
    let undefined = if args.iter().all(|arg| arg.undefined.is_zero()) { Int::ZERO } else { undefined(op, width, args) };
    Bits { value: compute(op, width, args, |arg| &arg.value), undefined, width }
}

/// Applies `op` to the `part` of each argument. A shift's amount and a choice's condition are always values.
fn compute<'a>(op: &Op, width: u32, args: &[&'a Bits], part: impl Fn(&'a Bits) -> &'a Int) -> Int {
    let (a, b) = (part(args[0]), part(args[args.len() - 1]));
    let amount = || u32::try_from(&args[1].value).map_or(width, |amount| amount.min(width)) as usize;
    let signed = |value| wrap_signed(value, args[0].width);
    let exact = match op {
        Op::Concat => return args.iter().rev().fold(Int::ZERO, |high, &arg| high << arg.width as usize | part(arg)),
        Op::And => return a & b,
        Op::Or => return a | b,
        Op::Xor => return a ^ b,
        Op::Eq => return (a == b).into(),
        Op::Ult => return (a < b).into(),
        Op::Slt => return (signed(a) < signed(b)).into(),
        Op::Ite => return part(args[if args[0].value.is_zero() { 2 } else { 1 }]).clone(),
        Op::FillDown => return low_ones(a.bit_len() as u32),
        Op::Extract(at) => a >> *at as usize,
        Op::Add => a + b,
        Op::Sub => a - b,
        Op::Mul => a * b,
        Op::UDiv if b.is_zero() => Int::NEG_ONE,
        Op::URem if b.is_zero() => a.clone(),
        Op::UDiv => a / b,
        Op::URem => a % b,
        Op::Shl => a << amount(),
        Op::LShr => a >> amount(),
        Op::AShr => signed(a) >> amount(),
        Op::Const(_) | Op::Input(_) | Op::Read(_) | Op::Apply(_) | Op::Float(_) => {
            unreachable!("{op:?} is not computed")
        }
    };
    wrap_unsigned(&exact, width)
}

fn undefined(op: &Op, width: u32, args: &[&Bits]) -> Int {
    let (a, b) = (args[0], args[args.len() - 1]);
    let either = || &a.undefined | &b.undefined;
    let moved = || compute(op, width, args, |arg| &arg.undefined);
    match op {
        Op::Concat | Op::Extract(_) => moved(),
        Op::Shl | Op::LShr | Op::AShr if b.undefined.is_zero() => moved(),
        Op::Ite if a.undefined.is_zero() => moved(),
        Op::Ite => (&args[1].value ^ &b.value) | &args[1].undefined | &b.undefined,
        Op::And => either() & (&a.value | &a.undefined) & (&b.value | &b.undefined),
        Op::Or => either() & (!&a.value | &a.undefined) & (!&b.value | &b.undefined),
        Op::Xor => either(),
        Op::Add | Op::Sub | Op::Mul => wrap_unsigned(&(either() | -either()), width),
        Op::Eq => ((&a.value ^ &b.value) & !either()).is_zero().into(),
        Op::Ult => {
            let range = |bits: &Bits| (&bits.value & !&bits.undefined, &bits.value | &bits.undefined);
            let ((least_a, most_a), (least_b, most_b)) = (range(a), range(b));
            ((most_a < least_b) != (least_a < most_b)).into()
        }
        _ => low_ones(width),
    }
}

/// Evaluates the terms of a graph, which may grow meanwhile, on demand.
#[derive(Default)]
pub struct Evaluator {
    values: Vec<Bits>,
    /// The round in which each value was computed.
    rounds: Vec<u32>,
    round: u32,
    pending: Vec<Id>,
    /// The number of nodes computed so far, weighted by their size.
    pub work: u64,
}

impl Evaluator {
    /// Forgets all values, for another world or graph.
    pub fn reset(&mut self) {
        self.round += 1;
    }

    /// The value of `id`, if this round has needed it.
    pub fn known(&self, id: Id) -> Option<&Bits> {
        (self.rounds.get(id.index()) == Some(&(self.round + 1))).then(|| &self.values[id.index()])
    }

    pub fn value(&mut self, graph: &Graph, world: &dyn World, root: Id) -> &Bits {
        if self.values.len() < graph.nodes.len() {
            self.values.resize(graph.nodes.len(), Bits::default());
            self.rounds.resize(graph.nodes.len(), 0);
        }
        self.pending.push(root);
        while let Some(&id) = self.pending.last() {
            if self.known(id).is_some() {
                self.pending.pop();
            } else if let Some(value) = self.step(graph, world, id) {
                self.work += 1 + u64::from(value.width / 128) + graph.nodes[id].args.len() as u64 / 2;
                (self.values[id.index()], self.rounds[id.index()]) = (value, self.round + 1);
                self.pending.pop();
            }
        }
        &self.values[root.index()]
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
            (needed.iter().map(|arg| &self.values[arg.index()]).collect(), node.bits);
        let open = |value: Int, is_undefined: bool| {
            let undefined = if is_undefined { low_ones(width) } else { Int::ZERO };
            Bits { value: wrap_unsigned(&value, width), undefined, width }
        };
        let has_undefined = || args.iter().any(|arg| !arg.undefined.is_zero());
        Some(match &node.op {
            Op::Const(value) => Bits::defined(value.clone(), width),
            Op::Input(input) => {
                open(world.input(input, width), matches!(input, Input::Choice(_) | Input::UnsettledChoice(_)))
            }
            Op::Read(space) => open(world.byte(*space, &args[0].value).into(), has_undefined()),
            Op::Apply(name) => open(world.guess(name, &args, width), has_undefined()),
            Op::Ite if args.len() == 1 => args[0].clone(),
            op => apply(op, width, &args),
        })
    }
}
