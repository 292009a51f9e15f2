//! Every generic opcode, with its operands and properties, stated once.

use bitflags::bitflags;
use strum::{EnumCount, EnumString, IntoStaticStr, VariantArray};

/// What one operand position holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Slot {
    /// A virtual register. Operands with the same type index have the same type, and rules name it by that index.
    Reg(u8),
    /// A plain number.
    Imm,
    /// `i32 5` or `float 1.0`.
    Constant,
    /// `intpred(..)` or `floatpred(..)`.
    Predicate,
    /// `%bb.N`
    Block,
    /// `intrinsic(@..)`
    Intrinsic,
    /// `shufflemask(..)`
    Mask,
    /// A global, a stack object, metadata or the like.
    Symbol,
    /// Anything; a register here has no type index.
    Any,
}

/// The operands of an opcode.
#[derive(Clone, Copy, Debug)]
pub struct Signature {
    /// The results. Under [`Traits::MANY_DEFS`] the last one repeats.
    pub defs: &'static [Slot],
    /// The other operands. Under [`Traits::MANY_USES`] the last one repeats.
    pub uses: &'static [Slot],
    /// Where each type index first stands.
    pub types: [Position; Opcode::MAX_TYPES],
    /// The first of `uses` that is an immediate, a constant, a predicate or an intrinsic.
    pub first_literal: Option<u8>,
    /// If the first result and at most one of `uses` have all the types, that operand, or else a position past the last.
    /// `None` too if there is an immediate or an intrinsic.
    pub(crate) other_type: Option<u8>,
}

/// A place among an instruction's results or its other operands.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub enum Position {
    None,
    Def(u8),
    Use(u8),
}

impl Signature {
    const fn new(defs: &'static [Slot], uses: &'static [Slot]) -> Signature {
        let mut signature =
            Signature { defs, uses, types: [Position::None; Opcode::MAX_TYPES], first_literal: None, other_type: None };
        let mut at = defs.len() + uses.len();
        while at > 0 {
            at -= 1;
            let (slot, position) = match at.checked_sub(defs.len()) {
                Some(at) => (uses[at], Position::Use(at as u8)),
                None => (defs[at], Position::Def(at as u8)),
            };
            match (slot, position) {
                (Slot::Reg(index), _) => signature.types[index as usize] = position,
                (Slot::Imm | Slot::Constant | Slot::Predicate | Slot::Intrinsic, Position::Use(at)) => {
                    signature.first_literal = Some(at)
                }
                _ => {}
            }
        }
        if signature.first_literal.is_none() || matches!(uses, [Slot::Constant] | [Slot::Predicate, ..]) {
            signature.other_type = match (signature.types, defs) {
                ([Position::Def(0), Position::Use(other), Position::None], _) => Some(other),
                ([Position::Use(other), Position::None, Position::None], []) => Some(other),
                ([Position::Def(0), Position::None, _], _) | ([Position::None, ..], []) => Some(u8::MAX),
                _ => None,
            };
        }
        signature
    }
    /// What the result at `index` holds.
    pub fn def(&self, index: usize) -> Slot {
        self.defs.get(index).or(self.defs.last()).copied().unwrap_or(Slot::Any)
    }

    /// What the operand at `index`, counted after the results, holds.
    pub fn operand(&self, index: usize) -> Slot {
        self.uses.get(index).or(self.uses.last()).copied().unwrap_or(Slot::Any)
    }
}

