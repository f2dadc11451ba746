//! The gradients of project. See `project_gradients.c`.

use pointmill_core::gradients::{ProjectBackwardJob, ProjectGradients};
use pointmill_core::{AnyElement, Result};
use pointmill_kernels::project_gradients::{CameraGradients, PointGradients};

use super::sums::Terms;
use crate::call::Call;
use crate::rasterize::Views;

/// The whole pass.
pub fn project(
    call: &Call,
    backward: &ProjectBackwardJob<'_>,
) -> Result<ProjectGradients<AnyElement>> {
    call.require_f64("gradients")?;
    let forward = backward.forward();
    let Views { f64, job, ref cameras, ref points } = Views::new(call, forward)?;
    let (splits, gradient) = (&call.copied(forward.splits())?, &call.packed(backward.gradient())?);
    let (count, views, dtype) =
        (job.points as usize, job.cameras as usize, forward.points().dtype());

    let seen_by = Terms::even(count, if forward.shares_points() { views } else { 1 });
    let (adder, totals) = (seen_by.adder(call, 3)?, &call.sized(dtype.size(), &[count, 3])?);
    let partials = &adder.partials;
    let kernel = |sums| PointGradients {
        f64,
        sums,
        partials,
        job,
        cameras,
        splits,
        points,
        gradient,
        totals,
    };
    // SAFETY: each camera that sees a point has a row of the gradient for it.
    unsafe { adder.add(call, 1, kernel) }?;
    let of_points = totals.clone().shaped(dtype, &[count, 3]);
    if !backward.wants_cameras() {
        return Ok(backward.result(of_points, None));
    }

    let rows = Terms {
        lists: views,
        entries: forward.row_count(),
        splits: Some(splits.clone()),
        width: 0,
    };
    let (adder, poses) = (rows.adder(call, 16)?, &call.sized(dtype.size(), &[views, 3, 4])?);
    let (partials, intrinsics) = (&adder.partials, &call.sized(dtype.size(), &[views, 4])?);
    let kernel = |sums| CameraGradients {
        f64,
        sums,
        partials,
        job,
        cameras,
        splits,
        points,
        gradient,
        poses,
        intrinsics,
    };
    // SAFETY: the splits give each row a camera and a point.
    unsafe { adder.add(call, 1, kernel) }?;
    let of_cameras = (
        poses.clone().shaped(dtype, &[views, 3, 4]),
        intrinsics.clone().shaped(dtype, &[views, 4]),
    );
    Ok(backward.result(of_points, Some(of_cameras)))
}
