//! A call that must be refused.

use pointmill::Engine;

use crate::case::Problem;
use crate::output::{Outcome, Output, Refusal};

/// A call with a bad parameter, and the error that it must give.
pub(crate) struct BadCall {
    pub expected: Refusal,
    pub call: Box<Attempt>,
}

type Attempt = dyn Fn(&Engine) -> pointmill::Result<()>;

impl Problem for BadCall {
    fn needs_f64(&self) -> bool {
        false
    }

    fn reference(&self) -> Outcome {
        Err(self.expected.clone())
    }

    fn run(&self, engine: &Engine) -> Outcome {
        (self.call)(engine)?;
        Ok(Output::default())
    }
}
