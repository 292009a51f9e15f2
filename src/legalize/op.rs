//! An instruction that is not part of the function yet, or no longer.

use smallvec::SmallVec;

use crate::mir::{
    Flags, Function, Inst, MemOperand, Opcode, Operand, Position, Predicate, Slot, Text, Traits, Type, VReg,
};
use crate::rules::{Action, Query, RuleSet, Stop, Table};

/// The registers that hold an instruction's results.
pub type Results = SmallVec<[VReg; 4]>;

/// What an action makes of an instruction.
pub(super) type Rewritten = Result<Results, Stop>;

/// What comes of an action that is not carried out.
pub(super) fn not_carried_out(action: &Action) -> Stop {
    match action {
        Action::Legal => Stop::Keep,
        Action::Mistake(error) => (&**error).into(),
        Action::Unsupported(Some(reason)) => Stop::refuse(&**reason),
        Action::Unsupported(None) => Stop::refuse("the table calls it unsupported"),
        Action::NoRule => Stop::refuse("no rule matches it"),
        _ => Stop::refuse(format!("`{action}` does not apply to it")),
    }
}

/// The offsets in bits and the types of the parts of `whole`: as many of `part` as fit, and then the rest.
pub(super) fn cut(whole: Type, part: Type) -> impl Iterator<Item = (u32, Type)> {
    let offsets = (0..whole.bits()).step_by(part.bits() as usize);
    offsets.map(move |offset| (offset, whole.part(offset, part.bits().min(whole.bits() - offset))))
}

/// The instruction that joins equal parts, if one can.
pub(super) fn merge_opcode(whole: Type, part: Type) -> Option<Opcode> {
    match (whole.is_vector(), part.is_vector()) {
        _ if whole.is_scalable() || whole.bits() <= part.bits() => None,
        (false, false) => part.is_scalar().then_some(Opcode::G_MERGE_VALUES),
        (true, _) if whole.element() != part.element() => None,
        (true, false) => Some(Opcode::G_BUILD_VECTOR),
        (true, true) => Some(Opcode::G_CONCAT_VECTORS),
        (false, true) => None,
    }
}

/// An operation: an instruction with types in the place of its result registers.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Op {
    /// The opcode.
    pub opcode: Opcode,
    /// The opcode's name if that is [`Opcode::TARGET`].
    pub name: Text,
    /// The flags.
    pub flags: Flags,
    /// The types of the results.
    pub results: SmallVec<[Type; 4]>,
    /// The operands after the opcode.
    pub operands: SmallVec<[Operand; 4]>,
    /// The memory operands.
    pub memory: Vec<MemOperand>,
}

impl Op {
    /// An operation with no flags and no memory operands.
    #[inline(always)]
    pub fn new<T: Into<Operand>>(opcode: Opcode, results: &[Type], operands: impl IntoIterator<Item = T>) -> Op {
        let (name, flags) = (Text::EMPTY, Flags::empty());
        let mut op =
            Op { opcode, name, flags, results: SmallVec::new(), operands: SmallVec::new(), memory: Vec::new() };
        // Pushing is much faster than `SmallVec`'s ways to take several at once.
        results.iter().for_each(|&ty| op.results.push(ty));
        operands.into_iter().for_each(|operand| op.operands.push(operand.into()));
        op
    }

    /// What an instruction does.
    #[inline(always)]
    pub fn of(function: &Function, inst: Inst) -> Op {
        let data = &function.insts[inst];
        let plain = |operand: &Operand| {
            if data.opcode == Opcode::TARGET { *operand } else { operand.reg().map_or(*operand, Operand::Reg) }
        };
        let (defs, uses) = function.defs_and_uses(inst);
        let mut op = Op::new(data.opcode, &[], uses.iter().map(plain));
        defs.iter().for_each(|def| op.results.push(def.reg().map_or(Type::NONE, |reg| function.ty(reg))));
        (op.name, op.flags) = (data.name, data.flags);
        function.memory(inst).iter().for_each(|&access| op.memory.push(access));
        op
    }

    /// The same with these flags added.
    pub fn with_flags(mut self, flags: Flags) -> Op {
        self.flags |= flags;
        self
    }

    /// The same with this memory operand alone.
    pub fn with_memory(mut self, memory: MemOperand) -> Op {
        self.memory = vec![memory];
        self
    }

    /// A copy to be given other types, at which the poison flags might not hold.
    pub fn without_promises(&self) -> Op {
        let mut op = Op::new(self.opcode, &self.results, self.operands.iter().copied());
        (op.name, op.flags, op.memory) = (self.name, self.flags - Flags::POISON, self.memory.clone());
        op
    }

    /// The register operand at `index`.
    ///
    /// # Panics
    /// If the operand is no virtual register. [`Opcode::signature`] says which are.
    pub fn reg(&self, index: usize) -> VReg {
        self.operands[index].reg().expect("the signature has a register here")
    }

