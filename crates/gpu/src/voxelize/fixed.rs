//! Padded voxels in the caller's arrays, which have room for the most that there can be.

use pointmill_core::DType::{I32, I64};
use pointmill_core::{DroppedCounts, Error, PaddedJob, PaddedOutputs, Result, check_count};

use super::hashed::Hashed;
use super::padded::{PaddedArrays, pad};
use crate::call::Call;
use crate::grid::GriddedPoints;
use crate::prepared::{check_input, output};
use crate::primitives::Primitives;

/// A job that needs no wait, and its arrays.
pub struct Fixed<'a> {
    /// The job.
    pub job: &'a PaddedJob<'a>,
    /// The points.
    pub on: GriddedPoints<'a>,
    /// The voxels that there is room for.
    pub room: usize,
    /// The caller's arrays.
    pub arrays: PaddedArrays,
}

impl<'a> Fixed<'a> {
    /// Checks the job and the arrays.
    pub fn new(call: &'a Call, job: &'a PaddedJob<'a>, into: &PaddedOutputs<'_>) -> Result<Self> {
        let groups = job.groups();
        let needs = |what, found| {
            Error::invalid(what, found, "a prepared call needs it, to know its sizes beforehand")
        };
        let most = groups.max_voxels().ok_or_else(|| needs("max_voxels", "not set"))?;
        groups.grid().range().ok_or_else(|| needs("the grid's range", "not set"))?;
        if !groups.first_seen() {
            return Err(Error::invalid(
                "order",
                "by key",
                "a prepared call gives voxels as first seen",
            ));
        }
        check_input("points", groups.points())?;
        let on = GriddedPoints::new(call, groups.points(), groups.grid(), groups.batch())?;
        let room = check_count("voxels", most as u128 * on.clouds as u128)?;
        let shape = [room, job.slots(), on.points.columns];
        let arrays = PaddedArrays {
            voxels: output(call, "voxels", &into.voxels, groups.points().dtype(), &shape)?,
            coords: output(call, "coords", &into.coords, I32, &[room, on.axes])?,
            counts: output(call, "counts", &into.counts, I32, &[room])?,
            batch_splits: output(call, "batch_splits", &into.batch_splits, I64, &[on.clouds + 1])?,
            point_to_voxel: output(call, "point_to_voxel", &into.point_to_voxel, I32, &[on.count])?,
        };
        Ok(Self { job, on, room, arrays })
    }

    /// Fills the arrays with the shared stages.
    ///
    /// # Safety
    /// It is as `new` made it, on this call's device.
    pub unsafe fn fill(self, call: &dyn Primitives) -> Result<DroppedCounts> {
        let Self { job, on, room, arrays } = self;
        let (groups, cap) = (job.groups(), job.slots());
        let (coords, point_to_voxel) = (arrays.coords.clone(), arrays.point_to_voxel.clone());
        // SAFETY: `new` has checked that the arrays have room for every cloud's most voxels.
        let tallies = unsafe {
            let hashed = Hashed::new(call, groups, &on, arrays.batch_splits.clone())?;
            let slots = hashed.assign(call, groups, &on, [room, cap], coords, point_to_voxel)?;
            let stored = pad(call, &on, &slots, cap, &arrays.voxels, &arrays.counts)?;
            [slots.selected, stored]
        };
        Ok(arrays.result(job, &on, room, tallies).dropped)
    }
}
