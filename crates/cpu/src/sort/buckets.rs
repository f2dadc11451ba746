//! The first pass of a sort: records ordered by their top digit, chunk by chunk.

use std::ops::Range;

use pointmill_core::Result;
use rayon::prelude::*;

use super::pass::pass;
use super::record::{Key, Record, Value, bits_below};
use crate::cpu::Cpu;
use crate::memory::Array;
use crate::parallel::{pieces, split};
use crate::simd::prefetch;

/// More buckets would make their pieces too short to read at full speed.
const MOST_DIGIT_BITS: u32 = 10;

/// Some items of the input, and the most records that they make.
pub type Chunk = (Range<usize>, usize);

/// Writes the records of a range of items, and says how many there are.
pub type Make<'a, K, V> = dyn Fn(Range<usize>, &mut [Record<K, V>]) -> usize + Sync + 'a;

pub struct Buckets<K, V> {
    records: Array<Record<K, V>>,
    chunk_starts: Vec<usize>,
    /// For each chunk, where each bucket begins in it and where the last one ends.
    bounds: Array<u32>,
    sizes: Vec<usize>,
    shift: u32,
}

impl<K: Key, V: Value> Buckets<K, V> {
    /// Buckets for `items` that make at most `most_each` records each.
    ///
    /// Keys must agree in all but their low `key_bits`.
    pub fn new(
        cpu: &Cpu,
        items: usize,
        most_each: usize,
        key_bits: u32,
        make: &Make<'_, K, V>,
    ) -> Result<Self> {
        let chunks = pieces(0..items, cpu.tuning.chunk_rows(items, most_each));
        let chunks = chunks.map(|range| (range.clone(), range.len() * most_each));
        Self::of_chunks(cpu, chunks.collect(), key_bits, make)
    }

    /// As [`new`](Self::new), for chunks that the caller has measured.
    pub fn of_chunks(
        cpu: &Cpu,
        chunks: Vec<Chunk>,
        key_bits: u32,
        make: &Make<'_, K, V>,
    ) -> Result<Self> {
        let rooms = || chunks.iter().map(|&(_, room)| room);
        let (total, largest) = (rooms().sum::<usize>(), rooms().max().unwrap_or(0));
        let digit_bits = digit_bits(cpu, total).min(key_bits);
        let (count, shift) = (1 << digit_bits, (key_bits - digit_bits).min(63));
        let mut records = cpu.array(&[total])?;
        let mut bounds = cpu.array::<u32>(&[chunks.len(), count + 1])?;
        let chunk_starts =
            rooms().scan(0, |next, room| Some(std::mem::replace(next, *next + room))).collect();
        let tasks = split(&mut records, rooms()).into_par_iter().zip(&chunks);
        tasks.zip(bounds.par_chunks_mut(count + 1)).try_for_each_init(
            || cpu.array(&[largest]),
            |spare, ((into, (items, room)), bounds)| -> Result<()> {
                let spare = &mut spare.as_mut().map_err(|error| error.clone())?[..*room];
                let made = make(items.clone(), spare);
                bounds[0] = 0;
                pass(&spare[..made], into, shift, &mut bounds[1..]);
                Ok(())
            },
        )?;
        let mut sizes = vec![0; count];
        for bounds in bounds.chunks_exact(count + 1) {
            for ((size, start), end) in sizes.iter_mut().zip(bounds).zip(&bounds[1..]) {
                *size += (end - start) as usize;
            }
        }
        Ok(Self { records, chunk_starts, bounds, sizes, shift })
    }

    /// The records in each bucket.
    pub fn sizes(&self) -> &[usize] {
        &self.sizes
    }

    /// The bits of a key below the digit.
    pub fn shift(&self) -> u32 {
        self.shift
    }

    pub fn total(&self) -> usize {
        self.sizes.iter().sum()
    }

    /// The records of `bucket` in input order, in as many pieces as there are chunks that have any.
    pub fn pieces(&self, bucket: usize) -> Vec<&[Record<K, V>]> {
        let records = &*self.records;
        let chunks = self.bounds.chunks_exact(self.sizes.len() + 1).zip(&self.chunk_starts);
        let mut pieces = Vec::with_capacity(chunks.len());
        let piece = |(bounds, &start): (&[u32], &usize)| {
            &records[start + bounds[bucket] as usize..start + bounds[bucket + 1] as usize]
        };
        pieces.extend(chunks.map(piece).filter(|piece| !piece.is_empty()));
        pieces
    }
}

/// Visits a bucket's pieces in turn. They lie far apart, so each is fetched ahead of its turn.
#[inline(always)]
pub fn for_each_piece<R>(pieces: &[&[R]], mut visit: impl FnMut(&[R])) {
    /// In a longer piece the processor's own prefetcher takes over.
    const MOST_RECORDS: usize = 128;
    const AHEAD: usize = 6;
    for (n, piece) in pieces.iter().enumerate() {
        if let Some(later) = pieces.get(n + AHEAD) {
            prefetch(&later[..later.len().min(MOST_RECORDS)]);
        }
        visit(piece);
    }
}

/// Copies the pieces one after another. They must fill `into`.
pub fn gather<R: Copy>(pieces: &[&[R]], mut into: &mut [R]) {
    for_each_piece(pieces, |piece| {
        into.split_off_mut(..piece.len()).expect("room for all").copy_from_slice(piece);
    });
}

/// Enough buckets that each is a fraction of a chunk, were the keys spread evenly.
fn digit_bits(cpu: &Cpu, records: usize) -> u32 {
    let chunk = cpu.tuning.chunk(records);
    let wanted = bits_below((2 * records / chunk) as u64);
    wanted.min(MOST_DIGIT_BITS).min(chunk.ilog2()).max(1)
}
