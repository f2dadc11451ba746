//! Which cells become voxels, and in what order.

use std::sync::atomic::Ordering::Relaxed;

use ndarray::aview1;
use pointmill_core::{Buffer, Dropped, Result, VoxelizeJob};
use rayon::prelude::*;

use crate::cpu::Cpu;
use crate::grid::{CellIndex, cloud_starts};
use crate::memory::Array;
use crate::parallel::{Shared, for_each_segment};
use crate::sort::{Groups, Key};

pub struct Selection {
    /// The group of each voxel; `None` if that is every group, in key order.
    groups: Option<Array<u32>>,
    count: usize,
    pub batch_splits: Buffer,
}

impl Selection {
    pub fn new<K: Key>(cpu: &Cpu, job: &VoxelizeJob<'_>, all: &Groups<K, u32>) -> Result<Self> {
        let members = all.members();
        let mut splits = cloud_starts(cpu, job.batch(), all.count(), |n| members(n)[0].value())?;
        let points = job.points().shape()[0];
        let mut groups = job.first_seen().then(|| by_first_point(cpu, all, points)).transpose()?;
        let clouds = job.batch().clouds();
        if let Some(cap) = job.max_voxels().filter(|&cap| cap < all.count()) {
            let (uncapped, group_at) = (&*splits, lookup(groups.as_deref()));
            let kept = |cloud: usize| cap.min((uncapped[cloud + 1] - uncapped[cloud]) as usize);
            let capped = cpu.running_totals(clouds, kept)?;
            let chosen = cpu.fill_chunks(capped[clouds] as usize, 1, |range, into| {
                for_each_segment(aview1(&capped), range.clone(), |cloud, part| {
                    let cut_before = (uncapped[cloud] - capped[cloud]) as usize;
                    part.for_each(|n| into[n - range.start] = group_at(n + cut_before) as u32);
                });
            })?;
            (groups, splits) = (Some(chosen), capped);
        }
        Ok(Self { groups, count: splits[clouds] as usize, batch_splits: splits.into_vector() })
    }

    pub fn count(&self) -> usize {
        self.count
    }

    pub fn is_identity(&self) -> bool {
        self.groups.is_none()
    }

    /// A function from a voxel to its group.
    pub fn groups(&self) -> impl Fn(usize) -> usize + Copy + Sync {
        lookup(self.groups.as_deref())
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
            let (members, group_of) = (cells.groups().members(), self.groups());
            let add = |a: (usize, usize), b: (usize, usize)| (a.0 + b.0, a.1 + b.1);
            let sizes = |voxel| {
                let size = members(group_of(voxel)).len();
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

fn lookup(groups: Option<&[u32]>) -> impl Fn(usize) -> usize + Copy + Sync {
    move |n| groups.map_or(n, |groups| groups[n] as usize)
}

/// Writes each group at its first point's place, and reads them back in order.
fn by_first_point<K: Key>(cpu: &Cpu, groups: &Groups<K, u32>, points: usize) -> Result<Array<u32>> {
    let mut at_point = cpu.filled(points, u32::MAX)?;
    let (slots, members) = (u32::shared(&mut at_point), groups.members());
    cpu.chunks(groups.count()).for_each(|range| {
        range.for_each(|n| slots[members(n)[0].value() as usize].store(n as u32, Relaxed));
    });
    cpu.select(points, |range| at_point[range].iter().map(|&group| (group, group != u32::MAX)))
}
