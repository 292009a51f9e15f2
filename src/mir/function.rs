//! A machine function: dense arrays addressed by handles, with the order of instructions kept apart from their content.

use std::ops::{Index, IndexMut};

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, entity_impl};
use hashbrown::HashMap;

use super::instruction::Run;
use super::undo::{Arena, Undoable};
use super::{
    Flags, Header, Inst, InstData, Int, Mask, MemOperand, Operand, RegMarks, Release, Spelling, Traits, Type,
    wrap_signed,
};

/// A virtual register.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct VReg(u32);
entity_impl!(VReg, "v");

/// A basic block.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Block(u32);
entity_impl!(Block, "block");

/// A piece of text that a function holds. Equal texts need not have equal handles.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Text(u32);
entity_impl!(Text, "text");

impl Text {
    /// The empty text, in every function.
    pub const EMPTY: Text = Text(0);

    /// Whether it is the empty text.
    pub fn is_empty(self) -> bool {
        self == Text::EMPTY
    }
}

/// A constant of more than 64 bits. Equal constants have equal handles.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct WideInt(u32);
entity_impl!(WideInt, "wide");

/// What is known about a virtual register.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct VRegData {
    /// The type; [`Type::NONE`] if it has only a class.
    pub ty: Type,
    /// The kind with which the type is written.
    pub spelling: Spelling,
    /// The register class or bank; empty for `_`.
    pub class: Text,
    /// The name, without its `%`; empty if it goes by number.
    pub name: Text,
    /// The number that the input gave it. A register with neither name nor number is given a free one when printed.
    pub number: Option<u32>,
    /// Whether the function's header names it, so that it must keep its identity.
    pub pinned: bool,
    /// The instruction that defines it. [`Function::create_inst`] keeps this.
    pub def: PackedOption<Inst>,
}

impl VRegData {
    fn new(ty: Type) -> VRegData {
        let (class, name, def) = (Text::EMPTY, Text::EMPTY, None.into());
        VRegData { ty, spelling: Spelling::Scalar, class, name, number: None, pinned: false, def }
    }
}

/// A basic block's label, edges and instructions.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct BlockData {
    /// `N` in `bb.N`.
    pub number: u32,
    /// What stands between the number and the colon, such as `.entry` or ` (align 4)`.
    pub label: Text,
    /// The successors, whether the input listed them or left them implicit.
    pub successors: Vec<Block>,
    /// One raw probability for each successor, or none at all.
    pub probabilities: Vec<u32>,
    /// Whether a `successors:` line is printed.
    pub lists_successors: bool,
    /// The entries of `liveins:`, each with its `$`.
    pub live_ins: Vec<Text>,
    /// The instructions, in order.
    pub insts: Vec<Inst>,
}

/// A place in a function's pool of operands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct OperandSlot(u32);
entity_impl!(OperandSlot, "operand");

/// A machine function. Index it with an [`Inst`], a [`VReg`] or a [`Block`] to get that one's data.
#[derive(Clone, Debug)]
pub struct Function {
    /// The name, without quotes.
    pub name: String,
    /// The release of LLVM for which it is printed.
    pub release: Release,
    /// The YAML keys that have no field here.
    pub(crate) header: Undoable<Header>,
    /// The header's `liveins`: physical registers without their `$`, each with the register that it is copied to.
    pub(crate) live_ins: Vec<(Text, Option<VReg>)>,
    /// The blocks in the order of the listing. The first is the entry.
    pub(crate) layout: Vec<Block>,
    /// Every block.
    pub(crate) blocks: Arena<Block, BlockData>,
    /// Every virtual register, those that are no longer used included.
    pub(crate) vregs: Arena<VReg, VRegData>,
    /// Every instruction, those that are in no block included.
    pub(crate) insts: Arena<Inst, InstData>,
    pub(super) operands: Arena<OperandSlot, Operand>,
    pub(super) memory: Vec<MemOperand>,
    pub(super) masks: PrimaryMap<Mask, Box<[Option<u32>]>>,
    pub(super) wide_ints: PrimaryMap<WideInt, Int>,
    pub(super) wide_int_handles: HashMap<Int, WideInt>,
    pub(super) texts: PrimaryMap<Text, Run>,
    pub(super) characters: String,
    /// Blocks of an earlier function, whose lists keep their memory.
    spare_blocks: Vec<BlockData>,
}

