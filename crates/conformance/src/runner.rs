//! Running cases on an engine, and saying what went wrong.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

use pointmill::backend::PathLog;
use pointmill::{Engine, ErrorKind};

use crate::case::Call;
use crate::output::{Outcome, difference, digest};
use crate::{Case, Operation};

/// For each named case, the digest of each of its calls.
const DIGESTS: &[(&str, &[&str])] = include!(concat!(env!("OUT_DIR"), "/digests.rs"));

/// Which cases to run. The default is all named cases and no random ones.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// Only the cases whose name contains this.
    pub filter: String,
    /// Only cases of a few thousand items, for a device that interprets every work-item.
    pub small_only: bool,
    /// How many seeded random cases to add, which are compared with the reference.
    pub random: u64,
    /// The seed of the first random case; the others count up from it.
    pub first_seed: u64,
}

impl Selection {
    /// Whether it leaves out no named case.
    pub fn has_all_named(&self) -> bool {
        self.filter.is_empty() && !self.small_only
    }
}

/// One way in which a device gave the wrong answer.
#[derive(Clone, Debug)]
pub struct Failure {
    /// The name of the case.
    pub case: String,
    /// The path that the engine was forced to take, or `default`.
    pub strategy: &'static str,
    /// The call, the array and its first differing element, with both values.
    pub detail: String,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({} strategy): {}", self.case, self.strategy, self.detail)
    }
}

/// How a device did on one case.
#[derive(Clone, Debug)]
pub enum Verdict {
    /// Every strategy gave the right bytes.
    Passed,
    /// The device lacks f64 and rightly refused the calls that need it. The other calls passed.
    Refused,
    /// The first wrong call of each strategy that had one.
    Failed(Vec<Failure>),
}

/// How a device did on the cases of one operation.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// The cases that were [`Verdict::Passed`].
    pub passed: usize,
    /// The cases that were [`Verdict::Refused`].
    pub refused: usize,
    /// The cases that were [`Verdict::Failed`].
    pub failed: usize,
    /// What went wrong in those.
    pub failures: Vec<Failure>,
}

impl Report {
    /// Counts one more case.
    pub fn add(&mut self, verdict: Verdict) {
        match verdict {
            Verdict::Passed => self.passed += 1,
            Verdict::Refused => self.refused += 1,
            Verdict::Failed(failures) => {
                self.failed += 1;
                self.failures.extend(failures);
            }
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} passed, {} refused, {} failed", self.passed, self.refused, self.failed)
    }
}

/// Runs the selected cases of `operation` on `engine` and on each of its strategies.
pub fn check(engine: &Engine, operation: Operation, selection: &Selection) -> Report {
    let checker = Checker::new(engine, operation);
    let mut report = Report::default();
    cases(operation, selection).for_each(|case| report.add(checker.check(&case)));
    if selection.has_all_named() {
        report.failures.extend(checker.paths_not_taken());
    }
    report
}

/// The selected cases of `operation`: the named ones, then the random ones.
pub fn cases(operation: Operation, selection: &Selection) -> impl Iterator<Item = Case> + use<> {
    let Selection { filter, small_only, random, first_seed } = selection.clone();
    let named = crate::cases::named(operation).into_iter();
    let random = (0..random).map(move |offset| {
        crate::cases::random(operation, first_seed.wrapping_add(offset), small_only)
    });
    named
        .chain(random)
        .filter(move |case| case.name().contains(&filter) && (case.is_small() || !small_only))
}

