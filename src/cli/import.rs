//! `gisel import`: write a table from what an `llc` calls legal.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use indicatif::ProgressBar;

use super::failure::{Failure, Outcome};
use super::new_target::{as_target, name_of};
use super::output::{self, STRONG};
use super::parallel::Jobs;
use crate::inspect::abridged;
use crate::inspect::import::{Import, Shortfall};
use crate::rules::{Subtarget, Table, TargetOptions};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  gisel import rules/mips --llc llc-22 --triple mipsel-linux-gnu --cpu mips32r2")]
pub struct Arguments {
    /// The folder to make. Its last part names the target
    folder: PathBuf,
    /// The llc to ask
    #[arg(long, value_name = "PROGRAM")]
    llc: PathBuf,
    /// The triple, as for llc's -mtriple
    #[arg(long, value_parser = triple)]
    triple: String,
    /// The CPU that is asked about every query. Other CPUs and features are compared with it
    #[arg(long)]
    cpu: Option<String>,
    /// Features to turn on or off on that CPU
    #[arg(long, value_name = "+a,-b", allow_hyphen_values = true)]
    features: Option<String>,
    #[command(flatten)]
    jobs: Jobs,
}

fn triple(text: &str) -> Result<String, &'static str> {
    let is_triple = !text.is_empty() && text.chars().all(|each| each.is_ascii_alphanumeric() || "-._".contains(each));
    is_triple.then(|| text.to_owned()).ok_or("a triple is made of letters, digits, `-`, `.` and `_`")
}

pub fn run(Arguments { folder, llc, triple, cpu, features, jobs }: Arguments) -> Outcome {
    let name = name_of(&folder)?;
    if folder.symlink_metadata().is_ok() {
        return Err(Failure::refused(format!("{} exists already", folder.display())));
    }
    let (cpu, features) = (cpu.unwrap_or_default(), features.unwrap_or_default());
    let options = TargetOptions { triple, cpu, features, ..TargetOptions::default() };
    let progress = ProgressBar::new_spinner().with_message(format!("asking {}", llc.display()));
    progress.enable_steady_tick(Duration::from_millis(200));
    let import = Import::ask(&llc, &options, jobs.threads(usize::MAX));
    progress.finish_and_clear();
    let import = import?;
    write_folder(&folder, &import.files(name)).map_err(|error| Failure::io("write", folder.display(), error))?;

    let target = as_target(&folder);
    let subtarget = Arc::new(Subtarget::new(Table::load(&target)?, &options)?);
    output::print(&report(&target, &import.shortfall(&subtarget)))
}

/// The folder appears whole or not at all.
fn write_folder(folder: &Path, files: &[(&str, String)]) -> std::io::Result<()> {
    fs::create_dir(folder)?;
    let written = files.iter().try_for_each(|(name, text)| fs::write(folder.join(name), text));
    written.inspect_err(|_| _ = fs::remove_dir_all(folder))
}

fn report(target: &str, Shortfall { queries, legal, disagreements, refusals, cpus }: &Shortfall) -> String {
    let agreed = queries - disagreements.len();
    let mut text =
        format!("Wrote {target}. llc calls {legal} of {queries} queries legal, and the table agrees on {agreed}.\n");
    let mut left: Vec<String> = refusals.by_reason().iter().map(|refused| format!("Refused: {refused}")).collect();
    left.extend(
        (!disagreements.is_empty()).then(|| format!("Answered otherwise: {}", abridged(disagreements.iter(), 8))),
    );
    if !cpus.is_empty() {
        left.push(format!("CPUs that no feature explains; import each with --cpu: {}", abridged(cpus.iter(), 20)));
    }
    if !left.is_empty() {
        _ = writeln!(text, "\n{STRONG}Left to write{STRONG:#}");
        left.iter().for_each(|entry| _ = writeln!(text, "- {entry}"));
    }
    text + &format!(
        "\nNext:\n  gisel coverage --target {target} --html table.html\n  gisel check --target {target} --llc PROGRAM\n"
    )
}
