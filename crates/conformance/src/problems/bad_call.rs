//! A call that must be refused.

use pointmill::Engine;

use crate::case::Problem;
use crate::output::{Outcome, Output, Refusal};

/// A call with a bad parameter, and the error that it must give.
pub(crate) struct BadCall {
    pub expected: Refusal,
    /// Whether a device without f64 refuses it for that, before it finds the fault.
    pub needs_f64: bool,
    pub call: Box<Attempt>,
}

type Attempt = dyn Fn(&Engine) -> pointmill::Result<()>;

impl Problem for BadCall {
    fn needs_f64(&self) -> bool {
        self.needs_f64
    }

    fn reference(&self) -> Outcome {
        Err(self.expected.clone())
    }

    fn run(&self, engine: &Engine) -> Outcome {
        (self.call)(engine)?;
        Ok(Output::default())
    }
}
