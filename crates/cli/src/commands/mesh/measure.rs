//! What the summary says about a mesh.

use glam::DVec3;
use pointmill_io::Mesh;
use rayon::prelude::*;

/// The edges that more faces run along in one direction than in the other.
pub fn open_edges(faces: &[[u32; 3]]) -> usize {
    // Both ends, lower first, and in the last bit the direction. An index has 31 bits.
    let key = |from: u32, to: u32| {
        u64::from(from.min(to)) << 32 | u64::from(from.max(to)) << 1 | u64::from(from < to)
    };
    let mut edges: Vec<[u64; 3]> =
        faces.par_iter().map(|&[a, b, c]| [key(a, b), key(b, c), key(c, a)]).collect();
    let edges = edges.as_flattened_mut();
    edges.par_sort_unstable();
    let is_open = |uses: &&[u64]| 2 * uses.iter().filter(|&key| key & 1 == 1).count() != uses.len();
    edges.par_chunk_by(|a, b| a >> 1 == b >> 1).filter(is_open).count()
}

/// The volume has a meaning only if the mesh is closed.
pub fn area_and_volume(mesh: &Mesh) -> [f64; 2] {
    let position = |index: u32| DVec3::from(mesh.vertices.get(index as usize));
    mesh.faces.iter().fold([0.0; 2], |[area, volume], face| {
        // Measured from a vertex, so that map coordinates do not cancel.
        let [a, b, c] = face.map(|index| position(index) - position(0));
        let normal = (b - a).cross(c - a);
        [area + normal.length() / 2.0, volume + normal.dot(a) / 6.0]
    })
}
