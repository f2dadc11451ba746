//! One row of features for each voxel. See `reduce.cl`.

use bytemuck::{Pod, Zeroable};
use pointmill_core::exhaustive::Reduction;
use pointmill_core::{Buffer, ReduceJob, Result, SUM_RUN};

use crate::Module;
use crate::call::{Call, by_value};

/// Mirrors `Reduce` in `reduce.cl`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Parameters {
    row_stride: i64,
    column_stride: i64,
    columns: u32,
    voxels: u32,
    members: u32,
    reduction: u32,
}
by_value!(Parameters);

pub fn reduce(call: &Call<'_>, job: &ReduceJob<'_>) -> Result<Buffer> {
    let module = Module::Reduce { f64: call.is_f64(job.features(), "f64 features")? };
    if matches!(job.reduction(), Reduction::Mean | Reduction::Sum) {
        call.require_f64("sums and means")?;
    }
    let features = call.matrix(job.features())?;
    let (points, splits) = (call.packed(&job.point_indices())?, call.packed(&job.row_splits())?);
    let (voxels, members) = (job.row_splits().len() - 1, job.point_indices().len());
    let (dtype, shape) = (job.features().dtype(), [voxels, features.columns]);
    let reduction = match job.reduction() {
        Reduction::Mean => 0,
        Reduction::Sum => 1,
        Reduction::Min => 2,
        Reduction::Max => 3,
        Reduction::First => {
            let firsts = call.array(4, &[voxels])?;
            call.launch(
                Module::Voxelize,
                "voxelize_first_points",
                call.looping(voxels),
                &[&points, &splits, &(voxels as u32), &firsts],
            )?;
            return Ok(call.gather(&features, &firsts, voxels)?.shaped(dtype, &shape));
        }
    };
    let parameters = Parameters {
        row_stride: features.row_stride,
        column_stride: features.column_stride,
        columns: features.columns as u32,
        voxels: voxels as u32,
        members: members as u32,
        reduction,
    };
    let rows = call.array(dtype.size(), &shape)?;
    let (partials, elements) = (members.div_ceil(SUM_RUN) * shape[1], voxels * shape[1]);
    let slots = call.array(8, &[partials])?;
    call.launch(
        module,
        "reduce_later_runs",
        call.looping(partials),
        &[&parameters, &features.memory, &points, &splits, &(partials as u64), &slots],
    )?;
    call.launch(
        module,
        "reduce_voxels",
        call.looping(elements),
        &[&parameters, &features.memory, &points, &splits, &slots, &(elements as u64), &rows],
    )?;
    Ok(rows.shaped(dtype, &shape))
}
