//! Every function that an OpenCL 3.0 loader exports, forwarded to one that is opened at run time.
//!
//! The empty library of `build.rs` hides the real one from the whole program, so the functions that only
//! other crates call are here too.

#![allow(non_snake_case, reason = "these are OpenCL's names")]

use std::ffi::c_void;
use std::sync::OnceLock;

use crate::loader;

/// Any pointer, handle or callback.
type P = *mut c_void;
/// Where a function that makes an object puts its status, or null.
type Status = *mut i32;

/// The status of a function that the loader lacks.
const PLATFORM_NOT_FOUND: i32 = -1001;

/// A type's part in the failure of such a function.
trait Failure: Sized {
    const RESULT: Self;

    /// # Safety
    /// It is a valid argument.
    unsafe fn report(self) {}
}

macro_rules! failures {
    ($($type:ty = $result:expr),*) => {$(
        impl Failure for $type {
            const RESULT: Self = $result;
        }
    )*};
}
failures!(i32 = PLATFORM_NOT_FOUND, P = std::ptr::null_mut(), () = (), u32 = 0, u64 = 0, usize = 0);

impl Failure for Status {
    const RESULT: Self = std::ptr::null_mut();

    unsafe fn report(self) {
        // SAFETY: a valid one is null or can be written.
        if let Some(status) = unsafe { self.as_mut() } {
            *status = PLATFORM_NOT_FOUND;
        }
    }
}

macro_rules! forward {
    ($($name:ident($($type:ty),*) -> $result:ty;)*) => {
        $(forward!(@ $name() $result; $($type)*);)*
    };
    // Each step names one more argument. Those of different steps are different variables.
    (@ $name:ident($($named:tt)*) $result:ty; $next:tt $($rest:tt)*) => {
        forward!(@ $name($($named)* argument: $next,) $result; $($rest)*);
    };
    (@ $name:ident($($argument:ident: $type:ty,)*) $result:ty;) => {
        #[unsafe(no_mangle)]
        unsafe extern "system" fn $name($($argument: $type),*) -> $result {
            type Function = unsafe extern "system" fn($($type),*) -> $result;
            static FUNCTION: OnceLock<Option<Function>> = OnceLock::new();
            // SAFETY: the signature is the specification's, the loader is never closed, and the caller
            // keeps the rules of the function that this one stands for.
            unsafe {
                let find = || Some(*loader::library().ok()?.get(stringify!($name)).ok()?);
                match FUNCTION.get_or_init(find) {
                    Some(function) => function($($argument),*),
                    None => {
                        $($argument.report();)*
                        Failure::RESULT
                    }
                }
            }
        }
    };
}

