//! Printing one instruction.

use std::fmt::Write;

use super::Printer;
use crate::mir::{
    Inst, MemFlags, MemOperand, Opcode, Operand, RegMarks, Slot, Spelling, Text, Traits, Type, VReg, float,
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
                self.push(" ");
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

    #[inline(always)]
    pub(super) fn operand(&mut self, inst: Inst, operand: &Operand, detail: Detail) {
        if let Operand::Reg(reg) = *operand {
            self.register(reg);
            self.register_detail(reg, detail);
        } else {
            self.other_operand(inst, operand, detail);
        }
    }

    fn other_operand(&mut self, inst: Inst, operand: &Operand, detail: Detail) {
        match *operand {
            Operand::Reg(_) => self.operand(inst, operand, detail),
            Operand::MarkedReg { reg, marks, sub_register, tied_def } => {
                self.marks(marks);
                self.register(reg);
                if !sub_register.is_empty() {
                    self.push(".");
                    self.text(sub_register);
                }
                // `llc` reads only one parenthesis after a register.
                let data = &self.function.vregs[reg];
                let is_listed = self.is_like_llc && data.pinned && data.name.is_empty();
                let detail = if marks.contains(RegMarks::DEF) && !is_listed { Detail::ClassAndType } else { detail };
                if tied_def.is_some() { self.tie(tied_def) } else { self.register_detail(reg, detail) }
            }
            Operand::Physical { name, marks, tied_def } => {
                self.marks(marks);
                self.push("$");
                self.text(name);
                self.tie(tied_def);
            }
            Operand::Imm(value) => self.wide_number(value),
            Operand::Constant(_) | Operand::WideConstant(_) => self.constant(inst, *operand),
            Operand::Predicate(predicate) => self.push(predicate.name()),
            Operand::Block(block) => self.block_reference(block),
            Operand::Intrinsic(name) => {
                self.push("intrinsic(@");
                self.text(name);
                self.push(")");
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
                self.push(")");
            }
            Operand::Other(text) => self.symbol(text),
        }
    }

    #[inline(always)]
    fn register_detail(&mut self, reg: VReg, detail: Detail) {
        let data = &self.function.vregs[reg];
        if detail == Detail::ClassAndType || data.def.is_none() || self.always_says_class {
            self.push(":");
            self.class(reg);
        }
        if detail == Detail::Nothing && data.def.is_some() {
            return;
        }
        if !data.ty.is_none() {
            self.closed_type(data.ty, data.spelling);
        }
    }

    #[inline(always)]
    fn closed_type(&mut self, ty: Type, spelling: Spelling) {
        let (start, number) = match spelling {
            Spelling::Scalar if ty.is_scalar() => (b"(s", ty.bits()),
            Spelling::Integer if ty.is_scalar() => (b"(i", ty.bits()),
            Spelling::Float if ty.is_scalar() => (b"(f", ty.bits()),
            _ if let (true, Some(space)) = (ty.is_pointer(), ty.address_space()) => (b"(p", space),
            _ => return self.any_closed_type(ty, spelling),
        };
        self.out.push_ascii(start);
        self.number(number);
        self.push(")");
    }

    #[inline(never)]
    fn any_closed_type(&mut self, ty: Type, spelling: Spelling) {
        self.push("(");
        _ = ty.write(spelling, &mut self.out);
        self.push(")");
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
                self.push(" ");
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
            let text = self.floats.entry((operand, bits, data.flags)).or_insert_with(|| {
                let (pattern, mut text) =
                    (u128::try_from(wrap_unsigned(&value(), 128)).unwrap_or_default(), String::new());
                _ = float::write(pattern, bits, data.flags, self.function.release, &mut text);
                text
            });
            return self.out.push_str(text);
        }
        match operand {
            Operand::Constant(value) if bits == 1 => self.push(if value == 0 { "i1 false" } else { "i1 true" }),
            Operand::Constant(value) => {
                self.push("i");
                self.number(bits);
                self.push(" ");
                self.wide_number(value);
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
            self.push(" ");
        }
    }

    fn memory_operand(&mut self, access: &MemOperand) {
        self.push("(");
        for (word, flag) in MemFlags::WORDS {
            // The target's flags stand between the qualifiers and the kind of access.
            if flag == MemFlags::LOAD {
                self.word(access.target_flags);
            }
            if access.flags.contains(flag) {
                self.push(word);
                self.push(" ");
            }
        }
        self.word(access.scope);
        for ordering in [access.ordering, access.failure_ordering].into_iter().flatten() {
            self.push(ordering.into());
            self.push(" ");
        }
        if access.ty.is_none() {
            self.push("unknown-size");
        } else {
            self.closed_type(access.ty, access.spelling);
        }
        if !access.base.is_empty() || access.offset != 0 {
            self.push(match (access.flags.contains(MemFlags::LOAD), access.flags.contains(MemFlags::STORE)) {
                (true, true) => " on ",
                (true, false) => " from ",
                (false, _) => " into ",
            });
            if access.base.is_empty() { self.push("unknown-address") } else { self.symbol(access.base) }
        }
        if access.offset != 0 {
            self.push(if access.offset < 0 { " - " } else { " + " });
            self.wide_number(access.offset.unsigned_abs());
        }
        let align = access.align_bytes();
        if align != u64::from(access.ty.bytes()) {
            self.push(", align ");
            self.wide_number(align);
        }
        if align != access.base_align {
            self.push(", basealign ");
            self.wide_number(access.base_align);
        }
        for metadata in [access.aliasing, access.range].into_iter().filter(|text| !text.is_empty()) {
            self.push(", ");
            self.text(metadata);
        }
        if access.address_space != 0 {
            self.push(", addrspace ");
            self.number(access.address_space);
        }
        self.push(")");
    }
}
