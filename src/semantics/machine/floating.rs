//! What the floating-point opcodes compute in one lane.

use super::integer::count_zeros;
use super::lanes::{Computed, Lane};
use super::{Machine, Term};
use crate::mir::Opcode::{self, *};
use crate::mir::{Flags, Int};
use crate::semantics::terms::float::{FloatOp, Format, Kind, Library, Rounding};
use crate::semantics::terms::graph::Op;

/// A term with its format.
#[derive(Clone, Copy)]
pub struct Float<'t> {
    pub bits: Term<'t>,
    pub format: Format,
}

impl<'t> Float<'t> {
    fn with(self, bits: Term<'t>) -> Float<'t> {
        Float { bits, ..self }
    }

    fn number(self, value: f64) -> Float<'t> {
        self.with(self.bits.like(self.format.encode(value)))
    }

    fn make(self, kind: Kind, others: &[Term<'t>], bits: u32, is_approximate: bool) -> Term<'t> {
        let mut args = [&[self.bits], others].concat();
        if matches!(kind, Kind::Add | Kind::Mul | Kind::Fma | Kind::Equal) {
            args[..2].sort_by_key(|arg| arg.id);
        }
        self.bits.terms.make(Op::Float(FloatOp { kind, format: self.format, is_approximate }), bits, &args)
    }

    fn apply(self, kind: Kind, others: &[Term<'t>]) -> Float<'t> {
        self.with(self.make(kind, others, self.format.bits(), false))
    }

    fn convert(self, format: Format) -> Float<'t> {
        Float { bits: self.make(Kind::Convert(format), &[], format.bits(), false), format }
    }

    /// The same value, with any NaN made the canonical one.
    pub fn canonical(self) -> Float<'t> {
        let is_result = matches!(self.bits.terms.graph.borrow().nodes[self.bits.id].op, Op::Float(op) if op.result() == Some(self.format));
        if is_result { self } else { self.convert(self.format) }
    }

    pub fn less(self, other: Float<'t>) -> Term<'t> {
        self.make(Kind::Less, &[other.bits], 1, false)
    }

    fn equals(self, other: Float<'t>) -> Term<'t> {
        self.make(Kind::Equal, &[other.bits], 1, false)
    }

    fn is_nan(self) -> Term<'t> {
        !self.equals(self)
    }

    fn is_quiet(self) -> Term<'t> {
        self.bits.bit(self.format.fraction_bits() - 1)
    }

    fn is_infinite(self) -> Term<'t> {
        self.abs().equals(self.number(f64::INFINITY))
    }

    fn is_zero(self) -> Term<'t> {
        self.abs().bits.is_zero()
    }

