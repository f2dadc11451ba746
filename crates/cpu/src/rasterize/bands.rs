//! The nearest K points of each pixel, from discs that are sorted by band of rows and by depth.
//!
//! Drawn nearest first, a disc only ever takes a pixel's next free slot, and a band is done once
//! its pixels are full. A disc is listed in at most two bands; taller ones go on one list for the
//! whole image, which keeps scratch in proportion to the points.

use std::ops::Range;

use pointmill_core::Result;
use rayon::prelude::*;

use super::discs::Disc;
use super::pixels::distance2;
use super::{Discs, Pixels, Slots};
use crate::Cpu;
use crate::simd::vectorized;
use crate::sort::{Buckets, Record, bits_below};

/// The list above the depth's bits, and the point.
type Entry = Record<u64, u32>;

const DEPTH_BITS: u32 = 31;

/// Discs are fetched this many at a time, so that their cache misses overlap.
const BATCH: usize = 128;

/// The rows of a band: a power of two, so that the slots fit the cache and most discs fit two bands.
fn choose_rows(pixels: &Pixels, clouds: usize, k: usize, widest_in_pixels: f32) -> usize {
    let in_cache = (1 << 15) / (pixels.width() * k);
    let for_every_thread = clouds * pixels.height() / (4 * rayon::current_num_threads());
    in_cache
        .max((2.0 * widest_in_pixels).min(16.0) as usize)
        .min(for_every_thread)
        .max(2)
        .next_power_of_two()
}

pub fn draw(
    cpu: &Cpu,
    discs: &Discs<'_>,
    pixels: &Pixels,
    k: usize,
    slots: Slots<'_>,
) -> Result<()> {
    let (width, height, clouds) = (pixels.width(), pixels.height(), discs.clouds());
    let chosen = choose_rows(pixels, clouds, k, pixels.across(discs.largest_radius));
    let most_bands = (1u64 << (u64::BITS - DEPTH_BITS)) / clouds.max(1) as u64 - 1;
    let least_rows = ((height as u64).div_ceil(most_bands) as usize).next_power_of_two();
    let band_rows = cpu.tuning.band_rows.unwrap_or(chosen).max(least_rows);
    // List `bands` of a cloud holds its tall discs.
    let bands = height.div_ceil(band_rows);
    let list_key = |cloud: usize, band: usize| cloud as u64 * (bands as u64 + 1) + band as u64;
    let make = |range: Range<usize>, entries: &mut [Entry]| {
        let (mut made, band_bits) = (0, band_rows.ilog2());
        vectorized(
            #[inline(always)]
            || {
                discs.for_each_drawn(
                    range,
                    #[inline(always)]
                    |cloud, disc| {
                        let (rows, columns) = pixels.footprint(disc);
                        if !rows.is_empty() && !columns.is_empty() {
                            let (first, last) =
                                (rows.start >> band_bits, (rows.end - 1) >> band_bits);
                            let first_list = if last > first + 1 { bands } else { first };
                            let depth = u64::from(disc.z.to_bits());
                            let entry = |band| {
                                Entry::new(list_key(cloud, band) << DEPTH_BITS | depth, disc.point)
                            };
                            (entries[made], entries[made + 1]) = (entry(first_list), entry(last));
                            made += 1 + usize::from(last == first + 1);
                        }
                    },
                );
            },
        );
        made
    };
    let key_bits = bits_below(list_key(clouds, 0)) + DEPTH_BITS;
    let entries = Buckets::new(cpu, discs.count(), 2, key_bits, &make)?.into_sorted(cpu)?;
    let list = |cloud: usize, band: usize| {
        let start = |list: u64| entries.partition_point(|entry| entry.key() >> DEPTH_BITS < list);
        &entries[start(list_key(cloud, band))..start(list_key(cloud, band) + 1)]
    };
    slots.par_chunks(height * width * k).enumerate().try_for_each(|(cloud, image)| {
        let tall = list(cloud, bands);
        image.par_chunks(band_rows * width * k).enumerate().try_for_each(|(band, slots)| {
            let rows = band * band_rows..height.min((band + 1) * band_rows);
            let mut taken = cpu.array(&[rows.len(), width])?;
            let mut canvas = Canvas::new(pixels, rows, k, slots, &mut taken);
            vectorized(
                #[inline(always)]
                || canvas.draw_nearest_first(discs, list(cloud, band), tall),
            );
            Ok(())
        })
    })
}

/// One band while it is drawn.
struct Canvas<'a> {
    pixels: &'a Pixels,
    rows: Range<usize>,
    k: usize,
    slots: Slots<'a>,
    /// How many of its slots each pixel has filled.
    taken: &'a mut [u16],
    free: usize,
}

impl<'a> Canvas<'a> {
    fn new(
        pixels: &'a Pixels,
        rows: Range<usize>,
        k: usize,
        slots: Slots<'a>,
        taken: &'a mut [u16],
    ) -> Self {
        slots.indices.fill(-1);
        slots.depth.fill(-1.0);
        slots.distance2.fill(-1.0);
        taken.fill(0);
        Self { pixels, rows, k, free: slots.indices.len(), slots, taken }
    }

    /// Merges two lists that are ordered by depth and then by point.
    #[inline(always)]
    fn draw_nearest_first<'e>(
        &mut self,
        discs: &Discs<'_>,
        mut own: &'e [Entry],
        mut tall: &'e [Entry],
    ) {
        let rank = |list: &[Entry]| {
            list.first().map_or(u64::MAX, |entry| {
                entry.key() << (u64::BITS - DEPTH_BITS) | u64::from(entry.value())
            })
        };
        let mut batch = [Disc::default(); BATCH];
        while self.free > 0 && own.len() + tall.len() > 0 {
            let batch = &mut batch[..BATCH.min(own.len() + tall.len())];
            for disc in batch.iter_mut() {
                let nearer = if rank(own) < rank(tall) { &mut own } else { &mut tall };
                *disc = discs.get(nearer[0].value() as usize);
                *nearer = &nearer[1..];
            }
            for &disc in &*batch {
                self.draw(disc);
            }
        }
    }

    #[inline(always)]
    fn draw(&mut self, disc: Disc) {
        let (rows, columns) = self.pixels.footprint(disc);
        let (limit, k) = (disc.radius * disc.radius, self.k);
        let centres = &self.pixels.columns.centres[columns.clone()];
        for row in rows.start.max(self.rows.start)..rows.end.min(self.rows.end) {
            let y = self.pixels.rows.centres[row];
            let first = (row - self.rows.start) * self.pixels.width() + columns.start;
            for (pixel, (taken, &x)) in (first..).zip(self.taken[first..].iter_mut().zip(centres)) {
                let distance2 = distance2(disc, x, y);
                if (distance2 < limit) & (usize::from(*taken) < k) {
                    let slot = pixel * k + usize::from(*taken);
                    self.slots.indices[slot] = disc.point as i32;
                    self.slots.depth[slot] = disc.z;
                    self.slots.distance2[slot] = distance2;
                    *taken += 1;
                    self.free -= 1;
                }
            }
        }
    }
}
