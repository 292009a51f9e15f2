//! The opcodes that use memory.

use smallvec::smallvec;

use super::instance::Instance;
use super::lanes::{lane, lanewise};
use crate::mir::Opcode::{self, *};
use crate::mir::{Inst, MemFlags, MemOperand, Operand, Ordering, Type};
use crate::semantics::scalable::fixed;
use crate::semantics::state::{Access, Aim, EffectKind, Halt, Memory, Place, Pointee, State, Step, Value};
use crate::semantics::terms::{Moment, Op, Source, SourceKind, Term};

/// The most bytes for which a `G_MEMCPY` or the like is followed one by one.
const MAX_BULK_BYTES: u32 = 4096;

/// What a pointer operand points to.
#[derive(Clone, Copy)]
enum Target<'t> {
    Shared(Place<'t>),
    /// With whether the pointer is poison. That only spoils the values, since the offset must fit whatever its bits
    /// are.
    Private(Pointee<'t>, Term<'t>),
}

pub(super) fn access<'t>(state: &mut State<'t>, each: &Instance<'t>) -> Result<Option<Vec<Value<'t>>>, Halt> {
    state.check_reached(each.inst)?;
    let accesses = state.function.memory(each.inst);
    let access = match (each.opcode, accesses.first()) {
        (G_PREFETCH, _) => return Ok(Some(Vec::new())),
        (G_MEMCPY | G_MEMCPY_INLINE | G_MEMMOVE | G_MEMSET | G_MEMSET_INLINE | G_BZERO, Some(_)) => {
            return bulk(state, each, accesses);
        }
        (_, Some(access)) if !access.ty.is_none() => &MemOperand { ty: fixed(access.ty), ..*access },
        _ => return Ok(None),
    };
    let results = match each.opcode {
        G_LOAD | G_ZEXTLOAD | G_SEXTLOAD => vec![load_value(state, each, access)],
        G_INDEXED_LOAD | G_INDEXED_ZEXTLOAD | G_INDEXED_SEXTLOAD => {
            let (plain, moved) = indexed(each, 0);
            vec![load_value(state, &plain, access), moved]
        }
        G_INDEXED_STORE => {
            let (plain, moved) = indexed(each, 1);
            store_value(state, &plain, access);
            vec![moved]
        }
        G_FPEXTLOAD => {
            let narrow = load_value(state, &Instance { results: smallvec![access.ty], ..each.clone() }, access);
            let Some(wide) = convert(state, each, G_FPEXT, narrow, [access.ty, each.results[0]]) else {
                return Ok(None);
            };
            vec![wide]
        }
        G_FPTRUNCSTORE => {
            let mut plain = each.clone();
            let narrow = convert(state, each, G_FPTRUNC, each.args[0], [each.types[0], access.ty]);
            let Some(narrow) = narrow else { return Ok(None) };
            (plain.args[0], plain.types[0]) = (narrow, access.ty);
            store_value(state, &plain, access);
            Vec::new()
        }
        G_STORE => {
            store_value(state, each, access);
            Vec::new()
        }
        _ => match atomic(state, each, access) {
            Some(results) => results,
            None => return Ok(None),
        },
    };
    if access.ordering.is_some() {
        state.known_effect(each.inst, EffectKind::Atomic, "an atomic access", Vec::new());
    }
    Ok(Some(results))
}

/// Its first operand numbers the orderings as the IR does.
pub(super) fn fence<'t>(state: &mut State<'t>, each: &Instance<'t>) -> Option<Vec<Value<'t>>> {
    let orderings = [Ordering::Acquire, Ordering::Release, Ordering::AcqRel, Ordering::SeqCst];
    let ordering = *orderings.get(each.immediate().checked_sub(4)? as usize)?;
    state.known_effect(each.inst, EffectKind::Fence(ordering, each.uses[1].imm()?), "a fence", Vec::new());
    Some(Vec::new())
}

