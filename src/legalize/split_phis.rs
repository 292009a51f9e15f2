//! Splitting wide phis into phis of their parts, after legalization.
//!
//! Phis that feed each other form a *web*, which is split whole or not at all, so that no loop is left putting parts
//! together in each round. The parts' type comes from a merge that feeds the web or an unmerge that reads it. The
//! split only wraps the new phis in merges and unmerges; legalizing again cancels those and sweeps the unused parts.

use std::collections::BTreeSet;

use cranelift_entity::SecondaryMap;
use hashbrown::{HashMap, HashSet};

use super::op::merge_opcode;
use crate::mir::{Block, Function, Inst, InstData, Opcode, Operand, PhiBindings, Type, VReg};

/// Splits what can be split, and says whether there was any. `legalize` says whether it could.
pub(super) fn split(
    function: &mut Function,
    is_legal: impl Fn(Opcode, &[Type]) -> bool,
    mut legalize: impl FnMut(&mut Function) -> bool,
) -> bool {
    let can_split = |whole, part| {
        is_legal(Opcode::G_PHI, &[part])
            && is_legal(Opcode::G_UNMERGE_VALUES, &[part, whole])
            && merge_opcode(whole, part).is_some_and(|opcode| is_legal(opcode, &[whole, part]))
    };
    // Parts are narrower than what they replace, so the rounds end.
    let mut has_changed = false;
    loop {
        let splits = plan(function, can_split);
        if splits.is_empty() {
            return has_changed;
        }
        let mut split = function.clone();
        apply(&mut split, &splits);
        if !legalize(&mut split) {
            return has_changed;
        }
        (*function, has_changed) = (split, true);
    }
}

fn result(function: &Function, inst: Inst) -> Option<VReg> {
    function.defs(inst).first()?.reg()
}

/// The type of the parts, for the result of each phi that is to be split.
fn plan(function: &Function, can_split: impl Fn(Type, Type) -> bool) -> HashMap<VReg, Type> {
    let bindings = PhiBindings::of(function);
    let is_phi = |reg| function.def(reg).is_some_and(|def| function.insts[def].opcode == Opcode::G_PHI);
    let mut neighbours = SecondaryMap::<VReg, Vec<VReg>>::new();
    let mut suggested = SecondaryMap::<VReg, Vec<Type>>::new();
    for binding in bindings.edges().iter().flat_map(|edge| &edge.bindings).filter(|binding| is_phi(binding.result)) {
        let Some(def) = function.def(binding.value) else { continue };
        match function.insts[def].opcode {
            Opcode::G_PHI => {
                neighbours[binding.result].push(binding.value);
                neighbours[binding.value].push(binding.result);
            }
            Opcode::G_MERGE_VALUES | Opcode::G_BUILD_VECTOR | Opcode::G_CONCAT_VECTORS => {
                suggested[binding.result].extend(function.uses(def)[0].reg().map(|part| function.ty(part)));
            }
            _ => {}
        }
    }
    for inst in function.instructions().filter(|&inst| function.insts[inst].opcode == Opcode::G_UNMERGE_VALUES) {
        if let (Some(whole), Some(part)) = (function.uses(inst)[0].reg(), result(function, inst)) {
            suggested[whole].push(function.ty(part));
        }
    }

    let (mut splits, mut seen) = (HashMap::new(), HashSet::new());
    for first in bindings.phis().iter().filter_map(|&phi| result(function, phi)).filter(|&reg| is_phi(reg)) {
        let (mut web, mut next) = (Vec::from_iter(seen.insert(first).then_some(first)), 0);
        while let Some(&member) = web.get(next) {
            web.extend(neighbours[member].iter().filter(|&&other| seen.insert(other)));
            next += 1;
        }
        // A value that a terminator defines cannot be taken apart on its edge.
        let ends_block =
            |(value, _): (VReg, Block)| function.def(value).is_some_and(|def| function.insts[def].is_terminator());
        let is_free = |&reg: &VReg| {
            function.vregs[reg].class.is_empty()
                && function.def(reg).is_some_and(|phi| !function.incoming(phi).any(ends_block))
        };
        let parts =
            web.iter().flat_map(|&member| &suggested[member]).filter(|&&part| can_split(function.ty(first), part));
        if let Some(&part) = parts.max_by_key(|part| part.bits()).filter(|_| web.iter().all(is_free)) {
            splits.extend(web.iter().map(|&member| (member, part)));
        }
    }
    splits
}

fn apply(function: &mut Function, splits: &HashMap<VReg, Type>) {
    let new_parts = |function: &mut Function, whole: VReg, part: Type| -> Vec<Operand> {
        (0..function.ty(whole).bits() / part.bits()).map(|_| function.create_vreg(part).into()).collect()
    };
    let mut phis = Vec::new();
    for block in function.layout.clone() {
        let own = function.phis(block).filter_map(|phi| Some((block, phi, result(function, phi)?)));
        phis.extend(own.filter(|(_, _, whole)| splits.contains_key(whole)));
    }
    let parts: HashMap<VReg, Vec<Operand>> =
        phis.iter().map(|&(_, _, whole)| (whole, new_parts(function, whole, splits[&whole]))).collect();

    // What each block gains among its phis, after them, and before its terminators.
    let mut gains = SecondaryMap::<Block, [Vec<Inst>; 3]>::new();
    for &(block, phi, whole) in &phis {
        let (data, part) = (function.insts[phi], splits[&whole]);
        let like = |opcode| {
            let mut like = InstData::new(opcode);
            (like.line, like.trailer) = (data.line, data.trailer);
            like
        };
        let mut operands = vec![Vec::new(); parts[&whole].len()];
        for (value, from) in function.incoming(phi).collect::<BTreeSet<_>>() {
            let values = parts.get(&value).cloned().unwrap_or_else(|| {
                let values = new_parts(function, value, part);
                gains[from][2].push(function.create_inst(
                    like(Opcode::G_UNMERGE_VALUES),
                    &values,
                    &[value.into()],
                    &[],
                ));
                values
            });
            operands.iter_mut().zip(values).for_each(|(list, value)| list.extend([value, Operand::Block(from)]));
        }
        for (&result, operands) in parts[&whole].iter().zip(&operands) {
            gains[block][0].push(function.create_inst(data, &[result], operands, &[]));
        }
        let merge = like(merge_opcode(function.ty(whole), part).unwrap_or(Opcode::G_MERGE_VALUES));
        gains[block][1].push(function.create_inst(merge, &[whole.into()], &parts[&whole], &[]));
    }
    let replaced: HashSet<Inst> = phis.iter().map(|&(_, phi, _)| phi).collect();
    for (block, [new_phis, merges, unmerges]) in gains.iter() {
        let (data, insts) = (&function.insts, &mut function.blocks[block].insts);
        insts.retain(|inst| !replaced.contains(inst));
        let end = insts.len() - insts.iter().rev().take_while(|&&inst| data[inst].is_terminator()).count();
        insts.splice(end..end, unmerges.iter().copied());
        let start = insts.iter().take_while(|&&inst| data[inst].opcode.is_phi()).count();
        insts.splice(start..start, new_phis.iter().chain(merges).copied());
    }
}
