//! Pairs of instructions, in which the second can profit from what the first leaves in a register.

use super::{Case, Form};
use crate::mir::Opcode::{self, *};
use crate::mir::{Predicate, Type};
use crate::rules::Query;

/// The lanes and the bits of the value that passes between the two.
const SHAPES: [(u32, u32); 11] =
    [(1, 8), (1, 16), (1, 32), (1, 64), (2, 16), (4, 8), (4, 16), (16, 8), (4, 32), (8, 32), (2, 64)];

pub fn ending_in(opcode: Opcode) -> Vec<Case> {
    let mut cases = Vec::new();
    for (lanes, bits) in SHAPES {
        let of = |bits| if lanes == 1 { Type::scalar(bits) } else { Type::vector(lanes, Type::scalar(bits)) };
        let (ty, half, double, truths) = (of(bits), of(bits / 2), of(bits * 2), of(1));
        let compare = Query { predicate: Some(Predicate::Slt), ..Query::new(G_ICMP, &[truths, ty]) };
        let is_usual = |query: &Query| query.types.iter().all(|ty| !matches!(ty.element_bits(), 4 | 128));
        let producers = [
            Query::new(G_ADD, &[ty]),
            Query::new(G_SMIN, &[ty]),
            Query::new(G_LSHR, &[ty, ty]),
            Query::new(G_SEXT, &[ty, half]),
            Query::new(G_ZEXT, &[ty, half]),
            Query::new(G_TRUNC, &[ty, double]),
        ];
        let of_value = match opcode {
            G_SEXT | G_ZEXT => Some(Query::new(opcode, &[double, ty])),
            G_TRUNC => Some(Query::new(opcode, &[half, ty])),
            G_MUL | G_UMIN | G_SMAX => Some(Query::new(opcode, &[ty])),
            G_ICMP => Some(compare),
            G_VECREDUCE_ADD if lanes > 1 => Some(Query::new(opcode, &[ty.element(), ty])),
            _ => None,
        };
        let of_truths = match opcode {
            G_SEXT | G_ZEXT | G_SELECT => Some(Query::new(opcode, &[ty, truths])),
            G_AND => Some(Query::new(opcode, &[truths])),
            G_VECREDUCE_OR if lanes > 1 => Some(Query::new(opcode, &[Type::S1, truths])),
            _ => None,
        };
        let after = |query, first| Case { query, form: Form::After(first) };
        for query in of_value.into_iter().filter(is_usual) {
            cases.extend(producers.into_iter().filter(is_usual).map(|first| after(query, first)));
        }
        cases.extend(of_truths.map(|query| after(query, compare)));
    }
    cases
}
