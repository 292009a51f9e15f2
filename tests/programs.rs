//! Builds a C program with `gisel llc` in the place of LLVM's legalizer, runs it, and compares what it prints with a
//! plain build. It needs clang-22, llc-22 and lld, and for another machine qemu-user and that machine's C library, so
//! it runs only on request: `cargo test --test programs -- --ignored`.

use std::path::Path;
use std::process::Command;

const SOURCE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/programs/arithmetic.c");

/// Runs a command in `folder` and gives what it prints. `words` are separated by spaces.
fn run(folder: &Path, program: &str, words: &str) -> String {
    let output = Command::new(program).args(words.split_whitespace()).current_dir(folder).output().expect(program);
    assert!(output.status.success(), "{program} {words}\n{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn prints_the_same(machine: &str, llc_flags: &str) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::copy(SOURCE, folder.path().join("in.c")).unwrap();
    let run = |program: &str, words: String| run(folder.path(), program, &words);
    for level in ["-O0", "-O2"] {
        let clang = format!("--target={machine}-linux-gnu -fno-pic -ffp-contract=off -fno-vectorize {level}");
        let llc = format!("-mtriple={machine}-linux-gnu {llc_flags} {level} -global-isel -global-isel-abort=1");
        run("clang-22", format!("{clang} -S -emit-llvm in.c -o in.ll"));
        run("llc-22", format!("{llc} -stop-before=legalizer in.ll -o in.mir"));
        run(env!("CARGO_BIN_EXE_gisel"), format!("llc {llc} -run-pass=legalizer in.mir -o out.mir"));
        run("llc-22", format!("{llc} -start-after=legalizer -verify-machineinstrs -filetype=obj out.mir -o out.o"));
        let [plain, ours] = ["in.c", "out.o"].map(|input| {
            run("clang-22", format!("{clang} {input} -static -fuse-ld=lld -o program"));
            let emulator = if machine == std::env::consts::ARCH { "env".to_owned() } else { format!("qemu-{machine}") };
            run(&emulator, "./program".to_owned())
        });
        assert_eq!(plain.lines().count(), 50);
        assert_eq!(ours, plain, "{level}");
    }
}

#[test]
#[ignore = "needs LLVM 22 and a toolchain for AArch64"]
fn on_aarch64() {
    prints_the_same("aarch64", "");
}

#[test]
#[ignore = "needs LLVM 22 and a toolchain for RISC-V"]
fn on_riscv64() {
    prints_the_same("riscv64", "-mattr=+m,+a,+f,+d,+c -target-abi=lp64d");
}

#[test]
#[ignore = "needs LLVM 22 and a toolchain for x86-64"]
fn on_x86_64() {
    prints_the_same("x86_64", "");
}
