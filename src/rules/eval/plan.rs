//! Plans: what is left of an expansion once all that follows from its query is folded away.
//!
//! Calls are written out and loops unrolled. A plan is a graph of blocks without cycles, whose steps compute slots.
//! Where two paths meet, each value that they disagree on gets a slot of its own, which both paths fill.

use super::super::program::{DefinitionId, Function, HookId, Operator, Place, Primitive};
use super::super::stop::Stop;
use super::super::value::{Shape, Unknown, Value};
use super::host::Template;
use super::template::Request;

/// Something that makes one value of others.
#[derive(Clone, Copy)]
pub enum Operation {
    Not,
    Operator(Operator),
    Function(Function),
    Primitive(Primitive),
    Hook(HookId),
    /// `const(type, value)` for a number, and else the value itself.
    ConstIfNumber,
    /// Refuses the instruction, for the reason given.
    Refuse,
}

/// The slots that a step fills.
#[derive(Clone, Copy)]
pub enum Output {
    Whole(u32),
    /// The first slot, and how many entries of a list go there and into those after it.
    Entries(u32, u32),
}

pub enum Step {
    Perform {
        operation: Operation,
        arguments: Box<[Value]>,
        output: Output,
        place: Place,
    },
    /// Without a template, the types depend on the run.
    Emit {
        request: Box<Request>,
        template: Option<Template>,
        output: Output,
        place: Place,
    },
    Move(u32, Value),
    Enter(DefinitionId),
}

pub enum Exit {
    Jump(usize),
    /// Goes to the first block if the slot is true, and else to the second.
    Branch(u32, [usize; 2], Place),
    Stop(Stop),
    Finish(Value),
}

pub struct Block {
    pub steps: Vec<Step>,
    pub exit: Exit,
}

/// A plan, which is also the state of its making. Each block comes before those that it leads to.
pub struct Plan {
    pub blocks: Vec<Block>,
    pub slot_count: u32,
    /// The block that takes the next step.
    pub current: usize,
}

impl Plan {
    pub fn new() -> Plan {
        let mut plan = Plan { blocks: Vec::new(), slot_count: 0, current: 0 };
        plan.add_block();
        plan
    }

    pub fn unknown(&mut self, shape: Shape) -> Unknown {
        self.slot_count += 1;
        Unknown { slot: self.slot_count - 1, shape }
    }

    pub fn add(&mut self, step: Step) {
        self.blocks[self.current].steps.push(step);
    }

    /// Ends the current block.
    pub fn end(&mut self, exit: Exit) {
        self.blocks[self.current].exit = exit;
    }

    fn add_block(&mut self) -> usize {
        self.blocks.push(Block { steps: Vec::new(), exit: Exit::Finish(Value::Nothing) });
        self.blocks.len() - 1
    }

    /// Ends the current block, and gives the new ones for true and for false.
    pub fn branch(&mut self, condition: Unknown, place: Place) -> [usize; 2] {
        let arms = [self.add_block(), self.add_block()];
        self.end(Exit::Branch(condition.slot, arms, place));
        arms
    }

    /// Goes on where these blocks, of which there is at least one, meet.
    pub fn join(&mut self, blocks: &[usize]) {
        self.current = if let [only] = *blocks { only } else { self.add_block() };
        for &block in blocks.iter().filter(|&&block| block != self.current) {
            self.blocks[block].exit = Exit::Jump(self.current);
        }
    }

    /// The value where blocks meet, each of which has its own.
    pub fn merge(&mut self, blocks: &[usize], values: &[&Value]) -> Value {
        let first = values[0];
        if values[1..].iter().all(|other| are_identical(first, other)) {
            return first.clone();
        }
        if let Value::List(entries) = first
            && values.iter().all(|other| matches!(other, Value::List(others) if others.len() == entries.len()))
        {
            let column = |at: usize| values.iter().map(|list| &list.entries()[at]).collect::<Vec<_>>();
            return Value::List((0..entries.len()).map(|at| self.merge(blocks, &column(at))).collect());
        }
        let is_uniform = values.iter().all(|other| shape_of(other) == shape_of(first));
        let merged = self.unknown(if is_uniform { shape_of(first) } else { Shape::Open });
        for (&block, &value) in blocks.iter().zip(values) {
            self.blocks[block].steps.push(Step::Move(merged.slot, value.clone()));
        }
        Value::Unknown(merged)
    }

