//! Padded voxels in first-seen order, from one walk over each cloud with a hash table of its cells.

use ndarray::aview1;
use pointmill_core::{AnyElement, DType, PaddedJob, PaddedVoxels, Result};
use rayon::prelude::*;

use super::blocks::{self, Blocks};
use crate::cpu::Cpu;
use crate::grid::{GriddedPoints, KeyLayout, Tally, Unscored};
use crate::parallel::{for_each_segment, split};
use crate::simd::{prefetch, vectorized};
use crate::tuning::KeyWidth;

/// Stands for the key or the voxel of a point that is left out, and for a free place in the table.
const NONE: u32 = u32::MAX;

pub fn padded(
    cpu: &Cpu,
    job: &PaddedJob<'_>,
    points: &GriddedPoints<'_>,
) -> Result<PaddedVoxels<AnyElement>> {
    cpu.paths.record("voxelize.hash");
    let layout = &KeyLayout::fields(1, &points.spans, KeyWidth::Bits32);
    let (total, tally) = (points.count(), Tally::default());
    let within_cloud = (layout.prefix_step - 1) as u32;
    // These hold each point's key until the walk has replaced it with the point's voxel.
    let mut labels = cpu.fill_chunks(total, 1, |range, keys| {
        points.locate::<u32>(range.clone(), layout, &Unscored, &tally, &mut |block| {
            let keys = &mut keys[block.points.start - range.start..block.points.end - range.start];
            let located = block.keys.iter().zip(&block.faults);
            let key = move |(&key, &fault): (&u32, &u32)| {
                if fault == 0 { key & within_cloud } else { NONE }
            };
            vectorized(
                #[inline(always)]
                move || keys.iter_mut().zip(located.map(key)).for_each(|(into, key)| *into = key),
            );
        });
    })?;
    let cap = job.groups().max_voxels().unwrap_or(usize::MAX);
    let rooms = || points.cloud_sizes().map(|size| size.min(cap) + 1);
    let mut found = cpu.array(&[rooms().sum()])?;
    let clouds = (split(&mut labels, points.cloud_sizes()), split(&mut found, rooms()));
    let least_task = cpu.tuning.least_chunk * points.batch().clouds() / total.max(1);
    let most_places = table_size(rooms().max().unwrap_or(0));
    let clouds = clouds.into_par_iter().with_min_len(least_task.max(1)).map_init(
        || cpu.array(&[most_places]),
        |table, (labels, voxels)| -> Result<&[u32]> {
            let table = table.as_mut().map_err(|error| error.clone())?;
            let count = walk(labels, voxels, &mut table[..table_size(voxels.len())]);
            Ok(&voxels[..count])
        },
    );
    let clouds = clouds.collect::<Result<Vec<_>>>()?;
    let splits = cpu.running_totals(clouds.len(), |cloud| clouds[cloud].len())?;
    let count = splits[clouds.len()] as usize;
    let joined;
    let keys = match clouds[..] {
        [only] => only,
        _ => {
            number_through_batch(cpu, points, &splits, &mut labels);
            joined = cpu.concatenate(&clouds, |key| key)?;
            &joined
        }
    };
    let (key_of, reversed) = (|voxel: usize| keys[voxel].into(), job.groups().reversed_axes());
    let (blocks, coords) = rayon::join(
        || blocks::fill(cpu, job, &labels, &splits),
        || layout.coords(cpu, &points.spans, count, key_of, reversed),
    );
    let Blocks { voxels, counts, members, kept } = blocks?;
    let mut dropped = tally.into_dropped();
    dropped.over_voxel_cap = total - dropped.total() - members;
    dropped.over_point_cap = members - kept;
    Ok(job.result(
        voxels,
        coords?,
        counts.into_vector(),
        splits.into_vector(),
        labels.into_buffer_of(DType::I32, &[total]),
        dropped.into(),
    ))
}

/// At most a quarter full, since each collision is a mispredicted branch.
fn table_size(voxels: usize) -> usize {
    (4 * voxels).next_power_of_two()
}

/// Replaces the keys of one cloud's points with their voxels, whose keys it lists in `voxels`, and
/// says how many those are. The last of `voxels` is spare.
///
/// Whether a point starts a voxel cannot be predicted, so the next voxel is prepared for every
/// point, and a free place in the table leads to it.
fn walk(points: &mut [u32], voxels: &mut [u32], table: &mut [u32]) -> usize {
    /// The table is fetched this many points ahead.
    const LEAD: usize = 12;
    table.fill(NONE);
    let (mask, shift) = (table.len() - 1, u64::BITS - table.len().ilog2());
    let home = |key: u32| (u64::from(key).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> shift) as usize;
    let (mut count, spare) = (0, voxels.len() as u32 - 1);
    for point in 0..points.len() {
        let key = points[point];
        if key == NONE {
            continue;
        }
        if let Some(&later) = points.get(point + LEAD) {
            prefetch(std::slice::from_ref(&table[home(later) & mask]));
        }
        voxels[count as usize] = key;
        let mut place = home(key) & mask;
        while voxels[table[place].min(count) as usize] != key {
            place = (place + 1) & mask;
        }
        let voxel = table[place].min(count);
        if voxel == spare {
            points[point] = NONE;
        } else {
            (table[place], points[point]) = (voxel, voxel);
            count += u32::from(voxel == count);
        }
    }
    count as usize
}

/// Adds to each label the voxels of the clouds before its own.
fn number_through_batch(
    cpu: &Cpu,
    points: &GriddedPoints<'_>,
    voxel_splits: &[i64],
    labels: &mut [u32],
) {
    let tasks = cpu.chunks(labels.len()).zip(labels.par_chunks_mut(cpu.tuning.chunk(labels.len())));
    tasks.for_each(|(range, labels)| {
        for_each_segment(aview1(points.batch().splits()), range.clone(), |cloud, part| {
            for label in &mut labels[part.start - range.start..part.end - range.start] {
                *label += if *label == NONE { 0 } else { voxel_splits[cloud] as u32 };
            }
        });
    });
}
