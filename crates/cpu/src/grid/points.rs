//! A batch of points with the grid that they lie on.

use ndarray::{ArrayView2, Ix2};
use pointmill_core::{Batch, DType, GridLayout, Result, View};

use super::bounds::Bounds;
use super::cell::{CellSpan, cell_of};
use crate::cpu::Cpu;

pub(super) enum Points<'a> {
    F32(ArrayView2<'a, f32>),
    F64(ArrayView2<'a, f64>),
}

/// Runs `$body` with `$points` bound to the array in its own type.
macro_rules! with_points {
    ($array:expr, |$points:ident| $body:expr) => {
        match $array {
            $crate::grid::points::Points::F32($points) => $body,
            $crate::grid::points::Points::F64($points) => $body,
        }
    };
}
pub(super) use with_points;

/// A batch of points on a grid, all of whose cells are known to fit an i32.
pub struct GriddedPoints<'a> {
    pub(super) points: Points<'a>,
    pub(super) grid: &'a GridLayout,
    batch: &'a Batch,
    pub spans: Vec<CellSpan>,
}

impl<'a> GriddedPoints<'a> {
    /// `checked_column` is one in which a scorer will require finite values too.
    pub fn new(
        cpu: &Cpu,
        points: &View<'a>,
        grid: &'a GridLayout,
        batch: &'a Batch,
        checked_column: Option<usize>,
    ) -> Result<Self> {
        let points = match points.dtype() {
            DType::F32 => Points::F32(points.host::<f32, Ix2>()?),
            _ => Points::F64(points.host::<f64, Ix2>()?),
        };
        let bounds = Bounds { grid, checked_column };
        let spans = match grid.range() {
            Some(range) => {
                range.cells.iter().map(|&n| CellSpan { first: 0, reach: n as u32 - 1 }).collect()
            }
            None => with_points!(points, |points| bounds.occupied_spans(cpu, points))?,
        };
        Ok(Self { points, grid, batch, spans })
    }

    pub fn count(&self) -> usize {
        with_points!(self.points, |points| points.nrows())
    }

    pub fn batch(&self) -> &Batch {
        self.batch
    }

    /// The points of each cloud.
    pub fn cloud_sizes(&self) -> impl Iterator<Item = usize> {
        self.batch.splits().windows(2).map(|ends| (ends[1] - ends[0]) as usize)
    }

    /// The cell on `axis` of a point that is kept.
    pub(super) fn cell(&self, point: usize, axis: usize) -> i32 {
        with_points!(self.points, |points| cell_of(self.grid, points[[point, axis]], axis).1)
    }
}
