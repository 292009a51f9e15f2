//! The state of one evaluation, and the doing or planning of single operations.

use smallvec::SmallVec;

use super::super::compile::MAX_CALL_DEPTH;
use super::super::machine::Machine;
use super::super::program::{ArchivedProgram, Function, Operator, Place, Primitive, RuleId, TableError};
use super::super::query::{Decision, Query};
use super::super::stop::Stop;
use super::super::value::{Action, Shape, Value};
use super::host::{Evaluated, Host, Operands, Subject};
use super::plan::{Exit, Operation, Output, Plan, Step, is_known, shape_of};
use super::template::Request;
use super::{functions, operators};
use crate::mir::{Opcode, Type, VReg};

/// How many calls and statements one decision or rewrite may take. Loops are bounded, but they nest.
const FUEL: u32 = 1 << 22;

/// Why a path through the code gives no value.
pub enum Halt {
    Stop(Stop),
    /// Each of its ways has returned or stopped, and is accounted for.
    Ended,
    /// What it does cannot be told before it runs.
    Unplannable,
}

impl From<Stop> for Halt {
    fn from(stop: Stop) -> Halt {
        Halt::Stop(stop)
    }
}

pub type Flow<T = Value> = Result<T, Halt>;
pub type Values = SmallVec<[Value; 8]>;

pub struct Evaluator<'e> {
    pub machine: &'e Machine,
    pub program: &'e ArchivedProgram,
    pub query: &'e Query,
    /// `None` while a rule's condition is evaluated.
    pub host: Option<&'e mut dyn Host>,
    pub subject: Subject<'e>,
    /// If there is one, what depends on the function is added to it instead of being done.
    pub plan: Option<Plan>,
    /// The rule, definition or statement that takes the blame for a mistake.
    pub place: Place,
    pub depth: u32,
    pub fuel: u32,
}

