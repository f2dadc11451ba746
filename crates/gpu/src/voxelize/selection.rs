//! The cells of an index that become voxels, in the job's order.

use pointmill_core::{Result, VoxelizeJob};
use pointmill_kernels::abi::NONE;
use pointmill_kernels::voxelize::{VoxelizeNoteFirsts, VoxelizePlace, VoxelizeSelect};

use super::caps::cap_clouds;
use crate::array::Array;
use crate::call::Call;
use crate::cell_index::CellIndex;
use crate::grid::GriddedPoints;
use crate::primitives::Primitives;
use crate::status::Scalar;

pub struct Selection {
    pub count: usize,
    pub coords: Array<i32>,
    pub batch_splits: Array<i64>,
    /// The points that each voxel keeps.
    pub sizes: Array<u32>,
    /// The points of the kept voxels, before each is capped.
    pub selected: Scalar<u32>,
    cell_to_voxel: Array<u32>,
}

impl Selection {
    pub fn new(
        call: &dyn Primitives,
        job: &VoxelizeJob<'_>,
        on: &GriddedPoints<'_>,
        index: &CellIndex,
    ) -> Result<Self> {
        let cloud_cells = index.cloud_splits(on)?;
        let (batch_splits, count) = match job.max_voxels() {
            Some(cap) if cap < index.cells => {
                // SAFETY: the splits are those of the job's clouds.
                let (capped, voxels) = unsafe { cap_clouds(call, job, Some(&cloud_cells), None) }?;
                (capped, voxels.read()? as usize)
            }
            _ => (cloud_cells.clone(), index.cells),
        };
        let order = job.first_seen().then(|| first_seen(call, index, on.count)).transpose()?;
        let (sources, sizes) = (call.array(&[count])?, call.array(&[count])?);
        let (cell_to_voxel, selected) = (call.filled(&[index.cells], NONE)?, call.scalar()?);
        let kernel = VoxelizeSelect {
            run_starts: &index.starts,
            order: order.as_deref(),
            cloud_runs: &cloud_cells,
            capped: &batch_splits,
            clouds: on.clouds as u32,
            count: count as u32,
            cap: point_cap(job),
            sources: &sources,
            run_to_voxel: &cell_to_voxel,
            counts: &sizes,
            selected_points: &selected,
        };
        // SAFETY: a cloud has no more voxels than cells, so each source is one of the index's.
        let coords = unsafe {
            call.launch(call.looping(count), &kernel)?;
            index.coords(call, Some(&sources), count, job.reversed_axes())?
        };
        Ok(Self { count, coords, batch_splits, sizes, selected, cell_to_voxel })
    }

    /// Writes the kept points to `members`, as lists or without `row_splits` as rows of the cap's
    /// length. Gives each point's voxel if the job wants it.
    ///
    /// # Safety
    /// `members` has those lists or rows, and `index` is the one that was selected from.
    pub unsafe fn place(
        &self,
        call: &Call,
        job: &VoxelizeJob<'_>,
        index: &CellIndex,
        row_splits: Option<&Array<i64>>,
        members: &Array<u32>,
    ) -> Result<Option<Array<u32>>> {
        let points = &job.points().shape()[..1];
        let point_to_voxel =
            job.wants_point_to_voxel().then(|| call.filled(points, NONE)).transpose()?;
        let kernel = VoxelizePlace {
            bitmap: &index.heads.words,
            tile_starts: &index.heads.tile_starts,
            run_starts: &index.starts,
            points: &index.points,
            records: index.records as u32,
            run_to_voxel: &self.cell_to_voxel,
            row_splits: row_splits.map(|splits| &**splits),
            cap: point_cap(job),
            members,
            point_to_voxel: point_to_voxel.as_deref(),
        };
        // SAFETY: the caller promises the same.
        unsafe { call.launch(call.looping(index.records), &kernel) }?;
        Ok(point_to_voxel)
    }
}

fn point_cap(job: &VoxelizeJob<'_>) -> u32 {
    job.max_points_per_voxel().map_or(NONE, |cap| cap as u32)
}

/// The cells by their lowest point, which also keeps each cloud's together.
fn first_seen(call: &dyn Primitives, index: &CellIndex, points: usize) -> Result<Array<u32>> {
    let (runs, run_at_point) = (index.cells as u32, &call.filled(&[points], NONE)?);
    let kernel =
        VoxelizeNoteFirsts { points: &index.points, run_starts: &index.starts, runs, run_at_point };
    // SAFETY: there is a word for each point, and each cell sets one.
    unsafe {
        call.launch(call.looping(index.cells), &kernel)?;
        Ok(call.select(run_at_point, 1, points, index.cells)?.values)
    }
}