    fn exponent(self) -> Term<'t> {
        self.bits.extract(self.format.exponent_offset(), self.format.exponent_bits())
    }

    /// Whether it is an x87 pattern whose integer bit contradicts its exponent. No operation makes one.
    fn is_malformed(self) -> Term<'t> {
        match self.format {
            Format::X87 => self.bits.bit(self.format.fraction_bits()).equals(self.exponent().is_zero()),
            _ => self.bits.terms.truth(false),
        }
    }

    fn with_sign(self, sign: Term<'t>) -> Float<'t> {
        self.with(sign.terms.concat([self.bits.extract(0, self.format.bits() - 1), sign]))
    }

    fn abs(self) -> Float<'t> {
        self.with_sign(self.bits.terms.truth(false))
    }

    fn negate(self) -> Float<'t> {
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
    fn is_in_classes(self, mask: u32) -> Term<'t> {
        let (sign, tiny) = (self.bits.sign(), self.exponent().is_zero());
        let is_normal = !tiny & (!self.exponent()).is_nonzero();
        let magnitudes = [self.is_zero(), tiny & !self.is_zero(), is_normal, self.is_infinite()];
        let nans = [self.is_nan() & !self.is_quiet(), self.is_nan() & self.is_quiet()];
        let negatives = magnitudes.into_iter().rev().map(|class| class & sign);
        let classes = nans.into_iter().chain(negatives).chain(magnitudes.map(|class| class & !sign));
        sign.terms.any(classes.enumerate().filter(|(bit, _)| mask >> bit & 1 != 0).map(|(_, class)| class))
    }

    /// The integer towards zero, and whether that is below and above the range of the type.
    fn to_integer(self, bits: u32, signed: bool) -> [Term<'t>; 3] {
        let whole = self.apply(Kind::Round(Rounding::ToZero), &[]);
        let power = |exponent: u32| self.number(1.0).apply(Kind::Scale, &[self.bits.terms.constant(exponent, 32)]);
        let least = if signed { power(bits - 1).negate() } else { self.number(0.0) };
        let below = whole.less(least) | whole.equals(self.number(f64::NEG_INFINITY));
        let above = !whole.less(power(bits - u32::from(signed))) & !self.is_nan();
        [self.make(Kind::ToInt, &[], bits + 1, false).extract(0, bits), below, above]
    }

    /// The exponent of `frexp`.
    fn binade(self) -> Term<'t> {
        let bias = (1 << (self.format.exponent_bits() - 1)) - 1;
        let (stored, fraction) = (self.exponent().zext(32), self.bits.extract(0, self.format.fraction_bits()));
        let unbiased = stored.is_zero().select(-count_zeros(fraction, true, 32), stored) - stored.like(bias - 1);
        self.is_zero().select(stored.like(0), unbiased)
    }
}

fn library(opcode: Opcode) -> Option<Library> {
    Some(match opcode {
        G_FEXP => Library::Exp,
        G_FEXP2 => Library::Exp2,
        G_FEXP10 => Library::Exp10,
        G_FLOG => Library::Log,
        G_FLOG2 => Library::Log2,
        G_FLOG10 => Library::Log10,
        G_FPOW | G_FPOWI => Library::Pow,
        G_FSIN => Library::Sin,
        G_FCOS => Library::Cos,
        G_FTAN => Library::Tan,
        G_FASIN => Library::Asin,
        G_FACOS => Library::Acos,
        G_FATAN => Library::Atan,
        G_FATAN2 => Library::Atan2,
        G_FSINH => Library::Sinh,
        G_FCOSH => Library::Cosh,
        G_FTANH => Library::Tanh,
        _ => return None,
    })
}

