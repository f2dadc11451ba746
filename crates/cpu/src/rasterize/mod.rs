//! The point rasterizer: a depth buffer for the nearest point, sorted bands for the nearest K.

mod bands;
mod bin;
mod canvas;
mod composite;
mod depth_buffer;
mod discs;
mod pixels;
mod project;
mod slots;

use pointmill_core::{Fragments, KeptRadius, RadiusView, RasterizeJob, Result};

pub use bin::{bin, pad_bins};
pub use composite::composite;
use discs::Discs;
use pixels::Pixels;
pub use project::project;
use slots::Slots;

use crate::copy;
use crate::cpu::Cpu;
use crate::tuning::Drawing;

/// A depth buffer sorts nothing, but it visits every covered pixel and takes 8 bytes for each.
fn choose(points: usize, pixels: usize, widest_in_pixels: f32) -> Drawing {
    let is_worth_its_memory = pixels <= 4 * points;
    if is_worth_its_memory && widest_in_pixels <= 8.0 {
        Drawing::DepthBuffer
    } else {
        Drawing::Bands
    }
}

pub fn rasterize(cpu: &Cpu, job: &RasterizeJob<'_>) -> Result<Fragments> {
    let (discs, shape) = (Discs::new(cpu, job.scene())?, job.shape());
    let (mut indices, mut depth, mut distance2) =
        (cpu.array(&shape)?, cpu.array(&shape)?, cpu.array(&shape)?);
    let radius = match job.scene().radius() {
        &RadiusView::Uniform(radius) => KeptRadius::Uniform(radius),
        RadiusView::PerPoint(radii) => KeptRadius::PerPoint(copy::row_major(cpu, radii)?),
    };
    let pixels = Pixels::new(job.scene());
    let widest = pixels.across(discs.largest_radius);
    let drawing = cpu.tuning.drawing.unwrap_or(choose(discs.count(), indices.len(), widest));
    let buffer_serves = job.k() == 1 && u32::try_from(indices.len()).is_ok();
    let slots = Slots { indices: &mut indices, depth: &mut depth, distance2: &mut distance2 };
    match drawing {
        Drawing::DepthBuffer if buffer_serves => depth_buffer::draw(cpu, &discs, &pixels, slots),
        _ => bands::draw(cpu, &discs, &pixels, job.k(), slots),
    }?;
    // SAFETY: each index is -1 or one of the scene's points.
    Ok(unsafe {
        job.result(
            indices.into_buffer(&shape),
            depth.into_buffer(&shape),
            distance2.into_buffer(&shape),
            radius,
            discs.dropped().into(),
        )
    })
}
