//! Keeps debug values true. They never keep a value alive, so each is pointed at whatever is left of its value.

use cranelift_entity::SecondaryMap;
use hashbrown::HashMap;

use super::draft::{Draft, Status};
use crate::mir::{Block, Inst, Opcode, Operand, Traits, VReg};

/// Where some bits of a variable are to be found.
struct Fragment {
    offset: u32,
    bits: u32,
    location: Operand,
}

/// Which registers are defined by the point that the update has reached.
type IsLater = SecondaryMap<VReg, bool>;

pub(super) fn update_debug_values(draft: &mut Draft) {
    let mut is_later = IsLater::new();
    for block in draft.function().layout.clone() {
        update_debug_values_in(draft, block, &mut is_later);
    }
}

fn update_debug_values_in(draft: &mut Draft, block: Block, is_later: &mut IsLater) {
    let insts = std::mem::take(draft.function_mut().order_mut(block));
    insts.iter().flat_map(|&inst| draft.results_of(inst)).for_each(|reg| is_later[reg] = true);
    // Debug values whose register is made further down, where it is first needed. Only a variable's last counts.
    let (mut waiting, mut last_waiting) = (HashMap::<VReg, Vec<Inst>>::new(), HashMap::<String, Inst>::new());
    draft.move_to(block);
    for inst in insts {
        if !draft.function()[inst].opcode.is(Traits::DEBUG) {
            draft.function_mut().order_mut(block).push(inst);
            for reg in draft.results_of(inst) {
                is_later[reg] = false;
                for debug in waiting.remove(&reg).unwrap_or_default() {
                    if last_waiting.get(variable_of(draft, debug)) == Some(&debug) {
                        draft.place(debug);
                    }
                }
            }
            continue;
        }
        draft.take_after(inst);
        last_waiting.remove(variable_of(draft, inst));
        if let Some(real) = made_later(draft, inst, is_later) {
            let debug = copy_debug_value(draft, inst, Operand::Reg(real), None);
            waiting.entry(real).or_default().push(debug);
            last_waiting.insert(variable_of(draft, inst).to_owned(), debug);
        }
        for updated in updated_debug_values(draft, inst, is_later) {
            draft.function_mut().order_mut(block).push(updated);
        }
    }
}

fn variable_of(draft: &Draft, debug: Inst) -> &str {
    let position = if draft.function()[debug].opcode == Opcode::DBG_VALUE { 2 } else { 0 };
    if let Some(&Operand::Other(text)) = draft.function().uses(debug).get(position) {
        draft.function().text(text)
    } else {
        ""
    }
}

/// The one value of a plain `DBG_VALUE`, and its expression.
fn described_by(draft: &Draft, debug: Inst) -> Option<(VReg, &str)> {
    match (draft.function()[debug].opcode, draft.function().uses(debug)) {
        (Opcode::DBG_VALUE, &[value, _, _, Operand::Other(expression)]) => {
            Some((draft.value_of(value.reg()?), draft.function().text(expression)))
        }
        _ => None,
    }
}

/// The register of the finished function that holds a value.
fn live_register(draft: &Draft, value: VReg) -> Option<VReg> {
    let real = if draft.status_of(value) == Status::Symbolic { draft.stand_in(value)? } else { value };
    (draft.status_of(real) == Status::Placed).then_some(real)
}

fn made_later(draft: &Draft, debug: Inst, is_later: &IsLater) -> Option<VReg> {
    let (value, _) = described_by(draft, debug)?;
    live_register(draft, value).filter(|&real| is_later[real] && location(draft, value, is_later).is_none())
}

