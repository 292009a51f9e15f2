//! The names that the rule language has built in.

use std::ops::RangeInclusive;

use strum::{EnumString, VariantNames};

/// Stands for any number of arguments.
const MANY: usize = usize::MAX;

macro_rules! functions {
    ($(#[$doc:meta])* $kind:ident { $($least:literal..=$most:expr => $($name:ident)+;)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, strum::IntoStaticStr, VariantNames)]
        #[strum(serialize_all = "camelCase")]
        pub enum $kind { $($($name,)+)* }

        impl $kind {
            /// How many arguments it takes.
            pub fn arity(self) -> RangeInclusive<usize> {
                match self { $($($kind::$name)|+ => $least..=$most,)* }
            }
        }
    };
}

functions! {
    /// A function of the query and the subtarget alone.
    Function {
        0..=0 => Opcode Immediate Predicate MemType MemBits AlignBits IsAtomic IsVolatile IsBFloat Os Environment
            ObjectFormat NeedsPlatform;
        1..=1 => Type Bits Lanes Element ElementBits AddressSpace IsScalar IsPointer IsVector IsScalable HasPointers
            IsRegister Scalar Log2 IsPow2 NextPow2 Ones Length Triple Option Number;
        2..=2 => Vector WithElement WithLanes RoundUp ChangeTo OsIsAtLeast Matches Fields;
        2..=3 => Range;
        2..=MANY => Min Max;
        3..=3 => SplatBits Sublist;
        0..=MANY => TypesAre LegalForCartesianProduct LegalForTypesWithMemDesc;
        1..=MANY => IsLegal;
    }
}

impl Function {
    /// Whether its value follows from its arguments and the subtarget, with no type index among them.
    pub fn is_arithmetic(self) -> bool {
        use Function::*;
        matches!(
            self,
            Scalar
                | Log2
                | IsPow2
                | NextPow2
                | Ones
                | Length
                | Triple
                | Os
                | Environment
                | ObjectFormat
                | NeedsPlatform
                | OsIsAtLeast
                | Option
                | Number
                | Min
                | Max
                | RoundUp
                | Matches
                | Fields
                | Range
                | SplatBits
                | Sublist
        )
    }
}

functions! {
    /// A function that needs an instruction to rewrite, so that only expansions may call it.
    Primitive {
        0..=0 => Mem Ordering Intrinsic CallingConvention;
        1..=1 => Undef IsConstant Constant UnsignedConstant IsUndef HasSeparateLanes LeadingZeros TrailingZeros SignBits NeverSignalling
            DefinedBy WrittenAs BaseOf OffsetOf IsUsed Attribute ModuleFlag Header HasAttribute ImplicitUse ImplicitDef;
        1..=2 => HasFlag;
        2..=2 => Const Splat Zext Sext Anyext Trunc Cast Split IsFloat OperandOf CopyTo;
        2..=3 => MemPart;
        3..=3 => Slice Insert;
        4..=5 => Access;
        1..=MANY => Pack Hook;
    }
}

functions! {
    /// An action, in the form that always matches.
    ActionName {
        0..=0 => Legal Lower Libcall;
        0..=1 => Unsupported;
        1..=1 => WidenScalar NarrowScalar FewerElements MoreElements Bitcast WidenAccess Expand;
    }
}
