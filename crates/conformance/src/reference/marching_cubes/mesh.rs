//! The reference's mesh, and what follows from it.

use ndarray::{Array1, Array2, Array3, Array4};

use super::frame::{cross, normalise};
use crate::reference::Float;
use crate::reference::packing::matrix;

/// As [`pointmill::Mesh`], with every optional array.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Mesh<T> {
    pub vertices: Array2<T>,
    pub faces: Array2<i32>,
    pub normals: Array2<f32>,
    pub edges: Array2<i64>,
    /// Where the level lies on each vertex's edge.
    pub crossings: Array1<f32>,
    /// The cells that gave faces, before any clean-up.
    pub cells: Array2<i32>,
    pub face_counts: Array1<i32>,
    /// The cell that gave each face.
    pub face_cells: Array2<i32>,
    pub unobserved: usize,
}

impl<T: Float> Mesh<T> {
    /// `[V, C]`: the volume's `attributes` (`[nz, ny, nx, C]`) at the vertices.
    pub fn carried(&self, attributes: &Array4<f32>) -> Array2<f32> {
        let (_, ny, nx, channels) = attributes.dim();
        Array2::from_shape_fn((self.edges.nrows(), channels), |(vertex, channel)| {
            let [a, b] = [0, 1].map(|end| {
                let sample = self.edges[[vertex, end]] as usize;
                attributes[[sample / nx / ny, sample / nx % ny, sample % nx, channel]]
            });
            (a + self.crossings[vertex] * (b - a)).canonical()
        })
    }

    /// `[F, 3, 3]`: the corners of each face.
    pub fn corners(&self) -> Array3<T> {
        Array3::from_shape_fn((self.faces.nrows(), 3, 3), |(face, corner, axis)| {
            self.vertices[[self.faces[[face, corner]] as usize, axis]]
        })
    }

    /// `[F, 3]`: the unit normal of each face, or zeros where it has none.
    pub fn flat_normals(&self) -> Array2<f32> {
        let corners = self.corners();
        let normals = corners.outer_iter().flat_map(|face| {
            let side = |to: usize| [0, 1, 2].map(|axis| face[[to, axis]] - face[[0, axis]]);
            normalise(cross(side(1), side(2))).unwrap_or([0.0; 3])
        });
        matrix(normals.collect(), 3)
    }
}
