//! Blending the features of each pixel's points.

use std::ops::Range;

use ndarray::{ArrayView1, ArrayView2, Ix1, Ix2};
use pointmill_core::exhaustive::{Blend, Footprint};
use pointmill_core::{CompositeJob, Composited, RadiusView, Result};

use crate::copy::Packed;
use crate::cpu::Cpu;
use crate::float::Float;
use crate::links::entries_of;
use crate::simd::{LOOKAHEAD, prefetch_one};

/// The normalized blend never divides by less.
pub const LEAST_TOTAL: f32 = 1e-4;

/// One point in one pixel.
#[derive(Clone, Copy)]
pub struct Layer {
    pub point: usize,
    pub radius: f32,
    pub opacity: f32,
    /// 0 in the middle of a disc and 1 at its rim.
    pub closeness: f32,
    pub weight: f32,
}

/// All that a composite reads.
pub struct Layers<'a> {
    pub indices: Packed<'a, i32>,
    pub features: ArrayView2<'a, f32>,
    pub has_discs: bool,
    distance2: Packed<'a, f32>,
    radius: f32,
    radii: Option<ArrayView1<'a, f32>>,
    opacity: Option<ArrayView1<'a, f32>>,
}

impl<'a> Layers<'a> {
    pub fn new(cpu: &Cpu, job: &CompositeJob<'a>) -> Result<Self> {
        let (radius, radii) = match job.radius() {
            RadiusView::Uniform(radius) => (*radius, None),
            RadiusView::PerPoint(radii) => (0.0, Some(radii.host::<f32, Ix1>()?)),
        };
        Ok(Self {
            indices: entries_of(cpu, job.links())?,
            features: job.features().host::<f32, Ix2>()?,
            has_discs: match job.footprint() {
                Footprint::Disc => true,
                Footprint::Pixel => false,
            },
            distance2: Packed::of(cpu, job.distance2())?,
            radius,
            radii,
            opacity: job.opacity().map(|opacity| opacity.host::<f32, Ix1>()).transpose()?,
        })
    }

    /// Asks for the features of the points in some slots after `slots`.
    #[inline(always)]
    pub fn prefetch_after(&self, slots: Range<usize>) {
        let later = self.indices.get(slots.start + LOOKAHEAD..slots.end + LOOKAHEAD);
        let (Some(later), Some(features)) = (later, self.features.as_slice()) else { return };
        for &point in later {
            prefetch_one(features, point.max(0) as usize * self.features.ncols());
        }
    }

    /// What is in `slot`, if it is used.
    #[inline(always)]
    pub fn get(&self, slot: usize) -> Option<Layer> {
        let point = usize::try_from(self.indices[slot]).ok()?;
        let radius = self.radii.map_or(self.radius, |radii| radii[point]);
        let opacity = self.opacity.map_or(1.0, |opacity| opacity[point]);
        let closeness = if self.has_discs { self.distance2[slot] / (radius * radius) } else { 0.0 };
        Some(Layer { point, radius, opacity, closeness, weight: (1.0 - closeness) * opacity })
    }
}

pub fn composite(cpu: &Cpu, job: &CompositeJob<'_>) -> Result<Composited> {
    let (layers, k, shape) = (Layers::new(cpu, job)?, job.k(), job.shape());
    let (pixels, blend, background) = (job.links().row_count(), job.blend(), job.background());
    let of_pixel = |pixel: usize| (pixel * k..(pixel + 1) * k).filter_map(|slot| layers.get(slot));
    let images = cpu.fill_rows::<f32>(pixels, shape[3], |pixel, channels| {
        layers.prefetch_after(pixel * k..(pixel + 1) * k);
        let weighted =
            of_pixel(pixel).map(|layer| (layers.features.row(layer.point), layer.weight));
        let nearest = layers.indices[pixel * k..][..k].iter().find(|&&point| point >= 0);
        match (nearest, blend) {
            (_, Blend::Over) | (Some(_), Blend::Alpha) => {
                channels.fill(0.0);
                let transmitted = weighted.fold(1.0, |transmitted, (row, weight)| {
                    (0..channels.len())
                        .for_each(|n| channels[n] += (row[n] * weight) * transmitted);
                    transmitted * (1.0 - weight)
                });
                if blend == Blend::Over {
                    (0..channels.len()).for_each(|n| channels[n] += transmitted * background[n]);
                }
            }
            (None, _) => return channels.copy_from_slice(background),
            (Some(&nearest), Blend::Nearest) => {
                let row = layers.features.row(nearest as usize);
                return (0..channels.len()).for_each(|n| channels[n] = row[n]);
            }
            (_, Blend::Normalized) => {
                channels.fill(0.0);
                let total = weighted.fold(0.0, |total: f32, (row, weight)| {
                    (0..channels.len()).for_each(|n| channels[n] += row[n] * weight);
                    total + weight
                });
                channels.iter_mut().for_each(|sum| *sum /= total.max(LEAST_TOTAL));
            }
        }
        channels.iter_mut().for_each(|value| *value = value.canonical());
    })?;
    let covered = |pixel| {
        let transmitted =
            of_pixel(pixel).fold(1.0, |light: f32, layer| light * (1.0 - layer.weight));
        (1.0 - transmitted).canonical()
    };
    let coverage = job.wants_coverage().then(|| cpu.tabulate(pixels, covered)).transpose()?;
    Ok(job.result(images.into_buffer(&shape), coverage.map(|given| given.into_buffer(&shape[..3]))))
}
