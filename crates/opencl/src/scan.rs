//! A scan in which no block waits for another. See `scan.cl`.

use pointmill_core::Result;
use pointmill_gpu::array::Array;
use pointmill_gpu::call::Call;
use pointmill_gpu::primitives::Scanned;
use pointmill_kernels::abi::ITEMS;
use pointmill_kernels_opencl::scan::{ScanStarts, ScanSums};

/// Each block adds up the sums of all chunks before its own, so there are not many.
const MOST_CHUNKS: usize = 1024;
/// Up to this many rounds of one block are quicker than a second launch.
const ROUNDS_OF_A_LONE_BLOCK: usize = 4;

/// The rounds in each block's chunk.
fn plan(rounds: usize, tiny: bool) -> usize {
    let (lone, most_chunks) = if tiny { (1, 3) } else { (ROUNDS_OF_A_LONE_BLOCK, MOST_CHUNKS) };
    if rounds <= lone { rounds } else { rounds.div_ceil(most_chunks) }
}

/// # Safety
/// `values` has `arrays` arrays of `count`.
pub unsafe fn scan(
    call: &Call,
    values: &Array<u32>,
    arrays: usize,
    count: usize,
) -> Result<Scanned> {
    let round = call.limits.threads * ITEMS as usize;
    let rounds = count.div_ceil(round).max(1);
    let chunk_rounds = plan(rounds, call.tuning.tiny);
    let chunks = rounds.div_ceil(chunk_rounds);
    let (blocks, scanned) = (arrays * chunks, Scanned::new(call, arrays, count)?);
    let sums = call.optional(chunks > 1, &[blocks])?;
    let [count, chunks, chunk_size] = [count, chunks, chunk_rounds * round].map(|n| n as u32);
    let (sums, starts, totals) = (sums.as_deref(), &scanned.starts, &scanned.totals[0]);
    // SAFETY: the caller promises the values, each block has a sum, and the totals are neighbours.
    unsafe {
        if let Some(sums) = sums {
            call.launch(blocks, &ScanSums { values, count, chunks, chunk_size, sums })?;
        }
        call.launch(
            blocks,
            &ScanStarts { values, count, chunks, chunk_size, sums, starts, totals },
        )?;
    }
    Ok(scanned)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tiny_tuning_gives_a_small_input_several_long_chunks() {
        assert_eq!([4, 5, 5000].map(|rounds| plan(rounds, false)), [4, 1, 5]);
        assert_eq!([1, 2, 5].map(|rounds| plan(rounds, true)), [1, 1, 2]);
    }
}
