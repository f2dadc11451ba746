//! The result of a sort that flags each cell's first record itself. See `heads.cuh`.

use pointmill_core::Result;
use pointmill_gpu::array::Array;
use pointmill_gpu::bitmap::Bitmap;
use pointmill_gpu::cell_index::Runs;
use pointmill_gpu::primitives::Sorted;
use pointmill_gpu::status::Scalar;
use pointmill_kernels_cuda::heads::IndexHeads;

use crate::call::CudaCall;

pub struct Flagged {
    room: usize,
    pub keys: Array<u32>,
    pub points: Array<u32>,
    pub heads: Array<u32>,
}

impl Flagged {
    /// Room for that many records, none of them flagged.
    pub fn new(call: &CudaCall, room: usize) -> Result<Self> {
        let (keys, points) = (call.array(&[room])?, call.array(&[room])?);
        Ok(Self { room, keys, points, heads: call.filled(&[room.div_ceil(32)], 0)? })
    }

    /// Waits for the number of runs among the `count` records.
    pub fn runs(self, call: &CudaCall, count: Scalar<u32>) -> Result<Runs> {
        let Self { room, keys, points: first, ref heads } = self;
        let words = room.div_ceil(32) as u32;
        let heads = Bitmap::new(call, room, |tiles, bitmap, tile_counts| {
            let kernel = IndexHeads { heads, words, tiles: tiles as u32, bitmap, tile_counts };
            // SAFETY: it reads only that many words, and a warp writes each tile.
            unsafe { call.launch(call.covering(32 * tiles), &kernel) }
        })?;
        Runs::flagged(Sorted { count, keys, first, second: None }, heads)
    }
}
