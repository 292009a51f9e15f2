//! Writing a table from what a real `llc` calls legal.

mod cover;
mod features;
mod machine;
mod text;

use std::path::Path;
use std::sync::Arc;

use super::llc::{Baseline, Llc, LlcError, Probe, Response};
use super::samples::{Breadth, Case, Form, Harness, Space, surveyed_opcodes};
use super::{Refusals, Setup};
use crate::legalize::Legalizer;
use crate::mir::{Module, Opcode, Type};
use crate::rules::{Query, Subtarget, TargetOptions};
use features::Features;
use machine::Machine;

/// What an `llc` has shown of one target.
pub struct Import {
    options: TargetOptions,
    machine: Machine,
    features: Features,
    feature_names: Vec<String>,
    answers: Vec<Answer>,
}

struct Answer {
    probe: Probe,
    /// For the CPU and the features that are imported.
    response: Response,
    /// The condition under which it is legal: empty if it always is, and `None` if it never is.
    guard: Option<String>,
}

/// How an imported table falls short of its `llc`.
#[derive(Debug, Default)]
pub struct Shortfall {
    /// How many queries were asked.
    pub queries: usize,
    /// How many of those `llc` calls legal.
    pub legal: usize,
    /// Those that only one of the two calls legal.
    pub disagreements: Vec<Case>,
    /// What `llc` legalizes and the table refuses.
    pub refusals: Refusals,
    /// The CPUs that are left out, since no feature explains what they lack.
    pub cpus: Vec<String>,
}

impl Import {
    /// Asks the program about every query of the space, and then about each feature and CPU.
    pub fn ask(program: &Path, options: &TargetOptions, threads: usize) -> Result<Import, LlcError> {
        let under = |options: &TargetOptions| Llc::new(program, options).with_threads(threads);
        let llc = under(options);
        let (machine, catalogue) = (Machine::ask(&llc)?, llc.catalogue()?);
        let switched = options.features.split(',').map(|switch| ("feature", switch.trim_start_matches(['+', '-'])));
        for (kind, name) in switched.chain([("CPU", &*options.cpu)]).filter(|(_, name)| !["", "generic"].contains(name))
        {
            if !(if kind == "CPU" { &catalogue.cpus } else { &catalogue.features }).iter().any(|it| it == name) {
                return Err(llc.error(&format!("it has no {kind} `{name}` for `{}`", options.triple)));
            }
        }
        llc.insist_on_legalizer()?;

        let probes = probes(&llc, &machine, &catalogue.features)?;
        let responses = llc.respond(&Vec::from_iter(&probes), &machine)?;
        // No feature makes an odd type legal but along with a plain one, and a crash is slow to repeat.
        let is_varied = |&index: &usize| match responses[index] {
            Response::Legal => true,
            Response::Failed | Response::Invalid => false,
            _ => probes[index].case.fits_registers(),
        };
        let varied: Vec<usize> = (0..probes.len()).filter(is_varied).collect();
        let baseline = Baseline {
            llc: &llc,
            dialect: &machine,
            probes: varied.iter().map(|&index| (&probes[index], responses[index])).collect(),
            differ: |one, other| (one == Response::Legal) != (other == Response::Legal),
        };
        let features = Features::infer(&baseline, &catalogue, options, under)?;
        let answer = |(index, (probe, response))| {
            let guard =
                varied.binary_search(&index).ok().and_then(|at| features.guard(at, response == Response::Legal));
            Answer { probe, response, guard }
        };
        let answers = probes.into_iter().zip(responses).enumerate().map(answer).collect();
        Ok(Import { options: options.clone(), machine, features, feature_names: catalogue.features, answers })
    }

    /// Holds the table that was written, for the options that were imported, against the answers of `llc`.
    pub fn shortfall(&self, subtarget: &Arc<Subtarget>) -> Shortfall {
        let (module, mut legalizer) = (Module::default(), Legalizer::new());
        let (setup, word) = (Setup { module: &module, subtarget }, Type::scalar(subtarget.settings().register_bits));
        let mut shortfall =
            Shortfall { queries: self.answers.len(), cpus: self.features.unexplained.clone(), ..Shortfall::default() };
        for Answer { probe: Probe { case, .. }, response, .. } in &self.answers {
            let is_legal = *response == Response::Legal;
            shortfall.legal += usize::from(is_legal);
            if is_legal != matches!(subtarget.decide(&case.query).action, crate::rules::Action::Legal) {
                shortfall.disagreements.push(case.clone());
            }
            if matches!(response, Response::Rewritten(_)) && case.is_natural() {
                let sample = |harness| case.sample(harness, "sample", &**subtarget);
                let Ok(sample) = sample(Harness::Registers(word)).or_else(|_| sample(Harness::Opaque)) else {
                    continue;
                };
                if let Err(refusal) = setup.legalized(&mut legalizer, &sample.function) {
                    shortfall.refusals.note(case, &refusal);
                }
            }
        }
        shortfall
    }
}

/// The single instructions of the space, with the kinds of types that some feature lets `llc` add.
fn probes(llc: &Llc, machine: &Machine, features: &[String]) -> Result<Vec<Probe>, LlcError> {
    let can_add = |opcode, ty| {
        let Some((probe, _)) = Probe::new(Query::new(opcode, &[ty]).into(), 0, machine) else { return Ok(false) };
        let response = llc.respond(&[&probe], machine)?[0];
        let differ = |_, other| other == Response::Legal;
        let baseline = Baseline { llc, dialect: machine, probes: vec![(&probe, response)], differ };
        let switches: Vec<String> = features.iter().map(|name| format!("+{name}")).collect();
        Ok(response == Response::Legal || !baseline.influential(&switches)?.is_empty())
    };
    let space = Space {
        pointers: machine.pointer_types(),
        has_extended_floats: can_add(Opcode::G_FADD, Type::scalar(80))?,
        has_scalable_vectors: can_add(Opcode::G_ADD, Type::scalable(4, Type::S32))?,
    };
    let cases = surveyed_opcodes(machine.release).flat_map(|opcode| space.cases(opcode, Breadth::Wide));
    let single = cases.filter(|case| case.form == Form::Alone && !case.is_ragged_artifact()).enumerate();
    Ok(single.filter_map(|(number, case)| Some(Probe::new(case, number, machine)?.0)).collect())
}
