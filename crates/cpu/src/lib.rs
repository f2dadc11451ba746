//! The CPU backend of pointmill. Programs should depend on `pointmill`, not on this crate.
//!
//! Calls run on the current rayon pool. The hot loops work on planar blocks, and are compiled once
//! for the baseline instruction set and once for AVX2, which is chosen at run time.

mod backend;
mod capacity;
mod copy;
mod cpu;
mod float;
mod fusion;
mod gradients;
mod grid;
mod invert;
mod links;
mod marching_cubes;
mod memory;
mod neighbors;
mod parallel;
mod rasterize;
mod reduce;
mod sample;
mod simd;
mod sort;
mod strategies;
mod take;
mod threads;
mod tuning;
mod voxelize;

use std::sync::Arc;

use pointmill_core::{BackendKind, DeviceInfo, Operations, Result, fork};

use cpu::Cpu;
pub use threads::with_live_threads;

/// The one device of this backend: all cores of the host.
pub fn devices() -> Vec<DeviceInfo> {
    vec![device()]
}

/// A backend with a memory pool of its own.
pub fn open() -> Result<Arc<dyn Operations>> {
    fork::watch();
    Ok(Arc::new(Cpu::new(device())))
}

fn device() -> DeviceInfo {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let name = format!("{} with {cores} cores", std::env::consts::ARCH);
    DeviceInfo::new(BackendKind::Cpu, 0, name)
}
