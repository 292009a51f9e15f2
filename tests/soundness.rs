//! What `proved` may be relied on for. Each test has a right result, which is proved without a solver, and wrong ones.

mod common;

use common::{file_of, gisel, outcome};
use pretty_assertions::assert_eq;

const START: &str = "bb.0:\n%p:_(p0) = COPY $x0\n%q:_(p0) = COPY $x1\n%a:_(s32) = COPY $w2\n%b:_(s32) = COPY $w3\n";
const END: &str = "\n$w0 = COPY %r\nRET_ReallyLR implicit $w0";
const CALL: &str = "BL @g, csr_aarch64_aapcs, implicit-def $lr, implicit $sp";
const MODULE: &str = "--- |\n  declare void @g()\n  define void @f() #0 { ret void }\n  attributes #0 = { nounwind }
  !0 = !{i32 0, i32 2}\n  !1 = !{i32 0, i32 9}\n...\n";

/// What `verify` prints about two files, with these further arguments.
fn verify(input: &str, result: &str, arguments: &str) -> (i32, String) {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, result).unwrap();
    let command = gisel().args(["verify", "-", "--against"]).arg(file.path()).args(arguments.split(' '));
    let (status, output, errors) = outcome(command.stdin(input));
    (status, output + &errors)
}

/// A function for AArch64 that leaves its result in `%r`.
fn with_result(body: &str) -> String {
    format!("{MODULE}{}", file_of(&format!("{START}{body}{END}")))
}

/// The file is proved to refine itself, and each change to it gets the verdict that follows it.
#[track_caller]
fn check_on(triple: &str, file: &str, changes: &[(&str, &str, &str)]) {
    for (old, new, expected) in [("", "", "proved")].iter().chain(changes) {
        let [old, new] = [old, new].map(|text| text.replace('\n', "\n    "));
        assert!(file.contains(&old), "no `{old}` in {file}");
        let (_, verdict) = verify(file, &file.replacen(&old, &new, 1), &format!("--triple {triple} --solver-time 0"));
        assert!(verdict.starts_with(expected), "`{old}` to `{new}`: {verdict}");
    }
}

#[track_caller]
fn check(body: &str, changes: &[(&str, &str, &str)]) {
    check_on("aarch64", &with_result(body), changes);
}

#[test]
fn a_call_or_an_unknown_instruction_may_change_memory_and_registers() {
    let (load, forwarded) = ("G_LOAD %p :: (load (s32))", "COPY %a");
    let around = |middle: &str| format!("G_STORE %a, %p :: (store (s32))\n{middle}\n%r:_(s32) = {load}");
    check(&around("%0:_(s32) = G_ADD %a, %b"), &[(load, forwarded, "proved")]);
    check(&around(CALL), &[(load, forwarded, "refuted"), (CALL, "", "refuted")]);
    check(
        &around("G_FENCE 4, 1"),
        &[(load, forwarded, "refuted"), ("4, 1", "5, 1", "refuted"), ("4, 1", "7, 1", "proved")],
    );
    check(&around("SVC 0"), &[(load, forwarded, "unknown")]);
    for (effect, verdict) in [(CALL, "refuted"), ("SVC 0", "unknown")] {
        let [before, after] = [format!("%r:_(s32) = COPY $w9\n{effect}"), format!("{effect}\n%r:_(s32) = COPY $w9")];
        check(&before, &[(&before, &after, verdict)]);
    }
}

#[test]
fn registers_overlap_as_the_table_says() {
    let [read, write] = ["%r:_(s32) = COPY $s1", "$d1 = COPY %p"];
    let both = format!("{read}\n{write}");
    check(&both, &[(&both, &format!("{write}\n{read}"), "refuted")]);
    let body = "%0:_(s64) = COPY $vgpr4_vgpr5\n%1:_(s32) = COPY $vgpr1\n$vgpr0_vgpr1 = COPY %0\n$vgpr2 = COPY %1";
    let swapped = "$vgpr0_vgpr1 = COPY %0\n%1:_(s32) = COPY $vgpr1";
    check_on("amdgcn", &file_of(body), &[("%1:_(s32) = COPY $vgpr1\n$vgpr0_vgpr1 = COPY %0", swapped, "refuted")]);
}

