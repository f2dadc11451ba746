//! Finishing buckets into one list for each key, where keys are dense.

use pointmill_core::Result;
use rayon::prelude::*;

use super::buckets::{Buckets, for_each_piece, gather};
use super::counting;
use super::record::{Record, Value};
use crate::cpu::Cpu;
use crate::memory::Array;

impl<V: Value> Buckets<u32, V> {
    /// Gives each value to `place` with its position in key order, and returns where each of the
    /// `keys` begins.
    pub fn into_lists(
        self,
        cpu: &Cpu,
        keys: usize,
        place: impl Fn(usize, V) + Copy + Sync,
    ) -> Result<Array<i64>> {
        let mut splits = cpu.array::<i64>(&[keys + 1])?;
        let total = self.total();
        splits[keys] = total as i64;
        let firsts: Vec<usize> = (self.sizes().iter())
            .scan(0, |next, size| Some(std::mem::replace(next, *next + size)))
            .collect();
        let fits_cache = |size: usize| size <= 2 * cpu.tuning.most_chunk;
        let largest = self.sizes().iter().copied().filter(|&size| fits_cache(size)).max();
        let least_task = cpu.tuning.least_chunk * self.sizes().len() / (total + keys).max(1);
        let buckets = splits[..keys].par_chunks_mut(1 << self.shift()).enumerate();
        buckets.with_min_len(least_task.max(1)).try_for_each_init(
            || Spare::new(cpu, largest.unwrap_or(0)),
            |spare, (number, splits)| {
                let bucket = Bucket {
                    pieces: self.pieces(number),
                    size: self.sizes()[number],
                    first_key: number << self.shift(),
                    first_position: firsts[number],
                };
                if bucket.size == 0 {
                    splits.fill(bucket.first_position as i64);
                    Ok(())
                } else if fits_cache(bucket.size) {
                    let spare = spare.as_mut().map_err(|error| error.clone())?;
                    bucket.list_in_cache(cpu, spare, splits, place)
                } else {
                    bucket.list_in_shares(cpu, splits, place)
                }
            },
        )?;
        Ok(splits)
    }
}

struct Bucket<'a, V> {
    pieces: Vec<&'a [Record<u32, V>]>,
    size: usize,
    first_key: usize,
    first_position: usize,
}

/// Where one thread sorts bucket after bucket.
struct Spare<V> {
    records: Array<Record<u32, V>>,
    values: Array<V>,
}

impl<V: Value> Spare<V> {
    fn new(cpu: &Cpu, size: usize) -> Result<Self> {
        Ok(Self { records: cpu.array(&[size])?, values: cpu.array(&[size])? })
    }
}

impl<V: Value> Bucket<'_, V> {
    /// Memory is read once and written in sequence. Only the cache sees scattered stores.
    fn list_in_cache(
        &self,
        cpu: &Cpu,
        spare: &mut Spare<V>,
        splits: &mut [i64],
        place: impl Fn(usize, V),
    ) -> Result<()> {
        let (records, values) = (&mut spare.records[..self.size], &mut spare.values[..self.size]);
        let (list, first) = (self.list(), self.first_position);
        let cursors = &mut *cpu.array::<u32>(&[splits.len()])?;
        gather(&self.pieces, records);
        cursors.fill(0);
        counting::count(records, cursors, list);
        let mut next = 0;
        for (split, cursor) in splits.iter_mut().zip(&mut *cursors) {
            *split = (first + next as usize) as i64;
            next += std::mem::replace(cursor, next);
        }
        counting::scatter(records, cursors, list, |at, record| values[at] = record.value());
        (first..).zip(values).for_each(move |(position, value)| place(position, *value));
        Ok(())
    }

    /// A crowded bucket is shared among threads, each with counters of its own.
    fn list_in_shares(
        &self,
        cpu: &Cpu,
        splits: &mut [i64],
        place: impl Fn(usize, V) + Copy + Sync,
    ) -> Result<()> {
        let (keys, list) = (splits.len(), self.list());
        let shares = self.size / cpu.tuning.crowd.max(keys);
        let shares = shares.clamp(1, 2 * rayon::current_num_threads());
        let shares = || self.pieces.par_chunks(self.pieces.len().div_ceil(shares));
        if shares().len() > 1 {
            cpu.paths.record("lists.crowded");
        }
        // The padding keeps two threads' counters out of one cache line.
        let stride = keys + 16;
        let cursors = &mut *cpu.array::<u32>(&[shares().len(), stride])?;
        shares().zip(cursors.par_chunks_mut(stride)).for_each(|(pieces, counts)| {
            counts.fill(0);
            for_each_piece(pieces, move |piece| counting::count(piece, counts, list));
        });
        let mut next = self.first_position as u32;
        for (key, split) in splits.iter_mut().enumerate() {
            *split = next.into();
            for cursor in cursors[key..].iter_mut().step_by(stride) {
                next += std::mem::replace(cursor, next);
            }
        }
        let tasks = shares().zip(cursors.par_chunks_mut(stride));
        tasks.for_each(|(pieces, cursors)| scatter(pieces, cursors, list, place));
        Ok(())
    }

    /// Which of the bucket's lists a record goes to.
    fn list(&self) -> impl Fn(&Record<u32, V>) -> usize + Copy + Sync + use<V> {
        let first_key = self.first_key;
        move |record| record.key() as usize - first_key
    }
}

/// Takes its closures by value, so that what they hold stays in registers across the stores.
#[inline(never)]
fn scatter<V: Value>(
    pieces: &[&[Record<u32, V>]],
    cursors: &mut [u32],
    list: impl Fn(&Record<u32, V>) -> usize,
    place: impl Fn(usize, V),
) {
    for_each_piece(
        pieces,
        #[inline(always)]
        |piece| {
            counting::scatter(piece, cursors, &list, |position, record| {
                place(position, record.value())
            })
        },
    );
}
