//! What the axes of a volume or a mesh stand for.

/// The unit and the directions of x, y and z, as far as a file states them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Space {
    /// Nothing is stated.
    #[default]
    Unknown,
    /// Millimetres, in no known direction.
    Millimeters,
    /// Millimetres towards a patient's right, front (anterior) and head (superior).
    Ras,
}

/// The rows of the matrix that turns as this unit quaternion does.
pub(crate) fn rotation([w, x, y, z]: [f64; 4]) -> [[f64; 3]; 3] {
    [
        [w * w + x * x - y * y - z * z, 2.0 * (x * y - w * z), 2.0 * (x * z + w * y)],
        [2.0 * (x * y + w * z), w * w + y * y - x * x - z * z, 2.0 * (y * z - w * x)],
        [2.0 * (x * z - w * y), 2.0 * (y * z + w * x), w * w + z * z - x * x - y * y],
    ]
}
