//! What becomes of each input instruction: it is kept, described as glue, folded, or rewritten by its action.

use smallvec::smallvec;

use super::draft::Status;
use super::emitter::Emitter;
use super::glue::{self, Emit, is_glue};
use super::phis::Phis;
use crate::legalize::op::{Op, Results};
use crate::legalize::oracle::DecisionId;
use crate::mir::{Block, Flags, Inst, InstData, Opcode, Operand, Traits, VReg};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Goal {
    Legalize,
    /// All is legal already, so the table need not be asked about the input.
    Tidy,
}

pub(super) struct Visitor<'v, 'a> {
    emitter: &'v mut Emitter<'a>,
    goal: Goal,
    phis: Phis,
    has_debug_values: bool,
}

impl<'v, 'a> Visitor<'v, 'a> {
    pub fn new(emitter: &'v mut Emitter<'a>, goal: Goal) -> Self {
        Visitor { emitter, goal, phis: Phis::default(), has_debug_values: false }
    }

    pub fn visit_block(&mut self, block: Block) {
        self.emitter.draft.move_to(block);
        let (positions, has_bundles) =
            (self.emitter.input.positions(block), self.emitter.draft.liveness().has_bundles());
        for position in positions.clone() {
            let inst = self.emitter.input.at(position);
            if self.emitter.draft.status(inst) == Status::Waiting {
                if has_bundles {
                    self.prepare_bundle(inst, position + 1..positions.end);
                }
                self.visit(inst);
            }
        }
    }

    /// Gives the phis their incoming values, and says whether there were debug values.
    pub fn finish(self) -> bool {
        self.phis.close(self.emitter);
        self.has_debug_values
    }

    /// Makes the operands of the bundle that `first` opens real, since nothing may come between its instructions.
    fn prepare_bundle(&mut self, first: Inst, rest: std::ops::Range<usize>) {
        let emitter = &mut *self.emitter;
        let is_bundled = |inst: &Inst| emitter.function()[*inst].flags.contains(Flags::BUNDLED);
        let bundle =
            rest.map(|position| emitter.input.at(position)).take_while(|inst| !is_bundled(&first) && is_bundled(inst));
        for inst in bundle.collect::<Vec<_>>() {
            emitter.begin(inst);
            for reg in Op::of(emitter.function(), inst).regs() {
                emitter.realize(emitter.value_of(reg));
            }
        }
    }

    #[inline(always)]
    fn visit(&mut self, inst: Inst) {
        let opcode = self.emitter.function()[inst].opcode;
        if opcode.is(Traits::DEBUG) {
            self.has_debug_values = true;
            return self.emitter.draft.place(inst);
        } else if opcode.is_phi() {
            return self.visit_phi(inst);
        }
        let has_symbolic_operand = self.substitute_operands(inst);
        let objection = self.objection(inst);
        if opcode == Opcode::COPY
            && let Some(value) = self.emitter.draft.copied_value(inst)
        {
            self.emitter.begin(inst);
            self.replace(inst, &[value]);
        } else if objection.is_some() || has_symbolic_operand || opcode.is(Traits::ARTIFACT) {
            self.visit_closely(inst, objection, has_symbolic_operand);
        } else {
            if opcode == Opcode::G_INVOKE_REGION_START {
                self.emitter.draft.start_region();
            }
            self.keep(inst, opcode);
        }
    }

    #[inline(always)]
    fn objection(&mut self, inst: Inst) -> Option<DecisionId> {
        if self.goal == Goal::Tidy {
            None
        } else {
            self.emitter.oracle.objection_to(self.emitter.draft.function(), inst)
        }
    }

    #[inline(never)]
    fn visit_phi(&mut self, phi: Inst) {
        let objection = self.objection(phi);
        if let Some(value) = self.phis.open(self.emitter, phi, objection) {
            self.replace(phi, &[value]);
        }
    }

    #[inline(never)]
    fn visit_closely(&mut self, inst: Inst, objection: Option<DecisionId>, has_symbolic_operand: bool) {
        let emitter = &mut *self.emitter;
        emitter.begin(inst);
        let opcode = emitter.function()[inst].opcode;
        if opcode == Opcode::G_BITCAST && emitter.view().only_respells(inst) {
            return self.keep(inst, opcode);
        } else if objection.is_none() && emitter.view().is_reordering(inst) {
            self.realize_operands(inst);
            return self.keep(inst, opcode);
        } else if opcode.is(Traits::ARTIFACT) && objection.is_none() && !has_symbolic_operand {
            return self.visit_legal_artifact(inst, opcode);
        }
        let is_hint = matches!(opcode, Opcode::G_ASSERT_ZEXT | Opcode::G_ASSERT_SEXT | Opcode::G_ASSERT_ALIGN);
        let needs_more_than_operands = objection.is_some() || is_hint || opcode.is(Traits::ARTIFACT);
        let results = needs_more_than_operands.then(|| {
            let op = Op::of(emitter.function(), inst);
            if is_hint { restate_hint(emitter, &op) } else { results_of(emitter, &op, objection) }
        });
        match results.flatten() {
            Some(results) => self.replace(inst, &results),
            None => {
                self.realize_operands(inst);
                self.keep(inst, opcode);
            }
        }
    }

