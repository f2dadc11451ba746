//! Placing a vertex on each crossed edge of the blocks.

use std::ops::Range;

use ndarray::{ArrayView5, Axis, Ix5};
use pointmill_core::marching_cubes::Frame;
use pointmill_core::{MeshJob, Result};

use super::order::{GAP, MIDDLE, STEPS};
use super::surface::Surface;
use crate::float::Float;
use crate::marching_cubes::bits::{GROUP, WORD};
use crate::marching_cubes::field::Field;
use crate::marching_cubes::geometry::{BETWEEN_SAMPLES, VertexSlots};
use crate::marching_cubes::placing::{Beside, Crossing};
use crate::simd::{set_bits, vectorized};

/// A block in key order, and one of its samples.
#[derive(Clone, Copy)]
struct Place {
    block: usize,
    sample: usize,
}

/// A crossed edge, with its lower sample and its upper one.
struct Edge {
    ends: [Place; 2],
    crossing: Crossing,
}

pub struct VertexWriter<'a, 'v> {
    surface: &'a Surface,
    /// The blocks, stacked along z in the caller's order.
    field: &'a Field<'v>,
    frame: &'a Frame,
    attributes: Option<ArrayView5<'a, f32>>,
    channels: usize,
}

impl<'a, 'v> VertexWriter<'a, 'v> {
    pub fn new(surface: &'a Surface, field: &'a Field<'v>, job: &'a MeshJob<'a>) -> Result<Self> {
        let attributes = job.attributes().map(|all| all.host::<f32, Ix5>()).transpose()?;
        Ok(Self { surface, field, frame: job.frame(), attributes, channels: job.channels() })
    }

    /// The vertices of one task's `blocks`. A block's samples are all fetched before any is needed.
    pub fn write<T: Float>(&self, blocks: Range<usize>, mut slots: VertexSlots<'_, T>) {
        let (affine, mut edges) = (self.frame.affine.map(|row| row.map(T::of)), Vec::new());
        for block in blocks {
            let slots = vectorized(
                #[inline(always)]
                || {
                    self.list_edges(block, &mut edges);
                    let slots = slots.take(edges.len(), self.channels);
                    for (into, edge) in slots.positions.iter_mut().zip(&edges) {
                        *into = edge.crossing.vertex(&affine);
                    }
                    slots
                },
            );
            for (into, edge) in slots.normals.iter_mut().zip(&edges) {
                *into = self.normal(edge);
            }
            for (into, edge) in slots.landings.iter_mut().zip(&edges) {
                let landing = edge.crossing.landing::<T>().map(|end| edge.ends[end]);
                *into = landing.map_or(BETWEEN_SAMPLES, |on| (on.block * GROUP + on.sample) as u64);
            }
            self.carry(&edges, slots.carried);
        }
    }

    #[inline(always)]
    fn list_edges(&self, block: usize, edges: &mut Vec<Edge>) {
        edges.clear();
        let (own, [x, y, z]) = (&self.surface.blocks[block], self.surface.found[block].along);
        for plane in (x | y | z).occupied_lanes() {
            let (x, y, z) = (x.0[plane], y.0[plane], z.0[plane]);
            for bit in set_bits(x | y | z) {
                let lower = Place { block, sample: plane * WORD + bit };
                let (index, a) = (own.index_of(lower.sample), self.value(lower));
                for axis in set_bits(x >> bit & 1 | (y >> bit & 1) << 1 | (z >> bit & 1) << 2) {
                    let upper = self.stepped(lower, axis, 1).expect("a corner of a whole cell");
                    let crossing =
                        Crossing::new(index, axis, [a, self.value(upper)], self.field.level);
                    edges.push(Edge { ends: [lower, upper], crossing });
                }
            }
        }
    }

    /// The sample one step, forward or back, from `place`, unless a gap is there.
    #[inline(always)]
    fn stepped(&self, Place { block, sample }: Place, axis: usize, by: isize) -> Option<Place> {
        let shift = 3 * axis;
        let along = (sample >> shift & 7) as isize + by;
        let around = MIDDLE.wrapping_add_signed((along >> 3) * STEPS[axis] as isize);
        let block = self.surface.blocks[block].around[around];
        let sample = sample & !(7 << shift) | (along as usize & 7) << shift;
        (block != GAP).then_some(Place { block: block as usize, sample })
    }

    #[inline(always)]
    fn value(&self, Place { block, sample }: Place) -> f32 {
        let row = self.surface.blocks[block].row as usize;
        self.field.value([sample % 8, sample / 8 % 8, 8 * row + sample / 64])
    }

    fn normal(&self, edge: &Edge) -> [f32; 3] {
        edge.crossing.normal(self.frame, self.field.level, |n| {
            let Beside { end, axis, by } = Beside::numbered(n, edge.crossing.axis);
            let beside = self.stepped(edge.ends[end], axis, by);
            let observed = beside.filter(|at| self.surface.is_observed(at.block, at.sample));
            observed.map_or(f32::NAN, |place| self.value(place))
        })
    }

    fn carry(&self, edges: &[Edge], carried: &mut [f32]) {
        let Some(attributes) = self.attributes.filter(|_| self.channels > 0) else { return };
        let channels_at = |Place { block, sample }: Place| {
            let block =
                attributes.index_axis_move(Axis(0), self.surface.blocks[block].row as usize);
            let plane = block.index_axis_move(Axis(0), sample / 64);
            plane.index_axis_move(Axis(0), sample / 8 % 8).index_axis_move(Axis(0), sample % 8)
        };
        for (into, edge) in carried.chunks_exact_mut(self.channels).zip(edges) {
            edge.crossing.carry(edge.ends.map(channels_at), into);
        }
    }

    /// The vertex that stands for `vertex` once they are welded. The six edges of the sample that it
    /// lands on are tried in a dense volume's order, to give its mesh.
    pub fn stand_in(&self, landings: &[u64], vertex: usize) -> i32 {
        let landing = landings[vertex];
        if landing == BETWEEN_SAMPLES {
            return vertex as i32;
        }
        let target = Place { block: landing as usize / GROUP, sample: landing as usize % GROUP };
        let landed = |(axis, by): (usize, isize)| {
            let Place { block, sample } = self.stepped(target, axis, by)?;
            let crossed = self.surface.found[block].along[axis].0[sample / WORD] >> (sample % WORD);
            let other = self.surface.vertices_from(block, sample)[axis];
            (crossed & 1 == 1 && landings[other as usize] == landing).then_some(other)
        };
        let edges = [(2, -1), (1, -1), (0, -1), (0, 0), (1, 0), (2, 0)];
        edges.into_iter().find_map(landed).expect("its own edge is one of them")
    }
}
