//! Padded voxels in first-seen order, from one walk over each cloud with a hash table of its cells.
//!
//! That is less work than sorting, but a cloud gets only one thread for it.

use ndarray::aview1;
use pointmill_core::{AnyElement, Buffer, Element, PaddedJob, PaddedVoxels, Result};
use rayon::prelude::*;

use crate::Cpu;
use crate::copy::Flat;
use crate::grid::{GriddedPoints, KeyLayout, KeyWidth, Tally};
use crate::parallel::{Shared, for_each_segment, split};
use crate::simd::prefetch;

/// Stands for the key of a point that is left out, and for a free place in the table.
const NONE: u32 = u32::MAX;

/// A voxel's key, and how many points it has.
type Voxel = [u32; 2];

/// The keys of the cells within a cloud, if this path can give the result and is the quicker.
pub fn layout(cpu: &Cpu, job: &PaddedJob<'_>, points: &GriddedPoints<'_>) -> Option<KeyLayout> {
    let layout = KeyLayout::fields(1, &points.spans, KeyWidth::Bits32);
    let serves = job.groups().first_seen() && layout.lowest_axis == 0 && layout.bits < u32::BITS;
    let is_quicker = cloud_sizes(points).all(|size| size <= cpu.tuning.most_hashed);
    (serves && is_quicker).then_some(layout)
}

fn cloud_sizes(points: &GriddedPoints<'_>) -> impl Iterator<Item = usize> {
    points.batch().splits().windows(2).map(|ends| (ends[1] - ends[0]) as usize)
}

pub fn padded(
    cpu: &Cpu,
    job: &PaddedJob<'_>,
    points: &GriddedPoints<'_>,
    layout: &KeyLayout,
) -> Result<PaddedVoxels<AnyElement>> {
    let (total, tally) = (points.count(), Tally::default());
    let within_cloud = (layout.prefix_step - 1) as u32;
    // Each key is then replaced by the point's rank in its voxel.
    let mut keys = cpu.fill_chunks(total, 1, |range, keys| {
        points.locate::<u32>(range.clone(), layout, &tally, &mut |block| {
            let keys = &mut keys[block.points.start - range.start..block.points.end - range.start];
            for (into, (&key, &fault)) in keys.iter_mut().zip(block.keys.iter().zip(&block.faults))
            {
                *into = if fault == 0 { key & within_cloud } else { NONE };
            }
        });
    })?;
    let cap = job.groups().max_voxels().unwrap_or(usize::MAX);
    let rooms = || cloud_sizes(points).map(|size| size.min(cap));
    let (mut labels, mut found) = (cpu.array(&[total])?, cpu.array(&[rooms().sum()])?);
    let clouds = (
        split(&mut keys, cloud_sizes(points)),
        split(&mut labels, cloud_sizes(points)),
        split(&mut found, rooms()),
    );
    let least_task = cpu.tuning.least_chunk * points.batch().clouds() / total.max(1);
    let most_places = table_size(rooms().max().unwrap_or(0));
    let clouds = clouds.into_par_iter().with_min_len(least_task.max(1)).map_init(
        || cpu.array(&[most_places]),
        |table, (keys, labels, voxels)| -> Result<&[Voxel]> {
            let table = table.as_mut().map_err(|error| error.clone())?;
            let count = walk(keys, labels, voxels, &mut table[..table_size(voxels.len())]);
            Ok(&voxels[..count])
        },
    );
    let clouds = clouds.collect::<Result<Vec<_>>>()?;
    let splits = cpu.running_totals(clouds.len(), |cloud| clouds[cloud].len())?;
    let count = splits[clouds.len()] as usize;
    let voxels = match job.groups().points().dtype().size() {
        4 => pad_rows::<u32>(cpu, job, &splits, &keys, &mut labels),
        _ => pad_rows::<u64>(cpu, job, &splits, &keys, &mut labels),
    }?;
    let all = cpu.fill_chunks(count, 1, |range, into| {
        for_each_segment(aview1(&splits), range.clone(), |cloud, part| {
            let from = &clouds[cloud][part.start - splits[cloud] as usize..][..part.len()];
            into[part.start - range.start..][..part.len()].copy_from_slice(from);
        });
    })?;
    let (all, slots) = (&*all, job.slots() as u32);
    let counts = cpu.tabulate(count, |voxel| all[voxel][1].min(slots) as i32)?;
    let in_voxels: usize = all.iter().map(|&[_, size]| size as usize).sum();
    let mut dropped = tally.into_dropped();
    dropped.over_voxel_cap = total - dropped.total() - in_voxels;
    dropped.over_point_cap = in_voxels - counts.iter().map(|&kept| kept as usize).sum::<usize>();
    let (key_of, reversed) = (|voxel: usize| all[voxel][0].into(), job.groups().reversed_axes());
    Ok(job.result(
        voxels,
        layout.coords(cpu, &points.spans, count, key_of, reversed)?,
        counts.into_vector(),
        splits.into_vector(),
        labels.into_vector(),
        dropped.into(),
    ))
}

