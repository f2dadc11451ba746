//! Meshing volumes.

pub use pointmill_core::{ActiveCells, Inside, Mesh, MeshOptions, Triangles, Volume};
use pointmill_core::{MeshJob, Real, Result, TrianglesJob};

use crate::engine::Engine;

impl Engine {
    /// The surface where `volume` crosses a level, as an indexed mesh.
    pub fn marching_cubes(&self, volume: Volume<'_>, options: &MeshOptions) -> Result<Mesh> {
        self.marching_cubes_as(volume, options)
    }

    /// As [`marching_cubes`](Self::marching_cubes), with the affine and the vertices in `T`.
    /// Use f64 for map coordinates.
    pub fn marching_cubes_as<T: Real>(
        &self,
        volume: Volume<'_>,
        options: &MeshOptions,
    ) -> Result<Mesh<T>> {
        Ok(self.backend.marching_cubes(&MeshJob::new(volume, T::DTYPE, options)?)?.typed())
    }

    /// The faces of `mesh` as loose triangles with flat normals.
    pub fn triangles<T: Real>(&self, mesh: &Mesh<T>) -> Result<Triangles<T>> {
        Ok(self.backend.triangles(&TrianglesJob::new(mesh))?.typed())
    }
}
