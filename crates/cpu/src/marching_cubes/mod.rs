//! Marching cubes: read the volume once into bits, count on the bits, then write the mesh.

mod bits;
mod clean_up;
mod faces;
mod field;
mod geometry;
mod numbering;
mod samples;
mod surface;
mod triangles;
mod vertices;

use std::ops::Range;

use bytemuck::Pod;
use pointmill_core::marching_cubes::table::CASES;
use pointmill_core::{AnyElement, Buffer, DType, Mesh, MeshJob, Result};
use rayon::prelude::*;

use bits::groups_per_task;
use faces::FaceWriter;
use field::Field;
use geometry::{Geometry, triples};
use numbering::{Numberer, WORDS_OF_A_GROUP};
use surface::{Counts, Surface};
pub use triangles::triangles;
use vertices::VertexSlots;

use crate::cpu::Cpu;
use crate::float::Float;
use crate::memory::Array;
use crate::parallel::{par_pieces, split};

pub fn mesh(cpu: &Cpu, job: &MeshJob<'_>) -> Result<Mesh<AnyElement>> {
    match job.vertex_type() {
        DType::F32 => mesh_as::<f32>(cpu, job),
        _ => mesh_as::<f64>(cpu, job),
    }
}

fn mesh_as<T: Float>(cpu: &Cpu, job: &MeshJob<'_>) -> Result<Mesh<AnyElement>> {
    let field = Field::new(job)?;
    let surface = Surface::new(cpu, &field, job.wants_normals())?;
    let chunk = groups_per_task(&cpu.tuning, field.groups());
    let pieces = || par_pieces(field.groups(), chunk);
    let cells: Vec<_> = pieces().map(|groups| surface.cell_count(groups)).collect();
    let mut cases = cpu.array(&[cells.iter().sum()])?;
    let count = |(groups, cases): (Range<usize>, _)| (groups.clone(), surface.count(groups, cases));
    let tasks = Tasks(pieces().zip(split(&mut cases, cells)).map(count).collect());
    job.check_size(tasks.total(|n| n.vertices), tasks.total(|n| n.faces))?;

    let mut numbering = cpu.array(&[field.groups(), WORDS_OF_A_GROUP])?;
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
        numbering.par_chunks_mut(chunk * WORDS_OF_A_GROUP),
        tasks.split(&mut vertices, |n| n.vertices),
        tasks.split(&mut normals, with_normals),
        tasks.split(&mut landings, with_landings),
    );
    parts.into_par_iter().for_each(
        |((groups, _), first, numbering, positions, normals, landings)| {
            if !positions.is_empty() {
                let numberer = Numberer::new(numbering, first);
                let slots = VertexSlots { numberer, positions, normals, landings };
                vertices::write(&surface, job.frame(), groups.clone(), slots);
            }
        },
    );

    let mut faces = tasks.array(cpu, |n| n.faces)?;
    let writer = FaceWriter::new(&surface, &numbering, job.frame().mirrored);
    let parts =
        (&tasks.0, tasks.split(&mut cases, |n| n.cells), tasks.split(&mut faces, |n| n.faces));
    parts.into_par_iter().filter(|(_, cases, _)| !cases.is_empty()).for_each(
        |((groups, _), cases, faces)| {
            writer.write(groups.clone(), cases, faces);
        },
    );
    let active = job
        .wants_active_cells()
        .then(|| active_cells(cpu, &surface, &tasks, &cases))
        .transpose()?;
    drop((surface, numbering, cases));
    let mut geometry = Geometry { vertices, normals, faces };
    if job.wants_clean_up() {
        geometry = clean_up::weld(cpu, geometry, &landings, job.samples().len())?;
    }
    let Geometry { vertices, normals, faces } = geometry;
    let normals = job.wants_normals().then(|| triples(normals));
    // SAFETY: the faces name only vertices that were written.
    Ok(unsafe { job.result(triples(vertices), triples(faces), normals, active) })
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

fn active_cells(
    cpu: &Cpu,
    surface: &Surface<'_, '_>,
    tasks: &Tasks,
    cases: &[u8],
) -> Result<(Buffer, Buffer)> {
    let (mut cells, position_of) = (tasks.array(cpu, |n| n.cells)?, surface.field.positions());
    (&tasks.0, tasks.split(&mut cells, |n| n.cells)).into_par_iter().for_each(
        |((groups, _), cells)| {
            let mut cells = cells.iter_mut();
            surface.for_each_cell(groups.clone(), |cell| {
                *cells.next().expect("counted cells") = position_of(cell as f64);
            });
        },
    );
    let faces = |cell: usize| CASES[usize::from(cases[cell])].triangles().len() as i32;
    Ok((triples(cells), cpu.tabulate(cases.len(), faces)?.into_vector()))
}
