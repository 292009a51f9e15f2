//! Calls of the intrinsics that have rules.
//!
//! A table does not state an intrinsic's signature. So each is called with one to three operands of its result's type,
//! and a call counts if that is the only number of operands which the rules turn into valid code.

use std::sync::Arc;

use super::{Case, Form, Harness};
use crate::inspect::Setup;
use crate::legalize::Legalizer;
use crate::mir::{Module, Opcode, Type};
use crate::rules::{Query, Subtarget};

/// Lanes and bits.
const SHAPES: [(u32, u32); 9] = [(1, 16), (1, 32), (1, 64), (2, 16), (8, 8), (8, 16), (2, 32), (4, 32), (2, 64)];

pub fn calls(subtarget: &Arc<Subtarget>) -> Vec<Case> {
    let (module, mut legalizer, mut cases) = (Module::default(), Legalizer::new(), Vec::new());
    let mut is_understood = |case: &Case| {
        let Ok(sample) = case.sample(Harness::Opaque, "sample", &**subtarget) else { return false };
        let output = Setup { module: &module, subtarget }.legalized(&mut legalizer, &sample.function);
        output.is_ok_and(|output| output.validate().is_ok())
    };
    for name in subtarget.table().intrinsics() {
        for (lanes, bits) in SHAPES {
            let query = Query::new(Opcode::G_INTRINSIC, &[Type::scalar(bits).with_lanes(lanes)]);
            let call = |count| Case { query, form: Form::Intrinsic(name.to_owned(), count) };
            let understood: Vec<Case> = (1..=3).map(call).filter(&mut is_understood).collect();
            cases.extend(Some(understood).filter(|it| it.len() == 1).into_iter().flatten());
        }
    }
    cases
}
