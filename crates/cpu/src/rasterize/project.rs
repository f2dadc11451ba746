//! Projecting world points into the rasterizer's frame.

use ndarray::Ix2;
use pointmill_core::{Buffer, DType, ProjectJob, Result};

use crate::cpu::Cpu;
use crate::float::{Float, transform};

pub fn project(cpu: &Cpu, job: &ProjectJob<'_>) -> Result<Buffer> {
    match job.points().dtype() {
        DType::F32 => project_as::<f32>(cpu, job),
        _ => project_as::<f64>(cpu, job),
    }
}

fn project_as<T: Float>(cpu: &Cpu, job: &ProjectJob<'_>) -> Result<Buffer> {
    let points = job.points().host::<T, Ix2>()?;
    let pose = job.pose().map(|row| row.map(T::of));
    let (scale, shift) = (job.scale().map(T::of), job.shift().map(T::of));
    let perspective = job.perspective();
    let projected = cpu.tabulate(points.nrows(), |point| {
        let world = [points[[point, 0]], points[[point, 1]], points[[point, 2]]];
        let [x, y, z] = pose.map(|row| transform(row, world));
        let (x, y) = if perspective { (x / z, y / z) } else { (x, y) };
        [scale[0] * x + shift[0], scale[1] * y + shift[1], z]
            .map(|value| value.narrow().canonical())
    })?;
    Ok(projected.into_buffer_of(DType::F32, &[points.nrows(), 3]))
}
