//! Options, jobs and results of grid sampling.

use std::sync::Arc;

use ndarray::{Ix1, Ix2};

use crate::{
    Batch, Buffer, DeviceArray, DroppedCounts, Error, Grid, GridLayout, Result, View, check_count,
    exhaustive,
};

/// Which point of a cell is kept. Each rule gives an f32 score; the least wins, then the lowest index.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Rule {
    /// The point nearest the cell's centre.
    #[default]
    Center,
    /// The point nearest the cell's low corner.
    Corner,
    /// The point with the lowest index.
    First,
    /// The least value in a column, usually 2.
    ///
    /// A point whose stored value there is not finite is left out as `non_finite`.
    Lowest(usize),
    /// The greatest value in a column, usually 2; otherwise as [`Lowest`](Self::Lowest).
    Highest(usize),
    /// A hash of this seed and the coordinates.
    ///
    /// From `h = seed`, each coordinate's bits, widened with zeros to 64, give
    /// `z = (h ^ bits) + 0x9e3779b97f4a7c15`, `z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9`,
    /// `z = (z ^ z >> 27) * 0x94d049bb133111eb` and `h = z ^ z >> 31`, modulo 2⁶⁴.
    /// The score is `h >> 40`.
    Random(u64),
}

/// How to sample.
#[derive(Clone, Debug)]
pub struct SampleOptions {
    grid: Grid,
    batch_splits: Option<Arc<[i64]>>,
    rule: Rule,
    coords: bool,
    counts: bool,
    point_to_cell: bool,
}

impl SampleOptions {
    /// One cloud, the point nearest each cell's centre, indices only.
    pub fn new(grid: Grid) -> Self {
        let rule = Rule::Center;
        Self { grid, batch_splits: None, rule, coords: false, counts: false, point_to_cell: false }
    }

    /// Where each cloud of a packed batch begins: from 0 up to the number of points.
    pub fn batch_splits(mut self, splits: impl Into<Vec<i64>>) -> Self {
        self.batch_splits = Some(splits.into().into());
        self
    }

    /// Which point of a cell is kept.
    pub fn rule(mut self, rule: Rule) -> Self {
        self.rule = rule;
        self
    }

    /// Also gives the cell of each kept point.
    pub fn coords(mut self, wanted: bool) -> Self {
        self.coords = wanted;
        self
    }

    /// Also gives the number of points in each occupied cell.
    pub fn counts(mut self, wanted: bool) -> Self {
        self.counts = wanted;
        self
    }

    /// Also gives, for each point, the position of its cell in the result.
    pub fn point_to_cell(mut self, wanted: bool) -> Self {
        self.point_to_cell = wanted;
        self
    }
}

/// A checked request to sample.
#[derive(Debug)]
pub struct SampleJob<'a> {
    points: View<'a>,
    grid: GridLayout,
    batch: Batch,
    rule: Rule,
    coords: bool,
    counts: bool,
    point_to_cell: bool,
}

impl<'a> SampleJob<'a> {
    /// Checks `points` (f32 or f64 `[N, F]`) and `options`.
    pub fn new(points: View<'a>, options: &SampleOptions) -> Result<Self> {
        let grid = options.grid.layout(&points)?;
        let batch = Batch::new(options.batch_splits.clone(), points.shape()[0])?;
        let SampleOptions { rule, coords, counts, point_to_cell, .. } = *options;
        let columns = points.shape()[1];
        if let Rule::Lowest(column) | Rule::Highest(column) = rule
            && column >= columns
        {
            let rule = format!("it must be less than the number of columns, {columns}");
            return Err(Error::invalid("the rule's column", column, rule));
        }
        Ok(Self { points, grid, batch, rule, coords, counts, point_to_cell })
    }
}

