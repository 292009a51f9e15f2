//! Finds an earlier instruction of the same block that computes the same.

use std::hash::{BuildHasher, Hash, Hasher};

use hashbrown::{DefaultHashBuilder, HashTable};

use super::{Builder, Op};
use crate::mir::{Block, Flags, Inst, Opcode, Operand, Traits, Type};

/// The reusable instructions of all blocks.
#[derive(Default)]
pub(super) struct Available {
    entries: HashTable<Entry>,
    hasher: DefaultHashBuilder,
    /// How many instructions so far may have changed the floating-point mode.
    mode_changes: u32,
}

#[derive(Clone, Copy)]
struct Entry {
    hash: u64,
    scope: Scope,
    inst: Inst,
}

/// Instructions are shared only within a block, and those that read the floating-point mode only while it stays.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Scope(Block, u32);

impl Available {
    pub fn clear(&mut self) {
        // Clearing takes time in proportion to the capacity, which one long function may have blown up.
        if self.entries.capacity() > 8 * self.entries.len().max(256) {
            self.entries = HashTable::new();
        }
        self.entries.clear();
    }
}

/// What makes two instructions the same.
struct Key<'a> {
    opcode: Opcode,
    name: &'a str,
    flags: Flags,
    first_result: Type,
    result_count: usize,
    operands: &'a [Operand],
}

impl Builder<'_> {
    /// An instruction of the current block that computes the same as `op`.
    pub(super) fn find_available(&self, op: &Op) -> Option<Inst> {
        let name = if op.name.is_empty() { "" } else { self.function.text(op.name) };
        let (first_result, result_count) = (*op.results.first()?, op.results.len());
        let key = Key { opcode: op.opcode, name, flags: op.flags, first_result, result_count, operands: &op.operands };
        let (hash, scope) = self.locate(&key).filter(|_| op.memory.is_empty())?;
        self.find(&key, hash, scope).filter(|&inst| {
            self.function.defs(inst).last().and_then(Operand::reg).map(|reg| self.ty(reg)) == op.results.last().copied()
        })
    }

    /// Lets later instructions of the current block reuse a new one.
    pub(super) fn offer(&mut self, inst: Inst) {
        match self.key_of(inst).and_then(|key| self.locate(&key)) {
            Some((hash, scope)) => self.remember(Entry { hash, scope, inst }),
            None => self.note_effect(inst),
        }
    }

    /// Offers an input instruction, unless the block has the same already, which this then gives.
    pub(super) fn offer_input(&mut self, inst: Inst) -> Option<Inst> {
        let key = self.key_of(inst)?;
        let (hash, scope) = self.locate(&key)?;
        let earlier = self.find(&key, hash, scope);
        if earlier.is_none() {
            self.remember(Entry { hash, scope, inst });
        }
        earlier
    }

    /// Notes an instruction that may write the floating-point mode.
    pub(super) fn note_effect(&mut self, inst: Inst) {
        let opcode = self.function.insts[inst].opcode;
        if opcode.is(Traits::EFFECT) && !opcode.is(Traits::MEMORY) {
            self.state.available.mode_changes += 1;
        }
    }

    fn remember(&mut self, entry: Entry) {
        self.state.available.entries.insert_unique(entry.hash, entry, |entry| entry.hash);
    }

    fn key_of(&self, inst: Inst) -> Option<Key<'_>> {
        let (data, defs) = (&self.function.insts[inst], self.function.defs(inst));
        let is_plain = |def: &Operand| matches!(*def, Operand::Reg(reg) if self.function.vregs[reg].class.is_empty());
        if !defs.iter().all(is_plain) || !self.function.memory(inst).is_empty() {
            return None;
        }
        let name = if data.name.is_empty() { "" } else { self.function.text(data.name) };
        let (first_result, operands) = (self.ty(defs.first()?.reg()?), self.function.uses(inst));
        Some(Key { opcode: data.opcode, name, flags: data.flags, first_result, result_count: defs.len(), operands })
    }

    /// The hash and scope of a key, if it may be reused at all.
    fn locate(&self, key: &Key) -> Option<(u64, Scope)> {
        if key.opcode.is(Traits::EFFECT | Traits::UNIQUE | Traits::MEMORY) && !key.flags.contains(Flags::PURE) {
            return None;
        }
        let available = &self.state.available;
        let reads_mode = key.opcode.is(Traits::FLOAT) || matches!(key.opcode, Opcode::TARGET | Opcode::G_INTRINSIC);
        let scope = Scope(self.origin.block, if reads_mode { available.mode_changes } else { 0 });
        let mut hasher = available.hasher.build_hasher();
        (key.opcode as u32, scope, key.first_result).hash(&mut hasher);
        for operand in key.operands {
            match *operand {
                Operand::Reg(reg) => hasher.write_u32(reg.as_u32()),
                Operand::Imm(value) | Operand::Constant(value) => hasher.write_i64(value),
                Operand::Intrinsic(text) | Operand::Other(text) => self.function.text(text).hash(&mut hasher),
                Operand::Physical { .. } => return None,
                other => other.hash(&mut hasher),
            }
        }
        Some((hasher.finish(), scope))
    }

    fn find(&self, key: &Key, hash: u64, scope: Scope) -> Option<Inst> {
        let same_operand = |(a, b): (&Operand, &Operand)| match (*a, *b) {
            (Operand::Intrinsic(a), Operand::Intrinsic(b)) | (Operand::Other(a), Operand::Other(b)) => {
                self.function.text(a) == self.function.text(b)
            }
            _ => a == b,
        };
        let is_same = |other: Key| {
            (other.opcode, other.name, other.flags) == (key.opcode, key.name, key.flags)
                && (other.first_result, other.result_count) == (key.first_result, key.result_count)
                && other.operands.len() == key.operands.len()
                && other.operands.iter().zip(key.operands).all(same_operand)
        };
        let matches =
            |entry: &Entry| entry.hash == hash && entry.scope == scope && self.key_of(entry.inst).is_some_and(is_same);
        self.state.available.entries.find(hash, matches).map(|entry| entry.inst)
    }
}
