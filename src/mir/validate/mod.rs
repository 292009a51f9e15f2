//! Checking that a function is well formed.
//!
//! What passes may be indexed by [`Opcode::signature`]: every operand is there and of its kind, and every register in
//! a [`Slot::Reg`] has a type and one definition, which dominates its uses.

mod operation;
mod ssa;
mod types;

use hashbrown::HashSet;

pub(crate) use operation::check_operation;
use operation::{Operation, count_error, misfit};

use super::{Errors, Function, Inst, Opcode, Operand, RegMarks, Slot, Traits, Type, VReg};

/// An instruction that breaks a rule of MIR.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct Invalid {
    /// The instruction.
    pub inst: Inst,
    /// The register that is to blame, if one is.
    pub culprit: Option<VReg>,
    /// The cause.
    pub message: String,
}

impl Function {
    /// Checks operands, types, the order of instructions and SSA form.
    pub fn validate(&self) -> Result<(), Errors<Invalid>> {
        let mut objects = None;
        let check = |inst| Subject { function: self, inst, opcode: self.insts[inst].opcode }.check(&mut objects).err();
        let mut errors: Vec<Invalid> = self.instructions().filter_map(check).collect();
        ssa::check(self, &mut errors);
        errors.sort_by_key(|error| (self.insts[error.inst].line, error.inst));
        errors.dedup_by_key(|error| error.inst);
        if errors.is_empty() { Ok(()) } else { Err(errors.into()) }
    }
}

/// The instruction being checked.
struct Subject<'a> {
    function: &'a Function,
    inst: Inst,
    opcode: Opcode,
}

/// The prefix of an operand that names an object in the header, and the key that lists such objects.
const OBJECT_KINDS: [(&str, &str); 4] = [
    ("%stack.", "stack"),
    ("%fixed-stack.", "fixedStack"),
    ("%const.", "constants"),
    ("%jump-table.", "jumpTable.entries"),
];

