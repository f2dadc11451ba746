//! The gradients of composite. See `composite_gradients.c`.

use pointmill_core::gradients::{CompositeBackwardJob, CompositeGradients};
use pointmill_core::{DType, RadiusView, Result};
use pointmill_kernels::abi::SLOTS_EACH;
use pointmill_kernels::composite_gradients as kernels;

use super::readers::Readers;
use super::sums::{Terms, Weights};
use crate::array::Array;
use crate::invert::Grouping;
use crate::links::Checked;
use crate::rasterize::Inputs;
use crate::staging::Matrix;

/// The whole pass.
pub fn composite(
    call: &dyn Grouping,
    job: &CompositeBackwardJob<'_>,
) -> Result<CompositeGradients> {
    call.require_f64("gradients")?;
    let (forward, wanted) = (job.forward(), job.wanted());
    let (links, inputs) = (&Checked::new(call, forward.links())?, Inputs::new(call, forward)?);
    let (points, pixels, channels) = (links.limit, links.lists, forward.shape()[3]);
    let gradient = &Matrix::row_major(call.packed(job.gradient())?, channels, size_of::<f32>());
    let of_coverage = job.coverage_gradient().map(|view| call.packed(view)).transpose()?;
    let slots = |wanted: bool| call.optional::<f32>(wanted, &[links.count]);
    let mut terms = [slots(wanted.features)?, slots(wanted.radius)?, slots(wanted.opacity)?];
    let (distance2, shown) =
        (slots(wanted.distance2)?, call.optional(wanted.background, &[pixels])?);
    let kernel = kernels::CompositeGradients {
        job: inputs.job,
        indices: &links.indices,
        distance2: &inputs.distance2,
        radii: inputs.radii.as_deref(),
        opacity: inputs.opacity.as_deref(),
        features: &inputs.features,
        background: &inputs.background,
        gradient: &gradient.memory,
        of_coverage: of_coverage.as_deref(),
        point_shares: terms[0].as_deref(),
        of_distance2: distance2.as_deref(),
        of_radius: terms[1].as_deref(),
        of_opacity: terms[2].as_deref(),
        background_shares: shown.as_deref(),
    };
    let pixels_a_block = SLOTS_EACH as usize * call.limits.threads / forward.k();
    // SAFETY: the indices have been checked, and each array has the slots or the pixels.
    unsafe { call.launch(pixels.div_ceil(pixels_a_block), &kernel) }?;

    let mut sums = [None, None, None];
    if terms.iter().any(Option::is_some) {
        let readers = Readers::carrying(call, links, &mut terms, size_of::<f32>())?;
        for ((sum, terms), matrix) in sums.iter_mut().zip(&terms).zip([Some(gradient), None, None])
        {
            let Some(values) = terms else { continue };
            let weights = Weights { values, positions: readers.positions.as_deref() };
            // SAFETY: each entry is a slot, and its reader a pixel.
            *sum =
                Some(unsafe { weights.sum(call, &readers.terms, matrix, Some(&readers.lists)) }?);
        }
    }
    let total = |values: Array<f32>, count: usize, matrix| {
        // SAFETY: there are `count` values, and a matrix has as many rows.
        unsafe { Weights::in_order(&values).sum(call, &Terms::even(1, count), matrix, None) }
    };
    let [features, radius, opacity] = sums;
    let (radius, radii) = match forward.radius() {
        RadiusView::Uniform(_) => (radius.map(|each| total(each, points, None)).transpose()?, 1),
        RadiusView::PerPoint(_) => (radius, points),
    };
    let background = shown.map(|shown| total(shown, pixels, Some(gradient))).transpose()?;
    let shaped =
        |array: Option<Array<f32>>, shape: &[usize]| Some(array?.shaped(DType::F32, shape));
    Ok(job.result([
        shaped(features, &[points, channels]),
        shaped(distance2, forward.distance2().shape()),
        shaped(radius, &[radii]),
        shaped(opacity, &[points]),
        shaped(background, &[channels]),
    ]))
}
