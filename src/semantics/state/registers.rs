//! Physical registers. Each name stands for parts of *roots*, which do not overlap, and each root keeps its history.

use hashbrown::HashMap;

use super::program::Role;
use super::stage::Stage;
use super::value::Value;
use crate::semantics::conventions::RegisterPart;
use crate::semantics::terms::{Input, Moment, Op, Term};

/// The most writes to other parts of a root that a read looks past.
const MAX_WRITES_PASSED: usize = 8;

/// Whether a register is no machine's, but holds what a meaning has to say. Only meanings change it.
pub fn is_model_register(name: &str) -> bool {
    name.starts_with("model_")
}

/// One write to one root.
struct Write<'t> {
    time: u32,
    offset: u32,
    value: Value<'t>,
}

/// A time at which registers changed that no instruction names.
enum Upset {
    /// An effect that both functions have. What a register then holds is an unknown function of what it held.
    Effect(Moment),
    /// The same for a call, in a test: the registers that routines keep are taken to be kept.
    Call(Moment),
}

pub struct Registers<'t> {
    stage: &'t Stage<'t>,
    role: Role,
    /// Counts writes and upsets.
    pub time: u32,
    writes: HashMap<String, Vec<Write<'t>>>,
    upsets: Vec<(u32, Upset)>,
    /// The times at which a library routine ran.
    routines: Vec<u32>,
    /// The position of the block that is looked at alone, or 0 from the function's start.
    block: u32,
    /// Whether the other function is known to hold the same in every root at that block's start.
    starts_alike: bool,
}

impl<'t> Registers<'t> {
    pub fn new(stage: &'t Stage<'t>, role: Role, block: u32, starts_alike: bool) -> Self {
        let (writes, upsets, routines) = Default::default();
        Registers { stage, role, time: 0, writes, upsets, routines, block, starts_alike }
    }

    fn tick(&mut self) -> u32 {
        self.time += 1;
        self.time
    }

    /// The value must be as wide as the parts.
    pub fn write(&mut self, parts: &[RegisterPart], value: Value<'t>) {
        let (time, mut start) = (self.tick(), 0);
        for part in parts {
            let write = Write { time, offset: part.offset, value: value.extract(start, part.bits) };
            self.writes.entry_ref(&part.root).or_default().push(write);
            start += part.bits;
        }
    }

    pub fn undergo_effect(&mut self, moment: Moment, is_call: bool) {
        let upset =
            if self.stage.is_proving() { Some(Upset::Effect(moment)) } else { is_call.then_some(Upset::Call(moment)) };
        let time = self.tick();
        self.upsets.extend(upset.map(|upset| (time, upset)));
    }

    pub fn undergo_routine(&mut self) {
        let time = self.tick();
        self.routines.push(time);
    }

    /// The time of the last routine up to `time` that may have overwritten a root.
    pub fn last_routine(&self, root: &str, time: u32) -> Option<u32> {
        let last = self.routines[..self.routines.partition_point(|&at| at <= time)].last();
        last.copied().filter(|_| !self.is_kept(root))
    }

    pub fn is_kept(&self, root: &str) -> bool {
        is_model_register(root) || self.stage.conventions.hardware.keeps(root)
    }

