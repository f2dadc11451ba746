//! World points to the rasterizer's frame. See `project.c`.

use pointmill_core::{Buffer, DType, ProjectJob, Result};
use pointmill_kernels::abi::Camera;
use pointmill_kernels::project::Project;

use crate::call::{Call, real_bits};

/// The whole operation.
pub fn project(call: &Call, job: &ProjectJob<'_>) -> Result<Buffer> {
    let f64 = call.is_f64(job.points(), "f64 points")?;
    let (points, count) = (call.matrix(job.points())?, job.points().shape()[0]);
    let bits = |value: f64| real_bits(job.points().dtype(), value);
    let camera = Camera {
        row_stride: points.row_stride,
        column_stride: points.column_stride,
        pose: bytemuck::cast(job.pose().map(|row| row.map(bits))),
        scale: job.scale().map(bits),
        shift: job.shift().map(bits),
        perspective: job.perspective().into(),
        points: count as u32,
    };
    let projected = call.array(&[count, 3])?;
    let kernel = Project { f64, camera, points: &points.memory, projected: &projected };
    // SAFETY: the camera has the points' own count and strides.
    unsafe { call.launch(call.looping(count), &kernel) }?;
    Ok(projected.shaped(DType::F32, &[count, 3]))
}
