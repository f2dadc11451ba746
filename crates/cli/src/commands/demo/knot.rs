//! The demo's subject: a torus knot that lies on the floor, as a signed distance field.

use std::f32::consts::TAU;

use glam::Vec3;
use ndarray::Array3;
use rayon::prelude::*;

pub const SPACING: f32 = 0.01;
/// The position of the first sample.
pub const CORNER: Vec3 = Vec3::new(-1.88, -1.24, -0.38);
pub const FLOOR: f32 = -COIL - TUBE - 0.02;

/// The tube goes twice around a ring, while it coils seven times around the ring's centre line.
const WINDINGS: [f32; 2] = [2.0, 7.0];
const RING: [f32; 2] = [1.5, 0.86];
const COIL: f32 = 0.205;
const TUBE: f32 = 0.125;
const STEPS: usize = 2400;

const PALETTE: [[f32; 3]; 5] = [
    [40.0, 225.0, 200.0],
    [50.0, 160.0, 250.0],
    [140.0, 110.0, 250.0],
    [250.0, 95.0, 150.0],
    [255.0, 185.0, 80.0],
];

fn centre_line(step: usize) -> Vec3 {
    let [ring, coil] = WINDINGS.map(|turns| turns * TAU * step as f32 / STEPS as f32);
    let outward = COIL * coil.cos();
    Vec3::new((RING[0] + outward) * ring.cos(), (RING[1] + outward) * ring.sin(), COIL * coil.sin())
}

/// Exact within a few samples of the surface, which is all that marching cubes reads.
pub fn distance_field() -> Array3<f32> {
    let reach = TUBE + 3.0 * SPACING;
    let [nx, ny, nz] = (-2.0 * CORNER / SPACING).to_array().map(|samples| samples as usize + 1);
    let mut field = vec![reach * reach; nx * ny * nz];
    field.par_chunks_mut(nx * ny).enumerate().for_each(|(z, slice)| {
        for centre in (0..STEPS).map(|step| centre_line(step) - CORNER) {
            let rise = z as f32 * SPACING - centre.z;
            let half_width = (reach * reach - rise * rise).max(0.0).sqrt();
            let near = |middle: f32, len: usize| {
                ((middle - half_width) / SPACING).ceil() as usize
                    ..len.min(((middle + half_width) / SPACING).ceil() as usize)
            };
            for y in near(centre.y, ny) {
                for x in near(centre.x, nx) {
                    let position = Vec3::new(x as f32, y as f32, z as f32) * SPACING;
                    slice[y * nx + x] = slice[y * nx + x].min(position.distance_squared(centre));
                }
            }
        }
        slice.iter_mut().for_each(|squared| *squared = squared.sqrt() - TUBE);
    });
    Array3::from_shape_vec((nz, ny, nx), field).expect("one value for each sample")
}

/// sRGB, changing from left to right.
pub fn color(position: Vec3) -> [u8; 3] {
    let last = (PALETTE.len() - 1) as f32;
    let place = ((0.5 - position.x / CORNER.x / 1.8) * last).clamp(0.0, last - 1e-3);
    let [from, to] = [0, 1].map(|next| Vec3::from(PALETTE[place as usize + next]));
    from.lerp(to, place.fract()).to_array().map(|channel| channel as u8)
}
