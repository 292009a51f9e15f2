//! Interprets the statements of an expansion. It reaches the function only through [`Expander::request`].

use smallvec::SmallVec;

use super::Expander;
use super::script::Next;
use crate::mir::{Type, VReg};
use crate::rules::syntax::{Binder, Instruction, Line, Local, Pattern, Place, Primitive, Statement, Target};
use crate::rules::{Context, Host, Location, MacroId, Query, Stop, Value};

/// How many statements one rewrite may run. Loops are bounded, but they nest.
const MAX_STATEMENTS: u32 = 1 << 22;

/// The locals that the running expansion's pattern gives to results, with their types.
pub(super) type ResultTypes = [(Local, Type)];

/// How a block of statements ended: with `return`, or by running out.
type Flow = Result<Option<Value>, Stop>;

impl Host for Expander<'_, '_> {
    fn type_of(&self, reg: VReg) -> Type {
        self.emitter.ty(reg)
    }

    fn is_legal(&mut self, _: Context, query: &Query) -> Result<bool, Stop> {
        Ok(self.emitter.answers_legal(query))
    }

    fn primitive(&mut self, context: Context, primitive: Primitive, arguments: &[Value]) -> Result<Value, Stop> {
        self.request(
            |met, function| Next::Primitive(primitive, met.arguments(function, arguments)),
            |expander| expander.call_primitive(context, primitive, arguments),
        )
    }

    fn instruction(
        &mut self,
        context: Context,
        instruction: &Instruction,
        ty: Option<Type>,
        locals: &mut [Value],
    ) -> Result<Value, Stop> {
        let op = self.operation(context, instruction, &[ty.into()], false, locals)?;
        self.request_instruction(&op, &[])
    }

    fn expansion(
        &mut self,
        context: Context,
        id: MacroId,
        pattern: Option<&Pattern>,
        lines: &[Line],
        locals: &mut [Value],
    ) -> Result<Value, Stop> {
        self.emitter.note_expansion(id);
        let location = || context.subtarget.table().macro_location(id);
        let results = match pattern {
            Some(pattern) => self.match_pattern(pattern, locals).map_err(|stop| stop.at(location))?,
            None => SmallVec::new(),
        };
        let returned = self.run_block(context, id, lines, &results, locals)?;
        match (returned, pattern) {
            (Some(value), _) if value != Value::Nothing => Ok(value),
            (_, Some(pattern)) => {
                let values = pattern
                    .results
                    .iter()
                    .flat_map(|&(Binder::One(local) | Binder::Rest(local))| locals[local].entries());
                Ok(Value::of_results(values.cloned().collect::<SmallVec<[Value; 2]>>()))
            }
            _ => Ok(Value::Nothing),
        }
    }
}

impl Expander<'_, '_> {
    /// Binds the operands that a pattern names. One that the instruction lacks is bound to `false`.
    fn match_pattern(&self, pattern: &Pattern, locals: &mut [Value]) -> Result<SmallVec<[(Local, Type); 2]>, Stop> {
        let op = self.op;
        let fits =
            |opcode: &crate::mir::Opcode| *opcode == op.opcode || opcode.is_intrinsic() && op.opcode.is_intrinsic();
        if !pattern.opcodes.is_empty() && !pattern.opcodes.iter().any(fits) {
            return Err(Stop::mistake(format!("this pattern does not match {}", op.opcode)));
        }
        let mut operands = self.operands().iter().map(|&operand| self.value_of(operand));
        for &binder in &pattern.operands {
            match binder {
                Binder::One(local) => locals[local] = operands.next().unwrap_or(Value::Bool(false)),
                Binder::Rest(local) => locals[local] = Value::List(operands.by_ref().collect()),
            }
        }
        if let Some(&Binder::Rest(local)) = pattern.results.last() {
            locals[local] =
                Value::List(op.results.iter().skip(pattern.results.len() - 1).map(|&ty| ty.into()).collect());
        }
        let result =
            |(binder, &ty): (&Binder, &Type)| if let Binder::One(local) = *binder { Some((local, ty)) } else { None };
        Ok(pattern.results.iter().zip(&op.results).filter_map(result).collect())
    }

