//! Checking that a function is well formed.
//!
//! What passes may be indexed by [`Opcode::signature`]: every operand is there and of its kind, and every register in
//! a [`Slot::Reg`] has a type and one definition, which dominates its uses.

mod ssa;
mod types;

use hashbrown::HashSet;

use super::{Function, Inst, MemFlags, Opcode, Operand, RegMarks, Slot, Traits, Type, VReg};

/// An instruction that breaks a rule of MIR.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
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
    pub fn validate(&self) -> Result<(), Vec<Invalid>> {
        let mut objects = None;
        let check = |inst| Subject { function: self, inst, opcode: self.insts[inst].opcode }.check(&mut objects).err();
        let mut errors: Vec<Invalid> = self.instructions().filter_map(check).collect();
        ssa::check(self, &mut errors);
        errors.sort_by_key(|error| (self.insts[error.inst].line, error.inst));
        errors.dedup_by_key(|error| error.inst);
        if errors.is_empty() { Ok(()) } else { Err(errors) }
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
            Opcode::PHI | Opcode::IMPLICIT_DEF if defs.len() != 1 => return self.count_error(1, false, "result"),
            Opcode::PHI => return self.check_phi(defs, uses),
            Opcode::TARGET | Opcode::IMPLICIT_DEF => return self.check_untyped(self.function.operands(self.inst)),
            opcode if opcode.is(Traits::DEBUG) && !defs.is_empty() => return self.count_error(0, false, "result"),
            opcode if opcode.is(Traits::DEBUG) => return Ok(()),
            _ => {}
        }
        let signature = self.opcode.signature();
        for (operands, slots, many, noun) in
            [(defs, signature.defs, Traits::MANY_DEFS, "result"), (uses, signature.uses, Traits::MANY_USES, "operand")]
        {
            let repeats = self.opcode.is(many);
            let least = slots.len() - usize::from(repeats && slots.last() == Some(&Slot::Any));
            if operands.len() < least || (operands.len() > least && !repeats) {
                return self.count_error(least, repeats, noun);
            }
        }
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
        self.check_memory()?;
        match types::broken_rule(self.function, self.inst, types) {
            Some(rule) => self.error(None, format!("{} {rule}", self.opcode)),
            None => Ok(()),
        }
    }

    fn count_error(&self, count: usize, or_more: bool, noun: &str) -> Result<(), Invalid> {
        let (verb, least) = (if noun == "result" { "has" } else { "takes" }, if or_more { "at least " } else { "" });
        let number = ["no", "one", "two", "three", "four", "five"][count];
        self.error(None, format!("{} {verb} {least}{number} {noun}{}", self.opcode, if count == 1 { "" } else { "s" }))
    }

    #[inline]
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
            (Slot::Imm, Operand::Imm(_))
            | (Slot::Constant, Operand::Constant(_) | Operand::WideConstant(_))
            | (Slot::Predicate, Operand::Predicate(_))
            | (Slot::Block, Operand::Block(_))
            | (Slot::Intrinsic, Operand::Intrinsic(_))
            | (Slot::Mask, Operand::Mask(_))
            | (Slot::Symbol, Operand::Other(_)) => return Ok(()),
            (Slot::Reg(_), _) => "a plain virtual register",
            (Slot::Imm, _) => "a number",
            (Slot::Constant, _) => "a constant",
            (Slot::Predicate, _) => "a predicate",
            (Slot::Block, _) => "a block",
            (Slot::Intrinsic, _) => "`intrinsic(@name)`",
            (Slot::Mask, _) => "`shufflemask(...)`",
            (Slot::Symbol, _) => "a symbol",
        };
        self.error(operand.reg(), format!("{} {} of {} must be {wanted}", place.0, place.1 + 1, self.opcode))
    }

    /// Checks that a register has the type of the earlier operands with its type index.
    #[inline]
    fn check_type(&self, reg: VReg, expected: &mut Type) -> Result<(), Invalid> {
        let ty = self.function.ty(reg);
        if ty.is_none() {
            return self.untyped_error(reg);
        }
        if !expected.is_none() && *expected != ty {
            let name = self.function.display_reg(reg);
            return self
                .error(Some(reg), format!("the types of {} differ: {name} is {ty}, not {expected}", self.opcode));
        }
        *expected = ty;
        Ok(())
    }

    fn untyped_error(&self, reg: VReg) -> Result<(), Invalid> {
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
            (Some(result), Some(source)) => self.check_type(source, &mut self.function.ty(result)),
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

    fn check_memory(&self) -> Result<(), Invalid> {
        use Opcode::*;
        const LOAD: MemFlags = MemFlags::LOAD;
        const STORE: MemFlags = MemFlags::STORE;
        let accesses = self.function.memory(self.inst);
        let (kinds, wanted): (&[MemFlags], _) = match self.opcode {
            opcode if !opcode.is(Traits::MEMORY) => {
                let allowed = accesses.is_empty() || opcode.is_intrinsic() || opcode.is(Traits::EFFECT);
                return if allowed { Ok(()) } else { self.error(None, format!("{opcode} takes no memory operand")) };
            }
            G_PREFETCH | G_VASTART => return Ok(()),
            G_LOAD | G_SEXTLOAD | G_ZEXTLOAD | G_INDEXED_LOAD | G_INDEXED_SEXTLOAD | G_INDEXED_ZEXTLOAD => {
                (&[LOAD], "one memory operand, such as `:: (load (s32))`")
            }
            G_STORE | G_INDEXED_STORE | G_MEMSET | G_BZERO => {
                (&[STORE], "one memory operand, such as `:: (store (s32))`")
            }
            G_MEMCPY | G_MEMCPY_INLINE | G_MEMMOVE => (&[STORE, LOAD], "two memory operands, a store and then a load"),
            _ => (&[LOAD.union(STORE)], "one memory operand, such as `:: (load store monotonic (s32))`"),
        };
        // As in `llc`, the one access of a load, store or atomic operation may be of either kind.
        let fits = |(access, &kind): (&super::MemOperand, _)| kinds.len() == 1 || access.flags.contains(kind);
        if accesses.len() == kinds.len() && accesses.iter().zip(kinds).all(fits) {
            return Ok(());
        }
        self.error(None, format!("{} takes {wanted}", self.opcode))
    }
}
