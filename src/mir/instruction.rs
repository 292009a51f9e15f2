//! Instructions and their operands.

use bitflags::bitflags;
use cranelift_entity::entity_impl;
use cranelift_entity::packed_option::PackedOption;
use strum::{EnumCount, EnumString, IntoStaticStr};

use super::{Block, Opcode, Text, Traits, VReg, WideInt};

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

bitflags! {
    /// The words before an opcode, and a few facts that are not printed.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u32 {
        const FRAME_SETUP = 1;
        const FRAME_DESTROY = 1 << 1;
        const NNAN = 1 << 2;
        const NINF = 1 << 3;
        const NSZ = 1 << 4;
        const ARCP = 1 << 5;
        const CONTRACT = 1 << 6;
        const AFN = 1 << 7;
        const REASSOC = 1 << 8;
        const NUW = 1 << 9;
        const NSW = 1 << 10;
        const EXACT = 1 << 11;
        const NOFPEXCEPT = 1 << 12;
        const NOMERGE = 1 << 13;
        const UNPREDICTABLE = 1 << 14;
        const NOCONVERGENT = 1 << 15;
        const NNEG = 1 << 16;
        const DISJOINT = 1 << 17;
        const NUSW = 1 << 18;
        const SAMESIGN = 1 << 19;
        const INBOUNDS = 1 << 20;

        /// Not printed: it stands for part of what a library routine does.
        const IN_CALLEE = 1 << 23;
        /// Not printed: a target instruction that ends its block.
        const TERMINATOR = 1 << 24;
        /// Not printed: a target instruction after which control does not go on.
        const BARRIER = 1 << 25;
        /// Not printed: a target instruction whose results depend on its operands alone.
        const PURE = 1 << 26;
        /// Not printed: a floating-point operation or constant with a `bf16` operand or result.
        const BFLOAT = 1 << 27;
        /// Not printed: it belongs to the bundle that an earlier instruction opens.
        const BUNDLED = 1 << 28;
        /// Not printed: a target's load whose result is zero above the bits that it reads.
        const ZERO_EXTENDS = 1 << 29;
        /// Not printed: a constant that is written as a `ppc_fp128`.
        const DOUBLE_DOUBLE = 1 << 31;
    }
}

impl Flags {
    /// The flags that allow inexact floating-point results.
    pub const FAST_MATH: Flags = Flags::from_bits_retain((Flags::REASSOC.bits() << 1) - Flags::NNAN.bits());

    /// The promises about integers that make a result poison where they do not hold.
    pub const POISON: Flags = Flags::NUW
        .union(Flags::NSW)
        .union(Flags::EXACT)
        .union(Flags::NNEG)
        .union(Flags::DISJOINT)
        .union(Flags::NUSW)
        .union(Flags::SAMESIGN)
        .union(Flags::INBOUNDS);

    /// The word for each printed flag, from the lowest bit up.
    const WORDS: [&'static str; 21] = [
        "frame-setup",
        "frame-destroy",
        "nnan",
        "ninf",
        "nsz",
        "arcp",
        "contract",
        "afn",
        "reassoc",
        "nuw",
        "nsw",
        "exact",
        "nofpexcept",
        "nomerge",
        "unpredictable",
        "noconvergent",
        "nneg",
        "disjoint",
        "nusw",
        "samesign",
        "inbounds",
    ];

    /// The flag that MIR writes as `word`.
    pub fn from_word(word: &str) -> Option<Flags> {
        Flags::WORDS.iter().position(|&each| each == word).map(|bit| Flags::from_bits_retain(1 << bit))
    }

    /// The words that MIR writes for these flags.
    pub fn words(self) -> impl Iterator<Item = &'static str> {
        let rests = std::iter::successors(Some(self.bits()), |bits| Some(bits & bits.wrapping_sub(1)));
        rests.map_while(|bits| Flags::WORDS.get(bits.trailing_zeros() as usize).copied())
    }
}

bitflags! {
    /// The words before a register operand.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct RegMarks: u16 {
        const IMPLICIT = 1;
        /// Written by the instruction although it stands after the opcode: `def`, or with `IMPLICIT`, `implicit-def`.
        const DEF = 1 << 1;
        const INTERNAL = 1 << 2;
        const DEAD = 1 << 3;
        const KILLED = 1 << 4;
        const UNDEF = 1 << 5;
        const EARLY_CLOBBER = 1 << 6;
        const RENAMABLE = 1 << 7;
        const DEBUG_USE = 1 << 8;
    }
}

