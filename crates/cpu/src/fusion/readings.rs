//! A depth image in world units.

use ndarray::Ix2;
use pointmill_core::fusion::{DepthElement, IntegrateJob};
use pointmill_core::{DType, Result};
use rayon::prelude::*;

use crate::cpu::Cpu;
use crate::memory::Array;
use crate::simd::vectorized;

/// Bands that meet fewer blocks than this for each pixel are quick to walk, and need no estimate.
const NEGLIGIBLE_BLOCKS: f32 = 1.0 / 16.0;

pub struct Readings {
    /// Row by row, with NaN where there is none.
    pub depths: Array<f32>,
    pub missing: usize,
    pub clipped: usize,
    /// The furthest, or 0.
    pub deepest: f32,
    /// Their bands meet at least this many blocks.
    pub least_blocks: usize,
}

impl Readings {
    /// The job's image has a pixel.
    pub fn new(cpu: &Cpu, job: &IntegrateJob<'_>) -> Result<Self> {
        let readings = match job.depth().dtype() {
            DType::U16 => Self::of::<u16>(cpu, job, u16::MAX.into()),
            _ => Self::of::<f32>(cpu, job, 0.0),
        }?;
        if readings.deepest > job.bands().furthest {
            let too_far = |&depth: &f32| depth > job.bands().furthest;
            let pixel = readings.depths.iter().position(too_far).expect("the deepest");
            return Err(job.too_far(pixel, readings.depths[pixel]));
        }
        Ok(readings)
    }

    fn of<T: DepthElement>(cpu: &Cpu, job: &IntegrateJob<'_>, no_reading: f32) -> Result<Self> {
        let (image, sensor, volume) =
            (job.depth().host::<T, Ix2>()?, *job.sensor(), job.bands().volume);
        let mut depths = cpu.array::<f32>(image.shape())?;
        let convert = |(row, depths): (usize, &mut [f32])| {
            ndarray::aview_mut1(depths).zip_mut_with(&image.row(row), |to, &raw| *to = raw.into());
            vectorized(
                #[inline(always)]
                || {
                    let (mut missing, mut clipped, mut deepest) = (0u32, 0u32, 0);
                    for depth in depths.iter_mut() {
                        let d = *depth * sensor.depth_scale;
                        let measured = (d > 0.0) & (d < f32::INFINITY) & (*depth != no_reading);
                        let kept = measured & (d >= sensor.near) & (d <= sensor.far);
                        missing += u32::from(!measured);
                        clipped += u32::from(measured & !kept);
                        // The bits of positive numbers have their order.
                        deepest = if kept { d.to_bits() } else { 0 }.max(deepest);
                        *depth = if kept { d } else { f32::NAN };
                    }
                    let filled = |&d: &f32| (volume[0] + volume[1] * d * d).max(0.0);
                    let is_wide = filled(&f32::from_bits(deepest)) > NEGLIGIBLE_BLOCKS;
                    let least =
                        if is_wide { depths.iter().map(filled).sum::<f32>() as u64 } else { 0 };
                    (missing, clipped, deepest, least)
                },
            )
        };
        let least_rows = cpu.tuning.chunk_rows(image.nrows(), image.ncols());
        let rows = depths.par_chunks_mut(image.ncols()).enumerate().with_min_len(least_rows);
        let (missing, clipped, deepest, least) =
            rows.map(convert).reduce(Default::default, |a, b| {
                (a.0 + b.0, a.1 + b.1, a.2.max(b.2), u64::saturating_add(a.3, b.3))
            });
        Ok(Self {
            depths,
            missing: missing as usize,
            clipped: clipped as usize,
            deepest: f32::from_bits(deepest),
            least_blocks: least as usize,
        })
    }
}
