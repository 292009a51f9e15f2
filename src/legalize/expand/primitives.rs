//! The functions that only expansions have: values, bits, facts, and the surroundings of the instruction.

use std::sync::Arc;

use super::instruction::float_bits;
use super::{Expander, value_of};
use crate::legalize::hooks;
use crate::mir::Opcode::*;
use crate::mir::{
    Flags, Inst, InstData, Int, MemFlags, MemOperand, Operand, Ordering, RegMarks, Type, VReg, wrap_unsigned,
};
use crate::rules::eval::Evaluated;
use crate::rules::{Primitive, Stop, Value};

impl Expander<'_, '_> {
    pub(super) fn call_primitive(&mut self, primitive: Primitive, arguments: &[Value]) -> Evaluated {
        use Primitive::*;
        match primitive {
            Const | Undef | Splat | Pack => {
                let ty = self.sized(&arguments[0])?;
                self.make_value(primitive, ty, &arguments[1..]).map(Value::Reg)
            }
            Zext | Sext | Anyext | Trunc | Cast | Slice | Split => {
                let ty = self.sized(&arguments[arguments.len() - 1])?;
                self.move_bits(primitive, arguments, ty)
            }
            Insert => {
                let (whole, part) = (self.with_layout(&arguments[0])?, self.with_layout(&arguments[1])?);
                Ok(self.emitter.insert(whole, part, arguments[2].count()?).into())
            }
            Mem | MemPart | AnyByteOf | AsExchange | Access => self.memory_operands(primitive, arguments),
            Intrinsic | HasFlag | IsUsed | HasAttribute | Attribute | ModuleFlag | CallingConvention => {
                self.surroundings(primitive, arguments)
            }
            CopyTo | ImplicitUse | ImplicitDef => self.physical_register(primitive, arguments),
            Header => Ok(hooks::header_value(self.emitter, arguments[0].text()?)),
            _ => self.fact(primitive, arguments[0].reg()?, arguments.get(1)),
        }
    }

    fn sized(&self, value: &Value) -> Result<Type, Stop> {
        let ty = self.query.type_in(value, |reg| self.emitter.ty(reg))?;
        Some(ty).filter(|ty| !ty.is_none()).ok_or_else(|| value.expected("a type with bits"))
    }

    fn make_value(&mut self, primitive: Primitive, ty: Type, arguments: &[Value]) -> Result<VReg, Stop> {
        Ok(match primitive {
            Primitive::Const => self.register(&arguments[0], ty)?,
            Primitive::Undef => self.emitter.undefined(ty),
            Primitive::Splat => {
                let lane = self.register(&arguments[0], ty.element())?;
                self.emitter.splat(ty, lane)
            }
            _ => {
                let parts: Vec<VReg> = arguments
                    .iter()
                    .flat_map(Value::entries)
                    .map(|part| self.with_layout(part))
                    .collect::<Result<_, _>>()?;
                if ty.is_scalable() { return Err(no_layout()) } else { self.emitter.pack(ty, &parts) }
            }
        })
    }

    /// A register whose bits can be counted.
    fn with_layout(&self, value: &Value) -> Result<VReg, Stop> {
        let ty = self.emitter.ty(value.reg()?);
        if ty.is_scalable() || ty.is_none() { Err(no_layout()) } else { value.reg() }
    }

    fn move_bits(&mut self, primitive: Primitive, arguments: &[Value], ty: Type) -> Evaluated {
        let extension = match primitive {
            Primitive::Zext => G_ZEXT,
            Primitive::Sext => G_SEXT,
            Primitive::Anyext | Primitive::Trunc => G_ANYEXT,
            _ if ty.is_scalable() => return Err(no_layout()),
            Primitive::Split => {
                let parts = self.emitter.split(self.with_layout(&arguments[0])?, ty);
                return Ok(Value::List(parts.into_iter().map(Value::Reg).collect()));
            }
            _ => {
                let offset = if primitive == Primitive::Slice { arguments[1].count()? } else { 0 };
                return Ok(self.emitter.slice(self.with_layout(&arguments[0])?, offset, ty).into());
            }
        };
        let (value, source) = (arguments[0].reg()?, self.emitter.ty(arguments[0].reg()?));
        if source.is_none() || source.with_element(ty) != ty {
            return Err(Stop::mistake(format!("{source} and {ty} differ in their lanes")));
        }
        Ok(self.emitter.resize(extension, value, ty).into())
    }

