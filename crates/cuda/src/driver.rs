//! Finding the driver and its devices without a panic, and wording its failures.

use std::fmt::Display;
use std::sync::OnceLock;

use cudarc::driver::{DriverError, result, sys};
use pointmill_core::{BackendKind, DeviceInfo, Error, ErrorKind, Result, fork};

const LIBRARY: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };
/// The embedded PTX comes from CUDA 12.4, which older drivers refuse.
const OLDEST_VERSION: i32 = 12_040;

pub fn unavailable(reason: impl Display) -> Error {
    Error::new(ErrorKind::Unavailable, format!("cuda is unavailable: {reason}"))
}

fn describe(error: DriverError) -> String {
    let text = error.error_string().map(|text| text.to_string_lossy()).unwrap_or_default();
    format!("{text} ({:?})", error.0)
}

/// Adds what was being done to a driver's failure.
pub trait While<T> {
    /// `doing` goes after "cuda failed while".
    fn during(self, doing: impl Display) -> Result<T>;
}

impl<T> While<T> for Result<T, DriverError> {
    fn during(self, doing: impl Display) -> Result<T> {
        self.map_err(|error| {
            let kind =
                if is_out_of_memory(error) { ErrorKind::OutOfMemory } else { ErrorKind::Device };
            Error::new(kind, format!("cuda failed while {doing}: {}", describe(error)))
                .caused_by(error)
        })
    }
}

pub fn is_out_of_memory(error: DriverError) -> bool {
    error.0 == sys::CUresult::CUDA_ERROR_OUT_OF_MEMORY
}

pub fn devices() -> Result<&'static [DeviceInfo]> {
    static DEVICES: OnceLock<Result<Vec<DeviceInfo>>> = OnceLock::new();
    fork::check_driver(BackendKind::Cuda)?;
    DEVICES.get_or_init(discover).as_deref().map_err(Error::clone)
}

fn discover() -> Result<Vec<DeviceInfo>> {
    // cudarc panics at its first call if the library is missing.
    // SAFETY: loading NVIDIA's driver runs only its own initialisers.
    let _loaded = unsafe { libloading::Library::new(LIBRARY) }.map_err(|_| {
        unavailable(format_args!("{LIBRARY} was not found, so no NVIDIA driver is installed"))
    })?;
    let mut version = 0;
    // SAFETY: the call writes one integer, and needs no initialised driver.
    let known = unsafe { sys::cuDriverGetVersion(&mut version) }.result().is_ok();
    if !known {
        return Err(unavailable(format_args!("{LIBRARY} is a toolkit's stub, not a driver")));
    }
    if version < OLDEST_VERSION {
        let (major, minor) = (version / 1000, version % 1000 / 10);
        return Err(unavailable(format_args!(
            "the driver supports CUDA {major}.{minor}, and 12.4 (driver 550) or later is needed"
        )));
    }
    let not_started = |error| {
        unavailable(format_args!("the driver did not start: {}", describe(error))).caused_by(error)
    };
    result::init().map_err(not_started)?;
    fork::note_driver(BackendKind::Cuda);
    match result::device::get_count().map_err(not_started)? {
        0 => Err(unavailable("the driver finds no GPU")),
        count => (0..count).map(|index| device(index).map_err(not_started)).collect(),
    }
}

fn device(index: i32) -> Result<DeviceInfo, DriverError> {
    let device = result::device::get(index)?;
    let mut info =
        DeviceInfo::new(BackendKind::Cuda, index as usize, result::device::get_name(device)?);
    info.is_gpu = true;
    // SAFETY: the driver has just given this device.
    info.memory_bytes = Some(unsafe { result::device::total_mem(device) }? as u64);
    Ok(info)
}
