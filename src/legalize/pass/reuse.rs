//! Finds an earlier instruction of the same block that computes the same.
//!
//! Most registers have few users, so an instruction is listed under the newest of its operands. A hash table holds
//! those that have no register operand, and those for which that list has no room.

use std::hash::BuildHasher;

use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::PackedOption;
use hashbrown::{DefaultHashBuilder, HashTable};

use super::side_table::SideTable;
use crate::legalize::op::Op;
use crate::mir::{Block, Flags, Function, Inst, Opcode, Operand, Text, Traits, Type, VReg};

/// How many instructions are listed under one register.
const MAX_LISTED: u8 = 6;

/// The instructions that may be used again.
#[derive(Default)]
pub(super) struct Reuse {
    /// The last instruction that is listed under each register, and the one before each instruction.
    last_listed: SideTable<VReg, PackedOption<Inst>>,
    listed_before: SideTable<Inst, PackedOption<Inst>>,
    hashed: HashTable<(u32, Inst)>,
    hasher: DefaultHashBuilder,
    /// Instructions with a lower index may have run in another floating-point mode.
    mode_start: usize,
}

/// What makes two instructions the same.
pub(super) struct Key<'a> {
    opcode: Opcode,
    name: Text,
    flags: Flags,
    /// The first type, the last, and how many there are.
    results: (Type, Type, usize),
    operands: &'a [Operand],
}