/// The objects that the header lists, by prefix and number.
type Objects = HashSet<(&'static str, u32)>;

impl Subject<'_> {
    #[cold]
    fn error(&self, culprit: Option<VReg>, message: String) -> Result<(), Invalid> {
        Err(Invalid { inst: self.inst, culprit, message })
    }

    fn check(&self, objects: &mut Option<Objects>) -> Result<(), Invalid> {
        let (defs, uses) = (self.function.defs(self.inst), self.function.uses(self.inst));
        match self.opcode {
            Opcode::COPY => return self.check_copy(defs, uses),
            Opcode::PHI | Opcode::IMPLICIT_DEF if defs.len() != 1 => {
                return self.error(None, count_error(self.opcode, 1, false, "result"));
            }
            Opcode::PHI => return self.check_phi(defs, uses),
            Opcode::TARGET | Opcode::IMPLICIT_DEF => return self.check_untyped(self.function.operands(self.inst)),
            opcode if opcode.is(Traits::DEBUG) && !defs.is_empty() => {
                return self.error(None, count_error(self.opcode, 0, false, "result"));
            }
            opcode if opcode.is(Traits::DEBUG) => return Ok(()),
            _ => {}
        }
        let spelling = |operands: &[Operand]| Some(self.function.vregs[operands.first()?.reg()?].spelling);
        let may_respell = self.opcode == Opcode::G_BITCAST && spelling(defs) != spelling(uses);
        let memory = self.function.memory(self.inst);
        let operation = Operation { opcode: self.opcode, result_count: defs.len(), uses, memory, may_respell };
        operation.check_counts().or_else(|message| self.error(None, message))?;
        let signature = self.opcode.signature();
        let mut types = [Type::NONE; Opcode::MAX_TYPES];
        for (index, operand) in defs.iter().enumerate() {
            self.check_slot(signature.def(index), operand, &mut types, ("result", index))?;
        }
        for (index, operand) in uses.iter().enumerate() {
            self.check_slot(signature.operand(index), operand, &mut types, ("operand", index))?;
        }
        if self.opcode == Opcode::G_PHI {
            self.check_phi(defs, uses)?;
        }
        if let Some(&Operand::Other(symbol)) = uses.iter().find(|operand| matches!(operand, Operand::Other(_))) {
            self.check_symbol(self.function.text(symbol), objects)?;
        }
        operation.check_rules(self.function, types).or_else(|message| self.error(None, message))
    }

    #[inline(always)]
    fn check_slot(
        &self,
        slot: Slot,
        operand: &Operand,
        types: &mut [Type],
        place: (&str, usize),
    ) -> Result<(), Invalid> {
        let wanted = match (slot, *operand) {
            (Slot::Reg(index), Operand::Reg(reg)) => return self.check_type(reg, &mut types[index as usize]),
            (Slot::Reg(index), Operand::MarkedReg { reg, marks, sub_register, .. })
                if sub_register.is_empty()
                    && !marks.intersects(RegMarks::DEF | RegMarks::IMPLICIT | RegMarks::UNDEF) =>
            {
                return self.check_type(reg, &mut types[index as usize]);
            }
            (Slot::Any, _) => return self.check_untyped(std::slice::from_ref(operand)),
            _ => match misfit(slot, operand) {
                Some(wanted) => wanted,
                None => return Ok(()),
            },
        };
        self.error(operand.reg(), format!("{} {} of {} must be {wanted}", place.0, place.1 + 1, self.opcode))
    }

    /// Checks that a register has the type of the earlier operands with its type index.
    #[inline(always)]
    fn check_type(&self, reg: VReg, expected: &mut Type) -> Result<(), Invalid> {
        let ty = self.function.ty(reg);
        if ty.element_bits() == 0 {
            return self.untyped_error(reg);
        }
        if !expected.is_none() && *expected != ty {
            return self.type_error(reg, *expected);
        }
        *expected = ty;
        Ok(())
    }

    #[cold]
    fn type_error(&self, reg: VReg, expected: Type) -> Result<(), Invalid> {
        let (name, ty) = (self.function.display_reg(reg), self.function.ty(reg));
        self.error(Some(reg), format!("the types of {} differ: {name} is {ty}, not {expected}", self.opcode))
    }

    #[cold]
    fn untyped_error(&self, reg: VReg) -> Result<(), Invalid> {
        if self.function.ty(reg) == Type::TOKEN {
            let name = self.function.display_reg(reg);
            return self.error(Some(reg), format!("a scalar has at least one bit; {name} is only a token"));
        }
        let lack = if self.function.def(reg).is_none() { "definition" } else { "type" };
        self.error(Some(reg), format!("{} has no {lack}", self.function.display_reg(reg)))
    }

    /// Where the opcode says nothing, a register needs a type or a class.
    fn check_untyped(&self, operands: &[Operand]) -> Result<(), Invalid> {
        let is_bare = |&reg: &VReg| self.function.ty(reg).is_none() && self.function.vregs[reg].class.is_empty();
        operands.iter().filter_map(Operand::reg).find(is_bare).map_or(Ok(()), |reg| self.untyped_error(reg))
    }

    fn check_copy(&self, defs: &[Operand], uses: &[Operand]) -> Result<(), Invalid> {
        let is_implicit = |operand: &Operand| operand.marks().contains(RegMarks::IMPLICIT);
        let ([result], [source, rest @ ..]) = (defs, uses) else {
            return self.error(None, "COPY has one result and one operand".into());
        };
        let is_register = source.reg().is_some() || matches!(source, Operand::Physical { .. });
        if !is_register || is_implicit(source) || !rest.iter().all(is_implicit) {
            return self.error(None, "COPY takes one register".into());
        }
        self.check_untyped(self.function.operands(self.inst))?;
        let typed = |operand: &Operand| operand.reg().filter(|&reg| !self.function.ty(reg).is_none());
        match (typed(result), typed(source)) {
            (Some(result), Some(source)) if self.function.ty(result) != self.function.ty(source) => {
                self.type_error(source, self.function.ty(result))
            }
            _ => Ok(()),
        }
    }

    fn check_phi(&self, defs: &[Operand], uses: &[Operand]) -> Result<(), Invalid> {
        let Some(result) = defs[0].reg().filter(|_| 2 * self.function.incoming(self.inst).count() == uses.len()) else {
            return self.error(None, format!("{} takes pairs of a virtual register and a block", self.opcode));
        };
        let mut ty = self.function.ty(result);
        match self.opcode {
            Opcode::PHI => self.check_untyped(self.function.operands(self.inst)),
            _ => self.function.incoming(self.inst).try_for_each(|(value, _)| self.check_type(value, &mut ty)),
        }
    }

    fn check_symbol(&self, symbol: &str, objects: &mut Option<Objects>) -> Result<(), Invalid> {
        let Some((prefix, key)) = OBJECT_KINDS.into_iter().find(|(prefix, _)| symbol.starts_with(prefix)) else {
            return Ok(());
        };
        let listed = |(prefix, key)| self.function.header.numbered(key).map(move |(id, _)| (prefix, id));
        let objects = objects.get_or_insert_with(|| OBJECT_KINDS.into_iter().flat_map(listed).collect());
        let digits = symbol[prefix.len()..].split(|each: char| !each.is_ascii_digit()).next().unwrap_or_default();
        if digits.parse().is_ok_and(|id| objects.contains(&(prefix, id))) {
            return Ok(());
        }
        self.error(None, format!("`{key}` does not list {symbol}"))
    }
}
