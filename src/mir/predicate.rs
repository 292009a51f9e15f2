//! The conditions of comparisons.

use strum::{EnumCount, EnumString, IntoStaticStr, VariantArray};

/// The condition of `G_ICMP` or `G_FCMP`, under the name that MIR gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumCount, EnumString, IntoStaticStr, VariantArray)]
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