/// Where the pointer operand at `index` points, for an access of `bytes` bytes.
fn target<'t>(state: &mut State<'t>, each: &Instance<'t>, index: usize, bytes: u32, access: &MemOperand) -> Target<'t> {
    let pointer = state.undefined.seen(each.args[index]);
    if let Some(pointee @ Pointee { object, offset }) = pointer.pointee {
        let (object, align_bytes) = (&state.frame.objects[object], access.align_bytes());
        // An entry of a jump table is read whole, and ends where the next starts.
        let entry_bytes = object.entries.first().map(|entry| entry.bits() / 8);
        let is_refused = entry_bytes.is_some_and(|it| it != bytes || !state.frame.entry_format.is_known)
            || object.is_constant && access.flags.contains(MemFlags::STORE)
            || align_bytes > object.align_bytes;
        let limit = (object.size_bytes + 1).saturating_sub(if entry_bytes.is_some() { 1 } else { bytes.into() });
        let misalignment = offset & offset.like(align_bytes.max(entry_bytes.unwrap_or(1).into()) - 1);
        let is_wrong = !offset.is_below(limit) | misalignment.is_nonzero() | offset.terms.truth(is_refused);
        state.add_hazard(each.inst, is_wrong);
        return Target::Private(pointee, pointer.is_poison());
    }
    state.add_hazard(each.inst, pointer.is_poison());
    // A pointer that was widened for the access still stands for the narrower one that the memory operand names.
    let named_bits = state.stage.conventions.dialect.pointer_bits(access.address_space);
    let place = match access.address_space != 0 && named_bits < pointer.width() {
        true => narrow_place(state, pointer.bits, access.address_space, named_bits),
        false => state.place(each.types[index].address_space().unwrap_or(0), pointer.bits),
    };
    // No object reaches past the end of its address space.
    if state.is_specification() && bytes > 1 && !state.stage.is_coarse() {
        state.add_hazard(each.inst, (!place.address).is_below(u64::from(bytes) - 1));
    }
    Target::Shared(place)
}

/// Where a widened pointer points in the address space of its `bits`. The step that led to it is one there too.
fn narrow_place<'t>(state: &mut State<'t>, pointer: Term<'t>, address_space: u32, bits: u32) -> Place<'t> {
    /// Steps come shortly before their access.
    const MAX_SEARCH: usize = 64;
    let mut steps = state.stretch.steps.iter().rev().take(MAX_SEARCH).filter(|it| it.from.address.bits() > bits);
    let leads_here = |step: &&Step<'t>| (step.from.address + step.from.address.like(step.bytes)).is_same_as(pointer);
    if let Some(&Step { from, bytes, leaves }) = steps.find(leads_here) {
        let from = state.place(address_space, from.address.zext(bits));
        state.stretch.steps.push(Step { from, bytes, leaves });
    }
    state.place(address_space, pointer.zext(bits))
}

fn read_memory<'t>(
    state: &mut State<'t>,
    inst: Inst,
    target: Target<'t>,
    bytes: u32,
    access: &MemOperand,
) -> Value<'t> {
    let (stage, moment) = (state.stage, state.moment());
    let place = match target {
        Target::Shared(place) => place,
        Target::Private(Pointee { object, offset }, is_poison) => {
            let value = match &state.frame.objects[object] {
                it if it.entries.is_empty() => it.memory.read_private(stage, offset, bytes, moment.block),
                _ => state.byte_order().swap_bytes(Value::plain(state.frame.entry(object, offset).zext(8 * bytes))),
            };
            return value.poison_if(is_poison | state.frame.objects[object].is_spoiled);
        }
    };
    state.stretch.accesses.push(Access { inst, place, bytes, is_load: true, stored: None, operand: *access });
    let mut value = state.load(place, bytes);
    if access.is_ordered() && stage.aim != Aim::Run {
        let flipped = |offset| {
            let moment = Moment { bytes: state.ordered_bytes + offset, ..moment };
            let source = Source { kind: SourceKind::Interference, address_space: place.address_space, moment };
            Value::plain(stage.terms.make(Op::Read(source), 8, &[place.plus(offset).address]))
        };
        value.bits = value.bits ^ Memory::value_of((0..bytes).map(flipped)).bits;
        state.ordered_bytes += bytes;
    }
    value
}

