//! `gisel fuzz` and `gisel reduce`, on tables with faults and on `llc`.

mod common;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use common::{file_of, gisel, outcome};
use pretty_assertions::assert_eq;

/// Three faults on top of a table that has none.
const FAULTY: &str = "\
format: 1
target: faulty
extends: [riscv]
opcodes:
  G_SMAX:
    - expandFor(unsignedMaximum, s64)
  G_ABDU:
    - unsupported(\"not today\")
  G_SAVGCEIL:
    - expand(byFloor)
  G_SAVGFLOOR:
    - expand(byCeiling)
expansions:
  byFloor: |
    %result = G_SAVGCEIL %a, %b
    =>
    %result = G_SAVGFLOOR %a, %b
  byCeiling: |
    %result = G_SAVGFLOOR %a, %b
    =>
    %result = G_SAVGCEIL %a, %b
  unsignedMaximum: |
    %result = G_SMAX %a, %b
    =>
    %result = G_UMAX %a, %b
";

/// Four blocks and a module, with one instruction that matters.
const LARGE: &str = "\
# RUN: llc -mtriple=riscv64 -mattr=+m,+f,+zbb -run-pass=legalizer %s -o -
--- |
  @counter = global i64 0
  define void @fine() { ret void }
  define void @large(ptr %p) #0 {
  entry:
    ret void
  }
  attributes #0 = { nounwind }
...
---
name: fine
body: |
  bb.0:
    PseudoRET
...
---
name: large
alignment: 4
tracksRegLiveness: true
stack:
  - { id: 0, size: 8, alignment: 8 }
body: |
  bb.0.entry:
    liveins: $x10, $x11, $x12
    %p:_(p0) = COPY $x10
    %a:_(s64) = COPY $x11
    %b:_(s64) = COPY $x12
    %slot:_(p0) = G_FRAME_INDEX %stack.0
    G_STORE %a, %slot :: (store (s64) into %stack.0)
    %loaded:_(<2 x s64>) = G_LOAD %p :: (load (<2 x s64>) from %ir.p)
    %pair:_(<2 x s64>) = G_BUILD_VECTOR %a, %b
  bb.1:
    %sum:_(<2 x s64>) = nsw G_ADD %loaded, %pair
    %less:_(s1) = G_ICMP intpred(slt), %a, %b
    G_BRCOND %less, %bb.3
  bb.2:
    %larger:_(<2 x s64>) = OPERATION %sum, %pair
  bb.3:
    %chosen:_(<2 x s64>) = G_PHI %sum, %bb.1, %larger, %bb.2
    G_STORE %chosen, %p :: (store (<2 x s64>) into %ir.p)
    PseudoRET
...
";

fn faulty_table() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("faulty table")).unwrap();
    fs::write(folder.path().join("faulty table/rules.yaml"), FAULTY).unwrap();
    folder
}

fn files(folder: &Path) -> BTreeMap<String, String> {
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    paths
        .map(|path| (path.file_name().unwrap().to_str().unwrap().to_owned(), fs::read_to_string(&path).unwrap()))
        .collect()
}

fn generic_opcodes(text: &str) -> Vec<&str> {
    text.split_once("\nbody:").unwrap().1.split_whitespace().filter(|word| word.starts_with("G_")).collect()
}

#[test]
fn each_fault_of_a_table_gets_one_small_report_that_reproduces_it() {
    let folder = faulty_table();
    let fuzz = |output: &str, jobs: &str| {
        let flags = ["fuzz", "--target", "faulty table", "--triple=riscv64", "--functions=600", "--trials=16"];
        let (status, printed, errors) =
            outcome(gisel().current_dir(folder.path()).args(flags).args(["-o", output, "-j", jobs]));
        assert_eq!(status, 1, "{printed}{errors}");
        files(&folder.path().join(output))
    };
    let reports = fuzz("found", "1");
    assert_eq!(reports, fuzz("again", "3"));
    assert_eq!(reports, fuzz("found", "2"), "a second run adds no copies");

    let wrong: Vec<_> = reports.iter().filter(|(name, _)| name.starts_with("wrong")).collect();
    let [(name, text)] = wrong[..] else { panic!("{reports:#?}") };
    assert!(text.contains("should be") && text.contains("inputs: $port") && text.contains("unsignedMaximum"), "{text}");
    assert!(generic_opcodes(text).len() <= 4, "{text}");
    let (status, verdict, _) = outcome(gisel().arg("verify").arg(folder.path().join("found").join(name)));
    assert!(status == 1 && verdict.starts_with("refuted"), "{verdict}");

    assert!(reports.keys().any(|name| name.starts_with("cycle-savg")), "{reports:#?}");
    assert_eq!(generic_opcodes(&reports["refusal-abdu.mir"]), ["G_ABDU"]);
    let (status, _, errors) = outcome(gisel().arg("legalize").arg(folder.path().join("found/refusal-abdu.mir")));
    assert!(status == 1 && errors.contains("not today"), "{errors}");
}

