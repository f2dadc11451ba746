//! The nearest K points of each pixel, from discs that are sorted by band of rows and by depth.
//!
//! Drawn nearest first, a disc only ever takes a pixel's next free slot, and a band is done once
//! its pixels are full. A disc is listed in at most two bands; taller ones go on one list for the
//! whole image, which keeps scratch in proportion to the points.

use std::ops::Range;

use pointmill_core::Result;
use rayon::prelude::*;

use super::canvas;
use super::discs::{Disc, Discs};
use super::pixels::Pixels;
use super::slots::Slots;
use crate::cpu::Cpu;
use crate::simd::vectorized;
use crate::sort::{Buckets, Record, bits_below};

/// The list above the depth's bits, and the point.
type Entry = Record<u64, u32>;

const DEPTH_BITS: u32 = 31;

/// Discs are fetched this far ahead of their turn.
const LEAD: usize = 16;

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
    cpu.paths.record("rasterize.bands");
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
            canvas::draw(
                cpu,
                pixels,
                rows,
                k,
                slots,
                NearestFirst { discs, own: list(cloud, band), tall },
            )
        })
    })
}

/// The discs of a band: two lists that are ordered by depth and then by point, merged.
struct NearestFirst<'a, 's> {
    discs: &'a Discs<'s>,
    own: &'a [Entry],
    tall: &'a [Entry],
}

impl ExactSizeIterator for NearestFirst<'_, '_> {}

impl Iterator for NearestFirst<'_, '_> {
    type Item = Disc;

    fn size_hint(&self) -> (usize, Option<usize>) {
        let remaining = self.own.len() + self.tall.len();
        (remaining, Some(remaining))
    }

    #[inline(always)]
    fn next(&mut self) -> Option<Disc> {
        let rank = |list: &[Entry]| {
            list.first().map_or(u64::MAX, |entry| {
                entry.key() << (u64::BITS - DEPTH_BITS) | u64::from(entry.value())
            })
        };
        let nearer = if rank(self.own) < rank(self.tall) { &mut self.own } else { &mut self.tall };
        if let Some(later) = nearer.get(LEAD) {
            self.discs.prefetch(later.value() as usize);
        }
        Some(self.discs.get(nearer.split_off_first()?.value() as usize))
    }
}
