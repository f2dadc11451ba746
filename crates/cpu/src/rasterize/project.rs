//! Projecting world points into the rasterizer's frame.

use ndarray::{ArrayView2, Ix2, aview1};
use pointmill_core::{Buffer, DType, ProjectJob, Result};

use crate::cpu::Cpu;
use crate::float::{Float, transform};
use crate::parallel::for_each_segment;

/// A camera in the points' type.
pub struct Lens<T> {
    pub perspective: bool,
    pub pose: [[T; 4]; 3],
    pub scale: [T; 2],
    shift: [T; 2],
}

impl<T: Float> Lens<T> {
    pub fn of(lens: &pointmill_core::Lens) -> Self {
        let (scale, shift) = (lens.scale.map(T::of), lens.shift.map(T::of));
        Self {
            perspective: lens.perspective,
            pose: lens.pose.map(|row| row.map(T::of)),
            scale,
            shift,
        }
    }

    /// Where a point is on the image's axes, before scale and shift, and its depth.
    #[inline(always)]
    pub fn see(&self, world: [T; 3]) -> [T; 3] {
        let [x, y, z] = self.pose.map(|row| transform(row, world));
        if self.perspective { [x / z, y / z, z] } else { [x, y, z] }
    }
}

/// The point that `camera` makes `row` of.
#[inline(always)]
pub fn point_of<T: Float>(
    job: &ProjectJob<'_>,
    points: ArrayView2<'_, T>,
    camera: usize,
    row: usize,
) -> [T; 3] {
    let point = if job.shares_points() { row - camera * points.nrows() } else { row };
    [points[[point, 0]], points[[point, 1]], points[[point, 2]]]
}

pub fn project(cpu: &Cpu, job: &ProjectJob<'_>) -> Result<Buffer> {
    match job.points().dtype() {
        DType::F32 => project_as::<f32>(cpu, job),
        _ => project_as::<f64>(cpu, job),
    }
}

fn project_as<T: Float>(cpu: &Cpu, job: &ProjectJob<'_>) -> Result<Buffer> {
    let points = job.points().host::<T, Ix2>()?;
    let projected = cpu.fill_chunks::<[f32; 3]>(job.row_count(), 1, |rows, into| {
        for_each_segment(aview1(job.splits()), rows.clone(), |camera, part| {
            let lens = Lens::<T>::of(&job.lenses()[camera]);
            let Lens { scale, shift, .. } = lens;
            for row in part {
                let [x, y, z] = lens.see(point_of(job, points, camera, row));
                into[row - rows.start] = [scale[0] * x + shift[0], scale[1] * y + shift[1], z]
                    .map(|value| value.narrow().canonical());
            }
        });
    })?;
    Ok(projected.into_buffer_of(DType::F32, &[job.row_count(), 3]))
}
