//! Saying why a rule does not match.

use super::super::program::{
    ArchivedBody, ArchivedProgram, DefinitionId, Function, Node, NodeId, Operator, RuleId, Run,
};
use super::super::value::Value;
use super::evaluator::{Evaluator, Flow, Values};

/// The conditions of a rule that do not hold, such as `bits(0) is 32, not < 32`.
pub fn why_not(evaluator: &mut Evaluator, rule: RuleId) -> String {
    let rule = &evaluator.program.rules[rule.index()];
    let reasons = reasons(evaluator, rule.body, &mut vec![Value::Nothing; rule.local_count.to_native().into()]);
    let mut reasons = reasons.unwrap_or_else(|_| vec!["it cannot be evaluated".to_owned()]);
    reasons.dedup();
    reasons.join("; ")
}

/// Why an expression is false. It looks into definitions that are rules, but not into those that are conditions.
fn reasons(evaluator: &mut Evaluator, id: NodeId, locals: &mut [Value]) -> Flow<Vec<String>> {
    let reason = match evaluator.program.code.nodes[id.index()] {
        Node::And(sides) => {
            let [first, second] = sides.and_next();
            let culprit = if evaluator.value(first, locals)?.is_true()? { second } else { first };
            return reasons(evaluator, culprit, locals);
        }
        Node::Or(sides) => {
            let [first, second] = sides.and_next();
            return Ok([reasons(evaluator, first, locals)?, reasons(evaluator, second, locals)?].concat());
        }
        Node::Conditional(parts) => {
            let [condition, then, otherwise] = parts.and_next();
            let chosen = if evaluator.value(condition, locals)?.is_true()? { then } else { otherwise };
            return reasons(evaluator, chosen, locals);
        }
        Node::Call(callee, arguments) if makes_action(evaluator.program, id) => {
            return reasons_of_call(evaluator, callee, arguments, locals);
        }
        Node::Function(Function::TypesAre | Function::TypesAreAmong | Function::AccessIsAmong, _) => {
            "the types are not among those listed".to_owned()
        }
        Node::Feature(_) => format!("{} is off", spell(evaluator, id, locals)?),
        Node::Not(operand) => format!("{} is true", spell(evaluator, operand, locals)?),
        Node::Binary(operator, sides) => {
            let [left, right] = sides.and_next();
            let (name, left) = (spell(evaluator, left, locals)?, evaluator.value(left, locals)?.to_string());
            let subject = if name == left { format!("{left} is") } else { format!("{name} is {left},") };
            format!("{subject} not {} {}", operator.symbol(), evaluator.value(right, locals)?)
        }
        Node::AnyOf(..) => "no entry of its list fits".to_owned(),
        _ => format!("{} is false", spell(evaluator, id, locals)?),
    };
    Ok(vec![reason])
}

fn reasons_of_call(
    evaluator: &mut Evaluator,
    callee: DefinitionId,
    arguments: Run,
    locals: &mut [Value],
) -> Flow<Vec<String>> {
    let mut own = Values::new();
    evaluator.values(arguments, locals, &mut own)?;
    // The `c` of `minScalarIf(c, ...)` is best explained where it is written.
    if let (Some(Value::Bool(false)), Some(condition)) = (own.first(), arguments.first())
        && evaluator.machine.table.definition_name(callee).ends_with("If")
    {
        return reasons(evaluator, condition, locals);
    }
    let ArchivedBody::Expression(body) = evaluator.program.definitions[callee.index()].body else {
        return Ok(Vec::new());
    };
    evaluator.add_defaults(callee, &mut own)?;
    reasons(evaluator, body, &mut own)
}

fn makes_action(program: &ArchivedProgram, id: NodeId) -> bool {
    match program.code.nodes[id.index()] {
        Node::Action(..) => true,
        Node::And(parts) | Node::Or(parts) | Node::Conditional(parts) => {
            makes_action(program, parts.and_next::<2>()[1])
        }
        Node::Call(callee, _) => {
            matches!(program.definitions[callee.index()].body, ArchivedBody::Expression(body) if makes_action(program, body))
        }
        _ => false,
    }
}

/// A call with the values of its arguments, a feature's name, or else a value.
fn spell(evaluator: &mut Evaluator, id: NodeId, locals: &mut [Value]) -> Flow<String> {
    let (name, arguments) = match evaluator.program.code.nodes[id.index()] {
        Node::Feature(feature) => {
            return Ok(evaluator.program.variants.features[feature.index()].listing.name.to_string());
        }
        Node::Binary(operator, sides) if operator != Operator::Index => {
            let [left, right] = sides.and_next();
            return Ok(format!(
                "({} {} {})",
                spell(evaluator, left, locals)?,
                operator.symbol(),
                spell(evaluator, right, locals)?
            ));
        }
        Node::Function(function, arguments) => (function.into(), arguments),
        Node::Call(callee, arguments) => (evaluator.machine.table.definition_name(callee), arguments),
        _ => return Ok(evaluator.value(id, locals)?.to_string()),
    };
    let mut values = Values::new();
    evaluator.values(arguments, locals, &mut values)?;
    let values: Vec<String> = values.iter().map(Value::to_string).collect();
    Ok(if values.is_empty() { name.to_owned() } else { format!("{name}({})", values.join(", ")) })
}
