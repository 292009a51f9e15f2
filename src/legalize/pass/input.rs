//! The input instructions, taken out of their blocks, and the one that is being visited.

use std::ops::Range;

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;

use crate::mir::{Block, Function, Inst, VReg};

#[derive(Default)]
pub(super) struct Input {
    /// Block after block.
    insts: Vec<Inst>,
    ranges: SecondaryMap<Block, Range<usize>>,
    source: PackedOption<Inst>,
    /// The operands of the instruction being visited that a value stands in for, as (value, input register).
    renamed: Vec<(VReg, VReg)>,
}

impl Input {
    /// Empties these blocks, and forgets all others.
    pub fn take(&mut self, function: &mut Function, blocks: &[Block]) {
        self.insts.clear();
        self.ranges.clear();
        self.renamed.clear();
        self.source = None.into();
        for &block in blocks {
            let start = self.insts.len();
            self.insts.append(function.order_mut(block));
            self.ranges[block] = start..self.insts.len();
        }
    }

    /// What a block held.
    pub fn of(&self, block: Block) -> &[Inst] {
        &self.insts[self.positions(block)]
    }

    /// The same as positions for [`Input::at`], which borrow nothing.
    pub fn positions(&self, block: Block) -> Range<usize> {
        self.ranges[block].clone()
    }

    #[inline]
    pub fn at(&self, position: usize) -> Inst {
        self.insts[position]
    }

    /// The instruction that is being rewritten.
    pub fn source(&self) -> Option<Inst> {
        self.source.expand()
    }

    pub fn set_source(&mut self, inst: Inst) {
        self.source = inst.into();
    }

    #[inline]
    pub fn forget_renaming(&mut self) {
        self.renamed.clear();
    }

    /// Notes that the instruction being visited reads `value` where the input wrote `written`.
    pub fn note_renaming(&mut self, value: VReg, written: VReg) {
        self.renamed.push((value, written));
    }

    pub fn renamed_values(&self) -> impl Iterator<Item = VReg> {
        self.renamed.iter().map(|&(value, _)| value)
    }

    /// The register that the input wrote for an operand, if that was another.
    pub fn written_for(&self, value: VReg) -> Option<VReg> {
        self.renamed.iter().find(|&&(stand_in, _)| stand_in == value).map(|&(_, written)| written)
    }
}
