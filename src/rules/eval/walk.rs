//! Walks expressions and statements. Where a condition is unknown, both of its paths are planned.

use std::slice::from_ref;

use smallvec::SmallVec;
use strum::VariantArray;

use super::super::program::{
    ActionName, ArchivedBody, ArchivedPattern, Binder, DefinitionId, InstructionId, Local, Node, NodeId, Operator,
    Primitive, RuleId, Run, Statement, Text,
};
use super::super::stop::Stop;
use super::super::value::{Action, Deferred, Shape, Unknown, Value};
use super::evaluator::{Evaluator, Flow, Halt, Values};
use super::operators::nested_list;
use super::plan::{Operation, Step, shape_of};
use super::template::{Hint, Request};
use crate::mir::{Int, Opcode, Predicate, RegMarks, Type};

/// One running expansion.
struct Frame<'p> {
    pattern: Option<&'p ArchivedPattern>,
    /// What each path that has returned gives, and in a plan the block where it ends.
    returned: SmallVec<[(usize, Value); 1]>,
}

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

    fn known_list(&mut self, list: NodeId, locals: &mut [Value]) -> Flow {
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
    fn choose(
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

    fn current_block(&self) -> usize {
        self.plan.as_ref().map_or(0, |plan| plan.current)
    }

    /// The value where paths meet: those that have ended with a value, and the current one.
    fn gather(&mut self, mut ended: SmallVec<[(usize, Value); 1]>, last: Flow) -> Flow {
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

    #[inline(never)]
    fn expansion(
        &mut self,
        id: DefinitionId,
        pattern: Option<&'e ArchivedPattern>,
        lines: Run,
        locals: &mut [Value],
    ) -> Flow {
        match &mut self.plan {
            Some(plan) => plan.add(Step::Enter(id)),
            None => self.host()?.enter(id),
        }
        self.place = self.program.definitions[id.index()].place;
        pattern.into_iter().try_for_each(|pattern| self.match_pattern(pattern, locals))?;
        let mut frame = Frame { pattern, returned: SmallVec::new() };
        let last = self.block(lines, &mut frame, locals).map(|_| named_results(pattern, locals));
        self.gather(frame.returned, last)
    }

    /// Binds the operands that a pattern names. One that the instruction lacks is bound to `false`.
    fn match_pattern(&self, pattern: &ArchivedPattern, locals: &mut [Value]) -> Result<(), Stop> {
        let (own, mut operands) = (self.subject.opcode, self.subject.operands.iter().cloned());
        let fits = |opcode: Opcode| opcode == own || opcode.is_intrinsic() && own.is_intrinsic();
        if !pattern.opcodes.is_empty() && !pattern.opcodes.iter().any(|opcode| fits(opcode.opcode())) {
            return Err(Stop::mistake(format!("this pattern does not match {own}")));
        }
        for &binder in pattern.operands.iter() {
            locals[binder.local().index()] = match binder {
                Binder::One(_) => operands.next().unwrap_or(Value::Bool(false)),
                Binder::Rest(_) => Value::List(operands.by_ref().collect()),
            };
        }
        if let Some(&Binder::Rest(local)) = pattern.results.last() {
            let types = self.subject.results.iter().skip(pattern.results.len() - 1);
            locals[local.index()] = Value::List(types.map(|&ty| ty.into()).collect());
        }
        Ok(())
    }

    // Statements

    /// Gives nothing where it runs out.
    fn block(&mut self, lines: Run, frame: &mut Frame, locals: &mut [Value]) -> Flow {
        for line in &self.program.code.lines[lines.range()] {
            self.place = line.place;
            self.burn_fuel()?;
            self.statement(line.statement, frame, locals)?;
        }
        Ok(Value::Nothing)
    }

    fn statement(&mut self, statement: Statement, frame: &mut Frame, locals: &mut [Value]) -> Flow<()> {
        match statement {
            Statement::Instruction(targets, instruction) => self.instruction(targets, instruction, frame, locals)?,
            Statement::Bind(targets, values) => self.bind(targets, values, frame, locals)?,
            Statement::Let(local, value) => locals[local.index()] = self.value(value, locals)?,
            Statement::If(condition, then, otherwise) => {
                let condition = self.value(condition, locals)?;
                self.choose(&condition, locals, |it, locals, holds| {
                    it.block(if holds { then } else { otherwise }, frame, locals)
                })?;
            }
            Statement::For(local, list, body) => {
                for entry in self.known_list(list, locals)?.entries() {
                    locals[local.index()] = entry.clone();
                    self.block(body, frame, locals)?;
                }
            }
            Statement::While(condition, carried, body) => self.make_loop(condition, carried, body, frame, locals)?,
            Statement::Return(values) => return Err(self.leave(values, frame, locals)?),
            Statement::Keep => return Err(Stop::Keep.into()),
            Statement::Decline => return Err(Stop::Decline.into()),
            Statement::Refuse(reason) => {
                self.value(reason, locals).and_then(|reason| self.operate(Operation::Refuse, from_ref(&reason)))?;
                return Err(Halt::Ended);
            }
        }
        Ok(())
    }

    /// The body is made once. After the loop, every name is as it was in the head.
    #[inline(never)]
    fn make_loop(
        &mut self,
        condition: NodeId,
        carried: Run,
        body: Run,
        frame: &mut Frame,
        locals: &mut [Value],
    ) -> Flow<()> {
        if self.plan.is_some() {
            return Err(Halt::Unplannable);
        }
        let nodes = &self.program.code.nodes[carried.range()];
        let carried =
            || nodes.iter().filter_map(|node| if let Node::Local(it) = node { Some(it.index()) } else { None });
        let registers = |locals: &[Value]| carried().map(|local| locals[local].reg()).collect::<Result<Vec<_>, _>>();
        let (place, initial) = (self.place, registers(locals)?);
        carried().zip(self.host()?.open_loop(&initial)?).for_each(|(local, value)| locals[local] = value.into());
        let condition = self.value(condition, locals)?.reg()?;
        self.host()?.enter_loop(condition)?;
        let mut in_body = locals.to_vec();
        self.block(body, frame, &mut in_body)?;
        self.place = place;
        let next = registers(&in_body)?;
        if !initial.iter().copied().map(self.type_of()).eq(next.iter().copied().map(self.type_of())) {
            return Err(Stop::mistake("a value that this loop carries changes its type").into());
        }
        self.host()?.close_loop(&next);
        Ok(())
    }

    #[inline(never)]
    fn leave(&mut self, values: Run, frame: &mut Frame, locals: &mut [Value]) -> Flow<Halt> {
        let mut given = Values::new();
        self.values(values, locals, &mut given)?;
        let value = match &given[..] {
            [] | [Value::Nothing] => named_results(frame.pattern, locals),
            [unknown @ Value::Unknown(_)]
                if unknown.planned_type().is_none() && named_results(frame.pattern, locals) != Value::Nothing =>
            {
                return Ok(Halt::Unplannable);
            }
            [only] => only.clone(),
            several => nested_list(several)?,
        };
        frame.returned.push((self.current_block(), value));
        Ok(Halt::Ended)
    }

    /// The type that the pattern gives to a local, if that is one of its results.
    fn result_type(&self, frame: &Frame, local: Option<Local>) -> Option<Type> {
        let position =
            frame.pattern?.results.iter().position(|it| matches!(*it, Binder::One(own) if Some(own) == local))?;
        self.subject.results.get(position).copied()
    }

    #[inline(never)]
    fn bind(&mut self, targets: Run, values: NodeId, frame: &Frame, locals: &mut [Value]) -> Flow<()> {
        let (targets, whole) = (&self.program.code.targets[targets.range()], self.value(values, locals)?);
        for (position, target) in targets.iter().enumerate() {
            let value = match &whole {
                Value::Nothing => return Err(Stop::mistake("expected a value, found nothing").into()),
                _ if targets.len() == 1 => whole.clone(),
                _ => self.operate(Operation::Operator(Operator::Index), &[whole.clone(), (position as u32).into()])?,
            };
            let as_constant = Operation::Primitive(Primitive::Const);
            let value = match (target.ty.first(), self.result_type(frame, target.local())) {
                (Some(ty), _) => self.value(ty, locals).and_then(|ty| self.operate(as_constant, &[ty, value]))?,
                (None, Some(ty)) => match (&value, shape_of(&value)) {
                    (Value::Int(_) | Value::Float(_), _) => self.operate(as_constant, &[ty.into(), value])?,
                    (Value::Unknown(_), Shape::Plain | Shape::Open) => {
                        self.operate(Operation::ConstIfNumber, &[ty.into(), value])?
                    }
                    _ => value,
                },
                (None, None) => value,
            };
            target.local().into_iter().zip([value]).for_each(|(local, value)| locals[local.index()] = value);
        }
        Ok(())
    }

    #[inline(never)]
    fn instruction(
        &mut self,
        targets: Run,
        instruction: InstructionId,
        frame: &Frame,
        locals: &mut [Value],
    ) -> Flow<()> {
        let (all, mut hints) = (&self.program.code.targets[targets.range()], SmallVec::new());
        for target in all {
            let stated = target.ty.first().map_or(Ok(Value::Nothing), |ty| self.value(ty, locals))?;
            hints.push(Hint { stated, of_result: self.result_type(frame, target.local()) });
        }
        let results = self.request(instruction, Some(targets), hints, locals)?;
        all.iter()
            .filter_map(|it| it.local())
            .zip(results.entries())
            .for_each(|(local, it)| locals[local.index()] = it.clone());
        Ok(())
    }

    #[inline(never)]
    fn inner_instruction(&mut self, instruction: InstructionId, ty: Option<NodeId>, locals: &mut [Value]) -> Flow {
        let stated = ty.map_or(Ok(Value::Nothing), |ty| self.value(ty, locals))?;
        self.request(instruction, None, [Hint { stated, of_result: None }].into_iter().collect(), locals)
    }

    fn request(
        &mut self,
        id: InstructionId,
        targets: Option<Run>,
        hints: SmallVec<[Hint; 2]>,
        locals: &mut [Value],
    ) -> Flow {
        let written = self.program.code.instructions[id.index()];
        let opcode = self.value(written.opcode, locals)?;
        let mut request =
            Request { written, targets, opcode, hints, operands: SmallVec::new(), memory: SmallVec::new() };
        for operand in written.operands.nodes() {
            request.add_operand(self.value(operand, locals)?);
        }
        for memory in written.memory.nodes() {
            request.memory.push(self.value(memory, locals)?);
        }
        self.emit(request)
    }
}

/// The values of the results that a pattern names.
fn named_results(pattern: Option<&ArchivedPattern>, locals: &[Value]) -> Value {
    let named = pattern.into_iter().flat_map(|pattern| pattern.results.iter());
    Value::of_results(
        named.flat_map(|it| locals[it.local().index()].entries()).cloned().collect::<SmallVec<[Value; 2]>>(),
    )
}
