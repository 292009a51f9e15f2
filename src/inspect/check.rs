//! Linting a table by legalizing a sample of every query in a fixed space, on every family of its CPUs.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use hashbrown::{HashMap, HashSet};
use serde::Serialize;

use super::samples::{Breadth, Case, Harness, cases_of, surveyed_opcodes};
use super::{Citation, Family, Refusals, Sample, Setup, families};
use crate::legalize::{Legalizer, Obstacle, Refusal, StepRecord};
use crate::mir::{Dialect, Module, Opcode, Release, Type};
use crate::rules::{Action, Query, RuleId, Table, TargetError};
use crate::semantics::{Counterexample, Effort, Verdict};

/// The testing that each expansion gets at each of its types.
const EFFORT: Effort = Effort { trials: 200, solver_time: Duration::ZERO };

/// Wider and longer expansions repeat what smaller ones do, and a wider pointer is more than an address.
fn is_tested(ty: Type) -> bool {
    ty.lanes() <= 16 && ty.element_bits() <= if ty.address_space().is_some() { 64 } else { 128 }
}

/// Longer results, such as wide divisions digit by digit, would take most of the time and repeat the shorter ones.
const MOST_TESTED_INSTRUCTIONS: usize = 400;

/// A kind of finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Lint {
    /// A rule or expansion cannot be parsed or evaluated.
    Mistake,
    /// Rules lead back to where they started.
    Cycle,
    /// `verify` refutes a result.
    Unsound,
    /// A step makes no progress, or no action implements it.
    Stuck,
    /// No rule matches, or one refuses without a reason.
    Gap,
    /// Wherever a rule matches, an earlier one does too.
    Shadowed,
    /// Nothing uses a definition or expansion.
    Unused,
}

/// Something wrong with a table.
#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    /// Its kind.
    pub lint: Lint,
    /// What is wrong.
    pub message: String,
    /// The steps that lead there.
    pub steps: Vec<String>,
    /// A CPU on which it happens.
    pub cpu: Option<String>,
    /// A function that shows it.
    pub sample: Option<String>,
    /// How many samples show it, counting each family of CPUs.
    pub count: usize,
}

impl Finding {
    fn new(lint: Lint, message: String) -> Finding {
        Finding { lint, message, steps: Vec::new(), cpu: None, sample: None, count: 1 }
    }

    pub(super) fn unsound(query: &Query, counterexample: &Counterexample, steps: &[StepRecord]) -> Finding {
        let inputs: Vec<String> = counterexample.inputs.settings().iter().map(ToString::to_string).collect();
        let message = format!("`{query}` goes wrong: with {}, {counterexample}", inputs.join(" "));
        Finding { steps: steps.iter().map(ToString::to_string).collect(), ..Finding::new(Lint::Unsound, message) }
    }
}

/// A table and its families of CPUs.
pub struct Survey {
    /// The table.
    pub table: Arc<Table>,
    /// The families.
    pub families: Vec<Family>,
}

/// What the samples of some opcodes have shown.
#[derive(Default)]
pub struct Evidence {
    /// The number of samples legalized.
    pub samples: usize,
    /// What IR can ask for and the table refuses on purpose.
    pub refusals: Refusals,
    /// One finding for each kind and each rule or opcode that is to blame.
    findings: BTreeMap<(Lint, String), Finding>,
    fired: HashSet<RuleId>,
    /// Rules that match a query, with the earlier rule that took it.
    overtaken: HashMap<RuleId, (RuleId, Query)>,
}

impl Evidence {
    /// Adds what other opcodes have shown.
    pub fn absorb(&mut self, other: Evidence) {
        self.samples += other.samples;
        self.refusals.absorb(other.refusals);
        other.findings.into_iter().for_each(|((_, culprit), finding)| self.note(culprit, finding));
        self.fired.extend(other.fired);
        other.overtaken.into_iter().for_each(|(rule, by)| _ = self.overtaken.entry(rule).or_insert(by));
    }

    fn note(&mut self, culprit: String, finding: Finding) {
        let count = finding.count;
        self.findings.entry((finding.lint, culprit)).and_modify(|known| known.count += count).or_insert(finding);
    }
}

