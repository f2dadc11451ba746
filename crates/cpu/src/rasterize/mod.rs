//! The point rasterizer: a depth buffer for the nearest point, sorted bands for the nearest K.

mod bands;
mod bin;
mod canvas;
mod composite;
mod depth_buffer;
mod discs;
mod pixels;
mod plan;
mod project;
mod slots;

use pointmill_core::{Fragments, KeptRadius, RadiusView, RasterizeJob, Result};

pub use bin::{bin, pad_bins};
pub use composite::composite;
use discs::Discs;
use pixels::Pixels;
use plan::{Sizes, plan};
pub use project::project;
use slots::Slots;

use crate::copy;
use crate::cpu::Cpu;
use crate::tuning::Drawing;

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
    let sizes =
        Sizes { points: discs.count(), pixels: indices.len() / job.k(), k: job.k(), widest };
    let slots = Slots { indices: &mut indices, depth: &mut depth, distance2: &mut distance2 };
    match plan(sizes, &cpu.tuning) {
        Drawing::DepthBuffer => depth_buffer::draw(cpu, &discs, &pixels, slots),
        Drawing::Bands => bands::draw(cpu, &discs, &pixels, job.k(), slots),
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