impl<'e> Evaluator<'e> {
    pub fn new(machine: &'e Machine, query: &'e Query) -> Evaluator<'e> {
        let subject = Subject { opcode: query.opcode, results: &[], operands: &[] };
        let (program, place) = (machine.table.program(), Place::default());
        Evaluator { machine, program, query, host: None, subject, plan: None, place, depth: 0, fuel: FUEL }
    }

    /// The first rule that matches, after `skipped` rules.
    pub fn decide(&mut self, skipped: usize) -> Decision {
        let rules = self.machine.table.rules(self.query.rules);
        let decision = |(position, &rule): (usize, &RuleId)| {
            self.try_rule(rule).map(|action| Decision { action, rule: Some(rule), tried: position + 1 })
        };
        let no_rule = Decision { action: Action::NoRule, rule: None, tried: rules.len() };
        rules.iter().enumerate().skip(skipped).find_map(decision).unwrap_or(no_rule)
    }

    pub fn try_rule(&mut self, rule: RuleId) -> Option<Action> {
        let stop = match self.rule(rule) {
            Ok(Value::Bool(false)) => return None,
            Ok(Value::Action(action)) => return Some(std::sync::Arc::unwrap_or_clone(action)),
            Ok(other) => other.expected("an action"),
            Err(Halt::Stop(Stop::Refuse(reason))) => return Some(Action::Unsupported(Some(reason.into()))),
            Err(halt) => self.stop(halt),
        };
        Some(Action::Mistake(self.error(stop).into()))
    }

    /// What a halt means where nothing is being planned. A mistake gets its place, unless it has one.
    pub fn stop(&self, halt: Halt) -> Stop {
        match halt {
            Halt::Stop(Stop::Mistake(error)) if error.location.file.is_empty() => {
                Stop::Mistake(Box::new(self.machine.table.error(self.place, error.message)))
            }
            Halt::Stop(stop) => stop,
            Halt::Ended | Halt::Unplannable => unreachable!("an expansion catches its own ways out"),
        }
    }

    /// What a stop means where a value is needed.
    pub fn error(&self, stop: Stop) -> TableError {
        match self.stop(stop.into()) {
            Stop::Mistake(error) => *error,
            Stop::Refuse(reason) => self.machine.table.error(self.place, reason),
            _ => self.machine.table.error(self.place, "only an expansion may keep or decline"),
        }
    }

    /// Accounts for the end of one of several paths.
    pub fn end_path(&mut self, halt: Halt) -> Flow<()> {
        match halt {
            Halt::Stop(_) => {
                let stop = self.stop(halt);
                self.plan.iter_mut().for_each(|plan| plan.end(Exit::Stop(stop.clone())));
                Ok(())
            }
            Halt::Ended => Ok(()),
            Halt::Unplannable => Err(halt),
        }
    }

    #[inline]
    pub fn burn_fuel(&mut self) -> Flow<()> {
        self.fuel = self.fuel.checked_sub(1).ok_or_else(|| match (&self.plan, &self.host) {
            (Some(_), _) => Halt::Unplannable,
            (None, Some(_)) => Stop::refuse("its expansion is too large").into(),
            (None, None) => Stop::mistake(format!("this rule takes more than {FUEL} steps")).into(),
        })?;
        Ok(())
    }

    pub fn type_of(&self) -> impl Fn(VReg) -> Type {
        |reg| self.host.as_ref().map_or(Type::NONE, |host| host.type_of(reg))
    }

    pub fn host(&mut self) -> Result<&mut (dyn Host + 'e), Stop> {
        self.host.as_deref_mut().ok_or_else(|| Stop::mistake("this belongs in an expansion"))
    }

    /// Does an operation now, or plans it if it depends on the function.
    #[inline(always)]
    pub fn operate(&mut self, operation: Operation, arguments: &[Value]) -> Flow {
        if self.plan.is_none() || folds(operation, arguments) {
            return Ok(self.perform(operation, arguments)?);
        }
        self.add_to_plan(operation, arguments)
    }

    #[inline(never)]
    fn add_to_plan(&mut self, operation: Operation, arguments: &[Value]) -> Flow {
        let (shape, count) = self.result_of(operation, arguments);
        let (value, output) = self.outputs(count.is_some(), std::iter::repeat_n(shape, count.unwrap_or(1)));
        let step = Step::Perform { operation, arguments: arguments.into(), output, place: self.place };
        self.plan.iter_mut().zip([step]).for_each(|(plan, step)| plan.add(step));
        Ok(if count.is_some() { Value::List(value.into_iter().collect()) } else { Value::of_results(value) })
    }

    #[inline(always)]
    pub fn perform(&mut self, operation: Operation, arguments: &[Value]) -> Evaluated {
        match operation {
            Operation::Not => arguments[0].is_true().map(|truth| Value::Bool(!truth)),
            Operation::Operator(operator) => operators::apply(operator, &arguments[0], &arguments[1]),
            Operation::Function(Function::IsLegal) => self.is_legal(arguments).map(Value::Bool),
            Operation::Function(function) => {
                functions::apply(self.machine, self.query, self.type_of(), function, arguments)
            }
            Operation::Primitive(primitive) => self.host()?.primitive(primitive, arguments),
            Operation::Hook(hook) => {
                let name = &self.program.hooks[hook.index()].name;
                self.host()?.hook(name, arguments)
            }
            Operation::ConstIfNumber => match &arguments[1] {
                Value::Int(_) | Value::Float(_) => self.host()?.primitive(Primitive::Const, arguments),
                other => Ok(other.clone()),
            },
            Operation::Refuse => Err(Stop::refuse(arguments[0].text()?)),
        }
    }

    #[inline(never)]
    fn is_legal(&mut self, arguments: &[Value]) -> Result<bool, Stop> {
        let Value::Opcode(opcode) = arguments[0] else { return Err(arguments[0].expected("a generic opcode")) };
        let types = arguments[1..].iter().map(|ty| self.query.type_in(ty, self.type_of()));
        let query = Query::new(opcode, &types.collect::<Result<SmallVec<[Type; Opcode::MAX_TYPES]>, _>>()?);
        if let Some(host) = &mut self.host {
            return Ok(host.is_legal(&query));
        } else if self.depth >= MAX_CALL_DEPTH {
            return Err(Stop::mistake(format!("`isLegal` nests more than {MAX_CALL_DEPTH} deep")));
        }
        let mut inner = Evaluator { depth: self.depth + 1, fuel: self.fuel, ..Evaluator::new(self.machine, &query) };
        let action = inner.decide(0).action;
        self.fuel = inner.fuel;
        if let Action::Mistake(error) = action { Err((&*error).into()) } else { Ok(matches!(action, Action::Legal)) }
    }

    /// What is known of a planned operation's result; with a count, of each entry of that.
    fn result_of(&self, operation: Operation, arguments: &[Value]) -> (Shape, Option<usize>) {
        use Primitive::*;
        let ty = |position: usize| self.query.type_in(&arguments[position], self.type_of()).ok();
        let register = |position| ty(position).map_or(Shape::Open, Shape::Register);
        let shape = match operation {
            Operation::Primitive(Split) => match (ty(0), ty(1).filter(|part| part.bits() > 0)) {
                (Some(whole), Some(part)) => return (register(1), Some(whole.bits().div_ceil(part.bits()) as usize)),
                _ => Shape::Open,
            },
            Operation::Primitive(Const | Undef | Splat | Pack | Insert | BaseOf) => register(0),
            Operation::Primitive(Zext | Sext | Anyext | Trunc | Cast | Slice) => register(arguments.len() - 1),
            Operation::Operator(Operator::Add) if shape_of(&arguments[0]) == Shape::Plain => Shape::Plain,
            Operation::Hook(hook) if self.program.hooks[hook.index()].gives_plain_value => Shape::Plain,
            Operation::Primitive(OperandOf | Mem)
            | Operation::Function(Function::Range | Function::Sublist | Function::Fields)
            | Operation::Operator(Operator::Add | Operator::Index)
            | Operation::Hook(_)
            | Operation::ConstIfNumber => Shape::Open,
            _ => Shape::Plain,
        };
        (shape, None)
    }

    /// New slots for the results of a step, which are entries of a list or else one whole value.
    fn outputs(&mut self, are_entries: bool, shapes: impl Iterator<Item = Shape>) -> (Values, Output) {
        let plan = self.plan.get_or_insert_with(Plan::new);
        let first = plan.slot_count;
        let values: Values = shapes.map(|shape| Value::Unknown(plan.unknown(shape))).collect();
        let output = if are_entries { Output::Entries(first, values.len() as u32) } else { Output::Whole(first) };
        (values, output)
    }

    /// Makes an instruction now, or plans it.
    pub fn emit(&mut self, request: Request) -> Flow {
        let is_settled = |value: &Value| is_known(value) || value.planned_type().is_some();
        let has_types = self.plan.is_none()
            || request.hints.iter().map(|hint| &hint.stated).chain([&request.opcode]).all(is_settled)
                && request.operands.iter().all(|operand| shape_of(operand) != Shape::Open);
        let template = has_types.then(|| request.template(self.machine, self.query, self.type_of())).transpose()?;
        if let (None, Some(template)) = (&self.plan, &template) {
            let operands = Operands { plain: &request.operands, memory: &request.memory, slots: &[] };
            return Ok(Value::of_results(self.host()?.emit(template, operands)?));
        }
        let shapes = self.results_of(&request, template.as_ref().map(|template| &template.results[..]));
        let (values, output) =
            self.outputs(shapes.is_some(), shapes.unwrap_or([Shape::Open].into_iter().collect()).into_iter());
        let step = Step::Emit { request: Box::new(request), template, output, place: self.place };
        self.plan.iter_mut().zip([step]).for_each(|(plan, step)| plan.add(step));
        Ok(Value::of_results(values))
    }

    /// What is known of each virtual result of a planned instruction; `None` if not even their number.
    fn results_of(&self, request: &Request, types: Option<&[Type]>) -> Option<SmallVec<[Shape; 4]>> {
        let stated = |position: usize| self.query.type_in(&request.hints.get(position)?.stated, self.type_of()).ok();
        let shape = |position| {
            types.map_or_else(|| stated(position), |it| Some(it[position])).map_or(Shape::Open, Shape::Register)
        };
        match request.targets {
            Some(targets) => {
                let targets = self.program.code.targets[targets.range()].iter().enumerate();
                Some(
                    targets
                        .filter(|(_, target)| target.local().is_some())
                        .map(|(position, _)| shape(position))
                        .collect(),
                )
            }
            None => types.map(|types| (0..types.len()).map(shape).collect()),
        }
    }
}

/// Whether an operation can be done while its arguments are only partly known.
fn folds(operation: Operation, arguments: &[Value]) -> bool {
    let is_list = |value: &Value| matches!(value, Value::List(_));
    match operation {
        Operation::Primitive(Primitive::ImplicitUse | Primitive::ImplicitDef) => is_known(&arguments[0]),
        Operation::Primitive(_) | Operation::Hook(_) | Operation::ConstIfNumber => false,
        Operation::Operator(Operator::Add) if arguments.iter().all(is_list) => true,
        Operation::Operator(Operator::Index) | Operation::Function(Function::Sublist | Function::Length) => {
            (is_list(&arguments[0]) || is_known(&arguments[0])) && arguments[1..].iter().all(is_known)
        }
        Operation::Function(Function::IsRegister) => is_known(&arguments[0]) || shape_of(&arguments[0]) != Shape::Open,
        Operation::Function(function) if function.reads_query() => {
            arguments.iter().all(|argument| is_known(argument) || argument.planned_type().is_some())
        }
        _ => arguments.iter().all(is_known),
    }
}
