//! Choosing the table, CPU and features for each function.

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use hashbrown::{HashMap, HashSet};

use super::failure::{Failure, Outcome};
use super::flags::{flags_of_run_line, release_of_run_line};
use super::settings::Settings;
use crate::mir::{Errors, MirFile, Module, PlainDialect, Release};
use crate::rules::{Subtarget, Table, TargetOptions};

/// Loads a table that needs no hook but the built-in ones, which are all that this program has.
pub fn load_table(name_or_folder: &str) -> Outcome<Arc<Table>> {
    let table = Table::load(name_or_folder)?;
    let missing: Vec<_> = table.foreign_hooks().map(|(_, error)| error).collect();
    if missing.is_empty() { Ok(table) } else { Err(Errors::from(missing).into()) }
}

/// The options that every command shares. What they leave open comes from the file.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Target (by default, from function attributes, the first RUN line and the triple)")]
pub struct TargetArguments {
    /// A built-in table, or a folder of rules
    #[arg(long)]
    pub target: Option<String>,
    /// The triple, as for llc's -mtriple
    #[arg(long)]
    pub triple: Option<String>,
    /// The CPU of every function
    #[arg(long)]
    pub cpu: Option<String>,
    /// Features to turn on or off
    #[arg(long, value_name = "+a,-b", allow_hyphen_values = true)]
    pub features: Option<String>,
    /// The release of LLVM: 22 or 23
    #[arg(long, value_name = "RELEASE")]
    pub llvm: Option<Release>,
}

/// What the command line says about the target, with its table loaded.
#[derive(Clone, Default)]
pub struct Request {
    pub table: Option<Arc<Table>>,
    /// Empty fields are left open.
    pub options: TargetOptions,
    /// Whether to choose as `llc` does: a function's own CPU wins, and a `RUN` line is the last resort.
    pub as_llc: bool,
    pub cache: Arc<Mutex<Cache>>,
}

/// The tables and subtargets made so far, which all files share.
#[derive(Default)]
pub struct Cache {
    by_triple: HashMap<String, Option<Arc<Table>>>,
    by_name: HashMap<String, Arc<Table>>,
    subtargets: HashMap<TargetOptions, Vec<Arc<Subtarget>>>,
    ignored_features: HashSet<String>,
}

impl TargetArguments {
    pub fn load(&self) -> Outcome<Request> {
        let [triple, cpu, features] =
            [&self.triple, &self.cpu, &self.features].map(|text| text.clone().unwrap_or_default());
        let table = self.target.as_deref().map(load_table).transpose()?;
        Ok(Request {
            table,
            options: TargetOptions { triple, cpu, features, options: Vec::new(), release: self.llvm },
            ..Request::default()
        })
    }
}

/// The subtargets of one file.
pub struct Targets {
    table: Option<Arc<Table>>,
    options: TargetOptions,
    overrides_cpu: bool,
    /// Whether the features are those of `--features`, among which an unknown one is an error.
    insists_on_features: bool,
    /// What else the `RUN` line asks for.
    pub settings: Settings,
    cache: Arc<Mutex<Cache>>,
}

impl Request {
    /// Fills in what is open from one of the file's `RUN` lines and from its module. `%S` there stands for `folder`.
    pub fn resolve(&self, file: &MirFile<'_>, run_line: Option<&str>, folder: &Path) -> Outcome<Targets> {
        let mut options = self.options.clone();
        let is_settled = self.as_llc && !(options.triple.is_empty() && file.module.triple().is_empty());
        let run = run_line.filter(|_| !is_settled).map(flags_of_run_line).unwrap_or_default();
        let fill = |own: &mut String, other: &str| own.push_str(if own.is_empty() { other } else { "" });
        fill(&mut options.triple, &run.options.triple);
        fill(&mut options.triple, file.module.triple());
        fill(&mut options.cpu, &run.options.cpu);
        fill(&mut options.features, &run.options.features);
        if options.release.is_none() {
            options.release = run_line.and_then(release_of_run_line).transpose()?.or_else(|| file.release());
        }

        let mut cache = self.cache.lock().unwrap_or_else(PoisonError::into_inner);
        let table = match (&self.table, run.table_in(folder)) {
            (Some(table), _) => Some(table.clone()),
            (None, Some(name)) => Some(cache.named(name)?),
            (None, None) => cache.serving(&options.triple),
        };
        // A `RUN` line may be meant for another tool, so flags that the table lacks are no error there.
        let is_known = |(name, _): &(String, String)| table.as_ref().is_some_and(|table| table.has_option(name));
        options.options.splice(..0, run.options.options.into_iter().filter(is_known));
        let overrides_cpu = !self.as_llc && !self.options.cpu.is_empty();
        let insists_on_features = !self.as_llc && !self.options.features.is_empty();
        Ok(Targets {
            table,
            options,
            overrides_cpu,
            insists_on_features,
            settings: run.settings,
            cache: self.cache.clone(),
        })
    }
}

