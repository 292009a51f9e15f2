//! `lower`: by the table's lowering if it has one, and else by taking the operation apart.

use super::elements::{access_element_in_parts, shuffle_by_lanes};
use super::memory::lower_access;
use super::reductions::reduce_in_parts;
use super::shared::not_implemented;
use crate::legalize::expand::expand_lowering;
use crate::legalize::op::{Op, Rewritten};
use crate::legalize::pass::Emitter;
use crate::mir::Opcode::*;
use crate::mir::Traits;
use crate::rules::Stop;

pub(super) fn lower(emitter: &mut Emitter, op: &Op) -> Rewritten {
    if let Some(call) = emitter.subtarget().lowering(op.opcode) {
        return expand_lowering(emitter, op, call);
    }
    match op.opcode {
        G_LOAD | G_SEXTLOAD | G_ZEXTLOAD | G_STORE => lower_access(emitter, op),
        _ if op.regs().any(|reg| emitter.ty(reg).is_scalable()) => Err(not_implemented(op, "lower")),
        G_SHUFFLE_VECTOR => Ok([shuffle_by_lanes(emitter, op)].into_iter().collect()),
        G_EXTRACT_VECTOR_ELT | G_INSERT_VECTOR_ELT => access_element_in_parts(emitter, op, 1),
        _ if op.opcode.combining().is_some() => reduce_in_parts(emitter, op, 1),
        _ if op.opcode.is(Traits::ARTIFACT) => emitter.describe(op).ok_or_else(|| not_implemented(op, "lower")),
        _ => Err(Stop::refuse(format!("there is no lowering of {}", op.opcode))),
    }
}
