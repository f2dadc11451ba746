//! Stable parallel sorting of records by an integer key.
//!
//! Each chunk of the input is made and ordered by its top digit in the cache, then stored once
//! ([`Buckets`]). Each bucket is then collected from all chunks and finished in the cache too,
//! either into sorted records or straight into lists.

mod buckets;
mod counting;
mod lists;
mod radix;

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use pointmill_core::Result;

pub use buckets::{Buckets, for_each_piece};
pub(crate) use radix::sort_in_place;

use crate::Cpu;
use crate::memory::Array;

pub trait Key: Pod + Send + Sync + Into<u64> {
    /// The low bits of `key`.
    fn of(key: u64) -> Self;

    /// `self + count * step`, wrapping.
    fn advanced(self, count: u32, step: Self) -> Self;
}

macro_rules! key {
    ($($integer:ident),*) => {$(
        impl Key for $integer {
            #[inline(always)]
            fn of(key: u64) -> Self {
                key as Self
            }

            #[inline(always)]
            fn advanced(self, count: u32, step: Self) -> Self {
                self.wrapping_add(step.wrapping_mul(count as Self))
            }
        }
    )*};
}

key!(u32, u64);

pub trait Value: Pod + Send + Sync {}
impl<V: Pod + Send + Sync> Value for V {}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub struct Record<K, V> {
    key: K,
    value: V,
}

impl<K: Key, V: Value> Record<K, V> {
    #[inline(always)]
    pub fn new(key: u64, value: V) -> Self {
        Self { key: K::of(key), value }
    }

    #[inline(always)]
    pub fn key(self) -> u64 {
        { self.key }.into()
    }

    #[inline(always)]
    pub fn value(self) -> V {
        self.value
    }
}

/// The bits that the numbers below `count` need.
pub fn bits_below(count: u64) -> u32 {
    u64::BITS - count.saturating_sub(1).leading_zeros()
}

/// Sorted records, and where each run of one key begins.
pub struct Groups<K, V> {
    pub records: Array<Record<K, V>>,
    pub starts: Array<u32>,
}

impl<K: Key, V: Value> Groups<K, V> {
    pub fn new(cpu: &Cpu, records: Array<Record<K, V>>) -> Result<Self> {
        let sorted = &*records;
        // Each record is compared with the next; the two ends are always boundaries.
        let starts = cpu.select(sorted.len() + 1, |range: Range<usize>| {
            range.map(move |position| {
                let differs = match (sorted.get(position.wrapping_sub(1)), sorted.get(position)) {
                    (Some(before), Some(after)) => before.key() != after.key(),
                    _ => true,
                };
                (position as u32, differs)
            })
        })?;
        Ok(Self { records, starts })
    }

    pub fn count(&self) -> usize {
        self.starts.len() - 1
    }

    /// A function from a group to its records.
    #[inline(always)]
    pub fn members<'a>(&'a self) -> impl Fn(usize) -> &'a [Record<K, V>] + Copy + Sync {
        let (records, starts) = (&*self.records, &*self.starts);
        move |group| &records[starts[group] as usize..starts[group + 1] as usize]
    }
}
