//! Where a scanner stood, and how it was turned.

use e57::{Quaternion, Transform};

pub(super) struct Pose {
    rows: [[f64; 3]; 3],
    translation: [f64; 3],
    /// Whether the stated quaternion is no rotation, and so none is made.
    pub is_broken: bool,
}

impl Pose {
    pub fn new(transform: Option<&Transform>) -> Self {
        let Transform { rotation: Quaternion { w, x, y, z }, translation } =
            transform.cloned().unwrap_or_default();
        let length = (w * w + x * x + y * y + z * z).sqrt();
        let is_broken = !length.is_normal();
        let [w, x, y, z] = match () {
            () if is_broken => [1.0, 0.0, 0.0, 0.0],
            // A quaternion of another length would scale the scan.
            () if (length - 1.0).abs() > 1e-6 => [w, x, y, z].map(|part| part / length),
            () => [w, x, y, z],
        };
        let rows = crate::space::rotation([w, x, y, z]);
        Self { rows, translation: [translation.x, translation.y, translation.z], is_broken }
    }

    pub fn turn(&self, [x, y, z]: [f64; 3]) -> [f64; 3] {
        self.rows.map(|[a, b, c]| a * x + b * y + c * z)
    }

    pub fn place(&self, point: [f64; 3]) -> [f64; 3] {
        let turned = self.turn(point);
        [0, 1, 2].map(|axis| turned[axis] + self.translation[axis])
    }
}
