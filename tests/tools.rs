//! The rule author's tools: `test`, `diff`, `explain`, `check`, `coverage` and `verify`.

mod common;

use std::fs;
use std::path::Path;

use common::{file_of, gisel, outcome};
use gisel::inspect::Setup;
use gisel::legalize::Legalizer;
use gisel::mir::Module;
use pretty_assertions::assert_eq;
use serde_json::Value;
use tempfile::TempDir;

const STORES: &str = "mir-tests/amdgpu/odd-stores.mir";

fn tool(words: &str) -> (i32, String, String) {
    outcome(gisel().args(words.split(' ')))
}

/// A folder with the stores' test and a copy of the AMDGPU table, in which `edit` has changed one file.
fn workspace(file: &str, edit: impl Fn(&str) -> String) -> TempDir {
    let (folder, root) = (tempfile::tempdir().unwrap(), Path::new(env!("CARGO_MANIFEST_DIR")));
    fs::create_dir(folder.path().join("mine")).unwrap();
    for entry in fs::read_dir(root.join("rules/amdgpu")).unwrap().map(Result::unwrap) {
        let text = fs::read_to_string(entry.path()).unwrap();
        fs::write(
            folder.path().join("mine").join(entry.file_name()),
            if entry.file_name() == file { edit(&text) } else { text },
        )
        .unwrap();
    }
    fs::copy(root.join(STORES), folder.path().join("stores.mir")).unwrap();
    folder
}

fn tool_in(folder: &TempDir, words: &str) -> (i32, String, String) {
    outcome(gisel().current_dir(folder.path()).args(words.split(' ')))
}

#[test]
fn the_mir_tests_pass() {
    let (status, output, errors) = tool("test mir-tests");
    assert_eq!(status, 0, "{output}{errors}");
}

#[test]
fn verify_refutes_none_of_the_mir_tests_and_proves_many() {
    let [proved, _, refuted, unknown, _] = verdicts("verify mir-tests --quiet --solver-time 0 --trials 200");
    assert!(proved >= 450 && refuted == 0 && unknown <= proved / 6, "{proved} proved, {unknown} unknown");
}

/// How many functions get each verdict, in the order of the last line.
fn verdicts(command: &str) -> [usize; 5] {
    let (status, output, errors) = tool(command);
    assert_eq!(status, 0, "{output}{errors}");
    let counts = output.lines().last().unwrap().split(' ').filter_map(|word| word.parse().ok());
    counts.collect::<Vec<_>>().try_into().unwrap()
}

#[test]
#[ignore = "needs z3"]
fn verify_proves_loops_and_calls_and_check_proves_samples() {
    assert_eq!(verdicts("verify tests/subjects --need proved --solver-time 20"), [5, 0, 0, 0, 0]);
    let (status, output, _) = tool("check --target tests/tables/unsound --prove --json");
    let report: Value = serde_json::from_str(&output).unwrap();
    let share = |opcode: &str| {
        let proofs = report["proofs"].as_array().unwrap().iter().find(|it| it["opcode"] == opcode).unwrap();
        proofs["proved"].as_f64().unwrap() / proofs["samples"].as_f64().unwrap()
    };
    assert_eq!((status, share("G_XOR"), share("G_ADD")), (1, 1.0, 0.0));
}

#[test]
#[ignore = "needs LLVM 22"]
fn llc_reads_the_expected_output() {
    for entry in
        walkdir::WalkDir::new(concat!(env!("CARGO_MANIFEST_DIR"), "/mir-tests")).into_iter().map(Result::unwrap)
    {
        if entry.file_name().to_string_lossy().ends_with(".out.mir") {
            let text = fs::read_to_string(entry.path()).unwrap();
            let flags = text.lines().next().unwrap().split(' ').filter(|word| word.starts_with("-m"));
            let llc = snapbox::cmd::Command::new("llc-22").args(flags).args([
                "-run-pass=none",
                "-verify-machineinstrs",
                "-o",
                "-",
            ]);
            let output = llc.arg(entry.path()).output().unwrap();
            let errors = String::from_utf8_lossy(&output.stderr);
            // LLVM 22 has no `bf16` type.
            assert!(output.status.success() || text.contains("bf16)"), "{}: {errors}", entry.path().display());
        }
    }
}

