//! Making a value anew in another kind. That is done once for each kind, just after the value's definition.

use hashbrown::HashMap;
use smallvec::SmallVec;

use crate::legalize::op::query_of;
use crate::mir::Opcode::*;
use crate::mir::{Flags, Function, Inst, InstData, Opcode, Operand, RegMarks, Spelling, Type, VReg, remove_dead_code};
use crate::rules::{Action, Query, Subtarget};

pub(super) struct Casts<'s> {
    subtarget: &'s Subtarget,
    made: HashMap<(VReg, Spelling), VReg>,
    /// The new instructions that are to follow each old one.
    followers: HashMap<Inst, SmallVec<[Inst; 2]>>,
    is_legal: HashMap<Query, bool>,
}

impl<'s> Casts<'s> {
    pub fn new(subtarget: &'s Subtarget) -> Casts<'s> {
        Casts { subtarget, made: HashMap::new(), followers: HashMap::new(), is_legal: HashMap::new() }
    }

    /// Lets an instruction read one of its operands in this kind.
    pub fn give(&mut self, function: &mut Function, user: Inst, position: usize, kind: Spelling) {
        let value = function.uses(user)[position].reg().filter(|&value| function[value].spelling != kind);
        let Some((value, def)) = value.and_then(|value| Some((value, function.def(value)?))) else { return };
        let cast = self.made.get(&(value, kind)).copied().unwrap_or_else(|| self.cast(function, value, def, kind));
        self.made.insert((value, kind), cast);
        let operand = &mut function.uses_mut(user)[position];
        operand.reg_mut().into_iter().for_each(|reg| *reg = cast);
        if let Operand::MarkedReg { marks, .. } = operand {
            *marks -= RegMarks::KILLED;
        }
    }

    /// Puts the new instructions into their blocks.
    pub fn place(mut self, function: &mut Function) {
        if self.followers.is_empty() {
            return;
        }
        for block in function.layout.clone() {
            let (mut list, mut waiting) = (Vec::new(), Vec::new());
            for &inst in &function[block].insts {
                let data = &function[inst];
                if !data.opcode.is_phi()
                    && !data.flags.contains(Flags::BUNDLED)
                    && function.text(data.name) != "EH_LABEL"
                {
                    list.append(&mut waiting);
                }
                list.push(inst);
                waiting.extend(self.followers.remove(&inst).into_iter().flatten());
            }
            list.append(&mut waiting);
            *function.order_mut(block) = list;
        }
        // A constant may be read only in its other kind.
        remove_dead_code(function);
    }

    fn cast(&mut self, function: &mut Function, value: VReg, def: Inst, kind: Spelling) -> VReg {
        let (ty, opcode, source) = (function.ty(value), function[def].opcode, function.uses(def).first().copied());
        let constant = if kind == Spelling::Integer { G_CONSTANT } else { G_FCONSTANT };
        let (opcode, operand) = match opcode {
            G_IMPLICIT_DEF => (opcode, None),
            G_CONSTANT | G_FCONSTANT if self.allows_constant(function, def, constant) => (constant, source),
            // Some targets have no cast between scalars that are narrower than their registers.
            _ if ty.is_scalar() && ty.bits() < 32 && !self.allows(Query::new(G_BITCAST, &[ty, ty])) => {
                let word = (Type::S32, Spelling::Integer);
                let mut widen = || self.follow(function, def, G_ANYEXT, word, Some(value.into())).into();
                (G_TRUNC, source.filter(|_| opcode == G_TRUNC).or_else(|| Some(widen())))
            }
            _ => (G_BITCAST, Some(value.into())),
        };
        self.follow(function, def, opcode, (ty, kind), operand)
    }

    fn follow(
        &mut self,
        function: &mut Function,
        def: Inst,
        opcode: Opcode,
        (ty, kind): (Type, Spelling),
        operand: Option<Operand>,
    ) -> VReg {
        let (mut data, result) = (InstData::new(opcode), function.create_vreg(ty));
        data.line = function[def].line;
        data.flags.set(Flags::BFLOAT, opcode == G_FCONSTANT && kind == Spelling::BFloat);
        function[result].spelling = kind;
        self.followers.entry(def).or_default().push(function.create_inst(
            data,
            &[result.into()],
            operand.as_slice(),
            &[],
        ));
        result
    }

    fn allows_constant(&mut self, function: &Function, like: Inst, opcode: Opcode) -> bool {
        let query = query_of(function, self.subtarget.table(), like);
        query.is_some_and(|like| self.allows(Query { immediate: like.immediate, ..Query::new(opcode, &like.types) }))
    }

    fn allows(&mut self, query: Query) -> bool {
        *self.is_legal.entry(query).or_insert_with(|| matches!(self.subtarget.decide(&query).action, Action::Legal))
    }
}
