//! World points to the rasterizer's frame. See `project.c`.

use pointmill_core::{Buffer, DType, Lens, ProjectJob, Result};
use pointmill_kernels::abi::{Camera, Projection};
use pointmill_kernels::launch::Real;
use pointmill_kernels::project::Project;

use crate::array::Array;
use crate::call::{Call, real_bits};

/// A job's points and cameras on the device.
pub(crate) struct Views {
    pub f64: bool,
    pub job: Projection,
    pub cameras: Array<Camera>,
    pub points: Array<Real>,
}

impl Views {
    pub fn new(call: &Call, job: &ProjectJob<'_>) -> Result<Self> {
        let (f64, points) = (call.is_f64(job.points(), "f64 points")?, call.matrix(job.points())?);
        let bits = |value: f64| real_bits(job.points().dtype(), value);
        let camera = |lens: &Lens| Camera {
            pose: bytemuck::cast(lens.pose.map(|row| row.map(bits))),
            scale: lens.scale.map(bits),
            shift: lens.shift.map(bits),
            per_pixel: bits(lens.per_pixel),
            perspective: lens.perspective.into(),
            unused: 0,
        };
        let cameras = call.copied(&job.lenses().iter().map(camera).collect::<Vec<_>>())?;
        let job = Projection {
            row_stride: points.row_stride,
            column_stride: points.column_stride,
            points: job.points().shape()[0] as u32,
            rows: job.row_count() as u32,
            cameras: job.lenses().len() as u32,
            shares_points: job.shares_points().into(),
        };
        Ok(Self { f64, job, cameras, points: points.memory })
    }
}

/// The whole operation.
pub fn project(call: &Call, job: &ProjectJob<'_>) -> Result<Buffer> {
    let splits = (job.lenses().len() > 1).then(|| call.copied(job.splits())).transpose()?;
    let (rows, splits) = (job.row_count(), splits.as_deref());
    let Views { f64, job, ref cameras, ref points } = Views::new(call, job)?;
    let projected = call.array(&[rows, 3])?;
    let kernel = Project { f64, job, cameras, splits, points, projected: &projected };
    // SAFETY: the splits give each row a camera and a point.
    unsafe { call.launch(call.looping(rows), &kernel) }?;
    Ok(projected.shaped(DType::F32, &[rows, 3]))
}
