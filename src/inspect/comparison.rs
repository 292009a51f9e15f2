//! Where two tables, CPUs or releases part ways in the space of samples.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use hashbrown::HashMap;
use serde::Serialize;

use super::samples::{Breadth, Case, Form, Harness, cases_of};
use super::{Cause, Citation, Difference, Sample, Setup};
use crate::legalize::Legalizer;
use crate::mir::{Dialect, Module, Opcode, Type};
use crate::rules::{Action, Decision, Subtarget};

/// CPUs that neither side tells apart.
pub struct Pairing {
    /// Their names.
    pub names: Vec<String>,
    /// One of them, before the change and after it.
    pub sides: [Arc<Subtarget>; 2],
}

/// The actions and rules of both sides. Changes are grouped by it.
type Reason = [(String, Option<Citation>); 2];

/// The cases that change, each with its reason and the pairings on which it does.
#[derive(Default)]
pub struct Changes {
    found: Vec<(Case, Reason, BTreeSet<usize>)>,
    /// How many samples were compared.
    pub samples: usize,
}

/// Cases that change for one reason on the same CPUs.
#[derive(Serialize)]
pub struct Change {
    /// The action and the rule of each side. If they are the same, an expansion or a setting differs.
    pub answers: Reason,
    /// The CPUs.
    pub cpus: Vec<String>,
    /// The cases as text, the simplest first.
    pub queries: Vec<String>,
    /// The same as values.
    #[serde(skip)]
    pub cases: Vec<Case>,
    /// The first of its pairings.
    #[serde(skip)]
    pub pairing: usize,
    /// What changes in the code of the first case.
    pub example: Option<Difference>,
}

/// The name of an action, and its rule.
fn answer(subtarget: &Subtarget, decision: &Decision) -> (String, Option<Citation>) {
    (without_types(&decision.action.to_string()), decision.rule.map(|rule| Citation::of(subtarget, rule)))
}

/// One rule widens many types, each to another.
fn without_types(action: &str) -> String {
    let is_change = action.split(' ').nth(1).is_some_and(|word| word == "type" || word == "to");
    (if is_change { action.split(' ').next().unwrap_or(action) } else { action }).to_owned()
}

/// Whether the code is worth comparing where both sides give this same action. The others act on types alone, and
/// what they make is compared as a case of its own.
fn may_hide_a_change(case: &Case, action: &Action) -> bool {
    let is_small = case.types().all(|ty| ty.bits() <= 128 && ty.lanes() <= 4);
    match action {
        _ if case.query.opcode.is_intrinsic() => true,
        Action::Expand(_) => is_small || case.is_usual(),
        Action::Lower | Action::Libcall => is_small && case.is_plain(),
        _ => false,
    }
}

/// Between two releases, the kinds alone would make every sample differ.
fn legalizer_for(pairings: &[Pairing]) -> Legalizer {
    let is_one_release = pairings.iter().all(|Pairing { sides: [old, new], .. }| old.release() == new.release());
    if is_one_release { Legalizer::new() } else { Legalizer::without_kinds() }
}

impl Pairing {
    fn samples(&self, case: &Case) -> Option<[Sample; 2]> {
        let sample = |side: &Subtarget| {
            let harness = Harness::Registers(Type::scalar(side.settings().register_bits));
            case.sample(harness, "sample", side).or_else(|_| case.sample(Harness::Opaque, "sample", side)).ok()
        };
        Some([sample(&self.sides[0])?, sample(&self.sides[1])?])
    }

    fn difference(&self, legalizer: &mut Legalizer, samples: &[Sample; 2]) -> Option<Difference> {
        let module = Module::default();
        let [old, new] = [0, 1].map(|side| {
            let setup = Setup { module: &module, subtarget: &self.sides[side] };
            let mut version = setup.version(legalizer, &samples[side].function);
            version.output.iter_mut().for_each(|function| function.release = self.sides[1].release());
            version
        });
        Difference::between(old, new).filter(|difference| !difference.lines.is_empty())
    }

