//! Random functions for a table, or for the legalizer of an `llc`.
//!
//! A [`Campaign`] goes in rounds. Its batches and reductions only read it, so they may run on any threads, and what they
//! give is added in order. So the findings depend on the seed alone.

mod cause;
mod generator;

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use fastrand::Rng;
use hashbrown::HashMap;

pub use generator::random_function;

use super::judge::{Case, Fault, Judge, Ruling, Symptom};
use super::llc::{Llc, LlcError};
use super::reduce::{Reducer, printed};
use super::{Ports, Setup};
use crate::legalize::Legalizer;
use crate::mir::{Function, Module, Opcode};
use crate::rules::{RuleId, Subtarget};
use crate::semantics::Effort;
use cause::{Cause, Contents};

/// Of this many functions, the one that takes the rarest rule is examined. Making one costs far less than that.
const DRAWS: usize = 4;

/// How much harder a wrong result is looked for while it is reduced, lest it slip away.
const REDUCING_EFFORT: u64 = 4;

/// A search for faults.
pub struct Campaign {
    machines: Vec<Machine>,
    llc: Option<PathBuf>,
    seed: u64,
    effort: Effort,
    /// In how many functions each rule has fired.
    fired: HashMap<RuleId, u64>,
    suspects: VecDeque<Suspect>,
    causes: Vec<Cause>,
    findings: Vec<Finding>,
    tally: Tally,
}

/// Subtargets that no rule tells apart, and the first of them that `llc` has too.
struct Machine {
    choices: Vec<Arc<Subtarget>>,
    bench: OnceLock<Result<Option<Bench>, LlcError>>,
}

#[derive(Clone)]
struct Bench {
    subtarget: Arc<Subtarget>,
    judge: Judge,
    ports: Ports,
}

/// What has become of the functions so far.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Tally {
    /// Those with which nothing is wrong.
    pub sound: u64,
    /// Those that fail.
    pub failed: u64,
    /// Those that `llc` does not read, or whose result cannot be compared with them, by the reason.
    pub unknown: BTreeMap<String, u64>,
}

/// A function that fails, before it is reduced.
pub struct Suspect {
    bench: Bench,
    case: Case,
    symptom: Symptom,
    contents: Contents,
}

/// Some functions that have been examined.
#[derive(Default)]
pub struct Batch {
    fired: HashMap<RuleId, u64>,
    suspects: Vec<Suspect>,
    tally: Tally,
}

/// A reduced function that fails.
#[non_exhaustive]
pub struct Finding {
    /// What it was judged by.
    pub judge: Judge,
    /// The function.
    pub case: Case,
    /// How it fails.
    pub symptom: Symptom,
    /// The opcodes that matter.
    pub opcodes: Vec<Opcode>,
    /// How many functions have been put down to its cause.
    pub count: u64,
    contents: Contents,
    rule: Option<String>,
}

impl Campaign {
    /// Each of `machines` lists subtargets that are alike, of which one is used. There must be at least one.
    pub fn new(machines: Vec<Vec<Arc<Subtarget>>>, llc: Option<PathBuf>, seed: u64, effort: Effort) -> Campaign {
        let mut machines: Vec<Machine> =
            machines.into_iter().map(|choices| Machine { choices, bench: OnceLock::new() }).collect();
        Rng::with_seed(seed).shuffle(&mut machines);
        let (fired, suspects, causes, findings, tally) = Default::default();
        Campaign { machines, llc, seed, effort, fired, suspects, causes, findings, tally }
    }

    /// What has become of the functions.
    pub fn tally(&self) -> &Tally {
        &self.tally
    }

    /// How many different rules have rewritten something.
    pub fn rules_fired(&self) -> usize {
        self.fired.len()
    }

    /// One finding for each cause.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// Whether any of the subtargets can be used.
    pub fn can_start(&self) -> Result<bool, LlcError> {
        Ok(self.bench(0)?.is_some())
    }

