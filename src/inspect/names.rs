//! Register names that do not get in the way of comparing two versions of a function.

use std::hash::{DefaultHasher, Hash, Hasher};

use cranelift_entity::SecondaryMap;
use hashbrown::HashSet;
use similar::{Algorithm, DiffOp};

use crate::mir::{Function, Inst, Operand, Text, VReg};

/// Drops the names of registers, so that they are printed with numbers in the order of their appearance.
/// Two functions that differ only in names then print the same.
pub fn forget_names(function: &mut Function) {
    for data in function.vregs.values_mut().filter(|data| !data.pinned) {
        (data.name, data.number) = (Text::EMPTY, None);
    }
}

/// Gives each register of `new` the name of its counterpart in `old`, and a name that `old` lacks if it has none.
/// An instruction that was added then shows as one added line, and changes only the lines that use it.
pub fn borrow_names(old: &Function, new: &mut Function) {
    let name = |function: &Function, reg: VReg| {
        (function.vregs[reg].number, function.text(function.vregs[reg].name).to_owned())
    };
    let mut borrowed = SecondaryMap::<VReg, Option<VReg>>::new();
    for (before, after) in counterparts(old, new) {
        for (before, after) in old.defs(before).iter().zip(new.defs(after)) {
            if let (Some(before), Some(after)) = (before.reg(), after.reg()) {
                borrowed[after] = Some(before);
            }
        }
    }
    let pinned: HashSet<_> = new.vregs.keys().filter(|&reg| new.vregs[reg].pinned).map(|reg| name(new, reg)).collect();
    let taken: HashSet<_> = old.vregs.keys().map(|reg| name(old, reg)).collect();
    let is_nameless = |(number, text): &(Option<u32>, String)| number.is_none() && text.is_empty();
    let mut next_number =
        old.vregs.values().chain(new.vregs.values()).filter_map(|data| data.number).max().unwrap_or(0);
    let defined: Vec<VReg> = new.instructions().flat_map(|inst| new.defs(inst)).filter_map(Operand::reg).collect();
    for reg in defined.into_iter().filter(|&reg| !new.vregs[reg].pinned).collect::<Vec<_>>() {
        let own = Some(name(new, reg)).filter(|own| !taken.contains(own));
        let chosen = borrowed[reg].map(|before| name(old, before)).filter(|name| !pinned.contains(name)).or(own);
        let (number, text) = chosen.filter(|name| !is_nameless(name)).unwrap_or_else(|| {
            next_number += 1;
            (Some(next_number), String::new())
        });
        (new.vregs[reg].number, new.vregs[reg].name) = (number, new.add_text(&text));
    }
}

/// Gives a number to each register that has no name, as the printer would.
pub fn fix_names(function: &mut Function) {
    borrow_names(&Function::new(""), function);
}

/// Pairs instructions that have the same inputs all the way up, then those with the same users all the way down,
/// and then those that merely look alike.
fn counterparts(old: &Function, new: &Function) -> Vec<(Inst, Inst)> {
    let [mut old, mut new] = [old, new].map(fingerprints);
    let mut pairs = Vec::new();
    for kind in 0..3 {
        let [before, after] = [&old, &new].map(|side| side.iter().map(|(_, keys)| keys[kind]).collect::<Vec<_>>());
        let (mut old_rest, mut new_rest) = (Vec::new(), Vec::new());
        for operation in similar::capture_diff_slices(Algorithm::Myers, &before, &after) {
            let (before, after) = (&old[operation.old_range()], &new[operation.new_range()]);
            if let DiffOp::Equal { .. } = operation {
                pairs.extend(before.iter().zip(after).map(|(before, after)| (before.0, after.0)));
            } else {
                old_rest.extend_from_slice(before);
                new_rest.extend_from_slice(after);
            }
        }
        (old, new) = (old_rest, new_rest);
    }
    pairs
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// For each instruction, hashes of it with all that it reads, with all that reads it, and alone.
fn fingerprints(function: &Function) -> Vec<(Inst, [u64; 3])> {
    let looks = |inst: Inst| {
        let operand = |operand: &Operand| match operand.reg() {
            Some(reg) => function.ty(reg).to_string(),
            None => function.display_operand(inst, operand),
        };
        let accesses: Vec<_> = function.memory(inst).iter().map(|access| (access.ty, access.offset)).collect();
        hash((function.opcode_name(inst), function.operands(inst).iter().map(operand).collect::<Vec<_>>(), accesses))
    };
    let mut prints: Vec<(Inst, [u64; 3])> = function.instructions().map(|inst| (inst, [looks(inst); 3])).collect();
    let regs = |operands: &[Operand]| operands.iter().filter_map(Operand::reg).collect::<Vec<_>>();
    let mut of_reg = SecondaryMap::<VReg, u64>::new();
    for (inst, [upward, ..]) in &mut prints {
        *upward = regs(function.uses(*inst)).into_iter().fold(*upward, |all, reg| hash((all, of_reg[reg])));
        regs(function.defs(*inst))
            .into_iter()
            .enumerate()
            .for_each(|(index, reg)| of_reg[reg] = hash((*upward, index)));
    }
    of_reg.clear();
    for (inst, [_, downward, _]) in prints.iter_mut().rev() {
        *downward = regs(function.defs(*inst)).into_iter().fold(*downward, |all, reg| hash((all, of_reg[reg])));
        for (index, reg) in regs(function.uses(*inst)).into_iter().enumerate() {
            of_reg[reg] = of_reg[reg].wrapping_add(hash((*downward, index)));
        }
    }
    prints
}
