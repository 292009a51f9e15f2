//! Memory: arrays of bytes, kept as the list of all stores. Its values are images, as in `byte_order`.

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::stage::Stage;
use super::value::Value;
use crate::mir::{Int, wrap_signed, wrap_unsigned};
use crate::semantics::terms::{Id, Input, Moment, Op, Source, SourceKind, Term};

/// An address.
#[derive(Clone, Copy)]
pub struct Place<'t> {
    pub address_space: u32,
    pub address: Term<'t>,
    /// Whether the address is the number that it has on one input.
    pub is_pinned: bool,
}

/// What places have in common whose distance is known: an address space and a base.
pub type Key = (u32, Option<Id>);

impl<'t> Place<'t> {
    /// An offset into a private object.
    pub fn private(offset: Term<'t>) -> Place<'t> {
        Place { address_space: 0, address: offset, is_pinned: false }
    }

    pub fn plus(self, bytes: u32) -> Place<'t> {
        if bytes == 0 { self } else { Place { address: self.address + self.address.like(bytes), ..self } }
    }

    /// Its key and its offset.
    pub fn split(self) -> (Key, Int) {
        let (base, offset) = self.address.split_offset();
        ((if self.is_pinned { 0 } else { self.address_space }, base), wrap_signed(&offset, self.address.bits()))
    }

    /// The bytes from `start` up to here, if that is plain to see.
    pub fn distance_from(self, start: Place<'t>) -> Option<i64> {
        let ((base, offset), (start_base, start_offset)) = (self.address.split_offset(), start.address.split_offset());
        let distance = wrap_signed(&(offset - start_offset), self.address.bits());
        distance.try_into().ok().filter(|_| base == start_base && self.is_comparable_with(start))
    }

    pub fn is_comparable_with(self, other: Place<'t>) -> bool {
        (self.address_space, self.address.bits()) == (other.address_space, other.address.bits())
    }

    /// The object of the frame, or the global, that it is a fixed distance into.
    fn object(self) -> Option<String> {
        let pieces = self.address.terms.term(self.address.split_offset().0?).pieces();
        match pieces[0].1.as_input()? {
            Input::Symbol(name) if pieces[1..].iter().all(|(_, piece)| piece.is(0)) => Some(name),
            _ => None,
        }
    }

    /// Whether it is the same byte as another.
    fn coincides(self, other: Place<'t>, stage: &Stage<'t>) -> Term<'t> {
        let [first, second] = if self.address_space <= other.address_space { [self, other] } else { [other, self] };
        let (spaces, addresses) = ((first.address_space, second.address_space), [first.address, second.address]);
        if spaces.0 != spaces.1 && !stage.conventions.hardware.may_alias(spaces.0, spaces.1) {
            stage.terms.truth(false)
        } else if spaces.0 != spaces.1 && stage.is_proving() {
            stage.terms.make(Op::Coincide(spaces.0, spaces.1), 1, &addresses)
        } else if addresses[0].bits() == addresses[1].bits() {
            addresses[0].equals(addresses[1])
        } else {
            stage.terms.truth(false)
        }
    }

    /// Whether the two lie in different objects, one of which is on the stack.
    fn is_apart_from(self, other: Place<'t>) -> bool {
        let (Some(first), Some(second)) = (self.object(), other.object()) else { return false };
        first != second && (first.starts_with("%stack.") || second.starts_with("%stack."))
    }
}

/// Memory at one time: unknown contents, and the stores since.
#[derive(Clone, Copy, Default)]
pub struct View {
    /// Names the unknown contents.
    pub moment: Moment,
    /// The positions in the list of the first store and of the one after the last.
    pub since: usize,
    pub until: usize,
}

#[derive(Default)]
pub struct Memory<'t> {
    /// Each byte stored.
    pub stores: Vec<(Place<'t>, Value<'t>)>,
    /// Where each run of stores with one key starts.
    runs: Vec<(usize, Key)>,
    /// The positions of the stores by key and low bits of the offset.
    positions: HashMap<(Key, u32), SmallVec<[usize; 1]>>,
    /// For a private object, its number.
    private: Option<u32>,
}

fn index_of(place: Place<'_>) -> (Key, u32) {
    let (key, offset) = place.split();
    (key, u32::try_from(wrap_unsigned(&offset, 32)).unwrap_or(0))
}

