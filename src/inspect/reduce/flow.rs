//! Edits of the control flow: fewer edges, and fewer blocks.

use hashbrown::HashSet;

use super::body::{Cutter, Leftovers};
use crate::mir::{Block, Function, Inst, InstData, Opcode, Operand, VReg, predecessors};

/// Joins blocks, ends the function early, and leaves a block only one of its successors.
pub fn edits(cutter: Cutter<'_>) -> impl Iterator<Item = Function> {
    let function = cutter.function;
    let edited = move |edit: &dyn Fn(&mut Function)| {
        let mut edited = function.clone();
        spell_out_jumps(&mut edited);
        edit(&mut edited);
        prune(&mut edited);
        cutter.mend(edited, Leftovers::Show)
    };
    let blocks = function.layout.iter().copied().filter(move |_| function.layout.len() > 1);
    let all_joined = blocks.clone().take(1).map(move |_| edited(&|it| join(it, &function.layout)));
    all_joined.chain(blocks.flat_map(move |block| {
        let successors = &function.blocks[block].successors;
        let ways = [None].into_iter().chain(successors.iter().copied().map(Some).filter(|_| successors.len() > 1));
        let joined = std::iter::once_with(move || edited(&|it| join(it, &[block])));
        ways.map(move |way| edited(&|it| redirect(it, block, way))).chain(joined)
    }))
}

fn append_jump(function: &mut Function, block: Block, target: Block) {
    let jump = function.create_inst(InstData::new(Opcode::G_BR), &[], &[Operand::Block(target)], &[]);
    function.blocks[block].insts.push(jump);
}

/// Afterwards no edge depends on the order of the blocks.
fn spell_out_jumps(function: &mut Function) {
    for pair in function.layout.clone().windows(2) {
        let data = &function.blocks[pair[0]];
        if data.successors.contains(&pair[1])
            && data.insts.last().is_none_or(|&last| !function.insts[last].is_barrier())
        {
            append_jump(function, pair[0], pair[1]);
        }
    }
}

/// Leaves a block one successor or none.
fn redirect(function: &mut Function, block: Block, successor: Option<Block>) {
    let end = function.blocks[block].insts.partition_point(|&inst| !function.insts[inst].is_terminator());
    function.blocks[block].insts.truncate(end);
    function.blocks[block].successors = successor.into_iter().collect();
    successor.into_iter().for_each(|successor| append_jump(function, block, successor));
}

/// Gives each phi of a block the incoming values that `edit` leaves it.
fn edit_phis(function: &mut Function, block: Block, edit: impl Fn(Block) -> Option<Block>) {
    for (index, phi) in function.phis(block).collect::<Vec<Inst>>().into_iter().enumerate() {
        let incoming: Vec<(VReg, Block)> =
            function.incoming(phi).filter_map(|(reg, from)| Some((reg, edit(from)?))).collect();
        let uses: Vec<Operand> = incoming.iter().flat_map(|&(reg, from)| [reg.into(), Operand::Block(from)]).collect();
        let defs = function.defs(phi).to_vec();
        function.blocks[block].insts[index] = function.create_inst(function.insts[phi], &defs, &uses, &[]);
    }
}

/// Lets each of these blocks take in its only successor, for as long as it is that one's only predecessor.
fn join(function: &mut Function, blocks: &[Block]) {
    let sources = predecessors(function);
    for &block in blocks {
        while let [next] = function.blocks[block].successors[..]
            && next != block
            && next != function.layout[0]
            && sources[next].len() == 1
        {
            redirect(function, block, None);
            for (index, phi) in function.phis(next).collect::<Vec<Inst>>().into_iter().enumerate() {
                let (defs, uses) = (function.defs(phi).to_vec(), function.uses(phi)[..1].to_vec());
                function.blocks[next].insts[index] =
                    function.create_inst(InstData::new(Opcode::COPY), &defs, &uses, &[]);
            }
            let data = &mut function.blocks[next];
            let (insts, successors) = (std::mem::take(&mut data.insts), std::mem::take(&mut data.successors));
            for &successor in &successors {
                edit_phis(function, successor, |from| Some(if from == next { block } else { from }));
            }
            function.blocks[block].insts.extend(insts);
            function.blocks[block].successors = successors;
        }
    }
}

/// Removes the blocks that the entry does not reach, and the incoming values of edges that are gone.
fn prune(function: &mut Function) {
    let (mut reached, mut pending) = (HashSet::<Block>::from([function.layout[0]]), vec![function.layout[0]]);
    while let Some(block) = pending.pop() {
        pending.extend(function.blocks[block].successors.iter().filter(|&&next| reached.insert(next)));
    }
    function.layout.retain(|block| reached.contains(block));
    let (sources, layout) = (predecessors(function), function.layout.clone());
    for &block in &layout {
        edit_phis(function, block, |from| sources[block].contains(&from).then_some(from));
        let data = &mut function.blocks[block];
        data.probabilities.clear();
        data.lists_successors = !data.successors.is_empty() || layout.last() != Some(&block);
    }
}
