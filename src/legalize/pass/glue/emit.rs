//! What glue needs of the emitter. The emitter makes its values with glue, and glue its shifts and masks with the
//! emitter; this trait is where that circle is cut.

use super::plan::Planner;
use super::view::{Glue, View};
use crate::legalize::op::{Op, Results, Rewritten};
use crate::legalize::oracle::DecisionId;
use crate::legalize::pass::draft::Draft;
use crate::legalize::strategy::Strategy;
use crate::mir::{Function, Inst, Type, VReg};
use crate::rules::Action;

pub(in crate::legalize::pass) trait Emit {
    fn view(&self) -> View<'_>;

    fn planner(&mut self) -> Planner<'_>;

    fn parts(&mut self) -> (&mut Draft, &mut Glue);

    /// The decision on an operation, unless it is legal.
    fn objection(&mut self, op: &Op) -> Option<DecisionId>;

    /// Makes an operation with one result, folded and legalized.
    fn make(&mut self, op: Op) -> VReg;

    /// Makes an operation, legalized but neither folded nor described as glue.
    fn commit(&mut self, op: &Op) -> Results;

    /// Appends a legal operation on real operands, unless its block already has the same.
    fn commit_legal(&mut self, op: &Op) -> Inst;

    /// A real register with the same value.
    fn real(&mut self, value: VReg) -> VReg;

    /// Records a step and runs `act` within it. An error that it gives back is `Keep` or `Decline`.
    fn step(&mut self, op: &Op, decision: DecisionId, act: impl FnOnce(&mut Self, &Action) -> Rewritten) -> Rewritten;

    /// Carries an action out, within its step.
    fn apply(&mut self, op: &Op, action: &Action) -> Rewritten;

    /// Records how the current step makes its value.
    fn note_strategy(&mut self, strategy: Option<Strategy>);

    #[inline(always)]
    fn function(&self) -> &Function {
        self.view().function()
    }

    #[inline(always)]
    fn ty(&self, value: VReg) -> Type {
        self.view().ty(value)
    }

    #[inline(always)]
    fn bits(&self, value: VReg) -> u32 {
        self.view().bits(value)
    }

    #[inline(always)]
    fn operand(&self, inst: Inst, position: usize) -> VReg {
        self.view().operand(inst, position)
    }
}
