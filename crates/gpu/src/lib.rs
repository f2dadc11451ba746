//! The stages that the CUDA and OpenCL backends build their operations from.
//!
//! A backend supplies a [`Device`](device::Device) and its own [`Primitives`](primitives::Primitives),
//! and implements each operation's trait by calling these stages, or its own kernels between them.
//! Programs should depend on `pointmill`, not on this crate.

pub mod array;
mod backend;
pub mod bitmap;
pub mod call;
pub mod cell_index;
pub mod device;
mod fault;
pub mod fusion;
pub mod gather;
pub mod gradients;
pub mod grid;
pub mod invert;
mod links;
pub mod lists;
pub mod loan;
pub mod marching_cubes;
pub mod neighbors;
pub mod pool;
pub mod prepared;
pub mod primitives;
pub mod radix;
pub mod rasterize;
pub mod reduce;
pub mod sample;
pub mod staging;
pub mod state;
pub mod status;
mod tape;
pub mod transfer;
pub mod tuning;
pub mod voxelize;
