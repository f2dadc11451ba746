//! The workloads as criterion benchmarks: a group for each, in which every backend at hand runs.

use std::cell::LazyCell;

use criterion::{Criterion, SamplingMode, Throughput, criterion_group, criterion_main};
use pointmill_bench::{BACKENDS, time_call, workloads};

fn all_workloads(criterion: &mut Criterion) {
    let open = |backend| {
        let engine = pointmill::Engine::with_backend(backend);
        engine.inspect_err(|error| eprintln!("{backend} is left out: {error}")).ok()
    };
    let engines: Vec<_> = BACKENDS.into_iter().filter_map(open).collect();
    for workload in workloads(&[]).unwrap() {
        let mut group = criterion.benchmark_group(&workload.name);
        group.sample_size(10).sampling_mode(SamplingMode::Flat);
        group.throughput(Throughput::Elements(workload.task.items() as u64));
        // Lazily, so that what is filtered out costs nothing.
        let on_host = LazyCell::new(|| workload.task.inputs().unwrap());
        for engine in &engines {
            let inputs = LazyCell::new(|| on_host.upload(engine).unwrap());
            group.bench_function(engine.device().backend.to_string(), |bencher| {
                let call = workload.task.call(engine, &inputs).unwrap();
                let time = |_| time_call(engine, &call).unwrap();
                bencher.iter_custom(|runs| (0..runs).map(time).sum());
            });
            drop(inputs);
            engine.release_memory();
        }
    }
}

criterion_group!(benches, all_workloads);
criterion_main!(benches);
