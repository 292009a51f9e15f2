//! `gisel llc` in the place of `llc` in LLVM's tests.

mod common;

use std::collections::BTreeMap;
use std::process::Command;

use common::{file_of, gisel, outcome};
use gisel::mir::MirFile;
use pretty_assertions::assert_eq;

const OUT_OF_ORDER: &str = "\
---
name: f
jumpTable:
  kind: inline
  entries:
    - id: 0
      blocks: [ '%bb.7', '%bb.3' ]
registers:
  - { id: 0, class: _ }
  - { id: 9, class: _, preferred-register: '%4' }
body: |
  bb.3:
    liveins: $x0
    %4:_(s32) = COPY $w0
    %named:_(s32) = G_ADD %4, %4
    %2:_(s32) = G_ADD %named, %4
    G_BRCOND %2, %bb.1
  bb.7:
    successors: %bb.1(3)
    %9:_(s32) = G_SUB %2, %4
    %0:_(s32) = G_SUB %2, %9
    $w0 = COPY %0
  bb.1:
    RET_ReallyLR
...
";
const REFUSED: &str = "%7:_(p0) = COPY $x0\n%3:_(s256) = G_IMPLICIT_DEF
    %5:_(s256) = G_ATOMICRMW_ADD %7, %3 :: (load store monotonic (s256))";

fn llc(flags: &str, input: &str) -> (i32, String, String) {
    outcome(
        gisel().args(["llc", "-mtriple=aarch64", "-run-pass=legalizer"]).args(flags.split_whitespace()).stdin(input),
    )
}

/// The body of each function that has not failed, by its name.
fn bodies(text: &str) -> BTreeMap<String, String> {
    let documents = MirFile::split(text).unwrap().documents.into_iter().filter(|document| !document.has_failed());
    documents.map(|it| (it.name().into_owned(), it.text.split_once("\nbody:").unwrap().1.to_owned())).collect()
}

#[test]
fn blocks_and_registers_are_numbered_as_by_llc() {
    let (_, output, _) = llc("", OUT_OF_ORDER);
    let lines = [
        "             |",
        "  bb.0:",
        "    successors: %bb.2(0x40000000), %bb.1(0x40000000)",
        "    liveins: $x0",
        "  ",
        "    %2:_(s32) = COPY $w0",
        "    %named:_(s32) = G_ADD %2, %2",
        "    %4:_(s32) = G_ADD %named, %2",
        "    G_BRCOND %4(s32), %bb.2",
        "  ",
        "  bb.1:",
        "    successors: %bb.2(0x80000000)",
        "  ",
        "    %1:_(s32) = G_SUB %4, %2",
        "    %0:_(s32) = G_SUB %4, %1",
        "    $w0 = COPY %0(s32)",
        "  ",
        "  bb.2:",
        "    RET_ReallyLR\n",
    ];
    assert_eq!(bodies(&output)["f"], lines.join("\n"));
    assert!(output.contains("[ '%bb.1', '%bb.0' ]") && output.contains("id: 1, class: _, preferred-register: '%2'"));
    assert!(!llc("-simplify-mir", OUT_OF_ORDER).1.contains("successors"));
    let (_, kept, _) = outcome(gisel().args(["legalize", "-", "--target", "aarch64"]).stdin(OUT_OF_ORDER));
    assert!(kept.contains("  bb.7:\n") && kept.contains("%9:_(s32) = G_SUB %2, %4") && !kept.contains(" \n"));
}

#[test]
fn fixed_objects_are_numbered_from_the_last() {
    let objects = "fixedStack:\n  - { id: 0, offset: 8, size: 8 }\n  - { id: 7, offset: 0, size: 8 }\nbody:";
    let body = "%0:_(p0) = G_FRAME_INDEX %fixed-stack.7\n%1:_(s64) = G_LOAD %0 :: (load (s64) from %fixed-stack.7)\n$x0 = COPY %1";
    let (_, output, _) = llc("", &file_of(body).replace("body:", objects));
    assert!(output.contains("{ id: 1, offset: 8,") && output.contains("{ id: 0, offset: 0,"), "{output}");
    assert_eq!(output.matches("%fixed-stack.0").count(), 2);
}

#[test]
fn no_edge_is_made_up_after_an_unknown_instruction() {
    assert!(!llc("", &file_of("bb.0:\nSOME_JUMP\nbb.1:\nRET_ReallyLR")).1.contains("successors"));
}