bitflags! {
    /// Properties that hold for every instruction of an opcode.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Traits: u16 {
        /// Each lane of the result depends only on the same lane of the vector operands.
        const LANEWISE = 1;
        /// The first two operands may be swapped.
        const COMMUTATIVE = 1 << 1;
        /// It reads or makes floating-point values.
        const FLOAT = 1 << 2;
        /// It must stay even if no result is used.
        const EFFECT = 1 << 3;
        /// It has memory operands.
        const MEMORY = 1 << 4;
        /// It ends a block.
        const TERMINATOR = 1 << 5;
        /// Control never passes to the next instruction.
        const BARRIER = 1 << 6;
        /// It only moves bits between types, and mostly cancels against its neighbours.
        const ARTIFACT = 1 << 7;
        /// The last result repeats.
        const MANY_DEFS = 1 << 8;
        /// The last operand repeats.
        const MANY_USES = 1 << 9;
        /// Debug information: it keeps nothing alive.
        const DEBUG = 1 << 10;
        /// Rules do not apply: it is legal everywhere.
        const EXEMPT = 1 << 11;
        /// Two equal instructions may give different results.
        const UNIQUE = 1 << 12;
        /// It exists only while a function is being legalized.
        const INTERNAL = 1 << 13;
        /// LLVM 22 lacks it.
        const SINCE_23 = 1 << 14;
    }
}

macro_rules! opcodes {
    ($([$($def:ident),*] = [$($operand:ident),*] $($trait:ident)* : $($name:ident)+;)*) => {
        /// A generic opcode, or one that all targets share, under the name that MIR gives it.
        /// [`Opcode::TARGET`] stands for all others.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[derive(EnumCount, EnumString, IntoStaticStr, VariantArray)]
        #[allow(non_camel_case_types, missing_docs, clippy::upper_case_acronyms)]
        #[non_exhaustive]
        pub enum Opcode { $($($name,)+)* }

        static SIGNATURES: [Signature; Opcode::COUNT] = {
            use Slot::*;
            const T0: Slot = Reg(0);
            const T1: Slot = Reg(1);
            const T2: Slot = Reg(2);
            let mut signatures = [Signature::new(&[], &[]); Opcode::COUNT];
            $(
                let signature = Signature::new(&[$($def),*], &[$($operand),*]);
                $(signatures[Opcode::$name as usize] = signature;)+
            )*
            signatures
        };

        static TRAITS: [Traits; Opcode::COUNT] = {
            let mut all = [Traits::empty(); Opcode::COUNT];
            $(
                let traits = Traits::empty()$(.union(Traits::$trait))*;
                $(all[Opcode::$name as usize] = traits;)+
            )*
            all
        };
    };
}

