//! Copies between ordinary host memory and the device.
//!
//! The driver moves pageable memory at a seventh of the bus's speed, because one thread stages it.
//! Here several threads each stage a share through two pinned buffers of their own.

use std::num::NonZero;
use std::sync::{LazyLock, Mutex, PoisonError};
use std::{slice, thread};

use cudarc::driver::{DriverError, result, sys};
use pointmill_core::Result;
use pointmill_gpu::Handle;
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::driver::While;
use crate::queue::Queue;

const CHUNK: usize = 2 << 20;
/// A smaller share is copied before another thread has woken.
const LEAST_SHARE: usize = 1 << 20;
/// Up to this size the driver takes pageable bytes at once, without waiting for the stream.
const INLINE_BYTES: usize = 64 << 10;

static MOST_THREADS: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, NonZero::get).min(16));
/// Threads of our own, because a copy must not queue behind the caller's other work.
static WORKERS: LazyLock<Option<ThreadPool>> =
    LazyLock::new(|| ThreadPoolBuilder::new().num_threads(*MOST_THREADS).build().ok());

/// A pinned buffer, and the event after the last copy that used it. Neither is ever freed.
struct Stage {
    bytes: *mut u8,
    done: sys::CUevent,
}

// SAFETY: a stage owns its buffer, and the driver lets any thread use an event.
unsafe impl Send for Stage {}

type Lane = [Stage; 2];

/// The lanes that no copy is using.
#[derive(Default)]
pub struct Lanes(Mutex<Vec<Lane>>);

impl Stage {
    fn new() -> Result<Self, DriverError> {
        let done = result::event::create(sys::CUevent_flags::CU_EVENT_DISABLE_TIMING)?;
        // SAFETY: the buffer is zeroed before anything reads it.
        let bytes = unsafe {
            let bytes = result::malloc_host(CHUNK, 0)?.cast::<u8>();
            bytes.write_bytes(0, CHUNK);
            bytes
        };
        Ok(Self { bytes, done })
    }

    /// The first `length` bytes, once the device has finished with them.
    fn wait(&mut self, length: usize) -> Result<&mut [u8], DriverError> {
        // SAFETY: the event is live. After it no copy touches the buffer, which has `CHUNK` bytes.
        unsafe {
            result::event::synchronize(self.done)?;
            Ok(&mut slice::from_raw_parts_mut(self.bytes, CHUNK)[..length])
        }
    }
}

/// Runs `copy(lane, offset, share)` on each of the shares of an array.
fn in_lanes<S: Send>(
    queue: &Queue,
    doing: &str,
    shares: impl Iterator<Item = S>,
    share_size: usize,
    copy: impl Fn(&mut Lane, u64, S) -> Result<(), DriverError> + Sync,
) -> Result<()> {
    let lanes = || queue.context.lanes.0.lock().unwrap_or_else(PoisonError::into_inner);
    let run = |number: usize, share: S| {
        let _current = queue.context.enter()?;
        let idle = lanes().pop();
        let new = || Ok([Stage::new()?, Stage::new()?]);
        let mut lane = idle.map_or_else(new, Ok).during(doing)?;
        let copied = copy(&mut lane, (number * share_size) as u64, share);
        lanes().push(lane);
        copied.during(doing)
    };
    let shares: Vec<S> = shares.collect();
    match (shares.len() > 1).then(|| WORKERS.as_ref()).flatten() {
        Some(workers) => workers.install(|| {
            shares.into_par_iter().enumerate().try_for_each(|(number, share)| run(number, share))
        }),
        None => shares.into_iter().enumerate().try_for_each(|(number, share)| run(number, share)),
    }
}

fn share_size(bytes: usize) -> usize {
    bytes.div_ceil(*MOST_THREADS).max(LEAST_SHARE)
}

/// # Safety
/// `to` is a live allocation that holds `bytes`.
pub unsafe fn upload(queue: &Queue, to: Handle, bytes: &[u8]) -> Result<()> {
    let doing = "copying to the device";
    if bytes.len() <= INLINE_BYTES {
        let _current = queue.context.enter()?;
        // The caller's memory may be pinned, and then the driver would read it after we return.
        let pageable = bytes.to_vec();
        // SAFETY: the driver has staged pageable bytes when it returns, and `to` holds them.
        return unsafe { result::memcpy_htod_async(to, &pageable, queue.stream) }.during(doing);
    }
    let size = share_size(bytes.len());
    in_lanes(queue, doing, bytes.chunks(size), size, |lane, offset, share| {
        for (number, chunk) in share.chunks(CHUNK).enumerate() {
            let stage = &mut lane[number % 2];
            let staged = stage.wait(chunk.len())?;
            staged.copy_from_slice(chunk);
            // SAFETY: the chunk lies within `to`, and the stage is left alone until its event.
            unsafe {
                let target = to + offset + (number * CHUNK) as u64;
                result::memcpy_htod_async(target, staged, queue.stream)?;
                result::event::record(stage.done, queue.stream)?;
            }
        }
        Ok(())
    })
}

/// # Safety
/// `from` is a live allocation that holds as many bytes as `into`.
pub unsafe fn download(queue: &Queue, from: Handle, into: &mut [u8]) -> Result<()> {
    let (doing, size) = ("running kernels or copying from the device", share_size(into.len()));
    if into.len() <= INLINE_BYTES {
        let _current = queue.context.enter()?;
        // SAFETY: `from` holds these bytes, and the copy has finished before `into` is given back.
        return unsafe {
            result::memcpy_dtoh_async(into, from, queue.stream).during(doing)?;
            result::stream::synchronize(queue.stream).during(doing)
        };
    }
    in_lanes(queue, doing, into.chunks_mut(size), size, |lane, offset, share| {
        let length = share.len();
        let request = |lane: &mut Lane, number: usize| {
            let (stage, start) = (&mut lane[number % 2], number * CHUNK);
            if start >= length {
                return Ok(());
            }
            let staged = stage.wait(CHUNK.min(length - start))?;
            // SAFETY: the chunk lies within `from`, and the stage is left alone until its event.
            unsafe {
                result::memcpy_dtoh_async(staged, from + offset + start as u64, queue.stream)?;
                result::event::record(stage.done, queue.stream)
            }
        };
        request(lane, 0)?;
        for (number, chunk) in share.chunks_mut(CHUNK).enumerate() {
            request(lane, number + 1)?;
            chunk.copy_from_slice(lane[number % 2].wait(chunk.len())?);
        }
        Ok(())
    })
}
