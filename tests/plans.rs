//! A legalizer remembers answers and specializes expansions. That must never show in what it gives.

mod common;

use std::sync::Arc;

use gisel::inspect::Ports;
use gisel::inspect::fuzz::random_function;
use gisel::legalize::Legalizer;
use gisel::mir::{Function, MirFile, Module};
use gisel::rules::{Subtarget, Table, TargetOptions};
use pretty_assertions::assert_eq;

/// Legalizes each function, several times over, with one legalizer and with a new one.
fn assert_forgetful(functions: &[Function], module: &Module, subtarget: &Arc<Subtarget>) -> Vec<String> {
    let outcome = |legalizer: &mut Legalizer, function: &Function| {
        let mut function = function.clone();
        let done = legalizer.legalize(&mut function, module, subtarget);
        let steps: Vec<String> = legalizer.steps().map(|(_, step)| step.describe(subtarget)).collect();
        format!("{}\n{steps:#?}", done.map_or_else(|refusal| refusal.to_string(), |()| function.to_string()))
    };
    let expected: Vec<String> = functions.iter().map(|function| outcome(&mut Legalizer::new(), function)).collect();
    let mut seasoned = Legalizer::new();
    for (function, expected) in functions.iter().zip(&expected).cycle().take(3 * functions.len()) {
        assert_eq!(outcome(&mut seasoned, function), *expected);
    }
    expected
}

const TABLE: &str = r#"
format: 2
target: toy
opcodes:
  G_ADD, G_SUB, G_XOR, G_CONSTANT: [legal()]
  G_SMIN: [expand(moody), unsupported("declined")]
expansions:
  moody: |
    %dst = G_SMIN %a, %b
    =>
    %sum = G_ADD %a, %b
    if %a == %b:
      return G_XOR(%sum, 1)
    if %sum == %a:
      decline
    if hasFlag("nsw"):
      return G_SMIN(%sum, %sum)
    if not isConstant(%b):
      return G_SUB(%sum, %b)
    if constant(%b) == 7:
      refuse "seven"
    if constant(%b) == 8:
      return constant(%a)
    for i in range(0, constant(%b)):
      %sum = G_SUB %sum, 1000 + i
    %dst = %sum
"#;

#[test]
fn an_expansion_follows_its_operands() {
    let subtarget = Subtarget::new(Table::parse("toy.yaml", TABLE).unwrap(), &TargetOptions::default()).unwrap();
    let function = |constant: u32, product: &str| {
        common::function(&format!(
            "%x:_(s32) = COPY $r0\n%y:_(s32) = COPY $r1\n%c:_(s32) = G_CONSTANT i32 {constant}
             %z:_(s32) = {product}\n$r0 = COPY %z"
        ))
    };
    let products = ["G_SMIN %x, %y", "G_SMIN %x, %x", "nsw G_SMIN %x, %y", "G_SMIN %c, %c", "G_SMIN %c, %x"];
    // The length of a loop depends on these.
    let constants = (0..60).chain([400]).map(|constant| function(constant, "G_SMIN %x, %c"));
    let functions: Vec<Function> = products.iter().map(|product| function(3, product)).chain(constants).collect();

    let outcomes = assert_forgetful(&functions, &Module::default(), &Arc::new(subtarget));
    let marks = [(0, "G_SUB"), (1, "G_XOR"), (5, "declined"), (12, "seven"), (13, "toy.yaml:23"), (65, "i32 1399")];
    for (index, mark) in marks {
        assert!(outcomes[index].contains(mark), "{}", outcomes[index]);
    }
}

#[test]
fn random_functions() {
    for name in Table::built_in_names() {
        let subtarget = Arc::new(Subtarget::new(Table::load(name).unwrap(), &TargetOptions::default()).unwrap());
        let ports = Ports::made_up(subtarget.settings().register_bits);
        let seeds = 0..common::setting("FUNCTIONS", 40);
        let text: String = seeds.map(|seed| random_function(seed, &subtarget, &ports).to_string()).collect();
        assert_forgetful(&MirFile::split(&text).unwrap().parse(&*subtarget).unwrap(), &Module::default(), &subtarget);
    }
}

/// These have the hooks, intrinsics, floats and calls that random functions lack.
#[test]
fn the_mir_tests() {
    let mut count = 0;
    for entry in walkdir::WalkDir::new(concat!(env!("CARGO_MANIFEST_DIR"), "/mir-tests")) {
        let path = entry.unwrap().into_path();
        if path.is_dir() || path.to_string_lossy().ends_with(".out.mir") {
            continue;
        }
        let text = std::fs::read_to_string(&path).unwrap();
        let file = MirFile::split(&text).unwrap();
        let flag = |name: &str| {
            let run_line = file.run_lines().next().unwrap_or_default();
            let mut words = run_line.split_whitespace();
            words.find_map(|word| word.strip_prefix(name)).unwrap_or_default().to_owned()
        };
        let options = TargetOptions {
            triple: flag("-mtriple="),
            cpu: flag("-mcpu="),
            features: flag("-mattr="),
            ..TargetOptions::default()
        };
        let Some(table) = Table::for_triple(&options.triple) else { continue };
        let subtarget = Arc::new(Subtarget::new(table, &options).unwrap());
        count += assert_forgetful(&file.parse(&*subtarget).unwrap(), &file.module, &subtarget).len();
    }
    assert!(count > 500, "only {count} functions were tried");
}
