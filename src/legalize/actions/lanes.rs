//! `fewerElements` and `moreElements`.

use smallvec::{SmallVec, smallvec};

use super::elements::{access_element_in_parts, pad_shuffle, shuffle_in_parts};
use super::reductions::{pad_reduction, reduce_in_parts};
use super::shared::{lanes_of, not_implemented, pad};
use crate::legalize::op::{Op, Results, Rewritten};
use crate::legalize::pass::Emitter;
use crate::mir::Opcode::*;
use crate::mir::{Flags, Operand, Traits, VReg};

type Lanes = SmallVec<[VReg; 16]>;

pub(super) fn fewer_elements(emitter: &mut Emitter, op: &Op, index: usize, lanes: u32) -> Rewritten {
    match op.opcode {
        opcode if opcode.is(Traits::LANEWISE) => {
            Ok(in_groups_of_lanes(emitter, op, op.type_at(emitter.function(), index).lanes(), lanes))
        }
        G_EXTRACT_VECTOR_ELT | G_INSERT_VECTOR_ELT => access_element_in_parts(emitter, op, lanes),
        G_SHUFFLE_VECTOR => Ok(smallvec![shuffle_in_parts(emitter, op, lanes)]),
        opcode if opcode.combining().is_some() => reduce_in_parts(emitter, op, lanes),
        _ => Err(not_implemented(op, "fewerElements")),
    }
}

/// Flags hold lane by lane. But small lanes come to share a word again, where one that is poison would spoil all.
fn in_groups_of_lanes(emitter: &mut Emitter, op: &Op, total: u32, lanes: u32) -> Results {
    let shares_words = op.results.iter().any(|ty| !ty.element_bits().is_multiple_of(emitter.word().bits()));
    let flags = if shares_words { op.flags - Flags::POISON } else { op.flags };
    // No lane-wise opcode has more than two results.
    let mut parts = [Lanes::new(), Lanes::new()];
    let mut piece = Op::new(op.opcode, &op.results, op.operands.iter().copied()).with_flags(flags);
    // Each vector's position, and the instruction that has its groups as operands, if one does.
    let mut vectors = SmallVec::<[_; 4]>::new();
    for (at, vector) in op.operands.iter().enumerate().filter_map(|(at, operand)| Some((at, operand.reg()?))) {
        if emitter.ty(vector).is_vector() {
            vectors.push((at, vector, emitter.joining(vector, emitter.ty(vector).with_lanes(lanes))));
        }
    }
    for (position, first) in (0..total).step_by(lanes as usize).enumerate() {
        let count = lanes.min(total - first);
        for &(at, vector, joining) in &vectors {
            piece.operands[at] = match joining {
                Some(joining) => emitter.function().uses(joining)[position],
                None => lanes_of(emitter, vector, first, count).into(),
            };
        }
        if position == 0 || count < lanes {
            piece.results.iter_mut().for_each(|ty| *ty = ty.with_lanes(count));
        }
        let results = emitter.emit_like(&piece);
        parts[0].push(results[0]);
        results.get(1).into_iter().for_each(|&second| parts[1].push(second));
    }
    op.results.iter().zip(&parts).map(|(&ty, parts)| emitter.pack(ty, parts)).collect()
}

pub(super) fn more_elements(emitter: &mut Emitter, op: &Op, index: usize, lanes: u32) -> Rewritten {
    match op.opcode {
        G_SHUFFLE_VECTOR => return Ok(smallvec![pad_shuffle(emitter, op, index, lanes)]),
        G_EXTRACT_VECTOR_ELT | G_INSERT_VECTOR_ELT if index < 2 => {}
        opcode if opcode.combining().is_some() && index == 1 => return pad_reduction(emitter, op, lanes),
        opcode if opcode.is(Traits::LANEWISE) && op.type_at(emitter.function(), index).is_vector() => {}
        _ => return Err(not_implemented(op, "moreElements")),
    }
    // Undefined lanes could trap or raise exceptions here; copies of the first can do only what it does anyway.
    let may_trap =
        op.opcode.is(Traits::EFFECT) || matches!(op.opcode, G_UDIV | G_SDIV | G_UREM | G_SREM | G_UDIVREM | G_SDIVREM);
    let mut padded = op.without_promises();
    padded.results.iter_mut().filter(|ty| ty.is_vector()).for_each(|ty| *ty = ty.with_lanes(lanes));
    for reg in padded.operands.iter_mut().filter_map(Operand::reg_mut) {
        if emitter.ty(*reg).is_vector() {
            let filler = if may_trap { emitter.lane(*reg, 0) } else { emitter.undefined(emitter.ty(*reg).element()) };
            *reg = pad(emitter, *reg, lanes, filler);
        }
    }
    let results = emitter.emit(padded);
    Ok(results.into_iter().zip(&op.results).map(|(result, &ty)| emitter.cast(result, ty)).collect())
}
