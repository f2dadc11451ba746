//! Pooled, counted and fallible allocation.
//!
//! Fresh pages cost more to fault in than most operations spend on them, so blocks are reused.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bytemuck::Pod;
use memmap2::MmapMut;
use pointmill_core::fork::{self, PerProcess};
use pointmill_core::{Buffer, DType, Element, Error, Memory, MemoryUse, Result};

use crate::capacity::{CERTAIN_BYTES, host_bytes};
use crate::copy::copy_in_parallel;
use crate::threads::with_live_threads;

const HUGE_PAGE: usize = 2 << 20;

/// The system allocator reuses smaller blocks well enough.
const LEAST_POOLED: usize = 32 << 10;

/// Keeps the search for a block short.
const MOST_POOLED_BLOCKS: usize = 256;

const NO_LIMIT: u64 = u64::MAX;

enum Block {
    Heap(Vec<u64>),
    Mapped(MmapMut),
}

impl Block {
    fn new(bytes: usize) -> Option<Self> {
        if bytes < HUGE_PAGE {
            return bytemuck::try_zeroed_vec(bytes.div_ceil(8)).ok().map(Self::Heap);
        }
        let map = MmapMut::map_anon(bytes.checked_next_multiple_of(HUGE_PAGE)?).ok()?;
        // Scattered access is bound by the TLB. Without huge pages it is slower, and still right.
        #[cfg(target_os = "linux")]
        let _ = map.advise(memmap2::Advice::HugePage);
        Some(Self::Mapped(map))
    }

    #[inline]
    fn bytes(&self) -> &[u8] {
        match self {
            Self::Heap(words) => bytemuck::cast_slice(words),
            Self::Mapped(map) => map,
        }
    }

    #[inline]
    fn bytes_mut(&mut self) -> &mut [u8] {
        match self {
            Self::Heap(words) => bytemuck::cast_slice_mut(words),
            Self::Mapped(map) => map,
        }
    }
}

#[derive(Default)]
struct Ledger {
    usage: MemoryUse,
    /// The longest unused first.
    idle: Vec<Block>,
    grants_before_refusal: Option<u64>,
}

impl Ledger {
    fn take_idle(&mut self, position: usize) -> Block {
        let block = self.idle.remove(position);
        self.usage.pooled -= block.bytes().len() as u64;
        block
    }

    /// The smallest idle block that holds `bytes` without wasting more than half of itself.
    fn take_fitting(&mut self, bytes: usize) -> Option<Block> {
        let sizes = self.idle.iter().map(|block| block.bytes().len()).enumerate().rev();
        let fitting = sizes.filter(|&(_, size)| bytes <= size && size / 2 <= bytes);
        let (position, _) = fitting.min_by_key(|&(_, size)| size)?;
        Some(self.take_idle(position))
    }

    fn shrink_to(&mut self, bytes: u64) {
        while self.usage.pooled > bytes || self.idle.len() > MOST_POOLED_BLOCKS {
            self.take_idle(0);
        }
    }

    /// A call's blocks are not all live at once, so reusing every one takes more than its peak.
    fn trim(&mut self, limit: u64) {
        let most = self.usage.peak.saturating_mul(2).min(limit);
        let most = if most > CERTAIN_BYTES { most.min(host_bytes()) } else { most };
        self.shrink_to(most.saturating_sub(self.usage.in_use));
    }
}

pub struct Pool {
    ledger: PerProcess<Mutex<Ledger>>,
    limit: AtomicU64,
}

impl Default for Pool {
    fn default() -> Self {
        Self { ledger: PerProcess::default(), limit: NO_LIMIT.into() }
    }
}

impl Pool {
    fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.get().lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn array<T: Pod>(self: &Arc<Self>, shape: &[usize]) -> Result<Array<T>> {
        let needed =
            shape.iter().fold(size_of::<T>() as u128, |bytes, &n| bytes.saturating_mul(n as u128));
        let block = self.block(needed)?;
        let (bytes, generation) = (needed as usize, fork::generation());
        Ok(Array { block, bytes, pool: self.clone(), generation, element: PhantomData })
    }

    fn block(&self, needed: u128) -> Result<Block> {
        let mut ledger = self.ledger();
        let (in_use, limit) = (ledger.usage.in_use, self.limit.load(Relaxed));
        if limit != NO_LIMIT && needed > limit.saturating_sub(in_use).into() {
            let reason = format!("the engine's limit is {limit} bytes and {in_use} are in use");
            return Err(Error::out_of_memory(needed, reason));
        }
        let held = needed.saturating_add(in_use.into());
        if held > CERTAIN_BYTES.into() && held > host_bytes().into() {
            let reason = format!("the host has {} and this engine holds {in_use}", host_bytes());
            return Err(Error::out_of_memory(needed, reason));
        }
        let refused = || Error::out_of_memory(needed, "the host refused them");
        if let Some(grants) = ledger.grants_before_refusal.take() {
            ledger.grants_before_refusal = Some(grants.checked_sub(1).ok_or_else(refused)?);
        }
        let bytes = isize::try_from(needed).map_err(|_| refused())? as usize;
        let block = ledger.take_fitting(bytes).or_else(|| Block::new(bytes)).or_else(|| {
            ledger.shrink_to(0);
            Block::new(bytes)
        });
        let block = block.ok_or_else(refused)?;
        ledger.usage.in_use += bytes as u64;
        ledger.usage.peak = ledger.usage.peak.max(ledger.usage.in_use);
        ledger.trim(limit);
        Ok(block)
    }

