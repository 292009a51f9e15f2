//! Walks expressions. Where a condition is unknown, both of its paths are planned.

use std::slice::from_ref;

use smallvec::SmallVec;
use strum::VariantArray;

use super::super::program::{
    ActionName, ArchivedBody, DefinitionId, Function, Local, Node, NodeId, Operator, RuleId, Run, Text,
};
use super::super::stop::Stop;
use super::super::value::{Action, Deferred, Unknown, Value};
use super::evaluator::{Evaluator, Flow, Halt, Values};
use super::functions::{type_is, types_are};
use super::operators::{self, nested_list};
use super::plan::Operation;
use crate::mir::{Int, Predicate, RegMarks, Type};

fn fresh_locals(count: impl Into<usize>) -> Values {
    std::iter::repeat_with(Value::default).take(count.into()).collect()
}

impl<'e> Evaluator<'e> {
    /// Evaluates a rule, or the call in a `lowerings` entry.
    pub fn rule(&mut self, rule: RuleId) -> Flow {
        let rule = &self.program.rules[rule.index()];
        self.place = rule.place;
        match rule.local_count.to_native() {
            0 => self.value(rule.body, &mut []),
            count => self.value(rule.body, &mut fresh_locals(count)),
        }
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

    /// Half of all nodes are these leaves, which are not worth a call.
    #[inline(always)]
    pub fn value(&mut self, id: NodeId, locals: &mut [Value]) -> Flow {
        match &self.program.code.nodes[id.index()] {
            Node::Local(local) => Ok(locals[local.index()].quick_clone()),
            Node::Int(number) => Ok(number.to_native().into()),
            Node::Type(ty) => Ok(Type::from_bits(ty.to_native()).into()),
            node => self.dispatch(node, locals),
        }
    }

    /// Does nothing else, so that it needs no frame.
    #[inline(never)]
    fn dispatch(&mut self, node: &Node, locals: &mut [Value]) -> Flow {
        match *node {
            Node::Feature(feature) => Ok(self.machine.features[feature.index()].into()),
            Node::List(entries) | Node::Record(_, entries) => self.list(entries, locals),
            Node::Field(position, _, whole) => self.field(position, whole, locals),
            Node::Not(operand) => self.apply(Operation::Not, Run::new(operand.index()..operand.index() + 1), locals),
            Node::And(sides) => self.both(sides.and_next(), locals),
            Node::Or(sides) => self.either(sides.and_next(), locals),
            Node::Binary(operator, sides) => self.binary(operator, sides.and_next(), locals),
            Node::Conditional(parts) => self.conditional(parts.and_next(), locals),
            Node::AnyOf(entry, parts) => self.any_of(entry, parts.and_next(), locals),
            Node::Function(Function::TypesAre, entries) if self.plan.is_none() => self.types_are(entries, locals),
            Node::Function(function, arguments) => self.apply(Operation::Function(function), arguments, locals),
            Node::Primitive(primitive, arguments) => self.apply(Operation::Primitive(primitive), arguments, locals),
            Node::Hook(hook, arguments) => self.apply(Operation::Hook(hook), arguments, locals),
            Node::Call(callee, arguments) => self.call(callee, arguments, locals),
            Node::Action(name, argument) => self.action(name, argument.first(), locals),
            Node::Instruction(instruction, ty) => self.inner_instruction(instruction, ty.first(), locals),
            _ => self.literal(node),
        }
    }

    #[inline(never)]
    fn literal(&self, node: &Node) -> Flow {
        Ok(match *node {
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
        })
    }

    pub fn values(&mut self, nodes: Run, locals: &mut [Value], values: &mut Values) -> Flow<()> {
        for node in nodes.nodes() {
            values.push(self.value(node, locals)?);
        }
        Ok(())
    }

    /// The entries of a list that is written out in its place. A search among them need not build it.
    fn written_entries(&self, list: NodeId) -> Option<Run> {
        if let Node::List(entries) = self.program.code.nodes[list.index()] { Some(entries) } else { None }
    }

    #[inline(never)]
    fn types_are(&mut self, entries: Run, locals: &mut [Value]) -> Flow {
        'entries: for entry in entries.nodes() {
            let Some(types) = self.written_entries(entry) else {
                if types_are(self.query, self.value(entry, locals)?.entries())? {
                    return Ok(true.into());
                }
                continue;
            };
            for (index, wanted) in types.nodes().enumerate() {
                if !type_is(self.query, index, &self.value(wanted, locals)?)? {
                    continue 'entries;
                }
            }
            return Ok(true.into());
        }
        Ok(false.into())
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
        let left = self.value(left, locals)?;
        if self.plan.is_some() {
            let sides = [left, self.value(right, locals)?];
            return self.operate(Operation::Operator(operator), &sides);
        } else if let (Operator::In, Some(entries)) = (operator, self.written_entries(right)) {
            let mut found = entries.nodes().map(|entry| self.value(entry, locals).map(|entry| entry == left));
            return found.find(|is_it| !matches!(is_it, Ok(false))).unwrap_or(Ok(false)).map(Value::Bool);
        }
        Ok(operators::apply(operator, &left, &self.value(right, locals)?)?)
    }

