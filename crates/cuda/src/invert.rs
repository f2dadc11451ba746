//! Inverting by a stable split and settle. See `invert_split.cu`.

use pointmill_core::{Error, Result};
use pointmill_gpu::array::Array;
use pointmill_gpu::call::bits_below;
use pointmill_gpu::device::Shape;
use pointmill_gpu::invert::{Entries, Grouping};
use pointmill_gpu::lists::worth_a_probe;
use pointmill_gpu::primitives::{Lists, Payload, Primitives};
use pointmill_kernels_cuda::invert_settle::InvertSettle;
use pointmill_kernels_cuda::invert_split::{InvertFindRows, InvertSplit, InvertTranspose};
use pointmill_kernels_cuda::tuning::{
    DIGIT_BITS, INVERT_BUCKET, INVERT_STEP, INVERT_TILE, INVERT_WINDOW,
};

use crate::call::CudaCall;
use crate::tuning::{INVERT_SPLIT_BYTES, can_split_entries};

const TILE: usize = INVERT_TILE as usize;
const WINDOW: usize = INVERT_WINDOW as usize;
/// The tiles whose starts are turned round together.
const GROUP: usize = 32;
/// Blocks enough to fill a card, for the transposition.
const TRANSPOSING_BLOCKS: usize = 2048;

/// The low bits of a target, which a bucket sorts by: as many as leave an average bucket a tenth of
/// its room to spare. A row's number must fit above them.
fn plan(entries: usize, rows: usize, targets: usize) -> Option<u32> {
    let fitting = (INVERT_BUCKET as usize * 10 / 11 * targets).checked_div(entries)?;
    let low_bits = fitting.checked_ilog2()?.min(DIGIT_BITS);
    (bits_below(rows) + low_bits <= u32::BITS).then_some(low_bits)
}

// SAFETY: a stable split and a stable settling give the sort's lists.
unsafe impl Grouping for CudaCall {
    fn group(&self, entries: Entries) -> Result<Lists> {
        let (count, targets) = (entries.count, entries.limit as usize);
        let may_split = self.own.splits_entries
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

/// Gives nothing if some tile's targets lie too far apart, which the first usually finds out.
fn split_and_settle(call: &CudaCall, entries: &Entries, low_bits: u32) -> Result<Option<Lists>> {
    let Entries { count, limit, .. } = *entries;
    let (tiles, buckets) = (count.div_ceil(TILE), (limit as usize).div_ceil(1 << low_bits));
    let (groups, too_wide) = (tiles.div_ceil(GROUP), &call.scalar()?);
    let lanes = TRANSPOSING_BLOCKS.div_ceil(groups).min(GROUP);
    let (sizes, reaches) = (&call.zeroed(buckets)?, &call.zeroed(buckets)?);
    let step_rows = step_rows(call, entries, tiles)?;
    let (records, starts) = (&call.array(&[tiles, TILE])?, &call.array(&[tiles, WINDOW])?);
    let (windows, group_windows) = (&call.array(&[tiles])?, &call.array(&[groups])?);
    let pieces = &call.array(&[buckets.min(WINDOW), groups, GROUP])?;
    let split = InvertSplit {
        targets: &entries.targets,
        attributes: if let Some(Payload::Values(values)) = &entries.second {
            Some(values)
        } else {
            None
        },
        splits: entries.splits.as_deref(),
        step_rows: step_rows.as_deref(),
        width: entries.width,
        entries: count as u32,
        limit,
        low_bits,
        records,
        starts,
        windows,
        too_wide,
    };
    // A window holds all the buckets of a short list, so only a long one needs the waits.
    let is_too_wide = || Ok::<_, Error>(buckets >= WINDOW && too_wide.read()? != 0);
    // SAFETY: the first tile has its records, starts and window.
    unsafe { call.launch(Shape::sharing((buckets >= WINDOW).into(), INVERT_SPLIT_BYTES), &split) }?;
    if is_too_wide()? {
        return Ok(None);
    }
    let transpose = InvertTranspose {
        starts,
        windows,
        tiles: tiles as u32,
        groups: groups as u32,
        lanes: lanes as u32,
        pieces,
        group_windows,
        sizes,
        reaches,
        too_wide,
    };
    // SAFETY: each tile has its records, starts and window, and each bucket its pieces and a size.
    let bucket_starts = &unsafe {
        call.launch(Shape::sharing(tiles, INVERT_SPLIT_BYTES), &split)?;
        call.launch(groups * lanes, &transpose)?;
        call.scan(sizes, 1, buckets)?.starts
    };
    let lists = Lists {
        count: call.scalar()?,
        splits: call.array(&[limit as usize + 1])?,
        first: call.array(&[count])?,
        second: call.optional(entries.second.is_some(), &[count])?,
    };
    let settle = InvertSettle {
        records,
        pieces,
        group_windows,
        groups: groups as u32,
        reaches,
        bucket_starts,
        most_at_once: if call.tuning.tiny { 1000 } else { INVERT_BUCKET },
        limit,
        low_bits,
        too_wide,
        rows: &lists.first,
        attributes: lists.second.as_deref(),
        splits: &lists.splits,
        kept: &lists.count,
    };
    // SAFETY: the buckets' sizes count their pieces, and add up to no more than the entries.
    unsafe { call.launch(Shape::sharing(buckets, 8 * INVERT_BUCKET as usize), &settle) }?;
    if is_too_wide()? {
        return Ok(None);
    }
    call.takes("invert.split");
    Ok(Some(lists))
}

fn step_rows(call: &CudaCall, entries: &Entries, tiles: usize) -> Result<Option<Array<u32>>> {
    let Some(splits) = &entries.splits else { return Ok(None) };
    let steps = tiles * TILE / INVERT_STEP as usize + 1;
    let step_rows = call.array(&[steps])?;
    let kernel = InvertFindRows {
        splits,
        rows: entries.rows as u32,
        entries: entries.count as u32,
        step_rows: &step_rows,
        fault: &entries.bad_split,
    };
    // SAFETY: there are `rows + 1` splits, and nothing is addressed with their values.
    unsafe { call.launch(call.looping(steps.max(entries.rows + 1)), &kernel) }?;
    Ok(Some(step_rows))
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
