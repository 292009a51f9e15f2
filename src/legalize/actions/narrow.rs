//! `narrowScalar`: computes in parts of a narrower scalar.

use smallvec::smallvec;

use super::extension::{Extension, extension, with_elements};
use super::lanes::fewer_elements;
use super::lower::lower;
use super::multiply::narrow_product;
use super::shared::not_implemented;
use super::shifts::narrow_shift;
use super::widen::{amount_modulo, widen_scalar};
use crate::legalize::op::{Op, Results, Rewritten, cut};
use crate::legalize::pass::Emitter;
use crate::mir::Opcode::*;
use crate::mir::{Flags, Predicate, Type, VReg};
use crate::rules::Stop;

pub(super) fn narrow_scalar(emitter: &mut Emitter, op: &Op, index: usize, part: Type) -> Rewritten {
    let whole = op.type_at(emitter.function(), index);
    if let Some(extension) = fits_anyway(emitter, op, index, part) {
        return Ok(with_elements(emitter, op, &[index], part, extension));
    } else if whole.is_scalable() {
        return Err(not_implemented(op, "narrowScalar"));
    } else if whole.is_vector() {
        return fewer_elements(emitter, op, index, 1);
    }
    let is_exact = whole.bits().is_multiple_of(part.bits());
    let result = match (op.opcode, index) {
        (G_AND | G_OR | G_XOR | G_SELECT | G_FREEZE | G_CONSTANT_FOLD_BARRIER, 0) => narrow_bitwise(emitter, op, part),
        (G_BSWAP | G_BITREVERSE, 0) if is_exact => narrow_reversal(emitter, op, part),
        (G_SEXT_INREG, 0) => {
            let low = emitter.trunc(op.reg(0), Type::scalar(op.count(1)));
            narrow_sign_extension(emitter, low, whole, part)
        }
        (G_ROTL | G_ROTR | G_FSHL | G_FSHR, 1) if op.results[0].element_bits().ilog2() < part.bits() => {
            let (mut changed, last) = (op.clone(), op.operands.len() - 1);
            changed.operands[last] = amount_modulo(emitter, op.reg(last), op.results[0].element_bits(), part).into();
            emitter.emit_one(changed)
        }
        _ if !whole.is_scalar() => return Err(not_implemented(op, "narrowScalar")),
        _ if !is_exact => {
            return widen_scalar(emitter, op, index, Type::scalar(whole.bits().next_multiple_of(part.bits())));
        }
        (G_ADD | G_SUB | G_UADDO | G_USUBO | G_SADDO | G_SSUBO | G_UADDE | G_USUBE | G_SADDE | G_SSUBE, 0) => {
            return Ok(narrow_sum(emitter, op, part));
        }
        (G_MUL | G_UMULH, 0) => narrow_product(emitter, op, part),
        (G_SHL | G_LSHR | G_ASHR, 0) if part.bits().is_power_of_two() => narrow_shift(emitter, op, part),
        (G_ICMP, 1) => narrow_comparison(emitter, op, part)?,
        (G_CTLZ | G_CTLZ_ZERO_UNDEF | G_CTTZ | G_CTTZ_ZERO_UNDEF | G_CTPOP, 1) => narrow_count(emitter, op, part),
        (_, 0) if emitter.subtarget().lowering(op.opcode).is_some() => return lower(emitter, op),
        _ => return Err(not_implemented(op, "narrowScalar")),
    };
    Ok(smallvec![result])
}

/// If every value that matters at this type index fits in `part`, how to get such a result back to its type.
fn fits_anyway(emitter: &Emitter, op: &Op, index: usize, part: Type) -> Option<Extension> {
    let bits_at = |index: usize| op.type_at(emitter.function(), index).element_bits();
    let can_count = |count: u32| count.ilog2() < part.bits();
    let fits = match (op.opcode, index) {
        (G_SHL | G_LSHR | G_ASHR | G_USHLSAT | G_SSHLSAT | G_SBFX | G_UBFX, 1) => can_count(bits_at(0)),
        (G_ROTL | G_ROTR | G_FSHL | G_FSHR, 1) => bits_at(0).is_power_of_two() && can_count(bits_at(0)),
        (G_CTLZ | G_CTLZ_ZERO_UNDEF | G_CTTZ | G_CTTZ_ZERO_UNDEF | G_CTPOP, 0) if can_count(bits_at(1)) => {
            return Some(Extension::By(G_ZEXT));
        }
        (G_PTRTOINT, 0) if part.bits() >= bits_at(1) => return Some(Extension::By(G_ZEXT)),
        (G_SCMP | G_UCMP, 0) if part.bits() > 1 => return Some(Extension::By(G_SEXT)),
        (G_ICMP | G_FCMP | G_IS_FPCLASS, 0) => return Some(Extension::Condition),
        (G_PTR_ADD | G_PTRMASK | G_INTTOPTR | G_DYN_STACKALLOC, 1) => part.bits() >= bits_at(0),
        (G_EXTRACT_VECTOR_ELT | G_INSERT_VECTOR_ELT, 2) => part.bits() >= 16,
        (G_MEMCPY | G_MEMCPY_INLINE | G_MEMMOVE | G_MEMSET, 2) => part.bits() >= bits_at(0),
        (opcode, index) => extension(opcode, index) == Some(Extension::Condition),
    };
    fits.then(|| extension(op.opcode, index))?
}

