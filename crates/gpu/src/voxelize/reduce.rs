//! One row of features for each voxel. See `reduce.c`.

use pointmill_core::exhaustive::Reduction;
use pointmill_core::{Buffer, ReduceJob, Result, SUM_RUN};
use pointmill_kernels::abi::{self, Reduce};
use pointmill_kernels::cell_index::FirstPointsOfRuns;
use pointmill_kernels::reduce::{ReduceLaterRuns, ReduceVoxels};

use crate::call::Call;
use crate::gather::gather;

const _: () = assert!(SUM_RUN == abi::SUM_RUN as usize);

/// The whole operation.
pub fn reduce(call: &Call, job: &ReduceJob<'_>) -> Result<Buffer> {
    let f64 = call.is_f64(job.features(), "f64 features")?;
    if matches!(job.reduction(), Reduction::Mean | Reduction::Sum) {
        call.require_f64("sums and means")?;
    }
    let matrix = call.matrix(job.features())?;
    let (points, splits) = (&call.packed(&job.point_indices())?, &call.packed(&job.row_splits())?);
    let (voxels, members) = (job.row_splits().len() - 1, job.point_indices().len());
    let (dtype, shape) = (job.features().dtype(), [voxels, matrix.columns]);
    let reduction = match job.reduction() {
        Reduction::Mean => abi::Reduction::Mean,
        Reduction::Sum => abi::Reduction::Sum,
        Reduction::Min => abi::Reduction::Min,
        Reduction::Max => abi::Reduction::Max,
        Reduction::First => {
            let (count, first_points) = (voxels as u32, &call.array(&[voxels])?);
            let kernel = FirstPointsOfRuns { points, run_starts: splits, count, first_points };
            // SAFETY: the lists are a result's own, so none is empty and each member has features.
            return unsafe {
                call.launch(call.looping(voxels), &kernel)?;
                Ok(gather(call, &matrix, first_points, voxels)?.shaped(dtype, &shape))
            };
        }
    };
    let job = Reduce {
        row_stride: matrix.row_stride,
        column_stride: matrix.column_stride,
        columns: matrix.columns as u32,
        voxels: voxels as u32,
        members: members as u32,
        reduction,
    };
    let (features, rows) = (&matrix.memory, call.sized(dtype.size(), &shape)?);
    let (runs, elements) = (members.div_ceil(SUM_RUN) * shape[1], voxels * shape[1]);
    let partials = &call.array::<f64>(&[runs])?.cast();
    let later =
        ReduceLaterRuns { f64, job, features, points, splits, count: runs as u64, partials };
    let count = elements as u64;
    let whole = ReduceVoxels { f64, job, features, points, splits, partials, count, rows: &rows };
    // SAFETY: the lists are a result's own, so each member has features, and each run has a partial.
    unsafe {
        call.launch(call.looping(runs), &later)?;
        call.launch(call.looping(elements), &whole)?;
    }
    Ok(rows.shaped(dtype, &shape))
}
