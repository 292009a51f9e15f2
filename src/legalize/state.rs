//! What the emitter knows of a function's instructions and registers while it rewrites them.

use std::borrow::Cow;
use std::ops::Range;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, SecondaryMap};
use hashbrown::HashMap;

use super::glue::Lineage;
use super::notes::Notes;
use super::phis::OpenPhi;
use super::reuse::{Available, Users};
use super::steps::StepData;
use super::{Obstacle, StepId};
use crate::mir::{Block, Function, Inst, Text, VReg};

/// Where an instruction stands in the rebuilding.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Status {
    /// An input instruction that is still to be visited.
    #[default]
    Waiting,
    /// An input instruction that is dead or has been replaced.
    Dropped,
    /// In its block, and legal.
    Placed,
    /// In no block: it describes its result, and is made real only if a real instruction needs it.
    Symbolic,
    /// In its block, and not legal.
    Failed,
}

#[derive(Clone, Copy, Default)]
pub(super) struct InstState {
    pub status: Status,
    pub lineage: Lineage,
    /// Whether the running sweep has found no use for it.
    pub is_dead: bool,
    /// Whether it is a branch after which its block goes on, until that is split.
    pub is_side_exit: bool,
    pub step: PackedOption<StepId>,
    /// The block that it is in or, if it is symbolic, would be put in.
    pub block: PackedOption<Block>,
    /// The rest of the list of [`Users`] that it is in.
    pub earlier_users: Users,
}

#[derive(Clone, Copy, Default)]
pub(super) struct RegState {
    /// For an input register that has been replaced, its value; for a symbolic one, the real register once there is one.
    pub stand_in: PackedOption<VReg>,
    pub users: Users,
    /// Whether a live instruction reads it, as of the last sweep.
    pub is_used: bool,
    /// Whether the running sweep has passed its definition.
    pub is_swept: bool,
    /// Whether it is read before its definition is visited, which unreachable code can do.
    pub is_used_early: bool,
    /// Whether tracing bits stops here.
    pub is_opaque: bool,
}

/// The buffers of a [`Emitter`](super::Emitter), kept from one function to the next.
#[derive(Default)]
pub(super) struct State {
    pub insts: SecondaryMap<Inst, InstState>,
    pub regs: SecondaryMap<VReg, RegState>,
    pub steps: PrimaryMap<StepId, StepData>,
    pub available: Available,
    pub open_phis: Vec<OpenPhi>,
    /// The instructions that could not be legalized, each with the reason.
    pub failures: Vec<(Inst, Obstacle, Cow<'static, str>)>,
    /// The input instructions, block after block.
    pub input: Vec<Inst>,
    /// Where each block's lie among them.
    pub input_ranges: SecondaryMap<Block, Range<usize>>,

    /// Instructions with a lower index are input.
    pub input_count: usize,
    pub has_debug_values: bool,
    pub has_bundles: bool,
    /// For a block with a `G_INVOKE_REGION_START`, the block that holds its instructions from there on.
    pub invoke_regions: HashMap<Block, Block>,
    pub notes: Notes,
    /// The last input instruction that was found to compute with undefined bits.
    pub reads_undefined: PackedOption<Inst>,
    /// Whether the pass is only tidying up, so that the table need not be asked about the input.
    pub is_legal_throughout: bool,
    /// Whether an input instruction has been replaced, so that others may have died.
    pub is_changed: bool,
    /// The operands of the instruction being visited that a value stands in for, as (value, input register).
    pub renamed: Vec<(VReg, VReg)>,
    /// The branches that hooks have put in the middle of blocks, each with the new block that it leads to.
    pub side_exits: Vec<(Inst, Block)>,
    pub looked_up: LookedUp,
    /// The trailers of rewritten instructions that may hold labels.
    pub labelled: Vec<Text>,
    pub step_limit: Option<usize>,
}

/// What hooks have found out about the function, since to search again for each instruction would be quadratic.
#[derive(Default)]
pub(super) struct LookedUp {
    /// The block that follows each in the listing.
    pub next_blocks: HashMap<Block, Block>,
    pub highest_block_number: Option<u32>,
}

impl State {
    /// Forgets the last function.
    pub fn start(&mut self, function: &Function) {
        self.insts.clear();

        self.regs.clear();
        self.make_room(function, 0);
        self.available.clear();
        self.open_phis.clear();
        self.failures.clear();
        self.side_exits.clear();
        self.notes.clear();
        self.invoke_regions.clear();
        self.steps.clear();
        self.looked_up = LookedUp::default();
        self.labelled.clear();
        (self.has_debug_values, self.has_bundles, self.reads_undefined) = (false, false, None.into());
        (self.is_changed, self.is_legal_throughout) = (false, false);
    }

    /// Gives each instruction and register an entry, and some more besides.
    #[cold]
    pub fn make_room(&mut self, function: &Function, spare: usize) {
        self.insts.resize(self.insts.values().len().max(function.insts.len() + spare));
        self.regs.resize(self.regs.values().len().max(function.vregs.len() + spare));
    }

    /// Empties the blocks into `input`.
    pub fn take_input(&mut self, function: &mut Function, blocks: &[Block]) {
        self.input.clear();
        self.input_ranges.clear();
        for &block in blocks {
            let start = self.input.len();
            self.input.append(&mut function.blocks[block].insts);
            self.input_ranges[block] = start..self.input.len();
        }
    }

    pub fn input_of(&self, block: Block) -> &[Inst] {
        &self.input[self.input_ranges[block].clone()]
    }

    /// Makes every instruction of the function an input instruction again. Each keeps its step.
    pub fn start_again(&mut self, function: &Function) {
        function.instructions().for_each(|inst| self.insts[inst].status = Status::Waiting);
        self.regs.values_mut().for_each(|reg| {
            *reg = RegState { is_used: reg.is_used, is_used_early: reg.is_used_early, ..RegState::default() }
        });
        self.available.clear();
        self.is_changed = false;
    }
}
