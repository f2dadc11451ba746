//! One split, for tiles whose targets lie within a window of buckets. See `invert_split.cu`.

use pointmill_core::Result;
use pointmill_gpu::device::Shape;
use pointmill_kernels_cuda::invert_split::InvertSplit;

use super::tiles::{Splitting, TILE, Tiles, WINDOW};
use crate::tuning::INVERT_SPLIT_BYTES;

/// Gives nothing if the first tile's targets lie too far apart.
pub fn split(splitting: &Splitting<'_>) -> Result<Option<Tiles>> {
    let Splitting { call, entries, low_bits, buckets, .. } = *splitting;
    // A window holds all the buckets of a short list, so only a long one needs the waits.
    let is_long = buckets >= WINDOW;
    let tiles = Tiles::new(call, entries.count.div_ceil(TILE), call.scalar()?, is_long)?;
    let kernel = InvertSplit {
        targets: &entries.targets,
        attributes: splitting.attributes(),
        splits: entries.splits.as_deref(),
        step_rows: splitting.step_rows.as_deref(),
        width: entries.width,
        entries: entries.count as u32,
        limit: entries.limit,
        low_bits,
        records: &tiles.records,
        starts: &tiles.starts,
        windows: &tiles.windows,
        too_wide: &tiles.too_wide,
    };
    // SAFETY: the first tile has its records, starts and window.
    unsafe { call.launch(Shape::sharing(is_long.into(), INVERT_SPLIT_BYTES), &kernel) }?;
    if tiles.have_failed()? {
        return Ok(None);
    }
    // SAFETY: so has each of the others.
    unsafe { call.launch(Shape::sharing(tiles.count, INVERT_SPLIT_BYTES), &kernel) }?;
    Ok(Some(tiles))
}
