//! The value of a term: a number, and a mask of the bits that undefined bits could have changed.
//!
//! The mask may be too large but never too small, so a condition that holds with an empty mask holds for every choice.

use crate::mir::Int;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Bits {
    pub value: Int,
    pub undefined: Int,
    pub width: u32,
}

impl Bits {
    pub fn defined(value: Int, width: u32) -> Bits {
        Bits { value, undefined: Int::ZERO, width }
    }

    /// Whether a condition holds whatever the undefined bits are.
    pub fn is_certain(&self) -> bool {
        !self.value.is_zero() && self.undefined.is_zero()
    }

    /// Whether a condition holds for some choice of the undefined bits.
    pub fn is_possible(&self) -> bool {
        !self.value.is_zero() || !self.undefined.is_zero()
    }
}
