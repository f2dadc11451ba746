//! Sorting the points of a sparse grid by two splits. See `coarse_split.cu`, `fine_split.cu` and
//! `fine_sort.cu`.

use pointmill_core::Result;
use pointmill_gpu::array::Array;
use pointmill_gpu::cell_index::Runs;
use pointmill_gpu::device::Shape;
use pointmill_gpu::grid::GriddedPoints;
use pointmill_gpu::status::Scalar;
use pointmill_kernels::abi::{LeftOut, NONE};
use pointmill_kernels_cuda::coarse_split::CoarseSplit;
use pointmill_kernels_cuda::fine_sort::FineSort;
use pointmill_kernels_cuda::fine_split::{FineGroup, FinePlant, FineSplit};
use pointmill_kernels_cuda::tuning::{DIGIT_BITS, GROUP_BITS, STABLE_DEPTH, STABLE_THREADS};

use crate::call::CudaCall;
use crate::card::Card;
use crate::chunks::{Chunks, WAYS};
use crate::draw::draw_keys;
use crate::gaps::Keys;
use crate::heads::Flagged;
use crate::tuning::{GROUP_BYTES, OwnTuning, can_group};

const TILE: usize = (STABLE_THREADS * STABLE_DEPTH) as usize;
/// Small fine buckets fill their groups well. There are at most [`WAYS`] squared.
const POINTS_A_BUCKET: usize = 1500;
/// One key is drawn for this many points.
const POINTS_A_DRAW: usize = 160;
/// With more, chance would too often give one fine bucket more points than a group has room for.
const MOST_POINTS: usize = 2 * POINTS_A_BUCKET * WAYS * WAYS;
/// A cell that is drawn more often than this may not fit in a group.
const MOST_ALIKE: usize = (1 << GROUP_BITS) / POINTS_A_DRAW / 3;
/// A radix sort of three passes is about as quick.
const MOST_SORTED_CELLS: usize = 1 << (3 * DIGIT_BITS);

#[derive(Debug, PartialEq, Eq)]
struct Plan {
    /// The buckets of the first split.
    coarse: usize,
    draws: usize,
    most_alike: usize,
}

fn plan(points: usize, cells: usize, card: Card, tuning: &OwnTuning, tiny: bool) -> Option<Plan> {
    let fits = (tuning.fewest_grouped_points..=MOST_POINTS).contains(&points)
        && (tiny || cells > MOST_SORTED_CELLS)
        && cells < NONE as usize;
    let (a_bucket, a_draw, most_alike) =
        if tiny { (20, 7, points) } else { (POINTS_A_BUCKET, POINTS_A_DRAW, MOST_ALIKE) };
    let coarse = points.div_ceil(a_bucket * WAYS).min(WAYS);
    (fits && can_group(card)).then(|| Plan { coarse, draws: points.div_ceil(a_draw), most_alike })
}

/// The points by cell, unless they crowd into a few cells.
pub fn sort(call: &CudaCall, on: &mut GriddedPoints<'_>) -> Result<Option<Runs>> {
    let planned = plan(on.count, on.cells(), call.card, call.own, call.tuning.tiny);
    let Some(plan) = planned.filter(|_| on.three_axes()) else { return Ok(None) };
    let Some(trees) = &draw_buckets(call, on, &plan)? else { return Ok(None) };
    // If this fails, the sort that follows counts the points that are left out.
    let (left_out, kept) = (call.scalar()?, call.scalar()?);
    let Some(split) = split_twice(call, on, trees, plan.coarse, &left_out, &kept)? else {
        return Ok(None);
    };
    call.takes("index.sparse");
    on.use_linear_keys();
    on.left_out = left_out;
    let sorted = Flagged::new(call, on.count)?;
    let Flagged { keys, points, heads, .. } = &sorted;
    let Groups { records, starts, groups, count } = &split;
    let kernel = FineSort { records, starts, groups, keys, points, heads };
    // SAFETY: no group is crowded, and together they have each kept point once.
    unsafe { call.launch(Shape::sharing(*count, GROUP_BYTES), &kernel) }?;
    sorted.runs(call, kept).map(Some)
}

