//! LLVM 23: choosing the release, its syntax, its opcodes, and kinds.

mod common;

use common::{file_of, gisel, outcome};

const AARCH64: &[&str] = &["-mtriple=aarch64", "--llvm=23"];
const GFX900: &[&str] = &["-mtriple=amdgpu9.00-amd-amdhsa", "--llvm=23"];

fn run(flags: &[&str], file: &str) -> (i32, String, String) {
    outcome(gisel().args(["llc", "-run-pass=legalizer"]).args(flags).stdin(file.to_owned()))
}

fn legalized(flags: &[&str], body: &str) -> String {
    let (status, out, errors) = run(flags, &file_of(body));
    assert_eq!(status, 0, "{errors}");
    out
}

#[test]
fn the_flag_wins_over_the_run_line_and_that_over_the_text() {
    let body = file_of("%0:_(s32) = COPY $vgpr0\n%1:_(s32) = G_CTLZ_ZERO_UNDEF %0\n$vgpr0 = COPY %1");
    let is_23 = |flag: &[&str], file: &str| run(&[&["-mtriple=amdgcn"], flag].concat(), file).1.contains("(i32)");
    let printed_by_23 = body.replace("body:", "frameInfo:\n  framePointerPolicy: none\nbody:");
    assert!(!is_23(&[], &body));
    assert!(is_23(&[], &printed_by_23));
    assert!(!is_23(&[], &format!("# RUN: llc-22 %s\n{printed_by_23}")));
    assert!(is_23(&[], &format!("# RUN: llc-23 %s\n{body}")));
    assert!(!is_23(&["--llvm=22"], &format!("# RUN: llc-23 %s\n{body}")));
    assert!(run(GFX900, &body).1.contains("G_CTLZ_ZERO_POISON"));
    let (status, _, errors) = run(&["--llvm=24"], &body);
    assert!(status == 2 && errors.contains("give 22 or 23"), "{errors}");
}

#[test]
fn float_literals_keep_their_bits() {
    for (written, printed) in [
        ("1.000000e-01", "1.000000e-01"),
        ("f0x3FB8AA3B", "f0x3FB8AA3B"),
        ("0x3FF8000000000000", "1.500000e+00"),
        ("+inf", "f0x7F800000"),
        ("+qnan", "f0x7FC00000"),
        ("-nan(0x1)", "f0xFFC00001"),
        ("+snan(0x1)", "f0x7F800001"),
    ] {
        let out = legalized(AARCH64, &format!("%0:_(f32) = G_FCONSTANT float {written}\n$s0 = COPY %0"));
        assert!(out.contains(&format!("float {printed}\n")), "{written}\n{out}");
    }
    assert_eq!(run(&["-mtriple=aarch64"], &file_of("%0:_(s32) = G_FCONSTANT float 1.000000e-01")).0, 1);
}

const MIXED: &str = "%0:_(i32) = COPY $vgpr0
    %1:_(i32) = G_ADD %0, %0
    %2:_(f32) = G_BITCAST %1
    %3:_(i32) = G_BITCAST %2
    %4:_(f32) = G_BITCAST %3
    %5:_(f32) = G_FDIV %2, %4
    $vgpr0 = COPY %5
    SI_RETURN implicit $vgpr0";

#[test]
fn a_value_is_cast_once_and_expansions_have_kinds() {
    let out = legalized(GFX900, MIXED);
    assert_eq!(out.matches("G_BITCAST").count(), 1, "{out}");
    assert!(!out.contains("(s32)") && out.contains("(f32) = G_INTRINSIC intrinsic(@llvm.amdgcn.rcp)"), "{out}");
}

#[test]
fn bits_of_a_bfloat_that_are_read_as_a_half_are_a_half() {
    let extended = |kind: &str| {
        let head = "%0:_(bf16) = COPY $h0\n%1:_(i32) = G_ANYEXT %0";
        legalized(AARCH64, &format!("{head}\n%2:_({kind}) = G_TRUNC %1\n%3:_(f32) = G_FPEXT %2\n$s0 = COPY %3"))
    };
    assert!(extended("f16").lines().any(|line| line.contains("G_FPEXT") && line.ends_with("(f16)")));
    assert!(!extended("bf16").contains("G_FPEXT"));
}

/// The low 16 bits of what `operation` gives once it is legal. `operands` defines what it reads.
fn computed(operands: &str, operation: &str) -> String {
    let body = format!("{operands}\n%r:{operation}\n%w:_(i32) = G_ZEXT %r\n$w0 = COPY %w\nRET_ReallyLR implicit $w0");
    let (status, out, errors) =
        outcome(gisel().args(["run", "-", "--triple=aarch64"]).stdin(legalized(AARCH64, &body)));
    assert_eq!(status, 0, "{errors}");
    out
}

