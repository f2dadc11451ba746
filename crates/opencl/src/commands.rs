//! The commands that we queue without events.

use std::mem::ManuallyDrop;
use std::ptr;

use ocl::core::{self as cl, CommandQueue, Event, Kernel, Mem};
use pointmill_kernels::launch::Handle;

pub const AFTER_NOTHING: Option<&Event> = None;

/// # Safety
/// `handle` came from `allocate` and has not been freed.
pub unsafe fn memory(handle: Handle) -> ManuallyDrop<Mem> {
    // SAFETY: the handle is a live memory object, and this wrapper does not release it.
    ManuallyDrop::new(unsafe {
        Mem::from_raw_create_ptr(ptr::with_exposed_provenance_mut(handle as usize))
    })
}

/// # Safety
/// `to` holds that many bytes.
pub unsafe fn write(queue: &CommandQueue, to: &Mem, bytes: &[u8]) -> cl::Result<()> {
    // SAFETY: the copy blocks, so it is over when `bytes` is given back.
    unsafe {
        cl::enqueue_write_buffer(queue, to, true, 0, bytes, AFTER_NOTHING, None::<&mut Event>)
    }
}

/// # Safety
/// `from` holds that many bytes.
pub unsafe fn read(queue: &CommandQueue, from: &Mem, into: &mut [u8]) -> cl::Result<()> {
    // SAFETY: the copy blocks, so it is over when `into` is given back.
    unsafe {
        cl::enqueue_read_buffer(queue, from, true, 0, into, AFTER_NOTHING, None::<&mut Event>)
    }
}

/// # Safety
/// The kernel's arguments are set, and hold what `items` work-items reach.
pub unsafe fn launch(
    queue: &CommandQueue,
    kernel: &Kernel,
    items: usize,
    group: usize,
) -> cl::Result<()> {
    let (global, local) = ([items, 1, 1], Some([group, 1, 1]));
    // SAFETY: the caller promises the same.
    unsafe {
        cl::enqueue_kernel(
            queue,
            kernel,
            1,
            None,
            &global,
            local,
            AFTER_NOTHING,
            None::<&mut Event>,
        )
    }
}
