//! Sharing a CUDA stream and device memory with other libraries, without copies.

#[cfg(feature = "cudarc-0-19")]
pub mod cudarc_0_19;
mod layout;
mod prepared;
mod stream;

use pointmill_core::Buffer;
pub use pointmill_core::{FragmentOutputs, PaddedOutputs};

pub use self::prepared::PreparedCall;
pub use self::stream::StreamEngine;

/// The device address of a CUDA engine's result, which is row-major and lives as long as `buffer`
/// or a clone of it. It is ready in the order of that engine's stream.
pub fn device_address(buffer: &Buffer) -> Option<u64> {
    pointmill_cuda::address_of(buffer)
}