/// The search trees of both splits, unless some cell is crowded.
fn draw_buckets(
    call: &CudaCall,
    on: &GriddedPoints<'_>,
    plan: &Plan,
) -> Result<Option<Array<u32>>> {
    let drawn = draw_keys(call, on, &Keys::whole(on), plan.draws, 0, 0)?;
    let (trees, crowded) = (call.array(&[plan.coarse + 1, WAYS + 1])?, &call.scalar()?);
    let kernel = FinePlant {
        drawn: &drawn.keys,
        count: &drawn.count,
        most_alike: plan.most_alike as u32,
        trees: &trees,
        crowded,
    };
    // SAFETY: it reads the sorted keys, and a block writes each tree.
    unsafe { call.launch(plan.coarse + 1, &kernel) }?;
    Ok((crowded.read()? == 0).then_some(trees))
}

/// Chunks of records by fine bucket, and the `count` groups of those.
struct Groups {
    records: Array<[u32; 2]>,
    starts: Array<u16>,
    groups: Array<[u32; 4]>,
    count: usize,
}

/// Gives nothing if a fine bucket is too large for a group.
fn split_twice(
    call: &CudaCall,
    on: &GriddedPoints<'_>,
    trees: &Array<u32>,
    coarse: usize,
    left_out: &Scalar<LeftOut>,
    kept: &Scalar<u32>,
) -> Result<Option<Groups>> {
    let tiles = on.count.div_ceil(TILE);
    let (coarse_records, starts) = (&call.array(&[tiles, TILE])?, &call.array(&[tiles, WAYS + 1])?);
    let kernel = CoarseSplit {
        f64: on.f64,
        grid: on.grid,
        points: &on.points.memory,
        batch: on.batch.as_deref(),
        trees,
        records: coarse_records,
        starts,
        left_out,
    };
    // SAFETY: the grid has three axes, each tile has its records and starts, and the plan bounds the tiles.
    let Chunks { count: most_chunks, chunks, spans, turned, offsets, pitch } = &unsafe {
        call.launch(tiles, &kernel)?;
        Chunks::cut(call, starts, (tiles, TILE), coarse, kept)?
    };
    let (most_chunks, groups) = (*most_chunks, call.array(&[coarse, WAYS])?);
    let (records, starts) =
        (call.array(&[most_chunks, TILE])?, call.array(&[most_chunks, WAYS + 1])?);
    let (count, crowded) = (&call.scalar()?, &call.scalar()?);
    let split = FineSplit {
        coarse_records,
        turned,
        offsets,
        pitch: *pitch,
        chunks,
        trees,
        records: &records,
        starts: &starts,
    };
    // SAFETY: each chunk has its records and starts, and a group has at least one fine bucket.
    unsafe {
        call.launch(most_chunks, &split)?;
        call.launch(
            coarse,
            &FineGroup { spans, starts: &starts, groups: &groups, count, crowded },
        )?;
    }
    let status = count.status()?;
    let count = status.get(count) as usize;
    Ok((status.get(crowded) == 0).then_some(Groups { records, starts, groups, count }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_many_points_with_keys_of_four_digits_are_split_twice() {
        let planned = |points, cells, card| plan(points, cells, card, &OwnTuning::MEASURED, false);
        let split = Plan { coarse: 131, draws: 312_500, most_alike: 17 };
        assert_eq!(planned(50_000_000, 1 << 30, Card::H100), Some(split));
        assert_eq!(planned(50_000_000, 1 << 30, Card::T4), None);
        for (points, cells) in
            [(1 << 20, 1 << 30), (1 << 28, 1 << 30), (1 << 26, 1 << 24), (1 << 26, 1 << 32)]
        {
            assert_eq!(planned(points, cells, Card::H100), None);
        }
    }
}
