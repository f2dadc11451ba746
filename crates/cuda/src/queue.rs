//! One stream of one device, as the pipelines see it.

use std::ffi::c_void;
use std::ptr;

use cudarc::driver::result::stream::StreamKind;
use cudarc::driver::{result, sys};
use pointmill_core::{DeviceInfo, Result};
use pointmill_gpu::{Argument, Device, Handle, Kernel, Limits, MOST_ARGUMENTS};
use pointmill_kernels_cuda::shape;

use crate::context::Context;
use crate::driver::{self, While};
use crate::transfer;

pub struct Queue {
    pub context: &'static Context,
    pub stream: sys::CUstream,
    owned: bool,
}

// SAFETY: the driver lets any thread use a stream.
unsafe impl Send for Queue {}
// SAFETY: as for `Send`.
unsafe impl Sync for Queue {}

impl Queue {
    pub fn new(context: &'static Context) -> Result<Self> {
        let _current = context.enter()?;
        let stream = result::stream::create(StreamKind::NonBlocking).during("creating a stream")?;
        Ok(Self { context, stream, owned: true })
    }

    /// # Safety
    /// As for [`open_on_stream`](crate::open_on_stream).
    pub unsafe fn borrowed(context: &'static Context, stream: usize) -> Result<Self> {
        const PER_THREAD_STREAM: usize = 2;
        if stream == PER_THREAD_STREAM {
            let rule = "the per-thread default stream is not one queue; create a stream instead";
            return Err(pointmill_core::Error::invalid("the stream", stream, rule));
        }
        Ok(Self { context, stream: ptr::with_exposed_provenance_mut(stream), owned: false })
    }
}

impl Device for Queue {
    fn info(&self) -> &DeviceInfo {
        &self.context.info
    }

    fn limits(&self) -> Limits {
        Limits { group: shape::GROUP, sort_items: shape::SORT_ITEMS, has_atomic64: true }
    }

    fn allocate(&self, bytes: usize) -> Result<Option<Handle>> {
        let _current = self.context.enter()?;
        // SAFETY: the memory is only reached through copies and kernels.
        match unsafe { result::malloc_sync(bytes) } {
            Err(error) if driver::is_out_of_memory(error) => Ok(None),
            address => address.map(Some).during("allocating"),
        }
    }

    unsafe fn free(&self, handles: &[Handle]) {
        // A failure here means that the context is gone, and its memory with it.
        let Ok(_current) = self.context.enter() else { return };
        // A borrowed stream may have been destroyed by now, so wait for all.
        let _ = if self.owned { self.synchronize().ok() } else { result::ctx::synchronize().ok() };
        for &address in handles {
            // SAFETY: the caller gives up these allocations, and the work on them is done.
            let _ = unsafe { result::free_sync(address) };
        }
    }

    unsafe fn write(&self, to: Handle, bytes: &[u8]) -> Result<()> {
        // SAFETY: the caller promises the same.
        unsafe { transfer::upload(self, to, bytes) }
    }

    unsafe fn read(&self, from: Handle, into: &mut [u8]) -> Result<()> {
        // SAFETY: the caller promises the same.
        unsafe { transfer::download(self, from, into) }
    }

    unsafe fn launch(&self, kernel: Kernel, groups: u32, arguments: &[Argument<'_>]) -> Result<()> {
        let current = self.context.enter()?;
        let function = self.context.function(&current, kernel)?;
        let mut parameters = [ptr::null_mut::<c_void>(); MOST_ARGUMENTS];
        for (parameter, argument) in parameters.iter_mut().zip(arguments) {
            *parameter = match argument {
                Argument::Memory(Some(address)) => ptr::from_ref(address).cast_mut().cast(),
                Argument::Memory(None) => ptr::from_ref::<Handle>(&0).cast_mut().cast(),
                Argument::Value(bytes) => bytes.as_ptr().cast_mut().cast(),
            };
        }
        let (grid, block) = ((groups, 1, 1), (shape::GROUP, 1, 1));
        // SAFETY: the caller vouches for the arguments, which the driver copies and does not write.
        unsafe { result::launch_kernel(function, grid, block, 0, self.stream, &mut parameters) }
            .during(format_args!("launching {}", kernel.name))
    }

    fn synchronize(&self) -> Result<()> {
        let _current = self.context.enter()?;
        // SAFETY: the stream is live: it is ours, or its owner has promised so.
        unsafe { result::stream::synchronize(self.stream) }.during("running kernels")
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        if self.owned
            && let Ok(_current) = self.context.enter()
        {
            // SAFETY: the stream is ours and is not used again. The driver lets its work finish.
            let _ = unsafe { result::stream::destroy(self.stream) };
        }
    }
}
