//! Scripts: what an expansion has done on earlier runs, so that it need not be interpreted again.
//!
//! For one decision, all that the interpreter does follows from the answers that it gets to its requests. So its runs
//! form a tree. Each [`Node`] holds an answer and the request that came after it. Registers, other operands and memory
//! operands are the function's own, and a script knows them only by the order in which they were first met. That
//! order also says which of them are equal, which is all that the interpreter can tell of them besides their types.

use std::sync::{Arc, OnceLock};

use smallvec::SmallVec;

use crate::legalize::Op;
use crate::mir::{Function, Int, MemOperand, Operand, Text, Type, VReg};
use crate::rules::syntax::{Destination, Primitive};
use crate::rules::{Stop, Value};

/// Where a node is, or may come to be.
pub(super) type Link = OnceLock<Box<Node>>;

/// The runs of one decision's expansion.
#[derive(Default)]
pub(in crate::legalize) struct Script {
    /// The nodes for the operands of the instruction being rewritten.
    pub(super) start: Link,
}

/// Node by node, since a tree can be too deep for recursion.
impl Drop for Script {
    fn drop(&mut self) {
        let mut nodes = Vec::from_iter(self.start.take());
        while let Some(mut node) = nodes.pop() {
            nodes.extend([node.then.take(), node.otherwise.take()].into_iter().flatten());
        }
    }
}

pub(super) struct Node {
    pub answer: Box<[Shape]>,
    pub next: Next,
    /// The nodes for the answers to `next`.
    pub then: Link,
    /// The node for another answer.
    pub otherwise: Link,
}

pub(super) enum Next {
    Instruction(Box<Template>),
    /// A number as a register of this type.
    Constant(Value, Type),
    Primitive(Primitive, Box<[Shape]>),
    /// The results.
    Finish(Box<[usize]>),
    /// [`Stop::Keep`] or [`Stop::Decline`].
    Stop(Stop),
}

/// A value, with the function's own parts by the order in which they were met.
pub(super) enum Shape {
    Plain(Value),
    Reg(usize, Type),
    Operand(usize),
    Memory(usize),
    List(Box<[Shape]>),
}

/// An operation, likewise.
pub(super) struct Template {
    /// It has no name, operands or memory operands.
    bare: Op,
    name: Box<str>,
    operands: Box<[Argument]>,
    memory: Box<[usize]>,
    /// Empty unless a result has a constraint.
    pub destinations: Box<[Destination]>,
    /// Whether its being well formed depends on the function's own operands.
    pub is_open_to_doubt: bool,
}

enum Argument {
    Reg(usize),
    Literal(Operand),
    Met(usize),
    /// An operand with this text in it.
    Spelled(Operand, Box<str>),
    Wide(Int),
}

/// The function's own values that a run has met so far, each once.
#[derive(Default)]
pub(in crate::legalize) struct Met {
    pub regs: Vec<VReg>,
    operands: Vec<Operand>,
    memory: Vec<MemOperand>,
}

/// The position of an entry, which is added if it is new.
#[inline]
fn position<T: PartialEq + Copy>(list: &mut Vec<T>, entry: T) -> usize {
    list.iter().rposition(|&known| known == entry).unwrap_or_else(|| {
        list.push(entry);
        list.len() - 1
    })
}

/// Whether it means the same in every function.
fn is_literal(operand: &Operand) -> bool {
    matches!(operand, Operand::Imm(_) | Operand::Constant(_) | Operand::Predicate(_))
}

fn text_in(operand: &mut Operand) -> Option<&mut Text> {
    match operand {
        Operand::Intrinsic(text) | Operand::Other(text) | Operand::Physical { name: text, .. } => Some(text),
        _ => None,
    }
}

/// Stricter than `==`, which calls some values equal that an expansion can tell apart.
#[inline]
fn are_identical(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Bool(a), Value::Bool(b)) => a == b,
        (Value::Float(a), Value::Float(b)) => a.to_bits() == b.to_bits(),
        (Value::Physical(a, a_marks), Value::Physical(b, b_marks)) => (a, a_marks) == (b, b_marks),
        _ => std::mem::discriminant(a) == std::mem::discriminant(b) && a == b,
    }
}

impl Met {
    pub(super) fn clear(&mut self) {
        self.regs.clear();
        self.operands.clear();
        self.memory.clear();
    }

    pub(super) fn reg(&mut self, reg: VReg) -> usize {
        position(&mut self.regs, reg)
    }

