//! What expansions and hooks may know of, and do to, the surroundings of the instruction that they rewrite.

use std::any::Any;

use hashbrown::HashMap;

use super::decisions::DecisionId;
use super::state::Status;
use super::{Emitter, Hook, Obstacle, Op};
use crate::mir::{
    Block, Facts, Function, Inst, InstData, Int, Module, Opcode, Operand, RegMarks, Text, Traits, Type, VReg,
};
use crate::rules::{Action, MacroId, Query, Stop, Subtarget};

impl<'a> Emitter<'a> {
    /// The function being rewritten.
    pub fn function(&self) -> &Function {
        &self.function
    }

    /// The same, to add texts, constants, registers and frame objects to, or to write its header.
    pub fn function_mut(&mut self) -> &mut Function {
        &mut self.function
    }

    /// The function's IR module.
    pub fn module(&self) -> &'a Module<'a> {
        self.module
    }

    /// The target.
    pub fn subtarget(&self) -> &'a Subtarget {
        self.subtarget
    }

    /// What is known of the values made so far.
    #[inline(always)]
    pub fn facts(&self) -> Facts<'_, impl Fn(Inst) -> bool + Copy> {
        let is_built = |inst: Inst| matches!(self.state.insts[inst].status, Status::Placed | Status::Symbolic);
        Facts::trusting(&self.function, is_built)
            .with_true_lanes_all_ones(self.subtarget.settings().vector_true_is_all_ones)
    }

    /// The bits of a constant, or of each lane of a vector of equal constants, as a signed number.
    #[inline]
    pub fn constant_of(&self, value: VReg) -> Option<Int> {
        self.facts().constant_of(value)
    }

    /// Whether no bit of a value is defined.
    pub fn is_undefined(&self, value: VReg) -> bool {
        self.facts().is_undefined(value)
    }

    /// The caller's own notes on this function. They start as the default.
    pub fn notes<T: Any + Default + Send>(&mut self) -> &mut T {
        self.state.notes.get()
    }

    /// The same, but kept for as long as the subtarget's decisions are.
    pub(super) fn lasting_notes<T: Any + Default + Send>(&mut self) -> &mut T {
        self.decisions.notes.get()
    }

    /// The decision being carried out, and its query.
    pub(super) fn decision(&self) -> (DecisionId, Query) {
        let decision = self.state.steps[self.origin.step.unwrap()].decision;
        (decision, self.decisions.all[decision].0)
    }

    /// Records that an expansion runs, for coverage.
    pub(super) fn note_expansion(&mut self, id: MacroId) {
        self.decisions.expansions_run.insert(id);
    }

    /// The hook that the host has registered under a name.
    pub(super) fn hook(&self, name: &str) -> Option<&'a Hook> {
        self.hooks.get(name).map(|hook| &**hook)
    }

    /// Whether the table calls an operation legal.
    pub(super) fn accepts(&mut self, op: &Op) -> bool {
        self.objection(op).is_none()
    }

    /// A value that makes the function a refusal, for this reason, if anything uses it.
    pub(super) fn forbidden(&mut self, ty: Type, reason: &'static str) -> VReg {
        self.fail(&Op::new::<VReg>(Opcode::G_IMPLICIT_DEF, &[ty], []), Obstacle::Deliberate, reason)[0]
    }

    /// The input instruction being rewritten.
    pub(super) fn source(&self) -> Option<Inst> {
        self.source.expand()
    }

    /// Whether anything reads an input register.
    pub(super) fn is_used(&self, reg: VReg) -> bool {
        self.state.regs[reg].is_used
    }

    /// Every input instruction, dead or not, in the order in which they were read.
    pub(super) fn inputs(&self) -> impl Iterator<Item = Inst> + use<> {
        (0..self.state.input_count as u32).map(Inst::from_u32)
    }

    /// The block that instructions go to.
    pub(super) fn block(&self) -> Block {
        self.origin.block
    }

    /// The input instructions of that block.
    pub(super) fn input_block(&self) -> &[Inst] {
        self.state.input_of(self.origin.block)
    }

    /// Adds an empty block at the end of the function.
    pub(super) fn add_block(&mut self) -> Block {
        if let Some(&last) = self.function.layout.last() {
            // Else it would seem to fall through into the new one.
            self.function.blocks[last].lists_successors = true;
        }
        let block = self.create_block();
        self.function.layout.push(block);
        block
    }

    /// Goes on in a new block, to which the last instruction made has branched.
    pub(super) fn enter(&mut self, block: Block) -> Result<(), Stop> {
        let last = self.function.blocks[self.origin.block].insts.last().copied();
        let branch = last.ok_or_else(|| Stop::mistake("a branch must come before `enter`"))?;
        self.state.insts[branch].is_side_exit = true;
        self.state.side_exits.push((branch, block));
        self.origin.block = block;
        Ok(())
    }

    /// Defines `reg` as a copy of a physical register at the start of the function.
    pub(super) fn copy_at_entry(&mut self, reg: VReg, name: &str) {
        if let Some(later) = self.function.def(reg) {
            self.state.insts[later].status = Status::Dropped;
        }
        let (entry, listed) = (self.function.layout[0], format!("${name}"));
        let source = Operand::Physical { name: self.function.add_text(name), marks: RegMarks::empty(), tied_def: None };
        let data = InstData::new(Opcode::COPY);
        let copy = self.in_block(entry, |emitter| emitter.create(data, &[reg.into()], &[source], &[]));
        self.function.insts[copy].trailer = Text::EMPTY;
        self.state.insts[copy].status = Status::Placed;
        self.function.blocks[entry].insts.insert(0, copy);
        if !self.function.blocks[entry].live_ins.iter().any(|&known| self.function.text(known) == listed) {
            let listed = self.function.add_text(&listed);
            self.function.blocks[entry].live_ins.push(listed);
        }
    }

    /// The instruction that defines an operand as the input wrote it, before anything was folded or rewritten.
    /// A lane that was split off has none, until it is converted.
    pub(super) fn written_definition(&self, value: VReg) -> Option<Inst> {
        if let Some(&(_, written)) = self.state.renamed.iter().find(|&&(stand_in, _)| stand_in == value) {
            return self.function.def(written);
        }
        let steps = std::iter::successors(self.origin.step.expand(), |&step| self.state.steps[step].parent.expand());
        let mut actions = steps.map(|step| &self.decisions.all[self.state.steps[step].decision].1.action);
        match actions.find(|action| matches!(action, Action::FewerElements(_) | Action::WidenScalar(_))) {
            Some(Action::FewerElements(_)) => None,
            _ => self.definition(value),
        }
    }
}

