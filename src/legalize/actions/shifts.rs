//! Narrows shifts: whole parts move through a barrel of selects, and then bits move between neighbours.
//!
//! For `n` parts that takes about `n * (log2(n) + 3)` instructions, and with a constant amount only `3 * n`.

use crate::legalize::op::Op;
use crate::legalize::pass::Emitter;
use crate::mir::Opcode::*;
use crate::mir::{Predicate, Type, VReg};

pub(super) fn narrow_shift(emitter: &mut Emitter, op: &Op, part: Type) -> VReg {
    let whole = op.results[0];
    let is_left = op.opcode == G_SHL;
    let amount_type = Type::scalar(emitter.word().bits().min(part.bits()).max(whole.bits().ilog2() + 1));
    let amount = emitter.zext(op.reg(1), amount_type);

    // From here on, bits move towards the start of `parts`.
    let mut parts = emitter.split(op.reg(0), part);
    if is_left {
        parts.reverse();
    }
    let last = parts[parts.len() - 1];
    let fill = if op.opcode == G_ASHR { emitter.ashr(last, part.bits() - 1) } else { emitter.constant(part, 0) };

    let within_part = emitter.and(amount, part.bits() - 1);
    let mut shifted: Vec<VReg> =
        parts.windows(2).map(|pair| shift_pair(emitter, is_left, pair[0], pair[1], within_part)).collect();
    shifted.push(emitter.build(op.opcode, part, &[last, within_part]));

    let distances = std::iter::successors(Some(1), |distance| Some(distance * 2));
    for distance in distances.take_while(|&distance| distance < parts.len()) {
        let distance_bits = distance as u32 * part.bits();
        let moves = if 2 * distance >= parts.len() {
            emitter.compare(Predicate::Uge, amount, distance_bits)
        } else {
            let bit = emitter.and(amount, distance_bits);
            emitter.compare(Predicate::Ne, bit, 0)
        };
        for position in 0..shifted.len() {
            let further = shifted.get(position + distance).copied().unwrap_or(fill);
            shifted[position] = emitter.select(moves, further, shifted[position]);
        }
    }
    if is_left {
        shifted.reverse();
    }
    emitter.pack(whole, &shifted)
}

/// `own` shifted by `amount`, which is less than its width, and filled up from `neighbour`.
fn shift_pair(emitter: &mut Emitter, is_left: bool, own: VReg, neighbour: VReg, amount: VReg) -> VReg {
    let (ty, amount_type) = (emitter.ty(own), emitter.ty(amount));
    let (forward, backward) = if is_left { (G_SHL, G_LSHR) } else { (G_LSHR, G_SHL) };
    let (funnel, high, low) = if is_left { (G_FSHL, own, neighbour) } else { (G_FSHR, neighbour, own) };
    let constant = emitter.constant_of(amount).and_then(|amount| u32::try_from(amount).ok());
    let incoming = match constant {
        Some(0) => return own,
        _ if emitter.is_legal(funnel, &[ty, amount_type]) => return emitter.build(funnel, ty, &[high, low, amount]),
        Some(bits) => {
            let rest = emitter.constant(amount_type, ty.bits() - bits);
            emitter.build(backward, ty, &[neighbour, rest])
        }
        None => {
            // In two steps, since a shift by the whole width would be poison.
            let (one, rest) = (emitter.constant(amount_type, 1), emitter.xor(amount, ty.bits() - 1));
            let started = emitter.build(backward, ty, &[neighbour, one]);
            emitter.build(backward, ty, &[started, rest])
        }
    };
    let moved = emitter.build(forward, ty, &[own, amount]);
    emitter.or(moved, incoming)
}
