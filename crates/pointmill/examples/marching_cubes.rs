//! Meshes the signed distance field of a unit sphere, and measures the mesh.

use pointmill::ndarray::Array3;
use pointmill::{Engine, MeshOptions, Volume};

const SPACING: f64 = 0.025;
const ORIGIN: f64 = -1.2;

fn main() -> pointmill::Result<()> {
    let distances = Array3::from_shape_fn((97, 97, 97), |(z, y, x)| {
        let [x, y, z] = [x, y, z].map(|index| ORIGIN + index as f64 * SPACING);
        (x.hypot(y).hypot(z) - 1.0) as f32
    });

    let engine = Engine::new()?;
    let options = MeshOptions::new(0.0).spacing(SPACING).origin(ORIGIN).clean_up(true);
    let mesh = engine.marching_cubes(Volume::new(&distances), &options)?;
    println!("{} vertices, {} faces", mesh.vertices.shape()[0], mesh.faces.shape()[0]);

    // The mesh is closed and wound outward, so its faces' cones from the origin sum to its volume.
    let corners = engine.triangles(&mesh)?.corners.to_ndarray()?;
    let cones = corners.outer_iter().flat_map(|face| {
        [[0, 1, 2], [1, 2, 0], [2, 0, 1]].map(|[i, j, k]| {
            face[[0, i]] * (face[[1, j]] * face[[2, k]] - face[[1, k]] * face[[2, j]]) / 6.0
        })
    });
    let volume: f64 = cones.map(f64::from).sum();
    println!("volume {volume:.4}; the sphere's is {:.4}", 4.0 / 3.0 * std::f64::consts::PI);
    Ok(())
}
