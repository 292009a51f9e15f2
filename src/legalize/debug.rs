//! Keeps debug values true. They never keep a value alive, so each is pointed at whatever is left of its value.

use cranelift_entity::SecondaryMap;
use hashbrown::HashMap;

use super::Emitter;
use super::state::Status;
use crate::mir::{Block, Inst, Opcode, Operand, RegMarks, Traits, VReg};

/// Where some bits of a variable are to be found.
struct Fragment {
    offset: u32,
    bits: u32,
    location: Operand,
}

/// Which registers are defined by the point that the update has reached.
type IsLater = SecondaryMap<VReg, bool>;

impl Emitter<'_> {
    pub(super) fn update_debug_values(&mut self) {
        let mut is_later = IsLater::new();
        for block in self.function.layout.clone() {
            self.update_debug_values_in(block, &mut is_later);
        }
    }

    fn update_debug_values_in(&mut self, block: Block, is_later: &mut IsLater) {
        let insts = std::mem::take(&mut self.function.blocks[block].insts);
        insts.iter().flat_map(|&inst| self.results_of(inst)).for_each(|reg| is_later[reg] = true);
        // Debug values whose register is made further down, where it is first needed. Only a variable's last counts.
        let (mut waiting, mut last_waiting) = (HashMap::<VReg, Vec<Inst>>::new(), HashMap::<String, Inst>::new());
        self.origin.block = block;
        for inst in insts {
            if !self.function.insts[inst].opcode.is(Traits::DEBUG) {
                self.function.blocks[block].insts.push(inst);
                for reg in self.results_of(inst) {
                    is_later[reg] = false;
                    for debug in waiting.remove(&reg).unwrap_or_default() {
                        if last_waiting.get(self.variable_of(debug)) == Some(&debug) {
                            self.place(debug);
                        }
                    }
                }
                continue;
            }
            self.begin(inst);
            last_waiting.remove(self.variable_of(inst));
            if let Some(real) = self.made_later(inst, is_later) {
                let debug = self.copy_debug_value(inst, Operand::Reg(real), None);
                waiting.entry(real).or_default().push(debug);
                last_waiting.insert(self.variable_of(inst).to_owned(), debug);
            }
            for updated in self.updated_debug_values(inst, is_later) {
                self.function.blocks[block].insts.push(updated);
            }
        }
    }

    fn variable_of(&self, debug: Inst) -> &str {
        let position = if self.function.insts[debug].opcode == Opcode::DBG_VALUE { 2 } else { 0 };
        if let Some(&Operand::Other(text)) = self.function.uses(debug).get(position) {
            self.function.text(text)
        } else {
            ""
        }
    }

    /// The one value of a plain `DBG_VALUE`, and its expression.
    fn described_by(&self, debug: Inst) -> Option<(VReg, &str)> {
        match (self.function.insts[debug].opcode, self.function.uses(debug)) {
            (Opcode::DBG_VALUE, &[value, _, _, Operand::Other(expression)]) => {
                Some((self.value_of(value.reg()?), self.function.text(expression)))
            }
            _ => None,
        }
    }

    /// The register of the finished function that holds a value.
    fn live_register(&self, value: VReg) -> Option<VReg> {
        let real =
            if self.status(value) == Status::Symbolic { self.state.regs[value].stand_in.expand()? } else { value };
        (self.status(real) == Status::Placed).then_some(real)
    }

    fn made_later(&self, debug: Inst, is_later: &IsLater) -> Option<VReg> {
        let (value, _) = self.described_by(debug)?;
        self.live_register(value).filter(|&real| is_later[real] && self.location(value, is_later).is_none())
    }

    /// An operand that gives a value, in its low bits, at this point.
    fn location(&self, value: VReg, is_later: &IsLater) -> Option<Operand> {
        if let Some(real) = self.live_register(value).filter(|&real| !is_later[real]) {
            return Some(real.into());
        }
        let def = self.function.def(value)?;
        match (self.function.insts[def].opcode, self.function.uses(def)) {
            (Opcode::G_CONSTANT, &[Operand::Constant(constant)]) if self.bits(value) <= 64 => {
                Some(Operand::Imm(constant))
            }
            (Opcode::SLICE, &[Operand::Reg(source), Operand::Imm(0), _]) => self.location(source, is_later),
            (Opcode::G_TRUNC | Opcode::G_BITCAST, &[Operand::Reg(source)]) if !self.ty(value).is_vector() => {
                self.live_register(self.value_of(source)).filter(|&real| !is_later[real]).map(Operand::Reg)
            }
            _ => None,
        }
    }

    /// The parts of a value that was put together, as far as they can be found.
    fn fragments(&self, value: VReg, is_later: &IsLater) -> Vec<Fragment> {
        let is_joined = |&def: &Inst| {
            matches!(
                self.function.insts[def].opcode,
                Opcode::PACK | Opcode::G_MERGE_VALUES | Opcode::G_BUILD_VECTOR | Opcode::G_CONCAT_VECTORS
            )
        };
        let parts = self.function.def(value).filter(is_joined).map_or(&[][..], |def| self.function.uses(def));
        let mut end = 0;
        let fragment = |part: VReg| {
            let (offset, bits) = (end, self.bits(part));
            end += bits;
            Some(Fragment { offset, bits, location: self.location(part, is_later)? })
        };
        parts.iter().filter_map(Operand::reg).filter_map(fragment).collect()
    }

    fn updated_debug_values(&mut self, debug: Inst, is_later: &IsLater) -> Vec<Inst> {
        let mut updated = vec![debug];
        if let Some((value, expression)) =
            self.described_by(debug).filter(|&(value, _)| self.location(value, is_later).is_none())
            && let Some((start, size)) = described_bits(expression, self.bits(value))
        {
            let fragments = self.fragments(value, is_later);
            if fragments.iter().map(|fragment| fragment.bits).sum::<u32>() == self.bits(value) {
                updated.clear();
            }
            for Fragment { offset, bits, location } in fragments.into_iter().filter(|fragment| fragment.offset < size) {
                let expression =
                    format!("!DIExpression(DW_OP_LLVM_fragment, {}, {})", start + offset, bits.min(size - offset));
                updated.push(self.copy_debug_value(debug, location, Some(&expression)));
            }
        }
        for position in 0..self.function.uses(debug).len() {
            let Some(reg) = self.function.uses(debug)[position].reg() else { continue };
            self.function.uses_mut(debug)[position] =
                self.location(self.value_of(reg), is_later).unwrap_or_else(|| Operand::Physical {
                    name: self.function.add_text("noreg"),
                    marks: RegMarks::empty(),
                    tied_def: None,
                });
        }
        updated
    }

    fn copy_debug_value(&mut self, debug: Inst, location: Operand, expression: Option<&str>) -> Inst {
        let mut operands = self.function.uses(debug).to_vec();
        operands[0] = location;
        if let Some(expression) = expression {
            operands[3] = Operand::Other(self.function.add_text(expression));
        }
        self.create(self.function.insts[debug], &[], &operands, &[])
    }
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
