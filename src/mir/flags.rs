//! The flags of an instruction, and the marks of a register operand.

use bitflags::bitflags;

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

        /// Not printed: it is part of the meaning of another instruction.
        const SPELLED_OUT = 1 << 22;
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