    /// A quick test that comes first, since nearly all samples pass it.
    fn gives_same_text(&self, legalizer: &mut Legalizer, samples: &[Sample; 2]) -> bool {
        let module = Module::default();
        let [old, new] = [0, 1].map(|side| {
            let output =
                Setup { module: &module, subtarget: &self.sides[side] }.legalized(legalizer, &samples[side].function);
            output.map(|function| function.to_string()).map_err(|refusal| refusal.message)
        });
        old == new
    }
}

impl Changes {
    /// Compares the cases of one opcode.
    pub fn of(opcode: Opcode, pairings: &[Pairing]) -> Changes {
        let (mut changes, mut legalizer) = (Changes::default(), legalizer_for(pairings));
        let (mut samples, mut indices) = (HashMap::new(), HashMap::new());
        for (index, pairing @ Pairing { sides, .. }) in pairings.iter().enumerate() {
            let machine = sides.each_ref().map(|side| (side.pointer(0), side.settings().register_bits));
            let mut seen = hashbrown::HashSet::new();
            let cases = sides.iter().flat_map(|side| cases_of(opcode, side, Breadth::Wide));
            for case in cases.filter(|case| !matches!(case.form, Form::After(_)) && seen.insert(case.clone())) {
                let Some(samples) = samples.entry((case.clone(), machine)).or_insert_with(|| pairing.samples(&case))
                else {
                    continue;
                };
                changes.samples += 1;
                let decisions = sides.each_ref().map(|side| side.decide(&case.query));
                let answers = || [0, 1].map(|side| answer(&sides[side], &decisions[side]));
                let reason = if decisions[0].action.to_string() != decisions[1].action.to_string() {
                    Some(answers()).filter(|_| case.form == Form::Alone)
                } else if may_hide_a_change(&case, &decisions[0].action)
                    && !pairing.gives_same_text(&mut legalizer, samples)
                {
                    let inner = |Cause { answers, .. }| answers.map(|(action, rule)| (without_types(&action), rule));
                    pairing.difference(&mut legalizer, samples).map(|it| it.cause.map_or_else(answers, inner))
                } else {
                    None
                };
                if let Some(reason) = reason {
                    let at = *indices.entry((case.clone(), reason.clone())).or_insert(changes.found.len());
                    changes.found.extend((at == changes.found.len()).then(|| (case, reason, BTreeSet::new())));
                    changes.found[at].2.insert(index);
                }
            }
        }
        changes
    }

    /// Adds those of another opcode.
    pub fn absorb(&mut self, other: Changes) {
        self.samples += other.samples;
        self.found.extend(other.found);
    }

    /// The changes by reason and CPUs. Those to or from `legal` come first.
    pub fn grouped(self, pairings: &[Pairing]) -> Vec<Change> {
        let mut groups = BTreeMap::<_, Vec<Case>>::new();
        for (case, reason, on) in self.found {
            let keeps_legality = reason.iter().all(|(action, _)| action != "legal");
            groups.entry((keeps_legality, reason, on)).or_default().push(case);
        }
        let mut legalizer = legalizer_for(pairings);
        let change = |((_, answers, on), mut cases): ((_, _, BTreeSet<usize>), Vec<Case>)| {
            cases.sort_by_key(Case::oddness);
            let pairing = on.first().copied().unwrap_or_default();
            let samples = pairings[pairing].samples(&cases[0]);
            Change {
                answers,
                cpus: on.iter().flat_map(|&index| pairings[index].names.clone()).collect(),
                queries: cases.iter().map(Case::to_string).collect(),
                example: samples.and_then(|samples| pairings[pairing].difference(&mut legalizer, &samples)),
                cases,
                pairing,
            }
        };
        groups.into_iter().map(change).collect()
    }
}
