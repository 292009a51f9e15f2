//! Integers of any width.

use dashu_int::Sign;

/// An integer of any size. Bitwise operations treat it as two's complement.
pub type Int = dashu_int::IBig;

/// The number whose low `bits` bits are set.
pub fn low_ones(bits: u32) -> Int {
    match bits {
        ..128 => ((1u128 << bits) - 1).into(),
        _ => (Int::ONE << bits as usize) - Int::ONE,
    }
}

/// The low `bits` bits of `value`, read as an unsigned number.
pub fn wrap_unsigned(value: &Int, bits: u32) -> Int {
    match (value.as_sign_words(), bits) {
        ((Sign::Positive, []), _) => Int::ZERO,
        ((Sign::Positive, &[word]), _) if word.checked_shr(bits).unwrap_or(0) == 0 => word.into(),
        _ => match i64::try_from(value) {
            Ok(small) if (1..=64).contains(&bits) => (small as u64 & u64::MAX >> (64 - bits)).into(),
            _ => value & low_ones(bits),
        },
    }
}

/// The low `bits` bits of `value`, read as a signed number.
pub fn wrap_signed(value: &Int, bits: u32) -> Int {
    if let (Ok(small), 1..) = (i64::try_from(value), bits) {
        let spare = 64u32.saturating_sub(bits);
        return Int::from(small << spare >> spare);
    }
    let sign = Int::ONE << bits.saturating_sub(1) as usize;
    (wrap_unsigned(value, bits) ^ &sign) - sign
}
