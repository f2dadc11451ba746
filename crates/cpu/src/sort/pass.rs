//! One pass of a radix sort, on one thread.

use super::counting;
use super::record::{Key, Record, Value};
use crate::simd::{prefetch_for_scatter, vectorized};

/// A stable counting sort by the digit at `shift`. `ends` has a place for each of its values, a
/// power of two, and is left holding where their records end.
pub fn pass<K: Key, V: Value>(
    from: &[Record<K, V>],
    into: &mut [Record<K, V>],
    shift: u32,
    ends: &mut [u32],
) {
    const STRETCH: usize = 16;
    vectorized(
        #[inline(always)]
        move || {
            let mask = ends.len().checked_sub(1).expect("at least one digit value");
            let digit = move |record: &Record<K, V>| (record.key() >> shift) as usize & mask;
            ends.fill(0);
            // A little of `into` is asked for at a time, so that it arrives during the counting.
            let (stretches, rest) = from.as_chunks::<STRETCH>();
            for (from, into) in stretches.iter().zip(into.as_chunks::<STRETCH>().0) {
                prefetch_for_scatter(into);
                counting::count(from, ends, digit);
            }
            counting::count(rest, ends, digit);
            ends.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
            counting::scatter(from, ends, digit, |position, record| into[position] = *record);
        },
    );
}
