//! Inverting by one or two stable splits, and a settling.

mod once;
mod tiles;
mod twice;

use pointmill_core::Result;
use pointmill_gpu::call::bits_below;
use pointmill_gpu::invert::{Entries, Grouping};
use pointmill_gpu::lists::worth_a_probe;
use pointmill_gpu::primitives::Lists;
use pointmill_kernels_cuda::tuning::{DIGIT_BITS, INVERT_BUCKET};

use self::tiles::Splitting;
use crate::call::CudaCall;
use crate::tuning::can_split_entries;

/// The low bits of a target, which a bucket sorts by: as many as leave an average bucket a tenth of
/// its room to spare. A row's number must fit above them.
fn plan(entries: usize, rows: usize, targets: usize) -> Option<u32> {
    let fitting = (INVERT_BUCKET as usize * 10 / 11 * targets).checked_div(entries)?;
    let low_bits = fitting.checked_ilog2()?.min(DIGIT_BITS);
    (bits_below(rows) + low_bits <= u32::BITS).then_some(low_bits)
}

// SAFETY: stable splits and a stable settling give the sort's lists.
unsafe impl Grouping for CudaCall {
    fn group(&self, entries: Entries) -> Result<Lists> {
        let (count, targets) = (entries.count, entries.limit as usize);
        let may_split = (self.own.splits_entries || self.own.splits_entries_twice)
            && can_split_entries(self.card)
            && worth_a_probe(count, targets, self.tuning);
        let Some(low_bits) = plan(count, entries.rows, targets).filter(|_| may_split) else {
            return entries.sort(self, None);
        };
        let even = entries.are_even(self, low_bits)?;
        if even && let Some(lists) = split_and_settle(self, &entries, low_bits)? {
            return Ok(lists);
        }
        entries.sort(self, (low_bits == DIGIT_BITS).then_some(even))
    }
}

fn split_and_settle(call: &CudaCall, entries: &Entries, low_bits: u32) -> Result<Option<Lists>> {
    let splitting = &Splitting::new(call, entries, low_bits)?;
    let ways = [
        (call.own.splits_entries, once::split as fn(_) -> _, "invert.split"),
        (call.own.splits_entries_twice, twice::split, "invert.twice"),
    ];
    for (allowed, split, path) in ways {
        if allowed
            && let Some(tiles) = split(splitting)?
            && let Some(lists) = splitting.settle(&tiles)?
        {
            call.takes(path);
            return Ok(Some(lists));
        }
    }
    Ok(None)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_average_bucket_fits_and_so_does_a_rows_number() {
        assert_eq!(plan(32_000_000, 1_000_000, 1_000_000), Some(8));
        assert_eq!(plan(64_000_000, 1_000_000, 1_000_000), Some(7));
        assert_eq!(plan(160_000_000, 20_000_000, 20_000_000), None);
        assert_eq!(plan(32_000_000, 1_000_000, 100), None);
    }
}
