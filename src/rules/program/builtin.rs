//! The operators, functions and actions that the language has built in. `compile/prelude.yaml` gives their signatures.

use rkyv::{Archive, Portable, Serialize};
use strum::{EnumString, IntoStaticStr, VariantNames};

macro_rules! names {
    ($($(#[$doc:meta])* $kind:ident { $($name:ident)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr, VariantNames)]
        #[derive(Archive, Serialize, Portable)]
        #[strum(serialize_all = "camelCase")]
        #[rkyv(as = Self)]
        #[repr(u8)]
        pub enum $kind { $($name,)* }
    )*};
}

names! {
    /// A function of its arguments, the query and the subtarget.
    Function {
        Opcode Immediate Predicate MemType MemBits AlignBits IsAtomic IsVolatile Ordering IsBFloat
        TypesAre TypesAreAmong AccessIsAmong IsLegal ChangeTo
        Type Bits Lanes Element ElementBits AddressSpace IsScalar IsPointer IsVector IsScalable HasPointers
        Vector WithElement WithLanes
        Os Environment ObjectFormat OsIsAtLeast NeedsPlatform Triple Option LlvmRelease
        Scalar Min Max Log2 IsPow2 NextPow2 RoundUp Ones SplatBits
        IsRegister Length Range Sublist Fields Matches Number
    }

    /// A function that needs an instruction to rewrite, so that only expansions may call it.
    Primitive {
        Const Undef Splat Zext Sext Anyext Trunc Cast Slice Split Pack Insert
        IsConstant Constant UnsignedConstant IsFloat IsUndef HasSeparateLanes LeadingZeros TrailingZeros SignBits
        NeverSignalling DefinedBy WrittenAs OperandOf BaseOf OffsetOf
        Mem MemPart AnyByteOf AsExchange Access Intrinsic HasFlag IsUsed
        Attribute HasAttribute ModuleFlag Header CallingConvention
        CopyTo ImplicitUse ImplicitDef
    }

    /// An action, in the form that always matches.
    ActionName {
        Legal WidenScalar NarrowScalar FewerElements MoreElements Bitcast WidenAccess Lower Libcall Expand Unsupported
    }

    /// An operator that evaluates both sides.
    Operator {
        Equal NotEqual Less LessOrEqual Greater GreaterOrEqual In
        BitOr BitXor BitAnd ShiftLeft ShiftRight Add Subtract Multiply Divide Remainder Index
    }
}

impl Function {
    /// Whether its value may depend on the query, if only through a type index.
    pub fn reads_query(self) -> bool {
        (self as u8) < Function::Os as u8
    }
}

impl Operator {
    /// Each one that stands between its operands, with its symbol and how tightly it binds.
    pub const INFIX: [(&'static str, u8, Operator); 17] = [
        ("==", 4, Operator::Equal),
        ("!=", 4, Operator::NotEqual),
        ("<", 4, Operator::Less),
        ("<=", 4, Operator::LessOrEqual),
        (">", 4, Operator::Greater),
        (">=", 4, Operator::GreaterOrEqual),
        ("in", 4, Operator::In),
        ("|", 5, Operator::BitOr),
        ("^", 6, Operator::BitXor),
        ("&", 7, Operator::BitAnd),
        ("<<", 8, Operator::ShiftLeft),
        (">>", 8, Operator::ShiftRight),
        ("+", 9, Operator::Add),
        ("-", 9, Operator::Subtract),
        ("*", 10, Operator::Multiply),
        ("/", 10, Operator::Divide),
        ("%", 10, Operator::Remainder),
    ];

    /// How it is written.
    pub fn symbol(self) -> &'static str {
        Operator::INFIX.iter().find(|&&(.., operator)| operator == self).map_or("[]", |&(symbol, ..)| symbol)
    }
}
