//! The CPUs over which a table is surveyed.

use std::sync::Arc;

use hashbrown::HashMap;

use crate::mir::Release;
use crate::rules::{Subtarget, Table, TargetError, TargetOptions};

/// CPUs that no rule tells apart.
pub struct Family {
    /// Their names, after the architecture's if the table has several.
    pub names: Vec<String>,
    /// One of them.
    pub subtarget: Arc<Subtarget>,
}

/// Every CPU of a table under every architecture, each with its default features. Without a release, it is the table's first.
pub fn families(table: &Arc<Table>, release: Option<Release>) -> Result<Vec<Family>, TargetError> {
    let mut triples: Vec<&str> = table.triples().filter(|triple| !triple.contains(['*', '-'])).collect();
    let mut cpus: Vec<&str> = table.cpus().collect();
    triples.extend(triples.is_empty().then_some(""));
    cpus.extend(cpus.is_empty().then_some("generic"));
    let tested = table.tested_features();
    let (mut families, mut known) = (Vec::<Family>::new(), HashMap::new());
    for (triple, cpu) in triples.iter().flat_map(|&triple| cpus.iter().map(move |&cpu| (triple, cpu))) {
        let options = TargetOptions { triple: triple.into(), cpu: cpu.into(), release, ..TargetOptions::default() };
        let subtarget = Arc::new(Subtarget::new(table.clone(), &options)?);
        let features: Vec<bool> = tested.iter().map(|feature| subtarget.has_feature(feature)).collect();
        let index = *known.entry((features, subtarget.pointer(0))).or_insert(families.len());
        families.extend((index == families.len()).then(|| Family { names: Vec::new(), subtarget }));
        families[index].names.push(if triples.len() > 1 { format!("{triple} {cpu}") } else { cpu.to_owned() });
    }
    Ok(families)
}
