//! Threads that exist in this process, which rayon's global pool does not after a fork.

use std::sync::{LazyLock, OnceLock};

use pointmill_core::fork::{PerProcess, generation};
use pointmill_core::{Error, ErrorKind, Result};
use rayon::{ThreadPool, ThreadPoolBuilder};

/// Runs `work` where rayon has threads: a forked child cannot use the global pool, so it gets its own.
pub fn with_live_threads<R: Send>(work: impl FnOnce() -> Result<R> + Send) -> Result<R> {
    static POOL: LazyLock<PerProcess<OnceLock<Result<ThreadPool>>>> =
        LazyLock::new(PerProcess::default);
    if generation() == 0 || rayon::current_thread_index().is_some() {
        return work();
    }
    let start = || {
        ThreadPoolBuilder::new().build().map_err(|error| {
            Error::new(ErrorKind::Unavailable, format!("cpu cannot start its threads: {error}"))
        })
    };
    POOL.get().get_or_init(start).as_ref().map_err(Error::clone)?.install(work)
}