/// At most half full, and never empty.
fn table_size(voxels: usize) -> usize {
    (2 * voxels).max(2).next_power_of_two()
}

/// Labels one cloud's points, turns their keys into ranks, and says how many voxels it has.
fn walk(keys: &mut [u32], labels: &mut [i32], voxels: &mut [Voxel], table: &mut [u32]) -> usize {
    /// The table is fetched this many points ahead.
    const LEAD: usize = 12;
    table.fill(NONE);
    let (mask, shift) = (table.len() - 1, u64::BITS - table.len().ilog2());
    let home = |key: u32| (u64::from(key).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> shift) as usize;
    let mut count = 0;
    for (point, label) in labels.iter_mut().enumerate() {
        let key = keys[point];
        *label = -1;
        if key == NONE {
            continue;
        }
        if let Some(&later) = keys.get(point + LEAD) {
            prefetch(std::slice::from_ref(&table[home(later)]));
        }
        let mut place = home(key);
        loop {
            let voxel = table[place];
            if voxel == NONE {
                if count < voxels.len() {
                    (table[place], voxels[count]) = (count as u32, [key, 1]);
                    (*label, keys[point]) = (count as i32, 0);
                    count += 1;
                }
                break;
            }
            let [its_key, size] = &mut voxels[voxel as usize];
            if *its_key == key {
                (*label, keys[point]) = (voxel as i32, *size);
                *size += 1;
                break;
            }
            place = (place + 1) & mask;
        }
    }
    count
}

/// Copies each kept point to its slot, and renumbers `labels` through the whole batch.
fn pad_rows<Bits: Element + Shared>(
    cpu: &Cpu,
    job: &PaddedJob<'_>,
    voxel_splits: &[i64],
    ranks: &[u32],
    labels: &mut [i32],
) -> Result<Buffer> {
    let (points, point_splits) = (job.groups().points(), aview1(job.groups().batch().splits()));
    let (rows, width, slots) = (Flat::<Bits>::of(points)?, points.shape()[1], job.slots());
    let count = voxel_splits[voxel_splits.len() - 1] as usize;
    let mut voxels = cpu.fill_chunks(count, slots * width, |_, into| into.fill(Bits::zeroed()))?;
    let (shared, chunk) = (Bits::shared(&mut voxels), cpu.tuning.chunk(labels.len()));
    let tasks = cpu.chunks(labels.len()).zip(labels.par_chunks_mut(chunk));
    tasks.try_for_each(|(range, labels)| {
        let mut spare = cpu.array(&[width])?;
        let spare = &mut *spare;
        for_each_segment(point_splits, range.clone(), |cloud, part| {
            let labels = labels[part.start - range.start..].iter_mut().zip(&ranks[part.clone()]);
            for (point, (label, &rank)) in part.zip(labels).filter(|(_, (label, _))| **label >= 0) {
                *label += voxel_splits[cloud] as i32;
                if (rank as usize) < slots {
                    let row = rows.stretch(point * width..(point + 1) * width, spare);
                    let slot = &shared[(*label as usize * slots + rank as usize) * width..];
                    row.iter().zip(slot).for_each(|(value, into)| value.store_in(into));
                }
            }
        });
        Ok(())
    })?;
    Ok(voxels.into_buffer_of(points.dtype(), &[count, slots, width]))
}
