//! Writing a counted surface. See `mesh_vertices.c` and `mesh_faces.c`.

use pointmill_core::DType::{F64, I32};
use pointmill_core::{Buffer, MeshJob, Result};
use pointmill_kernels::launch::Real;
use pointmill_kernels::mesh_faces::MeshFaces;
use pointmill_kernels::mesh_vertices::MeshVertices;

use super::surface::Surface;
use crate::array::Array;
use crate::call::Call;

pub struct Geometry {
    pub vertex_count: usize,
    pub face_count: usize,
    pub positions: Array<Real>,
    pub normals: Option<Array<f32>>,
    pub faces: Array<u32>,
    /// The vertex that stands for each vertex, if the job wants them welded.
    pub welds: Option<Array<u32>>,
    /// The cells that give faces, and how many each gives.
    pub active_cells: Option<(Buffer, Buffer)>,
}

impl Geometry {
    pub fn write(call: &Call, job: &MeshJob<'_>, surface: &Surface) -> Result<Self> {
        let [vertices, faces, cell_count] = surface.totals;
        let ((vertex_count, face_count), cell_count) =
            (job.check_size(vertices, faces)?, cell_count as usize);
        let positions = call.sized(job.vertex_type().size(), &[vertex_count, 3])?;
        let normals = call.optional(job.wants_normals(), &[vertex_count, 3])?;
        let faces = call.array(&[face_count, 3])?;
        let welds = call.optional(job.wants_clean_up(), &[vertex_count])?;
        let cells = call.optional(job.wants_active_cells(), &[cell_count, 3])?;
        let face_counts = call.optional(job.wants_active_cells(), &[cell_count])?;
        let Surface { volume, count, ref listed, ref edges, ref starts, .. } = *surface;
        let (bitmap, tile_starts) = (&surface.near.words, &surface.near.tile_starts);
        let write_vertices = MeshVertices {
            f64: job.vertex_type() == F64,
            volume,
            samples: &surface.samples,
            observed: &surface.observed,
            bitmap,
            tile_starts,
            listed,
            count,
            edges,
            starts,
            positions: &positions,
            normals: normals.as_deref(),
            welds: welds.as_deref(),
        };
        let write_faces = MeshFaces {
            volume,
            inside: &surface.inside,
            bitmap,
            tile_starts,
            listed,
            count,
            active: &surface.active,
            edges,
            starts,
            cases: &surface.cases,
            faces: &faces,
            cells: cells.as_deref(),
            face_counts: face_counts.as_deref(),
        };
        // SAFETY: each result has the size that was counted, from the same bits and in the same tiles.
        unsafe {
            call.launch(call.covering(count as usize), &write_vertices)?;
            call.launch(call.covering(count as usize), &write_faces)?;
        }
        let active_cells = cells.zip(face_counts).map(|(cells, face_counts)| {
            (cells.shaped(I32, &[cell_count, 3]), face_counts.shaped(I32, &[cell_count]))
        });
        Ok(Self { vertex_count, face_count, positions, normals, faces, welds, active_cells })
    }
}
