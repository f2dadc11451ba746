//! Finding and opening the devices of the backends that were compiled in.

use std::sync::Arc;

use pointmill_core::Operations;

use crate::{BackendKind, DeviceInfo, Error, ErrorKind, Result};

/// The devices of `backend` on this machine, or an error that says why it has none.
pub fn devices(backend: BackendKind) -> Result<Vec<DeviceInfo>> {
    match backend {
        #[cfg(feature = "cpu")]
        BackendKind::Cpu => Ok(pointmill_cpu::devices()),
        #[cfg(feature = "cuda")]
        BackendKind::Cuda => pointmill_cuda::devices(),
        #[cfg(feature = "opencl")]
        BackendKind::OpenCl => pointmill_opencl::devices(),
        _ => Err(not_compiled_in(backend)),
    }
}

pub(crate) fn open(backend: BackendKind, index: usize) -> Result<Arc<dyn Operations>> {
    let count = devices(backend)?.len();
    if index >= count {
        let message = format!(
            "{backend} device {index} does not exist: this machine has {count}, numbered from 0"
        );
        return Err(Error::new(ErrorKind::Unavailable, message));
    }
    match backend {
        #[cfg(feature = "cpu")]
        BackendKind::Cpu => pointmill_cpu::open(),
        #[cfg(feature = "cuda")]
        BackendKind::Cuda => pointmill_cuda::open(index),
        #[cfg(feature = "opencl")]
        BackendKind::OpenCl => pointmill_opencl::open(index),
        _ => Err(not_compiled_in(backend)),
    }
}

fn not_compiled_in(backend: BackendKind) -> Error {
    let message = format!("{backend} is unavailable: this build lacks the feature `{backend}`");
    Error::new(ErrorKind::Unavailable, message)
}
