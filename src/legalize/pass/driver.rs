//! The order of work on a function.

use super::debug::update_debug_values;
use super::emitter::Emitter;
use super::glue::Emit;
use super::visit::{Goal, Visitor};
use crate::legalize::steps::Refusal;
use crate::mir::{Block, reverse_post_order};

/// Rewrites the emitter's function until all of it is legal.
pub(in crate::legalize) fn legalize(emitter: &mut Emitter) -> Result<(), Refusal> {
    let order = reverse_post_order(emitter.function());
    // A dead instruction is never an error, and never becomes a call.
    emitter.draft.sweep(&order);
    rebuild(emitter, order, Goal::Legalize)?;
    tidy(emitter)?;
    emitter.labels.settle(emitter.draft.function_mut());
    Ok(())
}

/// Empties the blocks, and fills them again from their instructions. `order` has definitions before their uses.
fn rebuild(emitter: &mut Emitter, mut order: Vec<Block>, goal: Goal) -> Result<(), Refusal> {
    emitter.input.take(emitter.draft.function_mut(), &order);
    let mut visitor = Visitor::new(emitter, goal);
    order.iter().for_each(|&block| visitor.visit_block(block));
    let has_debug_values = visitor.finish();

    emitter.control.apply(emitter.draft);
    if emitter.function().layout.len() != order.len() {
        order = reverse_post_order(emitter.function());
    }
    if emitter.draft.is_changed() {
        emitter.draft.sweep(&order);
    }
    if has_debug_values {
        update_debug_values(emitter.draft);
    }
    emitter.trail.verdict(emitter.draft, emitter.oracle)
}

/// Folds the artifacts that cancel only once they are real, so that a second run finds nothing to do.
///
/// Folding lets a use skip over glue, so it shortens the chains of glue. A round that has not shortened them has only
/// restated what was there, and is the last. Since their length is a count, the rounds end.
fn tidy(emitter: &mut Emitter) -> Result<(), Refusal> {
    let mut last_length = u64::MAX;
    while emitter.draft.has_replaced() {
        emitter.glue.look_through_all();
        if !emitter.view().has_loose_glue() {
            break;
        }
        let length = emitter.view().length_of_chains();
        if length >= std::mem::replace(&mut last_length, length) {
            break;
        }
        emitter.draft.start_again();
        rebuild(emitter, reverse_post_order(emitter.function()), Goal::Tidy)?;
    }
    Ok(())
}