    /// An artifact that is in order as it stands is kept first. If folding then leads to the very same instruction,
    /// that is found again and nothing changes, which is what makes the output a fixpoint.
    fn visit_legal_artifact(&mut self, inst: Inst, opcode: Opcode) {
        let may_fold = self.emitter.view().may_fold(inst);
        self.keep(inst, opcode);
        let emitter = &mut *self.emitter;
        if !may_fold || emitter.draft.status(inst) != Status::Placed {
            return;
        }
        let Some(values) = glue::describe(emitter, &Op::of(emitter.function(), inst)) else { return };
        for (reg, value) in emitter.draft.results_of(inst).into_iter().zip(values) {
            if emitter.is_used(reg) && emitter.draft.can_stand_in(value, reg) {
                // What it has become keeps its place.
                let real = emitter.realize(value);
                if real != reg && emitter.draft.status_of(real) != Status::Failed {
                    emitter.draft.replace_register(reg, real);
                }
            }
        }
    }

    /// Puts each operand's value in its place, and says whether any is symbolic.
    #[inline(always)]
    fn substitute_operands(&mut self, inst: Inst) -> bool {
        let Emitter { draft, input, .. } = &mut *self.emitter;
        input.forget_renaming();
        let changes = |operand: &Operand| match *operand {
            Operand::Reg(reg) => draft.stand_in(reg).is_some(),
            Operand::MarkedReg { .. } => true,
            _ => false,
        };
        draft.function().uses(inst).iter().any(changes) && self.rewrite_operands(inst)
    }

    #[inline(never)]
    fn rewrite_operands(&mut self, inst: Inst) -> bool {
        let Emitter { draft, input, .. } = &mut *self.emitter;
        draft.substitute_operands(inst, |value, written| input.note_renaming(value, written));
        input.renamed_values().any(|value| draft.is_symbolic(value))
    }

    fn realize_operands(&mut self, inst: Inst) {
        let emitter = &mut *self.emitter;
        for position in 0..emitter.function().uses(inst).len() {
            if let Some(reg) =
                emitter.function().uses(inst)[position].reg().filter(|&reg| emitter.draft.is_symbolic(reg))
            {
                let real = emitter.realize(reg);
                emitter.function_mut().uses_mut(inst)[position].reg_mut().into_iter().for_each(|reg| *reg = real);
            }
        }
    }

    /// Keeps a legal input instruction whose operands are real.
    #[inline(always)]
    fn keep(&mut self, inst: Inst, opcode: Opcode) {
        if is_glue(opcode) || opcode == Opcode::G_FCONSTANT {
            return self.keep_unless_repeated(inst, opcode);
        }
        self.emitter.draft.keep(inst, opcode);
    }

    fn keep_unless_repeated(&mut self, inst: Inst, opcode: Opcode) {
        let Emitter { draft, glue, .. } = &mut *self.emitter;
        glue.record(draft, inst);
        let Some(earlier) = draft.offer(inst) else { return draft.keep(inst, opcode) };
        let mut results = draft.results_of(earlier);
        results.iter_mut().for_each(|reg| *reg = draft.value_of(*reg));
        // A constant that was only thought of so far must not take this one's place, or a second run would move it.
        if let (&[idea], &[Operand::Reg(reg)]) = (&results[..], draft.function().defs(inst))
            && draft.is_symbolic(idea)
        {
            draft.set_stand_in(idea, reg);
            return draft.keep(inst, opcode);
        }
        self.emitter.begin(inst);
        self.replace(inst, &results);
    }

    /// Lets values stand for the results of an input instruction.
    fn replace(&mut self, inst: Inst, values: &[VReg]) {
        let emitter = &mut *self.emitter;
        emitter.draft.drop_input(inst);
        for (position, &value) in values.iter().enumerate() {
            let def = emitter.function().defs(inst)[position];
            match def.reg() {
                Some(reg) if emitter.draft.can_stand_in(value, reg) => emitter.draft.replace_register(reg, value),
                _ => drop(emitter.append(InstData::new(Opcode::COPY), &[def], &[value.into()], &[])),
            }
        }
    }
}

/// The values that replace an artifact, or an instruction that is not legal. `None` says that it stays after all.
fn results_of(emitter: &mut Emitter, op: &Op, objection: Option<DecisionId>) -> Option<Results> {
    // A constant that an expansion finds legal after all keeps its place, as it must in a fixpoint.
    if let (Opcode::G_CONSTANT, Some(decision)) = (op.opcode, objection)
        && emitter.oracle.expands(decision)
    {
        emitter.rewrite(op, decision)?;
    }
    glue::describe(emitter, op).or_else(|| {
        let decision = objection?;
        emitter.fold(op).or_else(|| emitter.rewrite(op, decision))
    })
}

/// Restates a hint on a value that no register can hold, so that the hint does not need one.
fn restate_hint(emitter: &mut Emitter, hint: &Op) -> Option<Results> {
    let (ty, value, word) = (hint.results[0], hint.operands[0].reg()?, emitter.word());
    if !emitter.draft.is_symbolic(value) || emitter.planner().is_register_type(ty) {
        return None;
    } else if !ty.is_scalar() || ty.bits() > word.bits() {
        return Some(smallvec![value]);
    }
    let wide = if hint.opcode == Opcode::G_ASSERT_SEXT { emitter.sext(value, word) } else { emitter.zext(value, word) };
    let hinted = emitter.emit_one(Op::new(hint.opcode, &[word], [wide.into(), hint.operands[1]]));
    Some(smallvec![emitter.trunc(hinted, ty)])
}
