//! The top of a term, with variables in the place of what lies below.
//!
//! What holds for all values of the variables holds for the term. An excerpt is small however large the function is,
//! and one rule gives the same excerpt wherever it is applied, so the solver's answer can be used again.

use std::cmp::Reverse;
use std::collections::{BTreeMap, VecDeque};

use hashbrown::{HashMap, HashSet};
use smallvec::SmallVec;

use super::graph::Graph;
use super::node::{Id, Input, Op};

/// How many nodes are looked at in search of those that two terms share.
const MAX_SEARCHED: usize = 3000;

/// The nodes that become variables, each as the bits from an offset up of one node's variable.
#[derive(Default)]
pub struct Cut(HashMap<Id, (Id, u32)>);

impl Cut {
    /// At these terms, and at all that has been cut from them.
    pub fn at(graph: &Graph, terms: impl IntoIterator<Item = Id>) -> Cut {
        let source = |piece: Id| match &graph.nodes[piece].args[..] {
            &[condition, yes, no] if graph.nodes[piece].op == Op::Ite && graph.is_ones(yes) && graph.is_zero(no) => {
                graph.origin(condition).0
            }
            _ => graph.origin(piece).0,
        };
        let mut leaves: Vec<Id> = terms.into_iter().flat_map(|term| graph.pieces(term)).map(source).collect();
        leaves.retain(|&leaf| graph.as_constant(leaf).is_none());
        leaves.sort_by_key(|&leaf| Reverse(graph.bits(leaf)));
        let mut cut = HashMap::new();
        for leaf in leaves {
            let (whole, start) = *cut.entry(leaf).or_insert((leaf, 0));
            for &(offset, part) in graph.disguised.get(&leaf).into_iter().flatten() {
                cut.entry(part).or_insert((whole, start + offset));
            }
        }
        Cut(cut)
    }

    /// At the highest nodes that both terms contain.
    pub fn between(graph: &Graph, [first, second]: [Id; 2]) -> Cut {
        const BOTH: u8 = 0b11;
        let (mut pending, mut shared) = (BTreeMap::from([(first, 0b01)]), Vec::new());
        *pending.entry(second).or_default() |= 0b10;
        for _ in 0..MAX_SEARCHED {
            let Some((id, sides)) = pending.pop_last() else { break };
            if sides == BOTH && !matches!(graph.nodes[id].op, Op::Concat | Op::Extract(_)) {
                shared.push(id);
            } else {
                graph.nodes[id].args.iter().for_each(|&arg| *pending.entry(arg).or_default() |= sides);
            }
        }
        Cut::at(graph, shared)
    }
}

pub struct Excerpt {
    pub graph: Graph,
    pub root: Id,
    /// Whether it has no variable but the inputs themselves.
    pub is_whole: bool,
    /// Whether it ends anywhere for its size alone.
    pub is_truncated: bool,
}

impl Excerpt {
    /// Copies at most `max_nodes` nodes, the nearest first. A specification's choices become variables too, unless it
    /// `keeps_choices`.
    pub fn of(source: &Graph, root: Id, cut: &Cut, max_nodes: usize, keeps_choices: bool) -> Excerpt {
        let (mut inner, mut queue) = (HashSet::new(), VecDeque::from([root]));
        while let Some(id) = queue.pop_front().filter(|_| inner.len() < max_nodes) {
            let is_leaf = cut.0.contains_key(&id) && !source.nodes[id].args.is_empty();
            if !is_leaf && inner.insert(id) {
                queue.extend(source.nodes[id].args.iter().copied());
            }
        }
        let is_truncated = inner.len() == max_nodes;
        let (mut graph, mut copies, mut variables) = (Graph::default(), HashMap::new(), HashMap::new());
        let mut pending = vec![root];
        while let Some(&id) = pending.last() {
            let node = &source.nodes[id];
            let is_copied = match node.op {
                Op::Const(_) => true,
                Op::Input(Input::Choice(..)) if !keeps_choices => false,
                _ => inner.contains(&id) && !cut.0.contains_key(&id),
            };
            let waiting = pending.len();
            pending.extend(node.args.iter().rev().filter(|&arg| is_copied && !copies.contains_key(arg)));
            if pending.len() > waiting {
                continue;
            }
            let copy = if is_copied {
                let args: SmallVec<[Id; 4]> = node.args.iter().map(|arg| copies[arg]).collect();
                graph.make(node.op.clone(), node.bits, &args)
            } else {
                let ((whole, offset), count) = (cut.0.get(&id).copied().unwrap_or((id, 0)), variables.len());
                let name = Input::Outside(format!("variable {}", variables.entry(whole).or_insert(count)));
                let variable = graph.make(Op::Input(name), source.bits(whole), &[]);
                graph.make(Op::Extract(offset), node.bits, &[variable])
            };
            copies.insert(id, copy);
            pending.pop();
        }
        Excerpt { graph, root: copies[&root], is_whole: variables.is_empty(), is_truncated }
    }
}
