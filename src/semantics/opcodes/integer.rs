//! What the integer opcodes compute in one lane.

use super::instance::{Computed, Lane};
use crate::mir::Opcode::{self, *};
use crate::mir::{Flags, Predicate};
use crate::semantics::state::State;
use crate::semantics::terms::{Op, Term};

pub(super) fn integer<'t>(state: &mut State<'t>, lane: &Lane<'_, 't>) -> Option<Computed<'t>> {
    let Lane { opcode, args, bits, .. } = *lane;
    let (a, b, last) = (args[0], *args.get(1).unwrap_or(&args[0]), args[args.len() - 1]);
    let (width, immediate) = (a.bits(), lane.of.immediate());
    let signed = opcode.name().starts_with("G_S") || opcode == G_ABDS;
    let wide = |term: Term<'t>, extra: u32| term.extend(width + extra, signed);
    let done = |result: Term<'t>| Computed::from(result);
    Some(match opcode {
        G_CONSTANT_FOLD_BARRIER => done(a),
        G_ASSERT_ALIGN => done(a).poison_if((a & a.like(lane.of.uses[1].imm()?.max(1) - 1)).is_nonzero()),
        G_ASSERT_ZEXT | G_ASSERT_SEXT => {
            let asserted = a.extract(0, immediate.clamp(1, bits)).extend(bits, opcode == G_ASSERT_SEXT);
            done(asserted).poison_if(a.differs(asserted))
        }
        G_ANYEXT => done(a.resize(bits, |missing| state.undefined.bits(missing))),
        G_PTRTOINT | G_INTTOPTR => done(a.zext(bits)),
        G_ZEXT => done(a.zext(bits)).promise(lane, Flags::NNEG, || !a.sign()),
        G_SEXT => done(a.sext(bits)),
        G_SEXT_INREG => done(a.extract(0, immediate).sext(bits)),
        G_TRUNC => {
            done(a.zext(bits))
                .promise(lane, Flags::NUW, || a.fits(bits, false))
                .promise(lane, Flags::NSW, || a.fits(bits, true))
        }
        G_TRUNC_SSAT_S => done(saturate(a, bits, true)),
        G_TRUNC_SSAT_U => done(saturate(a, bits, false)),
        G_TRUNC_USAT_U => done(saturate(a.zext(width + 1), bits, false)),

        G_AND => done(a & b),
        G_XOR => done(a ^ b),
        G_OR => done(a | b).promise(lane, Flags::DISJOINT, || (a & b).is_zero()),
        // LLVM's manual extends a narrow mask with ones, and its legalizer with zeros.
        G_PTRMASK => done(a & b.zext(bits)).or(a.terms.truth(b.bits() < bits), Some(a & !(!b).zext(bits))),
        G_ADD | G_SUB | G_MUL | G_PTR_ADD => {
            let op = if opcode == G_MUL {
                Op::Mul
            } else if opcode == G_SUB {
                Op::Sub
            } else {
                Op::Add
            };
            let b = b.sext(bits);
            let fits = |signed| exact(&op, a, b, signed).fits(bits, signed);
            let sum = done(a.binary(op.clone(), b)).promise(lane, Flags::NUW, || fits(false));
            let sum = sum.promise(lane, Flags::NSW, || fits(true));
            if opcode == G_PTR_ADD { sum.poison_if(leaves_object(state, lane.of.flags, a, b)) } else { sum }
        }
        G_UADDO | G_SADDO | G_USUBO | G_SSUBO | G_UMULO | G_SMULO | G_UADDE | G_SADDE | G_USUBE | G_SSUBE => {
            let op = match opcode {
                G_UMULO | G_SMULO => Op::Mul,
                G_UADDO | G_SADDO | G_UADDE | G_SADDE => Op::Add,
                _ => Op::Sub,
            };
            let mut total = exact(&op, a, b, signed);
            if let Some(carry) = args.get(2) {
                total = total.binary(op, carry.zext(total.bits()));
            }
            Computed::pair(total.extract(0, bits), !total.fits(bits, signed))
        }
        G_UADDSAT | G_SADDSAT => done(saturate(wide(a, 2) + wide(b, 2), bits, signed)),
        G_USUBSAT | G_SSUBSAT => done(saturate(wide(a, 2) - wide(b, 2), bits, signed)),
        G_UMULH | G_SMULH => done(exact(&Op::Mul, a, b, signed).extract(bits, bits)),
        G_UAVGFLOOR | G_SAVGFLOOR => done((wide(a, 1) + wide(b, 1)).extract(1, bits)),
        G_UAVGCEIL | G_SAVGCEIL => done((wide(a, 1) + wide(b, 1) + wide(a, 1).like(1)).extract(1, bits)),
        G_UMULFIX | G_SMULFIX | G_UMULFIXSAT | G_SMULFIXSAT => {
            let scaled = (wide(a, width + 1) * wide(b, width + 1)).extract(immediate, 2 * width + 1 - immediate);
            let saturates = matches!(opcode, G_UMULFIXSAT | G_SMULFIXSAT);
            if saturates {
                done(saturate(scaled, bits, signed))
            } else {
                done(scaled.zext(bits)).poison_if(!scaled.fits(bits, signed))
            }
        }
        G_UDIVFIX | G_SDIVFIX | G_UDIVFIXSAT | G_SDIVFIXSAT => {
            state.add_hazard(lane.of.inst, b.is_zero());
            let (a, b) = (wide(a, width + 2), wide(b, width + 2));
            let (quotient, rest) = divide_signed(a << a.like(immediate), b);
            let floor = quotient - (rest.is_nonzero() & (a.sign() ^ b.sign())).zext(a.bits());
            if matches!(opcode, G_UDIVFIXSAT | G_SDIVFIXSAT) {
                done(saturate(floor, bits, signed))
            } else {
                done(floor.zext(bits)).poison_if(!floor.fits(bits, signed))
            }
        }
        G_UDIV | G_SDIV | G_UREM | G_SREM | G_UDIVREM | G_SDIVREM => {
            let overflows = a.terms.truth(signed) & a.equals(a.sign_mask()) & b.equals(b.like(-1));
            state.add_hazard(lane.of.inst, b.is_zero() | overflows);
            let (quotient, rest) = if signed { divide_signed(a, b) } else { (a / b, a % b) };
            match opcode {
                G_UDIV | G_SDIV => done(quotient).promise(lane, Flags::EXACT, || rest.is_zero()),
                G_UREM | G_SREM => done(rest),
                _ => Computed::pair(quotient, rest),
            }
        }

        G_UMIN | G_SMIN => done(a.less(b, signed).select(a, b)),
        G_UMAX | G_SMAX => done(a.less(b, signed).select(b, a)),
        G_ABS => done(a.abs()),
        G_ABDU | G_ABDS => done(a.less(b, signed).select(b - a, a - b)),
        G_UCMP | G_SCMP => done(b.less(a, signed).zext(bits) - a.less(b, signed).zext(bits)),
        G_ICMP => {
            done(compare(lane.of.predicate()?, a, b)).promise(lane, Flags::SAMESIGN, || a.sign().equals(b.sign()))
        }

        G_SHL | G_LSHR | G_ASHR => {
            let result = shift(opcode, a, b);
            let undoes = |inverse| shift(inverse, result, b).equals(a);
            let computed = done(result).poison_if(!b.is_below(bits.into()));
            match opcode {
                G_SHL => {
                    computed.promise(lane, Flags::NUW, || undoes(G_LSHR)).promise(lane, Flags::NSW, || undoes(G_ASHR))
                }
                _ => computed.promise(lane, Flags::EXACT, || undoes(G_SHL)),
            }
        }
        G_USHLSAT | G_SSHLSAT => {
            done(saturate(shift(G_SHL, wide(a, width + 1), b), bits, signed)).poison_if(!b.is_below(bits.into()))
        }
        G_ROTL | G_ROTR => done(funnel(opcode == G_ROTL, a, a, b)),
        G_FSHL | G_FSHR => done(funnel(opcode == G_FSHL, a, b, last)),
        G_UBFX | G_SBFX => {
            let end = b.zext(b.bits() + 1) + last.zext(b.bits() + 1);
            done(field(signed, a, b, last)).poison_if(!end.is_below(u64::from(bits) + 1))
        }
        G_BSWAP => done(reverse(a, 8)),
        G_BITREVERSE => done(reverse(a, 1)),
        G_CTPOP => done(count_ones(a).zext(bits)),
        G_CTLS => {
            let zeros = (a ^ a.sign().spread(a.bits())).count_zeros(true, bits);
            done(zeros - zeros.like(1))
        }
        G_CLMUL => {
            let row = |at: u32| shift(G_SHL, a, a.like(at)) & b.extract(at, 1).spread(bits);
            done((0..bits).fold(a.like(0), |sum, at| sum ^ row(at)))
        }
        G_CTLZ | G_CTTZ => done(a.count_zeros(opcode == G_CTLZ, bits)),
        G_CTLZ_ZERO_UNDEF | G_CTTZ_ZERO_UNDEF => {
            done(a.count_zeros(opcode == G_CTLZ_ZERO_UNDEF, bits)).poison_if(a.is_zero())
        }
        _ => return None,
    })
}

