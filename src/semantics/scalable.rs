//! Scalable vectors are checked at one length.

use crate::mir::{Function, Inst, InstData, Opcode, Operand, Type};

/// The value of `G_VSCALE 1`.
pub(super) const VSCALE: u32 = 2;

/// The type that a scalable one has at that length, and any other itself.
pub(super) fn fixed(ty: Type) -> Type {
    if ty.is_scalable() {
        Type::vector(ty.lanes().saturating_mul(VSCALE).min(Type::MAX_LANES), ty.element())
    } else {
        ty
    }
}

/// Gives every scalable vector a fixed length, so that the function can be run.
pub fn fix_vector_lengths(function: &mut Function) {
    let has_scalable = function.vregs.values().any(|reg| reg.ty.is_scalable());
    let Some(&entry) = function.layout.first().filter(|_| has_scalable) else { return };
    // Reading the length marks the function as depending on it.
    let one = [Operand::Constant(1)];
    let mark = function.create_inst_with_results(InstData::new(Opcode::G_VSCALE), &[Type::S32], &one, &[]);
    for block in function.layout.clone() {
        let mut insts = Vec::from_iter((block == entry).then_some(mark));
        for inst in std::mem::take(&mut function.blocks[block].insts) {
            restate(function, inst, &mut insts);
        }
        function.blocks[block].insts = insts;
    }
    function.vregs.values_mut().for_each(|reg| reg.ty = fixed(reg.ty));
}

/// Appends what an instruction is at the fixed length.
fn restate(function: &mut Function, inst: Inst, insts: &mut Vec<Inst>) {
    let (data, defs, uses) = (function.insts[inst], function.defs(inst).to_vec(), function.uses(inst).to_vec());
    let type_of = |operand: Operand| operand.reg().map_or(Type::NONE, |reg| function.ty(reg));
    let (opcode, lanes) = match data.opcode {
        Opcode::G_SPLAT_VECTOR => {
            let (ty, lane) = (fixed(type_of(defs[0])), type_of(uses[0]));
            let opcode = if lane == ty.element() { Opcode::G_BUILD_VECTOR } else { Opcode::G_BUILD_VECTOR_TRUNC };
            (opcode, vec![uses[0]; ty.lanes() as usize])
        }
        Opcode::G_STEP_VECTOR => {
            let (ty, step) = (fixed(type_of(defs[0])), function.constant(uses[0]).unwrap_or_default());
            let lane = |index: u32| {
                let value = [function.add_constant(&(&step * index), ty.element_bits())];
                let data = InstData::new(Opcode::G_CONSTANT);
                let constant = function.create_inst_with_results(data, &[ty.element()], &value, &[]);
                insts.push(constant);
                function.defs(constant)[0]
            };
            (Opcode::G_BUILD_VECTOR, (0..ty.lanes()).map(lane).collect())
        }
        Opcode::G_EXTRACT_SUBVECTOR | Opcode::G_INSERT_SUBVECTOR => {
            let part = type_of(if data.opcode == Opcode::G_INSERT_SUBVECTOR { uses[1] } else { defs[0] });
            if let (Some(Operand::Imm(index)), true) = (function.uses_mut(inst).last_mut(), part.is_scalable()) {
                *index *= i64::from(VSCALE);
            }
            return insts.push(inst);
        }
        _ => return insts.push(inst),
    };
    let mut built = InstData::new(opcode);
    built.line = data.line;
    insts.push(function.create_inst(built, &defs, &lanes, &[]));
}
