//! The cells of an index that become voxels, in the job's order.

use pointmill_core::{Result, VoxelizeJob};
use pointmill_kernels::abi::{LONE, NONE};
use pointmill_kernels::voxelize::{VoxelizeNameCells, VoxelizePlace, VoxelizeSelect};

use super::caps::cap_clouds;
use crate::array::Array;
use crate::call::Call;
use crate::cell_index::CellIndex;
use crate::grid::GriddedPoints;
use crate::primitives::{Listed, Primitives};
use crate::status::Scalar;

pub struct Selection {
    pub count: usize,
    pub coords: Array<i32>,
    pub batch_splits: Array<i64>,
    /// The points that each voxel keeps.
    pub sizes: Array<u32>,
    /// The points of the kept voxels, before each is capped.
    pub selected: Scalar<u32>,
    lowest: Array<u32>,
    sources: Array<u32>,
    has_long_runs: Scalar<u32>,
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
                let capped = call.array(&[on.clouds + 1])?;
                // SAFETY: both splits are those of the job's clouds.
                let voxels = unsafe { cap_clouds(call, job, Some(&cloud_cells), None, &capped) }?;
                (capped, if on.clouds == 1 { cap } else { voxels.read()? as usize })
            }
            _ => (cloud_cells.clone(), index.cells),
        };
        let order = job.first_seen().then(|| first_seen(call, index, on.count)).transpose()?;
        let (lowest, sizes) = (call.array(&[count])?, call.array(&[count])?);
        let cell_to_voxel = match count == index.cells {
            true => call.array(&[count])?,
            false => call.filled(&[index.cells], NONE)?,
        };
        let (sources, selected, has_long_runs) =
            (call.array(&[count])?, call.scalar()?, call.scalar()?);
        let kernel = VoxelizeSelect {
            bitmap: &index.heads.words,
            tile_starts: &index.heads.tile_starts,
            records: index.records as u32,
            run_starts: &index.starts,
            points: &index.points,
            order: order.as_ref().map(|(points, _)| &**points),
            names: order.as_ref().map(|(_, names)| &**names),
            cloud_runs: &cloud_cells,
            capped: &batch_splits,
            clouds: on.clouds as u32,
            count: count as u32,
            cap: point_cap(job),
            lowest: &lowest,
            sources: &sources,
            has_long_runs: &has_long_runs,
            run_to_voxel: &cell_to_voxel,
            counts: &sizes,
            selected_points: &selected,
        };
        // SAFETY: a cloud has no more voxels than cells, so each is one of the index's.
        let coords = unsafe {
            call.launch(call.looping(count), &kernel)?;
            on.coords(&lowest, count, job.reversed_axes())?
        };
        Ok(Self {
            count,
            coords,
            batch_splits,
            sizes,
            selected,
            lowest,
            sources,
            has_long_runs,
            cell_to_voxel,
        })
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
        let places_all = self.count == index.cells && index.records == points[0];
        let room = || if places_all { call.array(points) } else { call.filled(points, NONE) };
        let point_to_voxel = job.wants_point_to_voxel().then(room).transpose()?;
        let kernel = VoxelizePlace {
            bitmap: &index.heads.words,
            tile_starts: &index.heads.tile_starts,
            run_starts: &index.starts,
            points: &index.points,
            records: index.records as u32,
            lowest: &self.lowest,
            sources: &self.sources,
            has_long_runs: &self.has_long_runs,
            count: self.count as u32,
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

/// The cells' lowest points in order, which also keeps each cloud's together, and each point's name.
fn first_seen(
    call: &dyn Primitives,
    index: &CellIndex,
    points: usize,
) -> Result<(Array<u32>, Array<u32>)> {
    // Each other name is a scattered write, and a point that is left out gets none.
    let usual = if index.records < points || 2 * index.cells < points { NONE } else { LONE };
    let names = call.filled(&[points], usual)?;
    let kernel = VoxelizeNameCells {
        bitmap: &index.heads.words,
        points: &index.points,
        records: index.records as u32,
        usual,
        names: &names,
    };
    // SAFETY: there is a name for each point, and each cell has one.
    unsafe {
        call.launch(call.looping(index.records), &kernel)?;
        let order = call.select(&names, 1, points, index.cells, Listed::Positions)?.values;
        Ok((order, names))
    }
}
