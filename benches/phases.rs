//! The time per instruction of reading, legalizing and printing generated functions.

use std::sync::Arc;

use criterion::{BatchSize, Criterion, Throughput, criterion_group, criterion_main};
use gisel::inspect::Ports;
use gisel::inspect::fuzz::random_function;
use gisel::legalize::Legalizer;
use gisel::mir::{Function, MirFile};
use gisel::rules::{Subtarget, Table, TargetOptions};

fn phases(criterion: &mut Criterion) {
    let options = TargetOptions { cpu: "gfx900".into(), ..TargetOptions::default() };
    let subtarget = Arc::new(Subtarget::new(Table::load("amdgpu").unwrap(), &options).unwrap());
    let text: String =
        (0..500).map(|seed| random_function(seed, &subtarget, &Ports::made_up(32)).to_string()).collect();
    let file = MirFile::split(&text).unwrap();
    let mut legalizer = Legalizer::new();
    let mut legalize = |mut functions: Vec<Function>| {
        functions.iter_mut().for_each(|function| legalizer.legalize(function, &file.module, &subtarget).unwrap());
        functions
    };
    let odd = file.parse(&*subtarget).unwrap();
    let legal: String = legalize(odd.clone()).iter().map(Function::to_string).collect();
    let legal = MirFile::split(&legal).unwrap().parse(&*subtarget).unwrap();
    let count = |functions: &[Function]| {
        Throughput::Elements(functions.iter().map(|it| it.instructions().count() as u64).sum())
    };

    let mut group = criterion.benchmark_group("phases");
    group.throughput(count(&odd));
    group.bench_function("read", |bench| bench.iter(|| MirFile::split(&text).unwrap().parse(&*subtarget)));
    group.bench_function("print", |bench| bench.iter(|| odd.iter().map(|it| it.to_string().len()).sum::<usize>()));
    for (name, functions) in [("legalize odd types", &odd), ("legalize legal code", &legal)] {
        group.throughput(count(functions));
        group.bench_function(name, |bench| {
            bench.iter_batched(|| functions.clone(), &mut legalize, BatchSize::LargeInput)
        });
    }
}

criterion_group!(benches, phases);
criterion_main!(benches);
