//! The order of blocks, and which of them dominate which.

use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};

use super::{Block, Function};

/// The blocks that the entry reaches, each before its successors except along back edges. The unreachable blocks
/// follow, ordered so that a definition precedes its uses where that is possible.
pub fn reverse_post_order(function: &Function) -> Vec<Block> {
    let Some(&entry) = function.layout.first() else { return Vec::new() };
    let (mut order, mut seen) =
        (Vec::with_capacity(function.layout.len()), EntitySet::with_capacity(function.blocks.len()));
    // Taking successors from the last keeps the order of the listing where the edges allow it.
    post_order(entry, &mut seen, &mut order, |block| function.blocks[block].successors.iter().rev().copied());
    order.reverse();
    if order.len() < function.layout.len() {
        let mut home = SecondaryMap::new();
        for &block in &function.layout {
            function.blocks[block].insts.iter().for_each(|&inst| home[inst] = Some(block));
        }
        let home = &home;
        let defining_blocks = |block: Block| {
            let users = function.blocks[block].insts.iter().filter(|&&inst| !function.insts[inst].opcode.is_phi());
            users.flat_map(|&inst| function.uses(inst)).filter_map(move |operand| home[function.def(operand.reg()?)?])
        };
        for &block in &function.layout {
            post_order(block, &mut seen, &mut order, defining_blocks);
        }
    }
    order
}

/// Appends the unseen blocks that `root` leads to, each after those that it leads to.
fn post_order<Next: Iterator<Item = Block>>(
    root: Block,
    seen: &mut EntitySet<Block>,
    order: &mut Vec<Block>,
    next: impl Fn(Block) -> Next,
) {
    let mut path = Vec::from_iter(seen.insert(root).then(|| (root, next(root))));
    while let Some((block, pending)) = path.last_mut() {
        match pending.find(|&each| seen.insert(each)) {
            Some(child) => path.push((child, next(child))),
            None => {
                order.push(*block);
                path.pop();
            }
        }
    }
}

/// The predecessors of each block, in the order of the listing and without repeats.
pub fn predecessors(function: &Function) -> SecondaryMap<Block, smallvec::SmallVec<[Block; 2]>> {
    let mut lists: SecondaryMap<Block, smallvec::SmallVec<[Block; 2]>> = SecondaryMap::new();
    lists.resize(function.blocks.len());
    for &block in &function.layout {
        for &successor in &function.blocks[block].successors {
            if lists[successor].last() != Some(&block) {
                lists[successor].push(block);
            }
        }
    }
    lists
}

/// Which blocks lie on every path from the entry to another.
#[derive(Clone, Debug)]
pub struct Dominators {
    /// For each reachable block, the preorder numbers of its subtree in the dominator tree.
    spans: Vec<std::ops::Range<u32>>,
}

impl Dominators {
    /// Runs the semi-NCA algorithm. Blocks are named by their depth-first number throughout.
    pub fn of(function: &Function) -> Dominators {
        let mut number = vec![usize::MAX; function.blocks.len()];
        let (mut blocks, mut parent) = (Vec::with_capacity(number.len()), Vec::with_capacity(number.len()));
        let mut pending = Vec::from_iter(function.layout.first().map(|&entry| (entry, 0)));
        while let Some((block, from)) = pending.pop() {
            if number[block.index()] == usize::MAX {
                number[block.index()] = blocks.len();
                pending.extend(function.blocks[block].successors.iter().map(|&next| (next, blocks.len())));
                blocks.push(block);
                parent.push(from);
            }
        }

        let predecessors = predecessors(function);
        let mut semi: Vec<usize> = (0..blocks.len()).collect();
        // `least[n]` is the least semidominator on the tree path from `n` up to, but without, `ancestor[n]`.
        let (mut ancestor, mut least, mut path) = (parent.clone(), semi.clone(), Vec::new());
        for node in (1..blocks.len()).rev() {
            for from in predecessors[blocks[node]].iter().map(|block| number[block.index()]) {
                if from == usize::MAX {
                    continue;
                }
                let mut top = from;
                while top > node && ancestor[top] > node {
                    path.push(top);
                    top = ancestor[top];
                }
                while let Some(below) = path.pop() {
                    (least[below], ancestor[below]) = (least[below].min(least[top]), ancestor[top]);
                    top = below;
                }
                semi[node] = semi[node].min(least[from]);
            }
            least[node] = semi[node];
        }
        let mut immediate = parent;
        for node in 1..blocks.len() {
            while immediate[node] > semi[node] {
                immediate[node] = immediate[immediate[node]];
            }
        }

        let mut sizes = vec![1; blocks.len()];
        for node in (1..blocks.len()).rev() {
            sizes[immediate[node]] += sizes[node];
        }
        let (mut spans, mut next_free) = (vec![0..0; function.blocks.len()], vec![0; blocks.len()]);
        for (node, block) in blocks.iter().enumerate() {
            let start = next_free[immediate[node]];
            next_free[immediate[node]] += sizes[node];
            next_free[node] = start + 1;
            spans[block.index()] = start..start + sizes[node];
        }
        Dominators { spans }
    }

    /// Whether a path leads from the entry to `block`.
    pub fn is_reachable(&self, block: Block) -> bool {
        !self.spans[block.index()].is_empty()
    }

    /// Whether every path from the entry to `below` passes `above`. That holds for any unreachable `below`.
    pub fn dominates(&self, above: Block, below: Block) -> bool {
        !self.is_reachable(below) || self.spans[above.index()].contains(&self.spans[below.index()].start)
    }
}
