//! Tables of format 1 work as they are stored, and after `gisel migrate`.

mod common;

use std::fs;
use std::path::Path;
use std::sync::Arc;

use common::{gisel, outcome};
use gisel::legalize::Legalizer;
use gisel::mir::Module;
use gisel::rules::{Subtarget, Table, TargetOptions};
use pretty_assertions::assert_eq;

const RELEASED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src/rules/migrate/released");
const TARGETS: [&str; 4] = ["aarch64", "amdgpu", "riscv", "x86"];

fn copy(from: &Path, to: &Path) {
    for entry in walkdir::WalkDir::new(from).into_iter().map(Result::unwrap) {
        let copy = to.join(entry.path().strip_prefix(from).unwrap());
        if entry.path().is_dir() {
            fs::create_dir_all(copy).unwrap()
        } else {
            _ = fs::copy(entry.path(), copy).unwrap()
        }
    }
}

fn text_of(folder: &Path) -> String {
    let files = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().map(Result::unwrap);
    files
        .filter(|file| file.path().extension().is_some_and(|it| it == "yaml"))
        .map(|file| fs::read_to_string(file.path()).unwrap())
        .collect()
}

fn migrate(folder: &Path) {
    let before = text_of(folder);
    let (status, _, errors) = outcome(gisel().arg("migrate").arg(folder));
    assert_eq!(status, 0, "{errors}");
    let after = text_of(folder);
    assert!(after.contains("format: 2") && !after.contains("hook(\""));
    before
        .lines()
        .filter(|line| line.trim_start().starts_with(['#', ';']))
        .for_each(|comment| assert!(after.contains(comment)));
    assert!(outcome(gisel().arg("migrate").arg(folder)).1.contains("already"));
}

/// For each test of a target, whether the table gives the expected output.
fn verdicts(table: &Path, tests: &Path) -> (usize, Vec<String>) {
    let (_, output, errors) = outcome(gisel().arg("test").arg(tests).arg("--target").arg(table));
    assert!(!errors.contains(".yaml:") || errors.contains("cannot legalize"), "{errors}");
    let passed = output.lines().last().and_then(|line| line.split(' ').next()?.parse().ok());
    (
        passed.unwrap_or_else(|| panic!("{output}{errors}")),
        output.lines().filter(|line| !line.contains(".yaml:")).map(String::from).collect(),
    )
}

#[test]
fn the_built_in_tables_alone_and_with_their_own_generic() {
    for with_generic in [false, true] {
        for target in TARGETS {
            let (folder, tests) = (tempfile::tempdir().unwrap(), Path::new("mir-tests").join(target));
            let tables: Vec<_> = ["generic", target]
                .into_iter()
                .skip((!with_generic).into())
                .map(|name| (name, folder.path().join(name)))
                .collect();
            tables.iter().for_each(|(name, table)| copy(&Path::new(RELEASED).join(name), table));
            let stored = verdicts(&folder.path().join(target), &tests);
            assert!(stored.0 > 0, "{target}");
            tables.iter().for_each(|(_, table)| migrate(table));
            assert_eq!(verdicts(&folder.path().join(target), &tests), stored, "{target}");
        }
    }
}

#[test]
fn the_tutorials_table() {
    let folder = tempfile::tempdir().unwrap();
    copy(Path::new("tests/released/toy"), folder.path());
    for _stored_and_migrated in 0..2 {
        let (status, output, errors) =
            outcome(gisel().arg("test").arg(folder.path()).arg("--target").arg(folder.path()));
        assert_eq!((status, &*output), (0, "1 passed, 0 failed\n"), "{errors}");
        outcome(gisel().arg("migrate").arg(folder.path()));
    }
    assert!(text_of(folder.path()).contains("replace registerBits: 16"));
}

