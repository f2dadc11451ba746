//! Dropping the faces that welding collapses, and the vertices that no face then uses.

use pointmill_core::{MeshJob, Result};
use pointmill_kernels::abi::NONE;
use pointmill_kernels::mesh_clean_up::{MeshFlagWholeFaces, MeshRenumber};

use super::geometry::Geometry;
use crate::bitmap::Bitmap;
use crate::gather::gather;
use crate::primitives::Primitives;
use crate::staging::Matrix;

/// Applies the mesh's welds, if it has any.
pub fn weld(call: &dyn Primitives, job: &MeshJob<'_>, mesh: &mut Geometry) -> Result<()> {
    let Some(welds) = &mesh.welds.take() else { return Ok(()) };
    let unused = &call.filled(&[mesh.vertex_count], NONE)?;
    let whole = Bitmap::new(call, mesh.face_count, |blocks, bitmap, tile_counts| {
        let (faces, count) = (&mesh.faces, mesh.face_count as u32);
        let kernel = MeshFlagWholeFaces { faces, count, welds, unused, bitmap, tile_counts };
        // SAFETY: faces and welds name only the mesh's vertices.
        unsafe { call.launch(blocks, &kernel) }
    })?;
    let (kept_faces, face_count) = whole.positions(call)?;
    // SAFETY: the listed positions are those of faces and of vertices, and so are the welds.
    unsafe {
        mesh.faces =
            gather(call, &Matrix::row_major(mesh.faces.clone(), 3, 4), &kept_faces, face_count)?;
        let used = Bitmap::of_present(call, unused, 1, mesh.vertex_count)?;
        let (kept, vertex_count) = used.positions(call)?;
        let (corners, count) = (&mesh.faces, 3 * face_count as u64);
        let kernel = MeshRenumber {
            corners,
            count,
            welds,
            bitmap: &used.words,
            tile_starts: &used.tile_starts,
        };
        call.launch(call.looping(3 * face_count), &kernel)?;
        let positions = Matrix::row_major(mesh.positions.clone(), 3, job.vertex_type().size());
        mesh.positions = gather(call, &positions, &kept, vertex_count)?;
        if let Some(normals) = mesh.normals.take() {
            mesh.normals =
                Some(gather(call, &Matrix::row_major(normals, 3, 4), &kept, vertex_count)?);
        }
        if let Some(carried) = mesh.carried.take() {
            let carried = Matrix::row_major(carried, job.channels(), 4);
            mesh.carried = Some(gather(call, &carried, &kept, vertex_count)?);
        }
        (mesh.vertex_count, mesh.face_count) = (vertex_count, face_count);
    }
    Ok(())
}
