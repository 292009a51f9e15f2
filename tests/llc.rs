//! Running `llc` on batches of functions, and the commands that survey a table: `import`, `check` and `diff`.
#![cfg(unix)]

mod common;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use common::{gisel, outcome};
use gisel::inspect::llc::{Complaint, Llc, Stage, machine_instructions};
use gisel::mir::MirFile;
use gisel::rules::TargetOptions;
use tempfile::TempDir;

fn function(name: &str, body: &str) -> String {
    let body: String = body.lines().map(|line| format!("    {line}\n")).collect();
    format!("---\nname: {name}\nlegalized: true\ntracksRegLiveness: true\nbody: |\n  bb.0:\n{body}...\n")
}

#[test]
fn a_silent_crash_or_hang_costs_only_its_own_function() {
    let folder = tempfile::tempdir().unwrap();
    let program = folder.path().join("llc");
    let script = "#!/bin/sh\ninput=$(cat)\n\
        case $input in *crashes*) exit 139;; *hangs*) while :; do :; done;; esac\nprintf '%s\\n' \"$input\"\n";
    fs::write(&program, script).unwrap();
    fs::set_permissions(&program, fs::Permissions::from_mode(0o755)).unwrap();
    let text = ["a", "crashes", "b", "hangs", "c"].map(|name| function(name, "")).concat();
    let replies = Llc::new(program, &TargetOptions::default()).run(Stage::Legalize, &MirFile::split(&text).unwrap());
    let (kept, crashed) = (|name| Ok(function(name, "")), Err(Complaint::Crashed("llc crashes".into())));
    assert_eq!(replies.unwrap(), [kept("a"), crashed, kept("b"), Err(Complaint::Hung), kept("c")]);
}

#[test]
#[ignore = "needs llc-22"]
fn each_function_gets_its_own_assembly_or_complaint() {
    let sum = "liveins: $w0\n%0:_(s32) = COPY $w0\n%1:_(s32) = G_ADD %0, %0\n$w0 = COPY %1\nRET_ReallyLR implicit $w0";
    let bodies = [sum.to_owned(), sum.replace("G_ADD", "G_NONE"), sum.replace("G_ADD", "G_FREM"), sum.to_owned()];
    let names = ["a", "b", "c", "d"];
    let module = names.map(|name| format!("  define void @{name}() {{ unreachable }}\n")).concat();
    let functions: String = names.iter().zip(&bodies).map(|(name, body)| function(name, body)).collect();
    let text = format!("--- |\n{module}...\n{functions}");
    let llc = Llc::new("llc-22", &TargetOptions { triple: "aarch64".into(), ..TargetOptions::default() });
    assert_eq!(llc.release().unwrap(), 22);
    let replies = llc.run(Stage::Finish, &MirFile::split(&text).unwrap()).unwrap();
    let [Ok(first), Err(Complaint::Invalid(_)), Err(Complaint::Refused(why)), Ok(last)] = &replies[..] else {
        panic!("{replies:?}")
    };
    assert!(why.contains("G_FREM"), "{why}");
    assert_eq!([first, last].map(|assembly| machine_instructions(assembly).count()), [2, 2]);

    let wrong = Llc::new("llc-22", &TargetOptions { triple: "nothing".into(), ..TargetOptions::default() });
    assert!(wrong.run(Stage::Legalize, &MirFile::split(&text).unwrap()).is_err());
}

/// Runs `gisel` in a folder, and gives its status and output.
fn run(folder: &Path, words: &str) -> (i32, String) {
    let (status, output, errors) = outcome(gisel().current_dir(folder).args(words.split(' ')));
    (status, output + &errors)
}

/// A folder with the table `mine`, which extends a built-in one by these sections.
fn heir(of: &str, sections: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("mine")).unwrap();
    let text = format!("format: 2\ntarget: mine\nextends: [{of}]\n{sections}");
    fs::write(folder.path().join("mine/target.yaml"), text).unwrap();
    folder
}

#[test]
fn diff_without_files_sees_what_no_test_holds() {
    let folder = heir("amdgpu", "opcodes:\n  G_ADD, G_SUB:\n    - minScalar(0, s32) when gfx12-insts\n");
    let (status, output) = run(folder.path(), "diff --target amdgpu --to-target mine --cpu gfx1200");
    assert_eq!(status, 1, "{output}");
    assert!(output.starts_with("G_ADD, ") && output.contains(" on gfx1200\n    was legal, by "), "{output}");
    assert!(output.contains("now widenScalar, by `minScalar(0, s32) when gfx12-insts`"), "{output}");
    assert!(output.contains("for `G_ADD s16`, `G_SUB s16`"), "{output}");
    let (status, output) = run(folder.path(), "diff --target amdgpu --to-target mine --cpu gfx900");
    assert!(status == 0 && output.starts_with("0 queries change"), "{output}");
}

