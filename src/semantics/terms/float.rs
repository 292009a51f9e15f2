//! IEEE 754 operations on bit patterns. They round to nearest even and keep denormals.
//!
//! Every NaN that they make is the canonical quiet one, with its sign and payload marked as undefined.

use dashu_int::ops::{BitTest, SquareRootRem, UnsignedAbs};
use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single, X87DoubleExtended as X87};
use rustc_apfloat::{Float, FloatConvert, Round};

use super::bits::Bits;
use crate::mir::{Int, low_ones, wrap_signed, wrap_unsigned};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Format {
    Half,
    BFloat,
    Single,
    Double,
    Quad,
    /// Eighty bits, with the integer bit stored.
    X87,
}

/// Runs `$body` with `$F` as the type of a format.
macro_rules! with_format {
    ($format:expr, $F:ident => $body:expr) => {
        with_format!($format, $F => $body; Half BFloat Single Double Quad X87)
    };
    ($format:expr, $F:ident => $body:expr; $($name:ident)*) => {
        match $format {
            $(Format::$name => {
                type $F = $name;
                $body
            })*
        }
    };
}

impl Format {
    pub fn of(bits: u32, is_bfloat: bool) -> Option<Format> {
        let half = if is_bfloat { Format::BFloat } else { Format::Half };
        [half, Format::Single, Format::Double, Format::Quad, Format::X87]
            .into_iter()
            .find(|format| format.bits() == bits)
    }

    pub fn bits(self) -> u32 {
        with_format!(self, F => F::BITS as u32)
    }

    /// The bits of the significand after the point.
    pub fn fraction_bits(self) -> u32 {
        with_format!(self, F => F::PRECISION as u32 - 1)
    }

    pub fn exponent_offset(self) -> u32 {
        self.fraction_bits() + u32::from(self == Format::X87)
    }

    pub fn exponent_bits(self) -> u32 {
        self.bits() - 1 - self.exponent_offset()
    }

    pub fn infinity(self) -> Int {
        low_ones(self.bits() - 1) ^ low_ones(self.fraction_bits())
    }

    pub fn quiet_nan(self) -> Int {
        self.infinity() | Int::ONE << (self.fraction_bits() - 1) as usize
    }

