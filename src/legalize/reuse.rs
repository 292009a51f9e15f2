//! Finds an earlier instruction of the same block that computes the same.
//!
//! Most registers have few users, so an instruction is listed under the newest of its operands. A hash table holds
//! those that have no register operand, and those for which that list has no room.

use std::hash::BuildHasher;

use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::PackedOption;
use hashbrown::{DefaultHashBuilder, HashTable};

use super::{Emitter, Op};
use crate::mir::{Flags, Inst, Opcode, Operand, Text, Traits, Type, VReg};

/// How many instructions are listed under one register.
const MAX_LISTED: u8 = 6;

/// The reusable instructions that are listed under no register.
#[derive(Default)]
pub(super) struct Available {
    hashed: HashTable<(u32, Inst)>,
    hasher: DefaultHashBuilder,
    /// Instructions with a lower index may have run in another floating-point mode.
    mode_start: usize,
}

/// The instructions that are listed under a register.
#[derive(Clone, Copy, Default)]
pub(super) struct Users {
    last: PackedOption<Inst>,
}

impl Available {
    fn insert(&mut self, hash: u32, inst: Inst) {
        self.hashed.insert_unique(spread(hash), (hash, inst), |&(hash, _)| spread(hash));
    }
    pub fn clear(&mut self) {
        // Clearing takes time in proportion to the capacity, which one long function may have blown up.
        if self.hashed.capacity() > 64 * self.hashed.len().max(256) {
            self.hashed = HashTable::new();
        }
        self.hashed.clear();
        self.mode_start = 0;
    }
}

/// What makes two instructions the same.
struct Key<'a> {
    opcode: Opcode,
    name: Text,
    flags: Flags,
    /// The first type, the last, and how many there are.
    results: (Type, Type, usize),
    operands: &'a [Operand],
}

/// Where an instruction that has no equal yet is to be remembered.
enum Vacancy {
    Listed(VReg),
    Hashed(u32),
    /// It may not be reused.
    None,
}

