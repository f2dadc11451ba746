//! Whether a mesh is watertight, and if not, why.

use pointmill_core::{Real, Result, host_room, host_vec};
use rayon::prelude::*;

use super::parts::Parts;
use super::surface::Surface;

/// How the faces of a mesh hang together.
///
/// For edges and faces, vertices at one position count as one. That is how an STL file holds them,
/// and what slicers and most readers make of other formats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Topology {
    /// The connected parts, as [`keep_parts`](super::keep_parts) finds them.
    pub parts: usize,
    /// The edges that more faces run along in one direction than in the other, as at a hole.
    pub open_edges: usize,
    /// The edges of more than two faces.
    pub non_manifold_edges: usize,
    /// The faces with two corners at one position.
    pub collapsed_faces: usize,
}

impl Topology {
    /// Whether there are faces, and each of their edges is shared with exactly one other face,
    /// which runs along it the other way.
    pub fn is_watertight(&self) -> bool {
        self.parts > 0 && self.open_edges + self.non_manifold_edges + self.collapsed_faces == 0
    }
}

/// Counts the parts of `surface`, and what keeps it from being watertight.
pub fn topology<T: Real>(surface: &Surface<T>) -> Result<Topology> {
    surface.check()?;
    let places = places(&surface.vertices)?;
    let corners = surface.faces.par_iter().map(|face| face.map(|index| places[index as usize]));
    let collapsed_faces = corners.clone().filter(|&[a, b, c]| a == b || b == c || c == a).count();

    // Both ends, lower first, and in the last bit the direction. An index has 31 bits.
    let key = |from: u32, to: u32| {
        u64::from(from.min(to)) << 32 | u64::from(from.max(to)) << 1 | u64::from(from < to)
    };
    let mut edges = host_room(surface.faces.len())?;
    edges.par_extend(corners.map(|[a, b, c]| [key(a, b), key(b, c), key(c, a)]));
    let edges = edges.as_flattened_mut();
    edges.par_sort_unstable();
    let has_length = |uses: &&[u64]| uses[0] >> 32 != u64::from(uses[0] as u32 >> 1);
    let faults = |uses: &[u64]| {
        let rising = uses.iter().filter(|&key| key & 1 == 1).count();
        [usize::from(2 * rising != uses.len()), usize::from(uses.len() > 2)]
    };
    let [open_edges, non_manifold_edges] = edges
        .par_chunk_by(|a, b| a >> 1 == b >> 1)
        .filter(has_length)
        .map(faults)
        .reduce(|| [0; 2], |a, b| [a[0] + b[0], a[1] + b[1]]);
    let parts = Parts::of(surface)?.count();
    Ok(Topology { parts, open_edges, non_manifold_edges, collapsed_faces })
}

/// For each vertex, the lowest one at its position.
fn places<T: Real>(vertices: &[[T; 3]]) -> Result<Vec<u32>> {
    // Adding 0 turns -0 into 0.
    let bits = |vertex: &[T; 3]| vertex.map(|value| (value.into() + 0.0).to_bits());
    let mut sorted = host_room(vertices.len())?;
    sorted.par_extend(vertices.par_iter().map(bits).zip(0..vertices.len() as u32));
    sorted.par_sort_unstable();
    let mut places = host_vec(vertices.len())?;
    for equals in sorted.chunk_by(|a, b| a.0 == b.0) {
        equals.iter().for_each(|&(_, vertex)| places[vertex as usize] = equals[0].1);
    }
    Ok(places)
}
