//! Each pixel's nearest points: by splatting for a few small discs a pixel, else from lists of the
//! points near each tile.

use pointmill_core::DType::{F32, I32};
use pointmill_core::exhaustive::Footprint;
use pointmill_core::{FragmentOutputs, Fragments, KeptRadius, RadiusView, RasterizeJob, Result};
use pointmill_kernels::footprint::{MeasureFragments, SnapPoints};

use super::scene::{Discs, Planes};
use super::{splat, tiles};
use crate::array::Array;
use crate::call::Call;
use crate::prepared::{check_input, output};
use crate::tuning::Tuning;

#[derive(Debug, PartialEq, Eq)]
enum Plan {
    Splat,
    Lists,
}

/// `pixels` is the widest radius that the discs may have.
fn plan(pixels: f32, k: usize, has_atomic64: bool, tuning: &Tuning) -> Plan {
    let small = pixels * k as f32 <= tuning.widest_splat_pixels && k <= splat::MOST_SLOTS;
    if small && has_atomic64 { Plan::Splat } else { Plan::Lists }
}

/// The whole operation.
pub fn rasterize(call: &Call, job: &RasterizeJob<'_>) -> Result<Fragments> {
    let (discs, shape) = (Discs::new(call, job.scene())?, job.shape());
    let planes = Planes {
        indices: call.array(&shape)?,
        depth: call.array(&shape)?,
        distance2: call.array(&shape)?,
    };
    // SAFETY: the planes have just been made in the job's shape.
    unsafe { draw(call, job, &discs, planes) }
}

/// The operation without a wait, into the caller's arrays.
///
/// # Safety
/// Those may be written.
pub unsafe fn rasterize_into(
    call: &Call,
    job: &RasterizeJob<'_>,
    into: &FragmentOutputs<'_>,
) -> Result<Fragments> {
    check_input("points", job.scene().points())?;
    if let RadiusView::PerPoint(radii) = job.scene().radius() {
        check_input("radius", radii)?;
    }
    let planes = Planes {
        indices: output(call, "indices", &into.indices, I32, &job.shape())?,
        depth: output(call, "depth", &into.depth, F32, &job.shape())?,
        distance2: output(call, "distance2", &into.distance2, F32, &job.shape())?,
    };
    // SAFETY: the planes' shapes have just been checked.
    unsafe { draw(call, job, &Discs::unchecked(call, job.scene())?, planes) }
}

/// # Safety
/// The discs are the job's, and the planes have its shape.
unsafe fn draw(
    call: &Call,
    job: &RasterizeJob<'_>,
    discs: &Discs,
    planes: Planes,
) -> Result<Fragments> {
    let (radius, shape) = (discs.scene.radius, job.shape());
    let per_point = |radii: Array<f32>| KeptRadius::PerPoint(radii.shaped(F32, &[discs.count]));
    // SAFETY: the caller promises the planes, and each index is -1 or one of the scene's points.
    unsafe {
        match job.footprint() {
            Footprint::Disc => draw_discs(call, job, discs, &planes)?,
            Footprint::Pixel => draw_pixels(call, job, discs, &planes)?,
        }
        Ok(job.result(
            planes.indices.shaped(I32, &shape),
            planes.depth.shaped(F32, &shape),
            planes.distance2.shaped(F32, &shape),
            discs.radii.clone().map_or(KeptRadius::Uniform(radius), per_point),
            discs.dropped(),
        ))
    }
}

/// # Safety
/// As for [`draw`].
unsafe fn draw_discs(
    call: &Call,
    job: &RasterizeJob<'_>,
    discs: &Discs,
    planes: &Planes,
) -> Result<()> {
    let pixels = match discs.radii {
        None => discs.scene.radius / job.scene().image().radius_of_pixels(1.0),
        Some(_) => f32::INFINITY,
    };
    // SAFETY: the caller promises the same.
    unsafe {
        match (plan(pixels, job.k(), call.limits.has_atomic64, call.tuning), splat::plane(job)) {
            (Plan::Splat, Some(plane)) => splat::draw(call, job, discs, pixels, plane, planes),
            _ => tiles::draw(call, job, discs, pixels, planes),
        }
    }
}

/// See `footprint.c`.
///
/// # Safety
/// As for [`draw`].
unsafe fn draw_pixels(
    call: &Call,
    job: &RasterizeJob<'_>,
    discs: &Discs,
    planes: &Planes,
) -> Result<()> {
    let mut snapped = discs.clone();
    (snapped.points, snapped.radii) = (call.array(&[discs.count, 3])?, None);
    (snapped.scene.row_stride, snapped.scene.column_stride) = (3, 1);
    snapped.scene.radius = job.scene().image().radius_of_pixels(0.25);
    let (scene, points, slots) = (discs.scene, &discs.points, job.shape().iter().product());
    let Planes { indices, distance2, .. } = planes;
    let measure = MeasureFragments { scene, points, indices, slots: slots as u64, distance2 };
    // SAFETY: the snapped discs are as many as the job's, so each index is -1 or one of its points.
    unsafe {
        call.launch(
            call.looping(discs.count),
            &SnapPoints { scene, points, moved: &snapped.points },
        )?;
        draw_discs(call, job, &snapped, planes)?;
        call.launch(call.looping(slots), &measure)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_small_discs_with_few_slots_are_splatted() {
        assert_eq!(plan(1.5, 1, true, &Tuning::MEASURED), Plan::Splat);
        for (pixels, k, has_atomic64) in
            [(8.0, 1, true), (3.0, 2, true), (1.5, 8, true), (1.5, 1, false)]
        {
            assert_eq!(plan(pixels, k, has_atomic64, &Tuning::MEASURED), Plan::Lists);
        }
    }
}