    /// The nearest value to a double.
    pub fn encode(self, value: f64) -> Int {
        with_format!(self, F => convert::<Double, F>(Double::from_bits(value.to_bits().into())).to_bits().into())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rounding {
    Down,
    Up,
    ToZero,
    NearestEven,
    NearestAway,
}

/// The functions of the C library. They are computed in double precision.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Library {
    Exp,
    Exp2,
    Exp10,
    Log,
    Log2,
    Log10,
    Pow,
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Atan2,
    Sinh,
    Cosh,
    Tanh,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Add,
    Mul,
    Div,
    /// C's `fmod`.
    Rem,
    Fma,
    Sqrt,
    Round(Rounding),
    /// Times two to the power of a signed integer.
    Scale,
    /// The same value, in this format.
    Convert(Format),

    /// From a signed integer.
    FromInt,
    /// To a signed integer, towards zero. It must fit.
    ToInt,
    Less,
    Equal,
    Library(Library),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FloatOp {
    pub kind: Kind,
    /// The format of the operands; for [`Kind::FromInt`], that of the result.
    pub format: Format,
    /// Whether the result may be off. It is evaluated as if it were not, and nothing about it is assumed in a proof.
    pub is_approximate: bool,
}

impl FloatOp {
    /// The format of the result, if that is a float.
    pub fn result(self) -> Option<Format> {
        match self.kind {
            Kind::ToInt | Kind::Less | Kind::Equal => None,
            Kind::Convert(format) => Some(format),
            _ => Some(self.format),
        }
    }

    /// Whether the operand at `index` is an integer.
    pub fn takes_integer(self, index: usize) -> bool {
        matches!((self.kind, index), (Kind::FromInt, 0) | (Kind::Scale, 1))
    }

    pub fn apply(self, width: u32, args: &[&Bits]) -> Bits {
        let value = wrap_unsigned(&with_format!(self.format, F => compute::<F>(self.kind, args)), width);
        let nan = self.format.quiet_nan();
        let is_open = |(index, arg): (usize, &&Bits)| {
            !arg.undefined.is_zero() && (self.takes_integer(index) || &arg.value & !&arg.undefined & &nan != nan)
        };
        match self.result() {
            _ if args.iter().enumerate().any(is_open) => Bits { value, undefined: low_ones(width), width },
            Some(format) if wrap_unsigned(&value, width - 1) > format.infinity() => {
                // Rounding by masks hands a signalling NaN on as it is, which LLVM allows.
                let passes_on = matches!(self.kind, Kind::Round(_)) && &args[0].value & &nan != nan;
                let certain = if passes_on { format.infinity() } else { format.quiet_nan() };
                Bits { value: format.quiet_nan(), undefined: low_ones(width) ^ certain, width }
            }
            _ => Bits::defined(value, width),
        }
    }
}

fn convert<From: FloatConvert<To>, To: Float>(value: From) -> To {
    value.convert(&mut false).value
}

/// The formats that convert to every other.
trait Ieee:
    Float
    + FloatConvert<Half>
    + FloatConvert<BFloat>
    + FloatConvert<Single>
    + FloatConvert<Double>
    + FloatConvert<Quad>
    + FloatConvert<X87>
{
}

impl<S: rustc_apfloat::ieee::Semantics> Ieee for rustc_apfloat::ieee::IeeeFloat<S> {}

fn compute<F: Ieee>(kind: Kind, args: &[&Bits]) -> Int
where
    Double: FloatConvert<F>,
{
    let float = |index: usize| F::from_bits(u128::try_from(&args[index].value).unwrap_or_default());
    let integer = |index: usize| wrap_signed(&args[index].value, args[index].width);
    let result = match kind {
        Kind::Add => (float(0) + float(1)).value,
        Kind::Mul => (float(0) * float(1)).value,
        Kind::Div => (float(0) / float(1)).value,
        Kind::Rem => float(0).c_fmod(float(1)).value,
        Kind::Fma => float(0).mul_add(float(1), float(2)).value,
        Kind::Sqrt => square_root(float(0)),
        Kind::Round(rounding) => float(0).round_to_integral(rounding.into()).value,
        Kind::Scale => {
            float(0).scalbn(i32::try_from(integer(1).clamp((-1 << 17).into(), (1 << 17).into())).unwrap_or(0))
        }

        Kind::FromInt => from_integer(integer(0)),
        Kind::Library(function) => {
            let double = |index| f64::from_bits(convert::<F, Double>(float(index)).to_bits() as u64);
            convert(Double::from_bits(function.compute(double(0), double(args.len() - 1)).to_bits().into()))
        }
        Kind::Convert(format) => return with_format!(format, To => convert::<F, To>(float(0)).to_bits().into()),
        Kind::ToInt => return to_integer(float(0)),
        Kind::Less => return (float(0) < float(1)).into(),
        Kind::Equal => return (float(0) == float(1)).into(),
    };
    result.to_bits().into()
}

/// The magnitude of a finite value, as an integer times a power of two.
fn decompose<F: Float>(value: F) -> (Int, i32) {
    let mut exponent = 0;
    let fraction = value.abs().frexp(&mut exponent);
    (fraction.scalbn(F::PRECISION as i32).to_u128(128).value.into(), exponent - F::PRECISION as i32)
}

fn to_integer<F: Float>(value: F) -> Int {
    let (significand, exponent) = if value.is_finite() { decompose(value) } else { (Int::ZERO, 0) };
    let magnitude = significand << exponent.max(0) as usize >> (-exponent).max(0) as usize;
    if value.is_negative() { -magnitude } else { magnitude }
}

/// Rounds once: the bits that do not fit 128 are kept as a sticky bit.
fn from_integer<F: Float>(value: Int) -> F {
    let magnitude = (&value).unsigned_abs();
    let dropped = magnitude.bit_len().saturating_sub(128);
    let sticky = magnitude.trailing_zeros().is_some_and(|zeros| zeros < dropped);
    let rounded = F::from_u128(u128::try_from(magnitude >> dropped).unwrap_or_default() | u128::from(sticky)).value;
    if value < Int::ZERO { -rounded.scalbn(dropped as i32) } else { rounded.scalbn(dropped as i32) }
}

fn square_root<F: Ieee>(value: F) -> F {
    if !value.is_finite_non_zero() || value.is_negative() {
        return if value.is_negative() && !value.is_zero() { F::NAN } else { value };
    }
    // An even exponent, and a root with at least one bit more than the precision before its sticky bit.
    let (significand, exponent) = decompose(value);
    let shift = F::PRECISION as i32 + 2 + ((exponent + F::PRECISION as i32) & 1);
    let (root, rest) = (significand << shift as usize).unsigned_abs().sqrt_rem();
    from_integer::<F>(Int::from(root) << 1 | Int::from(!rest.is_zero())).scalbn((exponent - shift) / 2 - 1)
}

impl From<Rounding> for Round {
    fn from(rounding: Rounding) -> Round {
        match rounding {
            Rounding::Down => Round::TowardNegative,
            Rounding::Up => Round::TowardPositive,
            Rounding::ToZero => Round::TowardZero,
            Rounding::NearestEven => Round::NearestTiesToEven,
            Rounding::NearestAway => Round::NearestTiesToAway,
        }
    }
}

impl Library {
    fn compute(self, x: f64, y: f64) -> f64 {
        match self {
            Library::Exp => libm::exp(x),
            Library::Exp2 => libm::exp2(x),
            Library::Exp10 => libm::exp10(x),
            Library::Log => libm::log(x),
            Library::Log2 => libm::log2(x),
            Library::Log10 => libm::log10(x),
            Library::Pow => libm::pow(x, y),
            Library::Sin => libm::sin(x),
            Library::Cos => libm::cos(x),
            Library::Tan => libm::tan(x),
            Library::Asin => libm::asin(x),
            Library::Acos => libm::acos(x),
            Library::Atan => libm::atan(x),
            Library::Atan2 => libm::atan2(x, y),
            Library::Sinh => libm::sinh(x),
            Library::Cosh => libm::cosh(x),
            Library::Tanh => libm::tanh(x),
        }
    }
}
