//! Placing a vertex on each crossed edge, and numbering them.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use pointmill_core::marching_cubes::Frame;

use super::bits::{LANES, WORD};
use super::surface::Surface;
use crate::float::{Float, transform, unit};
use crate::simd::{set_bits, vectorized};

/// Marks a vertex that lies strictly between two samples.
pub const BETWEEN_SAMPLES: u64 = u64::MAX;

/// The vertices whose edges begin at one word of samples. It is written only if there are any.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Numbering {
    edges: [u64; 3],
    first: u64,
}

impl Numbering {
    /// The vertex on the edge from sample `bit` of this word along `axis`.
    #[inline(always)]
    pub fn vertex(&self, bit: usize, axis: u8) -> i32 {
        let before = |other: u8| {
            let mask = (1u64 << bit << u8::from(other < axis)).wrapping_sub(1);
            (self.edges[usize::from(other)] & mask).count_ones()
        };
        (self.first as u32 + before(0) + before(1) + before(2)) as i32
    }
}

/// One task's part of the results. `normals` and `landings` are empty unless they are wanted.
pub struct VertexSlots<'a, T> {
    pub first: usize,
    pub numbering: &'a mut [Numbering],
    pub positions: &'a mut [[T; 3]],
    pub normals: &'a mut [[f32; 3]],
    /// The sample that each vertex lands on.
    pub landings: &'a mut [u64],
}

/// A crossed edge, from its lower sample `a` to its upper sample `b`.
struct Edge {
    sample: usize,
    position: [usize; 3],
    axis: usize,
    a: f32,
    b: f32,
    t: f32,
}

pub fn write<T: Float>(
    surface: &Surface<'_>,
    frame: &Frame,
    groups: Range<usize>,
    slots: VertexSlots<'_, T>,
) {
    let VertexSlots { first, numbering, positions, normals, landings } = slots;
    let (field, affine) = (surface.field, frame.affine.map(|row| row.map(T::of)));
    let (mut written, mut known) = (0, (0, [0; 3]));
    vectorized(
        #[inline(always)]
        || {
            surface.for_each_crossing(
                groups.clone(),
                #[inline(always)]
                |group, [x, y, z]| {
                    for lane in (0..LANES).filter(|&lane| x.0[lane] | y.0[lane] | z.0[lane] != 0) {
                        let (word, edges) =
                            (group * LANES + lane, [x.0[lane], y.0[lane], z.0[lane]]);
                        numbering[word - groups.start * LANES] =
                            Numbering { edges, first: (first + written) as u64 };
                        for bit in set_bits(edges[0] | edges[1] | edges[2]) {
                            let sample = word * WORD + bit;
                            let position = field.position(sample, &mut known);
                            let a = field.value(position);
                            let axes = (edges[0] >> bit & 1)
                                | (edges[1] >> bit & 1) << 1
                                | (edges[2] >> bit & 1) << 2;
                            for axis in set_bits(axes) {
                                let b = field.value(step(position, axis, 1));
                                let t = (field.level - a) / (b - a);
                                let t = if t > 0.0 { t.min(1.0) } else { 0.0 };
                                let coordinate = |along: usize| {
                                    T::of_index(position[along])
                                        + T::of(if along == axis { t.into() } else { 0.0 })
                                };
                                let grid = [coordinate(0), coordinate(1), coordinate(2)];
                                let world = |row: usize| transform(affine[row], grid).canonical();
                                positions[written] = [world(0), world(1), world(2)];
                                if let Some(slot) = normals.get_mut(written) {
                                    *slot = normal(
                                        surface,
                                        frame,
                                        &Edge { sample, position, axis, a, b, t },
                                    );
                                }
                                if let Some(slot) = landings.get_mut(written) {
                                    let end = (0..2).find(|end| {
                                        grid[axis] == T::of_index(position[axis] + end)
                                    });
                                    *slot = end.map_or(BETWEEN_SAMPLES, |end| {
                                        (sample + end * field.steps[axis]) as u64
                                    });
                                }
                                written += 1;
                            }
                        }
                    }
                },
            );
        },
    );
}

#[inline(always)]
fn step([x, y, z]: [usize; 3], axis: usize, by: isize) -> [usize; 3] {
    let moved =
        |from: usize, along: usize| from.wrapping_add_signed(if along == axis { by } else { 0 });
    [moved(x, 0), moved(y, 1), moved(z, 2)]
}

fn normal(surface: &Surface<'_>, frame: &Frame, edge: &Edge) -> [f32; 3] {
    let &Edge { sample, position, axis, a, b, t } = edge;
    let (field, observed) = (surface.field, surface.observed());
    // The edge belongs to an observed cell, so a sample has a neighbour on at least one side.
    let slope = |sample: usize, position: [usize; 3], value: f32, along: usize| {
        let stride = field.steps[along];
        let has_previous = position[along] > 0 && observed.bit(sample - stride);
        let has_next = position[along] + 1 < field.extent[along] && observed.bit(sample + stride);
        let neighbour = |by| field.value(step(position, along, by));
        match (has_previous, has_next) {
            (true, true) => (neighbour(1) - neighbour(-1)) * 0.5,
            (true, false) => value - neighbour(-1),
            (false, _) => neighbour(1) - value,
        }
    };
    let mut gradient = [b - a; 3];
    for along in [(axis + 1) % 3, (axis + 2) % 3] {
        let at_a = slope(sample, position, a, along);
        let at_b = slope(sample + field.steps[axis], step(position, axis, 1), b, along);
        gradient[along] = at_a + t * (at_b - at_a);
    }
    let [x, y, z] = gradient;
    unit(frame.normal_matrix.map(|row| (row[0] * x + row[1] * y) + row[2] * z)).unwrap_or_else(
        || frame.axis_directions[axis].map(|value| if a < field.level { value } else { -value }),
    )
}
