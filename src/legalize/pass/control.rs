//! Edits of the control flow. Expansions ask for them as they go, and they are applied once all blocks are built, so
//! that the order of visits and the homes of values hold until then.

use std::collections::BTreeSet;
use std::mem::take;

use hashbrown::HashMap;

use super::draft::{Draft, Place};
use crate::mir::{Block, Function, Inst, Operand, RegMarks};

/// The blocks of a loop, which are still empty, and the branch before each of them.
pub(super) struct Loop {
    pub head: Block,
    pub body: Block,
    pub tail: Block,
    pub entry: Inst,
    pub exit: Inst,
    pub repeat: Inst,
}

/// Why a block ends at a branch in its middle.
#[derive(Clone, Copy)]
enum Cut {
    /// It may go to this block, and else goes on.
    SideExit(Block),
    /// What follows belongs in this block.
    Before(Block),
}

#[derive(Default)]
pub(super) struct Control {
    /// The branches in the middle of blocks, each with the new block that it leads to.
    side_exits: Vec<(Inst, Block)>,
    left_at: Place,
    loops: Vec<Loop>,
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
        self.left_at = draft.origin().place;
        draft.move_to(block);
        true
    }

    /// Where the last side exit was taken.
    pub fn left_at(&self) -> Place {
        self.left_at
    }

    pub fn add_loop(&mut self, made: Loop) {
        self.loops.push(made);
    }

    /// Completes the blocks, and ends one at each side exit and at each branch of a loop.
    pub fn apply(&mut self, draft: &mut Draft) {
        draft.join_regions();
        let side_exits = self.side_exits.drain(..).map(|(branch, exit)| (branch, Cut::SideExit(exit)));
        let of_loops = self.loops.iter().flat_map(|it| [(it.entry, it.head), (it.exit, it.body), (it.repeat, it.tail)]);
        let cuts: HashMap<Inst, Cut> =
            side_exits.chain(of_loops.map(|(branch, next)| (branch, Cut::Before(next)))).collect();
        if cuts.is_empty() {
            return;
        }
        cuts.keys().for_each(|&branch| draft.end_side_exit(branch));
        let function = draft.function_mut();
        function.layout =
            function.layout.clone().into_iter().flat_map(|block| self.split(function, block, &cuts)).collect();

        let ended_by: HashMap<Inst, Block> =
            function.layout.iter().filter_map(|&it| Some((*function[it].insts.last()?, it))).collect();
        for Loop { head, entry, repeat, .. } in self.loops.drain(..) {
            for phi in function.phis(head).collect::<Vec<_>>() {
                let edges = function.uses_mut(phi);
                (edges[1], edges[3]) = (Operand::Block(ended_by[&entry]), Operand::Block(ended_by[&repeat]));
            }
        }
    }

    /// The block, and then those that it is split into. The last cut is made first, so that the others stay in it.
    fn split(&mut self, function: &mut Function, block: Block, cuts: &HashMap<Inst, Cut>) -> Vec<Block> {
        let found = function[block].insts.iter().enumerate().filter_map(|(at, inst)| Some((at, *cuts.get(inst)?)));
        let mut parts = Vec::new();
        for (position, cut) in found.rev().collect::<Vec<_>>() {
            match cut {
                Cut::Before(next) => {
                    parts.push(move_rest(function, block, position, next));
                    // An earlier cut ends a block of its own, even if nothing stands between the two.
                    let (last, earlier) = function[block].insts.split_last().expect("the cut is its last instruction");
                    let is_own = |&inst: &&Inst| function[*inst].is_terminator() && !cuts.contains_key(inst);
                    let branches = std::iter::once(last).chain(earlier.iter().rev().take_while(is_own));
                    let targets = branches.flat_map(|&inst| function.uses(inst)).filter_map(|operand| match *operand {
                        Operand::Block(target) => Some(target),
                        _ => None,
                    });
                    targets.collect::<Vec<_>>().into_iter().rev().for_each(|target| add_edge(function, block, target));
                }
                Cut::SideExit(exit) => {
                    if position + 1 < function[block].insts.len() {
                        let tail = self.create_block(function);
                        parts.push(move_rest(function, block, position, tail));
                        add_edge(function, block, tail);
                    }
                    add_edge(function, block, exit);
                    if function[exit]
                        .insts
                        .last()
                        .is_some_and(|&last| function.uses(last).contains(&Operand::Block(exit)))
                    {
                        add_edge(function, exit, exit);
                    }
                }
            }
        }
        parts.push(block);
        parts.reverse();
        if parts.len() > 1 {
            pass_registers_on(function, &parts);
        }
        parts
    }

    /// A block that is not in the layout yet.
    pub fn create_block(&mut self, function: &mut Function) -> Block {
        let highest = || function.blocks.values().map(|block| block.number).max().unwrap_or(0);
        let number = self.highest_number.unwrap_or_else(highest).saturating_add(1);
        self.highest_number = Some(number);
        let block = function.create_block(number);
        function[block].lists_successors = true;
        block
    }
}

/// Moves what follows a position of a block, and its successors, to an empty block. Gives that.
fn move_rest(function: &mut Function, block: Block, last: usize, tail: Block) -> Block {
    let head = &mut function.blocks[block];
    let moved = (head.insts.split_off(last + 1), take(&mut head.successors), take(&mut head.probabilities));
    let data = &mut function.blocks[tail];
    (data.insts, data.successors, data.probabilities) = moved;
    for successor in data.successors.clone() {
        for phi in function.phis(successor).collect::<Vec<_>>() {
            let edges = function.uses_mut(phi).iter_mut().filter(|operand| **operand == Operand::Block(block));
            edges.for_each(|edge| *edge = Operand::Block(tail));
        }
    }
    tail
}

/// Lists as live-ins the physical registers that one part of a block has, and a later part reads.
fn pass_registers_on(function: &mut Function, parts: &[Block]) {
    // Each register that has a value, with the part that has given it one.
    let live_ins = function[parts[0]].live_ins.iter().map(|&listed| (function.text(listed).to_owned(), 0));
    let (mut holders, mut passed) = (HashMap::<String, usize>::from_iter(live_ins), BTreeSet::new());
    for (position, &part) in parts.iter().enumerate() {
        for &inst in &function[part].insts {
            let operands =
                function.uses(inst).iter().map(|it| (it, false)).chain(function.defs(inst).iter().map(|it| (it, true)));
            for (operand, is_result) in operands {
                let Operand::Physical { name, marks, .. } = *operand else { continue };
                let name = format!("${}", function.text(name));
                if is_result || marks.contains(RegMarks::DEF) {
                    holders.insert(name, position);
                } else if let Some(&holder) = holders.get(&name) {
                    passed.extend((holder + 1..=position).map(|later| (later, name.clone())));
                }
            }
        }
    }
    for (position, name) in passed {
        let listed = function.add_text(&name);
        function[parts[position]].live_ins.push(listed);
    }
}

fn add_edge(function: &mut Function, from: Block, to: Block) {
    let data = &mut function[from];
    data.successors.push(to);
    data.probabilities.clear();
    data.lists_successors = true;
}
