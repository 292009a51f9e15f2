//! The interpreter and the refinement checker.

mod common;

use std::time::Duration;

use common::{PLAIN, file_of, function, gisel, outcome};
use gisel::semantics::{Conventions, Effort, Verdict, verify};
use pretty_assertions::assert_eq;

const INPUTS: &str = "%a:_(s32) = COPY $r0\n%b:_(s32) = COPY $r1\n%p:_(p1) = COPY $r2\n";

fn run(body: &str, settings: &[&str]) -> (i32, String, String) {
    outcome(
        gisel()
            .args(["run", "-"])
            .args(settings.iter().flat_map(|setting| ["--set", setting]))
            .stdin(file_of(&format!("{INPUTS}{body}"))),
    )
}

/// The verdict on two bodies that leave their result in `%r`.
fn check(specification: &str, implementation: &str, solver_seconds: u64) -> String {
    let [old, new] = [specification, implementation].map(|body| function(&format!("{INPUTS}{body}\n$r0 = COPY %r")));
    match verify(
        &old,
        &new,
        Conventions::plain(&PLAIN),
        Effort { trials: 2000, solver_time: Duration::from_secs(solver_seconds) },
    ) {
        Verdict::Proved => "proved".into(),
        Verdict::Tested { .. } => "tested".into(),
        Verdict::Unknown(reason) => format!("unknown: {reason}"),
        Verdict::Refuted(counterexample) => format!("refuted: {counterexample}"),
    }
}

#[track_caller]
fn assert_verdict(specification: &str, implementation: &str, expected: &str) {
    let verdict = check(specification, implementation, 0);
    assert!(verdict.starts_with(expected), "{verdict}");
}

#[test]
fn run_prints_registers_and_then_memory() {
    let body = "%0:_(s16) = G_LOAD %p :: (load (s16))\n%1:_(s32) = G_ANYEXT %0\n%2:_(s32) = nuw G_SUB %a, %b
        G_STORE %b, %p :: (store (s8))\n$r0 = COPY %1\n$r1 = COPY %2";
    let (status, output, _) = run(body, &["$r0=1", "$r1=0x102", "$r2=0x1000", "p1[0x1000]=0xbeef"]);
    assert_eq!(
        (status, output.as_str()),
        (0, "$r0 = 0xbeef (undefined bits 0xffff0000)\n$r1 = poison\np1[0x1000] = 0x2\n")
    );
}

#[test]
fn run_reports_undefined_behaviour_and_unset_registers() {
    let (status, _, errors) = run("%0:_(s32) = G_UDIV %a, %b\n$r0 = COPY %0", &["$r0=1"]);
    assert!(status == 1 && errors.contains("undefined behaviour") && errors.contains("taken to be 0: $r1"), "{errors}");
}

#[test]
fn run_binds_phis_all_at_once() {
    let body = "bb.1:\n%x:_(s32) = G_PHI %a, %bb.0, %y, %bb.1\n%y:_(s32) = G_PHI %b, %bb.0, %x, %bb.1
        %0:_(s1) = G_ICMP intpred(ult), %x, %y\nG_BRCOND %0, %bb.1\nbb.2:\n$r0 = COPY %x\n$r1 = COPY %y";
    assert_eq!(run(body, &["$r0=1", "$r1=2"]).1, "$r0 = 0x2\n$r1 = 0x1\n");
}

#[test]
fn moved_bits_are_proved_without_a_solver() {
    let by_shifts = "%c:_(s32) = G_CONSTANT i32 24\n%0:_(s32) = G_SHL %a, %c\n%r:_(s32) = G_LSHR %0, %c";
    assert_verdict("%0:_(s8) = G_TRUNC %a\n%r:_(s32) = G_ZEXT %0", by_shifts, "proved");
}

#[test]
fn a_result_may_define_what_the_input_leaves_open_but_not_the_reverse() {
    let [any, zero] =
        ["G_ANYEXT", "G_ZEXT"].map(|extension| format!("%0:_(s8) = G_TRUNC %a\n%r:_(s32) = {extension} %0"));
    assert_verdict(&any, &zero, "proved");
    assert_verdict(&zero, &any, "refuted");
    assert_verdict("%r:_(s32) = nsw G_ADD %a, %b", "%r:_(s32) = G_ADD %a, %b", "proved");
    assert_verdict("%r:_(s32) = G_ADD %a, %b", "%r:_(s32) = nsw G_ADD %a, %b", "refuted");
}

