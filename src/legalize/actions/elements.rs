//! Actions on shuffles, and on access to one element of a vector.

use smallvec::smallvec;

use super::shared::lanes_of;
use crate::legalize::op::{Op, Rewritten};
use crate::legalize::pass::Emitter;
use crate::mir::Opcode::*;
use crate::mir::{Operand, Predicate, Type, VReg, low_ones, wrap_unsigned};
use crate::rules::Stop;

/// The index of `G_EXTRACT_VECTOR_ELT` or `G_INSERT_VECTOR_ELT`, in the target's type.
fn index_of(emitter: &mut Emitter, op: &Op) -> VReg {
    emitter.zext(op.reg(op.operands.len() - 1), emitter.subtarget().settings().index_type)
}

/// The result of an access at a constant index, which is poison past the end.
fn access_known_element(emitter: &mut Emitter, op: &Op) -> Option<VReg> {
    let (vector, index) = (op.reg(0), op.reg(op.operands.len() - 1));
    let index = u32::try_from(wrap_unsigned(&emitter.constant_of(index)?, emitter.bits(index))).ok();
    let ty = emitter.ty(vector);
    Some(match index.filter(|&index| index < ty.lanes()) {
        None => emitter.undefined(op.results[0]),
        Some(index) if op.opcode == G_EXTRACT_VECTOR_ELT => {
            let lane = emitter.lane(vector, index);
            emitter.trunc(lane, op.results[0])
        }
        Some(index) => {
            let lane = emitter.trunc(op.reg(1), ty.element());
            emitter.insert(vector, lane, index * ty.element_bits())
        }
    })
}

/// Accesses every group of `lanes` lanes, and lets the index select among them.
pub(super) fn access_element_in_parts(emitter: &mut Emitter, op: &Op, lanes: u32) -> Rewritten {
    if let Some(result) = access_known_element(emitter, op) {
        return Ok(smallvec![result]);
    }
    let (vector, index, lanes) = (op.reg(0), index_of(emitter, op), 1 << lanes.ilog2());
    let ty = emitter.ty(vector);
    // An index beyond the vector may give anything. It wraps around, as it does on the way through the stack.
    let group_bits = (ty.lanes().next_power_of_two() - 1) & !(lanes - 1);
    let group_start = if lanes == 1 { index } else { emitter.and(index, group_bits) };
    let within = emitter.and(index, lanes - 1);
    let mut parts = Vec::new();
    for first in (0..ty.lanes()).step_by(lanes as usize) {
        let part = lanes_of(emitter, vector, first, lanes);
        let is_chosen = emitter.compare(Predicate::Eq, group_start, first);
        if op.opcode == G_INSERT_VECTOR_ELT {
            let changed = match lanes {
                1 => emitter.trunc(op.reg(1), ty.element()),
                _ => emitter.build(op.opcode, emitter.ty(part), &[part, op.reg(1), within]),
            };
            parts.push(emitter.select(is_chosen, changed, part));
        } else {
            let lane = if lanes == 1 {
                emitter.trunc(part, op.results[0])
            } else {
                emitter.build(op.opcode, op.results[0], &[part, within])
            };
            parts = vec![parts.first().map_or(lane, |&earlier| emitter.select(is_chosen, lane, earlier))];
        }
    }
    Ok(smallvec![emitter.pack(op.results[0], &parts)])
}

/// Accesses an element through lanes of another width.
pub(super) fn access_element_as(emitter: &mut Emitter, op: &Op, cast_type: Type) -> Rewritten {
    if let Some(result) = access_known_element(emitter, op) {
        return Ok(smallvec![result]);
    }
    let element = emitter.ty(op.reg(0)).element();
    let (old_bits, new_bits) = (element.bits(), cast_type.element_bits());
    let (vector, index) = (emitter.cast(op.reg(0), cast_type), index_of(emitter, op));
    let new_element = (op.opcode == G_INSERT_VECTOR_ELT).then(|| emitter.trunc(op.reg(1), element));
    let result = if old_bits.is_multiple_of(new_bits) {
        access_several_lanes(emitter, vector, index, element, new_element)
    } else if new_bits.is_multiple_of(old_bits) && (new_bits / old_bits).is_power_of_two() || !cast_type.is_vector() {
        access_part_of_lane(emitter, vector, index, element, new_element)
    } else {
        return Err(Stop::refuse(format!("lanes of {old_bits} bits do not line up with lanes of {new_bits}")));
    };
    Ok(smallvec![emitter.cast(result, op.results[0])])
}

fn access_several_lanes(
    emitter: &mut Emitter,
    mut vector: VReg,
    index: VReg,
    element: Type,
    new_element: Option<VReg>,
) -> VReg {
    let ty = emitter.ty(vector);
    let count = element.bits() / ty.element_bits();
    let (first, mut lanes) = (emitter.mul(index, count), Vec::new());
    for position in 0..count {
        let index = emitter.add(first, position);
        if let Some(new_element) = new_element {
            let lane = emitter.slice(new_element, position * ty.element_bits(), ty.element());
            vector = emitter.build(G_INSERT_VECTOR_ELT, ty, &[vector, lane, index]);
        } else {
            lanes.push(emitter.build(G_EXTRACT_VECTOR_ELT, ty.element(), &[vector, index]));
        }
    }
    if new_element.is_some() { vector } else { emitter.pack(element, &lanes) }
}

