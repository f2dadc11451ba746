//! Meshing volumes.

pub use pointmill_core::marching_cubes::Blocks;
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

    /// The surface in a sparse volume. It has the triangles of the dense volume that has NaN where
    /// no block is, but its time and memory follow the blocks.
    ///
    /// ```
    /// use pointmill::{Blocks, Engine, MeshOptions, ndarray::{Array4, array}};
    ///
    /// // A floor at z = 3.5, through two blocks that lie side by side.
    /// let samples = Array4::from_shape_fn([2, 8, 8, 8], |(_, z, _, _)| z as f32 - 3.5);
    /// let coords = array![[0, 0, 0], [-1, 0, 0]];
    /// let blocks = Blocks::new(&samples, &coords);
    /// let mesh = Engine::new()?.marching_cubes_blocks(blocks, &MeshOptions::new(0.0))?;
    /// assert_eq!(mesh.vertices.shape(), [16 * 8, 3]);
    /// # Ok::<(), pointmill::Error>(())
    /// ```
    pub fn marching_cubes_blocks(&self, blocks: Blocks<'_>, options: &MeshOptions) -> Result<Mesh> {
        self.marching_cubes_blocks_as(blocks, options)
    }

    /// As [`marching_cubes_blocks`](Self::marching_cubes_blocks), with the affine and the vertices
    /// in `T`.
    pub fn marching_cubes_blocks_as<T: Real>(
        &self,
        blocks: Blocks<'_>,
        options: &MeshOptions,
    ) -> Result<Mesh<T>> {
        Ok(self.backend.marching_cubes(&MeshJob::of_blocks(blocks, T::DTYPE, options)?)?.typed())
    }

    /// The faces of `mesh` as loose triangles with flat normals.
    pub fn triangles<T: Real>(&self, mesh: &Mesh<T>) -> Result<Triangles<T>> {
        Ok(self.backend.triangles(&TrianglesJob::new(mesh))?.typed())
    }
}