#[test]
fn each_read_of_undefined_bits_sees_others_until_they_are_frozen() {
    let start = "%0:_(s1) = G_TRUNC %a\n%u:_(s32) = G_ANYEXT %0\n%f:_(s32) = G_FREEZE %u\n";
    let zero = format!("{start}%r:_(s32) = G_CONSTANT i32 0");
    let [twice, frozen] = ["%u", "%f"].map(|value| format!("{start}%r:_(s32) = G_SUB {value}, {value}"));
    assert_verdict(&zero, &twice, "refuted");
    assert_verdict(&zero, &frozen, "proved");
    assert_verdict(&frozen, &twice, "refuted");
    assert_verdict(&twice, &format!("{start}%r:_(s32) = G_CONSTANT i32 6"), "tested");
}

#[test]
fn poison_may_stand_for_undefined_bits_but_not_for_frozen_or_defined_ones() {
    let start = "%0:_(s16) = G_TRUNC %a\n%1:_(s16) = nuw G_ADD %0, %0\n%2:_(s16) = G_FREEZE %1\n";
    let [any, frozen, high, low] =
        ["G_ANYEXT %0", "G_MERGE_VALUES %0, %2", "G_MERGE_VALUES %0, %1", "G_MERGE_VALUES %1, %0"]
            .map(|value| format!("{start}%3:_(s32) = {value}\n%r:_(s32) = G_XOR %3, %b"));
    assert_verdict(&any, &high, "tested");
    assert_verdict(&any, &low, "refuted");
    assert_verdict(&frozen, &high, "refuted");
}

#[test]
fn a_result_may_claim_no_more_of_memory() {
    let load = |access: &str| format!("%0:_(s32) = G_LOAD %p :: ({access})\n%r:_(s8) = G_TRUNC %0");
    assert_verdict(&load("load (s8), align 4"), &load("load (s32)"), "proved");
    assert_verdict(&load("load (s8), align 2"), &load("load (s32), align 2"), "refuted: `%0:_(s32) = G_LOAD");
    assert_verdict(&load("load (s8)"), &load("load (s8), align 2"), "refuted");
    assert_verdict(&load("volatile load (s8)"), &load("load (s8)"), "refuted");
    assert_verdict("G_STORE %a, %p :: (store (s32))\n%r:_(s32) = COPY %a", "%r:_(s32) = COPY %a", "refuted: p1[");
}

#[test]
fn the_sign_of_a_zero_counts() {
    let from_zero = "%0:_(s32) = G_FCONSTANT float 0.0\n%r:_(s32) = G_FSUB %0, %a";
    assert_verdict("%r:_(s32) = nnan G_FNEG %a", from_zero, "refuted: $r0 should be 0x80000000, but is 0x0");
    assert_verdict("%r:_(s32) = nnan nsz G_FNEG %a", from_zero, "tested");
}

#[test]
fn what_has_no_meaning_is_not_refuted() {
    assert_verdict(
        "%r:_(s32) = G_ADD %a, %b",
        "%r:_(s32) = G_INTRINSIC intrinsic(@add), %a, %b",
        "unknown: add has no known meaning",
    );
}

#[test]
#[ignore = "needs z3"]
fn the_solver_proves_and_finds_what_tests_miss() {
    let by_carries = "%0:_(s32) = G_OR %a, %b\n%1:_(s32) = G_AND %a, %b\n%r:_(s32) = G_ADD %0, %1";
    assert_eq!([0, 20].map(|seconds| check("%r:_(s32) = G_ADD %a, %b", by_carries, seconds)), ["tested", "proved"]);
    let but_one = "%c:_(s32) = G_CONSTANT i32 123456789\n%0:_(s32) = G_BSWAP %a\n%1:_(s1) = G_ICMP intpred(eq), %0, %c
        %r:_(s32) = G_SELECT %1, %c, %a";
    assert_eq!(check("%r:_(s32) = COPY %a", but_one, 0), "tested");
    assert_eq!(check("%r:_(s32) = COPY %a", but_one, 20), "refuted: $r0 should be 0x15cd5b07, but is 0x75bcd15");
}
