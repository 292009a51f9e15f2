//! The addresses that operands name: of globals, objects of the frame, constants, jump tables and blocks.
//!
//! An object is *private* if the other function need not have it: a temporary, a constant or a jump table. It has a
//! memory of its own, which only pointers that were made from its name can reach.

use hashbrown::HashMap;

use super::memory::{Memory, Place};
use super::program::{Program, Role, numbered};
use super::stage::Stage;
use super::value::{Pointee, Value};
use crate::mir::{Block, FrameObject, Int};
use crate::semantics::terms::{Input, Term};

/// A private object.
pub struct Object<'t> {
    pub size_bytes: u64,
    pub align_bytes: u64,
    pub is_constant: bool,
    pub memory: Memory<'t>,
    /// Whether something was stored through a pointer that is poison.
    pub is_spoiled: Term<'t>,
    /// The entries of a jump table.
    pub entries: Vec<Term<'t>>,
}

/// How a jump table gives the addresses of its blocks.
#[derive(Clone, Copy)]
pub struct EntryFormat {
    /// The width of an entry, if it is not a pointer's. It is extended by its sign.
    pub bits: Option<u32>,
    /// Whether an entry counts from the table's address.
    pub is_relative: bool,
    /// Whether the table is known to be in memory in this format.
    pub is_known: bool,
}

pub struct Frame<'t> {
    stage: &'t Stage<'t>,
    program: &'t Program<'t>,
    pub entry_format: EntryFormat,
    pub objects: Vec<Object<'t>>,
    named: HashMap<String, usize>,
    /// The objects that have been stored to.
    pub changed: Vec<usize>,
}

/// `@g + 8` as `@g` and 8.
fn split_offset(symbol: &str) -> (&str, Int) {
    let split =
        |sign: &str| symbol.rsplit_once(sign).and_then(|(name, digits)| Some((name, digits.parse::<Int>().ok()?)));
    split(" + ").or_else(|| split(" - ").map(|(name, offset)| (name, -offset))).unwrap_or((symbol, Int::ZERO))
}

