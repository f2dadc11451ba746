//! Staying usable in a forked child, which has the parent's memory but none of its threads.
//!
//! Nothing here takes a lock that the parent may have held at the moment of the fork.

use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::ptr::null_mut;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicU8};

use pointmill::BackendKind;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

type LazyPool = OnceLock<Result<ThreadPool, rayon::ThreadPoolBuildError>>;

/// Null in the process that imported the module, which uses rayon's global pool. Each child gets
/// a new one, so the address also tells the processes apart.
static CHILD_POOL: AtomicPtr<LazyPool> = AtomicPtr::new(null_mut());

/// A bit for each backend whose driver this process, or one before it, has started.
static STARTED: AtomicU8 = AtomicU8::new(0);
static STARTED_BEFORE_FORK: AtomicU8 = AtomicU8::new(0);

const ADVICE: &str = "start workers with the \"spawn\" method, or use backend=\"cpu\" in them";

/// Python calls this in the child after each fork.
#[pyfunction]
pub fn after_fork() {
    CHILD_POOL.store(Box::leak(Box::default()), Release);
    STARTED_BEFORE_FORK.store(STARTED.load(Relaxed), Relaxed);
}

fn driver_bit(backend: BackendKind) -> u8 {
    match backend {
        BackendKind::Cpu => 0,
        BackendKind::Cuda => 1,
        _ => 2,
    }
}

/// Refuses a driver that was started before a fork: it would fail obscurely, or hang.
pub fn check_driver(backend: BackendKind) -> PyResult<()> {
    if STARTED_BEFORE_FORK.load(Relaxed) & driver_bit(backend) == 0 {
        return Ok(());
    }
    let cause = format!("{backend} cannot be used after a fork, because the parent had started it");
    Err(PyRuntimeError::new_err(format!("{cause}; {ADVICE}")))
}

/// Runs `start`, which may start the driver of `backend`.
pub fn start_driver<T>(
    backend: BackendKind,
    start: impl FnOnce() -> pointmill::Result<T>,
) -> PyResult<T> {
    check_driver(backend)?;
    match start() {
        Ok(started) => {
            STARTED.fetch_or(driver_bit(backend), Relaxed);
            Ok(started)
        }
        // Another library, such as PyTorch, may have started the driver in the parent.
        Err(error) if !CHILD_POOL.load(Acquire).is_null() => Err(PyRuntimeError::new_err(format!(
            "{error}. {backend} cannot be used after a fork if the parent had started it; {ADVICE}"
        ))),
        Err(error) => Err(crate::error::exception(error)),
    }
}

/// Runs `work` without the interpreter lock, on threads that exist in this process.
pub fn detached<R: Send>(py: Python<'_>, work: impl FnOnce() -> PyResult<R> + Send) -> PyResult<R> {
    // SAFETY: the pointer is null or comes from a leaked box.
    let child_pool = unsafe { CHILD_POOL.load(Acquire).as_ref() };
    py.detach(|| {
        match child_pool.map(|pool| pool.get_or_init(|| ThreadPoolBuilder::new().build())) {
            None => work(),
            Some(Ok(pool)) => pool.install(work),
            Some(Err(error)) => Err(PyRuntimeError::new_err(format!("no worker threads: {error}"))),
        }
    })
}

/// A value that only its own process drops. In a child, that could lock a pool or call a driver.
pub struct Local<T> {
    value: ManuallyDrop<T>,
    process: usize,
}

impl<T> Local<T> {
    pub fn new(value: T) -> Self {
        Self { value: ManuallyDrop::new(value), process: CHILD_POOL.load(Relaxed).addr() }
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
        if self.process == CHILD_POOL.load(Relaxed).addr() {
            // SAFETY: the value is not used after this.
            unsafe { ManuallyDrop::drop(&mut self.value) }
        }
    }
}
