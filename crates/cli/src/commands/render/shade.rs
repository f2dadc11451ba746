//! Shading from depth alone, since points have no normals: hollows are dark, and slopes are lit
//! from the upper left.

use ndarray::ArrayView2;
use rayon::prelude::*;

use super::camera::View;

/// Rows and columns. Each is also taken backwards.
const DIRECTIONS: [[f32; 2]; 4] = [[0.38, 0.92], [0.92, 0.38], [0.92, -0.38], [0.38, -0.92]];
/// How far to look, in point radii.
const REACHES: [f32; 4] = [1.5, 3.0, 6.0, 12.0];
const TOWARD_LIGHT: [f32; 2] = [-0.5, -0.85];
const HOLLOW_STRENGTH: f32 = 2.2;
const SLOPE_STRENGTH: f32 = 0.7;

/// A factor for each sample of `depth`, which has `samples_per_pixel` along each side of a pixel.
pub fn brightness(
    depth: ArrayView2<f32>,
    view: &View,
    samples_per_pixel: f32,
    point_radius: f32,
) -> Vec<f32> {
    let mut probes = Vec::new();
    for reach in REACHES.map(|radii| radii * point_radius.clamp(0.75, 3.0)) {
        for [down, right] in DIRECTIONS {
            let step =
                [down, right].map(|share| (share * reach * samples_per_pixel).round() as isize);
            probes.push((step, reach, down * TOWARD_LIGHT[0] + right * TOWARD_LIGHT[1]));
        }
    }
    let (height, width) = depth.dim();
    let at = |index: usize| {
        let (row, column) = (index / width, index % width);
        let own = depth[[row, column]];
        if own < 0.0 {
            return 1.0;
        }
        let pixel_size = view.pixel_size(own);
        // The sine of the angle by which a neighbour rises toward the camera.
        let rise = |[down, right]: [isize; 2], reach: f32| {
            let other =
                *depth.get([row.wrapping_add_signed(down), column.wrapping_add_signed(right)])?;
            let slope = (own - other) / (reach * pixel_size);
            Some(slope / (1.0 + slope * slope).sqrt())
                .filter(|sine| other >= 0.0 && sine.is_finite())
        };
        let (mut hollow, mut facing) = (0.0, 0.0);
        for &(step, reach, toward_light) in &probes {
            // On a plane the two cancel, however it is tilted.
            if let (Some(ahead), Some(behind)) =
                (rise(step, reach), rise(step.map(|part| -part), reach))
            {
                hollow += f32::max(ahead + behind, 0.0);
                facing += (behind - ahead) * toward_light;
            }
        }
        ((SLOPE_STRENGTH * facing - HOLLOW_STRENGTH * hollow) / probes.len() as f32).exp()
    };
    (0..height * width).into_par_iter().map(at).collect()
}
