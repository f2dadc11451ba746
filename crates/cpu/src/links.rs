//! A caller's lists, checked, and without their entries of -1.

use std::ops::Range;

use ndarray::{ArrayView1, aview1};
use pointmill_core::{Error, Links, Result, Rows};
use rayon::prelude::*;

use crate::copy::Packed;
use crate::cpu::Cpu;
use crate::take::checked_indices;

/// Lists whose every entry is below their limit, or -1.
pub struct Checked<'a> {
    pub indices: Packed<'a, i32>,
    pub splits: Packed<'a, i64>,
}

impl<'a> Checked<'a> {
    pub fn new(cpu: &Cpu, links: &Links<'a>) -> Result<Self> {
        let (entries, lists) = (links.indices().len(), links.row_count());
        let splits = match links.rows() {
            Rows::Splits(view) => Packed::of(cpu, view)?,
            Rows::Width(width) => {
                Packed::Made(cpu.tabulate(lists + 1, |list| (list * width) as i64)?)
            }
        };
        if !links.is_trusted() {
            check_splits(cpu, aview1(&splits), entries, |at, before, value| {
                links.bad_split(at, before, value)
            })?;
        }
        Ok(Self { indices: entries_of(cpu, links)?, splits })
    }

    pub fn lists(&self) -> usize {
        self.splits.len() - 1
    }

    /// The entries of `list`.
    #[inline]
    pub fn range(&self, list: usize) -> Range<usize> {
        self.splits[list] as usize..self.splits[list + 1] as usize
    }

    /// The lists without their entries of -1.
    pub fn closed_up(self, cpu: &Cpu) -> Result<Self> {
        let all = &*self.indices;
        if !all.par_chunks(cpu.tuning.most_chunk).any(|chunk| chunk.contains(&-1)) {
            return Ok(self);
        }
        let kept =
            cpu.select(all.len(), |range| all[range].iter().map(|&index| (index, index >= 0)))?;
        let members = |list| all[self.range(list)].iter().filter(|&&index| index >= 0).count();
        let splits = cpu.running_totals(self.lists(), members)?;
        Ok(Self { indices: Packed::Made(kept), splits: Packed::Made(splits) })
    }
}

/// Gives the `error` for the position, the predecessor and the value of the first bad split.
pub fn check_splits(
    cpu: &Cpu,
    splits: ArrayView1<'_, i64>,
    entries: usize,
    error: impl FnOnce(usize, i64, i64) -> Error,
) -> Result<()> {
    let (last, end) = (splits.len() - 1, entries as i64);
    let previous = |position: usize| position.checked_sub(1).map_or(0, |n| splits[n]);
    let is_bad = |position: usize| {
        let value = splits[position];
        !(previous(position)..=end).contains(&value)
            || (position == 0 && value != 0)
            || (position == last && value != end)
    };
    let first = cpu.find_first(splits.len(), is_bad);
    first.map_or(Ok(()), |position| Err(error(position, previous(position), splits[position])))
}

/// The checked entries alone.
pub fn entries_of<'a>(cpu: &Cpu, links: &Links<'a>) -> Result<Packed<'a, i32>> {
    if links.is_trusted() {
        return Packed::of(cpu, links.indices());
    }
    checked_indices(cpu, links.indices(), -1..links.limit() as i64, links.bad_index())
}
