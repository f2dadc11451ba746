//! Pinned host memory, which OpenCL gives as a mapped buffer.

use std::slice;

use ocl::core::{self as cl, Event, MapFlags, Mem, MemFlags, MemMap};
use pointmill_core::Result;
use pointmill_gpu::transfer::{ByteRange, Pinning, STAGE_BYTES};

use crate::commands::{AFTER_NOTHING, memory};
use crate::discovery::While;

/// A buffer that stays mapped and that no command names, and the last copy that used its bytes.
pub struct Stage {
    _buffer: Mem,
    mapped: MemMap<u8>,
    copy: Option<Event>,
}

impl Stage {
    /// Queues a copy of the first `length` bytes, which does not block.
    ///
    /// # Safety
    /// No copy is using the stage, and it holds `length` bytes.
    unsafe fn start(
        &mut self,
        queue: &cl::CommandQueue,
        length: usize,
        enqueue: impl FnOnce(&mut [u8], &mut Event) -> cl::Result<()>,
    ) -> cl::Result<()> {
        let mut copy = Event::null();
        // SAFETY: the bytes are mapped for good, and the caller promises the rest.
        enqueue(unsafe { slice::from_raw_parts_mut(self.mapped.as_mut_ptr(), length) }, &mut copy)?;
        self.copy = Some(copy);
        cl::flush(queue)
    }
}

/// A queue, and the context that it pins memory in.
pub struct Copier<'a> {
    pub context: &'a cl::Context,
    pub queue: &'a cl::CommandQueue,
}

impl Pinning for Copier<'_> {
    type Stage = Stage;

    fn stage(&self) -> Result<Stage> {
        let doing = "pinning host memory";
        let (context, flags) = (self.context, MemFlags::ALLOC_HOST_PTR);
        // SAFETY: the map blocks and covers the buffer, whose bytes are zeroed before any is read.
        unsafe {
            let buffer =
                cl::create_buffer::<_, u8>(context, flags, STAGE_BYTES, None).during(doing)?;
            let mut mapped = cl::enqueue_map_buffer::<u8, _, _, _>(
                self.queue,
                &buffer,
                true,
                MapFlags::READ | MapFlags::WRITE,
                0,
                STAGE_BYTES,
                AFTER_NOTHING,
                None::<&mut Event>,
            )
            .during(doing)?;
            mapped.as_mut_ptr().write_bytes(0, STAGE_BYTES);
            Ok(Stage { _buffer: buffer, mapped, copy: None })
        }
    }

    fn wait<'a>(&self, stage: &'a mut Stage) -> Result<&'a mut [u8]> {
        if let Some(copy) = stage.copy.take() {
            cl::wait_for_event(&copy).during("running kernels or copying")?;
        }
        // SAFETY: the bytes are mapped for good, and no copy is using them.
        Ok(unsafe { slice::from_raw_parts_mut(stage.mapped.as_mut_ptr(), STAGE_BYTES) })
    }

    unsafe fn send(&self, stage: &mut Stage, to: ByteRange) -> Result<()> {
        let (queue, ByteRange { memory: handle, offset, length }) = (self.queue, to);
        // SAFETY: both sides hold the range, and the stage is left alone until its event.
        unsafe {
            stage.start(queue, length, |bytes, done| {
                let to = &*memory(handle);
                cl::enqueue_write_buffer(queue, to, false, offset, bytes, AFTER_NOTHING, Some(done))
            })
        }
        .during("copying to the device")
    }

    unsafe fn fetch(&self, stage: &mut Stage, from: ByteRange) -> Result<()> {
        let (queue, ByteRange { memory: handle, offset, length }) = (self.queue, from);
        // SAFETY: as for `send`.
        unsafe {
            stage.start(queue, length, |bytes, done| {
                let from = &*memory(handle);
                cl::enqueue_read_buffer(
                    queue,
                    from,
                    false,
                    offset,
                    bytes,
                    AFTER_NOTHING,
                    Some(done),
                )
            })
        }
        .during("copying from the device")
    }
}
