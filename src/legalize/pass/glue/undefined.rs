//! Undefined bits in the operands of an instruction that is rewritten.
//!
//! Each read of such bits may see another value, here and in the passes that follow. An instruction reads its operand
//! once, but what replaces it may do so several times: `G_UMIN` becomes a comparison and a select. So they are cleared
//! first. Only the input's own count; those that widening and padding add never reach a result.

use std::ops::Range;

use smallvec::SmallVec;

use super::view::{MAX_DEPTH, Span, View};
use crate::legalize::op::Op;
use crate::mir::Opcode::*;
use crate::mir::{Operand, Traits, VReg};

/// The undefined bits of a span, counted from its start.
#[derive(Default)]
pub(super) struct Undefined {
    /// Lowest first.
    pub runs: SmallVec<[Range<u32>; 2]>,
    /// Whether the glue went back too far to be followed, or through a cast that moves bits, so that there may be more.
    pub is_incomplete: bool,
}

impl Undefined {
    pub fn within(view: View, span: Span) -> Undefined {
        let mut found = Undefined::default();
        find_undefined(view, span, 0, 4 * MAX_DEPTH, &mut found);
        found
    }

    pub fn of(view: View, value: VReg) -> Undefined {
        Undefined::within(view, Span { of: value, offset: 0, length: view.bits(value) })
    }

    fn add(&mut self, run: Range<u32>) {
        match self.runs.last_mut() {
            _ if run.is_empty() => {}
            Some(last) if last.end == run.start => last.end = run.end,
            _ => self.runs.push(run),
        }
    }
}

/// The positions of the operands that an operation computes with, rather than passes on bit by bit.
pub(super) fn computing_operands(op: &Op) -> Range<usize> {
    let count = op.operands.len();
    match op.opcode {
        G_AND | G_OR | G_XOR | G_FREEZE | G_CONSTANT_FOLD_BARRIER | G_SHUFFLE_VECTOR => 0..0,
        G_LOAD | G_SEXTLOAD | G_ZEXTLOAD | G_STORE | G_INDEXED_STORE | G_INSERT_SUBVECTOR | G_EXTRACT_SUBVECTOR => 0..0,
        G_SELECT => 0..1,
        G_VECTOR_COMPRESS => 1..2,
        G_EXTRACT_VECTOR_ELT | G_INSERT_VECTOR_ELT => count - 1..count,
        opcode if opcode.is(Traits::ARTIFACT) || opcode.is_intrinsic() => 0..0,
        _ => 0..count,
    }
}

/// The registers among them.
pub(in crate::legalize::pass) fn computing_registers(op: &Op) -> impl Iterator<Item = VReg> {
    op.operands[computing_operands(op)].iter().filter_map(Operand::reg)
}

pub(in crate::legalize::pass) fn computes_with_undefined(view: View, op: &Op) -> bool {
    // Most operands have none, and that is quicker to see than which of them count.
    if !op.regs().any(|reg| view.may_be_undefined(reg)) {
        return false;
    }
    let mut found =
        computing_registers(op).filter(|&reg| view.may_be_undefined(reg)).map(|reg| Undefined::of(view, reg));
    found.any(|found| found.is_incomplete || !found.runs.is_empty())
}

/// Adds the undefined bits of `span`, counted from `at`.
fn find_undefined(view: View, span: Span, at: u32, depth: u8, runs: &mut Undefined) {
    let Some(def) =
        view.draft.facts().definition(span.of).filter(|_| view.may_be_undefined(span.of) && span.length > 0)
    else {
        return;
    };
    let (opcode, ty) = (view.function()[def].opcode, view.ty(span.of));
    if depth == 0 || view.is_reordering(def) {
        runs.is_incomplete = true;
        return;
    } else if opcode == G_IMPLICIT_DEF {
        return runs.add(at..at + span.length);
    } else if !opcode.is(Traits::ARTIFACT) || ty.is_scalable() {
        return;
    } else if let Some(next) = view.in_operand(def, span) {
        find_undefined(view, next, at, depth - 1, runs);
        return runs.add(at + next.length..at + span.length);
    }
    // The value's `bits` are those of `source` from an offset on, or else undefined.
    let mut follow = |bits: Range<u32>, source: Option<(VReg, u32)>| {
        let (start, end) = (bits.start.max(span.offset), bits.end.min(span.offset + span.length));
        match source {
            _ if start >= end => {}
            Some((of, offset)) => {
                let part = Span { of, offset: offset + start - bits.start, length: end - start };
                find_undefined(view, part, at + start - span.offset, depth - 1, runs)
            }
            None => runs.add(at + start - span.offset..at + end - span.offset),
        }
    };
    let (first, lane_bits) = (view.operand(def, 0), ty.element_bits());
    match opcode {
        PACK | G_MERGE_VALUES | G_BUILD_VECTOR | G_CONCAT_VECTORS | G_BUILD_VECTOR_TRUNC => {
            let mut start = 0;
            for part in view.function().uses(def).iter().filter_map(|operand| operand.reg()) {
                let end = start + if opcode == G_BUILD_VECTOR_TRUNC { lane_bits } else { view.bits(part) };
                follow(start..end, Some((part, 0)));
                start = end;
            }
        }
        G_TRUNC | G_ANYEXT | G_ZEXT => {
            let source_bits = view.ty(first).element_bits();
            for lane in span.offset / lane_bits..(span.offset + span.length).div_ceil(lane_bits) {
                let (start, end) = (lane * lane_bits, (lane + 1) * lane_bits);
                follow(start..end.min(start + source_bits), Some((first, lane * source_bits)));
                if opcode == G_ANYEXT {
                    follow(start + source_bits..end, None);
                }
            }
        }
        G_INSERT => {
            let (part, start) = (view.operand(def, 1), view.immediate(def, 2));
            let end = start + view.bits(part);
            follow(0..start, Some((first, 0)));
            follow(start..end, Some((part, 0)));
            follow(end..ty.bits(), Some((first, end)));
        }
        _ => {}
    }
}
