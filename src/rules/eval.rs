//! Evaluates expressions, and with them rules.

use std::sync::Arc;

use smallvec::SmallVec;

use super::functions::apply_operator;
use super::syntax::{ActionName, Body, Code, Expr, Instruction, Line, Operator, Pattern, Primitive};
use super::table::Unit;
use super::{Action, Decision, Deferred, Location, MacroId, Query, RuleId, Subtarget, TableError, Value};
use crate::mir::{Type, VReg};

/// How deep definitions, expansions and `isLegal` may call each other.
const MAX_CALL_DEPTH: u32 = 32;

/// Why an expansion, a hook or an action gives no results.
#[derive(Clone, Debug)]
pub enum Stop {
    /// The instruction is legal as it is.
    Keep,
    /// The rules that follow decide.
    Decline,
    /// The instruction cannot be legalized, for this reason.
    Refuse(String),
    /// The table is wrong. The location's file is empty until some caller knows it.
    Mistake(Box<TableError>),
}

impl Stop {
    /// A refusal.
    pub fn refuse(reason: impl Into<String>) -> Stop {
        Stop::Refuse(reason.into())
    }

    /// A mistake in the rule or statement that is running.
    pub fn mistake(message: impl Into<String>) -> Stop {
        Stop::Mistake(Box::new(TableError::new("", 0, message.into())))
    }

    /// Gives a mistake its location, unless it has a more precise one.
    pub(crate) fn at(mut self, location: impl FnOnce() -> Location) -> Stop {
        self.locate(location);
        self
    }

    fn locate(&mut self, location: impl FnOnce() -> Location) {
        if let Stop::Mistake(error) = self
            && error.location.file.is_empty()
        {
            error.location = location();
        }
    }

    pub(super) fn into_error(self, location: Location) -> TableError {
        match self.at(|| location.clone()) {
            Stop::Mistake(error) => *error,
            _ => TableError { location, message: "only an expansion may keep, decline or refuse".to_owned() },
        }
    }
}

impl From<&TableError> for Stop {
    fn from(error: &TableError) -> Stop {
        Stop::Mistake(Box::new(error.clone()))
    }
}

pub(super) type Evaluated = Result<Value, Stop>;

/// Does what needs a function to rewrite. By default it does not, which is all that rules get.
pub(crate) trait Host {
    fn type_of(&self, _: VReg) -> Type {
        Type::NONE
    }

    fn is_legal(&mut self, context: Context, query: &Query) -> Result<bool, Stop> {
        match (Context { query, ..context.deeper()? }).decide(0).action {
            Action::Mistake(error) => Err((&*error).into()),
            action => Ok(matches!(action, Action::Legal)),
        }
    }

    fn primitive(&mut self, _: Context, _: Primitive, _: &[Value]) -> Evaluated {
        Err(outside_expansion())
    }

    fn instruction(&mut self, _: Context, _: &Instruction, _: Option<Type>, _: &mut [Value]) -> Evaluated {
        Err(outside_expansion())
    }

    fn expansion(&mut self, _: Context, _: MacroId, _: Option<&Pattern>, _: &[Line], _: &mut [Value]) -> Evaluated {
        Err(outside_expansion())
    }
}

fn outside_expansion() -> Stop {
    Stop::mistake("a rule's condition sees only types, memory and features; this belongs in an expansion")
}

pub(super) struct NoHost;

impl Host for NoHost {}

/// What an expression is about.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub subtarget: &'a Subtarget,
    pub query: &'a Query,
    depth: u32,
}

type Values = SmallVec<[Value; 8]>;

/// The value of a literal or a local, where it lies.
#[inline(always)]
fn leaf<'v>(expr: &'v Expr, locals: &'v [Value]) -> Option<&'v Value> {
    match expr {
        Expr::Literal(value) => Some(value),
        Expr::Local(local) => Some(&locals[*local]),
        _ => None,
    }
}

