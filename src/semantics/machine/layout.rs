//! The opcodes that make values or move their bits.

use super::{Instance, Machine, Value};
use crate::mir::Opcode::*;
use crate::mir::Operand;
use crate::semantics::scalable::VSCALE;
use crate::semantics::terms::graph::Input;

impl<'t> Machine<'_, 't> {
    pub(super) fn layout(&mut self, each: &Instance<'_, 't>) -> Option<Vec<Value<'t>>> {
        let (ty, args) = (*each.results.first()?, &each.args[..]);
        let (bits, element_bits) = (ty.bits(), ty.element_bits());
        let result = match each.opcode {
            G_IMPLICIT_DEF | IMPLICIT_DEF => Value::plain(self.undefined(bits)),
            G_CONSTANT | G_FCONSTANT => Value::plain(self.terms.constant(self.function.constant(each.uses[0])?, bits)),
            G_VSCALE => {
                self.trace.reads_vscale = true;
                Value::plain(self.terms.constant(self.function.constant(each.uses[0])? * VSCALE, bits))
            }
            G_FRAME_INDEX | G_GLOBAL_VALUE | G_BLOCK_ADDR | G_JUMP_TABLE => self.address(each.uses[0], bits)?,
            G_CONSTANT_POOL => self.pooled(each.uses[0], bits)?,
            PACK | G_BITCAST | G_MERGE_VALUES | G_BUILD_VECTOR | G_CONCAT_VECTORS => Value::concat(args),
            G_BUILD_VECTOR_TRUNC => {
                Value::concat(&args.iter().map(|arg| arg.extract(0, element_bits)).collect::<Vec<_>>())
            }
            G_UNMERGE_VALUES => return Some(args[0].split(bits)),
            G_EXTRACT => args[0].extract(each.immediate(), bits),
            SLICE => self.resize(args[0].extract(each.immediate(), each.uses[2].imm()? as u32), bits),
            G_EXTRACT_SUBVECTOR => args[0].extract(each.immediate() * element_bits, bits),
            G_INSERT => insert(args[0], args[1], each.immediate()),
            G_INSERT_SUBVECTOR => insert(args[0], args[1], each.immediate() * element_bits),
            G_SHUFFLE_VECTOR => {
                let Operand::Mask(mask) = each.uses[2] else { return None };
                let (lanes, mask) = (Value::concat(args).split(element_bits), self.function.mask(mask));
                let pick = |lane: &Option<u32>| match lane {
                    Some(lane) => lanes[*lane as usize],
                    None => Value::plain(self.undefined(element_bits)),
                };
                Value::concat(&mask.iter().map(pick).collect::<Vec<_>>())
            }
            G_EXTRACT_VECTOR_ELT => {
                let (lanes, index) = (args[0].split(each.types[0].element_bits()), args[1]);
                let pick = |others, (number, &lane)| Value::select(is_lane(index, number), lane, others);
                let lane = lanes.iter().enumerate().skip(1).fold(lanes[0], pick);
                let lane = self.resize(lane, bits);
                self.spoiled_if(lane, is_outside(index, lanes.len())).poison_if(index.is_poison())
            }
            G_INSERT_VECTOR_ELT => {
                let (mut lanes, element, index) =
                    (args[0].split(element_bits), self.resize(args[1], element_bits), args[2]);
                for (number, lane) in lanes.iter_mut().enumerate() {
                    *lane = Value::select(is_lane(index, number), element, *lane);
                }
                self.spoiled_if(Value::concat(&lanes), is_outside(index, lanes.len())).poison_if(index.is_poison())
            }
            G_VECTOR_COMPRESS => {
                let (mut lanes, mut count) = (args[2].split(element_bits), self.terms.constant(0, 16));
                let mut is_poison = self.terms.truth(false);
                for (element, flag) in
                    args[0].split(element_bits).into_iter().zip(args[1].split(each.types[1].element_bits()))
                {
                    let flag = self.boolean(flag, true);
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

    /// The address of a global or of a stack object.
    fn address(&mut self, symbol: Operand, bits: u32) -> Option<Value<'t>> {
        let Operand::Other(symbol) = symbol else { return None };
        let symbol = self.function.text(symbol);
        let number = symbol.strip_prefix("%stack.").and_then(|rest| rest.split('.').next()?.parse().ok());
        if number.is_some_and(|number: u32| number >= self.stage.first_temporary) {
            return Some(Value { temporary: number, ..Value::plain(self.terms.constant(0, bits)) });
        }
        let name = number.map_or_else(|| symbol.to_owned(), |number| format!("%stack.{number}"));
        self.trace.globals.extend(symbol.contains('@').then(|| name.clone()));
        // The stack stays clear of the last address, which is the null pointer on some targets.
        let free_bits = if number.is_some() { bits - 1 } else { bits };
        Some(Value::plain(self.terms.input(Input::Symbol(name), free_bits).zext(bits)))
    }
}

fn insert<'t>(whole: Value<'t>, part: Value<'t>, offset: u32) -> Value<'t> {
    let end = offset + part.width();
    let low = (offset > 0).then(|| whole.extract(0, offset));
    let high = (end < whole.width()).then(|| whole.extract(end, whole.width() - end));
    Value::concat(&[low, Some(part), high].into_iter().flatten().collect::<Vec<_>>())
}

fn is_lane(index: Value<'_>, number: usize) -> super::Term<'_> {
    let index = index.bits.zext(index.width().max(16));
    index.equals(index.like(number))
}

fn is_outside(index: Value<'_>, lanes: usize) -> super::Term<'_> {
    !index.bits.is_below(lanes as u64)
}