impl<'t> Machine<'_, 't> {
    pub(super) fn floating(&mut self, lane: &Lane<'_, '_, 't>) -> Option<Computed<'t>> {
        let flags = lane.of.flags;
        let float =
            |bits: Term<'t>| Some(Float { bits, format: Format::of(bits.bits(), flags.contains(Flags::BFLOAT))? });
        let (float_args, makes_float) = match lane.opcode {
            G_SITOFP | G_UITOFP => (0, true),
            G_FPOWI | G_FLDEXP | G_STRICT_FLDEXP => (1, true),
            G_FCMP | G_IS_FPCLASS | G_FPTOSI | G_FPTOUI | G_FPTOSI_SAT | G_FPTOUI_SAT => (lane.args.len(), false),
            G_LROUND | G_LLROUND | G_INTRINSIC_LRINT | G_INTRINSIC_LLRINT => (1, false),
            _ => (lane.args.len(), true),
        };
        let mut floats = lane.args[..float_args].iter().map(|&arg| float(arg)).collect::<Option<Vec<_>>>()?;
        let mut computed = if makes_float {
            self.make_float(lane, &floats, Format::of(lane.bits, flags.contains(Flags::BFLOAT))?)?
        } else {
            self.read_float(lane, &floats)?
        };
        computed = computed.poison_if(self.terms.any(floats.iter().map(|float| float.is_malformed())));
        if makes_float {
            let result = float(computed.results[0])?;
            // The margin of an approximate result already takes in both zeros.
            let is_approximate =
                matches!(self.terms.graph.borrow().nodes[result.bits.id].op, Op::Float(op) if op.is_approximate);
            if flags.contains(Flags::NSZ) && !is_approximate {
                computed.results[0] = result.with_sign(self.loosely(result.bits.sign(), result.is_zero())).bits;
            }
            floats.push(result);
        }
        let none = |test: fn(Float<'t>) -> Term<'t>| !self.terms.any(floats.iter().copied().map(test));
        Some(
            computed
                .promise(lane, Flags::NNAN, || none(Float::is_nan))
                .promise(lane, Flags::NINF, || none(Float::is_infinite)),
        )
    }

    fn make_float(&mut self, lane: &Lane<'_, '_, 't>, floats: &[Float<'t>], format: Format) -> Option<Computed<'t>> {
        let Lane { opcode, args, bits, .. } = *lane;
        let from_integer = |value: Term<'t>| Float { bits: value, format }.make(Kind::FromInt, &[], bits, false);
        let Some(&a) = floats.first() else {
            return Some(from_integer(args[0].extend(args[0].bits() + 1, opcode == G_SITOFP)).into());
        };
        let (b, rest) = (floats[floats.len().min(2) - 1], &args[1..]);
        let approximately = |kind, others: &[Term<'t>]| a.with(a.make(kind, others, bits, true));
        let is_relaxed = |flags| lane.of.flags.intersects(flags);
        let round = |rounding| a.apply(Kind::Round(rounding), &[]);
        let result = match opcode {
            // Hardware that computes these in a wider format does not keep a NaN's bits.
            G_FNEG => a.with(self.loosely(a.negate().bits, a.is_nan())),
            G_FABS => a.with(self.loosely(a.abs().bits, a.is_nan())),
            G_FCOPYSIGN => a.with(self.loosely(a.with_sign(b.bits.sign()).bits, a.is_nan())),
            G_FCANONICALIZE => a.canonical(),
            G_FPTRUNC if is_relaxed(Flags::AFN) => {
                Float { bits: a.make(Kind::Convert(format), &[], bits, true), format }
            }
            G_FPEXT | G_FPTRUNC => a.convert(format),
            G_FADD | G_STRICT_FADD => a.apply(Kind::Add, rest),
            G_FSUB | G_STRICT_FSUB => a.apply(Kind::Add, &[b.negate().bits]),
            G_FMUL | G_STRICT_FMUL => a.apply(Kind::Mul, rest),
            G_FMA | G_STRICT_FMA => a.apply(Kind::Fma, rest),
            G_FMAD => a.apply(Kind::Mul, &[b.bits]).apply(Kind::Add, &[args[2]]),
            G_FDIV if is_relaxed(Flags::AFN | Flags::ARCP) => approximately(Kind::Div, rest),
            G_FDIV | G_STRICT_FDIV => a.apply(Kind::Div, rest),
            G_FREM if is_relaxed(Flags::AFN) => approximately(Kind::Rem, rest),
            G_FREM | G_STRICT_FREM => a.apply(Kind::Rem, rest),
            G_FSQRT if is_relaxed(Flags::AFN) => approximately(Kind::Sqrt, rest),
            G_FSQRT | G_STRICT_FSQRT => a.apply(Kind::Sqrt, rest),
            G_FLDEXP | G_STRICT_FLDEXP => a.apply(Kind::Scale, &[rest[0].sext(rest[0].bits().max(32))]),
            G_FFLOOR => round(Rounding::Down),
            G_FCEIL => round(Rounding::Up),
            G_INTRINSIC_TRUNC => round(Rounding::ToZero),
            G_INTRINSIC_ROUND => round(Rounding::NearestAway),
            G_INTRINSIC_ROUNDEVEN | G_FRINT | G_FNEARBYINT => round(Rounding::NearestEven),
            G_FPOWI => approximately(Kind::Library(Library::Pow), &[from_integer(rest[0])]),
            G_FSINCOS => {
                let [sine, cosine] =
                    [Library::Sin, Library::Cos].map(|function| approximately(Kind::Library(function), &[]));
                return Some(Computed::pair(sine.bits, cosine.bits));
            }
            G_FMODF => {
                let whole = round(Rounding::ToZero);
                let fraction = a.is_infinite().select(a.bits.like(0), a.apply(Kind::Add, &[whole.negate().bits]).bits);
                return Some(Computed::pair(a.with(fraction).with_sign(a.bits.sign()).canonical().bits, whole.bits));
            }
            G_FFREXP => {
                let exponent = a.binade().sext(lane.of.results[1].element_bits());
                let exponent = self.loosely(exponent, a.is_nan() | a.is_infinite());
                return Some(Computed::pair(a.apply(Kind::Scale, &[-a.binade()]).bits, exponent));
            }
            G_FMINNUM | G_FMAXNUM | G_FMINNUM_IEEE | G_FMAXNUM_IEEE | G_FMINIMUM | G_FMAXIMUM | G_FMINIMUMNUM
            | G_FMAXIMUMNUM => self.extremum(opcode, a, b),
            _ => approximately(Kind::Library(library(opcode)?), rest),
        };
        Some(result.bits.into())
    }

    fn extremum(&mut self, opcode: Opcode, a: Float<'t>, b: Float<'t>) -> Float<'t> {
        let a_is_less = a.less(b) | (a.equals(b) & a.bits.sign());
        let takes_a = if opcode.name().starts_with("G_FMIN") { a_is_less } else { !a_is_less };
        let number = a.is_nan().select(b.bits, b.is_nan().select(a.bits, takes_a.select(a.bits, b.bits)));
        let signals = |float: Float<'t>| float.is_nan() & !float.is_quiet();
        let nan_if = |condition: Term<'t>| condition.select(a.bits.like(a.format.quiet_nan()), number);
        let result = match opcode {
            G_FMINIMUM | G_FMAXIMUM => nan_if(a.is_nan() | b.is_nan()),
            G_FMINNUM_IEEE | G_FMAXNUM_IEEE => nan_if(signals(a) | signals(b)),
            // Either zero will do, and a signalling NaN may or may not be passed over.
            G_FMINNUM | G_FMAXNUM => {
                self.loosely(number, signals(a) | signals(b) | (a.equals(b) & a.bits.differs(b.bits)))
            }
            _ => number,
        };
        a.with(result).canonical()
    }

    fn read_float(&mut self, lane: &Lane<'_, '_, 't>, floats: &[Float<'t>]) -> Option<Computed<'t>> {
        let (a, b) = (floats[0], floats[floats.len() - 1]);
        let source = match lane.opcode {
            G_IS_FPCLASS => return Some(a.is_in_classes(lane.of.immediate()).into()),
            G_FCMP => {
                let (mask, outcomes) =
                    (lane.of.predicate()? as u8, [a.equals(b), b.less(a), a.less(b), a.is_nan() | b.is_nan()]);
                return Some(self.terms.any((0..4).filter(|bit| mask >> bit & 1 != 0).map(|bit| outcomes[bit])).into());
            }
            G_LROUND | G_LLROUND => a.apply(Kind::Round(Rounding::NearestAway), &[]),
            G_INTRINSIC_LRINT | G_INTRINSIC_LLRINT => a.apply(Kind::Round(Rounding::NearestEven), &[]),
            _ => a,
        };
        let signed = !matches!(lane.opcode, G_FPTOUI | G_FPTOUI_SAT);
        let [value, below, above] = source.to_integer(lane.bits, signed);
        if !matches!(lane.opcode, G_FPTOSI_SAT | G_FPTOUI_SAT) {
            return Some(Computed::from(value).poison_if(below | above | a.is_nan()));
        }
        let least = if signed { value.sign_mask() } else { value.like(Int::ZERO) };
        Some(a.is_nan().select(value.like(0), below.select(least, above.select(!least, value))).into())
    }
}
