//! Finding the devices at once and without a panic, and wording the driver's failures.

use std::fmt::Display;
use std::ptr;
use std::sync::OnceLock;

use ocl::core::{self as cl, DeviceId, DeviceInfo as Query, DeviceType, PlatformId, Status};
use pointmill_core::{BackendKind, DeviceInfo, Error, ErrorKind, Result, fork};

/// A device, and what it says of itself.
pub struct Found {
    pub id: DeviceId,
    pub platform: PlatformId,
    pub info: DeviceInfo,
    /// Differs wherever a compiled program may.
    pub identity: String,
    pub has_atomic64: bool,
    pub has_exact_division: bool,
    /// Whether a kernel can say how many work-items to put in one vector, as on Intel's CPU runtime.
    pub takes_vector_width: bool,
    pub is_little_endian: bool,
    pub address_bits: u64,
    pub largest_group: u64,
    pub local_bytes: u64,
}

pub fn unavailable(reason: impl Display) -> Error {
    Error::new(ErrorKind::Unavailable, format!("opencl is unavailable: {reason}"))
}

pub fn is_out_of_memory(error: &cl::Error) -> bool {
    use Status::{CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_HOST_MEMORY};
    matches!(error.api_status(), Some(CL_MEM_OBJECT_ALLOCATION_FAILURE | CL_OUT_OF_HOST_MEMORY))
}

/// Adds what was being done to a driver's failure.
pub trait While<T> {
    fn during(self, doing: impl Display) -> Result<T>;
}

impl<T> While<T> for cl::Result<T> {
    fn during(self, doing: impl Display) -> Result<T> {
        self.map_err(|error| {
            let kind =
                if is_out_of_memory(&error) { ErrorKind::OutOfMemory } else { ErrorKind::Device };
            let cause = error.api_status().map_or_else(|| error.to_string(), |s| format!("{s:?}"));
            Error::new(kind, format!("opencl failed while {doing}: {}", cause.trim()))
                .caused_by(error)
        })
    }
}

/// Searches once, because concurrent searches lose devices.
pub fn devices() -> Result<&'static [Found]> {
    static DEVICES: OnceLock<Result<Vec<Found>>> = OnceLock::new();
    fork::check_driver(BackendKind::OpenCl)?;
    DEVICES.get_or_init(discover).as_deref().map_err(Error::clone)
}

fn discover() -> Result<Vec<Found>> {
    #[cfg(not(target_os = "macos"))]
    crate::loader::library().map_err(|error| {
        let (name, advice) = (crate::loader::LIBRARY, "install it and your GPU's OpenCL driver");
        unavailable(format_args!("the loader {name} was not found; {advice}")).caused_by(error)
    })?;
    // Without a platform, `ocl` would retry for ten seconds.
    let mut count = 0;
    // SAFETY: the call writes only the count.
    if unsafe { ocl::ffi::clGetPlatformIDs(0, ptr::null_mut(), &mut count) } != 0 || count == 0 {
        return Err(unavailable("the loader finds no driver; install your GPU's OpenCL driver"));
    }
    fork::note_driver(BackendKind::OpenCl);
    let mut found = Vec::new();
    for platform in cl::get_platform_ids().during("listing platforms")? {
        // A platform with no device of ours, or a broken one, must not hide the others.
        for id in cl::get_device_ids(platform, Some(DeviceType::ALL), None).unwrap_or_default() {
            found.extend(describe(platform, id, found.len()).ok());
        }
    }
    if found.is_empty() { Err(unavailable("its drivers find no device")) } else { Ok(found) }
}

fn describe(platform: PlatformId, id: DeviceId, index: usize) -> cl::Result<Found> {
    let text = |query| {
        let bytes = cl::get_device_info_raw(id, query as u32)?;
        cl::Result::Ok(String::from_utf8_lossy(&bytes).trim_end_matches('\0').trim().to_owned())
    };
    let number = |query| {
        let bytes = cl::get_device_info_raw(id, query as u32)?;
        cl::Result::Ok(match bytes.len() {
            4 => bytemuck::pod_read_unaligned::<u32>(&bytes).into(),
            _ => bytemuck::try_pod_read_unaligned::<u64>(&bytes).unwrap_or(0),
        })
    };
    let widths = cl::get_device_info_raw(id, Query::MaxWorkItemSizes as u32)?;
    let widest = widths.first_chunk().map_or(0, |&first| usize::from_ne_bytes(first) as u64);
    let extensions = text(Query::Extensions)?;
    let has = |name: &str| extensions.split_whitespace().any(|extension| extension == name);
    let mut info = DeviceInfo::new(BackendKind::OpenCl, index, text(Query::Name)?);
    let kind = number(Query::Type)?;
    // A simulator claims every type.
    info.is_gpu = kind & (DeviceType::GPU | DeviceType::CPU).bits() == DeviceType::GPU.bits();
    info.has_f64 = has("cl_khr_fp64");
    info.memory_bytes = Some(number(Query::GlobalMemSize)?);
    info.largest_allocation = Some(number(Query::MaxMemAllocSize)?);
    Ok(Found {
        id,
        platform,
        identity: [Query::Vendor, Query::Name, Query::Version, Query::DriverVersion]
            .map(text)
            .into_iter()
            .collect::<cl::Result<_>>()?,
        has_atomic64: has("cl_khr_int64_base_atomics") && has("cl_khr_int64_extended_atomics"),
        has_exact_division: number(Query::SingleFpConfig)?
            & cl::DeviceFpConfig::CORRECTLY_ROUNDED_DIVIDE_SQRT.bits()
            != 0,
        takes_vector_width: has("cl_intel_vec_len_hint"),
        is_little_endian: number(Query::EndianLittle)? != 0,
        address_bits: number(Query::AddressBits)?,
        largest_group: number(Query::MaxWorkGroupSize)?.min(widest),
        local_bytes: number(Query::LocalMemSize)?,
        info,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_drivers_error_is_the_source() {
        let error = cl::Result::<()>::Err("it broke".into()).during("testing").unwrap_err();
        assert!(std::error::Error::source(&error).unwrap().is::<cl::Error>());
    }
}
