//! What the rule language means.

mod common;

use std::sync::Arc;

use gisel::legalize::Legalizer;
use gisel::mir::{Module, Opcode, Ordering, Type};
use gisel::rules::{Access, Query, Subtarget, Table, TargetOptions};

fn subtarget(yaml: &str) -> Arc<Subtarget> {
    let table =
        Table::parse("toy.yaml", &format!("format: 2\n{yaml}\n")).unwrap_or_else(|errors| panic!("{}", errors[0]));
    Arc::new(Subtarget::new(table, &TargetOptions::default()).unwrap())
}

fn answer(rule: &str, query: Query) -> String {
    let subtarget = subtarget(&format!("extends: [generic]\nopcodes:\n  {}:\n    - {rule}", query.opcode));
    let action = subtarget.try_rule(subtarget.table().rules(query.rules)[0], &query);
    action.map_or("no match".to_owned(), |action| action.to_string())
}

/// What becomes of a `G_ABS` under a table that calls the expansion `e` for it.
fn expanded(yaml: &str) -> String {
    let subtarget = subtarget(&format!("opcodes:\n  G_ABS: [expand(e)]\n  G_ADD, G_CONSTANT: [legal()]\n{yaml}"));
    let mut function = common::function("%0:_(s32) = COPY $r0\n%1:_(s32) = G_ABS %0\n$r0 = COPY %1");
    Legalizer::new()
        .legalize(&mut function, &Module::default(), &subtarget)
        .map_or_else(|it| it.to_string(), |()| function.to_string())
}

#[test]
fn llvms_vocabulary() {
    let query = Query::new(Opcode::G_SHL, &[Type::vector(2, Type::S8), Type::vector(2, Type::S16)]);
    for (rule, expected) in [
        ("lowerForCartesianProduct([<2 x s8>], [s8, <2 x s16>])", "lower"),
        ("libcallForCartesianProduct([<2 x s8>])", "no match"),
        ("expandForCartesianProduct(undef(0), [<2 x s8>, <2 x s16>])", "expand"),
        ("legalForTypeWithAnyImm(s8, <2 x s8>)", "legal"),
        ("minScalarOrEltIf(typeIs(0, <2 x s8>), 0, s32)", "widenScalar type 0 to s32"),
        ("minScalarEltSameAsIf(true, 0, 1)", "widenScalar type 0 to s16"),
        ("maxScalarEltSameAsIf(true, 1, 0)", "narrowScalar type 1 to s8"),
        ("widenScalarOrEltToNextPow2OrMinSize(0, 16)", "widenScalar type 0 to s16"),
        ("widenVectorEltsToVectorMinSize(0, 64)", "widenScalar type 0 to s32"),
        ("widenScalarIf(typeInSet(1, [s8, <2 x s16>]), changeElementTo(0, 1))", "widenScalar type 0 to <2 x s16>"),
    ] {
        assert_eq!(answer(rule, query), expected, "{rule}");
    }
}

