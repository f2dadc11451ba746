//! A volume in memory.

use ndarray::Array3;

use crate::Space;

/// Samples on a regular grid.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Volume {
    /// The samples, of shape `[nz, ny, nx]`.
    pub values: Array3<f32>,
    /// A weight for each sample, if the file has them.
    pub weights: Option<Array3<f32>>,
    /// The map from grid `(x, y, z, 1)` to the world, if the file has one.
    pub affine: Option<[[f64; 4]; 3]>,
    /// What that world's axes stand for.
    pub space: Space,
}