/// A table may list an opcode twice, which YAML does not allow. Spaces set the keys apart.
fn with_distinct_keys(yaml: &str) -> String {
    let line = |(number, line): (usize, &str)| match line.strip_prefix("  G_").and_then(|it| it.strip_suffix(':')) {
        Some(key) => format!("  \"G_{key}{}\":\n", " ".repeat(number)),
        None if line.starts_with("  ? G_") => line.replacen(',', &format!(",{}", " ".repeat(number)), 1) + "\n",
        None => format!("{line}\n"),
    };
    yaml.lines().enumerate().map(line).collect()
}

/// A table could call any definition that it inherited, and drop any rule.
#[test]
fn every_released_name_and_rule_can_still_be_named() {
    for target in TARGETS {
        let (mut calls, mut drops) = (String::new(), Vec::new());
        for table in ["generic", target] {
            for file in fs::read_dir(Path::new(RELEASED).join(table)).unwrap() {
                let text = with_distinct_keys(&fs::read_to_string(file.unwrap().path()).unwrap());
                let yaml: serde_yaml::Value = serde_yaml::from_str(&text).unwrap();
                let entries = |section: &str| {
                    yaml[section].as_mapping().into_iter().flatten().map(|(key, it)| (key.as_str().unwrap(), it))
                };
                for (key, _) in entries("define").chain(entries("expansions")) {
                    let names = key
                        .split(',')
                        .map(|part| part.split(" = ").next().unwrap().trim_end_matches(')'))
                        .collect::<Vec<_>>();
                    let call = names.join(",") + if key.contains('(') { ")" } else { "" };
                    calls += &format!("  {table}Uses{call}: 'return {call}'\n");
                }
                for (opcodes, rules) in entries("opcodes") {
                    let rules =
                        rules.as_sequence().unwrap().iter().map(|rule| format!("without {}", rule.as_str().unwrap()));
                    drops.push(format!("  {opcodes:?}: {:?}\n", rules.collect::<Vec<_>>()));
                }
            }
        }
        let yaml = format!("format: 1\nextends: [{target}]\nexpansions:\n{calls}opcodes:\n{}", drops.concat());
        let errors = Table::parse("heir.yaml", &yaml).err().map(Vec::from_iter).unwrap_or_default();
        assert_eq!(errors.iter().map(|error| format!("{target}: {error}\n")).collect::<String>(), "");
    }
}

fn legalized(yaml: &str, operation: &str) -> String {
    let table =
        Table::parse("old.yaml", &format!("format: 1\n{yaml}\n")).unwrap_or_else(|errors| panic!("{}", errors[0]));
    let subtarget = Arc::new(Subtarget::new(table, &TargetOptions::default()).unwrap());
    let mut function = common::function(&format!(
        "%0:_(s32) = COPY $r0\n%1:_(s32) = COPY $r1\n%2:_(s32) = {operation}\n$r0 = COPY %2"
    ));
    let mut legalizer = Legalizer::new();
    legalizer.register_hook("split", |_, op, _| Ok(op.reg(0).into()));
    legalizer.legalize(&mut function, &Module::default(), &subtarget).map(|()| function.to_string()).unwrap()
}

#[test]
fn a_definition_replaces_an_inherited_one_only_if_that_was_meant() {
    let plain = legalized("extends: [amdgpu]", "G_UREM %0, %1");
    assert_eq!(
        legalized("extends: [amdgpu]\ndefine:\n  wanted(a, b): a\n  hasRoutine(name): 1", "G_UREM %0, %1"),
        plain
    );
    assert!(legalized("extends: [riscv]\nexpansions:\n  countOnes: return 77", "G_CTPOP %0").contains(" 77\n"));
}

#[test]
fn names_that_only_some_paths_bind_and_hooks_of_any_name() {
    let yaml = "opcodes:\n  G_ABS: [expand(e)]\nexpansions:\n  e: |\r
    %dst = G_ABS %x\r\n    =>\r\n    for width in [16, 32]:\r\n      if width == bits(0):\r
        %y = hook(\"split\", %x) ; the program's own\r\n    %dst = %y";
    assert!(legalized(yaml, "G_ABS %0").contains("$r0 = COPY %0"));
}