#[test]
fn a_rule_sees_the_ordering() {
    let answer_to = |ordering| {
        let access = Access { ty: Type::S32, is_atomic: true, ordering: Some(ordering), ..Access::default() };
        let query = Query { access, ..Query::new(Opcode::G_LOAD, &[Type::S32, Type::pointer(0, 64)]) };
        answer(r#"lowerIf(atomicOrderingAtLeastOrStrongerThan("acquire"))"#, query)
    };
    let orderings = [Ordering::Monotonic, Ordering::Release, Ordering::Acquire, Ordering::SeqCst];
    assert_eq!(orderings.map(answer_to), ["no match", "no match", "lower", "lower"]);
}

#[test]
fn each_any_of_has_its_own_entry() {
    let query = Query::new(Opcode::G_ADD, &[Type::S32]);
    assert_eq!(answer("legalIf(anyOf([1], anyOf([2], it == 2) and it == 1))", query), "legal");
    assert_eq!(answer("legalIf(anyOf([1, 2], n => anyOf([4], it == 2 * n)))", query), "legal");
}

#[test]
fn a_default_may_hold_a_comma() {
    let text = expanded("define:\n  sum(pair = [3, 4], more = max(1, 2)): pair[0] + pair[1] + more\n  e: sum");
    assert!(text.contains("G_CONSTANT i32 9"), "{text}");
}

#[test]
fn an_opcode_may_start_in_lower_case() {
    let text = expanded("instructions:\n  tNOP: []\nexpansions:\n  e: |\n    tNOP\n    tBL \"&f\"\n    return 0");
    assert!(text.contains("tNOP\n") && text.contains("tBL &f"), "{text}");
}

#[test]
fn a_record_has_fields() {
    let text = expanded(
        "records:\n  Pair: [low int, high int]\ndefine:\n  pair: Pair(3, 4)\n  e: 10 * pair.high + [pair][0].low",
    );
    assert!(text.contains("G_CONSTANT i32 43"), "{text}");
}

#[test]
fn an_effect_that_shows_only_at_run_time_is_a_mistake_too() {
    let text = expanded("expansions:\n  e: |\n    \"NOP\" 0\n    keep");
    assert!(text.contains("after making one with an effect"), "{text}");
}

#[test]
fn a_private_name_changes_nothing_inherited() {
    let remainder = |own: &str| {
        let subtarget = subtarget(&format!("extends: [riscv]\n{own}"));
        let mut function = common::function("%0:_(s32) = COPY $x10\n%1:_(s32) = G_CTPOP %0\n$x10 = COPY %1");
        Legalizer::new().legalize(&mut function, &Module::default(), &subtarget).map(|()| function.to_string()).unwrap()
    };
    assert_eq!(remainder("define:\n  countOnes: 7\n  private word: s8"), remainder(""));
    assert!(remainder("internals: [countOnes]\ndefine:\n  replace countOnes: const(type(0), 7)").contains(" 7\n"));
}

#[test]
fn a_label_names_a_rule_for_its_heirs() {
    let folder = tempfile::tempdir().unwrap();
    for (name, yaml) in [
        ("base", "opcodes:\n  G_ADD:\n    - narrow: legalFor(s8)\n    - wide: legalFor(s64)\n    - lower()"),
        ("heir", "extends: [../base]\nopcodes:\n  G_ADD:\n    - without narrow\n    - replace wide with libcall()"),
    ] {
        std::fs::create_dir(folder.path().join(name)).unwrap();
        std::fs::write(folder.path().join(name).join("rules.yaml"), format!("format: 2\n{yaml}\n")).unwrap();
    }
    let table = Table::load(folder.path().join("heir").to_str().unwrap()).unwrap();
    let rules = table.rules(Query::new(Opcode::G_ADD, &[]).rules);
    assert_eq!(rules.iter().map(|&rule| table.rule_text(rule)).collect::<Vec<_>>(), ["libcall()", "lower()"]);
}

#[test]
fn the_reference_lists_all_that_is_built_in() {
    let manual = ["rule-language", "expansions", "hooks"]
        .map(|page| std::fs::read_to_string(format!("docs/{page}.md")).unwrap())
        .concat();
    let sources = [include_str!("../src/rules/compile/prelude.yaml"), include_str!("../rules/generic/vocabulary.yaml")];
    let entries = sources.iter().flat_map(|source| source.lines()).filter_map(|line| line.strip_prefix("  "));
    let names = entries
        .filter(|entry| entry.starts_with(char::is_alphabetic))
        .filter_map(|entry| entry.trim_start_matches("export ").split(['(', ':']).next());
    let missing: Vec<&str> =
        names.filter(|name| !["`", "("].iter().any(|end| manual.contains(&format!("`{name}{end}")))).collect();
    assert!(missing.is_empty(), "{missing:?}");
}

#[test]
fn the_schema_is_up_to_date() {
    let (_, schema, _) = common::outcome(common::gisel().arg("schema"));
    assert_eq!(schema, include_str!("../rules/schema.json"), "run `gisel schema > rules/schema.json`");
}
