//! The steps of meshing a sparse volume. A block of 8 × 8 × 8 samples is one group of bits.

mod around;
mod faces;
mod order;
mod surface;
mod vertices;

use pointmill_core::{Buffer, MeshJob, Result, View};
use rayon::prelude::*;

use super::clean_up;
use super::field::Field;
use super::geometry::{Counts, Geometry, triples};
use crate::copy::row_major;
use crate::cpu::Cpu;
use crate::float::Float;
use faces::FaceSlots;
use order::Order;
use surface::Surface;
use vertices::VertexWriter;

pub fn mesh<T: Float>(cpu: &Cpu, job: &MeshJob<'_>, coords: &View<'_>) -> Result<Geometry<T>> {
    let order = Order::new(cpu, job, coords)?;
    let copy_if_strided = |view: Option<&View<'_>>| {
        view.filter(|view| !view.is_row_major()).map(|view| row_major(cpu, view)).transpose()
    };
    let copies = [copy_if_strided(Some(job.samples()))?, copy_if_strided(job.weights())?];
    let [samples, weights] = copies.each_ref().map(|copy| copy.as_ref().map(Buffer::view));
    let (samples, weights) =
        (samples.as_ref().unwrap_or(job.samples()), weights.as_ref().or(job.weights()));
    let field = Field::new(cpu, job, samples, weights)?;
    let surface = Surface::new(cpu, &field, order)?;
    let tasks = &surface.tasks;
    let mut mesh = Geometry::new(cpu, job, tasks, surface.lost)?;

    let writer = VertexWriter::new(&surface, &field, job)?;
    (&tasks.0, mesh.vertex_slots(tasks))
        .into_par_iter()
        .for_each(|((blocks, _), slots)| writer.write(blocks.clone(), slots));

    let listed = |counts: Counts| if job.wants_active_cells() { counts.cells } else { 0 };
    let (mut cells, mut face_counts) = (tasks.array(cpu, listed)?, tasks.array(cpu, listed)?);
    let parts = (
        &tasks.0,
        tasks.split(&mut mesh.faces, |counts| counts.faces),
        tasks.split(&mut cells, listed),
        tasks.split(&mut face_counts, listed),
    );
    parts.into_par_iter().for_each(|((blocks, _), faces, cells, face_counts)| {
        let slots = FaceSlots { faces, cells, face_counts };
        faces::write(&surface, job.frame().mirrored, blocks.clone(), slots);
    });
    mesh.active_cells =
        job.wants_active_cells().then(|| (triples(cells), face_counts.into_vector()));
    if job.wants_clean_up() {
        let landings = &*mesh.landings;
        let stand_ins = cpu.tabulate(landings.len(), |vertex| writer.stand_in(landings, vertex))?;
        clean_up::weld(cpu, &mut mesh, &stand_ins)?;
    }
    Ok(mesh)
}
