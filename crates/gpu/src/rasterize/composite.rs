//! Blending the features of each pixel's points. See `composite.c`.

use pointmill_core::DType::F32;
use pointmill_core::exhaustive::{Blend, Footprint};
use pointmill_core::{CompositeJob, Composited, Dropped, DroppedCounts, RadiusView, Result, View};
use pointmill_kernels::abi::{self, Blending};
use pointmill_kernels::composite::Composite;

use crate::array::Array;
use crate::call::Call;
use crate::fault::Fault;
use crate::prepared::{check_input, output};

/// All that a composite reads but its indices, on the device.
pub(crate) struct Inputs {
    pub job: Blending,
    pub distance2: Array<f32>,
    pub radii: Option<Array<f32>>,
    pub opacity: Option<Array<f32>>,
    pub features: Array<f32>,
    pub background: Array<f32>,
}

impl Inputs {
    pub fn new(call: &Call, job: &CompositeJob<'_>) -> Result<Self> {
        let (radius, radii) = match job.radius() {
            RadiusView::Uniform(radius) => (*radius, None),
            RadiusView::PerPoint(radii) => (0.0, Some(call.packed(radii)?)),
        };
        let features = call.matrix(job.features())?;
        let described = Blending {
            row_stride: features.row_stride,
            column_stride: features.column_stride,
            pixels: job.links().row_count() as u64,
            k: job.k() as u32,
            points: job.links().limit() as u32,
            channels: features.columns as u32,
            radius,
            blend: match job.blend() {
                Blend::Alpha => abi::Blend::Alpha,
                Blend::Normalized => abi::Blend::Normalized,
                Blend::Nearest => abi::Blend::Nearest,
                Blend::Over => abi::Blend::Over,
            },
            has_discs: match job.footprint() {
                Footprint::Disc => 1,
                Footprint::Pixel => 0,
            },
            is_trusted: job.links().is_trusted().into(),
            unused: 0,
        };
        Ok(Self {
            job: described,
            distance2: call.packed(job.distance2())?,
            radii,
            opacity: job.opacity().map(|opacity| call.packed(opacity)).transpose()?,
            features: features.memory,
            background: call.copied(job.background())?,
        })
    }
}

/// The whole operation.
pub fn composite(call: &Call, job: &CompositeJob<'_>) -> Result<Composited> {
    let shape = job.shape();
    let (images, coverage) =
        (call.array(&shape)?, call.optional(job.wants_coverage(), &shape[..3])?);
    // SAFETY: they have just been made in the job's shape.
    unsafe { blend(call, job, &images, coverage.as_ref()) }?.read()?;
    Ok(job.result(images.shaped(F32, &shape), coverage.map(|given| given.shaped(F32, &shape[..3]))))
}

/// The operation without a wait, into the caller's arrays. Reading its result finds any bad index.
///
/// # Safety
/// Those may be written.
pub unsafe fn composite_into(
    call: &Call,
    job: &CompositeJob<'_>,
    images: &View<'_>,
    coverage: Option<&View<'_>>,
) -> Result<DroppedCounts> {
    check_input("features", job.features())?;
    check_input("indices", job.links().indices())?;
    check_input("distance2", job.distance2())?;
    job.opacity().map_or(Ok(()), |opacity| check_input("opacity", opacity))?;
    if let RadiusView::PerPoint(radii) = job.radius() {
        check_input("radius", radii)?;
    }
    let images = output(call, "images", images, F32, &job.shape())?;
    let coverage = coverage.map(|view| output(call, "coverage", view, F32, &job.shape()[..3]));
    // SAFETY: their shapes are checked.
    unsafe { blend(call, job, &images, coverage.transpose()?.as_ref()) }
}

/// # Safety
/// `images` has the job's shape, and `coverage` its pixels.
unsafe fn blend(
    call: &Call,
    job: &CompositeJob<'_>,
    images: &Array<f32>,
    coverage: Option<&Array<f32>>,
) -> Result<DroppedCounts> {
    let (indices, inputs) = (&call.packed(job.links().indices())?, Inputs::new(call, job)?);
    let (groups, fault) = (inputs.job.channels.div_ceil(4).max(1), Fault::new(call)?);
    let kernel = Composite {
        job: inputs.job,
        indices,
        distance2: &inputs.distance2,
        radii: inputs.radii.as_deref(),
        opacity: inputs.opacity.as_deref(),
        features: &inputs.features,
        background: &inputs.background,
        groups,
        images,
        coverage: coverage.map(|coverage| &**coverage),
        fault: &fault.position,
    };
    // SAFETY: it follows only the indices of points, which all have features, radii and opacities.
    unsafe { call.launch(call.looping(job.links().row_count() * groups as usize), &kernel) }?;
    if job.links().is_trusted() {
        return Ok(Dropped::default().into());
    }
    // SAFETY: a fault is the position of an index.
    unsafe { fault.fetch(call, indices) }?;
    let error = job.links().bad_index();
    Ok(DroppedCounts::deferred(move || match fault.found(&fault.position.status()?) {
        Some((position, index)) => Err(error(position, (index as i32).into())),
        None => Ok(Dropped::default()),
    }))
}
