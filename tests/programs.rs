//! Builds C programs with `gisel llc` in the place of LLVM's legalizer, runs them, and compares what they print with a
//! plain build. It needs clang-22, llc-22, llc-23 and lld, and for another machine qemu-user and that machine's C
//! library, so it runs only on request: `cargo test --test programs -- --ignored`.

use std::path::Path;
use std::process::Command;

const PROGRAMS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/programs");
const RV64GC: &str = "-mattr=+m,+a,+f,+d,+c -target-abi=lp64d";

/// A folder in which to build for one machine.
struct Build {
    folder: tempfile::TempDir,
    machine: &'static str,
    clang: String,
    llc: String,
    /// The `llc` that translates and finishes. It reads the IR of clang-22.
    llc_program: &'static str,
}

impl Build {
    fn new(machine: &'static str, level: &str, clang_flags: &str, llc_flags: &str) -> Build {
        Build::for_triple(machine, &format!("{machine}-linux-gnu"), level, clang_flags, llc_flags)
    }

    fn for_triple(machine: &'static str, triple: &str, level: &str, clang_flags: &str, llc_flags: &str) -> Build {
        let clang = format!("--target={triple} -ffp-contract=off -fno-vectorize {level} {clang_flags}");
        let llc = format!("-mtriple={triple} {level} {llc_flags} -global-isel -global-isel-abort=1");
        Build { folder: tempfile::tempdir().unwrap(), machine, clang, llc, llc_program: "llc-22" }
    }

    fn with(self, llc_program: &'static str) -> Build {
        Build { llc_program, ..self }
    }

    fn add(&self, program: &str, name: &str) {
        std::fs::copy(Path::new(PROGRAMS).join(program), self.folder.path().join(name)).unwrap();
    }

    fn write(&self, name: &str, text: &str) {
        std::fs::write(self.folder.path().join(name), text).unwrap();
    }

