//! Formulas on floats.

use crate::semantics::terms::float::{FloatOp, Format, Kind, Library, Rounding};
use crate::semantics::terms::{Op, Term};

/// A term with its format.
#[derive(Clone, Copy)]
pub struct Float<'t> {
    pub bits: Term<'t>,
    pub format: Format,
}

impl<'t> Float<'t> {
    pub fn with(self, bits: Term<'t>) -> Float<'t> {
        Float { bits, ..self }
    }

    pub fn number(self, value: f64) -> Float<'t> {
        self.with(self.bits.like(self.format.encode(value)))
    }

    pub fn make(self, kind: Kind, others: &[Term<'t>], bits: u32, is_approximate: bool) -> Term<'t> {
        let mut args = [&[self.bits], others].concat();
        if matches!(kind, Kind::Add | Kind::Mul | Kind::Fma | Kind::Equal) {
            args[..2].sort_by_key(|arg| arg.id);
        }
        self.bits.terms.make(Op::Float(FloatOp { kind, format: self.format, is_approximate }), bits, &args)
    }

    pub fn apply(self, kind: Kind, others: &[Term<'t>]) -> Float<'t> {
        self.with(self.make(kind, others, self.format.bits(), false))
    }

    pub fn convert(self, format: Format) -> Float<'t> {
        Float { bits: self.make(Kind::Convert(format), &[], format.bits(), false), format }
    }

    /// The same value, with any NaN made the canonical one.
    pub fn canonical(self) -> Float<'t> {
        let is_result = matches!(self.bits.node().op, Op::Float(op) if op.result() == Some(self.format));
        if is_result { self } else { self.convert(self.format) }
    }

    pub fn less(self, other: Float<'t>) -> Term<'t> {
        self.make(Kind::Less, &[other.bits], 1, false)
    }

    pub fn equals(self, other: Float<'t>) -> Term<'t> {
        self.make(Kind::Equal, &[other.bits], 1, false)
    }

    pub fn is_nan(self) -> Term<'t> {
        match self.format {
            Format::X87 => !self.equals(self),
            _ => self.bits.like(self.format.infinity()).less(self.abs().bits, false),
        }
    }

    pub fn is_quiet(self) -> Term<'t> {
        self.bits.bit(self.format.fraction_bits() - 1)
    }

    pub fn is_infinite(self) -> Term<'t> {
        self.abs().bits.equals(self.bits.like(self.format.infinity()))
    }

    pub fn is_zero(self) -> Term<'t> {
        self.abs().bits.is_zero()
    }

    pub fn exponent(self) -> Term<'t> {
        self.bits.extract(self.format.exponent_offset(), self.format.exponent_bits())
    }

    pub fn is_denormal(self) -> Term<'t> {
        self.exponent().is_zero() & !self.is_zero()
    }

    /// The zero of its sign, if it is denormal.
    pub fn flushed(self) -> Float<'t> {
        self.with(self.exponent().is_zero().select(self.number(0.0).with_sign(self.bits.sign()).bits, self.bits))
    }

    /// Whether it is an x87 pattern whose integer bit contradicts its exponent. No operation makes one.
    pub fn is_malformed(self) -> Term<'t> {
        match self.format {
            Format::X87 => self.bits.bit(self.format.fraction_bits()).equals(self.exponent().is_zero()),
            _ => self.bits.terms.truth(false),
        }
    }

    pub fn with_sign(self, sign: Term<'t>) -> Float<'t> {
        self.with(sign.terms.concat([self.bits.extract(0, self.format.bits() - 1), sign]))
    }

    pub fn abs(self) -> Float<'t> {
        self.with_sign(self.bits.terms.truth(false))
    }

    pub fn negate(self) -> Float<'t> {
        self.with_sign(!self.bits.sign())
    }

    /// Whether it is near enough to `exact`, the result of an approximate operation: within 2^-8, relative or absolute.
    pub fn is_near(self, exact: Float<'t>) -> Term<'t> {
        let error = self.apply(Kind::Add, &[exact.negate().bits]).abs();
        let margin = self.number(1.0 / 256.0);
        error.less(margin) | error.less(exact.abs().apply(Kind::Mul, &[margin.bits]))
    }

    /// Whether it is an argument on which any fair approximation of a library function is near the truth.
    pub fn is_moderate_for(self, function: Library) -> Term<'t> {
        let (least, most) = match function {
            Library::Log | Library::Log2 | Library::Log10 => (0.0, f64::INFINITY),
            Library::Pow => (0.25, 2.0),
            _ => (-4.0, 4.0),
        };
        self.number(least).less(self) & self.less(self.number(most))
    }

    /// Whether it is in one of the classes of a `G_IS_FPCLASS` mask.
    pub fn is_in_classes(self, mask: u32) -> Term<'t> {
        let (sign, tiny) = (self.bits.sign(), self.exponent().is_zero());
        let is_normal = !tiny & (!self.exponent()).is_nonzero();
        let magnitudes = [self.is_zero(), self.is_denormal(), is_normal, self.is_infinite()];
        let nans = [self.is_nan() & !self.is_quiet(), self.is_nan() & self.is_quiet()];
        let negatives = magnitudes.into_iter().rev().map(|class| class & sign);
        let classes = nans.into_iter().chain(negatives).chain(magnitudes.map(|class| class & !sign));
        sign.terms.any(classes.enumerate().filter(|(bit, _)| mask >> bit & 1 != 0).map(|(_, class)| class))
    }

    /// The integer towards zero, and whether that is below and above the range of the type.
    pub fn to_integer(self, bits: u32, signed: bool) -> [Term<'t>; 3] {
        let whole = self.apply(Kind::Round(Rounding::ToZero), &[]);
        let power = |exponent: u32| self.number(1.0).apply(Kind::Scale, &[self.bits.terms.constant(exponent, 32)]);
        let least = if signed { power(bits - 1).negate() } else { self.number(0.0) };
        let below = whole.less(least) | whole.equals(self.number(f64::NEG_INFINITY));
        let above = !whole.less(power(bits - u32::from(signed))) & !self.is_nan();
        [self.make(Kind::ToInt, &[], bits + 1, false).extract(0, bits), below, above]
    }

    /// The exponent of `frexp`.
    pub fn binade(self) -> Term<'t> {
        let bias = (1 << (self.format.exponent_bits() - 1)) - 1;
        let (stored, fraction) = (self.exponent().zext(32), self.bits.extract(0, self.format.fraction_bits()));
        let unbiased = stored.is_zero().select(-fraction.count_zeros(true, 32), stored) - stored.like(bias - 1);
        self.is_zero().select(stored.like(0), unbiased)
    }
}
