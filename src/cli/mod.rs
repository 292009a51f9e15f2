//! The command line: arguments, files, threads and rendering. `docs/commands.md` is its manual.

mod audit;
mod check;
mod contents;
mod coverage;
mod destination;
mod diff;
mod expected;
mod explain;
mod failure;
mod flags;
mod fuzz;
mod heap;
mod import;
mod input;
mod legalize;
mod llc;
mod lsp;
mod migrate;
mod new_target;
mod other;
mod output;
mod parallel;
mod peer;
mod reduce;
mod report;
mod run;
mod schema;
mod settings;
mod signals;
mod target;
mod test;
mod verify;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use failure::Outcome;

const EXAMPLES: &str = "\
Examples:
  gisel legalize in.mir --cpu gfx900 -o out.mir
  gisel llc -mtriple=amdgcn -mcpu=fiji -run-pass=legalizer in.mir -o -

Exit status: 0 done, 1 a finding or refused input, 2 wrong usage.";

/// A machine legalizer for LLVM's MIR, driven by rule tables.
#[derive(Parser)]
#[command(name = "gisel", version, after_help = EXAMPLES)]
enum Command {
    /// Rewrite MIR so that every instruction is legal for the target
    Legalize(legalize::Arguments),
    /// The same, under the flags of llc
    #[command(disable_help_flag = true)]
    Llc {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        flags: Vec<OsString>,
    },
    /// Show the steps that legalize an instruction, each with its rule
    Explain(explain::Arguments),
    /// Check MIR files against their expected output, or write that anew
    Test(test::Arguments),
    /// Show what changes between two tables, CPUs or files, or against llc
    Diff(diff::Arguments),
    /// Interpret a function on given registers and memory
    Run(run::Arguments),
    /// Check that legalized functions compute what their inputs do
    Verify(verify::Arguments),
    /// Look for faults of a table, or of an llc, with random functions
    Fuzz(fuzz::Arguments),
    /// Shrink a function for as long as it fails in the same way
    Reduce(reduce::Arguments),
    /// Lint a table: cycles, gaps, shadowed rules, unsound expansions
    Check(check::Arguments),
    /// List the rules that files never exercise, or draw a table as a page
    Coverage(coverage::Arguments),
    /// Write the folder that a new target starts from
    NewTarget(new_target::Arguments),
    /// Write a table from what an llc calls legal
    Import(import::Arguments),
    /// Rewrite a table in the current format
    Migrate(migrate::Arguments),
    /// Serve an editor: mistakes, definitions, types and completion in rule files
    Lsp {
        /// Editors pass this; it is the only way
        #[arg(long, hide = true)]
        stdio: bool,
    },
    /// Print the JSON schema of a rule file
    Schema,
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

/// Runs the program on the process's arguments.
pub fn main() -> ExitCode {
    failure::silence_panics();
    match failure::catch_panic(|| dispatch(std::env::args_os().collect())) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => failure.exit(),
    }
}

fn dispatch(words: Vec<OsString>) -> Outcome {
    // Scripts call `llc` once for each small file, so that path builds no argument parser.
    let called_as = words.first().and_then(|program| crate::mir::Release::of_program(&program.to_string_lossy()));
    let called_as = called_as.transpose().map_err(failure::Failure::usage)?;
    let is_llc = |program| called_as.is_some() || Path::new(program).file_stem().is_some_and(|stem| stem == "llc");
    match words.as_slice() {
        [program, flags @ ..] if is_llc(program) => llc::run(flags, called_as),
        [_, command, flags @ ..] if command == "llc" => llc::run(flags, None),
        _ => match Command::parse_from(words) {
            Command::Legalize(arguments) => legalize::run(arguments),
            Command::Llc { flags } => llc::run(&flags, None),
            Command::Explain(arguments) => explain::run(arguments),
            Command::Test(arguments) => test::run(arguments),
            Command::Diff(arguments) => diff::run(arguments),
            Command::Run(arguments) => run::run(arguments),
            Command::Verify(arguments) => verify::run(arguments),
            Command::Fuzz(arguments) => fuzz::run(arguments),
            Command::Reduce(arguments) => reduce::run(arguments),
            Command::Check(arguments) => check::run(arguments),
            Command::Coverage(arguments) => coverage::run(arguments),
            Command::NewTarget(arguments) => new_target::run(arguments),
            Command::Import(arguments) => import::run(arguments),
            Command::Migrate(arguments) => migrate::run(arguments),
            Command::Lsp { .. } => lsp::run(),
            Command::Schema => schema::run(),
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Command::command(), "gisel", &mut script);
                output::print(&String::from_utf8_lossy(&script))
            }
        },
    }
}