fn access_part_of_lane(
    emitter: &mut Emitter,
    vector: VReg,
    index: VReg,
    element: Type,
    new_element: Option<VReg>,
) -> VReg {
    let (ty, bits) = (emitter.ty(vector), element.bits());
    let (lane_type, per_lane) = (ty.element(), ty.element_bits() / bits);
    let (lane_index, mut within, mut lane) = (emitter.lshr(index, per_lane.ilog2()), index, vector);
    if ty.is_vector() {
        within = emitter.and(index, per_lane - 1);
        lane = emitter.build(G_EXTRACT_VECTOR_ELT, lane_type, &[vector, lane_index]);
    }
    let offset = if bits.is_power_of_two() { emitter.shl(within, bits.ilog2()) } else { emitter.mul(within, bits) };
    let Some(new_element) = new_element else {
        let shifted = emitter.build(G_LSHR, lane_type, &[lane, offset]);
        return emitter.cast(shifted, element);
    };
    let (new, ones) = (emitter.cast(new_element, lane_type), emitter.constant(lane_type, low_ones(bits)));
    let [new, mask] = [new, ones].map(|value| emitter.build(G_SHL, lane_type, &[value, offset]));
    let (hole, new) = (emitter.xor(mask, -1), emitter.and(new, mask));
    let kept = emitter.and(lane, hole);
    let changed = emitter.or(kept, new);
    if ty.is_vector() { emitter.build(G_INSERT_VECTOR_ELT, ty, &[vector, changed, lane_index]) } else { changed }
}

// Shuffles

fn picks_of(emitter: &Emitter, shuffle: &Op) -> Vec<Option<u32>> {
    if let Operand::Mask(mask) = shuffle.operands[2] { emitter.function().mask(mask).to_vec() } else { Vec::new() }
}

fn make_shuffle(emitter: &mut Emitter, sources: [VReg; 2], picks: Vec<Option<u32>>) -> VReg {
    let ty = emitter.ty(sources[0]).with_lanes(picks.len() as u32);
    let operands = [sources[0].into(), sources[1].into(), Operand::Mask(emitter.function_mut().add_mask(picks))];
    emitter.emit_one(Op::new(G_SHUFFLE_VECTOR, &[ty], operands))
}

fn pick_lanes(emitter: &mut Emitter, shuffle: &Op, picks: &[Option<u32>]) -> VReg {
    let source = emitter.ty(shuffle.reg(0));
    let lane = |pick: &Option<u32>| match *pick {
        Some(pick) => emitter.lane(shuffle.reg((pick / source.lanes()) as usize), pick % source.lanes()),
        None => emitter.undefined(source.element()),
    };
    let lanes: Vec<VReg> = picks.iter().map(lane).collect();
    emitter.pack(source.with_lanes(picks.len() as u32), &lanes)
}

pub(super) fn shuffle_by_lanes(emitter: &mut Emitter, op: &Op) -> VReg {
    pick_lanes(emitter, op, &picks_of(emitter, op))
}

/// Each group of the result's lanes is a shuffle if it draws on at most two groups of the sources' lanes.
pub(super) fn shuffle_in_parts(emitter: &mut Emitter, op: &Op, lanes: u32) -> VReg {
    let source_lanes = emitter.ty(op.reg(0)).lanes();
    let group_of = |pick: u32| (pick / source_lanes, pick % source_lanes / lanes * lanes);
    let mut parts = Vec::new();
    for picks in picks_of(emitter, op).chunks(lanes as usize) {
        let mut groups: Vec<(u32, u32)> = picks.iter().flatten().map(|&pick| group_of(pick)).collect();
        groups.sort_unstable();
        groups.dedup();
        if picks.len() < lanes.max(2) as usize || !(1..=2).contains(&groups.len()) {
            parts.push(pick_lanes(emitter, op, picks));
            continue;
        }
        let sources = [groups[0], groups[groups.len() - 1]]
            .map(|(source, first)| lanes_of(emitter, op.reg(source as usize), first, lanes));
        let renumber = |pick: u32| pick % source_lanes % lanes + if group_of(pick) == groups[0] { 0 } else { lanes };
        parts.push(make_shuffle(emitter, sources, picks.iter().map(|pick| pick.map(renumber)).collect()));
    }
    emitter.pack(op.results[0], &parts)
}

/// Gives the result, or the sources, more lanes. Those of the other that are as long grow with them.
pub(super) fn pad_shuffle(emitter: &mut Emitter, op: &Op, index: usize, lanes: u32) -> VReg {
    let (result_lanes, source_lanes) = (op.results[0].lanes(), emitter.ty(op.reg(0)).lanes());
    let grown =
        |own: u32, own_index: usize| if index == own_index || result_lanes == source_lanes { lanes } else { own };
    let new_source_lanes = grown(source_lanes, 1);
    let renumber = |pick: u32| pick / source_lanes * new_source_lanes + pick % source_lanes;
    let mut picks: Vec<Option<u32>> = picks_of(emitter, op).into_iter().map(|pick| pick.map(renumber)).collect();
    picks.resize(grown(result_lanes, 0) as usize, None);
    let sources = [0, 1].map(|position| lanes_of(emitter, op.reg(position), 0, new_source_lanes));
    let shuffled = make_shuffle(emitter, sources, picks);
    emitter.cast(shuffled, op.results[0])
}
