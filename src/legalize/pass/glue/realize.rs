//! Turns a symbolic value into legal instructions, at the point where one is first needed, by carrying out a plan.
//!
//! A plan holds unless an expansion in it declines. Then the value is planned again without that expansion. Each such
//! round rules one more out, so they end.

use smallvec::smallvec;

use super::emit::Emit;
use super::plan::{self, Move, Plan, Start, Want};
use super::shifts::{across_parts, join_parts, mask_or_sign_extend, shift_down};
use super::symbolic::{cast, constant, convert_in_steps, lane, pack, resize, slice, undefined};
use super::view::{Parts, Span};
use crate::legalize::op::{Op, Results, not_carried_out};
use crate::legalize::oracle::DecisionId;
use crate::mir::Opcode::{self, *};
use crate::mir::{Operand, Type, VReg};
use crate::rules::{Action, Query, Stop};

/// Makes a symbolic value that has no real register yet.
pub(in crate::legalize::pass) fn realize<E: Emit>(emitter: &mut E, value: VReg) -> VReg {
    let want = Want::of(emitter.view(), value);
    // The value is made in its own block, which dominates every use.
    let (draft, _) = emitter.parts();
    let outer = draft.set_origin(draft.origin_of(want.def));
    let real = Realizer { emitter, want, declined: Vec::new() }.run();
    let (draft, _) = emitter.parts();
    draft.set_origin(outer);
    if real != value {
        draft.set_stand_in(value, real);
        draft.hand_on_name(value, real);
    }
    real
}

/// An expansion in a plan has declined.
struct Declined;

struct Realizer<'r, E> {
    emitter: &'r mut E,
    want: Want,
    /// The artifacts whose expansions have declined.
    declined: Vec<Query>,
}