/// The table takes some bits from each end.
fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl Emitter<'_> {
    /// An instruction of the current block that computes the same as `op`.
    pub(super) fn find_available(&self, op: &Op) -> Option<Inst> {
        self.look_up_op(op, &op.operands).ok()
    }

    /// An instruction of the current block that computes `op` on these operands, or else a new symbolic one, which
    /// `when_new` gets to see.
    #[inline(always)]
    pub(super) fn find_or_create(
        &mut self,
        op: &Op,
        operands: &[Operand],
        when_new: impl FnOnce(&mut Self, Inst),
    ) -> Inst {
        match self.look_up_op(op, operands) {
            Ok(earlier) => earlier,
            Err(vacancy) => {
                let inst = self.create_with_operands(op, operands);
                self.remember(inst, vacancy);
                when_new(self, inst);
                inst
            }
        }
    }

    /// Offers an input instruction, unless the block has the same already, which this then gives.
    pub(super) fn offer_input(&mut self, inst: Inst) -> Option<Inst> {
        let (data, operands) = (&self.function.insts[inst], self.function.uses(inst));
        let results = self.plain_results(inst)?;
        let found = self.look_up(&Key { opcode: data.opcode, name: data.name, flags: data.flags, results, operands });
        found.map_err(|vacancy| self.remember(inst, vacancy)).ok()
    }

    /// Notes an instruction that may write the floating-point mode.
    #[inline]
    pub(super) fn note_effect(&mut self, opcode: Opcode) {
        if opcode.is(Traits::EFFECT) && !opcode.is(Traits::MEMORY) {
            self.state.available.mode_start = self.function.insts.len();
        }
    }

    #[inline(always)]
    fn remember(&mut self, inst: Inst, vacancy: Vacancy) {
        match vacancy {
            Vacancy::Listed(reg) => {
                let earlier = std::mem::replace(&mut self.state.regs[reg].users, Users { last: inst.into() });
                self.state.insts[inst].earlier_users = earlier;
            }
            Vacancy::Hashed(hash) => self.state.available.insert(hash, inst),
            Vacancy::None => self.note_effect(self.function.insts[inst].opcode),
        }
    }

    #[inline(always)]
    fn look_up_op(&self, op: &Op, operands: &[Operand]) -> Result<Inst, Vacancy> {
        let (Some(&first), Some(&last), true) = (op.results.first(), op.results.last(), op.memory.is_empty()) else {
            return Err(Vacancy::None);
        };
        let results = (first, last, op.results.len());
        self.look_up(&Key { opcode: op.opcode, name: op.name, flags: op.flags, results, operands })
    }

    #[inline(always)]
    fn look_up(&self, key: &Key) -> Result<Inst, Vacancy> {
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
        let Some(reg) = newest else { return self.look_up_hashed(key) };
        let (mut users, mut count) = (self.state.regs[reg].users, 0);
        while let Some(user) = users.last.expand() {
            if self.function.insts[user].opcode == key.opcode && self.computes(user, key) {
                return Ok(user);
            }
            (users, count) = (self.state.insts[user].earlier_users, count + 1);
        }
        if count < MAX_LISTED { Err(Vacancy::Listed(reg)) } else { self.look_up_hashed(key) }
    }

    fn look_up_hashed(&self, key: &Key) -> Result<Inst, Vacancy> {
        let available = &self.state.available;
        let mode_start = if reads_mode(key.opcode) { available.mode_start as u64 } else { 0 };
        let place = u64::from(self.origin.block.as_u32()) << 32 ^ mode_start << 10 ^ key.opcode as u64;
        // A cheap rolling sum feeds the real hasher, which costs more for each word.
        let mut sum = key.results.0.to_bits();
        for operand in key.operands {
            let word = match *operand {
                Operand::Reg(reg) => reg.as_u32().into(),
                Operand::Imm(value) | Operand::Constant(value) => value as u64,
                other => self.hash_rare_operand(other),
            };
            sum = (sum.rotate_left(29) ^ word).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        }
        let hash = available.hasher.hash_one(u128::from(place) << 64 | u128::from(sum)) as u32;
        let found = available.hashed.find(spread(hash), |&(other, inst)| other == hash && self.computes(inst, key));
        found.map(|&(_, inst)| inst).ok_or(Vacancy::Hashed(hash))
    }

    #[cold]
    fn hash_rare_operand(&self, operand: Operand) -> u64 {
        let hasher = &self.state.available.hasher;
        match operand {
            Operand::Intrinsic(text) | Operand::Other(text) => hasher.hash_one(self.function.text(text)),
            other => hasher.hash_one(other),
        }
    }

    /// Whether an instruction can stand for a new one with this key in the current block.
    fn computes(&self, inst: Inst, key: &Key) -> bool {
        let (data, operands) = (&self.function.insts[inst], self.function.uses(inst));
        let same_text = |a: Text, b: Text| a == b || self.function.text(a) == self.function.text(b);
        let same_operand = |(a, b): (&Operand, &Operand)| match (*a, *b) {
            (Operand::Reg(a), Operand::Reg(b)) => a == b,
            (Operand::Constant(a), Operand::Constant(b)) => a == b,
            (Operand::Intrinsic(a), Operand::Intrinsic(b)) | (Operand::Other(a), Operand::Other(b)) => same_text(a, b),
            _ => a == b,
        };
        (data.opcode, data.flags, operands.len()) == (key.opcode, key.flags, key.operands.len())
            && operands.iter().zip(key.operands).all(same_operand)
            && self.state.insts[inst].block == self.origin.block.into()
            && (inst.index() >= self.state.available.mode_start || !reads_mode(key.opcode))
            && same_text(data.name, key.name)
            && self.plain_results(inst) == Some(key.results)
    }

    /// The results as a key states them, if all are registers without a class.
    #[inline(always)]
    fn plain_results(&self, inst: Inst) -> Option<(Type, Type, usize)> {
        let plain_type = |reg| Some(&self.function.vregs[reg]).filter(|it| it.class.is_empty()).map(|it| it.ty);
        if let Some(only) = self.function.insts[inst].only_result() {
            return plain_type(only).map(|ty| (ty, ty, 1));
        }
        let plain_type = |def: &Operand| if let Operand::Reg(reg) = *def { plain_type(reg) } else { None };
        let defs = self.function.defs(inst);
        let first = plain_type(defs.first()?)?;
        Some((first, defs[1..].iter().try_fold(first, |_, def| plain_type(def))?, defs.len()))
    }
}

fn reads_mode(opcode: Opcode) -> bool {
    opcode.is(Traits::FLOAT) || matches!(opcode, Opcode::TARGET | Opcode::G_INTRINSIC)
}