// [results] = [operands] TRAITS: opcodes;
opcodes! {
    [Any] = [Any] EXEMPT MANY_DEFS MANY_USES EFFECT: TARGET;
    [Any] = [Any] EXEMPT MANY_USES UNIQUE: COPY PHI IMPLICIT_DEF;
    [] = [Any] EXEMPT MANY_USES DEBUG: DBG_VALUE DBG_VALUE_LIST DBG_LABEL DBG_INSTR_REF DBG_PHI;
    [T0] = [T0, Imm] EXEMPT LANEWISE: G_ASSERT_SEXT G_ASSERT_ZEXT G_ASSERT_ALIGN;

    // Values
    [T0] = []: G_IMPLICIT_DEF;
    [T0] = [Constant]: G_CONSTANT G_FCONSTANT G_VSCALE G_STEP_VECTOR;
    [T0] = [Symbol]: G_FRAME_INDEX G_GLOBAL_VALUE G_CONSTANT_POOL G_BLOCK_ADDR G_JUMP_TABLE;
    [T0] = [Any, Imm, T1, Imm]: G_PTRAUTH_GLOBAL_VALUE;
    [T0] = [T0] LANEWISE UNIQUE: G_FREEZE G_CONSTANT_FOLD_BARRIER;
    [T0] = [Any] MANY_USES UNIQUE: G_PHI;
    [T0] = [T1, T0, T0] LANEWISE: G_SELECT;

    // Moving bits between types
    [T0] = [T1] ARTIFACT LANEWISE: G_TRUNC G_ANYEXT G_SEXT G_ZEXT;
    [T0] = [T1] ARTIFACT: G_BITCAST;
    [T0] = [T1] ARTIFACT MANY_USES: G_MERGE_VALUES G_BUILD_VECTOR G_BUILD_VECTOR_TRUNC G_CONCAT_VECTORS;
    [T0] = [T1] ARTIFACT MANY_DEFS: G_UNMERGE_VALUES;
    [T0] = [T1, Imm] ARTIFACT: G_EXTRACT;
    [T0] = [T0, T1, Imm] ARTIFACT: G_INSERT;
    [T0] = [T1, Imm, Imm] ARTIFACT INTERNAL: SLICE;
    [T0] = [Any] ARTIFACT INTERNAL MANY_USES: PACK;
    [T0] = [T1] LANEWISE: G_PTRTOINT G_INTTOPTR G_ADDRSPACE_CAST G_TRUNC_SSAT_S G_TRUNC_SSAT_U G_TRUNC_USAT_U;

    // Integers
    [T0] = [T0, T0] LANEWISE COMMUTATIVE:
        G_ADD G_MUL G_AND G_OR G_XOR G_SMIN G_SMAX G_UMIN G_UMAX G_UMULH G_SMULH G_UADDSAT G_SADDSAT
        G_ABDS G_ABDU G_UAVGFLOOR G_UAVGCEIL G_SAVGFLOOR G_SAVGCEIL;
    [T0] = [T0, T0] LANEWISE: G_SUB G_SDIV G_UDIV G_SREM G_UREM G_USUBSAT G_SSUBSAT;
    [T0, T0] = [T0, T0] LANEWISE: G_SDIVREM G_UDIVREM;
    [T0, T1] = [T0, T0] LANEWISE COMMUTATIVE: G_UADDO G_SADDO G_UMULO G_SMULO;
    [T0, T1] = [T0, T0] LANEWISE: G_USUBO G_SSUBO;
    [T0, T1] = [T0, T0, T1] LANEWISE: G_UADDE G_SADDE G_USUBE G_SSUBE;
    [T0] = [T0, T0, Imm] LANEWISE:
        G_SMULFIX G_UMULFIX G_SMULFIXSAT G_UMULFIXSAT G_SDIVFIX G_UDIVFIX G_SDIVFIXSAT G_UDIVFIXSAT;
    [T0] = [T0, T1] LANEWISE: G_SHL G_LSHR G_ASHR G_ROTL G_ROTR G_USHLSAT G_SSHLSAT G_PTR_ADD G_PTRMASK;
    [T0] = [T0, T0, T1] LANEWISE: G_FSHL G_FSHR;
    [T0] = [T0, T1, T1] LANEWISE: G_SBFX G_UBFX;
    [T0] = [T0, Imm] LANEWISE: G_SEXT_INREG;
    [T0] = [T0] LANEWISE: G_ABS G_BSWAP G_BITREVERSE;
    [T0] = [T1] LANEWISE: G_CTLZ G_CTLZ_ZERO_UNDEF G_CTTZ G_CTTZ_ZERO_UNDEF G_CTPOP;
    [T0] = [Predicate, T1, T1] LANEWISE: G_ICMP;
    [T0] = [T1, T1] LANEWISE: G_SCMP G_UCMP;

    // Floating point
    [T0] = [T0, T0] LANEWISE FLOAT COMMUTATIVE:
        G_FADD G_FMUL G_FMINNUM G_FMAXNUM G_FMINNUM_IEEE G_FMAXNUM_IEEE G_FMINIMUM G_FMAXIMUM
        G_FMINIMUMNUM G_FMAXIMUMNUM;
    [T0] = [T0, T0] LANEWISE FLOAT: G_FSUB G_FDIV G_FREM G_FPOW G_FATAN2;
    [T0] = [T0, T0, T0] LANEWISE FLOAT: G_FMA G_FMAD;
    [T0] = [T0] LANEWISE FLOAT:
        G_FNEG G_FABS G_FCANONICALIZE G_FSQRT G_FEXP G_FEXP2 G_FEXP10 G_FLOG G_FLOG2 G_FLOG10
        G_FCEIL G_FFLOOR G_FRINT G_FNEARBYINT G_INTRINSIC_TRUNC G_INTRINSIC_ROUND G_INTRINSIC_ROUNDEVEN
        G_FSIN G_FCOS G_FTAN G_FASIN G_FACOS G_FATAN G_FSINH G_FCOSH G_FTANH;
    [T0, T0] = [T0] LANEWISE FLOAT: G_FSINCOS G_FMODF;
    [T0, T1] = [T0] LANEWISE FLOAT: G_FFREXP;
    [T0] = [T0, T1] LANEWISE FLOAT: G_FPOWI G_FLDEXP G_FCOPYSIGN;
    [T0] = [T1] LANEWISE FLOAT:
        G_FPEXT G_FPTRUNC G_FPTOSI G_FPTOUI G_FPTOSI_SAT G_FPTOUI_SAT G_SITOFP G_UITOFP
        G_LROUND G_LLROUND G_INTRINSIC_LRINT G_INTRINSIC_LLRINT;
    [T0] = [T1, Imm] LANEWISE FLOAT: G_IS_FPCLASS G_INTRINSIC_FPTRUNC_ROUND;
    [T0] = [Predicate, T1, T1] LANEWISE FLOAT: G_FCMP;
    [T0] = [T0, T0] LANEWISE FLOAT EFFECT: G_STRICT_FADD G_STRICT_FSUB G_STRICT_FMUL G_STRICT_FDIV G_STRICT_FREM;
    [T0] = [T0, T0, T0] LANEWISE FLOAT EFFECT: G_STRICT_FMA;
    [T0] = [T0] LANEWISE FLOAT EFFECT: G_STRICT_FSQRT;
    [T0] = [T0, T1] LANEWISE FLOAT EFFECT: G_STRICT_FLDEXP;
    [T0] = [] EFFECT: G_GET_FPENV G_GET_FPMODE G_GET_ROUNDING;
    [] = [T0] EFFECT: G_SET_FPENV G_SET_FPMODE G_SET_ROUNDING;
    [] = [] EFFECT: G_RESET_FPENV G_RESET_FPMODE;

    // Vectors
    [T0] = [T1, T2]: G_EXTRACT_VECTOR_ELT;
    [T0] = [T0, T1, T2]: G_INSERT_VECTOR_ELT;
    [T0] = [T1, Imm]: G_EXTRACT_SUBVECTOR;
    [T0] = [T0, T1, Imm]: G_INSERT_SUBVECTOR;
    [T0] = [T1, T1, Mask]: G_SHUFFLE_VECTOR;
    [T0] = [T0, T1, T0]: G_VECTOR_COMPRESS;
    [T0] = [T1]:
        G_SPLAT_VECTOR G_VECREDUCE_ADD G_VECREDUCE_MUL G_VECREDUCE_AND G_VECREDUCE_OR G_VECREDUCE_XOR
        G_VECREDUCE_SMAX G_VECREDUCE_SMIN G_VECREDUCE_UMAX G_VECREDUCE_UMIN;
    [T0] = [T1] FLOAT:
        G_VECREDUCE_FADD G_VECREDUCE_FMUL G_VECREDUCE_FMAX G_VECREDUCE_FMIN G_VECREDUCE_FMAXIMUM G_VECREDUCE_FMINIMUM;
    [T0] = [T1, T2] FLOAT: G_VECREDUCE_SEQ_FADD G_VECREDUCE_SEQ_FMUL;

    // Memory
    [T0] = [T1] MEMORY UNIQUE: G_LOAD G_SEXTLOAD G_ZEXTLOAD;
    [] = [T0, T1] MEMORY EFFECT: G_STORE;
    [T0, T1] = [T1, T2, Imm] MEMORY UNIQUE: G_INDEXED_LOAD G_INDEXED_SEXTLOAD G_INDEXED_ZEXTLOAD;
    [T0] = [T1, T0, T2, Imm] MEMORY EFFECT: G_INDEXED_STORE;
    [T0] = [T1, T0, T0] MEMORY EFFECT: G_ATOMIC_CMPXCHG;
    [T0, T1] = [T2, T0, T0] MEMORY EFFECT: G_ATOMIC_CMPXCHG_WITH_SUCCESS;
    [T0] = [T1, T0] MEMORY EFFECT:
        G_ATOMICRMW_XCHG G_ATOMICRMW_ADD G_ATOMICRMW_SUB G_ATOMICRMW_AND G_ATOMICRMW_NAND G_ATOMICRMW_OR
        G_ATOMICRMW_XOR G_ATOMICRMW_MAX G_ATOMICRMW_MIN G_ATOMICRMW_UMAX G_ATOMICRMW_UMIN
        G_ATOMICRMW_UINC_WRAP G_ATOMICRMW_UDEC_WRAP G_ATOMICRMW_USUB_COND G_ATOMICRMW_USUB_SAT;
    [T0] = [T1, T0] MEMORY EFFECT FLOAT:
        G_ATOMICRMW_FADD G_ATOMICRMW_FSUB G_ATOMICRMW_FMAX G_ATOMICRMW_FMIN G_ATOMICRMW_FMAXIMUM G_ATOMICRMW_FMINIMUM;
    [] = [Imm, Imm] EFFECT: G_FENCE;
    [] = [T0, Imm, Imm, Imm] MEMORY EFFECT: G_PREFETCH;
    [] = [T0, T1, T2, Imm] MEMORY EFFECT: G_MEMCPY G_MEMMOVE G_MEMSET;
    [] = [T0, T1, T2] MEMORY EFFECT: G_MEMCPY_INLINE;
    [] = [T0, T1, Imm] MEMORY EFFECT: G_BZERO;

    // The stack and the machine's state
    [T0] = [T1, Imm] EFFECT: G_DYN_STACKALLOC G_VAARG;
    [T0] = [] EFFECT: G_STACKSAVE G_READCYCLECOUNTER G_READSTEADYCOUNTER;
    [] = [T0] EFFECT: G_STACKRESTORE;
    [] = [T0] MEMORY EFFECT: G_VASTART;
    [T0] = [Symbol] EFFECT: G_READ_REGISTER;
    [] = [Symbol, T0] EFFECT: G_WRITE_REGISTER;

    // Control flow
    [] = [Block] EFFECT TERMINATOR BARRIER: G_BR;
    [] = [T0, Block] EFFECT TERMINATOR: G_BRCOND;
    [] = [T0] EFFECT TERMINATOR BARRIER: G_BRINDIRECT;
    [] = [T0, Symbol, T1] EFFECT TERMINATOR BARRIER: G_BRJT;
    [] = [] EFFECT: G_TRAP G_DEBUGTRAP G_INVOKE_REGION_START;
    [] = [Imm] EFFECT: G_UBSANTRAP;

    [Any] = [Intrinsic, Any] MANY_DEFS MANY_USES: G_INTRINSIC;
    [Any] = [Intrinsic, Any] MANY_DEFS MANY_USES UNIQUE: G_INTRINSIC_CONVERGENT;
    [Any] = [Intrinsic, Any] MANY_DEFS MANY_USES EFFECT: G_INTRINSIC_W_SIDE_EFFECTS G_INTRINSIC_CONVERGENT_W_SIDE_EFFECTS;

    // New in LLVM 23
    [T0] = [T1] SINCE_23 LANEWISE: G_CTLS;
    [T0] = [T0, T0] SINCE_23 LANEWISE COMMUTATIVE: G_CLMUL;
    [T0] = [Predicate, T1, T1] SINCE_23 LANEWISE FLOAT EFFECT: G_STRICT_FCMP G_STRICT_FCMPS;
    [T0] = [T1] SINCE_23 MEMORY UNIQUE: G_FPEXTLOAD;
    [] = [T0, T1] SINCE_23 MEMORY EFFECT: G_FPTRUNCSTORE;
    [T0] = [T1, T0] SINCE_23 MEMORY EFFECT FLOAT: G_ATOMICRMW_FMAXIMUMNUM G_ATOMICRMW_FMINIMUMNUM;
    [] = [T0, T1, T2] SINCE_23 MEMORY EFFECT: G_MEMSET_INLINE;
}

