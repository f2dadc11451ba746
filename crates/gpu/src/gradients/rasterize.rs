//! The gradient of rasterize. See `rasterize_gradients.c`.

use pointmill_core::gradients::RasterizeBackwardJob;
use pointmill_core::{Buffer, DType, Result};
use pointmill_kernels::rasterize_gradients::RasterizeGradients;

use super::readers::Readers;
use super::sums::strides_of;
use crate::invert::Grouping;
use crate::links::Checked;
use crate::rasterize::axis_of;

/// The whole pass.
pub fn rasterize(call: &dyn Grouping, job: &RasterizeBackwardJob<'_>) -> Result<Buffer> {
    call.require_f64("gradients")?;
    let links = &Checked::new(call, job.links())?;
    let [depth, distance2] = job.gradients().map(|given| given.map(|view| call.packed(view)));
    let mut given = [depth.transpose()?, distance2.transpose()?];
    let pixels = Readers::carrying(call, links, &mut given, size_of::<f32>())?;
    let (points, [x, y]) = (call.matrix(job.points())?, job.axes().map(axis_of));
    let (adder, totals) = (pixels.terms.adder(call, 3)?, call.array(&[links.limit, 3])?);
    let kernel = |sums| RasterizeGradients {
        sums,
        splits: pixels.terms.splits.as_ref().expect("inverted lists have splits"),
        partials: &adder.partials,
        x,
        y,
        points: &points.memory,
        strides: strides_of(&points),
        pixels: &pixels.lists,
        positions: pixels.positions.as_deref(),
        depth: given[0].as_deref(),
        distance2: given[1].as_deref(),
        totals: &totals,
    };
    // SAFETY: there is a list for each point, and each entry has its gradients.
    unsafe { adder.add(call, 3, kernel) }?;
    Ok(totals.shaped(DType::F32, &[links.limit, 3]))
}
