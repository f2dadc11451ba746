//! Blending the features of each pixel's points.

use pointmill_core::exhaustive::Blend;
use pointmill_core::{Buffer, CompositeJob, DType, KeptRadius, Result};

use crate::Module;
use crate::call::Call;

pub fn composite(call: &Call<'_>, job: &CompositeJob<'_>) -> Result<Buffer> {
    let (indices, distance2) = (call.packed(&job.indices())?, call.packed(&job.distance2())?);
    let (radius, radii) = match job.radius() {
        KeptRadius::Uniform(radius) => (*radius, None),
        KeptRadius::PerPoint(radii) => (0.0, Some(call.packed(&radii.view())?)),
    };
    let (features, background) = (call.matrix(job.features())?, call.copied(job.background())?);
    let blend: u32 = match job.blend() {
        Blend::Alpha => 0,
        Blend::Normalized => 1,
        Blend::Nearest => 2,
    };
    let shape = job.shape();
    let images = call.array(4, &shape)?;
    let count: usize = shape.iter().product();
    call.launch(
        Module::Rasterize,
        "composite",
        call.looping(count),
        &[
            &indices,
            &distance2,
            &(job.indices().shape()[3] as u32),
            &radii,
            &radius,
            &features.memory,
            &features.row_stride,
            &features.column_stride,
            &(features.columns as u32),
            &blend,
            &background,
            &(count as u64),
            &images,
        ],
    )?;
    Ok(images.shaped(DType::F32, &shape))
}
