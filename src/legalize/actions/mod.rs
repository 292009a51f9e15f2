//! The actions whose shape depends on a type. Each rewrites an operation into others, through the emitter.

mod bitcast;
mod elements;
mod lanes;
mod memory;
mod multiply;
mod narrow;
mod reductions;
mod shifts;
mod widen;
mod widen_float;

use super::expand::{expand, expand_lowering};
use super::op::Rewritten;
use super::{Emitter, Op};
use crate::mir::Opcode::*;
use crate::mir::{Traits, Type};
use crate::rules::{Action, Change, Stop};

/// The offsets in bits and the types of the parts of `whole`: as many of `part` as fit, and then the rest.
pub(super) fn cut(whole: Type, part: Type) -> impl Iterator<Item = (u32, Type)> {
    let offsets = (0..whole.bits()).step_by(part.bits() as usize);
    offsets.map(move |offset| (offset, whole.part(offset, part.bits().min(whole.bits() - offset))))
}

fn not_implemented(op: &Op, action: &str) -> Stop {
    Stop::refuse(format!("`{action}` is not implemented for this operand of {}", op.opcode))
}

impl Emitter<'_> {
    pub(super) fn apply(&mut self, op: &Op, action: &Action) -> Rewritten {
        let is_access = matches!(op.opcode, G_LOAD | G_SEXTLOAD | G_ZEXTLOAD | G_STORE);
        if is_access && op.memory.first().is_none_or(|memory| memory.ty.is_none()) && !matches!(action, Action::Legal) {
            return Err(Stop::refuse("the size of the access is not known"));
        }
        let defined = self.with_defined_operands(op, action);
        let op = defined.as_deref().unwrap_or(op);
        match *action {
            Action::Expand(ref call) => expand(self, op, call),
            Action::Lower => self.lower(op),
            Action::Libcall => match self.subtarget.libcall(op.opcode) {
                Some(call) => expand_lowering(self, op, call),
                None => Err(Stop::refuse(format!("the runtime library has no routine for {}", op.opcode))),
            },
            _ if !self.makes_progress(op, action) => Err(self.objects(action)),
            Action::WidenAccess(ty) if is_access => self.widen_access(op, ty),
            Action::NarrowScalar(Change { index: 0, ty }) | Action::FewerElements(Change { index: 0, ty })
                if is_access =>
            {
                self.narrow_access(op, ty)
            }
            Action::WidenScalar(Change { index, ty }) => self.widen(op, index, ty.element()),
            Action::NarrowScalar(Change { index, ty }) => self.narrow(op, index, ty.element()),
            Action::FewerElements(Change { index, ty }) => self.fewer_elements(op, index, ty.lanes()),
            Action::MoreElements(Change { index, ty }) => self.more_elements(op, index, ty.lanes()),
            Action::Bitcast(Change { index, ty }) => self.bitcast(op, index, ty),
            _ => Err(self.objects(action)),
        }
    }

    /// Whether an action changes a type in the direction that its name says.
    fn makes_progress(&self, op: &Op, action: &Action) -> bool {
        let old = |change: Change| op.type_at(&self.function, change.index);
        let are_integers =
            |change: Change| old(change).address_space().is_none() && change.ty.address_space().is_none();
        match *action {
            _ if op.opcode.is_intrinsic() => false,
            Action::WidenScalar(change) => {
                are_integers(change) && change.ty.element_bits() > old(change).element_bits()
            }
            Action::NarrowScalar(change) => change.ty.element_bits() < old(change).element_bits(),
            Action::FewerElements(change) => !old(change).is_scalable() && change.ty.lanes() < old(change).lanes(),
            Action::MoreElements(change) => !old(change).is_scalable() && change.ty.lanes() > old(change).lanes(),
            Action::Bitcast(change) => change.ty != old(change) && change.ty.bits() == old(change).bits(),
            _ => true,
        }
    }

    /// What comes of an action that is not carried out.
    pub(super) fn objects(&self, action: &Action) -> Stop {
        match action {
            Action::Legal => Stop::Keep,
            Action::Mistake(error) => (&**error).into(),
            Action::Unsupported(Some(reason)) => Stop::refuse(&**reason),
            Action::Unsupported(None) => Stop::refuse("the table calls it unsupported"),
            Action::NoRule => Stop::refuse("no rule matches it"),
            _ => Stop::refuse(format!("`{action}` does not apply to it")),
        }
    }

    fn lower(&mut self, op: &Op) -> Rewritten {
        if let Some(call) = self.subtarget.lowering(op.opcode) {
            return expand_lowering(self, op, call);
        }
        match op.opcode {
            G_LOAD | G_SEXTLOAD | G_ZEXTLOAD | G_STORE => self.lower_access(op),
            _ if op.regs().any(|reg| self.ty(reg).is_scalable()) => Err(not_implemented(op, "lower")),
            G_SHUFFLE_VECTOR => Ok([self.shuffle_by_lanes(op)].into_iter().collect()),
            G_EXTRACT_VECTOR_ELT | G_INSERT_VECTOR_ELT => self.access_element_in_parts(op, 1),
            _ if op.opcode.combining().is_some() => self.reduce_in_parts(op, 1),
            _ if op.opcode.is(Traits::ARTIFACT) => self.describe_glue(op).ok_or_else(|| not_implemented(op, "lower")),
            _ => Err(Stop::refuse(format!("there is no lowering of {}", op.opcode))),
        }
    }
}
