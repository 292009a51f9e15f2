//! What each opcode computes. What has no definition here is *opaque*.

mod access;
mod floating;
mod freeze;
mod integer;
mod lanes;
mod layout;
mod opaque;
mod poison;

use smallvec::SmallVec;

use super::state::{Halt, State, Value};
use crate::mir::{Flags, Inst, Opcode, Operand, Predicate, Traits, Type};

/// A generic instruction with the values of its register operands.
#[derive(Clone)]
struct Instance<'t> {
    inst: Inst,
    opcode: Opcode,
    flags: Flags,
    results: SmallVec<[Type; 2]>,
    types: SmallVec<[Type; 3]>,
    args: Vec<Value<'t>>,
    uses: &'t [Operand],
}

impl Instance<'_> {
    /// The first immediate.
    fn immediate(&self) -> u32 {
        self.uses.iter().find_map(Operand::imm).unwrap_or(0) as u32
    }

    fn predicate(&self) -> Option<Predicate> {
        if let Operand::Predicate(predicate) = self.uses[0] { Some(predicate) } else { None }
    }
}

impl<'t> State<'t> {
    /// The results of a generic instruction, if it has a definition.
    pub(super) fn generic(&mut self, inst: Inst) -> Result<Option<Vec<Value<'t>>>, Halt> {
        let (data, (defs, uses)) = (&self.function.insts[inst], self.function.defs_and_uses(inst));
        if data.opcode.is_intrinsic() {
            return Ok(None);
        }
        let types = |operands: &'t [Operand]| operands.iter().filter_map(Operand::reg).map(|reg| self.type_of(reg));
        let (opcode, flags, results, types) = (data.opcode, data.flags, types(defs).collect(), types(uses).collect());
        let args = uses.iter().filter(|it| it.reg().is_some()).map(|&it| self.operand(it, Type::NONE)).collect();
        let each = Instance { inst, opcode, flags, results, types, args, uses };
        Ok(match opcode {
            Opcode::G_FENCE => self.fence(&each),
            _ if opcode.is(Traits::MEMORY) => self.access(&each)?,
            _ if opcode.is(Traits::LANEWISE) => self.lanewise(&each),
            _ => self.layout(&each).or_else(|| self.reduction(&each).map(|result| vec![result])),
        })
    }
}