/// The operation on each part by itself.
fn narrow_bitwise(emitter: &mut Emitter, op: &Op, part: Type) -> VReg {
    let whole = op.results[0];
    let one_part = |(offset, ty): (u32, Type)| {
        let mut piece = op.without_promises();
        piece.flags -= Flags::FAST_MATH;
        piece.results[0] = ty;
        for position in op.operands_at(0) {
            piece.operands[position] = emitter.slice(op.reg(position), offset, ty).into();
        }
        emitter.emit_one(piece)
    };
    let parts: Vec<VReg> = cut(whole, part).map(one_part).collect();
    emitter.pack(whole, &parts)
}

fn narrow_reversal(emitter: &mut Emitter, op: &Op, part: Type) -> VReg {
    let parts = emitter.split(op.reg(0), part);
    let reversed: Vec<VReg> = parts.into_iter().rev().map(|each| emitter.build(op.opcode, part, &[each])).collect();
    emitter.pack(op.results[0], &reversed)
}

/// The parts are spelt out, since a plain `G_SEXT` would be realized as the instruction being narrowed.
fn narrow_sign_extension(emitter: &mut Emitter, low: VReg, whole: Type, part: Type) -> VReg {
    let extended = emitter.sext(low, whole);
    let parts = emitter.split(extended, part);
    emitter.pack(whole, &parts)
}

/// A chain of carries. Only the top part knows about signs.
fn narrow_sum(emitter: &mut Emitter, op: &Op, part: Type) -> Results {
    let adds = matches!(op.opcode, G_ADD | G_UADDO | G_SADDO | G_UADDE | G_SADDE);
    let is_signed = matches!(op.opcode, G_SADDO | G_SSUBO | G_SADDE | G_SSUBE);
    let carry_type = op.results.get(1).copied().unwrap_or(Type::S1);
    let (a, b) = (emitter.split(op.reg(0), part), emitter.split(op.reg(1), part));
    let mut carry = op.regs().nth(2).unwrap_or_else(|| emitter.constant(carry_type, 0));
    let mut sums = Vec::with_capacity(a.len());
    for position in 0..a.len() {
        let opcode = match (adds, is_signed && position + 1 == a.len()) {
            (true, false) => G_UADDE,
            (true, true) => G_SADDE,
            (false, false) => G_USUBE,
            (false, true) => G_SSUBE,
        };
        let results = emitter.emit(Op::new(opcode, &[part, carry_type], [a[position], b[position], carry]));
        sums.push(results[0]);
        carry = results[1];
    }
    [emitter.pack(op.results[0], &sums), carry].into_iter().take(op.results.len()).collect()
}

fn narrow_comparison(emitter: &mut Emitter, op: &Op, part: Type) -> Result<VReg, Stop> {
    let predicate = op.predicate().ok_or_else(|| not_implemented(op, "narrowScalar"))?;
    let (a, b) = (emitter.split(op.reg(1), part), emitter.split(op.reg(2), part));
    let mut pairs = a.iter().copied().zip(b.iter().copied());
    let holds = if predicate.is_equality() {
        let zero = emitter.constant(part, 0);
        let difference = pairs.fold(zero, |so_far, (a, b)| {
            let difference = emitter.xor(a, b);
            emitter.or(so_far, difference)
        });
        emitter.compare(predicate, difference, 0)
    } else if matches!(predicate, Predicate::Slt | Predicate::Sge)
        && emitter.constant_of(op.reg(2)).is_some_and(|b| b.is_zero())
    {
        emitter.compare(predicate, a[a.len() - 1], 0)
    } else {
        // A higher part decides unless it is equal.
        let lowest = pairs.next().map(|(a, b)| emitter.compare(predicate.unsigned(), a, b));
        pairs.enumerate().fold(lowest.unwrap_or(a[0]), |below, (position, (x, y))| {
            let is_top = position + 2 == a.len();
            let decides = emitter.compare(if is_top { predicate } else { predicate.unsigned() }.strict(), x, y);
            let is_equal = emitter.compare(Predicate::Eq, x, y);
            if !emitter.is_legal(G_AND, &[Type::S1]) {
                return emitter.select(is_equal, below, decides);
            }
            if op.results[0] != Type::S1 {
                // Truth values fill a register here, so one select beats two logic operations.
                let [below, decides] = [below, decides].map(|truth| emitter.resize_condition(truth, op.results[0]));
                return emitter.select(is_equal, below, decides);
            }
            let is_left_to_lower = emitter.and(is_equal, below);
            emitter.or(decides, is_left_to_lower)
        })
    };
    Ok(emitter.resize_condition(holds, op.results[0]))
}

fn narrow_count(emitter: &mut Emitter, op: &Op, part: Type) -> VReg {
    let result = op.results[0];
    let is_fit = (emitter.bits(op.reg(0)).ilog2() + 1..=part.bits()).contains(&result.bits());
    let ty = if is_fit { result } else { Type::scalar(part.bits().max(16)) };
    let mut parts = emitter.split(op.reg(0), part);
    let of_nonzero = match op.opcode {
        G_CTLZ | G_CTLZ_ZERO_UNDEF => G_CTLZ_ZERO_UNDEF,
        G_CTPOP => G_CTPOP,
        _ => {
            parts.reverse();
            G_CTTZ_ZERO_UNDEF
        }
    };
    // The parts go from the one that counts last to the one that counts first.
    let mut count = emitter.build(op.opcode, ty, &parts[..1]);
    for &each in &parts[1..] {
        let own = emitter.build(of_nonzero, ty, &[each]);
        count = if op.opcode == G_CTPOP {
            emitter.add(count, own)
        } else {
            let (is_zero, further) = (emitter.compare(Predicate::Eq, each, 0), emitter.add(count, part.bits()));
            emitter.select(is_zero, further, own)
        };
    }
    emitter.zext(count, result)
}
