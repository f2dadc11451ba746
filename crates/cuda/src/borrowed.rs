//! Streams whose owner may destroy them between two calls, as a Python program can.
//!
//! The handle of such a stream must not be used outside a call, and may come back as that of another
//! stream while the first one's work still runs.

use std::cell::Cell;
use std::ptr;
use std::sync::atomic::{AtomicU64, Ordering};

use cudarc::driver::{result, sys};
use pointmill_core::Result;

use crate::context::Context;
use crate::driver::While;

thread_local! {
    static IS_OUTSIDE_CALLS: Cell<bool> = const { Cell::new(false) };
}

/// The legacy default stream, which is 0 or 1, lasts as long as its context.
fn can_be_destroyed(stream: usize) -> bool {
    stream > 1
}

/// Runs `read`, which reads results, without using the handle of any stream that was borrowed.
/// Where it needs one, it waits for the whole device instead.
pub fn without_borrowed_streams<T>(read: impl FnOnce() -> T) -> T {
    struct Restore(bool);
    impl Drop for Restore {
        fn drop(&mut self) {
            IS_OUTSIDE_CALLS.set(self.0);
        }
    }
    let _restore = Restore(IS_OUTSIDE_CALLS.replace(true));
    read()
}

/// Whether this thread must leave the borrowed `stream` alone.
pub(crate) fn may_be_gone(stream: sys::CUstream) -> bool {
    can_be_destroyed(stream.addr()) && IS_OUTSIDE_CALLS.get()
}

/// Notices that a handle has passed to another stream.
pub struct StreamWatch {
    context: &'static Context,
    stream: usize,
    /// The driver never gives two streams the same one.
    id: AtomicU64,
}

impl StreamWatch {
    /// Watches the handle `stream` of device `index`.
    ///
    /// # Safety
    /// As for [`follow`](Self::follow).
    pub unsafe fn new(index: usize, stream: usize) -> Result<Self> {
        let watch = Self { context: Context::of(index)?, stream, id: AtomicU64::default() };
        // SAFETY: the caller promises the same.
        watch.id.store(unsafe { watch.id_now() }?, Ordering::Release);
        Ok(watch)
    }

    /// Waits for the device if the handle has a new stream, so that an engine on that handle can go on
    /// as if it had one queue.
    ///
    /// # Safety
    /// The handle is now that of a live stream of the device's primary context.
    pub unsafe fn follow(&self) -> Result<()> {
        // SAFETY: the caller promises the same.
        let id = unsafe { self.id_now() }?;
        if id != self.id.load(Ordering::Acquire) {
            let _current = self.context.enter()?;
            result::ctx::synchronize().during("waiting for a stream that was destroyed")?;
            self.id.store(id, Ordering::Release);
        }
        Ok(())
    }

    /// # Safety
    /// As for [`follow`](Self::follow).
    unsafe fn id_now(&self) -> Result<u64> {
        let mut id = 0;
        if can_be_destroyed(self.stream) {
            let _current = self.context.enter()?;
            // SAFETY: the caller promises the stream, and the call writes one integer.
            unsafe { sys::cuStreamGetId(ptr::with_exposed_provenance_mut(self.stream), &mut id) }
                .result()
                .during("identifying a stream")?;
        }
        Ok(id)
    }
}
