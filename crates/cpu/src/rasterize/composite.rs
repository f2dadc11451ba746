//! Blending the features of each pixel's points.

use ndarray::Ix2;
use pointmill_core::exhaustive::Blend;
use pointmill_core::{Buffer, CompositeJob, KeptRadius, Result};

use crate::copy::elements;
use crate::cpu::Cpu;
use crate::float::Float;

/// The normalized blend never divides by less.
const LEAST_WEIGHT: f32 = 1e-4;

pub fn composite(cpu: &Cpu, job: &CompositeJob<'_>) -> Result<Buffer> {
    let (indices, distance2) =
        (elements::<i32>(&job.indices())?, elements::<f32>(&job.distance2())?);
    let features = job.features().host::<f32, Ix2>()?;
    let (uniform, radii) = match job.radius() {
        &KeptRadius::Uniform(radius) => (Some(radius), &[][..]),
        KeptRadius::PerPoint(radii) => (None, elements::<f32>(&radii.view())?),
    };
    let (k, shape) = (job.indices().shape()[3], job.shape());
    let image = cpu.fill_rows::<f32>(indices.len() / k, shape[3], |pixel, channels| {
        let slots = indices[pixel * k..][..k].iter().zip(&distance2[pixel * k..]);
        let weighted = slots.take_while(|&(&point, _)| point >= 0).map(|(&point, distance2)| {
            let radius = uniform.unwrap_or_else(|| radii[point as usize]);
            (features.row(point as usize), 1.0 - distance2 / (radius * radius))
        });
        match (usize::try_from(indices[pixel * k]), job.blend()) {
            (Err(_), _) => return channels.copy_from_slice(job.background()),
            (Ok(nearest), Blend::Nearest) => {
                return (0..channels.len()).for_each(|n| channels[n] = features[[nearest, n]]);
            }
            (_, Blend::Normalized) => {
                channels.fill(0.0);
                let total = weighted.fold(0.0, |total: f32, (row, weight)| {
                    (0..channels.len()).for_each(|n| channels[n] += row[n] * weight);
                    total + weight
                });
                channels.iter_mut().for_each(|sum| *sum /= total.max(LEAST_WEIGHT));
            }
            (_, Blend::Alpha) => {
                channels.fill(0.0);
                weighted.fold(1.0, |transmitted, (row, weight)| {
                    (0..channels.len())
                        .for_each(|n| channels[n] += (row[n] * weight) * transmitted);
                    transmitted * (1.0 - weight)
                });
            }
        }
        channels.iter_mut().for_each(|value| *value = value.canonical());
    })?;
    Ok(image.into_buffer(&shape))
}
