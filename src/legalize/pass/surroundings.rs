//! What actions, expansions and hooks may know of, and do to, the surroundings of the instruction that they rewrite.

use std::any::Any;

use super::emitter::{Emitter, Hook};
use super::glue::Emit;
use crate::legalize::op::Op;
use crate::legalize::oracle::DecisionId;
use crate::legalize::steps::Obstacle;
use crate::mir::{Block, Facts, Function, Inst, InstData, Int, Module, Opcode, Text, Traits, Type, VReg};
use crate::rules::{DefinitionId, Query, Stop, Subtarget};

/// The function and the target.
impl<'a> Emitter<'a> {
    /// The function being rewritten. Its blocks hold only what has been made so far.
    #[inline(always)]
    pub fn function(&self) -> &Function {
        self.draft.function()
    }

    /// The same, to add texts, constants, registers and frame objects to, or to write its header.
    #[inline(always)]
    pub fn function_mut(&mut self) -> &mut Function {
        self.draft.function_mut()
    }

    /// The function's IR module.
    pub fn module(&self) -> &'a Module<'a> {
        self.setting.module
    }

    /// The target.
    pub fn subtarget(&self) -> &'a Subtarget {
        self.setting.subtarget
    }

    /// The widest scalar that shifts and logic handle in one step.
    pub fn word(&self) -> Type {
        self.view().word()
    }

    /// Whether the table calls this opcode legal at these types.
    pub fn is_legal(&mut self, opcode: Opcode, types: &[Type]) -> bool {
        self.answers_legal(&Query::new(opcode, types))
    }

    /// Whether the table calls the query legal.
    pub fn answers_legal(&mut self, query: &Query) -> bool {
        self.oracle.is_legal(query)
    }

    /// Whether the table calls the operation legal.
    pub fn accepts(&mut self, op: &Op) -> bool {
        self.objection(op).is_none()
    }

    /// The caller's own notes on this function, one value of each type. They start as the default.
    pub fn notes<T: Any + Default + Send>(&mut self) -> &mut T {
        self.notes.get()
    }

    /// The same, but kept for as long as the subtarget's decisions are.
    pub(in crate::legalize) fn lasting_notes<T: Any + Default + Send>(&mut self) -> &mut T {
        self.oracle.notes().get()
    }

    /// The decision being carried out, and its query.
    pub(in crate::legalize) fn decision(&self) -> (DecisionId, Query) {
        let decision = self.trail.decision_of(self.draft.origin().step.expect("actions run within a step"));
        (decision, *self.oracle.query(decision))
    }

    /// Records that an expansion runs, for coverage.
    pub(in crate::legalize) fn note_expansion(&mut self, id: DefinitionId) {
        self.oracle.note_expansion(id);
    }

    /// The hook that the host has registered under a name.
    pub(in crate::legalize) fn hook(&self, name: &str) -> Option<&'a Hook> {
        self.setting.hooks.get(name).map(|hook| &**hook)
    }
}

