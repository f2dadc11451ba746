//! Marching cubes: count the surface, then write it. See `marching_cubes.cl`.

mod clean_up;
mod surface;

use pointmill_core::DType::{F32, F64, I32};
use pointmill_core::{AnyElement, Mesh, MeshJob, Result, Triangles, TrianglesJob};

use self::surface::Surface;
use crate::Module;
use crate::call::{Array, Call};

struct Geometry {
    vertex_count: usize,
    face_count: usize,
    positions: Array,
    normals: Option<Array>,
    faces: Array,
}

pub fn mesh(call: &Call<'_>, job: &MeshJob<'_>) -> Result<Mesh<AnyElement>> {
    let f64 = job.vertex_type() == F64;
    if f64 {
        call.require_f64("f64 vertices")?;
    }
    let module = Module::MarchingCubes { f64 };
    let surface = Surface::find(call, job, module)?;
    let [vertices, faces, cell_count] = surface.totals;
    let (vertex_count, face_count) = job.check_size(vertices, faces)?;
    let cell_count = cell_count as usize;

    let size = job.vertex_type().size();
    let mut geometry = Geometry {
        vertex_count,
        face_count,
        positions: call.array(size, &[vertex_count, 3])?,
        normals: call.optional(job.wants_normals(), 4, &[vertex_count, 3])?,
        faces: call.array(4, &[face_count, 3])?,
    };
    let welds = call.optional(job.wants_clean_up(), 4, &[vertex_count])?;
    let cells = call.optional(job.wants_active_cells(), 4, &[cell_count, 3])?;
    let face_counts = call.optional(job.wants_active_cells(), 4, &[cell_count])?;
    let Surface { volume, marks, listed, count, edges, starts, .. } = &surface;
    call.launch(
        module,
        "mesh_vertices",
        call.covering(*count as usize),
        &[
            volume,
            &surface.samples,
            &surface.observed,
            &marks.bits,
            &marks.tile_starts,
            listed,
            count,
            edges,
            starts,
            &geometry.positions,
            &geometry.normals,
            &welds,
        ],
    )?;
    call.launch(
        module,
        "mesh_faces",
        call.covering(*count as usize),
        &[
            volume,
            &surface.inside,
            &marks.bits,
            &marks.tile_starts,
            listed,
            count,
            &surface.active,
            edges,
            starts,
            &surface.cases,
            &geometry.faces,
            &cells,
            &face_counts,
        ],
    )?;
    drop(surface);
    if let Some(welds) = welds {
        geometry = clean_up::weld(call, module, geometry, &welds, size)?;
    }
    let vertex_shape = [geometry.vertex_count, 3];
    // SAFETY: the faces name only vertices that were written.
    Ok(unsafe {
        job.result(
            geometry.positions.shaped(job.vertex_type(), &vertex_shape),
            geometry.faces.shaped(I32, &[geometry.face_count, 3]),
            geometry.normals.map(|normals| normals.shaped(F32, &vertex_shape)),
            cells.zip(face_counts).map(|(cells, face_counts)| {
                (cells.shaped(I32, &[cell_count, 3]), face_counts.shaped(I32, &[cell_count]))
            }),
        )
    })
}

pub fn triangles(call: &Call<'_>, job: &TrianglesJob<'_>) -> Result<Triangles<AnyElement>> {
    let (dtype, count) = (job.vertices().dtype(), job.faces().shape()[0]);
    let module = Module::MarchingCubes { f64: call.is_f64(&job.vertices(), "f64 vertices")? };
    let (positions, faces) = (call.packed(&job.vertices())?, call.packed(&job.faces())?);
    let corners = call.array(dtype.size(), &[count, 3, 3])?;
    let normals = call.array(4, &[count, 3])?;
    call.launch(
        module,
        "mesh_triangles",
        call.looping(count),
        &[&positions, &faces, &(count as u32), &corners, &normals],
    )?;
    Ok(job.result(corners.shaped(dtype, &[count, 3, 3]), normals.shaped(F32, &[count, 3])))
}
