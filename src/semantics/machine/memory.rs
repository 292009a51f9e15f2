//! Memory, and the opcodes that use it. Each address space is a little-endian array of bytes of its own.

use hashbrown::HashMap;

use super::{Halt, Instance, Machine, Role, Term, Value};
use crate::mir::Opcode::*;
use crate::mir::{Inst, Int, MemFlags, MemOperand, Operand, Ordering, Type};
use crate::semantics::scalable::fixed;
use crate::semantics::terms::graph::{Id, Op};

/// The most bytes that one `G_MEMCPY` or the like is followed for.
const MAX_BULK_BYTES: u32 = 4096;

/// Among temporaries, the constants of the pool are numbered from here.
const FIRST_POOLED: u32 = 1 << 30;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Region {
    Space(u32),
    /// A stack object that only the implementation has. No other pointer can reach it.
    Temporary(u32),
}

/// An address.
#[derive(Clone, Copy)]
pub struct Place<'t> {
    region: Region,
    pub address: Term<'t>,
}

impl<'t> Place<'t> {
    pub fn address_space(self) -> Option<u32> {
        if let Region::Space(space) = self.region { Some(space) } else { None }
    }

    pub fn plus(self, bytes: u32) -> Place<'t> {
        Place { address: self.address + self.address.like(bytes), ..self }
    }

    fn split(self) -> (Option<Id>, Int) {
        self.address.terms.graph.borrow().split_offset(self.address.id)
    }
}

/// One load or store, with what its memory operand claims.
pub struct Access<'t> {
    pub inst: Inst,
    pub place: Place<'t>,
    pub bytes: u32,
    pub is_store: bool,
    pub align_bytes: u64,
    /// Whether it is said to be both `dereferenceable` and `invariant`.
    pub is_constant: bool,
    pub is_volatile: bool,
    /// Its orderings and scope, if it is atomic.
    pub atomic: Option<(Ordering, Option<Ordering>, String)>,
    /// Its ordering over success and failure.
    pub ordering: Option<Ordering>,
    /// Whether a library routine does it, which makes it as good as volatile.
    pub is_in_callee: bool,
    /// How many bytes had been stored when it was done.
    pub time: usize,
}

impl Access<'_> {
    /// Whether `new` is the right kind of access to do part of this one. A callee's may be more strongly ordered.
    pub fn may_become(&self, new: &Access<'_>) -> bool {
        let kind = |it: &Access<'_>| (it.place.address_space(), it.place.address.bits(), it.is_store);
        let is_as_strong = || match (self.ordering, new.ordering) {
            (Some(Ordering::Acquire), Some(Ordering::Release)) | (None, Some(_)) => false,
            (old, new) => old <= new,
        };
        kind(self) == kind(new)
            && if new.is_in_callee {
                is_as_strong()
            } else {
                (self.is_volatile, &self.atomic) == (new.is_volatile, &new.atomic)
            }
    }
}

/// Consecutive stores at constant offsets from one base, which are known not to overlap unless they coincide.
struct Layer<'t> {
    base: Option<Id>,
    /// At each offset, the address and each byte stored there with its time.
    bytes: HashMap<Int, (Term<'t>, Vec<(usize, Value<'t>)>)>,
    /// The offsets in the order of their first store.
    order: Vec<Int>,
}

/// The history of all stores.
#[derive(Default)]
pub struct Memory<'t> {
    layers: HashMap<Region, Vec<Layer<'t>>>,
    /// The number of bytes stored so far.
    pub time: usize,
}

