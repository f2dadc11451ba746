//! Taking world points to the rasterizer's frame.

use ndarray::Array2;
use pointmill::Image;

use crate::reference::Float;
use crate::reference::float::apply;
use crate::reference::packing::matrix;

/// The fields of [`pointmill::Camera`].
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Camera {
    pub image: Image,
    /// A pinhole camera, or else an orthographic one.
    pub pinhole: bool,
    pub focal: [f64; 2],
    pub principal: [f64; 2],
    pub pose: [[f64; 4]; 3],
}

impl Camera {
    /// `[N, 3]` from the first three columns of `points`.
    pub fn project<T: Float>(&self, points: &Array2<T>) -> Array2<f32> {
        let shorter = self.image.height.min(self.image.width) as f64;
        let mut projected = Vec::new();
        for point in points.rows() {
            let [x, y, z] = self.pose.map(|row| apply(row, [point[0], point[1], point[2]]));
            let onto = |axis: usize, value: T, pixels: usize| {
                let scale = T::of(-2.0 * self.focal[axis] / shorter);
                let shift = T::of((pixels as f64 - 1.0 - 2.0 * self.principal[axis]) / shorter);
                scale * (if self.pinhole { value / z } else { value }) + shift
            };
            let result = [onto(0, x, self.image.width), onto(1, y, self.image.height), z];
            projected.extend(result.map(|value| (value.wide() as f32).canonical()));
        }
        matrix(projected, 3)
    }
}
