//! Infers the types of an instruction that an expansion makes.

use smallvec::SmallVec;

use super::super::machine::Machine;
use super::super::program::{Destination, Instruction, Run};
use super::super::query::Query;
use super::super::stop::Stop;
use super::super::value::Value;
use super::host::{Constraint, Template};
use crate::mir::Opcode::{self, *};
use crate::mir::{Flags, Slot, Traits, Type, VReg};

/// What is known of a result's type before the operands are seen.
#[derive(Clone, Default)]
pub struct Hint {
    /// What stands for the stated type, or nothing.
    pub stated: Value,
    /// The type of the pattern's result of that name.
    pub of_result: Option<Type>,
}

/// An instruction whose parts have been evaluated.
#[derive(Clone)]
pub struct Request {
    pub written: Instruction,
    /// The targets of a statement, which count the results where the opcode leaves their number open.
    pub targets: Option<Run>,
    pub opcode: Value,
    pub hints: SmallVec<[Hint; 2]>,
    /// It holds no list.
    pub operands: SmallVec<[Value; 4]>,
    pub memory: SmallVec<[Value; 1]>,
}

impl Request {
    /// A list stands for its entries.
    pub fn add_operand(&mut self, value: Value) {
        match value {
            Value::List(entries) => entries.iter().cloned().for_each(|entry| self.add_operand(entry)),
            other => self.operands.push(other),
        }
    }

    pub fn template(&self, machine: &Machine, query: &Query, type_of: impl Fn(VReg) -> Type) -> Result<Template, Stop> {
        let (opcode, name) = match &self.opcode {
            Value::Opcode(opcode) => (*opcode, None),
            Value::Text(name) | Value::TargetOpcode(name) => {
                Opcode::from_name(name).map_or((TARGET, Some(name.clone())), |opcode| (opcode, None))
            }
            other => return Err(other.expected("an opcode")),
        };
        let signature = opcode.signature();
        let has_open_results = opcode.is(Traits::MANY_DEFS | Traits::EXEMPT) && signature.defs.len() == 1;
        let result_count = if has_open_results { self.hints.len() } else { signature.defs.len() };
        if self.targets.is_some() && self.hints.len() > result_count {
            return Err(Stop::mistake(format!("{opcode} has {result_count} results, not {}", self.hints.len())));
        }

        let (mut types, mut first) = ([None; Opcode::MAX_TYPES], None);
        for (position, value) in self.operands.iter().enumerate() {
            let ty = if let Value::Reg(reg) = value { Some(type_of(*reg)) } else { value.planned_type() };
            first = first.or(ty);
            if let Slot::Reg(index) = signature.operand(position) {
                types[index as usize] = types[index as usize].or(ty);
            }
        }
        let mut results = SmallVec::new();
        for position in 0..result_count {
            let hint = self.hints.get(position);
            let stated = hint.map(|hint| &hint.stated).filter(|stated| !matches!(stated, Value::Nothing));
            let stated = stated.map(|stated| query.type_in(stated, &type_of)).transpose()?;
            let index = if let Slot::Reg(index) = signature.def(position) { Some(index as usize) } else { None };
            let of_result = hint.and_then(|hint| hint.of_result);
            let usual = || first.map(|first| usual_result(opcode, index, first));
            let ty = stated.or(index.and_then(|index| types[index])).or(of_result).or_else(usual);
            results.push(ty.unwrap_or_default());
            index.into_iter().for_each(|index| types[index] = types[index].or(ty));
        }
        let usual = usual_types(opcode, types[0].or(first).unwrap_or_default(), machine.index_type);

        let own_flags = name.as_deref().map_or(Flags::empty(), |name| machine.table.instruction_flags(name));
        let takes_flags = opcode.is(Traits::FLOAT) || opcode.is_intrinsic() || matches!(opcode, G_SELECT | TARGET);
        Ok(Template {
            opcode,
            name,
            flags: own_flags | Flags::from_bits_retain(self.written.flags.into()),
            inherits_flags: takes_flags && !self.written.is_strict,
            results,
            types: std::array::from_fn(|index| types[index].unwrap_or(usual[index])),
            constraints: self.constraints(machine),
            is_checked: false,
        })
    }

    fn constraints(&self, machine: &Machine) -> Vec<Constraint> {
        let code = &machine.table.program().code;
        let targets = &code.targets[self.targets.unwrap_or_default().range()];
        if targets.iter().all(|it| it.class.is_empty() && matches!(it.destination, Destination::Local(_))) {
            return Vec::new();
        }
        let constraints = targets.iter().map(|target| match target.destination {
            Destination::Physical(name) => Constraint::Physical(name.within(&code.text).into()),
            Destination::Local(_) => Constraint::Virtual {
                class: target.class.within(&code.text).into(),
                is_early_clobber: target.is_early_clobber,
            },
        });
        constraints.collect()
    }
}

/// The type of a result that nothing ties, where the first register operand is a `first`.
fn usual_result(opcode: Opcode, index: Option<usize>, first: Type) -> Type {
    match opcode {
        G_ICMP | G_FCMP | G_IS_FPCLASS => first.with_element(Type::S1),
        G_EXTRACT_VECTOR_ELT => first.element(),
        _ if index == Some(1) && opcode != G_FFREXP => first.with_element(Type::S1),
        _ => first,
    }
}

/// The type of a number at an index that no register settles, such as a shift amount.
fn usual_types(opcode: Opcode, main: Type, index_type: Type) -> [Type; Opcode::MAX_TYPES] {
    match opcode {
        G_EXTRACT_VECTOR_ELT | G_INSERT_VECTOR_ELT => [main, main.element(), index_type],
        G_SELECT | G_BRCOND => [main, Type::S1, main],
        G_FLDEXP | G_STRICT_FLDEXP | G_FPOWI => [main, main.with_element(Type::S32), main],
        _ => [main, main.to_integer(), main.to_integer()],
    }
}
