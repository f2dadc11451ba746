//! Listing the points that touch each bin: a stable sort of their entries by bin.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use pointmill_core::{Axis, BinJob, Bins, Buffer, PadBinsJob, Result};
use rayon::prelude::*;

use super::discs::{Disc, Discs};
use crate::copy::elements;
use crate::cpu::Cpu;
use crate::parallel::Shared;
use crate::sort::{Buckets, Record, bits_below};

/// The bins of one axis. Neither end decreases from one bin to the next.
struct Spans {
    lows: Vec<f32>,
    highs: Vec<f32>,
    half: f32,
    per_unit: f32,
}

impl Spans {
    fn new(axis: Axis, bin_size: usize) -> Self {
        let (firsts, margin) = ((0..axis.pixels).step_by(bin_size), axis.half / axis.pixels as f32);
        Self {
            lows: firsts.clone().map(|first| axis.centre(first) - margin).collect(),
            highs: firsts.map(|first| axis.centre(first + bin_size - 1) + margin).collect(),
            half: axis.half,
            per_unit: axis.pixels as f32 / (axis.span * bin_size as f32),
        }
    }

    #[inline(always)]
    fn touched(&self, position: f32, radius: f32) -> Range<usize> {
        let (from, to) = (position - radius, position + radius);
        let guess = |edge: f32| ((edge + self.half) * self.per_unit) as u32 as usize;
        count_from(guess(from), &self.highs, |high| high < from)
            ..count_from(guess(to).saturating_add(1), &self.lows, |low| low < to)
    }
}

/// The length of the prefix of `ends` that is `before`, found by walking from a close `guess`.
#[inline(always)]
fn count_from(guess: usize, ends: &[f32], before: impl Fn(f32) -> bool) -> usize {
    let mut count = guess.min(ends.len());
    while count > 0 && !before(ends[count - 1]) {
        count -= 1;
    }
    while count < ends.len() && before(ends[count]) {
        count += 1;
    }
    count
}

pub fn bin(cpu: &Cpu, job: &BinJob<'_>) -> Result<Bins> {
    let discs = Discs::new(cpu, job.scene())?;
    let [across, down] = job.scene().axes().map(|axis| Spans::new(axis, job.bin_size()));
    let touched =
        |disc: Disc| (down.touched(disc.y, disc.radius), across.touched(disc.x, disc.radius));
    let measure = |range: Range<usize>| {
        let mut entries = 0;
        discs.for_each_drawn(range.clone(), |_, disc| {
            let (rows, columns) = touched(disc);
            entries += rows.len() as u64 * columns.len() as u64;
        });
        (range, entries)
    };
    let chunks: Vec<_> = cpu.chunks(discs.count()).map(measure).collect();
    let dropped = discs.dropped();
    let total = job.check_entries(chunks.iter().map(|(_, entries)| entries).sum())?;
    let chunks = chunks.into_iter().map(|(range, entries)| (range, entries as usize)).collect();
    let [clouds, bins_y, bins_x] = job.shape();
    let make = |range: Range<usize>, entries: &mut [Record<u32, u32>]| {
        let mut made = 0;
        discs.for_each_drawn(range, |cloud, disc| {
            let (rows, columns) = touched(disc);
            for row in rows {
                for column in columns.clone() {
                    let bin = (cloud * bins_y + row) * bins_x + column;
                    entries[made] = Record::new(bin as u64, disc.point);
                    made += 1;
                }
            }
        });
        made
    };
    let bins = clouds * bins_y * bins_x;
    let mut points = cpu.array::<i32>(&[total])?;
    let slots = i32::shared(&mut points);
    let splits = Buckets::of_chunks(cpu, chunks, bits_below(bins as u64), &make)?.into_lists(
        cpu,
        bins,
        |position, point| slots[position].store(point as i32, Relaxed),
    )?;
    // SAFETY: the splits count the listed points.
    Ok(unsafe { job.result(points.into_vector(), splits.into_vector(), dropped.into()) })
}

pub fn pad_bins(cpu: &Cpu, job: &PadBinsJob<'_>) -> Result<Buffer> {
    let (points, splits) = (elements(&job.point_indices())?, elements::<i64>(&job.row_splits())?);
    let list = |bin: usize| &points[splits[bin] as usize..splits[bin + 1] as usize];
    let (bins, shape) = (splits.len() - 1, job.shape());
    let fullest = cpu.chunks(bins).filter_map(|range| range.map(|bin| list(bin).len()).max()).max();
    job.check_fullest(fullest.unwrap_or(0))?;
    let padded = cpu.fill_rows::<i32>(bins, shape[3], |bin, slots| {
        let (used, unused) = slots.split_at_mut(list(bin).len());
        used.copy_from_slice(list(bin));
        unused.fill(-1);
    })?;
    Ok(padded.into_buffer(&shape))
}
