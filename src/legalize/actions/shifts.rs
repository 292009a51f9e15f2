//! Narrows shifts: whole parts move through a barrel of selects, and then bits move between neighbours.
//!
//! For `n` parts that takes about `n * (log2(n) + 3)` instructions, and with a constant amount only `3 * n`.

use crate::legalize::{Emitter, Op};
use crate::mir::Opcode::*;
use crate::mir::{Predicate, Type, VReg};

impl Emitter<'_> {
    pub(super) fn narrow_shift(&mut self, op: &Op, part: Type) -> VReg {
        let whole = op.results[0];
        let is_left = op.opcode == G_SHL;
        let amount_type = Type::scalar(self.word().bits().min(part.bits()).max(whole.bits().ilog2() + 1));
        let amount = self.zext(op.reg(1), amount_type);

        // From here on, bits move towards the start of `parts`.
        let mut parts = self.split(op.reg(0), part);
        if is_left {
            parts.reverse();
        }
        let last = parts[parts.len() - 1];
        let fill = if op.opcode == G_ASHR { self.ashr(last, part.bits() - 1) } else { self.constant(part, 0) };

        let within_part = self.and(amount, part.bits() - 1);
        let mut shifted: Vec<VReg> =
            parts.windows(2).map(|pair| self.funnel(is_left, pair[0], pair[1], within_part)).collect();
        shifted.push(self.build(op.opcode, part, &[last, within_part]));

        let distances = std::iter::successors(Some(1), |distance| Some(distance * 2));
        for distance in distances.take_while(|&distance| distance < parts.len()) {
            let distance_bits = distance as u32 * part.bits();
            let moves = if 2 * distance >= parts.len() {
                self.compare(Predicate::Uge, amount, distance_bits)
            } else {
                let bit = self.and(amount, distance_bits);
                self.compare(Predicate::Ne, bit, 0)
            };
            for position in 0..shifted.len() {
                let further = shifted.get(position + distance).copied().unwrap_or(fill);
                shifted[position] = self.select(moves, further, shifted[position]);
            }
        }
        if is_left {
            shifted.reverse();
        }
        self.pack(whole, &shifted)
    }

    /// `own` shifted by `amount`, which is less than its width, and filled up from `neighbour`.
    fn funnel(&mut self, is_left: bool, own: VReg, neighbour: VReg, amount: VReg) -> VReg {
        let (ty, amount_type) = (self.ty(own), self.ty(amount));
        let (forward, backward) = if is_left { (G_SHL, G_LSHR) } else { (G_LSHR, G_SHL) };
        let (funnel, high, low) = if is_left { (G_FSHL, own, neighbour) } else { (G_FSHR, neighbour, own) };
        let constant = self.constant_of(amount).and_then(|amount| u32::try_from(amount).ok());
        let incoming = match constant {
            Some(0) => return own,
            _ if self.is_legal(funnel, &[ty, amount_type]) => return self.build(funnel, ty, &[high, low, amount]),
            Some(bits) => {
                let rest = self.constant(amount_type, ty.bits() - bits);
                self.build(backward, ty, &[neighbour, rest])
            }
            None => {
                // In two steps, since a shift by the whole width would be poison.
                let (one, rest) = (self.constant(amount_type, 1), self.xor(amount, ty.bits() - 1));
                let started = self.build(backward, ty, &[neighbour, one]);
                self.build(backward, ty, &[started, rest])
            }
        };
        let moved = self.build(forward, ty, &[own, amount]);
        self.or(moved, incoming)
    }
}
