//! What the floating-point opcodes compute in one lane.

use smallvec::SmallVec;

use super::instance::{Computed, Lane};
use crate::mir::Opcode::{self, *};
use crate::mir::{Flags, Int, Traits};
use crate::semantics::Denormals;
use crate::semantics::state::{Aim, Float, State, StrictOperation};
use crate::semantics::terms::float::{Format, Kind, Library, Rounding};
use crate::semantics::terms::{Op, Term};

type Floats<'t> = SmallVec<[Float<'t>; 3]>;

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

/// The format of a lane's operand or result of that width.
fn format_of(lane: &Lane<'_, '_>, bits: u32) -> Option<Format> {
    Format::of(bits, lane.of.flags.contains(Flags::BFLOAT))
}

/// Whether it only moves or tests bits, so that it keeps every NaN and every denormal.
fn is_bitwise(opcode: Opcode) -> bool {
    matches!(opcode, G_FNEG | G_FABS | G_FCOPYSIGN | G_IS_FPCLASS)
}

pub(super) fn floating<'t>(state: &mut State<'t>, lane: &Lane<'_, 't>, has_poison: Term<'t>) -> Option<Computed<'t>> {
    let (flags, terms) = (lane.of.flags, state.stage.terms);
    let float = |bits: Term<'t>| Some(Float { bits, format: format_of(lane, bits.bits())? });
    let (float_args, makes_float) = match lane.opcode {
        // The exceptions that these raise are not modelled.
        G_STRICT_FCMP | G_STRICT_FCMPS => return None,
        G_SITOFP | G_UITOFP => (0, true),
        G_FPOWI | G_FLDEXP | G_STRICT_FLDEXP => (1, true),
        G_FCMP | G_IS_FPCLASS | G_FPTOSI | G_FPTOUI | G_FPTOSI_SAT | G_FPTOUI_SAT => (lane.args.len(), false),
        G_LROUND | G_LLROUND | G_INTRINSIC_LRINT | G_INTRINSIC_LLRINT => (1, false),
        _ => (lane.args.len(), true),
    };
    let mut floats: Floats<'t> = lane.args[..float_args].iter().map(|&arg| float(arg)).collect::<Option<_>>()?;
    let format = if makes_float { Some(format_of(lane, lane.bits)?) } else { None };
    let mut computed = under_mode(state, lane, &floats, format)?;
    if let Some(rounded) =
        note_strict(state, lane, &floats, has_poison).filter(|_| state.program.is_strict && state.stage.is_proving())
    {
        computed.results[0].usual = rounded;
    }
    let result = format.map(|format| Float { bits: computed.results[0].usual, format });
    if !is_bitwise(lane.opcode) || lane.opcode == G_IS_FPCLASS {
        computed = computed.poison_if(terms.any(floats.iter().map(|float| float.is_malformed())));
        let float_results = if lane.opcode == G_FFREXP { 1 } else { 2 };
        computed.results.iter_mut().take(float_results).for_each(|it| it.format = format);
    }
    if let Some(result) = result {
        // The margin of an approximate result already takes in both zeros.
        let is_approximate = matches!(result.bits.node().op, Op::Float(op) if op.is_approximate);
        if flags.contains(Flags::NSZ) && !is_approximate {
            computed.results[0].others.push((result.is_zero(), Some(result.negate().bits)));
        }
        floats.push(result);
    }
    let none = |test: fn(Float<'t>) -> Term<'t>| !terms.any(floats.iter().copied().map(test));
    let computed = computed.promise(lane, Flags::NNAN, || none(Float::is_nan));
    Some(computed.promise(lane, Flags::NINF, || none(Float::is_infinite)))
}

/// Where the mode flushes denormals, an operation may or may not. Only `G_FCANONICALIZE` must.
fn under_mode<'t>(
    state: &mut State<'t>,
    lane: &Lane<'_, 't>,
    floats: &[Float<'t>],
    format: Option<Format>,
) -> Option<Computed<'t>> {
    let mode = if is_bitwise(lane.opcode) { Denormals::all() } else { state.denormals };
    let flushes =
        |float: &Float<'t>, single, other| !mode.contains(if float.format == Format::Single { single } else { other });
    let flushes_operand = |float: &Float<'t>| flushes(float, Denormals::SINGLE_OPERANDS, Denormals::OTHER_OPERANDS);
    // A test takes it that an implementation flushes where it may, and that a meaning says all there is to say.
    let is_decided = !state.stage.is_proving() && (!state.is_specification() || state.stage.aim == Aim::Run);
    let must = lane.opcode == G_FCANONICALIZE || is_decided && !lane.of.flags.contains(Flags::SPELLED_OUT);
    let seen: Floats<'t> =
        floats.iter().map(|it| if must && flushes_operand(it) { it.flushed() } else { *it }).collect();
    let mut computed = match format {
        Some(format) => make_float(lane, &seen, format)?,
        None => read_float(state, lane, &seen)?,
    };
    let result = format.map(|format| Float { bits: computed.results[0].usual, format });
    let result = result.filter(|it| flushes(it, Denormals::SINGLE_RESULTS, Denormals::OTHER_RESULTS));
    if must {
        result.inspect(|result| computed.results[0].usual = result.flushed().canonical().bits);
    } else if !is_decided && mode != Denormals::all() {
        let is_open = state.stage.terms.any(floats.iter().filter(|it| flushes_operand(it)).map(|it| it.is_denormal()));
        let product = (lane.opcode == G_FMAD).then(|| floats[0].apply(Kind::Mul, &[floats[1].bits]).is_denormal());
        let is_open =
            is_open | state.stage.terms.any(product.filter(|_| result.is_some() || flushes_operand(&floats[0])));
        computed.results.iter_mut().for_each(|it| it.others.push((is_open, None)));
        computed.results[0].others.extend(result.map(|it| (it.is_denormal(), Some(it.flushed().bits))));
    }
    Some(computed)
}

