//! The arguments of `gisel diff`.

use std::path::PathBuf;

use crate::cli::other::OtherArguments;
use crate::cli::parallel::Jobs;
use crate::cli::target::TargetArguments;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("other").required(true).multiple(true))]
#[command(
    after_help = "Each file is legalized under each of its RUN lines, before and after the change. Without files, the two
sides are compared over the space of samples.

Examples:
  gisel diff --target amdgpu --to-target rules/amdgpu
  gisel diff kernels --to-target rules/amdgpu --assembly llc-22
  gisel diff mir-tests --target amdgpu --to-target rules/amdgpu
  gisel diff in.mir --cpu fiji --to-cpu gfx900
  gisel diff in.mir --without amdgpu/memory.yaml:40
  gisel diff in.mir --to-llc llc-22"
)]
pub struct Arguments {
    /// MIR files, or folders of them
    #[arg(value_name = "PATH")]
    pub(super) paths: Vec<PathBuf>,
    #[command(flatten)]
    pub(super) other: OtherArguments,
    /// Compare with the functions of this file
    #[arg(long, value_name = "FILE", group = "other", requires = "paths")]
    pub(super) to_file: Option<PathBuf>,
    /// Compare with what this llc program makes of each file
    #[arg(long, value_name = "PROGRAM", group = "other", requires = "paths")]
    #[arg(conflicts_with_all = ["to_target", "to_cpu", "to_features", "to_llvm", "without", "to_file"])]
    pub(super) to_llc: Option<PathBuf>,
    /// Compare the assembly, with this llc program finishing both sides
    #[arg(long, value_name = "PROGRAM")]
    pub(super) assembly: Option<PathBuf>,
    /// Print the summary and the causes, but no instructions
    #[arg(long)]
    pub(super) brief: bool,
    /// Print one JSON object
    #[arg(long)]
    pub(super) json: bool,
    #[command(flatten)]
    pub(super) jobs: Jobs,
    #[command(flatten)]
    pub(super) target: TargetArguments,
}
