//! A sparse volume costs what its blocks do, whatever the size of their box.

use std::collections::BTreeSet;
use std::f64::consts::{FRAC_1_SQRT_2, TAU};

use ndarray::Array4;
use pointmill::{Blocks, MeshOptions};

use crate::support::{fresh_engines, host};

const RING_RADIUS: f64 = 2000.0;
const TUBE_RADIUS: f64 = 1.7;

/// The signed distance to a ring that lies aslant, so that its box is large along every axis.
fn distance([x, y, z]: [f64; 3]) -> f64 {
    let (across, up) = ((y + z) * FRAC_1_SQRT_2, (z - y) * FRAC_1_SQRT_2);
    let out = (x * x + across * across).sqrt() - RING_RADIUS;
    (out * out + up * up).sqrt() - TUBE_RADIUS
}

/// The blocks within 4 samples of the ring's centre line, on each axis.
fn blocks_along_the_ring() -> Vec<[i32; 3]> {
    let mut coords = BTreeSet::new();
    for step in 0..20_000 {
        let (sin, cos) = (TAU * f64::from(step) / 20_000.0).sin_cos();
        let centre = [cos, sin * FRAC_1_SQRT_2, sin * FRAC_1_SQRT_2].map(|n| n * RING_RADIUS);
        coords.extend((0..8).map(|corner: usize| {
            [0, 1, 2]
                .map(|axis| (centre[axis] / 8.0 + [-0.5, 0.5][corner >> axis & 1]).floor() as i32)
        }));
    }
    coords.into_iter().collect()
}

#[test]
fn a_ring_across_a_4096_grid_is_closed_and_takes_the_memory_of_its_blocks() {
    let coords = blocks_along_the_ring();
    let samples = Array4::from_shape_fn([coords.len(), 8, 8, 8], |(block, z, y, x)| {
        distance([0, 1, 2].map(|axis| f64::from(8 * coords[block][axis]) + [x, y, z][axis] as f64))
            as f32
    });
    for engine in fresh_engines() {
        let blocks = Blocks::new(&samples, coords.as_slice());
        let mesh = engine.marching_cubes_blocks(blocks, &MeshOptions::new(0.0)).unwrap();
        let (vertices, faces) = (host(&mesh.vertices), host(&mesh.faces));
        assert!(vertices.nrows() > 100_000);
        assert_eq!(faces.nrows(), 2 * vertices.nrows(), "a torus has two faces for each vertex");
        assert_eq!(mesh.dropped.read().unwrap().unobserved, 0);
        let is_on_it = |at: ndarray::ArrayView1<'_, f32>| {
            distance([0, 1, 2].map(|n| at[n].into())).abs() < 0.2
        };
        assert!(vertices.outer_iter().all(is_on_it));
        // A GPU holds a copy of the samples, and scratch is under two bytes for each.
        let most = 6 * samples.len() + 4 * (vertices.len() + faces.len());
        assert!(engine.memory_use().peak < most as u64, "{engine:?}: {:?}", engine.memory_use());
    }
}
