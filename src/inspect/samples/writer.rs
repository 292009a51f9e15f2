//! Writing the function of a case as MIR.

use std::fmt::Write;

use super::{Case, Form};
use crate::mir::Opcode::{self, *};
use crate::mir::{Predicate, Slot, Traits, Type};
use crate::rules::{Access, Query};

/// The distance between the operands of a sample in memory.
const STRIDE_BYTES: usize = 128;

/// Where a sample's operands come from, and where its results go.
#[derive(Clone, Copy, Debug)]
pub enum Harness<'a> {
    /// Through the registers `$r0`, `$r1` and so on, in words of this type, as a calling convention would pass them.
    Registers(Type),
    /// From and to instructions that no legalizer looks into, so that only the instruction itself can change.
    Opaque,
    /// Through memory, in a function that `llc` can take on to assembly.
    Memory(&'a Frame),
}

/// A real function that takes a pointer and does nothing.
#[derive(Clone, Debug)]
pub struct Frame {
    /// The keys between its name and its body.
    pub header: String,
    /// The lines that fetch the argument.
    pub prologue: String,
    /// The register that then holds it, and its type.
    pub pointer: (String, Type),
    /// The lines that return.
    pub epilogue: String,
}

struct Writer<'a> {
    text: String,
    name: &'a str,
    harness: Harness<'a>,
    /// The lanes that are compared to get a condition from memory, and that it is extended to on its way back.
    compared: Type,
    values: usize,
    /// How many registers or places in memory have been read, or written.
    places: usize,
    line: u32,
}

/// The function, and the line of its last instruction of interest.
pub fn write(case: &Case, harness: Harness<'_>, name: &str) -> Result<(String, u32), String> {
    let opcode = case.query.opcode;
    let header = match opcode {
        G_FRAME_INDEX => "stack:\n  - { id: 0, size: 16, alignment: 4 }\n",
        G_CONSTANT_POOL => "constants:\n  - { id: 0, value: 'i32 3', alignment: 4 }\n",
        G_JUMP_TABLE | G_BRJT => {
            "jumpTable:\n  kind: block-address\n  entries:\n    - { id: 0, blocks: [ '%bb.1' ] }\n"
        }
        _ => "",
    };
    let frame = if let Harness::Memory(frame) = harness { Some(frame) } else { None };
    let [frame_header, prologue, epilogue] =
        frame.map_or([""; 3], |frame| [&frame.header, &frame.prologue, &frame.epilogue].map(String::as_str));
    let first_types = if let Form::After(first) = case.form { first.types } else { case.query.types };
    let compared = first_types.into_iter().find(|ty| matches!(ty.element_bits(), 8 | 16 | 32 | 64));
    let mut writer = Writer {
        text: format!("---\nname: {name}\n{frame_header}{header}body: |\n  bb.0:\n{prologue}"),
        name,
        harness,
        compared: Type::scalar(compared.map_or(8, Type::element_bits)),
        // The frame has registers of its own.
        values: if frame.is_some() { 100 } else { 0 },
        places: 0,
        line: 0,
    };
    let results = writer.instruction(&case.query, &case.form)?;
    writer.places = 0;
    results.into_iter().for_each(|(name, ty)| writer.sink(name, ty));
    if opcode.is(Traits::TERMINATOR) || opcode == G_JUMP_TABLE {
        writer.text.push_str("  bb.1:\n");
    }
    Ok((writer.text + epilogue + "...\n", writer.line))
}

