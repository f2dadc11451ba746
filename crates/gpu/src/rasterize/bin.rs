//! The points that touch each bin: one record for each touch, sorted by bin. See `bin.cl`.

use pointmill_core::DType::{I32, I64};
use pointmill_core::{BinJob, Bins, Buffer, PadBinsJob, Result};

use super::scene::{Discs, count_left_out};
use crate::Module::Rasterize;
use crate::call::Call;
use crate::sort::{Payload, Records};

pub fn bin(call: &Call<'_>, job: &BinJob<'_>) -> Result<Bins> {
    let discs = Discs::new(call, job.scene())?;
    let (points, bins) = (discs.count, job.shape().iter().product::<usize>());
    let (counts, boxes) = (call.array(4, &[points])?, call.array(8, &[points])?);
    discs.for_each("bin_measure", &[&(job.bin_size() as u32), &counts, &boxes, call.report()?])?;
    let starts = call.scan(&counts, 1, points)?;
    let count = job.check_entries(call.read_report()?.totals[0])?;

    let (keys, owners) = (call.array(4, &[count])?, call.array(4, &[count])?);
    let [points, records, bins_x] = [points, count, job.shape()[2]].map(|n| n as u32);
    call.launch(
        Rasterize,
        "bin_records",
        call.looping(count),
        &[&starts, &boxes, &points, &records, &bins_x, &keys, &owners],
    )?;
    let (limit, first) = (bins as u32, Payload::Values(owners));
    let lists = call.sort_into_lists(Records { count, keys, limit, first, second: None })?;
    // SAFETY: the splits count the listed points.
    Ok(unsafe {
        job.result(
            lists.first.shaped(I32, &[count]),
            lists.splits.shaped(I64, &[bins + 1]),
            call.dropped(count_left_out)?,
        )
    })
}

pub fn pad_bins(call: &Call<'_>, job: &PadBinsJob<'_>) -> Result<Buffer> {
    let (points, splits) = (call.packed(&job.point_indices())?, call.packed(&job.row_splits())?);
    let (bins, shape) = (job.row_splits().len() - 1, job.shape());
    let groups = call.reducing(bins);
    call.launch(Rasterize, "bin_fullest", groups, &[&splits, &(bins as u32), call.report()?])?;
    job.check_fullest(call.read_report()?.detail as usize)?;
    let (padded, count) = (call.array(4, &shape)?, bins * shape[3]);
    call.launch(
        Rasterize,
        "bin_pad",
        call.looping(count),
        &[&points, &splits, &(shape[3] as u32), &(count as u64), &padded],
    )?;
    Ok(padded.shaped(I32, &shape))
}
