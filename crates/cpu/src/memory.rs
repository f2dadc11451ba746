//! Pooled, counted and fallible allocation.
//!
//! Fresh pages cost more to fault in than most operations spend on them, so blocks are reused.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use bytemuck::Pod;
use memmap2::MmapMut;
use pointmill_core::{
    Account, Buffer, DType, Element, Error, Ledger, Memory, MemoryUse, Result, fork,
};
use rayon::prelude::*;

use crate::capacity::{at_most_the_host, host_bytes};
use crate::threads::with_live_threads;

const HUGE_PAGE: usize = 2 << 20;

/// The system allocator reuses smaller blocks well enough.
const LEAST_POOLED: usize = 32 << 10;

/// Keeps the search for a block short.
const MOST_POOLED_BLOCKS: usize = 256;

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

/// The idle blocks are listed with the longest unused first.
type Books = Account<Vec<Block>>;

fn take_idle(books: &mut Books, position: usize) -> Block {
    let block = books.idle.remove(position);
    books.usage.pooled -= block.bytes().len() as u64;
    block
}

/// The smallest idle block that holds `bytes` without wasting more than half of itself.
fn take_fitting(books: &mut Books, bytes: usize) -> Option<Block> {
    let sizes = books.idle.iter().map(|block| block.bytes().len()).enumerate().rev();
    let fitting = sizes.filter(|&(_, size)| bytes <= size && size / 2 <= bytes);
    let (position, _) = fitting.min_by_key(|&(_, size)| size)?;
    Some(take_idle(books, position))
}

fn shrink_to(books: &mut Books, bytes: u64) {
    while books.usage.pooled > bytes || books.idle.len() > MOST_POOLED_BLOCKS {
        take_idle(books, 0);
    }
}

#[derive(Default)]
pub struct Pool {
    ledger: Ledger<Vec<Block>>,
}

impl Pool {
    /// A call's blocks are not all live at once, so reusing every one takes more than its peak.
    fn trim(&self, books: &mut Books) {
        let most = at_most_the_host(books.usage.peak.saturating_mul(2).min(self.ledger.limit()));
        shrink_to(books, most.saturating_sub(books.usage.in_use));
    }

    pub fn array<T: Pod>(self: &Arc<Self>, shape: &[usize]) -> Result<Array<T>> {
        let needed =
            shape.iter().fold(size_of::<T>() as u128, |bytes, &n| bytes.saturating_mul(n as u128));
        let block = self.block(needed)?;
        let (bytes, generation) = (needed as usize, fork::generation());
        Ok(Array { block, bytes, pool: self.clone(), generation, element: PhantomData })
    }

    fn block(&self, needed: u128) -> Result<Block> {
        let books = &mut *self.ledger.admit(needed)?;
        let in_use = books.usage.in_use;
        let held = u64::try_from(needed).unwrap_or(u64::MAX).saturating_add(in_use);
        if at_most_the_host(held) < held {
            let reason = format!("the host has {} and this engine holds {in_use}", host_bytes());
            return Err(Error::out_of_memory(needed, reason));
        }
        let refused = || Error::out_of_memory(needed, "the host refused them");
        let bytes = isize::try_from(needed).map_err(|_| refused())? as usize;
        let block = take_fitting(books, bytes).or_else(|| Block::new(bytes)).or_else(|| {
            shrink_to(books, 0);
            Block::new(bytes)
        });
        let block = block.ok_or_else(refused)?;
        books.lend(bytes as u64);
        self.trim(books);
        Ok(block)
    }

    fn give_back(&self, block: Block, bytes: usize) {
        let books = &mut *self.ledger.lock();
        books.usage.in_use -= bytes as u64;
        if bytes >= LEAST_POOLED {
            books.usage.pooled += block.bytes().len() as u64;
            books.idle.push(block);
            self.trim(books);
        }
    }

    pub fn usage(&self) -> MemoryUse {
        self.ledger.lock().usage
    }

    pub fn set_limit(&self, bytes: Option<u64>) {
        self.ledger.set_limit(bytes);
        self.trim(&mut self.ledger.lock());
    }

    pub fn refuse_after(&self, granted: Option<u64>) {
        self.ledger.refuse_after(granted);
    }

    pub fn release(&self) {
        let books = &mut *self.ledger.lock();
        shrink_to(books, 0);
        books.restart_peak();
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

    fn byte_len(&self) -> usize {
        self.bytes
    }

    fn host(&self) -> Option<&[u8]> {
        Some(&self.block.bytes()[..self.bytes])
    }
}

pub fn copy_in_parallel<T: Copy + Send + Sync>(from: &[T], into: &mut [T]) {
    let chunk = (1 << 20) / size_of::<T>();
    let tasks = into.par_chunks_mut(chunk).zip(from.par_chunks(chunk));
    tasks.for_each(|(into, from)| into.copy_from_slice(from));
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
