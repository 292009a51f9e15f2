//! The meanings of calls and target instructions: our output passes, and each kind of mistake in it is refuted.

mod common;

use common::{file_of, gisel, outcome};
use pretty_assertions::assert_eq;

/// Checks the legalized `body`, which must pass, and then each change to its text, which must be refuted.
#[track_caller]
fn check(target: &str, body: &str, changes: &[(&str, &str)]) {
    let (triple, features) = target.split_once(' ').unwrap_or((target, ""));
    let input = format!("--- |\n  define double @f() {{ unreachable }}\n...\n{}", file_of(body));
    let target = ["--triple", triple, "--features", features];
    let (_, output, errors) = outcome(gisel().args(["legalize", "-"]).args(target).stdin(input.as_str()));
    let verdict = |output: &str| {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, output).unwrap();
        let command = gisel().args(["verify", "-", "--solver-time", "0", "--against"]).arg(file.path());
        let (_, verdict, errors) = outcome(command.args(target).stdin(input.as_str()));
        verdict + &errors
    };
    let right = verdict(&output);
    assert!(right.starts_with("proved") || right.starts_with("tested"), "{right}{output}{errors}");
    for (old, new) in changes {
        assert!(output.contains(old), "no `{old}` in {output}");
        let wrong = verdict(&output.replacen(old, new, 1));
        assert!(wrong.starts_with("refuted"), "`{old}` to `{new}`: {wrong}{output}");
    }
}

/// An operation on two registers of one type, whose result goes to the first.
fn binary(opcode: &str, ty: &str, [a, b]: [&str; 2]) -> String {
    format!("%0:_({ty}) = COPY {a}\n%1:_({ty}) = COPY {b}\n%2:_({ty}) = {opcode} %0, %1\n{a} = COPY %2")
}

#[test]
fn the_callee_the_order_and_the_registers_count() {
    let changes = [
        ("&fmod", "&fmin"),
        ("&fmod", "&fmodf"),
        ("$d1 = COPY %1", "$d1 = COPY %0"),
        ("$d1 = COPY", "$d0 = COPY"),
        (", implicit $d1", ""),
        ("%2:_(s64) = COPY $d0", "%2:_(s64) = COPY $d1"),
    ];
    check("aarch64", &binary("G_FREM", "s64", ["$d8", "$d9"]), &changes);
    check("x86_64", &binary("G_FPOW", "s32", ["$xmm8", "$xmm9"]), &[("&powf", "&atan2f")]);
}

#[test]
fn wide_integers_go_in_pairs_of_registers() {
    let changes = [("&__divti3", "&__udivti3"), ("&__divti3", "&__divdi3"), ("= COPY $rdx", "= COPY $rcx")];
    check("x86_64", &binary("G_SDIV", "s128", ["$xmm8", "$xmm9"]), &changes);
}

#[test]
fn a_tail_call_returns_for_its_caller() {
    let body = "%0:_(s64) = COPY $d1\n%1:_(s64) = G_FSIN %0\n$d0 = COPY %1\nRET_ReallyLR implicit $d0";
    check("aarch64", body, &[("TCRETURNdi &sin", "TCRETURNdi &cos")]);
}

#[test]
fn an_x87_argument_goes_on_the_stack() {
    let changes = [("&fmodl", "&fmaxl"), ("G_STORE %1", "G_STORE %0"), ("DOWN64 32", "DOWN64 16")];
    check("x86_64", &binary("G_FREM", "s80", ["$fp2", "$fp3"]), &changes);
}

#[test]
fn an_int_fills_its_register_with_its_sign_on_rv64() {
    let body = "%0:_(s64) = COPY $x20\n%1:_(s32) = G_TRUNC %0\n%2:_(s64) = G_UITOFP %1\n$x20 = COPY %2";
    check("riscv64", body, &[("$x10 = COPY %3", "$x10 = COPY %0")]);
}

#[test]
fn a_half_goes_in_a_float_register_even_without_instructions_for_it() {
    let body = "%0:_(s64) = COPY $x20\n%1:_(s16) = G_TRUNC %0\n%2:_(s32) = G_FPEXT %1\n$f20_f = COPY %2";
    check("riscv64 +d", body, &[("implicit $f10_f", "implicit $x10")]);
}

#[test]
fn a_copy_of_unknown_length_keeps_its_operands() {
    let body = "%0:_(p0) = COPY $x20\n%1:_(p0) = COPY $x21\n%2:_(s64) = COPY $x22
        G_MEMMOVE %0, %1, %2, 0 :: (store (s8)), (load (s8))";
    check("riscv64", body, &[("$x11 = COPY %1", "$x11 = COPY %0")]);
}

#[test]
fn an_outlined_atomic_keeps_its_operation_size_and_ordering() {
    let body = "%0:_(p0) = COPY $x20\n%1:_(s32) = COPY $w21
        %2:_(s32) = G_ATOMICRMW_AND %0, %1 :: (load store acquire (s32))\n$w20 = COPY %2";
    check(
        "aarch64 +outline-atomics",
        body,
        &[("ldclr", "ldset"), ("4_acq", "2_acq"), ("_acq", "_rel"), ("_acq", "_relax")],
    );
}

