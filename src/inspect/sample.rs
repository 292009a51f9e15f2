//! Queries as text, and a small function that asks one.

use std::fmt::Write;

use crate::mir::{Dialect, Function, MirFile, Opcode, Slot, Traits, Type, parse_type};
use crate::rules::{Access, Query};

/// Reads a query as it is displayed: `G_STORE s24, p1 :: s24 align 4`, `G_ICMP intpred(slt), s1, s48`.
pub fn parse_query(text: &str, dialect: &dyn Dialect) -> Result<Query, String> {
    let (operation, memory) = text.split_once("::").unwrap_or((text, ""));
    let (name, operands) = operation.trim().split_once(' ').unwrap_or((operation.trim(), ""));
    let hint = || Opcode::closest_to(name).map(|opcode| format!("; did you mean {opcode}?")).unwrap_or_default();
    let opcode = Opcode::from_name(name).ok_or_else(|| format!("there is no generic opcode {name}{}", hint()))?;
    let (mut types, mut predicate, mut immediate) = (Vec::new(), None, 0);
    for operand in operands.split(',').map(str::trim).filter(|operand| !operand.is_empty()) {
        match (operand.parse(), operand.parse()) {
            (Ok(number), _) => immediate = number,
            (_, Ok(condition)) => predicate = Some(condition),
            _ => types.push(parse_type(operand, dialect).map_err(|error| format!("in `{operand}`: {error}"))?),
        }
    }
    if types.len() != type_count(opcode) {
        return Err(format!("{opcode} has {} type indices, but {} types are given", type_count(opcode), types.len()));
    }
    let mut words: Vec<&str> = memory.split_whitespace().collect();
    let mut take = |word| words.iter().position(|&each| each == word).map(|at| words.remove(at)).is_some();
    let stated =
        ["unordered", "monotonic", "acquire", "release", "acq_rel", "seq_cst"].into_iter().find(|&it| take(it));
    let ordering = take("atomic").then_some("monotonic").or(stated).and_then(|word| word.parse().ok());
    let (is_atomic, is_volatile) = (ordering.is_some(), take("volatile"));
    let memory = words.join(" ");
    let (ty, align) = memory.split_once("align").unwrap_or((&memory, ""));
    let ty = match ty.trim() {
        "" if opcode.is(Traits::MEMORY) => types[0],
        "" => Type::NONE,
        ty => parse_type(ty, dialect)?,
    };
    let align: u32 = if align.is_empty() { Some(ty.bytes().next_power_of_two()) } else { align.trim().parse().ok() }
        .filter(|align: &u32| align.is_power_of_two())
        .ok_or("the alignment must be a power of two")?;
    let access = Access { ty, log2_align_bytes: align.ilog2() as u8, is_atomic, ordering, is_volatile };
    Ok(Query { predicate, immediate, access, ..Query::new(opcode, &types) })
}

/// How many type indices an opcode has.
pub fn type_count(opcode: Opcode) -> usize {
    let slots = opcode.signature().defs.iter().chain(opcode.signature().uses);
    slots.map(|slot| if let Slot::Reg(index) = slot { usize::from(*index) + 1 } else { 0 }).max().unwrap_or(0)
}

/// A function with one instruction of interest. Its operands and results pass through the registers `$r0`, `$r1` and
/// so on, a word at a time, as a calling convention would pass them.
pub struct Sample {
    /// The function as a MIR document.
    pub text: String,
    /// The same, read.
    pub function: Function,
    /// The line of the instruction.
    pub line: u32,
}

struct Writer {
    text: String,
    word: Type,
    values: usize,
    registers: usize,
}

impl Sample {
    /// The sample for a query, or why no valid instruction asks it.
    pub fn of(query: &Query, dialect: &dyn Dialect, word_bits: u32) -> Result<Sample, String> {
        let Query { opcode, types, .. } = *query;
        if opcode.is_intrinsic() || opcode.is(Traits::EXEMPT | Traits::TERMINATOR) && opcode != Opcode::G_BRCOND {
            return Err(format!("{opcode} needs more than types: explain a file that holds it"));
        }
        let text = "---\nname: sample\nbody: |\n  bb.0:\n".to_owned();
        let mut writer = Writer { text, word: Type::scalar(word_bits), values: 0, registers: 0 };
        let repeats = |whole: Type, part: Type| (whole.bits() / part.bits().max(1)).clamp(1, Type::MAX_LANES) as usize;
        let (mut defs, mut uses) = (opcode.signature().defs.to_vec(), opcode.signature().uses.to_vec());
        match opcode {
            Opcode::G_UNMERGE_VALUES => defs = vec![defs[0]; repeats(types[1], types[0])],
            Opcode::G_BUILD_VECTOR_TRUNC => uses = vec![uses[0]; types[0].lanes() as usize],
            Opcode::G_PHI => uses = vec![Slot::Reg(0), Slot::Block],
            _ if opcode.is(Traits::MANY_USES) => uses = vec![uses[0]; repeats(types[0], types[1])],
            _ => {}
        }
        let operands = uses.iter().map(|&slot| writer.operand(query, slot)).collect::<Result<Vec<_>, _>>()?;
        if opcode == Opcode::G_PHI {
            writer.text.push_str("  bb.1:\n");
        }
        let result = |slot: &Slot| {
            if let Slot::Reg(index) = *slot { Some((writer.name(), types[index as usize])) } else { None }
        };
        let results: Vec<(String, Type)> = defs.iter().filter_map(result).collect();
        let typed: Vec<String> = results.iter().map(|(name, ty)| format!("{name}:_({ty})")).collect();
        let (line, equals) = (writer.text.lines().count() as u32 + 1, if typed.is_empty() { "" } else { " = " });
        _ = writeln!(
            writer.text,
            "    {}{equals}{opcode} {}{}",
            typed.join(", "),
            operands.join(", "),
            accesses(query)
        );
        writer.registers = 0;
        results.into_iter().for_each(|(name, ty)| writer.sink(name, ty));
        writer.text.push_str(if opcode == Opcode::G_BRCOND { "  bb.1:\n...\n" } else { "...\n" });

        let text = writer.text;
        let parsed = MirFile::split(&text).map_err(|error| vec![error].into()).and_then(|file| file.parse(dialect));
        let function = parsed.map_err(|errors| errors[0].message.clone())?.remove(0);
        Ok(Sample { text, function, line })
    }
}

