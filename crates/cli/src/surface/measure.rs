//! What the summary says about a mesh.

use glam::DVec3;
use pointmill_io::Mesh;

/// The volume has a meaning only if no edge is open.
pub fn area_and_volume(mesh: &Mesh) -> [f64; 2] {
    let position = |index: u32| DVec3::from(mesh.vertices.get(index as usize));
    mesh.faces.iter().fold([0.0; 2], |[area, volume], face| {
        // Measured from a vertex, so that map coordinates do not cancel.
        let [a, b, c] = face.map(|index| position(index) - position(0));
        let normal = (b - a).cross(c - a);
        [area + normal.length() / 2.0, volume + normal.dot(a) / 6.0]
    })
}
