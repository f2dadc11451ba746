//! Calls to the engine on any number of rows: what is too much for one call is split by cell.

use std::collections::BTreeMap;
use std::ops::Range;

use ndarray::{Array2, ArrayView1, ArrayView2, Axis};
use pointmill::{
    Dropped, DroppedCounts, Engine, Grid, Rule, SampleOptions, VoxelizeOptions, Voxels,
};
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
/// Half as much again as a point takes in the largest array of a call.
const ARRAY_BYTES_PER_POINT: u64 = 48;

pub struct Calls<'a> {
    engine: &'a Engine,
    grid: &'a Grid,
    call_points: usize,
    /// A larger part, which a crowded cell makes, takes several calls.
    crowded_points: usize,
    /// Summed over all calls. A point that is dropped is never offered again.
    pub dropped: Dropped,
}

/// The rows of each occupied cell, ascending.
#[derive(Default)]
pub struct Groups {
    pub rows: usize,
    pub members: Vec<usize>,
    pub cells: Vec<Range<usize>>,
}

impl Groups {
    fn add(&mut self, voxels: &Voxels, row_of: impl Fn(i32) -> usize + Send + Sync) -> Result<()> {
        let (start, splits) = (self.members.len(), voxels.row_splits.to_vec()?);
        let place = |split| start + split as usize;
        self.cells.extend(splits.windows(2).map(|ends| place(ends[0])..place(ends[1])));
        self.members.par_extend(voxels.point_indices.to_vec()?.into_par_iter().map(row_of));
        Ok(())
    }
}

impl<'a> Calls<'a> {
    pub fn new(engine: &'a Engine, grid: &'a Grid, batch: Option<usize>) -> Self {
        let device = engine.device();
        let in_memory = device.memory_bytes.unwrap_or(u64::MAX) / DEVICE_BYTES_PER_POINT;
        let in_one_array = device.largest_allocation.unwrap_or(u64::MAX) / ARRAY_BYTES_PER_POINT;
        let wanted = batch.map_or(in_memory, |points| points as u64);
        let bounded = |points: u64| points.min(in_one_array).clamp(1, MOST_CALL_POINTS) as usize;
        let (call_points, crowded_points) =
            (bounded(wanted), bounded(wanted.max(in_memory)) * 3 / 2);
        Self { engine, grid, call_points, crowded_points, dropped: Dropped::default() }
    }

    /// At least as many as have survived, so that thinning those again costs a constant factor.
    pub fn lot_size(&self, survivors: usize) -> usize {
        survivors.max(LOT_POINTS.min(self.call_points))
    }

    pub fn winners<T: Float>(&mut self, matrix: ArrayView2<T>, rule: Rule) -> Result<Marks> {
        let options = SampleOptions::new(self.grid.clone()).rule(rule);
        let kept = Marks::new(matrix.nrows());
        let Some(parts) = self.parts(matrix)? else {
            self.sample(matrix, &options)?.par_iter().for_each(|&row| kept.set(row as usize));
            return Ok(kept);
        };
        for mut rows in parts {
            // The winner of a crowded cell is among the winners of any shares of its points.
            let mut before = usize::MAX;
            while (self.crowded_points + 1..before).contains(&rows.len()) {
                let (all, mut winners) = (rows, Vec::new());
                for share in all.chunks(self.crowded_points) {
                    let indices = self.sample(select(matrix, share).view(), &options)?;
                    winners.extend(indices.into_iter().map(|index| share[index as usize]));
                }
                winners.par_sort_unstable();
                (before, rows) = (all.len(), winners);
            }
            let indices = self.sample(select(matrix, &rows).view(), &options)?;
            indices.par_iter().for_each(|&index| kept.set(rows[index as usize]));
        }
        Ok(kept)
    }

    fn sample<T: Float>(&mut self, part: ArrayView2<T>, how: &SampleOptions) -> Result<Vec<i32>> {
        let samples = self.engine.sample(part, how)?;
        self.count(&samples.dropped)?;
        Ok(samples.indices.to_vec()?)
    }

    pub fn groups<T: Float>(&mut self, matrix: ArrayView2<T>) -> Result<Groups> {
        let mut groups = Groups { rows: matrix.nrows(), members: Vec::new(), cells: Vec::new() };
        let Some(parts) = self.parts(matrix)? else {
            groups.add(&self.voxelize(matrix)?, |index| index as usize)?;
            return Ok(groups);
        };
        for rows in parts {
            if rows.len() > self.crowded_points {
                self.group_in_shares(matrix, &rows, &mut groups)?;
            } else {
                let voxels = self.voxelize(select(matrix, &rows).view())?;
                groups.add(&voxels, |index| rows[index as usize])?;
            }
        }
        Ok(groups)
    }

    /// Joins the lists of each cell on the host, for `rows` that are too many for one call.
    fn group_in_shares<T: Float>(
        &mut self,
        matrix: ArrayView2<T>,
        rows: &[usize],
        groups: &mut Groups,
    ) -> Result<()> {
        let mut lists = BTreeMap::<_, Vec<_>>::new();
        for share in rows.chunks(self.crowded_points) {
            let (voxels, mut found) =
                (self.voxelize(select(matrix, share).view())?, Groups::default());
            found.add(&voxels, |index| share[index as usize])?;
            for (cell, members) in voxels.coords.to_ndarray()?.outer_iter().zip(found.cells) {
                lists.entry(cell.to_vec()).or_default().extend(&found.members[members]);
            }
        }
        for members in lists.into_values() {
            groups.cells.push(groups.members.len()..groups.members.len() + members.len());
            groups.members.extend::<Vec<usize>>(members);
        }
        Ok(())
    }

    fn voxelize<T: Float>(&mut self, part: ArrayView2<T>) -> Result<Voxels> {
        let voxels = self.engine.voxelize(part, &VoxelizeOptions::new(self.grid.clone()))?;
        self.count(&voxels.dropped)?;
        Ok(voxels)
    }

    /// The rows of parts that share no cell, unless one call takes all of `matrix`.
    fn parts<T: Float>(&mut self, matrix: ArrayView2<T>) -> Result<Option<Vec<Vec<usize>>>> {
        let count = matrix.nrows().div_ceil(self.call_points);
        (count > 1).then(|| self.split(matrix, count)).transpose()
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

/// `ndarray`'s own would first make a view of each row, which is larger than the row.
fn select<T: Float>(matrix: ArrayView2<T>, rows: &[usize]) -> Array2<T> {
    Array2::from_shape_fn((rows.len(), matrix.ncols()), |(row, column)| matrix[[rows[row], column]])
}

fn hash(cell: ArrayView1<i32>) -> usize {
    const MIXER: u64 = 0x9e37_79b9_7f4a_7c15;
    let mix = |hash: u64, &step: &i32| (hash.rotate_left(32) ^ step as u64).wrapping_mul(MIXER);
    (cell.fold(0, mix) >> 32) as usize
}
