//! The caps on a cloud's voxels and on a voxel's points, and what they leave out.

use pointmill_core::{DroppedCounts, Result, VoxelizeJob};
use pointmill_kernels::abi::NONE;
use pointmill_kernels::voxelize::VoxelizeCapClouds;

use crate::array::Array;
use crate::bitmap::Bitmap;
use crate::call::Call;
use crate::grid::{GriddedPoints, in_no_cell};
use crate::status::{Scalar, Status};

/// Voxels whose points are in rows of equal length, padded with `NONE`.
pub struct Slots {
    pub count: usize,
    pub members: Array<u32>,
    pub coords: Array<i32>,
    pub batch_splits: Array<i64>,
    pub point_to_voxel: Array<u32>,
    /// The points of the kept voxels, before each is capped.
    pub selected: Scalar<u32>,
}

/// The dropped counts of a call whose kept voxels have `selected` points, and store some of them.
pub fn dropped(
    on: &GriddedPoints<'_>,
    selected: Scalar<u32>,
    stored: impl Fn(&Status) -> usize + Send + Sync + 'static,
) -> DroppedCounts {
    let (points, left_out) = (on.count, on.left_out.clone());
    DroppedCounts::deferred(move || {
        let status = left_out.status()?;
        let (mut dropped, selected) =
            (in_no_cell(status.get(&left_out)), status.get(&selected) as usize);
        dropped.over_voxel_cap = points - dropped.total() - selected;
        dropped.over_point_cap = selected - stored(&status);
        Ok(dropped)
    })
}

/// Writes where each cloud's voxels begin once `max_voxels` applies, and gives their number.
///
/// `splits` count cells or, with the flags of the cells' first points, points.
///
/// # Safety
/// `splits` and `capped` have the job's clouds, and `firsts` its points.
pub unsafe fn cap_clouds(
    call: &Call,
    job: &VoxelizeJob<'_>,
    splits: Option<&Array<i64>>,
    firsts: Option<&Bitmap>,
    capped: &Array<i64>,
) -> Result<Scalar<u32>> {
    let (clouds, voxels) = (job.batch().clouds(), call.scalar()?);
    let kernel = VoxelizeCapClouds {
        splits: splits.map(|splits| &**splits),
        clouds: clouds as u32,
        points: job.points().shape()[0] as u32,
        bitmap: firsts.map(|firsts| &*firsts.words),
        tile_starts: firsts.map(|firsts| &*firsts.tile_starts),
        cap: job.max_voxels().map_or(NONE, |cap| cap as u32),
        capped,
        voxels: &voxels,
    };
    // SAFETY: the caller promises the same.
    unsafe { call.launch(1, &kernel) }?;
    Ok(voxels)
}
