//! Edits of instructions, types and flags. What an edit cuts away is replaced by inputs and outputs.

use std::ops::Range;

use cranelift_entity::EntitySet;
use hashbrown::HashSet;

use super::strangeness;
use crate::inspect::judge::is_operation;
use crate::inspect::ports::{Ports, list_live_ins};
use crate::mir::{
    Flags, Function, Inst, Int, Opcode, Operand, RegMarks, Traits, Type, VReg, remove_dead_code, reverse_post_order,
};

/// Up to this many operations, each is first tried alone.
const FEW: usize = 24;

/// Makes edited copies of a function.
#[derive(Clone, Copy)]
pub struct Cutter<'a> {
    pub function: &'a Function,
    pub ports: &'a Ports,
}

/// Whether results that an edit leaves unread become outputs, or are dead.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Leftovers {
    Show,
    Drop,
}

fn read_by(function: &Function, inst: Inst) -> impl Iterator<Item = VReg> {
    function.uses(inst).iter().filter(|operand| !operand.marks().contains(RegMarks::DEF)).filter_map(Operand::reg)
}

fn written_by(function: &Function, inst: Inst) -> impl Iterator<Item = VReg> {
    let late = function.uses(inst).iter().filter(|operand| operand.marks().contains(RegMarks::DEF));
    function.defs(inst).iter().chain(late).filter_map(Operand::reg)
}

fn read_registers(function: &Function) -> impl Iterator<Item = VReg> {
    let real = function.instructions().filter(|&inst| !function.insts[inst].opcode.is(Traits::DEBUG));
    real.flat_map(|inst| read_by(function, inst))
}

fn is_constant(function: &Function, inst: Inst) -> bool {
    matches!(function.insts[inst].opcode, Opcode::G_CONSTANT | Opcode::G_FCONSTANT)
}

fn retain(function: &mut Function, keeps: impl Fn(Inst) -> bool) {
    for block in function.layout.clone() {
        function.blocks[block].insts.retain(|&inst| keeps(inst));
    }
}

/// Runs of `count` items: halves, then quarters and so on. Short runs overlap, lest a boundary part two that matter.
fn runs(count: usize) -> impl Iterator<Item = Range<usize>> {
    let widths = std::iter::successors(Some(count.div_ceil(2)), |&width| (width > 1).then(|| width.div_ceil(2)));
    widths.flat_map(move |width| {
        (0..count).step_by(width.div_ceil(2).max(1)).map(move |start| start..count.min(start + width))
    })
}