fn write_memory<'t>(state: &mut State<'t>, inst: Inst, target: Target<'t>, value: Value<'t>, access: &MemOperand) {
    match target {
        Target::Shared(place) => {
            state.memory.write(place, value);
            let (bytes, stored) = (value.width() / 8, Some(value));
            state.stretch.accesses.push(Access { inst, place, bytes, is_load: false, stored, operand: *access });
        }
        Target::Private(Pointee { object, .. }, _) if state.frame.objects[object].is_constant => {}
        Target::Private(Pointee { object, offset }, is_poison) => {
            state.frame.changed.push(object);
            let object = &mut state.frame.objects[object];
            object.memory.write(Place::private(offset), value);
            object.is_spoiled = object.is_spoiled | is_poison;
        }
    }
}

/// The scalar with the bytes that an access reads.
fn read_scalar<'t>(state: &mut State<'t>, inst: Inst, target: Target<'t>, access: &MemOperand) -> Value<'t> {
    state.byte_order().swap_bytes(read_memory(state, inst, target, access.ty.bytes(), access))
}

fn write_value<'t>(state: &mut State<'t>, inst: Inst, target: Target<'t>, value: Value<'t>, access: &MemOperand) {
    let scalar = state.byte_order().swap_lanes(value, access.ty);
    let padded = state.undefined.resize(scalar, scalar.width().next_multiple_of(8));
    write_memory(state, inst, target, state.byte_order().swap_bytes(padded), access);
}

fn load_value<'t>(state: &mut State<'t>, each: &Instance<'t>, access: &MemOperand) -> Value<'t> {
    let target = target(state, each, 0, access.ty.bytes(), access);
    let bytes = read_scalar(state, each.inst, target, access);
    // A type that does not fill its bytes may only be loaded from where it was stored, with its padding clear.
    if state.is_specification() {
        state.add_hazard(each.inst, !bytes.bits.fits(access.ty.bits(), false));
    }
    let value =
        state.byte_order().swap_lanes(bytes.extract(0, access.ty.bits()), lanes_in_memory(access.ty, each.results[0]));
    let (from, to) = lane_widths(access.ty, each.results[0]);
    let extend = |lane: Value<'t>| match each.opcode {
        G_LOAD | G_INDEXED_LOAD => state.undefined.resize(lane, to),
        opcode => lane.map(|term| term.extend(to, matches!(opcode, G_SEXTLOAD | G_INDEXED_SEXTLOAD))),
    };
    if from == to { value } else { Value::concat(&value.split(from).into_iter().map(extend).collect::<Vec<_>>()) }
}

fn store_value<'t>(state: &mut State<'t>, each: &Instance<'t>, access: &MemOperand) {
    let (target, (to, from)) =
        (target(state, each, 1, access.ty.bytes(), access), lane_widths(access.ty, each.types[0]));
    let lanes: Vec<_> = each.args[0].split(from).into_iter().map(|lane| state.undefined.resize(lane, to)).collect();
    let access = &MemOperand { ty: lanes_in_memory(access.ty, each.types[0]), ..*access };
    write_value(state, each.inst, target, Value::concat(&lanes), access);
}

