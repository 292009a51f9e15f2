//! The pass over a function: each input instruction is kept or replaced, in an order that visits definitions first.

use super::builder::Status;
use super::op::query_of;
use super::{Builder, Op, Refusal};
use crate::mir::{Flags, Inst, InstData, Opcode, Operand, RegMarks, Traits, VReg, reverse_post_order};

const MAX_ROUNDS: usize = 3;

impl Builder<'_> {
    /// Nearly always one round is enough. More keep the promise that legalizing the result again changes nothing.
    pub(super) fn run(mut self) -> Result<(), Refusal> {
        for _ in 1..MAX_ROUNDS {
            self.round()?;
            if !self.state.may_fold_more {
                return Ok(());
            }
            self.state.start_round(self.function);
        }
        self.round()
    }

    fn round(&mut self) -> Result<(), Refusal> {
        let input_inst_count = self.function.insts.len();
        self.sweep();
        let order = reverse_post_order(self.function);
        for &block in &order {
            let input = &mut self.state.input[block];
            input.clear();
            std::mem::swap(input, &mut self.function.blocks[block].insts);
            self.function.blocks[block].insts.reserve(input.len());
        }
        for block in order {
            self.origin.block = block;
            for position in 0..self.state.input[block].len() {
                let inst = self.state.input[block][position];
                if self.state.insts[inst].status == Status::Waiting {
                    self.prepare_bundle(&self.bundled_after(block, position));
                    self.visit(inst);
                }
            }
        }
        self.close_phis();
        self.split_at_side_exits();
        let is_rewritten = self.function.insts.len() > input_inst_count;
        if is_rewritten || self.state.has_replaced {
            self.sweep();
        }
        if self.state.has_debug_values {
            self.update_debug_values();
        }
        self.first_failure().map_or(Ok(()), Err)
    }

    pub(super) fn first_failure(&self) -> Option<Refusal> {
        if self.state.failures.is_empty() {
            return None;
        }
        // The earliest made is the cause; later ones often just lack its results.
        let first = self.function.instructions().filter(|inst| self.state.failures.contains_key(inst)).min()?;
        Some(self.refusal(first, &self.state.failures[&first]))
    }

    fn bundled_after(&self, block: crate::mir::Block, position: usize) -> Vec<Inst> {
        let is_bundled = |inst: &Inst| self.function.insts[*inst].flags.contains(Flags::BUNDLED);
        let input = &self.state.input[block];
        if input.get(position + 1).is_none_or(|next| !is_bundled(next)) || is_bundled(&input[position]) {
            return Vec::new();
        }
        input[position + 1..].iter().copied().take_while(is_bundled).collect()
    }

    /// Makes the operands of a bundle real before it opens, since nothing may come between its instructions.
    fn prepare_bundle(&mut self, bundle: &[Inst]) {
        for &inst in bundle {
            for reg in Op::of(self.function, inst).regs() {
                self.realize(self.value_of(reg));
            }
        }
    }

    fn visit(&mut self, inst: Inst) {
        self.begin(inst);
        let opcode = self.function.insts[inst].opcode;
        if opcode.is(Traits::DEBUG) {
            self.state.has_debug_values = true;
            return self.place(inst);
        }
        if opcode.is_phi() {
            return self.visit_phi(inst);
        }
        self.substitute_operands(inst);
        let objection = self.input_objection(inst);
        let replacement = match opcode {
            Opcode::COPY => self.copied_value(inst).map(|value| [value].into_iter().collect()),
            _ if opcode.is(Traits::ARTIFACT) => self.fold_input_artifact(inst, objection.is_none()),
            Opcode::G_CONSTANT | Opcode::G_IMPLICIT_DEF if objection.is_some() => {
                self.describe_glue(&Op::of(self.function, inst))
            }
            Opcode::G_ASSERT_ZEXT | Opcode::G_ASSERT_SEXT | Opcode::G_ASSERT_ALIGN => self.widen_hint(inst),
            _ => None,
        };
        let rewritten = |builder: &mut Self| {
            let (decision, op) = (objection?, Op::of(builder.function, inst));
            builder.fold(&op).or_else(|| builder.rewrite(&op, decision))
        };
        match replacement.or_else(|| rewritten(self)) {
            Some(results) => self.replace(inst, &results),
            None => self.keep(inst),
        }
    }

    /// The decision on an input instruction, unless it is legal.
    #[inline]
    pub(super) fn input_objection(&mut self, inst: Inst) -> Option<super::steps::DecisionId> {
        let query = query_of(self.function, self.subtarget.table(), inst)?;
        let (decision, is_legal) = self.decisions.ask(self.subtarget, &query);
        (!is_legal).then_some(decision)
    }

    /// The value of an input register, which may be symbolic.
    #[inline]
    pub(super) fn value_of(&self, reg: VReg) -> VReg {
        self.state.regs[reg].stand_in.expand().unwrap_or(reg)
    }

    fn substitute_operands(&mut self, inst: Inst) {
        self.state.renamed.clear();
        for position in 0..self.function.uses(inst).len() {
            let operand = self.function.uses(inst)[position];
            let Some(reg) = operand.reg().filter(|_| !operand.marks().contains(RegMarks::DEF)) else { continue };
            let value = self.value_of(reg);
            if value != reg {
                self.state.renamed.push((value, reg));
            } else if self.status(reg) == Status::Waiting {
                self.state.regs[reg].is_used_early = true;
            }
            // Values are shared and moved here, so a use may no longer be the last.
            self.function.uses_mut(inst)[position] = match operand {
                Operand::MarkedReg { marks, sub_register, tied_def, .. } => {
                    Operand::MarkedReg { reg: value, marks: marks - RegMarks::KILLED, sub_register, tied_def }
                }
                _ => Operand::Reg(value),
            };
        }
    }

    /// The source of a `COPY` that changes neither type nor class.
    fn copied_value(&self, inst: Inst) -> Option<VReg> {
        let (&[Operand::Reg(copy)], &[Operand::Reg(source)]) = (self.function.defs(inst), self.function.uses(inst))
        else {
            return None;
        };
        let is_plain = self.ty(copy) == self.ty(source) && !self.ty(copy).is_none() && self.can_stand_in(source, copy);
        is_plain.then_some(source)
    }

    fn can_stand_in(&self, value: VReg, reg: VReg) -> bool {
        let (old, new) = (&self.function.vregs[reg], &self.function.vregs[value]);
        let same_class = old.class == new.class || self.function.text(old.class) == self.function.text(new.class);
        same_class && !old.pinned && !self.state.regs[reg].is_used_early
    }

    /// Keeps a legal input instruction.
    fn keep(&mut self, inst: Inst) {
        for position in 0..self.function.uses(inst).len() {
            if let Some(reg) =
                self.function.uses(inst)[position].reg().filter(|&reg| self.status(reg) == Status::Symbolic)
            {
                let real = self.realize(reg);
                self.function.uses_mut(inst)[position].reg_mut().into_iter().for_each(|reg| *reg = real);
            }
        }
        let opcode = self.function.insts[inst].opcode;
        if opcode.is(Traits::ARTIFACT)
            || matches!(opcode, Opcode::G_CONSTANT | Opcode::G_FCONSTANT | Opcode::G_IMPLICIT_DEF)
        {
            self.state.insts[inst].glue_depth = self.glue_depth(inst);
            if let Some(earlier) = self.offer_input(inst) {
                let results = self.results_of(earlier);
                return self.replace(inst, &results);
            }
        } else if opcode.is(Traits::EFFECT) {
            self.note_effect(inst);
        }
        self.place(inst);
    }

    /// Lets values stand for the results of an input instruction.
    pub(super) fn replace(&mut self, inst: Inst, values: &[VReg]) {
        self.state.insts[inst].status = Status::Dropped;
        self.state.has_replaced = true;
        for (position, &value) in values.iter().enumerate() {
            let def = self.function.defs(inst)[position];
            match def.reg() {
                Some(reg) if self.can_stand_in(value, reg) => {
                    self.state.regs[reg].stand_in = value.into();
                    self.hand_on_name(reg, value);
                }
                _ => drop(self.append(InstData::new(Opcode::COPY), &[def], &[value.into()], &[])),
            }
        }
    }

    /// Gives a new register the name of the one that it stands for, so that the output reads like the input.
    pub(super) fn hand_on_name(&mut self, from: VReg, to: VReg) {
        let old = self.function.vregs[from];
        let new = &mut self.function.vregs[to];
        if new.name.is_empty() && new.number.is_none() {
            (new.name, new.number, new.spelling) = (old.name, old.number, old.spelling);
        }
    }
}
