//! Which function carries out an action.

use super::bitcast::bitcast;
use super::lanes::{fewer_elements, more_elements};
use super::lower::lower;
use super::memory::{narrow_access, widen_access};
use super::narrow::narrow_scalar;
use super::widen::widen_scalar;
use crate::legalize::expand::{expand, expand_lowering};
use crate::legalize::op::{Op, Rewritten, not_carried_out};
use crate::legalize::pass::Emitter;
use crate::mir::Opcode::*;
use crate::rules::{Action, Change, Stop};

pub(in crate::legalize) fn apply(emitter: &mut Emitter, op: &Op, action: &Action) -> Rewritten {
    let is_access = matches!(op.opcode, G_LOAD | G_SEXTLOAD | G_ZEXTLOAD | G_STORE);
    if is_access && op.memory.first().is_none_or(|memory| memory.ty.is_none()) && !matches!(action, Action::Legal) {
        return Err(Stop::refuse("the size of the access is not known"));
    }
    match *action {
        Action::Expand(ref call) => expand(emitter, op, call),
        Action::Lower => lower(emitter, op),
        Action::Libcall => match emitter.subtarget().libcall(op.opcode) {
            Some(call) => expand_lowering(emitter, op, call),
            None => Err(Stop::refuse(format!("the runtime library has no routine for {}", op.opcode))),
        },
        _ if !makes_progress(emitter, op, action) => Err(not_carried_out(action)),
        Action::WidenAccess(ty) if is_access => widen_access(emitter, op, ty),
        Action::NarrowScalar(Change { index: 0, ty }) | Action::FewerElements(Change { index: 0, ty }) if is_access => {
            narrow_access(emitter, op, ty)
        }
        Action::WidenScalar(Change { index, ty }) => widen_scalar(emitter, op, index, ty.element()),
        Action::NarrowScalar(Change { index, ty }) => narrow_scalar(emitter, op, index, ty.element()),
        Action::FewerElements(Change { index, ty }) => fewer_elements(emitter, op, index, ty.lanes()),
        Action::MoreElements(Change { index, ty }) => more_elements(emitter, op, index, ty.lanes()),
        Action::Bitcast(Change { index, ty }) => bitcast(emitter, op, index, ty),
        _ => Err(not_carried_out(action)),
    }
}

/// Whether an action changes a type in the direction that its name says.
fn makes_progress(emitter: &Emitter, op: &Op, action: &Action) -> bool {
    let old = |change: Change| op.type_at(emitter.function(), change.index);
    let are_integers = |change: Change| old(change).address_space().is_none() && change.ty.address_space().is_none();
    match *action {
        _ if op.opcode.is_intrinsic() => false,
        Action::WidenScalar(change) => are_integers(change) && change.ty.element_bits() > old(change).element_bits(),
        Action::NarrowScalar(change) => change.ty.element_bits() < old(change).element_bits(),
        Action::FewerElements(change) => !old(change).is_scalable() && change.ty.lanes() < old(change).lanes(),
        Action::MoreElements(change) => !old(change).is_scalable() && change.ty.lanes() > old(change).lanes(),
        Action::Bitcast(change) => change.ty != old(change) && change.ty.bits() == old(change).bits(),
        _ => true,
    }
}
