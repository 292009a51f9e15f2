//! Times `gisel llc` beside `llc` on generated files. `LLC` names the program, by default `llc-22`.

use std::fmt::Write;
use std::process::Command;
use std::time::Instant;

/// Functions that each load two values, apply a chain of operations, and store the result.
fn generate(ty: &str, functions: usize, operations: usize) -> String {
    let mut text = String::new();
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

/// The median of five runs, in milliseconds.
fn time(command: &mut Command) -> f64 {
    let mut times = [(); 5].map(|()| {
        let start = Instant::now();
        let status = command.status().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
        assert!(status.success(), "{command:?} fails");
        start.elapsed().as_secs_f64() * 1e3
    });
    times.sort_by(f64::total_cmp);
    times[2]
}

fn main() {
    let llc = std::env::var("LLC").unwrap_or_else(|_| "llc-22".into());
    let folder = tempfile::tempdir().unwrap();
    let flags = "-mtriple=amdgcn -mcpu=gfx900 -run-pass=legalizer in.mir -o out.mir".split(' ');
    println!("{:<32}{:>10}{:>10}{:>8}", "input", "llc ms", "gisel ms", "ratio");
    for (ty, functions, operations) in
        [("s32", 1, 10), ("s32", 300, 200), ("s64", 300, 200), ("s24", 300, 200), ("<4 x s8>", 30, 200)]
    {
        std::fs::write(folder.path().join("in.mir"), generate(ty, functions, operations)).unwrap();
        let theirs = time(Command::new(&llc).args(flags.clone()).current_dir(&folder));
        let ours = time(Command::new(env!("CARGO_BIN_EXE_gisel")).arg("llc").args(flags.clone()).current_dir(&folder));
        println!(
            "{:<32}{theirs:>10.1}{ours:>10.1}{:>7.1}x",
            format!("{functions} times {operations} of {ty}"),
            theirs / ours
        );
    }
}
