//! Giving a function values of any type, and showing its results, through the registers of a machine.

use hashbrown::HashSet;

use super::llc::{Llc, LlcError};
use crate::mir::Opcode::{self, *};
use crate::mir::{Block, Function, Inst, InstData, MirFile, Operand, PlainDialect, RegMarks, Type, VReg};

/// How many registers are made up, or asked of `llc`.
const COUNT: usize = 32;

/// Physical registers of one width, in which a function may take its inputs and leave its results.
#[derive(Clone, Debug)]
pub struct Ports {
    /// The type of each, or [`Type::NONE`] if there are none.
    pub(super) word: Type,
    names: Vec<String>,
}

/// The physical register that an instruction copies to or from a virtual one.
pub(super) fn copied_register(function: &Function, inst: Inst) -> Option<(&str, VReg)> {
    match (function.insts[inst].opcode, function.operands(inst)) {
        (
            COPY,
            &[Operand::Reg(reg), Operand::Physical { name, .. }] | &[Operand::Physical { name, .. }, Operand::Reg(reg)],
        ) => Some((function.text(name), reg)),
        _ => None,
    }
}

impl Ports {
    /// Registers that no machine has. They are good enough for gisel.
    pub fn made_up(word_bits: u32) -> Ports {
        Ports { word: Type::scalar(word_bits), names: (0..COUNT).map(|index| format!("port{index}")).collect() }
    }

    /// The registers in which `llc` passes words to a function. `None` if it cannot translate one for its subtarget.
    pub fn of_llc(llc: &Llc, word_bits: u32) -> Result<Option<Ports>, LlcError> {
        let module = format!("define void @f({}) {{ ret void }}", vec![format!("i{word_bits}"); COUNT].join(", "));
        let (reply, _) = llc.ask(&["-O0", "-global-isel", "-stop-after=irtranslator", "-", "-o", "-"], &module)?;
        let read =
            |text: String| MirFile::split(&text).ok()?.parse(&PlainDialect { pointer_bits: word_bits }).ok()?.pop();
        let ports = reply.ok().and_then(read).map(|function| Ports::of_width(&function, word_bits));
        Ok(ports.filter(|ports| !ports.names.is_empty()))
    }

    /// The registers that a function already uses: those of `word_bits`, or else of the width of the first.
    pub fn of(function: &Function, word_bits: u32) -> Ports {
        let copied = function.instructions().filter_map(|inst| copied_register(function, inst));
        let widths = copied.map(|(_, reg)| function.ty(reg)).filter(|ty| !ty.is_none() && !ty.is_scalable());
        match widths.map(Type::bits).min_by_key(|&bits| bits != word_bits) {
            Some(bits) => Ports::of_width(function, bits),
            None => Ports { word: Type::NONE, names: Vec::new() },
        }
    }

    fn of_width(function: &Function, bits: u32) -> Ports {
        let (copied, mut seen) =
            (function.instructions().filter_map(|inst| copied_register(function, inst)), HashSet::new());
        let fitting = copied.filter(|&(name, reg)| function.ty(reg).bits() == bits && seen.insert(name));
        Ports { word: Type::scalar(bits), names: fitting.map(|(name, _)| name.to_owned()).collect() }
    }

    /// Defines `inputs` at the top of the function, and shows `outputs` at the end of `exit`. Where the registers do
    /// not suffice, inputs share them and outputs are folded into them.
    pub(super) fn connect(&self, function: &mut Function, inputs: &[VReg], exit: Block, outputs: &[VReg]) {
        let entry = function.layout[0];
        let (mut free, taken) = self.free_and_taken(function, entry, Function::uses);
        free.extend(taken);
        let mut wiring = Wiring { function, word: self.word, made: Vec::new(), copies: Vec::new() };
        let mut names = free.into_iter().cycle();
        inputs.iter().for_each(|&reg| wiring.define(reg, &mut names));
        // A library call may overwrite any register, so they are all read first and written last.
        let top: Vec<Inst> = wiring.copies.drain(..).chain(wiring.made.drain(..)).collect();
        wiring.function.blocks[entry].insts.splice(..0, top);

        let (free, _) = self.free_and_taken(wiring.function, exit, Function::defs);
        wiring.show(outputs, &free);
        let Wiring { function, made, copies, .. } = wiring;
        let end = function.blocks[exit].insts.partition_point(|&inst| !function.insts[inst].is_terminator());
        function.blocks[exit].insts.splice(end..end, made.into_iter().chain(copies));
    }

    /// The registers that are not on one `side` of a copy in a block, and those that are.
    fn free_and_taken(
        &self,
        function: &Function,
        block: Block,
        side: fn(&Function, Inst) -> &[Operand],
    ) -> (Vec<&str>, Vec<&str>) {
        let copies = function.blocks[block]
            .insts
            .iter()
            .filter(|&&inst| matches!(side(function, inst), [Operand::Physical { .. }]));
        let taken: HashSet<&str> = copies.filter_map(|&inst| Some(copied_register(function, inst)?.0)).collect();
        self.names.iter().map(String::as_str).partition(|name| !taken.contains(name))
    }
}