#[test]
fn bfloat_results_are_rounded_once() {
    let float = |name, bits| format!("%{name}:_(bf16) = G_FCONSTANT bfloat f0x{bits}\n");
    // 1.5 * (1 + 2^-7) is a tie, which the tiny addend breaks.
    let operands = |addend| float("x", "3FC0") + &float("y", "3F81") + &float("z", addend);
    assert!(computed(&operands("8080"), "_(bf16) = G_FMA %x, %y, %z").contains("0x3fc1"));
    assert!(computed(&operands("0080"), "_(bf16) = G_FMA %x, %y, %z").contains("0x3fc2"));
    // 2^62 + 2^54 is a tie too.
    let integer = |value: i64| format!("%x:_(i64) = G_CONSTANT i64 {value}");
    assert!(computed(&integer((1 << 62) + (1 << 54)), "_(bf16) = G_UITOFP %x").contains("0x5e80"));
    assert!(computed(&integer(-(1 << 62) - (1 << 54) - 1), "_(bf16) = G_SITOFP %x").contains("0xde81"));
}

#[test]
fn new_integer_opcodes_are_computed() {
    let operands = "%x:_(i16) = G_CONSTANT i16 -3\n%y:_(i16) = G_CONSTANT i16 3";
    assert!(computed(operands, "_(i16) = G_CTLS %x").contains("0xd"));
    assert!(computed(operands, "_(i16) = G_CLMUL %x, %y").contains("0x7"));
}

#[test]
#[ignore = "needs llc-23"]
fn llvm_23_selects_the_result() {
    let llc = snapbox::cmd::Command::new("llc-23").arg(GFX900[0]);
    let llc = llc.args(["-global-isel", "-global-isel-abort=1", "-start-after=legalizer", "-x=mir", "-o", "-"]);
    let (status, assembly, errors) = outcome(llc.stdin(legalized(GFX900, MIXED)));
    assert!(status == 0 && assembly.contains("v_div_fixup_f32"), "{errors}");
}

#[test]
fn the_examples_give_their_expected_output_and_none_is_refuted() {
    let (status, out, errors) = outcome(gisel().args(["test", "tests/llvm-23"]));
    assert_eq!(status, 0, "{out}{errors}");
    let (status, out, errors) = outcome(gisel().args(["verify", "tests/llvm-23", "--solver-time", "0"]));
    // The strict comparisons have no meaning, and a loop of atomic accesses is not modelled.
    assert!(status == 0 && out.contains(" 0 refuted, 2 unknown"), "{out}{errors}");
}

#[test]
fn a_cpu_may_gain_a_feature_with_a_release() {
    let folder = tempfile::tempdir().unwrap();
    let table = "format: 2\nllvm: [22, 23]\ntarget: toy\nextends: [generic]\ntriples:\n  toy: []\npointers:\n  p0: 32\n\
        features:\n  adder: []\ncpus:\n  generic: [adder since 23]\nopcodes:\n  G_ADD:\n\
        \x20   - legalFor(s32) when adder\n    - unsupportedIf(true, \"no adder\")\n";
    std::fs::write(folder.path().join("target.yaml"), table).unwrap();
    let target = format!("--target={}", folder.path().display());
    let file = file_of("%0:_(s32) = COPY $r0\n%1:_(s32) = G_ADD %0, %0\n$r0 = COPY %1");
    let (status, _, errors) = run(&[&target, "-mcpu=generic", "--llvm=23"], &file);
    assert_eq!(status, 0, "{errors}");
    let (_, _, errors) = run(&[&target, "-mcpu=generic", "--llvm=22"], &file);
    assert!(errors.contains("no adder"), "{errors}");
}

#[test]
fn the_cpus_of_llvm_23_are_known() {
    for cpu in ["gfx1170", "gfx1310"] {
        assert!(
            legalized(&["-mtriple=amdgcn-amd-amdhsa", "--llvm=23", &format!("-mcpu={cpu}")], MIXED).contains("rcp")
        );
    }
}

#[test]
fn a_strict_comparison_is_not_legal_because_a_plain_one_is() {
    let body = "%0:_(f32) = COPY $s0\n%1:_(i32) = G_FCMP floatpred(olt), %0, %0\n\
                %2:_(i32) = G_STRICT_FCMP floatpred(olt), %0, %0\n$w0 = COPY %1\n$w1 = COPY %2";
    assert!(!legalized(AARCH64, body).contains("G_STRICT_FCMP"));
}
