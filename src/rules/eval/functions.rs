//! The built-in functions of the query, the subtarget, and plain values.

use dashu_int::ops::{BitTest, PowerOfTwo, UnsignedAbs};

use super::super::machine::Machine;
use super::super::program::{Function, matches};
use super::super::query::{Query, RuleSet};
use super::super::stop::Stop;
use super::super::value::{Change, Value};
use super::host::Evaluated;
use super::operators::list;
use crate::mir::{Int, Type, VReg, low_ones, wrap_unsigned};

/// Any function but `isLegal`, which asks the rules.
pub fn apply(
    machine: &Machine,
    query: &Query,
    type_of: impl Fn(VReg) -> Type,
    function: Function,
    arguments: &[Value],
) -> Evaluated {
    let Query { opcode, rules, predicate, access, immediate, .. } = query;
    let ty = |position: usize| query.type_in(&arguments[position], &type_of);
    Ok(match function {
        Function::Opcode => Value::Opcode(*opcode),
        Function::Immediate => (*immediate).into(),
        Function::Predicate => predicate.map_or(Value::Nothing, Value::Predicate),
        Function::MemType => access.ty.into(),
        Function::MemBits => access.ty.bits().into(),
        Function::AlignBits => (Int::from(8) << access.log2_align_bytes as usize).into(),
        Function::IsAtomic => access.is_atomic.into(),
        Function::IsVolatile => access.is_volatile.into(),
        Function::Ordering => access.ordering.map_or("", <&str>::from).into(),
        Function::IsBFloat => (*rules == RuleSet::BFLOAT).into(),
        Function::TypesAre => any(arguments, |types| types_are(query, types.entries()))?.into(),
        Function::TypesAreAmong => types_are_among(query, arguments)?.into(),
        Function::AccessIsAmong => any(arguments, |entry| describes(entry, query))?.into(),
        Function::ChangeTo => Value::Change(Change { index: query.type_index(&arguments[0])?, ty: ty(1)? }),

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
        Function::Vector => with_lanes(ty(1)?.element(), &arguments[0])?,
        Function::WithElement => ty(0)?.with_element(ty(1)?).into(),
        Function::WithLanes => with_lanes(ty(0)?, &arguments[1])?,

        Function::Triple => machine.triple_matches(arguments[0].text()?).into(),
        Function::LlvmRelease => u32::from(machine.release.number()).into(),
        Function::Os => <&str>::from(machine.platform()?.os).into(),
        Function::Environment => <&str>::from(machine.platform()?.environment).into(),
        Function::ObjectFormat => <&str>::from(machine.platform()?.object_format).into(),
        Function::OsIsAtLeast => (machine.platform()?.version >= (arguments[0].count()?, arguments[1].count()?)).into(),
        Function::NeedsPlatform => machine.platform().map(|_| true)?.into(),
        Function::Option => {
            let value = machine.option(arguments[0].text()?);
            value.ok_or_else(|| arguments[0].expected("a name listed under `options`"))?.into()
        }
        _ => return compute(function, arguments),
    })
}

pub fn types_are(query: &Query, types: &[Value]) -> Result<bool, Stop> {
    for (index, wanted) in types.iter().enumerate() {
        if !type_is(query, index, wanted)? {
            return Ok(false);
        }
    }
    Ok(true)
}

#[inline]
pub fn type_is(query: &Query, index: usize, wanted: &Value) -> Result<bool, Stop> {
    match (query.types.get(index), wanted.ty()?) {
        (Some(&ty), wanted) if ty == wanted || !ty.is_none() => Ok(ty == wanted),
        _ => query.type_index(&(index as u32).into()).map(|_| false),
    }
}

/// A single list holds the choices for both index 0 and index 1.
fn types_are_among(query: &Query, lists: &[Value]) -> Result<bool, Stop> {
    for (&ty, choices) in query.types.iter().zip(lists.iter().cycle()).take(lists.len().max(2)) {
        if !ty.is_none() && !choices.list()?.contains(&ty.into()) {
            return Ok(false);
        }
    }
    Ok(true)
}

fn describes(entry: &Value, query: &Query) -> Result<bool, Stop> {
    let [value, pointer, memory, align_bits] = entry.list()? else {
        return Err(entry.expected("[type, pointer, memory type, alignment in bits]"));
    };
    Ok([value.ty()?, pointer.ty()?] == query.types[..2]
        && memory.ty()?.bits() == query.access.ty.bits()
        && u128::from(align_bits.count()?) <= 8 << query.access.log2_align_bytes)
}

fn positive(value: &Value) -> Result<u32, Stop> {
    value.count().ok().filter(|&count| count > 0).ok_or_else(|| value.expected("a positive count"))
}

/// `shape` with these lanes, unless that is too large to represent.
fn with_lanes(shape: Type, lanes: &Value) -> Evaluated {
    let count = positive(lanes)?;
    if count > Type::MAX_BITS { Err(lanes.expected("fewer lanes")) } else { Ok(shape.with_lanes(count).into()) }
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
        Function::IsRegister => (matches!(first, Value::Reg(_)) || first.planned_type().is_some()).into(),
        Function::Scalar => Type::scalar(positive(first)?).into(),
        Function::Length => (first.entries().len() as u32).into(),
        Function::Range => {
            let (from, to, step) = (first.i64()?, arguments[1].i64()?, arguments[2].i64()?);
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
