//! Grouping records into a list for each key.

use std::slice;

use pointmill_core::Result;
use pointmill_kernels::lists::{KeySplits, ProbeBuckets};

use crate::array::Array;
use crate::call::{Call, bits_below};
use crate::primitives::{Lists, Primitives, Records, Sorted};
use crate::tuning::Tuning;

/// Groups records by a key of one word that is below their `limit`. A caller that has asked
/// [`is_even`] already passes its answer.
///
/// # Safety
/// Each column of `records` has its `count`.
pub unsafe fn sort_into_lists(
    call: &dyn Primitives,
    records: Records,
    even: Option<bool>,
) -> Result<Lists> {
    let (count, keys, bits) = (records.count, records.limit as usize, call.limits.digit_bits);
    // SAFETY: the caller promises the same.
    let probe = || unsafe { is_even(call, &records.keys, count, records.limit, bits) };
    let bucketed = worth_a_probe(count, keys, call.tuning) && even.map_or_else(probe, Ok)?;
    call.takes(if bucketed { "lists.bucketed" } else { "lists.sorted" });
    if !bucketed {
        // SAFETY: as above.
        return unsafe { call.sort_by_whole_key(records) };
    }
    // SAFETY: as above.
    let sorted =
        unsafe { call.sort(records, slice::from_ref(&(bits..bits_below(keys).max(bits)))) }?;
    let starts = key_splits(call, &sorted, bits, (keys >> bits) + 1)?;
    let lists = Lists {
        count: sorted.count.clone(),
        splits: call.array(&[keys + 1])?,
        first: call.array(&[count])?,
        second: call.optional(sorted.second.is_some(), &[count])?,
    };
    // SAFETY: the starts and the lists have just been made to fit.
    unsafe { call.sort_buckets(&sorted, &starts, keys, &lists) }?;
    Ok(lists)
}

/// [`Primitives::sort_by_whole_key`], with a search of the sorted keys for each list.
///
/// # Safety
/// The same.
pub unsafe fn sort_and_search(call: &dyn Primitives, records: Records) -> Result<Lists> {
    let keys = records.limit as usize;
    // SAFETY: the caller promises the same.
    let sorted = unsafe { call.sort(records, slice::from_ref(&(0..bits_below(keys)))) }?;
    let splits = key_splits(call, &sorted, 0, keys)?;
    Ok(Lists { count: sorted.count, splits, first: sorted.first, second: sorted.second })
}

/// Whether it may pay to leave the lowest digit for last, when a block sorts each bucket of keys that
/// agree above it. That pass writes densely, and keys near their position stay near it in the
/// passes before.
pub fn worth_a_probe(records: usize, keys: usize, tuning: &Tuning) -> bool {
    records >= tuning.fewest_bucketed_records.max(keys * tuning.fewest_records_a_key)
}

/// Whether no bucket of keys that agree above `shift` seems crowded.
/// One that is would keep its block busy while the others idle.
///
/// # Safety
/// There are `count` keys, and at least one.
pub unsafe fn is_even(
    call: &Call,
    keys: &Array<u32>,
    count: usize,
    limit: u32,
    shift: u32,
) -> Result<bool> {
    let commonest = &call.scalar()?;
    // SAFETY: the caller promises the same.
    unsafe {
        call.launch(1, &ProbeBuckets { keys, count: count as u32, limit, shift, commonest })
    }?;
    Ok(commonest.read()? <= call.tuning.most_probes_in_a_bucket)
}

/// Where each value of `key >> shift` up to `last` begins.
fn key_splits(call: &Call, sorted: &Sorted, shift: u32, last: usize) -> Result<Array<i64>> {
    let splits = call.array(&[last + 1])?;
    let (keys, records) = (&sorted.keys, &sorted.count);
    let kernel = KeySplits { keys, records, shift, last: last as u32, splits: &splits };
    // SAFETY: a sort leaves as many keys as it counts, and there is a split for each value.
    unsafe { call.launch(call.looping(last + 1), &kernel) }?;
    Ok(splits)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_many_records_with_several_for_each_key_are_probed() {
        let probed = |records, keys| worth_a_probe(records, keys, &Tuning::MEASURED);
        assert!(probed(32_000_000, 1_000_000));
        assert!(!probed(1_000_000, 1_000) && !probed(32_000_000, 16_000_000));
    }
}
