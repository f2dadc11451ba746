//! The bytes of small uploads, kept until the stream has copied them.
//!
//! A queued copy may read its source at any time until it is done. Waiting for each would be most of a
//! short call, so their bytes are gathered in lots, and one event tells when a whole lot is free.

use std::collections::VecDeque;
use std::mem;
use std::sync::{Mutex, MutexGuard, PoisonError};

use cudarc::driver::{DriverError, result, sys};
use pointmill_kernels::launch::Handle;

/// The largest upload that this takes.
pub const SMALL_BYTES: usize = 64 << 10;
const LOT_BYTES: usize = 2 * SMALL_BYTES;

/// One stream's. Its methods need the context to be current.
#[derive(Default)]
pub struct Sent(Mutex<Lots>);

#[derive(Default)]
struct Lots {
    /// It never outgrows its capacity, so its bytes do not move.
    filling: Vec<u8>,
    /// Oldest first, each with the event after its last copy.
    full: VecDeque<(Vec<u8>, sys::CUevent)>,
}

impl Sent {
    /// Queues a copy of `bytes`, and does not read them after it returns.
    ///
    /// # Safety
    /// `to` is a live allocation that holds `bytes`, and `stream` is live.
    pub unsafe fn upload(
        &self,
        to: Handle,
        bytes: &[u8],
        stream: sys::CUstream,
    ) -> Result<(), DriverError> {
        assert!(bytes.len() <= SMALL_BYTES);
        let mut lots = self.lock();
        if lots.filling.len() + bytes.len() > LOT_BYTES {
            // SAFETY: the caller promises the stream.
            unsafe { lots.start_another(stream) }?;
        }
        let start = lots.filling.len();
        lots.filling.reserve_exact(LOT_BYTES - start);
        lots.filling.extend_from_slice(bytes);
        // SAFETY: `to` holds the bytes, and they stay as they are until the event of their lot.
        unsafe { result::memcpy_htod_async(to, &lots.filling[start..], stream) }
    }

    pub fn is_empty(&self) -> bool {
        let lots = self.lock();
        lots.filling.is_empty() && lots.full.is_empty()
    }

    /// Frees everything, if `wait` succeeds in waiting for the stream.
    pub fn free_after(&self, wait: impl FnOnce() -> Result<(), DriverError>) {
        let lots = mem::take(&mut *self.lock());
        if wait().is_err() {
            return mem::forget(lots);
        }
        for (_, done) in lots.full {
            // SAFETY: the event is this lot's alone.
            let _ = unsafe { result::event::destroy(done) };
        }
    }

    fn lock(&self) -> MutexGuard<'_, Lots> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Lots {
    /// Reuses a lot that has been copied, and frees any others.
    ///
    /// # Safety
    /// `stream` is live.
    unsafe fn start_another(&mut self, stream: sys::CUstream) -> Result<(), DriverError> {
        let mut next = Vec::new();
        // SAFETY: each event is its lot's alone, and the caller promises the stream.
        unsafe {
            while let Some(&(_, done)) = self.full.front()
                && sys::cuEventQuery(done).result().is_ok()
            {
                (next, _) = self.full.pop_front().expect("it was just seen");
                result::event::destroy(done)?;
            }
            let done = result::event::create(sys::CUevent_flags::CU_EVENT_DISABLE_TIMING)?;
            result::event::record(done, stream)?;
            next.clear();
            self.full.push_back((mem::replace(&mut self.filling, next), done));
        }
        Ok(())
    }
}
