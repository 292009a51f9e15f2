//! What several actions need.

use crate::legalize::op::Op;
use crate::legalize::pass::Emitter;
use crate::mir::VReg;
use crate::rules::Stop;

pub(super) fn not_implemented(op: &Op, action: &str) -> Stop {
    Stop::refuse(format!("`{action}` is not implemented for this operand of {}", op.opcode))
}

/// `count` lanes of a vector, from lane `first` on. Those past its end are undefined.
pub(super) fn lanes_of(emitter: &mut Emitter, vector: VReg, first: u32, count: u32) -> VReg {
    let ty = emitter.ty(vector);
    emitter.slice(vector, first * ty.element_bits(), ty.with_lanes(count))
}

/// A vector made longer with copies of `filler`.
pub(super) fn pad(emitter: &mut Emitter, vector: VReg, lanes: u32, filler: VReg) -> VReg {
    let ty = emitter.ty(vector);
    let parts: Vec<VReg> = [vector].into_iter().chain((ty.lanes()..lanes).map(|_| filler)).collect();
    emitter.pack(ty.with_lanes(lanes), &parts)
}
