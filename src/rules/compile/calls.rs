//! The graph of calls between definitions: its order, its bounds, and what it reaches.

use super::super::program::DefinitionId;
use super::declare::Written;
use super::fault::Checked;
use super::parse::Contents;

/// How deep definitions, expansions and `isLegal` may call each other.
pub const MAX_CALL_DEPTH: u32 = 32;
/// How many expressions a definition may have once every call in it is written out.
const MAX_SIZE: usize = 1 << 22;

pub struct Calls<'c, 'a> {
    pub written: &'c [Written<'a>],
    pub contents: &'c [Contents<'a>],
}

impl Calls<'_, '_> {
    /// Each definition after all that it calls.
    pub fn order(&self) -> Checked<Vec<DefinitionId>> {
        let (mut order, mut is_done) = (Vec::new(), vec![false; self.written.len()]);
        for root in (0..self.written.len()).map(DefinitionId::at) {
            let calls_of = |id: DefinitionId| (id, self.contents[id.index()].calls.iter());
            let mut path = Vec::from_iter((!is_done[root.index()]).then(|| calls_of(root)));
            while let Some((caller, calls)) = path.last_mut() {
                let Some(&callee) = calls.find(|callee| !is_done[callee.index()]) else {
                    is_done[caller.index()] = true;
                    order.push(*caller);
                    path.pop();
                    continue;
                };
                if let Some(start) = path.iter().position(|open| open.0 == callee) {
                    let chain = path[start..].iter().map(|open| open.0).chain([callee]);
                    let chain: Vec<&str> = chain.map(|id| self.name(id)).collect();
                    return self.fault(callee, format!("is defined by itself: {}", chain.join(" -> ")));
                } else if path.len() > MAX_CALL_DEPTH as usize {
                    return self.too_deep(root);
                }
                path.push(calls_of(callee));
            }
        }
        self.check_bounds(&order).map(|()| order)
    }

    fn check_bounds(&self, order: &[DefinitionId]) -> Checked<()> {
        let (mut depths, mut sizes) = (vec![0; order.len()], vec![0; order.len()]);
        for &id in order {
            let Contents { calls, nodes, .. } = &self.contents[id.index()];
            depths[id.index()] = 1 + calls.iter().map(|callee| depths[callee.index()]).max().unwrap_or(0);
            sizes[id.index()] = nodes.range().len() + calls.iter().map(|callee| sizes[callee.index()]).sum::<usize>();
            if depths[id.index()] > MAX_CALL_DEPTH {
                return self.too_deep(id);
            } else if sizes[id.index()] > MAX_SIZE {
                return self.fault(id, format!("has more than {MAX_SIZE} expressions once its calls are written out"));
            }
        }
        Ok(())
    }

    /// For each definition, whether it is among the roots or they lead to it.
    pub fn reached(&self, roots: impl Iterator<Item = DefinitionId>) -> Vec<bool> {
        let (mut pending, mut is_reached) = (Vec::from_iter(roots), vec![false; self.written.len()]);
        while let Some(id) = pending.pop() {
            if !std::mem::replace(&mut is_reached[id.index()], true) {
                pending.extend(&self.contents[id.index()].calls);
            }
        }
        is_reached
    }

    fn name(&self, id: DefinitionId) -> &str {
        self.written[id.index()].heading.name.text
    }

    fn too_deep<T>(&self, id: DefinitionId) -> Checked<T> {
        self.fault(id, format!("leads to calls that nest more than {MAX_CALL_DEPTH} deep"))
    }

    fn fault<T>(&self, id: DefinitionId, message: String) -> Checked<T> {
        Err(self.written[id.index()].heading.name.span().fault(format!("`{}` {message}", self.name(id))))
    }
}
