//! Copies between host memory and the device.

use std::slice;

use cudarc::driver::{result, sys};
use pointmill_core::Result;
use pointmill_gpu::transfer::{ByteRange, Pinning, STAGE_BYTES};
use pointmill_kernels::launch::Handle;

use crate::context::{Context, Stage};
use crate::driver::While;
use crate::sent::{SMALL_BYTES, Sent};

const SENDING: &str = "copying to the device";
const FETCHING: &str = "running kernels or copying from the device";

/// A stream, as copies see it.
pub struct Copier {
    pub context: &'static Context,
    pub stream: sys::CUstream,
}

// SAFETY: the driver lets any thread use a stream.
unsafe impl Sync for Copier {}

impl Pinning for Copier {
    type Stage = Stage;

    fn stage(&self) -> Result<Stage> {
        let (doing, _current) = ("pinning host memory", self.context.enter()?);
        // SAFETY: the buffer is zeroed before anything reads it.
        let bytes = unsafe {
            let bytes = result::malloc_host(STAGE_BYTES, 0).during(doing)?.cast::<u8>();
            bytes.write_bytes(0, STAGE_BYTES);
            bytes
        };
        let done = result::event::create(sys::CUevent_flags::CU_EVENT_DISABLE_TIMING);
        Ok(Stage { bytes, done: done.during(doing)? })
    }

    fn wait<'a>(&self, stage: &'a mut Stage) -> Result<&'a mut [u8]> {
        let _current = self.context.enter()?;
        // SAFETY: the event is live. After it no copy touches the buffer, which has that size.
        unsafe {
            result::event::synchronize(stage.done).during("running kernels or copying")?;
            Ok(slice::from_raw_parts_mut(stage.bytes, STAGE_BYTES))
        }
    }

    unsafe fn send(&self, stage: &mut Stage, to: ByteRange) -> Result<()> {
        let (address, _current) = (to.memory + to.offset as u64, self.context.enter()?);
        // SAFETY: both sides hold the range, and the buffer is left alone until its event.
        unsafe {
            let staged = slice::from_raw_parts(stage.bytes, to.length);
            result::memcpy_htod_async(address, staged, self.stream).during(SENDING)?;
            result::event::record(stage.done, self.stream).during(SENDING)
        }
    }

    unsafe fn fetch(&self, stage: &mut Stage, from: ByteRange) -> Result<()> {
        let (address, _current) = (from.memory + from.offset as u64, self.context.enter()?);
        // SAFETY: as for `send`.
        unsafe {
            let staged = slice::from_raw_parts_mut(stage.bytes, from.length);
            result::memcpy_dtoh_async(staged, address, self.stream).during(FETCHING)?;
            result::event::record(stage.done, self.stream).during(FETCHING)
        }
    }
}

impl Copier {
    /// # Safety
    /// `to` is a live allocation that holds `bytes`.
    pub unsafe fn upload(&self, to: Handle, bytes: &[u8], sent: &Sent) -> Result<()> {
        let _current = self.context.enter()?;
        // SAFETY: the caller promises the same.
        unsafe {
            match bytes.len() {
                ..=SMALL_BYTES => sent.upload(to, bytes, self.stream).during(SENDING),
                _ => self.context.transfers.upload(self, to, bytes),
            }
        }
    }

    /// # Safety
    /// `from` is a live allocation that holds as many bytes as `into`.
    pub unsafe fn download(&self, from: Handle, into: &mut [u8]) -> Result<()> {
        let _current = self.context.enter()?;
        if into.len() > SMALL_BYTES {
            // SAFETY: the caller promises the same.
            return unsafe { self.context.transfers.download(self, from, into) };
        }
        // SAFETY: `from` holds these bytes, and the copy has finished before `into` is given back.
        unsafe {
            result::memcpy_dtoh_async(into, from, self.stream).during(FETCHING)?;
            result::stream::synchronize(self.stream).during(FETCHING)
        }
    }
}