/// A sum, difference or product, at a width where it cannot wrap.
fn exact<'t>(op: &Op, a: Term<'t>, b: Term<'t>, signed: bool) -> Term<'t> {
    let bits = if *op == Op::Mul { 2 * a.bits() } else { a.bits() + 1 };
    a.extend(bits, signed).binary(op.clone(), b.extend(bits, signed))
}

/// The nearest number of `bits` bits to a wider signed one.
fn saturate(value: Term<'_>, bits: u32, signed: bool) -> Term<'_> {
    let low = value.extract(0, bits);
    let least = if signed { low.sign_mask() } else { low.like(0) };
    value.fits(bits, signed).select(low, value.sign().select(least, !least))
}

fn divide_signed<'t>(a: Term<'t>, b: Term<'t>) -> (Term<'t>, Term<'t>) {
    let (quotient, rest) = (a.abs() / b.abs(), a.abs() % b.abs());
    ((a.sign() ^ b.sign()).select(-quotient, quotient), a.sign().select(-rest, rest))
}

fn compare<'t>(predicate: Predicate, a: Term<'t>, b: Term<'t>) -> Term<'t> {
    let signed = predicate.is_signed();
    match predicate.unsigned() {
        Predicate::Eq => a.equals(b),
        Predicate::Ult => a.less(b, signed),
        Predicate::Ugt => b.less(a, signed),
        Predicate::Ule => !b.less(a, signed),
        Predicate::Uge => !a.less(b, signed),
        _ => a.differs(b),
    }
}

