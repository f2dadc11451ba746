//! What the stages need from a runtime: memory, copies and launches on one in-order queue.

use pointmill_core::{DeviceInfo, Result};
use pointmill_kernels::launch::{Argument, Handle, Kernel};

/// The room for a call's scalars.
pub const STATUS_BYTES: usize = 512;

/// What a device's portable kernels were built for, and what else decides between paths.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Threads in a block of a portable kernel.
    pub threads: usize,
    /// The most bits that one pass of its sort takes.
    pub digit_bits: u32,
    /// Whether kernels can take the atomic minimum of 64 bits.
    pub has_atomic64: bool,
    /// Bytes after a call's scalars that are zeroed with them, for the backend's own kernels.
    pub zeroed_bytes: usize,
}

/// The size of a launch.
#[derive(Clone, Copy, Debug, Default)]
pub struct Shape {
    /// Its blocks.
    pub blocks: usize,
    /// Dynamic shared memory for each, which only CUDA's own kernels take.
    pub shared_bytes: usize,
    /// Whether its blocks wait for one another and must all run at once, as only CUDA's own can.
    pub together: bool,
}

impl Shape {
    /// Blocks that take dynamic shared memory.
    pub fn sharing(blocks: usize, shared_bytes: usize) -> Self {
        Self { blocks, shared_bytes, together: false }
    }
}

impl From<usize> for Shape {
    fn from(blocks: usize) -> Self {
        Self { blocks, ..Self::default() }
    }
}

/// A device and one queue on it. Copies and launches run in the order in which they were made, from
/// whichever thread, so memory can be handed to a later launch while an earlier one still uses it.
pub trait Device: Send + Sync + 'static {
    /// What the device is.
    fn info(&self) -> &DeviceInfo;

    /// What its kernels can do.
    fn limits(&self) -> Limits;

    /// Fails where this process must not touch the device or its locks, as after a fork.
    fn check_usable(&self) -> Result<()> {
        pointmill_core::fork::check_driver(self.info().backend)
    }

    /// At least `bytes` bytes aligned to 16, or `None` if the device has too few.
    fn allocate(&self, bytes: usize) -> Result<Option<Handle>>;

    /// Gives allocations back, once the queued work has finished with them.
    ///
    /// # Safety
    /// Each handle came from `allocate` and is not used again.
    unsafe fn free(&self, handles: &[Handle]);

    /// Queues a copy to the start of `to`. It does not read `bytes` after it returns.
    ///
    /// # Safety
    /// `to` is live and holds that many bytes.
    unsafe fn write(&self, to: Handle, bytes: &[u8]) -> Result<()>;

    /// Waits for the queue, and copies from the start of `from`.
    ///
    /// # Safety
    /// `from` is live and holds that many bytes.
    unsafe fn read(&self, from: Handle, into: &mut [u8]) -> Result<()>;

    /// As [`read`](Self::read), for the copy that nearly every call waits for.
    ///
    /// # Safety
    /// The same.
    unsafe fn read_status(&self, from: Handle, into: &mut [u8; STATUS_BYTES]) -> Result<()> {
        // SAFETY: the caller promises the same.
        unsafe { self.read(from, into) }
    }

    /// Queues a kernel, with at least one block.
    ///
    /// # Safety
    /// The arguments are the kernel's, and each array holds what the kernel reaches in it.
    unsafe fn launch(&self, kernel: Kernel, shape: Shape, arguments: &[Argument<'_>])
    -> Result<()>;

    /// Waits until the queue is empty.
    fn synchronize(&self) -> Result<()>;
}
