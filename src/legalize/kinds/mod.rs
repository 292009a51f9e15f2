//! Kinds: `i32`, `f32` and `bf16` in the place of `s32` and `s16`, for the targets and releases that have them.
//!
//! The pass works on bits, and what an instruction computes follows from its opcode and `Flags::BFLOAT` alone. So
//! the casts between kinds are taken out before it. Afterwards each value gets the kind that its definition needs, or
//! else the one that most of its neighbours need, and is cast for the users that need another.

mod casts;
mod choose;
mod needs;

use casts::Casts;
use needs::{Need, Needs};

use crate::mir::{Function, Inst, Opcode, Operand, Spelling};
use crate::rules::Subtarget;

/// What is kept of the input's kinds while a function is legalized.
pub(super) struct Kinds<'s> {
    subtarget: &'s Subtarget,
    needs: Needs<'s>,
}

impl<'s> Kinds<'s> {
    /// Turns the casts between kinds into copies, if the subtarget has kinds.
    pub fn set_aside(function: &mut Function, subtarget: &'s Subtarget) -> Option<Kinds<'s>> {
        let needs = Needs::new(function, subtarget.operand_kinds()?);
        let only_changes_kind = |&inst: &Inst| match *function.operands(inst) {
            [Operand::Reg(result), Operand::Reg(source)] => {
                function[inst].opcode == Opcode::G_BITCAST && function.ty(result) == function.ty(source)
            }
            _ => false,
        };
        for cast in function.instructions().filter(only_changes_kind).collect::<Vec<_>>() {
            function[cast].opcode = Opcode::COPY;
        }
        Some(Kinds { subtarget, needs })
    }

    /// Gives every value and every memory operand of the legalized function a kind.
    pub fn restore(self, function: &mut Function) {
        let demands = self.needs.of_function(function);
        choose::assign(function, &demands);
        let mut casts = Casts::new(self.subtarget);
        for of_inst in demands.chunk_by(|one, other| one.inst == other.inst) {
            let shared = of_inst.iter().find(|it| it.need == Need::Same).map(|it| function[it.reg].spelling);
            for demand in of_inst {
                let kind = match demand.need {
                    Need::Kind(kind) => Some(kind),
                    Need::Same => shared,
                    Need::Any => None,
                };
                if let (Some(position), Some(kind)) = (demand.use_position, kind) {
                    casts.give(function, demand.inst, position, kind);
                }
            }
        }
        casts.place(function);
        function.instructions().collect::<Vec<_>>().into_iter().for_each(|inst| name_accesses(function, inst));
    }
}

/// Gives the values of any function the kinds that the IR translator would, if the subtarget has kinds.
pub(crate) fn give_kinds(function: &mut Function, subtarget: &Subtarget) {
    Kinds::set_aside(function, subtarget).into_iter().for_each(|kinds| kinds.restore(function));
}

/// An access has the kind of the value that it moves, if it moves all of that.
fn name_accesses(function: &mut Function, inst: Inst) {
    let value = function.operands(inst).iter().find_map(Operand::reg).map(|reg| function[reg]);
    for access in function.memory_mut(inst) {
        access.spelling = match value {
            Some(value) if value.ty == access.ty => value.spelling,
            _ if access.spelling == Spelling::Scalar => Spelling::Integer,
            _ => access.spelling,
        };
    }
}
