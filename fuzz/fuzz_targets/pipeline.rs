//! Any valid function is refused, or becomes a valid one, on every built-in target.
#![no_main]

use std::sync::{Arc, LazyLock};

use gisel::legalize::Legalizer;
use gisel::mir::MirFile;
use gisel::rules::{Subtarget, Table, TargetOptions};

static SUBTARGETS: LazyLock<Vec<Arc<Subtarget>>> = LazyLock::new(|| {
    let subtarget = |name| Subtarget::new(Table::load(name).unwrap(), &TargetOptions::default()).unwrap();
    Table::built_in_names().map(subtarget).map(Arc::new).collect()
});

// The fuzzer stops at a panic before the legalizer can turn it into a refusal.
libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(file) = MirFile::split(text) else { return };
    for subtarget in SUBTARGETS.iter() {
        for mut function in file.documents.iter().filter_map(|document| document.parse(&**subtarget).ok()) {
            if Legalizer::new().legalize(&mut function, &file.module, subtarget).is_ok() {
                assert_eq!(function.validate(), Ok(()), "{function}");
            }
        }
    }
});