forward! {
    clGetPlatformIDs(u32, P, P) -> i32;
    clGetPlatformInfo(P, u32, usize, P, P) -> i32;
    clGetDeviceIDs(P, u64, u32, P, P) -> i32;
    clGetDeviceInfo(P, u32, usize, P, P) -> i32;
    clCreateSubDevices(P, P, u32, P, P) -> i32;
    clRetainDevice(P) -> i32;
    clReleaseDevice(P) -> i32;
    clSetDefaultDeviceCommandQueue(P, P, P) -> i32;
    clGetDeviceAndHostTimer(P, P, P) -> i32;
    clGetHostTimer(P, P) -> i32;
    clCreateContext(P, u32, P, P, P, Status) -> P;
    clCreateContextFromType(P, u64, P, P, Status) -> P;
    clRetainContext(P) -> i32;
    clReleaseContext(P) -> i32;
    clGetContextInfo(P, u32, usize, P, P) -> i32;
    clSetContextDestructorCallback(P, P, P) -> i32;
    clCreateCommandQueueWithProperties(P, P, P, Status) -> P;
    clRetainCommandQueue(P) -> i32;
    clReleaseCommandQueue(P) -> i32;
    clGetCommandQueueInfo(P, u32, usize, P, P) -> i32;
    clCreateBuffer(P, u64, usize, P, Status) -> P;
    clCreateSubBuffer(P, u64, u32, P, Status) -> P;
    clCreateImage(P, u64, P, P, P, Status) -> P;
    clCreatePipe(P, u64, u32, u32, P, Status) -> P;
    clCreateBufferWithProperties(P, P, u64, usize, P, Status) -> P;
    clCreateImageWithProperties(P, P, u64, P, P, P, Status) -> P;
    clRetainMemObject(P) -> i32;
    clReleaseMemObject(P) -> i32;
    clGetSupportedImageFormats(P, u64, u32, u32, P, P) -> i32;
    clGetMemObjectInfo(P, u32, usize, P, P) -> i32;
    clGetImageInfo(P, u32, usize, P, P) -> i32;
    clGetPipeInfo(P, u32, usize, P, P) -> i32;
    clSetMemObjectDestructorCallback(P, P, P) -> i32;
    clSVMAlloc(P, u64, usize, u32) -> P;
    clSVMFree(P, P) -> ();
    clCreateSamplerWithProperties(P, P, Status) -> P;
    clRetainSampler(P) -> i32;
    clReleaseSampler(P) -> i32;
    clGetSamplerInfo(P, u32, usize, P, P) -> i32;
    clCreateProgramWithSource(P, u32, P, P, Status) -> P;
    clCreateProgramWithBinary(P, u32, P, P, P, P, Status) -> P;
    clCreateProgramWithBuiltInKernels(P, u32, P, P, Status) -> P;
    clCreateProgramWithIL(P, P, usize, Status) -> P;
    clRetainProgram(P) -> i32;
    clReleaseProgram(P) -> i32;
    clBuildProgram(P, u32, P, P, P, P) -> i32;
    clCompileProgram(P, u32, P, P, u32, P, P, P, P) -> i32;
    clLinkProgram(P, u32, P, P, u32, P, P, P, Status) -> P;
    clSetProgramReleaseCallback(P, P, P) -> i32;
    clSetProgramSpecializationConstant(P, u32, usize, P) -> i32;
    clUnloadPlatformCompiler(P) -> i32;
    clGetProgramInfo(P, u32, usize, P, P) -> i32;
    clGetProgramBuildInfo(P, P, u32, usize, P, P) -> i32;
    clCreateKernel(P, P, Status) -> P;
    clCreateKernelsInProgram(P, u32, P, P) -> i32;
    clCloneKernel(P, Status) -> P;
    clRetainKernel(P) -> i32;
    clReleaseKernel(P) -> i32;
    clSetKernelArg(P, u32, usize, P) -> i32;
    clSetKernelArgSVMPointer(P, u32, P) -> i32;
    clSetKernelExecInfo(P, u32, usize, P) -> i32;
    clGetKernelInfo(P, u32, usize, P, P) -> i32;
    clGetKernelArgInfo(P, u32, u32, usize, P, P) -> i32;
    clGetKernelWorkGroupInfo(P, P, u32, usize, P, P) -> i32;
    clGetKernelSubGroupInfo(P, P, u32, usize, P, usize, P, P) -> i32;
    clWaitForEvents(u32, P) -> i32;
    clGetEventInfo(P, u32, usize, P, P) -> i32;
    clCreateUserEvent(P, Status) -> P;
    clRetainEvent(P) -> i32;
    clReleaseEvent(P) -> i32;
    clSetUserEventStatus(P, i32) -> i32;
    clSetEventCallback(P, i32, P, P) -> i32;
    clGetEventProfilingInfo(P, u32, usize, P, P) -> i32;
    clFlush(P) -> i32;
    clFinish(P) -> i32;
    clEnqueueReadBuffer(P, P, u32, usize, usize, P, u32, P, P) -> i32;
    clEnqueueReadBufferRect(P, P, u32, P, P, P, usize, usize, usize, usize, P, u32, P, P) -> i32;
    clEnqueueWriteBuffer(P, P, u32, usize, usize, P, u32, P, P) -> i32;
    clEnqueueWriteBufferRect(P, P, u32, P, P, P, usize, usize, usize, usize, P, u32, P, P) -> i32;
    clEnqueueFillBuffer(P, P, P, usize, usize, usize, u32, P, P) -> i32;
    clEnqueueCopyBuffer(P, P, P, usize, usize, usize, u32, P, P) -> i32;
    clEnqueueCopyBufferRect(P, P, P, P, P, P, usize, usize, usize, usize, u32, P, P) -> i32;
    clEnqueueReadImage(P, P, u32, P, P, usize, usize, P, u32, P, P) -> i32;
    clEnqueueWriteImage(P, P, u32, P, P, usize, usize, P, u32, P, P) -> i32;
    clEnqueueFillImage(P, P, P, P, P, u32, P, P) -> i32;
    clEnqueueCopyImage(P, P, P, P, P, P, u32, P, P) -> i32;
    clEnqueueCopyImageToBuffer(P, P, P, P, P, usize, u32, P, P) -> i32;
    clEnqueueCopyBufferToImage(P, P, P, usize, P, P, u32, P, P) -> i32;
    clEnqueueMapBuffer(P, P, u32, u64, usize, usize, u32, P, P, Status) -> P;
    clEnqueueMapImage(P, P, u32, u64, P, P, P, P, u32, P, P, Status) -> P;
    clEnqueueUnmapMemObject(P, P, P, u32, P, P) -> i32;
    clEnqueueMigrateMemObjects(P, u32, P, u64, u32, P, P) -> i32;
    clEnqueueNDRangeKernel(P, P, u32, P, P, P, u32, P, P) -> i32;
    clEnqueueNativeKernel(P, P, P, usize, u32, P, P, u32, P, P) -> i32;
    clEnqueueMarkerWithWaitList(P, u32, P, P) -> i32;
    clEnqueueBarrierWithWaitList(P, u32, P, P) -> i32;
    clEnqueueSVMFree(P, u32, P, P, P, u32, P, P) -> i32;
    clEnqueueSVMMemcpy(P, u32, P, P, usize, u32, P, P) -> i32;
    clEnqueueSVMMemFill(P, P, P, usize, usize, u32, P, P) -> i32;
    clEnqueueSVMMap(P, u32, u64, P, usize, u32, P, P) -> i32;
    clEnqueueSVMUnmap(P, P, u32, P, P) -> i32;
    clEnqueueSVMMigrateMem(P, u32, P, P, u64, u32, P, P) -> i32;
    clGetExtensionFunctionAddressForPlatform(P, P) -> P;
    clSetCommandQueueProperty(P, u64, u32, P) -> i32;
    clCreateImage2D(P, u64, P, usize, usize, usize, P, Status) -> P;
    clCreateImage3D(P, u64, P, usize, usize, usize, usize, usize, P, Status) -> P;
    clEnqueueMarker(P, P) -> i32;
    clEnqueueWaitForEvents(P, u32, P) -> i32;
    clEnqueueBarrier(P) -> i32;
    clUnloadCompiler() -> i32;
    clGetExtensionFunctionAddress(P) -> P;
    clCreateCommandQueue(P, P, u64, Status) -> P;
    clCreateSampler(P, u32, u32, u32, Status) -> P;
    clEnqueueTask(P, P, u32, P, P) -> i32;
    clCreateFromGLBuffer(P, u64, u32, Status) -> P;
    clCreateFromGLTexture(P, u64, u32, i32, u32, Status) -> P;
    clCreateFromGLRenderbuffer(P, u64, u32, Status) -> P;
    clGetGLObjectInfo(P, P, P) -> i32;
    clGetGLTextureInfo(P, u32, usize, P, P) -> i32;
    clEnqueueAcquireGLObjects(P, u32, P, u32, P, P) -> i32;
    clEnqueueReleaseGLObjects(P, u32, P, u32, P, P) -> i32;
    clCreateFromGLTexture2D(P, u64, u32, i32, u32, Status) -> P;
    clCreateFromGLTexture3D(P, u64, u32, i32, u32, Status) -> P;
    clGetGLContextInfoKHR(P, u32, usize, P, P) -> i32;
    clCreateEventFromGLsyncKHR(P, P, Status) -> P;
    clCreateFromEGLImageKHR(P, P, P, u64, P, Status) -> P;
    clEnqueueAcquireEGLObjectsKHR(P, u32, P, u32, P, P) -> i32;
    clEnqueueReleaseEGLObjectsKHR(P, u32, P, u32, P, P) -> i32;
    clCreateEventFromEGLSyncKHR(P, P, P, Status) -> P;
    clReleaseDeviceEXT(P) -> i32;
    clRetainDeviceEXT(P) -> i32;
    clCreateSubDevicesEXT(P, P, u32, P, P) -> i32;
    clGetKernelSubGroupInfoKHR(P, P, u32, usize, P, usize, P, P) -> i32;
}