    fn physical_register(&mut self, primitive: Primitive, arguments: &[Value]) -> Evaluated {
        let Value::Physical(name, _) = &arguments[0] else { return Err(arguments[0].expected("a physical register")) };
        Ok(match primitive {
            Primitive::ImplicitUse => Value::Physical(name.clone(), RegMarks::IMPLICIT),
            Primitive::ImplicitDef => Value::Physical(name.clone(), RegMarks::IMPLICIT | RegMarks::DEF),
            _ => {
                let name = self.emitter.function_mut().add_text(name);
                let register = Operand::Physical { name, marks: RegMarks::empty(), tied_def: None };
                self.has_effect = true;
                self.emitter.append(InstData::new(COPY), &[register], &[arguments[1].reg()?.into()], &[]);
                Value::Nothing
            }
        })
    }

    fn memory_operands(&mut self, primitive: Primitive, arguments: &[Value]) -> Evaluated {
        let value = |memory: MemOperand| Value::Memory(Arc::new(memory));
        match primitive {
            Primitive::Mem => Ok(Value::List(self.op.memory.iter().copied().map(value).collect())),
            Primitive::AnyByteOf => {
                let whole = arguments[0].memory()?;
                Ok(value(MemOperand::new(whole.flags - MemFlags::DEREFERENCEABLE, Type::S8, 1, whole.address_space)))
            }
            Primitive::AsExchange => {
                let other = arguments[0].memory()?;
                // A failed round only reads the value for the next.
                let failure_ordering = Some(Ordering::Monotonic);
                Ok(value(MemOperand { failure_ordering, ..other.part(0, other.ty.to_scalar()) }))
            }
            Primitive::MemPart => {
                let whole = self.op.memory.get(arguments[2].count()? as usize);
                let whole = whole.ok_or_else(|| Stop::refuse("it lacks a memory operand"))?;
                Ok(value(whole.part(arguments[0].count()?, arguments[1].ty()?)))
            }
            _ => {
                let flag = |word: &str| MemFlags::from_name(&word.to_uppercase().replace('-', "_"));
                let words = arguments[0].text()?.split_whitespace();
                let order = |word: &str| word.parse::<Ordering>().ok();
                let flags: Option<MemFlags> = words.clone().filter(|word| order(word).is_none()).map(flag).collect();
                let flags = flags.ok_or_else(|| arguments[0].expected("words such as \"invariant load\""))?;
                let align = Some(arguments[2].count()?).filter(|align| align.is_power_of_two());
                let align = align.ok_or_else(|| arguments[2].expected("a power of two"))?;
                let base = self.emitter.function_mut().add_text(arguments[4].text()?);
                let memory = MemOperand::new(flags, arguments[1].ty()?, align.into(), arguments[3].count()?);
                Ok(value(MemOperand { base, ordering: words.clone().find_map(order), ..memory }))
            }
        }
    }

    fn surroundings(&self, primitive: Primitive, arguments: &[Value]) -> Evaluated {
        let emitter = &*self.emitter;
        let (function, module) = (emitter.function(), emitter.module());
        Ok(match primitive {
            Primitive::Intrinsic => {
                self.op.intrinsic().map_or(Value::Nothing, |name| Value::Intrinsic(function.text(name).into()))
            }
            Primitive::HasFlag => {
                let flag = Flags::from_word(arguments[0].text()?).ok_or_else(|| arguments[0].expected("a flag"))?;
                let flags = match &arguments[1] {
                    Value::Nothing => Some(self.op.flags),
                    operand => emitter.written_definition(operand.reg()?).map(|def| function.insts[def].flags),
                };
                flags.unwrap_or_default().contains(flag).into()
            }
            Primitive::IsUsed => self.input_result(&arguments[0])?.is_none_or(|reg| emitter.is_used(reg)).into(),
            Primitive::HasAttribute => module.attribute(&function.name, arguments[0].text()?).is_some().into(),
            Primitive::Attribute => module.attribute(&function.name, arguments[0].text()?).unwrap_or_default().into(),
            Primitive::ModuleFlag => module.module_flag(arguments[0].text()?).unwrap_or_default().into(),

            _ => module.calling_convention(&function.name).into(),
        })
    }

