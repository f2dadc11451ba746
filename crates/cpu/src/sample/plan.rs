//! Choosing how to sample.

use crate::tuning::{Sampling, Tuning};

/// The largest table that stays in the cache.
const CELLS_IN_CACHE: u64 = 1 << 18;

/// With more cells to a point, clearing and reading a table cost more than sorting would.
const MOST_CELLS_TO_A_POINT: u64 = 12;

/// The largest table that a test can force on few points.
const MOST_FORCED_CELLS: u64 = 1 << 22;

#[derive(Clone, Copy)]
pub struct Sizes {
    pub points: usize,
    /// Those of all clouds, occupied or not.
    pub cells: u64,
    /// Whether the result tells of the points that did not win, which a table forgets.
    pub needs_members: bool,
}

pub fn plan(Sizes { points, cells, needs_members }: Sizes, tuning: &Tuning) -> Sampling {
    match tuning.sampling {
        _ if needs_members || cells > u32::MAX.into() => Sampling::Sort,
        Some(forced) if forced == Sampling::Sort || cells <= MOST_FORCED_CELLS => forced,
        _ if cells > MOST_CELLS_TO_A_POINT * points as u64 => Sampling::Sort,
        _ if cells <= CELLS_IN_CACHE => Sampling::Table,
        _ => Sampling::Tiles,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Sampling::{Sort, Table, Tiles};

    fn sizes(points: usize, side: u64) -> Sizes {
        Sizes { points, cells: side.pow(3), needs_members: false }
    }

    #[test]
    fn tables_serve_the_grids_that_the_points_fill() {
        let usual = |points, side| plan(sizes(points, side), &Tuning::DEFAULT);
        assert_eq!(
            [64, 65, 493, 494].map(|side| usual(10_000_000, side)),
            [Table, Tiles, Tiles, Sort]
        );
        assert_eq!(usual(100, 64), Sort);
        assert_eq!(usual(2_000_000_000, 2048), Sort);
    }

    #[test]
    fn a_forced_table_gives_way_where_it_cannot_serve() {
        let forced = Tuning { sampling: Some(Table), ..Tuning::DEFAULT };
        assert_eq!([128, 256].map(|side| plan(sizes(100, side), &forced)), [Table, Sort]);
        assert_eq!(plan(Sizes { needs_members: true, ..sizes(100, 4) }, &forced), Sort);
    }
}
