//! Voxels as rows of equal length, which hold the points themselves.

use pointmill_core::DType::{I32, I64};
use pointmill_core::{AnyElement, PaddedJob, PaddedVoxels, Result, VoxelizeJob};
use pointmill_kernels::abi::NONE;
use pointmill_kernels::voxelize::VoxelizePad;

use super::caps::{self, Slots};
use super::hashed;
use super::selection::Selection;
use crate::cell_index::CellIndex;
use crate::grid::GriddedPoints;
use crate::primitives::Primitives;
use crate::tuning::Tuning;

#[derive(Debug, PartialEq, Eq)]
enum Plan {
    Hashed,
    Sorted,
}

fn plan(points: usize, slots: usize, first_seen: bool, tuning: &Tuning) -> Plan {
    let small = points < tuning.most_hashed_points && slots <= tuning.most_hashed_slots;
    if first_seen && small { Plan::Hashed } else { Plan::Sorted }
}

/// The whole operation.
pub fn padded(call: &dyn Primitives, job: &PaddedJob<'_>) -> Result<PaddedVoxels<AnyElement>> {
    let (groups, cap) = (job.groups(), job.slots());
    let mut on = GriddedPoints::new(call, groups.points(), groups.grid(), groups.batch())?;
    let Slots { count, members, coords, batch_splits, point_to_voxel, selected } =
        match plan(on.count, cap, groups.first_seen(), call.tuning) {
            Plan::Hashed => hashed::slots(call, groups, &on, cap)?,
            Plan::Sorted => sorted_slots(call, groups, &mut on, cap)?,
        };

    let (points, stored) = (&on.points, call.scalar()?);
    let (shape, words) = ([count, cap, points.columns], points.element_size / 4);
    let (voxels, counts) = (call.sized(points.element_size, &shape)?, call.array(&[count])?);
    let kernel = VoxelizePad {
        points: &points.memory.cast(),
        row_stride: points.row_stride * words as i64,
        column_stride: points.column_stride * words as i64,
        row_words: (points.columns * words) as u32,
        element_shift: words.ilog2(),
        by_vectors: points.has_vectors_of(16),
        members: &members,
        rows: (count * cap) as u64,
        cap: cap as u32,
        voxels: &voxels,
        counts: &counts,
        stored_points: &stored,
    };
    // SAFETY: each member is `NONE` or one of the points, and has a row of the voxels.
    unsafe { call.launch(call.looping(count * cap), &kernel) }?;
    Ok(job.result(
        voxels.shaped(groups.points().dtype(), &shape),
        coords.shaped(I32, &[count, on.axes]),
        counts.shaped(I32, &[count]),
        batch_splits.shaped(I64, &[on.clouds + 1]),
        point_to_voxel.shaped(I32, &[on.count]),
        caps::dropped(&on, selected, move |status| status.get(&stored) as usize),
    ))
}

fn sorted_slots(
    call: &dyn Primitives,
    job: &VoxelizeJob<'_>,
    on: &mut GriddedPoints<'_>,
    cap: usize,
) -> Result<Slots> {
    on.fit()?;
    let index = CellIndex::new(call, on, false)?;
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
