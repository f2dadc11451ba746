//! The points that touch each bin: one record for each touch, sorted by bin. See `bin.c`.

use pointmill_core::DType::{I32, I64};
use pointmill_core::{BinJob, Bins, Buffer, PadBinsJob, Result};
use pointmill_kernels::bin::{BinFullest, BinMeasure, BinPad, BinRecords};

use super::scene::Discs;
use crate::call::Call;
use crate::lists::sort_into_lists;
use crate::primitives::{Payload, Primitives, Records, Scanned};

/// The whole operation.
pub fn bin(call: &dyn Primitives, job: &BinJob<'_>) -> Result<Bins> {
    let discs = Discs::new(call, job.scene())?;
    let (points, bins) = (discs.count, job.shape().iter().product::<usize>());
    let (blocks, [_, bins_y, bins_x]) = (call.covering(points), job.shape().map(|n| n as u32));
    let (offsets, boxes) = (&call.array(&[blocks, call.limits.threads])?, &call.array(&[points])?);
    let sums = &call.array(&[2, blocks])?;
    let kernel = BinMeasure {
        scene: discs.scene,
        points: &discs.points,
        radii: discs.radii.as_deref(),
        batch: discs.batch.as_deref(),
        size: job.bin_size() as u32,
        inverse: (job.bin_size() as f32).recip(),
        bins_x,
        bins_y,
        offsets,
        boxes,
        sums,
        left_out: &discs.left_out,
    };
    // SAFETY: each thread has an offset, each point a box, and each block two sums.
    let Scanned { starts, totals: [low, high, _] } = unsafe {
        call.launch(blocks, &kernel)?;
        call.scan(sums, 2, blocks)?
    };
    let status = low.status()?;
    let count = job.check_entries(status.get(&low) + (status.get(&high) << 32))?;

    let (keys, owners) = (call.array(&[count])?, call.array(&[count])?);
    let kernel =
        BinRecords { starts: &starts, offsets, boxes, bins_x, keys: &keys, owners: &owners };
    // SAFETY: there is a record for each touch that was counted, and the splits count the records.
    unsafe {
        call.launch(blocks, &kernel)?;
        let (limit, first) = (bins as u32, Payload::Values(owners));
        let lists =
            sort_into_lists(call, Records { count, keys, limit, first, second: None }, None)?;
        Ok(job.result(
            lists.first.shaped(I32, &[count]),
            lists.splits.shaped(I64, &[bins + 1]),
            discs.dropped(),
        ))
    }
}

/// The bins as rows of equal length.
pub fn pad_bins(call: &Call, job: &PadBinsJob<'_>) -> Result<Buffer> {
    let (points, splits) = (&call.packed(&job.point_indices())?, &call.packed(&job.row_splits())?);
    let (bins, shape, most) = (job.row_splits().len() - 1, job.shape(), &call.scalar()?);
    // SAFETY: there is one more split than there are bins.
    unsafe { call.launch(call.reducing(bins), &BinFullest { splits, bins: bins as u32, most }) }?;
    job.check_fullest(most.read()? as usize)?;
    let (padded, count) = (call.array(&shape)?, bins * shape[3]);
    let kernel =
        BinPad { points, splits, slots: shape[3] as u32, count: count as u64, padded: &padded };
    // SAFETY: the splits are a result's own, and count its points.
    unsafe { call.launch(call.looping(count), &kernel) }?;
    Ok(padded.shaped(I32, &shape))
}
