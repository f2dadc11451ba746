//! Finishing buckets into sorted records.

use pointmill_core::Result;
use rayon::prelude::*;

use super::buckets::{Buckets, gather};
use super::pass::pass;
use super::record::{Key, Record, Value};
use crate::cpu::Cpu;
use crate::memory::Array;
use crate::parallel::split;
use crate::simd::vectorized;

const MOST_DIGIT_BITS: u32 = 11;

/// Up to this many records, comparing is quicker than counting.
const FEW: usize = 32;

impl<K: Key, V: Value> Buckets<K, V> {
    pub fn into_sorted(self, cpu: &Cpu) -> Result<Array<Record<K, V>>> {
        let mut sorted = cpu.array(&[self.total()])?;
        self.sort_into(cpu, &mut sorted)?;
        Ok(sorted)
    }

    fn sort_into(self, cpu: &Cpu, sorted: &mut [Record<K, V>]) -> Result<()> {
        let share = sorted.len() / rayon::current_num_threads();
        let crowd = share.max(cpu.tuning.most_chunk).min(cpu.tuning.crowd);
        let largest = self.sizes().iter().copied().filter(|&size| size <= crowd).max().unwrap_or(0);
        let least_task = cpu.tuning.least_chunk * self.sizes().len() / sorted.len().max(1);
        let mut buckets = split(sorted, self.sizes().iter().copied());
        buckets.par_iter_mut().enumerate().with_min_len(least_task.max(1)).try_for_each_init(
            || cpu.array(&[largest]),
            |spare, (bucket, records)| -> Result<()> {
                let pieces = self.pieces(bucket);
                if records.len() > crowd {
                    let parts = split(records, pieces.iter().map(|piece| piece.len()));
                    let copies = parts.into_par_iter().zip(pieces);
                    copies.for_each(|(into, from)| into.copy_from_slice(from));
                } else {
                    gather(&pieces, records);
                    let spare = spare.as_mut().map_err(|error| error.clone())?;
                    sort_in_cache(records, &mut spare[..records.len()]);
                }
                Ok(())
            },
        )?;
        drop(self);
        buckets.retain(|records| records.len() > crowd);
        buckets.into_par_iter().try_for_each(|records| {
            cpu.paths.record("sort.crowded");
            sort_in_place(cpu, records)
        })
    }
}

/// Sorts with all threads, by the bits in which the keys differ.
pub fn sort_in_place<K: Key, V: Value>(cpu: &Cpu, records: &mut [Record<K, V>]) -> Result<()> {
    let Some(first) = records.first().map(|record| record.key()) else { return Ok(()) };
    let chunks = records.par_chunks(cpu.tuning.chunk(records.len()));
    let differing = chunks.map(|chunk| differing_bits(chunk, first)).reduce(|| 0, |a, b| a | b);
    if differing == 0 {
        return Ok(());
    }
    let buckets = Buckets::new(cpu, records.len(), 1, differing.ilog2() + 1, &|range, into| {
        into.copy_from_slice(&records[range]);
        into.len()
    })?;
    buckets.sort_into(cpu, records)
}

fn differing_bits<K: Key, V: Value>(records: &[Record<K, V>], key: u64) -> u64 {
    vectorized(
        #[inline(always)]
        || records.iter().fold(0, |bits, record| bits | (record.key() ^ key)),
    )
}

fn sort_in_cache<K: Key, V: Value>(records: &mut [Record<K, V>], spare: &mut [Record<K, V>]) {
    if records.len() <= FEW {
        return records.sort_by_key(|record| record.key());
    }
    let most_bits = MOST_DIGIT_BITS.min(records.len().ilog2());
    let mut differing = differing_bits(records, records[0].key());
    let mut counts = [0; 1 << MOST_DIGIT_BITS];
    let (mut from, mut into, mut in_spare) = (records, spare, false);
    while differing != 0 {
        let shift = differing.trailing_zeros();
        let left = differing.ilog2() + 1 - shift;
        let bits = left.div_ceil(left.div_ceil(most_bits));
        pass(from, into, shift, &mut counts[..1 << bits]);
        differing &= !(((1 << bits) - 1) << shift);
        (from, into, in_spare) = (into, from, !in_spare);
    }
    if in_spare {
        into.copy_from_slice(from);
    }
}