impl RegMarks {
    /// The words for the marks, in the order in which they are printed.
    pub(super) const WORDS: [(&'static str, RegMarks); 10] = [
        ("implicit-def", RegMarks::IMPLICIT.union(RegMarks::DEF)),
        ("implicit", RegMarks::IMPLICIT),
        ("def", RegMarks::DEF),
        ("internal", RegMarks::INTERNAL),
        ("dead", RegMarks::DEAD),
        ("killed", RegMarks::KILLED),
        ("undef", RegMarks::UNDEF),
        ("early-clobber", RegMarks::EARLY_CLOBBER),
        ("renamable", RegMarks::RENAMABLE),
        ("debug-use", RegMarks::DEBUG_USE),
    ];
}

/// One operand. Handles in it belong to the instruction's function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
// This and the order of the fields put the register of both kinds at one offset.
#[repr(u8)]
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

/// The condition of `G_ICMP` or `G_FCMP`, under the name that MIR gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumCount, EnumString, IntoStaticStr)]
#[allow(missing_docs)]
#[rustfmt::skip]
pub enum Predicate {
    // A float predicate's number has a bit for each outcome that satisfies it: equal, greater, less, unordered.
    #[strum(serialize = "floatpred(false)")] FFalse,
    #[strum(serialize = "floatpred(oeq)")] FOeq,
    #[strum(serialize = "floatpred(ogt)")] FOgt,
    #[strum(serialize = "floatpred(oge)")] FOge,
    #[strum(serialize = "floatpred(olt)")] FOlt,
    #[strum(serialize = "floatpred(ole)")] FOle,
    #[strum(serialize = "floatpred(one)")] FOne,
    #[strum(serialize = "floatpred(ord)")] FOrd,
    #[strum(serialize = "floatpred(uno)")] FUno,
    #[strum(serialize = "floatpred(ueq)")] FUeq,
    #[strum(serialize = "floatpred(ugt)")] FUgt,
    #[strum(serialize = "floatpred(uge)")] FUge,
    #[strum(serialize = "floatpred(ult)")] FUlt,
    #[strum(serialize = "floatpred(ule)")] FUle,
    #[strum(serialize = "floatpred(une)")] FUne,
    #[strum(serialize = "floatpred(true)")] FTrue,
    #[strum(serialize = "intpred(eq)")] Eq,
    #[strum(serialize = "intpred(ne)")] Ne,
    #[strum(serialize = "intpred(ugt)")] Ugt,
    #[strum(serialize = "intpred(uge)")] Uge,
    #[strum(serialize = "intpred(ult)")] Ult,
    #[strum(serialize = "intpred(ule)")] Ule,
    #[strum(serialize = "intpred(sgt)")] Sgt,
    #[strum(serialize = "intpred(sge)")] Sge,
    #[strum(serialize = "intpred(slt)")] Slt,
    #[strum(serialize = "intpred(sle)")] Sle,
}

impl Predicate {
    /// The operand as MIR writes it, such as `intpred(eq)`.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Whether it belongs to `G_FCMP`.
    pub fn is_float(self) -> bool {
        (self as u8) < Predicate::Eq as u8
    }

    /// Whether it orders integers as signed numbers.
    pub fn is_signed(self) -> bool {
        matches!(self, Predicate::Sgt | Predicate::Sge | Predicate::Slt | Predicate::Sle)
    }

    /// Whether it is `intpred(eq)` or `intpred(ne)`.
    pub fn is_equality(self) -> bool {
        matches!(self, Predicate::Eq | Predicate::Ne)
    }

    /// The same order on unsigned numbers.
    pub fn unsigned(self) -> Predicate {
        match self {
            Predicate::Sgt => Predicate::Ugt,
            Predicate::Sge => Predicate::Uge,
            Predicate::Slt => Predicate::Ult,
            Predicate::Sle => Predicate::Ule,
            other => other,
        }
    }

    /// The same order on integers, but false for equal ones.
    pub fn strict(self) -> Predicate {
        match self {
            Predicate::Uge => Predicate::Ugt,
            Predicate::Ule => Predicate::Ult,
            Predicate::Sge => Predicate::Sgt,
            Predicate::Sle => Predicate::Slt,
            other => other,
        }
    }

    /// Whether it holds for integers that compare as `order`.
    pub fn holds(self, order: std::cmp::Ordering) -> bool {
        match self.unsigned() {
            Predicate::Eq => order.is_eq(),
            Predicate::Ugt => order.is_gt(),
            Predicate::Uge => order.is_ge(),
            Predicate::Ult => order.is_lt(),
            Predicate::Ule => order.is_le(),
            _ => order.is_ne(),
        }
    }
}
