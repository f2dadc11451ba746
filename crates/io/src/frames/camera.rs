//! A camera's numbers.

use crate::Result;
use crate::error::fail;

/// The rows of a 3 × 4 matrix.
pub(super) type Pose = [[f64; 4]; 3];

/// fx, fy, cx and cy, from themselves or from a 3 × 3 or 4 × 4 camera matrix.
#[doc(hidden)]
pub fn intrinsics_from(numbers: &[f64]) -> Result<[f64; 4]> {
    match *numbers {
        [fx, fy, cx, cy]
        | [fx, 0.0, cx, 0.0, fy, cy, 0.0, 0.0, 1.0]
        | [fx, 0.0, cx, 0.0, 0.0, fy, cy, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0]
            if numbers.iter().all(|number| number.is_finite()) =>
        {
            Ok([fx, fy, cx, cy])
        }
        _ => fail!(
            "it must be fx,fy,cx,cy or the matrix fx 0 cx, 0 fy cy, 0 0 1, but it is {}",
            in_words(numbers)
        ),
    }
}

/// A camera-to-world matrix of 3 × 4 or 4 × 4 numbers that has an inverse.
#[doc(hidden)]
pub fn pose_from(numbers: &[f64]) -> Result<Pose> {
    // A matrix that was inverted or multiplied has rounding errors in its last row too.
    let is_affine = |last: &[f64; 4]| {
        last.iter().zip([0.0, 0.0, 0.0, 1.0]).all(|(found, exact)| (found - exact).abs() < 1e-5)
    };
    let pose = match numbers.as_chunks() {
        (&[a, b, c], []) => [a, b, c],
        (&[a, b, c, last], []) if is_affine(&last) => [a, b, c],
        _ => fail!(
            "it must be 12 numbers, or 16 that end in 0 0 0 1, but it is {}",
            in_words(numbers)
        ),
    };
    if !inverse(pose).as_flattened().iter().all(|number| number.is_finite()) {
        fail!("the matrix has no inverse");
    }
    Ok(pose)
}

fn in_words(numbers: &[f64]) -> String {
    match numbers.len() {
        count @ (0 | 17..) => format!("{count} numbers"),
        count => format!("the {count} numbers {numbers:?}"),
    }
}

/// Recorded poses are not quite rigid, so the transpose would not do.
pub(super) fn inverse(pose: Pose) -> Pose {
    let cofactor = |row: usize, column: usize| {
        let at = |down: usize, right: usize| pose[(row + down) % 3][(column + right) % 3];
        at(1, 1) * at(2, 2) - at(1, 2) * at(2, 1)
    };
    let determinant: f64 = (0..3).map(|column| pose[0][column] * cofactor(0, column)).sum();
    [0, 1, 2].map(|row| {
        let [x, y, z] = [0, 1, 2].map(|column| cofactor(column, row) / determinant);
        [x, y, z, -(x * pose[0][3] + y * pose[1][3] + z * pose[2][3])]
    })
}
