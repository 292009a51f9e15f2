//! Follows the recipes of docs/with-llvm.md.
#![cfg(unix)]

use std::fs;
use std::path::Path;
use std::process::Command;

const PAGE: &str = include_str!("../docs/with-llvm.md");

/// Its check lines are in the form that LLVM's script writes.
const LIT_TEST: &str = "\
# RUN: llc -mtriple=riscv64 -run-pass=legalizer %s -o - | FileCheck %s
# RUN: llc -mtriple=riscv64 -mattr=+m -O0 -run-pass=legalizer %s -o - | FileCheck %s
---
name: add
body: |
  bb.1:
    liveins: $x10
    ; CHECK-LABEL: name: add
    ; CHECK: liveins: $x10
    ; CHECK-NEXT: {{  $}}
    ; CHECK-NEXT: [[COPY:%[0-9]+]]:_(s64) = COPY $x10
    ; CHECK-NEXT: [[ADD:%[0-9]+]]:_(s64) = G_ADD [[COPY]], [[COPY]]
    ; CHECK-NEXT: $x10 = COPY [[ADD]](s64)
    %0:_(s64) = COPY $x10
    %1:_(s64) = G_ADD %0, %0
    $x10 = COPY %1
...
";

/// LLVM 22 gets the byte swap wrong.
const LARGE: &str = "\
# RUN: llc -mtriple=riscv64 -mattr=+m,+c -run-pass=legalizer %s -o -
---
name: large
body: |
  bb.0:
    %0:_(p0) = COPY $x10
    %1:_(s64) = G_LOAD %0 :: (load (s64))
    %2:_(s64) = G_MUL %1, %1
    %3:_(s64) = G_BSWAP %2
    %4:_(s64) = G_XOR %3, %1
    G_STORE %4, %0 :: (store (s64))
    PseudoRET
...
";

const PROGRAM: &str =
    "int puts(const char *); int main(int count, char **words) { return puts(words[count / 3]) < 0; }";

fn shell(script: &str, folder: &Path) -> (bool, String) {
    let own = Path::new(env!("CARGO_BIN_EXE_gisel")).parent().unwrap();
    let path = format!("{}:{}", own.display(), std::env::var("PATH").unwrap());
    let output = Command::new("sh").args(["-ec", script]).env("PATH", path).current_dir(folder).output().unwrap();
    (output.status.success(), String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned())
}

#[test]
#[ignore = "needs LLVM 22, with clang and FileCheck"]
fn the_recipes_work() {
    let folder = tempfile::tempdir().unwrap();
    let file = |name: &str| folder.path().join(name);
    fs::create_dir(file("tests")).unwrap();
    for (name, text) in [("tests/add.mir", LIT_TEST), ("large.mir", LARGE), ("hello.c", PROGRAM)] {
        fs::write(file(name), text).unwrap();
    }
    let mut transcript = String::new();
    for script in PAGE.split("```").filter_map(|block| block.strip_prefix("sh\n")) {
        let (succeeds, output) = shell(script, folder.path());
        assert!(succeeds, "{script}{output}");
        transcript += &output;
    }
    assert!(transcript.starts_with("2 proved, 0 tested, 0 refuted"), "{transcript}");
    assert!(file("findings").read_dir().unwrap().count() > 0);
    let small = fs::read_to_string(file("small.mir")).unwrap();
    assert!(small.contains("G_BSWAP") && small.matches("G_").count() == 1 && !small.contains("-mattr"), "{small}");
    assert!(shell("llvm-nm-22 hello.o", folder.path()).1.contains("T main"));

    // The report on a wrong result gives the commands that show it.
    let (succeeds, report) = shell("gisel verify small.mir --llc llc-22", folder.path());
    let command = |label| report.lines().find_map(|line| line.trim_start().strip_prefix(label)).unwrap();
    let [before, after] = ["before", "result"].map(|label| shell(command(label), folder.path()));
    assert!(!succeeds && before.0 && after.0 && before.1 != after.1, "{report}{before:?}{after:?}");
}
