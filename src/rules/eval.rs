//! Evaluates expressions, and with them rules.

use std::sync::Arc;

use smallvec::SmallVec;

use super::functions::apply_operator;
use super::syntax::{ActionName, Body, Code, Expr, Instruction, Line, Pattern, Primitive};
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
        if let Stop::Mistake(error) = &mut self
            && error.location.file.is_empty()
        {
            error.location = location();
        }
        self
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
        let stop = match self.run_rule(&mut NoHost, rule) {
            Ok(Value::Bool(false)) => return None,
            Ok(Value::Action(action)) => return Some(Arc::unwrap_or_clone(action)),
            Ok(other) => other.expected("an action"),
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
        self.evaluate(host, body, &mut locals).map_err(|stop| stop.at(|| table.location(unit.body)))
    }

    /// Evaluates the call in an `expand` rule.
    pub fn run_deferred(self, host: &mut dyn Host, deferred: &Deferred) -> Evaluated {
        self.evaluate(host, &deferred.call, &mut deferred.locals.iter().cloned().collect::<Values>())
    }

    /// Calls a definition or expansion.
    fn call(self, host: &mut dyn Host, id: MacroId, locals: &mut Values) -> Evaluated {
        let table = self.subtarget.table();
        let (code, callee) = (table.macro_code(id)?, self.deeper()?);
        callee.bind_parameters(host, code, locals)?;
        let result = match &code.body {
            Body::Expression(body) => callee.evaluate(host, body, locals),
            Body::Expansion(pattern, lines) => host.expansion(callee, id, pattern.as_ref(), lines, locals),
        };
        if let (Ok(value), true) = (&result, code.parameters.is_empty() && table.ignores_instruction(code)) {
            _ = self.subtarget.constants[id.as_u32() as usize].set(value.clone());
        }
        // A definition with parameters is mostly at fault for what it was given, so its caller takes the blame.
        if code.parameters.is_empty() { result.map_err(|stop| stop.at(|| table.macro_location(id))) } else { result }
    }

    pub(super) fn bind_parameters(self, host: &mut dyn Host, code: &Code, locals: &mut Values) -> Result<(), Stop> {
        let given = locals.len();
        locals.reserve(code.local_count.saturating_sub(given));
        (given..code.local_count).for_each(|_| locals.push(Value::Nothing));
        for (local, default) in code.parameters.iter().enumerate().skip(given) {
            let default = default.as_ref().ok_or_else(|| Stop::mistake("too few arguments"))?;
            locals[local] = self.evaluate(host, default, locals)?;
        }
        Ok(())
    }

    pub fn evaluate_all(self, host: &mut dyn Host, exprs: &[Expr], locals: &mut [Value]) -> Result<Values, Stop> {
        let mut values = Values::new();
        self.evaluate_into(host, exprs, locals, &mut values).map(|()| values)
    }

    #[inline]
    fn evaluate_into(
        self,
        host: &mut dyn Host,
        exprs: &[Expr],
        locals: &mut [Value],
        values: &mut Values,
    ) -> Result<(), Stop> {
        exprs.iter().try_for_each(|expr| self.evaluate(host, expr, locals).map(|value| values.push(value)))
    }

    /// Calls `call` on the values of `exprs`. Most calls have at most one, which is lent where it lies.
    #[inline]
    fn with_arguments(
        self,
        host: &mut dyn Host,
        exprs: &[Expr],
        locals: &mut [Value],
        call: impl FnOnce(&mut dyn Host, &[Value]) -> Evaluated,
    ) -> Evaluated {
        let mut values = Values::new();
        let arguments = match exprs {
            [Expr::Literal(value)] => std::slice::from_ref(value),
            &[Expr::Local(local)] => &locals[local..=local],
            _ => self.evaluate_into(host, exprs, locals, &mut values).map(|()| &values)?,
        };
        call(host, arguments)
    }

    #[inline]
    pub fn evaluate(self, host: &mut dyn Host, expr: &Expr, locals: &mut [Value]) -> Evaluated {
        match expr {
            Expr::Literal(value) => Ok(value.clone()),
            Expr::Local(local) => Ok(locals[*local].clone()),
            _ => self.evaluate_compound(host, expr, locals),
        }
    }

    fn evaluate_compound(self, host: &mut dyn Host, expr: &Expr, locals: &mut [Value]) -> Evaluated {
        let mut value_of = |expr: &Expr| self.evaluate(host, expr, locals);
        Ok(match expr {
            Expr::Literal(_) | Expr::Local(_) => value_of(expr)?,
            Expr::Pointers { shape, address_space } => {
                shape.with_element(self.subtarget.pointer(*address_space)).into()
            }
            Expr::Feature(feature) => self.subtarget.features[*feature].into(),
            Expr::List(entries) => Value::List(entries.iter().map(value_of).collect::<Result<_, _>>()?),
            Expr::Not(operand) => (!value_of(operand)?.is_true()?).into(),
            Expr::And(sides) | Expr::Or(sides) => {
                let left = value_of(&sides[0])?;
                if left.is_true()? == matches!(expr, Expr::Or(_)) { left } else { value_of(&sides[1])? }
            }
            Expr::Binary(operator, sides) => apply_operator(*operator, &value_of(&sides[0])?, &value_of(&sides[1])?)?,
            Expr::Conditional(parts) => {
                let chosen = if value_of(&parts[0])?.is_true()? { 1 } else { 2 };
                value_of(&parts[chosen])?
            }
            Expr::AnyOf(entry, parts) => self.any_of(host, *entry, parts, locals)?,
            Expr::Function(function, arguments) => {
                return self
                    .with_arguments(host, arguments, locals, |host, values| self.apply(host, *function, values));
            }
            Expr::Primitive(primitive, arguments) => {
                return self
                    .with_arguments(host, arguments, locals, |host, values| host.primitive(self, *primitive, values));
            }
            Expr::Macro(id, arguments) => {
                if let Some(value) = self.subtarget.constants[id.as_u32() as usize].get() {
                    return Ok(value.clone());
                }
                let mut values = Values::new();
                self.evaluate_into(host, arguments, locals, &mut values)?;
                return self.call(host, *id, &mut values);
            }
            Expr::Action { condition: Some(condition), .. } if !value_of(condition)?.is_true()? => false.into(),
            Expr::Action { name, argument, .. } => self.action(host, *name, argument.as_ref(), locals)?.into(),
            Expr::Instruction(instruction, ty) => {
                let ty = ty.as_deref().map(value_of).transpose()?.map(|ty| self.type_in(host, &ty)).transpose()?;
                host.instruction(self, instruction, ty, locals)?
            }
        })
    }

    fn any_of(
        self,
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

    fn action(
        self,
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
