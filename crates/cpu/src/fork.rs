//! Working on after `fork`, whose child inherits pools without threads and locks without owners.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{LazyLock, OnceLock};

use pointmill_core::{Error, ErrorKind, Result};
use rayon::{ThreadPool, ThreadPoolBuilder};

static GENERATION: AtomicU32 = AtomicU32::new(0);

/// How many forks lie between this process and the one that first called [`watch`].
pub fn generation() -> u32 {
    GENERATION.load(Relaxed)
}

pub fn watch() {
    #[cfg(unix)]
    {
        static IS_WATCHING: std::sync::atomic::AtomicBool =
            std::sync::atomic::AtomicBool::new(false);
        extern "C" fn in_child() {
            GENERATION.fetch_add(1, Relaxed);
        }
        if !IS_WATCHING.swap(true, Relaxed) {
            // SAFETY: the handler only adds to an atomic, which is allowed straight after a fork.
            unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
        }
    }
}

/// A value that a forked child replaces with a default one, without touching its parent's.
pub struct PerProcess<T: Default> {
    generation: u32,
    value: T,
    successor: OnceLock<Box<Self>>,
}

impl<T: Default> Default for PerProcess<T> {
    fn default() -> Self {
        Self { generation: generation(), value: T::default(), successor: OnceLock::new() }
    }
}

impl<T: Default> PerProcess<T> {
    pub fn get(&self) -> &T {
        if self.generation == generation() {
            &self.value
        } else {
            self.successor.get_or_init(Box::default).get()
        }
    }
}

impl<T: Default> Drop for PerProcess<T> {
    fn drop(&mut self) {
        // Another thread may have been changing an inherited value at the moment of the fork.
        if self.generation != generation() {
            std::mem::forget(std::mem::take(&mut self.value));
        }
    }
}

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
