//! A call on OpenCL.

use std::ops::{Deref, Range};

use pointmill_core::Result;
use pointmill_gpu::array::Array;
use pointmill_gpu::bitmap::Bitmap;
use pointmill_gpu::call::Call;
use pointmill_gpu::cell_index::{Indexing, Runs};
use pointmill_gpu::grid::GriddedPoints;
use pointmill_gpu::invert::{Entries, Grouping};
use pointmill_gpu::lists::sort_and_search;
use pointmill_gpu::primitives::{Listed, Lists, Primitives, Records, Scanned, Selected, Sorted};
use pointmill_gpu::radix;
use pointmill_gpu::state::State;
use pointmill_kernels_opencl::sort_buckets::SortBuckets;

use crate::{scan, sort};

pub struct OpenClCall {
    call: Call,
    sort_items: usize,
}

impl OpenClCall {
    pub fn new(state: &State, sort_items: usize) -> Self {
        Self { call: Call::new(state), sort_items }
    }
}

impl Deref for OpenClCall {
    type Target = Call;

    fn deref(&self) -> &Call {
        &self.call
    }
}

// SAFETY: it is the sort itself.
unsafe impl Grouping for OpenClCall {
    fn group(&self, entries: Entries) -> Result<Lists> {
        entries.sort(self, None)
    }
}

// SAFETY: as above.
unsafe impl Indexing for OpenClCall {
    fn runs(&self, on: &mut GriddedPoints<'_>, scored: bool) -> Result<Runs> {
        Runs::of(self, on, scored)
    }
}

impl Primitives for OpenClCall {
    unsafe fn scan(&self, values: &Array<u32>, arrays: usize, count: usize) -> Result<Scanned> {
        // SAFETY: the caller promises the same.
        unsafe { scan::scan(self, values, arrays, count) }
    }

    unsafe fn select(
        &self,
        words: &Array<u32>,
        stride: u32,
        count: usize,
        most: usize,
        listed: Listed,
    ) -> Result<Selected> {
        // SAFETY: the caller promises the same.
        unsafe {
            let present = Bitmap::of_present(self, words, stride, count)?;
            Ok(Selected {
                values: present.list(
                    self,
                    (listed == Listed::Words).then_some(words),
                    stride,
                    most,
                )?,
                count: present.count,
            })
        }
    }

    unsafe fn sort(&self, records: Records, bits: &[Range<u32>]) -> Result<Sorted> {
        // SAFETY: the caller promises the same, and the items are this device's.
        unsafe { sort::sort(self, self.sort_items, records, bits) }
    }

    unsafe fn sort_by_whole_key(&self, records: Records) -> Result<Lists> {
        // SAFETY: the caller promises the same.
        unsafe { sort_and_search(self, records) }
    }

    unsafe fn sort_buckets(
        &self,
        sorted: &Sorted,
        starts: &Array<i64>,
        keys: usize,
        into: &Lists,
    ) -> Result<()> {
        let kernel = SortBuckets {
            pass: radix::bucket_pass(self.limits.digit_bits),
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
        unsafe { self.launch((keys >> self.limits.digit_bits) + 1, &kernel) }
    }
}
