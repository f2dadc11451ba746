//! The OpenCL 1.2 backend of pointmill. It needs a driver at run time and nothing to build.
//!
//! Programs should depend on `pointmill`, not on this crate.

mod backend;
mod cache;
mod commands;
mod discovery;
// macOS always has the framework, which `ocl` links.
#[cfg(not(target_os = "macos"))]
mod forwarders;
mod groups;
#[cfg(not(target_os = "macos"))]
mod loader;
mod neighbors;
mod primitives;
mod programs;
mod queue;
mod scan;
mod self_test;
mod sort;
mod transfer;

use std::sync::Arc;

use pointmill_core::{DeviceInfo, Operations, Result};

pub use crate::backend::OpenCl;
pub use crate::programs::Restrictions;

/// The devices of all platforms, or why there are none.
pub fn devices() -> Result<Vec<DeviceInfo>> {
    Ok(discovery::devices()?.iter().map(|found| found.info.clone()).collect())
}

/// Device `index` as its self-test finds it, or why it is refused.
pub fn examine(index: usize) -> Result<DeviceInfo> {
    Ok(programs::Programs::of(index, &Restrictions::default())?.info.clone())
}

/// An engine with a queue of its own on device `index`.
pub fn open(index: usize) -> Result<Arc<dyn Operations>> {
    open_restricted(index, &Restrictions::default())
}

/// As [`open`], on a device that pretends to be a lesser one.
#[doc(hidden)]
pub fn open_restricted(index: usize, restrictions: &Restrictions) -> Result<Arc<dyn Operations>> {
    Ok(Arc::new(OpenCl::new(index, restrictions)?))
}
