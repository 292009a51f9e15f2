//! Removes the instructions that no effect depends on, dead cycles of phis included.
//!
//! One walk backwards sees each use before its definition. Only a phi, or code that cannot be reached, names a value
//! that the walk has passed already; that value and all that it needs are then brought back to life.

use super::Builder;
use super::builder::{State, Status};
use crate::mir::{Block, Flags, Function, Inst, Operand, RegMarks, Traits};

impl Builder<'_> {
    /// `order` lists every block, definitions before uses as far as that is possible.
    pub(super) fn sweep(&mut self, order: &[Block]) {
        let (function, state) = (&mut *self.function, &mut *self.state);
        // Growing only, by way of the last register.
        function.vregs.last().into_iter().for_each(|(last, _)| state.regs[last].is_swept = false);
        for (reg, data) in state.regs.values_mut().zip(function.vregs.values()) {
            (reg.is_used, reg.is_swept) = (data.pinned, false);
        }
        let mut has_dead = false;
        order.iter().rev().flat_map(|&block| function.blocks[block].insts.iter().rev()).for_each(|&inst| {
            let (data, (defs, uses)) = (&function.insts[inst], function.defs_and_uses(inst));
            state.has_bundles |= data.flags.contains(Flags::BUNDLED);
            let mut is_live = false;
            for reg in defs.iter().filter_map(Operand::reg) {
                let known = &mut state.regs[reg];
                is_live |= known.is_used;
                known.is_swept = true;
            }
            if is_live || is_root(function, inst) {
                mark_operands(state, uses, !data.opcode.is_phi());
            } else if !data.opcode.is(Traits::DEBUG) {
                (state.insts[inst].is_dead, has_dead) = (true, true);
            }
        });
        while let Some(reg) = state.worklist.pop() {
            if let Some(def) = function.def(reg).filter(|&def| std::mem::take(&mut state.insts[def].is_dead)) {
                mark_operands(state, function.uses(def), false);
            }
        }
        for &block in if has_dead { order } else { &[] } {
            function.blocks[block].insts.retain(|&inst| {
                let inst = &mut state.insts[inst];
                if inst.is_dead {
                    inst.status = Status::Dropped;
                }
                !inst.is_dead
            });
        }
    }
}

/// Whether an instruction stays whatever becomes of its results. So does one that defines only part of a register, or
/// one of several definitions, since only the last is known as the register's definition.
fn is_root(function: &Function, inst: Inst) -> bool {
    let is_shared = |def: &Operand| def.reg().is_some_and(|reg| function.def(reg) != Some(inst));
    (function.has_effect(inst) || function.defs(inst).iter().any(is_shared))
        && !function.insts[inst].opcode.is(Traits::DEBUG)
}

/// `must_follow` says that the instruction needs its operands' definitions to have been visited.
#[inline]
fn mark_operands(state: &mut State, operands: &[Operand], must_follow: bool) {
    for operand in operands {
        let reg = match *operand {
            Operand::Reg(reg) => reg,
            Operand::MarkedReg { reg, marks, .. } if !marks.contains(RegMarks::DEF) => reg,
            _ => continue,
        };
        let known = &mut state.regs[reg];
        if known.is_swept {
            known.is_used_early |= must_follow;
            if !known.is_used {
                state.worklist.push(reg);
            }
        }
        known.is_used = true;
    }
}
