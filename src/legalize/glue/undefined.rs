//! Undefined bits in the operands of an instruction that is rewritten.
//!
//! Each read of such bits may see another value, here and in the passes that follow. An instruction reads its operand
//! once, but what replaces it may do so several times: `G_UMIN` becomes a comparison and a select. So they are cleared
//! first. Only the input's own count; those that widening and padding add never reach a result.

use std::ops::Range;

use smallvec::SmallVec;

use super::{MAX_GLUE_DEPTH, Parts, Span};
use crate::legalize::{Emitter, Op};
use crate::mir::Opcode::*;
use crate::mir::{Traits, VReg};
use crate::rules::Action;

/// Runs of bits, lowest first.
type Runs = SmallVec<[Range<u32>; 2]>;

/// The positions of the operands that an operation computes with, rather than passes on bit by bit.
fn computing_operands(op: &Op) -> Range<usize> {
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

impl Emitter<'_> {
    /// `op` with zeros for the undefined bits that `action` might read twice, if there are any.
    pub(in crate::legalize) fn with_defined_operands(&mut self, op: &Op, action: &Action) -> Option<Box<Op>> {
        let positions = computing_operands(op);
        let regs = || op.operands[positions.clone()].iter().filter_map(|operand| operand.reg());
        if self.source_if_same(op).is_some() {
            let has_any = regs().any(|reg| self.may_be_undefined(reg) && !self.undefined_runs(reg).is_empty());
            self.state.reads_undefined = self.source.expand().filter(|_| has_any).into();
        }
        let source = self.state.reads_undefined.expand().filter(|&it| self.source == it.into())?;
        let deals_out_lanes = matches!(action, Action::FewerElements(_) | Action::MoreElements(_))
            && regs().all(|reg| self.ty(reg).is_vector());
        if deals_out_lanes || self.function.insts[source].opcode != op.opcode {
            return None;
        }
        let mut defined = Box::new(op.clone());
        for reg in defined.operands[positions].iter_mut().filter_map(|operand| operand.reg_mut()) {
            *reg = self.defined(*reg);
        }
        Some(defined)
    }

    /// The value with zeros for its undefined bits.
    pub(super) fn defined(&mut self, value: VReg) -> VReg {
        let ty = self.ty(value);
        if self.is_undefined(value) {
            return self.constant(ty, 0);
        }
        let (mut parts, mut start) = (Parts::new(), 0);
        for run in self.undefined_runs(value) {
            parts.extend((start < run.start).then(|| self.slice(value, start, ty.part(start, run.start - start))));
            parts.push(self.constant(ty.part(run.start, run.end - run.start), 0));
            start = run.end;
        }
        if parts.is_empty() {
            return value;
        }
        parts.extend((start < ty.bits()).then(|| self.slice(value, start, ty.part(start, ty.bits() - start))));
        self.pack(ty, &parts)
    }

    fn may_be_undefined(&self, value: VReg) -> bool {
        self.function.def(value).is_some_and(|def| self.state.insts[def].lineage.may_be_undefined)
    }

    fn undefined_runs(&self, value: VReg) -> Runs {
        let mut runs = Runs::new();
        self.find_undefined(Span { of: value, offset: 0, length: self.bits(value) }, 0, 4 * MAX_GLUE_DEPTH, &mut runs);
        runs
    }

    /// Adds the undefined bits of `span`, counted from `at`.
    fn find_undefined(&self, span: Span, at: u32, depth: u8, runs: &mut Runs) {
        let Some(def) =
            self.definition(span.of).filter(|_| self.may_be_undefined(span.of) && depth > 0 && span.length > 0)
        else {
            return;
        };
        let (opcode, ty) = (self.function.insts[def].opcode, self.ty(span.of));
        if opcode == G_IMPLICIT_DEF {
            return add(runs, at..at + span.length);
        } else if !opcode.is(Traits::ARTIFACT) || ty.is_scalable() {
            return;
        } else if let Some(next) = self.in_operand(def, span) {
            self.find_undefined(next, at, depth - 1, runs);
            return add(runs, at + next.length..at + span.length);
        }
        // The value's `bits` are those of `source` from an offset on, or else undefined.
        let mut follow = |bits: Range<u32>, source: Option<(VReg, u32)>| {
            let (start, end) = (bits.start.max(span.offset), bits.end.min(span.offset + span.length));
            match source {
                _ if start >= end => {}
                Some((of, offset)) => {
                    let part = Span { of, offset: offset + start - bits.start, length: end - start };
                    self.find_undefined(part, at + start - span.offset, depth - 1, runs)
                }
                None => add(runs, at + start - span.offset..at + end - span.offset),
            }
        };
        let (first, lane_bits) = (self.operand(def, 0), ty.element_bits());
        match opcode {
            PACK | G_MERGE_VALUES | G_BUILD_VECTOR | G_CONCAT_VECTORS | G_BUILD_VECTOR_TRUNC => {
                let mut start = 0;
                for part in self.function.uses(def).iter().filter_map(|operand| operand.reg()) {
                    let end = start + if opcode == G_BUILD_VECTOR_TRUNC { lane_bits } else { self.bits(part) };
                    follow(start..end, Some((part, 0)));
                    start = end;
                }
            }
            G_TRUNC | G_ANYEXT | G_ZEXT => {
                let source_bits = self.ty(first).element_bits();
                for lane in span.offset / lane_bits..(span.offset + span.length).div_ceil(lane_bits) {
                    let (start, end) = (lane * lane_bits, (lane + 1) * lane_bits);
                    follow(start..end.min(start + source_bits), Some((first, lane * source_bits)));
                    if opcode == G_ANYEXT {
                        follow(start + source_bits..end, None);
                    }
                }
            }
            G_INSERT => {
                let (part, start) = (self.operand(def, 1), self.immediate(def, 2));
                let end = start + self.bits(part);
                follow(0..start, Some((first, 0)));
                follow(start..end, Some((part, 0)));
                follow(end..ty.bits(), Some((first, end)));
            }
            _ => {}
        }
    }
}

fn add(runs: &mut Runs, run: Range<u32>) {
    match runs.last_mut() {
        _ if run.is_empty() => {}
        Some(last) if last.end == run.start => last.end = run.end,
        _ => runs.push(run),
    }
}