impl Emitter<'_> {
    /// A result of the input instruction being rewritten.
    pub(super) fn source_result(&self, index: u32) -> Option<VReg> {
        self.function.defs(self.source.expand()?).get(index as usize)?.reg()
    }

    /// The input instructions that follow the one being rewritten, last first, debug values aside.
    pub(super) fn rest_backwards(&self) -> impl Iterator<Item = Inst> {
        let later = self.state.input_of(self.origin.block).iter().rev().take_while(|&&inst| self.source != inst.into());
        later.copied().filter(|&inst| !self.function.insts[inst].opcode.is(Traits::DEBUG))
    }

    /// Removes input instructions that are still to be visited.
    pub(super) fn drop_input(&mut self, insts: &[Inst]) {
        insts.iter().for_each(|&inst| self.state.insts[inst].status = Status::Dropped);
    }

    /// The block that follows the current one in the listing.
    pub(super) fn next_block(&mut self) -> Option<Block> {
        let next_blocks = &mut self.state.looked_up.next_blocks;
        if next_blocks.is_empty() {
            next_blocks.extend(self.function.layout.windows(2).map(|pair| (pair[0], pair[1])));
        }
        next_blocks.get(&self.origin.block).copied()
    }

    fn create_block(&mut self) -> Block {
        let highest = || self.function.blocks.values().map(|block| block.number).max().unwrap_or(0);
        let number = self.state.looked_up.highest_block_number.unwrap_or_else(highest).saturating_add(1);
        self.state.looked_up.highest_block_number = Some(number);
        let block = self.function.create_block(number);
        self.function.blocks[block].lists_successors = true;
        block
    }

    /// Ends a block at each branch that `enter` has noted.
    pub(super) fn split_at_side_exits(&mut self) {
        let mut tails = HashMap::<Block, Vec<Block>>::new();
        // From the last to the first, so that each branch is still in the block where it was placed.
        while let Some((branch, exit)) = self.state.side_exits.pop() {
            let Some(block) = self.state.insts[branch].block.expand() else { continue };
            if self.function.blocks[block].insts.last() != Some(&branch) {
                tails.entry(block).or_default().push(self.split_after(block, branch));
            }
            self.add_edge(block, exit);
            let last = self.function.blocks[exit].insts.last();
            if last.is_some_and(|&last| self.function.uses(last).contains(&Operand::Block(exit))) {
                self.add_edge(exit, exit);
            }
        }
        if !tails.is_empty() {
            let with_tails =
                |&block: &Block| [block].into_iter().chain(tails.remove(&block).unwrap_or_default().into_iter().rev());
            self.function.layout = self.function.layout.iter().flat_map(with_tails).collect();
        }
    }

    /// Gives the new block, which is not in the layout yet.
    fn split_after(&mut self, block: Block, last: Inst) -> Block {
        let tail = self.create_block();
        let function = &mut self.function;
        let head = &mut function.blocks[block];
        let kept = head.insts.iter().rposition(|&inst| inst == last).map_or(0, |position| position + 1);
        let moved =
            (head.insts.split_off(kept), std::mem::take(&mut head.successors), std::mem::take(&mut head.probabilities));
        let data = &mut function.blocks[tail];
        (data.insts, data.successors, data.probabilities) = moved;
        for successor in data.successors.clone() {
            for phi in function.phis(successor).collect::<Vec<_>>() {
                let edges = function.uses_mut(phi).iter_mut().filter(|operand| **operand == Operand::Block(block));
                edges.for_each(|edge| *edge = Operand::Block(tail));
            }
        }
        self.add_edge(block, tail);
        tail
    }

    fn add_edge(&mut self, from: Block, to: Block) {
        let data = &mut self.function.blocks[from];
        data.successors.push(to);
        data.probabilities.clear();
        data.lists_successors = true;
    }
}
