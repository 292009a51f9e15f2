//! The options of legalizing, which `gisel legalize`, `gisel llc` and `RUN` lines share.

use super::parallel::Jobs;
use crate::mir::LlcStyle;

/// How to go about it.
#[derive(Clone, Copy, Default, clap::Args)]
pub struct Settings {
    /// What to do with a function that is invalid or cannot be legalized
    #[arg(long, value_enum, default_value_t)]
    pub on_failure: OnFailure,
    /// Afterwards, split wide phis whose inputs or users work on parts
    #[arg(long)]
    pub split_phis: bool,
    /// Fail if legalizing the result again would change it
    #[arg(long)]
    pub verify_fixpoint: bool,
    /// Print the seconds spent on each phase, summed over threads, to the standard error
    #[arg(long)]
    pub time: bool,
    #[command(flatten)]
    pub jobs: Jobs,
    /// Only read and print.
    #[arg(skip)]
    pub skips_legalizing: bool,
    /// How to print, if as `llc` does.
    #[arg(skip)]
    pub style: Option<LlcStyle>,
    /// Whether a function that is marked gets one of `llc`'s remarks.
    #[arg(skip)]
    pub makes_remarks: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum OnFailure {
    /// Report it, write nothing and exit with status 1
    #[default]
    Abort,
    /// Print it unchanged with `failedISel: true`
    Mark,
    /// Mark it, and report it as a warning
    Warn,
}