#[test]
fn check_lines_do_not_reach_file_check() {
    let module = "--- |\n  ; CHECK: in the module\n  define void @f() { ret void }\n...\n";
    let function = file_of(&format!("; CHECK: in the body\n{REFUSED}")).replace("body:", "# CHECK: above\nbody:");
    let test = format!("# RUN: llc %s -o - | FileCheck %s\n{module}{function}");
    let (status, output, _) = llc("-global-isel-abort=0", &test);
    assert!(status == 0 && !output.contains("CHECK") && !output.contains("RUN") && output.contains("define void @f"));
    assert!(llc("-global-isel-abort=0", &test.replace(" | FileCheck %s", "")).1.starts_with("# RUN: llc"));
}

#[test]
fn a_marked_function_gets_a_remark_if_the_pattern_matches() {
    let remark = "remark: <unknown>:0:0: unable to legalize instruction: %2:_(s256) = G_ATOMICRMW_ADD %0:_(p0), %1:_ \
                  :: (load store monotonic (s256)) (in function: f)\n";
    for flags in ["-global-isel-abort=2 -pass-remarks-missed=gisel*", "-global-isel-abort=0 -pass-remarks-missed .*"] {
        let (status, output, errors) = llc(flags, &file_of(REFUSED));
        assert_eq!((status, errors.as_str()), (0, remark));
        assert!(output.contains("failedISel:      true"), "{output}");
    }
    assert_eq!(llc("-global-isel-abort=0 -pass-remarks-missed=inline", &file_of(REFUSED)).2, "");
    assert_eq!(llc("-pass-remarks-missed=(", &file_of(REFUSED)).0, 2);
}

#[test]
fn the_flags_of_real_tests_are_accepted() {
    let flags = "-debugify-and-strip-all-safe -enable-cse-in-legalizer=0 -emit-call-site-info -frame-pointer all \
                 -function-sections -aarch64-neon-syntax=apple";
    assert_eq!(llc(flags, OUT_OF_ORDER), llc("", OUT_OF_ORDER));
    let test = "mir-tests/aarch64/addresses.mir";
    let large = llc(&format!("-code-model=large {test}"), "");
    assert!(large.0 == 0 && large != llc(test, ""));
    assert_eq!(llc(&format!("-code-model large {test}"), ""), large);
    assert_eq!(llc(&format!("-emulated-tls {test}"), ""), llc(&format!("{test} -emulated-tls"), ""));
    let spaced = ["llc", "-mtriple", "amdgcn", "-amdhsa-code-object-version", "5", "-run-pass", "none", "-"];
    assert_eq!(outcome(gisel().args(spaced).stdin(file_of("S_ENDPGM 0"))).0, 0);
}

/// `docs/with-llvm.md` says why these may differ.
fn is_exempt(ours: &str, theirs: &str) -> bool {
    let has_own_opcode =
        ours.split(' ').any(|word| word.starts_with("G_") && word.parse::<gisel::mir::Opcode>().is_err());
    has_own_opcode || [" !", ":_ =", ":_,", "/*"].iter().any(|mark| theirs.contains(mark))
}

/// `FOLDER` names other tests than our own.
#[test]
#[ignore = "needs llc-22"]
fn bodies_are_printed_byte_for_byte_as_by_llc() {
    let folder = std::env::var("FOLDER").unwrap_or(concat!(env!("CARGO_MANIFEST_DIR"), "/mir-tests").into());
    let paths = walkdir::WalkDir::new(folder).into_iter().map(|entry| entry.unwrap().into_path());
    let mut compared = 0;
    for path in paths.filter(|path| path.to_str().is_some_and(|it| it.ends_with(".mir") && !it.ends_with(".out.mir"))) {
        let text = std::fs::read_to_string(&path).unwrap();
        let Some(line) = MirFile::split(&text).unwrap().run_lines().next() else { continue };
        let flags = line.split(' ').filter(|word| word.starts_with("-m")).chain(["-run-pass=none", "-o", "-"]);
        let theirs = Command::new("llc-22").args(flags.clone()).arg(&path).output().unwrap().stdout;
        let (_, ours, _) = outcome(gisel().arg("llc").args(flags).arg(&path));
        let ours = bodies(&ours);
        for (name, theirs) in bodies(&String::from_utf8_lossy(&theirs)) {
            let Some(ours) = ours.get(&name) else { continue };
            let differs = |(ours, theirs): &(&str, &str)| ours != theirs && !is_exempt(ours, theirs);
            assert_eq!(ours.split('\n').zip(theirs.split('\n')).find(differs), None, "{name} in {}", path.display());
            compared += 1;
        }
    }
    assert!(compared > 100);
}
