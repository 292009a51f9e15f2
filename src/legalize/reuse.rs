//! Finds an earlier instruction of the same block that computes the same.

use std::hash::{BuildHasher, Hasher};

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
#[derive(Clone, Copy, PartialEq, Eq)]
struct Scope(Block, u32);

impl Available {
    pub fn clear(&mut self) {
        // Clearing takes time in proportion to the capacity, which one long function may have blown up.
        if self.entries.capacity() > 64 * self.entries.len().max(256) {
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
    /// The first type, the last, and how many there are.
    results: (Type, Type, usize),
    operands: &'a [Operand],
}

impl Builder<'_> {
    /// An instruction of the current block that computes the same as `op`.
    pub(super) fn find_available(&self, op: &Op) -> Option<Inst> {
        self.look_up(op).ok()
    }

    /// The same, or else a new symbolic one, which `when_new` gets to see.
    #[inline]
    pub(super) fn find_or_create(&mut self, op: &Op, when_new: impl FnOnce(&mut Self, Inst)) -> Inst {
        self.look_up(op).unwrap_or_else(|place| {
            let inst = self.create_from(op);
            match place {
                Some((hash, scope)) => self.remember(Entry { hash, scope, inst }),
                None => self.note_effect(inst),
            }
            when_new(self, inst);
            inst
        })
    }

    /// The instruction that `op` repeats, or else where to remember `op` if it may be reused.
    #[inline]
    fn look_up(&self, op: &Op) -> Result<Inst, Option<(u64, Scope)>> {
        let name = if op.name.is_empty() { "" } else { self.function.text(op.name) };
        let (Some(&first_result), Some(&last_result), true) =
            (op.results.first(), op.results.last(), op.memory.is_empty())
        else {
            return Err(None);
        };
        let key = Key {
            opcode: op.opcode,
            name,
            flags: op.flags,
            results: (first_result, last_result, op.results.len()),
            operands: &op.operands,
        };
        let (hash, scope) = self.locate(&key).ok_or(None)?;
        self.find(&key, hash, scope).ok_or(Some((hash, scope)))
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

    #[inline]
    fn key_of(&self, inst: Inst) -> Option<Key<'_>> {
        let (data, (defs, operands)) = (&self.function.insts[inst], self.function.defs_and_uses(inst));
        let is_plain = |def: &Operand| matches!(*def, Operand::Reg(reg) if self.function.vregs[reg].class.is_empty());
        let name = if data.name.is_empty() { "" } else { self.function.text(data.name) };
        let results = (self.ty(defs.first()?.reg()?), self.ty(defs.last()?.reg()?), defs.len());
        defs.iter().all(is_plain).then_some(Key { opcode: data.opcode, name, flags: data.flags, results, operands })
    }

    /// The hash and scope of a key, if it may be reused at all.
    #[inline]
    fn locate(&self, key: &Key) -> Option<(u64, Scope)> {
        if key.opcode.is(Traits::EFFECT | Traits::UNIQUE | Traits::MEMORY) && !key.flags.contains(Flags::PURE) {
            return None;
        }
        let available = &self.state.available;
        let reads_mode = key.opcode.is(Traits::FLOAT) || matches!(key.opcode, Opcode::TARGET | Opcode::G_INTRINSIC);
        let scope = Scope(self.origin.block, if reads_mode { available.mode_changes } else { 0 });
        let mut hasher = available.hasher.build_hasher();
        let place = u64::from(scope.0.as_u32()) << 32 | u64::from(scope.1) << 10 ^ key.opcode as u64;
        // A cheap rolling sum feeds the real hasher, which costs more for each word.
        let mut sum = key.results.0.to_bits();
        for operand in key.operands {
            let word = match *operand {
                Operand::Reg(reg) => reg.as_u32().into(),
                Operand::Imm(value) | Operand::Constant(value) => value as u64,
                Operand::Intrinsic(text) | Operand::Other(text) => available.hasher.hash_one(self.function.text(text)),
                Operand::Physical { .. } => return None,
                other => available.hasher.hash_one(other),
            };
            sum = (sum ^ word).wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(29);
        }
        hasher.write_u128(u128::from(place) << 64 | u128::from(sum));
        Some((hasher.finish(), scope))
    }

    #[inline]
    fn find(&self, key: &Key, hash: u64, scope: Scope) -> Option<Inst> {
        let same_operand = |(a, b): (&Operand, &Operand)| match (*a, *b) {
            (Operand::Intrinsic(a), Operand::Intrinsic(b)) | (Operand::Other(a), Operand::Other(b)) => {
                self.function.text(a) == self.function.text(b)
            }
            _ => a == b,
        };
        let is_same = |other: Key| {
            (other.opcode, other.name, other.flags) == (key.opcode, key.name, key.flags)
                && other.results == key.results
                && other.operands.len() == key.operands.len()
                && other.operands.iter().zip(key.operands).all(same_operand)
        };
        let matches =
            |entry: &Entry| entry.hash == hash && entry.scope == scope && self.key_of(entry.inst).is_some_and(is_same);
        self.state.available.entries.find(hash, matches).map(|entry| entry.inst)
    }
}