#[test]
fn a_library_user_takes_a_snapshot_in_one_line() {
    let input =
        common::function("%0:_(s32) = COPY $vgpr0\n%1:_(s8) = G_TRUNC %0\n%2:_(s32) = G_SEXT %1\n$vgpr0 = COPY %2");
    let output = Setup { module: &Module::default(), subtarget: &common::amdgpu("fiji") }
        .legalized(&mut Legalizer::new(), &input);
    insta::assert_snapshot!(output.unwrap(), @r"
    ---
    name:            f
    body:             |
      bb.0:
        %0:_(s32) = COPY $vgpr0
        %2:_(s32) = G_SEXT_INREG %0, 8
        $vgpr0 = COPY %2(s32)
    ...
    ");
}

#[test]
fn the_walk_through() {
    let rule = "    - minScalar(0, s32)\n";
    let folder =
        workspace("memory.yaml", |text| text.replacen(rule, &format!("    - lowerIfMemSizeNotPow2()\n{rule}"), 1));
    let (status, output, errors) = tool_in(&folder, "diff stores.mir --to-target mine");
    assert_eq!(status, 0, "{output}{errors}");
    assert!(output.contains("now lower, by `lowerIfMemSizeNotPow2()` at mine/memory.yaml:"), "{output}");
    assert!(
        output
            .ends_with("0 of 12 functions change: 0 instructions gained, 0 lost; 8 come out the same by other rules\n"),
        "{output}"
    );
    assert!(tool_in(&folder, "explain stores.mir:14 --target mine").1.contains("lower, by `lowerIfMemSizeNotPow2()`"));
    assert_eq!(tool_in(&folder, "verify stores.mir --target mine --all-runs --solver-time 0").0, 0);
}

#[test]
fn diff_blames_no_rule_between_equal_tables() {
    let (status, output, errors) = tool("diff mir-tests/amdgpu --to-target rules/amdgpu");
    assert_eq!(status, 0, "{output}{errors}");
    assert!(output.starts_with("0 of ") && output.ends_with("0 instructions gained, 0 lost\n"), "{output}");
}

#[test]
fn test_shows_a_change_and_accepts_it() {
    let rule = "    - minScalar(0, s32)\n";
    let folder =
        workspace("memory.yaml", |text| text.replacen(rule, &format!("    - legalIf(memBits == 24)\n{rule}"), 1));
    assert_eq!(tool_in(&folder, "test --update stores.mir").0, 0);
    let (status, output, _) = tool_in(&folder, "test stores.mir --target mine");
    assert!(status == 1 && output.contains("FAILED stores.mir: `store_s24` on tahiti, bonaire"), "{output}");
    assert_eq!(tool_in(&folder, "test --update stores.mir --target mine").0, 0);
    assert_eq!(tool_in(&folder, "test stores.mir --target mine").1, "1 passed, 0 failed\n");
}

#[test]
#[ignore = "takes long without optimization"]
fn check_names_the_cycle_that_a_wrong_bound_makes() {
    let folder = workspace("memory.yaml", |text| text.replacen("minScalar(0, s32)", "minScalar(0, s128)", 1));
    let (status, output, _) = tool_in(&folder, "check --target mine --cpu gfx900");
    assert!(status == 1 && output.contains("cycle: ") && output.contains("`minScalar(0, s128)`"), "{output}");
}

#[test]
fn leaving_out_a_rule_shows_what_it_did() {
    let explained: Value = serde_json::from_str(&tool(&format!("explain {STORES}:14 --json")).1).unwrap();
    let location = explained["instructions"][0]["answers"][0]["rule"]["location"].as_str().unwrap();
    let diff: Value = serde_json::from_str(&tool(&format!("diff {STORES} --without {location} --json")).1).unwrap();
    assert_eq!(diff["groups"][0]["cause"]["answers"][0][1]["location"], location);
    assert_eq!(
        tool(&format!("diff {STORES} --to-file {STORES}")).1,
        "0 of 12 functions change: 0 instructions gained, 0 lost\n"
    );
}

#[test]
#[ignore = "needs LLVM 22"]
fn diff_compares_with_llc() {
    let (_, output, errors) = tool(&format!("diff {STORES} --to-llc llc-22"));
    assert!(output.contains("+    %") && output.contains(" of 12 functions change"), "{output}{errors}");
}

#[test]
fn one_more_instruction_is_one_more_line() {
    let table = |extra: &str| {
        let lines = format!(
            "%x = G_XOR %a, %a\n    %y = G_AND %x, %a\n    {extra}\n    %z = G_AND %y, %x\n    %r = G_AND %z, %a"
        );
        let rules = "opcodes:\n  G_AND, G_XOR, G_FREEZE:\n    - legal()\n  G_ABS:\n    - expand(e)";
        format!(
            "format: 1\n{rules}\nexpansions:\n  e: |\n    %r = G_ABS %a\n    =>\n    {}\n",
            lines.replace("%a, %a", "G_FREEZE(%a), %a")
        )
    };
    let folder = tempfile::tempdir().unwrap();
    let body = file_of("%0:_(s32) = COPY $r0\n%1:_(s32) = G_ABS %0\n%2:_(s32) = G_ABS %1\n$r0 = COPY %1");
    fs::write(folder.path().join("a.mir"), format!("# RUN: gisel llc --target=%S -run-pass=legalizer %s\n{body}"))
        .unwrap();
    let [old, new] = ["", "%y = G_AND %y, %a"].map(|extra| {
        fs::write(folder.path().join("rules.yaml"), table(extra)).unwrap();
        assert_eq!(
            tool_in(&folder, "test --update a.mir"),
            (0, "updated a.mir\n0 passed, 1 updated, 0 failed\n".into(), "".into())
        );
        fs::read_to_string(folder.path().join("a.out.mir")).unwrap()
    });
    let signs: String =
        gisel::inspect::unified_diff(&old, &new).iter().map(|line| &line[..1]).filter(|&sign| sign != " ").collect();
    assert_eq!(signs, "-++", "{old}{new}");
}

#[test]
fn a_test_can_expect_a_refusal() {
    let folder = tempfile::tempdir().unwrap();
    let write = |flag| {
        let body = file_of("%0:_(s7) = G_READCYCLECOUNTER");
        fs::write(
            folder.path().join("a.mir"),
            format!("# RUN: llc -mtriple=amdgcn {flag} -run-pass=legalizer %s\n{body}"),
        )
        .unwrap();
    };
    write("");
    assert_eq!(tool_in(&folder, "test --update .").0, 1);
    write("-global-isel-abort=0");
    assert_eq!([tool_in(&folder, "test --update .").0, tool_in(&folder, "test .").0], [0, 0]);
    assert!(
        fs::read_to_string(folder.path().join("a.out.mir")).unwrap().contains("# Refused: in `f`: cannot legalize")
    );
}

#[test]
fn explain_says_why_a_rule_does_not_match() {
    let (_, output, _) = outcome(gisel().args(["explain", "G_XOR s64", "--target", "tests/tables/cycle", "--why"]));
    assert!(output.contains("rules.yaml:7: type(0) is s64, not == s32"), "{output}");
}

#[test]
fn check_finds_each_kind_of_fault() {
    for lint in ["cycle", "gap", "mistake", "shadowed", "stuck", "unsound", "unused"] {
        let (status, output, errors) = tool(&format!("check --target tests/tables/{lint} --json"));
        let report: Value = serde_json::from_str(&output).expect(&errors);
        let findings = report["findings"].as_array().unwrap();
        assert!(status == 1 && findings.iter().any(|finding| finding["lint"] == lint), "{output}");
    }
}

#[test]
fn verify_names_the_rule_at_fault_and_a_command_that_shows_it() {
    let input = tempfile::NamedTempFile::new().unwrap();
    fs::write(&input, file_of("%0:_(s32) = COPY $r0\n%1:_(s32) = COPY $r1\n%2:_(s32) = G_ADD %0, %1\n$r0 = COPY %2"))
        .unwrap();
    let (status, output, _) = outcome(gisel().args(["verify", "--target", "tests/tables/unsound"]).arg(input.path()));
    assert!(
        status == 1 && output.contains("at fault G_ADD s32: expand, by `expandFor(addWithoutCarries, s32)`"),
        "{output}"
    );
    let replay =
        |line: &str| Some(tool(&line.split_once("gisel ")?.1.replace('\'', "")).1.trim().replace("$r0 = ", ""));
    let [before, after] = &output.lines().filter_map(replay).collect::<Vec<_>>()[..] else { panic!("{output}") };
    assert!(output.contains(&format!("$r0 should be {before}, but is {after}")), "{output}");
}

#[test]
fn coverage_lists_what_is_not_exercised() {
    let input = file_of("%0:_(s32) = COPY $r0\n%1:_(s32) = G_XOR %0, %0\n$r0 = COPY %1");
    let (_, output, _) = outcome(gisel().args(["coverage", "-", "--target", "tests/tables/shadowed"]).stdin(input));
    assert!(output.contains("rules.yaml:7: lowerFor(s64)\n") && !output.contains("legalIf(isScalar(0))"), "{output}");
}

#[test]
#[cfg(unix)]
#[ignore = "needs Chromium"]
fn the_page_searches_and_shows_steps() {
    let folder = tempfile::tempdir().unwrap();
    let page = folder.path().join("page.html");
    assert_eq!(outcome(gisel().args(["coverage", "--target", "tests/tables/unsound", "--html"]).arg(&page)).0, 0);
    let user = r#"<script>$("input").value = "g_add"; $("input").oninput(); $('[title="G_ADD s32: expand"]').click()</script>"#;
    fs::write(&page, fs::read_to_string(&page).unwrap() + user).unwrap();
    // Chromium's sandbox does not start as root.
    let is_root = std::os::unix::fs::MetadataExt::uid(&fs::metadata(&page).unwrap()) == 0;
    let flags =
        "--headless --disable-gpu --no-first-run --disable-background-networking --disable-component-update --dump-dom";
    let browser =
        snapbox::cmd::Command::new("chromium").args(flags.split(' ').chain(is_root.then_some("--no-sandbox")));
    let (_, dom, errors) = outcome(browser.arg(format!("--user-data-dir={}", folder.path().display())).arg(&page));
    assert!(dom.contains("<li>G_ADD s32: expand, by `expandFor(addWithoutCarries, s32)`"), "{errors}");
    assert!(dom.contains("<th>G_ADD</th>") && !dom.contains("<th>G_XOR</th>"));
}
