//! Writing the faces of blocks.

use std::ops::Range;

use pointmill_core::marching_cubes::table::{CASES, EDGES};

use super::around::{LOW_SIDES, for_each_case};
use super::order::{Block, MIDDLE, step_to};
use super::surface::Surface;
use crate::marching_cubes::bits::WORD;
use crate::simd::{set_bits, vectorized};

/// One task's part of the results. `cells` and `face_counts` are empty unless they are wanted.
pub struct FaceSlots<'a> {
    pub faces: &'a mut [[i32; 3]],
    pub cells: &'a mut [[i32; 3]],
    pub face_counts: &'a mut [i32],
}

/// The vertices on the three edges from each of the 9 × 9 × 9 samples that a block's cells touch.
type Numbers = [[i32; 3]; 9 * 9 * 9];

/// Where in [`Numbers`] a sample is that lies `by` steps along the axes of `corner` from `sample`.
#[inline(always)]
fn place_of(sample: usize, corner: usize, by: usize) -> usize {
    let step = corner % 2 + corner / 2 % 2 * 9 + corner / 4 * 81;
    sample % 8 + sample / 8 % 8 * 9 + sample / 64 * 81 + by * step
}

pub fn write(surface: &Surface, mirrored: bool, blocks: Range<usize>, slots: FaceSlots<'_>) {
    let offsets = EDGES.map(|(corner, axis)| 3 * place_of(0, corner.into(), 1) + usize::from(axis));
    let (mut numbers, table) = ([[0; 3]; 9 * 9 * 9], &*CASES);
    let (mut faces, mut cells) =
        (slots.faces.iter_mut(), slots.cells.iter_mut().zip(slots.face_counts));
    vectorized(
        #[inline(always)]
        || {
            for (block, found) in surface.blocks[blocks.clone()].iter().zip(&surface.found[blocks])
            {
                if !found.cells.any() {
                    continue;
                }
                number_edges(surface, block, &mut numbers);
                for_each_case(
                    found.cells,
                    &surface.corners(block),
                    #[inline(always)]
                    |cell, case| {
                        let numbers = numbers[place_of(cell, 0, 0)..].as_flattened();
                        let vertex = |edge: u8| numbers[offsets[usize::from(edge)]];
                        let triangles = table[case].triangles();
                        for (&[a, b, c], face) in triangles.iter().zip(&mut faces) {
                            let (b, c) = if mirrored { (c, b) } else { (b, c) };
                            *face = [vertex(a), vertex(b), vertex(c)];
                        }
                        if let Some((index, count)) = cells.next() {
                            (*index, *count) = (block.index_of(cell), triangles.len() as i32);
                        }
                    },
                );
            }
        },
    );
}

/// Fills in the samples that have a vertex: the block's own, and those on the near sides of the next.
#[inline(always)]
fn number_edges(surface: &Surface, block: &Block, numbers: &mut Numbers) {
    // No edge of a cell starts at its highest corner.
    for corner in 0..7 {
        let other = block.around[MIDDLE + step_to(corner)] as usize;
        let Some(found) = surface.found.get(other) else { continue };
        let mut samples = found.along[0] | found.along[1] | found.along[2];
        for (axis, side) in LOW_SIDES.into_iter().enumerate() {
            if corner >> axis & 1 == 1 {
                samples = samples & side;
            }
        }
        for plane in samples.occupied_lanes() {
            for bit in set_bits(samples.0[plane]) {
                let sample = plane * WORD + bit;
                numbers[place_of(sample, corner, 8)] = surface.vertices_from(other, sample);
            }
        }
    }
}
