//! Sampling by tiles: runs of consecutive cells, so few that their table fits the cache.

use pointmill_core::{Result, SampleJob, Samples};
use rayon::prelude::*;

use super::table::{self, EMPTY};
use crate::cpu::Cpu;
use crate::grid::{GriddedPoints, KeyLayout, Member, Tally};
use crate::parallel::split;
use crate::simd::vectorized;
use crate::sort::{Buckets, Record, bits_below, for_each_piece};

/// A cell, and a point's score above its index.
type Bid = Record<u32, u64>;

/// A cell and the point that it keeps.
type Winner = Record<u32, u32>;

/// Loads go ahead of stores in batches of this many.
const BATCH: usize = 4;

pub fn sample(
    cpu: &Cpu,
    job: &SampleJob<'_>,
    points: &GriddedPoints<'_>,
    cells: usize,
) -> Result<Samples> {
    cpu.paths.record("sample.tiles");
    let (layout, tally) = (KeyLayout::dense(&points.spans), Tally::default());
    let make = |range, bids: &mut [Bid]| points.records(range, &layout, &job.rule(), &tally, bids);
    let tiles = Buckets::new(cpu, points.count(), 1, bits_below(cells as u64), &make)?;
    let tile_cells = 1 << tiles.shift();
    // One more place than a tile can have winners, so that every cell can be written blindly.
    let rooms = || tiles.sizes().iter().map(|&size| size.min(tile_cells) + 1);
    let mut found = cpu.array::<Winner>(&[rooms().sum()])?;
    let tasks = split(&mut found, rooms()).into_par_iter().enumerate();
    let least_task = cpu.tuning.least_chunk * tiles.sizes().len() / (tiles.total() + cells);
    let found = tasks.with_min_len(least_task.max(1)).map_init(
        || cpu.array(&[tile_cells]),
        |table, (tile, winners)| -> Result<&[Winner]> {
            let table = table.as_mut().map_err(|error| error.clone())?;
            let count = match tiles.pieces(tile) {
                pieces if pieces.is_empty() => 0,
                pieces => settle(&pieces, tile * tile_cells, table, winners),
            };
            Ok(&winners[..count])
        },
    );
    let found = found.collect::<Result<Vec<_>>>()?;
    drop(tiles);
    let winners = cpu.concatenate(&found, |winner| winner.value() as i32)?;
    let keys = job.wants_coords().then(|| cpu.concatenate(&found, |winner| winner.key() as u32));
    table::result(cpu, job, points, winners, keys.transpose()?, tally)
}

/// Writes the winners of one tile in key order, and says how many there are.
fn settle(pieces: &[&[Bid]], first_key: usize, table: &mut [u64], winners: &mut [Winner]) -> usize {
    vectorized(
        #[inline(always)]
        move || {
            table.fill(EMPTY);
            let mut offer = |bid: Bid| {
                let least = &mut table[bid.key() as usize - first_key];
                *least = bid.value().min(*least);
            };
            for_each_piece(
                pieces,
                #[inline(always)]
                |piece| {
                    let (batches, rest) = piece.as_chunks::<BATCH>();
                    for &[a, b, c, d] in batches {
                        offer(a);
                        offer(b);
                        offer(c);
                        offer(d);
                    }
                    rest.iter().copied().for_each(&mut offer);
                },
            );
            let mut count = 0;
            for (key, &bid) in (first_key as u64..).zip(&*table) {
                winners[count] = Winner::new(key, bid.point());
                count += usize::from(bid != EMPTY);
            }
            count
        },
    )
}
