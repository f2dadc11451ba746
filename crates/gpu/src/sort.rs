//! A stable radix sort of records, least significant digit first. See `sort.cl`.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use pointmill_core::Result;

use crate::Module;
use crate::backend::Path;
use crate::call::{Array, AsArgument, Call, bits_below, by_value};

/// `SPANS_EACH` in `sort.cl`.
const SPANS_EACH: usize = 8;
/// One group counts this many tiles in about the time of a launch.
const MOST_TILES_OF_A_LONE_SPAN: usize = 4;
/// Fewer records do not repay the wait for the probe.
const FEWEST_BUCKETED_RECORDS: usize = 4 << 20;
/// With fewer, a bucket leaves most of its group idle.
const FEWEST_RECORDS_A_KEY: usize = 4;
/// Of the 4,096 keys that `sort_probe` looks at.
const MOST_PROBES_IN_A_BUCKET: u32 = 20;

/// Mirrors `Pass` in `sort_tile.cl`.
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
    pub fn into_array(self) -> Option<Array> {
        match self {
            Self::Values(values) => Some(values),
            _ => None,
        }
    }
}

pub struct Records {
    pub count: usize,
    /// One or more columns of `count` words, the least significant first.
    pub keys: Array,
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

/// The payloads of each key in their input order, and the i64 position where each key begins.
pub struct Lists {
    pub splits: Array,
    pub first: Array,
    pub second: Option<Array>,
}

impl Call<'_> {
    /// The most bits that one pass sorts by.
    pub fn digit_bits(&self) -> u32 {
        self.limits.group.ilog2()
    }

    /// The passes that these bits take, and the runs that a tile writes in them all.
    pub fn sort_cost(&self, bits: &[Range<u32>]) -> (usize, usize) {
        let digits = digits(bits, self.digit_bits());
        (digits.len(), digits.iter().map(|(_, digit)| 1 << digit.len()).sum())
    }

    /// Sorts by a range of `bits` in each word of the key. It never writes to the input, and lets go
    /// of it after the first pass.
    pub fn sort(&self, records: Records, bits: &[Range<u32>]) -> Result<Sorted> {
        let Records { count, mut keys, limit, first, second } = records;
        let group = self.limits.group as usize;
        let tiles = count.div_ceil(group * self.limits.sort_items as usize);
        let lone = tiles <= MOST_TILES_OF_A_LONE_SPAN;
        let span_tiles = if lone { tiles.max(1) } else { tiles.div_ceil(group * SPANS_EACH) };
        let spans = tiles.div_ceil(span_tiles);
        let tile_starts = self.array(4, &[tiles, group])?;
        // A lone span starts at zero and its counts are the digits' own, so it needs no scan.
        let shape = [spans, group];
        let span_starts = if lone { self.filled(4, &shape, 0)? } else { self.array(4, &shape)? };
        let digit_counts = self.array(4, &[group])?;
        let span_counts = if lone { &digit_counts } else { &span_starts };
        let report = self.report()?;

        let divisor = if let Payload::Quotient(divisor) = first { divisor } else { 1 };
        let has_second = second.is_some();
        let (mut first, mut second) = (first.into_array(), second.and_then(Payload::into_array));
        for (number, (word, digit)) in digits(bits, self.digit_bits()).into_iter().enumerate() {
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
                &[&pass, report, &keys, &tile_starts, span_counts],
            )?;
            self.launch(
                Module::Sort,
                "sort_scan",
                if lone { 0 } else { pass.digits as usize },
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

    /// As [`sort`](Self::sort), for keys of one word.
    pub fn sort_by(&self, records: Records, bits: Range<u32>) -> Result<Sorted> {
        self.sort(records, &[bits])
    }

    /// Groups records by a key of one word that is below their `limit`.
    pub fn sort_into_lists(&self, records: Records) -> Result<Lists> {
        let (keys, bits) = (records.limit as usize, bits_below(records.limit as usize));
        let low = if self.has_small_buckets(&records)? { self.digit_bits() } else { 0 };
        let count = records.count;
        let sorted = self.sort_by(records, low..bits.max(low))?;
        if low == 0 {
            let splits = self.key_splits(&sorted, 0, keys)?;
            return Ok(Lists { splits, first: sorted.first, second: sorted.second });
        }
        let buckets = (keys >> low) + 1;
        let bucket_starts = self.key_splits(&sorted, low, buckets)?;
        let (splits, first) = (self.array(8, &[keys + 1])?, self.array(4, &[count])?);
        let second = self.optional(sorted.second.is_some(), 4, &[count])?;
        let pass = Pass { key_words: 1, digits: 1 << low, ..Zeroable::zeroed() };
        self.launch(
            Module::SortBuckets,
            "sort_buckets",
            buckets,
            &[
                &pass,
                &bucket_starts,
                &(keys as u32),
                &sorted.keys,
                &sorted.first,
                &sorted.second,
                &first,
                &second,
                &splits,
            ],
        )?;
        Ok(Lists { splits, first, second })
    }

    /// Whether to leave the lowest digit for last, when one group sorts each bucket of keys that
    /// agree above it. That pass writes densely, and keys near their position stay near it in the
    /// passes before. But a crowded bucket would keep its group busy while the others idle.
    fn has_small_buckets(&self, records: &Records) -> Result<bool> {
        let Records { count, ref keys, limit, .. } = *records;
        if let Some(path) = self.forced {
            return Ok(path == Path::Bucketed);
        }
        if count < FEWEST_BUCKETED_RECORDS.max(limit as usize * FEWEST_RECORDS_A_KEY) {
            return Ok(false);
        }
        let arguments: [&dyn AsArgument; 5] =
            [keys, &(count as u32), &limit, &self.digit_bits(), self.report()?];
        self.launch(Module::SortBuckets, "sort_probe", 1, &arguments)?;
        Ok(self.read_report()?.detail <= MOST_PROBES_IN_A_BUCKET)
    }

    /// Where each value of `key >> shift` up to `last` begins among the records of the last sort.
    fn key_splits(&self, sorted: &Sorted, shift: u32, last: usize) -> Result<Array> {
        let splits = self.array(8, &[last + 1])?;
        self.launch(
            Module::Primitives,
            "key_splits",
            self.looping(last + 1),
            &[&sorted.keys, self.report()?, &shift, &(last as u32), &splits],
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
