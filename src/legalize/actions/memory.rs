//! Actions on loads and stores. The table says which accesses the machine has; these cut others down to them.
//!
//! An access never writes a byte that the original did not, and reads one only by `widenAccess`.

use smallvec::smallvec;

use super::shared::not_implemented;
use crate::legalize::op::{Op, Rewritten, cut};
use crate::legalize::pass::Emitter;
use crate::mir::Opcode::{self, *};
use crate::mir::{MemFlags, MemOperand, Type, VReg};
use crate::rules::{Query, Stop};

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

fn value_type(emitter: &Emitter, access: &Op) -> Type {
    access.type_at(emitter.function(), 0)
}

/// The type of the bits in memory, in the shape of the value as far as that goes.
fn stored_type(emitter: &Emitter, access: &Op) -> Type {
    let (value, memory) = (value_type(emitter, access), access.memory[0].ty);
    match memory {
        _ if memory.bits() == value.bits() => value,
        _ if value.is_vector() && memory.lanes() == value.lanes() => memory,
        _ => memory.to_scalar(),
    }
}

/// The bits that a store writes, as its stored type.
fn stored_value(emitter: &mut Emitter, store: &Op) -> VReg {
    let ty = stored_type(emitter, store);
    if ty.is_vector() { emitter.trunc(store.reg(0), ty) } else { emitter.cast(store.reg(0), ty) }
}

/// Where a part of an access lies among the bits of the scalar with the same bytes.
fn bit_offset(emitter: &Emitter, whole_bytes: u32, offset_bytes: u32, part_bytes: u32) -> u32 {
    8 * if emitter.subtarget().settings().is_big_endian {
        whole_bytes - offset_bytes - part_bytes
    } else {
        offset_bytes
    }
}

/// The result of a load, from a value of its stored type, or a scalar whose low bits it has read.
fn loaded_value(emitter: &mut Emitter, load: &Op, bits_read: VReg) -> Rewritten {
    let (ty, stored) = (load.results[0], stored_type(emitter, load));
    let exact = emitter.bitcast(bits_read, stored);
    let extended = emitter.resize(extension(load.opcode), exact, if stored.is_vector() { ty } else { ty.to_scalar() });
    Ok(smallvec![emitter.cast(extended, ty)])
}

fn emit_load(emitter: &mut Emitter, opcode: Opcode, ty: Type, pointer: VReg, memory: MemOperand) -> VReg {
    let opcode = if ty.bits() == memory.ty.bits() { G_LOAD } else { opcode };
    emitter.emit_one(Op::new(opcode, &[ty], [pointer]).with_memory(memory))
}

fn emit_store(emitter: &mut Emitter, value: VReg, pointer: VReg, memory: MemOperand) -> Rewritten {
    Ok(emitter.emit(Op::new(G_STORE, &[], [value, pointer]).with_memory(memory)))
}

/// Separates the access from its extension or truncation.
pub(super) fn access_exactly(emitter: &mut Emitter, op: &Op) -> Rewritten {
    let memory = op.memory[0].part(0, stored_type(emitter, op));
    if op.opcode == G_STORE {
        let value = stored_value(emitter, op);
        return emit_store(emitter, value, pointer(op), memory);
    }
    let value = emit_load(emitter, G_LOAD, memory.ty, pointer(op), memory);
    loaded_value(emitter, op, value)
}

/// Reads more than was asked for. Within the alignment that cannot fault, since no page ends there.
pub(super) fn widen_access(emitter: &mut Emitter, op: &Op, wide: Type) -> Rewritten {
    let mut memory = op.memory[0].part(0, wide);
    if op.opcode == G_STORE || memory.is_ordered() {
        return Err(Stop::refuse("only a load that is neither volatile nor atomic may be widened"));
    } else if wide.bits() <= op.memory[0].ty.bits()
        || u64::from(wide.bytes()) > u64::from(op.memory[0].ty.bytes()).next_multiple_of(memory.align_bytes())
    {
        return Err(Stop::refuse(format!("{wide} must be wider than the access and within its alignment")));
    }
    memory.flags -= MemFlags::DEREFERENCEABLE;
    let (mut value, stored) = (emit_load(emitter, G_LOAD, wide, pointer(op), memory), stored_type(emitter, op));
    if let offset @ 1.. = bit_offset(emitter, wide.bytes(), 0, stored.bytes()) {
        value = emitter.in_memory_order(value);
        value = emitter.slice(value, offset, stored.to_scalar());
    }
    loaded_value(emitter, op, value)
}

/// `narrowScalar` and `fewerElements`.
pub(super) fn narrow_access(emitter: &mut Emitter, op: &Op, part: Type) -> Rewritten {
    let (ty, stored, memory) = (value_type(emitter, op), stored_type(emitter, op), op.memory[0]);
    if stored.bits() <= part.bits() && !ty.is_vector() {
        if op.opcode == G_STORE {
            let value = emitter.cast(op.reg(0), part);
            return emit_store(emitter, value, pointer(op), memory);
        }
        let value = emit_load(emitter, op.opcode, part, pointer(op), memory);
        let extended = emitter.resize(extension(op.opcode), value, ty);
        Ok(smallvec![extended])
    } else if ty.is_vector() && stored != ty {
        access_exactly(emitter, op)
    } else if !part.bits().is_multiple_of(8) || !stored.bits().is_multiple_of(8) {
        access_whole_bytes(emitter, op)
    } else {
        access_in_parts(emitter, op, cut(stored, part))
    }
}

