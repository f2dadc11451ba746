//! Meshing volumes.

pub use pointmill_core::marching_cubes::Blocks;
pub use pointmill_core::{ActiveCells, Inside, Mesh, MeshOptions, Triangles, Volume};
use pointmill_core::{MeshJob, Real, Result, TrianglesJob};

use crate::engine::Engine;

impl Engine {
    /// The surface where `volume` crosses a level, as an indexed mesh.
    ///
    /// ```
    /// # use pointmill::{*, ndarray::{Array3, array}};
    /// # let engine = Engine::new()?;
    /// let heights = Array3::from_shape_fn((2, 2, 2), |(z, _, _)| z as f32);
    /// let mesh = engine.marching_cubes(Volume::new(&heights), &MeshOptions::new(0.25))?;
    /// assert_eq!(mesh.faces.shape(), [2, 3]);
    /// assert_eq!(mesh.vertices.to_ndarray()?.column(2), array![0.25, 0.25, 0.25, 0.25]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// `InvalidArgument`: a bad level or placement, weights or attributes of another shape, or
    /// `clean_up` together with `edges` or `active_cells`.
    pub fn marching_cubes(&self, volume: Volume<'_>, options: &MeshOptions) -> Result<Mesh> {
        self.marching_cubes_as(volume, options)
    }

    /// As [`marching_cubes`](Self::marching_cubes), with the affine and the vertices in `T`.
    /// Use f64 for map coordinates.
    ///
    /// ```
    /// # use pointmill::{*, ndarray::{Array3}};
    /// # let engine = Engine::new()?;
    /// let heights = Array3::from_shape_fn((2, 2, 2), |(z, _, _)| z as f32);
    /// let options = MeshOptions::new(0.25).origin([0.0, 0.0, 1e9]);
    /// let mesh = engine.marching_cubes_as::<f64>(Volume::new(&heights), &options)?;
    /// assert_eq!(mesh.vertices.to_vec()?[2], 1_000_000_000.25);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`marching_cubes`](Self::marching_cubes).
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
    ///
    /// # Errors
    /// `InvalidArgument`: what [`marching_cubes`](Self::marching_cubes) refuses, options that ask for
    /// `edges`, blocks that are not 8 × 8 × 8, or coordinates that are repeated or out of range.
    pub fn marching_cubes_blocks(&self, blocks: Blocks<'_>, options: &MeshOptions) -> Result<Mesh> {
        self.marching_cubes_blocks_as(blocks, options)
    }

    /// As [`marching_cubes_blocks`](Self::marching_cubes_blocks), with the affine and the vertices
    /// in `T`.
    ///
    /// ```
    /// # use pointmill::{*, ndarray::{Array4, array}};
    /// # let engine = Engine::new()?;
    /// let samples = Array4::from_shape_fn([1, 8, 8, 8], |(_, z, _, _)| z as f32);
    /// let (coords, options) = (array![[0, 0, 1_000_000]], MeshOptions::new(0.25));
    /// let mesh = engine.marching_cubes_blocks_as::<f64>(Blocks::new(&samples, &coords), &options)?;
    /// assert_eq!(mesh.vertices.to_vec()?[2], 8_000_000.25);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`marching_cubes_blocks`](Self::marching_cubes_blocks).
    pub fn marching_cubes_blocks_as<T: Real>(
        &self,
        blocks: Blocks<'_>,
        options: &MeshOptions,
    ) -> Result<Mesh<T>> {
        Ok(self.backend.marching_cubes(&MeshJob::of_blocks(blocks, T::DTYPE, options)?)?.typed())
    }

    /// The faces of `mesh` as loose triangles with flat normals.
    ///
    /// ```
    /// # use pointmill::{*, ndarray::{Array3, array}};
    /// # let engine = Engine::new()?;
    /// let heights = Array3::from_shape_fn((2, 2, 2), |(z, _, _)| z as f32);
    /// let mesh = engine.marching_cubes(Volume::new(&heights), &MeshOptions::new(0.25))?;
    /// let triangles = engine.triangles(&mesh)?;
    /// assert_eq!(triangles.corners.shape(), [2, 3, 3]);
    /// assert_eq!(triangles.normals.to_ndarray()?.row(0), array![0.0, 0.0, 1.0]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// Only [those of every call](Self#errors).
    pub fn triangles<T: Real>(&self, mesh: &Mesh<T>) -> Result<Triangles<T>> {
        Ok(self.backend.triangles(&TrianglesJob::new(mesh))?.typed())
    }
}
