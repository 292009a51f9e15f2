//! Each table in `tests/mistakes` has one kind of mistake, and must not load. So must none that is past a limit.

mod common;

use std::fs;

use common::{gisel, outcome};
use gisel::mir::{Opcode, Type};
use gisel::rules::{Query, Subtarget, Table, TargetOptions};

fn errors_of(name: &str, yaml: &str) -> String {
    let errors = Table::parse(name, yaml).err().unwrap_or_else(|| panic!("{name} loads"));
    errors.iter().map(|error| format!("{error}\n")).collect()
}

#[test]
fn each_has_its_place_and_cause() {
    let files = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/mistakes")).unwrap();
    let mut paths: Vec<_> = files.map(|file| file.unwrap().path()).collect();
    paths.sort();
    let report = |path: &std::path::PathBuf| {
        errors_of(path.file_name().unwrap().to_str().unwrap(), &fs::read_to_string(path).unwrap())
    };
    insta::assert_snapshot!(paths.iter().map(report).collect::<String>());
}

#[test]
fn a_table_of_format_1_has_its_mistakes_at_its_own_places() {
    let old = |lines: &str| {
        let table = "format: 1\nopcodes:\n  G_ABS: [expand(e)]\nexpansions:\n  e: |\n    %dst = G_ABS %x\n    =>\n";
        errors_of("old.yaml", &format!("{table}    {lines}\n"))
    };
    let after_a_hook = old(r#"%dst = G_ADD hook("inClass", %x, "gpr"), bits("a")"#);
    assert!(after_a_hook.starts_with("old.yaml:8:51: expected"), "{after_a_hook}");
    assert!(old("if bits(0) > 8: %y = %x\n    %dst = %y").starts_with("old.yaml:9:12: `%y` may be unbound"));
    assert!(old("if bits(0) > 8: %dst = %x").starts_with("old.yaml:8:5: `%dst` is a result"));
}

#[test]
fn the_program_refuses_a_hook_that_it_does_not_have() {
    let folder = tempfile::tempdir().unwrap();
    let table = "format: 1\nopcodes:\n  G_ABS:\n    - expandIf(false, hook(\"stackObjet\"))\n";
    fs::write(folder.path().join("rules.yaml"), table).unwrap();
    let (status, _, errors) = outcome(gisel().args(["check", "--target"]).arg(folder.path()));
    assert_eq!(status, 1);
    assert!(errors.contains("rules.yaml:4:23: there is no hook `stackObjet`; did you mean `stackObject`?"), "{errors}");
}

#[test]
fn what_is_past_a_limit_is_refused() {
    let lines = |count: usize, line: &dyn Fn(usize) -> String| (1..count).map(line).collect::<String>();
    for (yaml, cause) in [
        (format!("define:\n  a: {}", "[".repeat(200_000)), "brackets nest"),
        (format!("define:\n  a: '{}1{}'", "[".repeat(900), "]".repeat(900)), "nests more than 100 deep"),
        (format!("define:\n  a: {}s32", "G_ADD:".repeat(100_000)), "nests more than 100 deep"),
        (format!("unknown:\n  {}a", "- ".repeat(100_000)), "is not a section"),
        (
            format!("define:\n  d0(x): x\n{}", lines(30, &|n| format!("  d{n}(x): d{0}(x) + d{0}(x)\n", n - 1))),
            "written out",
        ),
        (
            format!("define:\n  d0: 1\n{}", lines(50_000, &|n| format!("  d{n}: d{}\n", n - 1))),
            "nest more than 32 deep",
        ),
    ] {
        let errors = errors_of("big.yaml", &format!("format: 2\n{yaml}\n"));
        assert!(errors.contains(cause), "{errors}");
    }
}

#[test]
fn what_grows_past_a_limit_as_it_runs_is_refused() {
    for (start, step, cause) in
        [("[]", "[x]", "nests more than"), ("[1]", "[x, x]", "too large"), ("'a'", "x + x", "a text may have")]
    {
        let yaml = format!(
            "format: 2\nopcodes:\n  G_ABS: [expand(e)]\nexpansions:\n  e: |\n    let x = {start}
    for i in range(0, 60000):\n      let x = {step}\n    keep\n"
        );
        let subtarget = Subtarget::new(Table::parse("t.yaml", &yaml).unwrap(), &TargetOptions::default()).unwrap();
        let mut function = common::function("%0:_(s32) = COPY $r0\n%1:_(s32) = G_ABS %0\n$r0 = COPY %1");
        let refusal = gisel::legalize::Legalizer::new().legalize(&mut function, &Default::default(), &subtarget.into());
        assert!(refusal.as_ref().is_err_and(|refusal| refusal.to_string().contains(cause)), "{refusal:?}");
    }
    let yaml = "format: 2\nopcodes:\n  G_ABS:\n    - legalIf(anyOf(range(0, 60000), anyOf(range(0, 60000), false)))\n";
    let subtarget = Subtarget::new(Table::parse("t.yaml", yaml).unwrap(), &TargetOptions::default()).unwrap();
    assert!(subtarget.decide(&Query::new(Opcode::G_ABS, &[Type::S32])).action.to_string().contains("steps"));
}

#[test]
fn a_long_chain_of_features_is_followed() {
    let chain: String = (1..100_000).map(|n| format!("  f{n}: [f{}]\n", n - 1)).collect();
    let table = Table::parse("chain.yaml", &format!("format: 2\nfeatures:\n  f0: []\n{chain}")).unwrap();
    let with = |features: &str| {
        Subtarget::new(table.clone(), &TargetOptions { features: features.into(), ..Default::default() }).unwrap()
    };
    assert!(with("+f99999").has_feature("f0"));
    assert!(!with("+f99999,-f0").has_feature("f99999"));
}
