//! Instructions and their operands.

use cranelift_entity::entity_impl;
use cranelift_entity::packed_option::PackedOption;

use super::{Block, Flags, Opcode, Predicate, RegMarks, Text, Traits, VReg, WideInt};

/// An instruction of a [`Function`](super::Function).
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Inst(u32);
entity_impl!(Inst, "inst");

/// The lanes that a `G_SHUFFLE_VECTOR` picks.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Mask(u32);
entity_impl!(Mask, "mask");

/// A run of entries in one of a function's pools.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Run {
    pub start: u32,
    pub len: u32,
}

impl Run {
    #[inline]
    pub fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.start as usize + self.len as usize
    }
}

/// What an instruction is, apart from its operands, which its function holds.
#[derive(Clone, Copy, Debug)]
pub struct InstData {
    /// The opcode.
    pub opcode: Opcode,
    /// The opcode's name if that is [`Opcode::TARGET`], and else empty.
    pub name: Text,
    /// The flags.
    pub flags: Flags,
    /// What follows the operands, such as `debug-location !7`, without the leading comma.
    pub trailer: Text,
    /// The line of the input that it came from, counted from 1; 0 if there is none.
    pub line: u32,
    /// How many operands stand before the `=`. They lie just before `uses`.
    pub(super) def_count: u16,
    pub(super) uses: Run,
    /// The result, if there is just one and that is a plain virtual register.
    pub(super) result: PackedOption<VReg>,
    pub(super) memory: Run,
}

const _: () = assert!(size_of::<InstData>() <= 40);

impl InstData {
    /// An instruction with no flags and no place in the input.
    pub fn new(opcode: Opcode) -> InstData {
        let (name, trailer, uses, memory) = (Text::EMPTY, Text::EMPTY, Run::default(), Run::default());
        InstData {
            opcode,
            name,
            flags: Flags::empty(),
            trailer,
            line: 0,
            def_count: 0,
            uses,
            result: None.into(),
            memory,
        }
    }

    #[inline]
    pub(super) fn defs(&self) -> Run {
        Run { start: self.uses.start - u32::from(self.def_count), len: self.def_count.into() }
    }

    /// The result, if there is just one and that is an [`Operand::Reg`].
    #[inline]
    pub fn only_result(&self) -> Option<VReg> {
        self.result.expand()
    }

    /// Whether it has memory operands.
    pub fn has_memory(&self) -> bool {
        self.memory.len > 0
    }

    /// Whether it belongs to the run of instructions that ends its block.
    pub fn is_terminator(&self) -> bool {
        self.opcode.is(Traits::TERMINATOR) || self.flags.contains(Flags::TERMINATOR)
    }

    /// Whether control never passes to the next instruction.
    pub fn is_barrier(&self) -> bool {
        self.opcode.is(Traits::BARRIER) || self.flags.contains(Flags::BARRIER)
    }
}

/// One operand. Handles in it belong to the instruction's function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
// This and the order of the fields put the register of both kinds at one offset.
#[repr(u8)]
#[non_exhaustive]
pub enum Operand {
    /// A virtual register.
    Reg(VReg),
    /// A virtual register with something more to say, as in `implicit %3` or `%3.sub0`.
    MarkedReg {
        /// The words before it.
        marks: RegMarks,
        /// The register.
        reg: VReg,
        /// The sub-register, without its dot.
        sub_register: Text,
        /// The operand in `(tied-def N)`.
        tied_def: Option<u8>,
    },
    /// A physical register, or `$noreg`.
    Physical {
        /// The name, without its `$`.
        name: Text,
        /// The words before it.
        marks: RegMarks,
        /// The operand in `(tied-def N)`.
        tied_def: Option<u8>,
    },
    /// A plain number.
    Imm(i64),
    /// The bits of a [`Slot::Constant`](super::Slot), integer or float, sign-extended from the result's width.
    Constant(i64),
    /// The same, if they do not fit.
    WideConstant(WideInt),
    /// `intpred(..)` or `floatpred(..)`.
    Predicate(Predicate),
    /// `%bb.N`
    Block(Block),
    /// The name in `intrinsic(@name)`.
    Intrinsic(Text),
    /// `shufflemask(..)`
    Mask(Mask),
    /// Anything else, carried as text.
    Other(Text),
}

const _: () = assert!(size_of::<Operand>() == 16);

impl Operand {
    /// The virtual register, if it is one.
    pub fn reg(&self) -> Option<VReg> {
        match *self {
            Operand::Reg(reg) | Operand::MarkedReg { reg, .. } => Some(reg),
            _ => None,
        }
    }

    /// The virtual register, to be replaced.
    pub fn reg_mut(&mut self) -> Option<&mut VReg> {
        match self {
            Operand::Reg(reg) | Operand::MarkedReg { reg, .. } => Some(reg),
            _ => None,
        }
    }

    /// The words before a register.
    pub fn marks(&self) -> RegMarks {
        match *self {
            Operand::MarkedReg { marks, .. } | Operand::Physical { marks, .. } => marks,
            _ => RegMarks::empty(),
        }
    }

    /// A register with these words before it as well, such as `implicit`. Any other operand stays as it is.
    pub fn with_marks(mut self, more: RegMarks) -> Operand {
        match &mut self {
            Operand::Reg(reg) => {
                Operand::MarkedReg { marks: more, reg: *reg, sub_register: Text::EMPTY, tied_def: None }
            }
            Operand::MarkedReg { marks, .. } | Operand::Physical { marks, .. } => {
                *marks |= more;
                self
            }
            _ => self,
        }
    }

    /// The block, if it is one.
    pub fn block(&self) -> Option<Block> {
        if let Operand::Block(block) = *self { Some(block) } else { None }
    }

    /// The plain number, if it is one.
    pub fn imm(&self) -> Option<i64> {
        if let Operand::Imm(value) = *self { Some(value) } else { None }
    }
}

impl From<VReg> for Operand {
    fn from(reg: VReg) -> Operand {
        Operand::Reg(reg)
    }
}