#[test]
fn address_spaces_alias_unless_the_table_says_otherwise() {
    for (space, verdict) in [(0, "refuted"), (3, "proved")] {
        let store = "G_STORE %v, %g :: (store (s32), addrspace 1)";
        let load = format!("%r:_(s32) = G_LOAD %o :: (load (s32), addrspace {space})");
        let body = format!(
            "%g:_(p1) = COPY $vgpr0_vgpr1\n%i:_(s64) = G_PTRTOINT %g\n%o:_(p{space}) = G_INTTOPTR %i
            %v:_(s32) = COPY $vgpr2\n{store}\n{load}\n$vgpr0 = COPY %r"
        );
        check_on("amdgcn", &file_of(&body), &[(&format!("{store}\n{load}"), &format!("{load}\n{store}"), verdict)]);
    }
}

#[test]
fn volatile_and_atomic_accesses_are_events() {
    let [first, second] = ["%0", "%1"].map(|name| format!("{name}:_(s32) = G_LOAD %p :: (volatile load (s32))"));
    let store = "G_STORE %a, %q :: (volatile store (s32))";
    let changes = [
        ("G_SUB %0, %1", "G_SUB %0, %0", "refuted"),
        (&*format!("{second}\n{store}"), &*format!("{store}\n{second}"), "refuted"),
        (store, &format!("{store}\n{store}"), "refuted"),
        ("G_STORE %a", "G_STORE %b", "refuted"),
    ];
    check(&format!("{first}\n{second}\n{store}\nG_STORE %b, %q :: (store (s32))\n%r:_(s32) = G_SUB %0, %1"), &changes);

    let (acquire, plain) = ("%0:_(s32) = G_LOAD %p :: (load acquire (s32))", "%r:_(s32) = G_LOAD %q :: (load (s32))");
    let both = format!("{acquire}\n{plain}");
    let changes = [
        (&*both, &*format!("{plain}\n{acquire}"), "refuted"),
        ("acquire", "monotonic", "refuted"),
        ("acquire", "syncscope(\"singlethread\") acquire", "refuted"),
        ("acquire", "seq_cst", "proved"),
    ];
    check(&both, &changes);
}

#[test]
fn a_frozen_value_is_one_value() {
    let body = "%u:_(s32) = G_IMPLICIT_DEF\n%dead:_(s32) = G_ADD %u, %a
        %s:_(s32) = nuw G_MUL %a, %b\n%r:_(s32) = G_FREEZE %s";
    check(body, &[("G_FREEZE", "COPY", "refuted")]);
    let body = "%u:_(s32) = G_IMPLICIT_DEF\n%f:_(s32) = G_FREEZE %u\n$w1 = COPY %f\n%r:_(s32) = G_ADD %f, %a";
    check(body, &[("G_FREEZE %u", "G_CONSTANT i32 0", "proved"), ("$w1 = COPY %f", "$w1 = COPY %u", "unknown")]);
}

#[test]
fn every_block_counts() {
    let pad = format!(
        "bb.0:\nsuccessors: %bb.1, %bb.2\n%a:_(s32) = COPY $w2\n{CALL}\nG_BR %bb.2
        bb.1 (landing-pad):\n%x:_(s32) = G_ADD %a, %a\n$w0 = COPY %x\nRET_ReallyLR implicit $w0\nbb.2:\nRET_ReallyLR"
    );
    check_on(
        "aarch64",
        &(MODULE.to_owned() + &file_of(&pad)),
        &[("G_ADD", "G_MUL", "refuted"), (" (landing-pad)", "", "unknown")],
    );

    // No test goes round this loop often enough.
    let late = "%zero:_(s32) = G_CONSTANT i32 0\n%one:_(s32) = G_CONSTANT i32 1\n%limit:_(s32) = G_CONSTANT i32 100000
        bb.1:\n%i:_(s32) = G_PHI %zero, %bb.0, %n, %bb.1\n%n:_(s32) = G_ADD %i, %one
        %more:_(s1) = G_ICMP intpred(ult), %n, %limit\nG_BRCOND %more, %bb.1\nbb.2:\n%r:_(s32) = G_XOR %n, %a";
    check(
        late,
        &[("G_XOR", "G_OR", "unknown"), ("G_PHI %zero", "G_PHI %one", "unknown"), ("(ult)", "(ule)", "unknown")],
    );
}

