//! Finishing buckets into one list for each key, where keys are dense.

use std::ops::Range;

use pointmill_core::Result;
use rayon::prelude::*;

use super::buckets::{Buckets, for_each_piece};
use super::counting;
use super::record::{Record, Value};
use crate::cpu::Cpu;
use crate::memory::Array;

impl<V: Value> Buckets<u32, V> {
    /// Gives each value to `place` with its position in key order, and returns where each of the
    /// `keys` begins. `prepare` is told of positions that will soon be placed.
    pub fn into_lists(
        self,
        cpu: &Cpu,
        keys: usize,
        prepare: impl Fn(Range<usize>) + Copy + Sync,
        place: impl Fn(usize, V) + Copy + Sync,
    ) -> Result<Array<i64>> {
        let mut splits = cpu.array::<i64>(&[keys + 1])?;
        let total = self.total();
        splits[keys] = total as i64;
        let firsts: Vec<usize> = (self.sizes().iter())
            .scan(0, |next, size| Some(std::mem::replace(next, *next + size)))
            .collect();
        let least_task = cpu.tuning.least_chunk * self.sizes().len() / (total + keys).max(1);
        let buckets = splits[..keys].par_chunks_mut(1 << self.shift()).enumerate();
        buckets.with_min_len(least_task.max(1)).try_for_each(|(bucket, splits)| {
            self.list_bucket(cpu, bucket, firsts[bucket], splits, prepare, place)
        })?;
        Ok(splits)
    }

    fn list_bucket(
        &self,
        cpu: &Cpu,
        bucket: usize,
        first: usize,
        splits: &mut [i64],
        prepare: impl Fn(Range<usize>) + Copy + Sync,
        place: impl Fn(usize, V) + Copy + Sync,
    ) -> Result<()> {
        let (size, keys) = (self.sizes()[bucket], splits.len());
        if size == 0 {
            splits.fill(first as i64);
            return Ok(());
        }
        // A crowded bucket is shared among threads, each with counters of its own.
        let pieces = self.pieces(bucket);
        let shares = (size / cpu.tuning.crowd.max(keys)).clamp(1, 2 * rayon::current_num_threads());
        let shares = || pieces.par_chunks(pieces.len().div_ceil(shares));
        if shares().len() > 1 {
            cpu.paths.record("lists.crowded");
        }
        let first_key = bucket << self.shift();
        let list = move |record: &Record<u32, V>| record.key() as usize - first_key;
        // The padding keeps two threads' counters out of one cache line.
        let stride = keys + 16;
        let mut cursors = cpu.array::<u32>(&[shares().len(), stride])?;
        let cursors = &mut *cursors;
        let fits_cache = size <= 2 * cpu.tuning.most_chunk;
        shares().zip(cursors.par_chunks_mut(stride)).for_each(|(pieces, counts)| {
            counts.fill(0);
            let mut prepared = first;
            for_each_piece(pieces, move |piece| {
                if fits_cache {
                    prepare(prepared..prepared + piece.len());
                    prepared += piece.len();
                }
                counting::count(piece, counts, list);
            });
        });
        let mut next = first as u32;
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
