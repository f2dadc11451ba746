//! Grouping points by cell, with a stable sort by key.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use pointmill_core::{Batch, Buffer, Dropped, Result};
use rayon::prelude::*;

use super::{GriddedPoints, KeyLayout, Tally};
use crate::cpu::Cpu;
use crate::memory::Array;
use crate::parallel::{Shared, partition_point};
use crate::sort::{Buckets, Groups, Key, Record, Value, sort_in_place};
use crate::tuning::KeyWidth;

/// What a record says of its point.
pub trait Member: Value {
    fn new(point: u32, score: u32) -> Self;

    fn point(self) -> u32;
}

impl Member for u32 {
    #[inline(always)]
    fn new(point: u32, _: u32) -> Self {
        point
    }

    #[inline(always)]
    fn point(self) -> u32 {
        self
    }
}

/// The score above the point, so that the least is the winner.
impl Member for u64 {
    #[inline(always)]
    fn new(point: u32, score: u32) -> Self {
        u64::from(score) << 32 | u64::from(point)
    }

    #[inline(always)]
    fn point(self) -> u32 {
        self as u32
    }
}

/// Runs `$body` with `$cells` bound to the [`Cells`] of `$points`, under the narrowest key that fits.
macro_rules! with_cells {
    ($cpu:expr, $points:expr, |$cells:ident| $body:expr) => {{
        let layout = $points.sort_layout($cpu);
        if layout.bits <= u32::BITS
            && layout.lowest_axis == 0
            && $cpu.tuning.least_key_width == $crate::tuning::KeyWidth::Bits32
        {
            let $cells = $crate::grid::Cells::<u32, _>::new($cpu, $points, layout)?;
            $body
        } else {
            let $cells = $crate::grid::Cells::<u64, _>::new($cpu, $points, layout)?;
            $body
        }
    }};
}
pub(crate) use with_cells;

impl GriddedPoints<'_> {
    pub fn sort_layout(&self, cpu: &Cpu) -> KeyLayout {
        KeyLayout::fields(self.batch.clouds(), &self.spans, cpu.tuning.least_key_width)
    }

    /// Writes a record for each point of `range` that is kept, and says how many there are.
    pub fn records<K: Key, M: Member>(
        &self,
        range: Range<usize>,
        layout: &KeyLayout,
        tally: &Tally,
        records: &mut [Record<K, M>],
    ) -> usize {
        let mut made = 0;
        self.locate::<K>(range, layout, tally, &mut |block| {
            let (first, records) = (block.points.start, &mut records[made..][..block.points.len()]);
            let located = (first as u32..).zip(block.keys.iter().zip(&block.scores));
            let all = located
                .map(|(point, (&key, &score))| Record::new(key.into(), M::new(point, score)));
            if block.are_all_kept {
                records.iter_mut().zip(all).for_each(|(into, record)| *into = record);
                made += records.len();
            } else {
                let mut kept = 0;
                for (record, &fault) in all.zip(&block.faults[..records.len()]) {
                    records[kept] = record;
                    kept += usize::from(fault == 0);
                }
                made += kept;
            }
        });
        made
    }
}

/// The occupied cells in key order, each with its points in ascending order.
pub struct Cells<'a, K, M> {
    points: &'a GriddedPoints<'a>,
    layout: KeyLayout,
    pub groups: Groups<K, M>,
    pub dropped: Dropped,
}

impl<'a, K: Key, M: Member> Cells<'a, K, M> {
    pub fn new(cpu: &Cpu, points: &'a GriddedPoints<'a>, layout: KeyLayout) -> Result<Self> {
        let tally = Tally::default();
        let make =
            |range, records: &mut [Record<K, M>]| points.records(range, &layout, &tally, records);
        let sorted = Buckets::new(cpu, points.count(), 1, layout.bits, &make)?.into_sorted(cpu)?;
        let mut groups = Groups::new(cpu, sorted)?;
        let mut axes_left = layout.lowest_axis;
        while axes_left > 0 {
            (groups, axes_left) =
                refine(cpu, points, groups, axes_left, cpu.tuning.least_key_width)?;
        }
        Ok(Self { points, layout, groups, dropped: tally.into_dropped() })
    }

