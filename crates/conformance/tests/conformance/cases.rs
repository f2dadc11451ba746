//! Each backend, on each of its strategies, against the snapshots and on seeded random cases.

use pointmill_conformance::{Checker, Operation, Selection, cases, check};

use crate::support::{engines, fresh_engines};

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

#[test]
fn a_refusal_of_any_allocation_is_an_error_that_leaks_nothing() {
    let selection =
        Selection { filter: "random".into(), small_only: true, random: 16, first_seed: 0 };
    for engine in fresh_engines() {
        for operation in Operation::ALL {
            let checker = Checker::new(&engine, operation);
            let starve = |case| checker.starve(&case).unwrap_or_else(|failure| panic!("{failure}"));
            let refusals: u64 = cases(operation, &selection).map(starve).sum();
            assert!(refusals > 50, "{engine:?} was refused only {refusals} times in {operation:?}");
        }
    }
}
