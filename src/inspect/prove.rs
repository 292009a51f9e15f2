//! Proving a table's integer samples, where the lint only tests them.

use std::time::Duration;

use hashbrown::HashMap;
use serde::Serialize;

use super::{Finding, Setup, Survey};
use crate::legalize::Legalizer;
use crate::mir::{Module, Opcode, Traits};
use crate::rules::Query;
use crate::semantics::{Effort, Verdict};

/// The widest elements that are proved, and the widest that are multiplied or divided.
const MAX_BITS: u32 = 64;
const MAX_PRODUCT_BITS: u32 = 16;

/// How the samples of one opcode have fared.
#[derive(Clone, Debug, Serialize)]
pub struct Proofs {
    /// The opcode's name.
    pub opcode: &'static str,
    /// The number of samples, counting each family of CPUs.
    pub samples: usize,
    /// How many of them are proved.
    pub proved: usize,
    /// The first that is neither proved nor refuted, and why.
    pub first_open: Option<String>,
    /// One for each that is refuted, unless it gives the same code as another.
    #[serde(skip)]
    pub findings: Vec<Finding>,
}

/// Whether it computes with integers or moves them, at a width that a solver can deal with.
fn is_provable(query: &Query) -> bool {
    let opcode = query.opcode;
    let is_machine_state = opcode.is(Traits::EFFECT) && !opcode.is(Traits::MEMORY | Traits::TERMINATOR);
    let is_product = ["MUL", "DIV", "REM"].iter().any(|word| opcode.name().contains(word));
    let max_bits = if is_product { MAX_PRODUCT_BITS } else { MAX_BITS };
    !opcode.is(Traits::FLOAT)
        && opcode != Opcode::G_FCONSTANT
        && !is_machine_state
        && query.types.iter().all(|ty| ty.element_bits() <= max_bits)
}

impl Survey {
    /// Verifies each integer sample of an opcode that the table legalizes, with so much time for the solver.
    pub fn prove(&self, opcode: Opcode, solver_time: Duration) -> Proofs {
        let (module, mut legalizer, mut verdicts) = (Module::default(), Legalizer::new(), HashMap::new());
        let mut proofs =
            Proofs { opcode: opcode.name(), samples: 0, proved: 0, first_open: None, findings: Vec::new() };
        let effort = Effort { trials: 200, solver_time };
        legalizer.limit_subtargets(usize::MAX);
        self.for_each_sample(opcode, |family, query, sample| {
            let (family, input) = (&self.families[family], &sample.function);
            let setup = Setup { module: &module, subtarget: &family.subtarget };
            let Some(output) = is_provable(query).then(|| setup.legalized(&mut legalizer, input).ok()).flatten() else {
                return;
            };
            let is_proved = verdicts.entry((*query, output.to_string())).or_insert_with(|| {
                match setup.verify(&mut legalizer, input, &output, effort) {
                    Verdict::Proved => return true,
                    Verdict::Tested { obstacle: reason, .. } | Verdict::Unknown(reason) => {
                        proofs.first_open.get_or_insert_with(|| format!("`{query}` on {}: {reason}", family.names[0]));
                    }
                    Verdict::Refuted(counterexample) => {
                        let steps = setup.culprit(&mut legalizer, input, effort).map(|it| it.steps).unwrap_or_default();
                        let finding = Finding::unsound(query, &counterexample, &steps);
                        proofs.findings.push(Finding {
                            cpu: Some(family.names[0].clone()),
                            sample: Some(sample.text.clone()),
                            ..finding
                        });
                    }
                }
                false
            });
            proofs.samples += 1;
            proofs.proved += usize::from(*is_proved);
        });
        proofs
    }
}