impl Cache {
    fn named(&mut self, name: String) -> Outcome<Arc<Table>> {
        let table = self.by_name.get(&name).cloned().map_or_else(|| load_table(&name), Ok)?;
        Ok(self.by_name.entry(name).or_insert(table).clone())
    }

    /// As `llc` does, leaves out the features that the table lacks, and warns of each once.
    fn known_features(&mut self, table: &Table, switches: &str, insisted: &str) -> String {
        let is_kept = |switch: &&str| {
            let name = switch.trim().trim_start_matches(['+', '-']);
            let is_kept = name.is_empty() || table.has_feature(name) || insisted.split(',').any(|it| it == *switch);
            if !is_kept && self.ignored_features.insert(name.to_owned()) {
                Failure::refused(format!("target `{}` has no feature `{name}`, which is ignored", table.name())).warn();
            }
            is_kept
        };
        switches.split(',').filter(is_kept).collect::<Vec<_>>().join(",")
    }

    fn serving(&mut self, triple: &str) -> Option<Arc<Table>> {
        let architecture = triple.split('-').next().unwrap_or_default();
        self.by_triple.entry_ref(architecture).or_insert_with(|| Table::for_triple(triple)).clone()
    }
}

impl Targets {
    /// The table, or why there is none.
    pub fn table(&self) -> Outcome<&Arc<Table>> {
        self.table.as_ref().ok_or_else(|| {
            let names: Vec<_> = Table::built_in_names().collect();
            let remedy = format!("give --target with a folder of rules or one of: {}", names.join(", "));
            Failure::usage(match self.options.triple.as_str() {
                "" => format!("the input names no target; {remedy}"),
                triple => format!("no built-in table serves the triple `{triple}`; {remedy}"),
            })
        })
    }

    pub fn options(&self) -> &TargetOptions {
        &self.options
    }

    /// Whether the CPU of the options wins over a function's own.
    pub fn overrides_cpu(&self) -> bool {
        self.overrides_cpu
    }

    /// The CPU, or else the triple, and the features.
    pub fn label(&self) -> String {
        let TargetOptions { triple, cpu, features, .. } = &self.options;
        let name = [cpu, triple].into_iter().find(|name| !name.is_empty()).map_or("generic", String::as_str);
        format!("{name} {features}").trim_end().to_owned()
    }

    /// For reading without a table. That takes only the width of pointers, which the architecture's name gives away.
    pub fn plain_dialect(&self) -> PlainDialect {
        let architecture = self.options.triple.split('-').next().unwrap_or_default();
        PlainDialect { pointer_bits: if architecture.is_empty() || architecture.contains("64") { 64 } else { 32 } }
    }

    /// As in `llc`, the features of the command line are applied after the function's own.
    pub fn for_function(&self, module: &Module<'_>, name: &str) -> Outcome<Arc<Subtarget>> {
        let cpu = module.attribute(name, "target-cpu").filter(|_| !self.overrides_cpu).unwrap_or(&self.options.cpu);
        let features = module.attribute(name, "target-features").unwrap_or_default();
        let features = [features, &self.options.features].join(",").trim_matches(',').to_owned();
        let (table, options) = (self.table()?, TargetOptions { cpu: cpu.to_owned(), features, ..self.options.clone() });
        let mut cache = self.cache.lock().unwrap_or_else(PoisonError::into_inner);
        let mut known = cache.subtargets.get(&options).into_iter().flatten();
        if let Some(subtarget) = known.find(|known| Arc::ptr_eq(known.table(), table)) {
            return Ok(subtarget.for_function(module, name)?);
        }
        let insisted = if self.insists_on_features { &self.options.features } else { "" };
        let features = cache.known_features(table, &options.features, insisted);
        let subtarget = Arc::new(Subtarget::new(table.clone(), &TargetOptions { features, ..options.clone() })?);
        cache.subtargets.entry(options).or_default().push(subtarget.clone());
        Ok(subtarget.for_function(module, name)?)
    }
}