/// Gives its result in the unknown rounding mode of this stretch. A routine is as good as a strict operation.
fn note_strict<'t>(
    state: &mut State<'t>,
    lane: &Lane<'_, 't>,
    floats: &Floats<'t>,
    is_poison: Term<'t>,
) -> Option<Term<'t>> {
    let mut floats = floats.clone();
    let kind = match lane.opcode {
        _ if !lane.opcode.is(Traits::EFFECT) && !lane.of.flags.contains(Flags::IN_CALLEE) => return None,
        G_STRICT_FADD | G_FADD => Kind::Add,
        G_STRICT_FSUB | G_FSUB => {
            floats[1] = floats[1].negate();
            Kind::Add
        }
        G_STRICT_FMUL | G_FMUL => Kind::Mul,
        G_STRICT_FDIV | G_FDIV => Kind::Div,
        G_STRICT_FREM | G_FREM => Kind::Rem,
        G_STRICT_FMA | G_FMA => Kind::Fma,
        G_STRICT_FSQRT | G_FSQRT => Kind::Sqrt,
        G_STRICT_FLDEXP | G_FLDEXP => Kind::Scale,
        _ => return None,
    };
    let integers = lane.args[floats.len()..].iter().map(|it| it.sext(it.bits().max(64)));
    let mut arguments: Vec<_> = floats.iter().map(|it| it.bits).chain(integers).collect();
    if matches!(kind, Kind::Add | Kind::Mul | Kind::Fma) {
        arguments[..2].sort_by_key(|it| it.id);
    }
    let name = format!("{kind:?} of {:?} at {:?}", floats[0].format, state.moment());
    state.stretch.strict.push(StrictOperation { inst: lane.of.inst, kind, floats, is_poison });
    Some(state.stage.terms.make(Op::Guess(name), lane.bits, &arguments))
}

