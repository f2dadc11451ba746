//! The steps of meshing a dense volume.

use std::ops::Range;

use pointmill_core::marching_cubes::table::CASES;
use pointmill_core::{Buffer, MeshJob, Result};
use rayon::prelude::*;

use super::bits::groups_per_task;
use super::clean_up;
use super::faces::FaceWriter;
use super::field::Field;
use super::geometry::{Geometry, Tasks, triples};
use super::numbering::{Numberer, WORDS_OF_A_GROUP};
use super::surface::Surface;
use super::vertices::VertexWriter;
use crate::cpu::Cpu;
use crate::float::Float;
use crate::parallel::{par_pieces, split};

pub fn mesh<T: Float>(cpu: &Cpu, job: &MeshJob<'_>) -> Result<Geometry<T>> {
    let field = Field::new(cpu, job, job.samples(), job.weights())?;
    let surface = Surface::new(cpu, &field)?;
    let chunk = groups_per_task(&cpu.tuning, field.groups());
    let pieces = || par_pieces(field.groups(), chunk);
    let cells: Vec<_> = pieces().map(|groups| surface.cell_count(groups)).collect();
    let mut cases = cpu.array(&[cells.iter().sum()])?;
    let count = |(groups, cases): (Range<usize>, _)| (groups.clone(), surface.count(groups, cases));
    let tasks = Tasks(pieces().zip(split(&mut cases, cells)).map(count).collect());
    let mut mesh = Geometry::new(cpu, job, &tasks, surface.lost)?;

    let mut numbering = cpu.array(&[field.groups(), WORDS_OF_A_GROUP])?;
    let writer = VertexWriter::new(&surface, job)?;
    let parts =
        (&tasks.0, numbering.par_chunks_mut(chunk * WORDS_OF_A_GROUP), mesh.vertex_slots(&tasks));
    parts.into_par_iter().for_each(|((groups, _), numbering, slots)| {
        if !slots.positions.is_empty() {
            writer.write(groups.clone(), Numberer::new(numbering, slots.first), slots);
        }
    });

    let writer = FaceWriter::new(&surface, &numbering, job.frame().mirrored);
    let parts =
        (&tasks.0, tasks.split(&mut cases, |n| n.cells), tasks.split(&mut mesh.faces, |n| n.faces));
    parts.into_par_iter().filter(|(_, cases, _)| !cases.is_empty()).for_each(
        |((groups, _), cases, faces)| {
            writer.write(groups.clone(), cases, faces);
        },
    );
    if job.wants_active_cells() {
        mesh.active_cells = Some(active_cells(cpu, job, &surface, &tasks, &cases)?);
    }
    drop((surface, numbering, cases));
    if job.wants_clean_up() {
        let stand_ins = clean_up::lowest_on_each_sample(cpu, &mesh.landings, job.samples().len())?;
        clean_up::weld(cpu, &mut mesh, &stand_ins)?;
    }
    Ok(mesh)
}

fn active_cells(
    cpu: &Cpu,
    job: &MeshJob<'_>,
    surface: &Surface<'_, '_>,
    tasks: &Tasks,
    cases: &[u8],
) -> Result<(Buffer, Buffer)> {
    let (mut cells, position_of) = (tasks.array(cpu, |n| n.cells)?, surface.field.positions());
    let offset = job.index_offset();
    (&tasks.0, tasks.split(&mut cells, |n| n.cells)).into_par_iter().for_each(
        |((groups, _), cells)| {
            let mut cells = cells.iter_mut();
            surface.for_each_cell(groups.clone(), |cell| {
                let position = position_of(cell as f64);
                *cells.next().expect("counted cells") =
                    [0, 1, 2].map(|axis| position[axis] + offset[axis]);
            });
        },
    );
    let faces = |cell: usize| CASES[usize::from(cases[cell])].triangles().len() as i32;
    Ok((triples(cells), cpu.tabulate(cases.len(), faces)?.into_vector()))
}
