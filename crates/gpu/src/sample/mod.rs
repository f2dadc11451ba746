//! One point of each cell: through a dense table where the grid is small or full, else by sorting.

mod plan;
mod winners;

use pointmill_core::DType::{I32, I64};
use pointmill_core::{Buffer, DenseTableJob, Result, SampleJob, Samples};
use pointmill_kernels::abi::{Extent, NONE};
use pointmill_kernels::sample::SampleDenseTable;

pub use self::plan::{Plan, Sizes, plan};
pub use self::winners::Winners;
use crate::call::Call;
use crate::cell_index::Indexing;
use crate::grid::GriddedPoints;

/// The whole operation.
pub fn sample(call: &dyn Indexing, job: &SampleJob<'_>) -> Result<Samples> {
    let (mut on, sizes) = measure(call, job)?;
    let winners = find_winners(call, job, &mut on, plan(sizes, call.limits, call.tuning))?;
    // SAFETY: the winners are these points'.
    unsafe { finish(job, &on, winners) }
}

/// The first stage: the points on a fitted grid.
pub fn measure<'a>(call: &'a Call, job: &'a SampleJob<'_>) -> Result<(GriddedPoints<'a>, Sizes)> {
    let mut on = GriddedPoints::new(call, job.points(), job.grid(), job.batch())?;
    on.score_by(job.rule());
    on.fit()?;
    let wants_members = job.wants_counts() || job.wants_point_to_cell();
    let sizes = Sizes { points: on.count, cells: on.cells(), wants_members };
    Ok((on, sizes))
}

/// The second stage.
pub fn find_winners(
    call: &dyn Indexing,
    job: &SampleJob<'_>,
    on: &mut GriddedPoints<'_>,
    plan: Plan,
) -> Result<Winners> {
    match plan {
        Plan::Direct => winners::direct(call, on),
        Plan::Partitioned(bits) => winners::partitioned(call, on, bits),
        Plan::Sorted => winners::sorted(call, job, on),
    }
}

/// The last stage: the winners' clouds and cells.
///
/// # Safety
/// `winners` has `count` indices of kept points, in key order.
pub unsafe fn finish(
    job: &SampleJob<'_>,
    on: &GriddedPoints<'_>,
    winners: Winners,
) -> Result<Samples> {
    let Winners { count, indices, counts, point_to_cell } = winners;
    // SAFETY: the caller promises the indices, and the cells of kept points lie in the grid.
    unsafe {
        let splits = on.cloud_splits(&indices, None, count)?;
        let coords = job.wants_coords().then(|| on.coords(&indices, count, false)).transpose()?;
        Ok(job.result(
            indices.shaped(I32, &[count]),
            splits.shaped(I64, &[on.clouds + 1]),
            coords.map(|coords| coords.shaped(I32, &[count, on.axes])),
            counts.map(|counts| counts.shaped(I32, &[count])),
            point_to_cell.map(|cells| cells.shaped(I32, &[on.count])),
            on.dropped(),
        ))
    }
}

/// The winners in a table of all cells.
pub fn dense_table(call: &Call, job: &DenseTableJob<'_>) -> Result<Buffer> {
    let (indices, coords) = (&call.packed(&job.indices())?, &call.packed(&job.coords())?);
    let (splits, count) = (&call.packed(&job.batch_splits())?, job.indices().len());
    let (&clouds, slowest_first) = job.shape().split_first().expect("an axis of clouds");
    let mut extent = Extent::default();
    for (cells, &length) in extent.cells.iter_mut().zip(slowest_first.iter().rev()) {
        *cells = length as u32;
    }
    let table = call.filled(job.shape(), NONE)?;
    let kernel = SampleDenseTable {
        indices,
        coords,
        count: count as u32,
        splits,
        clouds: clouds as u32,
        extent,
        axes: slowest_first.len() as u32,
        table: &table,
    };
    // SAFETY: the job's arrays are a sample's own, whose cells lie in this grid.
    unsafe { call.launch(call.looping(count), &kernel) }?;
    Ok(table.shaped(I32, job.shape()))
}