impl Survey {
    /// Sorts the table's CPUs into families.
    pub fn new(table: Arc<Table>, release: Option<Release>) -> Result<Survey, TargetError> {
        Ok(Survey { families: families(&table, release)?, table })
    }

    /// The opcodes to examine, which can be done in parallel.
    pub fn opcodes(&self) -> Vec<Opcode> {
        let has_rules: HashSet<Opcode> = self.table.opcodes().collect();
        surveyed_opcodes(self.families[0].subtarget.release())
            .filter(|opcode| has_rules.contains(opcode) || opcode.is_intrinsic())
            .collect()
    }

    /// Calls `visit` with the index of each family and each valid sample of an opcode in the core of the space.
    pub fn for_each_sample(&self, opcode: Opcode, mut visit: impl FnMut(usize, &Query, &Sample)) {
        self.for_each_case(opcode, Breadth::Core, |family, case, sample| visit(family, &case.query, sample));
    }

    /// Beyond the core, a case is visited only on the first family on which some rule takes it. A long vector that
    /// goes lane by lane would only repeat what a short one shows.
    fn for_each_case(&self, opcode: Opcode, breadth: Breadth, mut visit: impl FnMut(usize, &Case, &Sample)) {
        let (mut samples, mut taken) = (HashMap::new(), HashSet::new());
        for (index, Family { subtarget, .. }) in self.families.iter().enumerate() {
            let word = Type::scalar(subtarget.settings().register_bits);
            let core: HashSet<Case> = cases_of(opcode, subtarget, Breadth::Core).into_iter().collect();
            for case in cases_of(opcode, subtarget, breadth) {
                if !core.contains(&case) {
                    let decision = subtarget.decide(&case.query);
                    let is_by_lane = matches!(decision.action, Action::FewerElements(change) if !change.ty.is_vector());
                    if is_by_lane && case.types().any(|ty| ty.lanes() > 8)
                        || !taken.insert((case.clone(), word, decision.rule))
                    {
                        continue;
                    }
                }
                let write = || case.sample(Harness::Registers(word), "sample", &**subtarget).ok();
                samples
                    .entry((case.clone(), word))
                    .or_insert_with(write)
                    .iter()
                    .for_each(|sample| visit(index, &case, sample));
            }
        }
    }

    /// Legalizes and tests the samples of one opcode.
    pub fn examine(&self, opcode: Opcode) -> Evidence {
        let (module, mut evidence) = (Module::default(), Evidence::default());
        let (mut legalizer, mut checker, mut tested) = (Legalizer::new(), Legalizer::new(), HashSet::new());
        legalizer.limit_subtargets(usize::MAX);
        self.for_each_case(opcode, Breadth::Wide, |family, case @ Case { query, .. }, sample| {
            let Family { names, subtarget } = &self.families[family];
            let setup = Setup { module: &module, subtarget };
            let outcome = setup.legalized(&mut legalizer, &sample.function);
            evidence.samples += 1;
            let expansions =
                legalizer.steps().filter(|(_, step)| matches!(step.decision.action, Action::Expand(_) | Action::Lower));
            let found = match outcome {
                Err(refusal) if is_meant(case, &refusal) => {
                    if case.is_natural() {
                        evidence.refusals.note(case, &refusal);
                    }
                    None
                }
                Err(refusal) => blame(refusal),
                Ok(_) if query.types.iter().any(|ty| !is_tested(*ty)) => None,
                // A new loop may run as long as a made-up input says.
                Ok(output) if output.layout.len() > sample.function.layout.len() => None,
                Ok(output) if output.instructions().count() > MOST_TESTED_INSTRUCTIONS => None,
                Ok(output) => {
                    let key =
                        |step: crate::legalize::Step<'_>| (step.decision.rule, step.query.opcode, step.query.types);
                    let is_new = expansions.filter(|&(_, step)| tested.insert(key(step))).count() > 0;
                    is_new.then(|| refute(setup, &mut checker, sample, &output, query)).flatten()
                }
            };
            if let Some((culprit, finding)) = found {
                evidence.note(
                    culprit,
                    Finding { cpu: Some(names[0].clone()), sample: Some(sample.text.clone()), ..finding },
                );
            }
        });

        evidence.fired.extend(legalizer.decisions().filter_map(|(_, _, decision)| decision.rule));
        let own: HashSet<RuleId> = self.own_rules().filter(|rule| !evidence.fired.contains(rule)).collect();
        for (subtarget, query, decision) in legalizer.decisions() {
            // An expansion may decline, which leaves the query to the later rules.
            let Some(first) = decision.rule.filter(|_| !matches!(decision.action, Action::Expand(_))) else { continue };
            for rule in self.table.rules(query.rules).iter().skip(decision.tried).filter(|rule| own.contains(*rule)) {
                if !evidence.overtaken.contains_key(rule) && subtarget.try_rule(*rule, query).is_some() {
                    evidence.overtaken.insert(*rule, (first, *query));
                }
            }
        }
        evidence
    }

