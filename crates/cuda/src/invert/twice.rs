//! Two splits, for millions of targets in no order. See `invert_twice.cu`.

use pointmill_core::Result;
use pointmill_gpu::call::bits_below;
use pointmill_gpu::device::Shape;
use pointmill_kernels_cuda::invert_twice::{InvertCoarse, InvertFine};
use pointmill_kernels_cuda::tuning::DIGIT_BITS;

use super::tiles::{Splitting, TILE, Tiles};
use crate::chunks::{Chunks, WAYS};

/// The bits of a bucket's number that are left for the second split: about half of them.
fn plan(buckets: usize) -> Option<u32> {
    (bits_below(buckets).div_ceil(2)..=DIGIT_BITS).find(|bits| buckets.div_ceil(1 << bits) <= WAYS)
}

/// Gives nothing if two splits cannot tell the buckets apart.
pub fn split(splitting: &Splitting<'_>) -> Result<Option<Tiles>> {
    let Splitting { call, entries, low_bits, buckets, .. } = *splitting;
    let Some(fine_bits) = plan(buckets) else { return Ok(None) };
    let (count, coarse_bits) = (entries.count.div_ceil(TILE), low_bits + fine_bits);
    let (coarse_records, starts) = (&call.array(&[count, TILE])?, &call.array(&[count, WAYS + 1])?);
    let (first_rows, too_wide) = (&call.array(&[count])?, call.scalar()?);
    let kernel = InvertCoarse {
        targets: &entries.targets,
        attributes: splitting.attributes(),
        splits: entries.splits.as_deref(),
        step_rows: splitting.step_rows.as_deref(),
        width: entries.width,
        entries: entries.count as u32,
        limit: entries.limit,
        coarse_bits,
        records: coarse_records,
        starts,
        first_rows,
        too_wide: &too_wide,
    };
    let coarse = buckets.div_ceil(1 << fine_bits);
    // SAFETY: each tile has its records, starts and first row, and the plan bounds the coarse buckets.
    let cut = unsafe {
        call.launch(Shape::sharing(count, 8 * TILE), &kernel)?;
        Chunks::cut(call, starts, (count, TILE), coarse, &call.scalar()?)?
    };
    let tiles = Tiles::new(call, cut.count, too_wide, true)?;
    let kernel = InvertFine {
        coarse_records,
        first_rows,
        turned: &cut.turned,
        offsets: &cut.offsets,
        pitch: cut.pitch,
        chunks: &cut.chunks,
        coarse_bits,
        low_bits,
        buckets: buckets as u32,
        records: &tiles.records,
        starts: &tiles.starts,
        windows: &tiles.windows,
    };
    // SAFETY: each chunk has its records, starts and window.
    unsafe { call.launch(Shape::sharing(cut.count, 8 * TILE), &kernel) }?;
    Ok(Some(tiles))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_splits_have_room_for_their_buckets() {
        assert_eq!([1, 4823, 39_063, 65_280].map(plan), [0, 7, 8, 8].map(Some));
        assert_eq!(plan(65_281), None);
    }
}
