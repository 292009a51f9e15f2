//! Hooks for registers that the function is given, and for register classes.

use super::super::state::Status;
use super::{Builder, Op, arguments};
use crate::mir::{InstData, Opcode, Operand, RegMarks, Text, VReg};
use crate::rules::{Stop, Value};

/// `liveIn("$name", type, class)`: the value that a physical register holds when the function starts.
pub(super) fn live_in(builder: &mut Builder, _: &Op, values: &[Value]) -> Result<Value, Stop> {
    let [name, ty, class] = arguments(values)?;
    let (name, ty) = (name.text()?.trim_start_matches('$'), ty.ty()?);
    let reg = builder.live_in_register(name);
    let class = builder.function.add_text(class.text()?);
    let data = &mut builder.function.vregs[reg];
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
    if builder.definition(reg).is_none() {
        builder.copy_at_entry(reg, name);
    }
    let copy = builder.copy_of(reg);
    Ok(builder.slice(copy, 0, ty).into())
}

/// `inClass(%x, class)`: the value in a register of that class, which is its own if that has none yet.
pub(super) fn in_class(builder: &mut Builder, _: &Op, values: &[Value]) -> Result<Value, Stop> {
    let [value, class] = arguments(values)?;
    let mut reg = builder.realize(value.reg()?);
    // A hint must have the class of its operand.
    let hints = [Opcode::G_ASSERT_SEXT, Opcode::G_ASSERT_ZEXT, Opcode::G_ASSERT_ALIGN];
    let is_hint = builder.definition(reg).is_some_and(|def| hints.contains(&builder.function.insts[def].opcode));
    let own_class = builder.function.vregs[reg].class;
    if is_hint || !own_class.is_empty() && builder.function.text(own_class) != class.text()? {
        reg = builder.copy_of(reg);
    }
    builder.function.vregs[reg].class = builder.function.add_text(class.text()?);
    Ok(reg.into())
}

impl Builder<'_> {
    fn copy_of(&mut self, reg: VReg) -> VReg {
        let copy = self.function.create_vreg(self.ty(reg));
        self.append(InstData::new(Opcode::COPY), &[copy.into()], &[reg.into()], &[]);
        copy
    }

    /// The virtual register that the header pairs with a physical one. Makes the pair if there is none.
    fn live_in_register(&mut self, name: &str) -> VReg {
        let function = &mut self.function;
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

    pub(super) fn copy_at_entry(&mut self, reg: VReg, name: &str) {
        if let Some(later) = self.function.def(reg) {
            self.state.insts[later].status = Status::Dropped;
        }
        let (entry, listed) = (self.function.layout[0], format!("${name}"));
        let source = Operand::Physical { name: self.function.add_text(name), marks: RegMarks::empty(), tied_def: None };
        let data = InstData::new(Opcode::COPY);
        let copy = self.in_block(entry, |builder| builder.create(data, &[reg.into()], &[source], &[]));
        self.function.insts[copy].trailer = Text::EMPTY;
        self.state.insts[copy].status = Status::Placed;
        self.function.blocks[entry].insts.insert(0, copy);
        if !self.function.blocks[entry].live_ins.iter().any(|&known| self.function.text(known) == listed) {
            let listed = self.function.add_text(&listed);
            self.function.blocks[entry].live_ins.push(listed);
        }
    }
}
