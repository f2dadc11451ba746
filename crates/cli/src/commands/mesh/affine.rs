//! The map from a volume's indices to coordinates.

/// This many samples from the origin, f32 steps by about a hundredth of a sample.
const REACH_OF_F32: f64 = 1e5;

pub type Affine = [[f64; 4]; 3];

pub fn needs_f64(affine: &Affine) -> bool {
    affine.iter().any(|&[x, y, z, offset]| offset.abs() > REACH_OF_F32 * x.hypot(y).hypot(z))
}
