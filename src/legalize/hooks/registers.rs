//! Hooks for registers that the function is given, and for register classes.

use super::arguments::arguments;
use super::{Emitter, Op};
use crate::mir::{InstData, Opcode, VReg};
use crate::rules::{Stop, Value};

/// `liveIn("$name", type, class)`: the value that a physical register holds when the function starts.
pub(super) fn live_in(emitter: &mut Emitter, _: &Op, values: &[Value]) -> Result<Value, Stop> {
    let [name, ty, class] = arguments(values)?;
    let (name, ty) = (name.text()?.trim_start_matches('$'), ty.ty()?);
    let reg = live_in_register(emitter, name);
    let class = emitter.function_mut().add_text(class.text()?);
    let data = &mut emitter.function_mut().vregs[reg];
    data.pinned = true;
    // `llc` prints no type for a live-in register that nothing defines yet.
    if data.ty.is_none() {
        data.ty = ty;
    }
    if data.class.is_empty() {
        data.class = class;
    }
    if data.ty.bits() != ty.bits() {
        return Err(Stop::refuse(format!("${name} is live-in as {}, not as {ty}", data.ty)));
    }
    if emitter.definition(reg).is_none() {
        emitter.copy_at_entry(reg, name);
    }
    let copy = copy_of(emitter, reg);
    Ok(emitter.slice(copy, 0, ty).into())
}

/// `inClass(%x, class)`: the value in a register of that class, which is its own if that has none yet.
pub(super) fn in_class(emitter: &mut Emitter, _: &Op, values: &[Value]) -> Result<Value, Stop> {
    let [value, class] = arguments(values)?;
    let mut reg = emitter.realize(value.reg()?);
    // A hint must have the class of its operand.
    let hints = [Opcode::G_ASSERT_SEXT, Opcode::G_ASSERT_ZEXT, Opcode::G_ASSERT_ALIGN];
    let is_hint = emitter.definition(reg).is_some_and(|def| hints.contains(&emitter.function().insts[def].opcode));
    let own_class = emitter.function().vregs[reg].class;
    if is_hint || !own_class.is_empty() && emitter.function().text(own_class) != class.text()? {
        reg = copy_of(emitter, reg);
    }
    emitter.function_mut().vregs[reg].class = emitter.function_mut().add_text(class.text()?);
    Ok(reg.into())
}

fn copy_of(emitter: &mut Emitter, reg: VReg) -> VReg {
    let ty = emitter.ty(reg);
    let copy = emitter.function_mut().create_vreg(ty);
    emitter.append(InstData::new(Opcode::COPY), &[copy.into()], &[reg.into()], &[]);
    copy
}

/// The virtual register that the header pairs with a physical one. Makes the pair if there is none.
fn live_in_register(emitter: &mut Emitter, name: &str) -> VReg {
    let function = emitter.function_mut();
    let position = function.live_ins.iter().position(|&(known, _)| function.text(known) == name);
    let position = position.unwrap_or_else(|| {
        let name = function.add_text(name);
        function.live_ins.push((name, None));
        function.live_ins.len() - 1
    });
    let reg = function.live_ins[position].1.unwrap_or_else(|| function.create_vreg(Default::default()));
    function.live_ins[position].1 = Some(reg);
    reg
}
