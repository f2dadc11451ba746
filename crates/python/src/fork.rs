//! Staying usable in a forked child, which has the parent's memory but none of its threads.

use std::mem::ManuallyDrop;
use std::ops::Deref;

use pointmill::BackendKind;
use pointmill_core::fork::{self, ADVICE, generation};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;

use crate::error::exception;

/// Refuses a driver that was started before a fork.
pub fn check_driver(backend: BackendKind) -> PyResult<()> {
    fork::check_driver(backend).map_err(exception)
}

/// Runs `start`, which may start the driver of `backend`.
pub fn start_driver<T>(
    backend: BackendKind,
    start: impl FnOnce() -> pointmill::Result<T>,
) -> PyResult<T> {
    check_driver(backend)?;
    start().map_err(|error| match generation() {
        0 => exception(error),
        // Another library, such as PyTorch, may have started the driver in the parent.
        _ => PyRuntimeError::new_err(format!(
            "{error}. {backend} cannot be used after a fork if the parent had started it; {ADVICE}"
        )),
    })
}

/// Runs `work` without the interpreter lock, on threads that exist in this process.
pub fn detached<R: Send>(py: Python<'_>, work: impl FnOnce() -> PyResult<R> + Send) -> PyResult<R> {
    py.detach(|| pointmill_cpu::with_live_threads(|| Ok(work())).map_err(exception)?)
}

/// A value that only its own process drops. In a child, that could lock a pool or call a driver.
pub struct Local<T> {
    value: ManuallyDrop<T>,
    generation: u32,
}

impl<T> Local<T> {
    pub fn new(value: T) -> Self {
        Self { value: ManuallyDrop::new(value), generation: generation() }
    }
}

impl<T> Deref for Local<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> Drop for Local<T> {
    fn drop(&mut self) {
        if self.generation == generation() {
            // SAFETY: the value is not used after this.
            unsafe { ManuallyDrop::drop(&mut self.value) }
        }
    }
}
