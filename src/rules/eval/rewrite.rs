//! Rewrites instructions by one decision's expansion.
//!
//! In a small file most expansions run only once, so the first run walks the code. The second one specializes it for
//! its query and the types of its operands, and from then on only that plan runs.

use std::borrow::Cow;

use super::super::machine::Machine;
use super::super::program::RuleId;
use super::super::query::Query;
use super::super::stop::Stop;
use super::super::value::{Deferred, Shape, Value};
use super::evaluator::{Evaluator, Flow, Values};
use super::host::{Evaluated, Host, Operands, Subject};
use super::operators;
use super::plan::{Exit, Operation, Output, Plan, Step, is_known, shape_of};
use super::template::{Hint, Request};
use crate::mir::{Opcode, Slot, Type};

/// How many calls and statements specializing may take. A larger expansion gains little by it.
const PLANNING_FUEL: u32 = 1 << 13;

/// What a rewrite runs.
#[derive(Clone, Copy)]
pub enum Call<'c> {
    Deferred(&'c Deferred),
    Rule(RuleId),
}

impl Call<'_> {
    fn run(self, evaluator: &mut Evaluator) -> Flow {
        match self {
            Call::Deferred(deferred) => evaluator.deferred(deferred),
            Call::Rule(rule) => evaluator.rule(rule),
        }
    }
}

/// The runs of one call for one query.
#[derive(Default)]
pub struct Rewriter {
    runs: u8,
    specialized: Option<Specialized>,
    /// The operands of the instruction, and after them a plan's other slots.
    slots: Vec<Value>,
    operand_count: usize,
}

/// A plan, and the instructions that it is for.
struct Specialized {
    opcode: Opcode,
    results: Box<[Type]>,
    operands: Box<[Value]>,
    plan: Plan,
}

impl Rewriter {
    /// Takes the operands of the next instruction.
    #[inline]
    pub fn set_operands(&mut self, operands: impl ExactSizeIterator<Item = Value>) {
        self.operand_count = operands.len();
        self.slots.resize(self.slots.len().max(operands.len()), Value::Nothing);
        self.slots.iter_mut().zip(operands).for_each(|(slot, operand)| *slot = operand);
    }

    /// Gives the values for the results of that instruction, which has this opcode and these result types.
    pub fn rewrite(
        &mut self,
        machine: &Machine,
        query: &Query,
        call: Call,
        (opcode, results): (Opcode, &[Type]),
        host: &mut dyn Host,
    ) -> Evaluated {
        let subject = Subject { opcode, results, operands: &self.slots[..self.operand_count] };
        self.runs = self.runs.saturating_add(1);
        if self.runs == 2 {
            self.specialized = specialize(machine, query, call, subject, host);
        }
        let specialized = self.specialized.as_mut().filter(|specialized| specialized.serves(subject, host));
        match specialized {
            Some(Specialized { plan, .. }) => {
                let mut evaluator = Evaluator { host: Some(host), ..Evaluator::new(machine, query) };
                self.slots.resize(plan.slot_count as usize, Value::Nothing);
                follow(&mut evaluator, plan, &mut self.slots).map_err(|stop| evaluator.stop(stop.into()))
            }
            None => {
                let mut evaluator = Evaluator { host: Some(host), subject, ..Evaluator::new(machine, query) };
                call.run(&mut evaluator).map_err(|halt| evaluator.stop(halt))
            }
        }
    }
}

fn specialize(
    machine: &Machine,
    query: &Query,
    call: Call,
    subject: Subject,
    host: &mut dyn Host,
) -> Option<Specialized> {
    let mut plan = Plan::new();
    let generalize = |(position, operand): (usize, &Value)| {
        let shape = if let Value::Reg(reg) = operand { Shape::Register(host.type_of(*reg)) } else { Shape::Plain };
        let unknown = Value::Unknown(plan.unknown(shape));
        let is_immediate = subject.opcode.signature().operand(position) == Slot::Imm;
        let is_in_query = matches!(operand, Value::Predicate(_)) || is_immediate && *operand == query.immediate.into();
        if is_in_query { operand.clone() } else { unknown }
    };
    let operands: Box<[Value]> = subject.operands.iter().enumerate().map(generalize).collect();
    let mut evaluator = Evaluator {
        host: Some(host),
        subject: Subject { operands: &operands, ..subject },
        plan: Some(plan),
        fuel: PLANNING_FUEL,
        ..Evaluator::new(machine, query)
    };
    match call.run(&mut evaluator) {
        Ok(value) => evaluator.plan.as_mut()?.end(Exit::Finish(value)),
        Err(halt) => evaluator.end_path(halt).ok()?,
    }
    let mut plan = evaluator.plan?;
    plan.drop_dead_moves();
    Some(Specialized { opcode: subject.opcode, results: subject.results.into(), operands, plan })
}

