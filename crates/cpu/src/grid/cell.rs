//! The cell of one coordinate.

use pointmill_core::GridLayout;

use crate::float::Float;
use crate::sort::bits_below;

/// Points are located this many at a time.
pub const BLOCK: usize = crate::parallel::MINIMA_BATCH;

/// The cells that an axis can have points in.
#[derive(Clone, Copy, Debug)]
pub struct CellSpan {
    pub first: i32,
    /// The last cell less the first.
    pub reach: u32,
}

impl CellSpan {
    /// The bits that tell its cells apart.
    pub fn bits(self) -> u32 {
        bits_below(u64::from(self.reach) + 1)
    }
}

/// Whether the cell of `value` on `axis` fits an i32, and that cell.
pub fn cell_of<T: Float>(grid: &GridLayout, value: T, axis: usize) -> (bool, i32) {
    let (origin, size) = (T::of(grid.origin()[axis]), T::of(grid.size()[axis]));
    ((value - origin) / size).floor().whole_to_i32()
}