    /// A result register of the instruction being rewritten, if that is the input's own.
    fn input_result(&self, position: &Value) -> Result<Option<VReg>, Stop> {
        let (emitter, position) = (&*self.emitter, position.count()? as usize);
        Ok(emitter.source_if_same(self.op).and_then(|source| emitter.function().defs(source).get(position)?.reg()))
    }

    fn fact(&mut self, primitive: Primitive, value: VReg, argument: Option<&Value>) -> Evaluated {
        let emitter = &*self.emitter;
        let (function, bits) = (emitter.function(), emitter.ty(value).element_bits());
        let constant = || emitter.constant_of(value).ok_or_else(|| Stop::mistake("this register is not a constant"));
        let sum =
            || emitter.facts().with_constant(value, G_ADD).or_else(|| emitter.facts().with_constant(value, G_PTR_ADD));
        Ok(match (primitive, argument) {
            (Primitive::IsConstant, _) => emitter.constant_of(value).is_some().into(),
            (Primitive::Constant, _) => constant()?.into(),
            (Primitive::UnsignedConstant, _) => wrap_unsigned(&constant()?, bits).into(),
            (Primitive::IsUndef, _) => emitter.is_undefined(value).into(),
            (Primitive::HasSeparateLanes, _) => emitter.has_separate_lanes(value).into(),
            (Primitive::LeadingZeros, _) => emitter.facts().leading_zeros(value).into(),
            (Primitive::TrailingZeros, _) => emitter.facts().trailing_zeros(value).into(),
            (Primitive::SignBits, _) => emitter.facts().sign_bits(value).into(),
            (Primitive::NeverSignalling, _) => emitter.facts().is_never_signalling(value).into(),
            (Primitive::BaseOf, _) => sum().map_or(value, |(base, _)| base).into(),
            (Primitive::OffsetOf, _) => sum().map_or(Int::ZERO, |(_, offset)| offset).into(),
            (Primitive::IsFloat, Some(&Value::Float(wanted))) => {
                let pattern = emitter.constant_of(value).map(|pattern| wrap_unsigned(&pattern, bits));
                (pattern == Some(float_bits(wanted, bits)?)).into()
            }
            (Primitive::IsFloat, Some(other)) => return Err(other.expected("a float")),
            (Primitive::OperandOf, Some(position)) => {
                let operands = emitter.definition(value).map_or(&[][..], |def| function.uses(def));
                let skipped = usize::from(matches!(operands.first(), Some(Operand::Intrinsic(_))));
                let operand = operands.get(skipped + position.count()? as usize);
                value_of(function, *operand.ok_or_else(|| position.expected("the position of an operand"))?)
            }
            (Primitive::WrittenAs, _) => self.operation_name(emitter.written_definition(value)),
            _ => self.operation_name(emitter.definition(value)),
        })
    }

    fn operation_name(&self, inst: Option<Inst>) -> Value {
        let function = self.emitter.function();
        inst.map_or(Value::Nothing, |inst| match (function.insts[inst].opcode, function.uses(inst)) {
            (_, &[Operand::Intrinsic(name), ..]) => Value::Intrinsic(function.text(name).into()),
            (TARGET, _) => Value::TargetOpcode(function.opcode_name(inst).into()),
            (opcode, _) => Value::Opcode(opcode),
        })
    }
}

fn no_layout() -> Stop {
    Stop::refuse("the bits of a scalable vector, or of a register without a type, cannot be counted")
}