    /// The virtual registers among the operands.
    pub fn regs(&self) -> impl Iterator<Item = VReg> + '_ {
        self.operands.iter().filter_map(Operand::reg)
    }

    /// The immediate operand at `index` as a count of bits or lanes, or 0 if it is none.
    pub fn count(&self, index: usize) -> u32 {
        self.operands[index].imm().and_then(|count| count.try_into().ok()).unwrap_or(0)
    }

    /// The predicate of a comparison.
    pub fn predicate(&self) -> Option<Predicate> {
        if let Some(&Operand::Predicate(predicate)) = self.operands.first() { Some(predicate) } else { None }
    }

    /// The name of the intrinsic that it calls.
    pub fn intrinsic(&self) -> Option<Text> {
        if let Some(&Operand::Intrinsic(name)) = self.operands.first() { Some(name) } else { None }
    }

    /// A query whose type indices count the first registers, results first, as for an intrinsic.
    pub(super) fn own_query(&self, function: &Function) -> Query {
        let types: Vec<Type> = self.results.iter().copied().chain(self.regs().map(|reg| function.ty(reg))).collect();
        let access = self.memory.first().map(Into::into).unwrap_or_default();
        Query { access, ..Query::new(self.opcode, &types) }
    }

    /// A query of only the opcode and its two types, as glue asks about artifacts.
    pub(super) fn artifact_query(&self, function: &Function) -> Query {
        let source = self.regs().next().map_or(Type::NONE, |reg| function.ty(reg));
        Query::new(self.opcode, &[self.results[0], source])
    }

    /// The positions of the results that have a type index.
    pub(super) fn results_at(&self, index: usize) -> impl Iterator<Item = usize> + use<> {
        let signature = self.opcode.signature();
        (0..self.results.len()).filter(move |&position| signature.def(position) == Slot::Reg(index as u8))
    }

    /// The positions of the operands that have a type index.
    pub(super) fn operands_at(&self, index: usize) -> impl Iterator<Item = usize> + use<> {
        let signature = self.opcode.signature();
        (0..self.operands.len()).filter(move |&position| signature.operand(position) == Slot::Reg(index as u8))
    }

    /// The type at a type index.
    pub(super) fn type_at(&self, function: &Function, index: usize) -> Type {
        let operand = || self.operands_at(index).next().map(|position| function.ty(self.reg(position)));
        self.results_at(index).next().map(|position| self.results[position]).or_else(operand).unwrap_or_default()
    }
}

/// What a table is asked about an instruction of a function; `None` if no rules apply to it.
pub fn query_of(function: &Function, table: &Table, inst: Inst) -> Option<Query> {
    query_with(function, inst, |name| table.intrinsic_rules(name))
}

/// The same, with the caller's way to find an intrinsic's rules.
#[inline(always)]
pub(super) fn query_with(
    function: &Function,
    inst: Inst,
    rules_of: impl FnOnce(&str) -> Option<RuleSet>,
) -> Option<Query> {
    let (data, (defs, uses)) = (&function.insts[inst], function.defs_and_uses(inst));
    let result = |position: usize| defs.get(position).map(|def| def.reg().map_or(Type::NONE, |reg| function.ty(reg)));
    query(function, (data.opcode, data.flags), result, uses, function.memory(inst), rules_of)
}

impl Op {
    /// What a table is asked about it; `None` if no rules apply.
    #[inline(always)]
    pub(super) fn query(&self, function: &Function, rules_of: impl FnOnce(&str) -> Option<RuleSet>) -> Option<Query> {
        let result = |position: usize| self.results.get(position).copied();
        query(function, (self.opcode, self.flags), result, &self.operands, &self.memory, rules_of)
    }
}

#[inline(always)]
fn query(
    function: &Function,
    (opcode, flags): (Opcode, Flags),
    result: impl Fn(usize) -> Option<Type>,
    operands: &[Operand],
    memory: &[MemOperand],
    rules_of: impl FnOnce(&str) -> Option<RuleSet>,
) -> Option<Query> {
    if opcode.is(Traits::EXEMPT) {
        return None;
    }
    let signature = opcode.signature();
    let type_at = |position: Position| match position {
        Position::None => Type::NONE,
        Position::Def(position) => result(position.into()).unwrap_or_default(),
        Position::Use(position) => {
            operands.get(usize::from(position)).and_then(Operand::reg).map_or(Type::NONE, |reg| function.ty(reg))
        }
    };
    let [first, second, third] = signature.types;
    let mut query = Query::new(opcode, &[type_at(first), type_at(second), type_at(third)]);
    if let Some(memory) = memory.first() {
        query.access = memory.into();
    }
    if flags.contains(Flags::BFLOAT) && opcode != Opcode::G_FCONSTANT {
        query.rules = RuleSet::BFLOAT;
    }
    match signature.first_literal.and_then(|position| operands.get(usize::from(position))) {
        Some(&Operand::Imm(value)) => query.immediate = value,
        // The value itself would make nearly every constant a query of its own.
        Some(constant @ (Operand::Constant(_) | Operand::WideConstant(_))) => {
            query.immediate = is_large_constant(constant).into()
        }
        Some(&Operand::Predicate(predicate)) => query.predicate = Some(predicate),
        Some(&Operand::Intrinsic(name)) => {
            query.rules = rules_of(function.text(name))?;
            let mut types =
                (0..).map_while(result).chain(operands.iter().filter_map(Operand::reg).map(|reg| function.ty(reg)));
            let mut next = || types.next().unwrap_or_default();
            query.types = [next(), next(), next()];
            query.immediate = operands.iter().find_map(Operand::imm).unwrap_or(0);
        }
        _ => {}
    }
    Some(query)
}

/// Whether it is a constant that does not fit in 32 bits.
#[inline(always)]
pub(super) fn is_large_constant(operand: &Operand) -> bool {
    match *operand {
        Operand::Constant(value) => value != i64::from(value as i32),
        other => matches!(other, Operand::WideConstant(_)),
    }
}
