//! Narrows multiplication, by the schoolbook method.

use crate::legalize::{Emitter, Op};
use crate::mir::Opcode::*;
use crate::mir::{Type, VReg};

impl Emitter<'_> {
    pub(super) fn narrow_product(&mut self, op: &Op, part: Type) -> VReg {
        let (a, b) = (self.digits(op.reg(0), part), self.digits(op.reg(1), part));
        let skipped = if op.opcode == G_UMULH { a.len() } else { 0 };
        let mut product = vec![self.constant(part, 0); skipped + a.len()];
        for (row, &factor) in b.iter().enumerate() {
            for (opcode, start) in [(G_MUL, row), (G_UMULH, row + 1)] {
                let room = product.len().saturating_sub(start);
                let terms: Vec<VReg> = a.iter().take(room).map(|&digit| self.binary(opcode, digit, factor)).collect();
                // The sum so far fits below the end of this row, so its carry goes at most one digit further.
                let end = product.len().min(row + a.len() + 1);
                self.accumulate(&mut product[start.min(end)..end], &terms);
            }
        }
        self.pack(op.results[0], &product[skipped..])
    }

    /// The parts of a value, with a constant for each that is known to be zero, so that its products fold away.
    pub(in crate::legalize) fn digits(&mut self, value: VReg, part: Type) -> Vec<VReg> {
        let (low, high) = (self.facts().trailing_zeros(value), self.bits(value) - self.facts().leading_zeros(value));
        let bits = self.bits(value);
        let digit = |offset: u32| match offset >= high || offset + part.bits() <= low {
            true => self.constant(part, 0),
            false => self.slice(value, offset, part),
        };
        (0..bits).step_by(part.bits() as usize).map(digit).collect()
    }

    /// `sum += terms`, dropping the last carry.
    fn accumulate(&mut self, sum: &mut [VReg], terms: &[VReg]) {
        let Some(part) = sum.first().map(|&digit| self.ty(digit)) else { return };
        let (zero, mut carry) = (self.constant(part, 0), self.constant(Type::S1, 0));
        for position in 0..sum.len() {
            let term = terms.get(position).copied().unwrap_or(zero);
            if position + 1 == sum.len() && self.constant_of(carry).is_some_and(|carry| carry.is_zero()) {
                sum[position] = self.add(sum[position], term);
            } else {
                let results = self.emit(Op::new(G_UADDE, &[part, Type::S1], [sum[position], term, carry]));
                (sum[position], carry) = (results[0], results[1]);
            }
        }
    }
}
