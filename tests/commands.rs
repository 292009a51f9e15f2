//! `gisel legalize` and `gisel llc`, as a user or a script calls them.

mod common;

use std::fs;
use std::io::Read;
use std::process::{Command, Stdio};

use common::{file_of, gisel, outcome};
use pretty_assertions::assert_eq;

const MULTIPLY: &str =
    "%0:_(s32) = COPY $vgpr0\n%1:_(s16) = G_TRUNC %0\n%2:_(s16) = G_MUL %1, %1\nS_NOP 0, implicit %2";
const UNSUPPORTED: &str = "%0:_(p1) = COPY $vgpr0_vgpr1\n%1:_(s8) = G_CONSTANT i8 1
    %2:_(s8) = G_ATOMICRMW_ADD %0, %1 :: (load store monotonic (s8), addrspace 1)";

fn named(name: &str, body: &str) -> String {
    file_of(body).replace("name: f", &format!("name: {name}"))
}

fn llc(flags: &str, input: &str) -> (i32, String, String) {
    outcome(gisel().args(["llc", "-mtriple=amdgcn", "-run-pass=legalizer"]).args(flags.split_whitespace()).stdin(input))
}

fn keeps_halves((status, output, errors): (i32, String, String)) -> bool {
    assert_eq!(status, 0, "{errors}");
    output.contains("(s16) = G_MUL")
}

#[test]
fn the_target_comes_from_options_then_attributes_then_the_run_line() {
    let plain = format!(
        "# RUN: llc -mtriple=amdgcn -mcpu=fiji -run-pass=legalizer %s -o - | FileCheck %s\n{}",
        file_of(MULTIPLY)
    );
    let module =
        "\n--- |\n  define void @f() #0 { ret void }\n  attributes #0 = { \"target-cpu\"=\"tahiti\" }\n...\n---";
    let attributed = plain.replacen("\n---", module, 1);
    let legalize =
        |flags: &[&str], input: &str| keeps_halves(outcome(gisel().args(["legalize", "-"]).args(flags).stdin(input)));
    assert!(legalize(&[], &plain));
    assert!(!legalize(&["--features", "-16-bit-insts"], &plain));
    assert!(!legalize(&[], &attributed));
    assert!(legalize(&["--cpu", "fiji"], &attributed));
    // For llc, a function's own CPU wins, and -mattr comes last.
    assert!(!keeps_halves(llc("-mcpu=fiji", &attributed)));
    assert!(keeps_halves(llc("-mattr=+16-bit-insts", &attributed)));
}

#[test]
fn wrong_usage_has_status_2() {
    for (flags, cause) in [
        ("-mcpu=gfx9000", "did you mean"),
        ("-filetype=obj", "no option `filetype`"),
        ("-run-pass=regbankselect", "give legalizer or none"),
        ("-mtriple=pdp11", "no built-in table serves"),
    ] {
        let (status, _, errors) = llc(flags, &file_of(MULTIPLY));
        assert!(status == 2 && errors.contains(cause), "{flags}: {errors}");
    }
}

#[test]
fn a_failing_function_stops_the_run_or_is_marked() {
    let input = [named("refused", UNSUPPORTED), named("invalid", "G_BR %bb.4"), named("fine", MULTIPLY)].concat();
    let (status, _, errors) = llc("", &input);
    assert!(status == 1 && errors.contains("<stdin>:7:5") && errors.contains("<stdin>:13:10"), "{errors}");
    assert!(errors.contains("atomics.yaml:"), "the rule is named: {errors}");
    for (flag, warns) in [("-global-isel-abort=0", false), ("-global-isel-abort=2", true)] {
        let (status, output, errors) = llc(flag, &input);
        assert_eq!((status, errors.contains("warning")), (0, warns));
        assert_eq!(
            (output.matches("failedISel:      true").count(), output.matches("legalized: true").count()),
            (2, 1)
        );
    }
}

#[test]
fn the_output_does_not_depend_on_the_number_of_threads() {
    let input: String = (0..3000).map(|number| named(&format!("f{number}"), MULTIPLY)).collect();
    let one = llc("--jobs=1", &input);
    assert_eq!(one.1.matches("legalized: true").count(), 3000);
    assert!(one == llc("--jobs=5", &input));
}

