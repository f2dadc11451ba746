//! Voxels as lists of their points, in either order and under either cap.

use pointmill_core::DType::{I32, I64};
use pointmill_core::{DroppedCounts, Result, VoxelizeJob, Voxels};

use super::caps;
use super::selection::Selection;
use crate::array::Array;
use crate::call::Call;
use crate::cell_index::{CellIndex, Indexing};
use crate::grid::GriddedPoints;
use crate::primitives::{Primitives, Scanned};

struct Lists {
    count: usize,
    stored: usize,
    coords: Array<i32>,
    members: Array<u32>,
    row_splits: Array<i64>,
    batch_splits: Array<i64>,
    point_to_voxel: Option<Array<u32>>,
    dropped: DroppedCounts,
}

/// The whole operation.
pub fn lists(call: &dyn Indexing, job: &VoxelizeJob<'_>) -> Result<Voxels> {
    let mut on = GriddedPoints::new(call, job.points(), job.grid(), job.batch())?;
    let coords = |cells, records| {
        let rearranged = job.first_seen() || may_cut(job, cells, records);
        (!rearranged).then(|| job.reversed_axes())
    };
    let mut index = CellIndex::new(call, &mut on, false, coords)?;
    let lists = match index.coords.take() {
        Some(coords) => whole_cells(call, job, &on, index, coords)?,
        None => selected_cells(call, job, &on, &index)?,
    };
    // SAFETY: the lists hold indices of the points, and the splits count them.
    Ok(unsafe {
        job.result(
            lists.coords.shaped(I32, &[lists.count, on.axes]),
            lists.members.shaped(I32, &[lists.stored]),
            lists.row_splits.shaped(I64, &[lists.count + 1]),
            lists.batch_splits.shaped(I64, &[on.clouds + 1]),
            lists.point_to_voxel.map(|voxels| voxels.shaped(I32, &[on.count])),
            lists.dropped,
        )
    })
}

/// Whether a cap could leave out some of the `records` in these `cells`.
fn may_cut(job: &VoxelizeJob<'_>, cells: usize, records: usize) -> bool {
    let cuts = |cap: Option<usize>, most: usize| cap.is_some_and(|cap| cap < most);
    cuts(job.max_voxels(), cells) || cuts(job.max_points_per_voxel(), records + 1 - cells)
}

fn whole_cells(
    call: &Call,
    job: &VoxelizeJob<'_>,
    on: &GriddedPoints<'_>,
    index: CellIndex,
    coords: Array<i32>,
) -> Result<Lists> {
    Ok(Lists {
        count: index.cells,
        stored: index.records,
        coords,
        batch_splits: index.cloud_splits(on)?,
        point_to_voxel: job.wants_point_to_voxel().then(|| index.labels(call)).transpose()?,
        members: index.points,
        row_splits: index.starts,
        dropped: on.dropped(),
    })
}

fn selected_cells(
    call: &dyn Primitives,
    job: &VoxelizeJob<'_>,
    on: &GriddedPoints<'_>,
    index: &CellIndex,
) -> Result<Lists> {
    let selection = Selection::new(call, job, on, index)?;
    // SAFETY: each voxel has a size.
    let Scanned { starts: row_splits, totals } =
        unsafe { call.scan(&selection.sizes, 1, selection.count) }?;
    let stored = match may_cut(job, index.cells, index.records) {
        true => totals[0].read()? as usize,
        false => index.records,
    };
    let members = call.array(&[stored])?;
    // SAFETY: the splits are the scan of the voxels' sizes, and the members are their total.
    let point_to_voxel = unsafe { selection.place(call, job, index, Some(&row_splits), &members) }?;
    let Selection { count, coords, batch_splits, selected, .. } = selection;
    let dropped = caps::dropped(on, selected, move |_| stored);
    Ok(Lists { count, stored, coords, members, row_splits, batch_splits, point_to_voxel, dropped })
}