#[test]
fn diff_without_files_sees_into_an_expansion() {
    let table = |width| {
        format!(
            "format: 2\ntarget: toy\nextends: [generic]\nopcodes:\n  G_CONSTANT, G_XOR:\n    - legalFor(s32)\n  G_ABS:\n    \
             - expandFor(flip, s32)\nexpansions:\n  flip: |\n    %dst = * %x\n    =>\n    %dst = G_XOR %x, {width}\n"
        )
    };
    let folder = tempfile::tempdir().unwrap();
    for (name, width) in [("old", 1), ("new", 2)] {
        fs::create_dir(folder.path().join(name)).unwrap();
        fs::write(folder.path().join(name).join("target.yaml"), table(width)).unwrap();
    }
    let (status, output) = run(folder.path(), "diff --target old --to-target new");
    assert!(status == 1 && output.contains("`G_ABS s32`") && output.contains("G_CONSTANT i32 2"), "{output}");

    assert_eq!(run(folder.path(), "coverage --target old --to-target new --html page.html"), (0, String::new()));
    assert!(fs::read_to_string(folder.path().join("page.html")).unwrap().contains("\"G_ABS s32\""));
}

#[test]
fn check_sums_up_what_a_table_refuses() {
    let folder = tempfile::tempdir().unwrap();
    run(folder.path(), "new-target fresh");
    let (status, output) = run(folder.path(), "check --target ./fresh");
    assert!(status == 0 && output.contains("refused: ") && output.contains("G_FADD"), "{output}");
}

#[test]
fn a_failed_import_leaves_no_folder() {
    let folder = tempfile::tempdir().unwrap();
    let (status, output) = run(folder.path(), "import toy --llc ./absent --triple toy");
    assert!(status == 1 && output.contains("cannot run `./absent`"), "{output}");
    assert!(!folder.path().join("toy").exists());
}

#[test]
#[ignore = "needs llc-22"]
fn an_import_agrees_with_llc_and_legalizes() {
    let folder = tempfile::tempdir().unwrap();
    let (status, output) = run(folder.path(), "import m --llc llc-22 --triple mipsel-linux-gnu --cpu mips32r2");
    assert!(status == 0 && output.contains("Left to write") && !output.contains("Answered otherwise"), "{output}");
    let explain = |cpu: &str, query: &str| {
        outcome(gisel().current_dir(folder.path()).args(["explain", "--target", "m", "--cpu", cpu, query])).1
    };
    assert!(explain("mips32r2", "G_BSWAP s32").contains("G_BSWAP s32: legal"));
    assert!(explain("mips32", "G_BSWAP s32").contains("G_BSWAP s32: lower"));
    assert!(explain("mips32", "G_MUL s96").contains("G_UMULH"));
}

#[test]
#[ignore = "needs llc-22"]
fn check_against_llc_finds_each_kind_and_heeds_declarations() {
    let rules = "opcodes:\n  G_FREM:\n    - legalFor(s32)\n  G_BSWAP:\n    - lowerFor(s64)\n  \
                 G_SREM:\n    - unsupportedFor(\"no\", s32)\n  G_FSHL:\n    - scalarize(0)\n\
                 differences:\n  It is meant:\n    - legal G_BSWAP s64\n";
    let (status, output) = run(heir("aarch64", rules).path(), "check --target mine --llc llc-22 --cpu generic --quick");
    assert_eq!(status, 1, "{output}");
    for expected in ["illegal: G_FREM\n", "refused: G_SREM\n", "longer: G_FSHL\n", "1 samples: It is meant\n"] {
        assert!(output.contains(expected), "{expected}{output}");
    }
}

#[test]
#[ignore = "needs llc-22"]
fn diff_shows_the_final_code() {
    let folder = heir("aarch64", "opcodes:\n  G_BSWAP:\n    - lowerFor(s32)\n");
    let body = "liveins: $w0\n%0:_(s32) = COPY $w0\n%1:_(s32) = G_BSWAP %0\n$w0 = COPY %1\nRET_ReallyLR implicit $w0";
    fs::write(folder.path().join("a.mir"), function("a", body).replace("legalized: true\n", "")).unwrap();
    for files in ["a.mir ", ""] {
        let (status, output) =
            run(folder.path(), &format!("diff {files}--triple aarch64 --to-target mine --assembly llc-22"));
        assert!(status == 1 && output.contains("\n-    rev w") && output.contains("\n+    and w"), "{output}");
    }
}
