//! Runs the body of an expansion.

use std::slice::from_ref;

use smallvec::SmallVec;

use super::super::program::{
    ArchivedPattern, Binder, DefinitionId, InstructionId, Local, Node, NodeId, Operator, Primitive, Run, Statement,
};
use super::super::stop::Stop;
use super::super::value::{Shape, Value};
use super::evaluator::{Evaluator, Flow, Halt, Values};
use super::operators::nested_list;
use super::plan::{Operation, Step, shape_of};
use super::template::{Hint, Request};
use crate::mir::{Opcode, Type};

/// One running expansion.
struct Frame<'p> {
    pattern: Option<&'p ArchivedPattern>,
    /// What each path that has returned gives, and in a plan the block where it ends.
    returned: SmallVec<[(usize, Value); 1]>,
}

impl<'e> Evaluator<'e> {
    #[inline(never)]
    pub(super) fn expansion(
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
    pub(super) fn inner_instruction(
        &mut self,
        instruction: InstructionId,
        ty: Option<NodeId>,
        locals: &mut [Value],
    ) -> Flow {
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
