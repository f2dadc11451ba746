//! How a device did on one operation, built up from events that may stop at any moment.

use std::fmt;

use pointmill_conformance::Verdict;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub enum Event {
    Started(String),
    Passed,
    Refused,
    Failed(Vec<String>),
    Finished,
}

impl From<Verdict> for Event {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Passed => Self::Passed,
            Verdict::Refused => Self::Refused,
            Verdict::Failed(failures) => {
                Self::Failed(failures.iter().map(ToString::to_string).collect())
            }
        }
    }
}

#[derive(Default, Serialize)]
pub struct Outcome {
    pub operation: &'static str,
    pub passed: usize,
    refused: usize,
    pub failed: usize,
    pub failures: Vec<String>,
    finished: bool,
    #[serde(skip)]
    last_case: Option<String>,
}

impl Outcome {
    pub fn new(operation: &'static str) -> Self {
        Self { operation, ..Self::default() }
    }

    pub fn record(&mut self, event: Event) {
        match event {
            Event::Started(case) => self.last_case = Some(case),
            Event::Passed => self.passed += 1,
            Event::Refused => self.refused += 1,
            Event::Failed(failures) => {
                self.failed += 1;
                self.failures.extend(failures);
            }
            Event::Finished => (self.finished, self.last_case) = (true, None),
        }
    }

    /// Takes note of how the child process ended.
    pub fn end(&mut self, fault: Option<String>) {
        if let Some(fault) = fault.or((!self.finished).then(|| "ended early".into())) {
            let place = self.last_case.as_deref().unwrap_or(self.operation);
            self.record(Event::Failed(vec![format!("{place}: the process {fault}")]));
        }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} passed", self.passed)?;
        if self.refused > 0 {
            write!(f, ", {} need f64", self.refused)?;
        }
        if self.failed > 0 {
            write!(f, ", {} FAILED", self.failed)?;
        }
        if !self.finished {
            f.write_str(", STOPPED")?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_driver_that_exits_quietly_is_a_failure_of_the_running_case() {
        let mut outcome = Outcome::new("sample");
        outcome.record(Event::Started("sample.ties".into()));
        outcome.end(None);
        assert_eq!(outcome.failures, ["sample.ties: the process ended early"]);
        assert_eq!(outcome.to_string(), "0 passed, 1 FAILED, STOPPED");
    }
}
