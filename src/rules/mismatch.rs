//! Saying why a rule does not match.

use super::eval::{Context, NoHost};
use super::syntax::{Body, Expr, Function, Operator};
use super::{Query, RuleId, Stop, Subtarget, Value};

impl Subtarget {
    /// The conditions of a rule that do not hold for a query, such as `bits(0) is 32, not < 32`.
    pub fn why_not(&self, rule: RuleId, query: &Query) -> String {
        let (context, table) = (Context::new(self, query), self.table());
        let reasons = table.code(&table.rules[rule]).map_err(Stop::from).and_then(|code| {
            let Body::Expression(body) = &code.body else { return Ok(Vec::new()) };
            context.reasons(body, &mut vec![Value::Nothing; code.local_count])
        });
        let mut reasons = reasons.unwrap_or_else(|_| vec!["it cannot be evaluated".to_owned()]);
        reasons.dedup();
        reasons.join("; ")
    }
}

impl Context<'_> {
    /// Why an expression is false. It looks into definitions that are rules, but not into those that are conditions.
    fn reasons(self, expr: &Expr, locals: &mut [Value]) -> Result<Vec<String>, Stop> {
        let holds = |expr, locals: &mut [Value]| self.evaluate(&mut NoHost, expr, locals)?.is_true();
        let reason = match expr {
            Expr::And(sides) => return self.reasons(&sides[usize::from(holds(&sides[0], locals)?)], locals),
            Expr::Or(sides) => return Ok([self.reasons(&sides[0], locals)?, self.reasons(&sides[1], locals)?].concat()),
            Expr::Conditional(parts) => {
                return self.reasons(&parts[2 - usize::from(holds(&parts[0], locals)?)], locals);
            }
            Expr::Action { condition: Some(condition), .. } => return self.reasons(condition, locals),
            Expr::Macro(id, arguments) if self.makes_action(expr) => {
                let code = self.subtarget.table().macro_code(*id)?;
                let values = self.evaluate_all(&mut NoHost, arguments, locals)?;
                // The `c` of `minScalarIf(c, ...)` is best explained where it is written.
                if let (Some(Value::Bool(false)), true) =
                    (values.first(), self.subtarget.table().macro_name(*id).ends_with("If"))
                {
                    return self.reasons(&arguments[0], locals);
                }
                let Body::Expression(body) = &code.body else { return Ok(Vec::new()) };
                let mut locals = values;
                self.bind_parameters(&mut NoHost, code, &mut locals)?;
                return self.reasons(body, &mut locals);
            }
            Expr::Function(
                Function::TypesAre | Function::LegalForCartesianProduct | Function::LegalForTypesWithMemDesc,
                _,
            ) => "the types are not among those listed".to_owned(),
            Expr::Feature(_) => format!("{} is off", self.spell(expr, locals)?),
            Expr::Not(operand) => format!("{} is true", self.spell(operand, locals)?),
            Expr::Binary(operator, sides) => {
                let [left, right] = [&sides[0], &sides[1]].map(|side| self.evaluate(&mut NoHost, side, locals));
                let (name, left) = (self.spell(&sides[0], locals)?, left?.to_string());
                let subject = if name == left { format!("{left} is") } else { format!("{name} is {left},") };
                format!("{subject} not {} {}", operator.symbol(), right?)
            }
            Expr::AnyOf(..) => "no entry of its list fits".to_owned(),
            _ => format!("{} is false", self.spell(expr, locals)?),
        };
        Ok(vec![reason])
    }

    fn makes_action(self, expr: &Expr) -> bool {
        match expr {
            Expr::Action { .. }
            | Expr::Function(Function::LegalForCartesianProduct | Function::LegalForTypesWithMemDesc, _) => true,
            Expr::And(sides) | Expr::Or(sides) => self.makes_action(&sides[1]),
            Expr::Conditional(parts) => self.makes_action(&parts[1]),
            Expr::Macro(id, _) => match self.subtarget.table().macro_code(*id).map(|code| &code.body) {
                Ok(Body::Expression(body)) => self.makes_action(body),
                _ => false,
            },
            _ => false,
        }
    }

    /// A call with the values of its arguments, a feature's name, or else a value.
    fn spell(self, expr: &Expr, locals: &mut [Value]) -> Result<String, Stop> {
        let table = self.subtarget.table();
        let (name, arguments) = match expr {
            Expr::Feature(feature) => return Ok(table.text(table.features[*feature].key()).to_owned()),
            Expr::Binary(operator, sides) if *operator != Operator::Index => {
                return Ok(format!(
                    "({} {} {})",
                    self.spell(&sides[0], locals)?,
                    operator.symbol(),
                    self.spell(&sides[1], locals)?
                ));
            }
            Expr::Function(function, arguments) => (function.into(), arguments),
            Expr::Macro(id, arguments) => (table.macro_name(*id), arguments),
            _ => return Ok(self.evaluate(&mut NoHost, expr, locals)?.to_string()),
        };
        let arguments: Vec<String> =
            self.evaluate_all(&mut NoHost, arguments, locals)?.iter().map(Value::to_string).collect();
        Ok(if arguments.is_empty() { name.to_owned() } else { format!("{name}({})", arguments.join(", ")) })
    }
}
