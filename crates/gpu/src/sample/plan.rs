//! How to find each cell's winner.

use std::ops::Range;

use crate::call::bits_below;
use crate::device::Limits;
use crate::tuning::Tuning;

/// What a sample's plan depends on.
#[derive(Clone, Copy, Debug)]
pub struct Sizes {
    /// The points.
    pub points: usize,
    /// The cells of all clouds.
    pub cells: usize,
    /// Whether the job wants counts or each point's cell, which a table of winners lacks.
    pub wants_members: bool,
}

/// A path of the shared stages.
#[derive(Debug, PartialEq, Eq)]
pub enum Plan {
    /// Each point bids in a table that stays in the cache.
    Direct,
    /// The same in a larger table, after one pass has grouped the points by these bits of their cell.
    Partitioned(Range<u32>),
    /// The cell index, and a search of each cell.
    Sorted,
}

/// The quickest path for these sizes.
pub fn plan(sizes: Sizes, limits: Limits, tuning: &Tuning) -> Plan {
    let Sizes { points, cells, wants_members } = sizes;
    if wants_members || !limits.has_atomic64 {
        return Plan::Sorted;
    }
    if cells <= tuning.cached_cells && cells / tuning.cells_worth_a_point <= points {
        return Plan::Direct;
    }
    if cells > (points * tuning.cells_for_two_points / 2).min(i32::MAX as usize) {
        return Plan::Sorted;
    }
    let bits = bits_below(cells);
    let leading = bits.saturating_sub(tuning.partition_bits).clamp(1, limits.digit_bits);
    Plan::Partitioned(bits.saturating_sub(leading)..bits)
}

#[cfg(test)]
mod tests {
    use super::*;

    const LIMITS: Limits =
        Limits { threads: 256, digit_bits: 8, has_atomic64: true, zeroed_bytes: 0 };

    #[test]
    fn a_table_serves_small_grids_and_full_ones() {
        let planned = |points, cells| {
            plan(Sizes { points, cells, wants_members: false }, LIMITS, &Tuning::MEASURED)
        };
        assert_eq!(planned(10_000_000, 128 << 14), Plan::Direct);
        assert_eq!(planned(300_000_000, 50_000_000), Plan::Partitioned(20..26));
        assert_eq!(planned(100, 128 << 14), Plan::Sorted);
        assert_eq!(planned(100_000_000, 1 << 34), Plan::Sorted);
    }

    #[test]
    fn members_and_narrow_atomics_need_the_sort() {
        let sizes = Sizes { points: 1000, cells: 1000, wants_members: false };
        let narrow = Limits { has_atomic64: false, ..LIMITS };
        assert_eq!(plan(sizes, narrow, &Tuning::MEASURED), Plan::Sorted);
        assert_eq!(
            plan(Sizes { wants_members: true, ..sizes }, LIMITS, &Tuning::MEASURED),
            Plan::Sorted
        );
    }
}
