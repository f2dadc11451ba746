//! Marching cubes: read the volume once into bits, count on the bits, then write the mesh.

mod bits;
mod clean_up;
mod field;
mod surface;
mod triangles;
mod vertices;

use std::ops::Range;

use bytemuck::Pod;
use pointmill_core::marching_cubes::table::EDGES;
use pointmill_core::{AnyElement, Buffer, DType, Mesh, MeshJob, Result};
use rayon::prelude::*;

use bits::{GROUP, LANES, WORD};
use field::Field;
use surface::{Counts, Surface};
pub use triangles::triangles;
use vertices::{Numbering, VertexSlots};

use crate::Cpu;
use crate::float::Float;
use crate::memory::Array;
use crate::parallel::{par_pieces, split};
use crate::simd::vectorized;

/// Most samples cost a fraction of what a point does, so a task takes more of them.
fn groups_per_task(cpu: &Cpu, groups: usize) -> usize {
    cpu.tuning.chunk_rows(groups, GROUP / 4)
}

/// A mesh before it becomes a result. `normals` is empty unless they are wanted.
struct Geometry<T> {
    vertices: Array<[T; 3]>,
    normals: Array<[f32; 3]>,
    faces: Array<[i32; 3]>,
}

pub fn mesh(cpu: &Cpu, job: &MeshJob<'_>) -> Result<Mesh<AnyElement>> {
    match job.vertex_type() {
        DType::F32 => mesh_as::<f32>(cpu, job),
        _ => mesh_as::<f64>(cpu, job),
    }
}

fn mesh_as<T: Float>(cpu: &Cpu, job: &MeshJob<'_>) -> Result<Mesh<AnyElement>> {
    let field = Field::new(job)?;
    let surface = Surface::new(cpu, &field)?;
    let chunk = groups_per_task(cpu, field.groups());
    let count = |groups: Range<usize>| (groups.clone(), surface.count(groups));
    let tasks = Tasks(par_pieces(field.groups(), chunk).map(count).collect());
    job.check_size(tasks.total(|n| n.vertices), tasks.total(|n| n.faces))?;

    let mut numbering = cpu.array(&[field.groups(), LANES])?;
    let if_wanted = |wanted: bool| move |n: Counts| if wanted { n.vertices } else { 0 };
    let (with_normals, with_landings) =
        (if_wanted(job.wants_normals()), if_wanted(job.wants_clean_up()));
    let mut vertices = tasks.array::<[T; 3]>(cpu, |n| n.vertices)?;
    let (mut normals, mut landings) =
        (tasks.array(cpu, with_normals)?, tasks.array(cpu, with_landings)?);
    let firsts = tasks
        .0
        .iter()
        .scan(0, |next, (_, n)| Some(std::mem::replace(next, *next + n.vertices as usize)));
    let parts = (
        &tasks.0,
        firsts.collect::<Vec<_>>(),
        numbering.par_chunks_mut(chunk * LANES),
        tasks.split(&mut vertices, |n| n.vertices),
        tasks.split(&mut normals, with_normals),
        tasks.split(&mut landings, with_landings),
    );
    parts.into_par_iter().for_each(
        |((groups, _), first, numbering, positions, normals, landings)| {
            if !positions.is_empty() {
                let slots = VertexSlots { first, numbering, positions, normals, landings };
                vertices::write(&surface, job.frame(), groups.clone(), slots);
            }
        },
    );

    let faces = faces(cpu, &surface, &tasks, &numbering, job.frame().mirrored)?;
    let active =
        job.wants_active_cells().then(|| active_cells(cpu, &surface, &tasks)).transpose()?;
    drop((surface, numbering));
    let mut geometry = Geometry { vertices, normals, faces };
    if job.wants_clean_up() {
        geometry = clean_up::weld(cpu, geometry, &landings, job.samples().len())?;
    }
    let Geometry { vertices, normals, faces } = geometry;
    let normals = job.wants_normals().then(|| triples(normals));
    Ok(job.result(triples(vertices), triples(faces), normals, active))
}

fn triples<T: pointmill_core::Element>(rows: Array<[T; 3]>) -> Buffer {
    let shape = [rows.len(), 3];
    rows.into_buffer_of(T::DTYPE, &shape)
}

/// The groups of each task, and what they add to the mesh.
struct Tasks(Vec<(Range<usize>, Counts)>);

impl Tasks {
    fn total(&self, of: impl Fn(Counts) -> u64) -> u64 {
        self.0.iter().map(|&(_, counts)| of(counts)).sum()
    }

    fn array<T: Pod>(&self, cpu: &Cpu, of: impl Fn(Counts) -> u64) -> Result<Array<T>> {
        cpu.array(&[self.total(of) as usize])
    }

    fn split<'a, T>(&self, all: &'a mut [T], of: impl Fn(Counts) -> u64) -> Vec<&'a mut [T]> {
        split(all, self.0.iter().map(|&(_, counts)| of(counts) as usize))
    }
}

fn faces(
    cpu: &Cpu,
    surface: &Surface<'_>,
    tasks: &Tasks,
    numbering: &[Numbering],
    mirrored: bool,
) -> Result<Array<[i32; 3]>> {
    let corners = surface.field.corner_offsets();
    let edges = EDGES.map(|(corner, axis)| (corners[usize::from(corner)], axis));
    let mut faces = tasks.array(cpu, |n| n.faces)?;
    tasks.split(&mut faces, |n| n.faces).into_par_iter().zip(&tasks.0).for_each(
        |(faces, (groups, _))| {
            let mut faces = faces.iter_mut();
            vectorized(
                #[inline(always)]
                || {
                    surface.for_each_cell(
                        groups.clone(),
                        #[inline(always)]
                        |cell, case| {
                            for (triangle, face) in case.triangles().iter().zip(&mut faces) {
                                let mut corners = [0; 3];
                                for (vertex, &edge) in corners.iter_mut().zip(triangle) {
                                    let (offset, axis) = edges[usize::from(edge)];
                                    let sample = cell + offset;
                                    *vertex = numbering[sample / WORD].vertex(sample % WORD, axis);
                                }
                                let [a, b, c] = corners;
                                *face = if mirrored { [a, c, b] } else { [a, b, c] };
                            }
                        },
                    );
                },
            );
        },
    );
    Ok(faces)
}

fn active_cells(cpu: &Cpu, surface: &Surface<'_>, tasks: &Tasks) -> Result<(Buffer, Buffer)> {
    let (mut cells, mut counts) = (tasks.array(cpu, |n| n.cells)?, tasks.array(cpu, |n| n.cells)?);
    let parts =
        (&tasks.0, tasks.split(&mut cells, |n| n.cells), tasks.split(&mut counts, |n| n.cells));
    parts.into_par_iter().for_each(|((groups, _), cells, counts)| {
        let (mut written, mut known) = (0, (0, [0; 3]));
        surface.for_each_cell(groups.clone(), |cell, case| {
            cells[written] = surface.field.position(cell, &mut known).map(|n| n as i32);
            counts[written] = case.triangles().len() as i32;
            written += 1;
        });
    });
    Ok((triples(cells), counts.into_vector()))
}
