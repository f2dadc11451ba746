//! Rasterizing with a few threads for each point. See `splat.c`.

use pointmill_core::{RasterizeJob, Result};
use pointmill_kernels::abi::{NONE, SPLAT_SQUARE};
use pointmill_kernels::splat::{RasterizeResolve, RasterizeSplat};

use super::scene::{Discs, Planes};
use crate::call::Call;

/// The largest K.
pub const MOST_SLOTS: usize = 2;
/// Wider discs are taken in parts.
const WIDEST_TEAM: u32 = 4;

/// The pixels of all the images, in whole squares. The kernels number them in 32 bits.
pub fn plane(job: &RasterizeJob<'_>) -> Option<u32> {
    let [images, height, width, _] = job.shape();
    let squared = |pixels: usize| pixels.next_multiple_of(SPLAT_SQUARE as usize);
    squared(images * height).checked_mul(squared(width))?.try_into().ok()
}

/// `pixels` is the widest radius that the discs may have.
///
/// # Safety
/// The discs are the job's, the planes have its shape, `plane` is its [`plane`], and its K is at most
/// [`MOST_SLOTS`].
pub unsafe fn draw(
    call: &Call,
    job: &RasterizeJob<'_>,
    discs: &Discs,
    pixels: f32,
    plane: u32,
    planes: &Planes,
) -> Result<()> {
    call.takes("rasterize.splat");
    let (Discs { points, left_out, .. }, scene) = (discs, discs.scene);
    let (radii, batch) = (discs.radii.as_deref(), discs.batch.as_deref());
    let nearest = &call.filled(&[job.k(), plane as usize], NONE)?;
    let (two_slots, side) = (job.k() == 2, team_side(pixels));
    let splat = RasterizeSplat {
        two_slots,
        scene,
        points,
        radii,
        batch,
        side,
        inverse: (1u32 << 16).div_ceil(side),
        teams: call.limits.threads as u32 / (side * side),
        plane,
        nearest,
        left_out,
    };
    let (Planes { indices, depth, distance2 }, count) = (planes, job.shape().iter().product());
    let slots = count as u64;
    let resolve = RasterizeResolve {
        two_slots,
        scene,
        points,
        nearest,
        plane,
        slots,
        indices,
        depth,
        distance2,
    };
    // SAFETY: discs are clipped to the image, and `nearest` has their squares.
    unsafe {
        call.launch(call.covering(discs.count), &splat)?;
        call.launch(call.looping(count), &resolve)
    }
}

/// The side of a square of threads that covers a disc of this radius in the fewest equal parts.
fn team_side(pixels: f32) -> u32 {
    // A radius of whole pixels may have been rounded up a little.
    let width = ((2.0 * pixels - 0.01).ceil() as u32).max(1);
    width.div_ceil(width.div_ceil(WIDEST_TEAM))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_team_is_as_wide_as_a_disc_or_an_equal_part_of_it() {
        let radii = [0.0, 0.5, 1.000_001, 1.2, 1.5, 2.0, 3.0, 4.0, f32::INFINITY];
        assert_eq!(radii.map(team_side), [1, 1, 2, 3, 3, 4, 3, 4, 4]);
    }
}
