//! What the text of a block leaves unsaid about its edges.

use cranelift_entity::SecondaryMap;

use super::{Block, Function, InstData, Operand, Traits};

/// Finds the successors of blocks that list none. Each block may be asked about once.
#[derive(Default)]
pub(super) struct ImpliedSuccessors {
    /// The last block that each was found to follow.
    follows: SecondaryMap<Block, Option<Block>>,
}

impl ImpliedSuccessors {
    /// Those that the block at `position` branches to, and the next one if control can reach its end.
    pub fn of(&mut self, function: &Function, position: usize) -> Vec<Block> {
        let block = function.layout[position];
        let branches = function.blocks[block].insts.iter().filter(|&&inst| function.insts[inst].is_terminator());
        let targets = branches.flat_map(|&inst| function.uses(inst)).filter_map(Operand::block);
        let goes_on = last_instruction(function, block).is_none_or(|data| !data.is_barrier());
        let next = function.layout.get(position + 1).filter(|_| goes_on);
        targets.chain(next.copied()).filter(|&target| self.follows[target].replace(block) != Some(block)).collect()
    }
}

/// Debug instructions do not count.
pub(super) fn last_instruction(function: &Function, block: Block) -> Option<&InstData> {
    function.blocks[block].insts.iter().map(|&inst| &function.insts[inst]).rfind(|data| !data.opcode.is(Traits::DEBUG))
}

/// `part / whole` as a probability.
fn share(part: u32, whole: u64) -> u32 {
    const ONE: u64 = 1 << 31;
    if whole == ONE { part } else { ((u64::from(part) * ONE + whole / 2) / whole) as u32 }
}

/// Scales the probabilities of `count` successors to a sum of one, as `llc` does after each `successors:` line.
pub(super) fn normalize(probabilities: &mut Vec<u32>, count: usize) {
    let sum: u64 = probabilities.iter().copied().map(u64::from).sum();
    probabilities.resize(count, 0);
    probabilities.iter_mut().for_each(|it| *it = if sum == 0 { share(1, count as u64) } else { share(*it, sum) });
}

/// Whether they are the ones that a list without any stands for.
pub(super) fn is_uniform(probabilities: &[u32]) -> bool {
    probabilities.iter().all(|&each| each == share(1, probabilities.len() as u64))
}
