//! Measuring and sorting a few points in one launch. See `sort_together.cu`.

use std::ops::Range;

use pointmill_core::Result;
use pointmill_gpu::cell_index::Runs;
use pointmill_gpu::device::Shape;
use pointmill_gpu::grid::GriddedPoints;
use pointmill_gpu::primitives::Sorted;
use pointmill_kernels_cuda::sort_together::SortTogether;
use pointmill_kernels_cuda::tuning::{
    TOGETHER_INDEX_BITS, TOGETHER_SORT_RESIDENT, TOGETHER_THREADS,
};

use crate::call::CudaCall;
use crate::card::Card;
use crate::tuning::OwnTuning;

const THREADS: usize = TOGETHER_THREADS as usize;
/// The keys' layout must be fixed before their length is known.
const KEY_WORDS: [Range<u32>; 2] = [0..31, 0..32];
/// A block counts the points that it leaves out in 16 bits.
const LARGEST_SHARE: usize = 1 << 15;
/// A multiprocessor compares this many pairs of points in about the time of the launches that are saved.
const PAIRS_A_MULTIPROCESSOR: usize = 600_000;

fn takes(points: usize, card: Card, tuning: &OwnTuning) -> bool {
    let most = tuning.together_points_a_multiprocessor * card.multiprocessors;
    card.runs_together && (1..=most.min(1 << TOGETHER_INDEX_BITS)).contains(&points)
}

/// The points by cell, if they are few and spread well enough. A try that fails has fitted the grid.
pub fn sort(call: &CudaCall, on: &mut GriddedPoints<'_>, scored: bool) -> Result<Option<Runs>> {
    let count = on.count;
    if !takes(count, call.card, call.own) {
        return Ok(None);
    }
    on.use_packed_keys(&KEY_WORDS);
    let (bounds, fault) = (&call.scalar()?, &call.scalar()?);
    let (pairs, declines) = (&call.scalar()?, &call.scalar()?);
    let sorted = Sorted {
        count: call.scalar()?,
        keys: call.array(&[KEY_WORDS.len(), count])?,
        first: call.array(&[count])?,
        second: call.optional(scored, &[count])?,
    };
    let fewest_blocks = count.div_ceil(LARGEST_SHARE);
    let most_blocks = (TOGETHER_SORT_RESIDENT as usize * call.card.multiprocessors).min(THREADS);
    let most_blocks = most_blocks.min(call.tuning.most_reducing_blocks).max(fewest_blocks);
    let share = count.div_ceil(most_blocks).next_multiple_of(THREADS);
    let blocks = count.div_ceil(share);
    let (block_bounds, block_counts) = (&call.array(&[on.axes, blocks])?, &call.array(&[blocks])?);
    let (counts, entries) = (&call.array(&[blocks, share])?, &call.array(&[count])?);
    let (records, spans) = (&call.array(&[count])?, &call.array(&[count.div_ceil(32)])?);
    let mut kernel = SortTogether {
        f64: on.f64,
        three_axes: on.three_axes(),
        grid: on.grid,
        points: &on.points.memory,
        batch: on.batch.as_deref(),
        share: share as u32,
        most_pairs: (PAIRS_A_MULTIPROCESSOR * call.card.multiprocessors) as u32,
        block_bounds,
        block_counts,
        counts,
        entries,
        records,
        spans,
        keys: &sorted.keys,
        sorted_points: &sorted.first,
        scores: sorted.second.as_deref(),
        status: None,
        status_vectors: 0,
        bounds,
        fault,
        pairs,
        declines,
        left_out: &on.left_out,
        kept: &sorted.count,
    };
    (kernel.status, kernel.status_vectors) = call.claim_status();
    // SAFETY: the arrays have just been made to fit. If it declines, it counts no records.
    let runs = unsafe {
        call.launch(Shape { together: true, ..blocks.into() }, &kernel)?;
        Runs::find(call, on, sorted)?
    };
    on.fit_to(runs.status.get(bounds), runs.status.get(fault))?;
    if runs.status.get(declines) != 0 {
        call.takes("index.declined");
        return Ok(None);
    }
    call.takes("index.together");
    // The words were needed to flag the runs, but each axis's bits are known only now.
    on.use_packed_keys(&KEY_WORDS);
    Ok(Some(runs))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sweep_is_taken_but_not_a_survey() {
        let taken = |points, card| takes(points, card, &OwnTuning::MEASURED);
        assert!(taken(125_000, Card::H100) && taken(125_000, Card::T4));
        assert!(!taken(0, Card::H100) && !taken(2_000_000, Card::H100));
        assert!(!taken(125_000, Card { runs_together: false, ..Card::H100 }));
    }
}
