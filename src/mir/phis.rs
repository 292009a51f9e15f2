//! Phis seen from the edges: what each edge binds, as one parallel assignment.

use hashbrown::HashMap;

use super::{Block, Function, Inst, Operand, VReg};

/// One phi's value on one edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Binding {
    /// The phi.
    pub phi: Inst,
    /// Its result.
    pub result: VReg,
    /// What the result becomes when the edge is taken.
    pub value: VReg,
    /// Whether `value` must be saved before the edge's first assignment, because an earlier one overwrites it.
    /// That happens once for each cycle of phis that read each other, as in a swap.
    pub needs_temporary: bool,
}

/// The bindings of one edge, in an order in which they can be assigned one by one.
#[derive(Clone, Debug)]
pub struct Edge {
    /// The predecessor.
    pub from: Block,
    /// The block that holds the phis.
    pub to: Block,
    /// One binding for each phi.
    pub bindings: Vec<Binding>,
}

/// All phis of a function, and the values bound on each edge.
#[derive(Clone, Debug, Default)]
pub struct PhiBindings {
    phis: Vec<Inst>,
    edges: Vec<Edge>,
    edge_indices: HashMap<(Block, Block), usize>,
}

impl PhiBindings {
    /// Collects the bindings, in time linear in the phis' operands.
    pub fn of(function: &Function) -> PhiBindings {
        let mut all = PhiBindings::default();
        for &to in &function.layout {
            for phi in function.phis(to) {
                all.phis.push(phi);
                let Some(result) = function.defs(phi).first().and_then(Operand::reg) else { continue };
                for (value, from) in function.incoming(phi) {
                    let index = *all.edge_indices.entry((from, to)).or_insert(all.edges.len());
                    if index == all.edges.len() {
                        all.edges.push(Edge { from, to, bindings: Vec::new() });
                    }
                    let bindings = &mut all.edges[index].bindings;
                    if bindings.last().is_none_or(|last| last.phi != phi) {
                        bindings.push(Binding { phi, result, value, needs_temporary: false });
                    }
                }
            }
        }
        all.edges.iter_mut().filter(|edge| edge.bindings.len() > 1).for_each(|edge| sequence(&mut edge.bindings));
        all
    }

    /// Every phi, in the order of the listing.
    pub fn phis(&self) -> &[Inst] {
        &self.phis
    }

    /// Every edge that binds something.
    pub fn edges(&self) -> &[Edge] {
        &self.edges
    }

    /// What one edge binds.
    pub fn on_edge(&self, from: Block, to: Block) -> &[Binding] {
        self.edge_indices.get(&(from, to)).map_or(&[], |&index| &self.edges[index].bindings)
    }
}

/// Puts each binding before the one that overwrites its value, and marks one binding of each cycle.
fn sequence(bindings: &mut Vec<Binding>) {
    let index_of: HashMap<VReg, usize> = bindings.iter().enumerate().map(|(at, each)| (each.result, at)).collect();
    let source = |at: usize| index_of.get(&bindings[at].value).copied().filter(|&source| source != at);
    let mut readers = vec![0; bindings.len()];
    (0..bindings.len()).filter_map(source).for_each(|read| readers[read] += 1);
    let (mut ordered, mut done) = (Vec::with_capacity(bindings.len()), vec![false; bindings.len()]);
    // The first round takes the chains that end in an unread result. Only cycles are left for the second.
    for breaks_cycles in [false, true] {
        for start in 0..bindings.len() {
            let mut next = (!done[start] && (breaks_cycles || readers[start] == 0)).then_some(start);
            while let Some(at) = next {
                done[at] = true;
                let read = source(at);
                ordered.push(Binding { needs_temporary: read.is_some_and(|read| done[read]), ..bindings[at] });
                read.into_iter().for_each(|read| readers[read] -= 1);
                next = read.filter(|&read| readers[read] == 0 && !done[read]);
            }
        }
    }
    *bindings = ordered;
}
