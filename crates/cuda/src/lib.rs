//! The CUDA backend of pointmill. It needs an NVIDIA driver at run time and nothing to build.
//!
//! Programs should depend on `pointmill`, not on this crate.

mod backend;
mod borrowed;
mod call;
mod card;
mod cell_index;
mod chunks;
mod context;
mod dense;
mod draw;
mod driver;
mod gaps;
mod heads;
mod invert;
mod mailbox;
mod marching_cubes;
mod neighbors;
mod prepare;
mod primitives;
mod queue;
mod sample;
mod sent;
mod sort;
mod sparse;
#[cfg(target_os = "linux")]
mod stub;
mod together;
mod transfer;
mod tuning;
mod turn;
mod voxelize;

use std::sync::Arc;

use pointmill_core::{BackendKind, Buffer, DeviceInfo, Operations, Result};

pub use pointmill_gpu::prepared::Prepared;

pub use crate::backend::Cuda;
pub use crate::borrowed::{StreamWatch, without_borrowed_streams};
pub use crate::driver::While;

/// The GPUs that the driver offers, or why there are none.
pub fn devices() -> Result<Vec<DeviceInfo>> {
    driver::devices().map(<[_]>::to_vec)
}

/// Device `index`, or why it would be refused. This starts no context on it.
pub fn examine(index: usize) -> Result<DeviceInfo> {
    driver::usable_device(index).cloned()
}

/// An engine with a stream of its own on device `index`.
pub fn open(index: usize) -> Result<Arc<dyn Operations>> {
    Ok(Arc::new(Cuda::new(index)?))
}

/// The device address of a result of this backend.
pub fn address_of(buffer: &Buffer) -> Option<u64> {
    let (address, device) = pointmill_gpu::pool::handle_of(buffer)?;
    (device.info().backend == BackendKind::Cuda).then_some(address)
}
