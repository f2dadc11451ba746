//! World points to the rasterizer's frame. See `project.cl`.

use bytemuck::{Pod, Zeroable};
use pointmill_core::{Buffer, DType, ProjectJob, Result};

use crate::Module;
use crate::call::{Call, by_value, real_bits};

/// Mirrors `Camera` in `project.cl`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Camera {
    row_stride: i64,
    column_stride: i64,
    pose: [[u64; 4]; 3],
    scale: [u64; 2],
    shift: [u64; 2],
    perspective: u32,
    points: u32,
}
by_value!(Camera);

pub fn project(call: &Call<'_>, job: &ProjectJob<'_>) -> Result<Buffer> {
    let module = Module::Project { f64: call.is_f64(job.points(), "f64 points")? };
    let (points, count) = (call.matrix(job.points())?, job.points().shape()[0]);
    let bits = |value: f64| real_bits(job.points().dtype(), value);
    let camera = Camera {
        row_stride: points.row_stride,
        column_stride: points.column_stride,
        pose: job.pose().map(|row| row.map(bits)),
        scale: job.scale().map(bits),
        shift: job.shift().map(bits),
        perspective: job.perspective().into(),
        points: count as u32,
    };
    let projected = call.array(4, &[count, 3])?;
    call.launch(module, "project", call.looping(count), &[&camera, &points.memory, &projected])?;
    Ok(projected.shaped(DType::F32, &[count, 3]))
}
