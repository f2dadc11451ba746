//! The backends under test: those that `POINTMILL_TEST_BACKENDS` names, or the CPU.

use pointmill::{BackendKind, Engine};
use pointmill_conformance::parse_backend;

pub fn backends() -> Vec<BackendKind> {
    let names = std::env::var("POINTMILL_TEST_BACKENDS").unwrap_or_else(|_| "cpu".into());
    let parse = |name: &str| {
        parse_backend(name.trim()).unwrap_or_else(|why| panic!("POINTMILL_TEST_BACKENDS: {why}"))
    };
    names.split(',').map(parse).collect()
}

/// A backend that is missing fails the test.
pub fn open(backend: BackendKind) -> Engine {
    Engine::with_backend(backend)
        .unwrap_or_else(|why| panic!("POINTMILL_TEST_BACKENDS names {backend}, but {why}"))
}
