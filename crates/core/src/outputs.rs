//! The caller's own device arrays, for calls that write into them.

use crate::View;

/// Where padded voxels go. `R` is the number of clouds times `max_voxels`.
#[derive(Clone, Debug)]
pub struct PaddedOutputs<'a> {
    /// `[R, max_points_per_voxel, F]` of the points' type. Rows past the last voxel become 0.
    pub voxels: View<'a>,
    /// i32 `[R, D]`. Rows past the last voxel become -1.
    pub coords: View<'a>,
    /// i32 `[R]`. Those past the last voxel become 0.
    pub counts: View<'a>,
    /// i64 `[B + 1]`. The last is the number of voxels.
    pub batch_splits: View<'a>,
    /// i32 `[N]`.
    pub point_to_voxel: View<'a>,
}

/// Where fragments go. Each is `[B, H, W, K]`.
#[derive(Clone, Debug)]
pub struct FragmentOutputs<'a> {
    /// i32.
    pub indices: View<'a>,
    /// f32.
    pub depth: View<'a>,
    /// f32.
    pub distance2: View<'a>,
}
