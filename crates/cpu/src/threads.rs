//! Threads that exist in this process, which rayon's global pool does not after a fork.

use std::sync::{LazyLock, OnceLock};

use pointmill_core::fork::{PerProcess, generation};
use pointmill_core::{Error, ErrorKind, Result};
use rayon::{ThreadPool, ThreadPoolBuilder};

/// Runs `work` where rayon has threads: a forked child cannot use the global pool, so it gets its own.
pub fn with_live_threads<R: Send>(work: impl FnOnce() -> Result<R> + Send) -> Result<R> {
    run(false, work)
}

/// The same, and `on_a_worker` if that is asked for.
pub fn run<R: Send>(on_a_worker: bool, work: impl FnOnce() -> Result<R> + Send) -> Result<R> {
    let (mut work, mut result) = (Some(work), None);
    dispatch(on_a_worker, &mut || result = work.take().map(|work| work()))?;
    result.expect("the work has run")
}

/// It is not generic, so that rayon's part is compiled once.
fn dispatch(on_a_worker: bool, work: &mut (dyn FnMut() + Send)) -> Result<()> {
    static POOL: LazyLock<PerProcess<OnceLock<Result<ThreadPool>>>> =
        LazyLock::new(PerProcess::default);
    if generation() == 0 || rayon::current_thread_index().is_some() {
        if on_a_worker {
            rayon::scope(|_| work())
        } else {
            work()
        }
        return Ok(());
    }
    let start = || {
        ThreadPoolBuilder::new().build().map_err(|error| {
            Error::new(ErrorKind::Unavailable, format!("cpu cannot start its threads: {error}"))
                .caused_by(error)
        })
    };
    POOL.get().get_or_init(start).as_ref().map_err(Error::clone)?.install(work);
    Ok(())
}
