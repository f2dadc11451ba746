//! Parallel building blocks: fills, compaction, prefix sums and scattered writes.

use std::marker::PhantomData;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI32, AtomicI64, AtomicU32, AtomicU64};

use bytemuck::Pod;
use ndarray::{ArrayView1, aview1};
use pointmill_core::Result;
use rayon::prelude::*;

use crate::cpu::Cpu;
use crate::memory::Array;
use crate::simd::vectorized;

/// `range` in consecutive pieces of at most `most` items.
pub fn pieces(range: Range<usize>, most: usize) -> impl Iterator<Item = Range<usize>> {
    range.clone().step_by(most).map(move |start| start..range.end.min(start + most))
}

/// As [`pieces`], from 0 and in parallel.
pub fn par_pieces(len: usize, most: usize) -> impl IndexedParallelIterator<Item = Range<usize>> {
    (0..len.div_ceil(most)).into_par_iter().map(move |n| n * most..len.min((n + 1) * most))
}

/// Cuts consecutive parts of the given lengths from `slice`.
pub fn split<T>(mut slice: &mut [T], lens: impl IntoIterator<Item = usize>) -> Vec<&mut [T]> {
    lens.into_iter().map(|len| slice.split_off_mut(..len).expect("parts that fit")).collect()
}

/// The first of `0..len` for which `before` is false, where it is true only for a prefix.
#[inline]
pub fn partition_point(len: usize, before: impl Fn(usize) -> bool) -> usize {
    let (mut low, mut high) = (0, len);
    while low < high {
        let middle = low.midpoint(high);
        if before(middle) { low = middle + 1 } else { high = middle }
    }
    low
}

/// Visits each segment of `splits` that meets `range`, with its part of `range`.
#[inline(always)]
pub fn for_each_segment(
    splits: ArrayView1<'_, i64>,
    range: Range<usize>,
    mut visit: impl FnMut(usize, Range<usize>),
) {
    let mut start = range.start;
    let mut next = partition_point(splits.len(), |n| splits[n] as usize <= start);
    while start < range.end {
        let end = range.end.min(splits[next] as usize);
        visit(next - 1, start..end);
        (start, next) = (end, next + 1);
    }
}

/// An integer that has an atomic twin of its size.
pub trait Shared: Pod {
    type Atomic: Sync;

    /// Lets many threads write anywhere in `slice`. A relaxed store costs what a plain one does.
    fn shared(slice: &mut [Self]) -> &[Self::Atomic];
}

macro_rules! shared {
    ($($integer:ident as $atomic:ident),*) => {$(
        impl Shared for $integer {
            type Atomic = $atomic;

            fn shared(slice: &mut [Self]) -> &[$atomic] {
                let first = slice.as_mut_ptr().cast::<$atomic>();
                assert!(first.is_aligned());
                // SAFETY: the atomic has the integer's size and valid values, the alignment was
                // just checked, and the exclusive borrow rules out any other access meanwhile.
                unsafe { std::slice::from_raw_parts(first, slice.len()) }
            }
        }
    )*};
}

shared!(i32 as AtomicI32, u32 as AtomicU32, i64 as AtomicI64, u64 as AtomicU64);

/// A slice whose parts many threads write, in an order that slices cannot be split by.
pub struct Scattered<'a, T> {
    elements: *mut [T],
    borrow: PhantomData<&'a mut [T]>,
}

// SAFETY: it hands out only parts that do not overlap, as a `&mut [T]` that is split would.
unsafe impl<T: Send> Sync for Scattered<'_, T> {}

impl<'a, T> Scattered<'a, T> {
    pub fn new(elements: &'a mut [T]) -> Self {
        Self { elements, borrow: PhantomData }
    }

    /// # Safety
    /// No other part that is in use overlaps `range`.
    #[inline(always)]
    pub unsafe fn part(&self, range: Range<usize>) -> &'a mut [T] {
        assert!(range.start <= range.end && range.end <= self.elements.len());
        // SAFETY: the range lies within the borrowed slice, and the caller has it to itself.
        unsafe {
            std::slice::from_raw_parts_mut(self.elements.cast::<T>().add(range.start), range.len())
        }
    }
}

/// How many keys [`lower_to`] takes at once.
pub const MINIMA_BATCH: usize = 256;

/// Lowers `table[slot]` to `value` for each of at most [`MINIMA_BATCH`] pairs.
///
/// All are read first: plain loads miss the cache side by side, and most need no atomic after that.
#[inline(always)]
pub fn lower_to(table: &[AtomicU64], slots: &[u32], values: &[u64]) {
    let mut lower = [0u8; MINIMA_BATCH];
    let mut seen = [0u64; MINIMA_BATCH];
    for (seen, &slot) in seen.iter_mut().zip(slots) {
        *seen = table[slot as usize].load(Relaxed);
    }
    let mut count = 0;
    for (position, (value, seen)) in values.iter().zip(&seen).enumerate() {
        lower[count % MINIMA_BATCH] = position as u8;
        count += usize::from(value < seen);
    }
    for position in lower[..count].iter().map(|&position| usize::from(position)) {
        table[slots[position] as usize].fetch_min(values[position], Relaxed);
    }
}

type FillBytes<'a> = dyn Fn(Range<usize>, &mut [u8]) + Sync + 'a;

