//! Rasterizing with a few threads for each point. See `splat.c`.

use pointmill_core::{RasterizeJob, Result};
use pointmill_kernels::abi::{NONE, SPLAT_SQUARE};
use pointmill_kernels::splat::{RasterizeResolve, RasterizeSplat};

use super::scene::{Discs, Planes};
use crate::call::Call;

/// # Safety
/// The discs are the job's, and the planes have its shape.
pub unsafe fn draw(
    call: &Call,
    job: &RasterizeJob<'_>,
    discs: &Discs,
    planes: &Planes,
) -> Result<()> {
    call.takes("rasterize.splat");
    let (Discs { points, left_out, .. }, scene) = (discs, discs.scene);
    let (radii, batch) = (discs.radii.as_deref(), discs.batch.as_deref());
    let [images, height, width, k] = job.shape();
    let squared = |pixels: usize| pixels.next_multiple_of(SPLAT_SQUARE as usize);
    let (rows, columns) = (squared(images * height), squared(width));
    let nearest = &call.filled(&[k, rows, columns], NONE)?;
    let (k, plane) = (k as u32, (rows * columns) as u64);
    let splat = RasterizeSplat { scene, points, radii, batch, k, plane, nearest, left_out };
    let (Planes { indices, depth, distance2 }, count) = (planes, job.shape().iter().product());
    let slots = count as u64;
    let resolve =
        RasterizeResolve { scene, points, nearest, k, plane, slots, indices, depth, distance2 };
    // SAFETY: discs are clipped to the image, and `nearest` has their squares.
    unsafe {
        call.launch(call.covering(discs.count), &splat)?;
        call.launch(call.looping(count), &resolve)
    }
}
