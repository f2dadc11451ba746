//! Which cells become voxels, and in what order.

use std::sync::atomic::Ordering::Relaxed;

use ndarray::aview1;
use pointmill_core::{Buffer, Dropped, Result, VoxelizeJob};
use rayon::prelude::*;

use crate::cpu::Cpu;
use crate::grid::{CellIndex, cloud_starts};
use crate::memory::Array;
use crate::parallel::{Shared, for_each_segment};
use crate::simd::{LOOKAHEAD, prefetch_one};
use crate::sort::{Groups, Key, Record};

pub struct Selection {
    /// The records of each voxel; `None` if the voxels are every group, in key order.
    spans: Option<Array<Span>>,
    count: usize,
    pub batch_splits: Buffer,
}

/// Where a group's records begin and end.
type Span = [u32; 2];

impl Selection {
    pub fn new<K: Key>(cpu: &Cpu, job: &VoxelizeJob<'_>, all: &Groups<K, u32>) -> Result<Self> {
        let members = all.members();
        let mut splits = cloud_starts(cpu, job.batch(), all.count(), |n| members(n)[0].value())?;
        let points = job.points().shape()[0];
        let mut spans = job.first_seen().then(|| by_first_point(cpu, all, points)).transpose()?;
        let clouds = job.batch().clouds();
        if let Some(cap) = job.max_voxels().filter(|&cap| cap < all.count()) {
            let (uncapped, span_at) = (&*splits, lookup(spans.as_deref(), all));
            let kept = |cloud: usize| cap.min((uncapped[cloud + 1] - uncapped[cloud]) as usize);
            let capped = cpu.running_totals(clouds, kept)?;
            let chosen = cpu.fill_chunks(capped[clouds] as usize, 1, |range, into| {
                for_each_segment(aview1(&capped), range.clone(), |cloud, part| {
                    let cut_before = (uncapped[cloud] - capped[cloud]) as usize;
                    part.for_each(|n| into[n - range.start] = span_at(n + cut_before));
                });
            })?;
            (spans, splits) = (Some(chosen), capped);
        }
        Ok(Self { spans, count: splits[clouds] as usize, batch_splits: splits.into_vector() })
    }

    pub fn count(&self) -> usize {
        self.count
    }

    pub fn is_identity(&self) -> bool {
        self.spans.is_none()
    }

    /// A function from a voxel to the number of its points, before any cap.
    pub fn sizes<K: Key>(&self, all: &Groups<K, u32>) -> impl Fn(usize) -> usize + Copy + Sync {
        let span_of = lookup(self.spans.as_deref(), all);
        move |voxel| {
            let [start, end] = span_of(voxel);
            (end - start) as usize
        }
    }

    /// A function from a voxel to its records. It fetches those of a later voxel meanwhile, since
    /// in first-seen order they may lie anywhere.
    pub fn members<'a, K: Key>(
        &'a self,
        all: &'a Groups<K, u32>,
    ) -> impl Fn(usize) -> &'a [Record<K, u32>] + Copy + Sync {
        let (spans, records) = (self.spans.as_deref(), &*all.records);
        let span_of = lookup(spans, all);
        #[inline(always)]
        move |voxel| {
            if let Some(&[later, _]) = spans.and_then(|spans| spans.get(voxel + LOOKAHEAD)) {
                prefetch_one(records, later as usize);
            }
            let [start, end] = span_of(voxel);
            &records[start as usize..end as usize]
        }
    }

    pub fn dropped<K: Key>(
        &self,
        cpu: &Cpu,
        job: &VoxelizeJob<'_>,
        cells: &CellIndex<'_, K, u32>,
    ) -> Dropped {
        let mut dropped = cells.dropped();
        if job.max_points_per_voxel().is_some() || self.count < cells.groups().count() {
            let cap = job.max_points_per_voxel().unwrap_or(usize::MAX);
            let points_in = self.sizes(cells.groups());
            let add = |a: (usize, usize), b: (usize, usize)| (a.0 + b.0, a.1 + b.1);
            let sizes = |voxel| {
                let size = points_in(voxel);
                (size, size.min(cap))
            };
            let chunk_sums = cpu.chunks(self.count).map(|range| range.map(sizes).fold((0, 0), add));
            let (in_voxels, kept) = chunk_sums.reduce(|| (0, 0), add);
            dropped.over_voxel_cap = cells.groups().records.len() - in_voxels;
            dropped.over_point_cap = in_voxels - kept;
        }
        dropped
    }
}

fn lookup<K: Key>(
    spans: Option<&[Span]>,
    all: &Groups<K, u32>,
) -> impl Fn(usize) -> Span + Copy + Sync {
    let starts = &*all.starts;
    move |n| spans.map_or_else(|| [starts[n], starts[n + 1]], |spans| spans[n])
}

/// Writes each group's span at its first point's place, and reads them back in order.
fn by_first_point<K: Key>(cpu: &Cpu, all: &Groups<K, u32>, points: usize) -> Result<Array<Span>> {
    let mut at_point = cpu.filled(points, 0u64)?;
    let (slots, span_of, records) = (u64::shared(&mut at_point), lookup(None, all), &*all.records);
    let first_point = move |group: usize| records[span_of(group)[0] as usize].value() as usize;
    cpu.chunks(all.count()).for_each(|groups| {
        for group in groups.clone() {
            prefetch_one(slots, first_point((group + LOOKAHEAD).min(groups.end - 1)));
            slots[first_point(group)].store(bytemuck::cast(span_of(group)), Relaxed);
        }
    });
    // No group is empty, so no span is two zeros.
    cpu.select(points, |range| {
        at_point[range].iter().map(|&span| (bytemuck::cast(span), span != 0))
    })
}
