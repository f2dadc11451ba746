//! Host memory that kernels write a few words to. Watching it is several microseconds quicker than a
//! copy and a wait, which is much of a small call. See `mailbox.cuh`.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};
use std::{hint, slice};

use cudarc::driver::{result, sys};
use pointmill_core::{Error, ErrorKind, Result};
use pointmill_gpu::device::Device;
use pointmill_kernels::launch::Memory;
use pointmill_kernels_cuda::tuning::MAILBOX_WORDS;

use crate::driver::While;

const WORDS: usize = MAILBOX_WORDS as usize;
/// After this we leave the waiting to the driver, which also reports a kernel's failure.
const LONGEST_WATCH: Duration = Duration::from_micros(500);

/// The empty mailboxes of a context. None is ever freed.
#[derive(Default)]
pub struct Mailboxes(Mutex<Vec<Mailbox>>);

/// One that is dropped instead of collected is never used again, so a late word does no harm.
pub struct Mailbox {
    words: &'static [AtomicU64],
    pub on_device: Memory<u64>,
}

impl Mailboxes {
    /// Needs the context to be current.
    pub fn take(&self) -> Result<Mailbox> {
        if let Some(mailbox) = self.0.lock().unwrap_or_else(PoisonError::into_inner).pop() {
            return Ok(mailbox);
        }
        let (doing, mut address) = ("pinning host memory", 0);
        // SAFETY: the memory is aligned, zeroed before it is read and never freed.
        let words = unsafe {
            let flags = sys::CU_MEMHOSTALLOC_DEVICEMAP;
            let start = result::malloc_host(8 * WORDS, flags).during(doing)?;
            start.write_bytes(0, 8 * WORDS);
            sys::cuMemHostGetDevicePointer_v2(&mut address, start, 0).result().during(doing)?;
            slice::from_raw_parts(start.cast(), WORDS)
        };
        Ok(Mailbox { words, on_device: Memory::new(address) })
    }

    /// Waits for the `N` words that a kernel queued on `device` posts. Later kernels may still run.
    pub fn collect<const N: usize>(
        &self,
        mailbox: Mailbox,
        device: &dyn Device,
    ) -> Result<[u32; N]> {
        let has_come = || mailbox.words[..N].iter().all(|word| word.load(Ordering::Acquire) != 0);
        let start = Instant::now();
        while !has_come() && start.elapsed() < LONGEST_WATCH {
            hint::spin_loop();
        }
        if !has_come() {
            device.synchronize()?;
        }
        if !has_come() {
            return Err(Error::new(ErrorKind::Device, "cuda finished a call without its result"));
        }
        let words = std::array::from_fn(|place| {
            let word = mailbox.words[place].load(Ordering::Relaxed);
            mailbox.words[place].store(0, Ordering::Relaxed);
            word as u32
        });
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push(mailbox);
        Ok(words)
    }
}