#[test]
fn an_opaque_instruction_has_all_its_operands() {
    let body = "%w:gpr64 = COPY $x5\n%0:gpr32 = UBFMWri %w.sub_32, 3, 5\n%r:_(s32) = COPY %0";
    check(body, &[("3, 5", "5, 3", "unknown"), (".sub_32", ".hsub", "unknown"), ("COPY $x5", "COPY $x6", "unknown")]);
    let body = "%r:_(s32) = G_INTRINSIC intrinsic(@llvm.aarch64.crc32w), %a, %b";
    check(body, &[("%a, %b", "%b, %a", "unknown"), ("G_INTRINSIC", "nnan G_INTRINSIC", "refuted")]);
}

#[test]
fn a_result_claims_nothing_that_the_input_does_not() {
    for flag in ["nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc"] {
        let body = format!("%0:_(s32) = {flag} G_FMUL %a, %b\n%r:_(s32) = G_FDIV %b, %0");
        check(&body, &[("G_FDIV", &format!("{flag} G_FDIV"), "refuted")]);
    }
    let changes = [
        ("(load", "(invariant load", "refuted"),
        ("(load", "(dereferenceable load", "refuted"),
        ("(s32), !range", "(s32), align 8, !range", "refuted"),
        ("!range !1", "!range !0", "refuted"),
        (", !range !1", "", "proved"),
        ("i32 9}", "i32 3}", "refuted"),
        ("G_PTR_ADD", "nuw G_PTR_ADD", "refuted"),
        ("nusw G_PTR_ADD", "inbounds G_PTR_ADD", "unknown"),
    ];
    check(
        "%o:_(s64) = G_PTRTOINT %q\n%0:_(p0) = nusw G_PTR_ADD %p, %o\n%r:_(s32) = G_LOAD %0 :: (load (s32), !range !1)",
        &changes,
    );

    let frame =
        with_result("%r:_(s32) = COPY %a").replace("body:", "stack:\n  - { id: 0, size: 8, alignment: 8 }\nbody:");
    let changes = [
        ("size: 8", "size: 4", "refuted"),
        ("alignment: 8", "alignment: 4", "refuted"),
        ("size: 8", "size: 9", "proved"),
    ];
    check_on("aarch64", &frame, &changes);
}

#[test]
fn signs_keep_the_bits_of_a_nan_and_strict_operations_stay_strict() {
    let by_subtraction = "%z:_(s32) = G_FCONSTANT float -0.0\n%r:_(s32) = G_FSUB %z, %a";
    check("%r:_(s32) = G_FNEG %a", &[("%r:_(s32) = G_FNEG %a", by_subtraction, "refuted")]);
    let changes = [("G_STRICT_FMUL", "G_FMUL", "refuted"), ("G_STRICT_FMUL", "nofpexcept G_STRICT_FMUL", "refuted")];
    check("%0:_(s32) = G_STRICT_FMUL %a, %b\n%r:_(s32) = COPY %a", &changes);
    // The callee may change the rounding mode.
    let twice =
        format!("%0:_(s32) = G_STRICT_FADD %a, %b\n{CALL}\n%1:_(s32) = G_STRICT_FADD %a, %b\n%r:_(s32) = COPY %1");
    check(&twice, &[("COPY %1", "COPY %0", "unknown")]);
}

