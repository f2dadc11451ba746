//! What every backend's radix sort shares: its passes, and the arrays between them.

use std::ops::Range;

use pointmill_core::Result;
use pointmill_kernels::abi::Pass;

use crate::array::Array;
use crate::call::Call;
use crate::primitives::{Payload, Records, Sorted};

/// The word and the bits of each pass. Even digits keep the runs that a pass writes long.
fn digits(bits: &[Range<u32>], widest: u32) -> impl Iterator<Item = (u32, Range<u32>)> {
    (0..).zip(bits).flat_map(move |(word, range)| {
        let length = range.end - range.start;
        let passes = length.div_ceil(widest).max(1);
        let edge = move |pass: u32| range.start + length * pass / passes;
        (0..passes).map(move |pass| (word, edge(pass)..edge(pass + 1)))
    })
}

/// The passes that these bits take, and the runs that a tile writes in them all.
pub fn cost(bits: &[Range<u32>], widest: u32) -> (usize, usize) {
    digits(bits, widest)
        .fold((0, 0), |(passes, runs), (_, digit)| (passes + 1, runs + (1 << digit.len())))
}

/// The passes that sort `records` by `bits`, least significant first.
pub fn passes(records: &Records, bits: &[Range<u32>], widest: u32) -> Vec<Pass> {
    let pass = |(number, (word, digit)): (usize, (u32, Range<u32>))| Pass {
        capacity: records.count as u32,
        first: u32::from(number == 0),
        limit: records.limit,
        key_words: bits.len() as u32,
        word,
        shift: digit.start,
        digits: 1 << digit.len(),
        divisor: if let Payload::Quotient(divisor) = records.first { divisor } else { 1 },
    };
    digits(bits, widest).enumerate().map(pass).collect()
}

/// The pass that finishes buckets of `bits` bits.
pub fn bucket_pass(bits: u32) -> Pass {
    Pass { key_words: 1, digits: 1 << bits, ..Pass::default() }
}

/// What a pass reads. A payload without an array is the record's position.
pub struct Unsorted {
    /// The keys.
    pub keys: Array<u32>,
    /// The first payloads.
    pub first: Option<Array<u32>>,
    /// The second payloads.
    pub second: Option<Array<u32>>,
}

/// Has `launch(number, from, to)` make each pass, into new arrays of the records' size.
pub fn run_passes(
    call: &Call,
    records: Records,
    passes: &[Pass],
    mut launch: impl FnMut(usize, &Unsorted, &Sorted) -> Result<()>,
) -> Result<Sorted> {
    let Records { count, keys, first, second, .. } = records;
    let (has_second, kept) = (second.is_some(), call.scalar()?);
    let second = second.and_then(Payload::into_array);
    let mut from = Unsorted { keys, first: first.into_array(), second };
    for (number, pass) in passes.iter().enumerate() {
        let to = Sorted {
            count: kept.clone(),
            keys: call.array(&[pass.key_words as usize, count])?,
            first: call.array(&[count])?,
            second: call.optional(has_second, &[count])?,
        };
        launch(number, &from, &to)?;
        from = Unsorted { keys: to.keys, first: Some(to.first), second: to.second };
    }
    let Unsorted { keys, first, second } = from;
    Ok(Sorted { count: kept, keys, first: first.expect("at least one pass"), second })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn digits_are_even_and_stay_within_a_word() {
        let found: Vec<_> = digits(&[0..20, 0..3], 8).collect();
        assert_eq!(found, [(0, 0..6), (0, 6..13), (0, 13..20), (1, 0..3)]);
    }

    #[test]
    fn a_key_without_bits_still_gets_the_pass_that_drops_records() {
        assert!(digits(std::slice::from_ref(&(0..0)), 8).eq([(0, 0..0)]));
    }
}
