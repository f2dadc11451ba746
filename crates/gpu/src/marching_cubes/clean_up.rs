//! Dropping the faces that welding collapses, and the vertices that no face then uses.

use pointmill_core::Result;

use super::Geometry;
use crate::Module;
use crate::call::{Array, Call, NONE};
use crate::staging::Matrix;

/// `welds` has the vertex that stands for each vertex, and a position's reals have `size` bytes.
pub(super) fn weld(
    call: &Call<'_>,
    module: Module,
    mesh: Geometry,
    welds: &Array,
    size: usize,
) -> Result<Geometry> {
    let triples = |array: Array, size: usize| Matrix::row_major(array, 3, size);
    let unused = call.filled(4, &[mesh.vertex_count], NONE)?;
    let whole = call.mark(mesh.face_count, |groups, bits, counts| {
        call.launch(
            module,
            "mesh_mark_whole_faces",
            groups,
            &[&mesh.faces, &(mesh.face_count as u32), welds, &unused, bits, counts],
        )
    })?;
    let (kept_faces, face_count) = call.list(&whole)?;
    let faces = call.gather(&triples(mesh.faces, 4), &kept_faces, face_count)?;

    let used = call.mark_present(&unused, 1, mesh.vertex_count)?;
    let (kept, vertex_count) = call.list(&used)?;
    call.launch(
        module,
        "mesh_renumber",
        call.looping(3 * face_count),
        &[&faces, &(3 * face_count as u64), welds, &used.bits, &used.tile_starts],
    )?;
    let positions = call.gather(&triples(mesh.positions, size), &kept, vertex_count)?;
    let normals =
        mesh.normals.map(|normals| call.gather(&triples(normals, 4), &kept, vertex_count));
    Ok(Geometry { vertex_count, face_count, positions, normals: normals.transpose()?, faces })
}
