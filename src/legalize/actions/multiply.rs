//! Narrows multiplication, by the schoolbook method.

use crate::legalize::op::Op;
use crate::legalize::pass::Emitter;
use crate::mir::Opcode::*;
use crate::mir::{Type, VReg};

pub(super) fn narrow_product(emitter: &mut Emitter, op: &Op, part: Type) -> VReg {
    let (a, b) = (digits(emitter, op.reg(0), part), digits(emitter, op.reg(1), part));
    let skipped = if op.opcode == G_UMULH { a.len() } else { 0 };
    let mut product = vec![emitter.constant(part, 0); skipped + a.len()];
    for (row, &factor) in b.iter().enumerate() {
        for (opcode, start) in [(G_MUL, row), (G_UMULH, row + 1)] {
            let room = product.len().saturating_sub(start);
            let terms: Vec<VReg> = a.iter().take(room).map(|&digit| emitter.binary(opcode, digit, factor)).collect();
            // The sum so far fits below the end of this row, so its carry goes at most one digit further.
            let end = product.len().min(row + a.len() + 1);
            accumulate(emitter, &mut product[start.min(end)..end], &terms);
        }
    }
    emitter.pack(op.results[0], &product[skipped..])
}

/// The parts of a value, with a constant for each that is known to be zero, so that its products fold away.
fn digits(emitter: &mut Emitter, value: VReg, part: Type) -> Vec<VReg> {
    let (low, high) =
        (emitter.facts().trailing_zeros(value), emitter.bits(value) - emitter.facts().leading_zeros(value));
    let bits = emitter.bits(value);
    let digit = |offset: u32| match offset >= high || offset + part.bits() <= low {
        true => emitter.constant(part, 0),
        false => emitter.slice(value, offset, part),
    };
    (0..bits).step_by(part.bits() as usize).map(digit).collect()
}

/// `sum += terms`, dropping the last carry.
fn accumulate(emitter: &mut Emitter, sum: &mut [VReg], terms: &[VReg]) {
    let Some(part) = sum.first().map(|&digit| emitter.ty(digit)) else { return };
    let (zero, mut carry) = (emitter.constant(part, 0), emitter.constant(Type::S1, 0));
    for position in 0..sum.len() {
        let term = terms.get(position).copied().unwrap_or(zero);
        if position + 1 == sum.len() && emitter.constant_of(carry).is_some_and(|carry| carry.is_zero()) {
            sum[position] = emitter.add(sum[position], term);
        } else {
            let results = emitter.emit(Op::new(G_UADDE, &[part, Type::S1], [sum[position], term, carry]));
            (sum[position], carry) = (results[0], results[1]);
        }
    }
}
