//! A proof block by block, for two functions with the same graph of blocks.
//!
//! It is an induction over a run. At the start of a block both have the same unknown memory and registers, and their
//! phis are related. The block must then do the same, leave by the same edge, and relate the phis behind that edge.
//! Values from dominators keep their terms: SSA makes sure that those speak of the latest visit to each block.

use hashbrown::{HashMap, HashSet};

use super::matcher::Matcher;
use super::phis::Relation;
use super::{Attempt, Finding};
use crate::mir::{Block, Dominators, Flags, Opcode, Operand, RegMarks, predecessors, reverse_post_order};
use crate::semantics::compare::{Comparison, Pair};
use crate::semantics::state::{Aim, Precision, Program, Stage, State};
use crate::semantics::terms::{Term, Terms};

/// How a block that has been run ends.
struct Ending<'t> {
    /// When the specification has had undefined behaviour.
    excuse: Term<'t>,
    /// When control goes to the block at each position, if its branches tell.
    exits: Option<HashMap<u32, Term<'t>>>,
}

/// The position of each successor, and the other ways into the block.
fn shape(program: &Program<'_>, block: Block) -> (HashSet<u32>, [bool; 4]) {
    let successors = program.function.blocks[block].successors.iter();
    (successors.map(|&next| program.positions[next]).collect(), program.hidden_entries(block))
}

fn exits<'t>(side: &State<'t>) -> HashMap<u32, Term<'t>> {
    let mut all = HashMap::new();
    for exit in &side.trace.exits {
        all.entry(side.program.positions[exit.to]).and_modify(|when| *when = *when | exit.when).or_insert(exit.when);
    }
    all
}

/// Notes the registers that the implementation may leave changed although each block is right.
fn note_side_effects(stage: &mut Stage<'_>, program: &Program<'_>) {
    let function = program.function;
    for inst in
        function.instructions().filter(|&it| function.insts[it].flags.intersects(Flags::SPELLED_OUT | Flags::PURE))
    {
        let (defs, uses) = function.defs_and_uses(inst);
        for def in defs.iter().chain(uses.iter().filter(|it| it.marks().contains(RegMarks::DEF))) {
            let Operand::Physical { name, .. } = *def else { continue };
            stage.has_routines |= function.text(name) == "model_routine";
            let parts = stage.register_parts(function.text(name), 1);
            stage.side_effects.extend(parts.iter().map(|part| part.root.clone()));
        }
    }
}

