//! Placing a vertex on each crossed edge, and numbering them.
//!
//! Edges are queued and then taken a step at a time, so that the fetches of their samples overlap
//! and the arithmetic vectorises.

use std::ops::Range;

use pointmill_core::marching_cubes::Frame;

use super::bits::{GROUP, WORD};
use super::field::Field;
use super::numbering::Numberer;
use super::surface::Surface;
use crate::float::{Float, transform, unit};
use crate::simd::{set_bits, vectorized};

/// Marks a vertex that lies strictly between two samples.
pub const BETWEEN_SAMPLES: u64 = u64::MAX;

/// The edges that are queued at most.
const QUEUE: usize = 512;

/// One task's part of the results. `normals` and `landings` are empty unless they are wanted.
pub struct VertexSlots<'a, T> {
    pub numberer: Numberer<'a>,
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

/// Queued edges, field by field.
struct Edges {
    first_sample: usize,
    count: usize,
    /// Four times the lower sample, counted from `first_sample`, plus the axis.
    codes: [i32; QUEUE],
    positions: [[i32; QUEUE]; 3],
    a: [f32; QUEUE],
    b: [f32; QUEUE],
}

pub fn write<T: Float>(
    surface: &Surface<'_, '_>,
    frame: &Frame,
    groups: Range<usize>,
    mut slots: VertexSlots<'_, T>,
) {
    let (first_sample, codes, a) = (groups.start * GROUP, [0; QUEUE], [0.0; QUEUE]);
    let mut edges = Edges { first_sample, count: 0, codes, positions: [codes; 3], a, b: a };
    vectorized(
        #[inline(always)]
        || {
            surface.for_each_crossing(
                groups,
                #[inline(always)]
                |group, [x, y, z]| {
                    for lane in (x | y | z).occupied_lanes() {
                        if edges.count >= QUEUE - 3 * WORD {
                            edges.flush(surface, frame, &mut slots);
                        }
                        edges.queue(group * GROUP + lane * WORD, [x.0[lane], y.0[lane], z.0[lane]]);
                    }
                },
            );
        },
    );
    edges.flush(surface, frame, &mut slots);
}

impl Edges {
    /// Adds the `crossed` edges of one word of samples, axis by axis within each sample.
    #[inline(always)]
    fn queue(&mut self, first_of_word: usize, crossed: [u64; 3]) {
        let (mut count, first) = (self.count, first_of_word - self.first_sample);
        for bit in set_bits(crossed[0] | crossed[1] | crossed[2]) {
            for (axis, crossed) in crossed.into_iter().enumerate() {
                self.codes[count % QUEUE] = (4 * (first + bit) + axis) as i32;
                count += (crossed >> bit & 1) as usize;
            }
        }
        self.count = count;
    }

    #[inline(never)]
    fn flush<T: Float>(
        &mut self,
        surface: &Surface<'_, '_>,
        frame: &Frame,
        slots: &mut VertexSlots<'_, T>,
    ) {
        let positions = slots.positions.split_off_mut(..self.count).expect("counted vertices");
        vectorized(
            #[inline(always)]
            || {
                let codes = self.codes[..self.count].iter().map(|&code| code as usize);
                slots.numberer.add(codes.map(|code| code - code / 4));
                self.fetch(surface.field);
                self.place(surface.field.level, frame, positions);
            },
        );
        let edges = || (0..self.count).map(|n| self.edge(n, surface.field.level));
        if let Some(normals) = slots.normals.split_off_mut(..self.count) {
            normals
                .iter_mut()
                .zip(edges())
                .for_each(|(n, edge)| *n = normal(surface, frame, &edge));
        }
        if let Some(landings) = slots.landings.split_off_mut(..self.count) {
            let landing = |edge| landing::<T>(surface.field, &edge);
            landings.iter_mut().zip(edges()).for_each(|(into, edge)| *into = landing(edge));
        }
        self.count = 0;
    }

    /// Finds the edges' positions and their samples' values.
    #[inline(always)]
    fn fetch(&mut self, field: &Field<'_>) {
        let Self { first_sample, count, codes, positions: [xs, ys, zs], a, b } = self;
        let (codes, first, position_of) =
            (&codes[..*count], *first_sample as f64, field.positions());
        for (n, &code) in codes.iter().enumerate() {
            [xs[n], ys[n], zs[n]] = position_of(first + f64::from(code >> 2));
        }
        let ends = a.iter_mut().zip(b).zip(codes.iter().map(|&code| code as usize));
        if let Some(samples) = field.contiguous() {
            let ([x, y, z], samples) = (field.steps, &samples[*first_sample..]);
            for ((a, b), code) in ends {
                let upper = code / 4 + [x, y, z, 0][code % 4];
                (*a, *b) = (field.signed(samples[code / 4]), field.signed(samples[upper]));
            }
        } else {
            for (n, ((a, b), code)) in ends.enumerate() {
                let position = [xs[n] as usize, ys[n] as usize, zs[n] as usize];
                (*a, *b) = (field.value(position), field.value(step(position, code % 4, 1)));
            }
        }
    }

    #[inline(always)]
    fn place<T: Float>(&self, level: f32, frame: &Frame, vertices: &mut [[T; 3]]) {
        let affine = frame.affine.map(|row| row.map(T::of));
        for (n, vertex) in (0..QUEUE).zip(vertices) {
            let t = crossing(level, self.a[n], self.b[n]);
            let coordinate = |axis: usize| {
                along(
                    self.positions[axis][n],
                    if self.codes[n] & 3 == axis as i32 { t } else { 0.0 },
                )
            };
            let grid = [coordinate(0), coordinate(1), coordinate(2)];
            let world = |row: usize| transform::<T>(affine[row], grid).canonical();
            *vertex = [world(0), world(1), world(2)];
        }
    }

    #[inline(always)]
    fn edge(&self, n: usize, level: f32) -> Edge {
        let (code, a, b) = (self.codes[n] as usize, self.a[n], self.b[n]);
        let position = [0, 1, 2].map(|axis| self.positions[axis][n] as usize);
        let (sample, t) = (self.first_sample + code / 4, crossing(level, a, b));
        Edge { sample, position, axis: code % 4, a, b, t }
    }
}

/// How far from `a` to `b` the level lies.
#[inline(always)]
fn crossing(level: f32, a: f32, b: f32) -> f32 {
    let t = (level - a) / (b - a);
    let t = if t > 0.0 { t } else { 0.0 };
    if t < 1.0 { t } else { 1.0 }
}

#[inline(always)]
fn along<T: Float>(sample: i32, t: f32) -> T {
    T::of_index(sample) + T::of(t.into())
}

fn landing<T: Float>(field: &Field<'_>, edge: &Edge) -> u64 {
    let lower = edge.position[edge.axis] as i32;
    let end = (0..2).find(|end| along::<T>(lower, edge.t) == T::of_index(lower + end));
    end.map_or(BETWEEN_SAMPLES, |end| (edge.sample + end as usize * field.steps[edge.axis]) as u64)
}

#[inline(always)]
fn step([x, y, z]: [usize; 3], axis: usize, by: isize) -> [usize; 3] {
    let moved =
        |from: usize, along: usize| from.wrapping_add_signed(if along == axis { by } else { 0 });
    [moved(x, 0), moved(y, 1), moved(z, 2)]
}

fn normal(surface: &Surface<'_, '_>, frame: &Frame, edge: &Edge) -> [f32; 3] {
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
