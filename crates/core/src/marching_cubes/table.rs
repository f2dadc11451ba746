//! The triangles of each of a cube's 256 cases, derived from the rule for ambiguous faces.
//!
//! Corner `x + 2y + 4z` is inside where that bit of the case is set.

use std::sync::LazyLock;

/// The most triangles of one case.
pub const MAX_TRIANGLES: usize = 5;

/// The lower corner and the axis of each edge.
pub const EDGES: [(u8, u8); 12] = [
    (0, 0),
    (0, 1),
    (0, 2),
    (1, 1),
    (1, 2),
    (2, 0),
    (2, 2),
    (3, 2),
    (4, 0),
    (4, 1),
    (5, 1),
    (6, 0),
];

/// The corners of each face, counter-clockwise seen from outside the cube.
const FACES: [[u8; 4]; 6] =
    [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];

/// The triangles of one case.
#[derive(Clone, Copy, Debug, Default)]
pub struct Case {
    count: u8,
    triangles: [[u8; 3]; MAX_TRIANGLES],
}

impl Case {
    /// Three edges each, counter-clockwise seen from outside the surface.
    #[inline]
    pub fn triangles(&self) -> &[[u8; 3]] {
        &self.triangles[..usize::from(self.count)]
    }
}

pub static CASES: LazyLock<[Case; 256]> =
    LazyLock::new(|| std::array::from_fn(|case| triangulate(case as u8)));

fn triangulate(case: u8) -> Case {
    let mut next = segments(case);
    let mut result = Case::default();
    for lowest in 0..EDGES.len() as u8 {
        let mut polygon = Vec::new();
        let mut edge = lowest;
        while let Some(following) = next[usize::from(edge)].take() {
            polygon.push(edge);
            edge = following;
        }
        if polygon.is_empty() {
            continue;
        }
        let apex = fan_apex(&polygon);
        polygon.rotate_left(apex);
        for pair in polygon[1..].windows(2) {
            result.triangles[usize::from(result.count)] = [polygon[0], pair[0], pair[1]];
            result.count += 1;
        }
    }
    result
}

/// For each crossed edge, the next one around its polygon. Each run of inside corners on a face is
/// cut off by a segment of its own.
fn segments(case: u8) -> [Option<u8>; 12] {
    let mut next = [None; 12];
    for face in FACES {
        let inside = |position: usize| case >> face[position % 4] & 1 == 1;
        let edge_after =
            |position: usize| edge_between(face[position % 4], face[(position + 1) % 4]);
        for before in (0..4).filter(|&position| !inside(position) && inside(position + 1)) {
            let last = (before + 1..before + 4).find(|&position| !inside(position + 1));
            next[usize::from(edge_after(before))] = last.map(edge_after);
        }
    }
    next
}

fn edge_between(a: u8, b: u8) -> u8 {
    let edge = (a.min(b), (a ^ b).trailing_zeros() as u8);
    EDGES.iter().position(|&known| known == edge).expect("adjacent corners") as u8
}

/// The position of the lowest edge whose fan has no diagonal inside a cube face. Such a diagonal
/// could be drawn by the neighbouring cube too, and would then belong to four faces.
fn fan_apex(polygon: &[u8]) -> usize {
    let sides = polygon.len();
    let clear = |&apex: &usize| {
        (2..sides - 1).all(|step| !share_a_face(polygon[apex], polygon[(apex + step) % sides]))
    };
    (0..sides)
        .filter(clear)
        .min_by_key(|&apex| polygon[apex])
        .expect("every polygon has such a fan")
}

fn share_a_face(a: u8, b: u8) -> bool {
    FACES.iter().any(|face| {
        [a, b].iter().all(|&edge| {
            let (corner, axis) = EDGES[usize::from(edge)];
            face.contains(&corner) && face.contains(&(corner | 1 << axis))
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn has_as_many_triangles_as_the_usual_table() {
        assert_eq!(CASES.iter().map(|case| case.triangles().len()).sum::<usize>(), 820);
    }

    #[test]
    fn a_lone_inside_corner_is_wound_away_from_it() {
        assert_eq!(CASES[1].triangles(), [[0, 1, 2]]);
        assert_eq!(CASES[254].triangles(), [[0, 2, 1]]);
    }
}
