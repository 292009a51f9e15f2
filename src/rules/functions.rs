//! The rule language's operators and pure functions.

use std::cmp::Ordering;

use dashu_int::ops::{BitTest, PowerOfTwo, UnsignedAbs};

use super::eval::Evaluated;
use super::names::matches;
use super::subtarget::triple_matches;
use super::syntax::{Function, Operator};
use super::{Action, Change, Context, Host, Query, RuleSet, Stop, Value};
use crate::mir::{Int, Type, low_ones, wrap_unsigned};

/// The longest list, which bounds every loop.
const MAX_LIST_LENGTH: usize = Type::MAX_BITS as usize;
/// The widest integer.
const MAX_INT_BITS: usize = 8 * Type::MAX_BITS as usize;

pub(super) fn apply_operator(operator: Operator, left: &Value, right: &Value) -> Evaluated {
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
        (Operator::Add, Value::Text(a), b) if a.len() < MAX_LIST_LENGTH => {
            Ok(format!("{a}{}", b.text().map_or_else(|_| b.to_string(), str::to_owned)).as_str().into())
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

fn list(entries: impl Iterator<Item = Value>) -> Evaluated {
    let entries: Vec<Value> = entries.take(MAX_LIST_LENGTH + 1).collect();
    if entries.len() > MAX_LIST_LENGTH {
        return Err(Stop::mistake(format!("a list may have at most {MAX_LIST_LENGTH} entries")));
    }
    Ok(Value::List(entries.into()))
}

fn positive(value: &Value) -> Result<u32, Stop> {
    value.count().ok().filter(|&count| count > 0).ok_or_else(|| value.expected("a positive count"))
}

/// `shape` with these lanes, unless that is too large to represent.
fn with_lanes(shape: Type, lanes: &Value) -> Evaluated {
    let count = positive(lanes)?;
    if count > Type::MAX_BITS { Err(lanes.expected("fewer lanes")) } else { Ok(shape.with_lanes(count).into()) }
}

impl Context<'_> {
    /// The type that a type, a type index or a register stands for.
    #[inline]
    pub fn type_in(&self, host: &dyn Host, value: &Value) -> Result<Type, Stop> {
        match value {
            Value::Type(ty) => Ok(*ty),
            Value::Reg(reg) => Ok(host.type_of(*reg)),
            Value::Int(_) => self.type_index(value).map(|index| self.query.types[index]),
            _ => Err(value.expected("a type, a type index or a register")),
        }
    }

    #[inline]
    fn type_index(&self, value: &Value) -> Result<usize, Stop> {
        let exists = |index: &usize| {
            self.query.types.get(*index).is_some_and(|ty| !ty.is_none() || self.query.opcode.is_intrinsic())
        };
        let index = usize::try_from(value.int()?).ok().filter(exists);
        index.ok_or_else(|| Stop::mistake(format!("{} has no type index {value}", self.query.opcode)))
    }

    pub(super) fn apply(&self, host: &mut dyn Host, function: Function, arguments: &[Value]) -> Evaluated {
        let Query { opcode, rules, predicate, access, immediate, .. } = *self.query;
        let ty = |position: usize| self.type_in(host, &arguments[position]);
        let legal_if = |matches: bool| if matches { Action::Legal.into() } else { false.into() };
        Ok(match function {
            Function::Opcode => Value::Opcode(opcode),
            Function::Immediate => immediate.into(),
            Function::Predicate => predicate.map_or(Value::Nothing, Value::Predicate),
            Function::MemType => access.ty.into(),
            Function::MemBits => access.ty.bits().into(),
            Function::AlignBits => (Int::from(8) << access.log2_align_bytes as usize).into(),
            Function::IsAtomic => access.is_atomic.into(),
            Function::IsVolatile => access.is_volatile.into(),
            Function::IsBFloat => (rules == RuleSet::BFLOAT).into(),

            Function::Type => ty(0)?.into(),
            Function::Bits => ty(0)?.bits().into(),
            Function::Lanes => ty(0)?.lanes().into(),
            Function::Element => ty(0)?.element().into(),
            Function::ElementBits => ty(0)?.element_bits().into(),
            Function::AddressSpace => ty(0)?.address_space().map_or(-1, i64::from).into(),
            Function::IsScalar => ty(0)?.is_scalar().into(),
            Function::IsPointer => ty(0)?.is_pointer().into(),
            Function::IsVector => ty(0)?.is_vector().into(),
            Function::IsScalable => ty(0)?.is_scalable().into(),
            Function::HasPointers => ty(0)?.address_space().is_some().into(),
            Function::Scalar => Type::scalar(positive(&arguments[0])?).into(),
            Function::Vector => with_lanes(ty(1)?.element(), &arguments[0])?,
            Function::WithElement => ty(0)?.with_element(ty(1)?).into(),
            Function::WithLanes => with_lanes(ty(0)?, &arguments[1])?,
            Function::ChangeTo => Value::Change(Change { index: self.type_index(&arguments[0])?, ty: ty(1)? }),

            Function::Triple => triple_matches(arguments[0].text()?, self.subtarget.triple()).into(),
            Function::Os => <&str>::from(self.subtarget.platform()?.os).into(),
            Function::Environment => <&str>::from(self.subtarget.platform()?.environment).into(),
            Function::ObjectFormat => <&str>::from(self.subtarget.platform()?.object_format).into(),
            Function::OsIsAtLeast => {
                (self.subtarget.platform()?.version >= (arguments[0].count()?, arguments[1].count()?)).into()
            }
            Function::NeedsPlatform => self.subtarget.platform().map(|_| true)?.into(),
            Function::Option => {
                let value = self.subtarget.option(arguments[0].text()?);
                value.ok_or_else(|| arguments[0].expected("a name listed under `options`"))?.into()
            }
            Function::IsLegal => {
                let Value::Opcode(opcode) = arguments[0] else { return Err(arguments[0].expected("a generic opcode")) };
                let types = (1..arguments.len()).map(ty).collect::<Result<Vec<_>, _>>()?;
                host.is_legal(*self, &Query::new(opcode, &types))?.into()
            }
            Function::TypesAre => any(arguments, |types| self.types_are(types.entries()))?.into(),
            Function::LegalForCartesianProduct => legal_if(self.is_in_product(arguments)?),
            Function::LegalForTypesWithMemDesc => legal_if(any(arguments, |entry| self.is_described_by(entry))?),
            _ => return compute(function, arguments),
        })
    }

    fn types_are(self, types: &[Value]) -> Result<bool, Stop> {
        for (index, wanted) in types.iter().enumerate() {
            if self.query.types.get(index) != Some(&wanted.ty()?) {
                return self.type_index(&(index as u32).into()).map(|_| false);
            }
        }
        Ok(true)
    }

    /// A single list holds the choices for both index 0 and index 1.
    fn is_in_product(self, lists: &[Value]) -> Result<bool, Stop> {
        for (&ty, choices) in self.query.types.iter().zip(lists.iter().cycle()).take(lists.len().max(2)) {
            if !ty.is_none() && !choices.list()?.contains(&ty.into()) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn is_described_by(self, entry: &Value) -> Result<bool, Stop> {
        let [value, pointer, memory, align_bits] = entry.list()? else {
            return Err(entry.expected("[type, pointer, memory type, alignment in bits]"));
        };
        let access = self.query.access;
        Ok([value.ty()?, pointer.ty()?] == self.query.types[..2]
            && memory.ty()?.bits() == access.ty.bits()
            && u128::from(align_bits.count()?) <= 8 << access.log2_align_bytes)
    }
}

fn any(values: &[Value], test: impl Fn(&Value) -> Result<bool, Stop>) -> Result<bool, Stop> {
    values.iter().map(test).find(|outcome| !matches!(outcome, Ok(false))).unwrap_or(Ok(false))
}

/// The functions of numbers, text and lists.
fn compute(function: Function, arguments: &[Value]) -> Evaluated {
    let first = &arguments[0];
    Ok(match function {
        Function::Min => arguments
            .iter()
            .try_fold(first.int()?, |least, each| each.int().map(|each| least.min(each)))?
            .clone()
            .into(),
        Function::Max => {
            arguments.iter().try_fold(first.int()?, |most, each| each.int().map(|each| most.max(each)))?.clone().into()
        }
        Function::Log2 if *first.int()? <= Int::ZERO => return Err(first.expected("a positive number")),
        Function::Log2 => (first.int()?.bit_len() as u32 - 1).into(),
        Function::IsPow2 => (*first.int()? > Int::ZERO && first.int()?.unsigned_abs().is_power_of_two()).into(),
        Function::NextPow2 => first.count()?.next_power_of_two().into(),
        Function::RoundUp => first.count()?.next_multiple_of(positive(&arguments[1])?).into(),
        Function::Ones => low_ones(first.count()?).into(),
        Function::SplatBits => {
            let (period, bits) = (positive(&arguments[1])?, arguments[2].count()?);
            let ones_each_period = low_ones(bits.next_multiple_of(period)) / low_ones(period);
            wrap_unsigned(&(wrap_unsigned(first.int()?, period) * ones_each_period), bits).into()
        }
        Function::IsRegister => matches!(first, Value::Reg(_)).into(),
        Function::Length => (first.entries().len() as u32).into(),
        Function::Range => {
            let (from, to, step) = (first.i64()?, arguments[1].i64()?, arguments.get(2).map_or(Ok(1), Value::i64)?);
            let numbers = std::iter::successors(Some(from), |number| number.checked_add(step));
            list(numbers.take_while(|&number| if step < 0 { number > to } else { number < to }).map(Value::from))?
        }
        Function::Sublist => {
            let (from, to) = (arguments[1].count()? as usize, arguments[2].count()? as usize);
            Value::List(first.list()?.iter().take(to).skip(from).cloned().collect())
        }
        Function::Fields => list(first.text()?.split_terminator(arguments[1].text()?).map(Value::from))?,
        Function::Matches => matches(arguments[1].text()?, first.text().unwrap_or_default()).into(),
        // Text that is no number, such as that of an absent attribute, counts as 0.
        _ => Int::from_str_with_radix_prefix(first.text()?.trim()).map_or(Int::ZERO, |(number, _)| number).into(),
    })
}
