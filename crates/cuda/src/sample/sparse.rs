//! A sparse sample by split and settle. See `sparse_split.cu` and `sparse_settle.cu`.

use pointmill_core::Result;
use pointmill_gpu::array::Array;
use pointmill_gpu::call::bits_below;
use pointmill_gpu::device::Shape;
use pointmill_gpu::grid::GriddedPoints;
use pointmill_gpu::primitives::{Primitives, Scanned, Sorted};
use pointmill_gpu::sample::Winners;
use pointmill_kernels_cuda::sparse_settle::{SparseCollect, SparseLabel, SparseSettle};
use pointmill_kernels_cuda::sparse_split::{SparsePlant, SparseSplit};
use pointmill_kernels_cuda::tuning::{DRAWS_A_BUCKET, LOW_KEY_BITS, MOST_BUCKETS, SLOT_BITS};

use crate::call::CudaCall;
use crate::card::Card;
use crate::draw::draw_keys;
use crate::gaps::Keys;
use crate::tuning::{HASH_TABLE_BYTES, OwnTuning, SPLIT_TILE, can_hash};
use crate::turn::turned;

/// Few buckets of this many points overflow their table, even if each point has its own cell.
const POINTS_A_BUCKET: usize = 13_000;
/// With more buckets, a tile's pieces are so short that it pays to fill each bucket further.
const MANY_BUCKETS: usize = 3500;
/// That is up to this many points, of which a cell usually has several.
const POINTS_A_FULL_BUCKET: usize = 30_000;
/// With more points than this a bucket could need so many tries that sorting wins.
const MOST_POINTS: usize = 4 * POINTS_A_BUCKET * MOST_BUCKETS as usize;
/// Each wall takes a bucket from the points.
const MOST_WALLS: usize = 512;
/// A label has room for the numbers of this many.
const MOST_SEGMENTS: usize = 1 << (u32::BITS - SLOT_BITS);
/// With labels each has a table of ranks, so beyond two a bucket there is room for one to this many points.
const POINTS_A_LABELLED_SEGMENT: usize = 12_288;

#[derive(Debug, PartialEq, Eq)]
struct Split {
    buckets: usize,
    /// The multiples of 2^[`LOW_KEY_BITS`] among the keys.
    walls: usize,
    /// The bits of a key that the buckets' ends ignore.
    shift: u32,
}

fn plan(points: usize, cells: usize, card: Card, tuning: &OwnTuning) -> Option<Split> {
    let walls = cells.checked_sub(1)? >> LOW_KEY_BITS;
    let fits = (tuning.fewest_sparse_points..=MOST_POINTS).contains(&points);
    if !fits || walls > MOST_WALLS || !can_hash(card) {
        return None;
    }
    let enough = points.div_ceil(POINTS_A_FULL_BUCKET).max(MANY_BUCKETS);
    let wanted =
        points.div_ceil(POINTS_A_BUCKET).min(enough).next_multiple_of(card.multiprocessors);
    let buckets =
        (wanted + walls + walls.div_ceil(DRAWS_A_BUCKET as usize)).min(MOST_BUCKETS as usize);
    Some(Split { buckets, walls, shift: bits_below(cells).saturating_sub(LOW_KEY_BITS) })
}

/// The segments that there is room for. The tiny tuning makes many more.
fn most_segments(points: usize, buckets: usize, labelled: bool, tiny: bool) -> usize {
    let extra = match (labelled, tiny) {
        (false, _) => points,
        (true, false) => buckets + points / POINTS_A_LABELLED_SEGMENT,
        (true, true) => points.min(MOST_BUCKETS as usize),
    };
    (buckets + extra).min(MOST_SEGMENTS)
}

/// The keys and their plan. A grid is searched for gaps only if its size is all that is in the way.
fn plan_keys(call: &CudaCall, on: &GriddedPoints<'_>) -> Result<Option<(Keys, Split)>> {
    let planned = |cells| plan(on.count, cells, call.card, call.own);
    let keys = match planned(on.cells()).is_none() && planned(1).is_some() {
        true => Keys::closed(call, on)?,
        false => Keys::whole(on),
    };
    Ok(planned(keys.cells).map(|split| (keys, split)))
}

