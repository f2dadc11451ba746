//! Calls that never wait: they write into the caller's arrays, and keep their scratch.

use std::sync::{Arc, Mutex, PoisonError};

use pointmill_core::{DType, DroppedCounts, Error, Result, View};

use crate::array::Array;
use crate::call::Call;
use crate::pool::Pool;
use crate::tape::Tape;

/// A recorded call.
pub struct Prepared {
    pool: Arc<Pool>,
    /// Two threads must not interleave their runs, which share the scratch.
    tape: Mutex<Tape>,
    /// What the latest run left out, or its first bad element as an error.
    pub status: DroppedCounts,
}

impl Prepared {
    /// Takes what `call` has recorded, and runs it once so that its kernels are loaded.
    ///
    /// # Safety
    /// As for [`enqueue`](Self::enqueue).
    pub unsafe fn new(call: &Call, status: DroppedCounts) -> Result<Self> {
        let prepared = Self { pool: call.pool().clone(), tape: call.take_tape().into(), status };
        // SAFETY: the caller promises the same.
        unsafe { prepared.enqueue() }?;
        Ok(prepared)
    }

    /// Queues its launches, and does nothing else.
    ///
    /// # Safety
    /// The caller's arrays are still there.
    pub unsafe fn enqueue(&self) -> Result<()> {
        // SAFETY: the caller promises the same.
        unsafe { self.enqueue_on(&self.pool) }
    }

    /// The same on the queue of `other`.
    ///
    /// # Safety
    /// The caller's arrays are still there, and `other` shares memory with the call's own queue.
    pub unsafe fn enqueue_on(&self, other: &Pool) -> Result<()> {
        let (own, given) = (self.pool.device.info().index, other.device.info().index);
        if own != given {
            let rule = format!("it must be the one that the call was prepared on, {own}");
            return Err(Error::invalid("the device", given, rule));
        }
        let tape = self.tape.lock().unwrap_or_else(PoisonError::into_inner);
        // SAFETY: the caller promises the same.
        unsafe { tape.play(&*other.device) }
    }
}

/// Refuses a host array, which would be copied only once.
pub fn check_input(name: &str, view: &View<'_>) -> Result<()> {
    let rule = "a prepared call reads device arrays";
    view.device_memory().map(drop).ok_or_else(|| Error::invalid(name, "on the host", rule))
}

/// The caller's array `view`, for a result of this type and shape.
pub fn output<T>(
    call: &Call,
    name: &str,
    view: &View<'_>,
    dtype: DType,
    shape: &[usize],
) -> Result<Array<T>> {
    let refuse =
        |found: &str, rule: &str| Error::invalid(format_args!("the output {name}"), found, rule);
    if view.dtype() != dtype || view.shape() != shape {
        return Err(refuse(&format!("{view:?}"), &format!("it must be {dtype}{shape:?}")));
    }
    let memory = view.device_memory().and_then(|memory| call.pool().own(memory));
    let Some(memory) = memory.filter(|memory| memory.is_borrowed()) else {
        return Err(refuse("not borrowed", "it must come from this engine's `borrow`"));
    };
    if !view.is_row_major() || !memory.is_aligned() {
        let rule = "it must be row-major and start at a multiple of 16 bytes";
        return Err(refuse("strided or unaligned", rule));
    }
    Ok(Array::new(Arc::new(call.pool().borrow(memory.handle, view.len() * dtype.size()))))
}
