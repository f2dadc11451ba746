//! The five operations as sequences of kernel launches, for any runtime that implements [`Device`].
//!
//! Programs should depend on `pointmill`, not on this crate.

mod backend;
mod call;
mod device;
mod grid;
mod invert;
mod marching_cubes;
mod pool;
mod primitives;
mod rasterize;
mod runs;
mod sample;
mod sort;
mod staging;
mod transfer;
mod voxelize;

pub use backend::Gpu;
pub use device::{Argument, Device, Handle, Kernel, Limits, MOST_ARGUMENTS};
pub use pointmill_kernels_opencl::Module;
pub use pool::{Block, handle_of};
pub use transfer::{Pinning, STAGE_BYTES, Span, Transfers};
