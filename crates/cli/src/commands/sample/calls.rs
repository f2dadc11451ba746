//! Calls to the engine on any number of rows: what is too much for one call is split by cell.

use std::ops::Range;

use anyhow::Result;
use ndarray::{ArrayView1, ArrayView2, Axis};
use pointmill::{Dropped, DroppedCounts, Engine, Rule, SampleOptions, VoxelizeOptions};
use rayon::prelude::*;

use super::survivors::Marks;
use crate::flags::PlacedGrid;
use crate::matrix::Float;

/// The fewest new points that are worth a call.
const LOT_POINTS: usize = 1 << 22;
/// Well below the limit of a call, since parts are not all of one size.
const MOST_CALL_POINTS: u64 = 1 << 30;
/// A point's row, scratch and results, with room for other users of the device.
const DEVICE_BYTES_PER_POINT: u64 = 160;

pub struct Calls<'a> {
    engine: &'a Engine,
    grid: PlacedGrid,
    call_points: usize,
    /// Summed over all calls. A point that is dropped is never offered again.
    pub dropped: Dropped,
}

/// The rows of each occupied cell, ascending. The cells are ordered by their first rows.
pub struct Groups {
    pub rows: usize,
    pub members: Vec<usize>,
    pub cells: Vec<Range<usize>>,
}

impl<'a> Calls<'a> {
    pub fn new(engine: &'a Engine, grid: PlacedGrid, batch: Option<usize>) -> Self {
        let fitting = engine.device().memory_bytes.unwrap_or(u64::MAX) / DEVICE_BYTES_PER_POINT;
        let call_points = batch.map_or(fitting, |points| points as u64).clamp(1, MOST_CALL_POINTS);
        Self { engine, grid, call_points: call_points as usize, dropped: Dropped::default() }
    }

    /// At least as many as have survived, so that thinning those again costs a constant factor.
    pub fn lot_size(&self, survivors: usize) -> usize {
        survivors.max(LOT_POINTS.min(self.call_points))
    }

    pub fn winners<T: Float>(&mut self, matrix: ArrayView2<T>, rule: Rule) -> Result<Marks> {
        let (engine, options) =
            (self.engine, SampleOptions::new(self.grid.grid.clone()).rule(rule));
        let kept = Marks::new(matrix.nrows());
        self.for_each_part(matrix, |part, row_of| {
            let samples = engine.sample(part, &options)?;
            samples.indices.to_vec()?.par_iter().for_each(|&index| kept.set(row_of(index)));
            Ok(samples.dropped)
        })?;
        Ok(kept)
    }

    pub fn groups<T: Float>(&mut self, matrix: ArrayView2<T>) -> Result<Groups> {
        let (engine, options) = (self.engine, VoxelizeOptions::new(self.grid.grid.clone()));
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
        cells.par_sort_unstable_by_key(|cell| members[cell.start]);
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
        let mut parts = vec![Vec::new(); count];
        for (row, point) in matrix.outer_iter().enumerate() {
            parts[self.cell_hash(point) % count].push(row);
        }
        for rows in parts {
            self.count(&call(matrix.select(Axis(0), &rows).view(), &|index| {
                rows[index as usize]
            })?)?;
        }
        Ok(())
    }

    /// Equal for the points of one cell, since it finds the cell as the engine does.
    fn cell_hash<T: Float>(&self, point: ArrayView1<T>) -> usize {
        const MIXER: u64 = 0x9e37_79b9_7f4a_7c15;
        let axes = point.iter().zip(&self.grid.origin).zip(&self.grid.cell_size);
        let hash = axes.fold(0_u64, |hash, ((&value, &origin), &size)| {
            let steps: f64 = ((value - T::round_from(origin)) / T::round_from(size)).into();
            (hash.rotate_left(32) ^ steps.floor() as i64 as u64).wrapping_mul(MIXER)
        });
        (hash >> 32) as usize
    }

    fn count(&mut self, dropped: &DroppedCounts) -> Result<()> {
        let dropped = dropped.read()?;
        self.dropped.non_finite += dropped.non_finite;
        self.dropped.out_of_range += dropped.out_of_range;
        Ok(())
    }
}