    fn run_block(
        &mut self,
        context: Context,
        id: MacroId,
        lines: &[Line],
        results: &ResultTypes,
        locals: &mut [Value],
    ) -> Flow {
        for line in lines {
            self.statements_run += 1;
            if self.statements_run > MAX_STATEMENTS || self.emitter.is_over_budget() {
                return Err(Stop::refuse("its expansion is too large"));
            }
            let location = || Location { line: line.number, ..context.subtarget.table().macro_location(id) };
            let returned = self.run(context, id, &line.statement, results, locals).map_err(|stop| stop.at(location))?;
            if returned.is_some() {
                return Ok(returned);
            }
        }
        Ok(None)
    }

    fn run(
        &mut self,
        context: Context,
        id: MacroId,
        statement: &Statement,
        results: &ResultTypes,
        locals: &mut [Value],
    ) -> Flow {
        match statement {
            Statement::Instruction(targets, instruction) => {
                self.run_instruction(context, targets, instruction, results, locals)?
            }
            Statement::Bind(targets, values) => {
                let values = context.evaluate(self, values, locals)?;
                self.bind(context, targets, &values, results, locals)?;
            }
            Statement::Let(local, value) => locals[*local] = context.evaluate(self, value, locals)?,
            Statement::If(condition, then, otherwise) => {
                let chosen = if context.holds(self, condition, locals)? { then } else { otherwise };
                return self.run_block(context, id, chosen, results, locals);
            }
            Statement::For(local, list, body) => {
                for entry in context.evaluate(self, list, locals)?.list()? {
                    locals[*local] = entry.clone();
                    if let Some(returned) = self.run_block(context, id, body, results, locals)? {
                        return Ok(Some(returned));
                    }
                }
            }
            Statement::Return(values) => {
                return Ok(Some(Value::of_results(context.evaluate_all(self, values, locals)?)));
            }
            Statement::Keep => return Err(Stop::Keep),
            Statement::Decline => return Err(Stop::Decline),
            Statement::Refuse(reason) => return Err(Stop::refuse(context.evaluate(self, reason, locals)?.text()?)),
        }
        Ok(None)
    }

    pub(super) fn stated_type(
        &mut self,
        context: Context,
        target: &Target,
        locals: &mut [Value],
    ) -> Result<Option<Type>, Stop> {
        let Some(ty) = &target.ty else { return Ok(None) };
        let value = context.evaluate(self, ty, locals)?;
        context.type_in(self, &value).map(Some)
    }

    fn bind(
        &mut self,
        context: Context,
        targets: &[Target],
        values: &Value,
        results: &ResultTypes,
        locals: &mut [Value],
    ) -> Result<(), Stop> {
        let values = if targets.len() == 1 && *values != Value::Nothing {
            std::slice::from_ref(values)
        } else {
            values.entries()
        };
        if values.len() < targets.len() {
            return Err(Stop::mistake(format!("expected {} values, found {}", targets.len(), values.len())));
        }
        for (target, value) in targets.iter().zip(values) {
            let Place::Local(local) = target.destination.place else {
                return Err(Stop::mistake("only an instruction can write a physical register"));
            };
            let is_number = matches!(value, Value::Int(_) | Value::Float(_));
            let ty = self
                .stated_type(context, target, locals)?
                .or_else(|| result_type(target, results).filter(|_| is_number));
            locals[local] = match ty {
                Some(ty) => self.request_register(value, ty)?.into(),
                None => value.clone(),
            };
        }
        Ok(())
    }
}

/// The type that the pattern gives to a target, if that is one of its results.
pub(super) fn result_type(target: &Target, results: &ResultTypes) -> Option<Type> {
    results
        .iter()
        .find(|&&(result, _)| matches!(target.destination.place, Place::Local(local) if local == result))
        .map(|&(_, ty)| ty)
}
