//! Padded voxels in first-seen order without a sort: a cell is named by its lowest point, and the
//! rank of that point among such points is the cell's number.

use pointmill_core::{Result, VoxelizeJob};

use super::{Slots, cap_clouds};
use crate::Module::Voxelize;
use crate::call::{Call, NONE};
use crate::grid::GriddedPoints;

pub(super) fn slots(
    call: &Call<'_>,
    job: &VoxelizeJob<'_>,
    grid: &GriddedPoints<'_>,
    cap: usize,
) -> Result<Slots> {
    let (points, groups, report) = (grid.count as u32, call.covering(grid.count), call.report()?);
    let (table, slots) = (call.filled(4, &[2, grid.count], NONE)?, call.array(4, &[grid.count])?);
    grid.launch("voxelize_hash", groups, &[&grid.batch, &table, &slots, report])?;
    let firsts = call.mark(grid.count, |groups, bits, counts| {
        call.launch(
            Voxelize,
            "voxelize_mark_firsts",
            groups,
            &[&table, &slots, &points, bits, counts],
        )
    })?;
    let batch_splits = cap_clouds(call, job, &grid.batch, Some(&firsts))?;
    let found = call.read_report()?;
    grid.check_overflow(&found)?;

    let count = found.total();
    let members = call.filled(4, &[count, cap], NONE)?;
    let point_to_voxel = call.array(4, &[grid.count])?;
    call.launch(
        Voxelize,
        "voxelize_assign",
        groups,
        &[
            &table,
            &slots,
            &points,
            &firsts.bits,
            &firsts.tile_starts,
            &grid.batch,
            &(grid.clouds as u32),
            &batch_splits,
            &(cap as u32),
            &members,
            &point_to_voxel,
            report,
        ],
    )?;
    let coords = grid.coords(&members, cap as u32, count, job.reversed_axes())?;
    Ok(Slots { count, members, coords, batch_splits, point_to_voxel })
}