    /// `[count, D]`: the cell of group `chosen(n)` in row `n`.
    pub fn coords(
        &self,
        cpu: &Cpu,
        count: usize,
        chosen: impl Fn(usize) -> usize + Sync,
        reversed: bool,
    ) -> Result<Buffer> {
        let (members, spans) = (self.groups.members(), &self.points.spans[..]);
        if self.layout.lowest_axis == 0 {
            let key_of = |row| members(chosen(row))[0].key();
            return self.layout.coords(cpu, spans, count, key_of, reversed);
        }
        let coords = cpu.fill_rows(count, spans.len(), |row, cell| {
            let point = members(chosen(row))[0].value().point() as usize;
            (0..cell.len()).for_each(|axis| cell[axis] = self.points.cell(point, axis));
            if reversed {
                cell.reverse();
            }
        })?;
        Ok(coords.into_buffer(&[count, spans.len()]))
    }

    /// `[N]`: `n` for the points of group `chosen(n)`, and -1 for the others.
    pub fn point_labels(
        &self,
        cpu: &Cpu,
        count: usize,
        chosen: impl Fn(usize) -> usize + Sync,
    ) -> Result<Buffer> {
        let mut labels = cpu.filled(self.points.count(), -1)?;
        let (slots, members) = (i32::shared(&mut labels), self.groups.members());
        let label = |records: &[Record<K, M>], n: usize| {
            for record in records {
                slots[record.value().point() as usize].store(n as i32, Relaxed);
            }
        };
        cpu.chunks(count).for_each(|range| {
            for n in range {
                match members(chosen(n)) {
                    few if few.len() <= cpu.tuning.crowd => label(few, n),
                    many => many.par_chunks(cpu.tuning.most_chunk).for_each(|some| label(some, n)),
                }
            }
        });
        Ok(labels.into_vector())
    }
}

/// Splits the groups by more of the first `axes`, under keys that begin with each group's rank.
/// Also gives how many axes are left after that.
fn refine<K: Key, M: Member>(
    cpu: &Cpu,
    points: &GriddedPoints<'_>,
    groups: Groups<K, M>,
    axes: usize,
    width: KeyWidth,
) -> Result<(Groups<K, M>, usize)> {
    let layout = KeyLayout::fields(groups.count(), &points.spans[..axes], width);
    let Groups { mut records, starts } = groups;
    let chunk = cpu.tuning.chunk(records.len());
    records.par_chunks_mut(chunk).enumerate().for_each(|(n, records)| {
        let mut group = starts.partition_point(|&start| start as usize <= n * chunk) - 1;
        for (position, record) in (n * chunk..).zip(records) {
            group += usize::from(starts[group + 1] as usize == position);
            let field = |axis: usize| {
                let cell = points.cell(record.value().point() as usize, axis);
                u64::from(cell.abs_diff(points.spans[axis].first)) * layout.steps[axis]
            };
            let fields: u64 = (layout.lowest_axis..axes).map(field).sum();
            *record = Record::new(group as u64 * layout.prefix_step + fields, record.value());
        }
    });
    drop(starts);
    sort_in_place(cpu, &mut records)?;
    Ok((Groups::new(cpu, records)?, layout.lowest_axis))
}

/// Where each cloud begins among `count` cells that are ordered by cloud, given a point of each.
pub fn cloud_starts(
    cpu: &Cpu,
    batch: &Batch,
    count: usize,
    point_of: impl Fn(usize) -> u32 + Sync,
) -> Result<Array<i64>> {
    let splits = batch.splits();
    cpu.tabulate(splits.len(), |cloud| {
        partition_point(count, |cell| i64::from(point_of(cell)) < splits[cloud]) as i64
    })
}
