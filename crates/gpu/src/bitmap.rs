//! A bit for each position, with the counts that rank the flagged ones. See `bitmap.h`.

use pointmill_core::Result;
use pointmill_kernels::abi::BITMAP_ITEMS;
use pointmill_kernels::bitmap::{FlagPresent, ListFlagged};

use crate::array::Array;
use crate::call::Call;
use crate::primitives::{Primitives, Scanned};
use crate::status::Scalar;

/// Flags and their rank index.
pub struct Bitmap {
    /// 32 flags, and how many are set before them in their tile.
    pub words: Array<[u32; 2]>,
    /// How many are set before each tile.
    pub tile_starts: Array<i64>,
    /// The tiles. Kernels that make or list a bitmap take a block for each.
    pub tiles: usize,
    /// How many are set.
    pub count: Scalar<u64>,
}

impl Bitmap {
    /// Flags some of `positions` with `launch(blocks, words, tile_counts)`.
    pub fn new(
        call: &dyn Primitives,
        positions: usize,
        launch: impl FnOnce(usize, &Array<[u32; 2]>, &Array<u32>) -> Result<()>,
    ) -> Result<Self> {
        let tile = call.limits.threads * BITMAP_ITEMS as usize;
        let tiles = positions / tile + 1;
        let (words, counts) = (call.array(&[tiles, tile / 32])?, call.array(&[tiles])?);
        launch(tiles, &words, &counts)?;
        // SAFETY: there is a count for each tile.
        let Scanned { starts, totals: [count, ..] } = unsafe { call.scan(&counts, 1, tiles) }?;
        Ok(Self { words, tile_starts: starts, tiles, count })
    }

    /// Flags those of `count` words, `stride` apart, that are not `NONE`.
    ///
    /// # Safety
    /// `words` has that many.
    pub unsafe fn of_present(
        call: &dyn Primitives,
        words: &Array<u32>,
        stride: u32,
        count: usize,
    ) -> Result<Self> {
        Self::new(call, count, |blocks, bitmap, tile_counts| {
            let kernel = FlagPresent { words, stride, count: count as u32, bitmap, tile_counts };
            // SAFETY: the caller promises the same.
            unsafe { call.launch(blocks, &kernel) }
        })
    }

    /// Waits, and gives the flagged positions and their number.
    pub fn positions(&self, call: &Call) -> Result<(Array<u32>, usize)> {
        let count = self.count.read()? as usize;
        // SAFETY: there is room for just as many as are flagged.
        Ok((unsafe { self.list(call, None, 0, count) }?, count))
    }

    /// The flagged positions, or the word at `position * stride` for each.
    ///
    /// # Safety
    /// At most `most` are flagged, and `words` has them all.
    pub unsafe fn list(
        &self,
        call: &Call,
        words: Option<&Array<u32>>,
        stride: u32,
        most: usize,
    ) -> Result<Array<u32>> {
        let list = call.array(&[most])?;
        let kernel = ListFlagged {
            bitmap: &self.words,
            tile_starts: &self.tile_starts,
            words: words.map(|words| &**words),
            stride,
            list: &list,
        };
        // SAFETY: the caller promises the same.
        unsafe { call.launch(self.tiles, &kernel) }?;
        Ok(list)
    }
}
