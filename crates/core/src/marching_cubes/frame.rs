//! The map from grid to world, and what follows from it for normals and winding.

use crate::vector::{cross, dot, unit};
use crate::{DType, Error, Result};

/// A checked affine.
#[doc(hidden)]
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Frame {
    /// Exact in the vertices' type.
    pub affine: [[f64; 4]; 3],
    /// Whether the determinant is negative, so that each face's last two indices swap.
    pub mirrored: bool,
    /// The inverse transpose: cofactors over the determinant in f64, then rounded.
    pub normal_matrix: [[f32; 3]; 3],
    /// The unit world direction of each grid axis, for normals whose gradient fails.
    pub axis_directions: [[f32; 3]; 3],
}

impl Frame {
    pub(super) fn new(affine: [[f64; 4]; 3], vertex_type: DType) -> Result<Self> {
        let refuse = |rule: String| {
            let name = "the affine from grid to world";
            Err(Error::invalid(name, format_args!("{affine:?}"), rule))
        };
        let rounded = affine.map(|row| row.map(|value| vertex_type.round(value)));
        if !rounded.as_flattened().iter().all(|value| value.is_finite()) {
            return refuse(format!("it must be finite as an {vertex_type}"));
        }
        let [a, b, c] = affine.map(|[x, y, z, _]| [x, y, z]);
        let cofactors = [cross(b, c), cross(c, a), cross(a, b)];
        let determinant = dot(a, cofactors[0]);
        if determinant == 0.0 || !determinant.is_finite() {
            return refuse(format!(
                "it must not be singular, and its determinant is {determinant}"
            ));
        }
        Ok(Self {
            affine: rounded,
            mirrored: determinant < 0.0,
            normal_matrix: cofactors.map(|row| row.map(|value| (value / determinant) as f32)),
            axis_directions: [0, 1, 2]
                .map(|axis| unit([a[axis], b[axis], c[axis]]).map(|value| value as f32)),
        })
    }
}
