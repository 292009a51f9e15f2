//! What each opcode computes. What has no definition here is *opaque*.

mod access;
mod branches;
mod floating;
mod freeze;
mod instance;
mod integer;
mod lanes;
mod layout;
mod opaque;
mod pointers;
mod poison;

pub(super) use branches::{Flow, branch, jump, jump_through_table};
pub(super) use opaque::opaque;

use super::state::{Halt, State, Value};
use crate::mir::{Inst, Opcode, Operand, Traits, Type};
use access::{access, fence};
use instance::Instance;
use lanes::{lanewise, reduction};
use layout::layout;

/// The results of a generic instruction, if it has a definition.
pub(super) fn generic<'t>(state: &mut State<'t>, inst: Inst) -> Result<Option<Vec<Value<'t>>>, Halt> {
    let (data, (defs, uses)) = (&state.function.insts[inst], state.function.defs_and_uses(inst));
    if data.opcode.is_intrinsic() {
        return Ok(None);
    }
    let types = |operands: &'t [Operand]| operands.iter().filter_map(Operand::reg).map(|reg| state.type_of(reg));
    let (opcode, flags, results, types) = (data.opcode, data.flags, types(defs).collect(), types(uses).collect());
    let args = uses.iter().filter(|it| it.reg().is_some()).map(|&it| state.operand(it, Type::NONE)).collect();
    let each = Instance { inst, opcode, flags, results, types, args, uses };
    Ok(match opcode {
        Opcode::G_FENCE => fence(state, &each),
        _ if opcode.is(Traits::MEMORY) => access(state, &each)?,
        _ if opcode.is(Traits::LANEWISE) => lanewise(state, &each),
        _ => layout(state, &each).or_else(|| reduction(state, &each).map(|result| vec![result])),
    })
}
