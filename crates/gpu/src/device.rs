//! What the pipelines need from a runtime: memory, copies and launches on one in-order queue.

use pointmill_core::{DeviceInfo, Result};

use crate::Module;

/// An allocation: a CUDA address or an OpenCL memory object. Never 0.
pub type Handle = u64;

/// No kernel takes more arguments.
pub const MOST_ARGUMENTS: usize = 16;

/// One entry point of one module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Kernel {
    /// The module that holds it.
    pub module: Module,
    /// Its name in the source.
    pub name: &'static str,
}

/// One argument of a launch.
#[derive(Clone, Copy, Debug)]
pub enum Argument<'a> {
    /// An array, or a null pointer.
    Memory(Option<Handle>),
    /// The bytes of a number or a structure.
    Value(&'a [u8]),
}

/// The sizes that a device's kernels were built for, and what else decides between paths.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Work-items in a group, which is also the number of digits of the sort.
    pub group: u32,
    /// Records that one work-item of the sort holds.
    pub sort_items: u32,
    /// Whether kernels can take the atomic minimum of 64 bits.
    pub has_atomic64: bool,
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

    /// Queues `groups` groups of a kernel, at least one.
    ///
    /// # Safety
    /// The arguments are the kernel's, and each array holds what the kernel reaches in it.
    unsafe fn launch(&self, kernel: Kernel, groups: u32, arguments: &[Argument<'_>]) -> Result<()>;

    /// Waits until the queue is empty.
    fn synchronize(&self) -> Result<()>;
}
