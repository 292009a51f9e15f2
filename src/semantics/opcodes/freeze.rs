//! `G_FREEZE`: one value for all who read it, where its operand is poison or undefined.

use crate::mir::Inst;
use crate::semantics::state::{Aim, State, Value, Witness};
use crate::semantics::terms::{Input, Settling, Term};

/// The operand where it is defined, and else the same bits of `open`.
fn fill<'t>(operand: Value<'t>, open: Term<'t>) -> Term<'t> {
    let defined =
        operand.bits.map_pieces(|at, piece| if piece.is_unsettled() { open.extract(at, piece.bits()) } else { piece });
    operand.poison.map_pieces(|at, mask| {
        let [open, defined] = [open, defined].map(|term| term.extract(at, mask.bits()));
        mask.as_spread().map_or_else(|| open & mask | defined & !mask, |is_poison| is_poison.select(open, defined))
    })
}

pub(super) fn freeze<'t>(state: &mut State<'t>, inst: Inst, operand: Value<'t>) -> Term<'t> {
    let stage = state.stage;
    let open = state.undefined.draw(Settling::Frozen, operand.width());
    let counterparts = stage.counterparts.filter(|_| state.program.live.contains(inst));
    if !state.is_specification() {
        let result = fill(operand, open);
        counterparts.inspect(|it| it.note_freeze(operand, result));
        return result;
    } else if stage.aim != Aim::Test && !stage.commits() {
        return fill(operand, open);
    }
    let mut witnesses = counterparts.map_or_else(Vec::new, |it| it.for_freeze(operand));
    let found: u32 = witnesses.iter().map(|it| it.bits.bits()).sum();
    if found < operand.width() {
        let rest = operand.bits.extract(found, operand.width() - found);
        let bits = rest.map_pieces(|_, piece| if piece.is_unsettled() { piece.like(0) } else { piece });
        witnesses.push(Witness { bits, keeps_defined_bits: true });
        stage.has_guessed.set(stage.has_guessed.get() || counterparts.is_some());
    }
    if stage.aim == Aim::Test {
        let witnessed = stage.terms.concat(witnesses.iter().map(|it| it.bits));
        return fill(operand, stage.terms.input(Input::Witnessed, 1).select(witnessed, open));
    }
    let mut end = 0;
    stage.terms.concat(witnesses.into_iter().map(|Witness { bits, keeps_defined_bits }| {
        end += bits.bits();
        if keeps_defined_bits { bits } else { fill(operand.extract(end - bits.bits(), bits.bits()), bits) }
    }))
}
