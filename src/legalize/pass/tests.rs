//! The parts, each through its own interface.

use super::draft::{Origin, Status};
use super::emitter::Emitter;
use super::fold::{Folded, fold};
use super::glue::Emit;
use crate::legalize::op::Op;
use crate::legalize::steps::Obstacle;
use crate::legalize::testing::{function, opcodes, unknown, with_emitter_for};
use crate::mir::Opcode::*;
use crate::mir::{Block, Facts, Flags, Function, Inst, InstData, Int, Operand, Type, VReg};

const S32: Type = Type::S32;

/// Runs `work` as if an input instruction were being rewritten.
pub(super) fn with_emitter(work: impl FnOnce(&mut Emitter)) -> Function {
    with_emitter_for(function("$r0 = COPY $r1"), |emitter| {
        emitter.begin(Inst::from_u32(0));
        work(emitter)
    })
}

fn branch(emitter: &mut Emitter, to: Block) -> Inst {
    emitter.append(InstData::new(G_BR), &[], &[Operand::Block(to)], &[])
}

#[test]
fn folding_only_says_what_an_operation_comes_to() {
    let function = function(
        "%0:_(s32) = COPY $r0
         %1:_(s32) = G_CONSTANT i32 255
         %2:_(s32) = G_AND %0, %1
         %3:_(s32) = G_CONSTANT i32 15
         %4:_(s32) = G_CONSTANT i32 0",
    );
    let regs: Vec<VReg> = function.instructions().filter_map(|inst| function[inst].only_result()).collect();
    let [x, mask, byte, fifteen, zero] = regs[..] else { unreachable!() };
    let folded = |opcode, operands: &[VReg]| fold(&Facts::of(&function), &Op::new(opcode, &[S32], operands.to_vec()));
    assert_eq!(folded(G_ADD, &[zero, x]), Some(Folded::Value(x)));
    assert_eq!(folded(G_SUB, &[zero, x]), None);
    assert_eq!(folded(G_SUB, &[mask, fifteen]), Some(Folded::Constant(240.into())));
    assert_eq!(folded(G_AND, &[byte, mask]), Some(Folded::Value(byte)));
    assert_eq!(folded(G_AND, &[byte, fifteen]), Some(Folded::Masked(x, 15.into())));
    assert_eq!(folded(G_LSHR, &[byte, fifteen]), Some(Folded::Constant(Int::ZERO)));
    assert_eq!(folded(G_UADDE, &[x, x, zero]), Some(Folded::WithoutCarry(G_UADDO)));
    assert_eq!([folded(G_UDIV, &[mask, zero]), folded(G_SHL, &[fifteen, mask])], [None, None]);
}

#[test]
fn what_an_action_makes_is_legalized_in_turn() {
    let function = with_emitter(|emitter| {
        let x = unknown(emitter, Type::S8);
        let sum = emitter.add(x, x);
        emitter.realize(sum);
    });
    assert_eq!(opcodes(&function), [G_ANYEXT, G_ADD, G_TRUNC]);
}

#[test]
fn an_instruction_is_shared_within_its_place_only() {
    with_emitter(|emitter| {
        let x = unknown(emitter, S32);
        // More than a register's list holds.
        let sums = |emitter: &mut Emitter| Vec::from_iter((1..20).map(|number| emitter.add(x, number)));
        let first = sums(emitter);
        assert_eq!(sums(emitter), first);
        emitter.draft.start_region();
        assert!(sums(emitter).iter().all(|sum| !first.contains(sum)));
    });
}

#[test]
fn a_float_operation_is_not_shared_across_an_effect() {
    with_emitter(|emitter| {
        let x = unknown(emitter, S32);
        let both = |emitter: &mut Emitter| [G_ADD, G_FADD].map(|opcode| emitter.binary(opcode, x, x));
        let before = both(emitter);
        assert_eq!(both(emitter), before);
        emitter.append(InstData::new(G_SET_ROUNDING), &[], &[x.into()], &[]);
        let after = both(emitter);
        assert_eq!([after[0] == before[0], after[1] == before[1]], [true, false]);
    });
}

