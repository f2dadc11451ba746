//! Voxels from the runs of sorted points, in either order and under either cap.

use pointmill_core::DType::{I32, I64};
use pointmill_core::{DroppedCounts, Result, VoxelizeJob, Voxels};

use super::{Slots, cap_clouds, capped_counts, grid_of};
use crate::Module::Voxelize;
use crate::call::{Array, Call, NONE, NULL, bits_below};
use crate::grid::{GriddedPoints, count_left_out};
use crate::runs::Runs;
use crate::sort::{Payload, Records};

struct Lists {
    count: usize,
    stored: usize,
    coords: Array,
    members: Array,
    row_splits: Array,
    batch_splits: Array,
    point_to_voxel: Option<Array>,
    dropped: DroppedCounts,
}

pub fn lists(call: &Call<'_>, job: &VoxelizeJob<'_>) -> Result<Voxels> {
    let mut grid = grid_of(call, job)?;
    grid.fit()?;
    let runs = Runs::new(call, &mut grid, false)?;
    let cuts = |cap: Option<usize>, most: usize| cap.is_some_and(|cap| cap < most);
    let rearranged = job.first_seen()
        || cuts(job.max_voxels(), runs.count)
        || cuts(job.max_points_per_voxel(), runs.records + 1 - runs.count);
    let lists = match rearranged {
        true => selected_lists(call, job, &grid, &runs)?,
        false => whole_runs(call, job, &grid, runs)?,
    };
    // SAFETY: the lists hold indices of the points, and the splits count them.
    Ok(unsafe {
        job.result(
            lists.coords.shaped(I32, &[lists.count, grid.axes]),
            lists.members.shaped(I32, &[lists.stored]),
            lists.row_splits.shaped(I64, &[lists.count + 1]),
            lists.batch_splits.shaped(I64, &[grid.clouds + 1]),
            lists.point_to_voxel.map(|voxels| voxels.shaped(I32, &[grid.count])),
            lists.dropped,
        )
    })
}

fn whole_runs(
    call: &Call<'_>,
    job: &VoxelizeJob<'_>,
    grid: &GriddedPoints<'_>,
    runs: Runs,
) -> Result<Lists> {
    let labels = job.wants_point_to_voxel().then(|| runs.labels(call, grid.count));
    Ok(Lists {
        count: runs.count,
        stored: runs.records,
        coords: runs.coords(call, grid, NULL, runs.count, job.reversed_axes())?,
        batch_splits: grid.cloud_splits(&runs.points, &runs.starts, runs.count)?,
        point_to_voxel: labels.transpose()?,
        members: runs.points,
        row_splits: runs.starts,
        dropped: call.dropped(count_left_out)?,
    })
}

fn selected_lists(
    call: &Call<'_>,
    job: &VoxelizeJob<'_>,
    grid: &GriddedPoints<'_>,
    runs: &Runs,
) -> Result<Lists> {
    let selection = Selection::new(call, job, grid, runs)?;
    let row_splits = call.scan(&selection.sizes, 1, selection.count)?;
    let stored = call.read_report()?.total();
    let members = call.array(4, &[stored])?;
    let point_to_voxel = selection.place(call, job, runs, &Some(row_splits.clone()), &members)?;
    let Selection { count, coords, batch_splits, .. } = selection;
    let dropped = capped_counts(call, grid.count, Some(stored))?;
    Ok(Lists { count, stored, coords, members, row_splits, batch_splits, point_to_voxel, dropped })
}

pub(super) fn slots(
    call: &Call<'_>,
    job: &VoxelizeJob<'_>,
    grid: &mut GriddedPoints<'_>,
    cap: usize,
) -> Result<Slots> {
    grid.fit()?;
    let runs = Runs::new(call, grid, false)?;
    let selection = Selection::new(call, job, grid, &runs)?;
    let members = call.filled(4, &[selection.count, cap], NONE)?;
    let point_to_voxel = selection.place(call, job, &runs, NULL, &members)?;
    let point_to_voxel = point_to_voxel.expect("a padded job asks for it");
    let Selection { count, coords, batch_splits, .. } = selection;
    Ok(Slots { count, members, coords, batch_splits, point_to_voxel })
}

/// The runs that become voxels, in the job's order.
struct Selection {
    count: usize,
    coords: Array,
    batch_splits: Array,
    run_to_voxel: Array,
    /// The points that each voxel keeps.
    sizes: Array,
}

impl Selection {
    fn new(
        call: &Call<'_>,
        job: &VoxelizeJob<'_>,
        grid: &GriddedPoints<'_>,
        runs: &Runs,
    ) -> Result<Self> {
        let cloud_runs = grid.cloud_splits(&runs.points, &runs.starts, runs.count)?;
        let (batch_splits, count) = match job.max_voxels() {
            Some(cap) if cap < runs.count => {
                let capped = cap_clouds(call, job, &Some(cloud_runs.clone()), None)?;
                (capped, call.read_report()?.total())
            }
            _ => (cloud_runs.clone(), runs.count),
        };
        let order = job.first_seen().then(|| first_seen(call, runs, grid.count)).transpose()?;
        let (sources, sizes) = (call.array(4, &[count])?, call.array(4, &[count])?);
        let run_to_voxel = call.filled(4, &[runs.count], NONE)?;
        call.launch(
            Voxelize,
            "voxelize_select",
            call.looping(count),
            &[
                &runs.starts,
                &order,
                &cloud_runs,
                &batch_splits,
                &(grid.clouds as u32),
                &(count as u32),
                &point_cap(job),
                &sources,
                &run_to_voxel,
                &sizes,
                call.report()?,
            ],
        )?;
        let coords = runs.coords(call, grid, &Some(sources), count, job.reversed_axes())?;
        Ok(Self { count, coords, batch_splits, run_to_voxel, sizes })
    }

    /// Writes the kept points to `members`, as lists or without `row_splits` as rows of the cap's
    /// length. Gives each point's voxel if the job wants it.
    fn place(
        &self,
        call: &Call<'_>,
        job: &VoxelizeJob<'_>,
        runs: &Runs,
        row_splits: &Option<Array>,
        members: &Array,
    ) -> Result<Option<Array>> {
        let points = &job.points().shape()[..1];
        let point_to_voxel =
            job.wants_point_to_voxel().then(|| call.filled(4, points, NONE)).transpose()?;
        call.launch(
            Voxelize,
            "voxelize_place",
            call.looping(runs.records),
            &[
                &runs.heads.bits,
                &runs.heads.tile_starts,
                &runs.starts,
                &runs.points,
                &(runs.records as u32),
                &self.run_to_voxel,
                row_splits,
                &point_cap(job),
                members,
                &point_to_voxel,
            ],
        )?;
        Ok(point_to_voxel)
    }
}

fn point_cap(job: &VoxelizeJob<'_>) -> u32 {
    job.max_points_per_voxel().map_or(NONE, |cap| cap as u32)
}

/// The runs by their lowest point, which also keeps each cloud's together.
fn first_seen(call: &Call<'_>, runs: &Runs, points: usize) -> Result<Array> {
    let (count, keys) = (runs.count, call.array(4, &[runs.count])?);
    call.launch(
        Voxelize,
        "voxelize_first_points",
        call.looping(count),
        &[&runs.points, &runs.starts, &(count as u32), &keys],
    )?;
    let records = Records { count, keys, limit: NONE, first: Payload::Position, second: None };
    Ok(call.sort_by(records, 0..bits_below(points))?.first)
}