impl<'a> Key<'a> {
    #[inline(always)]
    pub fn of_op(op: &Op, operands: &'a [Operand]) -> Option<Key<'a>> {
        let results = (*op.results.first()?, *op.results.last()?, op.results.len());
        op.memory.is_empty().then_some(Key { opcode: op.opcode, name: op.name, flags: op.flags, results, operands })
    }

    #[inline(always)]
    pub fn of_inst(function: &'a Function, inst: Inst) -> Option<Key<'a>> {
        let (data, operands) = (&function[inst], function.uses(inst));
        Some(Key {
            opcode: data.opcode,
            name: data.name,
            flags: data.flags,
            results: plain_results(function, inst)?,
            operands,
        })
    }

    /// Whether an instruction has this key.
    fn fits(&self, function: &Function, inst: Inst) -> bool {
        let (data, operands) = (&function[inst], function.uses(inst));
        let same_text = |a: Text, b: Text| a == b || function.text(a) == function.text(b);
        let same_operand = |(a, b): (&Operand, &Operand)| match (*a, *b) {
            (Operand::Reg(a), Operand::Reg(b)) => a == b,
            (Operand::Constant(a), Operand::Constant(b)) => a == b,
            (Operand::Intrinsic(a), Operand::Intrinsic(b)) | (Operand::Other(a), Operand::Other(b)) => same_text(a, b),
            _ => a == b,
        };
        (data.opcode, data.flags, operands.len()) == (self.opcode, self.flags, self.operands.len())
            && operands.iter().zip(self.operands).all(same_operand)
            && same_text(data.name, self.name)
            && plain_results(function, inst) == Some(self.results)
    }
}

/// Where an instruction that has no equal yet is to be remembered.
pub(super) enum Vacancy {
    Listed(VReg),
    Hashed(u32),
    /// It may not be reused.
    None,
}

/// The table takes some bits from each end.
fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl Reuse {
    pub fn clear(&mut self) {
        // Clearing takes time in proportion to the capacity, which one long function may have blown up.
        if self.hashed.capacity() > 64 * self.hashed.len().max(256) {
            self.hashed = HashTable::new();
        }
        self.hashed.clear();
        self.last_listed.clear();
        self.listed_before.clear();
        self.mode_start = 0;
    }

    /// An instruction with this key that `is_here`, which only those of `block` can be.
    #[inline(always)]
    pub fn look_up(
        &self,
        function: &Function,
        key: &Key,
        block: Block,
        is_here: impl Fn(Inst) -> bool,
    ) -> Result<Inst, Vacancy> {
        if key.opcode.is(Traits::EFFECT | Traits::UNIQUE | Traits::MEMORY) && !key.flags.contains(Flags::PURE) {
            return Err(Vacancy::None);
        }
        let mut newest = None;
        for operand in key.operands {
            match *operand {
                Operand::Reg(reg) => newest = newest.max(Some(reg)),
                Operand::Physical { .. } => return Err(Vacancy::None),
                _ => {}
            }
        }
        let is_same = |inst: Inst| {
            is_here(inst) && (inst.index() >= self.mode_start || !reads_mode(key.opcode)) && key.fits(function, inst)
        };
        if let Some(reg) = newest {
            let (mut listed, mut count) = (self.last_listed[reg], 0);
            while let Some(inst) = listed.expand() {
                if function[inst].opcode == key.opcode && is_same(inst) {
                    return Ok(inst);
                }
                (listed, count) = (self.listed_before[inst], count + 1);
            }
            if count < MAX_LISTED {
                return Err(Vacancy::Listed(reg));
            }
        }
        self.look_up_hashed(function, key, block, is_same)
    }

    #[inline(never)]
    fn look_up_hashed(
        &self,
        function: &Function,
        key: &Key,
        block: Block,
        is_same: impl Fn(Inst) -> bool,
    ) -> Result<Inst, Vacancy> {
        let hash = self.hash(function, key, block);
        let found = self.hashed.find(spread(hash), |&(other, inst)| other == hash && is_same(inst));
        found.map(|&(_, inst)| inst).ok_or(Vacancy::Hashed(hash))
    }

    #[inline(always)]
    pub fn remember(&mut self, function: &Function, inst: Inst, vacancy: Vacancy) {
        match vacancy {
            Vacancy::Listed(reg) => {
                self.listed_before[inst] = std::mem::replace(&mut self.last_listed[reg], inst.into())
            }
            Vacancy::Hashed(hash) => self.insert(hash, inst),
            Vacancy::None => self.note_effect(function, function[inst].opcode),
        }
    }

    /// Notes an instruction that may write the floating-point mode.
    #[inline(always)]
    pub fn note_effect(&mut self, function: &Function, opcode: Opcode) {
        if opcode.is(Traits::EFFECT) && !opcode.is(Traits::MEMORY) {
            self.mode_start = function.insts.len();
        }
    }

    #[inline(never)]
    fn insert(&mut self, hash: u32, inst: Inst) {
        self.hashed.insert_unique(spread(hash), (hash, inst), |&(hash, _)| spread(hash));
    }

    #[inline(always)]
    fn hash(&self, function: &Function, key: &Key, block: Block) -> u32 {
        let mode_start = if reads_mode(key.opcode) { self.mode_start as u64 } else { 0 };
        let place = u64::from(block.as_u32()) << 32 ^ mode_start << 10 ^ key.opcode as u64;
        // A cheap rolling sum feeds the real hasher, which costs more for each word.
        let mut sum = key.results.0.to_bits();
        for operand in key.operands {
            let word = match *operand {
                Operand::Reg(reg) => reg.as_u32().into(),
                Operand::Imm(value) | Operand::Constant(value) => value as u64,
                other => self.hash_rare_operand(function, other),
            };
            sum = (sum.rotate_left(29) ^ word).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        }
        self.hasher.hash_one(u128::from(place) << 64 | u128::from(sum)) as u32
    }

    #[cold]
    fn hash_rare_operand(&self, function: &Function, operand: Operand) -> u64 {
        match operand {
            Operand::Intrinsic(text) | Operand::Other(text) => self.hasher.hash_one(function.text(text)),
            other => self.hasher.hash_one(other),
        }
    }
}

/// The results as a key states them, if all are registers without a class.
#[inline(always)]
fn plain_results(function: &Function, inst: Inst) -> Option<(Type, Type, usize)> {
    let plain_type = |reg| Some(&function.vregs[reg]).filter(|it| it.class.is_empty()).map(|it| it.ty);
    if let Some(only) = function.insts[inst].only_result() {
        return plain_type(only).map(|ty| (ty, ty, 1));
    }
    let plain_type = |def: &Operand| if let Operand::Reg(reg) = *def { plain_type(reg) } else { None };
    let defs = function.defs(inst);
    let first = plain_type(defs.first()?)?;
    Some((first, defs[1..].iter().try_fold(first, |_, def| plain_type(def))?, defs.len()))
}

fn reads_mode(opcode: Opcode) -> bool {
    opcode.is(Traits::FLOAT) || matches!(opcode, Opcode::TARGET | Opcode::G_INTRINSIC)
}