/// A copy or a fill that the implementation keeps is one effect. The bytes are followed only if it does not.
fn bulk<'t>(
    state: &mut State<'t>,
    each: &Instance<'t>,
    accesses: &[MemOperand],
) -> Result<Option<Vec<Value<'t>>>, Halt> {
    let (stage, length) = (state.stage, each.args[each.args.len() - 1]);
    let copies = matches!(each.opcode, G_MEMCPY | G_MEMCPY_INLINE | G_MEMMOVE);
    let known = length.bits.as_constant().or_else(|| stage.guide.pin(length.bits).filter(|_| stage.aim == Aim::Run));
    let summary = (if copies { G_MEMCPY } else { G_MEMSET }, known.clone());
    let is_kept = match state.is_specification() {
        true => stage.precedent.borrow().bulk.get(&state.trace.stretches.len()) == Some(&summary),
        false => stage.precedent.borrow_mut().bulk.insert(state.trace.stretches.len(), summary).is_none(),
    };
    let second = match each.opcode {
        G_BZERO => Value::plain(stage.terms.constant(0, 8)),
        G_MEMSET | G_MEMSET_INLINE => state.undefined.resize(each.args[1], 8),
        _ if accesses.len() < 2 => return Ok(None),
        _ => each.args[1],
    };
    let Some(bytes) = known.and_then(|it| u32::try_from(it).ok()).filter(|&it| it <= MAX_BULK_BYTES && !is_kept) else {
        if stage.aim == Aim::Run {
            return Err(Halt::Unsupported(format!("{} is followed for at most {MAX_BULK_BYTES} bytes", each.opcode)));
        }
        let spaces: Vec<_> = each.types.iter().filter_map(|ty| ty.address_space()).collect();
        let form = format!("a {} in {spaces:?}", if copies { "copy" } else { "fill" });
        let may_be_last = each.uses.last().and_then(Operand::imm).is_some_and(|it| it != 0);
        let kind = EffectKind::Bulk { may_overlap: each.opcode == G_MEMMOVE, may_be_last };
        // No object is larger than its address space.
        let size_bits = each.args[0].width().min(length.width());
        state.add_hazard(each.inst, !length.bits.fits(size_bits, false));
        let operands = vec![each.args[0], second, length.map(|term| term.zext(size_bits).zext(size_bits.max(64)))];
        state.known_effect(each.inst, kind, &form, operands);
        return Ok(Some(Vec::new()));
    };
    if bytes > 0 {
        let destination = target(state, each, 0, bytes, &accesses[0]);
        let mut data = Value::concat(&vec![second; if copies { 1 } else { bytes as usize }]);
        if copies {
            let source = target(state, each, 1, bytes, &accesses[1]);
            data = read_memory(state, each.inst, source, bytes, &accesses[1]);
            if each.opcode != G_MEMMOVE && each.types[0] == each.types[1] {
                let distance = second.bits - each.args[0].bits;
                state.add_hazard(each.inst, distance.is_nonzero() & distance.abs().is_below(bytes.into()));
            }
        }
        write_memory(state, each.inst, destination, data, &accesses[0]);
    }
    Ok(Some(Vec::new()))
}

/// The change of format that is part of an access.
fn convert<'t>(
    state: &mut State<'t>,
    each: &Instance<'t>,
    opcode: Opcode,
    value: Value<'t>,
    [from, to]: [Type; 2],
) -> Option<Value<'t>> {
    let conversion = Instance { opcode, results: smallvec![to], types: smallvec![from], args: vec![value], ..*each };
    (from.lanes() == to.lanes()).then(|| lanewise(state, &conversion)?.pop())?
}

/// An atomic operation that reads and writes.
fn atomic<'t>(state: &mut State<'t>, each: &Instance<'t>, access: &MemOperand) -> Option<Vec<Value<'t>>> {
    let is_exchange = matches!(each.opcode, G_ATOMIC_CMPXCHG | G_ATOMIC_CMPXCHG_WITH_SUCCESS);
    if !is_exchange && !each.opcode.name().starts_with("G_ATOMICRMW_") {
        return None;
    }
    let (ty, target) = (each.results[0], target(state, each, 0, access.ty.bytes(), access));
    let (bits, accesses) = (access.ty.bits().min(ty.bits()), state.stretch.accesses.len());
    let old = read_scalar(state, each.inst, target, access).extract(0, bits);
    let old = state.byte_order().swap_lanes(old, access.ty);
    state.stretch.accesses.truncate(accesses);
    let [operand, replacement] = [1, each.args.len() - 1].map(|index| each.args[index].extract(0, bits));
    let is_expected = Value::plain(old.bits.equals(operand.bits)).poison_if(old.is_poison() | operand.is_poison());
    let new = if is_exchange {
        Value::select(is_expected.bits, replacement, old).poison_if(is_expected.poison)
    } else {
        let lane_bits = if ty.is_vector() { ty.element_bits() } else { bits };
        let pairs = old.split(lane_bits).into_iter().zip(operand.split(lane_bits));
        Value::concat(&pairs.map(|(old, operand)| update(state, each, old, operand)).collect::<Option<Vec<_>>>()?)
    };
    write_value(state, each.inst, target, new, access);
    state.stretch.accesses[accesses..].iter_mut().for_each(|both| both.is_load = true);
    let success = each.results.get(1).map(|ty| is_expected.map(|term| term.zext(ty.bits())));
    Some([state.undefined.resize(old, ty.bits())].into_iter().chain(success).collect())
}

