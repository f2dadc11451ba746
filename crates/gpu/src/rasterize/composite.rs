//! Blending the features of each pixel's points. See `composite.c`.

use pointmill_core::exhaustive::Blend;
use pointmill_core::{Buffer, CompositeJob, DType, KeptRadius, Result};
use pointmill_kernels::abi;
use pointmill_kernels::composite::Composite;

use crate::call::Call;

/// The whole operation.
pub fn composite(call: &Call, job: &CompositeJob<'_>) -> Result<Buffer> {
    let (indices, distance2) = (&call.packed(&job.indices())?, &call.packed(&job.distance2())?);
    let (radius, radii) = match job.radius() {
        KeptRadius::Uniform(radius) => (*radius, None),
        KeptRadius::PerPoint(radii) => (0.0, Some(call.packed(&radii.view())?)),
    };
    let (features, background) = (call.matrix(job.features())?, &call.copied(job.background())?);
    let shape = job.shape();
    let (images, count) = (call.array(&shape)?, shape.iter().product());
    let kernel = Composite {
        indices,
        distance2,
        k: job.indices().shape()[3] as u32,
        radii: radii.as_deref(),
        radius,
        features: &features.memory,
        row_stride: features.row_stride,
        column_stride: features.column_stride,
        channels: features.columns as u32,
        blend: match job.blend() {
            Blend::Alpha => abi::Blend::Alpha,
            Blend::Normalized => abi::Blend::Normalized,
            Blend::Nearest => abi::Blend::Nearest,
        },
        background,
        count: count as u64,
        images: &images,
    };
    // SAFETY: the fragments are a result's own, and the job has features for each of its points.
    unsafe { call.launch(call.looping(count), &kernel) }?;
    Ok(images.shaped(DType::F32, &shape))
}