/// The results and the operands of the instruction that asks a query.
fn slots(query: &Query, form: &Form) -> (Vec<Slot>, Vec<Slot>) {
    let (opcode, types) = (query.opcode, query.types);
    let repeats = |whole: Type, part: Type| (whole.bits() / part.bits().max(1)).clamp(1, Type::MAX_LANES) as usize;
    let (defs, uses) = (opcode.signature().defs.to_vec(), opcode.signature().uses.to_vec());
    match (opcode, form) {
        (_, &Form::Intrinsic(_, count)) => {
            (vec![Slot::Reg(0)], [vec![Slot::Intrinsic], vec![Slot::Reg(0); count]].concat())
        }
        (G_UNMERGE_VALUES, _) => (vec![defs[0]; repeats(types[1], types[0])], uses),
        (G_BUILD_VECTOR_TRUNC, _) => (defs, vec![uses[0]; types[0].lanes() as usize]),
        (G_PHI, _) => (defs, vec![Slot::Reg(0), Slot::Block]),
        _ if opcode.is(Traits::MANY_USES) => (defs, vec![uses[0]; repeats(types[0], types[1])]),
        _ => (defs, uses),
    }
}

fn accesses(query: &Query) -> String {
    let Access { ty, log2_align_bytes, is_atomic, ordering, is_volatile } = query.access;
    let kinds: &[&str] = match query.opcode {
        _ if ty.is_none() => return String::new(),
        G_MEMCPY | G_MEMCPY_INLINE | G_MEMMOVE => &["store", "load"],
        G_STORE | G_INDEXED_STORE | G_FPTRUNCSTORE | G_MEMSET | G_MEMSET_INLINE | G_BZERO | G_VASTART => &["store"],
        opcode if opcode.name().starts_with("G_ATOMIC") => &["load store"],
        _ => &["load"],
    };
    let on_failure = if is_atomic && query.opcode.name().contains("CMPXCHG") { "monotonic " } else { "" };
    let space = query.types.iter().rev().filter(|ty| ty.is_pointer()).find_map(|ty| ty.address_space()).unwrap_or(0);
    let (volatile, ordering) = (if is_volatile { "volatile " } else { "" }, ordering.map(<&str>::from));
    let ordering = ordering.map_or(String::new(), |ordering| format!("{ordering} {on_failure}"));
    let access =
        |kind| format!("({volatile}{kind} {ordering}({ty}), align {}, addrspace {space})", 1u64 << log2_align_bytes);
    format!(" :: {}", kinds.iter().map(access).collect::<Vec<_>>().join(", "))
}

fn literal(query: &Query) -> String {
    match (query.opcode, query.types[0].element_bits()) {
        (G_FCONSTANT, 80) => "x86_fp80 0xK4000C000000000000000".to_owned(),
        (G_FCONSTANT, 128) => "fp128 0xL00000000000000004000800000000000".to_owned(),
        (G_FCONSTANT, bits) => format!("{} 3.0", ["half", "float", "double"][(bits as usize / 32).min(2)]),
        (G_CONSTANT, bits @ 64..) if query.immediate == 1 => format!("i{bits} 81985529216486895"),
        (G_VSCALE | G_STEP_VECTOR, bits) => format!("i{bits} 3"),
        (_, bits) => format!("i{bits} -3"),
    }
}