    /// What the low `bits` bits of a register held at a time. The register must have as many.
    pub fn read(&self, name: &str, bits: u32, time: u32) -> Value<'t> {
        let (mut parts, mut left) = (self.stage.register_parts(name, bits).to_vec(), bits);
        for part in &mut parts {
            part.bits = part.bits.min(left);
            left -= part.bits;
        }
        parts.retain(|part| part.bits > 0);
        let is_written = |part: &RegisterPart| self.writes.get(&part.root).is_some_and(|all| all[0].time <= time);
        if self.block == 0 && !parts.iter().any(is_written) {
            self.stage.name_entry_value(name, &parts);
        }
        Value::concat(&parts.iter().map(|part| self.read_part(part, time, MAX_WRITES_PASSED)).collect::<Vec<_>>())
    }

    fn read_part(&self, part: &RegisterPart, time: u32, passes: usize) -> Value<'t> {
        if self.stage.is_proving() && self.stage.conventions.hardware.is_constant(&part.root) {
            return Value::plain(self.stage.entry_value(part).bits);
        }
        let writes = self.writes.get(&part.root).map_or(&[][..], Vec::as_slice);
        let write = writes[..writes.partition_point(|write| write.time <= time)].last();
        // Garbage stays garbage, and a test may then blame whoever reads it.
        let is_garbage = |write: &Write<'t>| matches!(write.value.bits.as_input(), Some(Input::Garbage(..)));
        let is_older = |&at: &u32| write.is_none_or(|it| it.time < at && (self.stage.is_proving() || !is_garbage(it)));
        let routine = self.last_routine(&part.root, time).filter(is_older);
        let (since, held) = match (routine, write) {
            (Some(at), _) => (at, self.own_unknown(part, at)),
            (None, Some(write)) => (write.time, self.read_written(part, write, passes)),
            (None, None) if self.block == 0 => (0, self.stage.entry_value(part)),
            (None, None) if !self.starts_alike && self.stage.may_differ_between_blocks(&part.root) => {
                (0, self.own_unknown(part, 0))
            }
            (None, None) => {
                (0, self.stage.input(Input::Outside(format!("{part:?} in block {}", self.block)), part.bits))
            }
        };
        match self.upsets[..self.upsets.partition_point(|&(at, _)| at <= time)].last().filter(|it| it.0 > since) {
            _ if is_model_register(&part.root) => held,
            Some((_, Upset::Call(_))) if self.is_kept(&part.root) => held,
            Some((_, Upset::Call(moment))) => {
                self.stage.input(Input::Outside(format!("{part:?} after {moment:?}")), part.bits)
            }
            Some((_, Upset::Effect(moment))) => {
                let (name, terms) = (format!("{part:?} after {moment:?}"), self.stage.terms);
                let is_poison = terms.input(Input::Poison(Input::Outside(name.clone()).into()), 1);
                Value::new(self.guess(name, part.bits, &[held.bits]), held.poison).poison_if(is_poison)
            }
            None => held,
        }
    }

    /// What a write does to the rest of its root is not known: some clear it, and others leave it alone.
    fn read_written(&self, part: &RegisterPart, write: &Write<'t>, passes: usize) -> Value<'t> {
        let (start, end) = (part.offset, part.offset + part.bits);
        let [from, to] = [write.offset, write.offset + write.value.width()].map(|edge| edge.clamp(start, end));
        let beside = |offset: u32, end: u32| {
            let part = RegisterPart { offset, bits: end - offset, ..part.clone() };
            let Some(passes) = passes.checked_sub(1) else { return self.own_unknown(&part, write.time) };
            let before = self.read_part(&part, write.time - 1, passes);
            let name = format!("{part:?} beside {} bits from {}", write.value.width(), write.offset);
            Value::new(self.guess(name, part.bits, &[before.bits]), before.poison)
        };
        let pieces = [
            (start < from).then(|| beside(start, from)),
            (from < to).then(|| write.value.extract(from - write.offset, to - from)),
            (to < end).then(|| beside(to, end)),
        ];
        Value::concat(&pieces.into_iter().flatten().collect::<Vec<_>>())
    }

    /// Bits that the other function does not get.
    fn own_unknown(&self, part: &RegisterPart, time: u32) -> Value<'t> {
        Value::plain(self.guess(
            format!("{part:?} of {:?} at {time} in block {}", self.role, self.block),
            part.bits,
            &[],
        ))
    }

    fn guess(&self, name: String, bits: u32, arguments: &[Term<'t>]) -> Term<'t> {
        self.stage.terms.make(Op::Guess(name), bits, arguments)
    }
}
