//! What the tests share.
#![allow(dead_code, reason = "each test program uses a part of it")]

use std::sync::Arc;

use gisel::mir::{Dialect, Function, MirFile, PlainDialect};
use gisel::rules::{Subtarget, Table, TargetOptions};

pub const PLAIN: PlainDialect = PlainDialect { pointer_bits: 64 };

/// A file with one function, whose blocks or, if it names none, instructions are `body`.
pub fn file_of(body: &str) -> String {
    let label = if body.trim_start().starts_with("bb.") { "" } else { "  bb.0:\n" };
    let lines: String = body.trim().lines().map(|line| format!("    {}\n", line.trim())).collect();
    format!("---\nname: f\nbody: |\n{label}{lines}...\n")
}

pub fn parse(text: &str, dialect: &dyn Dialect) -> Function {
    let functions = MirFile::split(text).unwrap().parse(dialect);
    functions.unwrap_or_else(|errors| panic!("{}\n{text}", errors[0])).remove(0)
}

pub fn function(body: &str) -> Function {
    parse(&file_of(body), &PLAIN)
}

pub fn amdgpu(cpu: &str) -> Arc<Subtarget> {
    let options = TargetOptions { cpu: cpu.into(), ..TargetOptions::default() };
    Arc::new(Subtarget::new(Table::load("amdgpu").unwrap(), &options).unwrap())
}

/// A number from the environment, with which a test is made longer.
pub fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().expect("a number"))
}

/// The `gisel` program, in the root of the project.
pub fn gisel() -> snapbox::cmd::Command {
    snapbox::cmd::Command::new(env!("CARGO_BIN_EXE_gisel")).current_dir(env!("CARGO_MANIFEST_DIR"))
}

/// The exit status, standard output and standard error of a command.
pub fn outcome(command: snapbox::cmd::Command) -> (i32, String, String) {
    let output = command.output().unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8(output.stdout).unwrap(),
        String::from_utf8(output.stderr).unwrap(),
    )
}
