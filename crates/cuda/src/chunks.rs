//! The buckets of a first split, cut into chunks for a second. See `cut.cu`.

use pointmill_core::Result;
use pointmill_gpu::array::Array;
use pointmill_gpu::call::Call;
use pointmill_gpu::status::Scalar;
use pointmill_kernels_cuda::cut::CutChunks;
use pointmill_kernels_cuda::tuning::STABLE_WAYS;

use crate::turn::turned;

/// The most buckets of the first split.
pub const WAYS: usize = STABLE_WAYS as usize;

/// Where each chunk's records lie among the tiles.
pub struct Chunks {
    /// How many there are, with some that are empty.
    pub count: usize,
    pub chunks: Array<[u32; 4]>,
    /// Where each bucket begins and ends among the sorted records.
    pub spans: Array<[u32; 2]>,
    /// For each bucket and tile, where their piece begins in the tile, and in the bucket.
    pub turned: Array<u16>,
    pub offsets: Array<u32>,
    /// The length of those rows.
    pub pitch: u32,
}

impl Chunks {
    /// Cuts the first `coarse` buckets, and counts their records in `kept`.
    ///
    /// # Safety
    /// `starts` has `WAYS + 1` for each of `tiles`, and fewer than 2³¹ in all. They ascend within a tile, which
    /// has `tile` records, a power of two. `coarse` is at most `WAYS`.
    pub unsafe fn cut(
        call: &Call,
        starts: &Array<u16>,
        (tiles, tile): (usize, usize),
        coarse: usize,
        kept: &Scalar<u32>,
    ) -> Result<Self> {
        // SAFETY: the caller promises the same.
        let (turned, pitch) = unsafe { turned(call, starts, tiles, WAYS) }?;
        let (spans, offsets) = (call.array(&[coarse])?, call.array(&[coarse, pitch as usize])?);
        let (count, tile_bits) = (tiles + coarse, tile.ilog2());
        let chunks = call.filled(&[count], 0)?;
        let kernel = CutChunks {
            turned: &turned,
            pitch,
            tile_bits,
            spans: &spans,
            offsets: &offsets,
            chunks: &chunks,
            kept,
        };
        // SAFETY: only a bucket's last chunk is not full.
        unsafe { call.launch(coarse, &kernel) }?;
        Ok(Self { count, chunks, spans, turned, offsets, pitch })
    }
}
