//! Marching cubes: read the volume once into bits, count on the bits, then write the mesh.

mod bits;
mod blocks;
mod clean_up;
mod dense;
mod faces;
mod field;
mod geometry;
mod numbering;
mod placing;
mod samples;
mod surface;
mod triangles;
mod turned;
mod vertices;

use pointmill_core::{AnyElement, DType, Mesh, MeshJob, Result};

pub use triangles::triangles;

use crate::cpu::Cpu;
use crate::float::Float;

pub fn mesh(cpu: &Cpu, job: &MeshJob<'_>) -> Result<Mesh<AnyElement>> {
    match job.vertex_type() {
        DType::F32 => mesh_as::<f32>(cpu, job),
        _ => mesh_as::<f64>(cpu, job),
    }
}

fn mesh_as<T: Float>(cpu: &Cpu, job: &MeshJob<'_>) -> Result<Mesh<AnyElement>> {
    let geometry = match job.block_coords() {
        Some(coords) => blocks::mesh::<T>(cpu, job, coords)?,
        None => dense::mesh(cpu, job)?,
    };
    // SAFETY: the faces name only vertices that were written.
    Ok(unsafe { job.result(geometry.into_parts(job)) })
}
