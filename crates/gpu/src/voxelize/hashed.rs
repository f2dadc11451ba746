//! Padded voxels in first-seen order without a sort: a cell is named by its lowest point, and the
//! rank of that point among such points is the cell's number.

use pointmill_core::{Result, VoxelizeJob};
use pointmill_kernels::abi::NONE;
use pointmill_kernels::grid_tables::VoxelizeHash;
use pointmill_kernels::voxelize::{VoxelizeAssign, VoxelizeFlagFirsts};

use super::caps::{Slots, cap_clouds};
use crate::array::Array;
use crate::bitmap::Bitmap;
use crate::call::Call;
use crate::grid::GriddedPoints;
use crate::primitives::Primitives;
use crate::status::Scalar;

/// The points in the table, and the flags of their cells' lowest.
pub struct Hashed {
    table: Array<u32>,
    slots: Array<u32>,
    firsts: Bitmap,
    fault: Scalar<u32>,
    voxels: Scalar<u32>,
    batch_splits: Array<i64>,
}

pub fn slots(
    call: &dyn Primitives,
    job: &VoxelizeJob<'_>,
    on: &GriddedPoints<'_>,
    cap: usize,
) -> Result<Slots> {
    // SAFETY: there is a split for each cloud, and one more.
    let hashed = unsafe { Hashed::new(call, job, on, call.array(&[on.clouds + 1])?) }?;
    let status = hashed.voxels.status()?;
    on.check_overflow(status.get(&hashed.fault))?;
    let count = status.get(&hashed.voxels) as usize;
    let (coords, point_to_voxel) = (call.array(&[count, on.axes])?, call.array(&[on.count])?);
    // SAFETY: the arrays have just been made for the voxels that were counted.
    unsafe { hashed.assign(call, job, on, [count, cap], coords, point_to_voxel) }
}

impl Hashed {
    /// # Safety
    /// `batch_splits` has room for those of the job's clouds.
    pub unsafe fn new(
        call: &dyn Primitives,
        job: &VoxelizeJob<'_>,
        on: &GriddedPoints<'_>,
        batch_splits: Array<i64>,
    ) -> Result<Self> {
        call.takes("voxelize.hashed");
        let (points, fault) = (on.count as u32, call.scalar()?);
        let (table, slots) = (call.filled(&[2, on.count], NONE)?, call.array(&[on.count])?);
        let kernel = VoxelizeHash {
            f64: on.f64,
            three_axes: on.three_axes(),
            grid: on.grid,
            points: &on.points.memory,
            batch: on.batch.as_deref(),
            table: &table,
            slots: &slots,
            left_out: &on.left_out,
            fault: &fault,
        };
        // SAFETY: the table has two slots a point.
        unsafe { call.launch(call.covering(on.count), &kernel) }?;
        let firsts = Bitmap::new(call, on.count, |blocks, bitmap, tile_counts| {
            let kernel =
                VoxelizeFlagFirsts { table: &table, slots: &slots, points, bitmap, tile_counts };
            // SAFETY: each point's slot is `NONE` or in the table.
            unsafe { call.launch(blocks, &kernel) }
        })?;
        // SAFETY: the batch and the flags are the job's, and the caller promises the splits.
        let voxels =
            unsafe { cap_clouds(call, job, on.batch.as_ref(), Some(&firsts), &batch_splits) }?;
        Ok(Self { table, slots, firsts, fault, voxels, batch_splits })
    }

    /// Fills `count` rows of `cap` members, of which those past the voxels stay empty.
    ///
    /// # Safety
    /// There are no more voxels than that. `coords` has that many rows, and `point_to_voxel` the points.
    pub unsafe fn assign(
        self,
        call: &Call,
        job: &VoxelizeJob<'_>,
        on: &GriddedPoints<'_>,
        [count, cap]: [usize; 2],
        coords: Array<i32>,
        point_to_voxel: Array<u32>,
    ) -> Result<Slots> {
        let (members, selected) = (call.filled(&[count, cap], NONE)?, call.scalar()?);
        let kernel = VoxelizeAssign {
            table: &self.table,
            slots: &self.slots,
            points: on.count as u32,
            bitmap: &self.firsts.words,
            tile_starts: &self.firsts.tile_starts,
            batch: on.batch.as_deref(),
            clouds: on.clouds as u32,
            capped: &self.batch_splits,
            cap: cap as u32,
            members: &members,
            point_to_voxel: &point_to_voxel,
            selected_points: &selected,
        };
        // SAFETY: the caller promises the same.
        unsafe {
            call.launch(call.covering(on.count), &kernel)?;
            on.write_coords(&members, cap as u32, count, job.reversed_axes(), &coords)?;
        }
        Ok(Slots {
            count,
            members,
            coords,
            batch_splits: self.batch_splits,
            point_to_voxel,
            selected,
        })
    }
}
