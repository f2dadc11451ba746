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

use pointmill_core::exhaustive::Footprint;
use pointmill_core::{Dropped, Fragments, KeptRadius, RadiusView, RasterizeJob, Result};
use rayon::prelude::*;

pub use bin::{bin, pad_bins};
pub use composite::{LEAST_TOTAL, Layer, Layers, composite};
use discs::{Disc, Discs};
use pixels::Pixels;
use plan::{Sizes, plan};
pub use project::{Lens, point_of, project};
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
    let slots = Slots { indices: &mut indices, depth: &mut depth, distance2: &mut distance2 };
    let dropped = match job.footprint() {
        Footprint::Disc => draw_discs(cpu, &discs, &pixels, job.k(), slots)?,
        Footprint::Pixel => {
            let snapped =
                |disc: Disc| [pixels.columns.snapped(disc.x), pixels.rows.snapped(disc.y), disc.z];
            let centres = cpu.tabulate(discs.count(), |point| snapped(discs.get(point)))?;
            // Such a disc covers its own pixel alone.
            let radius = job.scene().image().radius_of_pixels(0.25);
            let dropped =
                draw_discs(cpu, &discs.moved(&centres, &radius), &pixels, job.k(), slots)?;
            distance2.par_iter_mut().zip(&*indices).with_min_len(cpu.tuning.least_chunk).for_each(
                |(distance2, &point)| {
                    if let Ok(point) = usize::try_from(point) {
                        *distance2 = pixels::distance2(
                            discs.get(point),
                            centres[point][0],
                            centres[point][1],
                        );
                    }
                },
            );
            dropped
        }
    };
    // SAFETY: each index is -1 or one of the scene's points.
    Ok(unsafe {
        job.result(
            indices.into_buffer(&shape),
            depth.into_buffer(&shape),
            distance2.into_buffer(&shape),
            radius,
            dropped.into(),
        )
    })
}

fn draw_discs(
    cpu: &Cpu,
    discs: &Discs<'_>,
    pixels: &Pixels,
    k: usize,
    slots: Slots<'_>,
) -> Result<Dropped> {
    let widest = pixels.across(discs.largest_radius);
    let sizes = Sizes { points: discs.count(), pixels: slots.indices.len() / k, k, widest };
    match plan(sizes, &cpu.tuning) {
        Drawing::DepthBuffer => depth_buffer::draw(cpu, discs, pixels, slots),
        Drawing::Bands => bands::draw(cpu, discs, pixels, k, slots),
    }?;
    Ok(discs.dropped())
}