#[test]
fn a_refused_or_refuted_function_loses_all_that_does_not_matter() {
    let folder = faulty_table();
    for (opcode, account) in [("G_SMAX", "# The result is wrong:"), ("G_ABDU", "# The legalizer gives up:")] {
        let reduce = gisel().current_dir(folder.path()).args(["reduce", "-", "--target", "faulty table"]);
        let (status, reduced, errors) = outcome(reduce.stdin(LARGE.replace("OPERATION", opcode)));
        assert!(status == 0 && errors.contains("`large` went from 14 instructions"), "{errors}");
        assert_eq!(generic_opcodes(&reduced), [opcode], "{reduced}");
        assert!(reduced.contains(account) && reduced.contains(&format!(":_(s64) = {opcode}")), "{reduced}");
        for gone in ["--- |", "-mattr", "stack", "alignment", "bb.1"] {
            assert!(!reduced.contains(gone), "{gone} in {reduced}");
        }
        assert_eq!(
            outcome(gisel().args(["reduce", "-"]).stdin(reduced.clone())).1.split_once("---").unwrap().1,
            reduced.split_once("---").unwrap().1
        );
    }
}

#[test]
fn what_a_failure_needs_of_the_module_stays() {
    let module =
        "--- |\n  @other = global i32 0\n  @own = thread_local global i32 0\n  define void @f() { ret void }\n...\n";
    let body =
        file_of("%0:_(p0) = G_GLOBAL_VALUE @own\n%1:_(p0) = G_GLOBAL_VALUE @other\n$x10 = COPY %0\n$x11 = COPY %1");
    let reduce = gisel().args(["reduce", "-", "--triple", "riscv64-pc-windows"]);
    let (status, reduced, errors) = outcome(reduce.stdin(format!("{module}{body}")));
    assert_eq!((status, generic_opcodes(&reduced)), (0, vec!["G_GLOBAL_VALUE"]), "{errors}");
    let kept = ["@own", "@other"].map(|name| reduced.split_once("--- |").unwrap().1.matches(name).count());
    assert!(kept == [2, 0] || kept == [0, 2], "{reduced}");
}

#[test]
fn wrong_usage_has_status_2() {
    let sound = LARGE.replace("OPERATION", "G_SMAX");
    for (words, cause) in [
        (&["reduce", "-"][..], "nothing to reduce"),
        (&["reduce", "-", "--llc", "/no/such/llc"], "cannot run"),
        (&["fuzz"], "give --target"),
        (&["fuzz", "--target=riscv", "--llc", "/no/such/llc"], "cannot run"),
        (&["fuzz", "--target=riscv", "--cpu=pentium"], "pentium"),
    ] {
        let (status, _, errors) = outcome(gisel().args(words).stdin(sound.clone()));
        assert!(status == 2 && errors.contains(cause), "{words:?}: {errors}");
    }
}

/// Stands in for an `llc` that stops on one opcode, and hands back everything else as it is.
#[cfg(unix)]
#[test]
fn a_crash_of_llc_is_reported_and_reduced_without_a_table() {
    use std::os::unix::fs::PermissionsExt;
    let folder = tempfile::tempdir().unwrap();
    let program = folder.path().join("llc");
    let script = "#!/bin/sh\ncase $* in *--version*) echo LLVM version 22.1; exit;; esac\ninput=$(cat)\ncase $input in *nsw\\ G_ADD*) echo 'LLVM ERROR: ouch' >&2; exit 1;; esac\necho \"$input\"\n";
    fs::write(&program, script).unwrap();
    fs::set_permissions(&program, fs::Permissions::from_mode(0o755)).unwrap();
    let verify = gisel().args(["verify", "-", "--llc"]).arg(&program);
    let (status, verdicts, errors) = outcome(verify.stdin(LARGE.replace("OPERATION", "G_SMAX")));
    assert!(status == 1 && verdicts.starts_with("proved  fine") && errors.contains("in `large`"), "{verdicts}{errors}");
    let reduce = gisel().args(["reduce", "-", "--triple=sparc64", "--llc"]).arg(&program);
    let (status, reduced, errors) = outcome(reduce.stdin(LARGE.replace("OPERATION", "G_SMAX")));
    assert_eq!((status, generic_opcodes(&reduced)), (0, vec!["G_ADD"]), "{errors}");
    assert!(
        reduced.starts_with("# RUN: llc -mtriple=sparc64 -run-pass=legalizer %s -o -\n") && reduced.contains("ouch"),
        "{reduced}"
    );
}

#[test]
#[ignore = "needs llc-22"]
fn the_byte_swap_and_a_poison_flag_of_llvm_22_are_found() {
    let folder = tempfile::tempdir().unwrap();
    let flags = ["fuzz", "--triple=riscv64", "--cpu=sifive-u54", "--llc=llc-22", "--functions=1536", "-o"];
    let (status, printed, _) = outcome(gisel().args(flags).arg(folder.path()));
    let reports = files(folder.path());
    assert_eq!((status, generic_opcodes(&reports["wrong-bswap.mir"])), (1, vec!["G_BSWAP"]), "{printed}");
    let has_flag = |text: &String| ["= nuw", "= nsw", "= disjoint"].iter().any(|flag| text.contains(flag));
    let mut poisons = reports.iter().filter(|(name, text)| name.starts_with("poison") && has_flag(text));
    assert!(poisons.any(|(_, text)| generic_opcodes(text).len() <= 8), "{printed}");
}