    fn bench(&self, turn: u64) -> Result<Option<&Bench>, LlcError> {
        let first = (turn % self.machines.len().max(1) as u64) as usize;
        for machine in self.machines[first..].iter().chain(&self.machines[..first]) {
            let mut benches = machine.choices.iter().filter_map(|subtarget| self.set_up(subtarget).transpose());
            if let Some(bench) =
                machine.bench.get_or_init(|| benches.next().transpose()).as_ref().map_err(Clone::clone)?
            {
                return Ok(Some(bench));
            }
        }
        Ok(None)
    }

    fn set_up(&self, subtarget: &Arc<Subtarget>) -> Result<Option<Bench>, LlcError> {
        let (llc, bits) =
            (self.llc.as_ref().map(|it| Llc::new(it, subtarget.options())), subtarget.settings().register_bits);
        let ports = llc.as_ref().map_or(Ok(Some(Ports::made_up(bits))), |llc| Ports::of_llc(llc, bits))?;
        let judge = Judge { llc, ..Judge::new(subtarget.clone(), self.effort) };
        Ok(ports.map(|ports| Bench { subtarget: subtarget.clone(), judge, ports }))
    }

    /// Makes and examines the functions with these numbers, for the subtarget whose `turn` it is.
    pub fn batch(&self, legalizer: &mut Legalizer, turn: u64, numbers: Range<u64>) -> Result<Batch, LlcError> {
        let (mut batch, Some(mut bench)) = (Batch::default(), self.bench(turn)?.cloned()) else {
            return Ok(Batch::default());
        };
        bench.judge.splits_phis = self.llc.is_none() && Rng::with_seed(turn).u8(..5) < 2;
        let functions: Vec<Function> =
            numbers.map(|number| self.draw(legalizer, &bench, number, &mut batch.fired)).collect();
        let case = |function: &Function| Case { module: String::new(), function: printed(function.clone()) };
        let cases: Vec<Case> = functions.iter().map(case).collect();
        let rulings = bench.judge.examine(legalizer, &cases, None)?;
        for ((function, case), ruling) in functions.iter().zip(cases).zip(rulings) {
            match ruling {
                Ruling::Sound => batch.tally.sound += 1,
                Ruling::Unknown(reason) | Ruling::Unreadable(reason) => {
                    *batch.tally.unknown.entry(reason).or_default() += 1
                }
                Ruling::Fails(symptom) => {
                    batch.tally.failed += 1;
                    batch.suspects.push(Suspect {
                        bench: bench.clone(),
                        case,
                        symptom,
                        contents: Contents::of(function),
                    });
                }
            }
        }
        Ok(batch)
    }

    /// A function that takes rules which have fired seldom or never. Most also keep clear of the known causes.
    fn draw(
        &self,
        legalizer: &mut Legalizer,
        bench: &Bench,
        number: u64,
        fired: &mut HashMap<RuleId, u64>,
    ) -> Function {
        let mut rng = Rng::with_seed(Rng::with_seed(self.seed).u64(..).wrapping_add(number));
        let (setup, keeps_clear) = (Setup { module: &Module::default(), subtarget: &bench.subtarget }, rng.u8(..4) > 0);
        let draws = [(); DRAWS].map(|()| {
            let function = random_function(rng.u64(..), &bench.subtarget, &bench.ports);
            let contents = Contents::of(&function);
            let is_known = keeps_clear && self.causes.iter().any(|cause| cause.contents.is_part_of(&contents));
            let mut rules = rules_taken(legalizer, setup, &function);
            rules.sort_unstable();
            rules.dedup();
            let count = |rule: &RuleId| self.fired.get(rule).unwrap_or(&0) + fired.get(rule).unwrap_or(&0);
            ((is_known, rules.iter().map(count).min().unwrap_or(u64::MAX)), function, rules)
        });
        let (_, function, rules) = draws.into_iter().min_by_key(|&(rank, ..)| rank).expect("there are draws");
        rules.into_iter().for_each(|rule| *fired.entry(rule).or_default() += 1);
        function
    }

