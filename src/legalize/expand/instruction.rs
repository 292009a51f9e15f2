//! Turns an instruction of an expansion into an operation: infers its types, and makes constants of its numbers.

use rustc_apfloat::ieee::{Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Float, FloatConvert};
use smallvec::SmallVec;

use super::Expander;
use super::script::Next;
use super::statement::{ResultTypes, result_type};
use crate::legalize::{Op, Results};
use crate::mir::Opcode::{self, *};
use crate::mir::{Flags, InstData, Int, Operand, RegMarks, Slot, Text, Traits, Type, VReg, check_operation};
use crate::rules::syntax::{Destination, Instruction, Place, Target};
use crate::rules::{Context, Stop, Value};

/// What is known of a result's type before the operands are seen.
#[derive(Clone, Copy, Default)]
pub(super) struct Hint {
    stated: Option<Type>,
    /// The type of the pattern's result of that name.
    of_result: Option<Type>,
}

impl From<Option<Type>> for Hint {
    fn from(stated: Option<Type>) -> Hint {
        Hint { stated, of_result: None }
    }
}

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

    /// The same, for the interpreter.
    pub(super) fn request_register(&mut self, value: &Value, ty: Type) -> Result<VReg, Stop> {
        if !matches!(value, Value::Int(_) | Value::Float(_)) {
            return self.register(value, ty);
        }
        let make = |expander: &mut Self| expander.register(value, ty).map(Value::Reg);
        self.request(|_, _| Next::Constant(value.clone(), ty), make)?.reg()
    }

    /// `destinations` is empty unless a result has a constraint.
    pub(super) fn request_instruction(&mut self, op: &Op, destinations: &[Destination]) -> Result<Value, Stop> {
        self.request(
            |met, function| Next::Instruction(Box::new(met.template(function, op, destinations))),
            |expander| Ok(Value::of_results(expander.make(op, destinations))),
        )
    }

    /// Makes an operation, and gives its virtual results.
    #[inline]
    pub(super) fn make(&mut self, op: &Op, destinations: &[Destination]) -> Results {
        if destinations.is_empty() {
            self.emitter.emit_like(op)
        } else {
            self.append_with_constraints(op, destinations)
        }
    }

    pub(super) fn run_instruction(
        &mut self,
        context: Context,
        targets: &[Target],
        instruction: &Instruction,
        results: &ResultTypes,
        locals: &mut [Value],
    ) -> Result<(), Stop> {
        let mut hints = SmallVec::<[Hint; 2]>::new();
        for target in targets {
            hints.push(Hint {
                stated: self.stated_type(context, target, locals)?,
                of_result: result_type(target, results),
            });
        }
        let op = self.operation(context, instruction, &hints, true, locals)?;
        let destinations = targets.iter().map(|target| &target.destination);
        let is_plain = |it: &Destination| it.class.is_none() && matches!(it.place, Place::Local(_));
        let constrained: Vec<_> =
            if destinations.clone().all(is_plain) { Vec::new() } else { destinations.clone().cloned().collect() };
        let values = self.request_instruction(&op, &constrained)?;
        let named = destinations.filter_map(|it| if let Place::Local(local) = it.place { Some(local) } else { None });
        named.zip(values.entries()).for_each(|(local, value)| locals[local] = value.clone());
        Ok(())
    }

    /// Appends an instruction that writes physical registers, or registers of a class. Gives its virtual results.
    fn append_with_constraints(&mut self, op: &Op, targets: &[Destination]) -> Results {
        let function = self.emitter.function_mut();
        let mut def = |(target, &ty): (&Destination, &Type)| match &target.place {
            Place::Physical(name) => {
                Operand::Physical { name: function.add_text(name), marks: RegMarks::empty(), tied_def: None }
            }
            Place::Local(_) => {
                let reg = function.create_vreg(ty);
                function.vregs[reg].class = function.add_text(target.class.as_deref().unwrap_or_default());
                let marked = Operand::MarkedReg {
                    reg,
                    marks: RegMarks::EARLY_CLOBBER,
                    sub_register: Text::EMPTY,
                    tied_def: None,
                };
                if target.is_early_clobber { marked } else { reg.into() }
            }
        };
        let defs: Vec<Operand> = targets.iter().zip(&op.results).map(&mut def).collect();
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

    /// `is_statement` says that the hints count the results, where the opcode leaves their number open.
    pub(super) fn operation(
        &mut self,
        context: Context,
        instruction: &Instruction,
        hints: &[Hint],
        is_statement: bool,
        locals: &mut [Value],
    ) -> Result<Op, Stop> {
        let opcode = context.evaluate(self, &instruction.opcode, locals)?;
        let mut op = self.bare_operation(&opcode)?;
        let mut values = SmallVec::<[Value; 4]>::new();
        for operand in &instruction.operands {
            match context.evaluate(self, operand, locals)? {
                list @ Value::List(_) => flatten(list, &mut values),
                value => values.push(value),
            }
        }
        for memory in &instruction.memory {
            for entry in context.evaluate(self, memory, locals)?.entries() {
                let Value::Memory(memory) = entry else { return Err(entry.expected("a memory operand")) };
                op.memory.push(**memory);
            }
        }

        let signature = op.opcode.signature();
        let has_open_results = op.opcode.is(Traits::MANY_DEFS | Traits::EXEMPT) && signature.defs.len() == 1;
        let result_count = if has_open_results { hints.len() } else { signature.defs.len() };
        if is_statement && hints.len() > result_count {
            return Err(Stop::mistake(format!("{} has {result_count} results, not {}", op.opcode, hints.len())));
        }
        let types = self.infer_types(&mut op, &values, hints, result_count);
        for (position, value) in values.iter().enumerate() {
            let operand = self.operand(value, signature.operand(position), &types)?;
            op.operands.push(operand);
        }

        op.flags |= instruction.flags;
        let takes_fast_math =
            op.opcode.is(Traits::FLOAT) || op.opcode.is_intrinsic() || matches!(op.opcode, G_SELECT | TARGET);
        if takes_fast_math && !instruction.strict {
            // A value on the way may be infinite where neither the operands nor the result are.
            op.flags |= self.op.flags & (Flags::FAST_MATH - Flags::NINF);
        }
        self.check(&op)?;
        Ok(op)
    }

    pub(super) fn check(&self, op: &Op) -> Result<(), Stop> {
        check_operation(self.emitter.function(), op.opcode, &op.results, &op.operands, &op.memory)
            .map_err(Stop::mistake)
    }

    fn bare_operation(&mut self, opcode: &Value) -> Result<Op, Stop> {
        let generic = match opcode {
            Value::Opcode(opcode) => Some(*opcode),
            other => Opcode::from_name(other.text().map_err(|_| other.expected("an opcode"))?),
        };
        let mut op = Op::new::<VReg>(generic.unwrap_or(TARGET), &[], []);
        if generic.is_none() {
            op.flags = self.emitter.subtarget().table().instruction_flags(opcode.text()?);
            op.name = self.emitter.function_mut().add_text(opcode.text()?);
        }
        Ok(op)
    }

    /// Sets the types of the results, and gives the type at each type index.
    fn infer_types(
        &self,
        op: &mut Op,
        operands: &[Value],
        hints: &[Hint],
        result_count: usize,
    ) -> [Type; Opcode::MAX_TYPES] {
        let signature = op.opcode.signature();
        let register_type = |value: &Value| value.reg().ok().map(|reg| self.emitter.ty(reg));
        let registers = || operands.iter().enumerate().filter(|(_, value)| matches!(value, Value::Reg(_)));
        let mut types = [None; Opcode::MAX_TYPES];
        for (position, value) in registers() {
            if let Slot::Reg(index) = signature.operand(position) {
                types[index as usize] = types[index as usize].or(register_type(value));
            }
        }
        let first = registers().next().and_then(|(_, value)| register_type(value));
        for position in 0..result_count {
            let hint = hints.get(position).copied().unwrap_or_default();
            let index = if let Slot::Reg(index) = signature.def(position) { Some(index as usize) } else { None };
            let is_condition =
                matches!(op.opcode, G_ICMP | G_FCMP | G_IS_FPCLASS) || index == Some(1) && op.opcode != G_FFREXP;
            let usual = match first {
                Some(first) if is_condition => Some(first.with_element(Type::S1)),
                Some(first) if op.opcode == G_EXTRACT_VECTOR_ELT => Some(first.element()),
                _ => first,
            };
            let ty = hint.stated.or(index.and_then(|index| types[index])).or(hint.of_result).or(usual);
            op.results.push(ty.unwrap_or_default());
            index.into_iter().for_each(|index| types[index] = types[index].or(ty));
        }
        // A number at an index that no register settles, such as a shift amount, takes the usual type.
        let main = types[0].or(first).unwrap_or_default();
        let usual = match op.opcode {
            G_EXTRACT_VECTOR_ELT | G_INSERT_VECTOR_ELT => {
                [main, main.element(), self.emitter.subtarget().settings().index_type]
            }
            G_SELECT | G_BRCOND => [main, Type::S1, main],
            G_FLDEXP | G_STRICT_FLDEXP | G_FPOWI => [main, main.with_element(Type::S32), main],
            _ => [main, main.to_integer(), main.to_integer()],
        };
        std::array::from_fn(|index| types[index].unwrap_or(usual[index]))
    }

    fn operand(&mut self, value: &Value, slot: Slot, types: &[Type]) -> Result<Operand, Stop> {
        if let Slot::Reg(index) = slot {
            return self.request_register(value, types[index as usize]).map(Operand::Reg);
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

fn flatten(value: Value, operands: &mut SmallVec<[Value; 4]>) {
    match value {
        Value::List(entries) => entries.iter().cloned().for_each(|entry| flatten(entry, operands)),
        other => operands.push(other),
    }
}
