//! Choosing the table, CPU and features for each function.

use std::sync::{Arc, Mutex, PoisonError};

use hashbrown::HashMap;

use super::failure::{Failure, Outcome};
use super::llc;
use crate::mir::{MirFile, Module, PlainDialect};
use crate::rules::{Subtarget, Table, TargetOptions};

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
}

/// What the command line says about the target, with its table loaded.
#[derive(Clone, Default)]
pub struct Request {
    pub table: Option<Arc<Table>>,
    /// Empty fields are left open.
    pub options: TargetOptions,
    /// Whether to choose as `llc` does: a function's own CPU wins, and a `RUN` line is the last resort.
    pub as_llc: bool,
}

impl TargetArguments {
    pub fn load(&self) -> Outcome<Request> {
        let [triple, cpu, features] =
            [&self.triple, &self.cpu, &self.features].map(|text| text.clone().unwrap_or_default());
        let table = self.target.as_deref().map(Table::load).transpose()?;
        Ok(Request { table, options: TargetOptions { triple, cpu, features, options: Vec::new() }, as_llc: false })
    }
}

/// The subtargets of one file.
pub struct Targets {
    table: Option<Arc<Table>>,
    options: TargetOptions,
    overrides_cpu: bool,
    /// By CPU and by the function's own features.
    made: Mutex<HashMap<(String, String), Arc<Subtarget>>>,
}

impl Request {
    /// Fills in what is open from one of the file's `RUN` lines and from its module.
    pub fn resolve(&self, file: &MirFile<'_>, run_line: Option<&str>) -> Targets {
        let mut options = self.options.clone();
        let is_settled = self.as_llc && !(options.triple.is_empty() && file.module.triple().is_empty());
        if let Some(run) = run_line.filter(|_| !is_settled) {
            let TargetOptions { triple, cpu, features, options: flags } = llc::target_of_run_line(run);
            for (own, other) in
                [(&mut options.triple, triple), (&mut options.cpu, cpu), (&mut options.features, features)]
            {
                if own.is_empty() {
                    *own = other;
                }
            }
            options.options.splice(..0, flags);
        }
        if options.triple.is_empty() {
            options.triple = file.module.triple().to_owned();
        }
        let table = self.table.clone().or_else(|| Table::for_triple(&options.triple));
        let overrides_cpu = !self.as_llc && !self.options.cpu.is_empty();
        Targets { table, options, overrides_cpu, made: Mutex::default() }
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
        let mut made = self.made.lock().unwrap_or_else(PoisonError::into_inner);
        let key = (cpu.to_owned(), features.to_owned());
        if let Some(subtarget) = made.get(&key) {
            return Ok(subtarget.clone());
        }
        let features = [features, &self.options.features].join(",").trim_matches(',').to_owned();
        let options = TargetOptions { cpu: cpu.to_owned(), features, ..self.options.clone() };
        let subtarget = Arc::new(Subtarget::new(self.table()?.clone(), &options)?);
        made.insert(key, subtarget.clone());
        Ok(subtarget)
    }
}
