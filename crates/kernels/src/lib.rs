//! What the CUDA and OpenCL kernels share: the ABI, the arithmetic, and the kernels that need no
//! more than a block. It knows neither runtime.
//!
//! Each file of `portable/` is a module here, with a struct of typed arguments for each kernel.
//! Programs should depend on `pointmill`, not on this crate.

#[allow(missing_docs, reason = "it has the comments of the kernels' sources")]
mod generated;
pub mod launch;

pub use generated::*;
