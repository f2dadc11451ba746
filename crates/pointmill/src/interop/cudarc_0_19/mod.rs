//! The streams and slices of [`cudarc`] 0.19, without `unsafe` and without copies.
//!
//! ```no_run
//! use pointmill::interop::cudarc_0_19::{CudarcEngine, cudarc::driver::CudaContext};
//! use pointmill::{MeshOptions, Volume};
//!
//! let stream = CudaContext::new(0)?.new_stream()?;
//! let distances = stream.alloc_zeros::<f32>(64 * 64 * 64)?;
//!
//! let gpu = CudarcEngine::new(stream.clone())?;
//! let volume = Volume::new(gpu.borrow(&distances, (64, 64, 64))?);
//! let mesh = gpu.engine().marching_cubes(volume, &MeshOptions::new(0.0))?;
//! let vertices: Vec<f32> = stream.clone_dtoh(&*gpu.lend(&mesh.vertices)?)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod engine;
mod lent;

pub use cudarc;

pub use self::engine::{CudarcEngine, Slice};
pub use self::lent::LentSlice;
