//! Sampling through a table that holds each cell's least score and index.

use std::ops::Range;

use pointmill_core::{Result, SampleJob, Samples};
use rayon::prelude::*;

use crate::cpu::Cpu;
use crate::grid::{BLOCK, GriddedPoints, KeyLayout, Member, Tally, cloud_starts};
use crate::memory::Array;
use crate::parallel::{Shared, lower_to};
use crate::simd::vectorized;

pub const EMPTY: u64 = u64::MAX;

pub fn sample(
    cpu: &Cpu,
    job: &SampleJob<'_>,
    points: &GriddedPoints<'_>,
    cells: usize,
) -> Result<Samples> {
    cpu.paths.record("sample.table");
    let (layout, tally) = (KeyLayout::dense(&points.spans), Tally::default());
    let mut table = cpu.filled(cells, EMPTY)?;
    let shared = u64::shared(&mut table);
    cpu.chunks(points.count()).for_each(|range| {
        let (mut slots, mut bids) = ([0; BLOCK], [EMPTY; BLOCK]);
        points.locate::<u32>(range, &layout, &job.rule(), &tally, &mut |block| {
            vectorized(
                #[inline(always)]
                || {
                    for n in 0..BLOCK {
                        let bid = Member::new((block.points.start + n) as u32, block.scores[n]);
                        let is_kept = block.faults[n] == 0;
                        slots[n] = if is_kept { block.keys[n] } else { 0 };
                        bids[n] = if is_kept { bid } else { EMPTY };
                    }
                    lower_to(shared, &slots[..block.points.len()], &bids[..block.points.len()]);
                },
            );
        });
    });
    let table = &*table;
    let winners = cpu.select(cells, |range| {
        table[range].iter().map(|&bid| (bid.point() as i32, bid != EMPTY))
    })?;
    let occupied = |range: Range<usize>| range.map(|key| (key as u32, table[key] != EMPTY));
    let keys = job.wants_coords().then(|| cpu.select(cells, occupied));
    result(cpu, job, points, winners, keys.transpose()?, tally)
}

/// The result, from the winners and, if coords are wanted, their dense keys.
pub fn result(
    cpu: &Cpu,
    job: &SampleJob<'_>,
    points: &GriddedPoints<'_>,
    winners: Array<i32>,
    keys: Option<Array<u32>>,
    tally: Tally,
) -> Result<Samples> {
    let splits = cloud_starts(cpu, points.batch(), winners.len(), |n| winners[n] as u32)?;
    let coords = keys.as_deref().map(|keys| {
        let spans = &points.spans;
        KeyLayout::dense(spans).coords(cpu, spans, keys.len(), |n| keys[n].into(), false)
    });
    let (coords, dropped) = (coords.transpose()?, tally.into_dropped().into());
    // SAFETY: the cells are those of kept points, so they lie in the grid.
    Ok(unsafe {
        job.result(winners.into_vector(), splits.into_vector(), coords, None, None, dropped)
    })
}
