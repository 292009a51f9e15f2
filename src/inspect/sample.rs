//! Queries as text, and a small function that asks one.

use super::samples::{Case, Harness};
use crate::mir::{Dialect, Function, Opcode, Slot, Traits, Type, parse_type};
use crate::rules::{Access, Query};

/// Reads a query as it is displayed: `G_STORE s24, p1 :: s24 align 4`, `G_ICMP intpred(slt), s1, s48`.
pub fn parse_query(text: &str, dialect: &dyn Dialect) -> Result<Query, String> {
    let (operation, memory) = text.split_once("::").unwrap_or((text, ""));
    let (name, operands) = operation.trim().split_once(' ').unwrap_or((operation.trim(), ""));
    let hint = || Opcode::closest_to(name).map(|opcode| format!("; did you mean {opcode}?")).unwrap_or_default();
    let opcode = Opcode::from_name(name).ok_or_else(|| format!("there is no generic opcode {name}{}", hint()))?;
    let (mut types, mut predicate, mut immediate) = (Vec::new(), None, 0);
    for operand in operands.split(',').map(str::trim).filter(|operand| !operand.is_empty()) {
        match (operand.parse(), operand.parse()) {
            (Ok(number), _) => immediate = number,
            (_, Ok(condition)) => predicate = Some(condition),
            _ => types.push(parse_type(operand, dialect).map_err(|error| format!("in `{operand}`: {error}"))?),
        }
    }
    if types.len() != type_count(opcode) {
        return Err(format!("{opcode} has {} type indices, but {} types are given", type_count(opcode), types.len()));
    }
    let mut words: Vec<&str> = memory.split_whitespace().collect();
    let mut take = |word| words.iter().position(|&each| each == word).map(|at| words.remove(at)).is_some();
    let stated =
        ["unordered", "monotonic", "acquire", "release", "acq_rel", "seq_cst"].into_iter().find(|&it| take(it));
    let ordering = take("atomic").then_some("monotonic").or(stated).and_then(|word| word.parse().ok());
    let (is_atomic, is_volatile) = (ordering.is_some(), take("volatile"));
    let memory = words.join(" ");
    let (ty, align) = memory.split_once("align").unwrap_or((&memory, ""));
    let ty = match ty.trim() {
        "" if opcode.is(Traits::MEMORY) => types[0],
        "" => Type::NONE,
        ty => parse_type(ty, dialect)?,
    };
    let align: u32 = if align.is_empty() { Some(ty.bytes().next_power_of_two()) } else { align.trim().parse().ok() }
        .filter(|align: &u32| align.is_power_of_two())
        .ok_or("the alignment must be a power of two")?;
    let access = Access { ty, log2_align_bytes: align.ilog2() as u8, is_atomic, ordering, is_volatile };
    Ok(Query { predicate, immediate, access, ..Query::new(opcode, &types) })
}

/// How many type indices an opcode has.
pub fn type_count(opcode: Opcode) -> usize {
    let slots = opcode.signature().defs.iter().chain(opcode.signature().uses);
    slots.map(|slot| if let Slot::Reg(index) = slot { usize::from(*index) + 1 } else { 0 }).max().unwrap_or(0)
}

/// A function with one instruction of interest. [`Sample::of`] passes its operands and results through the registers
/// `$r0`, `$r1` and so on, a word at a time, as a calling convention would.
pub struct Sample {
    /// The function as a MIR document.
    pub text: String,
    /// The same, read.
    pub function: Function,
    /// The line of the instruction.
    pub line: u32,
}

impl Sample {
    /// The sample for a query, or why no valid instruction asks it.
    pub fn of(query: &Query, dialect: &dyn Dialect, word_bits: u32) -> Result<Sample, String> {
        let opcode = query.opcode;
        if opcode.is_intrinsic() || opcode.is(Traits::EXEMPT) {
            return Err(format!("{opcode} needs more than types: explain a file that holds it"));
        }
        Case::from(*query).sample(Harness::Registers(Type::scalar(word_bits)), "sample", dialect)
    }
}
