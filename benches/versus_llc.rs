//! Measures `gisel llc` beside `llc`, one process for each file. It needs GNU `time`.
//!
//! Each argument is a folder of MIR files, whose first `RUN` lines name the `llc` and its flags. Without arguments,
//! files are generated for `llc-22`.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

/// The sums over some files, and the peak of memory.
#[derive(Default)]
struct Cost {
    wall_seconds: f64,
    pass_seconds: f64,
    kilobytes: f64,
}

/// One of the two programs, with its flags for a file.
struct Program {
    words: Vec<String>,
    /// The flags that make it report the time of the pass.
    timing: &'static [&'static str],
    /// Finds that time in a line of the report.
    pass_seconds: fn(&str) -> Option<f64>,
}

impl Program {
    fn command(&self) -> Command {
        let mut command = Command::new(&self.words[0]);
        command.args(&self.words[1..]);
        command
    }

    /// `None` if it fails, or takes ten seconds.
    fn measure(&self) -> Option<Cost> {
        let report = report_of(Command::new("timeout").args(["10", "time", "-f%M"]).args(&self.words))?;
        let kilobytes = report.lines().last()?.parse().ok()?;
        let pass_seconds = report_of(self.command().args(self.timing))?.lines().find_map(self.pass_seconds)?;
        let mut times = [(); 3].map(|()| {
            let start = Instant::now();
            report_of(&mut self.command());
            start.elapsed().as_secs_f64()
        });
        times.sort_by(f64::total_cmp);
        Some(Cost { wall_seconds: times[1], pass_seconds, kilobytes })
    }
}

/// The standard error of a command that succeeds.
fn report_of(command: &mut Command) -> Option<String> {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    output.status.success().then(|| String::from_utf8_lossy(&output.stderr).into_owned())
}

/// `llc` and gisel as the file's first `RUN` line has them run.
fn programs(file: &Path, output: &Path) -> Option<[Program; 2]> {
    let text = std::fs::read_to_string(file).ok()?;
    let line = text.lines().find_map(|line| line.strip_prefix("# RUN: "))?;
    let mut words = line.split_once(" -run-pass")?.0.split_whitespace();
    let release = words.next()?.strip_prefix("llc-").unwrap_or("22");
    let common = ["-run-pass=legalizer", "-global-isel-abort=0", file.to_str()?, "-o", output.to_str()?];
    let flags: Vec<_> = words.chain(common).collect();
    let with_flags = |start: &[&str]| [start, &flags].concat().into_iter().map(String::from).collect();
    let llc = Program {
        words: with_flags(&[&format!("llc-{release}")]),
        timing: &["-time-passes"],
        pass_seconds: |line| {
            line.strip_suffix("  Legalizer")?.rsplit_once('(')?.0.split_whitespace().last()?.parse().ok()
        },
    };
    let gisel = Program {
        words: with_flags(&[env!("CARGO_BIN_EXE_gisel"), "llc", &format!("--llvm={release}")]),
        timing: &["--time", "--jobs=1"],
        pass_seconds: |line| line.strip_prefix("legalize")?.split_whitespace().next()?.parse().ok(),
    };
    Some([llc, gisel])
}

/// Prints the cost of `llc` over that of gisel, on the files that both get through.
fn compare(name: &str, files: &[PathBuf], output: &Path) {
    let (mut totals, mut count) = (<[Cost; 2]>::default(), 0);
    for [llc, gisel] in files.iter().filter_map(|file| programs(file, output)) {
        let Some(costs) = llc.measure().zip(gisel.measure()) else { continue };
        for (total, cost) in totals.iter_mut().zip(<[Cost; 2]>::from(costs)) {
            total.wall_seconds += cost.wall_seconds;
            total.pass_seconds += cost.pass_seconds;
            total.kilobytes = total.kilobytes.max(cost.kilobytes);
        }
        count += 1;
    }
    let [llc, gisel] = totals;
    println!(
        "{name}, {count} of {} files: wall {:.1}x ({:.3} s), memory {:.1}x ({:.0} MB), pass {:.1}x",
        files.len(),
        llc.wall_seconds / gisel.wall_seconds,
        gisel.wall_seconds,
        llc.kilobytes / gisel.kilobytes,
        gisel.kilobytes / 1024.0,
        llc.pass_seconds / gisel.pass_seconds,
    );
}

/// Functions that each load two values, apply a chain of operations, and store the result.
fn generate(ty: &str, functions: usize, operations: usize) -> String {
    let mut text = "# RUN: llc-22 -mtriple=amdgcn -mcpu=gfx900 -run-pass=legalizer %s -o -\n".to_owned();
    for function in 0..functions {
        writeln!(text, "---\nname: f{function}\nbody: |\n  bb.0:\n    %p:_(p1) = COPY $vgpr0_vgpr1").unwrap();
        for value in 0..operations + 2 {
            let opcode = ["G_ADD", "G_XOR", "G_SUB", "G_AND", "G_MUL", "G_OR"][value % 6];
            let operation = match value {
                0 | 1 => format!("G_LOAD %p :: (volatile load ({ty}), align 4, addrspace 1)"),
                _ => format!("{opcode} %{}, %{}", value - 1, value - 2),
            };
            writeln!(text, "    %{value}:_({ty}) = {operation}").unwrap();
        }
        writeln!(text, "    G_STORE %{}, %p :: (store ({ty}), align 4, addrspace 1)\n...", operations + 1).unwrap();
    }
    text
}

fn main() {
    let scratch = tempfile::tempdir().unwrap();
    let (input, output) = (scratch.path().join("in.mir"), scratch.path().join("out.mir"));
    let folders: Vec<_> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    for folder in &folders {
        let paths = walkdir::WalkDir::new(folder).into_iter().map(|entry| entry.unwrap().into_path());
        compare(folder, &Vec::from_iter(paths.filter(|path| path.extension() == Some("mir".as_ref()))), &output);
    }
    if folders.is_empty() {
        for (ty, functions, operations) in
            [("s32", 1, 10), ("s32", 300, 200), ("s64", 300, 200), ("s24", 300, 200), ("<4 x s8>", 30, 200)]
        {
            std::fs::write(&input, generate(ty, functions, operations)).unwrap();
            compare(&format!("{functions} times {operations} of {ty}"), std::slice::from_ref(&input), &output);
        }
    }
}