impl<E: Emit> Realizer<'_, E> {
    fn run(&mut self) -> VReg {
        while let Some(plan) = plan::without_decision(&mut self.emitter.planner().avoiding(&self.declined), self.want) {
            if let Ok(real) = self.carry_out(&plan) {
                return real;
            }
        }
        // The table is asked about the plainest artifact, so that the step has a rule and a refusal names one.
        let (plain, position) = plan::plainest_form(self.emitter.view(), self.want.def);
        let (want, declined) = (self.want, std::mem::take(&mut self.declined));
        let outcome = self.emitter.objection(&plain).map(|decision| {
            self.emitter.step(&plain, decision, |emitter, action| {
                let real = Realizer { emitter, want, declined }.run_within_step(&plain, action)?;
                Ok(smallvec![real; plain.results.len()])
            })
        });
        match outcome {
            Some(Ok(results)) => results[position],
            _ if want.has_no_sources() => self.place_itself(),
            _ => self.legal(&plain, position),
        }
    }

    fn run_within_step(&mut self, plain: &Op, action: &Action) -> Result<VReg, Stop> {
        if let Action::Mistake(_) = action {
            return Err(not_carried_out(action));
        }
        loop {
            let chosen =
                plan::with_decision(&mut self.emitter.planner().avoiding(&self.declined), self.want, plain, action);
            self.emitter.note_strategy(chosen.as_ref().map(|&(strategy, _)| strategy));
            let (_, plan) = chosen.ok_or_else(|| match action {
                Action::Unsupported(Some(reason)) => Stop::refuse(reason.to_string()),
                _ => Stop::refuse(format!("no legal instructions can make this {}", self.want.ty)),
            })?;
            if let Start::Rule = plan.start {
                match self.emitter.apply(plain, action) {
                    Err(Stop::Decline) => _ = self.decline(plain),
                    outcome => return outcome.map(|results| self.emitter.real(results[0])),
                }
            } else if let Ok(real) = self.carry_out(&plan) {
                return Ok(real);
            }
        }
    }

    fn carry_out(&mut self, plan: &Plan) -> Result<VReg, Declined> {
        let first = self.start(plan.start)?;
        let last = plan.moves.iter().try_fold(first, |value, &next| self.make_move(value, next))?;
        Ok(self.emitter.real(last))
    }

    fn start(&mut self, start: Start) -> Result<VReg, Declined> {
        let (emitter, Want { value, ty, def, opcode }) = (&mut *self.emitter, self.want);
        let source = |emitter: &E| emitter.operand(def, 0);
        Ok(match start {
            Start::Itself => self.place_itself(),
            Start::Instruction(opcode) => {
                let op = Op::new(opcode, &[ty], emitter.function().uses(def).iter().copied());
                self.legal(&op, 0)
            }
            Start::Rule => unreachable!("the step that has the rule carries it out"),
            Start::Value(other) => other,
            Start::Bits(other) => cast(emitter, value, other),
            Start::Cleared(other, 0) => constant(emitter, other, 0),
            Start::Cleared(other, bits) => {
                let defined = cast(emitter, value, Type::scalar(bits));
                resize(emitter, G_ZEXT, defined, other)
            }
            Start::Wider(wide) | Start::WideLanes(wide) if opcode == G_IMPLICIT_DEF => undefined(emitter, wide),
            Start::Wider(wide) => resize(emitter, G_SEXT, value, wide),
            Start::Extended(wide) => resize(emitter, opcode, source(emitter), wide),
            Start::InPlace => mask_or_sign_extend(emitter, opcode, source(emitter), ty),
            Start::Stepwise(step) => convert_in_steps(emitter, step),
            Start::LaneByLane => resize_each_lane(emitter, opcode, source(emitter), ty),
            Start::WideLanes(wide) => resize_each_lane(emitter, G_ANYEXT, value, wide),
            Start::Shifted(wide) => join_parts(emitter, &emitter.view().parts_of(def), wide, false),
            Start::Joined { opcode, ty, part } => {
                let op = Op::new(opcode, &[ty], parts(emitter, value, ty, part));
                self.artifact(&op)?
            }
            Start::LanesByRule => {
                let op = Op::new(G_BUILD_VECTOR, &[ty], parts(emitter, value, ty, ty.element()));
                emitter.commit(&op)[0]
            }
        })
    }

    fn make_move(&mut self, value: VReg, next: Move) -> Result<VReg, Declined> {
        let emitter = &mut *self.emitter;
        Ok(match next {
            Move::Convert(opcode, ty) => {
                let is_constant =
                    emitter.view().made_by(value) == Some(G_CONSTANT) && !matches!(opcode, G_ZEXT | G_SEXT);
                if is_constant && ty.is_scalar() && emitter.planner().is_legal(G_CONSTANT, &[ty]) {
                    cast(emitter, value, ty)
                } else {
                    self.artifact(&Op::new(opcode, &[ty], [value]))?
                }
            }
            Move::Unmerge(offset, ty) => self.unmerge(value, offset, ty)?,
            Move::Extract(offset, ty) => {
                self.legal(&Op::new(G_EXTRACT, &[ty], [value.into(), Operand::Imm(offset.into())]), 0)
            }
            Move::Part { offset, length, ty } => {
                let span = Span { of: emitter.real(value), offset, length };
                let plan = plan::by_one_move(&mut emitter.planner().avoiding(&self.declined), span, ty);
                self.carry_out(&plan.expect("the plan has found that the register itself allows it"))?
            }
            Move::Pad(ty) => {
                let (part, whole) = (emitter.real(value), undefined(emitter, ty));
                self.legal(&Op::new(G_INSERT, &[ty], [whole.into(), part.into(), Operand::Imm(0)]), 0)
            }
            Move::ShiftDown(bits) => shift_down(emitter, value, bits),
            Move::Straddle(offset, rest) => {
                let low = emitter.real(value);
                across_parts(emitter, low, offset, rest)
            }
        })
    }

    fn place_itself(&mut self) -> VReg {
        self.emitter.parts().0.place(self.want.def);
        self.want.value
    }

    /// The result at a position of a legal operation.
    fn legal(&mut self, op: &Op, position: usize) -> VReg {
        let inst = self.emitter.commit_legal(op);
        self.emitter.function().defs(inst)[position].reg().expect("glue defines virtual registers")
    }

    /// The result of an artifact that is legal or has an expansion.
    fn artifact(&mut self, op: &Op) -> Result<VReg, Declined> {
        let expanded = self.emitter.objection(op).map(|decision| self.expand(op, decision)).transpose()?;
        Ok(expanded.flatten().map_or_else(|| self.legal(op, 0), |results| results[0]))
    }

    /// The real results of an artifact's expansion, or `None` if that keeps it.
    fn expand(&mut self, op: &Op, decision: DecisionId) -> Result<Option<Results>, Declined> {
        match self.emitter.step(op, decision, |emitter, action| emitter.apply(op, action)) {
            Ok(results) => Ok(Some(results.into_iter().map(|result| self.emitter.real(result)).collect())),
            Err(Stop::Decline) => Err(self.decline(op)),
            Err(_) => Ok(None),
        }
    }

    fn decline(&mut self, op: &Op) -> Declined {
        self.declined.push(op.artifact_query(self.emitter.function()));
        Declined
    }

    fn unmerge(&mut self, value: VReg, offset: u32, part: Type) -> Result<VReg, Declined> {
        let position = (offset / part.bits()) as usize;
        let mut op = Op::new(G_UNMERGE_VALUES, &[], [self.emitter.real(value)]);
        (0..self.emitter.bits(value) / part.bits()).for_each(|_| op.results.push(part));
        let Some(decision) = self.emitter.objection(&op) else { return Ok(self.legal(&op, position)) };
        // A symbolic unmerge remembers the parts, so that one expansion serves them all.
        let (draft, glue) = self.emitter.parts();
        let found = draft.find_or_create(&op, &op.operands);
        let (Ok(unmerge) | Err(unmerge)) = found;
        let results = draft.results_of(unmerge);
        if found.is_err() {
            glue.record(draft, unmerge);
            let expanded = self.expand(&op, decision)?;
            let (draft, _) = self.emitter.parts();
            match expanded {
                Some(parts) => results.iter().zip(parts).for_each(|(&result, part)| draft.set_stand_in(result, part)),
                None => draft.place(unmerge),
            }
        }
        let (draft, result) = (self.emitter.view().draft, results[position]);
        if draft.is_symbolic(result) { draft.stand_in(result) } else { Some(result) }.ok_or_else(|| self.decline(&op))
    }
}

/// The parts that fill a `ty`, from the bits of `value`.
fn parts<E: Emit>(emitter: &mut E, value: VReg, ty: Type, part: Type) -> Parts {
    (0..ty.bits()).step_by(part.bits() as usize).map(|offset| slice(emitter, value, offset, part)).collect()
}

fn resize_each_lane<E: Emit>(emitter: &mut E, extension: Opcode, vector: VReg, ty: Type) -> VReg {
    let resized = |index| {
        let lane = lane(emitter, vector, index);
        resize(emitter, extension, lane, ty.element())
    };
    let lanes: Parts = (0..ty.lanes()).map(resized).collect();
    pack(emitter, ty, &lanes)
}
