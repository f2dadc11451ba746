//! Voxels as rows of equal length, which hold the points themselves.

use pointmill_core::DType::{I32, I64};
use pointmill_core::{AnyElement, PaddedJob, PaddedVoxels, Result, VoxelizeJob};
use pointmill_kernels::abi::{NONE, Padding};
use pointmill_kernels::voxelize::VoxelizePad;

use super::caps::{self, Slots};
use super::hashed;
use super::selection::Selection;
use crate::array::Array;
use crate::call::Call;
use crate::cell_index::{CellIndex, Indexing};
use crate::grid::GriddedPoints;
use crate::status::Scalar;
use crate::tuning::Tuning;

#[derive(Debug, PartialEq, Eq)]
enum Plan {
    Hashed,
    Sorted,
}

/// Each cloud has its own part of the table, so only the `points` of the largest must fit in the cache.
fn plan(points: usize, slots: usize, first_seen: bool, tuning: &Tuning) -> Plan {
    let small = points < tuning.most_hashed_points && slots <= tuning.most_hashed_slots;
    if first_seen && small { Plan::Hashed } else { Plan::Sorted }
}

/// The arrays of padded voxels, with room for at least as many as there are.
pub struct PaddedArrays {
    /// The points of each voxel.
    pub voxels: Array<u32>,
    /// Its cell.
    pub coords: Array<i32>,
    /// Its number of points.
    pub counts: Array<u32>,
    /// Where each cloud's voxels begin.
    pub batch_splits: Array<i64>,
    /// Each point's voxel.
    pub point_to_voxel: Array<u32>,
}

impl PaddedArrays {
    /// The first `count` voxels as the job's result. `selected` points lie in their cells, and `stored`
    /// in their rows.
    pub fn result(
        self,
        job: &PaddedJob<'_>,
        on: &GriddedPoints<'_>,
        count: usize,
        [selected, stored]: [Scalar<u32>; 2],
    ) -> PaddedVoxels<AnyElement> {
        job.result(
            self.voxels
                .shaped(job.groups().points().dtype(), &[count, job.slots(), on.points.columns]),
            self.coords.shaped(I32, &[count, on.axes]),
            self.counts.shaped(I32, &[count]),
            self.batch_splits.shaped(I64, &[on.clouds + 1]),
            self.point_to_voxel.shaped(I32, &[on.count]),
            caps::dropped(on, selected, move |status| status.get(&stored) as usize),
        )
    }
}

/// How to copy these points into `voxels` of `cap` slots.
pub fn padding(on: &GriddedPoints<'_>, cap: usize, voxels: &Array<u32>) -> Padding {
    let (points, words) = (&on.points, on.points.element_size / 4);
    Padding {
        row_stride: points.row_stride * words as i64,
        column_stride: points.column_stride * words as i64,
        row_words: (points.columns * words) as u32,
        element_shift: words.ilog2(),
        by_vectors: (points.has_vectors_of(16) && voxels.is_aligned()).into(),
        cap: cap as u32,
    }
}

/// Whether a hash table is quicker than a sort for this job.
pub fn prefers_hashing(job: &PaddedJob<'_>, tuning: &Tuning) -> bool {
    let groups = job.groups();
    let largest = groups.batch().splits().windows(2).map(|pair| pair[1] - pair[0]).max();
    plan(largest.unwrap_or(0) as usize, job.slots(), groups.first_seen(), tuning) == Plan::Hashed
}

/// The whole operation, `on` the job's points.
pub fn padded(
    call: &dyn Indexing,
    job: &PaddedJob<'_>,
    mut on: GriddedPoints<'_>,
) -> Result<PaddedVoxels<AnyElement>> {
    let (groups, cap) = (job.groups(), job.slots());
    let slots = match prefers_hashing(job, call.tuning) {
        true => hashed::slots(call, groups, &on, cap)?,
        false => sorted_slots(call, groups, &mut on, cap)?,
    };
    let voxels = call.sized(on.points.element_size, &[slots.count, cap, on.points.columns])?;
    let counts = call.array(&[slots.count])?;
    // SAFETY: the arrays have just been made to fit.
    let stored = unsafe { pad(call, &on, &slots, cap, &voxels, &counts) }?;
    let Slots { count, coords, batch_splits, point_to_voxel, selected, .. } = slots;
    let arrays = PaddedArrays { voxels, coords, counts, batch_splits, point_to_voxel };
    Ok(arrays.result(job, &on, count, [selected, stored]))
}

/// Copies the members, and gives their number.
///
/// # Safety
/// The members are these points', in rows of `cap`, and the arrays have a row for each of theirs.
pub(super) unsafe fn pad(
    call: &Call,
    on: &GriddedPoints<'_>,
    slots: &Slots,
    cap: usize,
    voxels: &Array<u32>,
    counts: &Array<u32>,
) -> Result<Scalar<u32>> {
    let stored = call.scalar()?;
    let kernel = VoxelizePad {
        padding: padding(on, cap, voxels),
        points: &on.points.memory.cast(),
        members: &slots.members,
        slots: (slots.count * cap) as u64,
        voxels,
        counts,
        stored_points: &stored,
    };
    // SAFETY: the caller promises the same.
    unsafe { call.launch(call.looping(slots.count * cap), &kernel) }?;
    Ok(stored)
}

fn sorted_slots(
    call: &dyn Indexing,
    job: &VoxelizeJob<'_>,
    on: &mut GriddedPoints<'_>,
    cap: usize,
) -> Result<Slots> {
    let index = CellIndex::new(call, on, false, |_, _| None)?;
    let selection = Selection::new(call, job, on, &index)?;
    let members = call.filled(&[selection.count, cap], NONE)?;
    // SAFETY: each voxel has a row as long as the job's cap.
    let point_to_voxel = unsafe { selection.place(call, job, &index, None, &members) }?;
    let point_to_voxel = point_to_voxel.expect("a padded job asks for it");
    let Selection { count, coords, batch_splits, selected, .. } = selection;
    Ok(Slots { count, members, coords, batch_splits, point_to_voxel, selected })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_detectors_input_is_hashed() {
        assert_eq!(plan(120_000, 5, true, &Tuning::MEASURED), Plan::Hashed);
        for (points, slots, first_seen) in
            [(120_000, 5, false), (120_000, 100, true), (9 << 20, 5, true)]
        {
            assert_eq!(plan(points, slots, first_seen, &Tuning::MEASURED), Plan::Sorted);
        }
    }
}
