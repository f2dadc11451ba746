//! The samples as the mesher sees them, and the point where the surface crosses an edge.

use ndarray::{Array3, Zip};
use pointmill::Inside;

use super::frame::Frame;
use super::options::Options;
use crate::reference::Float;

/// A sample's place, as x, y, z.
pub(super) type Place = [usize; 3];

/// The x of each column, the y of each row and the z of each plane, with the index offset.
pub(super) type Indices = [Vec<i64>; 3];

/// A grid edge: the z, y and x of its lower sample, then its axis. The natural order is that of
/// the vertices.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct GridEdge([usize; 3], usize);

impl GridEdge {
    pub fn new([x, y, z]: Place, axis: usize) -> Self {
        Self([z, y, x], axis)
    }

    /// The lower sample, then the upper one.
    pub fn ends(self) -> [Place; 2] {
        let Self([z, y, x], axis) = self;
        [[x, y, z], moved([x, y, z], axis, 1)]
    }
}

/// A step below 0 wraps to a place that no volume has.
fn moved(mut place: Place, axis: usize, step: isize) -> Place {
    place[axis] = place[axis].wrapping_add_signed(step);
    place
}

pub(super) struct Field {
    /// `None` where unobserved. Negated if the inside is above, as `level` is.
    values: Array3<Option<f32>>,
    level: f32,
    indices: Indices,
}

impl Field {
    pub fn new(
        samples: &Array3<f32>,
        weights: Option<&Array3<f32>>,
        indices: Indices,
        options: &Options,
    ) -> Self {
        let signed = |value: f32| if options.inside == Inside::Above { -value } else { value };
        let values = Zip::indexed(samples).map_collect(|place, &value| {
            let weighty = weights.is_none_or(|weights| weights[place] > options.min_weight as f32);
            (value.is_finite() && weighty).then_some(signed(value))
        });
        Self { values, level: signed(options.level as f32), indices }
    }

    fn value(&self, [x, y, z]: Place) -> Option<f32> {
        *self.values.get([z, y, x])?
    }

    /// Whether a sample is inside, if it exists and is observed.
    pub fn is_inside(&self, place: Place) -> Option<bool> {
        Some(self.value(place)? < self.level)
    }

    fn end_values(&self, edge: GridEdge) -> [f32; 2] {
        edge.ends().map(|end| self.value(end).expect("an edge of an observed cell"))
    }

    pub fn crossing(&self, edge: GridEdge) -> f32 {
        let [a, b] = self.end_values(edge);
        let t = (self.level - a) / (b - a);
        if t > 0.0 { t.min(1.0) } else { 0.0 }
    }

    /// The x, y and z of a sample with the index offset.
    pub fn index(&self, place: Place) -> [i64; 3] {
        [0, 1, 2].map(|axis| self.indices[axis][place[axis]])
    }

    pub fn grid_position<T: Float>(&self, edge: GridEdge) -> [T; 3] {
        let mut position = self.index(edge.ends()[0]).map(|index| T::of(index as f64));
        position[edge.1] = position[edge.1] + T::of(self.crossing(edge).into());
        position
    }

    pub fn normal(&self, edge: GridEdge, frame: &Frame) -> [f32; 3] {
        let [a, b] = self.end_values(edge);
        let gradient = [0, 1, 2].map(|axis| {
            if axis == edge.1 {
                return b - a;
            }
            let [ga, gb] = edge.ends().map(|end| self.difference(end, axis));
            ga + self.crossing(edge) * (gb - ga)
        });
        frame.normal(gradient).unwrap_or_else(|| {
            frame.direction(edge.1).map(|value| if a < self.level { value } else { -value })
        })
    }

    fn difference(&self, place: Place, axis: usize) -> f32 {
        match [-1, 0, 1].map(|step| self.value(moved(place, axis, step))) {
            [Some(previous), _, Some(next)] => (next - previous) * 0.5,
            [None, Some(this), Some(next)] => next - this,
            [Some(previous), Some(this), None] => this - previous,
            _ => unreachable!("a corner of an observed cell has a neighbour on each axis"),
        }
    }
}
