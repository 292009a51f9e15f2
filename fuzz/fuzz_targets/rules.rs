//! Any text is a table that legalizes or refuses a function, or else has a mistake.
#![no_main]

use std::sync::Arc;

use gisel::inspect::{Sample, Setup, parse_query};
use gisel::legalize::Legalizer;
use gisel::mir::Module;
use gisel::rules::{Subtarget, Table, TargetOptions};

libfuzzer_sys::fuzz_target!(|yaml: &str| {
    let Ok(table) = Table::parse("fuzz.yaml", yaml) else { return };
    let Ok(subtarget) = Subtarget::new(table, &TargetOptions::default()).map(Arc::new) else { return };
    for query in ["G_ADD s32", "G_XOR s64", "G_XOR <2 x s8>", "G_ABS s32"] {
        let sample = Sample::of(&parse_query(query, &*subtarget).unwrap(), &*subtarget, 32).unwrap();
        _ = Setup { module: &Module::default(), subtarget: &subtarget }.legalized(&mut Legalizer::new(), &sample.function);
    }
});
