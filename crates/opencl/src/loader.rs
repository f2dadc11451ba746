//! The OpenCL functions that we reach through `ocl`, forwarded to a loader that is opened at run
//! time. macOS links its own framework instead.

#![allow(non_snake_case, reason = "these are OpenCL's names")]

use std::ffi::c_void;
use std::sync::{LazyLock, OnceLock};

use libloading::Library;

pub const LIBRARY: &str = if cfg!(windows) { "OpenCL.dll" } else { "libOpenCL.so.1" };

// SAFETY: opening the system's OpenCL loader runs only its own initialisers.
static LOADER: LazyLock<Option<Library>> = LazyLock::new(|| unsafe { Library::new(LIBRARY) }.ok());

pub fn is_present() -> bool {
    cfg!(target_os = "macos") || LOADER.is_some()
}

/// Any pointer, handle or callback.
type P = *mut c_void;

const PLATFORM_NOT_FOUND: i32 = -1001;

/// What a function returns if the loader lacks it.
trait Failure {
    const VALUE: Self;
}

impl Failure for i32 {
    const VALUE: Self = PLATFORM_NOT_FOUND;
}

impl Failure for P {
    const VALUE: Self = std::ptr::null_mut();
}

macro_rules! forward {
    ($($name:ident($($argument:ident: $type:ty),*) -> $result:ty;)*) => {$(
        #[cfg(not(target_os = "macos"))]
        #[unsafe(no_mangle)]
        unsafe extern "system" fn $name($($argument: $type),*) -> $result {
            type Function = unsafe extern "system" fn($($type),*) -> $result;
            static FUNCTION: OnceLock<Option<Function>> = OnceLock::new();
            let function = FUNCTION.get_or_init(|| {
                // SAFETY: the signature is the specification's, and the loader is never closed.
                unsafe { LOADER.as_ref()?.get::<Function>(stringify!($name)).ok().map(|found| *found) }
            });
            // SAFETY: the caller keeps the rules of the function that this one stands for.
            function.map_or(Failure::VALUE, |function| unsafe { function($($argument),*) })
        }
    )*};
}

forward! {
    clGetPlatformIDs(room: u32, platforms: P, count: P) -> i32;
    clGetPlatformInfo(platform: P, name: u32, room: usize, value: P, size: P) -> i32;
    clGetDeviceIDs(platform: P, kind: u64, room: u32, devices: P, count: P) -> i32;
    clGetDeviceInfo(device: P, name: u32, room: usize, value: P, size: P) -> i32;
    clCreateContext(properties: P, count: u32, devices: P, notify: P, data: P, error: P) -> P;
    clGetContextInfo(context: P, name: u32, room: usize, value: P, size: P) -> i32;
    clRetainContext(context: P) -> i32;
    clReleaseContext(context: P) -> i32;
    clCreateCommandQueue(context: P, device: P, properties: u64, error: P) -> P;
    clRetainCommandQueue(queue: P) -> i32;
    clReleaseCommandQueue(queue: P) -> i32;
    clCreateBuffer(context: P, flags: u64, size: usize, host: P, error: P) -> P;
    clRetainMemObject(memory: P) -> i32;
    clReleaseMemObject(memory: P) -> i32;
    clCreateProgramWithSource(context: P, count: u32, texts: P, lengths: P, error: P) -> P;
    clCreateProgramWithBinary(
        context: P, count: u32, devices: P, lengths: P, binaries: P, statuses: P, error: P
    ) -> P;
    clBuildProgram(program: P, count: u32, devices: P, options: P, notify: P, data: P) -> i32;
    clGetProgramInfo(program: P, name: u32, room: usize, value: P, size: P) -> i32;
    clGetProgramBuildInfo(program: P, device: P, name: u32, room: usize, value: P, size: P) -> i32;
    clRetainProgram(program: P) -> i32;
    clReleaseProgram(program: P) -> i32;
    clCreateKernel(program: P, name: P, error: P) -> P;
    clGetKernelInfo(kernel: P, name: u32, room: usize, value: P, size: P) -> i32;
    clSetKernelArg(kernel: P, index: u32, size: usize, value: P) -> i32;
    clRetainKernel(kernel: P) -> i32;
    clReleaseKernel(kernel: P) -> i32;
    clEnqueueNDRangeKernel(
        queue: P, kernel: P, axes: u32, offset: P, global: P, local: P, count: u32, after: P, event: P
    ) -> i32;
    clEnqueueReadBuffer(
        queue: P, memory: P, blocking: u32, offset: usize, size: usize, host: P,
        count: u32, after: P, event: P
    ) -> i32;
    clEnqueueWriteBuffer(
        queue: P, memory: P, blocking: u32, offset: usize, size: usize, host: P,
        count: u32, after: P, event: P
    ) -> i32;
    clEnqueueMapBuffer(
        queue: P, memory: P, blocking: u32, flags: u64, offset: usize, size: usize,
        count: u32, after: P, event: P, error: P
    ) -> P;
    clWaitForEvents(count: u32, events: P) -> i32;
    clRetainEvent(event: P) -> i32;
    clReleaseEvent(event: P) -> i32;
    clFlush(queue: P) -> i32;
    clFinish(queue: P) -> i32;
}
