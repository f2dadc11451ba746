//! A test for each backend and case, such as `opencl::voxelize.caps`. It runs the case on every
//! strategy of that backend, against the snapshot or, for a random case, the reference.
//!
//! `POINTMILL_TEST_BACKENDS` names the backends, such as `cpu,opencl`. The default is `cpu`.

#[path = "../conformance/backends.rs"]
mod backends;

use std::fmt::Display;
use std::sync::{Arc, OnceLock};

use libtest_mimic::{Arguments, Failed, Trial};
use pointmill::{BackendKind, Engine};
use pointmill_conformance::{Case, Checker, Failure, Operation, Selection, Verdict, cases};

use backends::{backends, open};

const RANDOM_CASES: u64 = 40;

/// One operation on one backend. Nothing is opened or run until a test needs it.
struct Suite {
    backend: BackendKind,
    operation: Operation,
    /// Shared with the backend's other suites, so that kernels are built once.
    engine: Arc<OnceLock<Engine>>,
    checker: OnceLock<Checker>,
    /// The named cases, then the random ones.
    cases: Vec<(Case, OnceLock<Verdict>)>,
}

impl Suite {
    fn new(backend: BackendKind, operation: Operation, engine: Arc<OnceLock<Engine>>) -> Self {
        let selection = Selection { random: RANDOM_CASES, ..Selection::default() };
        let cases = cases(operation, &selection).map(|case| (case, OnceLock::new())).collect();
        Self { backend, operation, engine, checker: OnceLock::new(), cases }
    }

    fn checker(&self) -> &Checker {
        let engine = || self.engine.get_or_init(|| open(self.backend));
        self.checker.get_or_init(|| Checker::new(engine(), self.operation))
    }

    fn verdict(&self, position: usize) -> &Verdict {
        let (case, verdict) = &self.cases[position];
        verdict.get_or_init(|| self.checker().check(case))
    }

    fn case_test(self: Arc<Self>, position: usize) -> Option<Trial> {
        let name = test_name(self.backend, self.cases.get(position)?.0.name());
        Some(Trial::test(name, move || match self.verdict(position) {
            Verdict::Passed | Verdict::Refused => Ok(()),
            Verdict::Failed(failures) => none_of(failures),
        }))
    }

    /// Runs those named cases that no other test has, and then asks which paths they took.
    fn paths_test(self: Arc<Self>) -> Trial {
        let name = format!("{}.every-forced-path-is-taken", self.operation);
        Trial::test(test_name(self.backend, name), move || {
            let named = self.cases.len() - RANDOM_CASES as usize;
            assert!(named > 0, "there are no named cases");
            (0..named).for_each(|position| _ = self.verdict(position));
            none_of(&self.checker().paths_not_taken())
        })
    }
}

fn test_name(backend: BackendKind, what: impl Display) -> String {
    format!("{backend}::{what}")
}

fn none_of(failures: &[Failure]) -> Result<(), Failed> {
    let lines: Vec<_> = failures.iter().map(Failure::to_string).collect();
    if lines.is_empty() { Ok(()) } else { Err(lines.join("\n").into()) }
}

/// On an engine of its own, because it counts that engine's memory.
fn starvation_test(backend: BackendKind) -> Trial {
    let name = test_name(backend, "a-refusal-of-any-allocation-is-an-error-that-leaks-nothing");
    Trial::test(name, move || {
        let selection =
            Selection { filter: "random".into(), small_only: true, random: 16, first_seed: 0 };
        let engine = open(backend);
        for operation in Operation::ALL {
            let checker = Checker::new(&engine, operation);
            let starved = cases(operation, &selection).map(|case| checker.starve(&case));
            let refusals: u64 = starved.sum::<Result<_, _>>()?;
            assert!(refusals > 50, "it was refused only {refusals} times in {operation}");
        }
        Ok(())
    })
}

fn main() {
    let (mut tests, mut suites) = (Vec::new(), Vec::new());
    for backend in backends() {
        let engine = Arc::<OnceLock<_>>::default();
        let suite = |operation| Arc::new(Suite::new(backend, operation, engine.clone()));
        suites.extend(Operation::ALL.map(suite));
        tests.push(starvation_test(backend));
    }
    // The suites take turns, so that threads seldom wait for the same kernels to be built.
    for position in 0..suites.iter().map(|suite| suite.cases.len()).max().unwrap_or(0) {
        tests.extend(suites.iter().filter_map(|suite| suite.clone().case_test(position)));
    }
    tests.extend(suites.into_iter().map(Suite::paths_test));
    libtest_mimic::run(&Arguments::from_args(), tests).exit()
}
