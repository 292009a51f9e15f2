//! Asking `llc` whether single instructions are legal, and which features change its mind.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::{Complaint, Llc, LlcError, Stage};
use crate::inspect::Sample;
use crate::inspect::samples::{Case, Harness};
use crate::mir::{Dialect, Function, MirFile, Opcode, Operand, PlainDialect, Type};
use crate::rules::Query;

/// How many features are switched in one run. Most change nothing, which that run shows for all of them.
const GROUP: usize = 32;

/// An instruction alone in a function.
#[derive(Clone, Debug)]
pub struct Probe {
    /// What it is.
    pub case: Case,
    /// The function, as a MIR document.
    pub text: String,
    outline: u64,
}

/// What a legalizer does with a [`Probe`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Response {
    /// It keeps it.
    Legal,
    /// It makes other code of it, of which this is a hash.
    Rewritten(u64),
    /// It gives up in good order.
    Refused,
    /// It crashes or loops.
    Failed,
    /// It does not take the function.
    Invalid,
}

/// A hash of the opcodes, types, predicates and accesses of a function's instructions, in whatever order.
pub fn outline(function: &Function) -> u64 {
    let hash = |inst| {
        let mut hasher = DefaultHasher::new();
        function.opcode_name(inst).hash(&mut hasher);
        function.memory(inst).iter().for_each(|access| access.ty.hash(&mut hasher));
        for operand in function.operands(inst) {
            match operand {
                Operand::Predicate(predicate) => predicate.hash(&mut hasher),
                _ => operand.reg().iter().for_each(|&reg| function.ty(reg).hash(&mut hasher)),
            }
        }
        hasher.finish()
    };
    function
        .instructions()
        .filter(|&inst| function.insts[inst].opcode != Opcode::COPY)
        .map(hash)
        .fold(0, u64::wrapping_add)
}

/// The function of a document that `llc` has printed; `None` if it cannot be read.
pub fn read(text: &str, dialect: &dyn Dialect) -> Option<Function> {
    MirFile::split(text).ok()?.parse(dialect).ok()?.pop()
}

impl Probe {
    /// The probe and its function; `None` if no valid instruction is that case. Probes of one batch differ in `number`.
    pub fn new(case: Case, number: usize, dialect: &dyn Dialect) -> Option<(Probe, Function)> {
        let sample = case.sample(Harness::Opaque, &format!("probe{number}"), dialect).ok()?;
        Some(Probe::of(case, sample))
    }

    /// The same from a sample of that case in the opaque harness.
    pub fn of(case: Case, Sample { text, function, .. }: Sample) -> (Probe, Function) {
        (Probe { case, text, outline: outline(&function) }, function)
    }

    /// What it means that a legalizer makes a function with this outline of it.
    pub fn response(&self, outline: u64) -> Response {
        if outline == self.outline { Response::Legal } else { Response::Rewritten(outline) }
    }
}

/// The names that `llc` lists for a target.
#[derive(Clone, Debug, Default)]
pub struct Catalogue {
    /// For `-mcpu`.
    pub cpus: Vec<String>,
    /// For `-mattr`.
    pub features: Vec<String>,
}

impl Llc {
    /// Its CPUs and features.
    pub fn catalogue(&self) -> Result<Catalogue, LlcError> {
        let (_, help) = self.ask(&["-mattr=help"], "")?;
        let names = |heading: &str| {
            let lines = help.lines().skip_while(|line| !line.starts_with(heading)).skip(2);
            let names = lines.take_while(|line| !line.is_empty()).filter_map(|line| line.split_whitespace().next());
            let is_word = |name: &&str| name.chars().all(|each| each.is_ascii_alphanumeric() || "-._".contains(each));
            names.filter(is_word).map(str::to_owned).collect()
        };
        Ok(Catalogue { cpus: names("Available CPUs"), features: names("Available features") })
    }

    /// Why it cannot legalize anything under its flags, if so: the target has no legalizer, or the flags clash.
    pub fn obstacle(&self) -> Result<Option<Complaint>, LlcError> {
        let sum = Case::from(Query::new(Opcode::G_ADD, &[Type::S32]));
        let sample = sum.sample(Harness::Opaque, "sum", &PlainDialect { pointer_bits: 64 });
        let flags = ["-run-pass=legalizer", "-global-isel-abort=0", "-x=mir", "-", "-o", "-"];
        Ok(self.ask(&flags, &sample.map(|sample| sample.text).unwrap_or_default())?.0.err())
    }

