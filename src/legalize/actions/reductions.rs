//! Actions on `G_VECREDUCE_*`.

use smallvec::smallvec;

use super::not_implemented;
use crate::legalize::op::Rewritten;
use crate::legalize::{Emitter, Op};
use crate::mir::Opcode::*;
use crate::mir::{Flags, VReg};

impl Emitter<'_> {
    /// Combines groups of `lanes` lanes with each other, reduces the outcome, and then takes in any lanes left over.
    pub(super) fn reduce_in_parts(&mut self, op: &Op, lanes: u32) -> Rewritten {
        let opcode = op.opcode.combining().ok_or_else(|| not_implemented(op, "fewerElements"))?;
        let flags = op.flags & (Flags::FAST_MATH | Flags::BFLOAT);
        let combine = |emitter: &mut Self, a: VReg, b: VReg| {
            emitter.emit_one(Op::new(opcode, &[emitter.ty(a)], [a, b]).with_flags(flags))
        };
        let vector = op.reg(op.operands.len() - 1);
        let ty = self.ty(vector);

        let is_in_order = op.operands.len() == 2;
        let group_count = if is_in_order { 0 } else { ty.lanes() / lanes };
        let mut groups: Vec<VReg> = (0..group_count).map(|group| self.lanes_of(vector, group * lanes, lanes)).collect();
        while groups.len() > 1 && groups.len().is_power_of_two() {
            groups = groups.chunks(2).map(|pair| combine(self, pair[0], pair[1])).collect();
        }
        let mut total = groups.into_iter().reduce(|a, b| combine(self, a, b)).unwrap_or(op.reg(0));
        if self.ty(total).is_vector() {
            total = self.emit_one(Op::new(op.opcode, &[ty.element()], [total]).with_flags(flags));
        }
        for index in group_count * lanes..ty.lanes() {
            let lane = self.lane(vector, index);
            total = combine(self, total, lane);
        }
        Ok(smallvec![self.trunc(total, op.results[0])])
    }

    /// Pads with lanes that change nothing.
    pub(super) fn pad_reduction(&mut self, op: &Op, lanes: u32) -> Rewritten {
        let (vector, element) = (op.reg(0), self.ty(op.reg(0)).element());
        let filler = match op.opcode.combining() {
            Some(G_ADD | G_XOR) => self.constant(element, 0),
            Some(G_MUL) => self.constant(element, 1),
            Some(G_FADD | G_FMUL) => return self.reduce_in_parts(op, 1),
            _ => self.lane(vector, 0),
        };
        let padded = self.pad(vector, lanes, filler);
        Ok(self.emit(Op { operands: smallvec![padded.into()], ..op.clone() }))
    }
}
