//! Makes an instruction of an expansion, with constants for its numbers.

use rustc_apfloat::ieee::{Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Float, FloatConvert};

use super::Expander;
use crate::legalize::op::Rewritten;
use crate::legalize::{Op, Results};
use crate::mir::Opcode::*;
use crate::mir::{Flags, InstData, Int, Operand, RegMarks, Slot, Text, Traits, Type, VReg, check_operation};
use crate::rules::eval::{Constraint, Operands, Template};
use crate::rules::{Stop, Value};

/// The bits of the float of this width that is nearest to `value`.
pub(super) fn float_bits(value: f64, bits: u32) -> Result<Int, Stop> {
    fn convert<T: Float>(value: f64) -> Int
    where
        Double: FloatConvert<T>,
    {
        FloatConvert::<T>::convert(Double::from_bits(value.to_bits().into()), &mut false).value.to_bits().into()
    }
    Ok(match bits {
        16 => convert::<Half>(value),
        32 => convert::<Single>(value),
        64 => value.to_bits().into(),
        80 => convert::<X87DoubleExtended>(value),
        128 => convert::<Quad>(value),
        _ => return Err(Stop::refuse(format!("there is no float of {bits} bits"))),
    })
}

impl Expander<'_, '_> {
    /// A register of type `ty`: the value itself, or a constant for a number.
    pub(super) fn register(&mut self, value: &Value, ty: Type) -> Result<VReg, Stop> {
        match value {
            Value::Reg(reg) if self.emitter.ty(*reg) == ty => Ok(*reg),
            Value::Reg(reg) => {
                Err(Stop::mistake(format!("expected a register of type {ty}, found {}", self.emitter.ty(*reg))))
            }
            _ if ty.is_none() => {
                Err(Stop::mistake(format!("cannot tell the type of {value}; write `const(type, {value})`")))
            }
            Value::Int(number) => Ok(self.emitter.constant(ty, number.clone())),
            Value::Float(number) => {
                let bits = self
                    .emitter
                    .function_mut()
                    .add_constant(&float_bits(*number, ty.element_bits())?, ty.element_bits());
                let lane = self.emitter.emit_one(Op::new(G_FCONSTANT, &[ty.element()], [bits]));
                Ok(self.emitter.splat(ty, lane))
            }
            _ => Err(value.expected("a register or a number")),
        }
    }

    /// Makes an instruction, and gives its virtual results.
    pub(super) fn make(&mut self, template: &Template, operands: Operands) -> Rewritten {
        let mut op = Op::new::<VReg>(template.opcode, &template.results, []).with_flags(template.flags);
        if let Some(name) = &template.name {
            op.name = self.emitter.function_mut().add_text(name);
        }
        if template.inherits_flags {
            // A value on the way may be infinite where neither the operands nor the result are.
            op.flags |= self.op.flags & (Flags::FAST_MATH - Flags::NINF);
        }
        for (position, value) in operands.plain().enumerate() {
            op.operands.push(match *value {
                Value::Reg(reg) if template.is_checked => Operand::Reg(reg),
                _ => self.operand(value, op.opcode.signature().operand(position), &template.types)?,
            });
        }
        if self.op.flags.contains(Flags::BFLOAT) && self.stays_bfloat(&op) {
            op.flags |= Flags::BFLOAT;
        }
        for value in operands.memory() {
            op.memory.push(*value.memory()?);
        }
        if !template.is_checked {
            check_operation(self.emitter.function(), op.opcode, &op.results, &op.operands, &op.memory)
                .map_err(Stop::mistake)?;
        }
        self.has_effect |= op.opcode.is(Traits::EFFECT) && !op.flags.contains(Flags::PURE);
        Ok(match &template.constraints[..] {
            [] => self.emitter.emit_like(&op),
            constraints => self.append_with_constraints(&op, constraints),
        })
    }

