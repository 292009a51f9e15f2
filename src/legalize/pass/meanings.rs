//! Spelling out target instructions in generic ones, so that a function can be run and checked.

use super::emitter::Emitter;
use super::glue::Emit;
use crate::legalize::op::{Op, Rewritten};
use crate::legalize::steps::Refusal;
use crate::mir::{Flags, Inst, InstData, Opcode, Operand};
use crate::rules::RuleId;

/// Runs a meaning, and says besides whether what it has made is the doing of a callee.
type RunMeaning = fn(&mut Emitter, &Op, RuleId) -> (Rewritten, bool);

/// Replaces each instruction that has a meaning in the table.
pub(in crate::legalize) fn spell_out(emitter: &mut Emitter, run: RunMeaning) -> Result<(), Refusal> {
    for block in emitter.function().layout.clone() {
        emitter.draft.move_to(block);
        emitter.input.take(emitter.draft.function_mut(), &[block]);
        for position in emitter.input.positions(block) {
            let inst = emitter.input.at(position);
            // What stays is never marked as placed, so that the emitter does not look through it.
            if spell_out_one(emitter, inst, run).is_none() {
                emitter.function_mut().order_mut(block).push(inst);
            }
        }
    }
    emitter.trail.verdict(emitter.draft, emitter.oracle)
}

fn spell_out_one(emitter: &mut Emitter, inst: Inst, run: RunMeaning) -> Option<()> {
    let function = emitter.function();
    let meaning =
        emitter.subtarget().table().meaning(function.intrinsic_name(inst).unwrap_or(function.opcode_name(inst)))?;
    // A meaning is generic code, which cannot compute with a register that has only a class.
    if function.operands(inst).iter().filter_map(Operand::reg).any(|reg| function.ty(reg).is_none()) {
        return None;
    }
    let mut op = Op::of(function, inst);
    emitter.begin(inst);
    // The instruction reads each operand once, however often its meaning does.
    for operand in &mut op.operands {
        let Operand::Reg(reg) = operand else { continue };
        let ty = emitter.ty(*reg);
        let copy = emitter.function_mut().create_vreg(ty);
        emitter.append(InstData::new(Opcode::COPY), &[copy.into()], &[std::mem::replace(reg, copy).into()], &[]);
    }
    let decision = emitter.oracle.lower_by(op.own_query(emitter.draft.function()), meaning);
    let first_made = emitter.function().insts.len();
    let results = emitter.step(&op, decision, |emitter, _| {
        let (results, is_in_callee) = run(emitter, &op, meaning);
        let flags = Flags::SPELLED_OUT | if is_in_callee { Flags::IN_CALLEE } else { Flags::empty() };
        emitter.function_mut().insts.values_mut().skip(first_made).for_each(|made| made.flags |= flags);
        results
    });
    for (position, value) in results.ok()?.into_iter().enumerate() {
        let def = emitter.function().defs(inst)[position];
        emitter.append(InstData::new(Opcode::COPY), &[def], &[value.into()], &[]);
    }
    Some(())
}