    /// Runs a command and gives what it prints. `words` are separated by spaces.
    fn run(&self, program: &str, words: &str) -> String {
        let mut command = Command::new(program);
        let output = command.args(words.split_whitespace()).current_dir(&self.folder).output().expect(program);
        assert!(output.status.success(), "{program} {words}\n{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    /// Turns `in.mir` into `out.o`.
    fn legalize_and_finish(&self, gisel_flags: &str) {
        let llc = &self.llc;
        self.run(
            env!("CARGO_BIN_EXE_gisel"),
            &format!("llc {gisel_flags} {llc} -run-pass=legalizer in.mir -o out.mir"),
        );
        self.run(
            self.llc_program,
            &format!("{llc} -start-after=legalizer -verify-machineinstrs -filetype=obj out.mir -o out.o"),
        );
    }

    fn output_of(&self, inputs: &str) -> String {
        self.run("clang-22", &format!("{} {inputs} -static -fuse-ld=lld -o program", self.clang));
        let is_native = self.machine == std::env::consts::ARCH;
        self.run(&if is_native { "env".to_owned() } else { format!("qemu-{}", self.machine) }, "./program")
    }

    /// Turns `in.c` into `in.ll`.
    fn emit_ir(&self) {
        // LLVM cannot read its own lifetime markers back.
        self.run("clang-22", &format!("{} -Xclang -disable-lifetime-markers -S -emit-llvm in.c -o in.ll", self.clang));
    }

    /// Turns `in.c` into `in.mir`.
    fn translate(&self) {
        self.emit_ir();
        self.run(self.llc_program, &format!("{} -stop-before=legalizer in.ll -o in.mir", self.llc));
    }

    /// The same for a twin machine, since LLVM translates no big-endian code. The instructions do not depend on that.
    fn translate_as(&self, twin: &str) {
        self.emit_ir();
        let mir =
            self.run(self.llc_program, &format!("-mtriple={twin} -O1 -global-isel -stop-before=legalizer in.ll -o -"));
        let lines = mir.split_inclusive('\n').filter(|line| !line.starts_with("  target "));
        self.write("in.mir", &lines.collect::<String>());
    }

    fn prints_the_same(&self, program: &str) {
        self.add(program, "in.c");
        self.translate();
        self.legalize_and_finish("");
        let plain = self.output_of("in.c");
        assert_eq!(plain.lines().count(), 50);
        assert_eq!(self.output_of("out.o"), plain, "{program} {} {}", self.clang, self.llc_program);
    }
}

/// `models` are the code models beside the small one.
fn run_programs(machine: &'static str, llc_flags: &str, models: &[&str]) {
    for (level, llc) in [("-O0", "llc-22"), ("-O2", "llc-22"), ("-O0", "llc-23"), ("-O2", "llc-23")] {
        let build = Build::new(machine, level, "-fno-pic", llc_flags).with(llc);
        build.prints_the_same("arithmetic.c");
        build.prints_the_same("system.c");
    }
    Build::new(machine, "-O1", "-fPIC", &format!("{llc_flags} -relocation-model=pic")).prints_the_same("system.c");
    for model in models {
        Build::new(machine, "-O1", &format!("-fno-pic -mcmodel={model}"), llc_flags).prints_the_same("system.c");
    }
}

#[test]
#[ignore = "needs LLVM 22 and 23, and a toolchain for AArch64"]
fn on_aarch64() {
    run_programs("aarch64", "", &["large"]);
    for (level, llc) in [("-O0", "llc-22"), ("-O2", "llc-22"), ("-O2", "llc-23")] {
        Build::new("aarch64", level, "-fno-pic", "").with(llc).prints_the_same("variadic.c");
    }
}

#[test]
#[ignore = "needs LLVM 22 and 23, and a toolchain for RISC-V"]
fn on_riscv64() {
    run_programs("riscv64", RV64GC, &["medium", "large"]);
}

#[test]
#[ignore = "needs LLVM 22 and 23, and a toolchain for x86-64"]
fn on_x86_64() {
    run_programs("x86_64", "", &["medium", "large"]);
    Build::new("x86_64", "-O1", "-fPIC -mcmodel=large", "-relocation-model=pic").prints_the_same("system.c");
}

#[test]
#[ignore = "needs LLVM 22 and a toolchain for x86-64"]
fn variable_arguments_on_x86_64() {
    for level in ["-O0", "-O2"] {
        let build = Build::new("x86_64", level, "", "");
        build.add("varargs.mir", "in.mir");
        build.add("varargs.c", "main.c");
        build.legalize_and_finish("");
        assert_eq!(build.output_of("main.c out.o"), "1 2.5 3 4 5.5 6.5 7\n".repeat(4), "{level}");
    }
}

#[test]
#[ignore = "needs LLVM 22 and toolchains for all three machines"]
fn calls_pass_in_memory_what_does_not_fit_in_registers() {
    for (machine, table, llc_flags) in [("aarch64", "aarch64", ""), ("riscv64", "riscv", RV64GC), ("x86_64", "x86", "")]
    {
        let build = Build::new(machine, "-O1", "-fno-pic", llc_flags);
        build.write("target.yaml", &format!("format: 1\nllvm: 22\ntarget: calls\nextends: [{table}]\n"));
        build.write("in.c", "int main(void) { __builtin_debugtrap(); }");
        build.add("calls.yaml", "calls.yaml");
        build.add("calls.c", "calls.c");
        build.translate();
        build.legalize_and_finish("--target=.");
        let expected = "-1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 -17 18 19 20 21 22 23 24";
        assert_eq!(build.output_of("calls.c out.o"), expected, "{machine}");
    }
}

/// Also holds the interpreter against each machine.
#[test]
#[ignore = "needs LLVM 22 and 23, and qemu-user"]
fn bytes_lie_in_the_order_of_the_machine() {
    const MIPS: &str = "-march=mips32r2 -mno-abicalls";
    for (machine, triple, clang_flags, [first, second, result]) in [
        ("arm", "armv7-linux-gnueabi", "", ["$r0", "$r1", "$r0"]),
        ("arm", "thumbv7-linux-gnueabihf", "", ["$r0", "$r1", "$r0"]),
        ("armeb", "armebv7-linux-gnueabi", "", ["$r0", "$r1", "$r0"]),
        ("mipsel", "mipsel-linux-gnu", MIPS, ["$a0", "$a1", "$v0"]),
        ("mips", "mips-linux-gnu", MIPS, ["$a0", "$a1", "$v0"]),
    ] {
        let mut build = Build::for_triple(machine, triple, "-O1", &format!("-fno-pic {clang_flags}"), "");
        build.add("bytes.c", "in.c");
        build.add("bare.c", "bare.c");
        let plain = build.output_of("-nostdlib -Wl,-e,start bare.c in.c");
        assert_eq!(plain.lines().count(), 8);
        for llc in ["llc-22", "llc-23"] {
            build = build.with(llc);
            build.translate_as(&triple.replace("armeb", "arm").replace("mips-", "mipsel-"));
            build.legalize_and_finish("");
            assert_eq!(build.output_of("-nostdlib -Wl,-e,start bare.c out.o"), plain, "{triple} {llc}");
        }

        let inputs = format!("--set {first}=0x9E3779B9 --set {second}=0x7F4A7C15");
        let interpreted = build.run(env!("CARGO_BIN_EXE_gisel"), &format!("run in.mir --triple {triple} {inputs}"));
        assert!(interpreted.contains(&format!("{result} = 0x{}", &plain[..8])), "{triple}: {interpreted}{plain}");
    }
}
