//! Welding the vertices that land on one sample, and dropping what that leaves unused.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use bytemuck::Pod;
use pointmill_core::Result;
use rayon::prelude::*;

use super::geometry::Geometry;
use super::vertices::BETWEEN_SAMPLES;
use crate::cpu::Cpu;
use crate::float::Float;
use crate::memory::Array;
use crate::parallel::Shared;
use crate::sort::{Buckets, Groups, Record, bits_below};

pub(super) fn weld<T: Float>(
    cpu: &Cpu,
    mesh: Geometry<T>,
    landings: &[u64],
    samples: usize,
) -> Result<Geometry<T>> {
    let stand_ins = &*stand_ins(cpu, landings, samples)?;
    let mut faces = cpu.select(mesh.faces.len(), |range| {
        mesh.faces[range].iter().map(|face| {
            let [a, b, c] = face.map(|vertex| stand_ins[vertex as usize]);
            ([a, b, c], a != b && b != c && c != a)
        })
    })?;
    let mut used = cpu.filled(landings.len(), 0)?;
    let marks = u32::shared(&mut used);
    let chunk = cpu.tuning.chunk(faces.len());
    faces.par_chunks(chunk).for_each(|faces| {
        faces.as_flattened().iter().for_each(|&vertex| marks[vertex as usize].store(1, Relaxed));
    });
    let used = &*used;
    let renumbered = &*cpu.running_totals(used.len(), |vertex| used[vertex] as usize)?;
    faces.par_chunks_mut(chunk).for_each(|faces| {
        faces.as_flattened_mut().iter_mut().for_each(|n| *n = renumbered[*n as usize] as i32);
    });
    let (vertices, normals) = (keep(cpu, &mesh.vertices, used)?, keep(cpu, &mesh.normals, used)?);
    Ok(Geometry { vertices, normals, faces })
}

fn keep<T: Pod + Send + Sync>(cpu: &Cpu, rows: &[T], used: &[u32]) -> Result<Array<T>> {
    cpu.select(rows.len(), |range| range.map(|vertex| (rows[vertex], used[vertex] == 1)))
}

/// For each vertex, the lowest one that lands on the same sample, or else itself.
fn stand_ins(cpu: &Cpu, landings: &[u64], samples: usize) -> Result<Array<i32>> {
    let make = |vertices: Range<usize>, records: &mut [Record<u64, u32>]| {
        let landed = vertices.filter(|&vertex| landings[vertex] != BETWEEN_SAMPLES);
        let write = |(vertex, record): (usize, &mut _)| {
            *record = Record::new(landings[vertex], vertex as u32)
        };
        landed.zip(records).map(write).count()
    };
    let buckets = Buckets::new(cpu, landings.len(), 1, bits_below(samples as u64), &make)?;
    let groups = Groups::new(cpu, buckets.into_sorted(cpu)?)?;
    let mut stand_ins = cpu.tabulate(landings.len(), |vertex| vertex as i32)?;
    let slots = i32::shared(&mut stand_ins);
    cpu.chunks(groups.count()).for_each(|range| {
        for members in range.map(groups.members()) {
            for member in members {
                slots[member.value() as usize].store(members[0].value() as i32, Relaxed);
            }
        }
    });
    Ok(stand_ins)
}
