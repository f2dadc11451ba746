//! Drawing one band of rows.
//!
//! A slot first gets only the number of its disc within the band, which keeps the scattered writes
//! in the cache. The three results are written from those numbers afterwards, in order.

use std::hint::select_unpredictable;
use std::ops::Range;

use pointmill_core::Result;

use super::discs::Disc;
use super::pixels::{Pixels, distance2};
use super::slots::Slots;
use crate::cpu::Cpu;
use crate::simd::{mask_below, set_bits, vectorized};

/// Pixels are tested in squares of this side, one bit each.
const PATCH: usize = 8;

/// Disc 0 of every band, which stands in the slots that stay free.
const NOTHING: Disc = Disc { point: -1i32 as u32, x: 0.0, y: 0.0, z: -1.0, radius: 0.0 };

pub fn draw(
    cpu: &Cpu,
    pixels: &Pixels,
    rows: Range<usize>,
    k: usize,
    slots: Slots<'_>,
    mut nearest_first: impl ExactSizeIterator<Item = Disc>,
) -> Result<()> {
    let (width, ys) = (pixels.width(), &pixels.rows.centres[rows.clone()]);
    let mut taken = cpu.array(&[rows.len(), width])?;
    let mut open = cpu.array(&[rows.len(), width + PATCH])?;
    let mut shown = cpu.array(&[nearest_first.len().min(slots.indices.len()) + 1])?;
    let (taken, open, shown) = (&mut *taken, &mut *open, &mut *shown);
    taken.fill(0);
    slots.indices.fill(0);
    for row in open.chunks_exact_mut(width + PATCH) {
        row[..width].copy_from_slice(&pixels.columns.centres);
        row[width..].fill(f32::INFINITY);
    }
    shown[0] = NOTHING;
    vectorized(
        #[inline(always)]
        move || {
            let (mut free, mut number) = (slots.indices.len(), 1);
            let mut canvas = Canvas { width, ys, k, numbers: slots.indices, taken, open };
            while free > 0
                && let Some(disc) = nearest_first.next()
            {
                let (lines, columns) = pixels.footprint(disc);
                let [top, bottom] = [lines.start, lines.end]
                    .map(|row| row.clamp(rows.start, rows.end) - rows.start);
                let filled = canvas.draw(disc, number as i32, top..bottom, columns);
                shown[number] = disc;
                (free, number) = (free - filled, number + usize::from(filled > 0));
            }
            resolve(pixels, ys, k, shown, slots);
        },
    );
    Ok(())
}

struct Canvas<'a> {
    width: usize,
    ys: &'a [f32],
    k: usize,
    numbers: &'a mut [i32],
    /// How many of its slots each pixel has filled.
    taken: &'a mut [u16],
    /// Each pixel's x; or infinity, which no disc covers, once it is full and after the row's end.
    open: &'a mut [f32],
}

impl Canvas<'_> {
    /// Says how many slots the disc has filled.
    #[inline(always)]
    fn draw(
        &mut self,
        disc: Disc,
        number: i32,
        rows: Range<usize>,
        columns: Range<usize>,
    ) -> usize {
        let (mut filled, mut top) = (0, rows.start);
        while top < rows.end {
            let mut left = columns.start;
            while left < columns.end {
                let covered = self.covered(disc, top..rows.end.min(top + PATCH), left);
                for bit in set_bits(covered) {
                    self.fill(top + bit / PATCH, left + bit % PATCH, number);
                }
                (filled, left) = (filled + covered.count_ones() as usize, left + PATCH);
            }
            top += PATCH;
        }
        filled
    }

    /// The pixels of one patch that the disc covers and that have a free slot.
    #[inline(always)]
    fn covered(&self, disc: Disc, rows: Range<usize>, left: usize) -> u64 {
        let mut covered = 0;
        for (n, row) in rows.enumerate() {
            let (xs, y) = (&self.open[row * (self.width + PATCH) + left..][..PATCH], self.ys[row]);
            let mut distances = [0.0; PATCH];
            for n in 0..PATCH {
                distances[n] = distance2(disc, xs[n], y);
            }
            covered |= u64::from(mask_below(distances, disc.radius * disc.radius)) << (PATCH * n);
        }
        covered
    }

    #[inline(always)]
    fn fill(&mut self, row: usize, column: usize, number: i32) {
        let pixel = row * self.width + column;
        let (taken, x) = (self.taken[pixel], &mut self.open[pixel + row * PATCH]);
        let is_full = usize::from(taken) + 1 == self.k;
        *x = f32::from_bits(select_unpredictable(is_full, f32::INFINITY.to_bits(), x.to_bits()));
        self.taken[pixel] = taken + 1;
        self.numbers[pixel * self.k + usize::from(taken)] = number;
    }
}

/// Replaces the numbers in `slots.indices` with what is known of those discs.
#[inline(always)]
fn resolve(pixels: &Pixels, ys: &[f32], k: usize, shown: &[Disc], slots: Slots<'_>) {
    let Slots { indices, depth, distance2: distances } = slots;
    let (depth, distances) = (&mut depth[..indices.len()], &mut distances[..indices.len()]);
    let mut slot = 0;
    for &y in ys {
        for &x in &pixels.columns.centres {
            for slot in slot..slot + k {
                let number = indices[slot];
                let disc = shown[number as usize];
                let distance = distance2(disc, x, y).to_bits();
                let distance = select_unpredictable(number == 0, (-1f32).to_bits(), distance);
                (indices[slot], depth[slot]) = (disc.point as i32, disc.z);
                distances[slot] = f32::from_bits(distance);
            }
            slot += k;
        }
    }
}
