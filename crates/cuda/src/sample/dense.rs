//! A dense sample by split and settle. See `split.cuh`.

use pointmill_core::Result;
use pointmill_gpu::device::Shape;
use pointmill_gpu::grid::GriddedPoints;
use pointmill_gpu::primitives::{Listed, Primitives};
use pointmill_gpu::sample::{Sizes, Winners};
use pointmill_kernels_cuda::dense_settle::DenseSettle;
use pointmill_kernels_cuda::tuning::MOST_BUCKETS;

use crate::call::CudaCall;
use crate::card::Card;
use crate::dense::{RUN, Tiles};
use crate::tuning::{FIXED_SHARED_BYTES, OwnTuning, can_split};

/// The most further blocks that crowded buckets share.
const MOST_SPARE_BLOCKS: usize = 256;

#[derive(Debug, PartialEq, Eq)]
pub struct Split {
    buckets: usize,
    /// The runs in a bucket.
    width: usize,
    /// A crowded bucket gets one more block for this many records.
    share: usize,
}

pub fn plan(sizes: Sizes, card: Card, tuning: &OwnTuning) -> Option<Split> {
    let Sizes { points, cells, wants_members } = sizes;
    let is_dense = (1..=points * tuning.split_cells_a_point).contains(&cells);
    if wants_members || !can_split(card) || !is_dense {
        return None;
    }
    // Few buckets make long pieces, and whole waves of blocks leave no multiprocessor idle.
    let (runs, widest) =
        (cells.div_ceil(RUN), (card.shared_bytes - FIXED_SHARED_BYTES) / (8 * RUN));
    let wanted = runs.div_ceil(widest).next_multiple_of(card.multiprocessors);
    let width = runs.div_ceil(wanted).max(2);
    let (buckets, share) =
        (runs.div_ceil(width), points.div_ceil(MOST_SPARE_BLOCKS).max(tuning.least_share));
    (buckets <= MOST_BUCKETS as usize).then_some(Split { buckets, width, share })
}

pub fn split_and_settle(
    call: &CudaCall,
    on: &mut GriddedPoints<'_>,
    split: &Split,
) -> Result<Winners> {
    call.takes("sample.split");
    let Split { buckets, width, share } = *split;
    let (cells, spare, crowding) =
        (width * RUN, on.count / share, &call.zeroed(MOST_BUCKETS as usize)?);
    let (merged, progress) = (&call.array(&[spare, cells])?, &call.zeroed(spare)?);
    let (winners, left_out) = (&call.array(&[buckets, cells])?, on.left_out.clone());
    let tiles = Tiles::<2>::split(call, on, width, None, Some(crowding), &left_out)?;
    let settle = DenseSettle {
        records: &tiles.records.cast(),
        starts: &tiles.starts,
        tiles: tiles.count as u32,
        buckets: buckets as u32,
        cells: cells as u32,
        crowding,
        share: share as u32,
        spare: spare as u32,
        merged,
        progress,
        winners,
    };
    // SAFETY: the buckets cover the grid, each tile has its records and starts, the crowded buckets
    // have at most `spare` further parts, and no point wins twice.
    Winners::of(unsafe {
        call.launch(Shape::sharing(spare + buckets, 8 * cells), &settle)?;
        call.select(winners, 1, on.cells(), on.cells().min(on.count), Listed::Words)?
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn planned(points: usize, cells: usize, card: Card) -> Option<Split> {
        plan(Sizes { points, cells, wants_members: false }, card, &OwnTuning::MEASURED)
    }

    #[test]
    fn a_full_grid_gets_whole_waves_of_the_widest_buckets_that_fit() {
        let split = planned(300_000_000, 368 * 368 * 368, Card::H100);
        assert_eq!(split, Some(Split { buckets: 1837, width: 106, share: 1_171_875 }));
    }

    #[test]
    fn sparse_grids_vast_grids_and_small_cards_take_other_paths() {
        assert_eq!(planned(1_000_000, 50_000_000, Card::H100), None);
        assert_eq!(planned(300_000_000, 500_000_000, Card::H100), None);
        assert_eq!(planned(300_000_000, 50_000_000, Card::T4), None);
    }
}
