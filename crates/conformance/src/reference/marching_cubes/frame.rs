//! The affine from grid to world, and the directions that follow from it.

use crate::reference::Float;
use crate::reference::float::IDENTITY;

/// How the grid lies in the world.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub enum Placement {
    /// Spacing and origin, then a pose.
    Composed { spacing: Option<[f64; 3]>, origin: Option<[f64; 3]>, pose: Option<[[f64; 4]; 3]> },
    /// The whole map.
    Affine([[f64; 4]; 3]),
}

impl Default for Placement {
    fn default() -> Self {
        Self::Composed { spacing: None, origin: None, pose: None }
    }
}

pub(super) struct Frame {
    pub affine: [[f64; 4]; 3],
    pub mirrors: bool,
    inverse_transpose: [[f32; 3]; 3],
}

impl Frame {
    pub fn new(placement: &Placement) -> Self {
        let affine = match *placement {
            Placement::Affine(affine) => affine,
            Placement::Composed { spacing, origin, pose } => pose.unwrap_or(IDENTITY).map(|row| {
                let mut composed = row;
                (0..3).for_each(|axis| composed[axis] *= spacing.unwrap_or([1.0; 3])[axis]);
                composed[3] += dot([row[0], row[1], row[2]], origin.unwrap_or([0.0; 3]));
                composed
            }),
        };
        let row = |number: usize| [0, 1, 2].map(|column| affine[number % 3][column]);
        let cofactors = [0, 1, 2].map(|number| cross(row(number + 1), row(number + 2)));
        let determinant = dot(row(0), cofactors[0]);
        let inverse_transpose = cofactors.map(|row| row.map(|value| (value / determinant) as f32));
        Self { affine, mirrors: determinant < 0.0, inverse_transpose }
    }

    /// The unit world normal for a gradient in the grid, if that is finite.
    pub fn normal(&self, gradient: [f32; 3]) -> Option<[f32; 3]> {
        normalise(self.inverse_transpose.map(|row| dot(row, gradient)))
    }

    /// The unit world direction of a grid axis.
    pub fn direction(&self, axis: usize) -> [f32; 3] {
        normalise(self.affine.map(|row| row[axis])).expect("the affine is not singular")
    }
}

fn dot<T: Float>([ax, ay, az]: [T; 3], [bx, by, bz]: [T; 3]) -> T {
    (ax * bx + ay * by) + az * bz
}

pub(super) fn cross<T: Float>([ax, ay, az]: [T; 3], [bx, by, bz]: [T; 3]) -> [T; 3] {
    [ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx]
}

/// Divides by the largest magnitude, then by the length, and rounds to f32.
pub(super) fn normalise<T: Float>([x, y, z]: [T; 3]) -> Option<[f32; 3]> {
    let largest = x.abs().max(y.abs()).max(z.abs());
    let u = [x / largest, y / largest, z / largest];
    let unit = u.map(|value| (value / dot(u, u).sqrt()).wide() as f32);
    unit.iter().all(|value| value.is_finite()).then_some(unit)
}
