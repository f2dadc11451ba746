//! The cell index: points grouped by cell, with a stable sort by key.

use std::sync::atomic::Ordering::Relaxed;

use pointmill_core::{Batch, Buffer, Dropped, Result};
use rayon::prelude::*;

use super::keys::KeyLayout;
use super::locate::{Member, Scorer, Tally};
use super::points::GriddedPoints;
use crate::cpu::Cpu;
use crate::memory::Array;
use crate::parallel::{Shared, partition_point};
use crate::sort::{Buckets, Groups, Key, Record, sort_in_place};
use crate::tuning::KeyWidth;

/// Runs `$body` with `$cells` bound to the [`CellIndex`] of `$points`, under the narrowest key that
/// fits. Its members are what `$scorer` makes of the points.
macro_rules! with_cell_index {
    ($cpu:expr, $points:expr, $scorer:expr, |$cells:ident| $body:expr) => {{
        let (clouds, least) = ($points.batch().clouds(), $cpu.tuning.least_key_width);
        match $crate::grid::KeyLayout::plan(clouds, &$points.spans, least) {
            ($crate::tuning::KeyWidth::Bits32, layout) => {
                let $cells =
                    $crate::grid::CellIndex::<u32, _>::new($cpu, $points, $scorer, layout)?;
                $body
            }
            (_, layout) => {
                let $cells =
                    $crate::grid::CellIndex::<u64, _>::new($cpu, $points, $scorer, layout)?;
                $body
            }
        }
    }};
}
pub(crate) use with_cell_index;

/// The occupied cells in key order, each with its points in ascending order. It never changes, so
/// any number of steps may read one.
pub struct CellIndex<'a, K, M> {
    points: &'a GriddedPoints<'a>,
    layout: KeyLayout,
    groups: Groups<K, M>,
    dropped: Dropped,
}

impl<'a, K: Key, M: Member> CellIndex<'a, K, M> {
    pub fn new(
        cpu: &Cpu,
        points: &'a GriddedPoints<'a>,
        scorer: &impl Scorer<Member = M>,
        layout: KeyLayout,
    ) -> Result<Self> {
        cpu.paths.record(if size_of::<K>() == 4 { "cells.keys-32" } else { "cells.keys-64" });
        let tally = Tally::default();
        let make = |range, records: &mut [Record<K, M>]| {
            points.records(range, &layout, scorer, &tally, records)
        };
        let sorted = Buckets::new(cpu, points.count(), 1, layout.bits, &make)?.into_sorted(cpu)?;
        let mut groups = Groups::new(cpu, sorted)?;
        let mut axes_left = layout.lowest_axis;
        while axes_left > 0 {
            (groups, axes_left) =
                refine(cpu, points, groups, axes_left, cpu.tuning.least_key_width)?;
        }
        Ok(Self { points, layout, groups, dropped: tally.into_dropped() })
    }

    /// A group of records for each occupied cell.
    pub fn groups(&self) -> &Groups<K, M> {
        &self.groups
    }

    /// The points that are in no cell.
    pub fn dropped(&self) -> Dropped {
        self.dropped
    }

    /// `[count, D]`: the cell of the group `members(n)` in row `n`.
    pub fn coords<'r>(
        &'r self,
        cpu: &Cpu,
        count: usize,
        members: impl Fn(usize) -> &'r [Record<K, M>] + Sync,
        reversed: bool,
    ) -> Result<Buffer> {
        let spans = &self.points.spans[..];
        if self.layout.lowest_axis == 0 {
            let key_of = |row| members(row)[0].key();
            return self.layout.coords(cpu, spans, count, key_of, reversed);
        }
        let coords = cpu.fill_rows(count, spans.len(), |row, cell| {
            let point = members(row)[0].value().point() as usize;
            (0..cell.len()).for_each(|axis| cell[axis] = self.points.cell(point, axis));
            if reversed {
                cell.reverse();
            }
        })?;
        Ok(coords.into_buffer(&[count, spans.len()]))
    }

    /// `[N]`: `n` for the points of the group `members(n)`, and -1 for the others.
    pub fn point_labels<'r>(
        &'r self,
        cpu: &Cpu,
        count: usize,
        members: impl Fn(usize) -> &'r [Record<K, M>] + Sync,
    ) -> Result<Buffer> {
        let mut labels = cpu.filled(self.points.count(), -1)?;
        let slots = i32::shared(&mut labels);
        let label = |records: &[Record<K, M>], n: usize| {
            for record in records {
                slots[record.value().point() as usize].store(n as i32, Relaxed);
            }
        };
        cpu.chunks(count).for_each(|range| {
            for n in range {
                match members(n) {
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
    cpu.paths.record("cells.axis-by-axis");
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