impl<'a> Cutter<'a> {
    /// Keeps runs of instructions alone, and drops them.
    pub fn cuts(self) -> impl Iterator<Item = Function> + 'a {
        let function = self.function;
        let blocks = reverse_post_order(function).into_iter();
        let order: Vec<Inst> = blocks.flat_map(|block| function.blocks[block].insts.iter().copied()).collect();
        let operations = (0..order.len()).filter(|&index| is_operation(function, order[index]));
        let singles: Vec<Range<usize>> = operations.map(|index| index..index + 1).collect();
        let first = singles.clone().into_iter().filter(move |_| singles.len() <= FEW).map(|run| (run, None));
        let ways =
            |run: Range<usize>| [None, Some(Leftovers::Drop), Some(Leftovers::Show)].map(|way| (run.clone(), way));
        first.chain(runs(order.len()).flat_map(ways)).map(move |(run, way)| match way {
            None => self.alone(&order[run]),
            Some(leftovers) => self.without(&order[run], leftovers),
        })
    }

    /// Changes types, flags and constants, and passes operands on in the place of results.
    pub fn simplifications(self) -> impl Iterator<Item = Function> + 'a {
        let each = self.function.instructions().flat_map(move |inst| self.simplifications_of(inst));
        self.changes_of_type().into_iter().map(move |change| self.retyped(change)).chain(each)
    }

    /// Makes an edited copy whole again.
    pub fn mend(self, mut edited: Function, leftovers: Leftovers) -> Function {
        let mut defined: HashSet<VReg> = edited.instructions().flat_map(|inst| written_by(&edited, inst)).collect();
        let inputs: Vec<VReg> = read_registers(&edited).filter(|&reg| defined.insert(reg)).collect();
        let [was_read, is_read] =
            [self.function, &edited].map(|function| read_registers(function).collect::<HashSet<_>>());
        // Only there are physical registers safe from calls.
        let exit = edited.layout.iter().copied().rfind(|&block| edited.blocks[block].successors.is_empty());
        let results =
            exit.iter().flat_map(|&exit| &edited.blocks[exit].insts).filter(|&&inst| !is_constant(&edited, inst));
        let results = results.flat_map(|&inst| written_by(&edited, inst)).filter(|_| leftovers == Leftovers::Show);
        let outputs: Vec<VReg> = results.filter(|reg| was_read.contains(reg) && !is_read.contains(reg)).collect();
        let exit = exit.unwrap_or(edited.layout[0]);
        self.ports.connect(&mut edited, &inputs, exit, &outputs);
        remove_dead_code(&mut edited);
        list_live_ins(&mut edited);
        edited
    }

    /// One block that holds only these instructions, and the constants that they read.
    fn alone(self, run: &[Inst]) -> Function {
        let (function, mut edited, entry) = (self.function, self.function.clone(), self.function.layout[0]);
        let is_plain = |&inst: &Inst| {
            let data = &function.insts[inst];
            !data.opcode.is_phi()
                && !data.is_terminator()
                && !data.opcode.is(Traits::DEBUG)
                && !is_constant(function, inst)
        };
        let (kept, mut seen) = (run.iter().copied().filter(is_plain), EntitySet::new());
        let with_constants = kept.flat_map(|inst| {
            let sources = read_by(function, inst).filter_map(|reg| function.def(reg));
            sources.filter(|&source| is_constant(function, source)).chain([inst])
        });
        edited.layout = vec![entry];
        let data = &mut edited.blocks[entry];
        data.insts = with_constants.filter(|&inst| seen.insert(inst)).collect();
        (data.successors, data.probabilities, data.lists_successors) = (Vec::new(), Vec::new(), false);
        self.mend(edited, Leftovers::Show)
    }

    fn without(self, run: &[Inst], leftovers: Leftovers) -> Function {
        let (function, mut edited) = (self.function, self.function.clone());
        let is_branch = |inst: Inst| {
            function.insts[inst].is_terminator()
                && (function.insts[inst].opcode != Opcode::TARGET || function.layout.len() > 1)
        };
        let dropped: HashSet<Inst> = run.iter().copied().filter(|&inst| !is_branch(inst)).collect();
        retain(&mut edited, |inst| !dropped.contains(&inst));
        self.mend(edited, leftovers)
    }

    fn simplifications_of(self, inst: Inst) -> Vec<Function> {
        let (function, data) = (self.function, &self.function.insts[inst]);
        let edited = |edit: &dyn Fn(&mut Function)| {
            let mut edited = function.clone();
            edit(&mut edited);
            self.mend(edited, Leftovers::Drop)
        };
        let flags = data.flags.words().filter_map(Flags::from_word);
        let mut all: Vec<Function> = flags.map(|flag| edited(&|it| it.insts[inst].flags.remove(flag))).collect();
        let Some(result) = data.only_result() else { return all };
        if data.opcode == Opcode::G_CONSTANT {
            let set = |it: &mut Function, value: u32| {
                it.uses_mut(inst)[0] = it.add_constant(&Int::from(value), it.ty(result).bits())
            };
            all.extend([0, 1, 8].map(|value| edited(&|it| set(it, value))));
        }
        let forward = |it: &mut Function, operand: VReg| {
            for user in function.instructions() {
                it.uses_mut(user)
                    .iter_mut()
                    .filter_map(Operand::reg_mut)
                    .filter(|reg| **reg == result)
                    .for_each(|reg| *reg = operand);
            }
        };
        let alike = read_by(function, inst).filter(|&operand| function.ty(operand) == function.ty(result));
        all.extend(alike.take(3).map(|operand| edited(&|it| forward(it, operand))));
        all
    }

    /// The types of operations, each with whether it may be that of a float.
    fn operand_types(self) -> impl Iterator<Item = (Type, bool)> + 'a {
        let function = self.function;
        function.instructions().filter(|&inst| is_operation(function, inst)).flat_map(move |inst| {
            let types = function.operands(inst).iter().filter_map(Operand::reg).map(|reg| function.ty(reg));
            types.map(move |ty| (ty, function.insts[inst].opcode.is(Traits::FLOAT)))
        })
    }

    fn changes_of_type(self) -> Vec<Change> {
        let (word, mut changes) = (self.ports.word, Vec::new());
        let floats: HashSet<u32> =
            self.operand_types().filter(|&(_, is_float)| is_float).map(|(ty, _)| ty.element_bits()).collect();
        let needs_vector =
            self.function.instructions().any(|inst| self.function.opcode_name(inst).contains("VECREDUCE"));
        for (ty, _) in self.operand_types().filter(|(ty, _)| !ty.is_none() && !ty.is_scalable()) {
            let (lanes, bits) = (ty.lanes(), ty.element_bits());
            changes.extend((1 + u32::from(needs_vector)..lanes.min(5)).map(|to| Change::Lanes(lanes, to)));
            let widths = [word.bits(), 8, 16, 32, 64, 128, 3, 7, 24, 33, 48, 65, 96].into_iter().filter(|&to| to > 0);
            let simpler = widths.filter(|&to| strangeness(Type::scalar(to), word) < strangeness(ty.element(), word));
            let sensible = simpler.filter(|to| !floats.contains(&bits) || matches!(to, 16 | 32 | 64));
            changes.extend(sensible.map(|to| Change::Bits(bits, to)));
        }
        let mut seen = HashSet::new();
        changes.retain(|&change| seen.insert(change));
        changes
    }

    /// The operations on other types. The casts around them would not fit, and are made anew.
    fn retyped(self, change: Change) -> Function {
        let (function, mut edited) = (self.function, self.function.clone());
        let stays = |inst: Inst| {
            let data = &function.insts[inst];
            is_operation(function, inst) || data.opcode == Opcode::G_CONSTANT || data.is_terminator()
        };
        retain(&mut edited, stays);
        edited.vregs.values_mut().for_each(|data| data.ty = change.of(data.ty));
        for block in function.layout.iter().copied() {
            for index in 0..edited.blocks[block].insts.len() {
                let inst = edited.blocks[block].insts[index];
                let mut memory = function.memory(inst).to_vec();
                memory.iter_mut().for_each(|access| access.ty = change.of(access.ty));
                let remade =
                    edited.create_inst(function.insts[inst], function.defs(inst), function.uses(inst), &memory);
                edited.blocks[block].insts[index] = remade;
                if let (Opcode::G_CONSTANT, Some(result)) =
                    (function.insts[inst].opcode, function.insts[inst].only_result())
                {
                    let value = function.constant(function.uses(inst)[0]).unwrap_or_default();
                    edited.uses_mut(remade)[0] = edited.add_constant(&value, edited.ty(result).bits());
                }
            }
        }
        self.mend(edited, Leftovers::Show)
    }
}

/// From one number of lanes, or of bits in a lane, to another.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Change {
    Lanes(u32, u32),
    Bits(u32, u32),
}

impl Change {
    fn of(self, ty: Type) -> Type {
        match self {
            _ if ty.is_none() || ty.is_scalable() => ty,
            Change::Lanes(from, to) if ty.lanes() == from => ty.with_lanes(to),
            Change::Bits(from, to) if ty.element() == Type::scalar(from) && ty.lanes() * to <= Type::MAX_BITS => {
                ty.with_element(Type::scalar(to))
            }
            _ => ty,
        }
    }
}