impl Attempt<'_> {
    /// Only the coarse one goes on from a lemma that is merely tested.
    pub fn by_blocks(mut self, precision: Precision) -> Finding {
        let (pair @ Pair { specification, implementation, .. }, terms) = (self.pair, Terms::default());
        if specification.function.layout.len() != implementation.function.layout.len() {
            return Finding::OtherShape;
        }
        let matcher = Matcher::new(pair, self.judge, precision == Precision::Coarse);
        let mut stage = Stage::new(&terms, pair.conventions, Aim::Prove(precision), &());
        stage.counterparts = Some(&matcher);
        note_side_effects(&mut stage, implementation);
        let outcome =
            self.all_blocks(&mut [State::new(&stage, specification), State::new(&stage, implementation)], &matcher);
        self.conclude(outcome, matcher.assumption.take())
    }

    fn all_blocks<'t>(&mut self, sides: &mut [State<'t>; 2], matcher: &Matcher<'_>) -> Result<(), Finding> {
        let (stage, program, function) = (sides[0].stage, sides[0].program, sides[0].function);
        let (other, dominators, predecessors) = (sides[1].program, Dominators::of(function), predecessors(function));
        let both = |block: Block| [block, other.function.layout[program.positions[block] as usize]];
        let mut order = reverse_post_order(function);
        let is_hidden =
            |&block: &Block| !dominators.is_reachable(block) && program.hidden_entries(block).contains(&true);
        if !order.iter().any(is_hidden) {
            order.retain(|&block| dominators.is_reachable(block));
        }
        if let Some(&block) = order.iter().find(|&&block| shape(program, block) != shape(other, both(block)[1])) {
            let reason =
                format!("bb.{} has other successors or attributes in the result", function.blocks[block].number);
            return Err(Finding::Differs { reason, values: None });
        }
        let mut endings: HashMap<Block, Ending<'t>> = HashMap::new();
        let mut relations: HashMap<Block, Relation<'t>> = HashMap::new();
        for block in order {
            let is_start = program.positions[block] == 0 && predecessors[block].is_empty();
            let number = if is_start { 0 } else { program.positions[block] + 1 };
            let entering: Vec<Block> =
                predecessors[block].iter().copied().filter(|it| endings.contains_key(it)).collect();
            if function.phis(block).chain(other.function.phis(both(block)[1])).next().is_some() {
                let edges: Vec<_> = entering.iter().map(|&from| both(from)).collect();
                let relation = Relation::guess(sides, both(block), &edges, matcher);
                edges.iter().try_for_each(|&from| self.edge(sides, from, block, &endings[&from[0]], &relation))?;
                relation.assume(sides, number);
                relations.insert(block, relation);
            }
            matcher.restart();
            stage.precedent.take();
            for side in [1, 0] {
                // The unwinder sets the registers that a landing pad reads.
                sides[side].restart(number, program.is_landing_pad(block));
                sides[side].run_block(both(block)[side])?;
            }
            let ending = self.block(sides, block)?;
            for &next in &function.blocks[block].successors {
                relations
                    .get(&next)
                    .into_iter()
                    .try_for_each(|relation| self.edge(sides, both(block), next, &ending, relation))?;
            }
            endings.insert(block, ending);
        }
        Ok(())
    }

    fn block<'t>(&mut self, [wanted, got]: &[State<'t>; 2], block: Block) -> Result<Ending<'t>, Finding> {
        let (function, never) = (wanted.function, wanted.stage.terms.truth(false));
        let mut comparison = Comparison::new(wanted, got, never);
        comparison.traces();
        let (old, new) = (exits(wanted), exits(got));
        let mut positions: Vec<u32> = old.keys().chain(new.keys()).copied().collect();
        positions.sort_unstable();
        positions.dedup();
        for position in positions {
            let [old, new] = [&old, &new].map(|exits| exits.get(&position).copied().unwrap_or(never));
            let target = function.blocks[function.layout[position as usize]].number;
            comparison.same(old, new, || format!("the branch to bb.{target} may go another way"));
        }
        match (wanted.trace.jump, got.trace.jump) {
            (Some(old), Some(new)) if old.bits() == new.bits() => {
                comparison.same(old, new, || "the jump may go elsewhere".into())
            }
            (None, None) => {}
            _ => comparison.doubt("only one of the two ends in an indirect jump".into()),
        }
        let has_block = |&inst: &_| function.uses(inst).iter().any(|operand| operand.block().is_some());
        let mut branches = function.blocks[block].insts.iter().filter(|inst| has_block(inst));
        let is_plain =
            branches.all(|&it| matches!(function.insts[it].opcode, Opcode::G_BR | Opcode::G_BRCOND | Opcode::G_PHI));
        let ending =
            Ending { excuse: comparison.excuse, exits: (is_plain && wanted.trace.jump.is_none()).then_some(old) };
        self.discharge(wanted.stage, comparison, &format!("bb.{}", function.blocks[block].number)).map(|()| ending)
    }

    fn edge<'t>(
        &mut self,
        sides: &mut [State<'t>; 2],
        from: [Block; 2],
        to: Block,
        ending: &Ending<'t>,
        relation: &Relation<'t>,
    ) -> Result<(), Finding> {
        let (stage, program, values) = (sides[0].stage, sides[0].program, relation.on_edge(sides, from));
        // Control may leave by a hidden edge before the block's undefined behaviour, and whatever its branches say.
        let is_hidden = program.hidden_entries(to).contains(&true);
        let when = ending.exits.as_ref().and_then(|exits| exits.get(&program.positions[to]));
        let excuse = if is_hidden {
            stage.terms.truth(false)
        } else {
            when.map_or(ending.excuse, |&when| ending.excuse | !when)
        };
        let mut comparison = Comparison::new(&sides[0], &sides[1], excuse);
        relation.require(sides, &values, &mut comparison);
        self.discharge(stage, comparison, &format!("bb.{}", program.function.blocks[from[0]].number))
    }
}
