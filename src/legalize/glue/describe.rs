//! Restates artifacts and constants as symbolic values.

use smallvec::smallvec;

use super::Parts;
use crate::legalize::{Emitter, Op, Results};
use crate::mir::Opcode::*;
use crate::mir::{Inst, Int, Operand, Traits, Type, VReg};

impl Emitter<'_> {
    /// An integer constant, or a vector of equal ones.
    pub fn constant(&mut self, ty: Type, value: impl Into<Int>) -> VReg {
        let bits = self.function.add_constant(&value.into(), ty.element_bits());
        let lane = self.shared(&Op::new(G_CONSTANT, &[ty.element()], [bits]));
        self.splat(ty, lane)
    }

    /// A value with no defined bit.
    pub fn undefined(&mut self, ty: Type) -> VReg {
        let op = Op::new::<VReg>(G_IMPLICIT_DEF, &[ty], []);
        if ty.is_scalable() { self.commit(&op)[0] } else { self.shared(&op) }
    }

    /// A vector with `lane` in every lane, or `lane` itself if `ty` is no vector.
    pub fn splat(&mut self, ty: Type, lane: VReg) -> VReg {
        match ty.lanes() {
            _ if ty.is_scalable() => self.build(G_SPLAT_VECTOR, ty, &[lane]),
            1 => lane,
            lanes => self.pack(ty, &Parts::from_elem(lane, lanes as usize)),
        }
    }

    /// A symbolic value without register operands, of which a block needs only one.
    fn shared(&mut self, op: &Op) -> VReg {
        let inst = self.find_or_create(op, &op.operands, |_, _| {});
        self.result_of(inst)
    }

    /// The results of `op` as symbolic values, if it is glue.
    pub(in crate::legalize) fn describe_glue(&mut self, op: &Op) -> Option<Results> {
        let ty = *op.results.first().filter(|_| super::is_glue(op.opcode))?;
        if ty.is_scalable() || op.regs().any(|reg| self.ty(reg).is_scalable()) {
            return None;
        }
        Some(smallvec![match op.opcode {
            G_CONSTANT | G_IMPLICIT_DEF => self.shared(op),
            G_TRUNC | G_ANYEXT | G_ZEXT => self.resize(op.opcode, op.reg(0), ty),
            // Each word of the result reads the sign anew.
            G_SEXT => {
                let source = self.defined(op.reg(0));
                self.sext(source, ty)
            }
            G_BITCAST => self.cast(op.reg(0), ty),
            G_EXTRACT => self.slice(op.reg(0), op.count(1), ty),
            G_INSERT => self.insert(op.reg(0), op.reg(1), op.count(2)),
            G_UNMERGE_VALUES => return Some(self.split(op.reg(0), ty).into_iter().collect()),
            G_BUILD_VECTOR_TRUNC => {
                let lanes: Parts = op.regs().map(|lane| self.trunc(lane, ty.element())).collect();
                self.pack(ty, &lanes)
            }
            _ => self.pack(ty, &op.regs().collect::<Parts>()),
        }])
    }

    /// Whether an artifact of the input might fold away, or into something better, if its operands are looked through.
    pub(in crate::legalize) fn may_fold(&self, inst: Inst) -> bool {
        let is_glue = |operand: &Operand| {
            let made_by = operand.reg().and_then(|reg| self.glue(reg));
            made_by.is_some_and(|(_, opcode)| super::is_glue(opcode))
        };
        let operands = self.function.uses(inst);
        match self.function.insts[inst].opcode {
            // Parts that stand together in one instruction are beaten only by the value that they were all cut from.
            G_MERGE_VALUES | G_BUILD_VECTOR | G_CONCAT_VECTORS => {
                operands.iter().all(is_glue) && self.leading_run(&self.parts_of(inst)).1 == operands.len()
            }
            G_BUILD_VECTOR_TRUNC => false,
            G_INSERT => {
                is_glue(&operands[0]) && self.glue(self.operand(inst, 0)).is_none_or(|(_, opcode)| opcode != G_INSERT)
            }
            // A part or a cast of a computed value has no better source to be resized from.
            G_TRUNC | G_ANYEXT | G_ZEXT | G_SEXT
                if let Some((def, G_UNMERGE_VALUES | G_BITCAST)) = self.glue(self.operand(inst, 0)) =>
            {
                is_glue(&self.function.uses(def)[0])
            }
            _ => is_glue(&operands[0]),
        }
    }

    /// Whether another pass would try to fold one of the function's artifacts or copies.
    pub(in crate::legalize) fn has_loose_glue(&mut self) -> bool {
        self.state.regs.values_mut().for_each(|reg| reg.is_opaque = false);
        let is_loose = |inst: Inst| match self.function.insts[inst].opcode {
            COPY => self.copied_value(inst).is_some(),
            opcode => opcode.is(Traits::ARTIFACT) && self.may_fold(inst),
        };
        self.function.instructions().any(is_loose)
    }

    /// Whether it is a cast such as `f32` to `i32`, which only newer LLVM tells apart and then needs.
    pub(in crate::legalize) fn only_respells(&self, inst: Inst) -> bool {
        let (&[Operand::Reg(result)], &[Operand::Reg(source)]) = (self.function.defs(inst), self.function.uses(inst))
        else {
            return false;
        };
        self.function.insts[inst].opcode == G_BITCAST && self.ty(result) == self.ty(source) && !self.is_symbolic(source)
    }

    /// Restates a hint on a value that no register can hold, so that the hint does not need one.
    pub(in crate::legalize) fn widen_hint(&mut self, inst: Inst) -> Option<Results> {
        let op = Op::of(&self.function, inst);
        let (ty, value, word) = (op.results[0], op.operands[0].reg()?, self.word());
        if !self.is_symbolic(value) || self.is_register_type(ty) {
            return None;
        }
        if !ty.is_scalar() || ty.bits() > word.bits() {
            return Some(smallvec![value]);
        }
        let wide = self.resize(if op.opcode == G_ASSERT_SEXT { G_SEXT } else { G_ZEXT }, value, word);
        let hint = self.emit_one(Op::new(op.opcode, &[word], [wide.into(), op.operands[1]]));
        Some(smallvec![self.trunc(hint, ty)])
    }
}
