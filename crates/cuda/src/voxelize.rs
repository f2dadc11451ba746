//! A detector's padded voxels in one launch. See `voxelize_together.cu`.

use pointmill_core::{AnyElement, DroppedCounts, PaddedJob, PaddedVoxels, Result};
use pointmill_gpu::device::Shape;
use pointmill_gpu::grid::GriddedPoints;
use pointmill_gpu::status::Scalar;
use pointmill_gpu::voxelize::{self, Fixed, PaddedArrays};
use pointmill_kernels::abi::NONE;
use pointmill_kernels::launch::{Binding, Memory};
use pointmill_kernels_cuda::tuning::{TOGETHER_STRETCH, TOGETHER_THREADS};
use pointmill_kernels_cuda::voxelize_together::VoxelizeTogether;

use crate::call::CudaCall;

const THREADS: usize = TOGETHER_THREADS as usize;
const STRETCH: usize = TOGETHER_STRETCH as usize;
/// Key order takes a bit for each cell. More than this would not stay in the cache.
const MOST_KEYED_CELLS: usize = 1 << 28;

/// Whether the voxels can be numbered by key, with a bitmap that is small beside a sort's launches.
fn fits_by_key(call: &CudaCall, job: &PaddedJob<'_>, on: &GriddedPoints<'_>) -> bool {
    let most = on.count.saturating_mul(call.own.keyed_cells_a_point).min(MOST_KEYED_CELLS);
    job.groups().grid().range().is_some()
        && on.cells() <= most
        && job.slots() <= call.tuning.most_hashed_slots
}

/// Whether one launch can take the job with room for `room` voxels. Any card that has the launch runs
/// a block on each multiprocessor.
fn fits(call: &CudaCall, job: &PaddedJob<'_>, on: &GriddedPoints<'_>, room: usize) -> bool {
    let (points, clouds) = (job.groups().points(), job.groups().batch().clouds());
    let slot_bytes = points.shape()[1] * points.dtype().size();
    let can_number = match job.groups().first_seen() {
        true => voxelize::prefers_hashing(job, call.tuning),
        false => fits_by_key(call, job, on),
    };
    call.card.runs_together
        && can_number
        && (1..=32 * THREADS * call.card.multiprocessors.min(THREADS)).contains(&points.shape()[0])
        && clouds <= THREADS
        && room.saturating_mul(job.slots()).saturating_mul(slot_bytes) < call.own.most_room_bytes
}

pub fn padded(call: &CudaCall, job: &PaddedJob<'_>) -> Result<PaddedVoxels<AnyElement>> {
    let groups = job.groups();
    let (points, clouds) = (groups.points().shape()[0], groups.batch().clouds());
    let room = groups.max_voxels().map_or(points, |most| points.min(most.saturating_mul(clouds)));
    let on = GriddedPoints::new(call, groups.points(), groups.grid(), groups.batch())?;
    if !fits(call, job, &on, room) {
        return voxelize::padded(call, job, on);
    }
    let arrays = PaddedArrays {
        voxels: call.sized(on.points.element_size, &[room, job.slots(), on.points.columns])?,
        coords: call.array(&[room, on.axes])?,
        counts: call.array(&[room])?,
        batch_splits: call.array(&[clouds + 1])?,
        point_to_voxel: call.array(&[points])?,
    };
    let (_current, mailboxes) = (call.context.enter()?, &call.context.mailboxes);
    let tallies = [call.scalar()?, call.scalar()?, call.scalar()?];
    let mailbox = mailboxes.take()?;
    // SAFETY: the job fits, and the arrays have room for the most voxels that it can give.
    unsafe { launch(call, job, &on, room, &arrays, &tallies, Some(&mailbox.on_device)) }?;
    let [count, fault] = mailboxes.collect(mailbox, &*call.pool().device)?;
    on.check_overflow(fault)?;
    let [_, selected, stored] = tallies;
    Ok(arrays.result(job, &on, count as usize, [selected, stored]))
}

/// Fills the caller's arrays, in one launch if the job fits.
///
/// # Safety
/// `fixed` is as it was made, for this call.
pub unsafe fn fill(call: &CudaCall, fixed: Fixed<'_>) -> Result<DroppedCounts> {
    if !fits(call, fixed.job, &fixed.on, fixed.room) {
        // SAFETY: the caller promises the same.
        return unsafe { fixed.fill(call) };
    }
    let Fixed { job, on, room, arrays } = fixed;
    let tallies = [call.scalar()?, call.scalar()?, call.scalar()?];
    // SAFETY: the job fits, and its arrays have been checked.
    unsafe { launch(call, job, &on, room, &arrays, &tallies, None) }?;
    let [_, selected, stored] = tallies;
    Ok(arrays.result(job, &on, room, [selected, stored]).dropped)
}

/// # Safety
/// The job [`fits`], and `arrays` have `room` for the most voxels that it can give.
unsafe fn launch(
    call: &CudaCall,
    job: &PaddedJob<'_>,
    on: &GriddedPoints<'_>,
    room: usize,
    arrays: &PaddedArrays,
    [fault, selected_points, stored_points]: &[Scalar<u32>; 3],
    mailbox: Option<&Memory<u64>>,
) -> Result<()> {
    let (by_key, stretches) = (!job.groups().first_seen(), on.cells().div_ceil(STRETCH));
    call.takes(if by_key { "voxelize.keyed" } else { "voxelize.together" });
    // Rounding up adds less than a stretch, or a word, for each block.
    let (table, bitmap) = &match by_key {
        true => {
            (call.array(&[stretches + THREADS, STRETCH / 32])?, call.array(&[stretches + THREADS])?)
        }
        false => (call.array(&[2, on.count])?, call.array(&[on.count / 32 + THREADS])?),
    };
    let (block_counts, members) = (&call.array(&[THREADS])?, &call.array(&[room, job.slots()])?);
    let mut kernel = VoxelizeTogether {
        f64: on.f64,
        three_axes: on.three_axes(),
        by_key,
        grid: on.grid,
        padding: voxelize::padding(on, job.slots(), &arrays.voxels),
        points: &on.points.memory,
        batch: on.batch.as_deref(),
        share: 0,
        most_voxels: job.groups().max_voxels().map_or(NONE, |most| most as u32),
        room: room as u32,
        reversed: job.groups().reversed_axes(),
        table,
        bitmap,
        block_counts,
        members,
        voxels: &arrays.voxels,
        coords: &arrays.coords,
        counts: &arrays.counts,
        batch_splits: &arrays.batch_splits,
        point_to_voxel: &arrays.point_to_voxel,
        status: None,
        status_vectors: 0,
        left_out: &on.left_out,
        fault,
        selected_points,
        stored_points,
        mailbox,
    };
    let most_blocks = call.context.resident_blocks(kernel.kernel(), 0)?.clamp(1, THREADS);
    let (share, blocks) = if by_key {
        let blocks = on.count.max(stretches).div_ceil(THREADS).min(most_blocks);
        (stretches.div_ceil(blocks), blocks)
    } else {
        let share = on.count.div_ceil(most_blocks).next_multiple_of(THREADS);
        (share, on.count.div_ceil(share))
    };
    kernel.share = share as u32;
    (kernel.status, kernel.status_vectors) = call.claim_status();
    let shape = Shape { together: true, ..blocks.into() };
    // SAFETY: the caller promises the results, and the scratch has just been made to fit.
    unsafe { call.launch(shape, &kernel) }
}