    fn own_rules(&self) -> impl Iterator<Item = RuleId> {
        self.table.all_rules().into_iter().filter(|&rule| self.table.is_own(&self.table.rule_location(rule)))
    }

    /// All findings, the gravest first, once every opcode has been examined.
    pub fn conclude(&self, evidence: Evidence) -> Vec<Finding> {
        let cite = |rule| Citation::of(&self.families[0].subtarget, rule);
        // A last `unsupported` is there for what nobody thought of.
        let never_fires =
            |rule: &RuleId| !evidence.fired.contains(rule) && !self.table.rule_text(*rule).starts_with("unsupported(");
        let shadowed = self.own_rules().filter(never_fires).filter_map(|rule| {
            let (first, query) = evidence.overtaken.get(&rule)?;
            Some(Finding::new(
                Lint::Shadowed,
                format!("{} never fires: {} takes `{query}` first", cite(rule), cite(*first)),
            ))
        });
        let unused = self.table.unused_definitions().into_iter();
        let unused =
            unused.map(|(name, location)| Finding::new(Lint::Unused, format!("nothing uses `{name}` at {location}")));
        evidence.findings.values().cloned().chain(shadowed).chain(unused).collect()
    }
}

/// Whether a refusal is the table's choice, or concerns what no rule could split: a scalable vector or an atomic access.
fn is_meant(case: &Case, refusal: &Refusal) -> bool {
    let is_access = matches!(case.query.opcode, Opcode::G_LOAD | Opcode::G_STORE);
    let is_indivisible = case.types().any(Type::is_scalable) || is_access && case.query.access.is_atomic;
    refusal.obstacle == Obstacle::Deliberate
        || is_indivisible && matches!(refusal.obstacle, Obstacle::Gap | Obstacle::Stuck)
}

/// The finding that a refusal is, unless the table means it.
fn blame(refusal: Refusal) -> Option<(String, Finding)> {
    let lint = match refusal.obstacle {
        Obstacle::Deliberate => return None,
        Obstacle::Gap => Lint::Gap,
        Obstacle::Cycle => Lint::Cycle,
        Obstacle::Stuck => Lint::Stuck,
        Obstacle::Mistake => Lint::Mistake,
    };
    let steps = refusal.steps.iter().map(ToString::to_string).collect();
    Some((culprit(&refusal.steps), Finding { steps, ..Finding::new(lint, refusal.message) }))
}

/// The place of the last step's rule, or else its opcode.
fn culprit(steps: &[StepRecord]) -> String {
    let place = |step: &StepRecord| step.rule.as_ref().map_or(step.query.opcode.to_string(), |(_, at)| at.to_string());
    steps.last().map(place).unwrap_or_default()
}

fn refute(
    setup: Setup<'_>,
    legalizer: &mut Legalizer,
    sample: &Sample,
    output: &crate::mir::Function,
    query: &Query,
) -> Option<(String, Finding)> {
    let Verdict::Refuted(counterexample) = setup.verify(legalizer, &sample.function, output, EFFORT) else {
        return None;
    };
    let steps = setup.culprit(legalizer, &sample.function, EFFORT).map(|culprit| culprit.steps).unwrap_or_default();
    Some((culprit(&steps), Finding::unsound(query, &counterexample, &steps)))
}
