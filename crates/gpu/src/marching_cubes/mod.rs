//! Marching cubes: count the surface, then write it.

mod brick_order;
mod bricks;
mod clean_up;
mod geometry;
mod passes;
mod samples;
mod signs;
mod surface;

use pointmill_core::DType::{F32, F64};
use pointmill_core::{AnyElement, Mesh, MeshJob, Result, Triangles, TrianglesJob};
use pointmill_kernels::triangles::MeshTriangles;

pub use self::passes::{Counted, Passes};
use self::surface::Surface;
use crate::call::Call;
use crate::primitives::Primitives;

/// The whole operation.
pub fn mesh(call: &dyn Primitives, job: &MeshJob<'_>) -> Result<Mesh<AnyElement>> {
    // SAFETY: the passes are launched as they are.
    unsafe { mesh_with(call, job, |passes| passes.in_turn(call)) }
}

/// The operation with a backend's own way to `run` the first passes.
///
/// # Safety
/// It does what [`Passes::in_turn`] does.
pub unsafe fn mesh_with(
    call: &dyn Primitives,
    job: &MeshJob<'_>,
    run: impl FnOnce(Passes<'_>) -> Result<Counted>,
) -> Result<Mesh<AnyElement>> {
    if job.vertex_type() == F64 {
        call.require_f64("f64 vertices")?;
    }
    let mut mesh = match job.block_coords() {
        Some(coords) => bricks::mesh(call, job, coords)?,
        // SAFETY: the caller promises the same.
        None => unsafe { Surface::find(call, job, run) }?.write(call, job)?,
    };
    clean_up::weld(call, job, &mut mesh)?;
    // SAFETY: the faces name only vertices that were written.
    Ok(unsafe { job.result(mesh.into_parts(job)) })
}

/// Each face's corners and normal.
pub fn triangles(call: &Call, job: &TrianglesJob<'_>) -> Result<Triangles<AnyElement>> {
    let (dtype, count) = (job.vertices().dtype(), job.faces().shape()[0]);
    let f64 = call.is_f64(&job.vertices(), "f64 vertices")?;
    let (positions, faces) = (&call.packed(&job.vertices())?, &call.packed(&job.faces())?);
    let (corners, normals) = (call.sized(dtype.size(), &[count, 3, 3])?, call.array(&[count, 3])?);
    let kernel = MeshTriangles {
        f64,
        positions,
        faces,
        count: count as u32,
        corners: &corners,
        normals: &normals,
    };
    // SAFETY: the faces are a result's own, and name only its vertices.
    unsafe { call.launch(call.looping(count), &kernel) }?;
    Ok(job.result(corners.shaped(dtype, &[count, 3, 3]), normals.shaped(F32, &[count, 3])))
}
