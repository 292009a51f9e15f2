//! The record of all that a function does, along one path or in one block.

use std::ops::Range;

use smallvec::SmallVec;

use super::float::Float;
use super::memory::{Place, View};
use super::value::Value;
use crate::mir::{Block, Flags, Inst, MemOperand, Ordering};
use crate::semantics::Denormals;
use crate::semantics::terms::float::Kind;
use crate::semantics::terms::{Id, Term};

/// Something that both functions must do, in the same order and on the same operands.
pub struct Effect<'t> {
    pub inst: Inst,
    pub kind: EffectKind,
    /// Its opcode and operands, with a blank for each value.
    pub form: String,
    pub operands: Vec<Value<'t>>,
    /// The physical registers that it reads.
    pub registers: Vec<String>,
    /// Whether no earlier branch of the block has been taken.
    pub is_reached: Term<'t>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum EffectKind {
    /// A call, or a jump to an address that is no block's.
    Call,
    /// What other threads may do around an atomic access.
    Atomic,
    /// A fence of this ordering, in the scope of this number.
    Fence(Ordering, i64),
    /// A copy or a fill: whether its two sides may overlap, and whether it may be a tail call.
    Bulk { may_overlap: bool, may_be_last: bool },
    /// Nothing is known about it.
    Opaque,
    /// The return of a routine that was called last, which stands for the function's own.
    TailReturn,
}

/// One write of a physical register.
pub struct RegisterWrite<'t> {
    pub name: String,
    pub value: Value<'t>,
    pub time: u32,
    /// Whether another instruction's meaning or result does it, rather than a copy.
    pub is_side_effect: bool,
    /// Whether it passes an argument to such an instruction, which has then overwritten it.
    pub is_consumed: bool,
    pub is_in_callee: bool,
}

/// One load or store, or an atomic operation that is both.
pub struct Access<'t> {
    pub inst: Inst,
    pub place: Place<'t>,
    pub bytes: u32,
    pub is_load: bool,
    pub stored: Option<Value<'t>>,
    /// What it claims.
    pub operand: MemOperand,
}

/// A `G_PTR_ADD` whose flags say that it stays in its object.
pub struct Step<'t> {
    pub from: Place<'t>,
    pub bytes: u32,
    /// When the flags make it poison.
    pub leaves: Term<'t>,
}

/// One lane of an operation that may raise a floating-point exception.
pub struct StrictOperation<'t> {
    pub inst: Inst,
    pub kind: Kind,
    pub floats: SmallVec<[Float<'t>; 3]>,
    pub is_poison: Term<'t>,
}

/// One lane of an instruction, with its flags that allow later passes something but have no effect on its terms.
pub struct Claim {
    pub inst: Inst,
    pub flags: Flags,
    pub result: Id,
    pub operands: SmallVec<[Id; 3]>,
}

/// What happens up to and with one effect. Only volatile accesses have an order within it.
#[derive(Default)]
pub struct Stretch<'t> {
    pub writes: Vec<RegisterWrite<'t>>,
    pub accesses: Vec<Access<'t>>,
    pub steps: Vec<Step<'t>>,
    pub strict: Vec<StrictOperation<'t>>,
    pub claims: Vec<Claim>,
    /// Each way to have undefined behaviour, with its instruction.
    pub hazards: Vec<(Inst, Term<'t>)>,
    /// The positions of its stores in the memory's list.
    pub stores: Range<usize>,
    /// Whether a value in it depends on all of memory, with some of those stores.
    pub looks_at_memory: bool,
    /// Memory, the registers' time and the mode for denormals at its end.
    pub view: View,
    pub register_time: u32,
    pub denormals: Option<Denormals>,
    /// The last stretch has no effect at its end.
    pub effect: Option<Effect<'t>>,
}

impl<'t> Stretch<'t> {
    /// The last write of each register that was not consumed, in their order.
    pub fn last_writes(&self) -> Vec<&RegisterWrite<'t>> {
        let mut seen = hashbrown::HashSet::new();
        let mut last: Vec<_> = self.writes.iter().rev().filter(|it| !it.is_consumed && seen.insert(&it.name)).collect();
        last.reverse();
        last
    }
}

/// A way out of a block.
pub struct Exit<'t> {
    pub to: Block,
    pub when: Term<'t>,
}

#[derive(Default)]
pub struct Trace<'t> {
    pub stretches: Vec<Stretch<'t>>,
    /// The conditions for taking this path.
    pub path: Vec<Term<'t>>,
    /// The blocks on it.
    pub blocks: Vec<Block>,
    /// For a block that is looked at alone: its ways out, and the address that it jumps to if it computes one.
    pub exits: Vec<Exit<'t>>,
    pub jump: Option<Term<'t>>,
    /// The instructions without a known meaning that ran, each with its name.
    pub opaque: Vec<(Inst, String)>,
    /// The globals whose addresses it took.
    pub globals: Vec<&'t str>,
    /// Whether it depends on the length of scalable vectors.
    pub reads_vscale: bool,
    pub calls_routine: bool,
}