fn make_float<'t>(lane: &Lane<'_, 't>, floats: &[Float<'t>], format: Format) -> Option<Computed<'t>> {
    let (&Lane { opcode, bits, .. }, integers) = (lane, &lane.args[floats.len()..]);
    let args: SmallVec<[Term<'t>; 3]> = floats.iter().map(|it| it.bits).chain(integers.iter().copied()).collect();
    let from_integer = |value: Term<'t>| Float { bits: value, format }.make(Kind::FromInt, &[], bits, false);
    let Some(&a) = floats.first() else {
        return Some(from_integer(args[0].extend(args[0].bits() + 1, opcode == G_SITOFP)).into());
    };
    let (b, rest) = (floats[floats.len().min(2) - 1], &args[1..]);
    let approximately = |kind, others: &[Term<'t>]| a.with(a.make(kind, others, bits, true));
    let is_relaxed = |flags| lane.of.flags.intersects(flags);
    let round = |rounding| a.apply(Kind::Round(rounding), &[]);
    let result = match opcode {
        G_FNEG => a.negate(),
        G_FABS => a.abs(),
        G_FCOPYSIGN => a.with_sign(b.bits.sign()),
        G_FCANONICALIZE => a.canonical(),
        G_FPTRUNC if is_relaxed(Flags::AFN) => Float { bits: a.make(Kind::Convert(format), &[], bits, true), format },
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
            let both = Computed::pair(a.apply(Kind::Scale, &[-a.binade()]).bits, exponent);
            return Some(both.or(a.is_nan() | a.is_infinite(), None));
        }
        G_FMINNUM | G_FMAXNUM | G_FMINNUM_IEEE | G_FMAXNUM_IEEE | G_FMINIMUM | G_FMAXIMUM | G_FMINIMUMNUM
        | G_FMAXIMUMNUM => return Some(extremum(opcode, a, b)),
        _ => approximately(Kind::Library(library(opcode)?), rest),
    };
    Some(result.bits.into())
}

fn extremum<'t>(opcode: Opcode, a: Float<'t>, b: Float<'t>) -> Computed<'t> {
    let a_is_less = a.less(b) | (a.equals(b) & a.bits.sign());
    let takes_a = if opcode.name().starts_with("G_FMIN") { a_is_less } else { !a_is_less };
    let number = a.is_nan().select(b.bits, b.is_nan().select(a.bits, takes_a.select(a.bits, b.bits)));
    let signals = |float: Float<'t>| float.is_nan() & !float.is_quiet();
    let nan_if = |condition: Term<'t>| condition.select(a.bits.like(a.format.quiet_nan()), number);
    let done = |result| Computed::from(a.with(result).canonical().bits);
    match opcode {
        G_FMINIMUM | G_FMAXIMUM => done(nan_if(a.is_nan() | b.is_nan())),
        G_FMINNUM_IEEE | G_FMAXNUM_IEEE => done(nan_if(signals(a) | signals(b))),
        // Either zero will do, and a signalling NaN may or may not be passed over.
        G_FMINNUM | G_FMAXNUM => done(number)
            .or(a.equals(b) & a.bits.differs(b.bits), Some(takes_a.select(b.bits, a.bits)))
            .or(signals(a) | signals(b), Some(a.with(a.bits.like(a.format.quiet_nan())).canonical().bits)),
        _ => done(number),
    }
}

fn read_float<'t>(state: &mut State<'t>, lane: &Lane<'_, 't>, floats: &[Float<'t>]) -> Option<Computed<'t>> {
    let (a, b) = (floats[0], floats[floats.len() - 1]);
    let source = match lane.opcode {
        G_IS_FPCLASS => return Some(a.is_in_classes(lane.of.immediate()).into()),
        G_FCMP => {
            let (mask, outcomes) =
                (lane.of.predicate()? as u8, [a.equals(b), b.less(a), a.less(b), a.is_nan() | b.is_nan()]);
            return Some(
                state.stage.terms.any((0..4).filter(|bit| mask >> bit & 1 != 0).map(|bit| outcomes[bit])).into(),
            );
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
