//! The spelling of floating-point constants in LLVM IR.

use std::fmt::Write;

use rustc_apfloat::ieee::{BFloat, Double, Half, Single};
use rustc_apfloat::{Float, FloatConvert};

use super::Flags;

/// The width of the IR type called `name`.
pub(super) fn type_bits(name: &str) -> Option<u32> {
    match name {
        "half" | "bfloat" => Some(16),
        "float" => Some(32),
        "double" => Some(64),
        "x86_fp80" => Some(80),
        "fp128" | "ppc_fp128" => Some(128),
        _ => None,
    }
}

/// The bits of `literal` in the IR type called `name`, if it is a number that the type holds exactly.
pub(super) fn parse(name: &str, literal: &str) -> Option<u128> {
    let hex = |digits: &str, most: usize| u128::from_str_radix(digits, 16).ok().filter(|_| digits.len() <= most);
    let double = match (name, literal.strip_prefix("0x").and_then(|digits| digits.split_at_checked(1))) {
        ("half", Some(("H", digits))) | ("bfloat", Some(("R", digits))) => return hex(digits, 4),
        ("x86_fp80", Some(("K", digits))) => return hex(digits, 20),
        // The low half comes first.
        ("fp128", Some(("L", digits))) | ("ppc_fp128", Some(("M", digits))) => {
            return hex(digits, 32).map(|halves| halves.rotate_left(64));
        }
        (_, Some(_)) => hex(&literal[2..], 16)? as u64,
        (_, None) => literal.parse::<f64>().ok().filter(|_| literal.contains('.'))?.to_bits(),
    };
    match name {
        "half" => narrow::<Half>(double),
        "bfloat" => narrow::<BFloat>(double),
        "float" => narrow::<Single>(double),
        "double" => Some(double.into()),
        _ => None,
    }
}

fn narrow<To: Float>(double: u64) -> Option<u128>
where
    Double: FloatConvert<To>,
{
    let value = Double::from_bits(double.into());
    if value.is_nan() {
        // A conversion would make a signalling NaN quiet.
        let (sign, payload) = (u128::from(double >> 63), u128::from(double << 12 >> 12));
        let dropped = Double::PRECISION - To::PRECISION;
        let bits = sign << (To::BITS - 1) | To::INFINITY.to_bits() | payload >> dropped;
        return (payload.trailing_zeros() as usize >= dropped).then_some(bits);
    }
    let mut is_inexact = false;
    let narrowed: To = value.convert(&mut is_inexact).value;
    (!is_inexact).then(|| narrowed.to_bits())
}

/// Writes the type and value of a constant of `width` bits, as `llc` does.
pub(super) fn write(bits: u128, width: u32, flags: Flags, out: &mut String) -> std::fmt::Result {
    let (name, double) = match width {
        16 if flags.contains(Flags::BFLOAT) => return write!(out, "bfloat 0xR{:04X}", bits as u16),
        16 => return write!(out, "half 0xH{:04X}", bits as u16),
        32 if f32::from_bits(bits as u32).is_nan() => {
            let bits = bits as u32 as u64;
            ("float", f64::from_bits(bits >> 31 << 63 | f64::INFINITY.to_bits() | (bits & 0x7F_FFFF) << 29))
        }
        32 => ("float", f32::from_bits(bits as u32).into()),
        64 => ("double", f64::from_bits(bits as u64)),
        80 => return write!(out, "x86_fp80 0xK{:020X}", bits << 48 >> 48),
        _ if flags.contains(Flags::DOUBLE_DOUBLE) => return write!(out, "ppc_fp128 0xM{:032X}", bits.rotate_left(64)),
        _ => return write!(out, "fp128 0xL{:032X}", bits.rotate_left(64)),
    };
    let decimal = format!("{double:.5e}");
    match decimal.split_once('e').filter(|_| decimal.parse() == Ok(double)) {
        Some((digits, exponent)) => write!(out, "{name} {digits}0e{:+03}", exponent.parse().unwrap_or(0)),
        None => write!(out, "{name} 0x{:X}", double.to_bits()),
    }
}
