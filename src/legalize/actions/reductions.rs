//! Actions on `G_VECREDUCE_*`.

use smallvec::smallvec;

use super::shared::{lanes_of, not_implemented, pad};
use crate::legalize::op::{Op, Rewritten};
use crate::legalize::pass::Emitter;
use crate::mir::Opcode::*;
use crate::mir::{Flags, VReg};

/// Combines groups of `lanes` lanes with each other, reduces the outcome, and then takes in any lanes left over.
pub(super) fn reduce_in_parts(emitter: &mut Emitter, op: &Op, lanes: u32) -> Rewritten {
    let opcode = op.opcode.combining().ok_or_else(|| not_implemented(op, "fewerElements"))?;
    let flags = op.flags & (Flags::FAST_MATH | Flags::BFLOAT);
    let combine = |emitter: &mut Emitter, a: VReg, b: VReg| {
        emitter.emit_one(Op::new(opcode, &[emitter.ty(a)], [a, b]).with_flags(flags))
    };
    let vector = op.reg(op.operands.len() - 1);
    let ty = emitter.ty(vector);

    let is_in_order = op.operands.len() == 2;
    let group_count = if is_in_order { 0 } else { ty.lanes() / lanes };
    let mut groups: Vec<VReg> = (0..group_count).map(|group| lanes_of(emitter, vector, group * lanes, lanes)).collect();
    while groups.len() > 1 && groups.len().is_power_of_two() {
        groups = groups.chunks(2).map(|pair| combine(emitter, pair[0], pair[1])).collect();
    }
    let mut total = groups.into_iter().reduce(|a, b| combine(emitter, a, b)).unwrap_or(op.reg(0));
    if emitter.ty(total).is_vector() {
        total = emitter.emit_one(Op::new(op.opcode, &[ty.element()], [total]).with_flags(flags));
    }
    for index in group_count * lanes..ty.lanes() {
        let lane = emitter.lane(vector, index);
        total = combine(emitter, total, lane);
    }
    Ok(smallvec![emitter.trunc(total, op.results[0])])
}

/// Pads with lanes that change nothing.
pub(super) fn pad_reduction(emitter: &mut Emitter, op: &Op, lanes: u32) -> Rewritten {
    let (vector, element) = (op.reg(0), emitter.ty(op.reg(0)).element());
    let filler = match op.opcode.combining() {
        Some(G_ADD | G_XOR) => emitter.constant(element, 0),
        Some(G_MUL) => emitter.constant(element, 1),
        Some(G_FADD | G_FMUL) => return reduce_in_parts(emitter, op, 1),
        _ => emitter.lane(vector, 0),
    };
    let padded = pad(emitter, vector, lanes, filler);
    Ok(emitter.emit(Op { operands: smallvec![padded.into()], ..op.clone() }))
}
