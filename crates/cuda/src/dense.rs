//! Splitting the points of a dense grid into equal ranges of cells, and sorting them from there. See
//! `dense_split.cu` and `dense_sort.cu`.

use pointmill_core::Result;
use pointmill_gpu::array::Array;
use pointmill_gpu::cell_index::Runs;
use pointmill_gpu::device::Shape;
use pointmill_gpu::grid::GriddedPoints;
use pointmill_gpu::status::Scalar;
use pointmill_kernels::abi::LeftOut;
use pointmill_kernels_cuda::dense_probe::DenseProbe;
use pointmill_kernels_cuda::dense_sort::DenseSort;
use pointmill_kernels_cuda::dense_split::DenseSplit;
use pointmill_kernels_cuda::tuning::{
    DENSE_BUCKET, DENSE_PIECES, DENSE_THREADS, MOST_BUCKETS, MOST_COMPARED,
};

use crate::call::CudaCall;
use crate::card::Card;
use crate::heads::Flagged;
use crate::tuning::{OwnTuning, SPLIT_TILE, can_split};
use crate::turn::turned;

/// A bucket is a whole number of these runs of cells, at least two.
pub const RUN: usize = 256;

/// Each tile's records, by bucket. A record has one word, or two with its score.
pub struct Tiles<const WORDS: usize> {
    pub count: usize,
    pub records: Array<u32>,
    pub starts: Array<u16>,
}

impl<const WORDS: usize> Tiles<WORDS> {
    /// Splits into buckets of `width` runs, and makes the grid's keys linear. Nothing is written if a
    /// probe has set `uneven`.
    pub fn split(
        call: &CudaCall,
        on: &mut GriddedPoints<'_>,
        width: usize,
        uneven: Option<&Array<u32>>,
        crowding: Option<&Array<u32>>,
        left_out: &Scalar<LeftOut>,
    ) -> Result<Self> {
        let (count, buckets) = (on.count.div_ceil(SPLIT_TILE), on.cells().div_ceil(width * RUN));
        assert!(buckets <= MOST_BUCKETS as usize && width >= 2 && matches!(WORDS, 1 | 2));
        on.use_linear_keys();
        let (records, starts) =
            (call.array(&[count, SPLIT_TILE, WORDS])?, call.array(&[count, buckets + 1])?);
        let kernel = DenseSplit {
            f64: on.f64,
            three_axes: on.three_axes(),
            scored: WORDS == 2,
            grid: on.grid,
            points: &on.points.memory,
            batch: on.batch.as_deref(),
            width: width as u32,
            inverse: (1u64 << 32).div_ceil(width as u64) as u32,
            buckets: buckets as u32,
            uneven: uneven.map(|flag| &**flag),
            records: &records,
            starts: &starts,
            crowding: crowding.map(|counts| &**counts),
            left_out,
        };
        // SAFETY: the buckets cover the grid, and each tile has its records and starts.
        unsafe { call.launch(Shape::sharing(count, 4 * WORDS * SPLIT_TILE), &kernel) }?;
        Ok(Self { count, records, starts })
    }
}

/// The runs in a bucket that is to be sorted: as many as leave an average one a quarter of its room.
fn plan(points: usize, cells: usize, card: Card, tuning: &OwnTuning) -> Option<usize> {
    let most_points = (DENSE_PIECES * DENSE_THREADS) as usize * SPLIT_TILE;
    if !can_split(card) || !(tuning.fewest_dense_points..=most_points).contains(&points) {
        return None;
    }
    let room = DENSE_BUCKET as usize;
    let width = (cells.saturating_mul(room * 3 / 4) / points).min(room) / RUN;
    let fits = points / cells.max(1) < MOST_COMPARED as usize / 4 && width >= 2;
    (fits && cells.div_ceil(width * RUN) <= MOST_BUCKETS as usize).then_some(width)
}

/// The points by cell, if they fill the grid evenly enough.
pub fn sort(call: &CudaCall, on: &mut GriddedPoints<'_>) -> Result<Option<Runs>> {
    let Some(width) = plan(on.count, on.cells(), call.card, call.own) else { return Ok(None) };
    let (cells, crowded) = (width * RUN, &call.scalar()?);
    let buckets = on.cells().div_ceil(cells);
    // If this fails, the sort that follows counts the points that are left out.
    let (grid, left_out) = (on.grid, call.scalar()?);
    let Some(tiles) = split_if_even(call, on, width, &left_out)? else {
        on.grid = grid;
        return Ok(None);
    };
    // SAFETY: these are the split's starts, and the plan bounds its tiles.
    let (turned, pitch) = unsafe { turned(call, &tiles.starts, tiles.count, buckets) }?;
    let (sorted, kept) = (Flagged::new(call, on.count)?, call.scalar()?);
    let kernel = DenseSort {
        records: &tiles.records,
        turned: &turned,
        pitch,
        cells: cells as u32,
        crowded,
        kept: &kept,
        keys: &sorted.keys,
        points: &sorted.points,
        heads: &sorted.heads,
    };
    // SAFETY: the plan bounds the tiles and a bucket's cells.
    unsafe { call.launch(Shape::sharing(buckets, 6 * DENSE_BUCKET as usize), &kernel) }?;
    let runs = sorted.runs(call, kept)?;
    if runs.status.get(crowded) != 0 {
        on.grid = grid;
        return Ok(None);
    }
    call.takes("index.split");
    on.left_out = left_out;
    Ok(Some(runs))
}

/// A surface crowds some buckets, and a look at a few points spares it the split. That is queued
/// before the answer is here, so that the device does not idle.
fn split_if_even(
    call: &CudaCall,
    on: &mut GriddedPoints<'_>,
    width: usize,
    left_out: &Scalar<LeftOut>,
) -> Result<Option<Tiles<1>>> {
    // The share of pairs that meet in a bucket is the share of points in a typical point's bucket.
    let pairs = (4 * DENSE_THREADS as usize).pow(2) / 2;
    let most_pairs = (pairs * (DENSE_BUCKET as usize * 7 / 8) / on.count).min(pairs);
    let (_current, mailboxes) = (call.context.enter()?, &call.context.mailboxes);
    let (uneven, mailbox) = (&call.array(&[1])?, mailboxes.take()?);
    let kernel = DenseProbe {
        f64: on.f64,
        three_axes: on.three_axes(),
        grid: on.grid,
        points: &on.points.memory,
        batch: on.batch.as_deref(),
        cells: (width * RUN) as u32,
        most_pairs: if call.tuning.tiny { pairs } else { most_pairs } as u32,
        uneven,
        mailbox: &mailbox.on_device,
    };
    // SAFETY: the grid has the points' own count and strides, and its buckets have counts.
    unsafe { call.launch(1, &kernel) }?;
    let tiles = Tiles::split(call, on, width, Some(uneven), None, left_out)?;
    let [is_uneven] = mailboxes.collect(mailbox, &*call.pool().device)?;
    Ok((is_uneven == 0).then_some(tiles))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_grid_with_a_few_points_a_cell_is_sorted_by_buckets() {
        let planned = |points, cells| plan(points, cells, Card::H100, &OwnTuning::MEASURED);
        assert_eq!(planned(10_000_000, 1 << 24), Some(32));
        assert_eq!(planned(10_000_000, 1 << 21), Some(5));
        for (points, cells) in [(10_000_000, 1 << 30), (10_000_000, 1 << 15), (100_000, 1 << 18)] {
            assert_eq!(planned(points, cells), None);
        }
    }
}
