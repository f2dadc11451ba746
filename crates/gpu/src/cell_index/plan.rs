//! How to sort points by cell.

use std::ops::Range;

use pointmill_kernels::abi::NONE;

use crate::call::bits_below;
use crate::radix;
use crate::tuning::Tuning;

/// The bits of a key's first word, which leave room for `NONE`.
const FIRST_WORD_BITS: u32 = 31;
/// One thread walks a whole cloud.
const LARGEST_SMALL_CLOUD: usize = 8192;

pub struct Sizes<'a> {
    /// Where each cloud begins.
    pub splits: &'a [i64],
    /// The cells of all clouds.
    pub cells: usize,
    /// The bits that a cell's coordinates take side by side.
    pub cell_bits: u32,
    pub digit_bits: u32,
}

/// A path, and the bits in each word of its keys.
#[derive(Debug, PartialEq, Eq)]
pub enum Plan {
    /// Comparing all pairs within each cloud.
    Compared(Vec<Range<u32>>),
    /// A radix sort by position in a table.
    Linear(Range<u32>),
    /// A radix sort by the coordinates' bits.
    Packed(Vec<Range<u32>>),
}

pub fn plan(sizes: &Sizes<'_>, tuning: &Tuning) -> Plan {
    let total = sizes.cell_bits + bits_below(sizes.splits.len() - 1);
    let words = |first: u32| {
        let later = (first..total).step_by(32).map(|start| 0..(total - start).min(32));
        std::iter::once(0..first).chain(later).collect::<Vec<_>>()
    };
    if has_small_clouds(sizes, total, tuning) {
        return Plan::Compared(words(sizes.cell_bits));
    }
    // Sides that are no powers of two waste bits, which a position in a table does not.
    if bits_below(sizes.cells) < total && sizes.cells < NONE as usize {
        return Plan::Linear(0..bits_below(sizes.cells));
    }
    if total <= FIRST_WORD_BITS {
        return Plan::Packed(words(total));
    }
    let layouts = (FIRST_WORD_BITS + 1 - sizes.digit_bits..=FIRST_WORD_BITS).map(words);
    let cheapest = layouts.min_by_key(|words| radix::cost(words, sizes.digit_bits));
    Plan::Packed(cheapest.expect("a digit has bits"))
}

fn has_small_clouds(sizes: &Sizes<'_>, key_bits: u32, tuning: &Tuning) -> bool {
    if sizes.splits.len() < 3 || sizes.cell_bits > FIRST_WORD_BITS {
        return false;
    }
    let lengths = sizes.splits.windows(2).map(|pair| (pair[1] - pair[0]) as usize);
    let (largest, points, pairs) = lengths.fold((0, 0, 0), |(largest, points, pairs), length| {
        (length.max(largest), points + length, pairs + length * length)
    });
    let passes = key_bits.div_ceil(sizes.digit_bits) as usize;
    largest <= LARGEST_SMALL_CLOUD
        && pairs < (points * passes).saturating_mul(tuning.comparisons_worth_a_pass)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn planned(splits: &[i64], side: usize) -> Plan {
        let (cells, cell_bits) = (side.pow(3) * (splits.len() - 1), 3 * bits_below(side));
        plan(&Sizes { splits, cells, cell_bits, digit_bits: 8 }, &Tuning::MEASURED)
    }

    #[test]
    fn many_small_clouds_are_compared() {
        let splits: Vec<i64> = (0..=1000).map(|cloud| cloud * 50).collect();
        assert_eq!(planned(&splits, 64), Plan::Compared(vec![0..18, 0..10]));
        assert!(matches!(planned(&[0, 5000, 10_000], 64), Plan::Packed(_)));
    }

    #[test]
    fn keys_take_the_fewest_passes() {
        assert_eq!(planned(&[0, 1000], 300), Plan::Linear(0..25));
        assert_eq!(planned(&[0, 1000], 8192), Plan::Packed(vec![0..24, 0..15]));
    }
}
