//! Scan, select and sort with blocks that look back at one another. See `scan.cu`.

use std::ops::Range;
use std::slice;

use pointmill_core::Result;
use pointmill_gpu::array::Array;
use pointmill_gpu::call::bits_below;
use pointmill_gpu::lists::sort_and_search;
use pointmill_gpu::primitives::{Listed, Lists, Primitives, Records, Scanned, Selected, Sorted};
use pointmill_gpu::radix;
use pointmill_kernels_cuda::scan::{Scan, SelectPresent};
use pointmill_kernels_cuda::sort_buckets::SortBuckets;
use pointmill_kernels_cuda::tuning::{
    DIGIT_BITS, SCAN_DEPTH, SCAN_THREADS, SELECT_DEPTH, SELECT_THREADS,
};

use crate::call::CudaCall;
use crate::sort;

impl Primitives for CudaCall {
    unsafe fn scan(&self, values: &Array<u32>, arrays: usize, count: usize) -> Result<Scanned> {
        let tiles = count.div_ceil((SCAN_THREADS * SCAN_DEPTH) as usize).max(1);
        let (scanned, chain) = (Scanned::new(self, arrays, count)?, &self.zeroed(arrays * tiles)?);
        let (starts, totals) = (&scanned.starts, &scanned.totals[0]);
        let kernel =
            Scan { values, count: count as u32, tiles: tiles as u32, chain, starts, totals };
        // SAFETY: the caller promises the values, each block has a link, and the totals are neighbours.
        unsafe { self.launch(arrays * tiles, &kernel) }?;
        Ok(scanned)
    }

    unsafe fn select(
        &self,
        words: &Array<u32>,
        stride: u32,
        count: usize,
        most: usize,
        listed: Listed,
    ) -> Result<Selected> {
        let blocks = count.div_ceil((SELECT_THREADS * SELECT_DEPTH) as usize);
        let selected = Selected { values: self.array(&[most])?, count: self.scalar()? };
        let (chain, list, total) = (&self.zeroed(blocks)?, &selected.values, &selected.count);
        let (count, positions) = (count as u32, listed == Listed::Positions);
        let kernel = SelectPresent { words, stride, count, positions, chain, list, total };
        // SAFETY: the caller promises the same, and each block has a link.
        unsafe { self.launch(blocks, &kernel) }?;
        Ok(selected)
    }

    unsafe fn sort(&self, records: Records, bits: &[Range<u32>]) -> Result<Sorted> {
        // SAFETY: the caller promises the same.
        unsafe { sort::sort(self, records, bits, None) }
    }

    unsafe fn sort_by_whole_key(&self, records: Records) -> Result<Lists> {
        if records.count < self.own.fewest_tallied_records && !self.tuning.tiny {
            // SAFETY: the caller promises the same.
            return unsafe { sort_and_search(self, records) };
        }
        let keys = records.limit as usize;
        let (bits, tallies) = (0..bits_below(keys), &self.zeroed(keys)?);
        // SAFETY: the caller promises the records, and each key that is kept has a tally.
        unsafe {
            let Sorted { count, first, second, .. } =
                sort::sort(self, records, slice::from_ref(&bits), Some(tallies))?;
            Ok(Lists { count, splits: self.scan(tallies, 1, keys)?.starts, first, second })
        }
    }

    unsafe fn sort_buckets(
        &self,
        sorted: &Sorted,
        starts: &Array<i64>,
        keys: usize,
        into: &Lists,
    ) -> Result<()> {
        let kernel = SortBuckets {
            pass: radix::bucket_pass(DIGIT_BITS),
            bucket_starts: starts,
            last: keys as u32,
            keys: &sorted.keys,
            first: &sorted.first,
            second: sorted.second.as_deref(),
            sorted_first: &into.first,
            sorted_second: into.second.as_deref(),
            splits: &into.splits,
        };
        // SAFETY: the caller promises the same.
        unsafe { self.launch((keys >> DIGIT_BITS) + 1, &kernel) }
    }
}