#[test]
fn a_denormal_is_not_canonical_where_the_mode_flushes_it() {
    let quieted = "%n:_(s1) = G_FCMP floatpred(uno), %a, %a\n%c:_(s32) = G_FCONSTANT float 0x7FF8000000000000\n\
        %r:_(s32) = G_SELECT %n, %c, %a";
    let canonical = "%r:_(s32) = G_FCANONICALIZE %a";
    check(canonical, &[(canonical, quieted, "tested")]);
    let flushing = with_result(canonical).replace("nounwind", "\"denormal-fp-math\"=\"preserve-sign,preserve-sign\"");
    check_on("aarch64", &flushing, &[(canonical, quieted, "refuted")]);
}

#[test]
fn need_sets_the_exit_status() {
    let [input, tested, unknown] = ["G_ADD %a, %a", "G_SUB %a, %0", "G_INTRINSIC intrinsic(@twice), %a"]
        .map(|sum| with_result(&format!("%z:_(s32) = G_CONSTANT i32 0\n%0:_(s32) = G_SUB %z, %a\n%r:_(s32) = {sum}")));
    let statuses = |need| [&input, &tested, &unknown].map(|it| verify(&input, it, &format!("--solver-time 0{need}")).0);
    assert_eq!(["", " --need tested", " --need proved"].map(statuses), [[0, 0, 0], [0, 0, 1], [0, 1, 1]]);
}

#[test]
fn verifying_nothing_is_a_failure() {
    let (status, _, errors) = outcome(gisel().args(["verify", "tests/subjects", "mir-tests/x86", "--function", "pol"]));
    assert!(status == 2 && errors.contains("no function called `pol`"), "{errors}");
    let failed = with_result("%r:_(s32) = G_ADD %a, %undefined").replace("body:", "failedISel: true\nbody:");
    let (status, output) = verify(&failed, &failed, "--triple aarch64");
    assert!(status == 1 && output.starts_with("skipped f: it is marked failedISel"), "{output}");
}

#[test]
fn time_grows_with_the_function() {
    let count = 1000;
    let objects: String = (0..count).map(|id| format!("  - {{ id: {id}, size: 3, alignment: 4 }}\n")).collect();
    let step = |id| {
        format!(
            "%s{id}:_(p0) = G_FRAME_INDEX %stack.{id}\n%v{id}:_(s24) = G_LOAD %p :: (load (s24), align 1)
            G_STORE %v{id}, %s{id} :: (store (s24), align 4)\n"
        )
    };
    let body = (0..count).map(step).collect::<String>() + "%r:_(s32) = COPY %a";
    let file = with_result(&body).replace("body:", &format!("stack:\n{objects}body:"));
    let (_, output, errors) = outcome(gisel().args("verify - --triple aarch64 --solver-time 0".split(' ')).stdin(file));
    assert!(output.starts_with("proved"), "{output}{errors}");
}

#[test]
#[cfg(unix)]
fn a_solver_that_hangs_or_crashes_proves_nothing() {
    use std::os::unix::fs::PermissionsExt;
    let folder = tempfile::tempdir().unwrap();
    let input = with_result("%r:_(s32) = G_ROTL %a, %b");
    let scripts = [
        ("while read line; do :; done", "z3 ran out of time"),
        ("kill -SEGV $$", "z3 crashed"),
        ("echo unsat", "z3 crashed"),
    ];
    for (script, reason) in scripts {
        let path = folder.path().join("z3");
        std::fs::write(&path, format!("#!/bin/sh\n{script}\n")).unwrap();
        std::fs::set_permissions(&path, std::fs::Permissions::from_mode(0o755)).unwrap();
        let command = gisel().args("verify - --triple aarch64".split(' ')).env("PATH", folder.path());
        let (_, output, _) = outcome(command.stdin(input.as_str()));
        assert!(output.starts_with("tested") && output.contains(reason), "{output}");
    }
}