impl Function {
    /// A function with no blocks.
    pub fn new(name: impl Into<String>) -> Function {
        Function {
            name: name.into(),
            release: Release::default(),
            header: Undoable::default(),
            live_ins: Vec::new(),
            layout: Vec::new(),
            blocks: Arena::with_capacity(0),
            vregs: Arena::with_capacity(0),
            insts: Arena::with_capacity(0),
            operands: Arena::with_capacity(0),
            memory: Vec::new(),
            masks: PrimaryMap::new(),
            wide_ints: PrimaryMap::new(),
            wide_int_handles: HashMap::new(),
            texts: PrimaryMap::from_iter([Run::default()]),
            characters: String::new(),
            spare_blocks: Vec::new(),
        }
    }

    /// A function with no name and no blocks, which keeps this one's larger buffers.
    pub(super) fn emptied(self) -> Function {
        let Function { mut vregs, mut insts, mut operands, mut memory, mut texts, mut characters, .. } = self;
        let mut spare_blocks = self.spare_blocks;
        // Long lists are let go, or in time every block would have one.
        spare_blocks.extend(self.blocks.into_values().filter(|block| block.insts.capacity() <= 64));
        vregs.clear();
        insts.clear();
        operands.clear();
        memory.clear();
        texts.clear();
        texts.push(Run::default());
        characters.clear();
        Function { vregs, insts, operands, memory, texts, characters, spare_blocks, ..Function::new("") }
    }

    /// Makes room for about `count` instructions in a function that has none yet.
    pub(super) fn reserve(&mut self, count: usize) {
        if self.operands.capacity() < 3 * count && self.insts.is_empty() {
            // Growing a buffer would copy all of it, and so touch pages that were never used.
            let count = count + count.min(1 << 16) / 2;
            (self.insts, self.operands) = (Arena::with_capacity(count), Arena::with_capacity(3 * count));
            let named_by_header = std::mem::replace(&mut self.vregs, Arena::with_capacity(count));
            named_by_header.values().for_each(|&data| _ = self.vregs.push(data));
        }
    }

    /// The keys of the header that have no methods here.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// The same, to be written.
    pub fn header_mut(&mut self) -> &mut Header {
        &mut self.header
    }

    /// The physical registers that the function is given, without their `$`, each with the register that it is copied
    /// to.
    pub fn live_ins(&self) -> impl Iterator<Item = (&str, Option<VReg>)> {
        self.live_ins.iter().map(|&(name, reg)| (self.text(name), reg))
    }

    /// The blocks in the order of the listing. The first is the entry.
    pub fn layout(&self) -> &[Block] {
        &self.layout
    }

    /// A block's instructions, to be reordered. Unlike indexing, this copies nothing for a checkpoint.
    #[inline(always)]
    pub(crate) fn order_mut(&mut self, block: Block) -> &mut Vec<Inst> {
        &mut self.blocks.unsaved_mut(block).insts
    }

    /// Makes a block called `bb.number`. The caller puts it into the layout.
    pub(crate) fn create_block(&mut self, number: u32) -> Block {
        let BlockData { mut successors, mut probabilities, mut insts, .. } =
            self.spare_blocks.pop().unwrap_or_default();
        successors.clear();
        probabilities.clear();
        insts.clear();
        insts.reserve(16);
        self.blocks.push(BlockData { number, successors, probabilities, insts, ..BlockData::default() })
    }

    /// Makes a register with no name, class or definition.
    #[inline]
    pub fn create_vreg(&mut self, ty: Type) -> VReg {
        self.vregs.push(VRegData::new(ty))
    }

    /// Makes an instruction the definition of its results. The caller puts it into a block.
    #[inline]
    pub fn create_inst(&mut self, data: InstData, defs: &[Operand], uses: &[Operand], memory: &[MemOperand]) -> Inst {
        defs.iter().for_each(|&def| _ = self.operands.push(def));
        let result = if let [Operand::Reg(only)] = *defs { Some(only) } else { None };
        let inst = self.finish_inst(InstData { result: result.into(), ..data }, defs.len(), uses, memory);
        let late_defs =
            uses.iter().filter(|it| matches!(it, Operand::MarkedReg { marks, .. } if marks.contains(RegMarks::DEF)));
        defs.iter().chain(late_defs).filter_map(Operand::reg).for_each(|reg| self.vregs[reg].def = inst.into());
        inst
    }