    /// Most merged values are variables that nothing reads any more.
    pub fn drop_dead_moves(&mut self) {
        let mut is_read = vec![false; self.slot_count as usize];
        for Block { steps, exit } in self.blocks.iter_mut().rev() {
            match exit {
                Exit::Branch(slot, ..) => is_read[*slot as usize] = true,
                Exit::Finish(value) => note_reads(value, &mut is_read),
                Exit::Jump(_) | Exit::Stop(_) => {}
            }
            steps.reverse();
            steps.retain(|step| {
                let is_kept = !matches!(step, Step::Move(slot, _) if !is_read[*slot as usize]);
                step.inputs().filter(|_| is_kept).for_each(|value| note_reads(value, &mut is_read));
                is_kept
            });
            steps.reverse();
        }
    }
}

impl Step {
    fn inputs(&self) -> impl Iterator<Item = &Value> {
        let (values, request) = match self {
            Step::Perform { arguments, .. } => (&arguments[..], None),
            Step::Emit { request, .. } => (&request.operands[..], Some(request)),
            Step::Move(_, value) => (std::slice::from_ref(value), None),
            Step::Enter(_) => (&[][..], None),
        };
        let others = request
            .into_iter()
            .flat_map(|it| it.hints.iter().map(|hint| &hint.stated).chain([&it.opcode]).chain(&it.memory));
        values.iter().chain(others)
    }
}

fn note_reads(value: &Value, is_read: &mut [bool]) {
    match value {
        Value::Unknown(unknown) => is_read[unknown.slot as usize] = true,
        Value::List(entries) => entries.iter().for_each(|entry| note_reads(entry, is_read)),
        _ => {}
    }
}

pub fn shape_of(value: &Value) -> Shape {
    match value {
        Value::Unknown(unknown) => unknown.shape,
        Value::List(_) | Value::Reg(_) => Shape::Open,
        _ => Shape::Plain,
    }
}

#[inline]
pub fn is_known(value: &Value) -> bool {
    match value {
        Value::Unknown(_) => false,
        Value::List(entries) => entries.iter().all(is_known),
        _ => true,
    }
}

/// Stricter than `==`, which calls some values equal that an expansion can tell apart.
fn are_identical(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Float(a), Value::Float(b)) => a.to_bits() == b.to_bits(),
        (Value::Physical(a, a_marks), Value::Physical(b, b_marks)) => (a, a_marks) == (b, b_marks),
        (Value::List(a), Value::List(b)) => {
            a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| are_identical(a, b))
        }
        _ => std::mem::discriminant(a) == std::mem::discriminant(b) && a == b,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mir::Type;

    #[test]
    fn only_what_differs_and_is_read_gets_a_move() {
        let mut plan = Plan::new();
        let [condition, x, y] =
            [Shape::Plain, Shape::Register(Type::S32), Shape::Register(Type::S32)].map(|it| plan.unknown(it));
        let arms = plan.branch(condition, Place::default());
        let pair = |reg| Value::List([Value::Unknown(reg), 7u32.into()].into());
        let merged = plan.merge(&arms, &[&pair(x), &pair(y)]);
        plan.merge(&arms, &[&true.into(), &false.into()]);
        assert_eq!((merged.entries()[0].planned_type(), &merged.entries()[1]), (Some(Type::S32), &7u32.into()));

        plan.join(&arms);
        plan.end(Exit::Finish(merged));
        plan.drop_dead_moves();
        assert_eq!(plan.blocks.iter().map(|block| block.steps.len()).collect::<Vec<_>>(), [0, 1, 1, 0]);
    }
}