#[test]
fn run_follows_a_call() {
    let command =
        gisel().args(["run", "-", "--triple", "riscv32", "--legalize", "--set", "$x20=-42", "--set", "$x21=6"]);
    let (status, output, errors) = outcome(command.stdin(file_of(&binary("G_SDIV", "s32", ["$x20", "$x21"]))));
    assert_eq!((status, output.as_str(), errors.as_str()), (0, "$x20 = 0xfffffff9\n", ""));
}

#[test]
fn a_divergent_branch_keeps_its_direction() {
    let body = "bb.0:\n%0:_(s32) = COPY $vgpr0\n%1:_(s32) = COPY $vgpr1\n%2:_(s1) = G_ICMP intpred(ult), %0, %1\n$vgpr0 = COPY %0
        %3:_(s1), %4:_(s64) = G_INTRINSIC_W_SIDE_EFFECTS intrinsic(@llvm.amdgcn.if), %2\nG_BRCOND %3, %bb.1\nG_BR %bb.2
        bb.1:\n$vgpr0 = COPY %1\nbb.2:\n$vgpr1 = COPY %0";
    check("amdgcn", body, &[("G_BR %bb.1", "G_BR %bb.2"), ("(s1), %bb.2", "(s1), %bb.1")]);
}

#[test]
fn a_division_needs_its_scaling_and_its_last_step() {
    let changes = [("%1(s32), 0", "%1(s32), 1"), ("G_FNEG", "G_FABS")];
    check("amdgcn", &binary("G_FDIV", "s32", ["$vgpr0", "$vgpr1"]), &changes);
}

#[test]
fn a_buffer_access_keeps_its_offset() {
    let body = "%0:_(<4 x s32>) = COPY $sgpr0_sgpr1_sgpr2_sgpr3\n%1:_(s32) = COPY $vgpr0\n%2:_(s32) = G_CONSTANT i32 4100
        %3:_(s32) = G_ADD %1, %2\n%4:_(s32) = COPY $sgpr4
        G_INTRINSIC_W_SIDE_EFFECTS intrinsic(@llvm.amdgcn.raw.buffer.store), %1, %0, %3, %4, 0 :: (store (s32), addrspace 8)";
    check("amdgcn", body, &[("i32 4096", "i32 4100")]);
}

#[test]
fn a_rounding_shift_rounds() {
    let body = "%0:_(<4 x s32>) = COPY $q0\n%1:_(s32) = G_CONSTANT i32 3
        %2:_(<4 x s16>) = G_INTRINSIC intrinsic(@llvm.aarch64.neon.sqrshrn), %0, %1\n$d0 = COPY %2";
    check("aarch64", body, &[("G_SRSHR_I", "G_VASHR"), ("G_SRSHR_I", "G_URSHR_I")]);
}

#[test]
fn scalable_vectors_are_tested_but_never_proved() {
    let body = "%0:_(<vscale x 4 x s8>) = COPY $v8\n%1:_(<vscale x 2 x s8>) = G_EXTRACT_SUBVECTOR %0, 2\n$v8 = COPY %1";
    check("riscv64 +v", body, &[("i64 2", "i64 3")]);
    let command = gisel().args(["verify", "-", "--triple", "riscv64", "--features", "+v"]);
    let (_, verdict, _) = outcome(command.stdin(file_of(&binary("G_ADD", "<vscale x 2 x s32>", ["$v8", "$v9"]))));
    assert!(verdict.starts_with("tested") && verdict.contains("at one length"), "{verdict}");
}

#[test]
fn o32_passes_an_integer_after_a_double_in_the_third_word() {
    let body = "%0:_(s64) = COPY $d10\n%1:_(s32) = COPY $s0\n%2:_(s64) = G_FLDEXP %0, %1\n$d10 = COPY %2";
    check("mipsel-linux-gnu", body, &[("$a2 = COPY", "$a0 = COPY"), ("$d6 = COPY", "$d7 = COPY")]);
}

#[test]
fn the_halves_of_a_pair_follow_the_byte_order() {
    let body = "%0:_(p0) = COPY $r4\n%1:_(s64) = G_LOAD %0 :: (load (s64))\n%2:_(s64) = G_CONSTANT i64 7\n\
                %3:_(s64) = G_SREM %1, %2\nG_STORE %3, %0 :: (store (s64))";
    for triple in ["armv7-linux-gnueabi", "armebv7-linux-gnueabi"] {
        check(triple, body, &[("= COPY $r2", "= COPY $r0"), ("__aeabi_ldivmod", "__aeabi_uldivmod")]);
    }
}

#[test]
fn i386_passes_on_the_stack_and_windows_by_position() {
    check("i686-linux-gnu", &binary("G_FPOW", "s32", ["$esi", "$edi"]), &[("i32 4", "i32 0")]);
    let body = "%0:_(s64) = COPY $xmm8\n%1:_(s32) = COPY $esi\n%2:_(s64) = G_FLDEXP %0, %1\n$xmm8 = COPY %2";
    check("x86_64-pc-windows-msvc", body, &[("$edx = COPY", "$ecx = COPY")]);
}

#[test]
fn a_length_is_no_wider_than_a_pointer() {
    let body = "%0:_(p0) = COPY $x18\n%1:_(s32) = COPY $x19\n%2:_(s32) = COPY $x20\n%3:_(s64) = G_MERGE_VALUES %1, %2\n\
                %4:_(s8) = G_CONSTANT i8 7\nG_MEMSET %0, %4, %3, 0 :: (store (s8))";
    check("riscv32-linux-gnu", body, &[("$x12 = COPY %1", "$x12 = COPY %5")]);
}
