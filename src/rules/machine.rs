//! What rules can ask of a subtarget: its platform, features, options and pointers.

use std::sync::{Arc, OnceLock};

use super::features::Features;
use super::program::{ArchivedMember, TableError, matches};
use super::stop::Stop;
use super::table::Table;
use super::triple::{Environment, Os, Triple};
use super::value::Value;
use crate::mir::{Release, Type, suggestion};

/// What picks a [`Subtarget`](super::Subtarget). Empty fields stand for the table's defaults.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct TargetOptions {
    /// As for `llc -mtriple`.
    pub triple: String,
    /// As for `llc -mcpu`.
    pub cpu: String,
    /// As for `llc -mattr`: `+a,-b`.
    pub features: String,
    /// Other `llc` flags, without their dashes, and their values.
    pub options: Vec<(String, String)>,
    /// The release of LLVM, by default the first that the table lists.
    pub release: Option<Release>,
}

/// Why there is no such [`Subtarget`](super::Subtarget).
#[derive(Clone, Debug, thiserror::Error)]
pub enum TargetError {
    /// The table does not know a name.
    #[error("target `{target}` has no {kind} `{name}`{hint}")]
    Unknown {
        /// The table's name.
        target: String,
        /// `CPU`, `feature`, `option` or `architecture`.
        kind: &'static str,
        /// The name.
        name: String,
        /// A suggestion, if any name is close.
        hint: String,
    },
    /// The table does not list a release of LLVM.
    #[error("target `{target}` does not serve LLVM {release}; if its rules hold there, list it under `llvm:`")]
    Release {
        /// The table's name.
        target: String,
        /// The release.
        release: Release,
    },
    /// The IR module was made for another machine.
    #[error("the module's data layout contradicts the triple `{triple}`: {cause}")]
    Layout {
        /// The triple.
        triple: String,
        /// What differs.
        cause: String,
    },
    /// A setting or pointer width cannot be evaluated.
    #[error(transparent)]
    Table(#[from] TableError),
}

pub struct Machine {
    pub(super) table: Arc<Table>,
    /// With the defaults filled in.
    pub(super) options: TargetOptions,
    pub(super) triple: Triple,
    pub(super) release: Release,
    normal_triple: String,
    knows_platform: bool,
    pub(super) features: Vec<bool>,
    /// The value of each definition that depends on no instruction, once it is known.
    pub(super) constants: Vec<OnceLock<Value>>,
    /// These two are the values of rules, and are filled in by the subtarget.
    pub(super) pointer_bits: Vec<(u32, u32)>,
    pub(super) index_type: Type,
}

impl Machine {
    /// Turns on the features of the CPU, then those of the triple, and then applies `options.features`.
    pub(super) fn new(table: Arc<Table>, options: &TargetOptions) -> Result<Machine, TargetError> {
        let mut options = options.clone();
        if let (true, Some(first)) = (options.triple.is_empty(), table.triples().next()) {
            options.triple = first.to_owned();
        }
        if options.cpu.is_empty() {
            options.cpu = "generic".to_owned();
        }
        let triple = Triple::parse(&options.triple);
        let mut machine = Machine {
            release: choose_release(&table, options.release)?,
            normal_triple: triple.to_string(),
            knows_platform: knows(&table, &triple),
            constants: vec![OnceLock::new(); table.program().constant_count.to_native() as usize],
            table,
            options,
            triple,
            features: Vec::new(),
            pointer_bits: Vec::new(),
            index_type: Type::S32,
        };
        machine.features = machine.choose_features()?;
        match machine.options.options.iter().find(|(name, _)| !machine.table.has_option(name)) {
            Some((name, _)) => {
                Err(machine.unknown("option", name, machine.table.program().variants.options.keys().map(|it| &**it)))
            }
            None => Ok(machine),
        }
    }

