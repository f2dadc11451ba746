//! The runs of equal keys in sorted records.

use std::ops::Range;

use pointmill_core::Result;

use super::record::{Key, Record, Value};
use crate::cpu::Cpu;
use crate::memory::Array;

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
