//! The gradients of positions: in the world, on the image and along a volume's edges.

use ndarray::{Array1, Array2, Array3, Array4};
use pointmill::Image;

use super::terms::Terms;
use crate::reference::Float;
use crate::reference::float::apply;
use crate::reference::rasterize::{Axis, Camera};

/// `[N, 3]` for the points, and `[B, 16]` for each camera's pose, `fx`, `fy`, `cx` and `cy`. `seen` has
/// the camera and the point of each row of `gradient`.
pub fn project<T: Float>(
    points: &Array2<T>,
    cameras: &[Camera],
    seen: &[(usize, usize)],
    gradient: &Array2<f32>,
) -> (Array2<T>, Array2<T>) {
    let (mut of_points, mut of_cameras) =
        (Terms::new(points.nrows(), 3), Terms::new(cameras.len(), 16));
    for (&(number, point), given) in seen.iter().zip(gradient.rows()) {
        let Camera { image, pinhole, focal, pose, .. } = cameras[number];
        let shorter = image.height.min(image.width) as f64;
        let world = [0, 1, 2].map(|axis| points[[point, axis]]);
        let ([x, y, z], given) =
            (pose.map(|row| apply(row, world)), given.mapv(|g| T::of(g.into())));
        let divided = |value: T| if pinhole { value / z } else { value };
        let across = [divided(x), divided(y)];
        let [dx, dy] =
            [0, 1].map(|axis| divided(given[axis] * T::of(-2.0 * focal[axis] / shorter)));
        let dz = if pinhole { given[2] - (dx * across[0] + dy * across[1]) } else { given[2] };
        let unless_idle = |term: T| if given.iter().all(T::is_zero) { T::zero() } else { term };
        of_points.give(point, |axis| {
            let [m0, m1, m2] = pose.map(|row| T::of(row[axis]));
            unless_idle((m0 * dx + m1 * dy) + m2 * dz)
        });
        of_cameras.give(number, |column| {
            unless_idle(match column {
                12 | 13 => (given[column - 12] * across[column - 12]) * T::of(-2.0 / shorter),
                14 | 15 => given[column - 14] * T::of(-2.0 / shorter),
                _ => [dx, dy, dz][column / 4] * *world.get(column % 4).unwrap_or(&T::one()),
            })
        });
    }
    (of_points.sums(), of_cameras.sums())
}

/// `[N, 3]`, from the gradients of the fragments' `depth` and `distance2`.
pub fn rasterize(
    points: &Array2<f32>,
    indices: &Array4<i32>,
    depth: Option<&Array4<f32>>,
    distance2: Option<&Array4<f32>>,
) -> Array2<f32> {
    let (_, height, width, _) = indices.dim();
    let ([xs, ys], mut terms) = (Axis::of(Image { height, width }), Terms::new(points.nrows(), 3));
    for (slot @ (_, row, column, _), &point) in indices.indexed_iter() {
        let Ok(point) = usize::try_from(point) else { continue };
        let centre = [xs.centre(width - 1 - column), ys.centre(height - 1 - row)];
        terms.give(point, |axis| match axis {
            2 => depth.map_or(0.0, |given| given[slot]),
            _ => distance2
                .map_or(0.0, |given| (2.0 * given[slot]) * (points[[point, axis]] - centre[axis])),
        });
    }
    terms.sums()
}

/// What a mesh's vertices depend on.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct MeshInput {
    pub samples: Array3<f32>,
    pub level: f32,
    pub affine: [[f64; 4]; 3],
    /// `[V, 2]`: valid edges, in rising order.
    pub edges: Array2<i64>,
}

/// Those of the samples and of the level, from the `gradient` of the vertices.
pub fn marching_cubes<T: Float>(
    input: &MeshInput,
    gradient: &Array2<T>,
) -> (Array3<f32>, Array1<f32>) {
    let MeshInput { samples, level, affine, edges } = input;
    let (_, ny, nx) = samples.dim();
    let place = |s: i64| (s as usize / nx / ny, s as usize / nx % ny, s as usize % nx);
    let (mut given, mut of_level) = (Array3::from_elem(samples.dim(), [0.0; 6]), Terms::new(1, 1));
    for (ends, pull) in edges.rows().into_iter().zip(gradient.rows()) {
        let (lower, upper) = (place(ends[0]), place(ends[1]));
        let axis = usize::from(lower.1 != upper.1) + 2 * usize::from(lower.0 != upper.0);
        let [x, y, z] = [0, 1, 2].map(|n| T::of(affine[n][axis]) * pull[n]);
        let (a, b) = (samples[lower], samples[upper]);
        let (t, slope) = ((level - a) / (b - a), ((x + y) + z).wide() as f32 / (b - a));
        let moves = (0.0..=1.0).contains(&t);
        of_level.give(0, |_| if moves { slope } else { 0.0 });
        if moves {
            given[lower][axis] = slope * (t - 1.0);
            given[upper][3 + axis] = -(slope * t);
        }
    }
    let sum = |terms: [f32; 6]| terms.iter().fold(0.0, |sum, term| sum + term).canonical();
    (given.mapv(sum), of_level.sums().row(0).to_owned())
}