impl<'t> Memory<'t> {
    /// What `bytes` bytes held after the first `time` bytes were stored.
    pub fn read(&self, place: Place<'t>, bytes: u32, time: usize) -> Value<'t> {
        Value::concat(&(0..bytes).map(|offset| self.read_byte(place.plus(offset), time)).collect::<Vec<_>>())
    }

    fn read_byte(&self, place: Place<'t>, time: usize) -> Value<'t> {
        let (base, offset) = place.split();
        let latest =
            |versions: &[(usize, Value<'t>)]| versions.iter().rfind(|&&(stored, _)| stored < time).map(|it| it.1);
        let (mut maybe, mut surely) = (Vec::new(), None);
        for layer in self.layers.get(&place.region).into_iter().flatten().rev() {
            if layer.base != base {
                let stored = layer.order.iter().map(|offset| &layer.bytes[offset]);
                maybe.extend(stored.filter_map(|(address, versions)| Some((*address, latest(versions)?))));
            } else if let Some(byte) = layer.bytes.get(&offset).and_then(|(_, versions)| latest(versions)) {
                surely = Some(byte);
                break;
            }
        }
        let space = match place.region {
            Region::Space(space) => space,
            Region::Temporary(number) => !number,
        };
        let oldest =
            surely.unwrap_or_else(|| Value::plain(place.address.terms.make(Op::Read(space), 8, &[place.address])));
        maybe.iter().rfold(oldest, |older, &(address, byte)| Value::select(address.equals(place.address), byte, older))
    }

    fn write(&mut self, place: Place<'t>, value: Value<'t>) {
        let layers = self.layers.entry(place.region).or_default();
        for (index, byte) in value.split(8).into_iter().enumerate() {
            let place = place.plus(index as u32);
            let (base, offset) = place.split();
            let layer = layers.pop_if(|layer| layer.base == base);
            let mut layer = layer.unwrap_or_else(|| Layer { base, bytes: HashMap::new(), order: Vec::new() });
            let (_, versions) = layer.bytes.entry(offset.clone()).or_insert((place.address, Vec::new()));
            layer.order.extend(versions.is_empty().then_some(offset));
            versions.push((self.time, byte));
            layers.push(layer);
            self.time += 1;
        }
    }
}

impl<'t> Machine<'_, 't> {
    pub(super) fn memory(&mut self, each: &Instance<'_, 't>) -> Result<Option<Vec<Value<'t>>>, Halt> {
        let accesses = self.function.memory(each.inst);
        let Some(access) = accesses.first() else { return Ok(None) };
        let access = &MemOperand { ty: fixed(access.ty), ..*access };
        Ok(match each.opcode {
            G_LOAD | G_ZEXTLOAD | G_SEXTLOAD => self.load(each, access).map(|value| vec![value]),
            G_INDEXED_LOAD | G_INDEXED_ZEXTLOAD | G_INDEXED_SEXTLOAD => {
                let (plain, moved) = indexed(each, 0);
                self.load(&plain, access).map(|value| vec![value, moved])
            }
            G_INDEXED_STORE => {
                let (plain, moved) = indexed(each, 1);
                self.store(&plain, access).map(|()| vec![moved])
            }
            G_STORE => self.store(each, access).map(|()| Vec::new()),
            G_MEMCPY | G_MEMCPY_INLINE | G_MEMMOVE | G_MEMSET | G_BZERO => {
                self.bulk(each, accesses)?.map(|()| Vec::new())
            }
            _ => self.atomic(each, access),
        })
    }

    /// The address of a constant in the pool, which is a temporary that holds it from the start.
    pub(super) fn pooled(&mut self, symbol: Operand, bits: u32) -> Option<Value<'t>> {
        let Operand::Other(symbol) = symbol else { return None };
        let id = self.function.text(symbol).strip_prefix("%const.")?.parse().ok().filter(|&id| id < FIRST_POOLED)?;
        let (pattern, width, _) = self.function.pool_constant(id)?;
        let place = Place { region: Region::Temporary(FIRST_POOLED + id), address: self.terms.constant(0, bits) };
        self.trace.memory.write(place, Value::plain(self.terms.constant(pattern, width.next_multiple_of(8))));
        Some(Value { temporary: Some(FIRST_POOLED + id), ..Value::plain(place.address) })
    }

    /// Where the pointer operand at `index` points.
    fn place(&mut self, each: &Instance<'_, 't>, index: usize, access: &MemOperand) -> Place<'t> {
        let pointer = each.args[index];
        // A target knows that its own constants are there.
        if self.role != Role::Implementation || !access.flags.contains(MemFlags::DEREFERENCEABLE | MemFlags::INVARIANT)
        {
            self.hazard(each.inst, pointer.is_poison());
        }
        if let Some(number) = pointer.temporary {
            return Place { region: Region::Temporary(number), address: pointer.bits };
        }
        // A pointer that was widened for the access still stands for the narrower one that the memory operand names.
        let own = each.types[index].address_space().unwrap_or(0);
        let named_bits = self.stage.conventions.dialect.pointer_bits(access.address_space);
        let is_widened = access.address_space != 0 && named_bits < pointer.width();
        let (space, address) =
            if is_widened { (access.address_space, pointer.bits.zext(named_bits)) } else { (own, pointer.bits) };
        let pinned = self.stage.guide.pin(address).map(|value| address.like(value));
        Place { region: Region::Space(space), address: pinned.unwrap_or(address) }
    }