/// Values.
impl Emitter<'_> {
    /// The type of a register.
    #[inline(always)]
    pub fn ty(&self, reg: VReg) -> Type {
        self.draft.ty(reg)
    }

    /// The width of a register.
    #[inline]
    pub fn bits(&self, reg: VReg) -> u32 {
        self.ty(reg).bits()
    }

    /// What is known of the values made so far.
    #[inline(always)]
    pub fn facts(&self) -> Facts<'_, impl Fn(Inst) -> bool + Copy> {
        self.draft.facts()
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

    /// The instruction that defines a register, if it has been visited and could be legalized.
    #[inline]
    pub fn definition(&self, reg: VReg) -> Option<Inst> {
        self.facts().definition(reg)
    }

    /// The same, but for an operand of the input instruction as the input wrote it, before anything was folded or
    /// rewritten. The input wrote no instruction for a lane of such an operand.
    pub(in crate::legalize) fn written_definition(&self, value: VReg) -> Option<Inst> {
        if let Some(written) = self.input.written_for(value) {
            return self.function().def(written);
        }
        let operands = self.source().map_or(&[][..], |source| self.function().uses(source));
        let mut vectors = operands.iter().filter_map(|operand| operand.reg()).filter(|&reg| self.ty(reg).is_vector());
        self.definition(value).filter(|_| !vectors.any(|vector| self.view().is_part_of(value, vector)))
    }

    /// A value that makes the function a refusal, for this reason, if anything uses it.
    pub(in crate::legalize) fn forbidden(&mut self, ty: Type, reason: &'static str) -> VReg {
        self.fail(&Op::new::<VReg>(Opcode::G_IMPLICIT_DEF, &[ty], []), Obstacle::Deliberate, reason)[0]
    }

    /// Defines `reg` as a copy of a physical register at the start of the function.
    pub(in crate::legalize) fn copy_at_entry(&mut self, reg: VReg, name: &str) {
        if let Some(later) = self.function().def(reg) {
            self.draft.drop_input(later);
        }
        let source = self.function_mut().add_physical(name);
        let copy = self.draft.create_exactly(InstData::new(Opcode::COPY), &[reg.into()], &[source], &[]);
        self.draft.place_first(copy);
        let (function, listed) = (self.function_mut(), format!("${name}"));
        function[copy].trailer = Text::EMPTY;
        let entry = function.layout[0];
        if !function[entry].live_ins.iter().any(|&known| function.text(known) == listed) {
            let listed = function.add_text(&listed);
            function[entry].live_ins.push(listed);
        }
    }
}

/// The input, and the blocks.
impl Emitter<'_> {
    /// The input instruction being rewritten.
    pub(in crate::legalize) fn source(&self) -> Option<Inst> {
        self.input.source()
    }

    /// One of its results.
    pub(in crate::legalize) fn source_result(&self, index: u32) -> Option<VReg> {
        self.function().defs(self.source()?).get(index as usize)?.reg()
    }

    /// Whether anything reads an input register.
    pub(in crate::legalize) fn is_used(&self, reg: VReg) -> bool {
        self.draft.liveness().is_used(reg)
    }

    /// The value that stands for an input register.
    pub(in crate::legalize) fn value_of(&self, reg: VReg) -> VReg {
        self.draft.value_of(reg)
    }

    /// Every input instruction, dead or not, in the order in which they were read.
    pub(in crate::legalize) fn inputs(&self) -> impl Iterator<Item = Inst> + use<> {
        (0..self.draft.input_count() as u32).map(Inst::from_u32)
    }

    /// The block that instructions go to.
    pub(in crate::legalize) fn block(&self) -> Block {
        self.draft.origin().place.block
    }

    /// The input instructions of that block.
    pub(in crate::legalize) fn input_block(&self) -> &[Inst] {
        self.input.of(self.block())
    }

    /// Those that follow the one being rewritten, last first, debug values aside.
    pub(in crate::legalize) fn rest_backwards(&self) -> impl Iterator<Item = Inst> {
        let later = self.input_block().iter().rev().take_while(|&&inst| self.source() != Some(inst));
        later.copied().filter(|&inst| !self.function()[inst].opcode.is(Traits::DEBUG))
    }

    /// Removes input instructions that are still to be visited.
    pub(in crate::legalize) fn drop_input(&mut self, insts: &[Inst]) {
        insts.iter().for_each(|&inst| self.draft.drop_input(inst));
    }

    /// The block that follows the current one in the listing.
    pub(in crate::legalize) fn next_block(&mut self) -> Option<Block> {
        let block = self.block();
        self.control.next_block(self.draft.function(), block)
    }

    /// Adds an empty block at the end of the function.
    pub(in crate::legalize) fn add_block(&mut self) -> Block {
        self.control.add_block(self.draft.function_mut())
    }

    /// Goes on in a new block, to which the last instruction made has branched.
    pub(in crate::legalize) fn enter(&mut self, block: Block) -> Result<(), Stop> {
        if self.control.enter(self.draft, block) {
            Ok(())
        } else {
            Err(Stop::mistake("a branch must come before `enter`"))
        }
    }
}