impl<'t> Memory<'t> {
    /// The bytes of a value, from the lowest address up.
    fn bytes_of(value: Value<'t>) -> Vec<Value<'t>> {
        value.split(8)
    }

    /// The reverse.
    pub fn value_of(bytes: impl IntoIterator<Item = Value<'t>>) -> Value<'t> {
        Value::concat(&Vec::from_iter(bytes))
    }

    /// What the `bytes` bytes from `offset` on hold where a value is stored.
    pub fn part_of(value: Value<'t>, offset: u32, bytes: u32) -> Value<'t> {
        Memory::value_of(Memory::bytes_of(value).drain(offset as usize..(offset + bytes) as usize))
    }

    pub fn private(number: u32) -> Memory<'t> {
        Memory { private: Some(number), ..Memory::default() }
    }

    pub fn write(&mut self, place: Place<'t>, value: Value<'t>) {
        for (index, byte) in Memory::bytes_of(value).into_iter().enumerate() {
            let (place, position) = (place.plus(index as u32), self.stores.len());
            let index = index_of(place);
            if self.runs.last().is_none_or(|&(_, key)| key != index.0) {
                self.runs.push((position, index.0));
            }
            self.positions.entry(index).or_default().push(position);
            self.stores.push((place, byte));
        }
    }

    /// The view in which nothing is known but the latest stores, as far as they have the key of `place`.
    pub fn latest_run(&self, place: Place<'t>, view: View) -> View {
        let start = self.runs.last().filter(|&&(_, key)| key == place.split().0).map(|&(start, _)| start);
        let since = start.map_or(view.until, |start| start.max(view.since));
        View { moment: Moment { bytes: (since - view.since) as u32, ..view.moment }, since, ..view }
    }

    pub fn read(&self, stage: &Stage<'t>, place: Place<'t>, bytes: u32, view: View) -> Value<'t> {
        Memory::value_of((0..bytes).map(|offset| self.read_byte(stage, place.plus(offset), view)))
    }

    /// What a private object holds now. What has not been stored in this block is not known.
    pub fn read_private(&self, stage: &Stage<'t>, offset: Term<'t>, bytes: u32, block: u32) -> Value<'t> {
        let view = View { moment: Moment { block, ..Moment::default() }, since: 0, until: self.stores.len() };
        self.read(stage, Place::private(offset), bytes, view)
    }

    fn read_byte(&self, stage: &Stage<'t>, place: Place<'t>, view: View) -> Value<'t> {
        let index = index_of(place);
        let own = self.positions.get(&index).map_or(&[][..], |positions| positions);
        let own = own[..own.partition_point(|&at| at < view.until)].iter().rev().take_while(|&&at| at >= view.since);
        let surely = own.copied().find(|&at| self.stores[at].0.coincides(place, stage).is(1));
        let mut byte = surely.map_or_else(|| self.unknown_byte(stage, place, view.moment), |at| self.stores[at].1);

        let since = surely.map_or(view.since, |at| at + 1);
        let first_run = self.runs.partition_point(|&(start, _)| start <= since).saturating_sub(1);
        for (number, &(start, key)) in
            self.runs.iter().enumerate().skip(first_run).take_while(|(_, it)| it.0 < view.until)
        {
            // Past the limit the terms are of no use, and the caller gives up.
            if stage.check_size().is_err() {
                break;
            } else if key == index.0 || self.stores[start].0.is_apart_from(place) {
                continue;
            }
            let end = self.runs.get(number + 1).map_or(view.until, |&(next, _)| next.min(view.until));
            for &(other, stored) in self.stores.get(start.max(since)..end).unwrap_or_default() {
                byte = Value::select(other.coincides(place, stage), stored, byte);
            }
        }
        byte
    }

    fn unknown_byte(&self, stage: &Stage<'t>, place: Place<'t>, moment: Moment) -> Value<'t> {
        let address_space = self.private.unwrap_or(place.address_space);
        let read =
            |kind, bits| stage.terms.make(Op::Read(Source { kind, address_space, moment }), bits, &[place.address]);
        match self.private {
            // An earlier block may have stored anything.
            Some(_) => Value::plain(read(SourceKind::Uninitialized, 8)).poison_if(match moment.block {
                0 => stage.terms.truth(false),
                _ => read(SourceKind::Uninitialized, 1),
            }),
            None if !stage.has_poison_inputs => Value::plain(read(SourceKind::Contents, 8)),
            None => Value::plain(read(SourceKind::Contents, 8)).poison_if(read(SourceKind::Poison, 1)),
        }
    }
}
