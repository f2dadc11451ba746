//! The arrays of a mesh, before they become a result.

use pointmill_core::DType::{F32, I32, I64};
use pointmill_core::marching_cubes::MeshParts;
use pointmill_core::{Dropped, DroppedCounts, MeshJob, Result};
use pointmill_kernels::abi::WideCount;
use pointmill_kernels::launch::Real;

use crate::array::Array;
use crate::call::Call;
use crate::status::Scalar;

pub struct Geometry {
    pub vertex_count: usize,
    pub face_count: usize,
    cell_count: usize,
    pub positions: Array<Real>,
    pub faces: Array<u32>,
    pub normals: Option<Array<f32>>,
    /// The vertex that stands for each vertex, if the job wants them welded.
    pub welds: Option<Array<u32>>,
    /// Each vertex's two samples.
    pub ends: Option<Array<i64>>,
    /// The bits of each vertex's attributes.
    pub carried: Option<Array<u32>>,
    /// The cells that give faces.
    pub cells: Option<Array<u32>>,
    pub face_counts: Option<Array<u32>>,
    /// The cells that an unobserved corner kept from giving faces, unless there can be none.
    pub lost: Option<Scalar<WideCount>>,
}

impl Geometry {
    /// Room for what `job` wants of these `totals` of vertices, faces and cells.
    pub fn new(call: &Call, job: &MeshJob<'_>, totals: [u64; 3]) -> Result<Self> {
        let ((vertex_count, face_count), cell_count) =
            (job.check_size(totals[0], totals[1])?, totals[2] as usize);
        Ok(Self {
            vertex_count,
            face_count,
            cell_count,
            positions: call.sized(job.vertex_type().size(), &[vertex_count, 3])?,
            normals: call.optional(job.wants_normals(), &[vertex_count, 3])?,
            faces: call.array(&[face_count, 3])?,
            welds: call.optional(job.wants_clean_up(), &[vertex_count])?,
            ends: call.optional(job.wants_edges(), &[vertex_count, 2])?,
            carried: call.optional(job.attributes().is_some(), &[vertex_count, job.channels()])?,
            cells: call.optional(job.wants_active_cells(), &[cell_count, 3])?,
            face_counts: call.optional(job.wants_active_cells(), &[cell_count])?,
            lost: None,
        })
    }

    /// Whether there is more to write than positions and faces.
    pub fn has_extras(&self) -> bool {
        let words = [&self.welds, &self.carried, &self.cells];
        self.normals.is_some() || self.ends.is_some() || words.iter().any(|array| array.is_some())
    }

    pub fn into_parts(self, job: &MeshJob<'_>) -> MeshParts {
        let (vertices, cells) = (self.vertex_count, self.cell_count);
        let read = |lost: Scalar<WideCount>| {
            DroppedCounts::deferred(move || {
                let WideCount { low, high } = lost.read()?;
                Ok(Dropped::of_unobserved(u64::from(high) << 32 | u64::from(low)))
            })
        };
        MeshParts {
            vertices: self.positions.shaped(job.vertex_type(), &[vertices, 3]),
            faces: self.faces.shaped(I32, &[self.face_count, 3]),
            normals: self.normals.map(|normals| normals.shaped(F32, &[vertices, 3])),
            edges: self.ends.map(|ends| ends.shaped(I64, &[vertices, 2])),
            attributes: self.carried.map(|all| all.shaped(F32, &[vertices, job.channels()])),
            active_cells: self.cells.zip(self.face_counts).map(|(places, face_counts)| {
                (places.shaped(I32, &[cells, 3]), face_counts.shaped(I32, &[cells]))
            }),
            dropped: self.lost.map_or_else(|| Dropped::default().into(), read),
        }
    }
}
