//! Going back to an earlier state of a function, without having copied it.
//!
//! A function's pools only grow, so their sizes say what is new. The [containers](super::undo) save an old entry when
//! it is first written. That leaves the order of blocks and instructions, which is copied here as bare handles.

use super::undo::truncate;
use super::{Block, Function, Inst, Text, VReg};

/// A state to go back to. One checkpoint serves function after function, and keeps its buffers.
#[derive(Default)]
pub(crate) struct Checkpoint {
    layout: Vec<Block>,
    live_ins: Vec<(Text, Option<VReg>)>,
    /// The instructions of all blocks, and how many each block has.
    order: Vec<Inst>,
    lengths: Vec<usize>,
    sizes: Sizes,
}

#[derive(Default)]
struct Sizes {
    memory: usize,
    masks: usize,
    wide_ints: usize,
    texts: usize,
    characters: usize,
}

impl Checkpoint {
    /// Remembers how the function is now. [`Checkpoint::release`] or [`Checkpoint::restore`] must follow.
    pub fn mark(&mut self, function: &mut Function) {
        self.layout.clone_from(&function.layout);
        self.live_ins.clone_from(&function.live_ins);
        self.order.clear();
        self.lengths.clear();
        for block in function.blocks.values() {
            self.order.extend_from_slice(&block.insts);
            self.lengths.push(block.insts.len());
        }
        self.sizes = Sizes {
            memory: function.memory.len(),
            masks: function.masks.len(),
            wide_ints: function.wide_ints.len(),
            texts: function.texts.len(),
            characters: function.characters.len(),
        };
        function.header.mark();
        function.blocks.mark();
        function.vregs.mark();
        function.insts.mark();
        function.operands.mark();
    }

    /// Lets the changes stand.
    pub fn release(&self, function: &mut Function) {
        function.header.release();
        function.blocks.release();
        function.vregs.release();
        function.insts.release();
        function.operands.release();
    }

    /// Undoes the changes.
    pub fn restore(&self, function: &mut Function) {
        function.header.undo();
        function.blocks.undo();
        function.vregs.undo();
        function.insts.undo();
        function.operands.undo();
        self.release(function);

        function.layout.clone_from(&self.layout);
        function.live_ins.clone_from(&self.live_ins);
        let mut order = self.order.iter().copied();
        for (block, &length) in function.blocks.values_mut().zip(&self.lengths) {
            block.insts = order.by_ref().take(length).collect();
        }
        function.memory.truncate(self.sizes.memory);
        function.characters.truncate(self.sizes.characters);
        truncate(&mut function.masks, self.sizes.masks);
        truncate(&mut function.texts, self.sizes.texts);
        truncate(&mut function.wide_ints, self.sizes.wide_ints);
        function.wide_int_handles.retain(|_, handle| function.wide_ints.is_valid(*handle));
    }
}
