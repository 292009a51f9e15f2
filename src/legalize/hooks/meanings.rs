//! Hooks for meanings.

use super::arguments::arguments;
use super::{Emitter, Op};
use crate::mir::{Inst, Operand, RegMarks};
use crate::rules::{Stop, Value};

/// Whether the meaning being spelled out has asked for a callee.
#[derive(Default)]
pub(in crate::legalize) struct InCallee(pub bool);

/// `callee(looksBack = false)`: the external symbol of the nearest call in the block, from this instruction on or back.
/// It is empty if that call has none. What the meaning makes then counts as the callee's doing.
pub(super) fn callee(emitter: &mut Emitter, _: &Op, values: &[Value]) -> Result<Value, Stop> {
    emitter.notes::<InCallee>().0 = true;
    let (function, block) = (emitter.function(), emitter.input_block());
    let position = block.iter().position(|&inst| emitter.source() == Some(inst)).unwrap_or(0);
    let texts = |inst: Inst| {
        let text =
            |operand: &Operand| if let Operand::Other(text) = *operand { Some(function.text(text)) } else { None };
        function.uses(inst).iter().filter_map(text)
    };
    // Only a call has a mask of preserved registers.
    let is_mask = |text: &str| text.starts_with("csr_") || text.starts_with("CustomRegMask");
    let is_call = |&&inst: &&Inst| texts(inst).any(|text| is_mask(text) || text.contains('&'));
    let call = match values.first().map_or(Ok(false), Value::is_true)? {
        true => block[..position].iter().rfind(is_call),
        false => block[position..].iter().find(is_call),
    };
    let name = call.and_then(|&call| texts(call).find_map(|text| text.rsplit(' ').next()?.strip_prefix('&')));
    Ok(name.unwrap_or_default().into())
}

/// `hasOperand(implicitUse($reg))`, or with `implicitDef`: whether the instruction lists the register in that way.
pub(super) fn has_operand(emitter: &mut Emitter, op: &Op, values: &[Value]) -> Result<Value, Stop> {
    let [Value::Physical(wanted, wanted_marks)] = arguments(values)? else {
        return Err(values[0].expected("a physical register"));
    };
    let is_it = |operand: &Operand| match *operand {
        Operand::Physical { name, marks, .. } => {
            emitter.function().text(name) == &**wanted && !(marks ^ *wanted_marks).contains(RegMarks::DEF)
        }
        _ => false,
    };
    Ok(op.operands.iter().any(is_it).into())
}

/// `onEntry("$name", type)`: what a physical register holds when the function starts. The header stays as it is.
pub(super) fn on_entry(emitter: &mut Emitter, _: &Op, values: &[Value]) -> Result<Value, Stop> {
    let [name, ty] = arguments(values)?;
    let reg = emitter.function_mut().create_vreg(ty.ty()?);
    emitter.copy_at_entry(reg, name.text()?.trim_start_matches('$'));
    Ok(reg.into())
}

/// `instructionName`: the opcode as MIR spells it, for a family of target instructions that shares one meaning.
pub(super) fn instruction_name(emitter: &mut Emitter, _: &Op, _: &[Value]) -> Result<Value, Stop> {
    Ok(emitter.source().map_or("", |inst| emitter.function().opcode_name(inst)).into())
}
