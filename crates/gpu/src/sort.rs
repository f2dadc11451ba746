//! A stable radix sort of records, least significant digit first. See `sort.cl`.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use pointmill_core::Result;

use crate::Module;
use crate::call::{Array, Call, by_value};

/// `SPANS_EACH` in `sort.cl`.
const SPANS_EACH: usize = 8;

/// Mirrors `Pass` in `sort.cl`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Pass {
    capacity: u32,
    first: u32,
    limit: u32,
    key_words: u32,
    word: u32,
    shift: u32,
    digits: u32,
    span_tiles: u32,
    divisor: u32,
}
by_value!(Pass);

/// A column of 32-bit values that travels with the keys.
pub enum Payload {
    /// Each record's position in the input.
    Position,
    /// That position over a divisor. Only the first payload can be this.
    Quotient(u32),
    Values(Array),
}

impl Payload {
    fn into_array(self) -> Option<Array> {
        match self {
            Self::Values(values) => Some(values),
            _ => None,
        }
    }
}

pub struct Records {
    pub count: usize,
    /// One column of `count` words for each range of `bits`.
    pub keys: Array,
    /// The bits to sort by in each word, the least significant word first.
    pub bits: Vec<Range<u32>>,
    /// Records whose first word is this or more are dropped. The report has the number left.
    pub limit: u32,
    pub first: Payload,
    pub second: Option<Payload>,
}

pub struct Sorted {
    pub keys: Array,
    pub first: Array,
    pub second: Option<Array>,
}

impl Call<'_> {
    /// The most bits that one pass sorts by.
    pub fn digit_bits(&self) -> u32 {
        self.limits.sort_group.ilog2()
    }

    /// Never writes to the input, and lets go of it after the first pass.
    pub fn sort(&self, records: Records) -> Result<Sorted> {
        let Records { count, mut keys, bits, limit, first, second } = records;
        let group = self.limits.sort_group as usize;
        let tiles = count.div_ceil(group * self.limits.sort_items as usize);
        let span_tiles = tiles.div_ceil(group * SPANS_EACH).max(1);
        let spans = tiles.div_ceil(span_tiles);
        let tile_starts = self.array(4, &[tiles, group])?;
        let span_starts = self.array(4, &[spans, group])?;
        let digit_counts = self.array(4, &[group])?;
        let report = self.report()?;

        let divisor = if let Payload::Quotient(divisor) = first { divisor } else { 1 };
        let has_second = second.is_some();
        let (mut first, mut second) = (first.into_array(), second.and_then(Payload::into_array));
        for (number, (word, digit)) in digits(&bits, self.digit_bits()).into_iter().enumerate() {
            let pass = Pass {
                capacity: count as u32,
                first: u32::from(number == 0),
                limit,
                key_words: bits.len() as u32,
                word,
                shift: digit.start,
                digits: 1 << digit.len(),
                span_tiles: span_tiles as u32,
                divisor,
            };
            let sorted_keys = self.array(4, &[bits.len(), count])?;
            let sorted_first = self.array(4, &[count])?;
            let sorted_second = self.optional(has_second, 4, &[count])?;
            self.launch(
                Module::Sort,
                "sort_count",
                spans,
                &[&pass, report, &keys, &tile_starts, &span_starts],
            )?;
            self.launch(
                Module::Sort,
                "sort_scan",
                pass.digits as usize,
                &[&span_starts, &(spans as u32), &digit_counts],
            )?;
            self.launch(
                Module::Sort,
                "sort_scatter",
                tiles,
                &[
                    &pass,
                    report,
                    &tile_starts,
                    &span_starts,
                    &digit_counts,
                    &keys,
                    &first,
                    &second,
                    &sorted_keys,
                    &sorted_first,
                    &sorted_second,
                ],
            )?;
            (keys, first, second) = (sorted_keys, Some(sorted_first), sorted_second);
        }
        Ok(Sorted { keys, first: first.expect("at least one pass"), second })
    }

    /// Where each key from 0 to `keys` begins among the records of the last sort.
    pub fn key_splits(&self, sorted: &Sorted, keys: usize) -> Result<Array> {
        let splits = self.array(8, &[keys + 1])?;
        self.launch(
            Module::Primitives,
            "key_splits",
            self.looping(keys + 1),
            &[&sorted.keys, self.report()?, &(keys as u32), &splits],
        )?;
        Ok(splits)
    }
}

/// The word and the bits of each pass. Even digits keep the runs that a pass writes long.
fn digits(bits: &[Range<u32>], widest: u32) -> Vec<(u32, Range<u32>)> {
    let mut digits = Vec::new();
    for (word, range) in (0..).zip(bits) {
        let length = range.end - range.start;
        let passes = length.div_ceil(widest).max(1);
        let edge = |pass: u32| range.start + length * pass / passes;
        digits.extend((0..passes).map(|pass| (word, edge(pass)..edge(pass + 1))));
    }
    digits
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn digits_are_even_and_stay_within_a_word() {
        assert_eq!(digits(&[0..20, 0..3], 8), [(0, 0..6), (0, 6..13), (0, 13..20), (1, 0..3)]);
    }

    #[test]
    fn a_key_without_bits_still_gets_the_pass_that_drops_records() {
        assert_eq!(digits(std::slice::from_ref(&(0..0)), 8), [(0, 0..0)]);
    }
}