    /// Takes in what a batch has shown.
    pub fn absorb(&mut self, Batch { fired, suspects, tally }: Batch) {
        fired.into_iter().for_each(|(rule, count)| *self.fired.entry(rule).or_default() += count);
        tally.unknown.into_iter().for_each(|(reason, count)| *self.tally.unknown.entry(reason).or_default() += count);
        (self.tally.sound, self.tally.failed) = (self.tally.sound + tally.sound, self.tally.failed + tally.failed);
        self.suspects.extend(suspects);
    }

    /// The next functions to reduce: those that no known cause explains, the gravest first, and no two that fail alike.
    /// `in_haste`, a function is also passed over if anything has been found that fails alike.
    pub fn suspects(&mut self, in_haste: bool) -> Vec<Suspect> {
        let mut chosen: Vec<Suspect> = Vec::new();
        for suspect in std::mem::take(&mut self.suspects) {
            let Suspect { symptom, contents, .. } = &suspect;
            match self.causes.iter().find(|cause| cause.explains(symptom, contents)) {
                Some(cause) => self.findings[cause.finding].count += 1,
                None if in_haste && self.causes.iter().any(|cause| cause.symptom.is_like(symptom)) => {}
                None if chosen.iter().any(|other| other.symptom.is_like(symptom)) => self.suspects.push_back(suspect),
                None => chosen.push(suspect),
            }
        }
        chosen.sort_by_key(|suspect| suspect.symptom.fault);
        chosen
    }

    /// Adds a finding. Gives it back unless its cause is known.
    pub fn record(&mut self, new: Finding) -> Option<&Finding> {
        let is_same = |cause: &&Cause| {
            cause.explains(&new.symptom, &new.contents) || new.rule.is_some() && cause.rule == new.rule
        };
        let known = self.causes.iter().find(is_same).map(|cause| cause.finding);
        let (symptom, contents, rule) = (new.symptom.clone(), new.contents.clone(), new.rule.clone());
        self.causes.push(Cause { symptom, contents, rule, finding: known.unwrap_or(self.findings.len()) });
        match known {
            Some(index) => self.findings[index].count += 1,
            None => self.findings.push(new),
        }
        self.findings.last().filter(|_| known.is_none())
    }
}

/// A panic is left for the judge to report.
fn rules_taken(legalizer: &mut Legalizer, setup: Setup, function: &Function) -> Vec<RuleId> {
    if std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| _ = setup.legalized(legalizer, function))).is_err() {
        *legalizer = Legalizer::new();
    }
    legalizer.steps().filter_map(|(_, step)| step.decision.rule).collect()
}

impl Suspect {
    /// Reduces it. `None` if it fails only in the company of others, as where `llc` damages its own memory.
    pub fn reduce(&self, legalizer: &mut Legalizer) -> Result<Option<Finding>, LlcError> {
        let mut judge = self.bench.judge.clone();
        judge.effort.trials = judge.effort.trials.saturating_mul(REDUCING_EFFORT);
        let reducer = Reducer { judge: &judge, ports: &self.bench.ports };
        let (case, mut symptom) = reducer.reduce(legalizer, self.case.clone(), self.symptom.clone(), |_| {})?;
        let mut fails_alike = |judge: &Judge| judge.fails_like(legalizer, &case, &symptom).map(|own| own.is_some());
        if symptom.fault == Fault::Crash && !fails_alike(&judge)? {
            return Ok(None);
        }
        if judge.splits_phis {
            judge.splits_phis = !fails_alike(&Judge { splits_phis: false, ..judge.clone() })?;
        }
        let steps = if matches!(symptom.fault, Fault::Wrong | Fault::Poison) {
            judge.blame(legalizer, &case)
        } else {
            Vec::new()
        };
        let rule = steps.last().and_then(|step| step.rule.as_ref()).map(|(_, location)| location.to_string());
        symptom.lines.extend(steps.iter().map(ToString::to_string));
        let contents = judge.read(&case.function).map(|function| Contents::of(&function)).unwrap_or_default();
        Ok(Some(Finding { judge, case, symptom, opcodes: contents.opcodes().collect(), count: 1, contents, rule }))
    }
}
