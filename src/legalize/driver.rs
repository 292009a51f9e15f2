//! The pass over a function: each input instruction is kept or replaced, in an order that visits definitions first.

use cranelift_entity::EntityRef;
use smallvec::smallvec;

use super::decisions::{Brief, DecisionId};
use super::glue::is_glue;
use super::op::query_with;
use super::state::Status;

use super::{Emitter, Op, Refusal};
use crate::mir::{
    Block, Flags, Inst, InstData, Opcode, Operand, RegMarks, Text, Traits, Type, VReg, reverse_post_order,
};

use crate::rules::Action;

const MAX_TIDYING_PASSES: usize = 8;

impl Emitter<'_> {
    pub(super) fn run(&mut self) -> Result<(), Refusal> {
        let order = reverse_post_order(&self.function);
        self.sweep(&order);
        self.rebuild(order);
        if let Some(refusal) = self.first_failure() {
            return Err(refusal);
        }
        // Now and then artifacts cancel only once they are real. Nothing else is left to do then. It ends where a second
        // run would find nothing to look at, or has just looked and changed nothing, so the output is a fixpoint.
        self.state.is_legal_throughout = true;
        for _ in 0..MAX_TIDYING_PASSES {
            if !self.state.is_changed || !self.has_loose_glue() {
                break;
            }
            self.state.start_again(&self.function);
            self.rebuild(reverse_post_order(&self.function));
        }
        if !self.state.labelled.is_empty() {
            super::labels::assign(&mut self.function, &self.state.labelled);
        }
        self.first_failure().map_or(Ok(()), Err)
    }

    fn rebuild(&mut self, mut order: Vec<Block>) {
        self.state.input_count = self.function.insts.len();
        self.state.take_input(&mut self.function, &order);
        for &block in &order {
            self.origin.block = block;
            let range = self.state.input_ranges[block].clone();
            for position in range.clone() {
                let inst = self.state.input[position];
                if self.state.insts[inst].status == Status::Waiting {
                    if self.state.has_bundles {
                        self.begin(inst);
                        self.prepare_bundle(&self.bundled_after(block, position - range.start));
                    }
                    self.visit(inst);
                }
            }
        }
        self.close_phis();
        self.join_invoke_regions(&order);
        self.split_at_side_exits();
        if self.function.layout.len() != order.len() {
            order = reverse_post_order(&self.function);
        }
        let mut made = (self.state.input_count..self.function.insts.len()).map(Inst::new);
        if self.state.is_changed || made.any(|inst| self.state.insts[inst].status != Status::Symbolic) {
            self.sweep(&order);
        }
        if self.state.has_debug_values {
            self.update_debug_values();
        }
    }

    pub(super) fn first_failure(&self) -> Option<Refusal> {
        // The earliest made is the cause; later ones often just lack its results.
        let is_alive = |inst: Inst| self.state.insts[inst].status == Status::Failed;
        let (inst, obstacle, reason) = self.state.failures.iter().find(|&&(inst, ..)| is_alive(inst))?;
        Some(self.refusal(*inst, *obstacle, reason))
    }

    fn bundled_after(&self, block: Block, position: usize) -> Vec<Inst> {
        let is_bundled = |inst: &Inst| self.function.insts[*inst].flags.contains(Flags::BUNDLED);
        let input = self.state.input_of(block);
        if input.get(position + 1).is_none_or(|next| !is_bundled(next)) || is_bundled(&input[position]) {
            return Vec::new();
        }
        input[position + 1..].iter().copied().take_while(is_bundled).collect()
    }

    /// Makes the operands of a bundle real before it opens, since nothing may come between its instructions.
    fn prepare_bundle(&mut self, bundle: &[Inst]) {
        for &inst in bundle {
            for reg in Op::of(&self.function, inst).regs() {
                self.realize(self.value_of(reg));
            }
        }
    }

    #[inline]
    fn visit(&mut self, inst: Inst) {
        let opcode = self.function.insts[inst].opcode;
        if opcode.is(Traits::DEBUG) {
            self.state.has_debug_values = true;
            return self.place(inst);
        } else if opcode.is_phi() {
            return self.visit_phi(inst);
        }
        let has_symbolic_operand = self.substitute_operands(inst);
        let objection = self.input_objection(inst);
        if objection.is_some() || has_symbolic_operand || opcode.is(Traits::ARTIFACT) || self.is_copy(inst, opcode) {
            self.visit_closely(inst, objection, has_symbolic_operand);
        } else if opcode == Opcode::G_INVOKE_REGION_START {
            self.start_invoke_region(inst);
        } else {
            self.keep(inst);
        }
    }

    /// Whether it may give the value of its operand.
    #[inline]
    fn is_copy(&self, inst: Inst, opcode: Opcode) -> bool {
        opcode.is(Traits::EXEMPT) && matches!(self.function.operands(inst), [Operand::Reg(_), Operand::Reg(_), ..])
    }

    #[inline(never)]
    fn visit_closely(&mut self, inst: Inst, objection: Option<DecisionId>, has_symbolic_operand: bool) {
        self.begin(inst);
        let opcode = self.function.insts[inst].opcode;
        let replacement = match opcode {
            Opcode::COPY => self.copied_value(inst).map(|value| smallvec![value]),
            Opcode::G_BITCAST if self.only_respells(inst) => return self.keep(inst),
            _ if opcode.is(Traits::ARTIFACT) && objection.is_none() && !has_symbolic_operand => {
                return self.visit_legal_artifact(inst);
            }
            _ if opcode.is(Traits::ARTIFACT) => self.describe_glue(&Op::of(&self.function, inst)),
            Opcode::G_CONSTANT if objection.is_some_and(|decision| self.is_kept(inst, decision)) => {
                return self.keep(inst);
            }
            Opcode::G_CONSTANT | Opcode::G_IMPLICIT_DEF if objection.is_some() => {
                self.describe_glue(&Op::of(&self.function, inst))
            }
            Opcode::G_ASSERT_ZEXT | Opcode::G_ASSERT_SEXT | Opcode::G_ASSERT_ALIGN => self.widen_hint(inst),
            _ => None,
        };
        let rewritten = |emitter: &mut Self| {
            let decision = objection?;
            let op = Op::of(&emitter.function, inst);
            emitter.fold(&op).or_else(|| emitter.rewrite(&op, decision))
        };
        match replacement.or_else(|| rewritten(self)) {
            Some(results) => self.replace(inst, &results),
            None => {
                self.realize_operands(inst);
                self.keep(inst);
            }
        }
    }

    /// What follows the marker is skipped when the call throws, so values from before it must be made before it. The
    /// rest is therefore built as a block of its own, and joined on at the end.
    fn start_invoke_region(&mut self, marker: Inst) {
        let region = self.function.create_block(0);
        self.state.invoke_regions.insert(self.origin.block, region);
        self.origin.block = region;
        self.keep(marker);
    }

    fn join_invoke_regions(&mut self, order: &[Block]) {
        for &block in if self.state.invoke_regions.is_empty() { &[] } else { order } {
            let mut last = block;
            while let Some(region) = self.state.invoke_regions.remove(&last) {
                let insts = std::mem::take(&mut self.function.blocks[region].insts);
                self.function.blocks[block].insts.extend(insts);
                last = region;
            }
        }
    }

    /// An artifact that is in order as it stands is kept first. If folding then leads to the very same instruction, that
    /// is found again and nothing changes, which is what makes the output a fixpoint.
    fn visit_legal_artifact(&mut self, inst: Inst) {
        let may_fold = self.may_fold(inst);
        self.keep(inst);
        if !may_fold || self.state.insts[inst].status != Status::Placed {
            return;
        }
        let Some(values) = self.describe_glue(&Op::of(&self.function, inst)) else { return };
        for (reg, value) in self.results_of(inst).into_iter().zip(values) {
            if self.state.regs[reg].is_used && self.can_stand_in(value, reg) {
                // What it has become keeps its place.
                let real = self.realize(value);
                if real != reg && self.status(real) != Status::Failed {
                    self.let_stand_in(real, reg);
                }
            }
        }
    }

    /// Whether an expansion finds a constant legal after all. It then keeps its place, as it must in a fixpoint.
    fn is_kept(&mut self, constant: Inst, decision: DecisionId) -> bool {
        matches!(self.decisions.all[decision].1.action, Action::Expand(_))
            && self.rewrite(&Op::of(&self.function, constant), decision).is_none()
    }

    /// The decision on an input instruction, unless it is legal.
    #[inline(always)]
    pub(super) fn input_objection(&mut self, inst: Inst) -> Option<DecisionId> {
        if self.state.is_legal_throughout { None } else { self.objection_to(inst) }
    }

    /// The decision on any instruction, unless it is legal.
    #[inline(always)]
    pub(super) fn objection_to(&mut self, inst: Inst) -> Option<DecisionId> {
        let (function, data) = (&self.function, &self.function.insts[inst]);
        let first = data.only_result().or_else(|| function.defs(inst).first()?.reg());
        let ty = first.map_or(Type::NONE, |reg| function.ty(reg));
        let brief = if data.has_memory() {
            None
        } else {
            Brief::of(function, (data.opcode, data.flags), ty, function.uses(inst))
        };
        if self.decisions.is_known_legal(data.opcode, brief) { None } else { self.ask_about_instruction(inst, brief) }
    }

    #[inline(never)]
    fn ask_about_instruction(&mut self, inst: Inst, brief: Option<Brief>) -> Option<DecisionId> {
        let query = query_with(&self.function, inst, |name| self.decisions.intrinsic_rules(self.subtarget, name))?;
        self.decisions.objection(self.subtarget, &query, brief)
    }

    /// The value of an input register, which may be symbolic.
    #[inline]
    pub(super) fn value_of(&self, reg: VReg) -> VReg {
        self.state.regs[reg].stand_in.expand().unwrap_or(reg)
    }

    /// Puts each operand's value in its place, and says whether any is symbolic.
    #[inline]
    fn substitute_operands(&mut self, inst: Inst) -> bool {
        self.state.renamed.clear();
        for operand in self.function.uses_mut(inst) {
            let reg = match operand {
                Operand::Reg(reg) => reg,
                Operand::MarkedReg { reg, marks, .. } if !marks.contains(RegMarks::DEF) => {
                    // Values are shared and moved here, so a use may no longer be the last.
                    *marks -= RegMarks::KILLED;
                    reg
                }
                _ => continue,
            };
            if let Some(value) = self.state.regs[*reg].stand_in.expand() {
                self.state.renamed.push((value, std::mem::replace(reg, value)));
            }
        }
        self.state.renamed.iter().any(|&(value, _)| self.status(value) == Status::Symbolic)
    }

    /// The source of a `COPY` that changes neither type nor class.
    pub(super) fn copied_value(&self, inst: Inst) -> Option<VReg> {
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

    fn realize_operands(&mut self, inst: Inst) {
        for position in 0..self.function.uses(inst).len() {
            if let Some(reg) = self.function.uses(inst)[position].reg() {
                let real = self.realize(reg);
                self.function.uses_mut(inst)[position].reg_mut().into_iter().for_each(|reg| *reg = real);
            }
        }
    }

    /// Keeps a legal input instruction whose operands are real.
    #[inline(always)]
    fn keep(&mut self, inst: Inst) {
        let opcode = self.function.insts[inst].opcode;
        if is_glue(opcode) || opcode == Opcode::G_FCONSTANT {
            return self.keep_unless_repeated(inst, opcode);
        }
        self.note_effect(opcode);
        self.place(inst);
    }

    fn keep_unless_repeated(&mut self, inst: Inst, opcode: Opcode) {
        self.state.insts[inst].lineage = self.lineage(inst, opcode);
        let Some(earlier) = self.offer_input(inst) else { return self.place(inst) };
        let mut results = self.results_of(earlier);
        results.iter_mut().for_each(|reg| *reg = self.value_of(*reg));
        // A constant that was only thought of so far must not take this one's place, or a second run would move it.
        if let (&[idea], &[Operand::Reg(reg)]) = (&results[..], self.function.defs(inst))
            && self.status(idea) == Status::Symbolic
        {
            self.state.regs[idea].stand_in = reg.into();
            return self.place(inst);
        }
        self.begin(inst);
        self.replace(inst, &results);
    }

    /// Lets values stand for the results of an input instruction.
    pub(super) fn replace(&mut self, inst: Inst, values: &[VReg]) {
        self.state.insts[inst].status = Status::Dropped;
        self.state.is_changed = true;
        for (position, &value) in values.iter().enumerate() {
            let def = self.function.defs(inst)[position];
            match def.reg() {
                Some(reg) if self.can_stand_in(value, reg) => self.let_stand_in(value, reg),
                _ => drop(self.append(InstData::new(Opcode::COPY), &[def], &[value.into()], &[])),
            }
        }
    }

    fn let_stand_in(&mut self, value: VReg, reg: VReg) {
        self.state.regs[reg].stand_in = value.into();
        self.state.is_changed = true;
        self.hand_on_name(reg, value);
    }

    /// Gives a new register the name of the one that it stands for, so that the output reads like the input.
    pub(super) fn hand_on_name(&mut self, from: VReg, to: VReg) {
        let old = self.function.vregs[from];
        let new = &mut self.function.vregs[to];
        if new.name.is_empty() && new.number.is_none() {
            (new.name, new.number, new.spelling) = (old.name, old.number, old.spelling);
            let old = &mut self.function.vregs[from];
            (old.name, old.number) = (Text::EMPTY, None);
        }
    }
}
