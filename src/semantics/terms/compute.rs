//! One operation on numbers.

use dashu_int::ops::BitTest;

use super::bits::Bits;
use super::node::Op;
use crate::mir::{Int, low_ones, wrap_signed, wrap_unsigned};

/// The result of an operation on values that fit their widths.
pub fn apply(op: &Op, width: u32, args: &[&Bits]) -> Bits {
    if let Op::Float(float) = op {
        return float.apply(width, args);
    }
    let undefined = if args.iter().all(|arg| arg.undefined.is_zero()) { Int::ZERO } else { undefined(op, width, args) };
    Bits { value: compute(op, width, args, |arg| &arg.value), undefined, width }
}

/// Applies `op` to the `part` of each argument. A shift's amount and a choice's condition are always values.
fn compute<'a>(op: &Op, width: u32, args: &[&'a Bits], part: impl Fn(&'a Bits) -> &'a Int) -> Int {
    let (a, b) = (part(args[0]), part(args[args.len() - 1]));
    let amount = || u32::try_from(&args[1].value).map_or(width, |amount| amount.min(width)) as usize;
    let signed = |value| wrap_signed(value, args[0].width);
    let exact = match op {
        Op::Concat => return args.iter().rev().fold(Int::ZERO, |high, &arg| high << arg.width as usize | part(arg)),
        Op::And => return a & b,
        Op::Or => return a | b,
        Op::Xor => return a ^ b,
        Op::Eq => return (a == b).into(),
        Op::Ult => return (a < b).into(),
        Op::Slt => return (signed(a) < signed(b)).into(),
        Op::Ite => return part(args[if args[0].value.is_zero() { 2 } else { 1 }]).clone(),
        Op::FillDown => return low_ones(a.bit_len() as u32),
        Op::Extract(at) => a >> *at as usize,
        Op::Add => a + b,
        Op::Sub => a - b,
        Op::Mul => a * b,
        Op::UDiv if b.is_zero() => Int::NEG_ONE,
        Op::URem if b.is_zero() => a.clone(),
        Op::UDiv => a / b,
        Op::URem => a % b,
        Op::Shl => a << amount(),
        Op::LShr => a >> amount(),
        Op::AShr => signed(a) >> amount(),
        _ => unreachable!("{op:?} is not computed"),
    };
    wrap_unsigned(&exact, width)
}

fn undefined(op: &Op, width: u32, args: &[&Bits]) -> Int {
    let (a, b) = (args[0], args[args.len() - 1]);
    let either = || &a.undefined | &b.undefined;
    let moved = || compute(op, width, args, |arg| &arg.undefined);
    match op {
        Op::Concat | Op::Extract(_) => moved(),
        Op::Shl | Op::LShr | Op::AShr if b.undefined.is_zero() => moved(),
        Op::Ite if a.undefined.is_zero() => moved(),
        Op::Ite => (&args[1].value ^ &b.value) | &args[1].undefined | &b.undefined,
        Op::And => either() & (&a.value | &a.undefined) & (&b.value | &b.undefined),
        Op::Or => either() & (!&a.value | &a.undefined) & (!&b.value | &b.undefined),
        Op::Xor => either(),
        Op::Add | Op::Sub | Op::Mul => wrap_unsigned(&(either() | -either()), width),
        Op::Eq => ((&a.value ^ &b.value) & !either()).is_zero().into(),
        Op::Ult => {
            let range = |bits: &Bits| (&bits.value & !&bits.undefined, &bits.value | &bits.undefined);
            let ((least_a, most_a), (least_b, most_b)) = (range(a), range(b));
            ((most_a < least_b) != (least_a < most_b)).into()
        }
        _ => low_ones(width),
    }
}
