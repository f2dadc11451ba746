//! Every operation written the plainest way: one thread, one item at a time.
//!
//! Nothing here calls a backend or pointmill's own preparation of grids, cameras, affines and the
//! case table. Parameters must be valid; the contents of arrays are checked, and give the errors
//! that an engine gives.

pub(crate) mod float;
pub mod fusion;
pub mod gradients;
pub mod grid;
pub mod invert;
pub mod marching_cubes;
pub mod neighbors;
mod packing;
pub mod rasterize;
pub mod reduce;
pub mod sample;
pub mod voxelize;

pub use crate::output::Refusal;
pub use float::Float;