impl Specialized {
    #[inline]
    fn serves(&self, subject: Subject, host: &dyn Host) -> bool {
        let fits = |(planned, operand): (&Value, &Value)| match (planned, operand) {
            (_, Value::Reg(reg)) => planned.planned_type() == Some(host.type_of(*reg)),
            (Value::Unknown(unknown), _) => unknown.shape == Shape::Plain,
            _ => planned == operand,
        };
        (self.opcode, self.operands.len()) == (subject.opcode, subject.operands.len())
            && self.results.iter().eq(subject.results)
            && self.operands.iter().zip(subject.operands).all(fits)
    }
}

/// The value with what is in the slots in the place of each unknown.
#[inline]
fn filled(value: &Value, slots: &[Value]) -> Value {
    match value {
        Value::Unknown(unknown) => slots[unknown.slot as usize].quick_clone(),
        Value::List(entries) => Value::List(entries.iter().map(|entry| filled(entry, slots)).collect()),
        known => known.quick_clone(),
    }
}

/// The same, without a copy where that is possible.
#[inline(always)]
fn seen<'v>(value: &'v Value, slots: &'v [Value]) -> Cow<'v, Value> {
    match value {
        Value::Unknown(unknown) => Cow::Borrowed(&slots[unknown.slot as usize]),
        known if is_known(known) => Cow::Borrowed(known),
        list => Cow::Owned(filled(list, slots)),
    }
}

fn follow(evaluator: &mut Evaluator, plan: &mut Plan, slots: &mut [Value]) -> Evaluated {
    let mut block = &mut plan.blocks[0];
    loop {
        block.steps.iter_mut().try_for_each(|step| take(evaluator, step, slots))?;
        let next = match &block.exit {
            Exit::Jump(next) => *next,
            Exit::Branch(condition, [then, otherwise], place) => {
                evaluator.place = *place;
                if slots[*condition as usize].is_true()? { *then } else { *otherwise }
            }
            Exit::Stop(stop) => return Err(stop.clone()),
            Exit::Finish(value) => return Ok(filled(value, slots)),
        };
        block = &mut plan.blocks[next];
    }
}

#[inline]
fn take(evaluator: &mut Evaluator, step: &mut Step, slots: &mut [Value]) -> Result<(), Stop> {
    match step {
        Step::Enter(expansion) => evaluator.host()?.enter(*expansion),
        Step::Move(slot, value) => slots[*slot as usize] = filled(value, slots),
        Step::Perform { operation, arguments, output, place } => {
            evaluator.place = *place;
            let value = match &arguments[..] {
                [Value::Unknown(only)] => {
                    evaluator.perform(*operation, std::slice::from_ref(&slots[only.slot as usize]))
                }
                [left, right] if let Operation::Operator(operator) = *operation => {
                    operators::apply(operator, &seen(left, slots), &seen(right, slots))
                }
                [first, second] => evaluator.perform(*operation, &[filled(first, slots), filled(second, slots)]),
                all => evaluator.perform(*operation, &all.iter().map(|it| filled(it, slots)).collect::<Values>()),
            };
            match *output {
                Output::Whole(slot) => slots[slot as usize] = value?,
                Output::Entries(first, count) => {
                    slots[first as usize..][..count as usize].clone_from_slice(value?.entries())
                }
            }
        }
        Step::Emit { request, template, output, place } => {
            evaluator.place = *place;
            let results = match template {
                Some(template) => {
                    let operands = Operands { plain: &request.operands, memory: &request.memory, slots };
                    let results = evaluator.host()?.emit(template, operands)?;
                    template.is_checked = template.is_checked || is_always_well_formed(request);
                    results
                }
                None => {
                    let request = filled_request(request, slots);
                    let template = request.template(evaluator.machine, evaluator.query, evaluator.type_of())?;
                    evaluator
                        .host()?
                        .emit(&template, Operands { plain: &request.operands, memory: &request.memory, slots })?
                }
            };
            match *output {
                Output::Whole(slot) => slots[slot as usize] = Value::of_results(results),
                Output::Entries(first, count) => {
                    slots[first as usize..][..count as usize]
                        .iter_mut()
                        .zip(&results)
                        .for_each(|(slot, &reg)| *slot = reg.into());
                }
            }
        }
    }
    Ok(())
}

/// Whether one run that makes a well-formed instruction shows that all do.
fn is_always_well_formed(request: &Request) -> bool {
    let is_open = |operand: &Value| matches!(operand, Value::Unknown(_)) && shape_of(operand) == Shape::Plain;
    request.memory.is_empty() && !request.operands.iter().any(is_open)
}

fn filled_request(planned: &Request, slots: &[Value]) -> Request {
    let mut request = Request {
        opcode: filled(&planned.opcode, slots),
        hints: planned.hints.iter().map(|hint| Hint { stated: filled(&hint.stated, slots), ..*hint }).collect(),
        operands: Default::default(),
        memory: planned.memory.clone(),
        ..*planned
    };
    planned.operands.iter().for_each(|operand| request.add_operand(filled(operand, slots)));
    request
}
