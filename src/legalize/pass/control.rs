//! Edits of the control flow. Expansions ask for them as they go, and they are applied once all blocks are built, so
//! that the order of visits and the homes of values hold until then.

use hashbrown::HashMap;

use super::draft::Draft;
use crate::mir::{Block, Function, Inst, Operand};

#[derive(Default)]
pub(super) struct Control {
    /// The branches in the middle of blocks, each with the new block that it leads to.
    side_exits: Vec<(Inst, Block)>,
    /// The block that follows each in the listing. Like the next field, it is worked out when first needed.
    next_blocks: HashMap<Block, Block>,
    highest_number: Option<u32>,
}

impl Control {
    /// Forgets the last function.
    pub fn clear(&mut self) {
        *self = Control::default();
    }

    /// The block that follows in the listing.
    pub fn next_block(&mut self, function: &Function, block: Block) -> Option<Block> {
        if self.next_blocks.is_empty() {
            self.next_blocks.extend(function.layout.windows(2).map(|pair| (pair[0], pair[1])));
        }
        self.next_blocks.get(&block).copied()
    }

    /// Adds an empty block at the end of the function.
    pub fn add_block(&mut self, function: &mut Function) -> Block {
        if let Some(&last) = function.layout.last() {
            // Else it would seem to fall through into the new one.
            function[last].lists_successors = true;
        }
        let block = self.create_block(function);
        function.layout.push(block);
        block
    }

    /// Goes on in a new block, to which the last instruction has branched. Says whether there is such an instruction.
    pub fn enter(&mut self, draft: &mut Draft, block: Block) -> bool {
        let Some(branch) = draft.make_side_exit() else { return false };
        self.side_exits.push((branch, block));
        draft.move_to(block);
        true
    }

    /// Completes the blocks, and ends one at each side exit.
    pub fn apply(&mut self, draft: &mut Draft) {
        draft.join_regions();
        let mut tails = HashMap::<Block, Vec<Block>>::new();
        // From the last to the first, so that each branch is still in the block where it was placed.
        while let Some((branch, exit)) = self.side_exits.pop() {
            let (block, function) = (draft.end_side_exit(branch), draft.function_mut());
            if function[block].insts.last() != Some(&branch) {
                tails.entry(block).or_default().push(self.split_after(function, block, branch));
            }
            add_edge(function, block, exit);
            if function[exit].insts.last().is_some_and(|&last| function.uses(last).contains(&Operand::Block(exit))) {
                add_edge(function, exit, exit);
            }
        }
        if !tails.is_empty() {
            let with_tails =
                |&block: &Block| [block].into_iter().chain(tails.remove(&block).unwrap_or_default().into_iter().rev());
            draft.function_mut().layout = draft.function().layout.iter().flat_map(with_tails).collect();
        }
    }

    fn create_block(&mut self, function: &mut Function) -> Block {
        let highest = || function.blocks.values().map(|block| block.number).max().unwrap_or(0);
        let number = self.highest_number.unwrap_or_else(highest).saturating_add(1);
        self.highest_number = Some(number);
        let block = function.create_block(number);
        function[block].lists_successors = true;
        block
    }

    /// Gives the new block, which is not in the layout yet.
    fn split_after(&mut self, function: &mut Function, block: Block, last: Inst) -> Block {
        let tail = self.create_block(function);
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
        add_edge(function, block, tail);
        tail
    }
}

fn add_edge(function: &mut Function, from: Block, to: Block) {
    let data = &mut function[from];
    data.successors.push(to);
    data.probabilities.clear();
    data.lists_successors = true;
}
