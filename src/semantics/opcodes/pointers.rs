//! Arithmetic on pointers into private objects, which keeps track of the object.

use super::instance::Instance;
use crate::mir::Opcode::*;
use crate::mir::{Flags, Operand, Traits, VReg};
use crate::semantics::state::{Pointee, State, Value};
use crate::semantics::terms::Term;

/// How many instructions are searched for the pointer that an integer was made from.
const MAX_SEARCH: usize = 64;

/// The instruction's result, if that points into a private object.
pub(super) fn into_private_object<'t>(state: &mut State<'t>, each: &Instance<'t>) -> Option<Value<'t>> {
    match each.opcode {
        G_PTR_ADD => each.args[0].pointee.map(|Pointee { object, offset }| move_within(state, each, object, offset)),
        G_INTTOPTR if !state.frame.objects.is_empty() && !each.results[0].is_vector() => {
            let (address, origin) = (each.args[0], origin_of(state, each.uses[0].reg()?)?);
            let Pointee { object, offset } = origin.pointee?;
            let is_whole = [origin.width(), each.results[0].bits()] == [address.width(); 2];
            let pointee = is_whole.then(|| Pointee { object, offset: address.bits - origin.bits + offset })?;
            Some(Value { pointee: Some(pointee), ..address })
        }
        _ => None,
    }
}

fn move_within<'t>(state: &mut State<'t>, each: &Instance<'t>, object: usize, start: Term<'t>) -> Value<'t> {
    let (pointer, distance) = (each.args[0], each.args[1].bits.sext(each.args[0].width()));
    let (offset, size_bytes) = (start + distance, state.frame.objects[object].size_bytes);
    let moved = Value { bits: pointer.bits + distance, pointee: Some(Pointee { object, offset }), ..pointer };
    let leaves = each.flags.intersects(Flags::POISON).then(|| !offset.is_below(size_bytes + 1) | distance.sign());
    moved.poison_if(state.stage.terms.any(leaves) | each.args[1].is_poison())
}

/// The pointer into private data that an integer is computed from, as on a machine without `G_PTR_ADD`.
fn origin_of<'t>(state: &State<'t>, integer: VReg) -> Option<Value<'t>> {
    let (function, mut pending) = (state.function, vec![integer]);
    let is_data =
        |pointer: &Value<'t>| pointer.pointee.is_some_and(|it| state.frame.objects[it.object].entries.is_empty());
    for searched in 0..MAX_SEARCH {
        let Some(def) = function.def(*pending.get(searched)?) else { continue };
        let mut sources = function.uses(def).iter().filter_map(Operand::reg);
        match function[def].opcode {
            G_PTRTOINT => match sources.find_map(|pointer| state.values[pointer].filter(is_data)) {
                None => {}
                found => return found,
            },
            opcode if opcode.is_phi() || opcode.is(Traits::MEMORY) => {}
            _ => pending.extend(sources.filter(|source| !pending.contains(source)).collect::<Vec<_>>()),
        }
    }
    None
}
