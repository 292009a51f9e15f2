//! The spelling of floating-point constants in LLVM IR.

use std::fmt::Write;

use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::ppc::DoubleDouble;
use rustc_apfloat::{Float, FloatConvert, Round};

use super::{Flags, Release};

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

/// The bits of `literal` in the IR type called `name`, if the release takes it for a value of that type.
pub(super) fn parse(name: &str, literal: &str, release: Release) -> Option<u128> {
    if release < Release::Llvm23 || literal.starts_with("0x") {
        return parse_exact(name, literal);
    }
    match name {
        "half" => parse_rounded::<Half>(literal),
        "bfloat" => parse_rounded::<BFloat>(literal),
        "float" => parse_rounded::<Single>(literal),
        "double" => parse_rounded::<Double>(literal),
        "x86_fp80" => parse_rounded::<X87DoubleExtended>(literal),
        "fp128" => parse_rounded::<Quad>(literal),
        "ppc_fp128" => parse_rounded::<DoubleDouble>(literal),
        _ => None,
    }
}

/// The forms of LLVM 23: bits, a number that is rounded to the type, an infinity or a NaN.
fn parse_rounded<T: Float>(literal: &str) -> Option<u128> {
    if let Some(digits) = literal.strip_prefix("f0x") {
        return u128::from_str_radix(digits, 16).ok().filter(|_| 4 * digits.len() <= T::BITS);
    }
    let magnitude = literal.strip_prefix(['+', '-']).unwrap_or(literal);
    let payload = |prefix| {
        let payload = u128::from_str_radix(magnitude.strip_prefix(prefix)?.strip_suffix(')')?, 16).ok()?;
        (payload >> (T::PRECISION - 2) == 0).then_some(payload)
    };
    let value = match magnitude {
        "inf" => T::INFINITY,
        "qnan" => T::NAN,
        _ if magnitude.starts_with("nan") => T::qnan(Some(payload("nan(0x")?)),
        _ if magnitude.starts_with("snan") => T::snan(Some(payload("snan(0x")?)),
        _ if magnitude.starts_with(|first: char| first.is_ascii_digit()) && magnitude.contains('.') => {
            Some(T::from_str_r(magnitude, Round::NearestTiesToEven).ok()?.value).filter(|value| value.is_finite())?
        }
        _ => return None,
    };
    Some(if literal.starts_with('-') { -value } else { value }.to_bits())
}

/// The forms of LLVM 22, in which a number must be one that the type holds exactly.
fn parse_exact(name: &str, literal: &str) -> Option<u128> {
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
pub(super) fn write(bits: u128, width: u32, flags: Flags, release: Release, out: &mut String) -> std::fmt::Result {
    if release < Release::Llvm23 {
        return write_exact(bits, width, flags, out);
    }
    fn widen<T: Float + FloatConvert<Double>>(bits: u128) -> Option<f64> {
        let value = Some(T::from_bits(bits)).filter(|value| value.is_normal() || value.is_zero())?;
        Some(f64::from_bits(FloatConvert::<Double>::convert(value, &mut false).value.to_bits() as u64))
    }
    let bits = bits & u128::MAX >> 128u32.saturating_sub(width);
    let (name, double) = match width {
        16 if flags.contains(Flags::BFLOAT) => ("bfloat", widen::<BFloat>(bits)),
        16 => ("half", widen::<Half>(bits)),
        32 => ("float", widen::<Single>(bits)),
        64 => ("double", widen::<Double>(bits)),
        80 => ("x86_fp80", None),
        _ if flags.contains(Flags::DOUBLE_DOUBLE) => ("ppc_fp128", None),
        _ => ("fp128", None),
    };
    // LLVM 23 does not read its own words for infinities and NaNs in MIR, so those are written as bits.
    match double.and_then(six_digits).filter(|decimal| parse(name, decimal, release) == Some(bits)) {
        Some(decimal) => write!(out, "{name} {decimal}"),
        None => write!(out, "{name} f0x{bits:0digits$X}", digits = width as usize / 4),
    }
}

/// The nearest number of six digits, such as `1.500000e+00`.
fn six_digits(double: f64) -> Option<String> {
    let decimal = format!("{double:.5e}");
    let (digits, exponent) = decimal.split_once('e')?;
    Some(format!("{digits}0e{:+03}", exponent.parse().unwrap_or(0)))
}

fn write_exact(bits: u128, width: u32, flags: Flags, out: &mut String) -> std::fmt::Result {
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
    match six_digits(double).filter(|decimal| decimal.parse() == Ok(double)) {
        Some(decimal) => write!(out, "{name} {decimal}"),
        None => write!(out, "{name} 0x{:X}", double.to_bits()),
    }
}