/// Checks the cases of one operation one at a time, for callers that show progress.
#[derive(Debug)]
pub struct Checker {
    operation: Operation,
    engines: Vec<(&'static str, Engine)>,
    /// Each strategy's name, the paths that it is there to take, and those that it has taken.
    forced: Vec<(&'static str, &'static [&'static str], PathLog)>,
}

impl Checker {
    /// Uses `engine` as it is, and forced onto each path that it has for `operation`.
    pub fn new(engine: &Engine, operation: Operation) -> Self {
        let mut engines = vec![("default", engine.clone())];
        let mut forced = Vec::new();
        // Gradients are summed in f64. A device without it refuses them before they take a path.
        let is_refused = operation == Operation::Gradients && !engine.device().has_f64;
        for strategy in engine.backend().strategies(operation) {
            engines.push((strategy.name, Engine::from_backend(strategy.backend)));
            if !is_refused {
                forced.push((strategy.name, strategy.must_take, strategy.log));
            }
        }
        Self { operation, engines, forced }
    }

    /// The forced paths that did not run, once all the named cases have been checked. A path gives
    /// way where it cannot give the result, and one that always did would pass unseen.
    pub fn paths_not_taken(&self) -> Vec<Failure> {
        let mut failures = Vec::new();
        for &(strategy, paths, ref log) in &self.forced {
            failures.extend(paths.iter().filter(|path| !log.has(path)).map(|path| Failure {
                case: self.operation.name().into(),
                strategy,
                detail: format!("no case took the path {path}"),
            }));
        }
        failures
    }

    /// The names of those paths, `default` first.
    pub fn strategies(&self) -> Vec<&'static str> {
        self.engines.iter().map(|(name, _)| *name).collect()
    }

    /// Runs `case` with every strategy. A panic in a backend is a failure like any other.
    pub fn check(&self, case: &Case) -> Verdict {
        let mut failures: Vec<Failure> = Vec::new();
        let mut refused = false;
        for (position, call) in case.calls().iter().enumerate() {
            let expected = expected_digest(case, position, call);
            for &(strategy, ref engine) in &self.engines {
                if failures.iter().any(|failure| failure.strategy == strategy) {
                    continue;
                }
                let must_refuse = call.problem.needs_f64() && !engine.device().has_f64;
                refused |= must_refuse;
                let judged = run_guarded(call, engine).and_then(|outcome| match must_refuse {
                    true => judge_refusal(&outcome),
                    false => judge(call, &outcome, expected.as_deref()),
                });
                if let Err(fault) = judged {
                    let detail = format!("{}: {fault}", call.label);
                    failures.push(Failure { case: case.name().into(), strategy, detail });
                }
            }
        }
        match (failures.is_empty(), refused) {
            (true, false) => Verdict::Passed,
            (true, true) => Verdict::Refused,
            (false, _) => Verdict::Failed(failures),
        }
    }

    /// Runs `case` with each of its allocations refused in turn, and counts them. Each refusal must
    /// be an error that holds no memory, and the run without one must be right. Nothing else may
    /// be using the engine.
    pub fn starve(&self, case: &Case) -> Result<u64, Failure> {
        let mut refusals = 0;
        for (position, call) in case.calls().iter().enumerate() {
            let expected = expected_digest(case, position, call);
            for &(strategy, ref engine) in &self.engines {
                refusals += starve(call, engine, expected.as_deref()).map_err(|fault| {
                    let detail = format!("{}: {fault}", call.label);
                    Failure { case: case.name().into(), strategy, detail }
                })?;
            }
        }
        Ok(refusals)
    }
}

fn starve(call: &Call, engine: &Engine, expected: Option<&str>) -> Result<u64, String> {
    let (held, mut granted) = (engine.memory_use().in_use, 0);
    loop {
        engine.backend().refuse_allocation(Some(granted));
        let outcome = run_guarded(call, engine);
        engine.backend().refuse_allocation(None);
        let in_use = engine.memory_use().in_use;
        match outcome? {
            _ if in_use != held => {
                return Err(format!(
                    "{in_use} bytes are in use after refusal {granted}, not {held}"
                ));
            }
            Err(refusal) if refusal.kind == ErrorKind::OutOfMemory => granted += 1,
            outcome => return judge(call, &outcome, expected).map(|()| granted),
        }
    }
}

fn expected_digest(case: &Case, position: usize, call: &Call) -> Option<String> {
    if case.is_random() {
        return Some(digest(&call.problem.reference()));
    }
    let (_, digests) = DIGESTS.iter().find(|(name, _)| *name == case.name())?;
    digests.get(position).map(|digest| digest.to_string())
}

fn run_guarded(call: &Call, engine: &Engine) -> Result<Outcome, String> {
    catch_unwind(AssertUnwindSafe(|| call.problem.run(engine))).map_err(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        format!("panicked: {}", text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("?"))
    })
}

fn judge_refusal(outcome: &Outcome) -> Result<(), String> {
    match outcome {
        Err(refusal) if refusal.kind == ErrorKind::Unsupported => Ok(()),
        Err(refusal) => Err(format!("the device lacks f64, but the error was {refusal}")),
        Ok(_) => Err("the device lacks f64, but it did not refuse the call".into()),
    }
}

fn judge(call: &Call, outcome: &Outcome, expected: Option<&str>) -> Result<(), String> {
    if expected == Some(&digest(outcome)) {
        return call.check_answers(outcome);
    }
    Err(difference(outcome, &call.problem.reference()).unwrap_or_else(|| {
        "the device agrees with the reference, but the snapshot is missing or differs".into()
    }))
}