#[test]
fn instructions_go_before_terminators() {
    let function = with_emitter(|emitter| {
        let x = unknown(emitter, S32);
        branch(emitter, emitter.block());
        emitter.add(x, x);
    });
    assert_eq!(opcodes(&function), [G_ADD, G_BR]);
}

#[test]
fn a_value_from_before_an_invoke_region_is_made_before_it() {
    let function = with_emitter(|emitter| {
        let seven = emitter.constant(S32, 7);
        emitter.draft.start_region();
        emitter.append(InstData::new(G_INVOKE_REGION_START), &[], &[], &[]);
        emitter.realize(seven);
        emitter.control.apply(emitter.draft);
    });
    assert_eq!((opcodes(&function), function.blocks.len()), (vec![G_CONSTANT, G_INVOKE_REGION_START], 1));
}

#[test]
fn a_block_goes_on_after_a_side_exit_and_is_split_at_the_end() {
    let function = with_emitter(|emitter| {
        let (x, home, exit) = (unknown(emitter, S32), emitter.block(), emitter.add_block());
        let mut data = InstData::new(G_BRCOND);
        data.flags = Flags::TERMINATOR;
        let test = emitter.append(data, &[], &[x.into(), Operand::Block(exit)], &[]);
        emitter.enter(exit).unwrap();
        assert!(emitter.function()[test].flags.contains(Flags::TERMINATOR));
        branch(emitter, exit);
        emitter.draft.move_to(home);
        emitter.add(x, x);
        emitter.control.apply(emitter.draft);
    });
    let [home, tail, exit] = function.layout[..] else { panic!("{function}") };
    assert_eq!(opcodes(&function), [G_BRCOND, G_ADD, G_BR]);
    assert_eq!([home, tail, exit].map(|block| &function[block].successors[..]), [&[tail, exit][..], &[], &[exit]]);
}

#[test]
fn a_failure_counts_only_while_it_is_alive() {
    with_emitter(|emitter| {
        let value = emitter.forbidden(S32, "not this");
        assert_eq!(emitter.draft.status_of(value), Status::Failed);
        let refusal = emitter.trail.verdict(emitter.draft, emitter.oracle).unwrap_err();
        assert_eq!(
            (refusal.obstacle, &*refusal.message),
            (Obstacle::Deliberate, "cannot legalize `G_IMPLICIT_DEF`: not this")
        );
        emitter.draft.sweep(&[Block::from_u32(0)]);
        assert_eq!(emitter.trail.verdict(emitter.draft, emitter.oracle), Ok(()));
    });
}

#[test]
fn a_decision_is_a_cycle_the_third_time() {
    with_emitter(|emitter| {
        let x = unknown(emitter, Type::S8);
        let (decision, mut origin) =
            (emitter.objection(&Op::new(G_ADD, &[Type::S8], [x, x])).unwrap(), Origin::default());
        let closes = [(); 3].map(|()| {
            let closes = emitter.trail.closes_cycle(origin.step.expand(), decision);
            origin.step = emitter.trail.add_step(origin, decision).into();
            closes
        });
        assert_eq!(closes, [false, false, true]);
    });
}

#[test]
fn a_wide_phi_becomes_phis_of_its_parts() {
    let input = function(
        "%0:_(s64) = COPY $r0
         bb.1:
         %1:_(s64) = G_PHI %0, %bb.0, %2, %bb.1
         %2:_(s64) = G_AND %1, %0
         $r0 = COPY %2
         G_BR %bb.1",
    );
    let output = with_emitter_for(input, |emitter| super::legalize(emitter).unwrap());
    assert_eq!(output.validate(), Ok(()));
    assert_eq!(
        opcodes(&output),
        [G_UNMERGE_VALUES, G_PHI, G_PHI, G_UNMERGE_VALUES, G_AND, G_AND, G_MERGE_VALUES, G_BR]
    );
}

#[test]
fn a_label_stays_on_one_instruction() {
    let input = function(
        "%0:_(s64) = COPY $r0
         %1:_(s64) = COPY $r2
         %2:_(s64) = G_OR %0, %1, pre-instr-symbol <mcsymbol here>
         $r0 = COPY %2",
    );
    let output = with_emitter_for(input, |emitter| super::legalize(emitter).unwrap());
    assert_eq!(output.to_string().matches("pre-instr-symbol").count(), 1);
}
