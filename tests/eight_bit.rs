//! The worked example of a machine with 8 bits.

mod common;

use common::{file_of, gisel, outcome};

const TABLE: [&str; 2] = ["--target", "examples/eight-bit"];

#[test]
fn its_tests_pass_and_are_not_refuted() {
    for command in [&["test"][..], &["verify", "--need", "tested", "--solver-time", "0"]] {
        let (status, output, errors) = outcome(gisel().args(command).arg("examples/eight-bit/tests").args(TABLE));
        assert_eq!(status, 0, "{output}{errors}");
    }
}

#[test]
fn a_shift_by_a_variable_is_a_loop_with_the_right_result() {
    let file =
        file_of("%0:_(s8) = COPY $a\n%1:_(s8) = COPY $x\n%2:_(s8) = G_ASHR %0, %1\n$a = COPY %2\nRTS implicit $a");
    let (_, output, errors) = outcome(gisel().args(["legalize", "-"]).args(TABLE).stdin(file.as_str()));
    assert!(output.contains("G_PHI") && output.contains("G_SHR_CARRY"), "{output}{errors}");
    for (amount, expected) in [("$x=0", "$a = 0x94"), ("$x=1", "$a = 0xca"), ("$x=7", "$a = 0xff")] {
        let run = gisel().args(["run", "-", "--legalize", "--set", "$a=0x94", "--set", amount]).args(TABLE);
        let (_, result, errors) = outcome(run.stdin(file.as_str()));
        assert!(result.contains(expected), "{result}{errors}");
    }
}

#[test]
fn arguments_on_the_stack_are_followed_through_arithmetic_on_bytes() {
    let file = file_of(
        "%0:_(p0) = COPY $p\n%1:_(s64) = G_LOAD %0 :: (load (s64))\n%2:_(s64) = G_FMA %1, %1, %1\n\
         G_STORE %2, %0 :: (store (s64))",
    );
    let verify = gisel().args(["verify", "-", "--need", "tested", "--solver-time", "0"]).args(TABLE);
    let (status, output, errors) = outcome(verify.stdin(file.as_str()));
    assert_eq!(status, 0, "{output}{errors}");
}

#[test]
fn one_loop_may_follow_another_at_once() {
    let file =
        file_of("%0:_(s8) = COPY $a\n%1:_(s8) = COPY $x\n%2:_(s8) = G_ROTR %0, %1\n$a = COPY %2\nRTS implicit $a");
    let verify = gisel().args(["verify", "-", "--need", "tested", "--solver-time", "0"]).args(TABLE);
    let (status, output, errors) = outcome(verify.stdin(file.as_str()));
    assert_eq!(status, 0, "{output}{errors}");
}