#[inline(always)]
fn lent(outcome: &Evaluated) -> Result<&Value, Stop> {
    outcome.as_ref().map_err(Stop::clone)
}

impl<'a> Context<'a> {
    pub fn new(subtarget: &'a Subtarget, query: &'a Query) -> Context<'a> {
        Context { subtarget, query, depth: 0 }
    }

    fn deeper(self) -> Result<Context<'a>, Stop> {
        if self.depth == MAX_CALL_DEPTH {
            return Err(Stop::mistake(format!("calls nest more than {MAX_CALL_DEPTH} deep")));
        }
        Ok(Context { depth: self.depth + 1, ..self })
    }

    pub(super) fn decide(self, skipped: usize) -> Decision {
        let rules = self.subtarget.table().rules(self.query.rules);
        let decision = |(position, &rule): (usize, &RuleId)| {
            self.try_rule(rule).map(|action| Decision { action, rule: Some(rule), tried: position + 1 })
        };
        let no_rule = Decision { action: Action::NoRule, rule: None, tried: rules.len() };
        rules.iter().enumerate().skip(skipped).find_map(decision).unwrap_or(no_rule)
    }

    pub(super) fn try_rule(self, rule: RuleId) -> Option<Action> {
        let outcome = self.run_rule(&mut NoHost, rule);
        if matches!(outcome, Ok(Value::Bool(false))) {
            return None;
        }
        let stop = match outcome {
            Ok(Value::Action(action)) => return Some(Arc::unwrap_or_clone(action)),
            Ok(other) => other.expected("an action"),
            Err(Stop::Refuse(reason)) => return Some(Action::Unsupported(Some(reason.into()))),
            Err(stop) => stop,
        };
        Some(Action::Mistake(Arc::new(stop.into_error(self.subtarget.table().rule_location(rule)))))
    }

    /// Evaluates a rule, or the call in a `lowerings` entry.
    pub fn run_rule(self, host: &mut dyn Host, rule: RuleId) -> Evaluated {
        self.run(host, &self.subtarget.table().rules[rule])
    }

    pub(super) fn run(self, host: &mut dyn Host, unit: &Unit) -> Evaluated {
        let table = self.subtarget.table();
        let code = table.code(unit)?;
        let Body::Expression(body) = &code.body else { return Err(outside_expansion()) };
        let mut locals = Values::new();
        self.bind_parameters(host, code, &mut locals)?;
        let mut outcome = self.evaluate(host, body, &mut locals);
        if let Err(stop) = &mut outcome {
            stop.locate(|| table.location(unit.body));
        }
        outcome
    }

    /// Evaluates the call in an `expand` rule.
    pub fn run_deferred(self, host: &mut dyn Host, deferred: &Deferred) -> Evaluated {
        self.evaluate(host, &deferred.call, &mut deferred.locals.iter().cloned().collect::<Values>())
    }

    /// Calls a definition or expansion.
    #[inline(never)]
    fn call(&self, host: &mut dyn Host, id: MacroId, arguments: &[Expr], locals: &mut [Value]) -> Evaluated {
        let (table, constant) = (self.subtarget.table(), &self.subtarget.constants[id.as_u32() as usize]);
        if let Some(value) = constant.get() {
            return Ok(value.clone());
        }
        let mut own = Values::new();
        self.evaluate_into(host, arguments, locals, &mut own)?;
        let (code, callee) = (table.macro_code(id)?, self.deeper()?);
        callee.bind_parameters(host, code, &mut own)?;
        let mut run = || match &code.body {
            Body::Expression(body) => callee.evaluate(host, body, &mut own),
            Body::Expansion(pattern, lines) => host.expansion(callee, id, pattern.as_ref(), lines, &mut own),
        };
        // A definition with parameters is mostly at fault for what it was given, so its caller takes the blame.
        if !code.parameters.is_empty() {
            return run();
        }
        let mut outcome = run();
        match &mut outcome {
            Ok(value) if table.ignores_instruction(code) => _ = constant.set(value.clone()),
            Ok(_) => {}
            Err(stop) => stop.locate(|| table.macro_location(id)),
        }
        outcome
    }

    #[inline]
    pub(super) fn bind_parameters(&self, host: &mut dyn Host, code: &Code, locals: &mut Values) -> Result<(), Stop> {
        let given = locals.len();
        (given..code.local_count).for_each(|_| locals.push(Value::Nothing));
        for local in given..code.parameters.len() {
            let default = code.parameters[local].as_ref().ok_or_else(|| Stop::mistake("too few arguments"))?;
            locals[local] = self.evaluate(host, default, locals)?;
        }
        Ok(())
    }

    pub fn evaluate_all(self, host: &mut dyn Host, exprs: &[Expr], locals: &mut [Value]) -> Result<Values, Stop> {
        let mut values = Values::new();
        self.evaluate_into(host, exprs, locals, &mut values).map(|()| values)
    }

    fn evaluate_into(
        &self,
        host: &mut dyn Host,
        exprs: &[Expr],
        locals: &mut [Value],
        values: &mut Values,
    ) -> Result<(), Stop> {
        for expr in exprs {
            match leaf(expr, locals) {
                Some(&Value::Type(ty)) => values.push(Value::Type(ty)),
                Some(value) => values.push(value.clone()),
                None => values.push(self.evaluate_compound(host, expr, locals)?),
            }
        }
        Ok(())
    }

    /// Calls `call` on the values of `exprs`. Most calls have at most one, which is lent where it lies.
    #[inline(never)]
    fn with_arguments(
        &self,
        host: &mut dyn Host,
        exprs: &[Expr],
        locals: &mut [Value],
        call: impl FnOnce(&mut dyn Host, &[Value]) -> Evaluated,
    ) -> Evaluated {
        match exprs {
            [] => call(host, &[]),
            [only] if let Some(value) = leaf(only, locals) => call(host, std::slice::from_ref(value)),
            _ => {
                let mut values = Values::new();
                self.evaluate_into(host, exprs, locals, &mut values)?;
                call(host, &values)
            }
        }
    }

    #[inline]
    pub fn evaluate(&self, host: &mut dyn Host, expr: &Expr, locals: &mut [Value]) -> Evaluated {
        match leaf(expr, locals) {
            Some(value) => Ok(value.clone()),
            None => self.evaluate_compound(host, expr, locals),
        }
    }

    /// Whether a condition is true. That takes fewer values than to evaluate it.
    pub fn holds(&self, host: &mut dyn Host, expr: &Expr, locals: &mut [Value]) -> Result<bool, Stop> {
        Ok(match expr {
            Expr::Feature(feature) => self.subtarget.features[*feature],
            Expr::Not(operand) => !self.holds(host, operand, locals)?,
            Expr::And(sides) => self.holds(host, &sides[0], locals)? && self.holds(host, &sides[1], locals)?,
            Expr::Or(sides) => self.holds(host, &sides[0], locals)? || self.holds(host, &sides[1], locals)?,
            _ if let Some(value) = leaf(expr, locals) => value.is_true()?,
            _ => lent(&self.evaluate_compound(host, expr, locals))?.is_true()?,
        })
    }

    /// Only dispatches, so that a value is made where the caller wants it. Moving one is slow.
    fn evaluate_compound(&self, host: &mut dyn Host, expr: &Expr, locals: &mut [Value]) -> Evaluated {
        match expr {
            Expr::Literal(_) | Expr::Local(_) => self.evaluate(host, expr, locals),
            Expr::Pointers { shape, address_space } => {
                Ok(shape.with_element(self.subtarget.pointer(*address_space)).into())
            }
            Expr::Feature(_) | Expr::Not(_) => self.holds(host, expr, locals).map(Value::Bool),
            Expr::List(entries) => {
                self.with_arguments(host, entries, locals, |_, values| Ok(Value::List(values.into())))
            }
            Expr::And(sides) if self.holds(host, &sides[0], locals)? => self.evaluate(host, &sides[1], locals),
            Expr::And(_) => Ok(false.into()),
            Expr::Or(sides) => self.either(host, sides, locals),
            Expr::Binary(operator, sides) => self.operate(host, *operator, sides, locals),
            Expr::Conditional(parts) => {
                let chosen = if self.holds(host, &parts[0], locals)? { 1 } else { 2 };
                self.evaluate(host, &parts[chosen], locals)
            }
            Expr::AnyOf(entry, parts) => self.any_of(host, *entry, parts, locals),
            Expr::Function(function, arguments) => {
                self.with_arguments(host, arguments, locals, |host, values| self.apply(host, *function, values))
            }
            Expr::Primitive(primitive, arguments) => {
                self.with_arguments(host, arguments, locals, |host, values| host.primitive(*self, *primitive, values))
            }
            Expr::Macro(id, arguments) => self.call(host, *id, arguments, locals),
            Expr::Action { condition: Some(condition), .. } if !self.holds(host, condition, locals)? => {
                Ok(false.into())
            }
            Expr::Action { name, argument, .. } => self.action(host, *name, argument.as_ref(), locals).map(Value::from),
            Expr::Instruction(instruction, ty) => self.instruction(host, instruction, ty.as_deref(), locals),
        }
    }

    #[inline(never)]
    fn either(&self, host: &mut dyn Host, [first, second]: &[Expr; 2], locals: &mut [Value]) -> Evaluated {
        let first = self.evaluate(host, first, locals);
        if lent(&first)?.is_true()? { first } else { self.evaluate(host, second, locals) }
    }

    #[inline(never)]
    fn operate(
        &self,
        host: &mut dyn Host,
        operator: Operator,
        [left, right]: &[Expr; 2],
        locals: &mut [Value],
    ) -> Evaluated {
        let left = self.evaluate(host, left, locals);
        let left = lent(&left)?;
        match leaf(right, locals) {
            Some(right) => apply_operator(operator, left, right),
            None => apply_operator(operator, left, lent(&self.evaluate_compound(host, right, locals))?),
        }
    }

    #[inline(never)]
    fn instruction(
        &self,
        host: &mut dyn Host,
        instruction: &Instruction,
        ty: Option<&Expr>,
        locals: &mut [Value],
    ) -> Evaluated {
        let ty = ty.map(|ty| self.evaluate(host, ty, locals).and_then(|ty| self.type_in(host, &ty))).transpose()?;
        host.instruction(*self, instruction, ty, locals)
    }

    #[inline(never)]
    fn any_of(
        &self,
        host: &mut dyn Host,
        entry: usize,
        [list, condition]: &[Expr; 2],
        locals: &mut [Value],
    ) -> Evaluated {
        for value in self.evaluate(host, list, locals)?.list()? {
            locals[entry] = value.clone();
            let outcome = self.evaluate(host, condition, locals)?;
            if outcome.is_true()? {
                return Ok(outcome);
            }
        }
        Ok(false.into())
    }

    #[inline(never)]
    fn action(
        &self,
        host: &mut dyn Host,
        name: ActionName,
        argument: Option<&Arc<Expr>>,
        locals: &mut [Value],
    ) -> Result<Action, Stop> {
        let value = match (name, argument) {
            (ActionName::Expand, Some(call)) => {
                return Ok(Action::Expand(Deferred { call: call.clone(), locals: (&*locals).into() }));
            }
            (_, Some(argument)) => self.evaluate(host, argument, locals)?,
            (_, None) => Value::Nothing,
        };
        Ok(match (name, value) {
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
            (_, other) => return Err(other.expected("a change such as `changeTo(0, s32)`")),
        })
    }
}
