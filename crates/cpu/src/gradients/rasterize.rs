//! The gradient of rasterize.

use ndarray::Ix2;
use pointmill_core::gradients::RasterizeBackwardJob;
use pointmill_core::{Buffer, Result};

use super::readers::Inversion;
use super::sums::sum_lists;
use crate::copy::Packed;
use crate::cpu::Cpu;
use crate::links::entries_of;
use crate::simd::prefetch_one;

pub fn backward(cpu: &Cpu, job: &RasterizeBackwardJob<'_>) -> Result<Buffer> {
    let inversion = Inversion::new(cpu, job.links(), &entries_of(cpu, job.links())?, true)?;
    let (pixels, points) = (inversion.readers()?, job.points().host::<f32, Ix2>()?);
    let [depth, distance2] =
        job.gradients().map(|given| given.map(|view| Packed::<f32>::of(cpu, view)));
    let (depth, distance2) = (depth.transpose()?, distance2.transpose()?);
    let (depth, distance2) = (depth.as_deref(), distance2.as_deref());
    let [xs, ys] = job
        .axes()
        .map(|axis| -> Vec<f32> { (0..axis.pixels).rev().map(|i| axis.centre(i)).collect() });
    let shape = [points.nrows(), 3];
    let totals = sum_lists::<f32>(
        cpu,
        shape,
        |point| pixels.of(point),
        |point, entry, sums| {
            let (pixel, slot) = (pixels.list(entry), pixels.position(entry));
            for gradient in [depth, distance2].into_iter().flatten() {
                prefetch_one(gradient, pixels.position(pixels.later(entry)));
            }
            if let Some(distance2) = distance2 {
                let centre = [xs[pixel % xs.len()], ys[pixel / xs.len() % ys.len()]];
                for axis in 0..2 {
                    sums[axis] +=
                        f64::from((2.0 * distance2[slot]) * (points[[point, axis]] - centre[axis]));
                }
            }
            sums[2] += depth.map_or(0.0, |depth| f64::from(depth[slot]));
        },
    )?;
    Ok(totals.into_buffer(&shape))
}
