//! `fewerElements` and `moreElements`.

use smallvec::{SmallVec, smallvec};

use super::elements::{access_element_in_parts, pad_shuffle, shuffle_in_parts};
use super::reductions::{pad_reduction, reduce_in_parts};
use super::shared::{lanes_of, not_implemented, pad};
use crate::legalize::op::{Op, Results, Rewritten};
use crate::legalize::pass::Emitter;
use crate::mir::Opcode::*;
use crate::mir::{Flags, Opcode, Operand, Traits, VReg};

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
    let mut padded = op.without_promises();
    padded.results.iter_mut().filter(|ty| ty.is_vector()).for_each(|ty| *ty = ty.with_lanes(lanes));
    for (position, reg) in padded.operands.iter_mut().filter_map(Operand::reg_mut).enumerate() {
        if emitter.ty(*reg).is_vector() {
            let filler = filler(emitter, op.opcode, position, *reg);
            *reg = pad(emitter, *reg, lanes, filler);
        }
    }
    let results = emitter.emit(padded);
    Ok(results.into_iter().zip(&op.results).map(|(result, &ty)| emitter.cast(result, ty)).collect())
}

/// What to pad the register operand at `position` with.
///
/// The lanes that are added to a result may come to stand for undefined bits of the input, such as those of a
/// `G_ANYEXT`, and those are not poison.
fn filler(emitter: &mut Emitter, opcode: Opcode, position: usize, vector: VReg) -> VReg {
    let element = emitter.ty(vector).element();
    match (opcode, position) {
        // Undefined lanes could trap or raise exceptions; copies of the first can do only what it does anyway.
        (G_UDIV | G_SDIV | G_UREM | G_SREM | G_UDIVREM | G_SDIVREM, _) => emitter.lane(vector, 0),
        _ if opcode.is(Traits::EFFECT) => emitter.lane(vector, 0),
        // An amount that is the same in all lanes can stay an immediate.
        (G_SHL | G_LSHR | G_ASHR | G_SSHLSAT | G_USHLSAT, 1) | (G_FPTOSI | G_FPTOUI, 0) | (G_UBFX | G_SBFX, 1..) => {
            let same = emitter.constant_of(vector).unwrap_or_default();
            emitter.constant(element, same)
        }
        (G_CTLZ_ZERO_UNDEF | G_CTTZ_ZERO_UNDEF, 0) => emitter.constant(element, 1),
        _ => emitter.undefined(element),
    }
}
