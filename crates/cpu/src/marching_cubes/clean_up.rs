//! Welding the vertices that land on one sample, and dropping what that leaves unused.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use bytemuck::Pod;
use pointmill_core::Result;
use rayon::prelude::*;

use super::geometry::{BETWEEN_SAMPLES, Geometry};
use crate::cpu::Cpu;
use crate::float::Float;
use crate::memory::Array;
use crate::parallel::Shared;
use crate::sort::{Buckets, Groups, Record, bits_below};

/// Puts the `stand_ins` of the vertices in their places.
pub fn weld<T: Float>(cpu: &Cpu, mesh: &mut Geometry<T>, stand_ins: &[i32]) -> Result<()> {
    let mut faces = cpu.select(mesh.faces.len(), |range| {
        mesh.faces[range].iter().map(|face| {
            let [a, b, c] = face.map(|vertex| stand_ins[vertex as usize]);
            ([a, b, c], a != b && b != c && c != a)
        })
    })?;
    let mut used = cpu.filled(stand_ins.len(), 0)?;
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
    let (carried, channels) = (&*mesh.carried, mesh.channels);
    mesh.carried = cpu.select(carried.len(), |range| {
        range.map(|position| (carried[position], used[position / channels] == 1))
    })?;
    mesh.vertices = keep(cpu, &mesh.vertices, used)?;
    mesh.normals = keep(cpu, &mesh.normals, used)?;
    mesh.faces = faces;
    Ok(())
}

fn keep<T: Pod + Send + Sync>(cpu: &Cpu, rows: &[T], used: &[u32]) -> Result<Array<T>> {
    cpu.select(rows.len(), |range| range.map(|vertex| (rows[vertex], used[vertex] == 1)))
}

/// For each vertex, the lowest one that lands on the same sample, or else itself.
pub fn lowest_on_each_sample(cpu: &Cpu, landings: &[u64], samples: usize) -> Result<Array<i32>> {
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
