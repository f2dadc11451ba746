//! Calls to the engine on any number of rows: what is too much for one call is split by cell.

use std::ops::Range;

use ndarray::{Array2, ArrayView1, ArrayView2, Axis};
use pointmill::{Dropped, DroppedCounts, Engine, Grid, Rule, SampleOptions, VoxelizeOptions};
use rayon::prelude::*;

use crate::error::Result;
use crate::matrix::Float;
use crate::survivors::Marks;

/// The fewest new points that are worth a call.
const LOT_POINTS: usize = 1 << 22;
/// Well below the limit of a call, since parts are not all of one size.
const MOST_CALL_POINTS: u64 = 1 << 30;
/// A point's row, scratch and results, with room for other users of the device.
const DEVICE_BYTES_PER_POINT: u64 = 160;

pub struct Calls<'a> {
    engine: &'a Engine,
    grid: &'a Grid,
    call_points: usize,
    /// Summed over all calls. A point that is dropped is never offered again.
    pub dropped: Dropped,
}

/// The rows of each occupied cell, ascending.
pub struct Groups {
    pub rows: usize,
    pub members: Vec<usize>,
    pub cells: Vec<Range<usize>>,
}

impl<'a> Calls<'a> {
    pub fn new(engine: &'a Engine, grid: &'a Grid, batch: Option<usize>) -> Self {
        let fitting = engine.device().memory_bytes.unwrap_or(u64::MAX) / DEVICE_BYTES_PER_POINT;
        let call_points = batch.map_or(fitting, |points| points as u64).clamp(1, MOST_CALL_POINTS);
        Self { engine, grid, call_points: call_points as usize, dropped: Dropped::default() }
    }

    /// At least as many as have survived, so that thinning those again costs a constant factor.
    pub fn lot_size(&self, survivors: usize) -> usize {
        survivors.max(LOT_POINTS.min(self.call_points))
    }

    pub fn winners<T: Float>(&mut self, matrix: ArrayView2<T>, rule: Rule) -> Result<Marks> {
        let (engine, options) = (self.engine, SampleOptions::new(self.grid.clone()).rule(rule));
        let kept = Marks::new(matrix.nrows());
        self.for_each_part(matrix, |part, row_of| {
            let samples = engine.sample(part, &options)?;
            samples.indices.to_vec()?.par_iter().for_each(|&index| kept.set(row_of(index)));
            Ok(samples.dropped)
        })?;
        Ok(kept)
    }

    pub fn groups<T: Float>(&mut self, matrix: ArrayView2<T>) -> Result<Groups> {
        let (engine, options) = (self.engine, VoxelizeOptions::new(self.grid.clone()));
        let (mut members, mut cells) = (Vec::new(), Vec::new());
        self.for_each_part(matrix, |part, row_of| {
            let voxels = engine.voxelize(part, &options)?;
            let (start, splits) = (members.len(), voxels.row_splits.to_vec()?);
            cells.extend(
                splits.windows(2).map(|ends| start + ends[0] as usize..start + ends[1] as usize),
            );
            members.par_extend(voxels.point_indices.to_vec()?.into_par_iter().map(row_of));
            Ok(voxels.dropped)
        })?;
        Ok(Groups { rows: matrix.nrows(), members, cells })
    }

    /// Gives `call` parts that share no cell, each with a map from its indices to rows of `matrix`.
    fn for_each_part<T: Float>(
        &mut self,
        matrix: ArrayView2<T>,
        mut call: impl FnMut(ArrayView2<T>, &(dyn Fn(i32) -> usize + Sync)) -> Result<DroppedCounts>,
    ) -> Result<()> {
        let count = matrix.nrows().div_ceil(self.call_points);
        if count <= 1 {
            return self.count(&call(matrix, &|index| index as usize)?);
        }
        for rows in self.split(matrix, count)? {
            // `select` would first make a view of each row, which is larger than the row.
            let shape = (rows.len(), matrix.ncols());
            let part = Array2::from_shape_fn(shape, |(row, column)| matrix[[rows[row], column]]);
            self.count(&call(part.view(), &|index| rows[index as usize])?)?;
        }
        Ok(())
    }

    /// Deals the rows that are in a cell into `count` parts. The engine says which cell that is.
    fn split<T: Float>(&mut self, matrix: ArrayView2<T>, count: usize) -> Result<Vec<Vec<usize>>> {
        let options = SampleOptions::new(self.grid.clone())
            .rule(Rule::First)
            .coords(true)
            .point_to_cell(true);
        let (mut slices, mut lens) = (Vec::new(), vec![0; count]);
        for slice in matrix.axis_chunks_iter(Axis(0), self.call_points) {
            let samples = self.engine.sample(slice, &options)?;
            let coords = samples.coords.expect("it was asked for").to_ndarray()?;
            let cells = samples.point_to_cell.expect("it was asked for").to_vec()?;
            let homes: Vec<_> = coords.outer_iter().map(|cell| hash(cell) % count).collect();
            cells
                .iter()
                .flat_map(|&cell| usize::try_from(cell))
                .for_each(|it| lens[homes[it]] += 1);
            slices.push((cells, homes));
            self.count(&samples.dropped)?;
        }
        // Counted first, since a list that grows leaves several times its size behind.
        let mut parts: Vec<_> = lens.into_iter().map(Vec::with_capacity).collect();
        for (number, (cells, homes)) in slices.into_iter().enumerate() {
            for (row, cell) in (number * self.call_points..).zip(cells) {
                if let Ok(cell) = usize::try_from(cell) {
                    parts[homes[cell]].push(row);
                }
            }
        }
        Ok(parts)
    }

    fn count(&mut self, dropped: &DroppedCounts) -> Result<()> {
        let dropped = dropped.read()?;
        self.dropped.non_finite += dropped.non_finite;
        self.dropped.out_of_range += dropped.out_of_range;
        Ok(())
    }
}

fn hash(cell: ArrayView1<i32>) -> usize {
    const MIXER: u64 = 0x9e37_79b9_7f4a_7c15;
    let mix = |hash: u64, &step: &i32| (hash.rotate_left(32) ^ step as u64).wrapping_mul(MIXER);
    (cell.fold(0, mix) >> 32) as usize
}
