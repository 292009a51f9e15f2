//! Printing one instruction.

use std::fmt::Write;

use super::Printer;
use crate::mir::{
    Flags, Inst, MemFlags, MemOperand, Opcode, Operand, RegMarks, Slot, Spelling, Text, Traits, VReg, float,
    wrap_unsigned,
};

/// How much is said about a virtual register after its name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Detail {
    Nothing,
    Type,
    ClassAndType,
}

impl Printer<'_> {
    pub(super) fn instruction(&mut self, inst: Inst) {
        let function = self.function;
        let data = &function.insts[inst];
        let signature = data.opcode.signature();
        // As in `llc`, an operand does not repeat a type that the opcode ties to an earlier one.
        let is_variadic = data.opcode.is(Traits::MANY_DEFS | Traits::MANY_USES);
        let mut is_said = [false; Opcode::MAX_TYPES];
        let mut repeats =
            |slot| matches!(slot, Slot::Reg(index) if std::mem::replace(&mut is_said[index as usize], true));

        let defs = function.defs(inst);
        for (index, def) in defs.iter().enumerate() {
            repeats(signature.def(index));
            self.operand(inst, def, Detail::ClassAndType);
            if index + 1 == defs.len() { self.push(" = ") } else { self.push(", ") }
        }
        if !data.flags.is_empty() {
            for word in data.flags.words() {
                self.push(word);
                self.out.push(' ');
            }
        }
        self.push(function.opcode_name(inst));
        let uses = function.uses(inst);
        for (index, operand) in uses.iter().enumerate() {
            self.separator(index);
            let detail = if !is_variadic && repeats(signature.operand(index)) { Detail::Nothing } else { Detail::Type };
            self.operand(inst, operand, detail);
        }
        if !data.trailer.is_empty() {
            self.push(if uses.is_empty() { " " } else { ", " });
            self.text(data.trailer);
        }
        for (index, access) in function.memory(inst).iter().enumerate() {
            self.push(if index == 0 { " :: " } else { ", " });
            self.memory_operand(access);
        }
    }

    pub(super) fn operand(&mut self, inst: Inst, operand: &Operand, detail: Detail) {
        match *operand {
            Operand::Reg(reg) => {
                self.register(reg);
                self.register_detail(reg, detail);
            }
            Operand::MarkedReg { reg, marks, sub_register, tied_def } => {
                self.marks(marks);
                self.register(reg);
                if !sub_register.is_empty() {
                    self.out.push('.');
                    self.text(sub_register);
                }
                // `llc` reads only one parenthesis after a register.
                let detail = if marks.contains(RegMarks::DEF) { Detail::ClassAndType } else { detail };
                if tied_def.is_some() { self.tie(tied_def) } else { self.register_detail(reg, detail) }
            }
            Operand::Physical { name, marks, tied_def } => {
                self.marks(marks);
                self.out.push('$');
                self.text(name);
                self.tie(tied_def);
            }
            Operand::Imm(value) => self.number(value),
            Operand::Constant(_) | Operand::WideConstant(_) => self.constant(inst, *operand),
            Operand::Predicate(predicate) => self.push(predicate.name()),
            Operand::Block(block) => self.block_reference(block),
            Operand::Intrinsic(name) => {
                self.push("intrinsic(@");
                self.text(name);
                self.out.push(')');
            }
            Operand::Mask(mask) => {
                self.push("shufflemask(");
                for (index, lane) in self.function.mask(mask).iter().enumerate() {
                    self.push(if index == 0 { "" } else { ", " });
                    match *lane {
                        Some(lane) => self.number(lane),
                        None => self.push("undef"),
                    }
                }
                self.out.push(')');
            }
            Operand::Other(text) => self.text(text),
        }
    }

    fn register_detail(&mut self, reg: VReg, detail: Detail) {
        let data = &self.function.vregs[reg];
        if detail == Detail::ClassAndType || data.def.is_none() {
            self.out.push(':');
            self.class(reg);
        } else if detail == Detail::Nothing {
            return;
        }
        if data.ty.is_scalar() && data.spelling == Spelling::Scalar {
            self.push("(s");
            self.number(data.ty.bits());
            self.out.push(')');
        } else if !data.ty.is_none() {
            self.out.push('(');
            _ = data.ty.write(data.spelling, self.out);
            self.out.push(')');
        }
    }

    fn marks(&mut self, marks: RegMarks) {
        let mut rest = marks;
        for (word, mark) in RegMarks::WORDS {
            if rest.is_empty() {
                break;
            }
            if rest.contains(mark) {
                rest.remove(mark);
                self.push(word);
                self.out.push(' ');
            }
        }
    }

    fn tie(&mut self, tied_def: Option<u8>) {
        if let Some(index) = tied_def {
            _ = write!(self.out, "(tied-def {index})");
        }
    }

    fn constant(&mut self, inst: Inst, operand: Operand) {
        let (data, bits) = (&self.function.insts[inst], self.result_bits(inst));
        let value = || self.function.constant(operand).unwrap_or_default();
        if data.opcode == Opcode::G_FCONSTANT {
            let pattern = u128::try_from(wrap_unsigned(&value(), 128)).unwrap_or_default();
            _ = float::write(pattern, bits, data.flags.contains(Flags::BFLOAT), self.out);
            return;
        }
        match operand {
            Operand::Constant(value) if bits == 1 => self.push(if value == 0 { "i1 false" } else { "i1 true" }),
            Operand::Constant(value) => {
                self.out.push('i');
                self.number(bits);
                self.out.push(' ');
                self.number(value);
            }
            _ => {
                let value = value();
                _ = write!(self.out, "i{bits} {value}");
            }
        }
    }

    fn word(&mut self, text: Text) {
        if !text.is_empty() {
            self.text(text);
            self.out.push(' ');
        }
    }

    fn memory_operand(&mut self, access: &MemOperand) {
        self.out.push('(');
        for (word, flag) in MemFlags::WORDS {
            // The target's flags stand between the qualifiers and the kind of access.
            if flag == MemFlags::LOAD {
                self.word(access.target_flags);
            }
            if access.flags.contains(flag) {
                self.push(word);
                self.out.push(' ');
            }
        }
        self.word(access.scope);
        for ordering in [access.ordering, access.failure_ordering].into_iter().flatten() {
            self.push(ordering.into());
            self.out.push(' ');
        }
        if access.ty.is_none() {
            self.push("unknown-size");
        } else {
            self.out.push('(');
            _ = access.ty.write(access.spelling, self.out);
            self.out.push(')');
        }
        if !access.base.is_empty() || access.offset != 0 {
            self.push(match (access.flags.contains(MemFlags::LOAD), access.flags.contains(MemFlags::STORE)) {
                (true, true) => " on ",
                (true, false) => " from ",
                (false, _) => " into ",
            });
            if access.base.is_empty() { self.push("unknown-address") } else { self.text(access.base) }
        }
        if access.offset != 0 {
            self.push(if access.offset < 0 { " - " } else { " + " });
            self.number(access.offset.unsigned_abs());
        }
        let align = access.align_bytes();
        if align != u64::from(access.ty.bytes()) {
            self.push(", align ");
            self.number(align);
        }
        if align != access.base_align {
            self.push(", basealign ");
            self.number(access.base_align);
        }
        for metadata in [access.aliasing, access.range].into_iter().filter(|text| !text.is_empty()) {
            self.push(", ");
            self.text(metadata);
        }
        if access.address_space != 0 {
            self.push(", addrspace ");
            self.number(access.address_space);
        }
        self.out.push(')');
    }
}
