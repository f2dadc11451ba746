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

/// Device `index` of `backend` as an engine would find it, or the error that opening it would give.
///
/// [`devices`] lists what drivers claim. This also tests an OpenCL device's arithmetic, which compiles
/// a small program the first time. It starts no CUDA context.
///
/// ```
/// # #[cfg(feature = "cpu")] {
/// use pointmill::{BackendKind, devices, examine_device};
///
/// for listed in devices(BackendKind::Cpu)? {
///     match examine_device(listed.backend, listed.index) {
///         Ok(device) => println!("{} can be used", device.name),
///         Err(reason) => println!("{reason}"),
///     }
/// }
/// # }
/// # Ok::<(), pointmill::Error>(())
/// ```
pub fn examine_device(backend: BackendKind, index: usize) -> Result<DeviceInfo> {
    let listed = listed(backend, index)?;
    match backend {
        #[cfg(feature = "cuda")]
        BackendKind::Cuda => pointmill_cuda::examine(index),
        #[cfg(feature = "opencl")]
        BackendKind::OpenCl => pointmill_opencl::examine(index),
        _ => Ok(listed),
    }
}

/// The first of the `wanted` devices of `backend` that opens, GPUs first, or why each did not.
pub(crate) fn open_first(
    backend: BackendKind,
    wanted: impl Fn(&DeviceInfo) -> bool,
) -> Result<Arc<dyn Operations>> {
    let mut candidates: Vec<_> = devices(backend)?.into_iter().filter(wanted).collect();
    candidates.sort_by_key(|device| !device.is_gpu);
    let mut refusals = Vec::new();
    for device in candidates {
        match open(backend, device.index) {
            Err(refusal) => refusals.push(refusal),
            opened => return opened,
        }
    }
    Err(match &refusals[..] {
        [] => Error::new(ErrorKind::Unavailable, format!("{backend} has no GPU")),
        [only] => only.clone(),
        all => {
            let reasons: Vec<_> = all.iter().map(Error::to_string).collect();
            Error::new(ErrorKind::Unavailable, reasons.join("; "))
        }
    })
}

fn listed(backend: BackendKind, index: usize) -> Result<DeviceInfo> {
    let all = devices(backend)?;
    all.get(index).cloned().ok_or_else(|| {
        let count = all.len();
        let message = format!(
            "{backend} device {index} does not exist: this machine has {count}, numbered from 0"
        );
        Error::new(ErrorKind::Unavailable, message)
    })
}

pub(crate) fn open(backend: BackendKind, index: usize) -> Result<Arc<dyn Operations>> {
    listed(backend, index)?;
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
