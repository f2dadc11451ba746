//! Large copies between ordinary host memory and a device.
//!
//! Drivers move pageable memory at a fraction of the bus's speed, because one thread stages it.
//! Here several threads take chunks in turn, each through two pinned buffers of its own.

use std::num::NonZero;
use std::sync::{Mutex, OnceLock, PoisonError};
use std::thread;

use pointmill_core::Result;
use pointmill_kernels::launch::Handle;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// The size of each pinned buffer.
pub const STAGE_BYTES: usize = 2 << 20;
/// A smaller chunk takes longer to queue than to copy.
const LEAST_CHUNK: usize = 512 << 10;
/// More only contend for the driver.
const MOST_THREADS: usize = 12;

/// A queue's copies to and from pinned buffers.
pub trait Pinning: Sync {
    /// A pinned buffer of [`STAGE_BYTES`], and the last copy that used it.
    type Stage: Send;

    /// Pins a new buffer.
    fn stage(&self) -> Result<Self::Stage>;

    /// The buffer's bytes, once the device has finished with them.
    fn wait<'a>(&self, stage: &'a mut Self::Stage) -> Result<&'a mut [u8]>;

    /// Queues a copy of the buffer's first bytes to the device.
    ///
    /// # Safety
    /// `to` lies within a live allocation, and no copy is using `stage`.
    unsafe fn send(&self, stage: &mut Self::Stage, to: ByteRange) -> Result<()>;

    /// Queues a copy from the device to the buffer's first bytes.
    ///
    /// # Safety
    /// As for [`send`](Self::send).
    unsafe fn fetch(&self, stage: &mut Self::Stage, from: ByteRange) -> Result<()>;
}

/// At most [`STAGE_BYTES`] of an allocation.
#[derive(Clone, Copy)]
pub struct ByteRange {
    /// The allocation.
    pub memory: Handle,
    /// The first byte.
    pub offset: usize,
    /// The number of bytes.
    pub length: usize,
}

/// The pinned buffers and the threads of one device's copies.
pub struct Transfers<S> {
    idle: Mutex<Vec<[S; 2]>>,
    /// Threads of our own, because a copy must not queue behind the caller's other work.
    helpers: OnceLock<Option<ThreadPool>>,
}

impl<S> Default for Transfers<S> {
    fn default() -> Self {
        Self { idle: Mutex::default(), helpers: OnceLock::new() }
    }
}

impl<S: Send> Transfers<S> {
    /// Queues a copy to the start of `to`. It does not read `bytes` after it returns.
    ///
    /// # Safety
    /// `to` is a live allocation that holds `bytes`.
    pub unsafe fn upload(
        &self,
        queue: &impl Pinning<Stage = S>,
        to: Handle,
        bytes: &[u8],
    ) -> Result<()> {
        let size = chunk_size(bytes.len());
        self.share(queue, bytes.chunks(size), |stages, chunks| {
            for (number, chunk) in chunks {
                stages.swap(0, 1);
                copy(chunk, &mut queue.wait(&mut stages[0])?[..chunk.len()]);
                let range = ByteRange { memory: to, offset: number * size, length: chunk.len() };
                // SAFETY: the chunk lies within `to`, and the stage has just been waited for.
                unsafe { queue.send(&mut stages[0], range) }?;
            }
            Ok(())
        })
    }

    /// Waits for the queue, and copies from the start of `from`.
    ///
    /// # Safety
    /// `from` is a live allocation that holds as many bytes as `into`.
    pub unsafe fn download(
        &self,
        queue: &impl Pinning<Stage = S>,
        from: Handle,
        into: &mut [u8],
    ) -> Result<()> {
        let size = chunk_size(into.len());
        self.share(queue, into.chunks_mut(size), |stages, chunks| {
            let mut under_way: Option<&mut [u8]> = None;
            for next in chunks.map(Some).chain([None]) {
                stages.swap(0, 1);
                if let Some((number, chunk)) = &next {
                    queue.wait(&mut stages[0])?;
                    let range =
                        ByteRange { memory: from, offset: number * size, length: chunk.len() };
                    // SAFETY: the chunk lies within `from`, and the stage has just been waited for.
                    unsafe { queue.fetch(&mut stages[0], range) }?;
                }
                if let Some(chunk) = under_way {
                    copy(&queue.wait(&mut stages[1])?[..chunk.len()], chunk);
                }
                under_way = next.map(|(_, chunk)| chunk);
            }
            Ok(())
        })
    }

    /// Runs `copy` on several threads, which draw numbered chunks from one supply, so that a thread
    /// that is slow or late to wake holds up no other.
    fn share<C>(
        &self,
        queue: &impl Pinning<Stage = S>,
        chunks: impl ExactSizeIterator<Item = C> + Send,
        copy: impl Fn(&mut [S; 2], &mut dyn Iterator<Item = (usize, C)>) -> Result<()> + Sync,
    ) -> Result<()> {
        let wanted_helpers = chunks.len().min(threads()).saturating_sub(1);
        let (supply, outcome) = (Mutex::new(chunks.enumerate()), Mutex::new(Ok(())));
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let work = || {
            let draw = || supply.lock().unwrap_or_else(PoisonError::into_inner).next();
            let mut chunks = std::iter::from_fn(draw).peekable();
            if chunks.peek().is_none() {
                return Ok(());
            }
            let known = idle().pop();
            let mut stages = known.map_or_else(|| Ok([queue.stage()?, queue.stage()?]), Ok)?;
            let copied = copy(&mut stages, &mut chunks);
            idle().push(stages);
            copied
        };
        let run = || {
            if let failed @ Err(_) = work() {
                *outcome.lock().unwrap_or_else(PoisonError::into_inner) = failed;
            }
        };
        let start = || ThreadPoolBuilder::new().num_threads(threads() - 1).build().ok();
        match (wanted_helpers > 0).then(|| self.helpers.get_or_init(start).as_ref()).flatten() {
            Some(helpers) => helpers.in_place_scope(|scope| {
                (0..wanted_helpers).for_each(|_| scope.spawn(|_| run()));
                run();
            }),
            None => run(),
        }
        outcome.into_inner().unwrap_or_else(PoisonError::into_inner)
    }
}

fn threads() -> usize {
    static THREADS: OnceLock<usize> = OnceLock::new();
    *THREADS
        .get_or_init(|| thread::available_parallelism().map_or(1, NonZero::get).min(MOST_THREADS))
}

/// A few chunks for each thread, so that its two buffers overlap the bus with the host.
fn chunk_size(bytes: usize) -> usize {
    (bytes / (2 * threads())).next_power_of_two().clamp(LEAST_CHUNK, STAGE_BYTES)
}

/// Large chunks go past the cache, which would otherwise read every line before replacing it.
fn copy(from: &[u8], to: &mut [u8]) {
    #[cfg(target_arch = "x86_64")]
    if from.len() >= LEAST_CHUNK {
        use std::arch::x86_64::{__m128i, _mm_sfence, _mm_stream_si128};

        let (head, lines, tail) = bytemuck::pod_align_to_mut::<u8, __m128i>(to);
        let (first, rest) = from.split_at(head.len());
        let (middle, last) = rest.split_at(size_of_val(lines));
        head.copy_from_slice(first);
        tail.copy_from_slice(last);
        // SAFETY: each store goes to an aligned element of `lines`, and the fence comes before any
        // other access to them.
        unsafe {
            for (to, from) in lines.iter_mut().zip(middle.as_chunks::<16>().0) {
                _mm_stream_si128(to, bytemuck::cast(*from));
            }
            _mm_sfence();
        }
        return;
    }
    to.copy_from_slice(from);
}