    fn record(&mut self, inst: Inst, place: Place<'t>, bytes: u32, access: &MemOperand, is_store: bool) {
        if let Region::Temporary(number) = place.region {
            let pooled = number.checked_sub(FIRST_POOLED).and_then(|id| self.function.pool_constant(id));
            let pooled = pooled.map(|(_, bits, align)| (bits.div_ceil(8).into(), align));
            let (size, align) = pooled.or(self.function.stack_object(number)).unwrap_or_default();
            let is_inside = place.address.is_below((size + 1).saturating_sub(bytes.into()));
            let misalignment = place.address & place.address.like(access.align_bytes() - 1);
            return self
                .hazard(inst, !is_inside | misalignment.is_nonzero() | self.terms.truth(access.align_bytes() > align));
        }
        // No object reaches past the end of its address space.
        if self.role != Role::Implementation && bytes > 1 {
            self.hazard(inst, (!place.address).is_below(u64::from(bytes) - 1));
        }
        let scope = self.function.text(access.scope);
        self.stretch.accesses.push(Access {
            inst,
            place,
            bytes,
            is_store,
            align_bytes: access.align_bytes(),
            is_constant: access.flags.contains(MemFlags::DEREFERENCEABLE | MemFlags::INVARIANT),
            is_volatile: access.flags.contains(MemFlags::VOLATILE),
            atomic: access.ordering.map(|ordering| (ordering, access.failure_ordering, scope.to_owned())),
            ordering: access.merged_ordering(),
            is_in_callee: self.is_in_callee,
            time: self.trace.memory.time,
        });
    }

