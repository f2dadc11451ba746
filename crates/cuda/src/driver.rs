//! Finding the driver and its devices without a panic, and wording its failures.

use std::fmt::Display;
use std::sync::OnceLock;

use cudarc::driver::sys::CUcomputemode::CU_COMPUTEMODE_PROHIBITED;
use cudarc::driver::sys::CUdevice_attribute::{
    CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, CU_DEVICE_ATTRIBUTE_COMPUTE_MODE,
};
use cudarc::driver::{DriverError, result, sys};
use pointmill_core::{BackendKind, DeviceInfo, Error, ErrorKind, Result, fork};

const LIBRARY: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };
/// The embedded PTX comes from CUDA 12.4, which older drivers refuse.
const OLDEST_VERSION: i32 = 12_040;
/// The PTX is compiled for this generation and later ones.
const OLDEST_CAPABILITY: i32 = 7;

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
    let driver = unsafe { libloading::Library::new(LIBRARY) }.map_err(|error| {
        unavailable(format_args!("{LIBRARY} was not found, so no NVIDIA driver is installed"))
            .caused_by(error)
    })?;
    #[cfg(target_os = "linux")]
    let file = crate::stub::take_precedence(&driver, LIBRARY);
    #[cfg(not(target_os = "linux"))]
    let file = None::<String>;
    std::mem::forget(driver);
    let is_a_stub = || {
        let file = file.as_deref().unwrap_or(LIBRARY);
        unavailable(format_args!(
            "{file} is a toolkit's stub, not a driver; take its folder off the library path"
        ))
    };
    let mut version = 0;
    // SAFETY: the call writes one integer, and needs no initialised driver.
    unsafe { sys::cuDriverGetVersion(&mut version) }.result().map_err(|_| is_a_stub())?;
    if version < OLDEST_VERSION {
        let (major, minor) = (version / 1000, version % 1000 / 10);
        return Err(unavailable(format_args!(
            "the driver supports CUDA {major}.{minor}, and 12.4 (driver 550) or later is needed"
        )));
    }
    let not_started = |error: DriverError| match error.0 {
        sys::CUresult::CUDA_ERROR_STUB_LIBRARY => is_a_stub(),
        _ => unavailable(format_args!("the driver did not start: {}", describe(error)))
            .caused_by(error),
    };
    result::init().map_err(not_started)?;
    fork::note_driver(BackendKind::Cuda);
    match result::device::get_count().map_err(not_started)? {
        0 => Err(unavailable("the driver finds no GPU")),
        count => Ok((0..count).map(device).collect()),
    }
}

/// One that does not answer is listed too, so that it neither hides nor renumbers the others.
fn device(index: i32) -> DeviceInfo {
    let device = result::device::get(index);
    let name = device.and_then(result::device::get_name).unwrap_or(format!("GPU {index}"));
    let mut info = DeviceInfo::new(BackendKind::Cuda, index as usize, name);
    info.is_gpu = true;
    // SAFETY: the driver has just given this device.
    let memory = device.and_then(|device| unsafe { result::device::total_mem(device) });
    info.memory_bytes = memory.ok().map(|bytes| bytes as u64);
    info
}

/// Device `index`, unless it is known not to run our kernels.
pub fn usable_device(index: usize) -> Result<&'static DeviceInfo> {
    let info = devices()?.get(index);
    let info = info.ok_or_else(|| unavailable(format!("it has no device {index}")))?;
    let name = &info.name;
    let ask = |what| {
        let device = result::device::get(index as i32);
        // SAFETY: the driver has just given this device.
        let answer = device.and_then(|it| unsafe { result::device::get_attribute(it, what) });
        answer.map_err(|error| {
            unavailable(format!("{name} does not answer: {}", describe(error))).caused_by(error)
        })
    };
    let major = ask(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
    if major < OLDEST_CAPABILITY {
        return Err(unavailable(format_args!(
            "{name} has compute capability {major}, and {OLDEST_CAPABILITY} or later is needed; \
             the opencl backend may run on it"
        )));
    }
    if ask(CU_DEVICE_ATTRIBUTE_COMPUTE_MODE)? == CU_COMPUTEMODE_PROHIBITED as i32 {
        return Err(unavailable(format_args!("{name} is in the compute mode \"prohibited\"")));
    }
    Ok(info)
}
