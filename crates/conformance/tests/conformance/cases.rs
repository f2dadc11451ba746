//! Each backend, on each of its strategies, against the snapshots and on seeded random cases.

use pointmill_conformance::{Operation, Selection, check};

use crate::support::engines;

const RANDOM_CASES: u64 = 40;

fn conforms(operation: Operation) {
    let selection = Selection { random: RANDOM_CASES, ..Selection::default() };
    let mut failures = Vec::new();
    for engine in engines() {
        let backend = engine.device().backend;
        let report = check(engine, operation, &selection);
        println!("{backend}: {report}");
        assert!(report.passed + report.failed > RANDOM_CASES as usize, "too few cases ran");
        failures.extend(report.failures.iter().map(|failure| format!("{backend}: {failure}")));
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn voxelize() {
    conforms(Operation::Voxelize);
}

#[test]
fn sample() {
    conforms(Operation::Sample);
}

#[test]
fn invert() {
    conforms(Operation::Invert);
}

#[test]
fn rasterize() {
    conforms(Operation::Rasterize);
}

#[test]
fn marching_cubes() {
    conforms(Operation::MarchingCubes);
}
