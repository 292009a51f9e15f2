//! Restates artifacts and constants as symbolic values.

use smallvec::smallvec;

use super::byte_order::bitcast;
use super::emit::Emit;
use super::symbolic::{constant, insert, pack, resize, shared, slice, split};
use super::undefined::{Undefined, computing_operands};
use super::view::{Parts, is_glue};
use crate::legalize::op::{Op, Results};
use crate::mir::Opcode::*;
use crate::mir::{Operand, VReg};

/// The results of `op` as symbolic values, if it is glue.
pub(in crate::legalize::pass) fn describe<E: Emit>(emitter: &mut E, op: &Op) -> Option<Results> {
    let ty = *op.results.first().filter(|_| is_glue(op.opcode))?;
    if ty.is_scalable() || op.regs().any(|reg| emitter.ty(reg).is_scalable()) {
        return None;
    }
    Some(smallvec![match op.opcode {
        G_CONSTANT | G_IMPLICIT_DEF => shared(emitter, op),
        G_TRUNC | G_ANYEXT | G_ZEXT => resize(emitter, op.opcode, op.reg(0), ty),
        // Each word of the result reads the sign anew.
        G_SEXT => {
            let source = defined(emitter, op.reg(0));
            resize(emitter, G_SEXT, source, ty)
        }
        G_BITCAST => bitcast(emitter, op.reg(0), ty),
        G_EXTRACT => slice(emitter, op.reg(0), op.count(1), ty),
        G_INSERT => insert(emitter, op.reg(0), op.reg(1), op.count(2)),
        G_UNMERGE_VALUES => return Some(split(emitter, op.reg(0), ty).into_iter().collect()),
        G_BUILD_VECTOR_TRUNC => {
            let lanes: Parts = op.regs().map(|lane| resize(emitter, G_ANYEXT, lane, ty.element())).collect();
            pack(emitter, ty, &lanes)
        }
        _ => pack(emitter, ty, &op.regs().collect::<Parts>()),
    }])
}

/// `op` with zeros for the undefined bits that it computes with.
pub(in crate::legalize::pass) fn with_defined_operands<E: Emit>(emitter: &mut E, op: &Op) -> Box<Op> {
    let mut changed = Box::new(op.clone());
    for reg in changed.operands[computing_operands(op)].iter_mut().filter_map(Operand::reg_mut) {
        *reg = defined(emitter, *reg);
    }
    changed
}

/// The value with zeros for its undefined bits, or frozen if those cannot all be found.
fn defined<E: Emit>(emitter: &mut E, value: VReg) -> VReg {
    let ty = emitter.ty(value);
    if emitter.view().is_undefined(value) {
        return constant(emitter, ty, 0);
    }
    let found = Undefined::of(emitter.view(), value);
    if found.is_incomplete {
        return emitter.make(Op::new(G_FREEZE, &[ty], [value]));
    }
    let (mut parts, mut start) = (Parts::new(), 0);
    for run in found.runs {
        parts.extend((start < run.start).then(|| slice(emitter, value, start, ty.part(start, run.start - start))));
        parts.push(constant(emitter, ty.part(run.start, run.end - run.start), 0));
        start = run.end;
    }
    if parts.is_empty() {
        return value;
    }
    parts.extend((start < ty.bits()).then(|| slice(emitter, value, start, ty.part(start, ty.bits() - start))));
    pack(emitter, ty, &parts)
}
