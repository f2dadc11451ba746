//! A split's starts, bucket by bucket. See `turn.cu`.

use pointmill_core::Result;
use pointmill_gpu::array::Array;
use pointmill_gpu::call::Call;
use pointmill_kernels_cuda::tuning::TURN_SIDE;
use pointmill_kernels_cuda::turn::TurnStarts;

/// Gives `buckets + 1` rows, and their length.
///
/// # Safety
/// `starts` has `buckets + 1` for each of `tiles`, and fewer than 2³¹ in all.
pub unsafe fn turned(
    call: &Call,
    starts: &Array<u16>,
    tiles: usize,
    buckets: usize,
) -> Result<(Array<u16>, u32)> {
    let (side, columns) = (TURN_SIDE as usize, buckets + 1);
    let pitch = tiles.next_multiple_of(side);
    let turned = call.array(&[columns, pitch])?;
    let (blocks, pitch) = (columns.div_ceil(side) * (pitch / side), pitch as u32);
    let kernel =
        TurnStarts { starts, tiles: tiles as u32, columns: columns as u32, pitch, turned: &turned };
    // SAFETY: the caller promises the starts, and the result has whole squares along its rows.
    unsafe { call.launch(blocks, &kernel) }?;
    Ok((turned, pitch))
}
