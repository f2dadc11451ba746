//! How many work-items a group has. All kernels of a device are built for one size.

use std::env;

use ocl::core::{self as cl, KernelWorkGroupInfo, KernelWorkGroupInfoResult};
use pointmill_core::{Error, ErrorKind, Result};

use crate::discovery::{Found, While, unavailable};

pub const LEAST: usize = 64;
const SIZES: [usize; 3] = [256, 128, LEAST];
/// No kernel keeps more bytes of local memory than this for each work-item of its group.
const LOCAL_BYTES_EACH: u64 = 96;
/// A driver tells what a kernel allows only once it is built, and most are built at their first use.
const VARIABLE: &str = "POINTMILL_OPENCL_GROUP";

/// The largest size, up to `most`, that the device and the user allow.
pub fn choose(device: &Found, most: usize) -> Result<usize> {
    let of_device = device.largest_group.min(device.local_bytes / LOCAL_BYTES_EACH);
    let most = most.min(of_user()?);
    SIZES.into_iter().find(|&size| size <= most && size as u64 <= of_device).ok_or_else(|| {
        let name = &device.info.name;
        unavailable(format_args!("{name} has no groups of {LEAST} work-items with 6 KiB to share"))
    })
}

fn of_user() -> Result<usize> {
    let Some(text) = env::var_os(VARIABLE).filter(|text| !text.is_empty()) else {
        return Ok(usize::MAX);
    };
    let text = text.to_string_lossy();
    let size = text.trim().parse().ok().filter(|size| SIZES.contains(size));
    size.ok_or_else(|| Error::invalid(VARIABLE, format!("{text:?}"), "it must be 64, 128 or 256"))
}

/// The largest group of `kernel`. One that needs many registers allows less than its device does.
pub fn allowed(kernel: &cl::Kernel, device: &Found) -> Result<usize> {
    let answer =
        cl::get_kernel_work_group_info(kernel, device.id, KernelWorkGroupInfo::WorkGroupSize);
    Ok(match answer.during("sizing a kernel")? {
        KernelWorkGroupInfoResult::WorkGroupSize(size) => size,
        _ => usize::MAX,
    })
}

/// Refuses to run the kernel called `name` in groups that are too large for it.
pub fn check(kernel: &cl::Kernel, name: &str, device: &Found, size: usize) -> Result<()> {
    let allowed = allowed(kernel, device)?;
    if size <= allowed {
        return Ok(());
    }
    let advice = match SIZES.into_iter().find(|&smaller| smaller <= allowed) {
        Some(smaller) => format!("set {VARIABLE}={smaller}"),
        None => "use another device".to_owned(),
    };
    let message = format!(
        "{} runs the kernel {name} in groups of at most {allowed} work-items, not {size}; {advice}",
        device.info.name
    );
    Err(Error::new(ErrorKind::Unsupported, message))
}
