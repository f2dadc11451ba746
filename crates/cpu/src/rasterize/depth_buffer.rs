//! The nearest point of each pixel, as the least depth and index that any thread offers it.

use pointmill_core::Result;
use rayon::prelude::*;

use super::discs::Discs;
use super::pixels::{Pixels, distance2};
use super::slots::Slots;
use crate::cpu::Cpu;
use crate::parallel::{MINIMA_BATCH, Shared, lower_to};
use crate::simd::vectorized;

const EMPTY: u64 = u64::MAX;

pub fn draw(cpu: &Cpu, discs: &Discs<'_>, pixels: &Pixels, slots: Slots<'_>) -> Result<()> {
    cpu.paths.record("rasterize.depth-buffer");
    let (width, height) = (pixels.width(), pixels.height());
    let mut nearest = cpu.filled(slots.indices.len(), EMPTY)?;
    let shared = u64::shared(&mut nearest);
    cpu.chunks(discs.count()).for_each(|range| {
        let (mut places, mut bids, mut queued) = ([0; MINIMA_BATCH], [0; MINIMA_BATCH], 0);
        vectorized(
            #[inline(always)]
            || {
                discs.for_each_drawn(
                    range,
                    #[inline(always)]
                    |cloud, disc| {
                        let bid = u64::from(disc.z.to_bits()) << 32 | u64::from(disc.point);
                        let (rows, columns) = pixels.footprint(disc);
                        for (row, &y) in rows.clone().zip(&pixels.rows.centres[rows]) {
                            let first = (cloud * height + row) * width + columns.start;
                            for (place, &x) in
                                (first..).zip(&pixels.columns.centres[columns.clone()])
                            {
                                (places[queued], bids[queued]) = (place as u32, bid);
                                queued +=
                                    usize::from(distance2(disc, x, y) < disc.radius * disc.radius);
                                if queued == MINIMA_BATCH {
                                    lower_to(shared, &places, &bids);
                                    queued = 0;
                                }
                            }
                        }
                    },
                );
            },
        );
        lower_to(shared, &places[..queued], &bids[..queued]);
    });
    let rows = slots.par_chunks(width).zip(nearest.par_chunks(width)).enumerate();
    rows.with_min_len(cpu.tuning.least_chunk.div_ceil(width)).for_each(
        |(row, (slots, nearest))| {
            let y = pixels.rows.centres[row % height];
            for (column, (&bid, &x)) in nearest.iter().zip(&pixels.columns.centres).enumerate() {
                (slots.indices[column], slots.depth[column], slots.distance2[column]) =
                    if bid == EMPTY {
                        (-1, -1.0, -1.0)
                    } else {
                        let disc = discs.get(bid as u32 as usize);
                        (disc.point as i32, disc.z, distance2(disc, x, y))
                    };
            }
        },
    );
    Ok(())
}