#[test]
fn a_file_is_replaced_whole_or_not_at_all() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("in.mir");
    let in_place = || outcome(gisel().args(["legalize", "--target", "amdgpu", "-o"]).arg(&path).arg(&path)).0;
    let broken = named("fine", MULTIPLY) + &named("refused", UNSUPPORTED);
    fs::write(&path, &broken).unwrap();
    assert_eq!((in_place(), fs::read_to_string(&path).unwrap()), (1, broken));
    fs::write(&path, file_of(MULTIPLY)).unwrap();
    assert_eq!(in_place(), 0);
    assert!(fs::read_to_string(&path).unwrap().contains("(s32) = G_MUL"));
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn several_inputs_go_to_a_folder() {
    let folder = tempfile::tempdir().unwrap();
    ["a.mir", "b.mir"].iter().for_each(|name| fs::write(folder.path().join(name), file_of(MULTIPLY)).unwrap());
    let (status, _, errors) = outcome(
        gisel().current_dir(folder.path()).args("legalize --target amdgpu a.mir b.mir -o out --time".split(' ')),
    );
    assert_eq!((status, fs::read_dir(folder.path().join("out")).unwrap().count()), (0, 2));
    assert_eq!(
        errors.lines().map(|line| line.split(' ').next().unwrap()).collect::<Vec<_>>(),
        ["parse", "legalize", "print"]
    );
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_an_error() {
    let (status, _, errors) = llc("-o /dev/full", &file_of(MULTIPLY));
    assert!(status == 1 && errors.contains("cannot write /dev/full"), "{errors}");
}

#[test]
fn a_closed_pipe_ends_the_program_quietly() {
    let input = tempfile::NamedTempFile::new().unwrap();
    fs::write(&input, (0..3000).map(|number| named(&format!("f{number}"), MULTIPLY)).collect::<String>()).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_gisel"));
    let mut child = command
        .args(["legalize", "--target", "amdgpu"])
        .arg(input.path())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}

#[test]
#[cfg(unix)]
fn a_link_named_llc_takes_its_flags() {
    let folder = tempfile::tempdir().unwrap();
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_gisel"), folder.path().join("llc")).unwrap();
    let flags = "-march=amdgcn -mcpu fiji -O0 -verify-machineinstrs -run-pass legalizer -x mir -o -".split(' ');
    assert!(keeps_halves(outcome(
        snapbox::cmd::Command::new(folder.path().join("llc")).args(flags).stdin(file_of(MULTIPLY))
    )));
}

#[test]
fn ir_is_refused_with_the_remedy() {
    let (status, _, errors) = llc("", "define void @f() {\n  ret void\n}\n");
    assert!(status == 1 && errors.contains("-stop-before=legalizer"), "{errors}");
}

#[test]
fn a_phi_of_parts_is_split_and_its_unused_part_goes() {
    let input = file_of(
        "bb.0:\n%0:_(s32) = COPY $vgpr0\n%1:_(s32) = COPY $vgpr1\n%2:_(s64) = G_MERGE_VALUES %0, %1
         bb.1:\n%3:_(s64) = G_PHI %2, %bb.0, %7, %bb.1\n%4:_(s32), %5:_(s32) = G_UNMERGE_VALUES %3
         %6:_(s32) = G_ADD %4, %0\n%7:_(s64) = G_MERGE_VALUES %6, %5\n$vgpr0 = COPY %4\nG_BR %bb.1",
    );
    assert!(llc("", &input).1.contains("(s64) = G_PHI"));
    let output = llc("--split-phis --verify-fixpoint", &input).1;
    assert_eq!((output.matches("(s32) = G_PHI").count(), output.matches("s64").count()), (1, 0), "{output}");
}

#[test]
fn the_widest_operations_that_users_bring_work() {
    for opcode in ["G_MUL", "G_SHL", "G_UDIV"] {
        let body = format!(
            "%0:_(p1) = COPY $vgpr0_vgpr1\n%1:_(s4096) = G_LOAD %0 :: (load (s4096), addrspace 1)
             %2:_(s4096) = G_LOAD %0 :: (volatile load (s4096), addrspace 1)
             %3:_(s4096) = {opcode} %1, %2\nG_STORE %3, %0 :: (store (s4096), addrspace 1)"
        );
        let (status, output, errors) = llc("-mcpu=gfx900", &file_of(&body));
        assert!(status == 0 && !output.contains("s4096"), "{opcode}: {errors}");
    }
}

#[test]
fn completions_name_the_commands() {
    assert!(outcome(gisel().args(["completions", "bash"])).1.contains("legalize"));
}

#[test]
fn what_follows_a_target_branch_keeps_its_place() {
    let input = file_of(
        "bb.0:\n%0:_(s32) = COPY $vgpr0\nbb.1:\n%1:_(s32) = UNLISTED %0, %bb.0\n%2:_(s32) = G_ADD %1, %1\n$vgpr0 = COPY %2",
    );
    let output = llc("", &input).1;
    assert!(output.find("UNLISTED").unwrap() < output.find("G_ADD").unwrap(), "{output}");
}
