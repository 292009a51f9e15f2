//! Moves bits within a word by shifts and masks, where no artifact is legal.

use super::emit::Emit;
use super::symbolic::{cast, constant, resize, slice, slice_span, with_number};
use super::view::{Span, View};
use crate::legalize::op::Op;
use crate::mir::Opcode::{self, *};
use crate::mir::{Int, Operand, Type, VReg, low_ones};

fn or<E: Emit>(emitter: &mut E, a: VReg, b: VReg) -> VReg {
    emitter.make(Op::new(G_OR, &[emitter.ty(a)], [a, b]))
}

/// `G_ZEXT` or `G_SEXT` of what is only the low end of a register, by a mask or `G_SEXT_INREG` on that register.
pub(super) fn mask_or_sign_extend<E: Emit>(emitter: &mut E, opcode: Opcode, source: VReg, ty: Type) -> VReg {
    let bits = emitter.ty(source).element_bits();
    if let (G_ZEXT, false, Some((def, PACK))) = (opcode, ty.is_vector(), emitter.view().glue(source)) {
        let joined = join_parts(emitter, &emitter.view().parts_of(def), ty, true);
        return resize(emitter, G_ANYEXT, joined, ty);
    }
    let root = emitter.view().root(source);
    let ends_a_word = ty.is_scalar() && root.length == bits && (root.offset + bits).is_multiple_of(ty.bits());
    let types = [source, root.of].map(|value| emitter.ty(value));
    if opcode == G_SEXT && ends_a_word && !emitter.planner().is_legal(G_UNMERGE_VALUES, &types) {
        let word = slice(emitter, root.of, root.offset + bits - ty.bits(), ty);
        return with_number(emitter, G_ASHR, word, ty.bits() - bits);
    }
    let wide = resize(emitter, G_ANYEXT, source, ty);
    let wide = emitter.real(wide);
    if opcode == G_ZEXT {
        with_number(emitter, G_AND, wide, low_ones(bits))
    } else {
        emitter.make(Op::new(G_SEXT_INREG, &[ty], [wide.into(), Operand::Imm(bits.into())]))
    }
}

/// Shifts parts into place in a `ty`. The bits above them are cleared, or else undefined.
pub(super) fn join_parts<E: Emit>(emitter: &mut E, parts: &[VReg], ty: Type, clears_rest: bool) -> VReg {
    let defined = parts.iter().rposition(|&part| !emitter.view().is_undefined(part)).map_or(0, |last| last + 1);
    if let Some(half) = half_way(emitter.view(), &parts[..defined], ty) {
        let (low, high) =
            (join_parts(emitter, &parts[..half], ty, true), join_parts(emitter, &parts[half..], ty, clears_rest));
        let high = with_number(emitter, G_SHL, high, ty.bits() / 2);
        return or(emitter, low, high);
    }
    let (mut rest, mut offset, mut joined) = (&parts[..defined], 0, constant(emitter, ty, 0));
    while !rest.is_empty() {
        let (run, count) = emitter.view().leading_run(rest);
        let bits: u32 = rest[..count].iter().map(|&part| emitter.bits(part)).sum();
        let piece = if count == 1 {
            cast(emitter, rest[0], Type::scalar(bits))
        } else {
            slice_span(emitter, run, Type::scalar(bits))
        };
        rest = &rest[count..];
        let must_be_clean = offset + bits < ty.bits() && (clears_rest || !rest.is_empty());
        let placed = if emitter.view().is_undefined(piece) {
            constant(emitter, ty, 0)
        } else if offset > 0
            && run.offset % ty.bits() == offset
            && run.length == bits
            && !emitter.view().is_symbolic(run.of)
        {
            // The bits are already where they belong in their word.
            let word = slice(emitter, run.of, run.offset - offset, ty);
            let kept = if must_be_clean { low_ones(bits) } else { Int::NEG_ONE };
            with_number(emitter, G_AND, word, kept << offset as usize)
        } else {
            let wide = resize(emitter, if must_be_clean { G_ZEXT } else { G_ANYEXT }, piece, ty);
            with_number(emitter, G_SHL, wide, offset)
        };
        let placed = if emitter.view().constant_of(placed).is_some() { placed } else { emitter.real(placed) };
        joined = or(emitter, joined, placed);
        offset += bits;
    }
    joined
}

/// Where to split many separate parts, so that both halves of a `ty` are joined with the same shift amounts.
fn half_way(view: View, parts: &[VReg], ty: Type) -> Option<usize> {
    let bits = |parts: &[VReg]| parts.iter().map(|&part| view.bits(part)).sum::<u32>();
    let half = (2..parts.len().saturating_sub(1)).find(|&count| 2 * bits(&parts[..count]) == ty.bits())?;
    parts[half..].iter().all(|&part| view.root(part).offset == 0).then_some(half)
}

/// The bits of `low` from `offset` on, followed by those of `rest`, in a word.
pub(super) fn across_parts<E: Emit>(emitter: &mut E, low: VReg, offset: u32, rest: Span) -> VReg {
    let (word, low_bits) = (emitter.view().word(), emitter.bits(low));
    let (low, high) = (resize(emitter, G_ZEXT, low, word), slice_span(emitter, rest, word));
    if low_bits == word.bits() && emitter.planner().is_legal(G_FSHR, &[word; 2]) {
        let amount = constant(emitter, word, offset);
        return emitter.make(Op::new(G_FSHR, &[word], [high, low, amount]));
    }
    let (low, high) = (with_number(emitter, G_LSHR, low, offset), with_number(emitter, G_SHL, high, low_bits - offset));
    or(emitter, low, high)
}

/// `word >> bits`. Bytes are shifted out of the upper half, so that the four of a word need two constants.
pub(super) fn shift_down<E: Emit>(emitter: &mut E, word: VReg, bits: u32) -> VReg {
    let ty = emitter.ty(word);
    let half = ty.bits() / 2;
    if bits > half {
        let amount = constant(emitter, ty, half);
        if !emitter.view().is_symbolic(amount)
            && let Some(upper) = emitter.view().draft.find(&Op::new(G_LSHR, &[ty], [word, amount]))
        {
            return with_number(emitter, G_LSHR, emitter.view().draft.result_of(upper), bits - half);
        }
    }
    with_number(emitter, G_LSHR, word, bits)
}
