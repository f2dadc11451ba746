//! One stream of one device, as the stages see it.

use std::ffi::c_void;
use std::ptr;
use std::sync::Arc;

use cudarc::driver::result::stream::StreamKind;
use cudarc::driver::{DriverError, result, sys};
use pointmill_core::{DeviceInfo, Error, ErrorKind, Result};
use pointmill_gpu::device::{Device, Limits, STATUS_BYTES, Shape};
use pointmill_kernels::launch::{Argument, Binding, Handle, Kernel, Memory};
use pointmill_kernels_cuda::mailbox::PostStatus;
use pointmill_kernels_cuda::tuning::{DIGIT_BITS, MAILBOX_WORDS, THREADS};

use crate::borrowed;
use crate::context::Context;
use crate::driver::{self, While};
use crate::sent::Sent;
use crate::transfer::Copier;

/// No kernel takes more arguments.
const MOST_ARGUMENTS: usize = 32;
/// Enough for the chains and histograms of most calls. A fill of this size takes no longer than any.
const ZEROED_BYTES: usize = (32 << 10) - STATUS_BYTES;

pub struct Queue {
    pub context: &'static Context,
    stream: sys::CUstream,
    owned: bool,
    /// What keeps a borrowed stream alive, if the caller does not.
    pub keeper: Option<Arc<dyn Send + Sync>>,
    sent: Sent,
}

// SAFETY: the driver lets any thread use a stream.
unsafe impl Send for Queue {}
// SAFETY: as for `Send`.
unsafe impl Sync for Queue {}

impl Queue {
    pub fn new(context: &'static Context) -> Result<Self> {
        let _current = context.enter()?;
        let stream = result::stream::create(StreamKind::NonBlocking).during("creating a stream")?;
        Ok(Self { context, stream, owned: true, keeper: None, sent: Sent::default() })
    }

    /// # Safety
    /// As for `Cuda::on_stream`.
    pub unsafe fn borrowed(context: &'static Context, stream: usize) -> Result<Self> {
        const PER_THREAD_STREAM: usize = 2;
        if stream == PER_THREAD_STREAM {
            let rule = "the per-thread default stream is not one queue; create a stream instead";
            return Err(Error::invalid("the stream", stream, rule));
        }
        let stream = ptr::with_exposed_provenance_mut(stream);
        Ok(Self { context, stream, owned: false, keeper: None, sent: Sent::default() })
    }

    /// Gives `work` a live stream, on which what it queues has its place in this queue's order.
    fn in_order<T>(&self, work: impl FnOnce(sys::CUstream) -> Result<T>) -> Result<T> {
        if self.owned || !borrowed::may_be_gone(self.stream) {
            return work(self.stream);
        }
        let _current = self.context.enter()?;
        let wait = || result::ctx::synchronize().during("running kernels");
        wait()?;
        work(ptr::null_mut()).and_then(|done| wait().map(|()| done))
    }

    fn copier(&self, stream: sys::CUstream) -> Copier {
        Copier { context: self.context, stream }
    }

    /// Waits for the queued work, and frees what was kept for it. The context must be current.
    fn finish(&self) {
        self.sent.free_after(|| match self.owned {
            // SAFETY: the stream is ours.
            true => unsafe { result::stream::synchronize(self.stream) },
            // A borrowed stream may have been destroyed by now, so wait for all.
            false => result::ctx::synchronize(),
        });
    }
}

impl Device for Queue {
    fn info(&self) -> &DeviceInfo {
        &self.context.info
    }

    fn limits(&self) -> Limits {
        Limits {
            threads: THREADS as usize,
            digit_bits: DIGIT_BITS,
            has_atomic64: true,
            zeroed_bytes: ZEROED_BYTES,
        }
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
        self.finish();
        for &address in handles {
            // SAFETY: the caller gives up these allocations, and the work on them is done.
            let _ = unsafe { result::free_sync(address) };
        }
    }

    unsafe fn write(&self, to: Handle, bytes: &[u8]) -> Result<()> {
        // SAFETY: the caller promises the same.
        self.in_order(|stream| unsafe { self.copier(stream).upload(to, bytes, &self.sent) })
    }

    unsafe fn read(&self, from: Handle, into: &mut [u8]) -> Result<()> {
        // SAFETY: the caller promises the same.
        self.in_order(|stream| unsafe { self.copier(stream).download(from, into) })
    }

    unsafe fn read_status(&self, from: Handle, into: &mut [u8; STATUS_BYTES]) -> Result<()> {
        let (_current, mailboxes) = (self.context.enter()?, &self.context.mailboxes);
        let mailbox = mailboxes.take()?;
        let post = PostStatus { status: &Memory::new(from), mailbox: &mailbox.on_device };
        // SAFETY: the caller promises the status, and a mailbox has a place for each of its words.
        unsafe { self.launch(post.kernel(), 1.into(), post.arguments().as_ref()) }?;
        *into = bytemuck::cast(mailboxes.collect::<{ MAILBOX_WORDS as usize }>(mailbox, self)?);
        Ok(())
    }

    unsafe fn launch(
        &self,
        kernel: Kernel,
        shape: Shape,
        arguments: &[Argument<'_>],
    ) -> Result<()> {
        let current = self.context.enter()?;
        let function = self.context.function(&current, kernel)?;
        let mut addresses = [0; MOST_ARGUMENTS];
        let mut parameters = [ptr::null_mut::<c_void>(); MOST_ARGUMENTS];
        assert!(arguments.len() <= MOST_ARGUMENTS);
        for ((parameter, address), argument) in
            parameters.iter_mut().zip(&mut addresses).zip(arguments)
        {
            *address = match *argument {
                Argument::Memory(memory) => memory,
                Argument::Slot { memory, offset, .. } => memory + offset as u64,
                Argument::Value(bytes) => {
                    *parameter = bytes.as_ptr().cast_mut().cast();
                    continue;
                }
            };
            *parameter = ptr::from_mut(address).cast();
        }
        let grid = (u32::try_from(shape.blocks).expect("counts were checked"), 1, 1);
        let (block, shared) =
            ((kernel.threads.unwrap_or(THREADS), 1, 1), shape.shared_bytes as u32);
        let launch =
            if shape.together { result::launch_cooperative_kernel } else { result::launch_kernel };
        self.in_order(|stream| {
            // SAFETY: the caller vouches for the arguments, which the driver copies and does not write.
            match unsafe { launch(function, grid, block, shared, stream, &mut parameters) } {
                Err(DriverError(sys::CUresult::CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE)) => Err(
                    Error::new(ErrorKind::Unsupported, "cuda cannot start these blocks together"),
                ),
                launched => launched.during(format_args!("launching {}", kernel.name)),
            }
        })
    }

    fn synchronize(&self) -> Result<()> {
        let _current = self.context.enter()?;
        self.in_order(|stream| {
            // SAFETY: the stream is live: it is ours, or its owner has promised so.
            unsafe { result::stream::synchronize(stream) }.during("running kernels")
        })
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        let Ok(_current) = self.context.enter() else { return };
        if !self.sent.is_empty() {
            self.finish();
        }
        if self.owned {
            // SAFETY: the stream is ours and is not used again. The driver lets its work finish.
            let _ = unsafe { result::stream::destroy(self.stream) };
        }
    }
}
