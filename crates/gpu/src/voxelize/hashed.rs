//! Padded voxels in first-seen order without a sort: a cell is named by its lowest point, and the
//! rank of that point among such points is the cell's number.

use pointmill_core::{Result, VoxelizeJob};
use pointmill_kernels::abi::NONE;
use pointmill_kernels::grid_tables::VoxelizeHash;
use pointmill_kernels::voxelize::{VoxelizeAssign, VoxelizeFlagFirsts};

use super::caps::{Slots, cap_clouds};
use crate::bitmap::Bitmap;
use crate::grid::GriddedPoints;
use crate::primitives::Primitives;

pub fn slots(
    call: &dyn Primitives,
    job: &VoxelizeJob<'_>,
    on: &GriddedPoints<'_>,
    cap: usize,
) -> Result<Slots> {
    call.takes("voxelize.hashed");
    let (points, blocks, fault) = (on.count as u32, call.covering(on.count), &call.scalar()?);
    let (table, slots) = (&call.filled(&[2, on.count], NONE)?, &call.array(&[on.count])?);
    let kernel = VoxelizeHash {
        f64: on.f64,
        three_axes: on.three_axes(),
        grid: on.grid,
        points: &on.points.memory,
        batch: on.batch.as_deref(),
        table,
        slots,
        left_out: &on.left_out,
        fault,
    };
    // SAFETY: the table has two slots a point.
    unsafe { call.launch(blocks, &kernel) }?;
    let firsts = Bitmap::new(call, on.count, |blocks, bitmap, tile_counts| {
        // SAFETY: each point's slot is `NONE` or in the table.
        unsafe {
            call.launch(blocks, &VoxelizeFlagFirsts { table, slots, points, bitmap, tile_counts })
        }
    })?;
    // SAFETY: the batch and the flags are the job's.
    let (batch_splits, voxels) =
        unsafe { cap_clouds(call, job, on.batch.as_ref(), Some(&firsts)) }?;
    let status = voxels.status()?;
    on.check_overflow(status.get(fault))?;

    let (count, selected) = (status.get(&voxels) as usize, call.scalar()?);
    let (members, point_to_voxel) = (call.filled(&[count, cap], NONE)?, call.array(&[on.count])?);
    let kernel = VoxelizeAssign {
        table,
        slots,
        points,
        bitmap: &firsts.words,
        tile_starts: &firsts.tile_starts,
        batch: on.batch.as_deref(),
        clouds: on.clouds as u32,
        capped: &batch_splits,
        cap: cap as u32,
        members: &members,
        point_to_voxel: &point_to_voxel,
        selected_points: &selected,
    };
    // SAFETY: there is a row of members for each voxel below the clouds' caps.
    let coords = unsafe {
        call.launch(blocks, &kernel)?;
        on.coords(&members, cap as u32, count, job.reversed_axes())?
    };
    Ok(Slots { count, members, coords, batch_splits, point_to_voxel, selected })
}
