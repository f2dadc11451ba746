//! Sampling through a table that holds each cell's least score and index.

use pointmill_core::{Result, SampleJob, Samples};
use rayon::prelude::*;

use crate::Cpu;
use crate::grid::{BLOCK, GriddedPoints, KeyLayout, Member, Tally, cloud_starts};
use crate::parallel::{Shared, lower_to};
use crate::simd::vectorized;

const EMPTY: u64 = u64::MAX;

pub fn sample(
    cpu: &Cpu,
    job: &SampleJob<'_>,
    points: &GriddedPoints<'_>,
    cells: usize,
) -> Result<Samples> {
    let (layout, tally) = (KeyLayout::dense(&points.spans), Tally::default());
    let mut table = cpu.filled(cells, EMPTY)?;
    let shared = u64::shared(&mut table);
    cpu.chunks(points.count()).for_each(|range| {
        let (mut slots, mut bids) = ([0; BLOCK], [EMPTY; BLOCK]);
        points.locate(range, &layout, &tally, &mut |block| {
            vectorized(
                #[inline(always)]
                || {
                    for n in 0..BLOCK {
                        let bid = Member::new((block.points.start + n) as u32, block.scores[n]);
                        let is_kept = block.faults[n] == 0;
                        slots[n] = if is_kept { block.keys[n] as u32 } else { 0 };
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
    let splits = cloud_starts(cpu, points.batch(), winners.len(), |n| winners[n] as u32)?;
    let coords = job.wants_coords().then(|| {
        let keys = cpu.select(cells, |range| range.map(|key| (key as u32, table[key] != EMPTY)))?;
        let (keys, spans) = (&*keys, &points.spans[..]);
        let decode = |n: usize, cell: &mut [i32]| layout.decode(keys[n].into(), spans, cell);
        Ok(cpu.fill_rows(keys.len(), spans.len(), decode)?.into_buffer(&[keys.len(), spans.len()]))
    });
    let (coords, dropped) = (coords.transpose()?, tally.into_dropped().into());
    Ok(job.result(winners.into_vector(), splits.into_vector(), coords, None, None, dropped))
}
