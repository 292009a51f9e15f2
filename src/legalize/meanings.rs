//! Spelling out target instructions in generic ones, so that a function can be run and checked.

use super::decisions::Decisions;
use super::expand::expand_lowering;
use super::hooks::InCallee;
use super::{Emitter, Legalizer, Op, Refusal};
use crate::mir::{Flags, Function, Inst, InstData, Module, Opcode, Operand};
use crate::rules::Subtarget;

impl Legalizer {
    /// Replaces each target instruction and intrinsic that the table lists under `meanings` by what it says there.
    /// All other instructions stay as they are.
    pub fn spell_out(
        &mut self,
        function: &mut Function,
        module: &Module,
        subtarget: &Subtarget,
    ) -> Result<(), Refusal> {
        let mut decisions = Decisions::allowing_all();
        let state = std::mem::take(&mut self.state);
        let mut emitter = Emitter::new(function.take(), module, subtarget, &mut decisions, &self.hooks, state);
        let outcome = emitter.spell_out();
        (*function, self.state) = (emitter.function, emitter.state);
        self.state.steps.clear();
        outcome
    }
}

impl Emitter<'_> {
    fn spell_out(&mut self) -> Result<(), Refusal> {
        for block in self.function.layout.clone() {
            self.origin.block = block;
            self.state.take_input(&mut self.function, &[block]);
            for position in 0..self.state.input.len() {
                let inst = self.state.input[position];
                // What stays is never marked as placed, so that the emitter does not look through it.
                if self.spell_out_one(inst).is_none() {
                    self.function.blocks[block].insts.push(inst);
                }
            }
        }
        self.first_failure().map_or(Ok(()), Err)
    }

    fn spell_out_one(&mut self, inst: Inst) -> Option<()> {
        let name = self.function.intrinsic_name(inst).unwrap_or(self.function.opcode_name(inst));
        let call = self.subtarget.table().meaning(name)?;
        // A meaning is generic code, which cannot compute with a register that has only a class.
        if self.function.operands(inst).iter().filter_map(Operand::reg).any(|reg| self.ty(reg).is_none()) {
            return None;
        }
        self.begin(inst);
        let mut op = Op::of(&self.function, inst);
        // The instruction reads each operand once, however often its meaning does.
        for operand in &mut op.operands {
            let Operand::Reg(reg) = operand else { continue };
            let copy = self.function.create_vreg(self.ty(*reg));
            self.append(InstData::new(Opcode::COPY), &[copy.into()], &[std::mem::replace(reg, copy).into()], &[]);
        }
        let decision = self.decisions.lower_by(op.own_query(&self.function), call);
        self.notes::<InCallee>().0 = false;
        let first_made = self.function.insts.len();
        let results = self.step(&op, decision, |emitter, _| expand_lowering(emitter, &op, call)).ok()?;
        if self.notes::<InCallee>().0 {
            self.function.insts.values_mut().skip(first_made).for_each(|made| made.flags |= Flags::IN_CALLEE);
        }
        for (position, value) in results.into_iter().enumerate() {
            let def = self.function.defs(inst)[position];
            self.append(InstData::new(Opcode::COPY), &[def], &[value.into()], &[]);
        }
        Some(())
    }
}