    pub(super) fn shapes(&mut self, function: &Function, values: &[Value]) -> Box<[Shape]> {
        let shape = |value: &Value| match value {
            Value::Reg(reg) => Shape::Reg(self.reg(*reg), function.ty(*reg)),
            Value::Operand(operand) if !is_literal(operand) => Shape::Operand(position(&mut self.operands, *operand)),
            Value::Memory(memory) => Shape::Memory(position(&mut self.memory, **memory)),
            Value::List(entries) => Shape::List(self.shapes(function, entries)),
            // A copy of its own, since threads would contend for the count of references to the table's.
            Value::Text(text) => Shape::Plain(Value::Text(Arc::from(&**text))),
            plain => Shape::Plain(plain.clone()),
        };
        values.iter().map(shape).collect()
    }

    /// Whether [`Met::shapes`] would give these.
    #[inline]
    pub(super) fn fit(&mut self, function: &Function, values: &[Value], shapes: &[Shape]) -> bool {
        let fits = |(value, shape): (&Value, &Shape)| match (value, shape) {
            (Value::Reg(reg), Shape::Reg(at, ty)) => self.reg(*reg) == *at && function.ty(*reg) == *ty,
            (_, Shape::Plain(plain)) => are_identical(value, plain),
            (Value::Operand(operand), Shape::Operand(at)) => {
                !is_literal(operand) && position(&mut self.operands, *operand) == *at
            }
            (Value::Memory(memory), Shape::Memory(at)) => position(&mut self.memory, **memory) == *at,
            (Value::List(entries), Shape::List(shapes)) => self.fit(function, entries, shapes),
            _ => false,
        };
        values.len() == shapes.len() && values.iter().zip(shapes).all(fits)
    }

    /// The same for the results of an instruction, whose number and types are known.
    #[inline]
    pub(super) fn results_fit(&mut self, results: &[VReg], shapes: &[Shape]) -> bool {
        results.iter().zip(shapes).all(|(&reg, shape)| matches!(*shape, Shape::Reg(at, _) if self.reg(reg) == at))
    }

    #[inline]
    pub(super) fn value(&self, shape: &Shape) -> Value {
        match shape {
            Shape::Plain(value) => value.clone(),
            Shape::Reg(at, _) => Value::Reg(self.regs[*at]),
            Shape::Operand(at) => Value::Operand(self.operands[*at]),
            Shape::Memory(at) => Value::Memory(Arc::new(self.memory[*at])),
            Shape::List(shapes) => Value::List(shapes.iter().map(|shape| self.value(shape)).collect()),
        }
    }

    pub(super) fn template(&mut self, function: &Function, op: &Op, destinations: &[Destination]) -> Template {
        let argument = |&(mut operand): &Operand| match operand {
            Operand::Reg(reg) => Argument::Reg(self.reg(reg)),
            _ if is_literal(&operand) => Argument::Literal(operand),
            _ if self.operands.contains(&operand) => Argument::Met(position(&mut self.operands, operand)),
            _ => match text_in(&mut operand).copied() {
                Some(text) => Argument::Spelled(operand, function.text(text).into()),
                None => Argument::Wide(function.constant(operand).expect("an expansion can make no other operand")),
            },
        };
        let operands: Box<[Argument]> = op.operands.iter().map(argument).collect();
        Template {
            is_open_to_doubt: !op.memory.is_empty() || operands.iter().any(|it| matches!(it, Argument::Met(_))),
            operands,
            memory: op.memory.iter().map(|&memory| position(&mut self.memory, memory)).collect(),
            bare: Op::new::<VReg>(op.opcode, &op.results, []).with_flags(op.flags),
            name: function.text(op.name).into(),
            destinations: destinations.into(),
        }
    }

    /// Makes `op` the operation that a template stands for in this run.
    #[inline]
    pub(super) fn fill(&self, function: &mut Function, template: &Template, op: &mut Op) {
        let Template { bare, name, operands, memory, .. } = template;
        (op.opcode, op.flags, op.name) = (bare.opcode, bare.flags, function.add_text(name));
        refill(&mut op.results, bare.results.iter().copied());
        let operand = |argument: &Argument| match argument {
            Argument::Reg(at) => Operand::Reg(self.regs[*at]),
            Argument::Literal(operand) => *operand,
            Argument::Met(at) => self.operands[*at],
            &Argument::Spelled(mut operand, ref spelling) => {
                text_in(&mut operand).into_iter().for_each(|text| *text = function.add_text(spelling));
                operand
            }
            Argument::Wide(value) => function.add_constant(value, bare.results[0].element_bits()),
        };
        refill(&mut op.operands, operands.iter().map(operand));
        op.memory.clear();
        memory.iter().for_each(|&at| op.memory.push(self.memory[at]));
    }
}

#[inline]
fn refill<A: smallvec::Array>(list: &mut SmallVec<A>, entries: impl Iterator<Item = A::Item>) {
    list.clear();
    entries.for_each(|entry| list.push(entry));
}
