//! What the bits around one block say of its cells and edges.
//!
//! A lane of a block's bits is one plane, and a byte of that is one row.

use bytemuck::{Pod, Zeroable};
use pointmill_core::marching_cubes::table::CASES;

use super::order::{Block, GAP, MIDDLE, STEPS, step_to};
use crate::marching_cubes::bits::{Bits, LANES, WORD};
use crate::marching_cubes::geometry::Counts;
use crate::simd::set_bits;

const COLUMN: u64 = 0x0101_0101_0101_0101;

/// The samples on a block's low side along each axis.
pub const LOW_SIDES: [Bits; 3] =
    [Bits([COLUMN; LANES]), Bits([0xff; LANES]), Bits([u64::MAX, 0, 0, 0, 0, 0, 0, 0])];

/// Those on its high side.
const HIGH_SIDES: [Bits; 3] =
    [Bits([COLUMN << 7; LANES]), Bits([0xff << 56; LANES]), Bits([0, 0, 0, 0, 0, 0, 0, u64::MAX])];

/// What the surface has in one block.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Found {
    /// The lower samples of the edges with a vertex, axis by axis.
    pub along: [Bits; 3],
    /// The lowest samples of the cells that give faces.
    pub cells: Bits,
    /// The block's vertices up to the end of each plane.
    pub plane_ends: [u16; LANES],
}

/// Visits each of the `cells`, with its case.
#[inline(always)]
pub fn for_each_case(cells: Bits, corners: &[Bits; 8], mut visit: impl FnMut(usize, usize)) {
    for plane in cells.occupied_lanes() {
        for bit in set_bits(cells.0[plane]) {
            let mut case = 0;
            for (number, corner) in corners.iter().enumerate() {
                case |= (corner.0[plane] >> bit & 1) << number;
            }
            visit(plane * WORD + bit, case as usize);
        }
    }
}

/// The bits of the samples one step along `axis` from a block's `own`, given the `next` block's.
#[inline(always)]
pub fn ahead(own: Bits, next: Bits, axis: usize) -> Bits {
    let mut bits = Bits::NONE;
    for (plane, into) in bits.0.iter_mut().enumerate() {
        *into = match axis {
            0 => (own.0[plane] & !COLUMN) >> 1 | (next.0[plane] & COLUMN) << 7,
            1 => own.0[plane] >> 8 | next.0[plane] << 56,
            _ => *own.0.get(plane + 1).unwrap_or(&next.0[0]),
        };
    }
    bits
}

#[inline(always)]
fn behind(own: Bits, previous: Bits, axis: usize) -> Bits {
    let mut bits = Bits::NONE;
    for (plane, into) in bits.0.iter_mut().enumerate() {
        *into = match axis {
            0 => own.0[plane] << 1 & !COLUMN | previous.0[plane] >> 7 & COLUMN,
            1 => own.0[plane] << 8 | previous.0[plane] >> 56,
            _ => *own.0.get(plane.wrapping_sub(1)).unwrap_or(&previous.0[LANES - 1]),
        };
    }
    bits
}

/// The bits of the 27 samples around each of a block's own.
pub struct Around {
    inside: [Bits; 27],
    observed: [Bits; 27],
}

impl Around {
    #[inline(always)]
    pub fn new(blocks: &[Block], block: &Block, inside: &[Bits], observed: &[Bits]) -> Self {
        let mut around = Self { inside: [Bits::NONE; 27], observed: [Bits::NONE; 27] };
        for (number, &other) in block.around.iter().enumerate().filter(|&(_, &other)| other != GAP)
        {
            let row = blocks[other as usize].row as usize;
            (around.inside[number], around.observed[number]) = (inside[row], observed[row]);
        }
        for bits in [&mut around.inside, &mut around.observed] {
            Self::align::<0>(bits);
            Self::align::<1>(bits);
            Self::align::<2>(bits);
        }
        around
    }

    #[inline(always)]
    fn align<const AXIS: usize>(bits: &mut [Bits; 27]) {
        let step = STEPS[AXIS];
        for line in 0..9 {
            let middle = line / step * 3 * step + step + line % step;
            bits[middle - step] = behind(bits[middle], bits[middle - step], AXIS);
            bits[middle + step] = ahead(bits[middle], bits[middle + step], AXIS);
        }
    }

    /// Looks at each sample as each corner of a cell, and gives the number of lost cells. One counts
    /// at its first observed corner, since its lowest may lie in a gap.
    #[inline(always)]
    pub fn find(&self, block: &Block, [low, high]: &[[i32; 3]; 2], found: &mut Found) -> u64 {
        let mut lost = 0;
        for own in 0..8 {
            let (mut some_inside, mut some_outside) = (Bits::NONE, Bits::NONE);
            let (mut whole, mut counts_here) = (!Bits::NONE, self.observed[MIDDLE]);
            for corner in 0..8 {
                let number = MIDDLE - step_to(own) + step_to(corner);
                let (inside, seen) = (self.inside[number], self.observed[number]);
                some_inside = some_inside | inside & seen;
                some_outside = some_outside | !inside & seen;
                whole = whole & seen;
                if corner < own {
                    counts_here = counts_here & !seen;
                }
            }
            let mixed = some_inside & some_outside;
            for axis in 0..3 {
                let is_upper = own >> axis & 1 == 1;
                let (bound, side) = if is_upper { (low, &LOW_SIDES) } else { (high, &HIGH_SIDES) };
                if block.origin[axis] == bound[axis] {
                    counts_here = counts_here & !side[axis];
                }
                if !is_upper {
                    let crossed = self.inside[MIDDLE] ^ self.inside[MIDDLE + STEPS[axis]];
                    found.along[axis] = found.along[axis] | whole & crossed;
                }
            }
            lost += (mixed & !whole & counts_here).count();
            if own == 0 {
                found.cells = mixed & whole;
            }
        }
        lost
    }

    #[inline(always)]
    pub fn count(&self, found: &mut Found, counts: &mut Counts) {
        let mut vertices = 0;
        for (plane, end) in found.plane_ends.iter_mut().enumerate() {
            let [x, y, z] = &found.along;
            vertices += x.0[plane].count_ones() + y.0[plane].count_ones() + z.0[plane].count_ones();
            *end = vertices as u16;
        }
        counts.vertices += u64::from(vertices);
        counts.cells += found.cells.count();
        let corners = std::array::from_fn(|corner| self.inside[MIDDLE + step_to(corner)]);
        let table = &*CASES;
        for_each_case(found.cells, &corners, |_, case| {
            counts.faces += table[case].triangles().len() as u64;
        });
    }
}
