//! Writing the faces.
//!
//! The corners of many cells are queued first, so that no loop's length depends on a cell's case.

use std::ops::Range;

use pointmill_core::marching_cubes::table::{CASES, EDGES, MAX_TRIANGLES};

use super::bits::GROUP;
use super::numbering::{EdgeWord, vertex_of};
use super::surface::Surface;
use crate::simd::vectorized;

/// The corners of one case, padded to what a vector unit copies at once.
const CORNERS: usize = 3 * MAX_TRIANGLES + 1;

/// The corners that are queued at most.
const QUEUE: usize = 2048;

/// The low bits of a queued corner hold the cube's edge, and the others the cell.
const EDGE_BITS: u32 = 4;

pub struct FaceWriter<'a, 'v> {
    surface: &'a Surface<'a, 'v>,
    numbering: &'a [EdgeWord],
    /// For each case, the cube's edge at each corner, and last how many corners there are.
    corners: [[u8; CORNERS]; 256],
    /// How far each edge of a cube is from its first, in the numbering.
    edge_offsets: [usize; 1 << EDGE_BITS],
}

impl<'a, 'v> FaceWriter<'a, 'v> {
    pub fn new(surface: &'a Surface<'a, 'v>, numbering: &'a [EdgeWord], mirrored: bool) -> Self {
        let corners = CASES.map(|case| {
            let mut corners = [0; CORNERS];
            for (into, &[a, b, c]) in corners.as_chunks_mut().0.iter_mut().zip(case.triangles()) {
                *into = if mirrored { [a, c, b] } else { [a, b, c] };
            }
            corners[CORNERS - 1] = 3 * case.triangles().len() as u8;
            corners
        });
        let (samples, mut edge_offsets) = (surface.field.corner_offsets(), [0; 1 << EDGE_BITS]);
        for (offset, (corner, axis)) in edge_offsets.iter_mut().zip(EDGES) {
            *offset = 3 * samples[usize::from(corner)] + usize::from(axis);
        }
        Self { surface, numbering, corners, edge_offsets }
    }

    /// The faces of one task's `groups`, whose active cells have `cases`.
    pub fn write(&self, groups: Range<usize>, cases: &[u8], faces: &mut [[i32; 3]]) {
        let (first_cell, mut vertices) = (groups.start * GROUP, faces.as_flattened_mut());
        let mut flush = |queue: &[u32]| {
            let into = vertices.split_off_mut(..queue.len()).expect("counted faces");
            self.look_up(first_cell, queue, into);
        };
        vectorized(
            #[inline(always)]
            move || {
                let (mut queue, mut queued, mut cases) = ([0; QUEUE], 0, cases.iter());
                self.surface.for_each_cell(
                    groups,
                    #[inline(always)]
                    |cell| {
                        let corners = self.corners[usize::from(*cases.next().expect("its case"))];
                        let cell = ((cell - first_cell) as u32) << EDGE_BITS;
                        for (into, edge) in queue[queued..][..CORNERS].iter_mut().zip(corners) {
                            *into = cell | u32::from(edge);
                        }
                        queued += usize::from(corners[CORNERS - 1]);
                        if queued > QUEUE - CORNERS {
                            flush(&queue[..queued]);
                            queued = 0;
                        }
                    },
                );
                flush(&queue[..queued]);
            },
        );
    }

    fn look_up(&self, first_cell: usize, corners: &[u32], vertices: &mut [i32]) {
        let (numbering, offsets) = (self.numbering, self.edge_offsets.map(|n| n + 3 * first_cell));
        vectorized(
            #[inline(always)]
            move || {
                for (vertex, &corner) in vertices.iter_mut().zip(corners) {
                    let (cell, edge) = (corner >> EDGE_BITS, corner % (1 << EDGE_BITS));
                    *vertex = vertex_of(numbering, 3 * cell as usize + offsets[edge as usize]);
                }
            },
        );
    }
}
