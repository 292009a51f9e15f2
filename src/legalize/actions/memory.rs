//! Actions on loads and stores. The table says which accesses the machine has; these cut others down to them.
//!
//! Memory is little-endian. An access never writes a byte that the original did not, and reads one only by `widenAccess`.

use smallvec::smallvec;

use super::{cut, not_implemented};
use crate::legalize::op::Rewritten;
use crate::legalize::{Emitter, Op};
use crate::mir::Opcode::{self, *};
use crate::mir::{MemFlags, MemOperand, Type, VReg};
use crate::rules::Stop;

/// How a load fills the bits above those that it reads.
fn extension(load: Opcode) -> Opcode {
    match load {
        G_SEXTLOAD => G_SEXT,
        G_ZEXTLOAD => G_ZEXT,
        _ => G_ANYEXT,
    }
}

fn pointer(access: &Op) -> VReg {
    access.reg(access.operands.len() - 1)
}

impl Emitter<'_> {
    fn value_type(&self, access: &Op) -> Type {
        access.type_at(&self.function, 0)
    }

    /// The type of the bits in memory, in the shape of the value as far as that goes.
    fn stored_type(&self, access: &Op) -> Type {
        let (value, memory) = (self.value_type(access), access.memory[0].ty);
        match memory {
            _ if memory.bits() == value.bits() => value,
            _ if value.is_vector() && memory.lanes() == value.lanes() => memory,
            _ => memory.to_scalar(),
        }
    }

    /// The bits that a store writes, as its stored type.
    fn stored_value(&mut self, store: &Op) -> VReg {
        let ty = self.stored_type(store);
        if ty.is_vector() { self.trunc(store.reg(0), ty) } else { self.cast(store.reg(0), ty) }
    }

    /// The result of a load, from a value whose low bits, or the low bits of whose lanes, it has read.
    fn loaded_value(&mut self, load: &Op, bits_read: VReg) -> Rewritten {
        let (ty, stored) = (load.results[0], self.stored_type(load));
        let exact = self.cast(bits_read, stored);
        let extended = self.resize(extension(load.opcode), exact, if stored.is_vector() { ty } else { ty.to_scalar() });
        Ok(smallvec![self.cast(extended, ty)])
    }

    fn load(&mut self, opcode: Opcode, ty: Type, pointer: VReg, memory: MemOperand) -> VReg {
        let opcode = if ty.bits() == memory.ty.bits() { G_LOAD } else { opcode };
        self.emit_one(Op::new(opcode, &[ty], [pointer]).with_memory(memory))
    }

    fn store(&mut self, value: VReg, pointer: VReg, memory: MemOperand) -> Rewritten {
        Ok(self.emit(Op::new(G_STORE, &[], [value, pointer]).with_memory(memory)))
    }

    /// Separates the access from its extension or truncation.
    pub(super) fn access_exactly(&mut self, op: &Op) -> Rewritten {
        let memory = op.memory[0].part(0, self.stored_type(op));
        if op.opcode == G_STORE {
            let value = self.stored_value(op);
            return self.store(value, pointer(op), memory);
        }
        let value = self.load(G_LOAD, memory.ty, pointer(op), memory);
        self.loaded_value(op, value)
    }

    /// Reads more than was asked for. Within the alignment that cannot fault, since no page ends there.
    pub(super) fn widen_access(&mut self, op: &Op, wide: Type) -> Rewritten {
        let mut memory = op.memory[0].part(0, wide);
        if op.opcode == G_STORE || memory.is_ordered() {
            return Err(Stop::refuse("only a load that is neither volatile nor atomic may be widened"));
        } else if wide.bits() <= op.memory[0].ty.bits()
            || u64::from(wide.bytes()) > u64::from(op.memory[0].ty.bytes()).next_multiple_of(memory.align_bytes())
        {
            return Err(Stop::refuse(format!("{wide} must be wider than the access and within its alignment")));
        }
        memory.flags -= MemFlags::DEREFERENCEABLE;
        let value = self.load(G_LOAD, wide, pointer(op), memory);
        self.loaded_value(op, value)
    }

    /// `narrowScalar` and `fewerElements`.
    pub(super) fn narrow_access(&mut self, op: &Op, part: Type) -> Rewritten {
        let (ty, stored, memory) = (self.value_type(op), self.stored_type(op), op.memory[0]);
        if stored.bits() <= part.bits() && !ty.is_vector() {
            if op.opcode == G_STORE {
                let value = self.cast(op.reg(0), part);
                return self.store(value, pointer(op), memory);
            }
            let value = self.load(op.opcode, part, pointer(op), memory);
            let extended = self.resize(extension(op.opcode), value, ty);
            Ok(smallvec![extended])
        } else if ty.is_vector() && stored != ty {
            self.access_exactly(op)
        } else if !part.bits().is_multiple_of(8) || !stored.bits().is_multiple_of(8) {
            self.access_whole_bytes(op)
        } else {
            self.access_in_parts(op, cut(stored, part))
        }
    }

    pub(super) fn lower_access(&mut self, op: &Op) -> Rewritten {
        let (ty, stored) = (self.value_type(op), self.stored_type(op));
        if ty.is_scalable() {
            return Err(not_implemented(op, "lower"));
        } else if ty.is_vector() && stored != ty {
            return self.access_exactly(op);
        } else if !stored.bits().is_multiple_of(8) || stored.is_vector() && stored.bits() == 8 {
            return self.access_whole_bytes(op);
        }
        if matches!(op.opcode, G_SEXTLOAD | G_ZEXTLOAD) {
            let plain = Op { opcode: G_LOAD, ..op.clone() };
            if self.objection(&plain).is_none() {
                let value = self.emit_one(plain);
                return self.loaded_value(op, value);
            }
        }
        let exact = Op::new(if op.opcode == G_STORE { G_STORE } else { G_LOAD }, &[stored], op.regs())
            .with_memory(op.memory[0]);
        if stored != ty && (stored.bits() == 8 || self.is_legal_at(&exact, stored)) {
            return self.access_exactly(op);
        } else if stored.bits() == 8 {
            return Err(Stop::refuse("an access of one byte cannot be split"));
        }
        let first_bits = stored.bits().next_power_of_two() / 2;
        let parts = [(0, first_bits), (first_bits, stored.bits() - first_bits)];
        self.access_in_parts(op, parts.into_iter().map(|(offset, bits)| (offset, stored.part(offset, bits))))
    }

    /// Whether a plain access is legal with a value of this type.
    fn is_legal_at(&mut self, access: &Op, ty: Type) -> bool {
        let mut query = crate::rules::Query::new(access.opcode, &[ty, self.ty(pointer(access))]);
        query.access = (&access.memory[0]).into();
        self.answers_legal(&query)
    }

    /// Accesses a scalar of whole bytes instead. A store clears the padding; a load does not rely on that.
    fn access_whole_bytes(&mut self, op: &Op) -> Rewritten {
        let stored = self.stored_type(op);
        let memory = op.memory[0].part(0, Type::scalar(8 * stored.bytes()));
        let carrier = self.carrier_for(op, memory.ty);
        if op.opcode == G_STORE {
            let value = self.stored_value(op);
            let value = self.cast(value, stored.to_scalar());
            let value = self.resize(if stored.bits() < memory.ty.bits() { G_ZEXT } else { G_ANYEXT }, value, carrier);
            // One mask serves all the bytes of a word, where each byte by itself might need one.
            let value = if carrier.bits() <= self.word().bits() { self.realize(value) } else { value };
            return self.store(value, pointer(op), memory);
        }
        let value = self.load(G_LOAD, carrier, pointer(op), memory);
        self.loaded_value(op, value)
    }

    /// The type of the register for a part of an access: a small one goes through one that is fit to join the parts.
    fn carrier_for(&self, op: &Op, part: Type) -> Type {
        let working = self.working_type(self.value_type(op));
        if part.bits() < working.bits() { working } else { part }
    }

    /// One access for each part, given by its offset in bits and its type.
    fn access_in_parts(&mut self, op: &Op, parts: impl Iterator<Item = (u32, Type)>) -> Rewritten {
        if op.memory[0].ordering.is_some() {
            return Err(Stop::refuse("an atomic access cannot be split"));
        }
        let (ty, stored_bits) = (self.value_type(op), op.memory[0].ty.bits());
        let mut loaded = Vec::new();
        for (offset, part) in parts {
            let carrier = self.carrier_for(op, part);
            let part = if carrier == part { part } else { part.to_scalar() };
            let (pointer, memory) = (self.offset_pointer(pointer(op), offset / 8), op.memory[0].part(offset / 8, part));
            if op.opcode == G_STORE {
                let bits = self.slice(op.reg(0), offset, part);
                let value = self.cast(bits, carrier);
                self.store(value, pointer, memory)?;
            } else if offset + part.bits() < stored_bits {
                // Zeros above each lower part let the parts be joined without masks.
                let value = self.load(G_ZEXTLOAD, carrier, pointer, memory);
                loaded.push(self.cast(value, part));
            } else {
                let value = self.load(op.opcode, carrier, pointer, memory);
                let rest = if ty.bits() == stored_bits { part } else { Type::scalar(ty.bits() - offset) };
                loaded.push(self.resize(extension(op.opcode), value, rest));
            }
        }
        Ok(op.results.iter().map(|&ty| self.pack(ty, &loaded)).collect())
    }
}
