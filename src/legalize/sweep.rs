//! Removes the instructions that no effect depends on, dead cycles of phis included.

use super::Builder;
use super::builder::{State, Status};
use crate::mir::{Function, Inst, Operand, RegMarks, Traits};

impl Builder<'_> {
    pub(super) fn sweep(&mut self) {
        let (function, state) = (&mut *self.function, &mut *self.state);
        state.regs.resize(function.vregs.len());
        state.regs.values_mut().for_each(|reg| reg.is_used = false);
        for inst in function.instructions().filter(|&inst| is_root(function, inst)) {
            mark_operands(function, state, inst);
            while let Some(reg) = state.worklist.pop() {
                if let Some(def) = function.def(reg) {
                    mark_operands(function, state, def);
                }
            }
        }
        for position in 0..function.layout.len() {
            let block = function.layout[position];
            let mut insts = std::mem::take(&mut function.blocks[block].insts);
            insts.retain(|&inst| {
                let is_used = |def: &Operand| def.reg().is_some_and(|reg| state.regs[reg].is_used);
                let stays = function.defs(inst).iter().any(is_used)
                    || function.insts[inst].opcode.is(Traits::DEBUG)
                    || is_root(function, inst);
                if !stays {
                    state.insts[inst].status = Status::Dropped;
                }
                stays
            });
            function.blocks[block].insts = insts;
        }
    }
}

/// Whether an instruction stays whatever becomes of its results. So does one that defines only part of a register, or
/// one of several definitions, since only the last is known as the register's definition.
#[inline]
fn is_root(function: &Function, inst: Inst) -> bool {
    let is_shared = |def: &Operand| def.reg().is_some_and(|reg| function.def(reg) != Some(inst));
    function.has_effect(inst) || function.defs(inst).iter().any(is_shared)
}

#[inline]
fn mark_operands(function: &Function, state: &mut State, inst: Inst) {
    for reg in
        function.uses(inst).iter().filter(|operand| !operand.marks().contains(RegMarks::DEF)).filter_map(Operand::reg)
    {
        if !std::mem::replace(&mut state.regs[reg].is_used, true) {
            state.worklist.push(reg);
        }
    }
}
