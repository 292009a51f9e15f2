//! The other side of a comparison, and comparing the two without files.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use indicatif::ProgressBar;

use super::failure::{Failure, Outcome, catch_panic};
use super::parallel::Jobs;
use super::target::{Request, TargetArguments, load_table};
use crate::inspect::samples::surveyed_opcodes;
use crate::inspect::{Change, Changes, Family, Pairing, families};
use crate::mir::{Dialect, Release};
use crate::rules::{Subtarget, Table, TargetOptions};

/// The options that `diff` and `coverage` share.
#[derive(clap::Args)]
pub struct OtherArguments {
    /// Compare with this table
    #[arg(long, value_name = "TARGET", group = "other")]
    pub to_target: Option<String>,
    /// Compare with this CPU
    #[arg(long, value_name = "CPU", group = "other")]
    to_cpu: Option<String>,
    /// Compare with these features
    #[arg(long, value_name = "+a,-b", group = "other", allow_hyphen_values = true)]
    to_features: Option<String>,
    /// Compare with this release of LLVM
    #[arg(long, value_name = "RELEASE", group = "other")]
    to_llvm: Option<Release>,
    /// Compare with the table that lacks this rule
    #[arg(long, value_name = "FILE:LINE", group = "other", value_parser = place)]
    without: Vec<(PathBuf, u32)>,
}

/// Two sides compared over the space of samples.
pub struct Comparison {
    pub pairings: Vec<Pairing>,
    pub changes: Vec<Change>,
    pub samples: usize,
    /// The CPUs that only the old side has, and those that only the new one has.
    pub lone_cpus: [Vec<String>; 2],
}

fn place(text: &str) -> Result<(PathBuf, u32), &'static str> {
    text.rsplit_once(':').and_then(|(file, line)| Some((file.into(), line.parse().ok()?))).ok_or("expected FILE:LINE")
}

impl OtherArguments {
    pub fn changes_table(&self) -> bool {
        self.to_target.is_some() || !self.without.is_empty()
    }

    pub fn changes_options(&self) -> bool {
        self.to_cpu.is_some() || self.to_features.is_some() || self.to_llvm.is_some()
    }

    pub fn options(&self, old: &TargetOptions) -> TargetOptions {
        let mut options = old.clone();
        options.cpu = self.to_cpu.clone().unwrap_or(options.cpu);
        options.features = self.to_features.clone().unwrap_or(options.features);
        options.release = self.to_llvm.or(options.release);
        options
    }

    /// The tables of these names, less the rules of `--without`.
    pub fn tables<'n>(&self, names: BTreeSet<&'n str>) -> Outcome<BTreeMap<&'n str, Arc<Table>>> {
        let load = |name| Ok((name, load_table(name)?));
        let mut tables = names.into_iter().map(load).collect::<Outcome<BTreeMap<_, _>>>()?;
        for (file, line) in &self.without {
            let owners = tables.values_mut().filter_map(Arc::get_mut);
            if !owners.fold(false, |found, table| table.remove_rules_at(file, *line) | found) {
                let (file, names) = (file.display(), Vec::from_iter(tables.into_keys()).join("`, `"));
                return Err(Failure::usage(format!("there is no rule at {file}:{line} in `{names}`")));
            }
        }
        Ok(tables)
    }

    /// On the one subtarget that the options name or, if only the table or the release changes, on every CPU.
    pub fn compare(
        &self,
        target: &TargetArguments,
        Request { table, options, .. }: &Request,
        jobs: Jobs,
    ) -> Outcome<Comparison> {
        let old = table.clone().or_else(|| Table::for_triple(&options.triple));
        let old = old.ok_or_else(|| Failure::usage("without files, give --target"))?;
        let name = self.to_target.as_deref().or(target.target.as_deref()).unwrap_or(old.name());
        let new = self.tables([name].into())?[name].clone();
        let on_all = TargetOptions { release: options.release, ..TargetOptions::default() };
        let (pairings, lone_cpus) = if self.to_cpu.is_some() || self.to_features.is_some() || *options != on_all {
            let sides = [Subtarget::new(old, options)?, Subtarget::new(new, &self.options(options))?].map(Arc::new);
            (vec![Pairing { names: vec![sides[0].options().cpu.clone()], sides }], Default::default())
        } else {
            pair_all(families(&old, options.release)?, families(&new, self.options(options).release)?)?
        };

        let [old, new] = pairings[0].sides.each_ref().map(|side| side.release());
        let (opcodes, mut changes) = (Vec::from_iter(surveyed_opcodes(old.min(new))), Changes::default());
        let progress = ProgressBar::new(opcodes.len() as u64);
        let commit = |more: Outcome<Changes>| {
            progress.inc(1);
            more.map(|more| changes.absorb(more))
        };
        let finished =
            jobs.in_order(&opcodes, || (), |(), &opcode| catch_panic(|| Ok(Changes::of(opcode, &pairings))), commit);
        progress.finish_and_clear();
        finished?;
        Ok(Comparison { samples: changes.samples, changes: changes.grouped(&pairings), pairings, lone_cpus })
    }
}

/// A pairing for each family of the old table and each of the new that have CPUs in common.
fn pair_all(old: Vec<Family>, new: Vec<Family>) -> Outcome<(Vec<Pairing>, [Vec<String>; 2])> {
    let (mut pairings, mut lone_cpus) = (Vec::new(), [Vec::new(), Vec::new()]);
    for (one, other) in old.iter().flat_map(|one| new.iter().map(move |other| (one, other))) {
        let names: Vec<String> = one.names.iter().filter(|name| other.names.contains(name)).cloned().collect();
        let sides = [one.subtarget.clone(), other.subtarget.clone()];
        pairings.extend((!names.is_empty()).then_some(Pairing { names, sides }));
    }
    let paired: BTreeSet<&String> = pairings.iter().flat_map(|pairing| &pairing.names).collect();
    for (lone, side) in lone_cpus.iter_mut().zip([&old, &new]) {
        lone.extend(side.iter().flat_map(|family| &family.names).filter(|name| !paired.contains(name)).cloned());
    }
    if pairings.is_empty() {
        return Err(Failure::usage("the two tables have no CPU in common; give --cpu and --to-cpu"));
    }
    Ok((pairings, lone_cpus))
}
