//! The CUDA backend of pointmill. It needs an NVIDIA driver at run time and nothing to build.
//!
//! Programs should depend on `pointmill`, not on this crate.

mod context;
mod driver;
mod queue;
mod transfer;

use std::sync::Arc;

use pointmill_core::{BackendKind, Buffer, DeviceInfo, Operations, Result};
pub use pointmill_gpu::Gpu;

use crate::context::Context;
use crate::queue::Queue;

/// The GPUs that the driver offers, or why there are none.
pub fn devices() -> Result<Vec<DeviceInfo>> {
    driver::devices().map(<[_]>::to_vec)
}

/// An engine with a stream of its own on device `index`.
pub fn open(index: usize) -> Result<Arc<dyn Operations>> {
    Ok(Arc::new(Gpu::new(Queue::new(Context::of(index)?)?)))
}

/// An engine that queues its work on `stream`.
///
/// # Safety
/// `stream` is a stream of the primary context of device `index`, or 0 or 1 for its legacy default
/// stream. It is not destroyed while the engine is called or a result is read.
pub unsafe fn open_on_stream(index: usize, stream: usize) -> Result<Gpu> {
    // SAFETY: the caller promises the same.
    Ok(Gpu::new(unsafe { Queue::borrowed(Context::of(index)?, stream) }?))
}

/// The device address of a result of this backend.
pub fn address_of(buffer: &Buffer) -> Option<u64> {
    let (address, device) = pointmill_gpu::handle_of(buffer)?;
    (device.info().backend == BackendKind::Cuda).then_some(address)
}