/// Gives nothing for points that crowd into a few cells, since a cell's points all go to one block.
pub fn split_and_settle(
    call: &CudaCall,
    on: &mut GriddedPoints<'_>,
    wants_labels: bool,
) -> Result<Option<Winners>> {
    let Some((keys, split)) = &plan_keys(call, on)? else { return Ok(None) };
    let Some((drawn, tree)) = &draw_buckets(call, on, keys, split)? else { return Ok(None) };
    let (buckets, shift, tiles) = (split.buckets, split.shift, on.count.div_ceil(SPLIT_TILE));
    let (records, places) =
        (&call.array(&[tiles, SPLIT_TILE])?, &call.array(&[tiles, SPLIT_TILE])?);
    let (starts, labels) =
        (&call.array(&[tiles, buckets + 1])?, call.optional(wants_labels, &[tiles, SPLIT_TILE])?);
    let most_segments = most_segments(on.count, buckets, wants_labels, call.tuning.tiny);
    let ranks = call.optional(wants_labels, &[most_segments, 1 << SLOT_BITS])?;
    let (winners, segments) = (&call.array(&[on.count])?, &call.array(&[most_segments])?);
    let (bucket_cells, stored, segment_count) =
        (&call.array(&[buckets])?, &call.scalar()?, &call.scalar()?);
    // A split whose settling fails must leave the sort to count the points that are left out.
    let (left_out, latest) = (call.scalar()?, &call.scalar()?);
    let split = SparseSplit {
        f64: on.f64,
        three_axes: on.three_axes(),
        grid: on.grid,
        points: &on.points.memory,
        batch: on.batch.as_deref(),
        gaps: keys.gaps.as_deref(),
        tree,
        shift,
        buckets: buckets as u32,
        records,
        places,
        starts,
        left_out: &left_out,
    };
    // SAFETY: each tile has its records and starts, and the plan bounds the tiles.
    let (turned, pitch) = unsafe {
        call.launch(Shape::sharing(tiles, 10 * SPLIT_TILE), &split)?;
        turned(call, starts, tiles, buckets)?
    };
    let settle = SparseSettle {
        records,
        places,
        turned: &turned,
        pitch,
        drawn: &drawn.keys,
        draws: &drawn.count,
        shift,
        latest,
        most_cells: if call.tuning.tiny { 50 } else { 1 << SLOT_BITS },
        most_segments: most_segments as u32,
        winners,
        stored,
        segments,
        segment_count,
        bucket_cells,
        labels: labels.as_deref(),
        ranks: ranks.as_deref(),
    };
    // SAFETY: the starts are the records', and no point wins twice.
    let Scanned { starts: bucket_starts, .. } = &unsafe {
        call.launch(Shape::sharing(buckets, HASH_TABLE_BYTES), &settle)?;
        call.scan(bucket_cells, 1, buckets)?
    };
    let status = stored.status()?;
    let (count, segment_count) = (status.get(stored) as usize, status.get(segment_count) as usize);
    if segment_count > most_segments {
        return Ok(None);
    }
    call.takes(if keys.gaps.is_some() { "sample.gaps" } else { "sample.sparse" });
    on.left_out = left_out;
    let (indices, segment_starts) = (call.array(&[count])?, &call.array(&[segment_count])?);
    let collect =
        SparseCollect { winners, segments, bucket_starts, indices: &indices, segment_starts };
    // SAFETY: the segments hold `count` winners, and tile them.
    unsafe { call.launch(segment_count, &collect) }?;
    let point_to_cell = call.optional(wants_labels, &[on.count])?;
    if let (Some(labels), Some(ranks), Some(point_to_cell)) = (&labels, &ranks, &point_to_cell) {
        let (buckets, points) = (buckets as u32, on.count as u32);
        let label = SparseLabel {
            labels,
            ranks,
            places,
            starts,
            buckets,
            segment_starts,
            points,
            point_to_cell,
        };
        // SAFETY: each record has been labelled with one of the segments.
        unsafe { call.launch(tiles, &label) }?;
    }
    Ok(Some(Winners { count, indices, counts: None, point_to_cell }))
}

/// The drawn keys and the search tree of the buckets, unless some cell is crowded.
fn draw_buckets(
    call: &CudaCall,
    on: &GriddedPoints<'_>,
    keys: &Keys,
    split: &Split,
) -> Result<Option<(Sorted, Array<u32>)>> {
    let count = split.buckets * DRAWS_A_BUCKET as usize;
    let drawn = draw_keys(call, on, keys, count, split.shift, split.walls)?;
    let tree = call.array(&[MOST_BUCKETS as usize])?;
    // A block may take a quarter of the time that each multiprocessor spends, or two buckets' worth.
    let most_alike = (count / call.card.multiprocessors / 4).max(2 * DRAWS_A_BUCKET as usize);
    let crowded = &call.scalar()?;
    let plant = SparsePlant {
        f64: on.f64,
        three_axes: on.three_axes(),
        drawn: &drawn.keys,
        count: &drawn.count,
        buckets: split.buckets as u32,
        most_alike: if call.tuning.tiny { count } else { most_alike } as u32,
        tree: &tree,
        crowded,
    };
    // SAFETY: it reads the sorted keys, and a thread writes each node.
    unsafe { call.launch(call.covering(MOST_BUCKETS as usize), &plant) }?;
    Ok((crowded.read()? == 0).then_some((drawn, tree)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn planned(points: usize, cells: usize, card: Card) -> Option<Split> {
        plan(points, cells, card, &OwnTuning::MEASURED)
    }

    #[test]
    fn buckets_come_in_whole_waves_and_long_keys_get_walls() {
        let split = planned(10_000_000, 1 << 36, Card::H100);
        assert_eq!(split, Some(Split { buckets: 6 * 132 + 32, walls: 31, shift: 5 }));
    }

    #[test]
    fn few_points_vast_grids_and_small_cards_are_sorted() {
        assert_eq!(planned(100_000, 1 << 36, Card::H100), None);
        assert_eq!(planned(10_000_000, 1 << 45, Card::H100), None);
        assert_eq!(planned(10_000_000, 1 << 36, Card::T4), None);
    }
}
