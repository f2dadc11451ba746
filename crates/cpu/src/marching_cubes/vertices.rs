//! Placing a vertex on each crossed edge, and numbering them.
//!
//! Edges are queued and then taken a step at a time, so that the fetches of their samples overlap
//! and the arithmetic vectorises.

use std::hint::select_unpredictable as pick;
use std::ops::Range;

use ndarray::{ArrayView4, Axis, Ix4};
use pointmill_core::marching_cubes::Frame;
use pointmill_core::{MeshJob, Result};

use super::bits::{GROUP, WORD};
use super::field::Field;
use super::geometry::{BETWEEN_SAMPLES, VertexSlots};
use super::numbering::Numberer;
use super::placing::{Beside, Crossing};
use super::surface::Surface;
use crate::float::Float;
use crate::simd::{set_bits, vectorized};

/// The edges that are queued at most.
const QUEUE: usize = GROUP;

pub struct VertexWriter<'a, 'v> {
    surface: &'a Surface<'a, 'v>,
    frame: &'a Frame,
    index_offset: [i32; 3],
    attributes: Option<ArrayView4<'v, f32>>,
    channels: usize,
}

/// A crossed edge, with the number and the position of its lower sample and of its upper one.
struct Edge {
    samples: [usize; 2],
    positions: [[usize; 3]; 2],
    crossing: Crossing,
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

impl<'a, 'v> VertexWriter<'a, 'v> {
    pub fn new(surface: &'a Surface<'a, 'v>, job: &'a MeshJob<'v>) -> Result<Self> {
        Ok(Self {
            surface,
            frame: job.frame(),
            index_offset: job.index_offset(),
            attributes: job.attributes().map(|all| all.host::<f32, Ix4>()).transpose()?,
            channels: job.channels(),
        })
    }

    /// The vertices of one task's `groups`.
    pub fn write<T: Float>(
        &self,
        groups: Range<usize>,
        mut numberer: Numberer<'_>,
        mut slots: VertexSlots<'_, T>,
    ) {
        let (first_sample, codes, a) = (groups.start * GROUP, [0; QUEUE], [0.0; QUEUE]);
        let mut edges = Edges { first_sample, count: 0, codes, positions: [codes; 3], a, b: a };
        vectorized(
            #[inline(always)]
            || {
                self.surface.for_each_crossing(
                    groups,
                    #[inline(always)]
                    |group, [x, y, z]| {
                        for lane in (x | y | z).occupied_lanes() {
                            if edges.count >= QUEUE - 3 * WORD {
                                self.flush(&mut edges, &mut numberer, &mut slots);
                            }
                            let crossed = [x.0[lane], y.0[lane], z.0[lane]];
                            edges.queue(group * GROUP + lane * WORD, crossed);
                        }
                    },
                );
            },
        );
        self.flush(&mut edges, &mut numberer, &mut slots);
    }

    #[inline(never)]
    fn flush<T: Float>(
        &self,
        edges: &mut Edges,
        numberer: &mut Numberer<'_>,
        slots: &mut VertexSlots<'_, T>,
    ) {
        let (field, slots) = (self.surface.field, slots.take(edges.count, self.channels));
        let (level, offset) = (field.level, self.index_offset);
        vectorized(
            #[inline(always)]
            || {
                let codes = edges.codes[..edges.count].iter().map(|&code| code as usize);
                numberer.add(codes.map(|code| code - code / 4));
                edges.fetch(field);
                edges.place(level, offset, self.frame, slots.positions);
                if !slots.normals.is_empty() {
                    edges.normals(field, self.frame, slots.normals);
                }
            },
        );
        let queued = || (0..edges.count).map(|n| edges.edge(n, field, offset));
        for (into, edge) in slots.landings.iter_mut().zip(queued()) {
            let landing = edge.crossing.landing::<T>();
            *into = landing.map_or(BETWEEN_SAMPLES, |end| edge.samples[end] as u64);
        }
        for (into, edge) in slots.ends.iter_mut().zip(queued()) {
            *into = edge.samples.map(|sample| sample as i64);
        }
        if let Some(attributes) = self.attributes.filter(|_| self.channels > 0) {
            let channels_at = |[x, y, z]: [usize; 3]| {
                let plane = attributes.index_axis_move(Axis(0), z);
                plane.index_axis_move(Axis(0), y).index_axis_move(Axis(0), x)
            };
            for (into, edge) in slots.carried.chunks_exact_mut(self.channels).zip(queued()) {
                edge.crossing.carry(edge.positions.map(channels_at), into);
            }
        }
        edges.count = 0;
    }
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