    fn read(&mut self, inst: Inst, place: Place<'t>, bytes: u32, access: &MemOperand) -> Value<'t> {
        self.record(inst, place, bytes, access, false);
        self.trace.memory.read(place, bytes, self.trace.memory.time)
    }

    fn write(&mut self, inst: Inst, place: Place<'t>, value: Value<'t>, access: &MemOperand) {
        let value = self.resize(value, value.width().next_multiple_of(8));
        self.trace.memory.write(place, value);
        self.record(inst, place, value.width() / 8, access, true);
    }

    fn load(&mut self, each: &Instance<'_, 't>, access: &MemOperand) -> Option<Value<'t>> {
        let (ty, place) = (each.results[0], self.place(each, 0, access));
        let bytes = self.read(each.inst, place, access.ty.bytes(), access);
        let mut value = bytes.extract(0, access.ty.bits());
        // A type that does not fill its bytes may only be loaded from where it was stored, with its padding clear.
        if self.role != Role::Implementation {
            self.hazard(each.inst, !bytes.bits.fits(access.ty.bits(), false));
        }
        let (from, to) = lane_widths(access.ty, ty);
        let extend = |lane: Value<'t>| match each.opcode {
            G_LOAD | G_INDEXED_LOAD => self.resize(lane, to),
            opcode => lane.map(|term| term.extend(to, matches!(opcode, G_SEXTLOAD | G_INDEXED_SEXTLOAD))),
        };
        if from != to {
            value = Value::concat(&value.split(from).into_iter().map(extend).collect::<Vec<_>>());
        }
        Some(value)
    }

    fn store(&mut self, each: &Instance<'_, 't>, access: &MemOperand) -> Option<()> {
        let (place, (to, from)) = (self.place(each, 1, access), lane_widths(access.ty, each.types[0]));
        let lanes: Vec<_> = each.args[0].split(from).into_iter().map(|lane| self.resize(lane, to)).collect();
        self.write(each.inst, place, Value::concat(&lanes), access);
        Some(())
    }

    fn bulk(&mut self, each: &Instance<'_, 't>, accesses: &[MemOperand]) -> Result<Option<()>, Halt> {
        let length = each.args[each.args.len() - 1].bits;
        let Some(length) = length.as_constant().or_else(|| self.stage.guide.pin(length)) else {
            return Ok(self.bulk_as_effect(each));
        };
        let Some(length) = u32::try_from(length).ok().filter(|&bytes| bytes <= MAX_BULK_BYTES) else {
            return Err(Halt::Unsupported(format!("{} is followed for at most {MAX_BULK_BYTES} bytes", each.opcode)));
        };
        if length > 0 {
            let data = match each.opcode {
                G_BZERO => Value::plain(self.terms.constant(0, 8 * length)),
                G_MEMSET => Value::concat(&vec![self.resize(each.args[1], 8); length as usize]),
                _ => {
                    let source = self.place(each, 1, &accesses[1]);
                    self.read(each.inst, source, length, &accesses[1])
                }
            };
            let destination = self.place(each, 0, &accesses[0]);
            if matches!(each.opcode, G_MEMCPY | G_MEMCPY_INLINE) {
                let source = self.place(each, 1, &accesses[1]);
                if source.region == destination.region {
                    let distance = source.address - destination.address;
                    self.hazard(each.inst, distance.is_nonzero() & distance.abs().is_below(length.into()));
                }
            }
            self.write(each.inst, destination, data, &accesses[0]);
        }
        Ok(Some(()))
    }

    /// With an unknown length, both functions must do the same operation on the same operands.
    fn bulk_as_effect(&mut self, each: &Instance<'_, 't>) -> Option<()> {
        let mut operands = each.args.clone();
        let length = operands.last_mut()?;
        *length = length.map(|term| term.zext(term.bits().max(64)));
        if each.opcode == G_MEMSET {
            operands[1] = self.resize(operands[1], 8);
        }
        self.effect(each.inst, each.opcode.name().to_owned(), operands);
        Some(())
    }

    /// An atomic operation, with no other thread running.
    fn atomic(&mut self, each: &Instance<'_, 't>, access: &MemOperand) -> Option<Vec<Value<'t>>> {
        let is_exchange = matches!(each.opcode, G_ATOMIC_CMPXCHG | G_ATOMIC_CMPXCHG_WITH_SUCCESS);
        if access.ty.is_none() || !(is_exchange || each.opcode.name().starts_with("G_ATOMICRMW_")) {
            return None;
        }
        let (ty, place) = (each.results[0], self.place(each, 0, access));
        let bits = access.ty.bits().min(ty.bits());
        let old = self.read(each.inst, place, access.ty.bytes(), access).extract(0, bits);
        let [operand, replacement] = [1, each.args.len() - 1].map(|index| each.args[index].extract(0, bits));
        let is_expected = old.bits.equals(operand.bits);
        let new = if is_exchange {
            Value::select(is_expected, replacement, old).poison_if(operand.is_poison())
        } else {
            let lane_bits = if ty.is_vector() { ty.element_bits() } else { bits };
            let pairs = old.split(lane_bits).into_iter().zip(operand.split(lane_bits));
            Value::concat(&pairs.map(|(old, operand)| self.update(each, old, operand)).collect::<Option<Vec<_>>>()?)
        };
        self.write(each.inst, place, new, access);
        let success =
            each.results.get(1).map(|ty| Value::plain(is_expected.zext(ty.bits())).poison_if(operand.is_poison()));
        Some([self.resize(old, ty.bits())].into_iter().chain(success).collect())
    }

    fn update(&mut self, each: &Instance<'_, 't>, old: Value<'t>, operand: Value<'t>) -> Option<Value<'t>> {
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
            _ => return None,
        };
        Some(self.lane(each, opcode, &[old, operand], old.width())?[0])
    }
}

/// An indexed access with the address that it uses as the operand at `index`, and that operand plus the offset.
fn indexed<'m, 't>(each: &Instance<'m, 't>, index: usize) -> (Instance<'m, 't>, Value<'t>) {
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
