//! Walks expressions. Where a condition is unknown, both of its paths are planned.

use std::slice::from_ref;

use smallvec::SmallVec;
use strum::VariantArray;

use super::super::program::{ActionName, ArchivedBody, DefinitionId, Local, Node, NodeId, Operator, RuleId, Run, Text};
use super::super::stop::Stop;
use super::super::value::{Action, Deferred, Unknown, Value};
use super::evaluator::{Evaluator, Flow, Halt, Values};
use super::operators::nested_list;
use super::plan::Operation;
use crate::mir::{Int, Predicate, RegMarks, Type};

fn fresh_locals(count: impl Into<usize>) -> Values {
    std::iter::repeat_n(Value::Nothing, count.into()).collect()
}

impl<'e> Evaluator<'e> {
    /// Evaluates a rule, or the call in a `lowerings` entry.
    pub fn rule(&mut self, rule: RuleId) -> Flow {
        let rule = &self.program.rules[rule.index()];
        self.place = rule.place;
        self.value(rule.body, &mut fresh_locals(rule.local_count.to_native()))
    }

    /// Evaluates the call in an `expand` rule.
    pub fn deferred(&mut self, deferred: &Deferred) -> Flow {
        self.place = deferred.place;
        self.value(deferred.call, &mut deferred.locals.iter().cloned().collect::<Values>())
    }

