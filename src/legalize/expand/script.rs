//! Scripts: what an expansion has done on earlier runs, so that it need not be interpreted again.
//!
//! For one decision, all that the interpreter does follows from the answers that it gets to its requests. So its runs
//! form a tree. Each [`Node`] holds an answer and the request that came after it. Registers, other operands and memory
//! operands are the function's own, and a script knows them only by the order in which they were first met. That
//! order also says which of them are equal, which is all that the interpreter can tell of them besides their types.

use std::cell::{OnceCell, RefCell, RefMut};
use std::mem::{Discriminant, discriminant};
use std::sync::Arc;

use crate::legalize::Op;
use crate::mir::{Flags, Function, Int, MemOperand, Opcode, Operand, Text, Type, VReg};
use crate::rules::syntax::{Destination, Primitive};
use crate::rules::{RuleId, Stop, Value};

/// How many different answers to one request are kept.
pub(super) const MAX_ALTERNATIVES: usize = 40;

/// Where a node is, or may come to be.
pub(super) type Link = OnceCell<Box<Node>>;

/// The runs of one decision's expansion.
#[derive(Default)]
pub(in crate::legalize) struct Script {
    /// The nodes for the operands of the instruction being rewritten, for each form that it has had.
    starts: Vec<(Form, Link)>,
}

/// What the interpreter reads of an operation besides its operands, and the call that it runs.
struct Form {
    lowering: Option<RuleId>,
    opcode: Opcode,
    flags: Flags,
    results: Box<[Type]>,
}

impl Script {
    /// `None` if there is no room for another form.
    #[inline]
    pub(super) fn start(&mut self, op: &Op, lowering: Option<RuleId>) -> Option<&Link> {
        let is_it = |form: &Form| {
            (form.lowering, form.opcode, form.flags) == (lowering, op.opcode, op.flags)
                && form.results.iter().eq(&op.results)
        };
        let position = self.starts.iter().position(|(form, _)| is_it(form)).unwrap_or(self.starts.len());
        if position == self.starts.len() && position < MAX_ALTERNATIVES {
            let form = Form { lowering, opcode: op.opcode, flags: op.flags, results: op.results.as_slice().into() };
            self.starts.push((form, Link::new()));
        }
        self.starts.get(position).map(|(_, link)| link)
    }
}

/// Node by node, since a tree can be too deep for recursion.
impl Drop for Script {
    fn drop(&mut self) {
        let mut nodes = Vec::from_iter(self.starts.iter_mut().filter_map(|(_, link)| link.take()));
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
    Primitive(Primitive, Arguments),
    /// The results.
    Finish(Box<[usize]>),
    /// [`Stop::Keep`] or [`Stop::Decline`].
    Stop(Stop),
}

/// A value, with the function's own parts by the order in which they were met.
pub(super) enum Shape {
    Plain(Value),
    Reg(usize, Type),
    Operand(usize, Discriminant<Operand>),
    Memory(usize),
    List(Box<[Shape]>),
}

/// The arguments of a call, of which only the function's own need to be filled in.
pub(super) struct Arguments {
    values: RefCell<Box<[Value]>>,
    own: Box<[(usize, Shape)]>,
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
    /// Memory for [`Met::fill`].
    pub(super) spare_op: Option<Box<Op>>,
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
        (Value::Float(a), Value::Float(b)) => a.to_bits() == b.to_bits(),
        (Value::Physical(a, a_marks), Value::Physical(b, b_marks)) => (a, a_marks) == (b, b_marks),
        _ => discriminant(a) == discriminant(b) && a == b,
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
            Value::Operand(operand) if !is_literal(operand) => {
                Shape::Operand(position(&mut self.operands, *operand), discriminant(operand))
            }
            Value::Memory(memory) => Shape::Memory(position(&mut self.memory, **memory)),
            Value::List(entries) => Shape::List(self.shapes(function, entries)),

            plain => Shape::Plain(plain.clone()),
        };
        values.iter().map(shape).collect()
    }

    /// Whether [`Met::shapes`] would give these.
    pub(super) fn fit(&mut self, function: &Function, values: &[Value], shapes: &[Shape]) -> bool {
        values.len() == shapes.len()
            && values.iter().zip(shapes).all(|(value, shape)| self.fits(function, value, shape))
    }

    #[inline(always)]
    pub(super) fn fits(&mut self, function: &Function, value: &Value, shape: &Shape) -> bool {
        match (value, shape) {
            (Value::Reg(reg), Shape::Reg(at, ty)) => self.reg(*reg) == *at && function.ty(*reg) == *ty,
            (Value::Bool(truth), Shape::Plain(Value::Bool(expected))) => truth == expected,
            (Value::Int(number), Shape::Plain(Value::Int(expected))) => number == expected,
            _ => self.fits_otherwise(function, value, shape),
        }
    }

    fn fits_otherwise(&mut self, function: &Function, value: &Value, shape: &Shape) -> bool {
        match (value, shape) {
            (_, Shape::Plain(plain)) => are_identical(value, plain),
            (Value::Operand(operand), Shape::Operand(at, kind)) => {
                discriminant(operand) == *kind && position(&mut self.operands, *operand) == *at
            }
            (Value::Memory(memory), Shape::Memory(at)) => position(&mut self.memory, **memory) == *at,
            (Value::List(entries), Shape::List(shapes)) => self.fit(function, entries, shapes),
            _ => false,
        }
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
            Shape::Operand(at, _) => Value::Operand(self.operands[*at]),
            Shape::Memory(at) => Value::Memory(Arc::new(self.memory[*at])),
            Shape::List(shapes) => Value::List(shapes.iter().map(|shape| self.value(shape)).collect()),
        }
    }

    pub(super) fn arguments(&mut self, function: &Function, values: &[Value]) -> Arguments {
        let shapes = self.shapes(function, values).into_iter().enumerate();
        let own = shapes.filter(|(_, shape)| !matches!(shape, Shape::Plain(_))).collect();
        Arguments { values: RefCell::new(values.into()), own }
    }

    /// The arguments as they are in this run.
    #[inline]
    pub(super) fn fill_arguments<'a>(&self, arguments: &'a Arguments) -> RefMut<'a, Box<[Value]>> {
        let mut values = arguments.values.borrow_mut();
        for (position, shape) in &arguments.own {
            match (&mut values[*position], shape) {
                (Value::Reg(reg), Shape::Reg(at, _)) => *reg = self.regs[*at],
                (value, _) => *value = self.value(shape),
            }
        }
        values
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

        Template {
            is_open_to_doubt: !op.memory.is_empty() || op.operands.iter().any(|it| matches!(it, Operand::Mask(_))),
            operands: op.operands.iter().map(argument).collect(),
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
        op.results.clear();
        bare.results.iter().for_each(|&ty| op.results.push(ty));
        op.operands.clear();
        for argument in operands {
            match *argument {
                Argument::Reg(at) => op.operands.push(Operand::Reg(self.regs[at])),
                Argument::Literal(operand) => op.operands.push(operand),
                Argument::Met(at) => op.operands.push(self.operands[at]),
                Argument::Spelled(operand, ref spelling) => {
                    op.operands.push(operand);
                    op.operands
                        .last_mut()
                        .and_then(text_in)
                        .into_iter()
                        .for_each(|it| *it = function.add_text(spelling));
                }
                Argument::Wide(ref value) => {
                    op.operands.push(function.add_constant(value, bare.results[0].element_bits()))
                }
            }
        }
        op.memory.clear();
        memory.iter().for_each(|&at| op.memory.push(self.memory[at]));
    }
}