impl Writer<'_> {
    fn fresh(&mut self) -> String {
        self.values += 1;
        format!("%{}", self.values - 1)
    }

    fn value(&mut self, ty: Type, opcode: Opcode, operands: &str) -> String {
        let name = self.fresh();
        _ = writeln!(self.text, "    {name}:_({ty}) = {}", format!("{opcode} {operands}").trim_end());
        name
    }

    fn instruction(&mut self, query: &Query, form: &Form) -> Result<Vec<(String, Type)>, String> {
        let (opcode, (defs, uses)) = (query.opcode, slots(query, form));
        let last_register = uses.iter().rposition(|slot| matches!(slot, Slot::Reg(_)));
        let mut operands = Vec::new();
        for (position, &slot) in uses.iter().enumerate() {
            let ty = if let Slot::Reg(index) = slot { query.types[usize::from(index)] } else { Type::NONE };
            operands.push(match form {
                &Form::With(value) if Some(position) == last_register => self.constant(ty, value),
                Form::After(first) if first.types[0] == ty => self.instruction(first, &Form::Alone)?.remove(0).0,
                Form::Intrinsic(name, _) if slot == Slot::Intrinsic => format!("intrinsic(@{name})"),
                _ => self.operand(query, slot, position)?,
            });
        }
        if opcode == G_PHI {
            self.text.push_str("  bb.1:\n");
        }
        let result = |slot: &Slot| {
            if let Slot::Reg(index) = *slot { Some((self.fresh(), query.types[usize::from(index)])) } else { None }
        };
        let results: Vec<(String, Type)> = defs.iter().filter_map(result).collect();
        let typed: Vec<String> = results.iter().map(|(name, ty)| format!("{name}:_({ty})")).collect();
        let (typed, equals) = (typed.join(", "), if typed.is_empty() { "" } else { " = " });
        self.line = self.text.lines().count() as u32 + 1;
        _ = writeln!(self.text, "    {typed}{equals}{opcode} {}{}", operands.join(", "), accesses(query));
        Ok(results)
    }

    fn operand(&mut self, query: &Query, slot: Slot, position: usize) -> Result<String, String> {
        Ok(match (slot, query.opcode) {
            (Slot::Reg(index), _) => self.source(query.types[usize::from(index)]),
            // The scope that is the whole system.
            (Slot::Imm, G_FENCE) if position == 1 => "1".to_owned(),
            (Slot::Imm, _) => query.immediate.to_string(),
            (Slot::Block, G_PHI) => "%bb.0".to_owned(),
            (Slot::Block, _) => "%bb.1".to_owned(),
            (Slot::Predicate, _) => {
                query.predicate.ok_or("a comparison needs its predicate, such as intpred(eq)")?.name().to_owned()
            }
            (Slot::Constant, _) => literal(query),
            (Slot::Mask, _) => {
                let lane = |index: u32| ((3 * index + 1) % (2 * query.types[1].lanes())).to_string();
                format!("shufflemask({})", (0..query.types[0].lanes()).map(lane).collect::<Vec<_>>().join(", "))
            }
            (Slot::Symbol, opcode) if let Some(symbol) = self.symbol(opcode) => symbol,
            (_, opcode) => return Err(format!("{opcode} needs more than types: explain a file that holds it")),
        })
    }

    /// What becomes of a symbol depends on a module, so only its legality is tried. Where there is no module, `llc`
    /// makes up a function with one block.
    fn symbol(&self, opcode: Opcode) -> Option<String> {
        let symbol = match opcode {
            G_FRAME_INDEX => "%stack.0".to_owned(),
            G_CONSTANT_POOL => "%const.0".to_owned(),
            G_JUMP_TABLE | G_BRJT => "%jump-table.0".to_owned(),
            G_GLOBAL_VALUE => format!("@{}", self.name),
            G_BLOCK_ADDR => format!("blockaddress(@{}, %ir-block.entry)", self.name),
            _ => return None,
        };
        matches!(self.harness, Harness::Opaque).then_some(symbol)
    }

    fn constant(&mut self, ty: Type, value: i64) -> String {
        let lane = self.value(ty.element(), G_CONSTANT, &format!("i{} {value}", ty.element_bits()));
        if ty.is_vector() { self.value(ty, G_BUILD_VECTOR, &vec![lane; ty.lanes() as usize].join(", ")) } else { lane }
    }

    fn source(&mut self, ty: Type) -> String {
        match self.harness {
            Harness::Registers(word) => self.read_registers(ty, word),
            Harness::Opaque => self.value(ty, IMPLICIT_DEF, ""),
            Harness::Memory(_) if ty.element_bits() == 1 => {
                let [left, right] = [(); 2].map(|()| self.source(ty.with_element(self.compared)));
                self.value(ty, G_ICMP, &format!("{}, {left}, {right}", Predicate::Slt.name()))
            }
            Harness::Memory(frame) => {
                let place = self.place(frame, G_LOAD, ty);
                self.value(ty, G_LOAD, &place)
            }
        }
    }

    fn sink(&mut self, name: String, ty: Type) {
        match self.harness {
            Harness::Registers(word) => self.write_registers(name, ty, word),
            Harness::Opaque => _ = writeln!(self.text, "    FAKE_USE {name}"),
            Harness::Memory(_) if ty.element_bits() == 1 => {
                let wide = ty.with_element(self.compared);
                let extended = self.value(wide, if ty.is_vector() { G_SEXT } else { G_ZEXT }, &name);
                self.sink(extended, wide);
            }
            Harness::Memory(frame) => {
                let place = self.place(frame, G_STORE, ty);
                _ = writeln!(self.text, "    G_STORE {name}, {place}");
            }
        }
    }

    /// The address and the memory operand of the next access.
    fn place(&mut self, Frame { pointer: (base, pointer), .. }: &Frame, opcode: Opcode, ty: Type) -> String {
        self.places += 1;
        // A result goes elsewhere than the first operand, so that no store is dropped for writing back what it read.
        let offset = (self.places * STRIDE_BYTES) as i64 + if opcode == G_STORE { 1024 } else { 0 };
        let offset = self.constant(pointer.to_scalar(), offset);
        let address = self.value(*pointer, G_PTR_ADD, &format!("{base}, {offset}"));
        let access = Access { ty, log2_align_bytes: 4, ..Access::default() };
        address + &accesses(&Query { access, ..Query::new(opcode, &[ty, *pointer]) })
    }

    fn register(&mut self) -> String {
        self.places += 1;
        format!("$r{}", self.places - 1)
    }

    fn read_registers(&mut self, ty: Type, word: Type) -> String {
        if is_whole(ty, word) {
            let register = self.register();
            return self.value(ty, COPY, &register);
        }
        let padded = Type::scalar(ty.bits().next_multiple_of(word.bits()));
        let (opcode, operands) = if ty.is_vector() {
            (G_BUILD_VECTOR, vec![ty.element(); ty.lanes() as usize])
        } else if ty.is_pointer() {
            (G_INTTOPTR, vec![ty.to_scalar()])
        } else if ty != padded {
            (G_TRUNC, vec![padded])
        } else {
            (G_MERGE_VALUES, vec![word; (ty.bits() / word.bits()) as usize])
        };
        let operands: Vec<String> = operands.into_iter().map(|part| self.read_registers(part, word)).collect();
        self.value(ty, opcode, &operands.join(", "))
    }

    fn write_registers(&mut self, name: String, ty: Type, word: Type) {
        let padded = Type::scalar(ty.bits().next_multiple_of(word.bits()));
        if is_whole(ty, word) {
            let register = self.register();
            _ = writeln!(self.text, "    {register} = COPY {name}");
        } else if ty.is_pointer() || (ty.is_scalar() && ty != padded) {
            let (opcode, ty) = if ty.is_pointer() { (G_PTRTOINT, ty.to_scalar()) } else { (G_ANYEXT, padded) };
            let converted = self.value(ty, opcode, &name);
            self.write_registers(converted, ty, word);
        } else {
            let part = if ty.is_vector() { ty.element() } else { word };
            let parts: Vec<String> = (0..ty.bits() / part.bits()).map(|_| self.fresh()).collect();
            let typed: Vec<String> = parts.iter().map(|name| format!("{name}:_({part})")).collect();
            _ = writeln!(self.text, "    {} = G_UNMERGE_VALUES {name}", typed.join(", "));
            parts.into_iter().for_each(|name| self.write_registers(name, part, word));
        }
    }
}

/// Whether a value of this type is copied from and to a register as it is.
fn is_whole(ty: Type, word: Type) -> bool {
    ty.is_scalable() || ty == word || ty.bits() > Type::MAX_SCALAR_BITS || (ty.is_pointer() && ty.bits() > 64)
}