#[doc(hidden)]
impl<'a> SampleJob<'a> {
    pub fn points(&self) -> &View<'a> {
        &self.points
    }

    pub fn grid(&self) -> &GridLayout {
        &self.grid
    }

    pub fn batch(&self) -> &Batch {
        &self.batch
    }

    pub fn rule(&self) -> exhaustive::Rule {
        match self.rule {
            Rule::Center => exhaustive::Rule::Center,
            Rule::Corner => exhaustive::Rule::Corner,
            Rule::First => exhaustive::Rule::First,
            Rule::Lowest(column) => exhaustive::Rule::Lowest(column),
            Rule::Highest(column) => exhaustive::Rule::Highest(column),
            Rule::Random(seed) => exhaustive::Rule::Random(seed),
        }
    }

    pub fn wants_coords(&self) -> bool {
        self.coords
    }

    pub fn wants_counts(&self) -> bool {
        self.counts
    }

    pub fn wants_point_to_cell(&self) -> bool {
        self.point_to_cell
    }

    /// # Safety
    /// The arrays are the right answer to this job: `dense_table` reads them unchecked.
    pub unsafe fn result(
        &self,
        indices: Buffer,
        batch_splits: Buffer,
        coords: Option<Buffer>,
        counts: Option<Buffer>,
        point_to_cell: Option<Buffer>,
        dropped: DroppedCounts,
    ) -> Samples {
        Samples {
            indices: DeviceArray::new(indices.clone()),
            batch_splits: DeviceArray::new(batch_splits.clone()),
            coords: coords.clone().map(DeviceArray::new),
            counts: counts.map(DeviceArray::new),
            point_to_cell: point_to_cell.map(DeviceArray::new),
            dropped,
            winners: Winners {
                cells: self.grid.range().map(|range| range.cells.clone()),
                indices,
                batch_splits,
                coords,
            },
        }
    }
}

/// What the dense table is made from, out of the caller's reach.
#[derive(Clone, Debug)]
struct Winners {
    cells: Option<Vec<i32>>,
    indices: Buffer,
    batch_splits: Buffer,
    coords: Option<Buffer>,
}

/// One point of each occupied cell, in key order.
#[derive(Clone, Debug)]
pub struct Samples {
    /// `[V]`: the kept points.
    pub indices: DeviceArray<i32, Ix1>,
    /// `[B + 1]`: where each cloud's kept points begin.
    pub batch_splits: DeviceArray<i64, Ix1>,
    /// `[V, D]`, on request: their cells.
    pub coords: Option<DeviceArray<i32, Ix2>>,
    /// `[V]`, on request: the number of points in each of those cells.
    pub counts: Option<DeviceArray<i32, Ix1>>,
    /// `[N]`, on request: the position of each point's cell in `indices`, or -1 if it is left out.
    pub point_to_cell: Option<DeviceArray<i32, Ix1>>,
    /// The points that are in no cell.
    pub dropped: DroppedCounts,
    winners: Winners,
}

/// A checked request for the dense table of winners.
#[derive(Debug)]
pub struct DenseTableJob<'a> {
    winners: &'a Winners,
    coords: &'a Buffer,
    shape: Vec<usize>,
}

impl<'a> DenseTableJob<'a> {
    /// Checks that `samples` come from a ranged grid, with `coords`.
    pub fn new(samples: &'a Samples) -> Result<Self> {
        let winners = &samples.winners;
        let missing = |name: &str| Error::invalid(name, "not set", "a dense table needs it");
        let cells = winners.cells.as_ref().ok_or_else(|| missing("the grid's range"))?;
        let coords = winners.coords.as_ref().ok_or_else(|| missing("the coords option"))?;
        let mut shape = vec![winners.batch_splits.len() - 1];
        shape.extend(cells.iter().rev().map(|&cells| cells as usize));
        let total = shape.iter().fold(1u128, |total, &n| total.saturating_mul(n.max(1) as u128));
        check_count("cells of a dense table", total)?;
        Ok(Self { winners, coords, shape })
    }
}

#[doc(hidden)]
impl<'a> DenseTableJob<'a> {
    pub fn indices(&self) -> View<'a> {
        self.winners.indices.view()
    }

    pub fn batch_splits(&self) -> View<'a> {
        self.winners.batch_splits.view()
    }

    pub fn coords(&self) -> View<'a> {
        self.coords.view()
    }

    /// The clouds, then the cells of each axis from the last to the first.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }
}
