//! `fewerElements` and `moreElements`.

use smallvec::{SmallVec, smallvec};

use super::not_implemented;
use crate::legalize::glue::Parts;
use crate::legalize::op::Rewritten;
use crate::legalize::{Emitter, Op, Results};
use crate::mir::Opcode::*;
use crate::mir::{Flags, Operand, Traits, VReg};

impl Emitter<'_> {
    pub(super) fn fewer_elements(&mut self, op: &Op, index: usize, lanes: u32) -> Rewritten {
        match op.opcode {
            opcode if opcode.is(Traits::LANEWISE) => {
                Ok(self.in_groups_of_lanes(op, op.type_at(&self.function, index).lanes(), lanes))
            }
            G_EXTRACT_VECTOR_ELT | G_INSERT_VECTOR_ELT => self.access_element_in_parts(op, lanes),
            G_SHUFFLE_VECTOR => Ok(smallvec![self.shuffle_in_parts(op, lanes)]),
            opcode if opcode.combining().is_some() => self.reduce_in_parts(op, lanes),
            _ => Err(not_implemented(op, "fewerElements")),
        }
    }

    /// `count` lanes of a vector, from lane `first` on. Those past its end are undefined.
    pub(super) fn lanes_of(&mut self, vector: VReg, first: u32, count: u32) -> VReg {
        let ty = self.ty(vector);
        self.slice(vector, first * ty.element_bits(), ty.with_lanes(count))
    }

    /// Flags hold lane by lane. But small lanes come to share a word again, where one that is poison would spoil all.
    fn in_groups_of_lanes(&mut self, op: &Op, total: u32, lanes: u32) -> Results {
        let shares_words = op.results.iter().any(|ty| !ty.element_bits().is_multiple_of(self.word().bits()));
        let flags = if shares_words { op.flags - Flags::POISON } else { op.flags };
        // No lane-wise opcode has more than two results.
        let mut parts = [Parts::new(), Parts::new()];
        let mut piece = Op::new(op.opcode, &op.results, op.operands.iter().copied()).with_flags(flags);
        // Each vector's position, and the instruction that has its groups as operands, if one does.
        let mut vectors = SmallVec::<[_; 4]>::new();
        for (at, vector) in op.operands.iter().enumerate().filter_map(|(at, operand)| Some((at, operand.reg()?))) {
            if self.ty(vector).is_vector() {
                vectors.push((at, vector, self.joining(vector, self.ty(vector).with_lanes(lanes))));
            }
        }
        for (position, first) in (0..total).step_by(lanes as usize).enumerate() {
            let count = lanes.min(total - first);
            for &(at, vector, joining) in &vectors {
                piece.operands[at] = match joining {
                    Some(joining) => self.operand(joining, position).into(),
                    None => self.lanes_of(vector, first, count).into(),
                };
            }
            if position == 0 || count < lanes {
                piece.results.iter_mut().for_each(|ty| *ty = ty.with_lanes(count));
            }
            let results = self.emit_like(&piece);
            parts[0].push(results[0]);
            results.get(1).into_iter().for_each(|&second| parts[1].push(second));
        }
        op.results.iter().zip(&parts).map(|(&ty, parts)| self.pack(ty, parts)).collect()
    }

    pub(super) fn more_elements(&mut self, op: &Op, index: usize, lanes: u32) -> Rewritten {
        match op.opcode {
            G_SHUFFLE_VECTOR => return Ok(smallvec![self.pad_shuffle(op, index, lanes)]),
            G_EXTRACT_VECTOR_ELT | G_INSERT_VECTOR_ELT if index < 2 => {}
            opcode if opcode.combining().is_some() && index == 1 => return self.pad_reduction(op, lanes),
            opcode if opcode.is(Traits::LANEWISE) && op.type_at(&self.function, index).is_vector() => {}
            _ => return Err(not_implemented(op, "moreElements")),
        }
        // Undefined lanes could trap or raise exceptions here; copies of the first can do only what it does anyway.
        let may_trap = op.opcode.is(Traits::EFFECT)
            || matches!(op.opcode, G_UDIV | G_SDIV | G_UREM | G_SREM | G_UDIVREM | G_SDIVREM);
        let mut padded = op.without_promises();
        padded.results.iter_mut().filter(|ty| ty.is_vector()).for_each(|ty| *ty = ty.with_lanes(lanes));
        for reg in padded.operands.iter_mut().filter_map(Operand::reg_mut) {
            if self.ty(*reg).is_vector() {
                let filler = if may_trap { self.lane(*reg, 0) } else { self.undefined(self.ty(*reg).element()) };
                *reg = self.pad(*reg, lanes, filler);
            }
        }
        let results = self.emit(padded);
        Ok(results.into_iter().zip(&op.results).map(|(result, &ty)| self.cast(result, ty)).collect())
    }

    /// A vector made longer with copies of `filler`.
    pub(super) fn pad(&mut self, vector: VReg, lanes: u32, filler: VReg) -> VReg {
        let ty = self.ty(vector);
        let parts: Vec<VReg> = [vector].into_iter().chain((ty.lanes()..lanes).map(|_| filler)).collect();
        self.pack(ty.with_lanes(lanes), &parts)
    }
}
