//! The workloads as criterion benchmarks, on the backend that `POINTMILL_BACKEND` names or the CPU.

use std::cell::LazyCell;

use criterion::{Criterion, SamplingMode, Throughput, criterion_group, criterion_main};
use pointmill_bench::{open_engine, time_call, workloads};

fn all_workloads(criterion: &mut Criterion) {
    let backend = std::env::var("POINTMILL_BACKEND").unwrap_or_else(|_| "cpu".into());
    let engine = open_engine(&backend).unwrap();
    let mut group = criterion.benchmark_group(backend);
    group.sample_size(10).sampling_mode(SamplingMode::Flat);
    for workload in workloads(&[]).unwrap() {
        // Lazily, so that a workload that is filtered out costs nothing.
        let inputs = LazyCell::new(|| workload.task.inputs().unwrap().upload(&engine).unwrap());
        group.throughput(Throughput::Elements(workload.task.items() as u64));
        group.bench_function(&workload.name, |bencher| {
            let call = workload.task.call(&engine, &inputs).unwrap();
            bencher.iter_custom(|runs| (0..runs).map(|_| time_call(&engine, &call).unwrap()).sum());
        });
        engine.release_memory();
    }
}

criterion_group!(benches, all_workloads);
criterion_main!(benches);
