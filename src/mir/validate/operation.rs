//! The checks that need no result registers, so that they also serve instructions that are still being made.

use super::types::broken_rule;
use crate::mir::{Function, MemFlags, MemOperand, Opcode, Operand, Slot, Traits, Type};

/// A generic instruction, apart from its result registers.
pub(super) struct Operation<'a> {
    pub opcode: Opcode,
    pub result_count: usize,
    pub uses: &'a [Operand],
    pub memory: &'a [MemOperand],
    /// Whether it is a bitcast between spellings such as `i32` and `f32`.
    pub may_respell: bool,
}

/// Says what is wrong with an instruction that has results of these types. Operands of one type index must agree.
pub(crate) fn check_operation(
    function: &Function,
    opcode: Opcode,
    results: &[Type],
    uses: &[Operand],
    memory: &[MemOperand],
) -> Result<(), String> {
    if opcode == Opcode::TARGET || opcode == Opcode::COPY {
        return Ok(());
    } else if opcode.is_phi() || results.contains(&Type::NONE) {
        return Err(format!("this {opcode} needs a result type, and must be no phi"));
    }
    let operation = Operation { opcode, result_count: results.len(), uses, memory, may_respell: true };
    operation.check_counts()?;
    let (signature, mut types) = (opcode.signature(), [Type::NONE; Opcode::MAX_TYPES]);
    let defs = results.iter().enumerate().map(|(position, &ty)| (signature.def(position), Some(ty)));
    let operands = uses
        .iter()
        .enumerate()
        .map(|(position, operand)| (signature.operand(position), operand.reg().map(|reg| function.ty(reg))));
    for (slot, ty) in defs.chain(operands) {
        if let (Slot::Reg(index), Some(ty)) = (slot, ty)
            && ![Type::NONE, ty].contains(&std::mem::replace(&mut types[index as usize], ty))
        {
            return Err(format!("the types of {opcode} differ"));
        }
    }
    match uses
        .iter()
        .enumerate()
        .find_map(|(position, operand)| Some((position + 1, misfit(signature.operand(position), operand)?)))
    {
        Some((number, wanted)) => Err(format!("operand {number} of {opcode} must be {wanted}")),
        None => operation.check_rules(function, types),
    }
}

/// What a slot wants, unless the operand is that.
pub(super) fn misfit(slot: Slot, operand: &Operand) -> Option<&'static str> {
    Some(match (slot, operand) {
        (Slot::Any, _)
        | (Slot::Reg(_), Operand::Reg(_))
        | (Slot::Imm, Operand::Imm(_))
        | (Slot::Constant, Operand::Constant(_) | Operand::WideConstant(_))
        | (Slot::Predicate, Operand::Predicate(_))
        | (Slot::Block, Operand::Block(_))
        | (Slot::Intrinsic, Operand::Intrinsic(_))
        | (Slot::Mask, Operand::Mask(_))
        | (Slot::Symbol, Operand::Other(_)) => return None,
        (Slot::Reg(_), _) => "a plain virtual register",
        (Slot::Imm, _) => "a number",
        (Slot::Constant, _) => "a constant",
        (Slot::Predicate, _) => "a predicate",
        (Slot::Block, _) => "a block",
        (Slot::Intrinsic, _) => "`intrinsic(@name)`",
        (Slot::Mask, _) => "`shufflemask(...)`",
        (Slot::Symbol, _) => "a symbol",
    })
}

#[cold]
pub(super) fn count_error(opcode: Opcode, count: usize, or_more: bool, noun: &str) -> String {
    let (verb, least) = (if noun == "result" { "has" } else { "takes" }, if or_more { "at least " } else { "" });
    let number = ["no", "one", "two", "three", "four", "five"][count];
    format!("{opcode} {verb} {least}{number} {noun}{}", if count == 1 { "" } else { "s" })
}

impl Operation<'_> {
    #[inline]
    pub fn check_counts(&self) -> Result<(), String> {
        let signature = self.opcode.signature();
        for (count, slots, many, noun) in [
            (self.result_count, signature.defs, Traits::MANY_DEFS, "result"),
            (self.uses.len(), signature.uses, Traits::MANY_USES, "operand"),
        ] {
            let repeats = self.opcode.is(many);
            let least = slots.len() - usize::from(repeats && slots.last() == Some(&Slot::Any));
            if count < least || (count > least && !repeats) {
                return Err(count_error(self.opcode, least, repeats, noun));
            }
        }
        Ok(())
    }

    /// Checks the memory operands, and what the opcode asks of `types`, the type at each type index.
    #[inline]
    pub fn check_rules(&self, function: &Function, types: [Type; Opcode::MAX_TYPES]) -> Result<(), String> {
        self.check_memory()?;
        broken_rule(function, self, types).map_or(Ok(()), |rule| Err(format!("{} {rule}", self.opcode)))
    }

    fn check_memory(&self) -> Result<(), String> {
        use Opcode::*;
        const LOAD: MemFlags = MemFlags::LOAD;
        const STORE: MemFlags = MemFlags::STORE;
        let accesses = self.memory;
        let (kinds, wanted): (&[MemFlags], _) = match self.opcode {
            opcode if !opcode.is(Traits::MEMORY) => {
                let allowed = accesses.is_empty() || opcode.is_intrinsic() || opcode.is(Traits::EFFECT);
                return if allowed { Ok(()) } else { Err(format!("{opcode} takes no memory operand")) };
            }
            G_PREFETCH | G_VASTART => return Ok(()),
            G_LOAD | G_SEXTLOAD | G_ZEXTLOAD | G_FPEXTLOAD | G_INDEXED_LOAD | G_INDEXED_SEXTLOAD
            | G_INDEXED_ZEXTLOAD => (&[LOAD], "one memory operand, such as `:: (load (s32))`"),
            G_STORE | G_FPTRUNCSTORE | G_INDEXED_STORE | G_MEMSET | G_MEMSET_INLINE | G_BZERO => {
                (&[STORE], "one memory operand, such as `:: (store (s32))`")
            }
            G_MEMCPY | G_MEMCPY_INLINE | G_MEMMOVE => (&[STORE, LOAD], "two memory operands, a store and then a load"),
            _ => (&[LOAD.union(STORE)], "one memory operand, such as `:: (load store monotonic (s32))`"),
        };
        // As in `llc`, the one access of a load, store or atomic operation may be of either kind.
        let fits = |(access, &kind): (&MemOperand, _)| kinds.len() == 1 || access.flags.contains(kind);
        if accesses.len() == kinds.len() && accesses.iter().zip(kinds).all(fits) {
            return Ok(());
        }
        Err(format!("{} takes {wanted}", self.opcode))
    }
}