    fn choose_features(&self) -> Result<Vec<bool>, TargetError> {
        let (table, variants, options) = (&self.table, &self.table.program().variants, &self.options);
        let mut features = Features::new(variants, self.release);
        match variants.cpu_names.get(options.cpu.as_str()) {
            Some(cpu) => features.take(&variants.cpus[cpu.to_native() as usize].members),
            None if options.cpu == "generic" => {}
            None => return Err(self.unknown("CPU", &options.cpu, table.cpus())),
        }
        let serving = variants.triples.iter().filter(|entry| self.triple_matches(&entry.name)).collect::<Vec<_>>();
        // A CPU in a triple's list is the one to assume if none is named.
        let applies = |member: &&ArchivedMember| options.cpu == "generic" || !matches!(member, ArchivedMember::Cpu(_));
        for member in serving.iter().flat_map(|entry| entry.members.iter()).filter(applies) {
            features.take(std::slice::from_ref(member));
        }
        if serving.is_empty() && !variants.triples.is_empty() {
            return Err(self.unknown("architecture", &self.triple.architecture, table.triples()));
        }
        for switch in options.features.split(',').map(str::trim).filter(|switch| !switch.is_empty()) {
            let name = switch.strip_prefix(['+', '-']).unwrap_or(switch);
            let feature = self.feature_named(name).ok_or_else(|| self.unknown("feature", name, table.features()))?;
            if switch.starts_with('-') { features.clear(feature) } else { features.set(feature) }
        }
        Ok(features.on)
    }

    fn unknown<'k>(&self, kind: &'static str, name: &str, known: impl Iterator<Item = &'k str>) -> TargetError {
        let (target, hint) = (self.table.name().to_owned(), suggestion(name, known));
        TargetError::Unknown { target, kind, name: name.to_owned(), hint }
    }

    pub(super) fn feature_named(&self, name: &str) -> Option<usize> {
        self.table.program().variants.feature_names.get(name).map(|feature| feature.to_native() as usize)
    }

    /// Whether a pattern matches the triple, normalized or as it is written, whole or up to some dash.
    pub(super) fn triple_matches(&self, pattern: &str) -> bool {
        [&self.normal_triple, &self.options.triple].into_iter().any(|triple| {
            triple.match_indices('-').map(|(end, _)| &triple[..end]).chain([&**triple]).any(|it| matches(pattern, it))
        })
    }

    /// The triple, for a rule, which may rely only on a platform that the table lists.
    pub(super) fn platform(&self) -> Result<&Triple, Stop> {
        let refusal = || format!("that depends on the platform, and the table does not know `{}`", self.options.triple);
        self.knows_platform.then_some(&self.triple).ok_or_else(|| Stop::Refuse(refusal()))
    }

    pub(super) fn option(&self, name: &str) -> Option<&str> {
        let given = self.options.options.iter().rev().find(|(given, _)| given == name).map(|(_, value)| value.as_str());
        given.or_else(|| Some(self.table.program().variants.options.get(name)?))
    }

    pub(super) fn pointer(&self, address_space: u32) -> Type {
        let bits = |space| self.pointer_bits.iter().find(|&&(known, _)| known == space).map(|&(_, bits)| bits);
        Type::pointer(address_space, bits(address_space).or_else(|| bits(0)).unwrap_or(64))
    }
}

/// A table that lists no release serves all.
fn choose_release(table: &Table, asked: Option<Release>) -> Result<Release, TargetError> {
    let listed = &table.program().releases;
    let release = asked.or_else(|| listed.first()?.to_string().parse().ok()).unwrap_or_default();
    let is_served = listed.is_empty() || listed.contains(&release.number());
    is_served.then_some(release).ok_or_else(|| TargetError::Release { target: table.name().to_owned(), release })
}

/// A table that lists no platform knows bare metal.
fn knows(table: &Table, triple: &Triple) -> bool {
    let platforms = &table.program().variants.platforms;
    if platforms.is_empty() {
        return (triple.os, triple.has_usual_format()) == (Os::None, true) && triple.environment != Environment::Other;
    }
    platforms.iter().any(|entry| {
        let lists_system = entry.0 == "*" || entry.0 == <&str>::from(triple.os) && triple.has_usual_format();
        lists_system && entry.1.iter().any(|environment| matches(environment, triple.environment.into()))
    })
}