/// An operand that gives a value, in its low bits, at this point.
fn location(draft: &Draft, value: VReg, is_later: &IsLater) -> Option<Operand> {
    if let Some(real) = live_register(draft, value).filter(|&real| !is_later[real]) {
        return Some(real.into());
    }
    let def = draft.function().def(value)?;
    match (draft.function()[def].opcode, draft.function().uses(def)) {
        (Opcode::G_CONSTANT, &[Operand::Constant(constant)]) if draft.ty(value).bits() <= 64 => {
            Some(Operand::Imm(constant))
        }
        (Opcode::SLICE, &[Operand::Reg(source), Operand::Imm(0), _])
            if !(draft.is_big_endian() && draft.ty(source).is_vector()) =>
        {
            location(draft, source, is_later)
        }
        (Opcode::G_TRUNC | Opcode::G_BITCAST, &[Operand::Reg(source)])
            if !(draft.ty(value).is_vector() || draft.is_big_endian() && draft.ty(source).is_vector()) =>
        {
            live_register(draft, draft.value_of(source)).filter(|&real| !is_later[real]).map(Operand::Reg)
        }
        _ => None,
    }
}

/// The parts of a value that was put together, as far as they can be found.
fn fragments(draft: &Draft, value: VReg, is_later: &IsLater) -> Vec<Fragment> {
    let is_joined = |&def: &Inst| {
        matches!(
            draft.function()[def].opcode,
            Opcode::PACK | Opcode::G_MERGE_VALUES | Opcode::G_BUILD_VECTOR | Opcode::G_CONCAT_VECTORS
        )
    };
    let parts = draft.function().def(value).filter(is_joined).map_or(&[][..], |def| draft.function().uses(def));
    let whole = draft.ty(value);
    // A fragment counts its offset in memory.
    let in_memory = |offset: u32, bits: u32| match (draft.is_big_endian(), whole.is_vector()) {
        (false, _) => Some(offset),
        (true, false) => whole.bits().checked_sub(offset + bits),
        (true, true) => (bits == whole.element_bits() && offset.is_multiple_of(bits)).then_some(offset),
    };
    let mut end = 0;
    let fragment = |part: VReg| {
        let (offset, bits) = (end, draft.ty(part).bits());
        end += bits;
        let offset = in_memory(offset, bits)?;
        Some(Fragment { offset, bits, location: location(draft, part, is_later)? })
    };
    parts.iter().filter_map(Operand::reg).filter_map(fragment).collect()
}

fn updated_debug_values(draft: &mut Draft, debug: Inst, is_later: &IsLater) -> Vec<Inst> {
    let mut updated = vec![debug];
    if let Some((value, expression)) =
        described_by(draft, debug).filter(|&(value, _)| location(draft, value, is_later).is_none())
        && let Some((start, size)) = described_bits(expression, draft.ty(value).bits())
    {
        let fragments = fragments(draft, value, is_later);
        if fragments.iter().map(|fragment| fragment.bits).sum::<u32>() == draft.ty(value).bits() {
            updated.clear();
        }
        for Fragment { offset, bits, location } in fragments.into_iter().filter(|fragment| fragment.offset < size) {
            let expression =
                format!("!DIExpression(DW_OP_LLVM_fragment, {}, {})", start + offset, bits.min(size - offset));
            updated.push(copy_debug_value(draft, debug, location, Some(&expression)));
        }
    }
    for position in 0..draft.function().uses(debug).len() {
        let Some(reg) = draft.function().uses(debug)[position].reg() else { continue };
        let found = location(draft, draft.value_of(reg), is_later);
        let function = draft.function_mut();
        function.uses_mut(debug)[position] = found.unwrap_or_else(|| function.add_physical("noreg"));
    }
    updated
}

fn copy_debug_value(draft: &mut Draft, debug: Inst, location: Operand, expression: Option<&str>) -> Inst {
    let mut operands = draft.function().uses(debug).to_vec();
    operands[0] = location;
    if let Some(expression) = expression {
        operands[3] = Operand::Other(draft.function_mut().add_text(expression));
    }
    draft.create_exactly(draft.function()[debug], &[], &operands, &[])
}

/// The offset and size of the variable's bits that an expression describes, if it does no more than that.
fn described_bits(expression: &str, value_bits: u32) -> Option<(u32, u32)> {
    let inner = expression.strip_prefix("!DIExpression(")?.strip_suffix(')')?;
    match inner.split(',').map(str::trim).collect::<Vec<_>>()[..] {
        [""] => Some((0, value_bits)),
        ["DW_OP_LLVM_fragment", offset, bits] => Some((offset.parse::<u16>().ok()?.into(), bits.parse().ok()?)),
        _ => None,
    }
}
