//! The triangles of one cube, worked out from which of its corners are inside.
//!
//! Corner `x + 2y + 4z` is bit `x + 2y + 4z` of a case.

use std::collections::BTreeMap;

/// A cube's edge: its lower corner, then its axis. The natural order is the edges' numbering.
pub(super) type Edge = (usize, usize);

/// The corners of each face of the cube, counter-clockwise seen from outside the cube.
const FACES: [[usize; 4]; 6] =
    [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];

fn sides(face: [usize; 4]) -> [Edge; 4] {
    [0, 1, 2, 3].map(|side| {
        let (from, to) = (face[side], face[(side + 1) % 4]);
        (from.min(to), (from ^ to).ilog2() as usize)
    })
}

pub(super) fn triangles(case: usize) -> Vec<[Edge; 3]> {
    let mut next = outline(case);
    let mut triangles = Vec::new();
    while let Some((lowest, mut edge)) = next.pop_first() {
        let mut polygon = vec![lowest];
        while edge != lowest {
            polygon.push(edge);
            edge = next.remove(&edge).expect("the outline is made of loops");
        }
        let fan = fan(&polygon);
        triangles.extend(fan[1..].windows(2).map(|pair| [fan[0], pair[0], pair[1]]));
    }
    triangles
}

/// On each face the surface runs from where a walk round the face enters the inside to where it
/// next leaves it. That cuts off the inside corners of an ambiguous face separately.
fn outline(case: usize) -> BTreeMap<Edge, Edge> {
    let mut next = BTreeMap::new();
    for face in FACES {
        let inside = |step: usize| case >> face[step % 4] & 1 == 1;
        for enter in (0..4).filter(|&side| !inside(side) && inside(side + 1)) {
            let leave = (enter + 1..enter + 4).find(|&side| !inside(side + 1));
            next.insert(sides(face)[enter], sides(face)[leave.expect("an outside corner") % 4]);
        }
    }
    next
}

/// The polygon from the lowest edge whose diagonals lie in no face of the cube.
fn fan(polygon: &[Edge]) -> Vec<Edge> {
    let in_one_face = |a: &Edge, b: &Edge| {
        FACES.map(sides).iter().any(|sides| sides.contains(a) && sides.contains(b))
    };
    (0..polygon.len())
        .map(|start| [&polygon[start..], &polygon[..start]].concat())
        .filter(|fan| !fan[2..fan.len() - 1].iter().any(|far| in_one_face(&fan[0], far)))
        .min()
        .expect("every polygon has such a fan")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn there_are_as_many_triangles_as_in_the_usual_table() {
        assert_eq!((0..256).map(|case| triangles(case).len()).sum::<usize>(), 820);
        assert_eq!(triangles(1), [[(0, 0), (0, 1), (0, 2)]]);
    }
}
