//! A stable radix sort with one launch for each pass. See `sort.cu`.

use std::ops::Range;

use pointmill_core::Result;
use pointmill_gpu::primitives::{Records, Sorted};
use pointmill_gpu::radix;
use pointmill_kernels::launch::Memory;
use pointmill_kernels_cuda::sort::{SortHistogram, SortPass};
use pointmill_kernels_cuda::tuning::{
    DIGIT_BITS, HISTOGRAM_DEPTH, HISTOGRAM_THREADS, SHALLOW_DEPTH, SORT_DEPTH, SORT_THREADS,
};

use crate::call::CudaCall;

const DIGITS: usize = 1 << DIGIT_BITS;
/// The blocks that count digits all end on the same atomics, so there are only enough to fill a card.
const HISTOGRAMS_A_MULTIPROCESSOR: usize = 4;

/// Each key is counted in any `tallies`, and the result's keys are then unwritten.
///
/// # Safety
/// As for `Primitives::sort`. With `tallies`, keys have one word, and each below the limit has a tally.
pub unsafe fn sort(
    call: &CudaCall,
    records: Records,
    bits: &[Range<u32>],
    tallies: Option<&Memory<u32>>,
) -> Result<Sorted> {
    let passes = radix::passes(&records, bits, DIGIT_BITS);
    let tiles_of = |depth: u32| records.count.div_ceil((SORT_THREADS * depth) as usize);
    let shallow = !call.tuning.tiny && tiles_of(SORT_DEPTH) <= call.card.multiprocessors;
    let tiles = tiles_of(if shallow { SHALLOW_DEPTH } else { SORT_DEPTH });
    let histograms = &call.zeroed(passes.len() * DIGITS)?;
    let chains = &call.array(&[passes.len(), tiles, DIGITS])?;
    let rounds = records.count.div_ceil((HISTOGRAM_THREADS * HISTOGRAM_DEPTH) as usize);
    let most_blocks = (call.card.multiprocessors * HISTOGRAMS_A_MULTIPROCESSOR)
        .min(call.tuning.most_reducing_blocks);
    let mut first_pass = 0;
    for of_word in passes.chunk_by(|one, next| one.word == next.word) {
        let four = [0, 1, 2, 3].map(|number| of_word[number % of_word.len()]);
        let kernel = SortHistogram {
            shallow,
            tally: false,
            pass: of_word[0],
            first_pass,
            passes: of_word.len() as u32,
            shifts: four.map(|pass| pass.shift),
            masks: four.map(|pass| pass.digits - 1),
            tiles: tiles as u32,
            keys: &records.keys,
            histograms,
            chains,
        };
        // SAFETY: a word has at most four passes, and each has its histogram and its chains.
        unsafe { call.launch(rounds.min(most_blocks), &kernel) }?;
        first_pass += kernel.passes;
    }
    radix::run_passes(call, records, &passes, |number, from, to| {
        let tallies = tallies.filter(|_| number + 1 == passes.len());
        let kernel = SortPass {
            shallow,
            tally: tallies.is_some(),
            pass: passes[number],
            number: number as u32,
            records: &to.count,
            histograms,
            chains,
            keys: &from.keys,
            first: from.first.as_deref(),
            second: from.second.as_deref(),
            sorted_keys: &to.keys,
            sorted_first: &to.first,
            sorted_second: to.second.as_deref(),
            tallies,
        };
        // SAFETY: the histograms count these same records, so a pass only permutes them.
        unsafe { call.launch(tiles, &kernel) }
    })
}