    /// Whether the floats of 16 bits in an operation that is made for one on `bf16` are `bf16` too.
    fn stays_bfloat(&self, op: &Op) -> bool {
        let mut types = op.results.iter().copied().chain(op.regs().map(|reg| self.emitter.ty(reg)));
        let may_compute = op.opcode.is(Traits::FLOAT) || op.opcode.is_intrinsic() || op.opcode == TARGET;
        may_compute && types.any(|ty| ty.element_bits() == 16) && !self.converts_short_integer(op)
    }

    /// Whether the only 16 bits of a conversion are those of its integer.
    fn converts_short_integer(&self, op: &Op) -> bool {
        match op.opcode {
            G_SITOFP | G_UITOFP | G_FLDEXP | G_FPOWI | G_FFREXP => op.results[0].element_bits() != 16,
            G_FPTOSI | G_FPTOUI | G_FPTOSI_SAT | G_FPTOUI_SAT | G_FCMP | G_IS_FPCLASS | G_LROUND | G_LLROUND
            | G_INTRINSIC_LRINT | G_INTRINSIC_LLRINT => op.regs().all(|reg| self.emitter.ty(reg).element_bits() != 16),
            _ => false,
        }
    }

    /// Appends an instruction that writes physical registers, or registers of a class. Gives its virtual results.
    fn append_with_constraints(&mut self, op: &Op, constraints: &[Constraint]) -> Results {
        let function = self.emitter.function_mut();
        let mut def = |(constraint, &ty): (&Constraint, &Type)| match constraint {
            Constraint::Physical(name) => {
                self.has_effect = true;
                Operand::Physical { name: function.add_text(name), marks: RegMarks::empty(), tied_def: None }
            }
            Constraint::Virtual { class, is_early_clobber } => {
                let (reg, marks) = (function.create_vreg(ty), RegMarks::EARLY_CLOBBER);
                function.vregs[reg].class = function.add_text(class);
                let marked = Operand::MarkedReg { reg, marks, sub_register: Text::EMPTY, tied_def: None };
                if *is_early_clobber { marked } else { reg.into() }
            }
        };
        let defs: Vec<Operand> = constraints.iter().zip(&op.results).map(&mut def).collect();
        if !self.emitter.accepts(op) {
            for (&def, value) in defs.iter().zip(self.emitter.emit_like(op)) {
                self.emitter.append(InstData::new(COPY), &[def], &[value.into()], &[]);
            }
        } else {
            let mut data = InstData::new(op.opcode);
            (data.name, data.flags) = (op.name, op.flags);
            self.emitter.append(data, &defs, &op.operands, &op.memory);
        }
        defs.iter().filter_map(Operand::reg).collect()
    }

    fn operand(&mut self, value: &Value, slot: Slot, types: &[Type]) -> Result<Operand, Stop> {
        if let Slot::Reg(index) = slot {
            return self.register(value, types[index as usize]).map(Operand::Reg);
        }
        let function = self.emitter.function_mut();
        Ok(match value {
            Value::Int(number) if slot == Slot::Constant => function.add_constant(number, types[0].element_bits()),
            Value::Float(number) if slot == Slot::Constant => {
                function.add_constant(&float_bits(*number, types[0].element_bits())?, types[0].element_bits())
            }
            Value::Reg(reg) => Operand::Reg(*reg),
            Value::Int(_) => Operand::Imm(value.i64()?),
            Value::Bool(truth) => Operand::Imm(i64::from(*truth)),
            Value::Predicate(predicate) => Operand::Predicate(*predicate),
            Value::Intrinsic(name) => Operand::Intrinsic(function.add_text(name)),
            Value::Text(name) if slot == Slot::Intrinsic => Operand::Intrinsic(function.add_text(name)),
            Value::Text(text) => Operand::Other(function.add_text(text)),
            Value::Physical(name, marks) => {
                Operand::Physical { name: function.add_text(name), marks: *marks, tied_def: None }
            }
            Value::Operand(operand) => *operand,
            _ => return Err(value.expected("an operand")),
        })
    }
}
