//! Working on after `fork`, whose child inherits pools without threads and locks without owners.
//!
//! Nothing here takes a lock that the parent may have held at the moment of the fork.

use std::sync::OnceLock;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use crate::{BackendKind, Error, ErrorKind, Result};

/// What to do instead of using a GPU in a forked child.
pub const ADVICE: &str = "start workers with the \"spawn\" method, or use the cpu backend in them";

const NEVER: u32 = u32::MAX;

static GENERATION: AtomicU32 = AtomicU32::new(0);

/// How many forks lie between this process and the one that first called [`watch`].
pub fn generation() -> u32 {
    GENERATION.load(Relaxed)
}

/// Starts counting forks.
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

/// The generation of the process that started the driver of `backend`.
fn starter(backend: BackendKind) -> &'static AtomicU32 {
    static STARTERS: [AtomicU32; 3] = [const { AtomicU32::new(NEVER) }; 3];
    &STARTERS[backend as usize]
}

/// Notes that this process has started the driver of `backend`, which its children cannot use.
pub fn note_driver(backend: BackendKind) {
    watch();
    starter(backend).fetch_min(generation(), Relaxed);
}

/// Refuses a driver that was started before a fork: it would fail obscurely, or hang.
pub fn check_driver(backend: BackendKind) -> Result<()> {
    if starter(backend).load(Relaxed) >= generation() {
        return Ok(());
    }
    let cause = format!("{backend} cannot be used after a fork, because the parent had started it");
    Err(Error::new(ErrorKind::Unavailable, format!("{cause}; {ADVICE}")))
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
    /// The value of this process.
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
