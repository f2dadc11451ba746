//! What voxelize and sample share: finding each point's cell, and grouping the points by it.

mod bounds;
mod group;
mod keys;
mod locate;

use ndarray::{ArrayView2, Ix2};
use pointmill_core::exhaustive::Rule;
use pointmill_core::{Batch, DType, GridLayout, Result, View};

pub(crate) use group::with_cells;
pub use group::{Cells, Member, cloud_starts};
pub use keys::KeyLayout;
pub use locate::Tally;

use crate::cpu::Cpu;
use crate::float::Float;

/// Points are located this many at a time.
pub const BLOCK: usize = crate::parallel::MINIMA_BATCH;

/// The cells that an axis can have points in.
#[derive(Clone, Copy, Debug)]
pub struct CellSpan {
    pub first: i32,
    /// The last cell less the first.
    pub reach: u32,
}

enum Points<'a> {
    F32(ArrayView2<'a, f32>),
    F64(ArrayView2<'a, f64>),
}

/// Runs `$body` with `$points` bound to the array in its own type.
macro_rules! with_points {
    ($cloud:expr, |$points:ident| $body:expr) => {
        match $cloud.points {
            $crate::grid::Points::F32($points) => $body,
            $crate::grid::Points::F64($points) => $body,
        }
    };
}
use with_points;

/// A batch of points on a grid, all of whose cells are known to fit an i32.
pub struct GriddedPoints<'a> {
    points: Points<'a>,
    grid: &'a GridLayout,
    batch: &'a Batch,
    rule: Rule,
    pub spans: Vec<CellSpan>,
}

impl<'a> GriddedPoints<'a> {
    pub fn new(
        cpu: &Cpu,
        points: &View<'a>,
        grid: &'a GridLayout,
        batch: &'a Batch,
        rule: Rule,
    ) -> Result<Self> {
        let points = match points.dtype() {
            DType::F32 => Points::F32(points.host::<f32, Ix2>()?),
            _ => Points::F64(points.host::<f64, Ix2>()?),
        };
        let mut gridded = Self { points, grid, batch, rule, spans: Vec::new() };
        gridded.spans = match grid.range() {
            Some(range) => {
                range.cells.iter().map(|&n| CellSpan { first: 0, reach: n as u32 - 1 }).collect()
            }
            None => with_points!(gridded, |points| gridded.occupied_spans(cpu, points))?,
        };
        Ok(gridded)
    }

    pub fn count(&self) -> usize {
        with_points!(self, |points| points.nrows())
    }

    pub fn batch(&self) -> &Batch {
        self.batch
    }

    /// The column, if any, that the rule reads and that must be finite too.
    fn scored_column(&self) -> Option<usize> {
        match self.rule {
            Rule::Lowest(column) | Rule::Highest(column) => Some(column),
            _ => None,
        }
    }

    /// Whether the cell of `value` on `axis` fits an i32, and that cell.
    fn cell_of<T: Float>(&self, value: T, axis: usize) -> (bool, i32) {
        let (origin, size) = (T::of(self.grid.origin()[axis]), T::of(self.grid.size()[axis]));
        ((value - origin) / size).floor().whole_to_i32()
    }

    /// The cell on `axis` of a point that is kept.
    fn cell(&self, point: usize, axis: usize) -> i32 {
        with_points!(self, |points| self.cell_of(points[[point, axis]], axis).1)
    }
}
