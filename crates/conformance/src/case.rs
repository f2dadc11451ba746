//! A case is a few calls, each of which both an engine and the reference can answer.

use std::fmt::{self, Display};

use pointmill::Engine;

use crate::output::{Outcome, Output, Refusal, summary};

/// An input with its options.
pub(crate) trait Problem {
    /// Whether a device without f64 must refuse it.
    fn needs_f64(&self) -> bool;
    fn reference(&self) -> Outcome;
    fn run(&self, engine: &Engine) -> Outcome;
}

/// Something known about a result without the reference, so that a shared mistake shows.
struct Answer {
    claim: String,
    holds: Box<Test>,
}

type Test = dyn Fn(&Outcome) -> bool;

pub(crate) struct Call {
    pub label: String,
    pub problem: Box<dyn Problem>,
    answers: Vec<Answer>,
}

impl Call {
    pub fn new(label: impl Display, problem: impl Problem + 'static) -> Self {
        Self { label: label.to_string(), problem: Box::new(problem), answers: Vec::new() }
    }

    /// Requires that `holds` is true of the result.
    pub fn claim(mut self, claim: impl Display, holds: impl Fn(&Output) -> bool + 'static) -> Self {
        let holds = Box::new(move |outcome: &Outcome| outcome.as_ref().is_ok_and(&holds));
        self.answers.push(Answer { claim: claim.to_string(), holds });
        self
    }

    /// Requires that the call is refused as an invalid argument, in exactly these words.
    pub fn error(mut self, message: &str) -> Self {
        let expected = Refusal::invalid(message);
        let claim = format!("the error is `{expected}`");
        let holds = Box::new(move |outcome: &Outcome| outcome.as_ref().err() == Some(&expected));
        self.answers.push(Answer { claim, holds });
        self
    }

    /// Requires that `array` has exactly these elements.
    pub fn answer<const N: usize>(self, array: &'static str, values: [i32; N]) -> Self {
        let claim = format!("{array} is {values:?}");
        self.claim(claim, move |output| output.values(array) == values.map(f64::from))
    }

    pub fn check_answers(&self, outcome: &Outcome) -> Result<(), String> {
        match self.answers.iter().find(|answer| !(answer.holds)(outcome)) {
            Some(answer) => Err(format!("it is not true that {}", answer.claim)),
            None => Ok(()),
        }
    }
}

/// A named group of calls. Its inputs are generated from a seed when it runs.
pub struct Case {
    name: String,
    small: bool,
    random: bool,
    build: Box<dyn Fn() -> Vec<Call> + Send + Sync>,
}

impl Case {
    pub(crate) fn new(
        name: String,
        small: bool,
        random: bool,
        build: impl Fn() -> Vec<Call> + Send + Sync + 'static,
    ) -> Self {
        Self { name, small, random, build: Box::new(build) }
    }

    /// Such as `voxelize.caps`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether it has at most a few thousand items.
    pub fn is_small(&self) -> bool {
        self.small
    }

    pub(crate) fn is_random(&self) -> bool {
        self.random
    }

    pub(crate) fn calls(&self) -> Vec<Call> {
        (self.build)()
    }

    /// The reference's answer to each call, as a readable summary with a digest.
    ///
    /// Fails if the reference contradicts an answer that the case spells out.
    pub fn snapshot(&self) -> Result<String, String> {
        let mut text = String::new();
        for call in self.calls() {
            let outcome = call.problem.reference();
            call.check_answers(&outcome)
                .map_err(|fault| format!("{}: {}: {fault}", self.name, call.label))?;
            text += &format!("{}\n{}", call.label, summary(&outcome));
        }
        Ok(text)
    }
}

impl fmt::Debug for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Case").field(&self.name).finish()
    }
}