impl<'t> Frame<'t> {
    pub fn new(stage: &'t Stage<'t>, program: &'t Program<'t>) -> Frame<'t> {
        let kind = (!program.tables.is_empty()).then(|| program.function.header.get("jumpTable.kind")).flatten();
        let (bits, is_relative) = match kind.as_deref() {
            Some("custom32") => (Some(32), false),
            Some("label-difference32") => (Some(32), true),
            Some("label-difference64") => (Some(64), true),
            _ => (None, false),
        };
        let is_known = bits.is_some() || kind.as_deref() == Some("block-address");
        let (entry_format, (objects, named, changed)) =
            (EntryFormat { bits, is_relative, is_known }, Default::default());
        Frame { stage, program, entry_format, objects, named, changed }
    }

    /// A number for an object that none of the other function's has.
    fn number(&self, object: usize) -> u32 {
        2 * object as u32 + u32::from(self.program.role == Role::Implementation)
    }

    /// Forgets what has been stored.
    pub fn forget(&mut self) {
        for object in std::mem::take(&mut self.changed) {
            self.objects[object].memory = Memory::private(self.number(object));
        }
    }

    /// The address of what an operand names.
    pub fn address(&mut self, symbol: &str, bits: u32) -> Option<Value<'t>> {
        let (name, offset) = split_offset(symbol);
        let start = self.start_of(name, bits)?;
        let offset = start.bits.like(offset);
        let pointee = start.pointee.map(|it| Pointee { offset, ..it });
        Some(Value { bits: start.bits + offset, pointee, ..start })
    }

    fn start_of(&mut self, name: &str, bits: u32) -> Option<Value<'t>> {
        let program = self.program;
        if let Some(id) = numbered(name, "%stack.") {
            let object = program.objects.stack.get(&id);
            return Some(match (object, program.escaping.iter().position(|&each| each == id)) {
                _ if id < program.first_temporary => Value::plain(self.on_stack(format!("%stack.{id}"), bits)),
                (_, Some(rank)) => Value::plain(self.on_stack(format!("%stack.escaping.{rank}"), bits)),
                (Some(&FrameObject { size_bytes, align_bytes, .. }), None) => {
                    self.private(&format!("%stack.{id}"), size_bytes, align_bytes, bits)
                }
                (None, None) => return None,
            });
        } else if let Some(id) = numbered(name, "%fixed-stack.") {
            // `llc` numbers these anew each time that it prints them.
            let arguments = self.on_stack("%fixed-stack".into(), bits);
            return Some(Value::plain(arguments + arguments.like(program.objects.fixed.get(&id)?.offset_bytes)));
        } else if let Some(id) = numbered(name, "%const.") {
            return self.pooled(id, bits);
        } else if name.starts_with("%jump-table.") {
            return self.jump_table(name, bits);
        } else if let Some(global) = name.strip_prefix("%got ") {
            return Some(self.constant(name, self.symbol(name.into(), bits), self.symbol(global.into(), bits), None));
        }
        Some(Value::plain(self.symbol(name.to_owned(), bits)))
    }

    /// A narrow pointer to a symbol is the low part of a wide one.
    fn symbol(&self, name: String, bits: u32) -> Term<'t> {
        self.stage.terms.input(Input::Symbol(name), bits.max(64)).extract(0, bits)
    }

    /// The stack stays clear of the last address, which is the null pointer on some targets.
    fn on_stack(&self, name: String, bits: u32) -> Term<'t> {
        self.symbol(name, bits.max(2) - 1).zext(bits)
    }

    /// The start of a private object that is made when it is first named.
    fn private(&mut self, name: &str, size_bytes: u64, align_bytes: u64, bits: u32) -> Value<'t> {
        let object = *self.named.entry_ref(name).or_insert(self.objects.len());
        let number = self.number(object);
        if object == self.objects.len() {
            let (memory, entries, is_spoiled) = (Memory::private(number), Vec::new(), self.stage.terms.truth(false));
            self.objects.push(Object { size_bytes, align_bytes, is_constant: false, memory, is_spoiled, entries });
        }
        let pointee = Some(Pointee { object, offset: self.stage.terms.constant(0, bits) });
        Value { pointee, ..Value::plain(self.on_stack(format!("%private.{number}"), bits)) }
    }

    /// The start of a constant object at `address`.
    fn constant(&mut self, name: &str, address: Term<'t>, contents: Term<'t>, align_bytes: Option<u64>) -> Value<'t> {
        let (count, size_bytes) = (self.objects.len(), u64::from(contents.bits() / 8));
        let start = self.private(name, size_bytes, align_bytes.unwrap_or(size_bytes), address.bits());
        if let Some(object) = self.objects.get_mut(count) {
            object.is_constant = true;
            let image = self.stage.conventions.hardware.byte_order.swap_bytes(Value::plain(contents));
            object.memory.write(Place::private(address.like(0)), image);
        }
        Value { bits: address, ..start }
    }

    /// A constant is known by its text, whatever its number.
    fn pooled(&mut self, id: u32, bits: u32) -> Option<Value<'t>> {
        // The pattern of a vector has its first lane lowest.
        let is_little_endian = self.stage.conventions.hardware.byte_order == super::ByteOrder::Little;
        let entry = self.program.objects.pool.get(&id).filter(|it| is_little_endian || !it.text.starts_with('<'))?;
        let address = self.symbol(format!("%const {}", entry.text), bits);
        let global = entry.text.strip_prefix(&format!("i{bits} ptrtoint (ptr "));
        let contents = match (entry.pattern(), global.and_then(|rest| rest.strip_suffix(&format!(" to i{bits})")))) {
            (Some((pattern, width)), _) => self.stage.terms.constant(pattern, width).zext(width.next_multiple_of(8)),
            (None, Some(global)) => self.symbol(global.to_owned(), bits),
            (None, None) => return None,
        };
        Some(self.constant(&format!("%const.{id}"), address, contents, entry.align_bytes))
    }

    /// Code and its tables lie within 1 GB of one point. Absolute entries of 32 bits say that this point is 0.
    fn in_code(&self, name: String, bits: u32) -> Term<'t> {
        let offset = self.stage.terms.input(Input::Outside(name), 31).sext(bits);
        match self.entry_format {
            EntryFormat { bits: Some(_), is_relative: false, .. } => offset,
            _ => offset + self.symbol("%code".into(), bits),
        }
    }

    pub fn block_address(&self, block: Block, bits: u32) -> Term<'t> {
        self.in_code(format!("%block.{}", self.program.positions[block]), bits)
    }

    fn jump_table(&mut self, name: &str, bits: u32) -> Option<Value<'t>> {
        let EntryFormat { bits: entry_bits, is_relative, .. } = self.entry_format;
        let (address, entry_bits) = (self.in_code(name.to_owned(), bits), entry_bits.unwrap_or(bits));
        let entry = |&block: &Block| {
            let target = self.block_address(block, bits);
            if is_relative { target - address } else { target }.sext(entry_bits)
        };
        let entries: Vec<_> = self.program.cases(name).filter(|it| !it.is_empty())?.iter().map(entry).collect();
        let entry_bytes = u64::from(entry_bits / 8);
        let start = self.private(name, entry_bytes * entries.len() as u64, entry_bytes, bits);
        let object = &mut self.objects[start.pointee?.object];
        (object.is_constant, object.entries) = (true, entries);
        Some(Value { bits: address, ..start })
    }

    /// The entry of a jump table at an offset, which must be that of one.
    pub fn entry(&self, object: usize, offset: Term<'t>) -> Term<'t> {
        let entries = &self.objects[object].entries;
        let pick = |others, (index, &entry): (usize, &Term<'t>)| {
            offset.equals(offset.like(index * entry.bits() as usize / 8)).select(entry, others)
        };
        entries.iter().enumerate().skip(1).fold(entries[0], pick)
    }
}
