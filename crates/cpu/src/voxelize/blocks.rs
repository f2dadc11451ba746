//! Filling padded voxels from each point's voxel, where voxels are numbered as they are first seen.

use std::ops::Range;

use ndarray::aview1;
use pointmill_core::{Buffer, Element, PaddedJob, Result};
use rayon::prelude::*;

use crate::copy::Flat;
use crate::cpu::Cpu;
use crate::memory::Array;
use crate::parallel::{for_each_segment, par_pieces};

/// Labels are passed over this many at a time.
const STRETCH: usize = 64;

/// Blocks are cleared this far ahead of their first point, and so are filled in the cache.
const CLEARED_BYTES: usize = 4096;

pub struct Blocks {
    pub voxels: Buffer,
    pub counts: Array<i32>,
    /// The points that have a voxel.
    pub members: usize,
    /// Those of them that have a slot.
    pub kept: usize,
}

pub fn fill(cpu: &Cpu, job: &PaddedJob<'_>, labels: &[u32], splits: &[i64]) -> Result<Blocks> {
    match job.groups().points().dtype().size() {
        4 => fill_as::<u32>(cpu, job, labels, splits),
        _ => fill_as::<u64>(cpu, job, labels, splits),
    }
}

fn fill_as<Bits: Element>(
    cpu: &Cpu,
    job: &PaddedJob<'_>,
    labels: &[u32],
    voxel_splits: &[i64],
) -> Result<Blocks> {
    let (points, point_splits) = (job.groups().points(), job.groups().batch().splits());
    let (rows, width, slots) = (Flat::<Bits>::of(points)?, points.shape()[1], job.slots());
    let (count, block) = (voxel_splits[voxel_splits.len() - 1] as usize, slots * width);
    let (mut voxels, mut counts) = (cpu.array(&[count, block])?, cpu.array::<i32>(&[count])?);
    // A task reads all the labels of its voxels' clouds, so there are few tasks.
    let share = count.div_ceil(2 * rayon::current_num_threads()).max(cpu.tuning.least_chunk);
    let tasks = (
        par_pieces(count, share),
        voxels.par_chunks_mut(share * block),
        counts.par_chunks_mut(share),
    );
    let totals = tasks.into_par_iter().map(|(owned, blocks, sizes)| {
        sizes.fill(0);
        for_each_segment(aview1(voxel_splits), owned.clone(), |cloud, voxels| {
            let points = point_splits[cloud] as usize..point_splits[cloud + 1] as usize;
            let Range { start, end } = voxels.start - owned.start..voxels.end - owned.start;
            let (blocks, sizes) = (&mut blocks[start * block..end * block], &mut sizes[start..end]);
            let cloud = Cloud { rows, width, first_point: points.start, labels: &labels[points] };
            cloud.scatter(voxels.start as u32, slots, blocks, sizes);
        });
        sizes.iter_mut().fold((0, 0), |(members, kept), size| {
            let all = std::mem::replace(size, (*size).min(slots as i32));
            (members + all as usize, kept + *size as usize)
        })
    });
    let (members, kept) = totals.reduce(|| (0, 0), |a, b| (a.0 + b.0, a.1 + b.1));
    let voxels = voxels.into_buffer_of(points.dtype(), &[count, slots, width]);
    Ok(Blocks { voxels, counts, members, kept })
}

#[derive(Clone, Copy)]
struct Cloud<'a, Bits> {
    rows: Flat<'a, Bits>,
    width: usize,
    first_point: usize,
    labels: &'a [u32],
}

impl<Bits: Element> Cloud<'_, Bits> {
    /// Fills the `blocks` and counts the points of the voxels from `first` on.
    #[inline(never)]
    fn scatter(self, first: u32, slots: usize, blocks: &mut [Bits], sizes: &mut [i32]) {
        let Self { rows, width, first_point, labels } = self;
        let (count, block, mut cleared) = (sizes.len() as u32, slots * width, 0);
        let ahead = CLEARED_BYTES.div_ceil(block * size_of::<Bits>());
        let (mut points, mut places) = ([0; STRETCH], [0; STRETCH]);
        for (start, labels) in (first_point..).step_by(STRETCH).zip(labels.chunks(STRETCH)) {
            if !labels.iter().fold(false, |any, label| any | (label.wrapping_sub(first) < count)) {
                continue;
            }
            // Places are found before any row is copied, so that no load waits behind those stores.
            let (mut kept, mut newest) = (0, 0);
            for (point, label) in (start..).zip(labels) {
                let voxel = label.wrapping_sub(first) as usize;
                let Some(size) = sizes.get_mut(voxel) else { continue };
                let slot = std::mem::replace(size, *size + 1) as usize;
                (points[kept % STRETCH], places[kept % STRETCH]) = (point, voxel * slots + slot);
                kept += usize::from(slot < slots);
                newest = newest.max(voxel);
            }
            if newest >= cleared {
                let end = (newest + ahead).min(count as usize);
                blocks[cleared * block..end * block].fill(Bits::zeroed());
                cleared = end;
            }
            rows.copy_rows(width, &points[..kept], blocks, &places[..kept]);
        }
    }
}