/// Makes the entry block's `liveins` list the registers that are copied before anything writes them, and drops those
/// that nothing reads.
pub(super) fn list_live_ins(function: &mut Function) {
    let (entry, mut seen, mut live) = (function.layout[0], HashSet::new(), Vec::new());
    let listed: HashSet<&str> = function.blocks[entry].live_ins.iter().map(|&name| &function.text(name)[1..]).collect();
    for inst in function.instructions() {
        for operand in function.uses(inst).iter().chain(function.defs(inst)) {
            let Operand::Physical { name, marks, .. } = *operand else { continue };
            let is_read = !marks.contains(RegMarks::DEF) && function.uses(inst).contains(operand);
            let (name, is_copy) = (function.text(name), function.insts[inst].opcode == COPY);
            if seen.insert(name) && is_read && (is_copy || listed.contains(name)) {
                live.push(format!("${name}"));
            }
        }
    }
    drop((listed, seen));
    function.blocks[entry].live_ins = live.iter().map(|name| function.add_text(name)).collect();
}

struct Wiring<'a> {
    function: &'a mut Function,
    word: Type,
    /// The new instructions, apart from the `copies` to and from physical registers.
    made: Vec<Inst>,
    copies: Vec<Inst>,
}

impl Wiring<'_> {
    fn emit(&mut self, opcode: Opcode, defs: &[VReg], uses: &[VReg]) {
        let [defs, uses] = [defs, uses].map(|regs| regs.iter().copied().map(Operand::Reg).collect::<Vec<_>>());
        self.made.push(self.function.create_inst(InstData::new(opcode), &defs, &uses, &[]));
    }

    fn registers(&mut self, count: u32, ty: Type) -> Vec<VReg> {
        (0..count).map(|_| self.function.create_vreg(ty)).collect()
    }

    fn fits(&self, ty: Type) -> bool {
        !self.word.is_none()
            && !ty.is_none()
            && !ty.is_scalable()
            && ty.bits() > 0
            && ty.element_bits().next_multiple_of(self.word.bits()) <= Type::MAX_SCALAR_BITS
    }

    /// One step from a type towards words: the parts, and the opcodes that make it of them and them of it.
    fn parts(&mut self, ty: Type) -> Option<(Vec<VReg>, [Opcode; 2])> {
        let words = ty.bits().div_ceil(self.word.bits());
        Some(match ty.bits() {
            _ if ty.is_vector() => (self.registers(ty.lanes(), ty.element()), [G_BUILD_VECTOR, G_UNMERGE_VALUES]),
            bits if bits == self.word.bits() => return None,
            _ if ty.is_pointer() => (self.registers(1, ty.to_scalar()), [G_INTTOPTR, G_PTRTOINT]),
            bits if bits.is_multiple_of(self.word.bits()) => {
                (self.registers(words, self.word), [G_MERGE_VALUES, G_UNMERGE_VALUES])
            }
            _ => (self.registers(1, Type::scalar(words * self.word.bits())), [G_TRUNC, G_ZEXT]),
        })
    }

    fn define<'n>(&mut self, reg: VReg, names: &mut impl Iterator<Item = &'n str>) {
        let ty = self.function.ty(reg);
        if !self.fits(ty) {
            return self.emit(if ty.is_none() { IMPLICIT_DEF } else { G_IMPLICIT_DEF }, &[reg], &[]);
        }
        match self.parts(ty) {
            Some((parts, [join, _])) => {
                parts.iter().for_each(|&part| self.define(part, names));
                self.emit(join, &[reg], &parts);
            }
            None => {
                let source = self.function.add_physical(names.next().unwrap_or_default());
                self.copies.push(self.function.create_inst(InstData::new(COPY), &[reg.into()], &[source], &[]));
            }
        }
    }

    fn words_of(&mut self, reg: VReg, words: &mut Vec<VReg>) {
        let Some((parts, [_, split])) = self.parts(self.function.ty(reg)) else { return words.push(reg) };
        self.emit(split, &parts, &[reg]);
        parts.into_iter().for_each(|part| self.words_of(part, words));
    }

    fn show(&mut self, outputs: &[VReg], names: &[&str]) {
        let mut words = Vec::new();
        for &reg in outputs {
            if self.fits(self.function.ty(reg)) && !names.is_empty() {
                self.words_of(reg, &mut words);
            } else {
                self.keep_alive(reg);
            }
        }
        for index in names.len()..words.len() {
            let pair = [words[index % names.len()], words[index]];
            if pair.iter().all(|&reg| self.function.ty(reg) == self.word) {
                words[index % names.len()] = self.function.create_vreg(self.word);
                self.emit(G_XOR, &[words[index % names.len()]], &pair);
            }
        }
        for (name, word) in names.iter().zip(words) {
            let target = self.function.add_physical(name);
            self.copies.push(self.function.create_inst(InstData::new(COPY), &[target], &[word.into()], &[]));
        }
    }

    fn keep_alive(&mut self, reg: VReg) {
        let mut data = InstData::new(TARGET);
        data.name = self.function.add_text("FAKE_USE");
        self.made.push(self.function.create_inst(data, &[], &[reg.into()], &[]));
    }
}