fn update<'t>(state: &mut State<'t>, each: &Instance<'t>, old: Value<'t>, operand: Value<'t>) -> Option<Value<'t>> {
    let (a, b, one) = (old.bits, operand.bits, old.bits.like(1));
    let direct = |bits| Some(Value::plain(bits).poison_if(old.is_poison() | operand.is_poison()));
    let opcode = match each.opcode {
        G_ATOMICRMW_XCHG => return Some(operand),
        G_ATOMICRMW_NAND => return direct(!(a & b)),
        G_ATOMICRMW_UINC_WRAP => return direct(a.less(b, false).select(a + one, a.like(0))),
        G_ATOMICRMW_UDEC_WRAP => return direct((a.is_zero() | b.less(a, false)).select(b, a - one)),
        G_ATOMICRMW_USUB_COND => return direct(a.less(b, false).select(a, a - b)),
        G_ATOMICRMW_USUB_SAT => G_USUBSAT,
        G_ATOMICRMW_ADD => G_ADD,
        G_ATOMICRMW_SUB => G_SUB,
        G_ATOMICRMW_AND => G_AND,
        G_ATOMICRMW_OR => G_OR,
        G_ATOMICRMW_XOR => G_XOR,
        G_ATOMICRMW_MAX => G_SMAX,
        G_ATOMICRMW_MIN => G_SMIN,
        G_ATOMICRMW_UMAX => G_UMAX,
        G_ATOMICRMW_UMIN => G_UMIN,
        G_ATOMICRMW_FADD => G_FADD,
        G_ATOMICRMW_FSUB => G_FSUB,
        G_ATOMICRMW_FMAX => G_FMAXNUM,
        G_ATOMICRMW_FMIN => G_FMINNUM,
        G_ATOMICRMW_FMAXIMUM => G_FMAXIMUM,
        G_ATOMICRMW_FMINIMUM => G_FMINIMUM,
        G_ATOMICRMW_FMAXIMUMNUM => G_FMAXIMUMNUM,
        G_ATOMICRMW_FMINIMUMNUM => G_FMINIMUMNUM,
        _ => return None,
    };
    Some(lane(state, each, opcode, &[old, operand], old.width())?[0])
}

/// An indexed access with the address that it uses as the operand at `index`, and that operand plus the offset.
fn indexed<'t>(each: &Instance<'t>, index: usize) -> (Instance<'t>, Value<'t>) {
    let (base, offset) = (each.args[index], each.args[index + 1]);
    let moved = Value { bits: base.bits + offset.bits.sext(base.width()), ..base }.poison_if(offset.is_poison());
    let mut plain = each.clone();
    plain.args[index] = if each.immediate() == 0 { base } else { moved };
    (plain, moved)
}

/// The widths in memory and in the register of the parts that are extended or truncated one by one.
fn lane_widths(memory: Type, register: Type) -> (u32, u32) {
    if memory.lanes() == register.lanes() {
        (memory.element_bits(), register.element_bits())
    } else {
        (memory.bits(), register.bits())
    }
}

/// The type that lies in memory. Where the sizes agree, a memory operand may name any type for the value's.
fn lanes_in_memory(stored: Type, value: Type) -> Type {
    if stored.bits() == value.bits() { value } else { stored }
}
