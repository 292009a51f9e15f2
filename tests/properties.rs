//! Random functions on every family of CPUs must legalize, be legal, be a fixpoint and pass `verify`.
//!
//! `FUNCTIONS` sets how many there are, `SEED` the first seed, and `TARGET` one table to keep to.

mod common;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use common::generator::Generator;
use gisel::inspect::{Family, Setup, families};
use gisel::legalize::{Legalizer, query_of};
use gisel::mir::{Function, Module, Type};
use gisel::rules::{Action, Subtarget, Table, TargetOptions};
use gisel::semantics::{Effort, Verdict};

const EFFORT: Effort = Effort { trials: 40, solver_time: Duration::ZERO };

/// Every failure is reported, and so many of each property with their function.
const MAX_LISTINGS: u64 = 3;

/// The name of the verdict, or the property that does not hold with the details.
fn examine(
    legalizer: &mut Legalizer,
    setup: Setup,
    input: &Function,
    splits_phis: bool,
) -> Result<&'static str, (&'static str, String)> {
    let mut output = setup.legalized(legalizer, input).map_err(|refusal| ("legalizes", refusal.to_string()))?;
    if splits_phis && input.layout().len() > 1 {
        legalizer.split_phis(&mut output, setup.module, setup.subtarget);
    }
    output.validate().map_err(|errors| ("is valid", format!("{}\n{output}", errors[0])))?;
    for inst in output.instructions() {
        // An expansion may keep its instruction, which the fixpoint then shows.
        let action =
            query_of(&output, setup.subtarget.table(), inst).map(|query| setup.subtarget.decide(&query).action);
        if !matches!(action, None | Some(Action::Legal | Action::Expand(_))) {
            return Err(("is legal", output.display_inst(inst)));
        }
    }
    let verdict = match setup.verify(legalizer, input, &output, EFFORT) {
        Verdict::Proved => "proved",
        Verdict::Tested { .. } => "tested",
        Verdict::Unknown(reason) if reason.starts_with("no input that was tried") => "never defined",
        Verdict::Unknown(reason) => return Err(("has a known meaning", reason)),
        Verdict::Refuted(counterexample) => {
            let steps = setup
                .culprit(legalizer, input, EFFORT)
                .map(|culprit| culprit.steps.iter().map(|step| format!("{step}\n")).collect::<String>());
            return Err(("is right", format!("{counterexample}\n{}", steps.unwrap_or_default())));
        }
    };
    setup.first_unsettled(legalizer, &output).map_or(Ok(verdict), |change| Err(("is a fixpoint", change)))
}

#[test]
fn random_functions() {
    let only = std::env::var("TARGET").ok();
    let tables = Table::built_in_names().filter(|name| only.as_ref().is_none_or(|only| only == name));
    let families: Vec<Vec<Family>> = tables.map(|name| families(&Table::load(name).unwrap()).unwrap()).collect();
    let (first, count) = (common::setting("SEED", 0), common::setting("FUNCTIONS", 300));
    let (module, mut legalizer, mut tally) = (Module::default(), Legalizer::new(), BTreeMap::new());
    let mut failures = 0;
    for seed in first..first + count {
        let of_table = &families[seed as usize % families.len()];
        let Family { names, subtarget } = &of_table[seed as usize / families.len() % of_table.len()];
        let spaces: Vec<u32> =
            subtarget.table().address_spaces().filter(|space| matches!(space, 0 | 1 | 3 | 5)).collect();
        let pointer = subtarget.pointer(fastrand::Rng::with_seed(seed).choice(spaces).unwrap_or(0));
        let text = Generator::function(seed, Type::scalar(subtarget.settings().register_bits), pointer);
        let outcome = examine(
            &mut legalizer,
            Setup { module: &module, subtarget },
            &common::parse(&text, &**subtarget),
            seed % 5 < 2,
        );
        let seen = tally.entry(outcome.clone().map_err(|(property, _)| property)).or_insert(0);
        *seen += 1;
        if let Err((property, details)) = outcome {
            failures += 1;
            let (table, cpu) = (subtarget.table().name(), &names[0]);
            println!("SEED={seed} on {table} {cpu}: it is not true that it {property}: {details}");
            if *seen <= MAX_LISTINGS {
                println!("{text}");
            }
        }
    }
    println!("{tally:?}");
    assert_eq!(failures, 0);
    assert!(tally.get(&Ok("never defined")).is_none_or(|&unknown| unknown < count / 10 + 1), "most must be checked");
}

/// Functions on which a property once failed. The first line of each names its table and CPU.
#[test]
fn past_findings() {
    let mut count = 0;
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/findings")).unwrap() {
        let path = entry.unwrap().path();
        let text = std::fs::read_to_string(&path).unwrap();
        let words: Vec<&str> = text.lines().next().unwrap().split(' ').collect();
        let (triple, cpu) = (if words.len() > 3 { words[2] } else { "" }, words[words.len() - 1]);
        let options = TargetOptions { triple: triple.into(), cpu: cpu.into(), ..TargetOptions::default() };
        let subtarget = &Arc::new(Subtarget::new(Table::load(words[1]).unwrap(), &options).unwrap());
        let (setup, input) = (Setup { module: &Module::default(), subtarget }, common::parse(&text, &**subtarget));
        let outcome = examine(&mut Legalizer::new(), setup, &input, false);
        assert!(matches!(outcome, Ok("proved" | "tested")), "{}: {outcome:?}", path.display());
        count += 1;
    }
    assert!(count > 0);
}
