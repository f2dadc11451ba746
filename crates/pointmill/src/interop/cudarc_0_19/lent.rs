//! A result that cudarc can read.

use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::sync::Arc;

use cudarc::driver::{CudaSlice, CudaStream, DevicePtrMut};
use pointmill_core::{Buffer, Element, Result};
use pointmill_cuda::While;

/// A result as a read-only [`CudaSlice`], which it dereferences to. It keeps the result's memory.
///
/// cudarc's events order it as any slice: a read on another stream waits for the result, and the
/// engine reuses the memory only after that read. `try_clone` makes a slice of your own.
#[derive(Debug)]
pub struct LentSlice<T> {
    /// Dropping it would free memory that is the engine's.
    slice: ManuallyDrop<CudaSlice<T>>,
    _result: Buffer,
}

impl<T: Element> LentSlice<T> {
    /// # Safety
    /// `result` is at `address`, and is ready in the order of `stream`.
    pub(super) unsafe fn new(
        stream: &Arc<CudaStream>,
        address: u64,
        result: Buffer,
    ) -> Result<Self> {
        let doing = "lending a result";
        assert_eq!(result.dtype(), T::DTYPE);
        // cudarc would panic on an error that an earlier drop has left behind.
        stream.context().bind_to_thread().during(doing)?;
        // SAFETY: the result has these elements, and is kept for as long as the slice.
        let slice = unsafe { stream.upgrade_device_ptr(address, result.len()) };
        let mut lent = Self { slice: ManuallyDrop::new(slice), _result: result };
        // This records the engine's work so far as the slice's last write.
        drop(lent.slice.device_ptr_mut(stream));
        stream.context().check_err().during(doing)?;
        Ok(lent)
    }
}

impl<T> Deref for LentSlice<T> {
    type Target = CudaSlice<T>;

    fn deref(&self) -> &CudaSlice<T> {
        &self.slice
    }
}

impl<T> Drop for LentSlice<T> {
    fn drop(&mut self) {
        // SAFETY: the slice is not used again.
        let slice = unsafe { ManuallyDrop::take(&mut self.slice) };
        // This makes the engine's stream wait for the slice's reads, and frees only its events.
        slice.leak();
    }
}
