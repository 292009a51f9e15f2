//! Calls, fences and the instructions that have an unknown effect.

use super::Comparison;
use super::memory::{is_as_strong, permits};
use crate::mir::Flags;
use crate::semantics::state::{Effect, EffectKind, State, Stretch};

/// The number of the scope that takes in all threads.
const SYSTEM_SCOPE: i64 = 1;

impl<'t> Comparison<'_, 't> {
    /// Whether the stretches of one number end in the same way. If not, nothing further can be compared.
    pub(super) fn effects_are_alike(&mut self, number: usize, old: &Stretch<'t>, new: &Stretch<'t>) -> bool {
        let [old, new] = [old, new].map(|stretch| stretch.effect.as_ref());
        let is_alike = match (old, new) {
            (Some(old), Some(new)) => self.may_become(old, new),
            (old, new) => old.is_none() && new.is_none(),
        };
        let kinds = [old, new].map(|effect| effect.map(|it| it.kind));
        if is_alike {
            let next = self.got.trace.stretches.get(number + 1).and_then(|it| it.effect.as_ref());
            let is_tail_call = new.is_some_and(|it| self.got.function.insts[it.inst].flags.contains(Flags::IN_CALLEE))
                && next.is_some_and(|it| it.kind == EffectKind::TailReturn);
            let has_frame = !self.wanted.program.objects.stack.is_empty();
            if is_tail_call && has_frame && matches!(kinds[0], Some(EffectKind::Bulk { may_be_last: false, .. })) {
                self.doubt("a tail call gives up the frame, which its routine may need".into());
            }
            return true;
        }
        let text = |side: &State<'t>, effect: Option<&Effect<'t>>| {
            effect.map_or("nothing more".into(), |it| format!("`{}`", side.function.display_inst(it.inst)))
        };
        let difference = format!("the input does {}, but the result {}", text(self.wanted, old), text(self.got, new));
        let is_bulk = |kind: &Option<EffectKind>| matches!(kind, Some(EffectKind::Bulk { .. }));
        let is_known =
            |kind: &Option<EffectKind>| !matches!(kind, None | Some(EffectKind::Opaque | EffectKind::TailReturn));
        match self.one_sided.clone() {
            Some(reason) => self.doubt(reason),
            None if kinds.iter().any(is_known) && is_bulk(&kinds[0]) == is_bulk(&kinds[1]) => self.fail(difference),
            None => self.doubt(difference),
        }
        false
    }

    fn may_become(&self, old: &Effect<'t>, new: &Effect<'t>) -> bool {
        let [old_widths, new_widths] = [old, new].map(|it| it.operands.iter().map(|it| it.width()));
        let is_same_form = old.form == new.form && old_widths.eq(new_widths);
        match (old.kind, new.kind) {
            (EffectKind::Opaque | EffectKind::TailReturn, EffectKind::TailReturn) => {
                let has_only_registers = self.wanted.function.uses(old.inst).len() == old.registers.len();
                has_only_registers
                    && self.wanted.function.opcode_name(old.inst) == self.got.function.opcode_name(new.inst)
            }
            (EffectKind::Fence(old, old_scope), EffectKind::Fence(new, scope)) => {
                is_as_strong(Some(old), Some(new)) && [old_scope, SYSTEM_SCOPE].contains(&scope)
            }
            (EffectKind::Bulk { may_overlap: old, .. }, EffectKind::Bulk { may_overlap: new, .. }) => {
                is_same_form && old <= new
            }
            (old, new) => is_same_form && old == new,
        }
    }

    pub(super) fn effect_operands(&mut self, old: &Stretch<'t>, new: &Stretch<'t>) {
        let (Some(old), Some(new), wanted, got) = (&old.effect, &new.effect, self.wanted, self.got) else { return };
        let name = wanted.function.opcode_name(old.inst);
        self.same(old.is_reached, new.is_reached, || format!("{name} is reached under another condition"));
        for (index, (&old, &new)) in old.operands.iter().zip(&new.operands).enumerate() {
            self.values(old, new, || format!("{name} operand {}", index + 1));
        }
        let [old_flags, flags] = [(wanted, old), (got, new)].map(|(side, it)| side.function.insts[it.inst].flags);
        if flags.contains(Flags::IN_CALLEE) || new.kind == EffectKind::Atomic {
            return;
        }
        let [old_memory, memory] = [(wanted, old), (got, new)].map(|(side, it)| side.function.memory(it.inst));
        let claimed =
            (flags - old_flags) & (Flags::FAST_MATH | Flags::POISON | Flags::NOFPEXCEPT | Flags::NOCONVERGENT);
        let is_permitted = |(old, new)| permits([wanted.program, got.program], old, new, Flags::empty());
        // An instruction without memory operands claims nothing about memory.
        let claims_no_more =
            memory.is_empty() || old_memory.len() == memory.len() && old_memory.iter().zip(memory).all(is_permitted);
        if !claimed.is_empty() || !claims_no_more {
            self.doubt(format!("`{}` claims more than the input does", got.function.display_inst(new.inst)));
        }
    }
}
