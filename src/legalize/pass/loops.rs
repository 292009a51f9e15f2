//! Loops that expansions make.
//!
//! A loop is three new regions of the current block: the head, with the phis and the test, the body, and what follows.
//! A value is made and reused only in its own region, so none is used where it is not defined. The regions become
//! blocks when [`Control`](super::control::Control) applies its edits.

use super::control::Loop;
use super::draft::Place;
use super::emitter::Emitter;
use super::phis::{Shape, feed, open_phi};
use crate::legalize::op::{Op, Results};
use crate::mir::Opcode::{G_BR, G_BRCOND, G_PHI};
use crate::mir::{Block, InstData, Operand, VReg};
use crate::rules::Stop;

/// A loop whose body is not complete.
pub(in crate::legalize) struct OpenLoop {
    before: Place,
    head: Place,
    /// The phis of each carried value, and what it starts as.
    carried: Vec<(Shape, VReg)>,
}

impl OpenLoop {
    /// Starts the head, and gives the carried values as they are there.
    pub fn new(emitter: &mut Emitter, initial: &[VReg]) -> Result<(OpenLoop, Results), Stop> {
        if emitter.is_realizing() {
            return Err(Stop::mistake("the expansion of a cast, a merge or a constant cannot make a loop"));
        }
        let before = emitter.draft.origin().place;
        emitter.draft.start_region();
        let (mut carried, mut values) = (Vec::new(), Results::new());
        for &first in initial {
            // The edges are filled in later.
            let edges = [first.into(), Operand::Block(before.block)].repeat(2);
            let (value, shape) = open_phi(emitter, &Op::new(G_PHI, &[], edges), emitter.ty(first));
            carried.push((shape, first));
            values.push(value);
        }
        Ok((OpenLoop { before, head: emitter.draft.origin().place, carried }, values))
    }

    /// Ends the head, and starts the body.
    pub fn enter_body(&self, emitter: &mut Emitter) -> Result<(), Stop> {
        if emitter.draft.origin().place != self.head {
            return Err(Stop::mistake("the condition of a loop cannot make another"));
        }
        emitter.draft.start_region();
        Ok(())
    }

    /// Ends the body, which runs while `condition` holds and leaves these values, and goes on after the loop.
    pub fn close(self, emitter: &mut Emitter, condition: VReg, next: &[VReg]) {
        let latch = emitter.draft.origin().place;
        let [head, body, tail] = [(); 3].map(|()| emitter.control.create_block(emitter.draft.function_mut()));
        let jump =
            |emitter: &mut Emitter, to: Block| emitter.append(InstData::new(G_BR), &[], &[Operand::Block(to)], &[]);

        emitter.draft.move_to(self.before);
        self.carried.iter().for_each(|(shape, first)| feed(emitter, shape, 0, *first));
        let entry = jump(emitter, head);
        emitter.draft.move_to(self.head);
        emitter.emit(Op::new(G_BRCOND, &[], [condition.into(), Operand::Block(body)]));
        let exit = jump(emitter, tail);
        emitter.draft.move_to(latch);
        self.carried.iter().zip(next).for_each(|((shape, _), &value)| feed(emitter, shape, 1, value));
        let repeat = jump(emitter, head);
        emitter.draft.start_region();
        emitter.control.add_loop(Loop { head, body, tail, entry, exit, repeat });
    }
}
