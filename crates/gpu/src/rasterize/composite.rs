//! Blending the features of each pixel's points. See `composite.c`.

use pointmill_core::exhaustive::Blend;
use pointmill_core::{Buffer, CompositeJob, DType, KeptRadius, Result, View};
use pointmill_kernels::abi;
use pointmill_kernels::composite::Composite;

use crate::array::Array;
use crate::call::Call;
use crate::prepared::{check_input, output};

/// The whole operation.
pub fn composite(call: &Call, job: &CompositeJob<'_>) -> Result<Buffer> {
    let images = call.array(&job.shape())?;
    // SAFETY: they have just been made in the job's shape.
    unsafe { blend(call, job, &images) }?;
    Ok(images.shaped(DType::F32, &job.shape()))
}

/// The operation into the caller's array.
///
/// # Safety
/// That may be written.
pub unsafe fn composite_into(call: &Call, job: &CompositeJob<'_>, images: &View<'_>) -> Result<()> {
    check_input("features", job.features())?;
    // SAFETY: its shape is checked.
    unsafe { blend(call, job, &output(call, "images", images, DType::F32, &job.shape())?) }
}

/// # Safety
/// `images` has the job's shape.
unsafe fn blend(call: &Call, job: &CompositeJob<'_>, images: &Array<f32>) -> Result<()> {
    let (indices, distance2) = (&call.packed(&job.indices())?, &call.packed(&job.distance2())?);
    let (radius, radii) = match job.radius() {
        KeptRadius::Uniform(radius) => (*radius, None),
        KeptRadius::PerPoint(radii) => (0.0, Some(call.packed(&radii.view())?)),
    };
    let (features, background) = (call.matrix(job.features())?, &call.copied(job.background())?);
    let count = job.shape().iter().product();
    let kernel = Composite {
        indices,
        distance2,
        k: job.indices().shape()[3] as u32,
        radii: radii.as_deref(),
        radius,
        points: job.features().shape()[0] as u32,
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
        images,
    };
    // SAFETY: it follows only the indices of points, which all have features and radii.
    unsafe { call.launch(call.looping(count), &kernel) }
}