    fn give_back(&self, block: Block, bytes: usize) {
        let mut ledger = self.ledger();
        ledger.usage.in_use -= bytes as u64;
        if bytes >= LEAST_POOLED {
            ledger.usage.pooled += block.bytes().len() as u64;
            ledger.idle.push(block);
            ledger.trim(self.limit.load(Relaxed));
        }
    }

    pub fn usage(&self) -> MemoryUse {
        self.ledger().usage
    }

    pub fn set_limit(&self, bytes: Option<u64>) {
        let limit = bytes.unwrap_or(NO_LIMIT);
        self.limit.store(limit, Relaxed);
        self.ledger().trim(limit);
    }

    pub fn refuse_after(&self, granted: Option<u64>) {
        self.ledger().grants_before_refusal = granted;
    }

    pub fn release(&self) {
        let mut ledger = self.ledger();
        ledger.shrink_to(0);
        ledger.usage.peak = ledger.usage.in_use;
    }
}

/// Elements in a block of the pool. Hot loops should take a slice of it first.
pub struct Array<T> {
    block: Block,
    bytes: usize,
    pool: Arc<Pool>,
    /// A forked child has not counted the arrays that it inherits.
    generation: u32,
    element: PhantomData<T>,
}

impl<T: Pod + Send + Sync> Array<T> {
    /// A result that reads these bytes as `dtype`.
    pub fn into_buffer_of(self, dtype: DType, shape: &[usize]) -> Buffer {
        Buffer::new(Arc::new(self), dtype, shape)
    }
}

impl<T: Element> Array<T> {
    pub fn into_buffer(self, shape: &[usize]) -> Buffer {
        self.into_buffer_of(T::DTYPE, shape)
    }

    pub fn into_vector(self) -> Buffer {
        let len = self.len();
        self.into_buffer(&[len])
    }
}

impl<T: Pod> Deref for Array<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        bytemuck::cast_slice(&self.block.bytes()[..self.bytes])
    }
}

impl<T: Pod> DerefMut for Array<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        bytemuck::cast_slice_mut(&mut self.block.bytes_mut()[..self.bytes])
    }
}

impl<T> Drop for Array<T> {
    fn drop(&mut self) {
        if self.generation == fork::generation() {
            let block = std::mem::replace(&mut self.block, Block::Heap(Vec::new()));
            self.pool.give_back(block, self.bytes);
        }
    }
}

impl<T: Pod + Send + Sync> Memory for Array<T> {
    fn read(&self, into: &mut [u8]) -> Result<()> {
        with_live_threads(|| {
            copy_in_parallel(&self.block.bytes()[..into.len()], into);
            Ok(())
        })
    }

    fn host(&self) -> Option<&[u8]> {
        Some(&self.block.bytes()[..self.bytes])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use pointmill_core::ErrorKind;

    #[test]
    fn a_returned_block_is_reused_and_counted() {
        let pool = Arc::<Pool>::default();
        let address = pool.array::<u32>(&[100_000]).unwrap().as_ptr();
        assert_eq!((pool.usage().in_use, pool.usage().pooled), (0, 400_000));
        let again = pool.array::<u32>(&[90_000]).unwrap();
        assert_eq!(again.as_ptr(), address);
        assert_eq!((pool.usage().in_use, pool.usage().peak), (360_000, 400_000));
        drop(again);
        pool.release();
        assert_eq!(pool.usage(), MemoryUse::default());
    }

    #[test]
    fn blocks_that_fit_the_host_only_one_by_one_are_refused() {
        let (pool, most_of_it) = (Arc::<Pool>::default(), host_bytes() as usize / 5 * 3);
        let first = pool.array::<u8>(&[most_of_it]);
        let error = first.and_then(|_held| pool.array::<u8>(&[most_of_it]).map(drop)).unwrap_err();
        assert!(error.to_string().contains(&format!("{most_of_it} more bytes")), "{error}");
    }

    #[test]
    fn too_much_is_an_error_that_holds_nothing() {
        let pool = Arc::<Pool>::default();
        let refusal = |shape: &[usize]| pool.array::<u64>(shape).err().map(|error| error.kind());
        assert_eq!(refusal(&[usize::MAX; 3]), Some(ErrorKind::OutOfMemory));
        assert_eq!(refusal(&[1 << 28, 1 << 28]), Some(ErrorKind::OutOfMemory));
        pool.set_limit(Some(80));
        assert_eq!(refusal(&[11]), Some(ErrorKind::OutOfMemory));
        assert_eq!(refusal(&[10]), None);
        assert_eq!(pool.usage().in_use, 0);
    }
}
