//! Closing a surface at the border of its volume.

use ndarray::Array3;
use pointmill_io::Volume;

use super::affine::Affine;

/// Surrounds the volume with samples that are outside. Each is its neighbour mirrored at the level,
/// so the cap lies half a sample beyond the border and has no faces without area.
pub fn close(volume: &mut Volume, affine: &mut Affine, level: f32, inside_above: bool) {
    if volume.values.is_empty() {
        return;
    }
    let outward = if inside_above { -1.0 } else { 1.0 };
    volume.values = surround(&volume.values, |value| level + outward * (value - level).abs());
    volume.weights = volume.weights.as_ref().map(|weights| surround(weights, |weight| weight));
    for [x, y, z, offset] in affine {
        *offset -= *x + *y + *z;
    }
}

fn surround(samples: &Array3<f32>, beyond: impl Fn(f32) -> f32) -> Array3<f32> {
    let (nz, ny, nx) = samples.dim();
    Array3::from_shape_fn((nz + 2, ny + 2, nx + 2), |(z, y, x)| {
        let nearest = [z.clamp(1, nz), y.clamp(1, ny), x.clamp(1, nx)];
        let value = samples[nearest.map(|index| index - 1)];
        if nearest == [z, y, x] { value } else { beyond(value) }
    })
}