fn accesses(query: &Query) -> String {
    let Access { ty, log2_align_bytes, is_atomic, ordering, is_volatile } = query.access;
    let kinds: &[&str] = match query.opcode {
        _ if ty.is_none() => return String::new(),
        Opcode::G_MEMCPY | Opcode::G_MEMCPY_INLINE | Opcode::G_MEMMOVE => &["store", "load"],
        Opcode::G_STORE | Opcode::G_INDEXED_STORE | Opcode::G_MEMSET | Opcode::G_BZERO | Opcode::G_VASTART => {
            &["store"]
        }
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

impl Writer {
    fn name(&mut self) -> String {
        self.values += 1;
        format!("%{}", self.values - 1)
    }

    fn register(&mut self) -> String {
        self.registers += 1;
        format!("$r{}", self.registers - 1)
    }

    fn value(&mut self, ty: Type, opcode: Opcode, operands: &str) -> String {
        let name = self.name();
        _ = writeln!(self.text, "    {name}:_({ty}) = {opcode} {operands}");
        name
    }

    fn operand(&mut self, query: &Query, slot: Slot) -> Result<String, String> {
        let bits = query.types[0].element_bits();
        Ok(match slot {
            Slot::Reg(index) => self.source(query.types[index as usize]),
            Slot::Imm => query.immediate.to_string(),
            Slot::Block => (if query.opcode == Opcode::G_PHI { "%bb.0" } else { "%bb.1" }).to_owned(),
            Slot::Predicate => {
                query.predicate.ok_or("a comparison needs its predicate, such as intpred(eq)")?.name().to_owned()
            }
            Slot::Constant if query.opcode != Opcode::G_FCONSTANT => format!("i{bits} -3"),
            Slot::Constant if bits == 80 => "x86_fp80 0xK4000C000000000000000".to_owned(),
            Slot::Constant if bits == 128 => "fp128 0xL00000000000000004000800000000000".to_owned(),
            Slot::Constant => format!("{} 3.0", ["half", "float", "double"][(bits as usize / 32).min(2)]),
            Slot::Mask => {
                let lane = |index: u32| ((3 * index + 1) % (2 * query.types[1].lanes())).to_string();
                format!("shufflemask({})", (0..query.types[0].lanes()).map(lane).collect::<Vec<_>>().join(", "))
            }
            Slot::Symbol | Slot::Intrinsic | Slot::Any => {
                return Err(format!("{} needs more than types: explain a file that holds it", query.opcode));
            }
        })
    }

    /// Whether a value of this type is copied from and to a register as it is.
    fn is_whole(&self, ty: Type) -> bool {
        ty.is_scalable() || ty == self.word || ty.bits() > Type::MAX_SCALAR_BITS || (ty.is_pointer() && ty.bits() > 64)
    }

    fn source(&mut self, ty: Type) -> String {
        if self.is_whole(ty) {
            let register = self.register();
            return self.value(ty, Opcode::COPY, &register);
        }
        let (words, padded) =
            (ty.bits().div_ceil(self.word.bits()), Type::scalar(ty.bits().next_multiple_of(self.word.bits())));
        let (opcode, operands) = if ty.is_vector() {
            (Opcode::G_BUILD_VECTOR, vec![ty.element(); ty.lanes() as usize])
        } else if ty.is_pointer() {
            (Opcode::G_INTTOPTR, vec![ty.to_scalar()])
        } else if ty != padded {
            (Opcode::G_TRUNC, vec![padded])
        } else {
            (Opcode::G_MERGE_VALUES, vec![self.word; words as usize])
        };
        let operands: Vec<String> = operands.into_iter().map(|part| self.source(part)).collect();
        self.value(ty, opcode, &operands.join(", "))
    }

    fn sink(&mut self, name: String, ty: Type) {
        let padded = Type::scalar(ty.bits().next_multiple_of(self.word.bits()));
        if self.is_whole(ty) {
            let register = self.register();
            _ = writeln!(self.text, "    {register} = COPY {name}");
        } else if ty.is_pointer() || (ty.is_scalar() && ty != padded) {
            let (opcode, ty) =
                if ty.is_pointer() { (Opcode::G_PTRTOINT, ty.to_scalar()) } else { (Opcode::G_ANYEXT, padded) };
            let converted = self.value(ty, opcode, &name);
            self.sink(converted, ty);
        } else {
            let part = if ty.is_vector() { ty.element() } else { self.word };
            let parts: Vec<String> = (0..ty.bits() / part.bits()).map(|_| self.name()).collect();
            let typed: Vec<String> = parts.iter().map(|name| format!("{name}:_({part})")).collect();
            _ = writeln!(self.text, "    {} = G_UNMERGE_VALUES {name}", typed.join(", "));
            parts.into_iter().for_each(|name| self.sink(name, part));
        }
    }
}