impl Opcode {
    /// The most type indices that an opcode has.
    pub const MAX_TYPES: usize = 3;

    /// The opcodes that LLVM 23 has other names for.
    pub(crate) const RENAMED_IN_23: [(Opcode, &'static str); 2] =
        [(Opcode::G_CTLZ_ZERO_UNDEF, "G_CTLZ_ZERO_POISON"), (Opcode::G_CTTZ_ZERO_UNDEF, "G_CTTZ_ZERO_POISON")];

    /// The name in MIR, which is LLVM 22's if the releases differ.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// For a reduction, the operation that combines two lanes.
    pub(crate) fn combining(self) -> Option<Opcode> {
        use Opcode::*;
        Some(match self {
            G_VECREDUCE_ADD => G_ADD,
            G_VECREDUCE_MUL => G_MUL,
            G_VECREDUCE_AND => G_AND,
            G_VECREDUCE_OR => G_OR,
            G_VECREDUCE_XOR => G_XOR,
            G_VECREDUCE_SMAX => G_SMAX,
            G_VECREDUCE_SMIN => G_SMIN,
            G_VECREDUCE_UMAX => G_UMAX,
            G_VECREDUCE_UMIN => G_UMIN,
            G_VECREDUCE_FADD | G_VECREDUCE_SEQ_FADD => G_FADD,
            G_VECREDUCE_FMUL | G_VECREDUCE_SEQ_FMUL => G_FMUL,
            G_VECREDUCE_FMAX => G_FMAXNUM,
            G_VECREDUCE_FMIN => G_FMINNUM,
            G_VECREDUCE_FMAXIMUM => G_FMAXIMUM,
            G_VECREDUCE_FMINIMUM => G_FMINIMUM,
            _ => return None,
        })
    }

    /// The opcode that MIR calls `name`, if it is one of these.
    pub fn from_name(name: &str) -> Option<Opcode> {
        let renamed = || Opcode::RENAMED_IN_23.iter().find(|&&(_, each)| each == name).map(|&(opcode, _)| opcode);
        name.parse().ok().or_else(renamed).filter(|&opcode| opcode != Opcode::TARGET && !opcode.is(Traits::INTERNAL))
    }

    /// The opcode of which `name` is most likely a misspelling.
    pub fn closest_to(name: &str) -> Option<Opcode> {
        let names = Opcode::VARIANTS.iter().map(|opcode| opcode.name()).filter(|name| name.starts_with("G_"));
        Opcode::from_name(super::suggest::closest(name, names, 1 + name.len() / 10)?)
    }

    /// Its operands.
    pub fn signature(self) -> &'static Signature {
        &SIGNATURES[self as usize]
    }

    /// Whether it has any of these traits.
    pub fn is(self, traits: Traits) -> bool {
        TRAITS[self as usize].intersects(traits)
    }

    /// Whether it is one of the four that call an intrinsic.
    pub fn is_intrinsic(self) -> bool {
        self.signature().uses.first() == Some(&Slot::Intrinsic)
    }

    /// Whether it is `G_PHI` or `PHI`.
    pub fn is_phi(self) -> bool {
        matches!(self, Opcode::G_PHI | Opcode::PHI)
    }
}

impl std::fmt::Display for Opcode {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(self.name())
    }
}
