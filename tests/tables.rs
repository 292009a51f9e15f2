//! Rule files as people save and mistype them.

mod common;

use std::sync::Arc;

use gisel::legalize::Legalizer;
use gisel::mir::Module;
use gisel::rules::{Subtarget, Table, TargetOptions};

const TABLE: &str = "format: 2
target: toy
define:
  isWide: bits(0) > 32
opcodes:
  G_ABS:
    - expandIf(not isWide, twice)
  G_ADD:
    - legalFor(s32)
expansions:
  twice: |
    %dst = G_ABS %x
    =>
    %dst = G_ADD %x, %x
";

/// A legalized function, or the first error.
fn outcome(yaml: &str) -> Result<String, String> {
    let table = Table::parse("toy.yaml", yaml).map_err(|errors| errors[0].to_string())?;
    let subtarget = Arc::new(Subtarget::new(table, &TargetOptions::default()).map_err(|error| error.to_string())?);
    let mut function = common::function("%0:_(s32) = COPY $r0\n%1:_(s32) = G_ABS %0\n$r0 = COPY %1");
    Legalizer::new().legalize(&mut function, &Module::default(), &subtarget).map_err(|refusal| refusal.message)?;
    Ok(function.to_string())
}

#[test]
fn reads_tables_as_people_save_them() {
    assert!(outcome(TABLE).unwrap().contains("G_ADD %0, %0"));
    let variants = [
        TABLE.replace('\n', "\r\n"),
        format!("\u{feff}{TABLE}"),
        TABLE.replace('\n', "  \n"),
        TABLE.replace(", ", ",\t"),
        TABLE.trim_end().to_owned(),
        format!("---\n{TABLE}...\n"),
        format!("...\n---\n{TABLE}"),
        TABLE.replace("G_ADD:", "\"G_ADD\":").replace("legalFor(s32)", "'legalFor(s32)' # größer"),
    ];
    variants.iter().for_each(|variant| assert_eq!(outcome(variant), outcome(TABLE), "{variant:?}"));
}

#[test]
fn a_mistake_has_its_line_and_cause() {
    for (right, wrong, expected) in [
        ("legalFor", "legalFro", "toy.yaml:9:"),
        ("legalFor", "legalFro", "`legalFor`"),
        ("G_ADD:", "G_ADDD:", "toy.yaml:8:3: `G_ADDD` is not a generic opcode"),
        ("bits(0) > 32", "not isWide", "toy.yaml:4:3: `isWide` is defined by itself"),
        ("> 32", "> 32 / 0", "toy.yaml:4:"),
        ("%x, %x", "%x, %y", "toy.yaml:14:"),
        ("%x, %x", "%x, const(s64, 1)", "toy.yaml:14:"),
        ("define:", "defin:", "`defin` is not a section"),
        ("format: 2", "format: 3", "toy.yaml:1:"),
    ] {
        let error = outcome(&TABLE.replace(right, wrong)).unwrap_err();
        assert!(error.contains(expected), "{wrong}: {error}");
    }
}

#[test]
fn tables_that_extend_each_other_are_refused() {
    let folder = tempfile::tempdir().unwrap();
    for (name, other) in [("a", "b"), ("b", "a")] {
        std::fs::create_dir(folder.path().join(name)).unwrap();
        std::fs::write(folder.path().join(name).join("rules.yaml"), format!("format: 2\nextends: [../{other}]\n"))
            .unwrap();
    }
    let errors = Table::load(folder.path().join("a").to_str().unwrap()).err().unwrap();
    assert_eq!(errors[0].location.line, 2, "{}", errors[0]);
}

#[test]
fn every_prefix_of_a_rule_file_gives_a_result_or_an_error() {
    let yaml = format!(
        "format: 2\nextends: [amdgpu]\ninternals: [isSouthernIslands, hasRegisterClass]\n{}",
        include_str!("../rules/amdgpu/memory.yaml")
    );
    let outcomes: Vec<_> = yaml.match_indices('\n').map(|(end, _)| outcome(&yaml[..end])).collect();
    assert!(outcomes.last().unwrap().is_ok());
    assert!(
        outcomes
            .iter()
            .filter_map(|outcome| outcome.as_ref().err())
            .all(|error| error.contains(".yaml:") || error.contains("cannot legalize"))
    );
}

#[test]
fn a_panic_in_a_hook_is_a_refusal() {
    let table =
        Table::parse("toy.yaml", &(TABLE.replace("isWide, twice", "false, broken") + "hooks:\n  broken: register"))
            .unwrap();
    let subtarget = Arc::new(Subtarget::new(table, &TargetOptions::default()).unwrap());
    let mut legalizer = Legalizer::new();
    legalizer.register_hook("broken", |_, _, _| panic!("out of order"));
    let mut function = common::function("%0:_(s32) = COPY $r0\n%1:_(s32) = G_ABS %0\n$r0 = COPY %1");
    let refusal = legalizer.legalize(&mut function, &Module::default(), &subtarget).unwrap_err();
    assert!(refusal.message.ends_with("out of order"), "{refusal}");
}

#[test]
fn other_glue_stands_in_for_an_artifact_whose_expansion_declines() {
    let yaml = "format: 2\ntarget: mine\nextends: [aarch64]\nexpansions:\n  never: decline\nopcodes:
  G_MERGE_VALUES, G_UNMERGE_VALUES:\n    - expandFor(never, [s128, s64], [s64, s128])\n";
    let options = TargetOptions { triple: "aarch64".into(), ..TargetOptions::default() };
    let subtarget = Arc::new(Subtarget::new(Table::parse("mine.yaml", yaml).unwrap(), &options).unwrap());
    let mut function = common::function("%0:_(s128) = COPY $q0\n%1:_(s128) = G_ADD %0, %0\n$q0 = COPY %1");
    Legalizer::new().legalize(&mut function, &Module::default(), &subtarget).unwrap();
    assert_eq!(function.to_string().matches("G_BITCAST").count(), 2, "{function}");
}
