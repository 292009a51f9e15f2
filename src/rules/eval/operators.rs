//! The operators of the rule language, and the bounds on the values that they make.

use std::cmp::Ordering;

use dashu_int::ops::BitTest;

use super::super::program::Operator;
use super::super::stop::Stop;
use super::super::value::Value;
use super::host::Evaluated;
use crate::mir::{Int, Type};

/// The longest list, which bounds every loop, and the longest text.
const MAX_LIST_LENGTH: usize = Type::MAX_BITS as usize;
/// How deep lists may hold lists.
const MAX_LIST_DEPTH: usize = 16;
/// The widest integer.
const MAX_INT_BITS: usize = 8 * Type::MAX_BITS as usize;

pub fn apply(operator: Operator, left: &Value, right: &Value) -> Evaluated {
    let ordered = |holds: fn(Ordering) -> bool| Ok(compare(left, right)?.is_some_and(holds).into());
    match (operator, left, right) {
        (Operator::Equal, ..) => Ok((left == right).into()),
        (Operator::NotEqual, ..) => Ok((left != right).into()),
        (Operator::Less, ..) => ordered(Ordering::is_lt),
        (Operator::LessOrEqual, ..) => ordered(Ordering::is_le),
        (Operator::Greater, ..) => ordered(Ordering::is_gt),
        (Operator::GreaterOrEqual, ..) => ordered(Ordering::is_ge),
        (Operator::In, _, Value::Text(text) | Value::Intrinsic(text)) => Ok(text.contains(left.text()?).into()),
        (Operator::In, ..) => Ok(right.list()?.contains(left).into()),
        (Operator::Index, ..) => {
            let entry = left.list()?.get(right.count()? as usize).cloned();
            entry.ok_or_else(|| Stop::mistake(format!("{left} has no entry {right}")))
        }
        (Operator::Add, Value::List(a), Value::List(b)) => list(a.iter().chain(b.iter()).cloned()),
        (Operator::Add, Value::Text(a), b) => {
            let text = b.text().map_or_else(|_| format!("{a}{b}"), |b| [a, b].concat());
            if text.len() > MAX_LIST_LENGTH {
                return Err(Stop::mistake(format!("a text may have at most {MAX_LIST_LENGTH} bytes")));
            }
            Ok(text.as_str().into())
        }
        (_, Value::Float(_), _) | (_, _, Value::Float(_)) => float_arithmetic(operator, float(left)?, float(right)?),
        _ => integer_arithmetic(operator, left.int()?, right),
    }
}

fn compare(left: &Value, right: &Value) -> Result<Option<Ordering>, Stop> {
    match (left, right) {
        (Value::Int(a), Value::Int(b)) => Ok(Some(a.cmp(b))),
        _ => Ok(float(left)?.partial_cmp(&float(right)?)),
    }
}

fn float(value: &Value) -> Result<f64, Stop> {
    match value {
        Value::Float(value) => Ok(*value),
        Value::Int(value) => Ok(value.to_f64().value()),
        _ => Err(value.expected("a number")),
    }
}

fn float_arithmetic(operator: Operator, a: f64, b: f64) -> Evaluated {
    Ok(Value::Float(match operator {
        Operator::Add => a + b,
        Operator::Subtract => a - b,
        Operator::Multiply => a * b,
        Operator::Divide => a / b,
        _ => return Err(Stop::mistake("this operator takes integers")),
    }))
}

fn integer_arithmetic(operator: Operator, a: &Int, right: &Value) -> Evaluated {
    let b = right.int()?;
    let result = match operator {
        Operator::Divide | Operator::Remainder if b.is_zero() => return Err(Stop::mistake("division by zero")),
        Operator::Divide => a / b,
        Operator::Remainder => a % b,
        Operator::Add => a + b,
        Operator::Subtract => a - b,
        Operator::Multiply => a * b,
        Operator::BitOr => a | b,
        Operator::BitXor => a ^ b,
        Operator::ShiftLeft => a << right.count()? as usize,
        Operator::ShiftRight => a >> right.count()? as usize,
        _ => a & b,
    };
    if result.bit_len() > MAX_INT_BITS {
        return Err(Stop::mistake(format!("an integer may have at most {MAX_INT_BITS} bits")));
    }
    Ok(result.into())
}

pub fn list(entries: impl Iterator<Item = Value>) -> Evaluated {
    let entries: Vec<Value> = entries.take(MAX_LIST_LENGTH + 1).collect();
    if entries.len() > MAX_LIST_LENGTH {
        return Err(Stop::mistake(format!("a list may have at most {MAX_LIST_LENGTH} entries")));
    }
    Ok(Value::List(entries.into()))
}

/// A list that may hold lists.
pub fn nested_list(entries: &[Value]) -> Evaluated {
    fn fits(entries: &[Value], depth: usize, room: &mut usize) -> bool {
        let has_room = room.checked_sub(entries.len()).map(|left| *room = left).is_some();
        let inner_fits = |entry: &Value| !matches!(entry, Value::List(inner) if !fits(inner, depth + 1, room));
        has_room && depth <= MAX_LIST_DEPTH && entries.iter().all(inner_fits)
    }
    match fits(entries, 1, &mut (4 * MAX_LIST_LENGTH)) {
        true => Ok(Value::List(entries.into())),
        false => Err(Stop::mistake(format!("this list is too large, or nests more than {MAX_LIST_DEPTH} deep"))),
    }
}
