//! Runs a function on terms, along one path or one block at a time.
//!
//! Inputs stay symbolic, so one run serves for any number of tests and for a proof.

use super::inputs::hash;
use super::opcodes::{Flow, branch, generic, jump, jump_through_table, opaque};
use super::state::{Exit, Halt, Reading, State, Value, only_moves};
use crate::mir::{Block, Flags, Inst, Opcode, Operand, Traits, Type};

impl<'t> State<'t> {
    /// Follows the guide from the start of a valid function, through at most `max_blocks` blocks.
    pub fn run_path(&mut self, max_blocks: usize) -> Result<(), Halt> {
        let mut next = self.function.layout.first().copied();
        while let Some(block) = next {
            if self.trace.blocks.len() == max_blocks {
                return Err(Halt::TooLong(max_blocks));
            }
            next = self.run_instructions(block)?;
            let phis = next.map_or(&[][..], |next| self.program.phis.on_edge(block, next));
            let bound: Vec<_> = phis.iter().map(|it| self.incoming(it.phi, block)).collect();
            phis.iter().zip(bound).for_each(|(it, value)| self.values[it.result] = Some(value));
        }
        self.end_stretch(None);
        Ok(())
    }

    /// Runs one block, whose phis have their values, and records its ways out.
    pub fn run_block(&mut self, block: Block) -> Result<(), Halt> {
        let next = self.run_instructions(block)?;
        self.trace.exits.extend(next.map(|to| Exit { to, when: self.is_reached }));
        self.end_stretch(None);
        Ok(())
    }

    /// What a phi gets from a predecessor.
    pub fn incoming(&mut self, phi: Inst, from: Block) -> Value<'t> {
        self.begin(phi);
        let pair = self.function.uses(phi).chunks_exact(2).find(|pair| pair[1].block() == Some(from));
        self.operand(pair.map_or(Operand::Imm(0), |pair| pair[0]), Type::NONE)
    }

    fn run_instructions(&mut self, block: Block) -> Result<Option<Block>, Halt> {
        self.trace.blocks.push(block);
        for &inst in &self.function.blocks[block].insts {
            let flow = self.instruction(inst)?;
            self.stage.check_size()?;
            match flow {
                Flow::Next => {}
                Flow::Jump(target) => return Ok(Some(target)),
                Flow::Leave => return Ok(None),
            }
        }
        Ok(self.program.following(block))
    }

    fn begin(&mut self, inst: Inst) {
        use Opcode::*;
        let (function, opcode) = (self.function, self.function.insts[inst].opcode);
        let reading = match opcode {
            _ if only_moves(opcode) => Reading::Moves,
            G_FREEZE | G_SELECT => Reading::Moves,
            COPY | PHI | G_PHI | G_STORE | G_SHUFFLE_VECTOR | G_INSERT_SUBVECTOR | G_EXTRACT_SUBVECTOR => {
                Reading::Passes
            }
            G_INSERT_VECTOR_ELT | G_EXTRACT_VECTOR_ELT | TARGET => Reading::Passes,
            _ if opcode.is_intrinsic() => Reading::Passes,
            _ => Reading::Computes,
        };
        let name = |reg| hash((function.vregs[reg].number, function.text(function.vregs[reg].name)));
        let origin = function.defs(inst).first().and_then(Operand::reg).map_or(0, name);
        self.undefined.begin(reading, origin, self.program.live.contains(inst));
        self.flags = function.insts[inst].flags;
    }

    fn instruction(&mut self, inst: Inst) -> Result<Flow, Halt> {
        let function = self.function;
        let (opcode, (defs, uses)) = (function.insts[inst].opcode, function.defs_and_uses(inst));
        if opcode.is_phi() || opcode.is(Traits::DEBUG) {
            return Ok(Flow::Next);
        }
        if function.operands(inst).iter().filter_map(Operand::reg).any(|reg| function.ty(reg).is_scalable()) {
            return Err(Halt::Unsupported("scalable vectors are modelled only under a target".into()));
        }
        self.begin(inst);
        let target = uses.iter().find_map(Operand::block);
        let results = match opcode {
            Opcode::COPY if defs.len() == 1 && uses.len() == 1 => {
                Some(vec![self.operand(uses[0], defs[0].reg().map_or(Type::NONE, |reg| function.ty(reg)))])
            }
            Opcode::G_BR => return Ok(target.map_or(Flow::Leave, Flow::Jump)),
            Opcode::G_BRCOND => {
                let condition = self.operand(uses[0], Type::NONE);
                let condition = self.boolean(condition, false);
                self.add_hazard(inst, condition.poison);
                return Ok(branch(self, condition.bits, target));
            }
            Opcode::G_BRJT => return jump_through_table(self, inst),
            Opcode::G_BRINDIRECT => {
                let address = self.operand(uses[0], Type::NONE);
                self.add_hazard(inst, address.is_poison());
                return Ok(jump(self, inst, address.bits));
            }
            Opcode::TARGET | Opcode::COPY => None,
            _ => generic(self, inst)?,
        };
        let Some(results) = results else { return opaque(self, inst) };
        defs.iter().zip(results).try_for_each(|(&def, value)| self.define(inst, def, value))?;
        self.offer_results(inst);
        Ok(Flow::Next)
    }

    /// Offers what the implementation has computed as counterparts. The inner steps of a meaning are none.
    fn offer_results(&self, inst: Inst) {
        let opcode = self.function.insts[inst].opcode;
        let is_new =
            !self.flags.contains(Flags::SPELLED_OUT) && (!only_moves(opcode) || opcode == Opcode::G_MERGE_VALUES);
        let is_offered = is_new && self.stage.commits() && !self.is_specification();
        let Some(counterparts) = self.stage.counterparts.filter(|_| is_offered) else { return };
        for reg in self.function.defs(inst).iter().filter_map(Operand::reg) {
            let lanes = self.values[reg].into_iter().flat_map(|value| value.split(self.type_of(reg).element_bits()));
            lanes.for_each(|lane| counterparts.note_lane(lane, self.function.insts[inst].line));
        }
    }
}
