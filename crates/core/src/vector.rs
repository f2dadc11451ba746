//! The little three-dimensional algebra that preparing cameras and affines takes.

pub(crate) type Vector = [f64; 3];

pub(crate) const IDENTITY: [[f64; 4]; 3] =
    [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0]];

pub(crate) fn dot(a: Vector, b: Vector) -> f64 {
    (a[0] * b[0] + a[1] * b[1]) + a[2] * b[2]
}

pub(crate) fn cross(a: Vector, b: Vector) -> Vector {
    [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
}

/// Divides by the largest magnitude first, so that the squares neither overflow nor vanish.
pub(crate) fn unit(vector: Vector) -> Vector {
    let largest = vector.iter().fold(0.0, |largest: f64, value| largest.max(value.abs()));
    let scaled = vector.map(|value| value / largest);
    let length = dot(scaled, scaled).sqrt();
    scaled.map(|value| value / length)
}