    /// Makes an instruction that defines new registers of these types, and nothing else.
    #[inline(always)]
    pub fn create_inst_with_results(
        &mut self,
        data: InstData,
        results: &[Type],
        uses: &[Operand],
        memory: &[MemOperand],
    ) -> Inst {
        let result = (results.len() == 1).then(|| self.vregs.next_key()).into();
        for &ty in results {
            let reg = self.vregs.push(VRegData { def: self.insts.next_key().into(), ..VRegData::new(ty) });
            self.operands.push(reg.into());
        }
        self.finish_inst(InstData { result, ..data }, results.len(), uses, memory)
    }

    /// Makes the instruction whose results are the last operands stored.
    #[inline(always)]
    fn finish_inst(&mut self, data: InstData, def_count: usize, uses: &[Operand], memory: &[MemOperand]) -> Inst {
        let used = Run { start: self.operands.len() as u32, len: uses.len() as u32 };
        let accesses = Run { start: self.memory.len() as u32, len: memory.len() as u32 };
        // These are too few to be worth a call of `memcpy`.
        uses.iter().for_each(|&operand| _ = self.operands.push(operand));
        memory.iter().for_each(|&access| self.memory.push(access));
        self.insts.push(InstData { def_count: def_count as u16, uses: used, memory: accesses, ..data })
    }

    /// The operands before the `=`, and those after the opcode.
    #[inline]
    pub fn defs_and_uses(&self, inst: Inst) -> (&[Operand], &[Operand]) {
        (self.defs(inst), self.uses(inst))
    }

    /// All operands, results first.
    #[inline]
    pub fn operands(&self, inst: Inst) -> &[Operand] {
        let data = &self.insts[inst];
        self.operands.run(data.defs().range().start..data.uses.range().end)
    }

    /// The operands before the `=`.
    #[inline]
    pub fn defs(&self, inst: Inst) -> &[Operand] {
        self.operands.run(self.insts[inst].defs().range())
    }

    /// The operands after the opcode. Those marked [`RegMarks::DEF`] are written, not read.
    #[inline]
    pub fn uses(&self, inst: Inst) -> &[Operand] {
        self.operands.run(self.insts[inst].uses.range())
    }

    /// The operands after the opcode, to be replaced.
    #[inline]
    pub fn uses_mut(&mut self, inst: Inst) -> &mut [Operand] {
        self.operands.run_mut(self.insts[inst].uses.range())
    }

    /// The memory operands.
    #[inline]
    pub fn memory(&self, inst: Inst) -> &[MemOperand] {
        &self.memory[self.insts[inst].memory.range()]
    }

    /// The memory operands, to be changed. No checkpoint undoes that.
    pub(crate) fn memory_mut(&mut self, inst: Inst) -> &mut [MemOperand] {
        &mut self.memory[self.insts[inst].memory.range()]
    }

    /// The type of a register.
    #[inline]
    pub fn ty(&self, reg: VReg) -> Type {
        self.vregs[reg].ty
    }

    /// The instruction that defines a register.
    #[inline]
    pub fn def(&self, reg: VReg) -> Option<Inst> {
        self.vregs[reg].def.expand()
    }

