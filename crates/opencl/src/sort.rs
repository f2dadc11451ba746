//! A stable radix sort in which no block waits for another. See `sort.cl`.

use std::ops::Range;

use pointmill_core::Result;
use pointmill_gpu::call::Call;
use pointmill_gpu::primitives::{Records, Sorted};
use pointmill_gpu::radix;
use pointmill_kernels_opencl::sort::{SortCount, SortScan, SortScatter};
use pointmill_kernels_opencl::tuning::SEGMENTS_EACH;

/// One block counts this many tiles in about the time of a launch.
const MOST_TILES_OF_A_LONE_SEGMENT: usize = 4;

/// The tiles in each segment.
fn plan(tiles: usize, threads: usize, tiny: bool) -> usize {
    let (lone, most_segments) = match tiny {
        true => (1, 3),
        false => (MOST_TILES_OF_A_LONE_SEGMENT, threads * SEGMENTS_EACH as usize),
    };
    if tiles <= lone { tiles.max(1) } else { tiles.div_ceil(most_segments) }
}

/// # Safety
/// As for `Primitives::sort`, and the kernels were built for tiles of `items` records a thread.
pub unsafe fn sort(
    call: &Call,
    items: usize,
    records: Records,
    bits: &[Range<u32>],
) -> Result<Sorted> {
    let threads = call.limits.threads;
    let tiles = records.count.div_ceil(threads * items);
    let segment_tiles = plan(tiles, threads, call.tuning.tiny);
    let (segments, segment_tiles) = (tiles.div_ceil(segment_tiles), segment_tiles as u32);
    // A lone segment starts at zero and its counts are the digits' own, so it needs no scan.
    let (lone, shape) = (segments == 1, [segments, threads]);
    let segment_starts = &if lone { call.filled(&shape, 0)? } else { call.array(&shape)? };
    let (tile_starts, digit_counts) = (&call.array(&[tiles, threads])?, &call.array(&[threads])?);

    let passes = radix::passes(&records, bits, call.limits.digit_bits);
    radix::run_passes(call, records, &passes, |number, from, to| {
        let (pass, records, keys) = (passes[number], &to.count, &from.keys);
        let count = SortCount {
            pass,
            segment_tiles,
            records,
            keys,
            tile_starts,
            segment_starts: if lone { digit_counts } else { segment_starts },
        };
        let scan = SortScan { segment_starts, segments: segments as u32, digit_counts };
        let scatter = SortScatter {
            pass,
            segment_tiles,
            records,
            tile_starts,
            segment_starts,
            digit_counts,
            keys,
            first: from.first.as_deref(),
            second: from.second.as_deref(),
            sorted_keys: &to.keys,
            sorted_first: &to.first,
            sorted_second: to.second.as_deref(),
        };
        // SAFETY: each tile and segment has a word for each digit, and a pass only permutes records.
        unsafe {
            call.launch(segments, &count)?;
            call.launch(if segments > 1 { pass.digits as usize } else { 0 }, &scan)?;
            call.launch(tiles, &scatter)
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tiny_tuning_gives_a_small_input_several_long_segments() {
        assert_eq!([0, 4, 5, 25_000].map(|tiles| plan(tiles, 256, false)), [1, 4, 1, 13]);
        assert_eq!([1, 2, 5].map(|tiles| plan(tiles, 256, true)), [1, 1, 2]);
    }
}
