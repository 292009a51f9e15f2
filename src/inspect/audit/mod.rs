//! Holding a table against a real `llc`: what each calls legal, and what becomes of the final code.

mod code;
mod report;
mod subjects;

use std::path::Path;

use hashbrown::{HashMap, HashSet};

use super::Setup;
use super::llc::{Baseline, Llc, LlcError, Probe, Response, outline};
use super::samples::{Breadth, Case, Form, Harness, Space, cases_of, surveyed_opcodes};
use crate::legalize::{Legalizer, Refusal};
use crate::mir::{Dialect, Function, Module, Traits};
use crate::rules::{Action, RuleSet};
pub use report::{Disagreement, Discord, Topic, Verdicts};
pub use subjects::{Subject, subjects};

/// The state of a comparison over several subtargets. Each is asked to finish only what no earlier one has shown.
pub struct Audit<'a> {
    program: &'a Path,
    threads: usize,
    breadth: Breadth,
    /// Cases, with what the table and `llc` made of them.
    finished: HashSet<(Case, [Response; 2])>,
    /// Probes on which `llc` crashes or loops, which takes long.
    failing: HashSet<Case>,
    /// How many samples were put to `llc`.
    pub samples: usize,
    /// What has been found.
    pub disagreements: Vec<Disagreement>,
}

/// One subtarget under audit.
struct Bench<'a> {
    subject: &'a Subject,
    llc: Llc,
    legalizer: Legalizer,
}

impl Bench<'_> {
    fn legalized(&mut self, function: &Function) -> Result<Function, Refusal> {
        Setup { module: &Module::default(), subtarget: &self.subject.subtarget }
            .legalized(&mut self.legalizer, function)
    }

    fn disagreement(&self, discord: Discord, case: &Case, detail: String, sample: &str) -> Disagreement {
        Disagreement {
            discord,
            subject: case.subject().to_owned(),
            case: case.to_string(),
            cpu: self.subject.label.clone(),
            detail,
            sample: sample.to_owned(),
            oddness: case.oddness(),
        }
    }
}

impl<'a> Audit<'a> {
    /// An audit with that `llc`, which runs so many times at once.
    pub fn new(program: &'a Path, threads: usize, breadth: Breadth) -> Audit<'a> {
        let (finished, failing) = Default::default();
        Audit { program, threads, breadth, finished, failing, samples: 0, disagreements: Vec::new() }
    }

    /// Compares both sides on one subtarget.
    pub fn examine(&mut self, subject: &Subject) -> Result<(), LlcError> {
        let subtarget = &subject.subtarget;
        let llc = Llc::new(self.program, subtarget.options()).with_threads(self.threads);
        let mut bench = Bench { subject, llc, legalizer: Legalizer::new() };
        let is_wanted = |case: &Case| self.breadth == Breadth::Wide && subject.is_thorough || case.fits_registers();
        let cases = surveyed_opcodes(subtarget.release()).flat_map(|opcode| cases_of(opcode, subtarget, self.breadth));
        let cases: Vec<Case> = cases.filter(is_wanted).collect();

        let probed = self.probe(&mut bench, &cases)?;
        let mut responses = HashMap::new();
        for (probe, [ours, theirs]) in &probed {
            if *ours == Response::Legal && !matches!(theirs, Response::Legal | Response::Invalid) {
                let detail =
                    if let Response::Rewritten(_) = theirs { "llc rewrites it" } else { "llc has no rule for it" };
                self.disagreements.push(bench.disagreement(Discord::Illegal, &probe.case, detail.into(), &probe.text));
            }
            responses.insert(&probe.case, [*ours, *theirs]);
        }
        if let Some(frame) = bench.llc.frame(&Space::of(subtarget).pointers)? {
            self.compare_code(&mut bench, &frame, &cases, &responses)?;
        }
        subject.switches.iter().try_for_each(|&sign| self.try_features(&bench, &probed, sign))
    }

    /// What both sides respond to each single instruction, and to the legal ones outside the space that those become.
    fn probe(&mut self, bench: &mut Bench<'_>, cases: &[Case]) -> Result<Vec<(Probe, [Response; 2])>, LlcError> {
        let subtarget = bench.subject.subtarget.clone();
        let (mut asked, mut seen) = (Vec::new(), HashSet::new());
        let mut ask = |bench: &mut Bench<'_>, case: Case| {
            let is_new = case.form == Form::Alone && seen.insert(case.clone());
            let sample = || case.sample_for_llc(Harness::Opaque, &format!("probe{}", seen.len()), &subtarget).ok();
            let Some(sample) = is_new.then(sample).flatten() else { return };
            let (probe, function) = Probe::of(case, sample);
            let ours = bench.legalized(&function).map_or(Response::Refused, |output| probe.response(outline(&output)));
            // Which merges and unmerges to make is a legalizer's own affair, as long as they are legal.
            let is_glue = probe.case.query.opcode.is(Traits::ARTIFACT) && !probe.case.is_natural();
            let is_telling = ours == Response::Legal || !is_glue && !self.failing.contains(&probe.case);
            asked.extend(is_telling.then_some((probe, ours)));
        };
        cases.iter().for_each(|case| ask(bench, case.clone()));
        let legal = bench.legalizer.decisions().filter(|(_, _, decision)| matches!(decision.action, Action::Legal));
        let reached: Vec<_> =
            legal.map(|(_, query, _)| *query).filter(|it| it.rules == RuleSet::of(it.opcode)).collect();
        reached.into_iter().for_each(|query| ask(bench, query.into()));

        let theirs = bench.llc.respond(&Vec::from_iter(asked.iter().map(|(probe, _)| probe)), &*subtarget)?;
        self.samples += asked.len();
        let probed: Vec<_> =
            asked.into_iter().zip(theirs).map(|((probe, ours), theirs)| (probe, [ours, theirs])).collect();
        let failing = probed.iter().filter(|(_, [_, theirs])| matches!(theirs, Response::Failed | Response::Invalid));
        self.failing.extend(failing.map(|(probe, _)| probe.case.clone()));
        Ok(probed)
    }

    /// Switches each feature that changes nothing which a rule can see.
    fn try_features(
        &mut self,
        bench: &Bench<'_>,
        probed: &[(Probe, [Response; 2])],
        sign: char,
    ) -> Result<(), LlcError> {
        let subtarget = &bench.subject.subtarget;
        let names = bench.llc.catalogue()?.features.into_iter();
        let switches = names.map(|name| format!("{sign}{name}"));
        let ignored: Vec<String> = switches.filter(|switch| subjects::is_ignored(subtarget, switch)).collect();
        let is_telling = |(probe, _): &&(Probe, _)| probe.case.is_usual() && !self.failing.contains(&probe.case);
        let probes = probed.iter().filter(is_telling).map(|(probe, [_, theirs])| (probe, *theirs)).collect();
        let differ = |one, other| one != other && other != Response::Failed;
        let baseline = Baseline { llc: &bench.llc, dialect: &**subtarget, probes, differ };
        for (switch, witness) in baseline.influential(&ignored)? {
            let Probe { case, text, .. } = baseline.probes[witness].0;
            let detail = format!("`{switch}` changes what llc makes of `{case}`, and no rule asks for it");
            let found = bench.disagreement(Discord::Feature, case, detail, text);
            self.disagreements.push(Disagreement {
                subject: switch[1..].to_owned(),
                case: switch[1..].to_owned(),
                ..found
            });
        }
        Ok(())
    }
}