    /// The instructions in the order of the listing.
    pub fn instructions(&self) -> impl Iterator<Item = Inst> + '_ {
        self.layout.iter().flat_map(|&block| self.blocks[block].insts.iter().copied())
    }

    /// The phis at the top of a block.
    pub fn phis(&self, block: Block) -> impl Iterator<Item = Inst> + '_ {
        self.blocks[block].insts.iter().copied().take_while(|&inst| self.insts[inst].opcode.is_phi())
    }

    /// A phi's values, each with the block that it comes from.
    pub fn incoming(&self, phi: Inst) -> impl Iterator<Item = (VReg, Block)> + '_ {
        self.uses(phi).chunks_exact(2).filter_map(|pair| match pair[1] {
            Operand::Block(block) => Some((pair[0].reg()?, block)),
            _ => None,
        })
    }

    /// Whether an earlier pass has given up on it.
    pub fn has_failed(&self) -> bool {
        self.header.get("failedISel").is_some_and(|value| value == "true")
    }

    /// Whether an instruction must stay even if no virtual register that it defines is used.
    #[inline]
    pub fn has_effect(&self, inst: Inst) -> bool {
        let data = &self.insts[inst];
        (data.opcode.is(Traits::EFFECT) && !data.flags.contains(Flags::PURE))
            || data.flags.contains(Flags::BUNDLED)
            || self.memory(inst).iter().any(MemOperand::is_ordered)
            || self.defs(inst).iter().any(|def| def.reg().is_none_or(|reg| self.vregs[reg].pinned))
    }

    /// Whether the header and the registers' classes allow reading `value` in the place of `reg`.
    #[inline]
    pub(crate) fn can_stand_in(&self, value: VReg, reg: VReg) -> bool {
        let (old, new) = (&self[reg], &self[value]);
        !old.pinned && (old.class == new.class || self.text(old.class) == self.text(new.class))
    }

    /// The name of an instruction's opcode.
    pub fn opcode_name(&self, inst: Inst) -> &str {
        let data = &self.insts[inst];
        if data.name.is_empty() { self.release.name_of(data.opcode) } else { self.text(data.name) }
    }

    /// The name of the intrinsic that an instruction calls, without its `@`.
    pub fn intrinsic_name(&self, inst: Inst) -> Option<&str> {
        if let Some(&Operand::Intrinsic(name)) = self.uses(inst).first() { Some(self.text(name)) } else { None }
    }

    /// Stores a piece of text.
    pub fn add_text(&mut self, text: &str) -> Text {
        if text.is_empty() {
            return Text::EMPTY;
        }
        let run = Run { start: self.characters.len() as u32, len: text.len() as u32 };
        self.characters.push_str(text);
        self.texts.push(run)
    }

    /// The operand for a physical register, which is named without its `$`.
    pub fn add_physical(&mut self, name: &str) -> Operand {
        Operand::Physical { name: self.add_text(name), marks: RegMarks::empty(), tied_def: None }
    }

    /// A stored piece of text.
    #[inline]
    pub fn text(&self, text: Text) -> &str {
        &self.characters[self.texts[text].range()]
    }

    /// Stores a shuffle mask; `None` is `undef`.
    pub fn add_mask(&mut self, lanes: impl IntoIterator<Item = Option<u32>>) -> Mask {
        self.masks.push(lanes.into_iter().collect())
    }

    /// A stored shuffle mask.
    pub fn mask(&self, mask: Mask) -> &[Option<u32>] {
        &self.masks[mask]
    }

    /// The operand that holds the low `bits` bits of `value`.
    pub fn add_constant(&mut self, value: &Int, bits: u32) -> Operand {
        let value = wrap_signed(value, bits);
        match i64::try_from(&value) {
            Ok(small) => Operand::Constant(small),
            Err(_) => {
                let handle =
                    self.wide_int_handles.entry(value).or_insert_with_key(|key| self.wide_ints.push(key.clone()));
                Operand::WideConstant(*handle)
            }
        }
    }

    /// The bits of a constant operand, as a signed number.
    #[inline]
    pub fn constant(&self, operand: Operand) -> Option<Int> {
        match operand {
            Operand::Constant(value) => Some(value.into()),
            Operand::WideConstant(handle) => Some(self.wide_ints[handle].clone()),
            _ => None,
        }
    }
}

macro_rules! handles_are_indices {
    ($($handle:ty => $field:ident: $data:ty),*) => {$(
        impl Index<$handle> for Function {
            type Output = $data;

            #[inline(always)]
            fn index(&self, handle: $handle) -> &$data {
                &self.$field[handle]
            }
        }

        impl IndexMut<$handle> for Function {
            #[inline(always)]
            fn index_mut(&mut self, handle: $handle) -> &mut $data {
                &mut self.$field[handle]
            }
        }
    )*};
}

handles_are_indices!(Inst => insts: InstData, VReg => vregs: VRegData, Block => blocks: BlockData);
