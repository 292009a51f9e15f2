//! The order of instructions, the edges that phis name, and SSA form.

use cranelift_entity::SecondaryMap;

use super::Invalid;
use crate::mir::{Block, Dominators, Flags, Function, Inst, Opcode, Operand, RegMarks, Traits, VReg, predecessors};

/// A register's first definition in the listing.
#[derive(Clone, Copy)]
struct Site {
    block: Block,
    position: u32,
}

struct Checker<'a> {
    function: &'a Function,
    errors: &'a mut Vec<Invalid>,
    sites: SecondaryMap<VReg, Option<Site>>,
    /// Not needed for a single block.
    dominators: Option<Dominators>,
}

pub(super) fn check(function: &Function, errors: &mut Vec<Invalid>) {
    let dominators = (function.layout.len() > 1).then(|| Dominators::of(function));
    let mut sites = SecondaryMap::new();
    sites.resize(function.vregs.len());
    let mut checker = Checker { function, errors, sites, dominators };
    function.layout.iter().for_each(|&block| checker.definitions(block));
    function.layout.iter().for_each(|&block| checker.uses(block));
    checker.edges();
}

impl Checker<'_> {
    #[cold]
    fn blame(&mut self, inst: Inst, reg: VReg, fault: &str) {
        let message = format!("{} {fault}", self.function.display_reg(reg));
        self.errors.push(Invalid { inst, culprit: Some(reg), message });
    }

    #[cold]
    fn report(&mut self, inst: Inst, message: impl Into<String>) {
        self.errors.push(Invalid { inst, culprit: None, message: message.into() });
    }

    fn definitions(&mut self, block: Block) {
        let function = self.function;
        let (mut past_phis, mut terminated) = (false, false);
        for (position, &inst) in function.blocks[block].insts.iter().enumerate() {
            let data = &function.insts[inst];
            if data.opcode.is_phi() && past_phis {
                self.report(inst, "a phi must come before the other instructions of its block");
            }
            // A target instruction may be a terminator that the table does not list.
            let may_follow =
                data.is_terminator() || data.opcode.is(Traits::EXEMPT) || data.flags.contains(Flags::BUNDLED);
            if terminated && !may_follow {
                self.report(inst, format!("{} cannot follow a branch in its block", data.opcode));
            }
            past_phis |= !data.opcode.is_phi();
            terminated |= data.opcode.is(Traits::TERMINATOR);

            let late = function.uses(inst).iter().filter(|operand| operand.marks().contains(RegMarks::DEF));
            for reg in function.defs(inst).iter().chain(late).filter_map(Operand::reg) {
                match self.sites[reg] {
                    Some(_) => self.blame(inst, reg, "is defined twice"),
                    None => self.sites[reg] = Some(Site { block, position: position as u32 }),
                }
            }
        }
    }

    fn uses(&mut self, block: Block) {
        let function = self.function;
        for (position, &inst) in function.blocks[block].insts.iter().enumerate() {
            let opcode = function.insts[inst].opcode;
            if opcode.is_phi() {
                for (index, (value, from)) in function.incoming(inst).enumerate() {
                    if !function.uses(inst)[2 * index].marks().contains(RegMarks::UNDEF) {
                        self.check_use(inst, value, Site { block: from, position: u32::MAX });
                    }
                }
            } else if !opcode.is(Traits::DEBUG) {
                for operand in function.uses(inst) {
                    if let Some(reg) = operand.reg()
                        && !operand.marks().intersects(RegMarks::DEF | RegMarks::UNDEF)
                    {
                        self.check_use(inst, reg, Site { block, position: position as u32 });
                    }
                }
            }
        }
    }

    #[inline]
    fn check_use(&mut self, inst: Inst, reg: VReg, user: Site) {
        match self.sites[reg] {
            None => self.blame(inst, reg, "has no definition"),
            Some(site) if site.block == user.block && site.position < user.position => {}
            Some(site) if site.block == user.block => self.blame(inst, reg, "is used before its definition"),
            Some(site) if self.dominators.as_ref().is_some_and(|tree| tree.dominates(site.block, user.block)) => {}
            Some(_) => self.blame(inst, reg, "is not defined on every path to this use"),
        }
    }

    fn edges(&mut self) {
        let function = self.function;
        if function.layout.iter().all(|&block| function.phis(block).next().is_none()) {
            return;
        }
        let predecessors = predecessors(function);
        // Marks that are compared with the current block or phi, and so never need clearing.
        let mut predecessor_of = SecondaryMap::<Block, Option<Block>>::new();
        let mut bound_by = SecondaryMap::<Block, Option<(Inst, VReg)>>::new();
        for &block in &function.layout {
            let name = |block: Block| format!("bb.{}", function.blocks[block].number);
            predecessors[block].iter().for_each(|&from| predecessor_of[from] = Some(block));
            for phi in function.phis(block) {
                for (value, from) in function.incoming(phi) {
                    if predecessor_of[from] != Some(block) {
                        self.report(phi, format!("{} is not a predecessor of {}", name(from), name(block)));
                    }
                    if bound_by[from].replace((phi, value)).is_some_and(|old| old.0 == phi && old.1 != value) {
                        self.report(phi, format!("the phi has two values for {}", name(from)));
                    }
                }
                let is_reachable = self.dominators.as_ref().is_none_or(|tree| tree.is_reachable(block));
                let lacks = |&&from: &&Block| is_reachable && bound_by[from].is_none_or(|(by, _)| by != phi);
                if let Some(&from) = predecessors[block].iter().find(lacks) {
                    let last =
                        self.function[from].insts.last().filter(|&&last| self.function[last].opcode == Opcode::TARGET);
                    let open_end = last
                        .filter(|&&last| !self.function[last].is_barrier() && !self.function[from].lists_successors);
                    let hint = open_end.map_or(String::new(), |&last| {
                        let ending = self.function.opcode_name(last);
                        format!("; if control never passes {ending}, list it under the table's `instructions` as `[terminator, barrier]`")
                    });
                    self.report(phi, format!("the phi has no value for the predecessor {}{hint}", name(from)));
                }
            }
        }
    }
}