    #[inline(never)]
    fn apply(&mut self, operation: Operation, arguments: Run, locals: &mut [Value]) -> Flow {
        let mut nodes = arguments.nodes();
        match (nodes.next(), nodes.next(), nodes.next()) {
            (None, ..) => self.operate(operation, &[]),
            (Some(only), None, _) => {
                let only = self.value(only, locals)?;
                self.operate(operation, from_ref(&only))
            }
            (Some(first), Some(second), None) => {
                let both = [self.value(first, locals)?, self.value(second, locals)?];
                self.operate(operation, &both)
            }
            _ => {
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
        let (place, depth, mut ends) = (self.place, self.depth, SmallVec::<[_; 2]>::new());
        let starts = self.plan.as_mut().ok_or(Halt::Unplannable)?.branch(condition, place);
        for (start, holds) in starts.into_iter().zip([true, false]) {
            let mut own: Vec<Value> = locals.iter().map(Value::quick_clone).collect();
            self.plan.iter_mut().for_each(|plan| plan.current = start);
            match arm(self, &mut own, holds) {
                Ok(value) => ends.push((self.current_block(), own, value)),
                Err(halt) => self.end_path(halt)?,
            }
            (self.place, self.depth) = (place, depth);
        }
        let plan = self.plan.as_mut().filter(|_| !ends.is_empty()).ok_or(Halt::Ended)?;
        match &mut ends[..] {
            [(first, one, _), (second, other, _)] => {
                let pairs = locals.iter_mut().zip(one.iter().zip(other));
                pairs.for_each(|(local, (one, other))| *local = plan.merge(&[*first, *second], &[one, other]));
            }
            only => locals.swap_with_slice(&mut only[0].1),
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
        let blocks: SmallVec<[usize; 4]> = ended.iter().map(|end| end.0).collect();
        let value = plan.merge(&blocks, &ended.iter().map(|end| &end.1).collect::<SmallVec<[_; 4]>>());
        plan.join(&blocks);
        Ok(value)
    }

    // Calls

    #[inline(never)]
    pub fn call(&mut self, id: DefinitionId, arguments: Run, locals: &mut [Value]) -> Flow {
        let callee = &self.program.definitions[id.index()];
        let constant = callee.constant.as_ref().map(|at| &self.machine.constants[at.to_native() as usize]);
        match constant.and_then(|constant| constant.get()) {
            Some(value) => Ok(value.quick_clone()),
            None => self.enter(id, arguments, locals).inspect(|value| {
                constant.into_iter().for_each(|constant| _ = constant.set(value.clone()));
            }),
        }
    }

    #[inline(never)]
    fn enter(&mut self, id: DefinitionId, arguments: Run, locals: &mut [Value]) -> Flow {
        let callee = &self.program.definitions[id.index()];
        self.burn_fuel()?;
        let mut own = Values::new();
        self.values(arguments, locals, &mut own)?;
        if own.len() < callee.local_count.to_native().into() {
            self.add_defaults(id, &mut own)?;
        }
        let (place, depth) = (self.place, self.depth);
        // A definition with parameters is mostly at fault for what it was given, so its caller takes the blame.
        (self.place, self.depth) = (if callee.parameters.is_empty() { callee.place } else { place }, depth + 1);
        let value = match &callee.body {
            ArchivedBody::Expression(body) => self.value(*body, &mut own),
            ArchivedBody::Expansion(pattern, lines) => self.expansion(id, pattern.as_ref(), *lines, &mut own),
        };
        self.depth = depth;
        if value.is_ok() {
            self.place = place;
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