/// It is not generic, because rayon's code for each caller would be most of this crate's.
fn fill_bytes(bytes: &mut [u8], row_bytes: usize, chunk: usize, fill: &FillBytes<'_>) {
    let tasks =
        par_pieces(bytes.len() / row_bytes, chunk).zip(bytes.par_chunks_mut(chunk * row_bytes));
    tasks.for_each(|(rows, bytes)| fill(rows, bytes));
}

impl Cpu {
    /// `0..len` in pieces of one task each.
    pub fn chunks(&self, len: usize) -> impl IndexedParallelIterator<Item = Range<usize>> + use<> {
        par_pieces(len, self.tuning.chunk(len))
    }

    /// A `[rows, width]` array. `fill` gets some of the rows, and their elements to write.
    pub fn fill_chunks<T: Pod + Send>(
        &self,
        rows: usize,
        width: usize,
        fill: impl Fn(Range<usize>, &mut [T]) + Sync,
    ) -> Result<Array<T>> {
        let mut array = self.array(&[rows, width])?;
        if !array.is_empty() {
            let (chunk, bytes) = (self.tuning.chunk_rows(rows, width), size_of::<T>() * width);
            let fill = |rows, bytes: &mut [u8]| fill(rows, bytemuck::cast_slice_mut(bytes));
            fill_bytes(bytemuck::cast_slice_mut(&mut array), bytes, chunk, &fill);
        }
        Ok(array)
    }

    /// The first of `0..len` that `is_wanted`.
    pub fn find_first(
        &self,
        len: usize,
        is_wanted: impl Fn(usize) -> bool + Sync,
    ) -> Option<usize> {
        let in_chunk = |mut range: Range<usize>| range.find(|&position| is_wanted(position));
        self.chunks(len)
            .find_map_first(&in_chunk as &(dyn Fn(Range<usize>) -> Option<usize> + Sync))
    }

    /// A `[rows, width]` array, written row by row.
    pub fn fill_rows<T: Pod + Send>(
        &self,
        rows: usize,
        width: usize,
        fill: impl Fn(usize, &mut [T]) + Sync,
    ) -> Result<Array<T>> {
        self.fill_chunks(rows, width, |rows, elements| {
            rows.zip(elements.chunks_exact_mut(width)).for_each(|(row, into)| fill(row, into));
        })
    }

    pub fn tabulate<T: Pod + Send>(
        &self,
        len: usize,
        value: impl Fn(usize) -> T + Sync,
    ) -> Result<Array<T>> {
        self.fill_chunks(len, 1, |range, elements| {
            range.zip(elements).for_each(|(position, into)| *into = value(position));
        })
    }

    pub fn filled<T: Pod + Send + Sync>(&self, len: usize, value: T) -> Result<Array<T>> {
        self.fill_chunks(len, 1, |_, elements| elements.fill(value))
    }

    /// The kept values, in order. `items` gives a value and whether to keep it for each position.
    pub fn select<T: Pod + Send, I: Iterator<Item = (T, bool)>>(
        &self,
        len: usize,
        items: impl Fn(Range<usize>) -> I + Sync,
    ) -> Result<Array<T>> {
        let count = |range| {
            vectorized(
                #[inline(always)]
                || items(range).map(|(_, keep)| usize::from(keep)).sum(),
            )
        };
        let counts: Vec<usize> = self.chunks(len).map(count).collect();
        let mut kept = self.array(&[counts.iter().sum()])?;
        self.chunks(len).zip(split(&mut kept, counts)).for_each(|(range, into)| {
            let mut next = 0;
            for (value, keep) in items(range) {
                // Writing every value spares a branch that cannot be predicted.
                let Some(slot) = into.get_mut(next) else { break };
                *slot = value;
                next += usize::from(keep);
            }
        });
        Ok(kept)
    }

    /// One `field` of every item of `parts`, in order. Threads share the items, however uneven the parts.
    pub fn concatenate<S: Copy + Sync, T: Pod + Send>(
        &self,
        parts: &[&[S]],
        field: impl Fn(S) -> T + Sync,
    ) -> Result<Array<T>> {
        let starts = &*self.running_totals(parts.len(), |part| parts[part].len())?;
        self.fill_chunks(starts[parts.len()] as usize, 1, |range, into| {
            for_each_segment(aview1(starts), range.clone(), |part, items| {
                let from = &parts[part][items.start - starts[part] as usize..];
                let into = &mut into[items.start - range.start..][..items.len()];
                into.iter_mut().zip(from).for_each(|(into, &item)| *into = field(item));
            });
        })
    }

    /// The `len + 1` running totals of `count`, from 0.
    pub fn running_totals(
        &self,
        len: usize,
        count: impl Fn(usize) -> usize + Sync,
    ) -> Result<Array<i64>> {
        let mut totals = self.array(&[len + 1])?;
        totals[0] = 0;
        let chunk = self.tuning.chunk(len);
        let sum_chunk = |(range, totals): (Range<usize>, &mut [i64])| {
            range.zip(totals).fold(0, |sum, (position, total)| {
                *total = sum + count(position) as i64;
                *total
            })
        };
        let mut sums: Vec<i64> =
            par_pieces(len, chunk).zip(totals[1..].par_chunks_mut(chunk)).map(sum_chunk).collect();
        sums.iter_mut().fold(0, |before, sum| before + std::mem::replace(sum, before));
        let shift = |(totals, before): (&mut [i64], i64)| {
            totals.iter_mut().for_each(|total| *total += before);
        };
        totals[1..].par_chunks_mut(chunk).zip(sums).for_each(shift);
        Ok(totals)
    }
}