    /// Finds the edges' positions and their samples' values.
    #[inline(always)]
    fn fetch(&mut self, field: &Field<'_>) {
        let Self { first_sample, count, codes, positions: [xs, ys, zs], a, b } = self;
        let (codes, first, position_of) =
            (&codes[..*count], *first_sample as f64, field.positions());
        for (n, &code) in codes.iter().enumerate() {
            [xs[n], ys[n], zs[n]] = position_of(first + f64::from(code >> 2));
        }
        if let Some(samples) = field.contiguous() {
            let ends = a.iter_mut().zip(b).zip(codes.iter().map(|&code| code as usize));
            let ([x, y, z], samples) = (field.steps, &samples[*first_sample..]);
            for ((a, b), code) in ends {
                let upper = code / 4 + [x, y, z, 0][code % 4];
                (*a, *b) = (field.signed(samples[code / 4]), field.signed(samples[upper]));
            }
        } else {
            let count = *count;
            field.values([xs, ys, zs], &mut a[..count]);
            let [x, y, z] = &self.stepped(|_| Beside::UPPER_END);
            field.values([x, y, z], &mut self.b[..count]);
        }
    }

    /// For each edge, the position that `beside` names for its axis.
    #[inline(always)]
    fn stepped(&self, beside: impl Fn(usize) -> Beside) -> [[i32; QUEUE]; 3] {
        let mut positions = self.positions;
        for (along, positions) in positions.iter_mut().enumerate() {
            let [x, y, z] = [0, 1, 2].map(|edge_axis| {
                let Beside { end, axis, by } = beside(edge_axis);
                i32::from(along == edge_axis) * end as i32 + i32::from(along == axis) * by as i32
            });
            for (position, code) in positions.iter_mut().zip(&self.codes[..self.count]) {
                *position += pick(code & 3 == 0, x, pick(code & 3 == 1, y, z));
            }
        }
        positions
    }

    #[inline(always)]
    fn normals(&self, field: &Field<'_>, frame: &Frame, normals: &mut [[f32; 3]]) {
        let mut values = [[0.0; QUEUE]; Beside::COUNT];
        for (number, values) in values.iter_mut().enumerate() {
            let [x, y, z] = &self.stepped(|axis| Beside::numbered(number, axis));
            field.observed_values([x, y, z], &mut values[..self.count]);
        }
        let (level, frame) = (field.level, &frame.clone());
        for (n, normal) in (0..QUEUE).zip(normals) {
            *normal =
                self.crossing(n, level, [0; 3]).normal(frame, level, |number| values[number][n]);
        }
    }

    #[inline(always)]
    fn crossing(&self, n: usize, level: f32, offset: [i32; 3]) -> Crossing {
        let index = |axis: usize| self.positions[axis][n].wrapping_add(offset[axis]);
        let axis = self.codes[n] as usize % 4;
        Crossing::new([index(0), index(1), index(2)], axis, [self.a[n], self.b[n]], level)
    }

    #[inline(always)]
    fn place<T: Float>(
        &self,
        level: f32,
        offset: [i32; 3],
        frame: &Frame,
        vertices: &mut [[T; 3]],
    ) {
        let affine = frame.affine.map(|row| row.map(T::of));
        for (n, vertex) in (0..QUEUE).zip(vertices) {
            *vertex = self.crossing(n, level, offset).vertex(&affine);
        }
    }

    #[inline(always)]
    fn edge(&self, n: usize, field: &Field<'_>, offset: [i32; 3]) -> Edge {
        let crossing = self.crossing(n, field.level, offset);
        let position = [0, 1, 2].map(|axis| self.positions[axis][n] as usize);
        let upper = [0, 1, 2].map(|axis| position[axis] + usize::from(axis == crossing.axis));
        let sample = self.first_sample + self.codes[n] as usize / 4;
        Edge {
            samples: [sample, sample + field.steps[crossing.axis]],
            positions: [position, upper],
            crossing,
        }
    }
}