pub(super) fn lower_access(emitter: &mut Emitter, op: &Op) -> Rewritten {
    let (ty, stored) = (value_type(emitter, op), stored_type(emitter, op));
    if ty.is_scalable() {
        return Err(not_implemented(op, "lower"));
    } else if ty.is_vector() && stored != ty {
        return access_exactly(emitter, op);
    } else if !stored.bits().is_multiple_of(8) || stored.is_vector() && stored.bits() == 8 {
        return access_whole_bytes(emitter, op);
    }
    if matches!(op.opcode, G_SEXTLOAD | G_ZEXTLOAD) {
        let plain = Op { opcode: G_LOAD, ..op.clone() };
        if emitter.accepts(&plain) {
            let value = emitter.emit_one(plain);
            return loaded_value(emitter, op, value);
        }
    }
    let exact =
        Op::new(if op.opcode == G_STORE { G_STORE } else { G_LOAD }, &[stored], op.regs()).with_memory(op.memory[0]);
    if stored != ty && (stored.bits() == 8 || is_legal_at(emitter, &exact, stored)) {
        return access_exactly(emitter, op);
    } else if stored.bits() == 8 {
        return Err(Stop::refuse("an access of one byte cannot be split"));
    }
    let first_bits = stored.bits().next_power_of_two() / 2;
    let parts = [(0, first_bits), (first_bits, stored.bits() - first_bits)];
    access_in_parts(emitter, op, parts.into_iter().map(|(offset, bits)| (offset, stored.part(offset, bits))))
}

/// Whether a plain access is legal with a value of this type.
fn is_legal_at(emitter: &mut Emitter, access: &Op, ty: Type) -> bool {
    let mut query = Query::new(access.opcode, &[ty, emitter.ty(pointer(access))]);
    query.access = (&access.memory[0]).into();
    emitter.answers_legal(&query)
}

/// Accesses a scalar of whole bytes instead. A store clears the padding; a load does not rely on that.
fn access_whole_bytes(emitter: &mut Emitter, op: &Op) -> Rewritten {
    let stored = stored_type(emitter, op);
    let memory = op.memory[0].part(0, Type::scalar(8 * stored.bytes()));
    let carrier = carrier_for(emitter, op, memory.ty);
    if op.opcode == G_STORE {
        let value = stored_value(emitter, op);
        let value = emitter.bitcast(value, stored.to_scalar());
        let value = emitter.resize(if stored.bits() < memory.ty.bits() { G_ZEXT } else { G_ANYEXT }, value, carrier);
        // One mask serves all the bytes of a word, where each byte by itself might need one.
        let value = if carrier.bits() <= emitter.word().bits() { emitter.realize(value) } else { value };
        return emit_store(emitter, value, pointer(op), memory);
    }
    let value = emit_load(emitter, G_LOAD, carrier, pointer(op), memory);
    loaded_value(emitter, op, value)
}

/// The type of the register for a part of an access: a small one goes through one that is fit to join the parts.
fn carrier_for(emitter: &Emitter, op: &Op, part: Type) -> Type {
    let working = emitter.working_type(value_type(emitter, op));
    if part.bits() < working.bits() { working } else { part }
}

/// One access for each part, given by its offset in memory, in bits, and its type.
fn access_in_parts(emitter: &mut Emitter, op: &Op, parts: impl Iterator<Item = (u32, Type)>) -> Rewritten {
    if op.memory[0].ordering.is_some() {
        return Err(Stop::refuse("an atomic access cannot be split"));
    }
    let (ty, stored_bits) = (value_type(emitter, op), op.memory[0].ty.bits());
    let (image, mut loaded) = ((op.opcode == G_STORE).then(|| emitter.in_memory_order(op.reg(0))), Vec::new());
    for (offset, part) in parts {
        let carrier = carrier_for(emitter, op, part);
        let part = if carrier == part { part } else { part.to_scalar() };
        let (pointer, memory) = (emitter.offset_pointer(pointer(op), offset / 8), op.memory[0].part(offset / 8, part));
        let offset = bit_offset(emitter, stored_bits / 8, offset / 8, part.bytes());
        if let Some(image) = image {
            let bits = emitter.slice(image, offset, part);
            let bits = emitter.in_memory_order(bits);
            let value = emitter.cast(bits, carrier);
            emit_store(emitter, value, pointer, memory)?;
        } else if offset + part.bits() < stored_bits {
            // Zeros above each lower part let the parts be joined without masks.
            let value = emit_load(emitter, G_ZEXTLOAD, carrier, pointer, memory);
            loaded.push((offset, emitter.cast(value, part)));
        } else {
            let value = emit_load(emitter, op.opcode, carrier, pointer, memory);
            let rest = if ty.bits() == stored_bits { part } else { Type::scalar(ty.bits() - offset) };
            loaded.push((offset, emitter.resize(extension(op.opcode), value, rest)));
        }
    }
    if image.is_some() {
        return Ok(smallvec![]);
    }
    loaded.sort_by_key(|&(offset, _)| offset);
    let images: Vec<VReg> = loaded.into_iter().map(|(_, part)| emitter.in_memory_order(part)).collect();
    let image = emitter.pack(ty, &images);
    Ok(smallvec![emitter.in_memory_order(image)])
}
