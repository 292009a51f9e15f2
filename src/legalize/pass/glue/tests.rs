//! Glue cancels, is traced, and is planned without a change to the function.

use super::emit::Emit;
use super::plan::{self, Move, Start, Want};
use super::undefined::Undefined;
use crate::legalize::op::Op;
use crate::legalize::pass::Emitter;
use crate::legalize::pass::tests::with_emitter;
use crate::legalize::strategy::Strategy;
use crate::legalize::testing::{opcodes, unknown};
use crate::mir::Opcode::*;
use crate::mir::{InstData, Operand, Type, VReg};
use crate::rules::Action;

const S8: Type = Type::S8;
const S32: Type = Type::S32;
const HALVES: Type = Type::vector(2, Type::S16);

/// The strategy and the moves for a value that no rule helps with.
fn planned(emitter: &mut Emitter, value: VReg) -> Option<(Strategy, Vec<Move>)> {
    let want = Want::of(emitter.view(), value);
    let (plain, _) = plan::plainest_form(emitter.view(), want.def);
    let (strategy, plan) = plan::with_decision(&mut emitter.planner(), want, &plain, &Action::NoRule)?;
    Some((strategy, plan.moves.to_vec()))
}

#[test]
fn glue_that_cancels_makes_no_instruction() {
    let function = with_emitter(|emitter| {
        let words = [(); 3].map(|()| unknown(emitter, S32));
        let odd = emitter.pack(Type::scalar(77), &words);
        let lanes = emitter.cast(odd, Type::vector(7, Type::scalar(11)));
        assert_eq!(emitter.slice(lanes, 32, S32), words[1]);
        let bytes = emitter.split(words[0], S8);
        assert_eq!(emitter.pack(S32, &bytes), words[0]);
        let wide = emitter.zext(words[0], Type::S64);
        let high = emitter.slice(wide, 32, S32);
        assert_eq!(emitter.constant_of(high), Some(0.into()));
    });
    assert_eq!(opcodes(&function), []);
}

#[test]
fn a_plan_says_what_realizing_will_make() {
    let function = with_emitter(|emitter| {
        let pair = unknown(emitter, Type::S64);
        let byte = emitter.slice(pair, 40, S8);
        let (strategy, moves) = planned(emitter, byte).unwrap();
        assert_eq!((strategy, moves[0]), (Strategy::CutByShifts, Move::Part { offset: 32, length: 32, ty: S32 }));
        assert!(moves.ends_with(&[Move::ShiftDown(8), Move::Convert(G_TRUNC, S8)]), "{moves:?}");
        let real = emitter.realize(byte);
        assert_eq!(emitter.realize(byte), real);
    });
    assert_eq!(opcodes(&function), [G_UNMERGE_VALUES, G_CONSTANT, G_LSHR, G_TRUNC]);
}

#[test]
fn the_strategy_follows_from_what_is_legal() {
    with_emitter(|emitter| {
        let (half, byte, word) = (unknown(emitter, Type::S16), unknown(emitter, S8), unknown(emitter, S32));
        let values = [
            emitter.pack(HALVES, &[half, half]),
            emitter.pack(S32, &[half, byte, byte]),
            emitter.pack(Type::S64, &[word, half, half]),
            emitter.zext(byte, Type::S16),
            emitter.constant(S8, 3),
            emitter.cast(word, Type::scalar(24)),
        ];
        let strategies = values.map(|value| planned(emitter, value).map(|(strategy, _)| strategy));
        use Strategy::*;
        assert_eq!(
            strategies[..5],
            [FromScalar, JoinedByShifts, JoinedFromWords, ExtendedFromWord, FromWider].map(Some)
        );
        assert_eq!(strategies[5], None);
    });
}

#[test]
fn a_part_comes_from_the_earliest_register_that_gives_it() {
    with_emitter(|emitter| {
        let word = unknown(emitter, S32);
        let halves = emitter.cast(word, HALVES);
        let halves = emitter.realize(halves);
        let low = emitter.lane(halves, 0);
        let want = Want::of(emitter.view(), low);
        let plan = plan::without_decision(&mut emitter.planner(), want).unwrap();
        assert!(matches!(plan.start, Start::Value(source) if source == word), "{plan:?}");
    });
}

#[test]
fn undefined_bits_are_found() {
    with_emitter(|emitter| {
        let (byte, nothing) = (unknown(emitter, S8), emitter.undefined(S8));
        let value = emitter.pack(Type::S64, &[byte, nothing, byte]);
        let found = Undefined::of(emitter.view(), value);
        assert_eq!((&found.runs[..], found.is_incomplete), (&[8..16, 24..64][..], false));
    });
}

#[test]
fn undefined_bits_that_lie_too_far_back_are_frozen() {
    with_emitter(|emitter| {
        let (byte, mut value) = (unknown(emitter, S8), emitter.undefined(S32));
        for _ in 0..200 {
            let next = emitter.function_mut().create_vreg(S32);
            emitter.append(InstData::new(G_INSERT), &[next.into()], &[value.into(), byte.into(), Operand::Imm(0)], &[]);
            value = next;
        }
        let defined = super::with_defined_operands(emitter, &Op::new(G_UMIN, &[S32], [value, value]));
        assert!(defined.regs().all(|reg| emitter.view().made_by(reg) == Some(G_FREEZE)));
    });
}
