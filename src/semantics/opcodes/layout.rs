//! The opcodes that make values or move their bits.

use smallvec::SmallVec;

use super::instance::Instance;
use super::lanes::counterpart;
use crate::mir::Opcode::*;
use crate::mir::Operand;
use crate::semantics::scalable::VSCALE;
use crate::semantics::state::{Latitude, State, Value, global_in};
use crate::semantics::terms::Term;

pub(super) fn layout<'t>(state: &mut State<'t>, each: &Instance<'t>) -> Option<Vec<Value<'t>>> {
    let (ty, args) = (*each.results.first()?, &each.args[..]);
    let (bits, element_bits) = (ty.bits(), ty.element_bits());
    let result = match each.opcode {
        G_IMPLICIT_DEF | IMPLICIT_DEF => Value::plain(state.undefined.bits(bits)),
        G_CONSTANT | G_FCONSTANT => {
            Value::plain(state.stage.terms.constant(state.function.constant(each.uses[0])?, bits))
        }
        G_VSCALE => {
            state.trace.reads_vscale = true;
            Value::plain(state.stage.terms.constant(state.function.constant(each.uses[0])? * VSCALE, bits))
        }
        G_FRAME_INDEX | G_GLOBAL_VALUE | G_BLOCK_ADDR | G_JUMP_TABLE | G_CONSTANT_POOL => address(state, each, bits)?,
        G_BITCAST => state.byte_order().swap_lanes(state.byte_order().swap_lanes(args[0], each.types[0]), ty),
        PACK | G_MERGE_VALUES | G_BUILD_VECTOR | G_CONCAT_VECTORS => Value::concat(args),
        G_BUILD_VECTOR_TRUNC => Value::concat(&args.iter().map(|arg| arg.extract(0, element_bits)).collect::<Vec<_>>()),
        G_UNMERGE_VALUES => return Some(args[0].split(bits)),
        G_EXTRACT => args[0].extract(each.immediate(), bits),
        SLICE => state.undefined.resize(args[0].extract(each.immediate(), each.uses[2].imm()? as u32), bits),
        G_EXTRACT_SUBVECTOR => args[0].extract(each.immediate() * element_bits, bits),
        G_INSERT => insert(args[0], args[1], each.immediate()),
        G_INSERT_SUBVECTOR => insert(args[0], args[1], each.immediate() * element_bits),
        G_SHUFFLE_VECTOR => {
            let Operand::Mask(mask) = each.uses[2] else { return None };
            let (lanes, mask) = (Value::concat(args).split(element_bits), state.function.mask(mask));
            let pick = |lane: &Option<u32>| match lane {
                Some(lane) => lanes[*lane as usize],
                None => Value::plain(state.undefined.bits(element_bits)),
            };
            Value::concat(&mask.iter().map(pick).collect::<Vec<_>>())
        }
        G_EXTRACT_VECTOR_ELT => {
            let args = picking(state, args);
            let (lanes, index) = (args[0].split(each.types[0].element_bits()), args[1]);
            let pick = |others, (number, &lane)| Value::select(is_lane(index, number), lane, others);
            let lane = lanes.iter().enumerate().skip(1).fold(lanes[0], pick);
            let lane = picked(state, each, lane, &args, lanes.len());
            state.undefined.resize(lane, bits)
        }
        G_INSERT_VECTOR_ELT => {
            let args = picking(state, args);
            let (lanes, element) = (args[0].split(element_bits), state.undefined.resize(args[1], element_bits));
            let put = |(number, &old)| {
                let lane = Value::select(is_lane(args[2], number), element, old);
                picked(state, each, lane, &[old, element, args[2]], lanes.len())
            };
            Value::concat(&lanes.iter().enumerate().map(put).collect::<Vec<_>>())
        }
        G_VECTOR_COMPRESS => {
            let (mut lanes, mut count) = (args[2].split(element_bits), state.stage.terms.constant(0, 16));
            let mut is_poison = state.stage.terms.truth(false);
            for (element, flag) in
                args[0].split(element_bits).into_iter().zip(args[1].split(each.types[1].element_bits()))
            {
                let flag = state.boolean(flag, true);
                for (number, lane) in lanes.iter_mut().enumerate() {
                    *lane = Value::select(flag.bits & count.equals(count.like(number)), element, *lane);
                }
                (count, is_poison) = (count + flag.bits.zext(16), is_poison | flag.poison);
            }
            Value::concat(&lanes).poison_if(is_poison)
        }
        _ => return None,
    };
    Some(vec![result])
}

/// The address of a global, or of something that the header lists.
fn address<'t>(state: &mut State<'t>, each: &Instance<'t>, bits: u32) -> Option<Value<'t>> {
    let symbol = state.program.symbol(each.uses)?;
    state.trace.globals.extend(global_in(symbol).filter(|_| state.program.live.contains(each.inst)));
    state.frame.address(symbol, bits)
}

/// The operands of an instruction that picks a lane. It computes with them unless it is plain which one.
fn picking<'t>(state: &mut State<'t>, args: &[Value<'t>]) -> Vec<Value<'t>> {
    let is_plain = args.last().is_some_and(|index| index.bits.as_constant().is_some());
    args.iter().map(|&arg| if is_plain { arg } else { state.undefined.seen(arg) }).collect()
}

/// A lane that depends on an index, which is the last operand and must be below `count`.
fn picked<'t>(state: &State<'t>, each: &Instance<'t>, lane: Value<'t>, args: &[Value<'t>], count: usize) -> Value<'t> {
    let index = args[args.len() - 1];
    let excuse = !index.bits.is_below(count as u64);
    let usual = lane.poison_if(excuse | index.is_poison());
    if index.bits.as_constant().is_some() {
        return usual;
    }
    let lane = Latitude { inst: each.inst, usual, excuse, format: None, others: SmallVec::new() };
    counterpart(state, each.opcode, &lane, usual, args)
}

fn insert<'t>(whole: Value<'t>, part: Value<'t>, offset: u32) -> Value<'t> {
    let end = offset + part.width();
    let low = (offset > 0).then(|| whole.extract(0, offset));
    let high = (end < whole.width()).then(|| whole.extract(end, whole.width() - end));
    Value::concat(&[low, Some(part), high].into_iter().flatten().collect::<Vec<_>>())
}

fn is_lane(index: Value<'_>, number: usize) -> Term<'_> {
    let index = index.bits.zext(index.width().max(16));
    index.equals(index.like(number))
}