    fn text(&self, text: Text) -> &'e str {
        text.within(&self.program.code.text)
    }

    // Expressions

    /// Only dispatches, so that its frame stays small.
    pub fn value(&mut self, id: NodeId, locals: &mut [Value]) -> Flow {
        match self.program.code.nodes[id.index()] {
            Node::Local(local) => Ok(locals[local.index()].clone()),
            Node::Int(number) => Ok(number.to_native().into()),
            Node::Type(ty) => Ok(Type::from_bits(ty.into()).into()),
            Node::Feature(feature) => Ok(self.machine.features[feature.index()].into()),
            Node::List(entries) | Node::Record(_, entries) => self.list(entries, locals),
            Node::Field(position, _, whole) => self.field(position, whole, locals),
            Node::Not(operand) => {
                self.value(operand, locals).and_then(|it| self.operate(Operation::Not, from_ref(&it)))
            }
            Node::And(sides) => self.both(sides.and_next(), locals),
            Node::Or(sides) => self.either(sides.and_next(), locals),
            Node::Binary(operator, sides) => self.binary(operator, sides.and_next(), locals),
            Node::Conditional(parts) => self.conditional(parts.and_next(), locals),
            Node::AnyOf(entry, parts) => self.any_of(entry, parts.and_next(), locals),
            Node::Function(function, arguments) => self.apply(Operation::Function(function), arguments, locals),
            Node::Primitive(primitive, arguments) => self.apply(Operation::Primitive(primitive), arguments, locals),
            Node::Hook(hook, arguments) => self.apply(Operation::Hook(hook), arguments, locals),
            Node::Call(callee, arguments) => self.call(callee, arguments, locals),
            Node::Action(name, argument) => self.action(name, argument.first(), locals),
            Node::Instruction(instruction, ty) => self.inner_instruction(instruction, ty.first(), locals),
            literal => Ok(self.literal(literal)),
        }
    }

    fn literal(&self, node: Node) -> Value {
        match node {
            Node::Bool(truth) => truth.into(),
            Node::WideInt(radix, digits) => {
                Int::from_str_radix(self.text(digits), radix.into()).unwrap_or_default().into()
            }
            Node::Float(number) => Value::Float(number.into()),
            Node::Text(text) => self.text(text).into(),
            Node::Pointers(bits) => {
                let shape = Type::from_bits(bits.into());
                shape.with_element(self.machine.pointer(shape.address_space().unwrap_or(0))).into()
            }
            Node::Opcode(opcode) => Value::Opcode(opcode.opcode()),
            Node::TargetOpcode(name) => Value::TargetOpcode(self.text(name).into()),
            Node::Predicate(position) => Value::Predicate(Predicate::VARIANTS[usize::from(position)]),
            Node::Intrinsic(name) => Value::Intrinsic(self.text(name).into()),
            Node::Physical(marks, name) => {
                Value::Physical(self.text(name).into(), RegMarks::from_bits_retain(marks.into()))
            }
            _ => Value::Nothing,
        }
    }

    #[inline]
    pub fn values(&mut self, nodes: Run, locals: &mut [Value], values: &mut Values) -> Flow<()> {
        nodes.nodes().try_for_each(|node| self.value(node, locals).map(|value| values.push(value)))
    }

    #[inline(never)]
    fn list(&mut self, entries: Run, locals: &mut [Value]) -> Flow {
        let mut values = Values::new();
        self.values(entries, locals, &mut values)?;
        Ok(nested_list(&values)?)
    }

    #[inline(never)]
    fn field(&mut self, position: u8, whole: NodeId, locals: &mut [Value]) -> Flow {
        let sides = [self.value(whole, locals)?, u32::from(position).into()];
        self.operate(Operation::Operator(Operator::Index), &sides)
    }

    #[inline(never)]
    fn binary(&mut self, operator: Operator, [left, right]: [NodeId; 2], locals: &mut [Value]) -> Flow {
        let sides = [self.value(left, locals)?, self.value(right, locals)?];
        self.operate(Operation::Operator(operator), &sides)
    }

    #[inline(never)]
    fn apply(&mut self, operation: Operation, arguments: Run, locals: &mut [Value]) -> Flow {
        match arguments.first().filter(|_| arguments.range().len() == 1) {
            Some(only) => self.value(only, locals).and_then(|only| self.operate(operation, from_ref(&only))),
            None => {
                let mut values = Values::new();
                self.values(arguments, locals, &mut values)?;
                self.operate(operation, &values)
            }
        }
    }

    #[inline(never)]
    fn both(&mut self, [first, second]: [NodeId; 2], locals: &mut [Value]) -> Flow {
        let first = self.value(first, locals)?;
        self.choose(
            &first,
            locals,
            |this, locals, holds| if holds { this.value(second, locals) } else { Ok(false.into()) },
        )
    }

    #[inline(never)]
    fn either(&mut self, [first, second]: [NodeId; 2], locals: &mut [Value]) -> Flow {
        let first = self.value(first, locals)?;
        self.choose(
            &first,
            locals,
            |this, locals, holds| if holds { Ok(first.clone()) } else { this.value(second, locals) },
        )
    }

    #[inline(never)]
    fn conditional(&mut self, [condition, then, otherwise]: [NodeId; 3], locals: &mut [Value]) -> Flow {
        let condition = self.value(condition, locals)?;
        self.choose(&condition, locals, |this, locals, holds| this.value(if holds { then } else { otherwise }, locals))
    }

    #[inline(never)]
    fn any_of(&mut self, entry: Local, [list, condition]: [NodeId; 2], locals: &mut [Value]) -> Flow {
        let (list, mut found) = (self.known_list(list, locals)?, SmallVec::new());
        let mut search = || {
            for value in list.entries() {
                self.burn_fuel()?;
                locals[entry.index()] = value.clone();
                match (self.value(condition, locals)?, &mut self.plan) {
                    (outcome @ Value::Unknown(unknown), Some(plan)) => {
                        let [holds, fails] = plan.branch(unknown, self.place);
                        found.push((holds, outcome));
                        plan.current = fails;
                    }
                    (outcome, _) if outcome.is_true()? => return Ok(outcome),
                    _ => {}
                }
            }
            Ok(false.into())
        };
        let last = search();
        self.gather(found, last)
    }

    pub(super) fn known_list(&mut self, list: NodeId, locals: &mut [Value]) -> Flow {
        match self.value(list, locals)? {
            Value::Unknown(_) => Err(Halt::Unplannable),
            list => Ok(list.list().map(|_| ()).map(|()| list.clone())?),
        }
    }

    #[inline(never)]
    fn action(&mut self, name: ActionName, argument: Option<NodeId>, locals: &mut [Value]) -> Flow {
        let value = match (name, argument) {
            _ if self.plan.is_some() => return Err(Halt::Unplannable),
            (ActionName::Expand, Some(call)) => {
                return Ok(Action::Expand(Deferred { call, place: self.place, locals: (&*locals).into() }).into());
            }
            (_, Some(argument)) => self.value(argument, locals)?,
            (_, None) => Value::Nothing,
        };
        let action = match (name, value) {
            (ActionName::Legal, _) => Action::Legal,
            (ActionName::Lower, _) => Action::Lower,
            (ActionName::Libcall, _) => Action::Libcall,
            (ActionName::Unsupported, Value::Nothing) => Action::Unsupported(None),
            (ActionName::Unsupported, reason) => Action::Unsupported(Some(reason.text()?.into())),
            (ActionName::WidenAccess, ty) => Action::WidenAccess(ty.ty()?),
            (ActionName::WidenScalar, Value::Change(change)) => Action::WidenScalar(change),
            (ActionName::NarrowScalar, Value::Change(change)) => Action::NarrowScalar(change),
            (ActionName::FewerElements, Value::Change(change)) => Action::FewerElements(change),
            (ActionName::MoreElements, Value::Change(change)) => Action::MoreElements(change),
            (ActionName::Bitcast, Value::Change(change)) => Action::Bitcast(change),
            (_, other) => return Err(other.expected("a change such as `changeTo(0, s32)`").into()),
        };
        Ok(action.into())
    }

    // Paths

    #[inline(always)]
    pub(super) fn choose(
        &mut self,
        condition: &Value,
        locals: &mut [Value],
        mut arm: impl FnMut(&mut Self, &mut [Value], bool) -> Flow,
    ) -> Flow {
        match *condition {
            Value::Unknown(unknown) => self.fork(unknown, locals, &mut arm),
            _ => arm(self, locals, condition.is_true()?),
        }
    }

    /// Plans both arms, and goes on where they meet.
    #[cold]
    fn fork(
        &mut self,
        condition: Unknown,
        locals: &mut [Value],
        arm: &mut dyn FnMut(&mut Self, &mut [Value], bool) -> Flow,
    ) -> Flow {
        let (place, depth, mut ends) = (self.place, self.depth, Vec::new());
        let starts = self.plan.as_mut().ok_or(Halt::Unplannable)?.branch(condition, place);
        for (start, holds) in starts.into_iter().zip([true, false]) {
            let mut own = locals.to_vec();
            self.plan.iter_mut().for_each(|plan| plan.current = start);
            match arm(self, &mut own, holds) {
                Ok(value) => ends.push((self.current_block(), own, value)),
                Err(halt) => self.end_path(halt)?,
            }
            (self.place, self.depth) = (place, depth);
        }
        let plan = self.plan.as_mut().filter(|_| !ends.is_empty()).ok_or(Halt::Ended)?;
        let blocks: Vec<usize> = ends.iter().map(|end| end.0).collect();
        for (at, local) in locals.iter_mut().enumerate() {
            *local = plan.merge(&blocks, &ends.iter().map(|end| &end.1[at]).collect::<SmallVec<[_; 2]>>());
        }
        self.gather(ends.into_iter().map(|(block, _, value)| (block, value)).collect(), Err(Halt::Ended))
    }

    pub(super) fn current_block(&self) -> usize {
        self.plan.as_ref().map_or(0, |plan| plan.current)
    }

    /// The value where paths meet: those that have ended with a value, and the current one.
    pub(super) fn gather(&mut self, mut ended: SmallVec<[(usize, Value); 1]>, last: Flow) -> Flow {
        match last {
            _ if ended.is_empty() => return last,
            Ok(value) => ended.push((self.current_block(), value)),
            Err(halt) => self.end_path(halt)?,
        }
        let Some(plan) = &mut self.plan else { return Ok(ended.swap_remove(0).1) };
        let blocks: Vec<usize> = ended.iter().map(|end| end.0).collect();
        let value = plan.merge(&blocks, &ended.iter().map(|end| &end.1).collect::<Vec<_>>());
        plan.join(&blocks);
        Ok(value)
    }

    // Calls

    #[inline(never)]
    pub fn call(&mut self, id: DefinitionId, arguments: Run, locals: &mut [Value]) -> Flow {
        let callee = &self.program.definitions[id.index()];
        let constant = callee.constant.as_ref().map(|at| &self.machine.constants[at.to_native() as usize]);
        if let Some(value) = constant.and_then(|constant| constant.get()) {
            return Ok(value.clone());
        }
        self.burn_fuel()?;
        let mut own = Values::new();
        self.values(arguments, locals, &mut own)?;
        self.add_defaults(id, &mut own)?;
        let (place, depth) = (self.place, self.depth);
        // A definition with parameters is mostly at fault for what it was given, so its caller takes the blame.
        (self.place, self.depth) = (if callee.parameters.is_empty() { callee.place } else { place }, depth + 1);
        let value = match &callee.body {
            ArchivedBody::Expression(body) => self.value(*body, &mut own),
            ArchivedBody::Expansion(pattern, lines) => self.expansion(id, pattern.as_ref(), *lines, &mut own),
        };
        self.depth = depth;
        if let Ok(value) = &value {
            self.place = place;
            constant.into_iter().for_each(|constant| _ = constant.set(value.clone()));
        }
        value
    }

    /// Makes the locals of a definition from its arguments.
    pub fn add_defaults(&mut self, id: DefinitionId, locals: &mut Values) -> Flow<()> {
        let (callee, given) = (&self.program.definitions[id.index()], locals.len());
        (given..callee.local_count.to_native().into()).for_each(|_| locals.push(Value::Nothing));
        for (local, default) in callee.parameters.iter().enumerate().skip(given) {
            let default = default.as_ref().ok_or_else(|| Stop::mistake("too few arguments"))?;
            locals[local] = self.value(*default, locals)?;
        }
        Ok(())
    }
}