    /// The same as an error.
    pub fn insist_on_legalizer(&self) -> Result<(), LlcError> {
        let error = |complaint| self.error(&format!("it cannot legalize under {}: {complaint}", self.flags.join(" ")));
        self.obstacle()?.map_or(Ok(()), |complaint| Err(error(complaint)))
    }

    /// What its legalizer does with each probe.
    pub fn respond(&self, probes: &[&Probe], dialect: &dyn Dialect) -> Result<Vec<Response>, LlcError> {
        let texts: Vec<&str> = probes.iter().map(|probe| probe.text.as_str()).collect();
        let response = |(probe, reply): (&&Probe, super::Reply)| match reply {
            Ok(text) => probe.response(read(&text, dialect).as_ref().map_or(0, outline)),
            Err(Complaint::Refused(_)) => Response::Refused,
            Err(Complaint::Invalid(_)) => Response::Invalid,
            Err(_) => Response::Failed,
        };
        Ok(probes.iter().zip(self.run_each(Stage::Legalize, &texts)?).map(response).collect())
    }
}

/// Probes with the responses to them, against which those under other flags are held.
pub struct Baseline<'a> {
    /// What responded.
    pub llc: &'a Llc,
    /// How its output is read.
    pub dialect: &'a dyn Dialect,
    /// The probes and the responses.
    pub probes: Vec<(&'a Probe, Response)>,
    /// Whether two responses differ in a way that counts.
    pub differ: fn(Response, Response) -> bool,
}

impl Baseline<'_> {
    /// Those of the probes at `indices` to which another `llc` responds otherwise; `None` if it does not work at all.
    pub fn changes(&self, other: &Llc, indices: &[usize]) -> Result<Option<Vec<usize>>, LlcError> {
        if other.obstacle()?.is_some() {
            return Ok(None);
        }
        let probes: Vec<&Probe> = indices.iter().map(|&index| self.probes[index].0).collect();
        let responses = indices.iter().zip(other.respond(&probes, self.dialect)?);
        let changed = responses.filter(|&(&index, response)| (self.differ)(self.probes[index].1, response));
        Ok(Some(changed.map(|(&index, _)| index).collect()))
    }

    /// The same under some switches such as `+a`.
    pub fn changes_under(&self, switches: &[String], indices: &[usize]) -> Result<Option<Vec<usize>>, LlcError> {
        self.changes(&self.llc.clone().with_features(&switches.join(",")), indices)
    }

    /// The switches of which each alone changes some response, with the index of one such probe.
    pub fn influential(&self, switches: &[String]) -> Result<Vec<(String, usize)>, LlcError> {
        let (everything, mut found) = (Vec::from_iter(0..self.probes.len()), Vec::new());
        for group in switches.chunks(GROUP) {
            // One switch may hide what another does, so the rest are tried again without those that were found.
            let mut group = group.to_vec();
            while !group.is_empty() {
                let before = found.len();
                self.bisect(&group, &everything, &mut found)?;
                group.retain(|switch| before < found.len() && found.iter().all(|(known, _)| known != switch));
            }
        }
        Ok(found)
    }

    fn bisect(&self, switches: &[String], indices: &[usize], found: &mut Vec<(String, usize)>) -> Result<(), LlcError> {
        match (self.changes_under(switches, indices)?, switches) {
            (Some(changed), _) if changed.is_empty() => {}
            (changed, [switch]) => found.extend(changed.map(|changed| (switch.clone(), changed[0]))),
            (changed, _) => {
                let mut witnesses = changed.clone().unwrap_or_else(|| indices.to_vec());
                if changed.is_some() {
                    witnesses = witnesses.iter().copied().step_by(witnesses.len().div_ceil(40)).collect();
                }
                for half in switches.chunks(switches.len().div_ceil(2)) {
                    self.bisect(half, &witnesses, found)?;
                }
            }
        }
        Ok(())
    }
}