/// A shift by an amount of any width, which must be below the value's.
pub(super) fn shift<'t>(opcode: Opcode, value: Term<'t>, amount: Term<'t>) -> Term<'t> {
    let amount = amount.zext(value.bits());
    match opcode {
        G_SHL => value << amount,
        G_LSHR => value >> amount,
        _ => value.binary(Op::AShr, amount),
    }
}

pub(super) fn funnel<'t>(is_left: bool, high: Term<'t>, low: Term<'t>, amount: Term<'t>) -> Term<'t> {
    let (bits, both) = (high.bits(), high.terms.concat([low, high]));
    let amount = amount.zext(amount.bits().max(bits.ilog2() + 1));
    let amount = if bits.is_power_of_two() { amount & amount.like(bits - 1) } else { amount % amount.like(bits) };
    if is_left { shift(G_SHL, both, amount).extract(bits, bits) } else { shift(G_LSHR, both, amount).extract(0, bits) }
}

pub(super) fn field<'t>(signed: bool, value: Term<'t>, offset: Term<'t>, length: Term<'t>) -> Term<'t> {
    let spare = value.like(value.bits()) - length.zext(value.bits());
    shift(if signed { G_ASHR } else { G_LSHR }, shift(G_LSHR, value, offset) << spare, spare)
}

pub(super) fn reverse(value: Term<'_>, part_bits: u32) -> Term<'_> {
    value.terms.concat(value.split(part_bits).rev())
}

/// Adds the counts of a power of two of low bits and of the rest, as a legalizer would split them.
fn count_ones(value: Term<'_>) -> Term<'_> {
    let bits = value.bits();
    if bits == 1 || value.is(0) {
        return value.zext(bits.ilog2() + 1);
    }
    let low_bits = bits.next_power_of_two() / 2;
    let [low, high] = [value.extract(0, low_bits), value.extract(low_bits, bits - low_bits)];
    count_ones(low).zext(bits.ilog2() + 1) + count_ones(high).zext(bits.ilog2() + 1)
}

/// When the flags of a `G_PTR_ADD` other than `nuw` and `nsw` make it poison. Only a proof asks where objects end.
fn leaves_object<'t>(state: &State<'t>, flags: Flags, pointer: Term<'t>, offset: Term<'t>) -> Term<'t> {
    let terms = state.stage.terms;
    if offset.is(0) {
        return terms.truth(false);
    }
    let wraps = || (pointer + offset).less(pointer, false) ^ offset.sign();
    let leaves = || terms.make(Op::Guess("leaves its object".into()), 1, &[pointer, offset]);
    let is_asked = flags.contains(Flags::INBOUNDS) && state.stage.is_proving();
    terms
        .any([flags.intersects(Flags::NUSW | Flags::INBOUNDS).then(wraps), is_asked.then(leaves)].into_iter().flatten())
}
