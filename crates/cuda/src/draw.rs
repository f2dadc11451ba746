//! Keys drawn from the points, at which a sparse grid's buckets begin. See `sparse_split.cu`.

use std::slice;

use pointmill_core::Result;
use pointmill_gpu::call::bits_below;
use pointmill_gpu::grid::GriddedPoints;
use pointmill_gpu::primitives::{Payload, Primitives, Records, Sorted};
use pointmill_kernels::abi::NONE;
use pointmill_kernels_cuda::sparse_split::SparseDraw;

use crate::call::CudaCall;
use crate::gaps::Keys;

/// At most `count` of the `keys` in order, without their lowest `shift` bits. Some mark `walls`.
pub fn draw_keys(
    call: &CudaCall,
    on: &GriddedPoints<'_>,
    keys: &Keys,
    count: usize,
    shift: u32,
    walls: usize,
) -> Result<Sorted> {
    let (bits, gaps) = (0..bits_below(keys.cells) - shift, keys.gaps.as_deref());
    let keys = call.array(&[count])?;
    let draw = SparseDraw {
        f64: on.f64,
        three_axes: on.three_axes(),
        grid: on.grid,
        points: &on.points.memory,
        batch: on.batch.as_deref(),
        gaps,
        shift,
        walls: walls as u32,
        count: count as u32,
        drawn: &keys,
    };
    // SAFETY: there is room for the keys that are drawn.
    unsafe {
        call.launch(call.covering(count), &draw)?;
        let records = Records { count, keys, limit: NONE, first: Payload::Position, second: None };
        call.sort(records, slice::from_ref(&bits))
    }
}
